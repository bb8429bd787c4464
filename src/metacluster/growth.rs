//! Merges groups by all the w-mers that they share.
//!
//! Eq. 3 weighs one shared w-mer. But the rarest that two relatives share is rare by luck, or is
//! the error of one read, and nearly every two groups from the same place in their genomes have
//! one. Their other shared w-mers give them away.

use std::cmp::Reverse;
use std::f64::consts::LN_2;
use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::groups::{Grouping, Holding, Scale, renumber};
use super::holders::{Address, SharedSeed, SharedSeeds};
use super::pileups::Pileups;
use super::shelf::Shelf;
use crate::control::Control;
use crate::error::Result;
use crate::group::forest::relabel;

/// A group is weighed against this many of a seed's holders, the largest. Weighing it against all
/// would be quadratic in the copies of a repeat.
pub const PARTNERS: usize = 4;
/// The share of common seeds is kept from the paper's figure for one genus to even odds.
const COMMON: RangeInclusive<f64> = 0.01..=0.5;
/// A group holds a seed in its own right with this share of its usual count. Errors give less.
const OWN_RIGHT: f64 = 0.25;
/// A group too small to reach the usual margin needs this much for each seed that it has.
const MARGIN_PER_SEED: f64 = 0.1;
/// A weight of 1, in the fixed point that makes the sums order-free.
const WEIGHT_UNIT: f64 = (1_u64 << 40) as f64;
/// How many seeds ahead they are fetched into the cache.
const LOOKAHEAD: usize = 12;
/// The most that a round adds for each group: its owner, mean, first address and choice, and that
/// choice again while the threads' lists are joined.
const GROUP_BYTES: usize = 4 + 8 + 8 + 2 * 16;

/// When groups that share seeds merge.
#[derive(Clone, Copy, Debug)]
pub struct GrowthRule {
    /// The largest size, in w-mers, at which equal groups merge. Others go by their product.
    pub limit: f64,
    /// At this size of the smaller group, the weight against a merge counts as much as that for it.
    /// It counts as the cube root of the size, since a false merge of larger groups costs more.
    pub even_size: f64,
    /// The weight for a merge must top that against it by so much. A seed weighs at most a quarter.
    pub margin: f64,
    /// No group's mean frequency counts as less.
    pub least_mean: f64,
    pub scale: Scale,
}

/// What some seeds say of a merge with `partner`, in `WEIGHT_UNIT`s.
#[derive(Clone, Copy)]
struct Weight {
    partner: u32,
    /// The pairs of their reads, one from each group, over the square of each seed's frequency.
    whole: u64,
    /// The part of that which overlaps, on a seed that one genome has alone.
    support: u64,
}

/// What one round knows of the groups.
struct Round<'a> {
    rule: GrowthRule,
    seeds: &'a SharedSeeds,
    holdings: &'a [Holding],
    /// Each group's mean frequency.
    means: Vec<f64>,
    /// The share of all seeds that two groups hold in their own right: the paper's `(g - 1) N / L`.
    common: f64,
}

impl GrowthRule {
    fn fits(self, a: Holding, b: Holding) -> bool {
        self.scale.size(a) * self.scale.size(b) <= self.limit * self.limit
    }

    /// About the most bytes that [`Self::grow`] will add to those of its arguments.
    pub fn foresee_bytes(grouping: &Grouping, pileups: &Pileups) -> usize {
        let seeds = SharedSeeds::foresee_bytes(&pileups.shelves, &grouping.labels);
        let freed = pileups.shelves.iter().map(Shelf::bytes).sum();
        (seeds + GROUP_BYTES * grouping.holdings.len()).saturating_sub(freed)
    }

    /// Merges in rounds until no group can. Returns the share of seeds that are then common.
    pub fn grow(self, grouping: &mut Grouping, pileups: Pileups, control: &Control) -> Result<f64> {
        let mut seeds = SharedSeeds::collect(pileups.shelves, &grouping.labels, control)?;
        let mut owners: Vec<_> = (0..grouping.holdings.len() as u32).collect();
        loop {
            let round = Round::new(self, &seeds, &grouping.holdings);
            let (choices, common) = (round.choices(control)?, round.common);
            if choices.is_empty() {
                relabel(&mut grouping.labels, &owners);
                return Ok(common);
            }
            let mut roots = self.merge(&choices, &mut grouping.holdings);
            grouping.holdings = renumber(&mut roots, &grouping.holdings);
            relabel(&mut owners, &roots);
            seeds.relabel(&roots);
        }
    }

    /// Moves groups into their chosen partners, and returns each group's root. No group both
    /// moves and takes another in, since the evidence was weighed for it as it stood.
    fn merge(self, choices: &[[u32; 2]], holdings: &mut [Holding]) -> Vec<u32> {
        let mut roots: Vec<_> = (0..holdings.len() as u32).collect();
        let mut grown = vec![false; holdings.len()];
        for [group, partner] in choices.iter().map(|pair| pair.map(|at| at as usize)) {
            let stays = roots[partner] as usize == partner;
            if stays && !grown[group] && self.fits(holdings[group], holdings[partner]) {
                roots[group] = partner as u32;
                grown[partner] = true;
                holdings[partner] = holdings[partner] + holdings[group];
            }
        }
        roots
    }
}

impl<'a> Round<'a> {
    fn new(rule: GrowthRule, seeds: &'a SharedSeeds, holdings: &'a [Holding]) -> Self {
        let mean = |group: &Holding| group.mean_frequency().unwrap_or(0.0).max(rule.least_mean);
        let means: Vec<_> = holdings.par_iter().map(mean).collect();
        let held_twice = seeds.count(|seed| {
            let owners = seed.holders.iter().filter(|holder| {
                f64::from(holder.reads) >= OWN_RIGHT * means[holder.group as usize]
            });
            owners.count() > 1
        });
        let all = holdings.iter().fold(Holding::default(), |sum, h| sum + *h);
        Self {
            rule,
            seeds,
            holdings,
            means,
            common: held_twice as f64 / all.distinct_seeds().max(1.0),
        }
    }

    /// Each group that would merge, with its partner, in falling order of margin.
    fn choices(&self, control: &Control) -> Result<Vec<[u32; 2]>> {
        let (addresses, starts) = self.seeds.by_group(self.holdings.len());
        control.check()?;
        let common = self.common.clamp(*COMMON.start(), *COMMON.end());
        let prior = common / (1.0 - common);
        let choose = |weights: &mut Vec<Weight>, (group, span): (usize, &[usize])| {
            weights.clear();
            for at in span[0]..span[1] {
                let later: Option<&Address> = addresses.get(at + LOOKAHEAD);
                later.inspect(|address| self.seeds.prefetch(**address));
                self.weigh(self.seeds.get(addresses[at]), group, prior, weights);
            }
            let (margin, partner) = self.best_partner(group, weights)?;
            Some((Reverse(margin), [group as u32, partner]))
        };
        let groups = starts.par_windows(2).enumerate();
        let mut choices: Vec<_> = groups.map_init(Vec::new, choose).flatten_iter().collect();
        choices.par_sort_unstable();
        control.check()?;
        Ok(choices.into_iter().map(|(_, pair)| pair).collect())
    }

    /// Lists what `seed` says of merging `group` with each larger holder. `prior` is the odds that
    /// a seed is common.
    fn weigh(&self, seed: SharedSeed, group: usize, prior: f64, weights: &mut Vec<Weight>) {
        let holders = seed.holders;
        let at = holders.partition_point(|holder| (holder.group as usize) < group);
        let frequency = f64::from(seed.frequency);
        let weight = |a, b| f64::from(a) * f64::from(b) * WEIGHT_UNIT / (frequency * frequency);
        for other in &holders[..at.min(PARTNERS)] {
            let mean = self.means[group].min(self.means[other.group as usize]);
            // The odds that the seed is of two genomes, by Poisson counts of twice and once `mean`.
            let odds = prior * (frequency * LN_2 - mean).exp();
            weights.push(Weight {
                partner: other.group,
                whole: weight(holders[at].reads, other.reads) as u64,
                support: (weight(holders[at].overlapping, other.overlapping) / (1.0 + odds)) as u64,
            });
        }
    }

    /// The partner with the widest margin, if that is enough. Ties go to the larger.
    fn best_partner(&self, group: usize, weights: &mut [Weight]) -> Option<(u64, u32)> {
        let own = self.holdings[group];
        let caution = (self.rule.scale.size(own) / self.rule.even_size).cbrt();
        let needed = WEIGHT_UNIT * (MARGIN_PER_SEED * own.distinct_seeds()).min(self.rule.margin);
        let judge = |weights: &[Weight]| {
            let partner = weights[0].partner;
            let support: u64 = weights.iter().map(|weight| weight.support).sum();
            let whole: u64 = weights.iter().map(|weight| weight.whole).sum();
            let margin = support as f64 - caution * (whole - support) as f64;
            (margin >= needed && self.rule.fits(own, self.holdings[partner as usize]))
                .then_some((margin as u64, Reverse(partner)))
        };
        weights.sort_unstable_by_key(|weight| weight.partner);
        let partners = weights.chunk_by(|a, b| a.partner == b.partner);
        let (margin, Reverse(partner)) = partners.filter_map(judge).max()?;
        Some((margin, partner))
    }
}
