//! The reads that a bin is assembled from, and how they are copied out of the store.

use std::ops::Range;

use rayon::prelude::*;

use super::sequence::{Seq, Sequences, set_bits};
use crate::control::Control;
use crate::error::Result;
use crate::store::{Chunk, Store, low_bits};

/// A read may keep this many Ns, which then count as errors. With more it is cut between them.
const MOST_UNKNOWN: usize = 2;
/// The chunks that each thread copies from before their reads are handed to the bins.
const WAVE: usize = 8;

/// Why a fragment is among a bin's reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// It is in the even sample of the bin, from which depth is measured.
    Sampled,
    /// It overlaps the end of a contig, and no other bin has it.
    Recruited,
    /// It overlaps the end of a contig, but is another bin's.
    Lent,
}

/// Fragments, each as two reads. The second of a single read is empty.
#[derive(Clone, Debug, Default)]
pub struct Reads {
    mates: Sequences,
    origins: Vec<Origin>,
}

impl Reads {
    pub fn fragments(&self) -> usize {
        self.origins.len()
    }

    pub fn bases(&self) -> usize {
        self.mates.bases()
    }

    #[inline(always)]
    pub fn pair(&self, fragment: usize) -> [Seq<'_>; 2] {
        [
            self.mates.get(2 * fragment),
            self.mates.get(2 * fragment + 1),
        ]
    }

    #[inline(always)]
    pub fn read(&self, number: usize) -> Seq<'_> {
        self.mates.get(number)
    }

    pub fn origin(&self, fragment: usize) -> Origin {
        self.origins[fragment]
    }

    /// The mean, rounded up.
    pub fn fragment_bases(&self) -> usize {
        self.bases().div_ceil(self.fragments().max(1))
    }

    /// The mean length of the reads that have any.
    pub fn read_length(&self) -> usize {
        self.bases()
            / self
                .mates
                .iter()
                .filter(|read| !read.is_empty())
                .count()
                .max(1)
    }

    /// Makes room for about so many more fragments and bases.
    pub fn reserve(&mut self, fragments: usize, bases: usize) {
        self.mates.reserve(2 * fragments, bases);
        self.origins.reserve_exact(fragments);
    }

    /// The same fragments, with every read empty but those that `keep` chooses by their number.
    pub fn keeping(&self, keep: impl Fn(usize, Seq) -> bool) -> Self {
        let mut mates = Sequences::default();
        for (number, read) in self.mates.iter().enumerate() {
            let kept = if keep(number, read) { read.len() } else { 0 };
            mates.add(|bases| bases.push(read.slice(0..kept)));
        }
        let origins = self.origins.clone();
        Self { mates, origins }
    }

    pub(super) fn push(&mut self, chunk: &Chunk, fragment: usize, origin: Origin) {
        for mate in 0..2 {
            let span = if mate < chunk.mates() {
                known_part(chunk, chunk.span(fragment * chunk.mates() + mate))
            } else {
                0..0
            };
            self.mates
                .add(|bases| bases.push_windows(span.len(), |at| chunk.planes(span.start + at)));
        }
        self.origins.push(origin);
    }

    fn append(&mut self, other: &Self) {
        self.mates.append(&other.mates);
        self.origins.extend(&other.origins);
    }
}

/// All of `span`, or its longest stretch without an N if it has too many.
fn known_part(chunk: &Chunk, span: Range<usize>) -> Range<usize> {
    let starts = span.clone().step_by(64);
    let masks = starts.map(|at| chunk.unknown(at) & low_bits(span.end - at));
    if masks.clone().map(u64::count_ones).sum::<u32>() as usize <= MOST_UNKNOWN {
        return span;
    }
    let mut start = span.start;
    let stretches = set_bits(masks).chain([span.len()]).map(|unknown| {
        std::mem::replace(&mut start, span.start + unknown + 1)..span.start + unknown
    });
    stretches.max_by_key(Range::len).unwrap_or(0..0)
}

/// A fragment that one of several bins takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pick {
    pub fragment: u32,
    /// The bin's place in the list that is being filled.
    pub taker: u32,
    pub origin: Origin,
}

/// Adds to `takers`, in input order, what `pick` chooses from each range of fragments.
///
/// The store is read chunk by chunk, so it may be spilled.
pub fn gather(
    store: &Store,
    takers: &mut [&mut Reads],
    pick: impl Fn(Range<usize>) -> Vec<Pick> + Sync,
    control: &Control,
) -> Result<()> {
    let copy = |number: usize| {
        let (fragments, mut parts) = (store.fragments_of(number), Vec::new());
        let mut picks = pick(fragments.clone());
        if !picks.is_empty() {
            let chunk = store.with_bases(number)?;
            picks.sort_by_key(|pick| pick.taker);
            for same in picks.chunk_by(|one, other| one.taker == other.taker) {
                let mut part = Reads::default();
                for pick in same {
                    part.push(
                        &chunk,
                        pick.fragment as usize - fragments.start,
                        pick.origin,
                    );
                }
                parts.push((same[0].taker as usize, part));
            }
        }
        control.check().map(|()| parts)
    };
    let numbers: Vec<usize> = (0..store.chunks().len()).collect();
    for wave in numbers.chunks(WAVE * rayon::current_num_threads()) {
        let copied: Vec<_> = wave.par_iter().map(|n| copy(*n)).collect::<Result<_>>()?;
        takers
            .par_iter_mut()
            .enumerate()
            .for_each(|(taker, reads)| {
                for parts in &copied {
                    if let Ok(at) = parts.binary_search_by_key(&taker, |part| part.0) {
                        reads.append(&parts[at].1);
                    }
                }
            });
    }
    Ok(())
}
