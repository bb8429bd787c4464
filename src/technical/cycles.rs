//! Finds the cycles of a lane that do not read the genome, from where its reads leave their pileups.
//!
//! Repeats and indels part reads anywhere, but a UMI or a barcode does so at one distance from the
//! end, and two mates joined into one read do so where they meet.

use std::iter::zip;
use std::ops::Range;

use super::lanes::SEED;
use super::walks::{FARTHEST, Walk, coverage};
use crate::store::{Chunk, Kept};

/// A cycle is technical if so many reads diverge there, and so large a share of those that get
/// there, beyond three times the usual. Errors alone look like divergence in the last two cycles.
const FEWEST: u32 = 12;
const SHARE: f64 = 0.04;
const LAST_SHARE: f64 = 0.35;
const LAST: usize = 2;
/// An end is ragged if this share of reads diverge near it, beyond three times the usual.
const RAGGED_SHARE: f64 = 0.02;
/// Fused reads diverge at least this often in their middle, beyond what their outer parts would,
/// and either at one place or at this many times the rate.
const FUSED_SHARE: f64 = 0.5;
const FUSED_RATIO: f64 = 1.7;
/// What would be cut from an end is a second read if under this share of reads run on through it,
/// though its seeds are shared at least this often, beside those of the rest.
const FUSED_THROUGH: f64 = 0.25;
const FUSED_SEEDS: f64 = 0.4;

/// What is technical at the ends of the reads of one mate.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cycles {
    /// The bases to cut from the start and the end of every read.
    pub clips: [usize; 2],
    /// For the start and the end, how many more bases only some reads should lose, at most.
    pub ragged: [usize; 2],
    /// Whether the reads look like two reads each, end to end.
    pub fused: bool,
}

impl Cycles {
    /// From the walks of reads that typically have `length` bases, at most [`FARTHEST`].
    pub fn of(walks: &[Walk], length: usize) -> Self {
        let ends = [false, true].map(|end| Profile::of(walks.iter().filter(|w| w.to_end == end)));
        let clips = ends.each_ref().map(|end| end.technical(length));
        let ragged = [0, 1].map(|end| ends[end].ragged(clips[end], length));
        let fused = ends.iter().all(|end| end.breaks_midway(length))
            || zip(&ends, clips).any(|(end, clip)| end.is_second_read(clip));
        Self {
            clips,
            ragged,
            fused,
        }
    }
}

/// What the clips of `mates` leave of the reads that they shorten.
pub fn kept(mates: &[Cycles; 2], chunk: &Chunk) -> Kept {
    if mates.iter().all(|mate| mate.clips == [0; 2]) {
        return Kept::new();
    }
    let part = |read: usize| {
        let ([head, tail], length) = (mates[read % chunk.mates()].clips, chunk.span(read).len());
        let end = length.saturating_sub(tail);
        let part = head.min(end)..end;
        (part.len() < length).then_some((read, part))
    };
    (0..chunk.reads()).filter_map(part).collect()
}

/// By distance from one end: the reads that got there, that diverged there, and that set out there.
struct Profile {
    arrived: Vec<u32>,
    diverged: Vec<u32>,
    started: Vec<u32>,
    /// Those of the last that got to the end.
    finished: Vec<u32>,
}

impl Profile {
    fn of<'a>(walks: impl Iterator<Item = &'a Walk> + Clone) -> Self {
        let arrived = coverage(walks.clone().map(|walk| walk.distances.clone()), FARTHEST);
        let [mut diverged, mut started, mut finished] = [(); 3].map(|()| vec![0; FARTHEST]);
        for walk in walks {
            let (first, last) = (usize::from(walk.distances.end) - 1, walk.distances.start);
            diverged[usize::from(last)] += u32::from(walk.diverged);
            started[first] += 1;
            finished[first] += u32::from(last == 0);
        }
        Self {
            arrived,
            diverged,
            started,
            finished,
        }
    }

    /// How many reads diverged at these distances, and how many chances they had.
    fn totals(&self, distances: Range<usize>) -> (f64, f64) {
        let chances = sum(&self.arrived[distances.clone()]);
        (sum(&self.diverged[distances]), chances.max(1.0))
    }

    fn rate(&self, distances: Range<usize>) -> f64 {
        let (diverged, arrived) = self.totals(distances);
        diverged / arrived
    }

    fn spikes(&self, distance: usize, share: f64) -> bool {
        self.diverged[distance] >= FEWEST && self.rate(distance..distance + 1) > share
    }

    /// The technical bases at this end of reads of `length`.
    fn technical(&self, length: usize) -> usize {
        let usual = self.rate(0..FARTHEST);
        let share = |distance| 3.0 * usual + if distance < LAST { LAST_SHARE } else { SHARE };
        let last = (0..length / 2).rfind(|distance| self.spikes(*distance, share(*distance)));
        last.map_or(0, |distance| distance + 1)
    }

    /// The bases past `clip` in which some reads are technical: up to a third of a read, or none.
    fn ragged(&self, clip: usize, length: usize) -> usize {
        let (first, zone) = (clip.max(LAST), length / 3);
        let (diverged, arrived) = self.totals(zone.max(clip)..FARTHEST);
        let usual = (diverged + 1.0) / arrived;
        let often = |end: usize| {
            let (diverged, arrived) = self.totals(first..end);
            let excess = (diverged / arrived - 3.0 * usual) * (end - first) as f64;
            diverged >= f64::from(2 * FEWEST) && excess > RAGGED_SHARE
        };
        (zone.saturating_sub(clip)) * usize::from((first + 1..=zone).any(often))
    }

    fn breaks_midway(&self, length: usize) -> bool {
        let middle = length / 4..length * 3 / 4;
        let (diverged, arrived) = self.totals(length / 16..middle.start);
        let outer = (diverged + 3.0 * diverged.sqrt() + 3.0) / arrived;
        let often = |at: &usize| self.arrived[*at] >= 2 * FEWEST;
        let rates = middle.clone().filter(often).map(|at| self.rate(at..at + 1));
        let (total, usual) = (rates.sum::<f64>(), outer * middle.len() as f64);
        middle
            .clone()
            .any(|at| self.spikes(at, FUSED_SHARE + outer))
            || (total > usual + FUSED_SHARE && total > FUSED_RATIO * usual)
    }

    /// Whether the last `clip` bases are a genome's too, but from elsewhere than the rest.
    fn is_second_read(&self, clip: usize) -> bool {
        let (within, beyond) = (clip.saturating_sub(SEED), clip..clip + SEED);
        let (own, others) = (sum(&self.finished[..within]), &self.started[beyond.clone()]);
        own >= f64::from(2 * FEWEST)
            && own / within as f64 > FUSED_SEEDS * sum(others) / SEED as f64
            && sum(&self.finished[beyond]) < FUSED_THROUGH * sum(others)
    }
}

fn sum(counts: &[u32]) -> f64 {
    counts.iter().copied().map(f64::from).sum()
}
