//! How many of a bin's reads are assembled, in which rounds, and in how much memory.

use crate::index::scramble;

/// Reads past this depth add time and no contiguity. Thin stretches get theirs back as recruits.
const DEPTH_CAP: f64 = 50.0;
/// So few bases cost little at any depth, and a small genome's depth is often very uneven.
const ALWAYS_TAKEN: f64 = 5e6;
/// Positions in a bin's reads have 32 bits, and recruits need some of them.
const MOST_TAKEN: f64 = 2e9;
/// The first graph is built at about this depth: nearly whole, and with few errors to remove.
const FIRST_DEPTH: f64 = 6.0;
/// Each later round has up to this many times the reads of the one before.
const GROWTH: usize = 12;
/// Measured: the most bytes that a round holds for each base of genome, and for each base taken.
const BYTES_A_GENOME_BASE: f64 = 40.0;
const BYTES_A_BASE_TAKEN: f64 = 0.3;

/// What binning knows of a bin.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub label: i32,
    fragments: f64,
    bases: f64,
    genome_size: f64,
}

impl Plan {
    /// `genome_size` need only be right within a factor of two or so.
    pub fn new(label: i32, fragments: usize, bases: usize, genome_size: f64) -> Self {
        let bases = bases.max(1) as f64;
        Self {
            label,
            fragments: fragments as f64,
            bases,
            genome_size: if genome_size >= 1.0 {
                genome_size.min(bases)
            } else {
                bases
            },
        }
    }

    /// The bases in the sample.
    fn taken(self) -> f64 {
        let wanted = (DEPTH_CAP * self.genome_size).clamp(ALWAYS_TAKEN, MOST_TAKEN);
        wanted.min(self.bases)
    }

    /// That of the sample.
    pub(super) fn depth(self) -> f64 {
        self.taken() / self.genome_size
    }

    /// The share of the bin's fragments that are sampled.
    pub(super) fn share(self) -> f64 {
        self.taken() / self.bases
    }

    #[inline(always)]
    pub(super) fn samples(self, fragment: usize) -> bool {
        ((scramble(fragment as u64) >> 32) as f64) < self.share() * 2_f64.powi(32)
    }

    /// The fragments and bases to make room for, with a little over for chance and recruits.
    pub(super) fn room(self) -> (usize, usize) {
        let share = 1.03 * self.share();
        (
            (share * self.fragments) as usize,
            (share * self.bases) as usize,
        )
    }

    /// For each round, one in how many fragments it has.
    pub(super) fn strides(self) -> Vec<usize> {
        let first = (self.depth() / FIRST_DEPTH).round().max(1.0) as usize;
        let next = |stride: &usize| (*stride > 1).then(|| stride.div_ceil(GROWTH));
        std::iter::successors(Some(first), next).collect()
    }

    /// About how many k-mers the first round finds, errors included.
    pub(super) fn first_kmers(self) -> usize {
        let bases = self.taken() / self.strides()[0] as f64;
        bases.min(self.genome_size + bases / 12.0) as usize
    }

    /// The bytes that the sample holds from first to last, with its graph between rounds.
    pub fn held_bytes(self) -> usize {
        let (fragments, bases) = self.room();
        9 * fragments + bases / 4 + 2 * self.genome_size as usize
    }

    /// The most bytes that a round holds besides.
    pub fn working_bytes(self) -> usize {
        (BYTES_A_GENOME_BASE * self.genome_size + BYTES_A_BASE_TAKEN * self.taken()) as usize
    }
}
