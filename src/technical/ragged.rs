//! Finds, read by read, the ends that are technical in only some reads, or differ in length.
//!
//! An end is cut as far as every read that runs past it contradicts it. One that agrees clears it,
//! so the reads of relatives and of repeats keep theirs. That takes a whole index, and is done only
//! where the [`cycles`](super::cycles) of a lane call for it.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::lanes::SEED;
use super::walks::{COLUMNS, Laid};
use crate::control::Control;
use crate::error::Result;
use crate::index::{Entry, Pass, Sampler, for_each_pileup};
use crate::store::{Kept, Store};

const RADIUS: usize = 6;
/// A read is compared with so many of those that go furthest past each of its ends.
const GUIDES: usize = 3;
/// What a mismatch adds to the case against an end, from which a match takes 1; and the least case.
const MISMATCH: i32 = 2;
const LEAST_SCORE: i32 = 3;
/// Stands for an end that no read runs past.
const UNSEEN: u8 = u8::MAX;

/// For each mate, the most bases that it may lose at its start and at its end.
pub type Zones = [[usize; 2]; 2];

/// For each chunk, the reads that lose an end and what is kept of them. `zones` has each chunk's.
pub fn kept(
    store: &Store,
    zones: &[Zones],
    index_bytes: usize,
    control: &Control,
) -> Result<Vec<Kept>> {
    let unseen = |_| [UNSEEN; 2].map(AtomicU8::new);
    let cuts: Vec<_> = (0..store.reads()).map(unseen).collect();
    let visit = |(): &mut (), pileup: &[Entry]| {
        let outermost = |rank: usize| [pileup.len() - 1 - rank, rank];
        let guides: Vec<_> = (0..GUIDES.min(pileup.len() - 1))
            .map(|rank| outermost(rank).map(|at| Laid::new(store, pileup[at])))
            .collect();
        for entry in pileup {
            let read = Laid::new(store, *entry);
            let zones = zones[read.place.number as usize][usize::from(read.is_second_mate())];
            for side in 0..2 {
                let (end, reach) = (usize::from(read.to_end(side)), read.reach[side]);
                let past = guides.iter().filter(|both| {
                    zones[end] > 0 && reach <= COLUMNS && both[side].reach[side] > reach
                });
                let lengths = past.map(|both| unlike(read.differences(&both[side], side), reach));
                if let Some(least) = lengths.min().filter(|least| *least <= zones[end]) {
                    cuts[entry.read as usize][end].fetch_min(least as u8, Relaxed);
                }
            }
        }
        Ok(())
    };
    let sampler = Sampler::new(SEED, RADIUS)?;
    let passes = Pass::within(store, &sampler, index_bytes);
    for_each_pileup(store, &sampler, &passes, control, || (), visit)?;
    let of_chunk = |number: usize| {
        let part = |(read, cuts): (usize, &[AtomicU8; 2])| {
            let cuts = cuts.each_ref().map(|cut| cut.load(Relaxed));
            let [head, tail] = cuts.map(|cut| if cut == UNSEEN { 0 } else { cut.into() });
            let end = store.chunks()[number].span(read).len() - tail;
            (head + tail > 0).then_some((read, head.min(end)..end))
        };
        let reads = cuts[store.reads_of(number)].iter().enumerate();
        reads.filter_map(part).collect()
    };
    Ok((0..store.chunks().len()).map(of_chunk).collect())
}

/// How many of the last of `reach` columns are better explained as unrelated than as errors.
fn unlike(mut differences: u128, reach: usize) -> usize {
    let (mut mismatches, mut best, mut length) = (0, LEAST_SCORE - 1, 0);
    while differences != 0 {
        let column = differences.ilog2() as usize;
        differences ^= 1 << column;
        mismatches += 1;
        let score = (MISMATCH + 1) * mismatches - (reach - column) as i32;
        if score > best {
            (best, length) = (score, reach - column);
        }
    }
    length
}
