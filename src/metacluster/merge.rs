//! Merges fragments along single overlaps, the rarest w-mer first, as far as Eq. 3 allows.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::groups::{Grouping, Holding, Scale, renumber};
use super::pileups::{Pileup, Pileups};
use crate::cache::prefetch;
use crate::control::Control;
use crate::error::Result;

/// The pileups screened in parallel between two turns of merging. It changes no result.
const BATCH: usize = 4096;
/// How many pileups ahead their entries are fetched into the cache.
const LOOKAHEAD: usize = 3;

/// The bound on false merges, as a table.
#[derive(Clone, Debug)]
pub struct MergeRule {
    /// The largest size, in w-mers, at which equal groups merge. The row goes by the shallower
    /// group's mean frequency, and the last serves for all deeper groups. Column `i` is for a seed
    /// `i / steps` times as frequent as that mean, and past a row's end no groups merge.
    pub limits: Vec<Vec<f64>>,
    pub steps: f64,
    /// The rising mean frequency at which each row starts. No mean counts as less than the first.
    pub means: Vec<f64>,
    pub scale: Scale,
}

/// Disjoint sets of fragments. Threads may search at once, since that only shortens paths.
struct Forest(Vec<AtomicU32>);

impl Forest {
    #[inline(always)]
    fn root(&self, mut node: u32) -> u32 {
        loop {
            let parent = self.0[node as usize].load(Relaxed);
            let above = self.0[parent as usize].load(Relaxed);
            if above == parent {
                return parent;
            }
            self.0[node as usize].store(above, Relaxed);
            node = above;
        }
    }
}

impl MergeRule {
    /// The most that merging holds for each fragment: its holding and label, and if it stays alone,
    /// its group's holding and number.
    pub const FRAGMENT_BYTES: usize = 2 * (size_of::<Holding>() + size_of::<u32>());

    fn allows(&self, a: Holding, b: Holding, frequency: u32) -> bool {
        let frequency = f64::from(frequency);
        let mean = |group: Holding| group.mean_frequency().unwrap_or(frequency);
        let scale = mean(a).min(mean(b)).max(self.means[0]);
        let row = self.means.partition_point(|start| *start <= scale) - 1;
        let limit = self.limits[row].get((frequency / scale * self.steps) as usize);
        limit.is_some_and(|limit| self.scale.size(a) * self.scale.size(b) <= limit * limit)
    }

    /// Starts from a group for each fragment, and tries every overlap once, in the pileups' order.
    pub fn merge(&self, pileups: &mut Pileups, control: &Control) -> Result<Grouping> {
        let mut holdings = std::mem::take(&mut pileups.holdings);
        let forest = Forest((0..holdings.len() as u32).map(AtomicU32::new).collect());
        control.expect(pileups.order.len() as u64);
        for batch in pileups.order.chunks(BATCH) {
            // Many overlaps lie within a group by the time that their turn comes.
            let is_open = |(at, pileup): &(usize, &Pileup)| {
                pileups.look_ahead(&batch[*at..], LOOKAHEAD, &forest.0);
                let apart = |(a, b)| forest.root(a) != forest.root(b);
                pileups
                    .links(pileup)
                    .fold(false, |open, link| open | apart(link))
            };
            let screened = batch.par_iter().enumerate().with_min_len(BATCH / 32);
            let open: Vec<_> = screened.filter(is_open).collect();
            for (at, (_, pileup)) in open.iter().enumerate() {
                if let Some((_, later)) = open.get(at + LOOKAHEAD) {
                    for fragment in pileups.fragments(later) {
                        prefetch(&holdings, forest.root(*fragment) as usize);
                    }
                }
                for (a, b) in pileups.links(pileup) {
                    let (a, b) = (forest.root(a) as usize, forest.root(b) as usize);
                    let (first, second) = (holdings[a], holdings[b]);
                    if a == b || !self.allows(first, second, pileup.frequency) {
                        continue;
                    }
                    let larger = first.occurrences >= second.occurrences;
                    let (root, child) = if larger { (a, b) } else { (b, a) };
                    forest.0[child].store(root as u32, Relaxed);
                    holdings[root] = first + second;
                }
            }
            control.advance(batch.len() as u64)?;
        }
        pileups.order = Vec::new();
        let roots = (0..holdings.len() as u32).into_par_iter();
        let mut labels: Vec<_> = roots.map(|fragment| forest.root(fragment)).collect();
        drop(forest);
        let holdings = renumber(&mut labels, &holdings);
        Ok(Grouping { labels, holdings })
    }
}
