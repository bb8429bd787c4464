//! The graph of all evidence between groups of reads: links, mates and rivals.

use std::ops::AddAssign;

use bytemuck::{Pod, Zeroable};

use super::forest::NONE;
use super::graph::{Graph, Node, Record};
use super::tiles::{Mass, Source, for_each_offer};
use crate::error::Result;
use crate::link::BestOverlaps;

/// Mismatches past this many say no more of how far two genomes have diverged.
const MAX_RIVALRY: u8 = 12;
/// Logarithms of depth are summed as integers, in steps of one part in this many.
const LOG_STEPS: f32 = 64.0;
/// A stray tile has at most this many reads, and its mates lie this many doublings deeper.
const STRAY_READS: u32 = 8;
const STRAY_STEP: f32 = 2.0;

/// What lies between two groups. The sums are exact until they stop at 2^32 - 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Evidence {
    /// Pairs with a mate in each group.
    pub mates: u32,
    /// Reads whose best overlap at one end is in the other group.
    pub links: u32,
    /// The summed weight of those links.
    pub weight: u32,
    /// The reads of those mates and links that have a rival anywhere.
    pub contested: u32,
    /// Over those mates and links, the sum of the largest pileup at each, on a log scale.
    pub peaks: u32,
    /// Reads whose rival is in the other group.
    pub rivals: u32,
    /// The bases that tell those rivals apart.
    pub rivalry: u32,
}

impl Evidence {
    /// The mates and links.
    #[inline(always)]
    pub fn contacts(&self) -> u32 {
        self.mates.saturating_add(self.links)
    }

    /// The names of the sums of [`Self::to_array`].
    pub const NAMES: [&str; 7] = [
        "mates",
        "links",
        "weight",
        "contested",
        "peaks",
        "rivals",
        "rivalry",
    ];

    /// The inverse of [`Self::to_array`].
    #[inline(always)]
    pub fn from_array([mates, links, weight, contested, peaks, rivals, rivalry]: [u32; 7]) -> Self {
        Self {
            mates,
            links,
            weight,
            contested,
            peaks,
            rivals,
            rivalry,
        }
    }

    /// Whether it holds more than one pair of mates, which may be a chimera.
    #[inline(always)]
    pub fn is_firm(&self) -> bool {
        self.links > 0 || self.mates > 1
    }

    /// The sums in the order of the fields.
    pub fn to_array(self) -> [u32; 7] {
        [
            self.mates,
            self.links,
            self.weight,
            self.contested,
            self.peaks,
            self.rivals,
            self.rivalry,
        ]
    }

    /// A contact, packed: a link of some weight, or a pair of mates if the weight is zero.
    #[inline(always)]
    fn contact(weight: u32, contested: u32, peak: u8) -> u32 {
        weight << 24 | contested << 16 | u32::from(peak) << 8
    }

    /// Unpacks a contact, or else a rivalry.
    #[inline(always)]
    fn unpack(payload: u32) -> Self {
        let [rivalry, peaks, contested, weight] = payload.to_le_bytes().map(u32::from);
        let (links, rivals) = (u32::from(weight > 0), u32::from(rivalry > 0));
        Self {
            mates: 1 - links - rivals,
            links,
            weight,
            contested,
            peaks,
            rivals,
            rivalry,
        }
    }
}

impl AddAssign for Evidence {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        let (a, b) = (self.to_array(), other.to_array());
        *self = Self::from_array(std::array::from_fn(|i| a[i].saturating_add(b[i])));
    }
}

/// The sums over a group's tiles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Group {
    /// The seeds in its reads, indexed or not.
    pub seeds: u64,
    /// Summed over those seeds, the other molecules that hold each.
    pub coverage: u64,
    /// The bases of genome that it stands for.
    pub length: u64,
    /// The logarithms of its tiles' depths and their squares, weighted by length.
    log_depth: i64,
    log_depth_squared: i64,
    /// Twice the rivals that lie within it, and their rivalry.
    pub rivals: u64,
    pub rivalry: u64,
}

impl Group {
    pub fn new(seeds: u64, length: u64, depth: f32) -> Self {
        Self::at(seeds, length, (log2(depth) * LOG_STEPS) as i64)
    }

    /// `log` is the logarithm of its depth, in [`LOG_STEPS`].
    fn at(seeds: u64, length: u64, log: i64) -> Self {
        let length = length.max(1);
        let log_depth = log * length as i64;
        Self {
            seeds,
            coverage: 0,
            length,
            log_depth,
            log_depth_squared: log_depth * log,
            rivals: 0,
            rivalry: 0,
        }
    }

    /// The base-2 logarithm of the other molecules that hold one of its seeds, on average.
    pub fn log_coverage(&self) -> f32 {
        log2(0.125 + self.coverage as f32 / self.seeds.max(1) as f32)
    }

    /// The mean over its length of the base-2 logarithm of depth, and the standard deviation.
    pub fn log_depth(&self) -> (f32, f32) {
        let length = self.length.max(1) as f64;
        let mean = self.log_depth as f64 / length;
        let variance = (self.log_depth_squared as f64 / length - mean * mean).max(0.0);
        (mean as f32 / LOG_STEPS, variance.sqrt() as f32 / LOG_STEPS)
    }
}

/// The base-2 logarithm to within 0.005, from arithmetic that is the same on every CPU.
#[inline(always)]
pub fn log2(value: f32) -> f32 {
    let bits = value.to_bits();
    let fraction = f32::from_bits(bits & 0x007F_FFFF | 0x3F80_0000) - 1.0;
    (bits >> 23) as f32 - 127.0 + fraction + 0.3466 * fraction * (1.0 - fraction)
}

impl AddAssign for Group {
    fn add_assign(&mut self, other: Self) {
        self.seeds += other.seeds;
        self.coverage += other.coverage;
        self.length += other.length;
        self.log_depth += other.log_depth;
        self.log_depth_squared += other.log_depth_squared;
        self.rivals += other.rivals;
        self.rivalry += other.rivalry;
    }
}

impl Node for Group {
    type Edge = Evidence;

    fn swallow(&mut self, edge: &Evidence) {
        self.rivals += u64::from(edge.rivals);
        self.rivalry += u64::from(edge.rivalry);
    }
}

/// The graph whose nodes are the tiles.
#[allow(
    clippy::needless_bitwise_bool,
    reason = "a branch would be mispredicted"
)]
pub fn between_tiles(source: Source, labels: &[u32], tiles: &[Mass]) -> Result<Graph<Group>> {
    let scale = source.scale;
    let node = |id: usize| {
        let mass = tiles[id];
        Group {
            coverage: (mass.seed_coverage as f32 / scale.yield_per_seed) as u64,
            ..Group::new(
                mass.seeds,
                scale.length(mass).round() as u64,
                scale.depth(mass),
            )
        }
    };
    let fill = |page, records: &mut Vec<Record>| {
        source.for_chunks(page, |chunk, first, overlaps| {
            let (chunk, own) = (
                &source.store.chunks()[chunk],
                &labels[first..][..overlaps.len()],
            );
            let contested = |read: usize| u32::from(overlaps[read].rivalry > 0);
            let mut record = |from, to, payload| records.extend(Record::both(from, to, payload));
            let anywhere = |read: usize, _| own[read] != NONE;
            let outside = |read: usize, to| (own[read] != NONE) & (own[read] != to);
            for end in 0..2 {
                let overlap = |best: &BestOverlaps| (best.score[end], best.overlap[end]);
                for_each_offer(overlaps, labels, overlap, outside, |read, score, to| {
                    let best = &overlaps[read];
                    let weight = scale.weight(best, chunk.span(read).len(), score);
                    record(
                        own[read],
                        to,
                        Evidence::contact(weight, 2 * contested(read), best.peak),
                    );
                });
            }
            let rival = |best: &BestOverlaps| {
                (
                    best.rivalry * u8::from(best.rivalry > BestOverlaps::FORK),
                    best.rival,
                )
            };
            for_each_offer(overlaps, labels, rival, anywhere, |read, rivalry, to| {
                record(own[read], to, rivalry.min(MAX_RIVALRY).into());
            });
            if chunk.paired {
                let (mut count, end) = (records.len(), records.len() + own.len());
                records.resize(end, Record::default());
                for (pair, &[one, other]) in own.as_chunks().0.iter().enumerate() {
                    let peak = overlaps[2 * pair].peak.max(overlaps[2 * pair + 1].peak);
                    let contact =
                        Evidence::contact(0, contested(2 * pair) + contested(2 * pair + 1), peak);
                    records[count..count + 2].copy_from_slice(&Record::both(one, other, contact));
                    count += 2 * usize::from((one != NONE) & (other != NONE) & (one != other));
                }
                records.truncate(count);
            }
        })
    };
    let mut graph = Graph::build(
        (tiles.len(), node),
        (source.pages(), fill),
        Evidence::unpack,
        source.record_bytes,
        source.control,
    )?;
    graph
        .revise(|graph, id| (tiles[id as usize].reads <= STRAY_READS).then(|| stray(graph, id))?);
    Ok(graph)
}

/// A tile at the depth of its mates, if all of them lie far deeper.
///
/// In a deep genome, a few reads share no seed but one with the same error. They look like a thin
/// stretch of their own, and would add to the genome's length and take from its depth.
fn stray(graph: &Graph<Group>, id: u32) -> Option<Group> {
    let mated = graph.edges(id).iter().filter(|(_, edge)| edge.mates > 0);
    let depths = mated.map(|(to, _)| graph.node(*to).log_depth().0);
    let (own, around) = (graph.node(id), depths.reduce(f32::min)?);
    (around > own.log_depth().0 + STRAY_STEP).then(|| {
        let log = (around * LOG_STEPS) as i64;
        Group {
            coverage: own.seeds << around.round() as u32,
            rivals: own.rivals,
            rivalry: own.rivalry,
            ..Group::at(own.seeds, own.seeds >> around.round() as u32, log)
        }
    })
}
