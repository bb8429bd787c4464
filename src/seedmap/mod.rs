//! The seed map: which group or contig owns each indexed seed, so that other reads can be placed.

mod contacts;
mod locate;
mod reference;
mod sites;
mod table;

use std::sync::Mutex;

use rayon::prelude::*;

pub use contacts::Contacts;
pub use locate::Places;
pub use reference::{Cover, Reference, WINDOW};
pub use sites::{Motif, count_sites};

use crate::control::Control;
use crate::error::Result;
use crate::group::forest::NONE;
use crate::index::{Entry, Keys, PARTITIONS, Pass, Sampler};
use crate::store::Store;
use table::{SHARED, Table};

const EVERY_SEED: Pass = Pass { bits: 0, index: 0 };
/// How many seeds ahead their slots are fetched into the cache.
const LOOKAHEAD: usize = 32;

pub struct SeedMap {
    sampler: Sampler,
    /// One for each partition of the index.
    tables: Vec<Table>,
}

/// A seed of a read, and its owner: [`NONE`] if it is unknown, and marked if it is [`SHARED`].
#[derive(Clone, Copy)]
struct Hit {
    read: u32,
    owner: u32,
}

#[allow(clippy::trivially_copy_pass_by_ref, reason = "they filter slices")]
impl Hit {
    fn unique(&self) -> Option<u32> {
        (self.owner < SHARED).then_some(self.owner)
    }

    fn lowest(&self) -> Option<u32> {
        (self.owner != NONE).then_some(self.owner & !SHARED)
    }
}

/// Boyer and Moore's vote: an owner of more than half of the `votes` outlasts the others.
fn leader(votes: impl Iterator<Item = u32>) -> u32 {
    let (leader, _) = votes.fold((NONE, 0), |(leader, lead), owner| match lead {
        0 => (owner, 1),
        _ if owner == leader => (leader, lead + 1),
        _ => (leader, lead - 1),
    });
    leader
}

/// Visits `items` in turn, each some time after it was fetched. A prefetch holds up the CPU while
/// its page is looked up, and among a burst of them those waits overlap.
#[inline(always)]
fn in_bursts<S, T>(state: &mut S, items: &[T], fetch: impl Fn(&S, &T), visit: impl Fn(&mut S, &T)) {
    let mut fetched: &[T] = &[];
    for burst in items.chunks(LOOKAHEAD).chain([fetched]) {
        for item in burst {
            fetch(state, item);
        }
        for item in std::mem::replace(&mut fetched, burst) {
            visit(state, item);
        }
    }
}

impl SeedMap {
    /// Indexes each read of `store` that has an owner other than [`NONE`].
    pub fn new(store: &Store, owners: &[u32], sampler: Sampler, control: &Control) -> Result<Self> {
        Self::with_room(0, store, owners, sampler, control)
    }

    /// As [`Self::new`], where about so many distinct `seeds` are expected.
    fn with_room(
        seeds: usize,
        store: &Store,
        owners: &[u32],
        sampler: Sampler,
        control: &Control,
    ) -> Result<Self> {
        let table = |_| Mutex::new(Table::with_room(seeds / PARTITIONS));
        let tables: Vec<_> = (0..PARTITIONS).into_par_iter().map(table).collect();
        let enter = |lists: &mut Vec<Vec<(u64, u32)>>, chunk: usize| {
            sampler.emit(store, chunk, EVERY_SEED, |partition, entry| {
                let owner = owners[entry.read as usize];
                if owner != NONE {
                    lists[partition].push((entry.key(), owner));
                }
            });
            // Threads start at different tables, so that they do not queue behind one another.
            for partition in (0..PARTITIONS).map(|i| (i + 97 * chunk) % PARTITIONS) {
                let mut table = tables[partition].lock().expect("no thread has failed");
                table.extend(&lists[partition]);
                lists[partition].clear();
            }
            control.advance(1)
        };
        control.expect(store.chunks().len() as u64);
        (0..store.chunks().len())
            .into_par_iter()
            .try_for_each_init(|| vec![Vec::new(); PARTITIONS], enter)?;
        let unlocked = |table: Mutex<Table>| table.into_inner().expect("no thread has failed");
        let tables = tables.into_iter().map(unlocked).collect();
        Ok(Self { sampler, tables })
    }

    /// The seeds of the `wanted` reads in one chunk, by read and then from 5' to 3'.
    fn hits(&self, store: &Store, chunk: usize, wanted: impl Fn(usize) -> bool) -> Vec<Hit> {
        let mut seeds = Vec::with_capacity(self.sampler.expected(&store.chunks()[chunk]));
        let keep = |partition, entry: Entry| {
            if wanted(entry.read as usize) {
                seeds.push((entry.key(), partition as u32, entry.read));
            }
        };
        self.sampler.emit(store, chunk, EVERY_SEED, keep);
        let mut hits = Vec::with_capacity(seeds.len());
        in_bursts(
            &mut hits,
            &seeds,
            |_, &(key, partition, _)| self.tables[partition as usize].prefetch(key),
            |hits, &(key, partition, read)| {
                let owner = self.tables[partition as usize].owner(key);
                hits.push(Hit { read, owner });
            },
        );
        hits
    }
}
