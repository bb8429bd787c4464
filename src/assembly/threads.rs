//! The paths of the fragments that touch more than one node, and what they foretell of a walk.

use super::graph::{Graph, Strand, node_of};
use super::mapping::{Inserts, Step};
use crate::counting_sort::counting_sort;

/// A read's steps, in [`Paths::steps`].
#[derive(Clone, Copy)]
struct Path {
    first: u32,
    steps: u16,
    /// The read's bases.
    length: u16,
}

/// Reads `2i` and `2i + 1` are mates.
#[derive(Default)]
pub struct Paths {
    steps: Vec<Step>,
    reads: Vec<Path>,
}

impl Paths {
    /// Adds a fragment, unless it lies within one node. A read that is not placed has no steps.
    pub fn add(&mut self, graph: &Graph, mates: [(&[Step], usize); 2]) {
        let inner = match (mates[0].0, mates[1].0) {
            ([one], [other]) => {
                one.strand == other.strand ^ 1 && one.to_end(graph) + other.offset > 0
            }
            (one, other) => one.len() + other.len() <= 1,
        };
        for (steps, length) in mates.into_iter().filter(|_| !inner) {
            self.reads.push(Path {
                first: self.steps.len() as u32,
                steps: steps.len() as u16,
                length: length as u16,
            });
            self.steps.extend(steps);
        }
    }

    pub fn append(&mut self, other: Self) {
        let shift = self.steps.len() as u32;
        self.reads.extend(other.reads.into_iter().map(|path| Path {
            first: path.first + shift,
            ..path
        }));
        self.steps.extend(other.steps);
    }

    fn of(&self, read: usize) -> &[Step] {
        let path = self.reads[read];
        &self.steps[path.first as usize..][..path.steps as usize]
    }
}

/// A fragment's word that a walk will enter a node. Places are bases from the walk's start.
#[derive(Clone, Copy)]
pub struct Forecast {
    pub fragment: u32,
    /// The node before, if the read shows it.
    pub from: Option<Strand>,
    pub to: Strand,
    /// The node starts between these places, which are equal unless a mate gives them.
    pub earliest: i64,
    pub latest: i64,
    /// Where the read ends.
    pub until: i64,
}

impl Forecast {
    pub fn is_exact(&self) -> bool {
        self.earliest == self.latest
    }

    pub fn foresaw(&self, from: Strand, to: Strand, place: i64) -> bool {
        self.to == to
            && self.from.is_none_or(|before| before == from)
            && (self.earliest..=self.latest).contains(&place)
    }
}

pub struct Threads {
    paths: Paths,
    pub inserts: Inserts,
    /// Each node's reads, with the number of the step on it.
    visits: Vec<(u32, u16)>,
    starts: Vec<usize>,
}

impl Threads {
    /// The visits to a node that are heeded. More add time, and decide nothing.
    const MOST_VISITS: usize = 2000;

    pub fn new(graph: &Graph, paths: Paths, inserts: Inserts) -> Self {
        let numbered = |read: usize| (0..paths.reads[read].steps).map(move |at| (read as u32, at));
        let all = (0..paths.reads.len()).flat_map(numbered);
        let (visits, starts) = counting_sort(all, graph.nodes.len(), |(read, at)| {
            (
                node_of(paths.of(read as usize)[at as usize].strand),
                (read, at),
            )
        });
        Self {
            paths,
            inserts,
            visits,
            starts,
        }
    }

    /// The steps of the two mates of each fragment.
    pub fn pairs(&self) -> impl Iterator<Item = [&[Step]; 2]> {
        let firsts = (0..self.paths.reads.len()).step_by(2);
        firsts.map(|read| [self.paths.of(read), self.paths.of(read + 1)])
    }

    /// What the fragments on `strand`, which starts at `place`, foretell of the walk after it.
    /// `emit` says whether more is wanted.
    pub fn forecast(
        &self,
        graph: &Graph,
        strand: Strand,
        place: i64,
        mut emit: impl FnMut(Forecast) -> bool,
    ) {
        let node = node_of(strand);
        let next_place = place + graph.kmers(strand) as i64;
        let visits = &self.visits[self.starts[node]..self.starts[node + 1]];
        let mut wanted = true;
        for &(read, at) in visits.iter().take(Self::MOST_VISITS) {
            let (read, visit) = (read as usize, self.paths.of(read as usize)[at as usize]);
            let backward = visit.strand != strand;
            let length = self.paths.reads[read].length as usize;
            let offset = if backward {
                visit.turned(graph, length)
            } else {
                visit
            }
            .offset;
            let start = place - i64::from(offset);
            let mut lay = |read: usize, backward: bool, [earliest, latest]: [i64; 2]| {
                let (steps, length) = (self.paths.of(read), self.paths.reads[read].length as usize);
                let mut from = None;
                for at in 0..steps.len() {
                    let step = if backward {
                        steps[steps.len() - 1 - at].turned(graph, length)
                    } else {
                        steps[at]
                    };
                    let offset = i64::from(step.offset);
                    if latest + offset >= next_place {
                        wanted &= emit(Forecast {
                            fragment: read as u32 / 2,
                            from,
                            to: step.strand,
                            earliest: earliest + offset,
                            latest: latest + offset,
                            until: earliest + length as i64,
                        });
                    }
                    from = Some(step.strand);
                }
            };
            lay(read, backward, [start; 2]);
            if !backward {
                let touching = start - i64::from(self.paths.reads[read ^ 1].length);
                let range = [self.inserts.shortest - 1, self.inserts.longest];
                lay(
                    read ^ 1,
                    true,
                    range.map(|insert| touching + i64::from(insert)),
                );
            }
            if !wanted {
                break;
            }
        }
    }
}
