//! Finds the cycles of a lane that do not read the genome, from where its reads leave their pileups.
//!
//! A read is followed from a seed toward each of its ends, beside a read that goes much further,
//! until the two diverge. Repeats and indels part reads anywhere, but a UMI or a barcode does so at
//! one distance from the end, and two mates joined into one read do so in its middle.

use std::ops::Range;

use super::mates::{Trials, trial};
use crate::control::Control;
use crate::error::Result;
use crate::index::{Entry, Keys, Pass, Sampler, for_each_pileup};
use crate::link::Window;
use crate::store::{Chunk, Kept, Store, usable};

const SEED: usize = 21;
const RADIUS: usize = 4;
/// The bases looked at first. If too few of their reads overlap, all are.
const SAMPLE_BASES: usize = 200_000_000;
const ENOUGH_WALKS: usize = 20_000;
/// The size of the index looked at, and what each lane adds to it.
const SHARE_BYTES: usize = 3 << 20;
const LANE_BYTES: usize = 64 << 10;
/// The reads followed in one pileup, so that no repeat outweighs the rest.
const PANEL: usize = 8;
/// The guide's own last bases are not trusted: a third of it, or at most so many.
const GUIDE_MARGIN: usize = 40;
/// Reads diverge at a mismatch if they differ at half of the columns from there on, up to so many.
const RUN: usize = 8;
/// Distances from an end are told apart up to this one.
const FARTHEST: usize = 640;
/// A cycle is technical if so many reads diverge there, and so large a share of those that get
/// there, beyond three times the usual. Errors alone look like divergence in the last two cycles.
const FEWEST: u32 = 12;
const SHARE: f64 = 0.04;
const LAST_SHARE: f64 = 0.35;
/// Fused reads diverge at least this often in their middle, beyond what their outer parts would,
/// and either at one place or at this many times the rate.
const FUSED_SHARE: f64 = 0.5;
const FUSED_RATIO: f64 = 1.7;

/// What to cut from every read of a lane, and what no cut can mend.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clips {
    /// For each mate, the bases at its start and at its end.
    pub bases: [[usize; 2]; 2],
    /// Whether its single reads are each two reads, end to end.
    pub fused: bool,
    /// Whether its mates are of different molecules.
    pub false_mates: bool,
}

impl Clips {
    pub(super) fn kept(&self, chunk: &Chunk) -> Kept {
        if self.bases == [[0; 2]; 2] {
            return Kept::new();
        }
        let part = |read: usize| {
            let ([head, tail], length) = (self.bases[read % chunk.mates()], chunk.span(read).len());
            let end = length.saturating_sub(tail);
            let part = head.min(end)..end;
            (part.len() < length).then_some((read, part))
        };
        (0..chunk.reads()).filter_map(part).collect()
    }
}

/// One read, followed toward one of its ends.
struct Walk {
    lane: u32,
    mate: bool,
    to_end: bool,
    /// The distances from that end at which it was compared. It went from the last to the first.
    distances: Range<u16>,
    diverged: bool,
}

/// By distance from one end: the reads that got there, and those that diverged there.
struct Profile {
    arrived: Vec<u32>,
    diverged: Vec<u32>,
}

impl Profile {
    fn of<'a>(walks: impl Iterator<Item = &'a Walk>) -> Self {
        let (mut arrived, mut diverged) = (vec![0; FARTHEST], vec![0; FARTHEST]);
        for Walk {
            distances,
            diverged: parted,
            ..
        } in walks
        {
            for count in &mut arrived[distances.start.into()..distances.end.into()] {
                *count += 1;
            }
            diverged[usize::from(distances.start)] += u32::from(*parted);
        }
        Self { arrived, diverged }
    }

    /// How many reads diverged at these distances, and how many chances they had.
    fn totals(&self, distances: Range<usize>) -> (f64, f64) {
        let sum = |counts: &[u32]| {
            counts[distances.clone()]
                .iter()
                .copied()
                .map(f64::from)
                .sum()
        };
        (sum(&self.diverged), f64::max(sum(&self.arrived), 1.0))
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
        let share = |distance| 3.0 * usual + if distance < 2 { LAST_SHARE } else { SHARE };
        let last = (0..length / 2).rfind(|distance| self.spikes(*distance, share(*distance)));
        last.map_or(0, |distance| distance + 1)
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
}

/// The seeds of every `step`-th chunk of each lane.
struct Sample<'a> {
    sampler: Sampler,
    step: usize,
    lanes: &'a [Range<usize>],
    lane_of: &'a [usize],
}

impl Keys for Sample<'_> {
    const FETCH: bool = false;

    fn expected(&self, chunk: &Chunk) -> usize {
        self.sampler.expected(chunk) / self.step
    }

    fn emit(&self, store: &Store, chunk: usize, pass: Pass, sink: impl FnMut(usize, Entry)) {
        if (chunk - self.lanes[self.lane_of[chunk]].start).is_multiple_of(self.step) {
            self.sampler.emit(store, chunk, pass, sink);
        }
    }
}

impl Sample<'_> {
    /// The walks, and each lane's trials of its mates.
    fn walks(&self, store: &Store, control: &Control) -> Result<(Vec<Walk>, Vec<Trials>)> {
        let passes = Pass::within(store, self, SHARE_BYTES + LANE_BYTES * self.lanes.len());
        let visit = |(walks, tried): &mut (Vec<_>, Vec<_>), pileup: &[Entry]| {
            self.follow(store, pileup, walks);
            tried.extend(trial(store, pileup, SEED));
            Ok(())
        };
        let lists = for_each_pileup(store, self, &passes[..1], control, <_>::default, visit)?;
        let mut trials = vec![Trials::default(); self.lanes.len()];
        for (chunk, overlap) in lists.iter().flat_map(|(_, tried)| tried) {
            trials[self.lane_of[*chunk]].add(*overlap);
        }
        Ok((
            lists.into_iter().flat_map(|(walks, _)| walks).collect(),
            trials,
        ))
    }

    fn follow(&self, store: &Store, pileup: &[Entry], walks: &mut Vec<Walk>) {
        let look = |entry: &Entry| {
            let place = store.place(entry.read);
            let window = Window::<4>::new(place, *entry, SEED);
            (place, window, [entry.before(), window.after as usize])
        };
        let guides = [look(&pileup[pileup.len() - 1]), look(&pileup[0])];
        for entry in pileup.iter().step_by(pileup.len().div_ceil(PANEL)) {
            let (place, window, reach) = look(entry);
            for (side, (other, guide, guide_reach)) in guides.iter().enumerate() {
                let margin = GUIDE_MARGIN.min(other.span().len() / 3);
                let (reach, mut columns) = (reach[side], reach[side].min(128));
                if columns == 0 || reach + margin > guide_reach[side] || reach > FARTHEST {
                    continue;
                }
                let differences = window.flank(side).differences(&guide.flank(side));
                let first = differences.trailing_zeros() as usize;
                let mut diverged = false;
                if first < columns {
                    let run = RUN.min(reach - first);
                    diverged = 2 * ((differences >> first) as u8).count_ones() as usize >= run;
                    columns = first + 1;
                }
                walks.push(Walk {
                    lane: self.lane_of[place.number as usize] as u32,
                    mate: place.chunk.paired && place.read % 2 == 1,
                    to_end: (side == 1) != entry.reverse(),
                    distances: (reach - columns) as u16..reach as u16,
                    diverged,
                });
            }
        }
    }
}

/// The clips of each lane. `lane_of` has the lane of every chunk.
pub fn measure(
    store: &Store,
    lanes: &[Range<usize>],
    lane_of: &[usize],
    control: &Control,
) -> Result<Vec<Clips>> {
    let mut sample = Sample {
        sampler: Sampler::new(SEED, RADIUS)?,
        step: store.bases().div_ceil(SAMPLE_BASES).max(1),
        lanes,
        lane_of,
    };
    let (mut walks, mut trials) = sample.walks(store, control)?;
    if sample.step > 1 && walks.len() < ENOUGH_WALKS {
        sample.step = 1;
        (walks, trials) = sample.walks(store, control)?;
    }
    walks.sort_unstable_by_key(|walk| walk.lane);
    let mut clips = vec![Clips::default(); lanes.len()];
    for walks in walks.chunk_by(|a, b| a.lane == b.lane) {
        let lane = walks[0].lane as usize;
        let chunks = &store.chunks()[lanes[lane].clone()];
        let length = usable(chunks).1 as usize;
        let profiles = [false, true].map(|mate| {
            let to = |end| Profile::of(walks.iter().filter(|w| w.mate == mate && w.to_end == end));
            [to(false), to(true)]
        });
        if length <= FARTHEST {
            clips[lane] = Clips {
                bases: profiles
                    .each_ref()
                    .map(|ends| ends.each_ref().map(|end| end.technical(length))),
                fused: !chunks[0].paired && profiles[0].iter().all(|end| end.breaks_midway(length)),
                false_mates: trials[lane].show_false_mates(),
            };
        }
    }
    Ok(clips)
}
