//! The lanes of a store, and a look at a share of their reads' pileups.

use std::ops::Range;

use crate::control::Control;
use crate::error::Result;
use crate::index::{Entry, Keys, Pass, Sampler, for_each_pileup};
use crate::store::{Chunk, Store};

pub const SEED: usize = 21;
const RADIUS: usize = 4;
/// The bases looked at first. If too few of their reads overlap, all are.
const SAMPLE_BASES: usize = 200_000_000;
/// The size of the index looked at, and what each lane adds to it.
const SHARE_BYTES: usize = 3 << 20;
const LANE_BYTES: usize = 64 << 10;
/// The reads followed in one pileup, so that no repeat outweighs the rest.
const PANEL: usize = 8;

pub struct Lanes<'a> {
    /// The chunks of each lane.
    pub chunks: &'a [Range<usize>],
    /// The lane of each chunk.
    pub of_chunk: Vec<usize>,
}

impl<'a> Lanes<'a> {
    pub fn new(chunks: &'a [Range<usize>]) -> Self {
        let numbered = chunks.iter().enumerate();
        let of_chunk = numbered.flat_map(|(number, lane)| lane.clone().map(move |_| number));
        Self {
            chunks,
            of_chunk: of_chunk.collect(),
        }
    }

    /// What `visit` notes of some pileups, in no order. `enough` judges the first, smaller look.
    pub fn survey<S: Default + Send>(
        &self,
        store: &Store,
        control: &Control,
        visit: impl Fn(&mut S, &[Entry]) + Sync,
        enough: impl Fn(&[S]) -> bool,
    ) -> Result<Vec<S>> {
        let look = |step| {
            let sample = Sample {
                sampler: Sampler::new(SEED, RADIUS)?,
                step,
                lanes: self,
            };
            let passes = Pass::within(store, &sample, SHARE_BYTES + LANE_BYTES * self.chunks.len());
            let visit = |notes: &mut S, pileup: &[Entry]| {
                visit(notes, pileup);
                Ok(())
            };
            for_each_pileup(store, &sample, &passes[..1], control, S::default, visit)
        };
        let step = store.bases().div_ceil(SAMPLE_BASES).max(1);
        let notes = look(step)?;
        if step > 1 && !enough(&notes) {
            return look(1);
        }
        Ok(notes)
    }
}

/// A few reads, spread evenly over a pileup.
pub fn panel(pileup: &[Entry]) -> impl Iterator<Item = &Entry> {
    pileup.iter().step_by(pileup.len().div_ceil(PANEL))
}

/// The seeds of every `step`-th chunk of each lane.
struct Sample<'a> {
    sampler: Sampler,
    step: usize,
    lanes: &'a Lanes<'a>,
}

impl Keys for Sample<'_> {
    const FETCH: bool = false;

    fn expected(&self, chunk: &Chunk) -> usize {
        self.sampler.expected(chunk) / self.step
    }

    fn emit(&self, store: &Store, chunk: usize, pass: Pass, sink: impl FnMut(usize, Entry)) {
        let first = self.lanes.chunks[self.lanes.of_chunk[chunk]].start;
        if (chunk - first).is_multiple_of(self.step) {
            self.sampler.emit(store, chunk, pass, sink);
        }
    }
}
