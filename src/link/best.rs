//! What the index tells of one read.

use bytemuck::{Pod, Zeroable};

/// Steps of [`log_scale`] in a doubling.
pub const OCTAVE: f32 = 8.0;

/// A count on a logarithmic scale that fits in a byte, whatever the count.
#[inline(always)]
pub fn log_scale(count: u32) -> u8 {
    // A float's exponent and leading mantissa bits are a logarithm, linear between powers of two.
    (((count.max(1) as f32).to_bits() >> 20) - (127 << 3)).min(255) as u8
}

/// A read's best overlap at each end, and its worst rival. All zeros mean none of them.
///
/// Every field is a maximum or a sum, so the order in which pileups are seen does not matter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct BestOverlaps {
    /// The read that best extends this one past its start, and past its end.
    pub overlap: [u32; 2],
    /// A read that shares a seed with this one, but is from another genome or locus.
    pub rival: u32,
    /// The other molecules that agree with this read, summed over its seeds.
    pub seed_coverage: u32,
    /// How good each best overlap is.
    pub score: [u8; 2],
    /// How many bases tell the rival apart, or [`BestOverlaps::FORK`].
    pub rivalry: u8,
    /// The size of this read's largest pileup, by [`log_scale`].
    pub peak: u8,
}

impl BestOverlaps {
    /// The rivalry of a read that goes on into unrelated sequence, as at the end of a repeat.
    pub const FORK: u8 = 1;

    /// Adds what another pileup tells of the same read.
    #[inline(always)]
    pub fn absorb(&mut self, other: &Self) {
        for side in 0..2 {
            let [own, offered] =
                [&*self, other].map(|best| Offer::new(best.score[side], best.overlap[side]));
            (self.score[side], self.overlap[side]) = own.max(offered).split();
        }
        let [own, offered] = [&*self, other].map(|best| Offer::new(best.rivalry, best.rival));
        (self.rivalry, self.rival) = own.max(offered).split();
        // This holds a million-fold depth on the longest reads; past that, depth reads low.
        self.seed_coverage = self.seed_coverage.saturating_add(other.seed_coverage);
        self.peak = self.peak.max(other.peak);
    }

    /// The best overlap at each end, ranked by its score.
    #[inline(always)]
    pub fn ends(&self) -> [Offer; 2] {
        [
            Offer::new(self.score[0], self.overlap[0]),
            Offer::new(self.score[1], self.overlap[1]),
        ]
    }
}

/// A read and its rank in one number, so that the better of two is found without a branch.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Offer(u64);

impl Offer {
    #[inline(always)]
    pub fn new(rank: u8, read: u32) -> Self {
        Self(u64::from(rank) << 32 | u64::from(read))
    }

    #[inline(always)]
    pub fn raise(&mut self, rank: u8, read: u32) {
        self.0 = self.0.max(Self::new(rank, read).0);
    }

    /// As [`Self::raise`] if `wanted`, with no branch to mispredict.
    #[inline(always)]
    pub fn raise_if(&mut self, wanted: bool, rank: u8, read: u32) {
        let offer = std::hint::select_unpredictable(wanted, Self::new(rank, read).0, 0);
        self.0 = self.0.max(offer);
    }

    /// The rank and the read.
    #[inline(always)]
    pub fn split(self) -> (u8, u32) {
        ((self.0 >> 32) as u8, self.0 as u32)
    }
}
