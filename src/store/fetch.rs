//! Visits reads in any order, with the next ones already on their way into the cache.
//!
//! A prefetch holds up the CPU while its page is looked up. In a burst, those waits overlap.

use std::ops::Range;

use super::{Chunk, Store};
use crate::cache::prefetch;

const BURST: usize = 16;
/// Holds the burst in use, the one whose bases are coming, and the one whose layout is.
const RING: usize = 4 * BURST;

/// Where a read lies.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub chunk: &'a Chunk,
    /// The chunk's number.
    pub number: u32,
    /// The read's number within the chunk.
    pub read: u32,
    limits: [u32; 2],
}

impl Place<'_> {
    #[inline(always)]
    pub fn span(&self) -> Range<usize> {
        self.limits[0] as usize..self.limits[1] as usize
    }

    #[inline(always)]
    fn measure(&mut self) {
        let span = self.chunk.span(self.read as usize);
        self.limits = [span.start as u32, span.end as u32];
    }
}

/// See [`Store::fetch`].
pub struct Fetch<'a, T, F> {
    store: &'a Store,
    items: &'a [T],
    read: F,
    ring: [Place<'a>; RING],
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
        let mut place = self.unmeasured(read);
        place.measure();
        place
    }

    /// The place of each item's `read` in turn. The store must not be empty.
    #[inline(always)]
    pub fn fetch<'a, T, F: Fn(&T) -> u32>(&'a self, items: &'a [T], read: F) -> Fetch<'a, T, F> {
        let mut fetch = Fetch {
            store: self,
            items,
            read,
            ring: [self.place(0); RING],
            at: 0,
        };
        fetch.locate(0);
        fetch.locate(BURST);
        fetch.load(0);
        fetch
    }
}

impl<T, F: Fn(&T) -> u32> Fetch<'_, T, F> {
    #[inline(always)]
    fn locate(&mut self, first: usize) {
        let places = &mut self.ring[first % RING..][..BURST];
        for (place, item) in places.iter_mut().zip(self.items.iter().skip(first)) {
            *place = self.store.unmeasured((self.read)(item));
        }
        for place in places {
            place.chunk.prefetch_span(place.read as usize);
        }
    }

    #[inline(always)]
    fn load(&mut self, first: usize) {
        let places = &mut self.ring[first % RING..][..BURST];
        let mut blocks = [&[][..]; BURST];
        for (place, blocks) in places.iter_mut().zip(&mut blocks) {
            place.measure();
            *blocks = place.chunk.blocks_of(place.span());
        }
        for blocks in blocks {
            // A short read has no cache lines but its first and last.
            prefetch(blocks, 0);
            prefetch(blocks, blocks.len().saturating_sub(1));
        }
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
        if at.is_multiple_of(BURST) {
            self.locate(at + 2 * BURST);
            self.load(at + BURST);
        }
        self.at += 1;
        Some(self.ring[at % RING])
    }
}
