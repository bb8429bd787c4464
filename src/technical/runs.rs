//! Finds the runs of one base, of any length, that start or end a lane's reads: poly-T from an
//! oligo-dT primer, or the tail that a polymerase or a terminal transferase adds.
//!
//! Such runs match each other, so pileups cannot tell them. But a genome's are as common in the
//! middle of a read as at its ends.

use crate::store::{Chunk, Kept, Planes, low_bits};

/// The reads looked at: the first so many of a few chunks.
const READS: usize = 2048;
const PLACES: usize = 8;
/// Runs are counted from this length on.
const COUNTED: usize = 12;
/// A lane has runs if so many reads do, this share of them, and so many times those with one inside.
const FEWEST: usize = 24;
const SHARE: f64 = 0.003;
const EXCESS: usize = 6;
/// What another base costs where the run's own earns 1, and the least score of a run that is cut.
const PENALTY: i32 = 4;
const LEAST_SCORE: i32 = 5;

/// A base that is repeated at one end of reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub letter: u8,
    pub leading: bool,
}

impl Run {
    /// How far it goes in `read`, through a few errors.
    fn length(self, chunk: &Chunk, read: usize) -> usize {
        let span = chunk.span(read);
        let (mut score, mut best, mut length) = (0, LEAST_SCORE - 1, 0);
        for at in 0..span.len() {
            let position = if self.leading {
                span.start + at
            } else {
                span.end - 1 - at
            };
            let own = chunk.planes(position).letter(0) == self.letter;
            score += if own { 1 } else { -PENALTY };
            if score > best {
                (best, length) = (score, at + 1);
            } else if score < best - 4 * PENALTY {
                break;
            }
        }
        length
    }
}

/// The runs in the chunks of one lane.
pub fn learn(chunks: &[Chunk]) -> Vec<Run> {
    // By letter: the runs at the start, at the end and in the middle.
    let (mut counts, mut reads) = ([[0; 3]; 256], 0_u32);
    for chunk in chunks.iter().step_by(chunks.len().div_ceil(PLACES).max(1)) {
        let spans = (0..chunk.reads().min(READS)).map(|read| chunk.span(read));
        for span in spans.filter(|span| span.len() >= 3 * COUNTED) {
            let last = span.end - COUNTED;
            reads += 1;
            for (place, at) in (0..).zip([span.start, last, span.start.midpoint(last)]) {
                let planes = chunk.planes(at);
                if is_plain(planes) && chunk.unknown(at) & low_bits(COUNTED) == 0 {
                    counts[usize::from(planes.letter(0))][place] += 1;
                }
            }
        }
    }
    let is_common = |run: &Run| {
        let counts = counts[usize::from(run.letter)];
        let count: usize = counts[usize::from(!run.leading)];
        count >= FEWEST.max(EXCESS * counts[2]) && count as f64 >= SHARE * f64::from(reads)
    };
    let ends = |letter: &u8| {
        [true, false].map(|leading| Run {
            letter: *letter,
            leading,
        })
    };
    b"ACGT".iter().flat_map(ends).filter(is_common).collect()
}

fn is_plain(planes: Planes) -> bool {
    let plain = |bits: u64| (bits ^ bits >> 1) & low_bits(COUNTED - 1) == 0;
    plain(planes.purine) && plain(planes.strong)
}

/// What `runs` leave of the reads that hold any.
pub fn kept(runs: &[Run], chunk: &Chunk) -> Kept {
    if runs.is_empty() {
        return Kept::new();
    }
    let part = |read: usize| {
        let [head, tail] = [true, false].map(|leading| {
            let here = runs.iter().filter(|run| run.leading == leading);
            here.map(|run| run.length(chunk, read)).max().unwrap_or(0)
        });
        let end = chunk.span(read).len() - tail;
        (head + tail > 0).then_some((read, head.min(end)..end))
    };
    (0..chunk.reads()).filter_map(part).collect()
}
