//! Joins pieces across the places where a genome's reads overlap too little, or not at all.
//!
//! An overlap under a k-mer proves little among all sequences. Among the few open ends of one
//! genome it proves more, and with a pair that has a mate on each side a few bases are enough.

use super::mapping::{Inserts, allowed_mismatches};
use super::pieces::{End, Join, Pieces, Span};
use super::sequence::Seq;
use super::walk::MAJORITY;
use crate::counting_sort::counting_sort;
use crate::index::scramble;
use crate::store::{Planes, low_bits};

/// What a mismatch costs an overlap, in which a match earns 1.
const MISMATCH: i32 = 5;
/// The least score of an overlap that a pair spans. It is reached by chance once in 3,000 times.
const LEAST_SCORE: i32 = 6;
const LONGEST_OVERLAP: usize = 150;
/// Without a pair, an overlap must score this much more than the best that random ends would have.
const MARGIN: f64 = 3.0;
/// Such an overlap is found if either piece has its last so many bases right.
const SEED: usize = 11;
/// A seed at more ends than this is a repeat.
const MOST_ENDS: usize = 8;

/// The ends that overlap one other end and no more. Those that a pair spans go first.
pub fn overlaps(pieces: &Pieces, inserts: Inserts) -> Vec<Join> {
    let spanned = |Span { ends, length, .. }| {
        let most = LONGEST_OVERLAP.min((length - inserts.shortest).max(0) as usize);
        let scored = (LEAST_SCORE as usize..=most).map(|n| (score(pieces, ends, n), n));
        let (best, overlap) = scored.max()?;
        (best >= LEAST_SCORE).then_some(Join { ends, overlap })
    };
    let spans = pieces.spans(inserts.longest + SEED as i32);
    let paired: Vec<Join> = spans.into_iter().filter_map(spanned).collect();
    let taken = joins_at_ends(pieces, &paired);
    let free = |end: &End| pieces.is_open(*end) && taken[*end as usize] == 0;
    let mut joins = unpaired(pieces, &pieces.ends().filter(free).collect::<Vec<_>>());
    joins.extend(paired);
    let counts = joins_at_ends(pieces, &joins);
    joins.retain(|join| join.ends.iter().all(|end| counts[*end as usize] == 1));
    // The overlaps at the two ends of a short piece must leave something of it.
    let mut left: Vec<usize> = pieces.all.iter().map(|p| p.bases.all().len()).collect();
    joins.retain(|Join { ends, overlap }| {
        let cost = overlap.div_ceil(2) * if ends[0] ^ 1 == ends[1] { 2 } else { 1 };
        let fits = ends.iter().all(|end| left[*end as usize / 2] > cost);
        for end in ends.iter().filter(|_| fits) {
            left[*end as usize / 2] -= overlap.div_ceil(2);
        }
        fits
    });
    joins
}

fn joins_at_ends(pieces: &Pieces, joins: &[Join]) -> Vec<u32> {
    let mut counts = vec![0; pieces.ends().len()];
    for end in joins.iter().flat_map(|join| join.ends) {
        counts[end as usize] += 1;
    }
    counts
}

/// How well the last `length` bases before two ends agree, when the two face each other.
fn score(pieces: &Pieces, ends: [End; 2], length: usize) -> i32 {
    let (left, right) = (pieces.seq(ends[0]), pieces.seq(ends[1] ^ 1));
    let mismatches = left.last(length).mismatches(right);
    if length >= left.len().min(right.len()) || mismatches > allowed_mismatches(length) {
        return 0;
    }
    length as i32 - (1 + MISMATCH) * mismatches as i32
}

/// The overlaps of up to 64 bases among `ends` that are too good for chance. Reads that overlap by
/// more share a k-mer.
fn unpaired(pieces: &Pieces, ends: &[End]) -> Vec<Join> {
    let least = ((ends.len() as f64).log2() + MARGIN).ceil() as i32;
    let word = |planes: Planes, at: usize| {
        let [purine, strong] = [planes.purine, planes.strong].map(|p| p >> at & low_bits(SEED));
        purine << SEED | strong
    };
    let buckets = (4 * ends.len()).next_power_of_two();
    let bucket = |word: u64| scramble(word) as usize & (buckets - 1);
    let last_word = |seq: Seq| word(seq.last(SEED).window(0), 0);
    let seeds: Vec<_> = ends
        .iter()
        .map(|e| (last_word(pieces.seq(*e)), *e))
        .collect();
    let (seeds, starts) = counting_sort(seeds.iter(), buckets, |seed| (bucket(seed.0), *seed));
    let mut joins = Vec::new();
    for &right in ends {
        let planes = pieces.seq(right ^ 1).window(0);
        for overlap in SEED.max(least as usize)..=64 {
            let wanted = word(planes, overlap - SEED);
            let near = &seeds[starts[bucket(wanted)]..starts[bucket(wanted) + 1]];
            for &(seed, left) in near.iter().filter(|_| near.len() <= MOST_ENDS) {
                let ends = [left.min(right), left.max(right)];
                if seed == wanted && left != right && score(pieces, ends, overlap) >= least {
                    joins.push(Join { ends, overlap });
                }
            }
        }
    }
    joins.sort_unstable();
    joins.dedup();
    joins
}

/// The open ends that at least `fewest` pairs span, where no other way has a claim.
pub fn gaps(pieces: &Pieces, inserts: Inserts, fewest: usize) -> Vec<Join> {
    let mut spans = pieces.spans(inserts.longest);
    spans.retain(|span| span.ends[0] ^ 1 != span.ends[1]);
    let mut ways = vec![Vec::new(); pieces.ends().len()];
    for Span { ends, pairs, .. } in &spans {
        ways[ends[0] as usize].push((ends[1], *pairs));
        ways[ends[1] as usize].push((ends[0], *pairs));
    }
    // Pairs also reach over a short piece, to the one after it.
    let leads = |from: End, to: End| ways[from as usize].iter().any(|way| way.0 == to);
    let skips = |from: End, to: End| ways[from as usize].iter().any(|way| leads(way.0 ^ 1, to));
    let unrivalled = |from: End, to: End, pairs: usize| {
        let rivals = |way: &(End, usize)| way.0 != to && MAJORITY * way.1 > pairs;
        let mut ways = ways[from as usize].iter();
        !ways.any(|way| rivals(way) && !skips(from, way.0))
    };
    let sure = spans.iter().filter(|Span { ends, pairs, .. }| {
        let [one, other] = *ends;
        *pairs >= fewest
            && ends
                .iter()
                .all(|end| ways[*end as usize].len() <= MOST_ENDS)
            && !skips(one, other)
            && unrivalled(one, other, *pairs)
            && unrivalled(other, one, *pairs)
    });
    let join = |span: &Span| Join {
        ends: span.ends,
        overlap: 0,
    };
    sure.map(join).collect()
}
