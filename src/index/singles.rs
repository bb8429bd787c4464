//! Finds the single reads that are copies of one molecule, in the chunks that are known to have many.
//!
//! Deep reads also start together by chance, and are then taken for copies too.

use rayon::prelude::*;

use super::duplicates::{same_start, scramble};
use super::{Entry, KEY_BITS, Keys, Pass, for_each_pileup};
use crate::control::Control;
use crate::error::Result;
use crate::store::{Chunk, Store, low_bits};

/// A read has a key for each of its first so many words, so that an error in one hides no copy.
const WORDS: usize = 2;
const WORD: usize = 20;

struct Starts;

impl Keys for Starts {
    const FETCH: bool = false;

    fn expected(&self, chunk: &Chunk) -> usize {
        WORDS * chunk.reads() * usize::from(chunk.copied)
    }

    fn emit(&self, store: &Store, chunk: usize, pass: Pass, mut sink: impl FnMut(usize, Entry)) {
        let (reads, chunk) = (store.reads_of(chunk), &store.chunks()[chunk]);
        for (read, number) in reads.enumerate().filter(|_| chunk.copied) {
            let span = chunk.span(read);
            for word in 0..WORDS.min(span.len() / WORD) {
                let (planes, mask) = (chunk.planes(span.start + word * WORD), low_bits(WORD));
                let bases = (planes.purine & mask) << WORD | planes.strong & mask;
                let hash = scramble(
                    scramble(bases * WORDS as u64 + word as u64) ^ u64::from(chunk.sample),
                );
                if hash & low_bits(pass.bits as usize) == u64::from(pass.index) {
                    let key = hash & low_bits(KEY_BITS as usize);
                    let (partition, entry) = Entry::new(key, number as u32, 0, false);
                    sink(partition, entry);
                }
            }
        }
    }
}

/// Each copy and the read that stands for it, sorted.
pub fn copies(store: &Store, index_bytes: usize, control: &Control) -> Result<Vec<[u32; 2]>> {
    if !store.chunks().iter().any(|chunk| chunk.copied) {
        return Ok(Vec::new());
    }
    let rank = |read: &u32| (store.place(*read).span().len(), *read);
    let passes = Pass::within(store, &Starts, index_bytes);
    let lists = for_each_pileup(
        store,
        &Starts,
        &passes,
        control,
        Vec::new,
        |list, pileup| {
            let reads = pileup.iter().map(|entry| entry.read);
            let original = reads.clone().max_by_key(rank).expect("a pileup");
            let copies =
                reads.filter(|read| *read != original && same_start(store, *read, original));
            list.extend(copies.map(|read| [read, original]));
            Ok(())
        },
    )?;
    let mut copies = lists.concat();
    copies.par_sort_unstable();
    copies.dedup_by_key(|copy| copy[0]);
    // One word's original may be a copy by the other. Each step leads to a higher rank.
    let last = |&[read, mut original]: &[u32; 2]| {
        while let Ok(at) = copies.binary_search_by_key(&original, |copy| copy[0]) {
            original = copies[at][1];
        }
        [read, original]
    };
    Ok(copies.par_iter().map(last).collect())
}
