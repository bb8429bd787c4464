//! Open syncmers, found for many positions at once on bit planes.
//!
//! Every position has a 6-bit rank, computed from the nine bases around it by parities that read
//! the same on both strands. A seed is kept when its middle outranks all positions within a
//! radius. The choice so depends on the seed alone, and kept seeds are more than a radius apart.
//! A tie keeps nothing, so repeats of a short unit, such as poly-G, are never indexed.

use std::ops::Range;

use bytemuck::Zeroable;

use super::Pass;
use crate::cache::prefetch;
use crate::simd::{apply, kernel};
use crate::store::Chunk;

/// A rank looks this far to each side.
pub const REACH: usize = 4;
/// The choice of a seed looks at most this far to each side.
pub const CONTEXT: usize = 12;
/// Words of 64 positions are handled this many at a time, in loops that become vector code. The
/// first and the last are only context for the others.
const LANES: usize = 64;

/// One bit for each position of [`LANES`] words, between blank ones. No vector of it straddles two
/// cache lines.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
struct Row([u64; PAD + LANES + PAD]);
const PAD: usize = 8;
const WORDS: Range<usize> = PAD..PAD + LANES;
/// The words whose seeds are chosen.
const INNER: Range<usize> = PAD + 1..PAD + LANES - 1;

/// For the positions of one word, the bits that lie `distance` further on.
#[inline(always)]
fn ahead(row: &Row, word: usize, distance: usize) -> u64 {
    row.0[word] >> distance | row.0[word + 1] << (64 - distance)
}

#[inline(always)]
fn behind(row: &Row, word: usize, distance: usize) -> u64 {
    row.0[word] << distance | row.0[word - 1] >> (64 - distance)
}

/// For each position, the parity of the two bits that lie `distance` to either side.
#[inline(always)]
fn across(row: &Row, word: usize, distance: usize) -> u64 {
    ahead(row, word, distance) ^ behind(row, word, distance)
}

/// The positions at which one rank exceeds another. A rank's least bit comes first.
#[inline(always)]
fn exceeds(rank: impl Fn(usize) -> u64, other: impl Fn(usize) -> u64) -> u64 {
    let mut above = 0;
    for bit in 0..6 {
        above ^= (above ^ rank(bit)) & (rank(bit) ^ other(bit));
    }
    above
}

/// Two bits for each position of a chunk.
pub struct Syncmers {
    /// Whether the seed centred there is kept in this pass.
    pub kept: Vec<u64>,
    /// Whether it is kept in any pass.
    all: Vec<u64>,
    /// For each word of those, the number in the words before, modulo 256.
    before: Vec<u8>,
}

impl Syncmers {
    /// Whether an odd number of seeds are kept in any pass, up to `position`.
    #[inline(always)]
    pub fn odd(&self, position: usize) -> bool {
        let own = (self.all[position / 64] << (63 - position % 64)).count_ones();
        (u32::from(self.before[position / 64]) + own) % 2 == 1
    }
}

#[apply(kernel)]
pub fn syncmers(chunk: &Chunk, radius: usize, pass: Pass) -> Syncmers {
    let blocks = chunk.blocks();
    // No seed lies in the margins.
    let [mut bits, mut all] = [(); 2].map(|()| Vec::with_capacity(blocks.len() + LANES));
    bits.push(0);
    all.push(0);
    let [mut purine, mut strong, mut keto, mut kept]: [Row; 4] = Zeroable::zeroed();
    let [mut ranks, mut even, mut odd]: [[Row; 6]; 3] = [Zeroable::zeroed(); _];
    for first in (0..blocks.len()).step_by(LANES - 2) {
        for (word, planes) in WORDS.zip(&blocks[first..]) {
            (purine.0[word], strong.0[word]) = (planes.purine, planes.strong);
            keto.0[word] = planes.purine ^ planes.strong;
        }
        for line in (0..LANES).step_by(4) {
            prefetch(blocks, first + 4 * LANES + line);
        }
        for word in WORDS {
            let r = |distance| across(&purine, word, distance);
            let s = |distance| across(&strong, word, distance);
            ranks[0].0[word] = r(2) ^ s(1) ^ s(2);
            ranks[1].0[word] = r(3) ^ r(4) ^ strong.0[word];
            ranks[2].0[word] = r(1) ^ r(2) ^ s(4);
            ranks[3].0[word] = r(3) ^ s(1) ^ s(4);
            ranks[4].0[word] = r(2) ^ s(3) ^ strong.0[word];
            ranks[5].0[word] = r(1) ^ r(4) ^ s(2);
        }
        // The top rank among one, two, four and then `radius` positions from each one on.
        let mut top = &ranks;
        if radius > 1 {
            raise(&mut even, &ranks, 1);
            top = &even;
        }
        if radius > 2 {
            raise(&mut odd, &even, (radius - 2).min(2));
            top = &odd;
        }
        if radius > 4 {
            raise(&mut even, &odd, radius - 4);
            top = &even;
        }
        kept.0.fill(!0);
        if radius > 0 {
            for word in WORDS {
                let own = |bit: usize| ranks[bit].0[word];
                kept.0[word] = exceeds(own, |bit| ahead(&top[bit], word, 1))
                    & exceeds(own, |bit| behind(&top[bit], word, radius));
            }
        }
        all.extend_from_slice(&kept.0[INNER]);
        for bit in 0..pass.bits as usize {
            let (row, distance) = (if bit < 6 { &keto } else { &purine }, REACH + 1 + bit % 6);
            let flip = u64::from(pass.index >> bit & 1).wrapping_neg();
            for word in WORDS {
                kept.0[word] &= across(row, word, distance) ^ flip;
            }
        }
        bits.extend_from_slice(&kept.0[INNER]);
    }
    let (mut before, mut count) = (vec![0; all.len()], 0);
    for (before, word) in before.iter_mut().zip(&all) {
        *before = count as u8;
        count += word.count_ones();
    }
    Syncmers {
        kept: bits,
        all,
        before,
    }
}

/// Sets `higher` to the higher of each rank and the one `step` further on.
#[inline(always)]
fn raise(higher: &mut [Row; 6], ranks: &[Row; 6], step: usize) {
    for word in WORDS {
        let next = |bit: usize| ahead(&ranks[bit], word, step);
        let stays = exceeds(|bit| ranks[bit].0[word], next);
        for bit in 0..6 {
            higher[bit].0[word] = ranks[bit].0[word] & stays | next(bit) & !stays;
        }
    }
}
