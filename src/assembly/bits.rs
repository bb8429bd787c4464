//! A set of positions, as one bit for each.

use std::ops::Range;

use crate::store::low_bits;

#[derive(Clone, Debug, Default)]
pub struct Bits(pub Vec<u64>);

impl Bits {
    /// An empty set with room for the positions up to `end`.
    pub fn new(end: usize) -> Self {
        Self(vec![0; end / 64 + 2])
    }

    pub fn grow(&mut self, end: usize) {
        if self.0.len() < end / 64 + 2 {
            self.0.resize(end / 64 + 2, 0);
        }
    }

    #[inline(always)]
    pub fn has(&self, position: usize) -> bool {
        self.0[position / 64] >> (position % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn add(&mut self, position: usize) {
        self.0[position / 64] |= 1 << (position % 64);
    }

    pub fn remove(&mut self, position: usize) {
        self.0[position / 64] &= !(1 << (position % 64));
    }

    pub fn add_all(&mut self, positions: Range<usize>) {
        let words = positions.start / 64..positions.end.div_ceil(64);
        for (word, bits) in words.clone().zip(&mut self.0[words]) {
            let below = |position: usize| low_bits(position.saturating_sub(64 * word));
            *bits |= below(positions.end) & !below(positions.start);
        }
    }

    /// How many positions in a row are in the set from `position` up, but at most `most`.
    #[inline(always)]
    pub fn run_up(&self, position: usize, most: usize) -> usize {
        let mut run = 0;
        loop {
            let at = position + run;
            let ones = (self.0[at / 64] >> (at % 64)).trailing_ones() as usize;
            run += ones;
            if run >= most || ones < 64 - at % 64 {
                return run.min(most);
            }
        }
    }

    /// As [`Self::run_up`], but downwards. Position 0 must not be in the set.
    #[inline(always)]
    pub fn run_down(&self, position: usize, most: usize) -> usize {
        let mut run = 0;
        loop {
            let at = position - run;
            let ones = (self.0[at / 64] << (63 - at % 64)).leading_ones() as usize;
            run += ones;
            if run >= most || ones <= at % 64 {
                return run.min(most);
            }
        }
    }
}

/// Counts the members of a set up to any position.
pub struct Ranks {
    /// Each word of the set, and the members before it.
    words: Vec<(u64, u32)>,
}

impl Ranks {
    pub fn new(bits: &Bits) -> Self {
        let mut count = 0;
        let rank = |word: &u64| {
            let before = count;
            count += word.count_ones();
            (*word, before)
        };
        Self {
            words: bits.0.iter().map(rank).collect(),
        }
    }

    /// The number, from 0, of the last member at or before `position`.
    #[inline(always)]
    pub fn of(&self, position: usize) -> usize {
        let (word, before) = self.words[position / 64];
        (before + (word << (63 - position % 64)).count_ones() - 1) as usize
    }
}
