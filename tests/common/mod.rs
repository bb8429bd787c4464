//! Random reads, for the tests and the benchmarks.

#![allow(dead_code, reason = "each user takes what it needs")]

use fastrand::Rng;
use metabin_rs::store::{Chunk, Store};

pub fn bases(rng: &mut Rng, length: usize) -> Vec<u8> {
    (0..length).map(|_| b"ACGT"[rng.usize(..4)]).collect()
}

pub fn reverse_complement(read: &[u8]) -> Vec<u8> {
    let complement = |base: &u8| {
        b"ACGT"
            .iter()
            .position(|b| b == base)
            .map_or(b'N', |at| b"TGCA"[at])
    };
    read.iter().rev().map(complement).collect()
}

/// Reads of either strand of `genome`, with one base in a hundred replaced by one of `errors`.
pub fn reads(
    rng: &mut Rng,
    genome: &[u8],
    count: usize,
    lengths: std::ops::RangeInclusive<usize>,
    errors: &[u8],
) -> Vec<Vec<u8>> {
    let read = |_| {
        let length = rng.usize(lengths.clone());
        let mut read = genome[rng.usize(..=genome.len() - length)..][..length].to_vec();
        for base in &mut read {
            if rng.u8(..100) == 0 {
                *base = errors[rng.usize(..errors.len())];
            }
        }
        if rng.bool() {
            reverse_complement(&read)
        } else {
            read
        }
    };
    (0..count).map(read).collect()
}

pub fn store(reads: &[Vec<u8>], paired: bool, chunk_reads: usize) -> Store {
    let pack = |reads: &[Vec<u8>]| Chunk::pack(0, paired, reads.iter().map(Vec::as_slice));
    Store::new(reads.chunks(chunk_reads).map(pack).collect()).unwrap()
}
