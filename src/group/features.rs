//! Describes a pair of groups to the fitted scores, which Python evaluates.

use rayon::prelude::*;

use super::evidence::{Evidence, Group, log2};
use super::forest::NONE;
use super::graph::Graph;
use crate::link::OCTAVE;

/// The numbers in a row of [`describe`].
pub const FEATURES: usize = 36;
/// Common neighbours are sought among this many edges at most, which keeps hubs cheap.
const MAX_SHARED: usize = 256;

/// A group and the sums over its edges.
#[derive(Clone, Copy)]
pub struct Outlook {
    log_length: f32,
    log_depth: f32,
    spread: f32,
    inner_rivals: f32,
    total: Evidence,
    /// The most contacts that one edge has.
    strongest: u32,
}

/// Every group's outlook.
pub fn outlooks(graph: &Graph<Group>) -> Vec<Outlook> {
    let outlook = |id| {
        let (group, mut total, mut strongest) = (graph.node(id), Evidence::default(), 0);
        for (_, edge) in graph.edges(id) {
            total += *edge;
            strongest = edge.contacts().max(strongest);
        }
        let (log_depth, spread) = group.log_depth();
        let inner_rivals = log2(1.0 + 1000.0 * group.rivals as f32 / group.seeds.max(1) as f32);
        let log_length = log2(group.length.max(1) as f32);
        Outlook {
            log_length,
            log_depth,
            spread,
            inner_rivals,
            total,
            strongest,
        }
    };
    graph.ids().map(outlook).collect()
}

/// Each `active` group's `count` best contacts among the active, as sorted pairs, lower group first.
///
/// One pair of mates with no link may be a chimera, and is a contact only if `lone_mates`.
pub fn strongest_contacts(
    graph: &Graph<Group>,
    count: usize,
    active: &[bool],
    lone_mates: bool,
) -> Vec<[u32; 2]> {
    let best = |id: u32| {
        let edges = if active[id as usize] {
            graph.edges(id)
        } else {
            &[]
        };
        let is_firm = |edge: &Evidence| edge.links > 0 || edge.mates > u32::from(!lone_mates);
        let firm = edges
            .iter()
            .filter(|(to, edge)| is_firm(edge) && active[*to as usize]);
        let merit = |edge: &Evidence| 32 * u64::from(edge.mates) + u64::from(edge.weight);
        let mut ranked: Vec<_> = firm.map(|(to, edge)| (!merit(edge), *to)).collect();
        if ranked.len() > count {
            ranked.select_nth_unstable(count);
            ranked.truncate(count);
        }
        ranked
            .into_iter()
            .map(move |(_, to)| [id.min(to), id.max(to)])
    };
    let mut pairs: Vec<_> = graph.ids().flat_map_iter(best).collect();
    pairs.par_sort_unstable_by_key(|pair| u64::from(pair[0]) << 32 | u64::from(pair[1]));
    pairs.dedup();
    pairs
}

/// What the groups that both `a` and `b` touch say of them.
#[derive(Default)]
struct Triangles {
    /// Contacts that both have with a third group.
    support: f32,
    /// For each of the two: its contacts with rivals of the other.
    forks: [f32; 2],
    /// Rivals that both have in a third group.
    common_rivals: f32,
}

fn triangles(graph: &Graph<Group>, ends: [u32; 2]) -> Triangles {
    let mut found = Triangles::default();
    let few = usize::from(graph.edges(ends[1]).len() < graph.edges(ends[0]).len());
    let (short, mut long) = (graph.edges(ends[few]), graph.edges(ends[1 - few]));
    for (third, near) in short.iter().step_by(short.len() / MAX_SHARED + 1) {
        long = &long[long.partition_point(|edge| edge.0 < *third)..];
        let Some((_, far)) = long.first().filter(|edge| edge.0 == *third) else {
            continue;
        };
        let hostility =
            |edge: &Evidence| edge.rivals as f32 / (edge.rivals as f32 + edge.links as f32 + 1.0);
        found.support += near.contacts().min(far.contacts()) as f32;
        found.forks[few] += near.contacts() as f32 * hostility(far);
        found.forks[1 - few] += far.contacts() as f32 * hostility(near);
        found.common_rivals += near.rivals.min(far.rivals) as f32;
    }
    found
}

fn row(graph: &Graph<Group>, outlooks: &[Outlook], mut ends: [u32; 2]) -> [f32; FEATURES] {
    if graph.node(ends[1]).length < graph.node(ends[0]).length {
        ends.reverse();
    }
    let [small, large] = ends.map(|id| outlooks[id as usize]);
    let (edge, near) = (graph.edge(ends[0], ends[1]), triangles(graph, ends));
    let log = |count: u32| log2(1.0 + count as f32);
    let per = |sum: u32, count: u32| sum as f32 / count.max(1) as f32;
    let contacts = edge.contacts();
    let junction = match contacts {
        0 => 0.0,
        _ => per(edge.peaks, contacts) / OCTAVE - small.log_depth.min(large.log_depth),
    };
    let gap = small.log_depth - large.log_depth;
    let side = |own: &Outlook, forks: f32| {
        [
            own.log_length,
            own.log_depth,
            own.spread,
            own.inner_rivals,
            log(own.total.contacts()),
            log(own.total.rivals),
            per(contacts, own.total.contacts()),
            per(contacts, own.strongest),
            per(edge.rivals, own.total.rivals),
            per(own.total.contested, own.total.contacts()),
            log2(1.0 + forks),
        ]
    };
    let between = [
        log(edge.mates),
        log(edge.links),
        per(edge.weight, edge.links) / 64.0,
        per(edge.contested, contacts),
        junction,
        log(edge.rivals),
        per(edge.rivalry, edge.rivals),
        per(edge.rivals, edge.rivals.saturating_add(contacts)),
        gap.abs(),
        log2(1.0 + near.support),
        log2(1.0 + near.common_rivals),
        per(small.total.mates, small.total.contacts()),
        per(small.total.rivalry, small.total.rivals),
        f32::from(contacts > 0),
    ];
    let mut row = [0.0; FEATURES];
    row[..11].copy_from_slice(&side(&small, near.forks[0]));
    row[11..22].copy_from_slice(&side(&large, near.forks[1]));
    row[22..].copy_from_slice(&between);
    row
}

/// A row for each pair: eleven figures of its shorter group, the same of its longer, and then
/// what lies between them.
pub fn describe(
    graph: &Graph<Group>,
    outlooks: &[Outlook],
    pairs: &[[u32; 2]],
) -> Vec<[f32; FEATURES]> {
    const LOOKAHEAD: usize = 4;
    let describe = |(i, ends): (usize, &[u32; 2])| {
        pairs
            .get(i + 2 * LOOKAHEAD)
            .inspect(|later| graph.prefetch_node(later[1]));
        pairs
            .get(i + LOOKAHEAD)
            .inspect(|later| graph.prefetch_edges(later[1]));
        row(graph, outlooks, *ends)
    };
    pairs.iter().enumerate().map(describe).collect()
}

/// For each group and each bin that it touches: the group, the bin, and the evidence between them.
///
/// Rows are sorted by group and then by bin. Groups in no bin count toward none.
pub fn by_bin(graph: &Graph<Group>, bins: &[u32]) -> Vec<[u32; 9]> {
    let rows = |id: u32| {
        let edges = graph
            .edges(id)
            .iter()
            .map(|(to, edge)| (bins[*to as usize], *edge));
        let mut edges: Vec<_> = edges.filter(|(bin, _)| *bin != NONE).collect();
        edges.sort_unstable_by_key(|(bin, _)| *bin);
        edges.dedup_by(|later, kept| {
            let same = later.0 == kept.0;
            if same {
                kept.1 += later.1;
            }
            same
        });
        edges.into_iter().map(move |(bin, edge)| {
            let mut row = [id; 9];
            row[1] = bin;
            row[2..].copy_from_slice(&edge.to_array());
            row
        })
    };
    graph.ids().flat_map_iter(rows).collect()
}
