//! Follows a read from a seed toward each of its ends, beside a read that goes much further, until
//! the two differ.

use std::ops::Range;

use super::lanes::{Lanes, SEED, panel};
use crate::index::Entry;
use crate::link::Window;
use crate::store::{Place, Store};

/// The columns that are seen on each side of a seed.
pub const COLUMNS: usize = 128;
/// Distances from an end are told apart up to this one.
pub const FARTHEST: usize = 640;
/// The guide's own last bases are not trusted: a third of it, or at most so many.
const GUIDE_MARGIN: usize = 40;
/// Reads diverge at a mismatch if they differ at half of the columns from there on, up to so many.
const RUN: usize = 8;
/// They have met again where so many columns agree, at most so many columns later.
const AGAIN: usize = 12;
pub const LONGEST_PATCH: usize = 32;

/// A read in a pileup. Side 0 lies before the seed on the seed's strand, and side 1 after it.
pub struct Laid<'a> {
    pub place: Place<'a>,
    pub window: Window<4>,
    /// Its bases on each side.
    pub reach: [usize; 2],
    reverse: bool,
}

impl<'a> Laid<'a> {
    pub fn new(store: &'a Store, entry: Entry) -> Self {
        let place = store.place(entry.read);
        let window = Window::new(place, entry, SEED);
        Self {
            place,
            window,
            reach: [entry.before(), window.after as usize],
            reverse: entry.reverse(),
        }
    }

    /// For each side, the read that goes furthest there, if all are of one length.
    pub fn guides(store: &'a Store, pileup: &[Entry]) -> [Self; 2] {
        [pileup[pileup.len() - 1], pileup[0]].map(|entry| Self::new(store, entry))
    }

    /// Whether `side` runs to the read's end as it was sequenced, or else to its start.
    pub fn to_end(&self, side: usize) -> bool {
        (side == 1) != self.reverse
    }

    pub fn is_second_mate(&self) -> bool {
        self.place.chunk.paired && self.place.read % 2 == 1
    }

    pub fn differences(&self, other: &Self, side: usize) -> u128 {
        (self.window.flank(side)).differences(&other.window.flank(side))
    }
}

/// One read, followed toward one of its ends.
pub struct Walk {
    pub lane: u32,
    pub mate: bool,
    pub to_end: bool,
    /// The read's bases.
    pub length: u16,
    /// The distances from that end at which it was compared. It went from the last to the first.
    pub distances: Range<u16>,
    /// Whether it left its guide there for good.
    pub diverged: bool,
    /// The columns from there on for which it left its guide, if it met it again.
    pub patch: u8,
}

/// For each place up to `length`, how many of `ranges` hold it.
pub fn coverage(ranges: impl Iterator<Item = Range<u16>>, length: usize) -> Vec<u32> {
    let mut counts = vec![0_u32; length + 1];
    for range in ranges {
        for (at, step) in [(range.start, 1), (range.end, -1)] {
            let count = &mut counts[length.min(at.into())];
            *count = count.wrapping_add_signed(step);
        }
    }
    for at in 1..length {
        counts[at] = counts[at].wrapping_add(counts[at - 1]);
    }
    counts.truncate(length);
    counts
}

/// Adds the walks of a few of the pileup's reads.
pub fn follow(store: &Store, lanes: &Lanes, pileup: &[Entry], walks: &mut Vec<Walk>) {
    let guides = Laid::guides(store, pileup);
    for read in panel(pileup).map(|entry| Laid::new(store, *entry)) {
        for (side, guide) in guides.iter().enumerate() {
            let margin = GUIDE_MARGIN.min(guide.place.span().len() / 3);
            let reach = read.reach[side];
            if reach == 0 || reach + margin > guide.reach[side] || reach > FARTHEST {
                continue;
            }
            // A read that goes out of sight is left while it could still be seen to come back.
            let mut columns = match reach {
                ..=COLUMNS => reach,
                _ => COLUMNS - LONGEST_PATCH - AGAIN,
            };
            let differences = read.differences(guide, side);
            let first = differences.trailing_zeros() as usize;
            let (mut left, mut patch) = (false, None);
            if first < columns {
                let (rest, run) = ((differences >> first) as u64, RUN.min(reach - first));
                left = 2 * (rest as u8).count_ones() as usize >= run;
                let shared = read.window.flank(side).covered & guide.window.flank(side).covered;
                let rest = rest | (!shared >> first) as u64;
                let most = LONGEST_PATCH.min((reach - first).saturating_sub(AGAIN));
                patch = (1..=most).find(|at| left && (rest >> at).trailing_zeros() >= AGAIN as u32);
                columns = first + 1;
            }
            walks.push(Walk {
                lane: lanes.of_chunk[read.place.number as usize] as u32,
                mate: read.is_second_mate(),
                to_end: read.to_end(side),
                length: read.place.span().len() as u16,
                distances: (reach - columns) as u16..reach as u16,
                diverged: left && patch.is_none(),
                patch: patch.unwrap_or(0) as u8,
            });
        }
    }
}
