//! The entries of a run of chunks, by partition.
//!
//! The partitions take small blocks from one list as they need them, so that none holds room for
//! entries that never come.

use std::ops::Range;

use super::{Entry, Keys, PARTITIONS, Pass};
use crate::cache::prefetch;
use crate::control::Control;
use crate::error::Result;
use crate::store::Store;

/// Room for this much more than the expected entries saves most lists from growing.
pub const HEADROOM: f64 = 1.05;
/// A partition is expected to fill at least so many blocks, of at least so many entries.
const BLOCKS: usize = 16;
const SMALLEST_BLOCK: usize = 16;

pub struct Listing {
    chunks: Range<usize>,
    entries: Vec<Entry>,
    /// The entries of a block: a power of two.
    block: usize,
    /// For each partition, where its blocks start, and where its next entry goes.
    blocks: Vec<Vec<usize>>,
    next: Box<[usize; PARTITIONS]>,
}

impl Listing {
    pub fn new(chunks: Range<usize>) -> Self {
        Self {
            chunks,
            entries: Vec::new(),
            block: SMALLEST_BLOCK,
            blocks: vec![Vec::new(); PARTITIONS],
            next: Box::new([0; PARTITIONS]),
        }
    }

    /// Replaces the entries with those of `pass`.
    pub fn fill(
        &mut self,
        store: &Store,
        keys: &impl Keys,
        pass: Pass,
        control: &Control,
    ) -> Result<()> {
        let chunks = store.chunks()[self.chunks.clone()].iter();
        let expected = chunks.map(|chunk| keys.expected(chunk)).sum::<usize>() >> pass.bits;
        if self.entries.is_empty() {
            self.block = 1 << (expected / PARTITIONS / BLOCKS).max(SMALLEST_BLOCK).ilog2();
            self.entries = bytemuck::zeroed_vec((expected as f64 * HEADROOM) as usize);
        }
        self.blocks.iter_mut().for_each(Vec::clear);
        self.next.fill(0);
        let (mut taken, last) = (0, self.block - 1);
        for chunk in self.chunks.clone() {
            control.check()?;
            keys.emit(store, chunk, pass, |partition, entry| {
                let mut at = self.next[partition % PARTITIONS];
                if at & last == 0 {
                    (at, taken) = (taken, taken + self.block);
                    self.take(partition, at);
                }
                self.entries[at] = entry;
                self.next[partition % PARTITIONS] = at + 1;
                prefetch(&self.entries, at + 8);
            });
        }
        Ok(())
    }

    /// Gives a partition the block at `start`.
    #[cold]
    fn take(&mut self, partition: usize, start: usize) {
        self.blocks[partition].push(start);
        if self.entries.len() < start + self.block {
            let length = start + start / 8 + self.block;
            self.entries.reserve_exact(length - self.entries.len());
            self.entries.resize(length, Entry::default());
        }
    }

    /// The entries of one partition, in order.
    pub fn pieces(&self, partition: usize) -> impl Iterator<Item = &[Entry]> {
        let end = self.next[partition];
        let piece = move |start: &usize| &self.entries[*start..end.min(start + self.block)];
        self.blocks[partition].iter().map(piece)
    }
}
