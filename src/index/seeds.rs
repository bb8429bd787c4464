//! Makes the entries of the seeds that are kept.
//!
//! A pass keeps about one seed of a read, at places that no branch could predict. So the seeds of a
//! batch of reads are listed first, and each later step is a plain loop over all of them.

use std::array::from_fn;
use std::hint::select_unpredictable as select;

use bytemuck::{Zeroable, cast};

use super::syncmers::Syncmers;
use super::{Entry, PARTITIONS, Sampler};
use crate::cache::{first, prefetch};
use crate::simd::{apply, kernel};
use crate::store::{Chunk, low_bits};

/// The reads of a batch.
const BATCH: usize = 128;

/// Gives `sink` the partition and the entry of each seed that `syncmers` keep, in order.
#[apply(kernel)]
pub fn emit_seeds<F: FnMut(usize, Entry)>(
    chunk: &Chunk,
    first_read: u32,
    sampler: Sampler,
    syncmers: &Syncmers,
    sink: &mut F,
) {
    let (length, plenty) = (sampler.length(), sampler.plenty());
    let mut unknown = chunk.unknown_positions().peekable();
    let (mut starts, mut stretches) = ([0; BATCH + 1], Vec::new());
    let (mut words, mut places) = ([Vec::new(), Vec::new()], Vec::new());
    for batch in (0..chunk.reads()).step_by(BATCH) {
        let reads = BATCH.min(chunk.reads() - batch);
        chunk.starts(batch, &mut starts[..=reads]);
        for block in (starts[0] as usize / 64..=starts[reads] as usize / 64).step_by(4) {
            prefetch(chunk.blocks(), block);
        }
        let mut flawed = [false; BATCH];
        while let Some(position) = unknown.next_if(|next| *next < starts[reads] as usize) {
            flawed[starts[1..reads].partition_point(|start| *start as usize <= position)] = true;
        }
        let (stretches, count) = list(&syncmers.kept, &starts[..=reads], length, &mut stretches);
        let [keys, rests] = &mut words;
        let mut seeds = Seeds {
            words: [first(keys, count), first(rests, count)],
            places: first(&mut places, count),
        };
        seeds.find(chunk, &starts, stretches, length, syncmers);
        seeds.encode(first_read + batch as u32, length, plenty);
        let [keys, rests] = seeds.words;
        for ((key, rest), [offset, _, read, _]) in keys.iter().zip(&*rests).zip(&*seeds.places) {
            let (read, mut entry) = (usize::from(*read) % BATCH, Entry::of(*key, *rest as u32));
            if flawed[read] {
                let position = starts[read] as usize + usize::from(*offset);
                if chunk.unknown(position) & low_bits(length) != 0 {
                    continue;
                }
                entry = entry.marked(true, false);
            }
            sink((rest >> 32) as usize % PARTITIONS, entry);
        }
    }
}

/// Up to 64 places for a seed in one read, from `offset` on, with a bit for each seed that is kept.
#[derive(Clone, Copy, Zeroable)]
struct Stretch {
    hits: u64,
    read: u32,
    offset: u32,
}

/// The stretches with any seed kept, of the reads between `starts`, and the number of those seeds.
/// One more stretch follows, which means nothing.
#[inline(always)]
fn list<'a>(
    kept: &[u64],
    starts: &[u32],
    length: usize,
    stretches: &'a mut Vec<Stretch>,
) -> (&'a [Stretch], usize) {
    let most = (starts[starts.len() - 1] - starts[0]) as usize / 64 + starts.len();
    let (stretches, mut count, mut seeds) = (first(stretches, most), 0, 0);
    for (span, read) in starts.windows(2).zip(0..) {
        let middle = span[0] as usize + length / 2;
        let places = ((span[1] - span[0]) as usize + 1).saturating_sub(length);
        let mut done = 0;
        while done < places {
            let words = &kept[(middle + done) / 64..][..2];
            let both = u128::from(words[1]) << 64 | u128::from(words[0]);
            let hits = (both >> (middle % 64)) as u64 & low_bits(places - done);
            let offset = done as u32;
            stretches[count] = Stretch { hits, read, offset };
            count += usize::from(hits != 0);
            seeds += hits.count_ones() as usize;
            done += 64;
        }
    }
    (&stretches[..=count], seeds)
}

/// The seeds of a batch, with a list for each field.
struct Seeds<'a> {
    /// At first a seed's two planes. Then its [`Entry::word`], and its partition above its read.
    words: [&'a mut [u64]; 2],
    /// The bases before it and after it as stored, its read within the batch, and 1 if it is the
    /// first, third or another odd one of that read's seeds in all passes.
    places: &'a mut [[u16; 4]],
}

impl Seeds<'_> {
    #[inline(always)]
    fn find(
        &mut self,
        chunk: &Chunk,
        starts: &[u32; BATCH + 1],
        stretches: &[Stretch],
        length: usize,
        syncmers: &Syncmers,
    ) {
        let (mut stretch, mut hits) = (0, stretches[0].hits);
        let [purines, strongs] = &mut self.words;
        let planes = purines.iter_mut().zip(&mut **strongs);
        for ((purine, strong), place) in planes.zip(&mut *self.places) {
            let Stretch { read, offset, .. } = stretches[stretch];
            let (read, offset) = (read as usize % BATCH, offset + hits.trailing_zeros());
            hits &= hits.wrapping_sub(1);
            stretch += usize::from(hits == 0);
            hits = select(hits == 0, stretches[stretch].hits, hits);
            let (start, position) = (starts[read] as usize, (starts[read] + offset) as usize);
            let planes = chunk.planes(position);
            (*purine, *strong) = (planes.purine, planes.strong);
            let after = starts[read + 1] as usize - position - length;
            let turn = syncmers.odd(position + length / 2) ^ syncmers.odd(start + length / 2 - 1);
            *place = [offset as u16, after as u16, read as u16, turn.into()];
        }
    }

    #[inline(always)]
    fn encode(&mut self, first_read: u32, length: usize, plenty: usize) {
        let ([keys, rests], whole) = (&mut self.words, low_bits(length));
        for ((key, rest), place) in keys.iter_mut().zip(&mut **rests).zip(&*self.places) {
            let place = cast::<_, u64>(*place);
            let [offset, after, read, turn] = from_fn(|i| place >> (16 * i) & 0xffff);
            let (purine, strong) = (*key, *rest & whole);
            // A seed's own strand is the one with a pyrimidine in the middle.
            let reverse = purine >> (length / 2) & 1 == 1;
            let forward = (purine & whole) | strong << length;
            let turned = (strong | (!purine & whole) << length).reverse_bits() >> (64 - 2 * length);
            let before = select(reverse, after, offset) as usize;
            let (partition, entry) =
                Entry::new(select(reverse, turned, forward), 0, before, reverse);
            let read = u64::from(first_read) + read;
            // Every other read starts with a spare seed, so that just half of all are.
            let spare = (turn ^ read ^ read >> 1) & u64::from(offset + after + 1 >= plenty as u64);
            *key = entry.marked(false, spare == 1).word();
            *rest = (partition as u64) << 32 | read;
        }
    }
}
