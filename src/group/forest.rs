//! Union-find that many threads share. The sets that result do not depend on their order.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use crate::cache::prefetch;

/// The label of an item that belongs to no set.
pub const NONE: u32 = u32::MAX;
/// Items that one task handles at least.
const GRAIN: usize = 1 << 14;
/// How many items ahead their parents are fetched into the cache.
const LOOKAHEAD: usize = 32;

/// Disjoint sets, each rooted at its lowest item.
pub struct Forest(Vec<AtomicU32>);

impl Forest {
    pub fn new(items: usize) -> Self {
        Self(
            (0..items as u32)
                .into_par_iter()
                .with_min_len(GRAIN)
                .map(AtomicU32::new)
                .collect(),
        )
    }

    #[inline(always)]
    fn parent(&self, item: u32) -> u32 {
        self.0[item as usize].load(Relaxed)
    }

    #[inline(always)]
    fn root(&self, mut item: u32) -> u32 {
        loop {
            let parent = self.parent(item);
            let grandparent = self.parent(parent);
            if parent == grandparent {
                return parent;
            }
            // A thread that is late may undo another's shortcut, but still names an ancestor.
            self.0[item as usize].store(grandparent, Relaxed);
            item = grandparent;
        }
    }

    #[inline(always)]
    pub fn join(&self, mut a: u32, mut b: u32) {
        loop {
            (a, b) = (self.root(a), self.root(b));
            let (low, high) = (a.min(b), a.max(b));
            if a == b
                || self.0[high as usize]
                    .compare_exchange(high, low, Relaxed, Relaxed)
                    .is_ok()
            {
                return;
            }
        }
    }

    /// Joins each pair, fetching ahead.
    pub fn join_all(&self, pairs: &[[u32; 2]]) {
        for (i, &[a, b]) in pairs.iter().enumerate() {
            if let Some(later) = pairs.get(i + 2 * LOOKAHEAD) {
                prefetch(&self.0, later[1] as usize);
            }
            for item in pairs.get(i + LOOKAHEAD).into_iter().flatten() {
                prefetch(&self.0, self.parent(*item) as usize);
            }
            self.join(a, b);
        }
    }

    /// Numbers the sets in order of their lowest items, and returns each item's and their count.
    /// An item that is alone gets [`NONE`], unless `keep_alone`.
    pub fn into_labels(self, keep_alone: bool) -> (Vec<u32>, usize) {
        let kept: Vec<AtomicU64> = (0..self.0.len().div_ceil(64)).map(|_| 0.into()).collect();
        self.0
            .par_iter()
            .enumerate()
            .with_min_len(GRAIN)
            .for_each(|(item, parent)| {
                if let Some(later) = self.0.get(item + 2 * LOOKAHEAD) {
                    prefetch(&self.0, later.load(Relaxed) as usize);
                    let sooner = self.parent((item + LOOKAHEAD) as u32);
                    prefetch(&self.0, self.parent(sooner) as usize);
                }
                // Only roots are written now, so no thread can undo another's work.
                let mut root = self.parent(self.parent(self.parent(item as u32)));
                while self.parent(root) != root {
                    root = self.parent(root);
                }
                parent.store(root, Relaxed);
                let (word, bit) = (&kept[root as usize / 64], 1 << (root % 64));
                if (keep_alone || root as usize != item) && word.load(Relaxed) & bit == 0 {
                    word.fetch_or(bit, Relaxed);
                }
            });
        let mut count = 0;
        let rank = |word: AtomicU64| {
            let (word, before) = (word.into_inner(), count);
            count += word.count_ones();
            (word, before)
        };
        let ranks: Vec<_> = kept.into_iter().map(rank).collect();
        let mut labels: Vec<u32> = self.0.into_iter().map(AtomicU32::into_inner).collect();
        labels.par_iter_mut().with_min_len(GRAIN).for_each(|label| {
            let ((word, before), bit) = (ranks[*label as usize / 64], 1 << (*label % 64));
            *label = if word & bit == 0 {
                NONE
            } else {
                before + (word & (bit - 1)).count_ones()
            };
        });
        (labels, count as usize)
    }
}

/// Replaces every label but [`NONE`] by its entry in `map`.
pub fn relabel(labels: &mut [u32], map: &[u32]) {
    labels.par_iter_mut().with_min_len(GRAIN).for_each(|label| {
        *label = map.get(*label as usize).copied().unwrap_or(NONE);
    });
}
