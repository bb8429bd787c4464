//! A hash table from seeds to owners, whose answers do not depend on the order of insertion.

use super::in_bursts;
use crate::cache::prefetch;
use crate::group::forest::NONE;

/// Marks the lowest owner of a seed that has several. Owners are under this, less one.
pub const SHARED: u32 = 1 << 31;
const SLOTS: usize = 6;

/// One cache line, so that nearly every search ends in its first bucket, with no mispredicted branch.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Bucket {
    low: [u32; SLOTS],
    owners: [u32; SLOTS],
    high: [u16; SLOTS],
    /// The slots fill in order.
    filled: u32,
}

const EMPTY: Bucket = Bucket {
    low: [0; SLOTS],
    owners: [NONE; SLOTS],
    high: [0; SLOTS],
    filled: 0,
};

impl Bucket {
    #[inline(always)]
    fn key(&self, slot: usize) -> u64 {
        u64::from(self.high[slot]) << 32 | u64::from(self.low[slot])
    }

    /// The slot that holds `key`, or else the first empty one, or else [`SLOTS`].
    #[inline(always)]
    fn slot(&self, key: u64) -> usize {
        let mark = |marks: u32, slot| marks | u32::from(self.key(slot) == key) << slot;
        (0..SLOTS).fold(1 << self.filled, mark).trailing_zeros() as usize
    }
}

/// Open addressing, at most three quarters full. Keys have 48 well-mixed bits.
pub struct Table {
    buckets: Vec<Bucket>,
    filled: usize,
}

impl Table {
    /// A table that takes `keys`, and a fifth more, before it has to grow.
    pub fn with_room(keys: usize) -> Self {
        Self::of_buckets(1 + 8 * keys / (5 * SLOTS))
    }

    fn of_buckets(count: usize) -> Self {
        Self {
            buckets: vec![EMPTY; count],
            filled: 0,
        }
    }

    /// Where the search for `key` starts. It rises with the key, so growing copies in order.
    #[inline(always)]
    fn home(&self, key: u64) -> usize {
        (((key >> 16) * self.buckets.len() as u64) >> 32) as usize
    }

    /// The bucket and the slot that hold `key`, or else the empty ones that would.
    #[inline(always)]
    fn find(&self, key: u64) -> (usize, usize) {
        let mut at = self.home(key);
        loop {
            let slot = self.buckets[at].slot(key);
            if slot < SLOTS {
                return (at, slot);
            }
            at = if at + 1 < self.buckets.len() {
                at + 1
            } else {
                0
            };
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, key: u64) {
        prefetch(&self.buckets, self.home(key));
        prefetch(&self.buckets, self.home(key) + 1);
    }

    /// The owner of `key`, perhaps marked as [`SHARED`], or [`NONE`].
    #[inline(always)]
    pub fn owner(&self, key: u64) -> u32 {
        let (at, slot) = self.find(key);
        self.buckets[at].owners[slot]
    }

    /// Enters keys with their owners.
    pub fn extend(&mut self, seeds: &[(u64, u32)]) {
        let enter = |table: &mut Self, &(key, owner): &(u64, u32)| {
            if 4 * table.filled >= 3 * SLOTS * table.buckets.len() {
                table.grow();
            }
            table.enter(key, owner);
        };
        in_bursts(self, seeds, |table, (key, _)| table.prefetch(*key), enter);
    }

    #[inline(always)]
    fn enter(&mut self, key: u64, owner: u32) {
        let (at, slot) = self.find(key);
        let bucket = &mut self.buckets[at];
        let earlier = bucket.owners[slot];
        self.filled += usize::from(earlier == NONE);
        bucket.filled += u32::from(earlier == NONE);
        (bucket.low[slot], bucket.high[slot]) = (key as u32, (key >> 32) as u16);
        bucket.owners[slot] = if earlier == NONE || earlier == owner {
            owner
        } else {
            owner.min(earlier & !SHARED) | SHARED
        };
    }

    fn grow(&mut self) {
        let larger = Self::of_buckets(2 * self.buckets.len());
        for bucket in &std::mem::replace(self, larger).buckets {
            for slot in 0..bucket.filled as usize {
                self.enter(bucket.key(slot), bucket.owners[slot]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeSet, HashMap};

    use super::*;

    #[test]
    fn it_answers_as_a_map_of_sets_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        // Some keys differ in their high bits alone, and some crowd into one bucket.
        let mut key = || match rng.u8(..4) {
            0 => rng.u64(..40) << 42,
            1 => (1 << 48) - rng.u64(1..40),
            _ => rng.u64(..3000).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 16,
        };
        let seeds: Vec<_> = (0..4000).map(|i| (key(), i % 3)).collect();
        let (mut table, mut naive) = (Table::with_room(9), HashMap::<_, BTreeSet<_>>::new());
        table.extend(&seeds);
        for (key, owner) in seeds {
            naive.entry(key).or_default().insert(owner);
        }
        let lowest =
            |all: &BTreeSet<u32>| all.first().unwrap() | (SHARED * u32::from(all.len() > 1));
        for key in (0..20_000).map(|_| key()) {
            assert_eq!(table.owner(key), naive.get(&key).map_or(NONE, lowest));
        }
    }
}
