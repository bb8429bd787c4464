//! Union-find and the graph against plain loops and maps.

mod common;

use std::collections::BTreeMap;

use fastrand::Rng;
use metabin_rs::control::Control;
use metabin_rs::group::forest::{Forest, NONE};
use metabin_rs::group::graph::{Graph, Record};
use metabin_rs::group::tiles::{Mass, Scale, Source, tile};
use metabin_rs::link::{BestOverlaps, OverlapTable, Paging};
use rayon::prelude::*;

const NODES: u32 = 7000;

fn random_pairs(rng: &mut Rng, count: usize) -> Vec<[u32; 2]> {
    (0..count)
        .map(|_| [rng.u32(..NODES), rng.u32(..NODES)])
        .collect()
}

#[test]
fn sets_are_the_components_numbered_by_their_lowest_items() {
    for (seed, count, keep_alone) in [
        (1, 0, true),
        (2, 2000, false),
        (3, 4000, true),
        (4, 9000, false),
    ] {
        let pairs = random_pairs(&mut Rng::with_seed(seed), count);
        let (mut lowest, mut changed) = ((0..NODES as usize).collect::<Vec<_>>(), true);
        while std::mem::take(&mut changed) {
            for [a, b] in pairs.iter().map(|pair| pair.map(|item| item as usize)) {
                changed |= lowest[a] != lowest[b];
                let least = lowest[a].min(lowest[b]);
                (lowest[a], lowest[b]) = (least, least);
            }
        }
        let others = lowest
            .iter()
            .enumerate()
            .filter(|(item, root)| keep_alone || item != *root);
        let mut roots: Vec<_> = others.map(|(_, root)| *root).collect();
        roots.sort_unstable();
        roots.dedup();
        let label = |root| roots.binary_search(root).map_or(NONE, |at| at as u32);
        let forest = Forest::new(NODES as usize);
        pairs
            .par_chunks(50)
            .for_each(|pairs| forest.join_all(pairs));
        assert_eq!(
            forest.into_labels(keep_alone),
            (lowest.iter().map(label).collect(), roots.len())
        );
    }
}

/// Checks the graph in which each node has become its label. An edge weighs one for each pair.
fn check(graph: &Graph<Mass>, pairs: &[[u32; 2]], labels: &[u32]) {
    let (mut edges, mut seeds) = (BTreeMap::new(), vec![0; graph.len()]);
    for [a, b] in pairs.iter().map(|pair| pair.map(|id| labels[id as usize])) {
        if a != b && a != NONE && b != NONE {
            *edges.entry((a, b)).or_insert(0) += 1;
            *edges.entry((b, a)).or_insert(0) += 1;
        }
    }
    for (label, id) in labels.iter().zip(0..).filter(|(label, _)| **label != NONE) {
        seeds[*label as usize] += id;
    }
    let of = |id| {
        graph
            .edges(id)
            .iter()
            .map(move |(to, sum)| ((id, *to), *sum))
    };
    assert_eq!(
        graph.ids().flat_map_iter(of).collect::<Vec<_>>(),
        edges.into_iter().collect::<Vec<_>>()
    );
    assert_eq!(
        graph
            .ids()
            .map(|id| graph.node(id).seeds)
            .collect::<Vec<_>>(),
        seeds
    );
}

#[test]
fn a_graph_sums_its_records_in_any_sweeps_and_contracts() {
    let rng = &mut Rng::with_seed(5);
    let pairs = random_pairs(rng, 10_000).repeat(2);
    for (record_bytes, count) in [(usize::MAX, 5), (200_000, 3000), (1, 100)] {
        let node = |id| Mass {
            seeds: id as u64,
            ..Mass::default()
        };
        let fill = |source: usize, records: &mut Vec<Record>| {
            for &[a, b] in &pairs[500 * source..][..500] {
                records.extend([(a, b), (b, a)].map(|(from, to)| Record {
                    from,
                    to,
                    payload: 1,
                }));
            }
            Ok(())
        };
        let control = &Control::default();
        let graph = Graph::build(
            (NODES as usize, node),
            (40, fill),
            |weight| weight,
            record_bytes,
            control,
        )
        .unwrap();
        check(&graph, &pairs, &(0..NODES).collect::<Vec<_>>());
        let label = |_| {
            if rng.u8(..10) == 0 {
                NONE
            } else {
                rng.u32(..count)
            }
        };
        let labels: Vec<_> = (0..NODES).map(label).collect();
        check(&graph.contract(&labels, count as usize), &pairs, &labels);
    }
}

#[test]
fn a_crowded_block_is_contracted_node_by_node() {
    const MANY: u32 = 40_000;
    let rng = &mut Rng::with_seed(6);
    let pairs: Vec<_> = (1..MANY).map(|id| [id, rng.u32(..id)]).collect();
    let node = |id: u32| Mass {
        seeds: id.into(),
        ..Mass::default()
    };
    let nodes: Vec<_> = (0..MANY).map(node).collect();
    let edges: Vec<_> = pairs.iter().map(|pair| (*pair, 1)).collect();
    let labels: Vec<_> = (0..MANY).map(|_| rng.u32(..300)).collect();
    let graph = Graph::listed(&nodes, &edges).contract(&labels, 300);
    check(&graph, &pairs, &labels);
}

#[test]
fn a_tile_of_any_size_sums_all_its_reads() {
    let reads = vec![vec![b'A'; 150]; 3000];
    let (store, control) = (&common::store(&reads, false, 1000), &Control::default());
    let best = |read: usize| BestOverlaps {
        overlap: [0; 2],
        score: [200, 0],
        seed_coverage: 100_000 * read as u32,
        rivalry: (read % 2) as u8,
        ..BestOverlaps::default()
    };
    let paging = Paging::of(store);
    let pages = (0..paging.pages()).map(|page| paging.reads(store, page).map(best).collect());
    let source = Source {
        store,
        overlaps: &OverlapTable::Held(pages.collect()),
        scale: Scale {
            seed_length: 25,
            yield_per_seed: 0.05,
        },
        record_bytes: usize::MAX,
        control,
    };
    let (labels, masses) = tile(source, 200.0).unwrap();
    assert_eq!((labels, masses.len()), (vec![0; 3000], 1));
    let Mass {
        seeds,
        seed_coverage,
        reads,
        contested,
    } = masses[0];
    assert_eq!((seeds, reads, contested), (3000 * 126, 3000, 1500));
    assert_eq!(seed_coverage, 100_000 * (0..3000).sum::<u64>());
}
