//! The store and the 4-mer counter against plain text.

mod common;

use fastrand::Rng;
use metabin_rs::control::Control;
use metabin_rs::profile::tetramers::{CLASSES, Tetramers, names};
use metabin_rs::store::Store;

/// Reads of one length, of which none, few or all are cut, and which hold some Ns.
fn random_reads(seed: u64) -> Vec<Vec<u8>> {
    let rng = &mut Rng::with_seed(seed);
    let (genome, length) = (common::bases(rng, 1000), rng.usize(1..300));
    let mut reads = common::reads(rng, &genome, 300, length..=length, b"ACGTN");
    let cut_percent = [0, 2, 100][seed as usize % 3];
    for read in &mut reads {
        if rng.u8(..100) < cut_percent {
            read.truncate(rng.usize(..=length));
        }
    }
    reads
}

fn texts(store: &Store, numbers: &[u32]) -> Vec<Vec<u8>> {
    let places = store.fetch(numbers, |number| *number);
    let text = |place: metabin_rs::store::Place| {
        assert_eq!(place.span(), place.chunk.span(place.read as usize));
        place.chunk.text(place.read as usize)
    };
    places.map(text).collect()
}

#[test]
fn reads_come_back_in_any_order() {
    for seed in 0..30 {
        let (reads, rng) = (random_reads(seed), &mut Rng::with_seed(seed));
        let store = common::store(&reads, false, rng.usize(1..200));
        let numbers: Vec<_> = (0..rng.usize(..400)).map(|_| rng.u32(..300)).collect();
        let expected: Vec<_> = numbers.iter().map(|n| reads[*n as usize].clone()).collect();
        assert_eq!(texts(&store, &numbers), expected);
        assert_eq!(store.bases(), reads.iter().map(Vec::len).sum::<usize>());
    }
}

#[test]
fn a_cut_chunk_holds_the_parts_that_were_kept() {
    for seed in 0..30 {
        let (mut reads, rng) = (random_reads(seed), &mut Rng::with_seed(seed));
        let whole = common::store(&reads, false, reads.len());
        let mut kept = Vec::new();
        for (number, read) in reads.iter_mut().enumerate() {
            if rng.u64(..30) <= seed {
                let start = rng.usize(..=read.len());
                let part = start..rng.usize(start..=read.len());
                *read = read[part.clone()].to_vec();
                kept.push((number, part));
            }
        }
        let cut = whole.chunks()[0].cut(&kept);
        assert_eq!(
            (0..cut.reads())
                .map(|read| cut.text(read))
                .collect::<Vec<_>>(),
            reads
        );
        assert_eq!(
            cut.usable()[0],
            reads.iter().filter(|read| read.len() >= 21).count()
        );
    }
}

#[test]
fn a_spilled_store_keeps_its_lengths_and_gives_its_bases_back() {
    let (folder, control) = (tempfile::tempdir().unwrap(), &Control::default());
    for seed in 0..6 {
        let (reads, path) = (random_reads(seed), folder.path().join(seed.to_string()));
        let (mut store, all) = (
            common::store(&reads, true, 100),
            (0..300).collect::<Vec<_>>(),
        );
        let held = store.chunks()[0].bytes();
        store.spill(&path, control).unwrap();
        assert!(store.chunks()[0].bytes() < held);
        assert_eq!(store.place(150).span().len(), reads[150].len());
        assert_eq!(store.with_bases(2).unwrap().text(7), reads[207]);
        let section = Store::open(&path, Some(1..3), control).unwrap();
        assert_eq!(texts(&section, &all[..200]), reads[100..]);
        std::fs::remove_file(path).unwrap();
        store.restore(control).unwrap();
        assert_eq!((texts(&store, &all), store.fragments()), (reads, 150));
    }
}

#[test]
fn tetramers_are_those_of_the_text_with_strands_folded() {
    let names = names();
    for seed in 0..9 {
        let reads = random_reads(seed);
        let (store, mut counted) = (common::store(&reads, false, 300), Tetramers::default());
        let (chunk, mut expected) = (&store.chunks()[0], [0; CLASSES]);
        for (number, read) in reads.iter().enumerate() {
            counted.add(chunk, chunk.span(number));
            for word in read.windows(4).filter(|word| !word.contains(&b'N')) {
                let twin = common::reverse_complement(word);
                let class = names
                    .iter()
                    .position(|n| n.as_bytes() == word || n.as_bytes() == twin);
                expected[class.unwrap()] += 1;
            }
        }
        assert_eq!(counted.folded(), expected);
    }
}

#[test]
fn stretches_are_excised_or_hidden_as_in_text() {
    for seed in 0..30 {
        let (reads, rng) = (random_reads(seed), &mut Rng::with_seed(seed));
        let mut chunk = common::store(&reads, false, reads.len()).chunks()[0].clone();
        let (mut around, mut inside) = (Vec::new(), Vec::new());
        let (mut excised, mut hidden) = (reads.clone(), reads.clone());
        for (number, read) in reads.iter().enumerate().step_by(3) {
            let start = rng.usize(..=read.len());
            let end = rng.usize(start..=read.len());
            around.extend([(number, 0..start), (number, end..read.len())]);
            inside.push((number, start..end));
            excised[number].drain(start..end);
            hidden[number][start..end].fill(b'N');
        }
        let cut = chunk.cut(&around);
        chunk.hide(&inside);
        for (chunk, expected) in [(cut, excised), (chunk, hidden)] {
            let texts: Vec<_> = (0..reads.len()).map(|read| chunk.text(read)).collect();
            assert_eq!(texts, expected);
        }
    }
}
