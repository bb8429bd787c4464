//! The best local alignment of a protein to a profile.

use std::array::from_fn;
use std::mem::{replace, swap};
use std::ops::Range;

use super::frames::SYMBOLS;
use super::profiles::{COLUMN_BITS, Profiles};
use crate::simd::{apply, kernel};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Alignment {
    pub score: i32,
    pub columns: Range<usize>,
    /// How many residues there are up to the alignment's end.
    pub end: usize,
}

/// Below any real cell, and far from overflowing.
const NEVER: i32 = i32::MIN / 2;
/// The score of the columns that fill the last lanes, which no alignment is worth.
const PADDING: i32 = NEVER / 8;
const LANES: usize = 16;

/// The cells of columns that lie far apart, so that none waits for another (Farrar's stripes). Of
/// `n` stripes, lane `j` of stripe `i` is column `j * n + i`.
type Stripe = [i32; LANES];

#[inline(always)]
fn sum(one: Stripe, other: Stripe) -> Stripe {
    from_fn(|lane| one[lane] + other[lane])
}

#[inline(always)]
fn larger(one: Stripe, other: Stripe) -> Stripe {
    from_fn(|lane| one[lane].max(other[lane]))
}

/// What each move costs out of the columns of a stripe.
struct Moves {
    /// A path that begins at these columns.
    begun: Stripe,
    to_match: [Stripe; 3],
    to_insert: [Stripe; 2],
    /// Deletes are held less the cost of deleting from the first column to theirs. A row of them
    /// is then a running maximum.
    to_delete: Stripe,
}

#[inline(always)]
fn cell(score: i8) -> i32 {
    i32::from(score) << COLUMN_BITS
}

#[inline(always)]
fn moves(profiles: &Profiles, columns: &Range<usize>) -> Vec<Moves> {
    let (width, count) = (columns.len(), columns.len().div_ceil(LANES));
    let [mm, mi, md, im, ii, dm, dd] = profiles.moves.each_ref().map(|m| &m[columns.clone()]);
    let mut deleted = vec![0; width + 1];
    for k in 0..width {
        deleted[k + 1] = deleted[k] + cell(dd[k]);
    }
    let stripe = |number: usize| {
        let ks: [usize; LANES] = from_fn(|lane| (lane * count + number).min(width - 1));
        let [mm, mi, md, im, ii, dm] = [mm, mi, md, im, ii, dm].map(|m| ks.map(|k| cell(m[k])));
        Moves {
            begun: ks.map(|k| k as i32),
            to_match: [mm, im, sum(dm, ks.map(|k| deleted[k]))],
            to_insert: [mi, ii],
            to_delete: sum(md, ks.map(|k| -deleted[k + 1])),
        }
    };
    (0..count).map(stripe).collect()
}

/// Aligns `residues` to `columns` of one profile. It may begin and end at any match, for free.
///
/// A cell is a score with the path's first column in its low bits, which spares a traceback.
#[apply(kernel)]
pub fn viterbi(profiles: &Profiles, columns: Range<usize>, residues: &[u8]) -> Alignment {
    let moves = moves(profiles, &columns);
    let count = moves.len();
    let mut scores = vec![[PADDING; LANES]; SYMBOLS * count];
    for (striped, plain) in scores.chunks_mut(count).zip(&profiles.by_symbol) {
        for (lane, some) in plain[columns.clone()].chunks(count).enumerate() {
            for (stripe, score) in striped.iter_mut().zip(some) {
                stripe[lane % LANES] = cell(*score);
            }
        }
    }
    // The best ways into each column's match state and its insert state, for the next residue.
    let [mut to_match, mut to_insert, mut matches, mut best_row] =
        from_fn(|_| vec![[NEVER; LANES]; count]);
    let (mut best, mut end) = (0, 0);
    for (i, residue) in residues.iter().enumerate() {
        let scores = &scores[*residue as usize * count..][..count];
        let (mut tops, mut deletes) = ([NEVER; LANES], [NEVER; LANES]);
        for k in 0..count {
            matches[k] = sum(larger(to_match[k], moves[k].begun), scores[k]);
            tops = larger(tops, matches[k]);
            deletes = larger(deletes, sum(matches[k], moves[k].to_delete));
        }
        let mut before = NEVER;
        for lane in &mut deletes {
            before = before.max(replace(lane, before));
        }
        let mut next = [NEVER; LANES];
        for k in 0..count {
            let ([mm, im, dm], [mi, ii]) = (moves[k].to_match, moves[k].to_insert);
            let (here, inserted) = (matches[k], to_insert[k]);
            to_match[k] = next;
            next = larger(larger(sum(here, mm), sum(inserted, im)), sum(deletes, dm));
            to_insert[k] = larger(sum(here, mi), sum(inserted, ii));
            deletes = larger(deletes, sum(here, moves[k].to_delete));
        }
        to_match[0][1..].copy_from_slice(&next[..LANES - 1]);
        let top = tops.into_iter().fold(NEVER, i32::max);
        if top > best {
            (best, end) = (top, i + 1);
            swap(&mut matches, &mut best_row);
        }
    }
    let last_column = (0..columns.len()).find(|k| best_row[k % count][k / count] == best);
    let first_column = best as usize % (1 << COLUMN_BITS);
    Alignment {
        score: best >> COLUMN_BITS,
        columns: columns.start + first_column..columns.start + last_column.unwrap_or(0) + 1,
        end,
    }
}
