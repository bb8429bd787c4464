//! Finds the fragments that are copies of one molecule, so that it counts once as evidence.

use std::ops::Range;

use rayon::prelude::*;

use super::{Entry, KEY_BITS, Keys, Pass, for_each_pileup, singles};
use crate::control::Control;
use crate::error::Result;
use crate::simd::{apply, kernel};
use crate::store::{Chunk, Store, low_bits};

/// Pairs are compared when this many bases match at the start of each mate. More would miss copies
/// through sequencing errors.
const PREFIX: usize = 16;
/// They are copies if each mate then differs at no more than one base in this many.
const BASES_PER_ERROR: usize = 8;
/// The reads whose keys are made together.
const BATCH: usize = 256;

/// Whether two reads have the same bases as far as both go.
pub(super) fn same_start(store: &Store, a: u32, b: u32) -> bool {
    let (a, b) = (store.place(a), store.place(b));
    let shared = a.span().len().min(b.span().len());
    let errors = (0..shared).step_by(64).map(|at| {
        let [a, b] = [a, b].map(|place| place.chunk.planes(place.span().start + at));
        (a.differences(b) & low_bits(shared - at)).count_ones() as usize
    });
    errors.sum::<usize>() <= shared / BASES_PER_ERROR
}

/// Whether both mates of two pairs do, whichever mate comes first.
fn same_molecule(store: &Store, one: u32, other: u32) -> bool {
    let same = |a, b| same_start(store, a, b);
    (0..2).any(|mate| same(one, other + mate) && same(one + 1, other + 1 - mate))
}

/// Keys a pair by its sample and both starts, whichever mate comes first.
struct Ends;

impl Keys for Ends {
    const FETCH: bool = false;

    fn expected(&self, chunk: &Chunk) -> usize {
        if chunk.paired { chunk.fragments() } else { 0 }
    }

    fn emit(&self, store: &Store, chunk: usize, pass: Pass, mut sink: impl FnMut(usize, Entry)) {
        let first_read = store.reads_of(chunk).start;
        let chunk = &store.chunks()[chunk];
        for batch in (0..2 * self.expected(chunk)).step_by(BATCH) {
            let (listed, count) = list_ends(chunk, batch, pass);
            for (key, read) in &listed[..count] {
                let (partition, entry) = Entry::new(*key, first_read as u32 + read, 0, false);
                sink(partition, entry);
            }
        }
    }
}

/// The key and the first read of the pairs of `pass` among [`BATCH`] reads, and their number.
#[apply(kernel)]
fn list_ends(chunk: &Chunk, batch: usize, pass: Pass) -> ([(u64, u32); BATCH / 2], usize) {
    let (mut starts, reads) = ([0; BATCH + 1], BATCH.min(chunk.reads() - batch));
    chunk.starts(batch, &mut starts[..=reads]);
    let prefix = |read: usize| {
        let (planes, mask) = (chunk.planes(starts[read] as usize), low_bits(PREFIX));
        (planes.purine & mask) << PREFIX | planes.strong & mask
    };
    let long = |read: usize| (starts[read + 1] - starts[read]) as usize >= PREFIX;
    let (mut listed, mut count) = ([(0, 0); BATCH / 2], 0);
    for read in (0..reads).step_by(2) {
        let (a, b) = (prefix(read), prefix(read + 1));
        let hash = scramble(scramble(a.min(b) << 32 | a.max(b)) ^ u64::from(chunk.sample));
        let due = hash & low_bits(pass.bits as usize) == u64::from(pass.index);
        listed[count] = (hash & low_bits(KEY_BITS as usize), (batch + read) as u32);
        count += usize::from(due & long(read) & long(read + 1));
    }
    (listed, count)
}

/// A one-to-one hash in which every bit depends on every other.
#[inline(always)]
pub fn scramble(value: u64) -> u64 {
    let step = |x: u64| (x ^ x >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    let mixed = step(step(value));
    mixed ^ mixed >> 32
}

/// The pairs that repeat another.
#[derive(Debug, Default)]
pub struct Duplicates {
    /// The first read of each copy and of the pair that stands for it, sorted.
    copies: Vec<[u32; 2]>,
}

impl Duplicates {
    /// Finds them with an index of at most `index_bytes`. The longest copy stands for the others.
    pub fn find(store: &Store, index_bytes: usize, control: &Control) -> Result<Self> {
        let passes = Pass::within(store, &Ends, index_bytes);
        let length = |first| {
            let (chunk, read) = store.locate(first);
            let chunk = &store.chunks()[chunk];
            chunk.span(read + 1).end - chunk.span(read).start
        };
        let lists = for_each_pileup(store, &Ends, &passes, control, Vec::new, |list, pileup| {
            let reads = pileup.iter().map(|entry| entry.read);
            let original = reads
                .clone()
                .max_by_key(|read| length(*read))
                .expect("a pileup");
            list.extend(
                reads
                    .filter(|read| *read != original && same_molecule(store, *read, original))
                    .map(|read| [read, original]),
            );
            Ok(())
        })?;
        let mut copies = lists.concat();
        copies.append(&mut singles::copies(store, index_bytes, control)?);
        copies.par_sort_unstable();
        Ok(Self { copies })
    }

    /// From the [`Self::copies`] of another.
    pub fn listed(copies: Vec<[u32; 2]>) -> Self {
        Self { copies }
    }

    /// The first read of each copy and of the pair that stands for it, sorted.
    pub fn copies(&self) -> &[[u32; 2]] {
        &self.copies
    }

    /// Those of [`Self::copies`] that lie among `reads`.
    pub fn among(&self, reads: Range<usize>) -> &[[u32; 2]] {
        let from = |read| {
            self.copies
                .partition_point(|copy| (copy[0] as usize) < read)
        };
        &self.copies[from(reads.start)..from(reads.end)]
    }

    /// `keys`, with none for the copies.
    pub fn without<'a, K: Keys>(&'a self, keys: &'a K) -> impl Keys + 'a {
        Originals {
            keys,
            duplicates: self,
        }
    }
}

struct Originals<'a, K> {
    keys: &'a K,
    duplicates: &'a Duplicates,
}

impl<K: Keys> Keys for Originals<'_, K> {
    fn expected(&self, chunk: &Chunk) -> usize {
        self.keys.expected(chunk)
    }

    fn emit(&self, store: &Store, chunk: usize, pass: Pass, mut sink: impl FnMut(usize, Entry)) {
        let reads = store.reads_of(chunk);
        let mates = store.chunks()[chunk].mates();
        let mut is_copy = vec![false; reads.len()];
        for copy in self.duplicates.among(reads.clone()) {
            is_copy[copy[0] as usize - reads.start..][..mates].fill(true);
        }
        self.keys.emit(store, chunk, pass, |partition, entry| {
            if !is_copy[entry.read as usize - reads.start] {
                sink(partition, entry);
            }
        });
    }
}
