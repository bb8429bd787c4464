//! Tells whether a lane's mates are the two ends of one molecule, whatever their names say.
//!
//! Two reads that start close together have mates that lie close together too, and often overlap.
//! Files that were shuffled apart and then renamed have none that do.

use crate::index::Entry;
use crate::link::Window;
use crate::store::{Place, Store, low_bits};

/// One pileup in so many is tried.
const TRIED: u64 = 4;
/// Mates overlap if one holds a word of this length from an end of the other.
const WORD: usize = 16;
/// The fewest trials that tell, and the share of them under which mates are false. Even short
/// reads of inserts that vary by kilobases reach several times that.
const FEWEST: usize = 300;
const CHANCE: f64 = 0.005;

/// The first read's chunk and whether the mates overlap, if the pileup has two reads to try.
pub fn trial(store: &Store, pileup: &[Entry], seed_length: usize) -> Option<(usize, bool)> {
    if !(pileup[0].key() >> 8).is_multiple_of(TRIED) {
        return None;
    }
    let apart = |[a, b]: &&[Entry; 2]| a.reverse() == b.reverse() && a.before() != b.before();
    let entries = pileup
        .windows(2)
        .filter_map(<[_]>::first_chunk)
        .find(apart)?;
    let places = entries.map(|entry| store.place(entry.read));
    let [one, other] = [0, 1].map(|i| Window::<4>::new(places[i], entries[i], seed_length));
    // Copies of a repeat differ, and their mates have no reason to overlap.
    if one.differences(&other) != [0; 4] || !places.iter().all(|place| place.chunk.paired) {
        return None;
    }
    let mate = |i: usize| store.place(entries[i].read - places[i].read + (places[i].read ^ 1));
    Some((places[0].number as usize, overlap(mate(0), mate(1))?))
}

fn overlap(one: Place, other: Place) -> Option<bool> {
    let starts = |place: Place| {
        let span = place.span();
        (span.len() >= 2 * WORD).then(|| span.start..=span.end - WORD)
    };
    let (own, mut others) = (starts(one)?, starts(other)?);
    let ends = [own.start(), own.end()].map(|at| one.chunk.planes(*at));
    Some(others.any(|at| {
        let word = other.chunk.planes(at);
        (ends.iter()).any(|end| end.differences(word) & low_bits(WORD) == 0)
    }))
}

/// The outcomes of one lane's trials.
#[derive(Clone, Copy, Default)]
pub struct Trials {
    all: usize,
    overlapping: usize,
}

impl Trials {
    pub fn add(&mut self, overlap: bool) {
        self.all += 1;
        self.overlapping += usize::from(overlap);
    }

    pub fn show_false_mates(self) -> bool {
        self.all >= FEWEST && (self.overlapping as f64) < CHANCE * self.all as f64
    }
}
