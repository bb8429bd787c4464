//! Visits reads in any order, with the next ones already on their way into the cache.
//!
//! Finding a read takes three loads, each of which needs the one before and may miss the cache.
//! So each is asked for a batch of reads ahead of the next.

use std::ops::Range;

use super::{Chunk, Store};
use crate::cache::prefetch;

/// The reads that take a step together. A prefetch holds up the CPU while its page is looked up,
/// and only in a short loop do those waits overlap.
const BATCH: usize = 32;
/// A batch at each of the three steps, and the one in use.
const RING: usize = 4;

/// Where a read lies.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub chunk: &'a Chunk,
    /// The chunk's number.
    pub number: u32,
    /// The read's number within the chunk.
    pub read: u32,
    /// Its span; until that is known, its ranks in the layout.
    limits: [u32; 2],
}

impl Place<'_> {
    #[inline(always)]
    pub fn span(&self) -> Range<usize> {
        self.limits[0] as usize..self.limits[1] as usize
    }
}

/// See [`Store::fetch`].
pub struct Fetch<'a, T, F> {
    store: &'a Store,
    items: &'a [T],
    read: F,
    ring: [[Place<'a>; BATCH]; RING],
    at: usize,
}

impl Store {
    #[inline(always)]
    fn unmeasured(&self, read: u32) -> Place<'_> {
        let (number, read) = self.locate(read);
        Place {
            chunk: &self.chunks[number],
            number: number as u32,
            read: read as u32,
            limits: [0; 2],
        }
    }

    #[inline(always)]
    pub fn place(&self, read: u32) -> Place<'_> {
        let place = self.unmeasured(read);
        let span = place.chunk.span(place.read as usize);
        Place {
            limits: [span.start as u32, span.end as u32],
            ..place
        }
    }

    /// The place of each item's `read` in turn. The store must not be empty.
    #[inline(always)]
    pub fn fetch<'a, T, F: Fn(&T) -> u32>(&'a self, items: &'a [T], read: F) -> Fetch<'a, T, F> {
        let mut fetch = Fetch {
            store: self,
            items,
            read,
            ring: [[self.place(0); BATCH]; RING],
            at: 0,
        };
        for batch in 0..RING - 1 {
            fetch.prepare(batch);
        }
        fetch
    }
}

impl<'a, T, F: Fn(&T) -> u32> Fetch<'a, T, F> {
    /// Takes the first step for batch `newest`, and the later steps for the two before it.
    #[inline(always)]
    fn prepare(&mut self, newest: usize) {
        let items = self.items.get(newest * BATCH..).unwrap_or_default();
        for (place, item) in self.ring[newest % RING].iter_mut().zip(items) {
            *place = self.store.unmeasured((self.read)(item));
            place.chunk.layout().prefetch_ranks(place.read as usize);
        }
        for place in self.batch(newest.wrapping_sub(1)) {
            place.limits = place.chunk.layout().ranks(place.read as usize);
            place.chunk.layout().prefetch_span(place.limits);
        }
        for place in self.batch(newest.wrapping_sub(2)) {
            let layout = place.chunk.layout();
            let span = layout.span_at(place.read as usize, place.limits);
            place.limits = [span.start as u32, span.end as u32];
            // A short read has no cache lines but its first and last.
            prefetch(place.chunk.blocks(), span.start / 64);
            prefetch(place.chunk.blocks(), span.end.wrapping_sub(1) / 64);
        }
    }

    #[inline(always)]
    fn batch(&mut self, number: usize) -> &mut [Place<'a>] {
        let left = self
            .items
            .len()
            .saturating_sub(number.saturating_mul(BATCH));
        &mut self.ring[number % RING][..left.min(BATCH)]
    }
}

impl<'a, T, F: Fn(&T) -> u32> Iterator for Fetch<'a, T, F> {
    type Item = Place<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Place<'a>> {
        let at = self.at;
        if at == self.items.len() {
            return None;
        }
        if at.is_multiple_of(BATCH) {
            self.prepare(at / BATCH + RING - 1);
        }
        self.at += 1;
        Some(self.ring.as_flattened()[at % (RING * BATCH)])
    }
}
