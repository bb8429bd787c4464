//! Tells, of a tag that has bases on both sides, whether those are one stretch of genome.
//!
//! A read is followed from a seed across its tag, beside a read that has none there. An adapter or
//! a junction leaves the two unrelated.

use std::ops::Range;

use super::lanes::{Lanes, panel};
use super::tags::{Cut, Tag};
use super::walks::{COLUMNS, Laid};
use crate::control::Control;
use crate::error::Result;
use crate::index::Entry;
use crate::store::Store;

/// The columns compared beyond the tag, and the mismatches that they may have.
const BEYOND: usize = 16;
const MOST_MISMATCHES: u32 = 2;
/// The fewest trials that tell, and those that make a wider look needless.
const FEWEST: usize = 12;
const ENOUGH: usize = 200;

/// A lane, one of its tags, and the cut that would suit one read.
type Vote = (usize, usize, Cut);

/// Changes the cut of each of the lanes' `tags` that most reads run on across.
pub fn settle(
    store: &Store,
    lanes: &Lanes,
    tags: &mut [Vec<Tag>],
    control: &Control,
) -> Result<()> {
    if !tags.iter().flatten().any(|tag| tag.inner) {
        return Ok(());
    }
    let visit = |votes: &mut Vec<Vote>, pileup: &[Entry]| {
        let guides = Laid::guides(store, pileup);
        for read in panel(pileup).map(|entry| Laid::new(store, *entry)) {
            let lane = lanes.of_chunk[read.place.number as usize];
            for (number, tag) in tags[lane].iter().enumerate().filter(|(_, tag)| tag.inner) {
                votes.extend(trial(tag, &read, &guides).map(|cut| (lane, number, cut)));
            }
        }
    };
    let enough = |lists: &[Vec<Vote>]| lists.iter().map(Vec::len).sum::<usize>() >= ENOUGH;
    let mut votes = lanes.survey(store, control, visit, enough)?.concat();
    votes.sort_unstable_by_key(|&(lane, number, _)| (lane, number));
    for votes in votes.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        for cut in [Cut::Hide, Cut::Excise] {
            let count = votes.iter().filter(|vote| vote.2 == cut).count();
            if votes.len() >= FEWEST && 2 * count > votes.len() {
                tags[votes[0].0][votes[0].1].cut = cut;
            }
        }
    }
    Ok(())
}

/// The columns on `side` of the seed that the read has the tag in.
fn columns(tag: &Tag, read: &Laid, side: usize) -> Option<Range<usize>> {
    let span = read.place.span();
    let own = tag.whole(tag.seek(read.place.chunk, span.clone())?, span.len());
    let outside = if read.to_end(side) {
        span.len() - own.end
    } else {
        own.start
    };
    let far = read.reach[side].checked_sub(outside)?;
    Some(far.checked_sub(own.len())?..far)
}

fn trial(tag: &Tag, read: &Laid, guides: &[Laid; 2]) -> Option<Cut> {
    guides.iter().enumerate().find_map(|(side, guide)| {
        let Range {
            start: near,
            end: far,
        } = columns(tag, read, side)?;
        let seen = COLUMNS.min(read.reach[side]).min(guide.reach[side]);
        let in_the_way = |own: Range<usize>| own.start < far + BEYOND;
        if far + BEYOND > seen || columns(tag, guide, side).is_some_and(in_the_way) {
            return None;
        }
        let (ours, theirs) = (read.window.flank(side), guide.window.flank(side));
        let agrees = |at: usize| {
            let purine = ours.purine >> far ^ theirs.purine >> at;
            let strong = ours.strong >> far ^ theirs.strong >> at;
            ((purine | strong) & ((1 << BEYOND) - 1)).count_ones() <= MOST_MISMATCHES
        };
        Some(match (agrees(far), agrees(near)) {
            (true, _) => Cut::Hide,
            (_, true) => Cut::Excise,
            _ => tag.cut,
        })
    })
}
