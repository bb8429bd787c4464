//! Thins the reads of repeats that have very many copies, all a little different.
//!
//! Such copies put a fork at nearly every base of the graph. No walk can tell them apart, and each
//! read costs more the more there are. A few copies' worth of reads still spell what they share.

use super::reads::Reads;
use super::sequence::{Seq, set_bits};
use crate::index::scramble;
use crate::store::low_bits;

/// The words that are counted have this length, and start with AC.
const WORD: usize = 16;
/// The table has a counter for so many bases of the sample: four for each word.
const BASES_A_COUNTER: usize = 4;
/// A word is common from this count on, in reads that cover the genome once. That is 24 copies,
/// since each strand has its own words.
const COMMON: u32 = 12;
/// The reads that hold one are thinned until their common words would have this count.
const KEPT: u32 = 2;
/// A bin is tangled if common words add this much to the mean count. Short of that, walks still
/// cross many of its repeats. No word adds more than the second figure, as a satellite's would.
const TANGLED: u32 = 10;
const MOST_ADDED: u32 = 100;
/// And of the words beside them, one in so many must be rare. Errors do not spoil so many in the
/// reads of a deep plasmid or phage.
const WORDS_A_VARIANT: u32 = 4;
/// The most fragments that tell whether it is.
const WITNESSES: usize = 1000;

/// `reads`, which cover their genome to `depth`, with most of those of tangled repeats emptied.
/// `None` if there are too few of those to matter.
pub fn thinned(reads: &Reads, depth: f64) -> Option<Reads> {
    let counts = Counts::of(reads, (depth.round() as usize).max(1));
    if !counts.show_tangles(reads) {
        return None;
    }
    Some(reads.keeping(|number, read| {
        let words = counts.words(read);
        let draw = scramble(number as u64 / 2) % u64::from(words.sum.max(1));
        words.common == 0 || draw < u64::from(KEPT * words.common)
    }))
}

/// How often each word is in a sample of the reads, with the few that share its counter.
struct Counts(Vec<u16>);

/// The words of one read: all, the common ones, and the sum of their counts.
#[derive(Default)]
struct Words {
    all: u32,
    common: u32,
    sum: u32,
}

impl Counts {
    fn of(reads: &Reads, stride: usize) -> Self {
        let size = reads.bases() / stride / BASES_A_COUNTER + 1;
        let mut counts = vec![0_u16; size];
        for read in every(stride, reads) {
            for_each_counter(read, size, |at| counts[at] = counts[at].saturating_add(1));
        }
        Self(counts)
    }

    fn words(&self, read: Seq) -> Words {
        let mut words = Words::default();
        for_each_counter(read, self.0.len(), |at| {
            let count = u32::from(self.0[at]);
            words.all += 1;
            words.common += u32::from(count >= COMMON);
            words.sum += count * u32::from(count >= COMMON);
        });
        words
    }

    fn show_tangles(&self, reads: &Reads) -> bool {
        let (mut all, mut added, mut beside, mut rare) = (0, 0, 0, 0);
        for read in every(reads.fragments() / WITNESSES + 1, reads) {
            let words = self.words(read);
            all += u64::from(words.all);
            added += u64::from(words.sum.min(MOST_ADDED * words.common));
            if words.common > 0 {
                (beside, rare) = (beside + words.all, rare + words.all - words.common);
            }
        }
        added > u64::from(TANGLED) * all && WORDS_A_VARIANT * rare > beside
    }
}

fn every(stride: usize, reads: &Reads) -> impl Iterator<Item = Seq<'_>> {
    let fragments = (0..reads.fragments()).step_by(stride);
    fragments.flat_map(|fragment| reads.pair(fragment))
}

/// Calls `visit` with each word's place among `size` counters.
#[inline(always)]
fn for_each_counter(read: Seq, size: usize, mut visit: impl FnMut(usize)) {
    let count = (read.len() + 1).saturating_sub(WORD);
    for first in (0..count).step_by(64 - WORD) {
        let planes = read.window(first);
        let (purine, strong) = (planes.purine, planes.strong);
        let starts = purine & !strong & (!purine & strong) >> 1;
        for at in set_bits([starts & low_bits((count - first).min(64 - WORD))]) {
            let word = (purine >> at & low_bits(WORD)) << WORD | strong >> at & low_bits(WORD);
            visit((((scramble(word) >> 32) * size as u64) >> 32) as usize);
        }
    }
}
