//! Tells whether a lane's single reads repeat each other more than chance would have them.
//!
//! Deep reads often start together by chance, but then just as often one base apart.

use std::ops::AddAssign;

use super::lanes::{Lanes, SEED};
use crate::index::Entry;
use crate::store::Store;

/// In a larger pileup nearly every start is taken.
const LARGEST: usize = 128;
/// A lane has copies if this share of its reads have a twin beyond chance, and so many deviations.
const SHARE: f64 = 0.08;
const DEVIATIONS: f64 = 8.0;

/// Reads, and those of them with another that starts at the same base, and at the next.
#[derive(Clone, Copy, Default)]
pub struct Starts {
    all: usize,
    same: usize,
    next: usize,
}

impl AddAssign for Starts {
    fn add_assign(&mut self, other: Self) {
        self.all += other.all;
        self.same += other.same;
        self.next += other.next;
    }
}

impl Starts {
    /// Adds the single reads of a pileup to the counts of their lanes.
    pub fn count(store: &Store, lanes: &Lanes, pileup: &[Entry], counts: &mut [Self]) {
        let start = |entry: &Entry| {
            let place = store.place(entry.read);
            let lane = lanes.of_chunk[place.number as usize];
            let offset = || entry.offset(place.span().len(), SEED);
            (!place.chunk.paired).then(|| (lane, entry.reverse(), offset()))
        };
        if pileup.len() > LARGEST {
            return;
        }
        let mut starts: Vec<_> = pileup.iter().filter_map(start).collect();
        starts.sort_unstable();
        let mut runs = starts.chunk_by(|a, b| a == b).peekable();
        while let Some(run) = runs.next() {
            let (lane, reverse, offset) = run[0];
            let next = runs.peek().map(|next| next[0]) == Some((lane, reverse, offset + 1));
            counts[lane] += Self {
                all: run.len(),
                same: run.len() * usize::from(run.len() > 1),
                next: run.len() * usize::from(next),
            };
        }
    }

    pub fn show_copies(self) -> bool {
        let excess = self.same as f64 - self.next as f64;
        excess > SHARE * self.all as f64
            && excess > DEVIATIONS * ((self.same + self.next) as f64).sqrt()
    }
}
