//! One bin on its way to contigs.

use super::contigs::{Contig, contigs};
use super::graph::Graph;
use super::plan::Plan;
use super::reads::{Origin, Pick, Reads, gather};
use super::round::round;
use super::tangles::thinned;
use crate::control::Control;
use crate::error::Result;
use crate::store::Store;

pub struct Draft {
    pub plan: Plan,
    pub reads: Reads,
    /// The numbers of the fragments that were recruited or lent, sorted.
    recruits: Vec<u32>,
    pub graph: Graph,
    /// The fragments that there were when reads were last laid on the graph.
    laid: usize,
    /// Whether its ends may attract more reads.
    pub has_holes: bool,
}

impl Draft {
    /// Copies out the reads of each plan. `labels` has a bin, or a negative, for each fragment.
    pub fn gather(
        store: &Store,
        labels: &[i32],
        plans: &[Plan],
        control: &Control,
    ) -> Result<Vec<Self>> {
        let bins = plans.iter().map(|plan| plan.label as usize + 1).max();
        let mut takers = vec![None; bins.unwrap_or(0)];
        let mut lists = Vec::new();
        for (taker, plan) in plans.iter().enumerate() {
            takers[plan.label as usize] = Some(taker);
            lists.push(Reads::default());
            let (fragments, bases) = plan.room();
            lists[taker].reserve(fragments, bases);
        }
        let pick = |fragment: usize| {
            let taker = (*takers.get(usize::try_from(labels[fragment]).ok()?)?)?;
            plans[taker].samples(fragment).then_some(Pick {
                fragment: fragment as u32,
                taker: taker as u32,
                origin: Origin::Sampled,
            })
        };
        let mut filled: Vec<_> = lists.iter_mut().collect();
        gather(
            store,
            &mut filled,
            |range| range.filter_map(pick).collect(),
            control,
        )?;
        let draft = |(plan, reads): (&Plan, Reads)| Self {
            plan: *plan,
            graph: Graph::default(),
            reads,
            recruits: Vec::new(),
            laid: 0,
            has_holes: true,
        };
        Ok(plans.iter().zip(lists).map(draft).collect())
    }

    /// Whether a fragment with this label is among the reads.
    pub fn has(&self, fragment: usize, label: i32) -> bool {
        label == self.plan.label && self.plan.samples(fragment)
            || self.recruits.binary_search(&(fragment as u32)).is_ok()
    }

    /// Notes the recruits that are about to be added to the reads.
    pub fn expect(&mut self, fragments: &[u32]) {
        let each = self.reads.fragment_bases() + 1;
        self.reads.reserve(fragments.len(), each * fragments.len());
        self.recruits.extend(fragments);
        self.recruits.sort_unstable();
    }

    /// Brings the graph up to date with the reads.
    pub fn grow(&mut self, control: &Control) -> Result<()> {
        if self.laid == self.reads.fragments() {
            return Ok(());
        }
        let fresh = self.laid == 0;
        if fresh && let Some(reads) = thinned(&self.reads, self.plan.depth()) {
            self.reads = reads;
        }
        for stride in if fresh { self.plan.strides() } else { vec![1] } {
            let new_kmers = if !fresh {
                (self.reads.fragments() - self.laid) * self.reads.fragment_bases() / 2
            } else if self.graph.nodes.is_empty() {
                self.plan.first_kmers()
            } else {
                self.graph.bases.end() / 8
            };
            let (graph, reads) = (&self.graph, &self.reads);
            self.graph = round(graph, reads, self.laid, stride, new_kmers, control)?;
        }
        self.laid = self.reads.fragments();
        Ok(())
    }

    /// The contigs, longest first. It leaves the draft empty.
    pub fn finish(&mut self) -> Vec<Contig> {
        let (graph, reads) = (
            std::mem::take(&mut self.graph),
            std::mem::take(&mut self.reads),
        );
        contigs(graph, &reads, self.plan.share())
    }
}
