//! The best local alignment of a protein to a profile.

use std::ops::Range;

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

/// Aligns `residues` to `columns` of one profile. It may begin and end at any match, for free.
///
/// A cell is a score with the path's first column in its low bits, which spares a traceback.
#[apply(kernel)]
pub fn viterbi(profiles: &Profiles, columns: Range<usize>, residues: &[u8]) -> Alignment {
    let width = columns.len();
    let cell = |score: i8| i32::from(score) << COLUMN_BITS;
    let [mm, mi, md, im, ii, dm, dd] = profiles.moves.each_ref().map(|m| &m[columns.clone()]);
    // The best ways into each column's match state and its insert state, for the next residue.
    let (mut to_match, mut to_insert) = (vec![NEVER; width + 1], vec![NEVER; width]);
    let (mut matches, mut deletes) = (vec![NEVER; width], vec![NEVER; width]);
    // What deleting costs from the first column to each. Less that, a row's deletes are a running
    // maximum, and each waits for one instruction of the one before.
    let mut skipping = vec![0; width + 1];
    for k in 0..width {
        skipping[k + 1] = skipping[k] + cell(dd[k]);
    }
    let opened: Vec<i32> = (0..width).map(|k| cell(md[k]) - skipping[k + 1]).collect();
    let closed: Vec<i32> = (0..width).map(|k| cell(dm[k]) + skipping[k]).collect();
    let (mut best, mut last_column, mut end) = (0, 0, 0);
    for (i, residue) in residues.iter().enumerate() {
        let scores = &profiles.by_symbol[*residue as usize][columns.clone()];
        let mut top = NEVER;
        for k in 0..width {
            matches[k] = to_match[k].max(k as i32) + cell(scores[k]);
            deletes[k] = matches[k] + opened[k];
            top = top.max(matches[k]);
        }
        let mut delete = NEVER;
        for opening in &mut deletes {
            delete = delete.max(std::mem::replace(opening, delete));
        }
        for (k, next) in (0..width).zip(&mut to_match[1..]) {
            *next = (matches[k] + cell(mm[k]))
                .max(to_insert[k] + cell(im[k]))
                .max(deletes[k] + closed[k]);
            to_insert[k] = (matches[k] + cell(mi[k])).max(to_insert[k] + cell(ii[k]));
        }
        if top > best {
            let column = matches.iter().position(|found| *found == top);
            (best, last_column, end) = (top, column.expect("it came from there"), i + 1);
        }
    }
    let first_column = best as usize % (1 << COLUMN_BITS);
    Alignment {
        score: best >> COLUMN_BITS,
        columns: columns.start + first_column..columns.start + last_column + 1,
        end,
    }
}
