//! Finds, among all of a run's reads, those that carry on from the dead ends of each bin's graph.
//!
//! They fill the holes that binning leaves: reads too few or too unsure to get a bin, stretches
//! that went to a relative, and thin stretches of a bin that was sampled down.

use rayon::prelude::*;

use super::draft::Draft;
use super::graph::Strand;
use super::kmers::{K, Kmer};
use super::mapping::allowed_mismatches;
use super::reads::{Origin, Pick, gather};
use super::sequence::{Bases, Seq, set_bits};
use crate::control::Control;
use crate::error::Result;
use crate::index::scramble;
use crate::simd::{apply, kernel};
use crate::store::{Chunk, Planes, Store, low_bits};

/// The seeds that one window holds.
const STEP: usize = 64 + 1 - K;
/// The bases before a dead end that reads are sought for. Mates reach over it from there.
const BAIT: usize = 300;
/// A node with no link is a scrap under this many k-mers, and is not worth lengthening.
const SHORTEST_NODE: usize = 250;
/// The least overlap of a read with the bait.
const LEAST_OVERLAP: usize = 40;
/// The fragments that one end takes: enough to carry it on, and too few to swamp a thin genome.
const PER_END: usize = 24;
/// An end that takes this many is at a hole, which may go on. Fewer are a thin genome's strays.
const HOLE: usize = 6;
/// A seed at more of one bin's ends than this is a repeat, and attracts nothing.
const MOST_ENDS: usize = 4;
/// One seed in 600 passes the filter by chance.
const HOOKS_A_WORD: usize = 3;
/// The reads whose seeds are looked up together, so that the waits for memory overlap.
const BURST: usize = 32;

/// A seed of the bait at one end.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Hook {
    hash: u64,
    end: u32,
    at: u16,
    reverse: bool,
}

/// A fragment that an end could take. The lowest are taken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Catch {
    end: u32,
    origin: Origin,
    lot: u32,
    fragment: u32,
}

struct Baits<'a> {
    drafts: &'a [Draft],
    /// Each end's draft, and its node there.
    ends: Vec<(u32, Strand)>,
    hooks: Vec<Hook>,
    filter: Filter,
}

/// Marks one in 16 of the first `count` k-mers of a window, by their bases, alike on both strands.
#[inline(always)]
fn seeds(planes: Planes, count: usize) -> u64 {
    let across = |plane: u64, far: usize| plane >> (K / 2 - far) ^ plane >> (K / 2 + far);
    let purine = |far| across(planes.purine, far);
    let strong = |far| across(planes.strong, far);
    let chosen = (1..4).fold(purine(1), |all, far| all & (purine(far + 1) ^ strong(far)));
    chosen & low_bits(STEP.min(count))
}

/// A seed of a read that passed the filter.
#[derive(Clone, Copy, Default)]
struct Bite {
    hash: u64,
    read: u32,
    at: u16,
    reverse: bool,
}

/// Tries the two outermost seeds at each end of each read: one end lies on any bait that matters.
#[apply(kernel)]
fn bites(chunk: &Chunk, filter: &Filter) -> Vec<Bite> {
    let mut bites = Vec::new();
    let mut tried = [Bite::default(); 4 * BURST];
    for first in (0..chunk.reads()).step_by(BURST) {
        let mut count = 0;
        for read in first..chunk.reads().min(first + BURST) {
            let span = chunk.span(read);
            let (kmers, last) = (
                (span.len() + 1).saturating_sub(K),
                span.len().saturating_sub(64),
            );
            for (start, from_end) in [(0, false), (last, true)] {
                let planes = chunk.planes(span.start + start);
                let mut marks = seeds(planes, kmers);
                for _ in 0..2 {
                    let shift = if from_end {
                        (marks | 1).ilog2()
                    } else {
                        marks.trailing_zeros() % 64
                    };
                    let kmer = Kmer::new(planes, shift as usize);
                    tried[count] = Bite {
                        hash: kmer.hash,
                        read: read as u32,
                        at: start as u16 + shift as u16,
                        reverse: kmer.is_reverse(),
                    };
                    count += usize::from(marks != 0);
                    marks &= !(1 << shift);
                }
            }
        }
        bites.extend(tried[..count].iter().filter(|bite| filter.has(bite.hash)));
    }
    bites
}

/// A Bloom filter that keeps each hash's bits in one word.
#[derive(Default)]
struct Filter(Vec<u64>);

impl Filter {
    fn new(hooks: &[Hook]) -> Self {
        let mut filter = Self(vec![0; hooks.len() / HOOKS_A_WORD + 1]);
        for hook in hooks {
            let (word, bits) = filter.place(hook.hash);
            filter.0[word] |= bits;
        }
        filter
    }

    #[inline(always)]
    fn place(&self, hash: u64) -> (usize, u64) {
        let bits = [8, 14, 20, 26]
            .iter()
            .fold(0, |bits, shift| bits | 1 << (hash >> shift & 63));
        (share_of(hash, self.0.len()), bits)
    }

    #[inline(always)]
    fn has(&self, hash: u64) -> bool {
        let (word, bits) = self.place(hash);
        self.0[word] & bits == bits
    }
}

/// Where a hash falls among `count` even parts.
#[inline(always)]
fn share_of(hash: u64, count: usize) -> usize {
    ((u128::from(hash) * count as u128) >> 64) as usize
}

impl<'a> Baits<'a> {
    fn new(drafts: &'a [Draft]) -> Self {
        let mut baits = Self {
            drafts,
            ends: Vec::new(),
            hooks: Vec::new(),
            filter: Filter::default(),
        };
        for (taker, draft) in drafts.iter().enumerate().filter(|(_, d)| d.has_holes) {
            let graph = &draft.graph;
            let worthy = |end: &Strand| {
                graph.kmers(*end) >= SHORTEST_NODE || !graph.links(end ^ 1).is_empty()
            };
            let ends = graph.strands().filter(|end| graph.links(*end).is_empty());
            baits
                .ends
                .extend(ends.filter(worthy).map(|end| (taker as u32, end)));
        }
        let mut hooks = Vec::new();
        for end in 0..baits.ends.len() as u32 {
            let bait = baits.bait(end);
            let kmers = bait.len() + 1 - K;
            for first in (0..kmers).step_by(STEP) {
                let planes = bait.window(first);
                hooks.extend(set_bits([seeds(planes, kmers - first)]).map(|shift| {
                    let kmer = Kmer::new(planes, shift);
                    Hook {
                        hash: kmer.hash,
                        end,
                        at: (first + shift) as u16,
                        reverse: kmer.is_reverse(),
                    }
                }));
            }
        }
        hooks.par_sort_unstable();
        let taker = |hook: &Hook| baits.ends[hook.end as usize].0;
        let alike = hooks.chunk_by(|a, b| a.hash == b.hash && taker(a) == taker(b));
        baits.hooks = alike
            .filter(|same| same.len() <= MOST_ENDS)
            .flatten()
            .copied()
            .collect();
        baits.filter = Filter::new(&baits.hooks);
        baits
    }

    fn bait(&self, end: u32) -> Seq<'a> {
        let (taker, strand) = self.ends[end as usize];
        self.drafts[taker as usize].graph.seq(strand).last(BAIT)
    }

    /// The hooks with this hash. Hashes are even, so they lie near their share of the list.
    fn hooks(&self, hash: u64) -> impl Iterator<Item = &Hook> {
        let (guess, mut reach) = (share_of(hash, self.hooks.len()), 16);
        let first = loop {
            let near = guess.saturating_sub(reach)..self.hooks.len().min(guess + reach);
            let at = near.start + self.hooks[near.clone()].partition_point(|hook| hook.hash < hash);
            if (at > near.start || at == 0) && (at < near.end || at == self.hooks.len()) {
                break at;
            }
            reach *= 8;
        };
        self.hooks[first..]
            .iter()
            .take_while(move |hook| hook.hash == hash)
    }

    /// Adds the fragments of one chunk that an end could take.
    fn fish(&self, chunk: &Chunk, first: usize, labels: &[i32], catches: &mut Vec<Catch>) {
        let (mut copy, mut tried) = (Bases::default(), None);
        for bite in bites(chunk, &self.filter) {
            let fragment = first + bite.read as usize / chunk.mates();
            for hook in self.hooks(bite.hash) {
                let draft = &self.drafts[self.ends[hook.end as usize].0 as usize];
                let (meeting, label) = (Some((bite.read, hook.end)), labels[fragment]);
                if std::mem::replace(&mut tried, meeting) == meeting || draft.has(fragment, label) {
                    continue;
                }
                let span = chunk.span(bite.read as usize);
                copy.clear();
                copy.push_windows(span.len(), |at| chunk.planes(span.start + at));
                if self.carries_on(copy.all(), chunk.paired, bite, hook) {
                    let free = label < 0 || label == draft.plan.label;
                    catches.push(Catch {
                        end: hook.end,
                        origin: if free {
                            Origin::Recruited
                        } else {
                            Origin::Lent
                        },
                        lot: scramble(fragment as u64) as u32,
                        fragment: fragment as u32,
                    });
                }
            }
        }
    }

    /// Whether a read agrees with the bait, and reaches past its end or has a mate that way.
    fn carries_on(&self, read: Seq, paired: bool, bite: Bite, hook: &Hook) -> bool {
        let (backward, at) = (hook.reverse != bite.reverse, usize::from(bite.at));
        let (read, bait) = (read.turned(backward), self.bait(hook.end));
        let shift = i64::from(hook.at) - if backward { read.len() - K - at } else { at } as i64;
        let (ours, theirs) = bait.beside(read, shift);
        let reaches = shift + read.len() as i64 > bait.len() as i64 || paired && !backward;
        reaches
            && ours.len() >= LEAST_OVERLAP
            && ours.mismatches(theirs) < allowed_mismatches(ours.len())
    }
}

/// Keeps the first [`PER_END`] of each end, which no order of the catches changes.
fn keep_best(catches: &mut Vec<Catch>) {
    catches.sort_unstable();
    catches.dedup();
    let (mut end, mut count) = (u32::MAX, 0);
    catches.retain(|catch| {
        (end, count) = (catch.end, if catch.end == end { count + 1 } else { 1 });
        count <= PER_END
    });
}

/// Adds to each draft's reads those that its ends attract. No draft's share depends on the others.
pub fn recruit(
    store: &Store,
    labels: &[i32],
    drafts: &mut [Draft],
    control: &Control,
) -> Result<()> {
    let baits = Baits::new(drafts);
    if baits.hooks.is_empty() {
        return Ok(());
    }
    let fish = |(mut catches, mut limit): (Vec<Catch>, usize), number| {
        baits.fish(
            &*store.with_bases(number)?,
            store.fragments_of(number).start,
            labels,
            &mut catches,
        );
        if catches.len() > limit {
            keep_best(&mut catches);
            limit = limit.max(2 * catches.len());
        }
        control.check().map(|()| (catches, limit))
    };
    let chunks = (0..store.chunks().len()).into_par_iter();
    let lists: Vec<_> = chunks
        .try_fold(|| (Vec::new(), 1 << 16), fish)
        .collect::<Result<_>>()?;
    let mut catches: Vec<Catch> = lists.into_iter().flat_map(|list| list.0).collect();
    keep_best(&mut catches);
    let pick = |catch: &Catch| Pick {
        fragment: catch.fragment,
        taker: baits.ends[catch.end as usize].0,
        origin: catch.origin,
    };
    let mut picks: Vec<Pick> = catches.iter().map(pick).collect();
    picks.sort_unstable();
    picks.dedup();
    let mut has_holes = vec![false; drafts.len()];
    for same in catches.chunk_by(|one, other| one.end == other.end) {
        has_holes[pick(&same[0]).taker as usize] |= same.len() >= HOLE;
    }
    let mut fresh = vec![Vec::new(); drafts.len()];
    for pick in &picks {
        fresh[pick.taker as usize].push(pick.fragment);
    }
    for ((draft, fragments), has_holes) in drafts.iter_mut().zip(fresh).zip(has_holes) {
        draft.has_holes = has_holes;
        draft.expect(&fragments);
    }
    let from = |fragment| picks.partition_point(|pick| (pick.fragment as usize) < fragment);
    let mut takers: Vec<_> = drafts.iter_mut().map(|draft| &mut draft.reads).collect();
    gather(
        store,
        &mut takers,
        |range| picks[from(range.start)..from(range.end)].to_vec(),
        control,
    )
}
