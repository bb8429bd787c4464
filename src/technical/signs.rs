//! What one look at a share of the pileups shows of each lane.

use super::copies::Starts;
use super::cycles::Cycles;
use super::lanes::{Lanes, SEED};
use super::mates::{Trials, trial};
use super::patches::{self, Hidden};
use super::walks::{FARTHEST, Walk, follow};
use crate::control::Control;
use crate::error::Result;
use crate::index::Entry;
use crate::store::{Store, usable};

const ENOUGH_WALKS: usize = 20_000;

/// What to cut from the reads of a lane, and what no cut can mend.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signs {
    pub mates: [Cycles; 2],
    /// The worst of its inner cycles, if any are as bad as any lane's.
    pub patches: Hidden,
    /// Whether its single reads are each two reads, end to end.
    pub fused: bool,
    /// Whether its mates are of different molecules.
    pub false_mates: bool,
    /// Whether many of its single reads are copies of others.
    pub copies: bool,
}

#[derive(Default)]
struct Notes {
    walks: Vec<Walk>,
    /// A chunk, and whether two of its mates overlap.
    trials: Vec<(usize, bool)>,
    /// For each lane, or empty.
    starts: Vec<Starts>,
}

/// The signs of each lane.
pub fn measure(store: &Store, lanes: &Lanes, control: &Control) -> Result<Vec<Signs>> {
    let count = lanes.chunks.len();
    let any_single = store.chunks().iter().any(|chunk| !chunk.paired);
    let visit = |notes: &mut Notes, pileup: &[Entry]| {
        follow(store, lanes, pileup, &mut notes.walks);
        notes.trials.extend(trial(store, pileup, SEED));
        if any_single {
            notes.starts.resize(count, Starts::default());
            Starts::count(store, lanes, pileup, &mut notes.starts);
        }
    };
    let enough = |all: &[Notes]| all.iter().map(|n| n.walks.len()).sum::<usize>() >= ENOUGH_WALKS;
    let (mut trials, mut starts) = (
        vec![Trials::default(); count],
        vec![Starts::default(); count],
    );
    let mut walks = Vec::new();
    for mut notes in lanes.survey(store, control, visit, enough)? {
        walks.append(&mut notes.walks);
        for (chunk, overlap) in notes.trials {
            trials[lanes.of_chunk[chunk]].add(overlap);
        }
        for (sum, part) in starts.iter_mut().zip(notes.starts) {
            *sum += part;
        }
    }
    let mut signs = vec![Signs::default(); count];
    let mut rates = Vec::new();
    walks.sort_unstable_by_key(|walk| (walk.lane, walk.mate));
    for walks in walks.chunk_by(|a, b| (a.lane, a.mate) == (b.lane, b.mate)) {
        let lane = walks[0].lane as usize;
        let chunks = &store.chunks()[lanes.chunks[lane].clone()];
        let (mate, length) = (usize::from(walks[0].mate), usable(chunks).1 as usize);
        if length > FARTHEST {
            continue;
        }
        rates.push((lane, mate, patches::rates(walks, length)));
        let cycles = Cycles::of(walks, length);
        signs[lane].fused = cycles.fused && !chunks[0].paired;
        signs[lane].mates[mate] = cycles;
        signs[lane].false_mates = trials[lane].show_false_mates();
        signs[lane].copies = starts[lane].show_copies();
    }
    let highest = rates.iter().flat_map(|of| &of.2).fold(0.0, |a, b| b.max(a));
    for (lane, mate, rates) in rates {
        signs[lane].patches[mate].extend(patches::worst(&rates, highest));
    }
    Ok(signs)
}
