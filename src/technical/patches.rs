//! Finds the inner cycles at which reads leave their guides and then meet them again: a short tag
//! or a UMI in mid-read, or a few cycles that failed and were called all the same.

use std::ops::Range;

use super::walks::{LONGEST_PATCH, Walk, coverage};
use crate::store::{Chunk, Kept};

/// Cycles are technical if so many reads have a patch there, and this share beyond three times the
/// usual.
const FEWEST: u32 = 24;
const SHARE: f64 = 0.02;

/// For each mate, the runs of cycles that count as unknown.
pub type Hidden = [Vec<Range<usize>>; 2];

/// For each cycle of reads of `length`, the share that have a patch there, or 0 if that is usual.
pub fn rates(walks: &[Walk], length: usize) -> Vec<f64> {
    // The cycles of a walk from the distance `to` down to so many columns from its last.
    let cycles = |walk: &Walk, columns: u16, to: u16| {
        let from = (walk.distances.start + 1).saturating_sub(columns);
        if walk.to_end {
            walk.length - to..walk.length - from
        } else {
            from..to
        }
    };
    let patch = |walk: &Walk| cycles(walk, walk.patch.into(), walk.distances.start + 1);
    // A walk with a patch would have shown a longer one too.
    let seen = |walk: &Walk| {
        let beyond = LONGEST_PATCH as u16 * u16::from(walk.patch > 0);
        cycles(walk, beyond, walk.distances.end)
    };
    let patched = coverage(walks.iter().map(patch), length);
    let passed = coverage(walks.iter().map(seen), length);
    let rate = |at: usize| f64::from(patched[at]) / f64::from(passed[at].max(1));
    let mut sorted: Vec<_> = (0..length).map(rate).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let usual = sorted.get(length / 2).copied().unwrap_or(0.0);
    let often = |at: usize| patched[at] >= FEWEST && rate(at) > 3.0 * usual + SHARE;
    let shown = |at| if often(at) { rate(at) } else { 0.0 };
    (0..length).map(shown).collect()
}

/// The run of cycles around the worst, if that has over half of the `highest` rate in any lane.
///
/// A guide's own patch shows in the reads beside it, more faintly and at other cycles.
pub fn worst(rates: &[f64], highest: f64) -> Option<Range<usize>> {
    let (peak, rate) = rates.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
    let as_bad = |other: &&f64| **other > rate / 2.0;
    let before = rates[..peak].iter().rev().take_while(as_bad).count();
    let after = rates[peak..].iter().take_while(as_bad).count();
    (*rate > highest / 2.0).then_some(peak - before..peak + after)
}

/// The reads in order, each with every stretch of it that is `hidden`.
pub fn places(hidden: &Hidden, chunk: &Chunk) -> Kept {
    if hidden.iter().all(Vec::is_empty) {
        return Kept::new();
    }
    let parts = |read: usize| {
        let (cycles, length) = (&hidden[read % chunk.mates()], chunk.span(read).len());
        let reached = cycles.iter().filter(move |part| part.start < length);
        reached.map(move |part| (read, part.start..part.end.min(length)))
    };
    (0..chunk.reads()).flat_map(parts).collect()
}
