//! Counts a read's 4-mers by their place in the codon, on the strand that likeliest codes.
//!
//! Nine bases in ten of a prokaryote are in genes, and species differ most in their choice of
//! codons. Counts that ignore the frame blur that with the genes' choice of amino acids.

use std::ops::Range;

use super::tetramers::{STEP, codes, twin};
use crate::store::{Chunk, low_bits};

/// The counts of one group: `256 * phase + code`, where a 4-mer of phase 0 starts with a codon.
pub const FRAMED: usize = 3 * 256;
/// Reads are told their frame by one of so many tables, for shares of G and C from 25% to 75%.
pub const GC_CLASSES: usize = 10;
/// A read is framed in pieces of at most this many 4-mers, so that sums of scores fit 16 bits.
const PIECE: usize = 6 * STEP;
/// Up to so many letters that are not bases are too few to be worth leaving out of a piece.
const MOST_UNKNOWN: u32 = 2;

/// How well each 4-mer suits each phase of either strand.
pub struct Frames {
    /// By class and code: the forward strand's three phases, then the reverse strand's.
    scores: Vec<[[i16; 8]; 256]>,
    /// By strand, the code that each code stands for.
    strands: [[u8; 256]; 2],
}

impl Frames {
    /// `table` has the log-likelihoods of `FRAMED` 4-mers for each class, in any unit.
    pub fn new(table: &[[i8; FRAMED]; GC_CLASSES]) -> Self {
        let strands = [
            std::array::from_fn(|code| code as u8),
            std::array::from_fn(|code| twin(code as u8)),
        ];
        let class = |table: &[i8; FRAMED]| {
            std::array::from_fn(|code| {
                let score =
                    |lane: usize| table[lane % 3 * 256 + usize::from(strands[lane / 3 % 2][code])];
                std::array::from_fn(|lane| score(lane).into())
            })
        };
        let scores = table.iter().map(class).collect();
        Self { scores, strands }
    }

    /// Adds the 4-mers within `span` to `counts`.
    #[inline(always)]
    pub fn count(&self, chunk: &Chunk, span: Range<usize>, counts: &mut [u32; FRAMED]) {
        let total = span.len().saturating_sub(3);
        let piece = total.div_ceil(total.div_ceil(PIECE).max(1)).max(1);
        let mut buffer = [0; PIECE + 8];
        for start in (0..total).step_by(piece) {
            let (length, mut strong, mut unknown) = (piece.min(total - start), 0, 0);
            for at in (0..length).step_by(STEP) {
                let position = span.start + start + at;
                let (planes, within) = (chunk.planes(position), low_bits(STEP.min(length - at)));
                buffer[at..at + 64].copy_from_slice(&codes(planes));
                strong += (planes.strong & within).count_ones() as usize;
                unknown += (chunk.unknown(position) & within).count_ones();
            }
            let mut triples = buffer[..length].as_chunks_mut().0;
            let mut share = 20 * strong / length;
            if unknown > MOST_UNKNOWN {
                (triples, share) = known_triples(chunk, span.start + start, triples);
            }
            self.count_piece(triples, share.clamp(5, 4 + GC_CLASSES) - 5, counts);
        }
    }

    #[inline(always)]
    fn count_piece(&self, triples: &[[u8; 3]], class: usize, counts: &mut [u32; FRAMED]) {
        let (scores, mut sums) = (&self.scores[class], [wide::i16x8::ZERO; 3]);
        for triple in triples {
            for (sum, code) in sums.iter_mut().zip(triple) {
                *sum += wide::i16x8::from_array(scores[usize::from(*code)]);
            }
        }
        let sums = sums.map(wide::i16x8::to_array);
        // Phases rise along the forward strand, and fall along the reverse one.
        let phase = |frame: usize, at: usize| (frame + at * (1 + frame / 3)) % 3;
        let mut best = 0;
        for frame in 0..6 {
            let score = |at: usize| i32::from(sums[at][frame / 3 * 3 + phase(frame, at)]);
            best = best.max((score(0) + score(1) + score(2) + (1 << 20)) << 3 | frame as i32);
        }
        let frame = best as usize & 7;
        let (strand, rows) = (
            &self.strands[frame / 3],
            [0, 1, 2].map(|at| 256 * phase(frame, at)),
        );
        for triple in triples {
            for (row, code) in rows.iter().zip(triple) {
                counts[row + usize::from(strand[usize::from(*code)])] += 1;
            }
        }
    }
}

/// Those of the `triples` from `position` on that hold only bases, and their G+C in twentieths.
/// Whole triples go, so the rest keep their frame.
#[cold]
fn known_triples<'a>(
    chunk: &Chunk,
    position: usize,
    triples: &'a mut [[u8; 3]],
) -> (&'a mut [[u8; 3]], usize) {
    let (mut kept, mut strong) = (0, 0);
    for number in 0..triples.len() {
        let at = position + 3 * number;
        // Three 4-mers span six bases.
        if chunk.unknown(at) & low_bits(6) == 0 {
            triples[kept] = triples[number];
            strong += (chunk.planes(at).strong & low_bits(3)).count_ones() as usize;
            kept += 1;
        }
    }
    (&mut triples[..kept], 20 * strong / (3 * kept).max(1))
}
