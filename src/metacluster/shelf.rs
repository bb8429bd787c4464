//! The verified overlaps of one partition of the index.

use std::ops::Range;

use super::overlap::{OverlapRule, Placed};
use crate::cache::prefetch;
use crate::index::{Entry, pileups};
use crate::simd::{apply, kernel};
use crate::store::Store;

/// A read is tried against this many of those before it in a pileup, which overlap it most.
/// Trying them all would be quadratic in depth.
pub const LOOKBACK: usize = 4;
/// How many entries ahead a fragment's value is fetched into the cache.
const LOOKAHEAD: usize = 32;

/// Where a pileup's entries lie on its shelf.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub start: u32,
    pub length: u32,
}

impl Span {
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}

/// The entries of some pileups, end to end.
#[derive(Debug)]
pub(super) struct Shelf {
    pub fragments: Vec<u32>,
    /// How far back in its pileup each entry's verified neighbour lies, or 0 if it has none.
    pub steps: Vec<u8>,
    /// The pileups whose seeds are not errors, once that is known.
    pub true_seeds: Vec<Span>,
}

impl Shelf {
    pub const ENTRY_BYTES: usize = size_of::<u32>() + size_of::<u8>();

    pub fn bytes(&self) -> usize {
        self.fragments.len() * Self::ENTRY_BYTES + size_of_val(&*self.true_seeds)
    }

    /// What `values` has for the fragments of a pileup. Those of the next are fetched ahead.
    #[inline(always)]
    pub fn look_up<'a, T>(&'a self, span: Span, values: &'a [T]) -> impl Iterator<Item = &'a T> {
        span.range().map(move |at| {
            if let Some(later) = self.fragments.get(at + LOOKAHEAD) {
                prefetch(values, *later as usize);
            }
            &values[self.fragments[at] as usize]
        })
    }
}

/// Finds each entry's verified neighbour. `entries` are the pileups of a sorted partition.
#[apply(kernel)]
pub(super) fn verify(
    store: &Store,
    entries: &[Entry],
    seed_length: usize,
    rule: OverlapRule,
) -> Shelf {
    let mut fragments = Vec::with_capacity(entries.len());
    let mut steps = Vec::with_capacity(entries.len());
    let (mut places, mut reads) = (store.fetch(entries, |entry| entry.read), Vec::new());
    for pileup in pileups(entries) {
        reads.clear();
        for entry in pileup {
            let place = places.next().expect("each entry has a place");
            reads.push(Placed::new(&place, *entry, seed_length));
            let first = store.fragments_of(place.number as usize).start as u32;
            fragments.push(first + (place.read >> u8::from(place.chunk.paired)));
        }
        for (at, read) in reads.iter().enumerate() {
            let (mut step, furthest) = (1, LOOKBACK.min(at));
            while step <= furthest && !rule.accepts(read, &reads[at - step]) {
                step += 1;
            }
            steps.push(if step > furthest { 0 } else { step as u8 });
        }
    }
    Shelf {
        fragments,
        steps,
        true_seeds: Vec::new(),
    }
}
