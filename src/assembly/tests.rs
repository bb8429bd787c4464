//! The packed sequences and the threaded graph, beside naive twins that work on text.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::graph::Graph;
use super::kmers::K;
use super::reads::{Origin, Reads};
use super::sequence::{Bases, Seq};
use super::tangles::thinned;
use super::threading::thread;
use crate::simd::at_each_level;
use crate::store::Chunk;

fn dna(rng: &mut Rng, length: usize) -> Vec<u8> {
    (0..length).map(|_| b"ACGT"[rng.usize(..4)]).collect()
}

fn turned(text: &[u8]) -> Vec<u8> {
    let complement = |base: &u8| b"TGCA"[b"ACGT".iter().position(|b| b == base).unwrap()];
    text.iter().rev().map(complement).collect()
}

fn packed(text: &[u8]) -> Bases {
    let (chunk, mut bases) = (Chunk::pack(0, false, [text]), Bases::default());
    bases.push_windows(text.len(), |at| chunk.planes(chunk.span(0).start + at));
    bases
}

fn spelled(seq: Seq) -> Vec<u8> {
    let mut text = Vec::new();
    seq.spell(&mut text);
    text
}

/// A stretch of `text`, on either strand, with a few errors.
fn read_of(rng: &mut Rng, text: &[u8]) -> Vec<u8> {
    let start = rng.usize(..text.len());
    let mut read = text[start..text.len().min(start + rng.usize(..200))].to_vec();
    for base in &mut read {
        *base = if rng.u8(..100) == 0 {
            dna(rng, 1)[0]
        } else {
            *base
        };
    }
    if rng.bool() { turned(&read) } else { read }
}

#[test]
fn packed_sequences_behave_as_text() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..300 {
        let genome = dna(&mut rng, 300);
        let (one, other) = (read_of(&mut rng, &genome), read_of(&mut rng, &genome));
        let (mut both, cut) = (packed(&one), rng.usize(..=other.len()));
        both.push(packed(&other).all().turned(true).skip(cut));
        assert_eq!(spelled(both.all()), [&one, &turned(&other)[cut..]].concat());

        let (ours, theirs) = (packed(&one), packed(&turned(&other)));
        let (ours, theirs) = (ours.all(), theirs.all().turned(true));
        let shorter = one.len().min(other.len());
        let differing: Vec<usize> = (0..shorter).filter(|at| one[*at] != other[*at]).collect();
        assert_eq!(ours.differences(theirs).collect::<Vec<_>>(), differing);
        assert_eq!(ours.mismatches(theirs), differing.len());
        assert_eq!(
            ours.common_prefix(theirs),
            *differing.first().unwrap_or(&shorter)
        );
    }
}

/// How often each word of `length` bases is in `texts`, on either strand.
fn words(texts: &[Vec<u8>], length: usize) -> BTreeMap<Vec<u8>, u64> {
    let mut counts = BTreeMap::new();
    for word in texts.iter().flat_map(|text| text.windows(length)) {
        *counts.entry(turned(word).min(word.to_vec())).or_default() += 1;
    }
    counts
}

fn assert_holds(graph: &Graph, reads: &[Vec<u8>]) {
    let (kmers, joins) = (words(reads, K), words(reads, K + 1));
    let mut texts = Vec::new();
    for strand in graph.strands().step_by(2) {
        texts.push(spelled(graph.seq(strand)));
        let own = words(&texts[texts.len() - 1..], K);
        assert_eq!(
            graph.node(strand).weight,
            own.keys().map(|kmer| kmers[kmer]).sum::<u64>()
        );
    }
    let spelled_once: BTreeMap<Vec<u8>, u64> = kmers.keys().map(|kmer| (kmer.clone(), 1)).collect();
    assert_eq!(words(&texts, K), spelled_once);
    for from in graph.strands() {
        for link in graph.links(from) {
            let (before, after) = (
                spelled(graph.seq(from).last(K)),
                spelled(graph.seq(link.to)),
            );
            assert_eq!(before[1..], after[..K - 1]);
            let join = [&before, &after[K - 1..K]].concat();
            assert_eq!(
                u64::from(link.count),
                joins[&turned(&join).min(join.clone())]
            );
            texts.push(join);
        }
    }
    assert!(words(&texts, K + 1).keys().eq(joins.keys()));
}

#[test]
fn the_graph_has_the_kmers_and_links_of_its_reads() {
    at_each_level(|| {
        for seed in 0..8 {
            let mut rng = Rng::with_seed(seed);
            let [a, b, repeat, unit] = [300, 200, 60, 7].map(|length| dna(&mut rng, length));
            let hairpin = [repeat.clone(), turned(&repeat)].concat();
            let genome = [a, repeat, unit.repeat(12), b, hairpin, vec![b'A'; 40]].concat();
            let reads: Vec<_> = (0..100).map(|_| read_of(&mut rng, &genome)).collect();
            // With no room to start with, the table has to grow.
            let (mut kmers, mut runs) = (Graph::default().index(0), Vec::new());
            for wave in reads.chunks(1 + 14 * seed as usize) {
                let wave: Vec<_> = wave.iter().map(|read| packed(read)).collect();
                let wave: Vec<_> = wave.iter().map(Bases::all).collect();
                thread(&mut kmers, &wave, &mut runs).unwrap();
            }
            let mut graph = Graph::new(kmers, &runs);
            assert_holds(&graph, &reads);
            let uncompacted = graph.nodes.len();
            graph.compact();
            assert!(graph.nodes.len() < uncompacted);
            assert_holds(&graph, &reads);
        }
    });
}

/// Reads at 10x of copies of one element, in which one base in `spacing` is drawn anew.
fn reads_of_copies(copies: usize, spacing: u32) -> Reads {
    let mut rng = Rng::with_seed(2);
    let (element, mut genome) = (dna(&mut rng, 1000), Vec::new());
    for base in element.repeat(copies) {
        genome.push(if rng.u32(..spacing) == 0 {
            dna(&mut rng, 1)[0]
        } else {
            base
        });
    }
    let mut reads = Reads::default();
    for _ in 0..genome.len() / 10 {
        let read = &genome[rng.usize(..genome.len() - 100)..][..100];
        reads.push(&Chunk::pack(0, false, [read]), 0, Origin::Sampled);
    }
    reads
}

#[test]
fn only_a_repeat_of_many_unlike_copies_loses_most_of_its_reads() {
    for copies in [50, 400] {
        let reads = reads_of_copies(copies, 25);
        let left = thinned(&reads, 10.0).unwrap();
        assert_eq!(left.fragments(), reads.fragments());
        // A read stays if it is drawn, or if a variant is in each of its five or so words.
        let share = left.bases() as f64 / reads.bases() as f64;
        assert!(left.bases() > 10_000 && share < 0.15);
    }
    assert!(thinned(&reads_of_copies(5, 25), 10.0).is_none());
    assert!(thinned(&reads_of_copies(400, 200), 10.0).is_none());
}
