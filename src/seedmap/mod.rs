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

impl SeedMap {
    /// Indexes each read of `store` that has an owner other than [`NONE`].
    pub fn new(store: &Store, owners: &[u32], sampler: Sampler, control: &Control) -> Result<Self> {
        let tables: Vec<Mutex<Table>> = (0..PARTITIONS).map(|_| Mutex::default()).collect();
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
        let look_up = |(at, &(key, partition, read)): (usize, &(u64, u32, u32))| {
            if let Some(&(key, partition, _)) = seeds.get(at + LOOKAHEAD) {
                self.tables[partition as usize].prefetch(key);
            }
            let owner = self.tables[partition as usize].owner(key);
            Hit { read, owner }
        };
        seeds.iter().enumerate().map(look_up).collect()
    }
}
