//! Counts 4-mers, and folds each with its reverse complement.
//!
//! A 4-mer's *code* has its four purine bits low and its four strong bits high, the first base
//! lowest in each.

use std::ops::Range;

use crate::store::{Chunk, Planes};

/// The number of 4-mers once reverse complements are folded.
pub const CLASSES: usize = 136;

/// The class of each code. Classes are numbered in the order of their lowest codes.
pub const CLASS: [u8; 256] = {
    let (mut class, mut code, mut next) = ([0; 256], 0, 0);
    while code < 256 {
        let twin = (code as u8 ^ 0x0F).reverse_bits().rotate_left(4) as usize;
        if twin < code {
            class[code] = class[twin];
        } else {
            class[code] = next;
            next += 1;
        }
        code += 1;
    }
    class
};

/// The first 4-mer of each class, as text.
pub fn names() -> Vec<String> {
    let mut names = vec![String::new(); CLASSES];
    for code in (0..256).rev() {
        let planes = Planes {
            purine: code & 15,
            strong: code >> 4,
        };
        names[CLASS[code as usize] as usize] = (0..4).map(|i| planes.letter(i) as char).collect();
    }
    names
}

/// Counts of the 256 codes.
pub struct Tetramers(pub [u32; 256]);

impl Default for Tetramers {
    fn default() -> Self {
        Self([0; 256])
    }
}

impl Tetramers {
    /// Counts the 4-mers within `span` that are made of bases alone.
    #[inline(always)]
    pub fn add(&mut self, chunk: &Chunk, span: Range<usize>) {
        /// The 4-mers taken from each word: a multiple of eight that leaves room for the last.
        const STEP: usize = 56;
        const NIBBLES: u64 = 0x0F0F_0F0F_0F0F_0F0F;
        let end = span.end.saturating_sub(3);
        for position in (span.start..end).step_by(STEP) {
            let (planes, count) = (chunk.planes(position), STEP.min(end - position));
            // Byte j of row i is the code at 8j + i: eight rows make one vector operation.
            let rows: [[u8; 8]; 8] = std::array::from_fn(|i| {
                (planes.purine >> i & NIBBLES | (planes.strong >> i & NIBBLES) << 4).to_le_bytes()
            });
            let unknown = chunk.unknown(position);
            let spoilt = unknown | unknown >> 1 | unknown >> 2 | unknown >> 3;
            let quick = if spoilt == 0 { count / 8 } else { 0 };
            for j in 0..quick {
                for row in &rows {
                    self.0[usize::from(row[j])] += 1;
                }
            }
            for at in 8 * quick..count {
                self.0[usize::from(rows[at % 8][at / 8])] += u32::from(spoilt >> at & 1 == 0);
            }
        }
    }

    /// The counts by class.
    pub fn folded(&self) -> [u32; CLASSES] {
        let mut classes = [0; CLASSES];
        for (count, class) in self.0.iter().zip(CLASS) {
            classes[usize::from(class)] += count;
        }
        classes
    }
}
