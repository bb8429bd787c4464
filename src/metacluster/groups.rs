//! The groups of Phase 1, and what each holds.

use std::cmp::Reverse;
use std::ops::Add;

use rayon::prelude::*;

use crate::group::forest::relabel;

/// The label of a fragment that merged with no other.
pub const LONE: i32 = -1;
/// One distinct seed, in the fixed point in which its reads share it. Integer sums are order-free.
pub const SHARE_UNIT: u32 = 1 << 16;

/// What a fragment, or a group of them, holds of the true seeds that recur.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Holding {
    /// Distinct seeds, in `SHARE_UNIT`s: each occurrence counts as one over the seed's frequency.
    pub seeds: u64,
    pub occurrences: u64,
}

impl Holding {
    pub fn distinct_seeds(self) -> f64 {
        self.seeds as f64 / f64::from(SHARE_UNIT)
    }

    pub fn mean_frequency(self) -> Option<f64> {
        (self.seeds > 0).then(|| self.occurrences as f64 / self.distinct_seeds())
    }
}

impl Add for Holding {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            seeds: self.seeds + other.seeds,
            occurrences: self.occurrences + other.occurrences,
        }
    }
}

/// Turns a group's seeds into its size in w-mers.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    /// A group is taken to hold at least this many w-mers: those of one read.
    pub least_size: f64,
    /// The share of all seeds that the index keeps.
    pub density: f64,
}

impl Scale {
    pub(super) fn size(self, group: Holding) -> f64 {
        (group.distinct_seeds() / self.density).max(self.least_size)
    }
}

/// Groups that may still merge, lone fragments included. They are numbered from the largest.
#[derive(Debug)]
pub struct Grouping {
    /// Each fragment's group.
    pub(super) labels: Vec<u32>,
    pub(super) holdings: Vec<Holding>,
}

/// The outcome of Phase 1. Groups are numbered in the order of their first fragments.
#[derive(Debug, Default, PartialEq)]
pub struct Groups {
    /// Each fragment's group, or [`LONE`].
    pub labels: Vec<i32>,
    /// Each group's distinct w-mers, those with errors aside.
    pub sizes: Vec<f64>,
    /// The mean frequency of each group's seeds, or 0 if all of them are errors.
    pub frequencies: Vec<f64>,
}

/// Replaces each item's root, which is an item too, by the number of its group, and returns the
/// groups' holdings. The largest comes first, and ties go by the groups' first items.
pub(super) fn renumber(roots: &mut [u32], holdings: &[Holding]) -> Vec<Holding> {
    let is_root = |(item, root): &(u32, &u32)| item == *root;
    let mut kept = Vec::with_capacity((0..).zip(&*roots).filter(is_root).count());
    let mut seen = vec![false; roots.len()];
    for (item, root) in (0_u32..).zip(&*roots) {
        if !std::mem::replace(&mut seen[*root as usize], true) {
            kept.push((Reverse(holdings[*root as usize].seeds), item, *root));
        }
    }
    drop(seen);
    kept.par_sort_unstable();
    let mut numbers = vec![0; roots.len()];
    for (number, (_, _, root)) in (0..).zip(&kept) {
        numbers[*root as usize] = number;
    }
    relabel(roots, &numbers);
    // The two are of one size, so the holdings take the place of `kept`.
    let holding = |(_, _, root)| holdings[root as usize];
    kept.into_iter().map(holding).collect()
}

impl Grouping {
    /// The groups of two or more fragments.
    pub fn finish(&self, scale: Scale) -> Groups {
        let mut fragments = vec![0_u32; self.holdings.len()];
        for label in &self.labels {
            fragments[*label as usize] += 1;
        }
        let (mut groups, mut numbers) = (Groups::default(), vec![LONE; self.holdings.len()]);
        groups.labels.reserve_exact(self.labels.len());
        for group in self.labels.iter().map(|label| *label as usize) {
            if fragments[group] > 1 && numbers[group] == LONE {
                let holding = self.holdings[group];
                numbers[group] = groups.sizes.len() as i32;
                groups.sizes.push(scale.size(holding));
                let frequency = holding.mean_frequency().unwrap_or(0.0);
                groups.frequencies.push(frequency);
            }
            groups.labels.push(numbers[group]);
        }
        groups
    }
}
