//! Sorts one partition of the index, within the cache.

use super::Entry;
use crate::cache::prefetch;

/// Each of the radix passes handles this many bits.
const DIGIT: u32 = 11;
const RADIX: usize = 1 << DIGIT;
/// The two digits of the key that are sorted by radix lie above this bit.
const TAIL: u32 = 48 - 2 * DIGIT;

/// Buffers that are reused from one partition to the next.
#[derive(Default)]
pub struct Sorter {
    sorted: Vec<Entry>,
    spare: Vec<Entry>,
}

#[inline(always)]
fn digits(entry: Entry) -> [usize; 3] {
    let key = (entry.key() >> TAIL) as usize;
    [
        entry.before().min(RADIX - 1),
        key % RADIX,
        (key >> DIGIT) % RADIX,
    ]
}

#[inline(always)]
fn scatter<const PASS: usize>(from: &[Entry], to: &mut [Entry], next: &mut [u32; RADIX]) {
    for &entry in from {
        let slot = &mut next[digits(entry)[PASS]];
        to[*slot as usize] = entry;
        *slot += 1;
    }
}

impl Sorter {
    /// Sorts by key, then by [`Entry::before`] (all from 2,047 up count as equal), then as given,
    /// and drops the entries whose key occurs once.
    #[allow(clippy::large_stack_arrays, reason = "the counts take 24 kB")]
    pub fn sort_shared(&mut self, pieces: &[&[Entry]]) -> &[Entry] {
        let total = pieces.iter().map(|piece| piece.len()).sum();
        self.sorted.resize(total, Entry::default());
        self.spare.resize(total, Entry::default());
        let mut next = [[0; RADIX]; 3];
        for (number, piece) in pieces.iter().enumerate() {
            // Pieces are too short for the CPU to fetch ahead by itself.
            let later = pieces.get(number + 1).copied().unwrap_or_default();
            for (at, &entry) in piece.iter().enumerate() {
                prefetch(later, at);
                for (counts, digit) in next.iter_mut().zip(digits(entry)) {
                    counts[digit] += 1;
                }
            }
        }
        for counts in &mut next {
            let mut sum = 0;
            for count in counts {
                sum += std::mem::replace(count, sum);
            }
        }
        for piece in pieces {
            scatter::<0>(piece, &mut self.sorted, &mut next[0]);
        }
        scatter::<1>(&self.sorted, &mut self.spare, &mut next[1]);
        scatter::<2>(&self.spare, &mut self.sorted, &mut next[2]);
        self.part_collisions();
        self.drop_singletons()
    }

    fn drop_singletons(&mut self) -> &[Entry] {
        let (mut kept, mut follows_twin) = (0, false);
        for pair in self.sorted.windows(2) {
            let precedes_twin = pair[0].key() == pair[1].key();
            self.spare[kept] = pair[0];
            kept += usize::from(follows_twin | precedes_twin);
            follows_twin = precedes_twin;
        }
        if follows_twin {
            self.spare[kept] = self.sorted[self.sorted.len() - 1];
            kept += 1;
        }
        &self.spare[..kept]
    }

    /// Finishes the rare runs in which several keys share both digits.
    fn part_collisions(&mut self) {
        let entries = &mut self.sorted[..];
        let mut at = 1;
        while at < entries.len() {
            if entries[at - 1].key() <= entries[at].key() {
                at += 1;
                continue;
            }
            let head = entries[at].key() >> TAIL;
            let alike = |entry: &&Entry| entry.key() >> TAIL == head;
            let start = at - entries[..at].iter().rev().take_while(alike).count();
            at += entries[at..].iter().take_while(alike).count();
            entries[start..at].sort_by_key(|entry| entry.key());
        }
    }
}
