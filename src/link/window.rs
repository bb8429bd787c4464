//! The bases on both sides of a seed, laid so that the reads of a pileup line up.

use std::array::from_fn;
use std::ops::Range;

use bytemuck::cast;
use wide::u64x2;

use super::indels::Flank;
use crate::index::Entry;
use crate::store::{Chunk, Place};

/// One bit for each column of a window.
pub type Columns<const WORDS: usize> = [u64; WORDS];

/// The number of set bits.
#[inline(always)]
pub fn count<const WORDS: usize>(columns: Columns<WORDS>) -> u32 {
    columns.iter().map(|word| word.count_ones()).sum()
}

/// For each length of flank, the columns that it covers.
static COVERED: [[u64; 2]; 129] = {
    let (mut masks, mut length) = ([[0; 2]; 129], 1);
    while length < masks.len() {
        let mask = u128::MAX >> (128 - length);
        masks[length] = [mask as u64, (mask >> 64) as u64];
        length += 1;
    }
    masks
};

/// Both planes of the 64 bases that start `shift` bases into `low` and run on into `high`.
#[inline(always)]
fn joined(low: u64x2, high: u64x2, shift: usize) -> u64x2 {
    (low >> shift as u32) | ((high + high) << (63 - shift as u32))
}

/// The columns around `seed` whose letters are not bases.
#[cold]
fn unknown_columns<const WORDS: usize>(
    chunk: &Chunk,
    seed: Range<usize>,
    reverse: bool,
) -> Columns<WORDS> {
    from_fn(|i| {
        let word = i % (WORDS / 2);
        if (i < WORDS / 2) == reverse {
            chunk.unknown(seed.end + 64 * word)
        } else {
            chunk.unknown(seed.start - 64 * (word + 1)).reverse_bits()
        }
    })
}

/// A read's flanks on the seed's strand. The first half of the words run outward before the
/// seed, and the second half outward after it.
#[derive(Clone, Copy, Debug)]
pub struct Window<const WORDS: usize> {
    purine: Columns<WORDS>,
    strong: Columns<WORDS>,
    /// The columns at which the read has a base.
    pub covered: Columns<WORDS>,
    /// The read's bases after the seed.
    pub after: u32,
    pub chunk: u32,
    /// The first read of its pair, or the read itself.
    pub fragment: u32,
}

impl<const WORDS: usize> Window<WORDS> {
    #[inline(always)]
    pub fn new(place: Place, entry: Entry, seed_length: usize) -> Self {
        let (chunk, span) = (place.chunk, place.span());
        let (before, half) = (entry.before(), WORDS / 2);
        let after = span.len() - seed_length - before;
        let seed = span.start + std::hint::select_unpredictable(entry.reverse(), after, before);
        let end = seed + seed_length;
        // All ones for a read on the other strand, whose flanks swap sides and are complemented.
        let turn = u64::from(entry.reverse()).wrapping_neg();
        let (swap, flip) = (u64x2::splat(turn), u64x2::from_array([turn, 0]));
        // Blocks outside the read would only miss the cache.
        let (first, last) = (span.start / 64, (span.end - 1) / 64);
        let blocks = &chunk.blocks()[..=last];
        let behind = |steps: usize| cast(blocks[(seed / 64 - steps).max(first)]);
        let ahead = |steps: usize| cast(blocks[(end / 64 + steps).min(last)]);
        let mut planes = [[0; 2]; WORDS];
        for word in 0..half {
            let left = joined(behind(word + 1), behind(word), seed % 64).to_array();
            let left = u64x2::from_array([left[0].reverse_bits(), left[1].reverse_bits()]);
            let right = joined(ahead(word), ahead(word + 1), end % 64);
            let change = (left ^ right) & swap ^ flip;
            planes[word] = (left ^ change).to_array();
            planes[half + word] = (right ^ change).to_array();
        }
        let covered = [&COVERED[before.min(128)], &COVERED[after.min(128)]];
        let mut window = Self {
            purine: from_fn(|i| planes[i][0]),
            strong: from_fn(|i| planes[i][1]),
            covered: from_fn(|i| covered[i / half][i % half]),
            after: after as u32,
            chunk: place.number,
            fragment: entry.read - (place.read & u32::from(chunk.paired)),
        };
        if entry.flawed() {
            let unknown: Columns<WORDS> = unknown_columns(chunk, seed..end, entry.reverse());
            window.covered = from_fn(|i| window.covered[i] & !unknown[i]);
        }
        window
    }

    /// What lies before the seed, or after it if `side` is 1.
    #[inline(always)]
    pub fn flank(&self, side: usize) -> Flank {
        let join = |words: &Columns<WORDS>| {
            let words = words[side * WORDS / 2..][..WORDS / 2].iter().rev();
            words.fold(0, |bits, word| bits << 64 | u128::from(*word))
        };
        Flank {
            purine: join(&self.purine),
            strong: join(&self.strong),
            covered: join(&self.covered),
        }
    }

    pub fn set_flank(&mut self, side: usize, flank: Flank) {
        for word in 0..WORDS / 2 {
            let at = side * WORDS / 2 + word;
            self.purine[at] = (flank.purine >> (64 * word)) as u64;
            self.strong[at] = (flank.strong >> (64 * word)) as u64;
            self.covered[at] = (flank.covered >> (64 * word)) as u64;
        }
    }

    /// The columns that both reads reach.
    #[inline(always)]
    pub fn shared(&self, other: &Self) -> Columns<WORDS> {
        from_fn(|i| self.covered[i] & other.covered[i])
    }

    /// The columns at which the reads show different bases.
    #[inline(always)]
    pub fn differences(&self, other: &Self) -> Columns<WORDS> {
        let shared = self.shared(other);
        from_fn(|i| {
            (self.purine[i] ^ other.purine[i] | self.strong[i] ^ other.strong[i]) & shared[i]
        })
    }

    /// For each of the four bases, the columns that show it.
    #[inline(always)]
    fn alleles(&self) -> [Columns<WORDS>; 4] {
        from_fn(|base| {
            let (purine, strong) = (u64::from(base & 1 == 1), u64::from(base & 2 == 2));
            from_fn(|i| {
                (self.purine[i] ^ purine.wrapping_neg())
                    & (self.strong[i] ^ strong.wrapping_neg())
                    & self.covered[i]
            })
        })
    }
}

/// The alleles that a pileup shows too often for them to be sequencing errors.
pub struct Solid<const WORDS: usize>([Columns<WORDS>; 4]);

impl<const WORDS: usize> Solid<WORDS> {
    /// The alleles that at least `TIMES` of the windows show.
    #[inline(always)]
    pub fn seen<'a, const TIMES: usize>(windows: impl Iterator<Item = &'a Window<WORDS>>) -> Self {
        let mut at_least = [[[0; WORDS]; 4]; TIMES];
        for window in windows {
            for (base, allele) in window.alleles().iter().enumerate() {
                for level in (1..TIMES).rev() {
                    let (fewer, known) = (at_least[level - 1][base], at_least[level][base]);
                    at_least[level][base] = from_fn(|i| known[i] | fewer[i] & allele[i]);
                }
                at_least[0][base] = from_fn(|i| at_least[0][base][i] | allele[i]);
            }
        }
        Self(at_least[TIMES - 1])
    }

    /// The columns with a solid allele.
    pub fn any(&self) -> Columns<WORDS> {
        from_fn(|i| self.0.iter().fold(0, |bits, allele| bits | allele[i]))
    }

    /// Whether any column has two solid alleles.
    #[inline(always)]
    pub fn is_divided(&self) -> bool {
        let [a, b, c, d] = &self.0;
        let twice = |i: usize| (a[i] | b[i]) & (c[i] | d[i]) | a[i] & b[i] | c[i] & d[i];
        (0..WORDS).fold(0, |bits, i| bits | twice(i)) != 0
    }

    /// The columns at which the window's own allele is solid.
    #[inline(always)]
    pub fn within(&self, window: &Window<WORDS>) -> Columns<WORDS> {
        let own = window.alleles();
        from_fn(|i| (0..4).fold(0, |bits, base| bits | own[base][i] & self.0[base][i]))
    }
}
