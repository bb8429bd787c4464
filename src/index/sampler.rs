//! Chooses the seeds to index.

use super::seeds::emit_seeds;
use super::syncmers::{CONTEXT, REACH, syncmers};
use super::{Entry, Keys, Pass};
use crate::error::{Error, Result};
use crate::store::{Chunk, Store};

/// The shortest seed: passes are told apart by bases up to ten from the middle.
pub const MIN_SEED: usize = 21;
/// The longest seed whose two planes fit in a key.
pub const MAX_SEED: usize = 27;
/// A read that should have this many seeds can spare every second one.
const PLENTY: f64 = 5.5;

/// Keeps about one in `2 * radius + 1` of the seeds of one length.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    length: usize,
    radius: usize,
}

impl Sampler {
    /// `length` is odd, from 21 to 27, and `radius` is at most 8 and at most `length / 2 - 4`.
    /// A radius of 0 keeps every seed.
    pub fn new(length: usize, radius: usize) -> Result<Self> {
        let fits = radius + REACH <= CONTEXT.min(length / 2);
        if length % 2 == 1 && (MIN_SEED..=MAX_SEED).contains(&length) && fits {
            return Ok(Self { length, radius });
        }
        Err(Error::Input(format!(
            "seeds of {length} bases cannot be sampled with radius {radius}: \
             their length must be odd, from {MIN_SEED} to {MAX_SEED}"
        )))
    }

    pub fn length(self) -> usize {
        self.length
    }

    /// The share of seeds kept in random sequence: the chance that one rank tops the others.
    pub fn density(self) -> f64 {
        let beats_all = |rank| (f64::from(rank) / 64.0).powi(2 * self.radius as i32);
        (0..64).map(beats_all).sum::<f64>() / 64.0
    }

    /// The fewest places for a seed in a read that has some marked [`Entry::spare`].
    pub fn plenty(self) -> usize {
        (PLENTY / self.density()).ceil() as usize
    }

    /// The expected number of seeds kept in a read.
    pub fn seeds_in(self, read_length: usize) -> f64 {
        (read_length + 1).saturating_sub(self.length) as f64 * self.density()
    }
}

impl Keys for Sampler {
    fn expected(&self, chunk: &Chunk) -> usize {
        let [reads, bases] = chunk.usable();
        (self.seeds_in(bases.div_ceil(reads.max(1))) * reads as f64) as usize
    }

    fn emit(&self, store: &Store, chunk: usize, pass: Pass, mut sink: impl FnMut(usize, Entry)) {
        let first_read = store.reads_of(chunk).start as u32;
        let chunk = &store.chunks()[chunk];
        let syncmers = syncmers(chunk, self.radius, pass);
        emit_seeds(chunk, first_read, *self, &syncmers, &mut sink);
    }
}
