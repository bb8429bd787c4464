//! Finds closed molecules: small sets of tiles that touch no others, and form a ring.

use rayon::prelude::*;

use super::evidence::{Evidence, Group};
use super::forest::{Forest, NONE};
use super::graph::Graph;
use crate::counting_sort::counting_sort;

/// A set is a ring only if it is at least this many steps across.
const NARROWEST: u32 = 4;
/// The middle is sought among so many tiles, since some lie on side branches.
const MIDDLES: usize = 24;
/// A contact holds only if it, and its thinner end, have one in so many of the molecules over its
/// deeper end. Chimeras, and reads that share an error, have fewer.
const HOLD: f32 = 10.0;

/// For each node the lowest node of its ring, or [`NONE`]. Rings are at most `longest` bases.
pub fn find(graph: &Graph<Group>, longest: u64) -> Vec<u32> {
    let depths: Vec<_> = graph
        .ids()
        .map(|id| graph.node(id).log_depth().0.exp2())
        .collect();
    let neighbours = |id: u32| {
        let depths = &depths;
        let holds = move |(to, edge): &&(u32, Evidence)| {
            let (own, other) = (depths[id as usize], depths[*to as usize]);
            let held = own.min(other).min(edge.contacts() as f32);
            edge.is_firm() && HOLD * held >= own.max(other)
        };
        graph.edges(id).iter().filter(holds).map(|(to, _)| *to)
    };
    let forest = Forest::new(graph.len());
    graph.ids().for_each(|id| {
        neighbours(id)
            .filter(|to| *to < id)
            .for_each(|to| forest.join(id, to));
    });
    let (sets, count) = forest.into_labels(false);
    let members: Vec<_> = graph
        .ids()
        .filter(|id| sets[*id as usize] != NONE)
        .collect();
    let (members, starts) = counting_sort(members.iter(), count, |id| {
        (sets[*id as usize] as usize, *id)
    });
    let ring = |span: &[usize]| {
        let members = &members[span[0]..span[1]];
        let length: u64 = members.iter().map(|id| graph.node(*id).length).sum();
        let possible = members.len() >= 2 * NARROWEST as usize && length <= longest;
        if possible && is_ring(members, neighbours) {
            members[0]
        } else {
            NONE
        }
    };
    let rings: Vec<_> = starts.par_windows(2).map(ring).collect();
    let of_node = |set: &u32| rings.get(*set as usize).copied().unwrap_or(NONE);
    sets.par_iter().map(of_node).collect()
}

/// From the middle of a line its ends are half as far as from each other. A ring has no middle.
fn is_ring<I: Iterator<Item = u32>>(members: &[u32], neighbours: impl Fn(u32) -> I) -> bool {
    // The members by their steps from one of them, nearest first.
    let walk = |from: usize| {
        let (mut seen, mut order, mut next) = (vec![false; members.len()], vec![(from, 0)], 0);
        seen[from] = true;
        while let Some(&(at, steps)) = order.get(next) {
            for to in neighbours(members[at]).filter_map(|id| members.binary_search(&id).ok()) {
                if !std::mem::replace(&mut seen[to], true) {
                    order.push((to, steps + 1));
                }
            }
            next += 1;
        }
        order
    };
    let last = members.len() - 1;
    let from_end = walk(walk(0)[last].0);
    let across: u32 = from_end[last].1;
    let middle = from_end.partition_point(|(_, steps)| *steps < across / 2);
    let looks_open = |(from, _): &(usize, u32)| 5 * walk(*from)[last].1 < 4 * across + 1;
    let middles = from_end[middle..].iter().take(MIDDLES);
    let mut middles = middles.take_while(|(_, steps)| *steps == across / 2);
    across >= NARROWEST && !middles.any(looks_open)
}
