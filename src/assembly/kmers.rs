//! A set of k-mers, held as the text that spells each of them once.
//!
//! The table keeps only positions in the text. A read that is found there is followed 64 bases at
//! a time, so most of its k-mers are never hashed, and unitigs need no walk through the table.

use std::mem::{replace, take};
use std::ops::Range;

use rayon::prelude::*;
use wide::u32x8;

use super::bits::Bits;
use super::sequence::{Bases, Seq, set_bits};
use crate::cache::prefetch;
use crate::error::{Error, Result};
use crate::simd::{apply, kernel};
use crate::store::{Planes, low_bits};

/// The bases in a k-mer. Few, so that thin and short reads overlap by one: reads and mates, not a
/// longer k-mer, cross the repeats. It is odd, so no k-mer is its own reverse complement.
pub const K: usize = 25;
/// The k-mers that one window is sure to hold.
const BATCH: usize = 32;
/// The k-mers whose slots are being fetched at any time.
const WAITING: usize = 32;
/// A task that enters k-mers is worth starting for this many positions, up to so many tasks.
const GRAIN: usize = 1 << 14;
const MOST_TASKS: usize = 8;
/// The table starts with this many slots for each k-mer expected.
const ROOM: usize = 2;
/// The table grows once this percentage of its slots is taken.
const FULL: usize = 72;

/// Both strands of a k-mer, each with its two planes in the halves of a word.
#[derive(Clone, Copy, Default)]
pub struct Kmer {
    forward: u64,
    reverse: u64,
    /// The same for both strands.
    pub hash: u64,
}

impl Kmer {
    #[inline(always)]
    fn word(planes: Planes, shift: usize) -> u64 {
        let whole = (1 << K) - 1;
        (planes.purine >> shift & whole) | (planes.strong >> shift & whole) << 32
    }

    #[inline(always)]
    fn of(forward: u64, reverse: u64) -> Self {
        let mixed = forward.min(reverse).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        Self {
            forward,
            reverse,
            hash: (mixed ^ mixed >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93),
        }
    }

    /// The bases that start `shift` into `planes`.
    #[inline(always)]
    pub fn new(planes: Planes, shift: usize) -> Self {
        let forward = Self::word(planes, shift);
        let mirrored = (forward.reverse_bits() >> (32 - K)).rotate_left(32);
        Self::of(forward, mirrored ^ ((1 << K) - 1))
    }

    /// The one that starts `at` bases into `seq`.
    #[inline(always)]
    pub fn at(seq: Seq, at: usize) -> Self {
        Self::new(seq.window(at), 0)
    }

    /// The hashes of those at the first [`BATCH`] places of `planes`.
    #[inline(always)]
    fn hash_batch(planes: Planes, hashes: &mut [u64; BATCH]) {
        let turned = planes.reverse_complement();
        for (shift, hash) in hashes.iter_mut().enumerate() {
            let reverse = Self::word(turned, 64 - K - shift);
            *hash = Self::of(Self::word(planes, shift), reverse).hash;
        }
    }

    /// Whether it is the strand that [`Self::hash`] does not stand for.
    pub fn is_reverse(self) -> bool {
        self.reverse < self.forward
    }
}

/// Where a k-mer starts in the text, and whether the text has its reverse complement.
#[derive(Clone, Copy)]
pub struct Found {
    pub position: usize,
    pub reverse: bool,
}

/// Consecutive k-mers of a read that are consecutive in the text too.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// The lowest position.
    pub start: u32,
    pub kmers: u16,
    pub reverse: bool,
    /// Whether it follows the run before it in one read.
    pub joined: bool,
}

impl Run {
    #[inline(always)]
    pub fn positions(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.kmers as usize
    }
}

/// Slots that are filled from the front and compared at once, so that no branch waits on one.
/// Each is zero, or a position under `position_mask` and some bits of its k-mer's hash above it.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Bucket([u32; SLOTS]);

const SLOTS: usize = 8;

impl Bucket {
    /// The slots that are taken, and a mask of those that have the hash bits of `entry`.
    #[inline(always)]
    fn compare(&self, entry: u32, position_mask: u32) -> (usize, u32) {
        let (slots, zero) = (u32x8::from_array(self.0), u32x8::splat(0));
        let free = slots.simd_eq(zero).to_bitmask();
        let differences = (slots ^ u32x8::splat(entry)) & u32x8::splat(!position_mask);
        let taken = (free | 1 << SLOTS).trailing_zeros() as usize;
        (taken, differences.simd_eq(zero).to_bitmask() & !free)
    }
}

pub struct Kmers {
    pub text: Bases,
    /// The positions at which a k-mer of the set starts.
    pub starts: Bits,
    buckets: Vec<Bucket>,
    position_mask: u32,
    count: usize,
}

impl Kmers {
    /// The k-mers at `starts`, which must all differ, with room for about `more` others.
    pub fn new(text: Bases, starts: Bits, more: usize) -> Self {
        let count = starts.0.iter().map(|w| w.count_ones() as usize).sum();
        let mut kmers = Self {
            text,
            starts,
            buckets: Vec::new(),
            position_mask: 0,
            count,
        };
        kmers.index(more, 2 * more);
        kmers
    }

    /// Builds the table anew. Which slot a k-mer gets depends on the threads, but no answer does.
    fn index(&mut self, more_kmers: usize, more_text: usize) {
        self.buckets = Vec::new();
        self.buckets = vec![Bucket::default(); ROOM * (self.count + more_kmers) / SLOTS + 1];
        let bits = (self.text.end() + more_text).ilog2() as usize + 1;
        self.position_mask = low_bits(bits.min(32)) as u32;
        self.enter(0);
    }

    /// Enters the k-mers from position `first` on. Of equal ones, only the first stays in the set.
    ///
    /// Each task hashes them all and keeps those of its own buckets, which costs far less than
    /// sharing buckets through locked instructions.
    fn enter(&mut self, first: usize) {
        let most = rayon::current_num_threads().min(MOST_TASKS);
        let tasks = ((self.text.end() - first) / GRAIN).clamp(1, most);
        let mut buckets = take(&mut self.buckets);
        let (all, each) = (buckets.len(), buckets.len().div_ceil(tasks));
        let task = |(task, own)| enter_within(self, first, own, task * each, all);
        let left: Vec<_> = buckets.par_chunks_mut(each).enumerate().map(task).collect();
        self.buckets = buckets;
        for position in left.into_iter().flatten() {
            let kmer = self.at(position);
            match self.seek(kmer) {
                Ok(_) => {
                    self.starts.remove(position);
                    self.count -= 1;
                }
                Err((bucket, slot)) => {
                    self.buckets[bucket].0[slot] = self.entry(kmer.hash, position);
                }
            }
        }
    }

    #[inline(always)]
    fn at(&self, position: usize) -> Kmer {
        Kmer::at(self.text.get(position..position + K), 0)
    }

    /// Gives a k-mer the first free slot of `buckets`, unless there is none or it has one already.
    #[inline(always)]
    fn claim(&self, buckets: &mut [Bucket], entry: u32) -> bool {
        for bucket in buckets {
            let (taken, alike) = bucket.compare(entry, self.position_mask);
            let kmer = || self.at((entry & self.position_mask) as usize);
            if alike != 0 && self.among(bucket, alike, kmer()).is_some() {
                break;
            }
            if let Some(slot) = bucket.0.get_mut(taken) {
                *slot = entry;
                return true;
            }
        }
        false
    }

    #[inline(always)]
    fn entry(&self, hash: u64, position: usize) -> u32 {
        hash as u32 & !self.position_mask | position as u32
    }

    /// Starts loading what [`Self::find`] will need.
    #[inline(always)]
    pub fn fetch(&self, kmer: Kmer) {
        prefetch(&self.buckets, home(kmer.hash, self.buckets.len()));
    }

    /// Where the k-mer is, if one of the slots in the mask `alike` is its own.
    #[inline(always)]
    fn among(&self, bucket: &Bucket, mut alike: u32, kmer: Kmer) -> Option<Found> {
        while alike != 0 {
            let entry = bucket.0[alike.trailing_zeros() as usize % SLOTS];
            let position = (entry & self.position_mask) as usize;
            let word = Kmer::word(self.text.get(position..position + K).window(0), 0);
            let reverse = word != kmer.forward;
            if !reverse || word == kmer.reverse {
                return Some(Found { position, reverse });
            }
            alike &= alike - 1;
        }
        None
    }

    /// Where the k-mer is, or else the bucket and the slot that are free for it.
    #[inline(always)]
    fn seek(&self, kmer: Kmer) -> std::result::Result<Found, (usize, usize)> {
        let mut number = home(kmer.hash, self.buckets.len());
        loop {
            let bucket = &self.buckets[number];
            let (taken, alike) = bucket.compare(self.entry(kmer.hash, 0), self.position_mask);
            if let Some(found) = self.among(bucket, alike, kmer) {
                return Ok(found);
            }
            if taken < SLOTS {
                return Err((number, taken));
            }
            number = (number + 1) % self.buckets.len();
        }
    }

    #[inline(always)]
    pub fn find(&self, kmer: Kmer) -> Option<Found> {
        self.seek(kmer).ok()
    }

    /// The run that starts with the first k-mer of `read`, which is `found`.
    #[inline(always)]
    pub fn follow(&self, read: Seq, found: Found) -> Range<usize> {
        let Found { position, reverse } = found;
        let (rest, most) = (read.skip(K), read.len() + 1 - K);
        if reverse {
            let first = position + 1 - self.starts.run_down(position, most);
            let text = self.text.get(first..position).turned(true);
            position - rest.common_prefix(text)..position + 1
        } else {
            let end = position + self.starts.run_up(position, most);
            let text = self.text.get(position + K..end + K - 1);
            position..position + 1 + rest.common_prefix(text)
        }
    }

    /// Spells `part` at the end of the text, and returns where. [`Self::settle`] must follow.
    pub fn append(&mut self, part: Seq) -> Result<u32> {
        let (start, kmers) = (self.text.end(), part.len() + 1 - K);
        if start + part.len() > u32::MAX as usize {
            return Err(Error::Limit("a bin is too large to assemble".into()));
        }
        self.text.push(part);
        self.starts.grow(self.text.end());
        self.starts.add_all(start..start + kmers);
        self.count += kmers;
        Ok(start as u32)
    }

    /// Takes into the set what was appended from position `first` on.
    pub fn settle(&mut self, first: usize) {
        let full = 100 * self.count > FULL * SLOTS * self.buckets.len();
        if full || self.text.end() > self.position_mask as usize {
            self.index(self.count / 4, 0);
        } else {
            self.enter(first);
        }
    }

    /// About how many k-mers the table was made for.
    pub fn room(&self) -> usize {
        SLOTS * self.buckets.len() / ROOM
    }
}

#[inline(always)]
fn home(hash: u64, buckets: usize) -> usize {
    (((hash >> 32) * u64::from(buckets as u32)) >> 32) as usize
}

/// Enters the k-mers from position `first` on whose homes are `own`: those of `all` buckets from
/// `skipped` on. Returns, in order, the positions of those that got no slot there.
#[apply(kernel)]
fn enter_within(
    kmers: &Kmers,
    first: usize,
    own: &mut [Bucket],
    skipped: usize,
    all: usize,
) -> Vec<usize> {
    let (mut hashes, mut homes, mut left) = ([0; BATCH], [0; BATCH], Vec::new());
    let (mut waiting, mut count) = ([(0, 0); WAITING], 0);
    let position_of = |entry: u32| (entry & kmers.position_mask) as usize;
    for position in (first / BATCH * BATCH..kmers.text.end()).step_by(BATCH) {
        let word = kmers.starts.0[position / 64] >> (position % 64);
        let marks = word & low_bits(BATCH) & !low_bits(first.saturating_sub(position));
        if marks == 0 {
            continue;
        }
        let planes = kmers.text.get(position..position + 64).window(0);
        Kmer::hash_batch(planes, &mut hashes);
        let mut inside = 0;
        for at in 0..BATCH {
            homes[at] = home(hashes[at], all).wrapping_sub(skipped) as u32;
            inside |= u64::from(homes[at] < own.len() as u32) << at;
        }
        for at in set_bits([marks & inside]).map(|at| at % BATCH) {
            prefetch(own, homes[at] as usize);
            let next = (homes[at], kmers.entry(hashes[at], position + at));
            let (home, entry) = replace(&mut waiting[count % WAITING], next);
            if count >= WAITING && !kmers.claim(&mut own[home as usize..], entry) {
                left.push(position_of(entry));
            }
            count += 1;
        }
    }
    for number in count.saturating_sub(WAITING)..count {
        let (home, entry) = waiting[number % WAITING];
        if !kmers.claim(&mut own[home as usize..], entry) {
            left.push(position_of(entry));
        }
    }
    left
}
