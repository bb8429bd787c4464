//! One round of assembly: a graph and more reads make a better graph.
//!
//! A read that lies within a node only adds to its depth, so its errors never become k-mers. The
//! other reads are *loose*, and are threaded in.

use super::clean::{Copies, clean};
use super::graph::Graph;
use super::kmers::{K, Run};
use super::mapping::{Mapper, Places};
use super::reads::Reads;
use super::threading::{thread, wave};
use crate::control::Control;
use crate::error::Result;

/// Depth is compared in windows of this many positions.
const WINDOW: usize = 128;
/// A window with this many times the median's reads may hold two copies of a repeat.
const COLLAPSED: f32 = 1.6;

/// What one task makes of its reads.
#[derive(Default)]
struct Sorted {
    /// The reads within a node, and the number of each that has mismatches.
    within: Vec<(Run, Option<u32>)>,
    loose: Vec<u32>,
}

/// Builds the graph of `graph`'s nodes and every `stride`th fragment, and cleans it.
/// The fragments before `laid` are not looked at again: `graph` has their counts.
/// `new_kmers` is about how many k-mers the reads add.
pub fn round(
    graph: &Graph,
    reads: &Reads,
    laid: usize,
    stride: usize,
    new_kmers: usize,
    control: &Control,
) -> Result<Graph> {
    let mapper = Mapper::new(graph, new_kmers);
    let tasks = if graph.nodes.is_empty() {
        let fragments = (laid as u32..reads.fragments() as u32).step_by(stride);
        let loose = fragments.flat_map(|f| [2 * f, 2 * f + 1]).collect();
        vec![Sorted {
            loose,
            ..Sorted::default()
        }]
    } else {
        mapper.place_all(
            reads,
            laid,
            stride,
            |sorted: &mut Sorted, fragment, places| {
                sorted.add(graph, reads, fragment, places);
            },
        )
    };
    let (mut runs, loose) = runs_and_loose(graph, tasks, laid == 0);
    let mut kmers = mapper.kmers;
    for some in loose.chunks(wave(&kmers, reads.fragment_bases() / 2)) {
        let some: Vec<_> = some.iter().map(|n| reads.read(*n as usize)).collect();
        thread(&mut kmers, &some, &mut runs)?;
        control.check()?;
    }
    let mut next = Graph::new(kmers, &runs);
    drop(runs);
    if laid > 0 {
        next.inherit(graph);
    }
    clean(&mut next, Copies::Keep);
    Ok(next)
}

impl Sorted {
    #[inline(always)]
    fn add(&mut self, graph: &Graph, reads: &Reads, fragment: usize, places: Places) {
        for (number, place) in (2 * fragment..).zip(places) {
            let length = reads.read(number).len();
            match place {
                Some((step, mismatches))
                    if step.offset <= 0 && step.to_end(graph) >= length as i32 =>
                {
                    let reverse = step.strand & 1 == 1;
                    let forward = if reverse {
                        step.turned(graph, length)
                    } else {
                        step
                    };
                    let run = Run {
                        start: graph.node(step.strand).start + forward.offset.unsigned_abs(),
                        kmers: (length + 1 - K) as u16,
                        reverse,
                        joined: false,
                    };
                    self.within
                        .push((run, (mismatches > 0).then_some(number as u32)));
                }
                _ if length >= K => self.loose.push(number as u32),
                _ => {}
            }
        }
    }
}

/// Sets loose as well the reads with mismatches where a node is deep enough for two copies, so
/// that a repeat that an earlier round merged can come apart again. Only an `even` sample tells depth.
fn runs_and_loose(graph: &Graph, tasks: Vec<Sorted>, even: bool) -> (Vec<Run>, Vec<u32>) {
    let window = |run: &Run| (run.start as usize + run.kmers as usize / 2) / WINDOW;
    let mut counts = vec![0_u32; graph.bases.end() / WINDOW + 2];
    for (run, _) in tasks.iter().flat_map(|task| &task.within) {
        counts[window(run)] += 1;
    }
    let around = |at: usize| counts[at.saturating_sub(1)..=at + 1].iter().sum::<u32>();
    let some = tasks
        .iter()
        .filter_map(|task| task.within.get(..64.min(task.within.len())));
    let mut depths: Vec<u32> = some.flatten().map(|(run, _)| around(window(run))).collect();
    depths.sort_unstable();
    let limit = depths
        .get(depths.len() / 2)
        .map_or(0.0, |median| COLLAPSED * *median as f32);
    let (mut runs, mut loose) = (Vec::new(), Vec::new());
    runs.reserve_exact(
        tasks
            .iter()
            .map(|t| t.within.len() + 4 * t.loose.len())
            .sum(),
    );
    for task in tasks {
        for (run, flawed) in task.within {
            match flawed {
                Some(number) if even && around(window(&run)) as f32 > limit => loose.push(number),
                _ => runs.push(run),
            }
        }
        loose.extend(task.loose);
    }
    (runs, loose)
}
