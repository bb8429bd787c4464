//! Phase 1.

use std::collections::BTreeMap;

use fastrand::Rng;
use metabin_rs::control::Control;
use metabin_rs::index::Sampler;
use metabin_rs::metacluster::{
    Groups, GrowthRule, LONE, LOOKBACK, MergeRule, OverlapRule, Pileups, SHARE_UNIT, Scale,
};
use metabin_rs::simd::at_each_level;
use metabin_rs::store::Store;

use crate::community::{Read, community, turned};
use crate::growth::{Seed, naive_growth};

const SEED: usize = 21;
const SOLID: [u32; 12] = [1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4];

/// One occurrence of a seed, with its read's text on the seed's strand.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Occurrence {
    before: usize,
    read: usize,
    reverse: bool,
    text: Vec<u8>,
}

fn naive_pileups(reads: &[Read]) -> Vec<Vec<Occurrence>> {
    let mut pileups = BTreeMap::<_, Vec<_>>::new();
    for (read, (forward, _)) in reads.iter().enumerate() {
        for (reverse, text) in [(false, forward.clone()), (true, turned(forward))] {
            for (before, seed) in text.windows(SEED).enumerate() {
                if b"CT".contains(&seed[SEED / 2]) {
                    let pileup = pileups.entry(seed.to_vec()).or_default();
                    pileup.push(Occurrence {
                        before,
                        read,
                        reverse,
                        text: text.clone(),
                    });
                }
            }
        }
    }
    let mut pileups: Vec<_> = pileups
        .into_values()
        .filter(|pileup| pileup.len() > 1)
        .collect();
    for pileup in &mut pileups {
        pileup.sort();
    }
    pileups
}

fn naive_overlap(rule: OverlapRule, a: &Occurrence, b: &Occurrence) -> bool {
    let seed = a.before.min(b.before);
    let columns = a.text[a.before - seed..]
        .iter()
        .zip(&b.text[b.before - seed..]);
    let differs: Vec<_> = columns.map(|(x, y)| usize::from(x != y)).collect();
    let mut wmers = differs.windows(rule.w).enumerate();
    let allowed = ((differs.len() as f64 * rule.mismatch_rate) as usize).max(1);
    differs.iter().sum::<usize>() <= allowed
        && wmers.any(|(at, wmer)| {
            at <= seed && seed + SEED <= at + rule.w && wmer.iter().sum::<usize>() <= 1
        })
}

/// Each read's verified neighbour in `pileup`.
fn naive_neighbours(overlap: OverlapRule, pileup: &[Occurrence]) -> Vec<Option<usize>> {
    let neighbour = |at: usize| {
        let mut earlier = (0..at).rev().take(LOOKBACK);
        earlier.find(|other| naive_overlap(overlap, &pileup[at], &pileup[*other]))
    };
    (0..pileup.len()).map(neighbour).collect()
}

/// Each fragment's group by single overlaps, the true seeds, and how many merges were refused.
fn naive_merging(
    reads: &[Read],
    overlap: OverlapRule,
    rule: &MergeRule,
) -> (Vec<usize>, Vec<Seed>, usize) {
    let (pileups, fragments) = (naive_pileups(reads), reads[reads.len() - 1].1 + 1);
    let fragment = |occurrence: &Occurrence| reads[occurrence.read].1;
    let mut peaks = vec![0; fragments];
    for pileup in &pileups {
        for at in pileup.iter().map(fragment) {
            peaks[at] = pileup.len().max(peaks[at]);
        }
    }
    let (mut seeds, mut occurrences) = (vec![0.0; fragments], vec![0.0; fragments]);
    let (mut order, mut true_seeds) = (Vec::new(), Vec::new());
    for pileup in &pileups {
        let beside = pileup.iter().map(|o| peaks[fragment(o)]).max().unwrap();
        let is_true = pileup.len() >= SOLID[beside.min(SOLID.len() - 1)] as usize;
        for at in pileup.iter().map(fragment).filter(|_| is_true) {
            seeds[at] +=
                f64::from(SHARE_UNIT.div_ceil(pileup.len() as u32)) / f64::from(SHARE_UNIT);
            occurrences[at] += 1.0;
        }
        if is_true {
            let neighbours = naive_neighbours(overlap, pileup);
            true_seeds.push(pileup.iter().map(fragment).zip(neighbours).collect());
        }
        order.push((if is_true { pileup.len() } else { beside }, pileup));
    }
    order.sort_by_key(|(x, pileup)| (*x, pileup[0].read, pileup[0].before, pileup[0].reverse));

    let (mut group, mut refused): (Vec<_>, _) = ((0..fragments).collect(), 0);
    for (x, pileup) in order {
        for (later, earlier) in pileup.iter().zip(naive_neighbours(overlap, pileup)) {
            let Some(earlier) = earlier.map(|at| &pileup[at]) else {
                continue;
            };
            let [a, b] = [earlier, later].map(|occurrence| group[fragment(occurrence)]);
            let mean = |g: usize| {
                if seeds[g] > 0.0 {
                    occurrences[g] / seeds[g]
                } else {
                    x as f64
                }
            };
            let size = |g: usize| (seeds[g] / rule.scale.density).max(rule.scale.least_size);
            let scale = mean(a).min(mean(b)).max(rule.means[0]);
            let row = rule
                .means
                .iter()
                .rposition(|start| *start <= scale)
                .unwrap();
            let limit = rule.limits[row].get((x as f64 / scale * rule.steps) as usize);
            if a == b || size(a) * size(b) > limit.unwrap_or(&0.0).powi(2) {
                refused += usize::from(a != b);
                continue;
            }
            let (kept, gone) = (a.min(b), a.max(b));
            seeds[kept] += seeds[gone];
            occurrences[kept] += occurrences[gone];
            group
                .iter_mut()
                .filter(|g| **g == gone)
                .for_each(|g| *g = kept);
        }
    }
    (group, true_seeds, refused)
}

/// Numbers the groups of two or more fragments in the order of their first.
fn numbered(group: &[usize]) -> Vec<i32> {
    let mut groups = Vec::new();
    for g in group {
        if !groups.contains(g) && group.iter().filter(|other| *other == g).count() > 1 {
            groups.push(*g);
        }
    }
    let label = |g| {
        groups
            .iter()
            .position(|other| other == g)
            .map_or(LONE, |at| at as i32)
    };
    group.iter().map(label).collect()
}

fn rules(rng: &mut Rng, sampler: Sampler) -> (OverlapRule, MergeRule, GrowthRule) {
    let overlap = OverlapRule {
        w: rng.usize(SEED..=SEED + 64),
        mismatch_rate: 0.06 * rng.f64(),
    };
    let scale = Scale {
        least_size: 30.0,
        density: sampler.density(),
    };
    let highest = rng.u32(110..300);
    let mut row = |steps| {
        (0..steps)
            .map(|step| f64::from(rng.u32(highest / 3..highest) - 5 * step))
            .collect()
    };
    let merge = MergeRule {
        limits: vec![row(6), row(8)],
        steps: 4.0,
        means: vec![3.0, 7.0],
        scale,
    };
    let growth = GrowthRule {
        limit: f64::from(rng.u32(150..500)),
        even_size: f64::from(rng.u32(100..2000)),
        margin: 2.0 * rng.f64(),
        least_mean: 3.0,
        scale,
    };
    (overlap, merge, growth)
}

/// The groups before and after their growth, and the share of common seeds.
fn phase1(
    store: &Store,
    sampler: Sampler,
    (overlap, merge, growth): &(OverlapRule, MergeRule, GrowthRule),
    bytes: usize,
) -> (Groups, Groups, f64) {
    let control = Control::default();
    let mut pileups = Pileups::collect(store, sampler, *overlap, &SOLID, bytes, &control).unwrap();
    let mut grouping = merge.merge(&mut pileups, &control).unwrap();
    let first = grouping.finish(merge.scale);
    let common = growth.grow(&mut grouping, pileups, &control).unwrap();
    (first, grouping.finish(merge.scale), common)
}

#[test]
fn groups_match_the_naive_merging() {
    let sampler = Sampler::new(SEED, 0).unwrap();
    let (mut refusals, mut alone, mut grown) = (0, 0, 0);
    for seed in 0..8 {
        let rng = &mut Rng::with_seed(seed);
        let ((store, reads), rules) = (community(rng, b"ACGT"), rules(rng, sampler));
        let (first, seeds, refused) = naive_merging(&reads, rules.0, &rules.1);
        let (last, common) = naive_growth(&first, &seeds, rules.2);
        let (first, last) = (numbered(&first), numbered(&last));
        refusals += refused;
        alone += first.iter().filter(|label| **label == LONE).count();
        grown += first.iter().max().unwrap() - last.iter().max().unwrap();
        at_each_level(|| {
            let found = phase1(&store, sampler, &rules, usize::MAX);
            assert_eq!(found.0.labels, first, "seed {seed}");
            assert_eq!(found.1.labels, last, "seed {seed}");
            assert!((found.2 - common).abs() < 1e-9, "seed {seed}");
        });
    }
    assert!(
        refusals > 100 && alone > 100 && grown > 20,
        "the cases are too easy: {refusals}, {alone}, {grown}"
    );
}

#[test]
fn groups_depend_on_neither_threads_nor_memory() {
    let (rng, sampler) = (&mut Rng::with_seed(1), Sampler::new(SEED, 1).unwrap());
    let (store, rules) = (community(rng, b"ACGTN").0, rules(rng, sampler));
    let [one, many] = [(1, usize::MAX), (5, 10_000)].map(|(threads, bytes)| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| phase1(&store, sampler, &rules, bytes))
    });
    assert!(one.1.sizes.len() > 2);
    assert_eq!(one, many);
}

#[test]
fn a_census_foresees_the_bytes_of_the_pileups() {
    let (sampler, control) = (Sampler::new(SEED, 0).unwrap(), Control::default());
    let (mut foreseen, mut naive) = (0, 0);
    for seed in 0..8 {
        let (store, reads) = community(&mut Rng::with_seed(seed), b"ACGT");
        foreseen += Pileups::foresee_bytes(&store, sampler, &control).unwrap();
        let entries = reads.iter().map(|(text, _)| text.windows(SEED).len());
        naive += 5 * entries.sum::<usize>() + 32 * naive_pileups(&reads).len();
    }
    assert!(foreseen.abs_diff(naive) < naive / 10, "{foreseen}, {naive}");
}
