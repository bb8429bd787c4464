//! An undirected graph whose nodes and edges hold sums, and which can be contracted.

use std::ops::{AddAssign, Range};

use rayon::prelude::*;

use super::forest::NONE;
pub use super::records::Record;
use super::records::Records;
use crate::cache::prefetch;
use crate::control::Control;
use crate::counting_sort::counting_sort;
use crate::error::Result;

/// Nodes are stored, built and contracted in blocks of this many.
const BLOCK: usize = 2048;
/// So few nodes that the far ends of their edges can be fetched into the cache together.
const RUN: usize = 128;
/// How many nodes ahead their edges are fetched into the cache.
const LOOKAHEAD: usize = 16;
/// A block is contracted by several tasks if its nodes have so many members each.
const CROWDED: usize = 16;
/// Sweeps are planned on the records of one source in this many.
const SAMPLED: usize = 32;

/// Something that adds up the same in any order.
pub trait Sum: Copy + Default + AddAssign + Send + Sync {}
impl<T: Copy + Default + AddAssign + Send + Sync> Sum for T {}

/// What a node's edges add up to, and what it keeps of those that fall inside it.
pub trait Node: Sum {
    type Edge: Sum;

    /// Called from both ends of an edge whose ends have merged into this node.
    fn swallow(&mut self, _edge: &Self::Edge) {}
}

/// The nodes of one block and their edges.
struct Block<N: Node> {
    nodes: Vec<N>,
    starts: Vec<u32>,
    edges: Vec<(u32, N::Edge)>,
}

impl<N: Node> Block<N> {
    /// Of `nodes`, the first of which is numbered `first`, and the records of their edges in any
    /// order. `edge` gives what a record's payload stands for.
    fn new(
        first: usize,
        mut nodes: Vec<N>,
        records: &mut Records,
        edge: impl Fn(u32) -> N::Edge,
    ) -> Self {
        let records = records.sorted(first, nodes.len());
        let ends = |record: &Record| u64::from(record.from) << 32 | u64::from(record.to);
        let is_new = |last: &mut u64, record: &Record| {
            (record.from != record.to) & (std::mem::replace(last, ends(record)) != ends(record))
        };
        let mut last = u64::MAX;
        let count = records.iter().filter(|one| is_new(&mut last, one)).count();
        let mut edges = vec![(0, N::Edge::default()); count];
        let (mut starts, mut count, mut last) = (vec![0; nodes.len() + 1], 0, u64::MAX);
        for record in records {
            let node = record.from as usize - first;
            if record.from == record.to {
                nodes[node].swallow(&edge(record.payload));
                continue;
            }
            count += usize::from(is_new(&mut last, record));
            edges[count - 1].0 = record.to;
            edges[count - 1].1 += edge(record.payload);
            starts[node + 1] = count as u32;
        }
        for node in 0..nodes.len() {
            starts[node + 1] = starts[node + 1].max(starts[node]);
        }
        Self {
            nodes,
            starts,
            edges,
        }
    }

    fn concat(parts: &[Self]) -> Self {
        let mut whole = Self {
            nodes: Vec::new(),
            starts: vec![0],
            edges: Vec::with_capacity(parts.iter().map(|part| part.edges.len()).sum()),
        };
        for part in parts {
            let before = whole.edges.len() as u32;
            whole
                .starts
                .extend(part.starts[1..].iter().map(|start| start + before));
            whole.nodes.extend_from_slice(&part.nodes);
            whole.edges.extend_from_slice(&part.edges);
        }
        whole
    }
}

/// The block at which each sweep ends, so that its records take about `bytes` at most.
fn plan_sweeps(
    blocks: usize,
    sources: usize,
    fill: impl Fn(usize, &mut Vec<Record>) -> Result<()> + Sync,
    bytes: usize,
) -> Result<Vec<usize>> {
    let count = |source| {
        let (mut records, mut counts) = (Vec::new(), vec![0; blocks]);
        fill(source, &mut records)?;
        for record in &records {
            counts[record.from as usize / BLOCK] += 1;
        }
        Ok(counts)
    };
    let chosen = (0..sources).into_par_iter().step_by(SAMPLED);
    let samples: Vec<Vec<usize>> = chosen.map(count).collect::<Result<_>>()?;
    let (mut ends, mut held) = (Vec::new(), 0);
    for block in 0..blocks {
        let records: usize = samples.iter().map(|counts| counts[block]).sum();
        let needed = records * size_of::<Record>() * sources / samples.len().max(1);
        if held > 0 && held + needed > bytes {
            ends.push(block);
            held = 0;
        }
        held += needed;
    }
    ends.push(blocks);
    Ok(ends)
}

/// Each edge is stored at both of its ends, sorted by the far end.
pub struct Graph<N: Node> {
    blocks: Vec<Block<N>>,
}

impl<N: Node> Graph<N> {
    /// Builds a graph from the records of `sources` numbered sources, each edge told at both ends.
    ///
    /// `fill` adds a source's records to a list. It is called again in each of several sweeps if
    /// they exceed `record_bytes`; a sweep keeps those of some nodes. `node` gives a node's own value.
    pub fn build(
        (nodes, node): (usize, impl Fn(usize) -> N + Sync),
        (sources, fill): (usize, impl Fn(usize, &mut Vec<Record>) -> Result<()> + Sync),
        edge: impl Fn(u32) -> N::Edge + Sync,
        record_bytes: usize,
        control: &Control,
    ) -> Result<Self> {
        let total = nodes.div_ceil(BLOCK);
        let mut blocks = Vec::with_capacity(total);
        for end in plan_sweeps(total, sources, &fill, record_bytes)? {
            let first = blocks.len();
            let gather = |records: &mut Vec<Record>, source| {
                control.check()?;
                records.clear();
                fill(source, records)?;
                let block = |record: &Record| record.from as usize / BLOCK;
                if end - first < total {
                    records.retain(|record| (first..end).contains(&block(record)));
                }
                Ok(counting_sort(records.iter(), end - first, |record| {
                    (block(record) - first, *record)
                }))
            };
            let sorted: Vec<_> = (0..sources)
                .into_par_iter()
                .map_init(Vec::new, gather)
                .collect::<Result<_>>()?;
            let block = |records: &mut Records, i| {
                let ids = (first + i) * BLOCK..nodes.min((first + i + 1) * BLOCK);
                let list = records.cleared();
                for (all, starts) in &sorted {
                    list.extend_from_slice(&all[starts[i]..starts[i + 1]]);
                }
                Block::new(ids.start, ids.map(&node).collect(), records, &edge)
            };
            blocks.par_extend(
                (0..end - first)
                    .into_par_iter()
                    .map_init(Records::default, block),
            );
        }
        Ok(Self { blocks })
    }

    /// The graph of `nodes`, with each of `edges` listed once.
    pub fn listed(nodes: &[N], edges: &[([u32; 2], N::Edge)]) -> Self {
        let numbered = edges.iter().zip(0..);
        let both = numbered.flat_map(|(([a, b], _), number)| Record::both(*a, *b, number));
        let place = |record: Record| (record.from as usize / BLOCK, record);
        let (all, starts) = counting_sort(both, nodes.len().div_ceil(BLOCK), place);
        let block = |(i, nodes): (usize, &[N])| {
            let records = &mut Records::default();
            records.cleared().extend(&all[starts[i]..starts[i + 1]]);
            Block::new(i * BLOCK, nodes.to_vec(), records, |number| {
                edges[number as usize].1
            })
        };
        let blocks = nodes.par_chunks(BLOCK).enumerate().map(block).collect();
        Self { blocks }
    }

    pub fn len(&self) -> usize {
        self.blocks
            .last()
            .map_or(0, |last| (self.blocks.len() - 1) * BLOCK + last.nodes.len())
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// The memory held, in bytes.
    pub fn bytes(&self) -> usize {
        let bytes = |b: &Block<N>| {
            size_of_val(&*b.nodes) + size_of_val(&*b.starts) + size_of_val(&*b.edges)
        };
        self.blocks.iter().map(bytes).sum()
    }

    /// The numbers of all nodes, in parallel.
    pub fn ids(&self) -> impl IndexedParallelIterator<Item = u32> + use<N> {
        (0..self.len() as u32)
            .into_par_iter()
            .with_min_len(BLOCK / 8)
    }

    #[inline(always)]
    pub fn node(&self, id: u32) -> &N {
        &self.blocks[id as usize / BLOCK].nodes[id as usize % BLOCK]
    }

    #[inline(always)]
    pub fn edges(&self, id: u32) -> &[(u32, N::Edge)] {
        let (block, at) = (&self.blocks[id as usize / BLOCK], id as usize % BLOCK);
        &block.edges[block.starts[at] as usize..block.starts[at + 1] as usize]
    }

    /// The nodes in runs, each with the edges of all its nodes, in parallel.
    pub fn runs(&self) -> impl IndexedParallelIterator<Item = (Range<u32>, &[(u32, N::Edge)])> {
        (0..self.len()).into_par_iter().step_by(RUN).map(|first| {
            let (block, at) = (&self.blocks[first / BLOCK], first % BLOCK);
            let end = block.nodes.len().min(at + RUN);
            let edges = &block.edges[block.starts[at] as usize..block.starts[end] as usize];
            (first as u32..(first + end - at) as u32, edges)
        })
    }

    /// Replaces the nodes for which `revise` has another value. It sees the graph as it was.
    pub fn revise(&mut self, revise: impl Fn(&Self, u32) -> Option<N> + Sync) {
        let revised = |id| Some((id as usize, revise(self, id)?));
        let changes: Vec<_> = self.ids().filter_map(revised).collect();
        for (id, node) in changes {
            self.blocks[id / BLOCK].nodes[id % BLOCK] = node;
        }
    }

    /// The edge between two nodes, which is all zeros if there is none.
    pub fn edge(&self, a: u32, b: u32) -> N::Edge {
        let edges = self.edges(a);
        edges
            .binary_search_by_key(&b, |edge| edge.0)
            .map_or_default(|at| edges[at].1)
    }

    /// Starts loading a node: call it a while before [`Self::prefetch_edges`].
    #[inline(always)]
    pub fn prefetch_node(&self, id: u32) {
        let (block, at) = (&self.blocks[id as usize / BLOCK], id as usize % BLOCK);
        prefetch(&block.nodes, at);
        prefetch(&block.nodes, at + 1);
        prefetch(&block.starts, at);
    }

    #[inline(always)]
    pub fn prefetch_edges(&self, id: u32) {
        prefetch(self.edges(id), 0);
    }

    /// The graph of `count` nodes in which each node has become its label, or is gone if [`NONE`].
    #[must_use]
    pub fn contract(&self, labels: &[u32], count: usize) -> Self {
        let total = count.div_ceil(BLOCK);
        let share = labels
            .len()
            .div_ceil(4 * rayon::current_num_threads())
            .max(BLOCK);
        let by_block = |(part, labels): (usize, &[u32])| {
            let numbered = labels.iter().zip((part * share) as u32..);
            let moves: Vec<_> = numbered
                .filter(|(to, _)| **to != NONE)
                .map(|(to, id)| [*to, id])
                .collect();
            counting_sort(moves.iter(), total, |step| {
                (step[0] as usize / BLOCK, *step)
            })
        };
        let sorted: Vec<_> = labels.par_chunks(share).enumerate().map(by_block).collect();
        let block = |buffers: &mut _, i: usize| {
            let ids = i * BLOCK..count.min((i + 1) * BLOCK);
            let lists = sorted
                .iter()
                .map(|(all, starts)| &all[starts[i]..starts[i + 1]]);
            let moves = lists.collect::<Vec<_>>().concat();
            if moves.len() <= CROWDED * BLOCK {
                return self.gather(ids, &moves, labels, buffers);
            }
            // Where few nodes have many members, each is a task of its own.
            let place = |step: &[u32; 2]| (step[0] as usize % BLOCK, *step);
            let (moves, starts) = counting_sort(moves.iter(), ids.len(), place);
            let node = |buffers: &mut _, id: usize| {
                let moves = &moves[starts[id % BLOCK]..starts[id % BLOCK + 1]];
                self.gather(id..id + 1, moves, labels, buffers)
            };
            let nodes = ids.into_par_iter().map_init(Default::default, node);
            Block::concat(&nodes.collect::<Vec<_>>())
        };
        let blocks = (0..total).into_par_iter().map_init(Default::default, block);
        Self {
            blocks: blocks.collect(),
        }
    }

    /// The new nodes `ids`, given each of their members as its label and its number.
    #[allow(
        clippy::needless_bitwise_bool,
        reason = "a branch would be mispredicted"
    )]
    fn gather(
        &self,
        ids: Range<usize>,
        moves: &[[u32; 2]],
        labels: &[u32],
        (records, edges): &mut (Records, Vec<N::Edge>),
    ) -> Block<N> {
        let (mut nodes, list) = (vec![N::default(); ids.len()], records.cleared());
        edges.clear();
        for (at, &[from, member]) in moves.iter().enumerate() {
            if let Some(later) = moves.get(at + 2 * LOOKAHEAD) {
                self.prefetch_node(later[1]);
                self.prefetch_edges(moves[at + LOOKAHEAD][1]);
            }
            nodes[from as usize - ids.start] += *self.node(member);
            for &(to, edge) in self.edges(member) {
                prefetch(labels, to as usize);
                let payload = edges.len() as u32;
                list.push(Record { from, to, payload });
                edges.push(edge);
            }
        }
        let mut kept = 0;
        for at in 0..list.len() {
            let Record { from, to, payload } = list[at];
            let to = labels[to as usize];
            if to == from {
                nodes[from as usize - ids.start].swallow(&edges[payload as usize]);
            }
            list[kept] = Record { from, to, payload };
            kept += usize::from((to != NONE) & (to != from));
        }
        list.truncate(kept);
        Block::new(ids.start, nodes, records, |number| edges[number as usize])
    }
}
