//! Threads reads into a set of k-mers, many at a time.
//!
//! Reads are followed through the set in parallel. The stretches that it lacks are then spelled in
//! the reads' order, so the text is the same on any schedule.

use std::ops::Range;

use rayon::prelude::*;

use super::kmers::{Found, K, Kmer, Kmers, Run};
use super::sequence::Seq;
use crate::error::Result;
use crate::simd::{apply, kernel};

/// The reads of one task.
const GRAIN: usize = 128;
/// A wave has a base for so many k-mers of the graph to be. Few of its reads overlap then.
const KMERS_A_BASE: usize = 16;
/// How many reads ahead the first k-mer is fetched.
const LOOKAHEAD: usize = 4;

/// The runs of one task's reads.
#[derive(Default)]
struct Followed<'a> {
    runs: Vec<Run>,
    /// The stretches that seem new, each with its place in `runs`.
    new: Vec<(usize, Seq<'a>)>,
}

/// How many reads of `length` bases to give [`thread`] at once.
pub fn wave(kmers: &Kmers, length: usize) -> usize {
    (kmers.room() / KMERS_A_BASE / length.max(K)).clamp(GRAIN / 4, GRAIN << 8)
}

/// Adds the k-mers of `reads` to the set, and their paths through its text to `runs`.
pub fn thread(kmers: &mut Kmers, reads: &[Seq], runs: &mut Vec<Run>) -> Result<()> {
    let tasks = reads.par_chunks(GRAIN);
    let mut tasks: Vec<Followed> = tasks.map(|some| follow_all(kmers, some)).collect();
    let first = kmers.text.end();
    for task in &mut tasks {
        for (number, part) in &task.new {
            task.runs[*number].start = kmers.append(*part)?;
        }
    }
    kmers.settle(first);
    let mended: Vec<_> = tasks.par_iter().map(|task| mend(kmers, task)).collect();
    for some in mended {
        runs.extend(some);
    }
    Ok(())
}

#[inline(always)]
fn run(positions: Range<usize>, reverse: bool, joined: bool) -> Run {
    Run {
        start: positions.start as u32,
        kmers: positions.len() as u16,
        reverse,
        joined,
    }
}

#[apply(kernel)]
fn follow_all<'a>(kmers: &Kmers, reads: &[Seq<'a>]) -> Followed<'a> {
    let mut followed = Followed::default();
    for (number, read) in reads.iter().enumerate() {
        if let Some(later) = reads.get(number + LOOKAHEAD) {
            kmers.fetch(Kmer::at(*later, 0));
        }
        followed.add(kmers, *read);
    }
    followed
}

impl<'a> Followed<'a> {
    #[inline(always)]
    fn add(&mut self, kmers: &Kmers, read: Seq<'a>) {
        // The k-mers before `done` have their runs.
        let (mut done, mut at, end) = (0, 0, (read.len() + 1).saturating_sub(K));
        while done < end {
            if let Some(found) = kmers.find(Kmer::at(read, at)) {
                let on = kmers.follow(read.skip(at), found);
                let mut positions = on.clone();
                if at > done {
                    let reverse = !found.reverse;
                    let before = read.slice(done..at + K).turned(true);
                    let back = kmers.follow(before, Found { reverse, ..found });
                    positions = on.start.min(back.start)..on.end.max(back.end);
                    self.add_new(read, done..at + 1 - back.len());
                }
                done = at + on.len();
                let joined = done > positions.len();
                self.runs.push(run(positions, found.reverse, joined));
                at = done;
            } else if at + 1 < end {
                // One wrong base spoils this many k-mers.
                at = (at + K).min(end - 1);
            } else {
                self.add_new(read, done..end);
                done = end;
            }
        }
    }

    #[inline(always)]
    fn add_new(&mut self, read: Seq<'a>, kmers: Range<usize>) {
        let part = read.slice(kmers.start..kmers.end + K - 1);
        self.new.push((self.runs.len(), part));
        self.runs.push(run(0..kmers.len(), false, kmers.start > 0));
    }
}

/// A task's runs, with each stretch followed again that was not all new after all.
#[apply(kernel)]
fn mend(kmers: &Kmers, task: &Followed) -> Vec<Run> {
    let (mut runs, mut copied) = (Vec::with_capacity(2 * task.runs.len()), 0);
    for &(number, part) in &task.new {
        let (positions, joined) = (task.runs[number].positions(), task.runs[number].joined);
        if kmers.starts.run_up(positions.start, positions.len()) == positions.len() {
            continue;
        }
        runs.extend(&task.runs[copied..number]);
        copied = number + 1;
        let mut at = 0;
        while at < positions.len() {
            let found = kmers.find(Kmer::at(part, at)).expect("it was just added");
            let on = kmers.follow(part.skip(at), found);
            runs.push(run(on.clone(), found.reverse, joined || at > 0));
            at += on.len();
        }
    }
    runs.extend(&task.runs[copied..]);
    runs
}
