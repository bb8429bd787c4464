//! Decides whether two reads that share a seed share a w-mer, and agree wherever they overlap.

use crate::index::Entry;
use crate::store::{Place, Planes, low_bits};

/// What two reads must have in common for their groups to merge.
#[derive(Clone, Copy, Debug)]
pub struct OverlapRule {
    /// They share this many bases around the seed, with at most one mismatch.
    /// It is at most 64 more than the seed, so that one word on each side holds it.
    pub w: usize,
    /// The share of their whole overlap that may differ. One base always may.
    pub mismatch_rate: f64,
}

/// A read laid on its seed's strand. Side 0 runs outward before the seed, and side 1 after it.
pub(super) struct Placed<'a> {
    blocks: &'a [Planes],
    /// The first and last of them that hold the read.
    ends: [usize; 2],
    /// The positions at which the seed starts and ends.
    seed: [usize; 2],
    reverse: bool,
    /// The read's bases on each side.
    reach: [usize; 2],
    /// The first word of each side, which is all that most reads have.
    near: [Planes; 2],
}

impl<'a> Placed<'a> {
    #[inline(always)]
    pub fn new(place: &Place<'a>, entry: Entry, seed_length: usize) -> Self {
        let span = place.span();
        let start = span.start + entry.offset(span.len(), seed_length);
        let mut placed = Self {
            blocks: place.chunk.blocks(),
            ends: [span.start / 64, (span.end - 1) / 64],
            seed: [start, start + seed_length],
            reverse: entry.reverse(),
            reach: [entry.before(), span.len() - seed_length - entry.before()],
            near: [Planes::default(); 2],
        };
        placed.near = [placed.flank(0, 0), placed.flank(1, 0)];
        placed
    }

    /// The 64 bases from `distance` outward on one side. Those before the seed are complemented,
    /// so that both strands give the same word. Those beyond the read are rubbish.
    #[inline(always)]
    fn flank(&self, side: usize, distance: usize) -> Planes {
        let onward = (side == 1) != self.reverse;
        let (ahead, behind) = (
            self.seed[1] + distance,
            self.seed[0].wrapping_sub(distance + 64),
        );
        let position = std::hint::select_unpredictable(onward, ahead, behind);
        // Only the read's own blocks have been fetched into the cache.
        let block = |at: usize| self.blocks[at.max(self.ends[0]).min(self.ends[1])];
        let planes = block(position / 64).joined(block(position / 64 + 1), position % 64);
        std::hint::select_unpredictable(onward, planes, planes.reverse_complement())
    }
}

impl OverlapRule {
    #[inline(always)]
    pub(super) fn accepts(self, a: &Placed, b: &Placed) -> bool {
        let seed_length = a.seed[1] - a.seed[0];
        let (mut overlap, mut mismatches) = (seed_length, 0);
        // How far each side runs with no mismatch, and with one.
        let mut runs = [[0; 2]; 2];
        for (side, run) in runs.iter_mut().enumerate() {
            let reach = a.reach[side].min(b.reach[side]);
            let near = a.near[side].differences(b.near[side]) & low_bits(reach);
            let after_first = near & near.wrapping_sub(1);
            *run = [near, after_first].map(|bits| reach.min(bits.trailing_zeros() as usize));
            overlap += reach;
            mismatches += near.count_ones();
            let mut distance = 64;
            while distance < reach {
                let far = a.flank(side, distance).differences(b.flank(side, distance));
                mismatches += (far & low_bits(reach - distance)).count_ones();
                distance += 64;
            }
        }
        let longest = seed_length + (runs[0][0] + runs[1][1]).max(runs[0][1] + runs[1][0]);
        let allowed = (overlap as f64 * self.mismatch_rate).max(1.0);
        longest >= self.w && f64::from(mismatches) <= allowed
    }
}
