//! Places reads on the graph, without gaps.

use rayon::prelude::*;

use super::bits::{Bits, Ranks};
use super::graph::{Graph, Strand, node_of};
use super::kmers::{K, Kmer, Kmers};
use super::reads::Reads;
use super::sequence::Seq;
use crate::simd::{apply, kernel};

/// Seeds are tried this far apart.
const SEED_STEP: usize = 12;
/// The fragments whose first seeds are fetched together.
const BURST: usize = 16;
/// The fragments of one task.
const GRAIN: usize = 1 << 12;

/// A node that a read touches, on the read's strand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub strand: Strand,
    /// Where the node starts, counted from the read's first base.
    pub offset: i32,
}

impl Step {
    /// The same, as seen from the other strand of a read of `length` bases.
    #[must_use]
    pub fn turned(self, graph: &Graph, length: usize) -> Self {
        Self {
            strand: self.strand ^ 1,
            offset: length as i32 - self.offset - graph.seq(self.strand).len() as i32,
        }
    }

    /// The bases from the read's start to the node's end.
    pub fn to_end(self, graph: &Graph) -> i32 {
        self.offset + graph.seq(self.strand).len() as i32
    }
}

/// The most mismatches in an alignment of `length` bases: errors, and the alleles of a population.
#[inline(always)]
pub fn allowed_mismatches(length: usize) -> usize {
    1 + length / 20
}

/// For each mate, a node that it lies on and its mismatches there.
pub type Places = [Option<(Step, usize)>; 2];

pub struct Mapper<'a> {
    pub graph: &'a Graph,
    pub kmers: Kmers,
    nodes: Ranks,
}

impl<'a> Mapper<'a> {
    /// `graph` must be compacted. The table has room for about `more` other k-mers.
    pub fn new(graph: &'a Graph, more: usize) -> Self {
        let mut firsts = Bits::new(graph.bases.end());
        for node in &graph.nodes {
            firsts.add(node.start as usize);
        }
        Self {
            graph,
            kmers: graph.index(more),
            nodes: Ranks::new(&firsts),
        }
    }

    /// Gives `visit` the places of every `stride`th fragment from `start` on.
    /// Returns a value for each task, in order.
    pub fn place_all<T: Default + Send>(
        &self,
        reads: &Reads,
        start: usize,
        stride: usize,
        visit: impl Fn(&mut T, usize, Places) + Sync,
    ) -> Vec<T> {
        let span = GRAIN * stride;
        let task = |number: usize| {
            let (mut value, first) = (T::default(), start + span * number);
            let fragments = (first..reads.fragments().min(first + span)).step_by(stride);
            let mut places = Vec::with_capacity(GRAIN);
            place_some(
                self,
                reads,
                &fragments.clone().collect::<Vec<_>>(),
                &mut places,
            );
            for (fragment, places) in fragments.zip(places) {
                visit(&mut value, fragment, places);
            }
            value
        };
        let tasks = 0..(reads.fragments() - start).div_ceil(span);
        tasks.into_par_iter().map(task).collect()
    }

    /// The first node that has a seed of the read and agrees with it wherever they overlap.
    #[inline(always)]
    fn place(&self, read: Seq, first: Kmer) -> Option<(Step, usize)> {
        let (last, mut at, mut seed) = (read.len().checked_sub(K)?, 0, first);
        let mut refused = None;
        loop {
            if let Some(step) = self.step(seed, at)
                && Some(step) != refused
            {
                let (ours, theirs) = read.beside(self.graph.seq(step.strand), step.offset.into());
                let mismatches = ours.mismatches(theirs);
                if mismatches <= allowed_mismatches(ours.len()) {
                    return Some((step, mismatches));
                }
                refused = Some(step);
            }
            if at == last {
                return None;
            }
            at = last.min(at + SEED_STEP);
            seed = Kmer::at(read, at);
        }
    }

    /// The node that has `seed`, which starts `at` bases into its read.
    #[inline(always)]
    fn step(&self, seed: Kmer, at: usize) -> Option<Step> {
        let found = self.kmers.find(seed)?;
        let strand = 2 * self.nodes.of(found.position) as Strand + Strand::from(found.reverse);
        let node = self.graph.nodes[node_of(strand)];
        let into = found.position as u32 - node.start;
        let into = if found.reverse {
            node.kmers - 1 - into
        } else {
            into
        };
        let offset = at as i32 - into as i32;
        Some(Step { strand, offset })
    }

    /// Adds to `path` the nodes that the read passes, of which `placed` is one.
    pub fn trace(&self, read: Seq, placed: Step, path: &mut Vec<Step>) {
        let first = path.len();
        if placed.offset > 0 {
            self.run_on(
                read.turned(true),
                placed.turned(self.graph, read.len()),
                path,
            );
            path[first..].reverse();
            for step in &mut path[first..] {
                *step = step.turned(self.graph, read.len());
            }
        }
        path.push(placed);
        self.run_on(read, placed, path);
    }

    /// Adds the nodes after `step`, for as long as one fits the read better than the others.
    fn run_on(&self, read: Seq, mut step: Step, path: &mut Vec<Step>) {
        let mut allowed = allowed_mismatches(read.len());
        while (step.to_end(self.graph) as usize) < read.len() {
            let rest = read.skip(step.to_end(self.graph) as usize);
            let mut fitting = self.graph.links(step.strand).iter().filter_map(|link| {
                let added = self.graph.added(link.to);
                let (mismatches, length) = (rest.mismatches(added), rest.len().min(added.len()));
                let turns_here =
                    self.graph.links(step.strand).len() == 1 || rest.base(0) == added.base(0);
                (turns_here && mismatches <= allowed.min(allowed_mismatches(length)))
                    .then_some((link.to, mismatches))
            });
            let Some((strand, mismatches)) = fitting.next() else {
                return;
            };
            allowed -= mismatches;
            let offset = step.offset + self.graph.kmers(step.strand) as i32;
            step = Step { strand, offset };
            path.push(step);
        }
    }
}

#[apply(kernel)]
fn place_some(mapper: &Mapper, reads: &Reads, fragments: &[usize], places: &mut Vec<Places>) {
    let mut seeds = [[Kmer::default(); 2]; BURST];
    for burst in fragments.chunks(BURST) {
        for (seeds, fragment) in seeds.iter_mut().zip(burst) {
            for (seed, read) in seeds.iter_mut().zip(reads.pair(*fragment)) {
                *seed = Kmer::at(read, 0);
                mapper.kmers.fetch(*seed);
            }
        }
        for (seeds, fragment) in seeds.iter().zip(burst) {
            let mut both = [None; 2];
            for mate in 0..2 {
                both[mate] = mapper.place(reads.read(2 * fragment + mate), seeds[mate]);
            }
            places.push(both);
        }
    }
}

/// The lengths of a library's fragments.
#[derive(Clone, Copy, Debug)]
pub struct Inserts {
    pub shortest: i32,
    pub longest: i32,
}

impl Inserts {
    /// Paired-end fragments are no longer than this.
    const LONGEST: i32 = 1500;
    /// Fewer pairs than this tell nothing, and the usual range is taken.
    const FEW: usize = 50;
    const USUAL_LONGEST: i32 = 800;

    /// The length of a fragment whose mates face each other on a node long enough for any.
    pub fn measure(graph: &Graph, one: Step, other: Step) -> Option<i32> {
        let length = one.to_end(graph) + other.offset;
        let fits =
            one.to_end(graph) >= Self::USUAL_LONGEST && (1..=Self::LONGEST).contains(&length);
        (one.strand == other.strand ^ 1 && fits).then_some(length)
    }

    /// The range that holds 99% of `lengths`.
    pub fn of(mut lengths: Vec<i32>) -> Self {
        let count = lengths.len();
        if count < Self::FEW {
            return Self {
                shortest: 0,
                longest: Self::USUAL_LONGEST,
            };
        }
        Self {
            shortest: *lengths.select_nth_unstable(count / 200).1,
            longest: *lengths.select_nth_unstable(count - 1 - count / 200).1,
        }
    }
}
