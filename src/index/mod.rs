//! The w-mer index. It is never held whole: each pass lists the keys of one share of the hash
//! space, sorts them partition by partition, and shows every *pileup* of equal keys to a visitor.

mod duplicates;
mod entry;
mod listing;
mod sampler;
mod seeds;
mod singles;
mod sort;
mod syncmers;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

pub use duplicates::{Duplicates, scramble};
pub use entry::{Entry, KEY_BITS, PARTITIONS};
pub use sampler::{MAX_SEED, MIN_SEED, Sampler};
pub use sort::Sorter;

use listing::{HEADROOM, Listing};

use crate::control::Control;
use crate::error::Result;
use crate::store::{Chunk, Store};

/// One of `2^bits` equal shares of all keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pass {
    pub bits: u32,
    pub index: u32,
}

impl Pass {
    /// The finest division that a seed's parities allow.
    pub const MAX_BITS: u32 = 12;

    /// The `2^bits` passes that cover all keys.
    pub fn all(bits: u32) -> Vec<Self> {
        (0..1 << bits).map(|index| Self { bits, index }).collect()
    }

    /// The fewest passes that cover all keys with an index of at most `bytes`.
    pub fn within(store: &Store, keys: &impl Keys, bytes: usize) -> Vec<Self> {
        let entries: usize = store
            .chunks()
            .iter()
            .map(|chunk| keys.expected(chunk))
            .sum();
        let whole = (entries * size_of::<Entry>()) as f64 * HEADROOM;
        let passes = (whole / bytes.max(1) as f64).ceil().max(1.0);
        Self::all((passes.log2().ceil() as u32).min(Self::MAX_BITS))
    }

    /// The passes that fall to one of several `shares`, cut finer if there would be too few.
    pub fn share(passes: &[Self], share: usize, shares: usize) -> Vec<Self> {
        let bits = shares.next_power_of_two().ilog2().min(Self::MAX_BITS);
        let all = Self::all(bits.max(passes[0].bits)).into_iter();
        all.skip(share).step_by(shares).collect()
    }
}

/// A rule that gives reads their keys.
pub trait Keys: Sync {
    /// Whether visitors look at the bases around the keys, which are then fetched ahead.
    const FETCH: bool = true;

    /// About how many entries the chunk has, over all passes.
    fn expected(&self, chunk: &Chunk) -> usize;

    /// Gives `sink` the chunk's entries in `pass`, as made by [`Entry::new`], in order of read.
    fn emit(&self, store: &Store, chunk: usize, pass: Pass, sink: impl FnMut(usize, Entry));
}

/// The pileups of a sorted partition.
#[inline(always)]
pub fn pileups(entries: &[Entry]) -> impl Iterator<Item = &[Entry]> {
    entries.chunk_by(|a, b| a.key() == b.key())
}

/// Calls `visit` with every pileup of two or more entries in `passes`, in parallel.
///
/// A pileup is sorted by [`Entry::before`], then by read. Each thread has a state of its own, made
/// by `init`, and all are returned. Which state sees which pileup varies from run to run.
pub fn for_each_pileup<K: Keys, S: Send>(
    store: &Store,
    keys: &K,
    passes: &[Pass],
    control: &Control,
    init: impl Fn() -> S,
    visit: impl Fn(&mut S, &[Entry]) -> Result<()> + Sync,
) -> Result<Vec<S>> {
    for_each_partition(store, keys, passes, control, init, |state, entries| {
        let mut fetched = K::FETCH.then(|| store.fetch(entries, |entry| entry.read));
        pileups(entries).try_for_each(|pileup| {
            if let Some(places) = &mut fetched {
                places.nth(pileup.len() - 1);
            }
            visit(state, pileup)
        })
    })
}

/// As [`for_each_pileup`], but with all the pileups of a partition at once, and no fetching.
pub fn for_each_partition<S: Send>(
    store: &Store,
    keys: &impl Keys,
    passes: &[Pass],
    control: &Control,
    init: impl Fn() -> S,
    visit: impl Fn(&mut S, &[Entry]) -> Result<()> + Sync,
) -> Result<Vec<S>> {
    let (threads, chunks) = (rayon::current_num_threads(), store.chunks().len());
    let runs = (4 * threads).min(chunks);
    let mut listings: Vec<_> = (0..runs)
        .map(|run| Listing::new(run * chunks / runs..(run + 1) * chunks / runs))
        .collect();
    let mut workers: Vec<_> = (0..threads).map(|_| (Sorter::default(), init())).collect();
    control.expect((passes.len() * PARTITIONS) as u64);
    for &pass in passes {
        let fill = |listing: &mut Listing| listing.fill(store, keys, pass, control);
        listings.par_iter_mut().with_max_len(1).try_for_each(fill)?;
        let next = AtomicUsize::new(0);
        workers
            .par_iter_mut()
            .with_max_len(1)
            .try_for_each(|(sorter, state)| {
                while let partition @ ..PARTITIONS = next.fetch_add(1, Relaxed) {
                    let pieces: Vec<_> = listings
                        .iter()
                        .flat_map(|listing| listing.pieces(partition))
                        .collect();
                    let shared = sorter.sort_shared(&pieces);
                    if !shared.is_empty() {
                        visit(state, shared)?;
                    }
                    control.advance(1)?;
                }
                Result::Ok(())
            })?;
    }
    Ok(workers.into_iter().map(|(_, state)| state).collect())
}
