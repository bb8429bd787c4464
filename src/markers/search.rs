//! From seeds to alignments, over every frame of every contig.

use std::ops::Range;

use rayon::prelude::*;

use super::BIT;
use super::align::{Alignment, viterbi};
use super::frames::{CodonScores, Frame, MARGIN, STOP, Strand};
use super::profiles::Profiles;
use super::seeds::{Seeds, WORD};
use crate::cache::prefetch;
use crate::control::Control;
use crate::error::{Error, Result};

/// A seed is extended if, with the better of nothing and this many residues on each side, it scores
/// `FLANKED`.
const FLANK: usize = 6;
const FLANKED: i32 = 15 * BIT;
/// An extension without gaps stops this far below its best score, and must reach `UNGAPPED`.
const DROP: i32 = 12 * BIT;
const UNGAPPED: i32 = 24 * BIT;
/// Short of `GAPPED`, gaps are first tried within this many columns of the seed, and must reach it.
const NEARBY: usize = 40;
const GAPPED: i32 = 27 * BIT;
/// The residues whose seeds are listed together.
const BLOCK: usize = 512;

/// A stretch of a contig that codes for a part of a profile.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hit {
    pub contig: usize,
    pub profile: usize,
    pub score: i32,
    /// Counted from the profile's first.
    pub columns: Range<usize>,
    pub reverse: bool,
    /// The bases of the gene's strand up to the end of the alignment.
    pub end: usize,
}

pub struct Searcher {
    profiles: Profiles,
    seeds: Seeds,
    codons: Vec<CodonScores>,
}

impl Searcher {
    /// Takes the least score of a seed for each profile, and codons' scores for equal ranges of G+C.
    pub fn new(profiles: Profiles, thresholds: &[i32], codons: Vec<CodonScores>) -> Result<Self> {
        if thresholds.len() != profiles.count() || codons.is_empty() {
            return Err(Error::Input(
                "expected a threshold for each profile, and scores for the codons".into(),
            ));
        }
        Ok(Self {
            seeds: Seeds::new(&profiles, thresholds),
            profiles,
            codons,
        })
    }

    /// The hits, by contig, strand, frame and place.
    pub fn search(&self, contigs: &[&[u8]], control: &Control) -> Result<Vec<Hit>> {
        control.expect(contigs.iter().map(|contig| 6 * contig.len() as u64).sum());
        let on_strand = |task: usize| {
            let (contig, reverse) = (task / 2, task % 2 == 1);
            let strand = Strand::new(contigs[contig], reverse);
            let codons = &self.codons[strand.gc_class(self.codons.len())];
            let mut hits = Vec::new();
            for offset in 0..3 {
                for (profile, found) in self.scan(&strand.frame(offset, codons)) {
                    let first = self.profiles.columns(profile).start;
                    hits.push(Hit {
                        contig,
                        profile,
                        score: found.score,
                        columns: found.columns.start - first..found.columns.end - first,
                        reverse,
                        end: offset + 3 * (found.end - MARGIN),
                    });
                }
                control.advance(contigs[contig].len() as u64)?;
            }
            Ok(hits)
        };
        let hits = (0..2 * contigs.len()).into_par_iter().map(on_strand);
        Ok(hits.collect::<Result<Vec<_>>>()?.concat())
    }

    fn scan(&self, frame: &Frame) -> Vec<(usize, Alignment)> {
        let residues = &frame.residues[..];
        let mut found = Vec::new();
        // Each profile has been tried on the residues before this one.
        let mut tried = vec![0; self.profiles.count()];
        for (at, column) in self.promising_seeds(frame) {
            let profile = self.profiles.profile_of(column);
            let columns = self.profiles.columns(profile);
            if at < tried[profile] {
                continue;
            }
            let ungapped = self.ungapped(residues, at, &columns, column);
            if ungapped < UNGAPPED {
                continue;
            }
            let near =
                column.saturating_sub(NEARBY).max(columns.start)..columns.end.min(column + NEARBY);
            let first = (ungapped < GAPPED).then(|| self.gapped(residues, at, near, column));
            let failed = first.filter(|alignment| alignment.score < GAPPED);
            let alignment = failed.unwrap_or_else(|| self.gapped(residues, at, columns, column));
            tried[profile] = alignment.end.max(at + NEARBY);
            if alignment.score >= GAPPED {
                found.push((profile, alignment));
            }
        }
        found
    }

    /// The residue and the column of each seed that its flanks bear out.
    ///
    /// Each step is a loop of its own over a block, so that its waits for memory overlap.
    fn promising_seeds(&self, frame: &Frame) -> Vec<(usize, usize)> {
        let (residues, end) = (&frame.residues[..], frame.residues.len() - MARGIN);
        let (mut lists, mut seeds, mut kept) = (Vec::new(), Vec::new(), Vec::new());
        for start in (MARGIN..end).step_by(BLOCK) {
            let coding = (start..end.min(start + BLOCK)).filter(|at| frame.is_coding(*at));
            lists.extend(coding.map(|at| {
                let columns = self.seeds.columns(&residues[at..at + WORD]);
                prefetch(columns, 0);
                (at, columns)
            }));
            for (at, columns) in lists.drain(..) {
                seeds.extend(columns.iter().map(|column| (at, *column as usize)));
            }
            kept.extend(seeds.drain(..).filter(|(at, column)| {
                let window = residues[at - FLANK..].first_chunk().expect("in the margin");
                self.flanked(window, *column) >= FLANKED
            }));
        }
        kept
    }

    #[inline(always)]
    fn flanked(&self, window: &[u8; WORD + 2 * FLANK], column: usize) -> i32 {
        let scores = &self.profiles.by_column[column - FLANK..][..window.len()];
        let sum = |part: Range<usize>| -> i32 {
            part.map(|i| i32::from(scores[i][window[i] as usize])).sum()
        };
        sum(0..FLANK).max(0) + sum(FLANK..FLANK + WORD) + sum(FLANK + WORD..window.len()).max(0)
    }

    /// The best score along the diagonal on which residue `at` is in `column`.
    fn ungapped(&self, residues: &[u8], at: usize, columns: &Range<usize>, column: usize) -> i32 {
        let scores = &self.profiles.by_column;
        let score = |(row, residue): (&[i8; _], &u8)| i32::from(row[*residue as usize]);
        let before = scores[columns.start..column].iter().rev();
        let after = scores[column..columns.end].iter();
        best_prefix(before.zip(residues[..at].iter().rev()).map(score))
            + best_prefix(after.zip(&residues[at..]).map(score))
    }

    /// Aligns to `columns` the residues around the seed that could reach them before a stop.
    fn gapped(&self, residues: &[u8], at: usize, columns: Range<usize>, seed: usize) -> Alignment {
        // Leaves room for insertions.
        let reach = |columns: usize| columns + columns / 3;
        let open = |residue: &&u8| **residue != STOP;
        let before = residues[..at]
            .iter()
            .rev()
            .take(reach(seed - columns.start));
        let after = residues[at..].iter().take(reach(columns.end - seed));
        let start = at - before.take_while(open).count();
        let end = at + after.take_while(open).count();
        let mut alignment = viterbi(&self.profiles, columns, &residues[start..end]);
        alignment.end += start;
        alignment
    }
}

fn best_prefix(scores: impl Iterator<Item = i32>) -> i32 {
    let (mut sum, mut best) = (0, 0);
    for score in scores {
        sum += score;
        best = best.max(sum);
        if sum < best - DROP {
            break;
        }
    }
    best
}
