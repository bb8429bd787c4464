//! Gathers reads into *tiles*: the reads over a short stretch of one genome, by overlaps alone.

use std::ops::AddAssign;

use rayon::prelude::*;

use super::forest::{Forest, NONE, relabel};
use super::graph::{Graph, Node, Record};
use super::masses::masses;
use crate::cache::prefetch;
use crate::control::Control;
use crate::error::Result;
use crate::link::{
    BASE_SCORE, BestOverlaps, FULL_OVERLAP, OCTAVE, OverlapTable, Paging, RARITY_COST, log_scale,
};
use crate::store::Store;

/// The reads whose offers are looked up together.
const LISTED: usize = 512;
/// A node is calm while at most one of its reads in this many has a rival.
const CALM: u32 = 20;
/// Calm nodes join through links of at least this weight: one clean overlap of half a read.
const LEAST_WEIGHT: f32 = 10.0;
/// A node with fewer reads or bases has too few mates to be judged by, and joins at any price.
const FEWEST_READS: u32 = 6;
const SHORTEST: f32 = 5.0;

/// How the seed coverage of a library's reads translates into length of genome.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub seed_length: usize,
    /// The share of seeds that are indexed, times the chance that two reads both get one right.
    pub yield_per_seed: f32,
}

impl Scale {
    /// The seeds in a read, indexed or not.
    #[inline(always)]
    pub fn seeds(self, read_length: usize) -> u32 {
        (read_length + 1).saturating_sub(self.seed_length) as u32
    }

    /// How many reads hold the average seed of some reads. It is never under one.
    #[inline(always)]
    pub fn depth(self, mass: Mass) -> f32 {
        (mass.seed_coverage as f32 / (mass.seeds as f32 * self.yield_per_seed)).max(1.0)
    }

    /// The bases of genome that some reads stand for.
    #[inline(always)]
    pub fn length(self, mass: Mass) -> f32 {
        mass.seeds as f32 / self.depth(mass)
    }

    /// What a link is worth, from 1 to 64. A seed that is common only because the read's genome
    /// is deep costs nothing.
    #[inline(always)]
    pub(super) fn weight(self, best: &BestOverlaps, read_length: usize, score: u8) -> u32 {
        let mass = Mass {
            seeds: self.seeds(read_length).into(),
            seed_coverage: best.seed_coverage.into(),
            ..Mass::default()
        };
        let usual = log_scale(self.depth(mass) as u32 + 1).min(best.peak);
        let refund = f32::from(usual) * (RARITY_COST / OCTAVE);
        let merit = (f32::from(score) - BASE_SCORE as f32 + refund) / FULL_OVERLAP as f32;
        let merit = merit.clamp(0.0, 1.0);
        (merit * merit * 63.0) as u32 + 1
    }
}

/// The sums from which some reads' depth and length follow.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mass {
    pub seeds: u64,
    pub seed_coverage: u64,
    pub reads: u32,
    /// The reads that have a rival.
    pub contested: u32,
}

impl AddAssign for Mass {
    fn add_assign(&mut self, other: Self) {
        self.seeds += other.seeds;
        self.seed_coverage += other.seed_coverage;
        self.reads += other.reads;
        self.contested += other.contested;
    }
}

impl Node for Mass {
    type Edge = u32;
}

/// The reads, and how much memory their records may take at once.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub store: &'a Store,
    pub overlaps: &'a OverlapTable,
    pub scale: Scale,
    pub record_bytes: usize,
    pub control: &'a Control,
}

impl Source<'_> {
    pub(super) fn pages(self) -> usize {
        Paging::of(self.store).pages()
    }

    /// Calls `visit` with each chunk of a page, its first read and its reads' best overlaps.
    pub(super) fn for_chunks(
        self,
        page: usize,
        mut visit: impl FnMut(usize, usize, &[BestOverlaps]),
    ) -> Result<()> {
        self.control.check()?;
        let (paging, overlaps) = (
            Paging::of(self.store),
            self.overlaps.page(self.store, page)?,
        );
        let first = paging.reads(self.store, page).start;
        for chunk in paging.chunks(page) {
            let reads = self.store.reads_of(chunk);
            visit(
                chunk,
                reads.start,
                &overlaps[reads.start - first..reads.end - first],
            );
        }
        Ok(())
    }
}

/// Each read's tile, or [`NONE`] for a read that overlaps no other, and each tile's mass.
///
/// Tiles grow until they stand for `length` bases or have no neighbour left.
pub fn tile(source: Source, length: f32) -> Result<(Vec<u32>, Vec<Mass>)> {
    let (mut labels, count) = follow_best_links(source)?;
    let mut graph = link_graph(source, &labels, count)?;
    let mut tiles: Vec<u32> = (0..count as u32).collect();
    for limit in [length / 2.0, length, length] {
        source.control.check()?;
        let (merged, count) = grow(&graph, source.scale, limit).into_labels(true);
        graph = graph.contract(&merged, count);
        relabel(&mut tiles, &merged);
    }
    relabel(&mut labels, &tiles);
    Ok((labels, graph.ids().map(|id| *graph.node(id)).collect()))
}

/// Joins every read to the better of its two best overlaps.
fn follow_best_links(source: Source) -> Result<(Vec<u32>, usize)> {
    let forest = Forest::new(source.store.reads());
    (0..source.pages()).into_par_iter().try_for_each(|page| {
        source.for_chunks(page, |_, first, overlaps| {
            let better = |(best, read): (&BestOverlaps, u32)| {
                let (score, overlap) = best.ends()[0].max(best.ends()[1]).split();
                (score > 0).then_some([read, overlap])
            };
            let pairs: Vec<_> = overlaps
                .iter()
                .zip(first as u32..)
                .filter_map(better)
                .collect();
            forest.join_all(&pairs);
        })
    })?;
    Ok(forest.into_labels(false))
}

/// The graph of the links that the labels leave between groups.
fn link_graph(source: Source, labels: &[u32], count: usize) -> Result<Graph<Mass>> {
    let fill = |page, records: &mut Vec<Record>| {
        source.for_chunks(page, |chunk, first, overlaps| {
            let (chunk, own) = (&source.store.chunks()[chunk], &labels[first..]);
            // The better overlap is in the read's own group, so only the other can be outside.
            let worse = |best: &BestOverlaps| best.ends()[0].min(best.ends()[1]).split();
            for_each_offer(
                overlaps,
                labels,
                worse,
                |read, to| to != own[read],
                |read, score, to| {
                    let weight =
                        source
                            .scale
                            .weight(&overlaps[read], chunk.span(read).len(), score);
                    records.extend(Record::both(own[read], to, weight));
                },
            );
        })
    };
    Graph::build(
        (count, masses(source, labels, count)?),
        (source.pages(), fill),
        |weight| weight,
        source.record_bytes,
        source.control,
    )
}

/// Calls `visit` with each read of `overlaps`, the rank of its `offer` and the label of the read
/// that is offered, where there are both and they are `wanted`.
///
/// That cannot be predicted, so the reads are listed first, without a branch.
#[inline(always)]
pub(super) fn for_each_offer(
    overlaps: &[BestOverlaps],
    labels: &[u32],
    offer: impl Fn(&BestOverlaps) -> (u8, u32),
    wanted: impl Fn(usize, u32) -> bool,
    mut visit: impl FnMut(usize, u8, u32),
) {
    let mut listed = [(0, 0, 0); LISTED];
    for first in (0..overlaps.len()).step_by(LISTED) {
        let mut count = 0;
        for (best, read) in overlaps[first..].iter().take(LISTED).zip(first as u32..) {
            let (rank, other) = offer(best);
            prefetch(labels, other as usize);
            listed[count % LISTED] = (read, rank, other);
            count += usize::from(rank > 0);
        }
        let mut kept = 0;
        for at in 0..count {
            let (read, rank, other) = listed[at];
            let to = labels[other as usize];
            listed[kept % LISTED] = (read, rank, to);
            kept += usize::from((to != NONE) & wanted(read as usize, to));
        }
        for &(read, rank, to) in &listed[..kept] {
            visit(read as usize, rank, to);
        }
    }
}

/// Joins each node shorter than `limit` to the neighbour with the most links and a like depth.
///
/// Where there are rivals two genomes meet, and overlaps alone would cross from one to the other.
/// Nodes there stay small, for their mates to decide.
fn grow(graph: &Graph<Mass>, scale: Scale, limit: f32) -> Forest {
    let forest = Forest::new(graph.len());
    let look = |id| {
        let mass = graph.node(id);
        (scale.depth(*mass), mass.contested <= mass.reads / CALM)
    };
    let looks: Vec<(f32, bool)> = graph.ids().map(look).collect();
    let choose = |id: u32| {
        let (mass, (depth, calm)) = (graph.node(id), looks[id as usize]);
        let tiny = mass.reads < FEWEST_READS || (mass.seeds as f32) < SHORTEST * depth;
        if !(tiny || calm) || mass.seeds as f32 >= limit * depth {
            return None;
        }
        let merit = |&(to, weight): &(u32, u32)| {
            let (other, other_calm) = looks[to as usize];
            let likeness = (depth.min(other) + 2.0) / (depth.max(other) + 2.0);
            let allowed = tiny || (other_calm && weight as f32 * likeness >= LEAST_WEIGHT);
            allowed.then_some(((weight as f32 * likeness).to_bits(), to))
        };
        Some([id, graph.edges(id).iter().filter_map(merit).max()?.1])
    };
    graph.runs().for_each_init(Vec::new, |pairs, (ids, edges)| {
        for (to, _) in edges {
            prefetch(&looks, *to as usize);
        }
        pairs.clear();
        pairs.extend(ids.filter_map(choose));
        forest.join_all(pairs);
    });
    forest
}
