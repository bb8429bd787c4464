//! The verified overlaps of every shared seed, kept so that they can be replayed in any order.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::groups::{Holding, SHARE_UNIT};
use super::overlap::OverlapRule;
use super::shelf::{Shelf, Span, verify};
use crate::cache::{exact, prefetch};
use crate::control::Control;
use crate::error::Result;
use crate::index::{Entry, Keys, Pass, Sampler, for_each_partition, pileups};
use crate::store::Store;

/// The share of all seeds whose pileups are counted, to foresee their memory.
const CENSUS: Pass = Pass { bits: 7, index: 0 };

/// The reads that share one seed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pileup {
    /// The seed's count; for a seed made by a sequencing error, that of the true seeds beside it.
    pub frequency: u32,
    /// The first entry, which no other pileup has: it breaks ties.
    first: (u32, u16, bool),
    shelf: u32,
    span: Span,
}

/// Every pileup of a store.
#[derive(Debug)]
pub struct Pileups {
    pub(super) shelves: Vec<Shelf>,
    /// In increasing order of frequency, until the fragments have merged.
    pub(super) order: Vec<Pileup>,
    /// One for each fragment, until then.
    pub(super) holdings: Vec<Holding>,
}

/// The pileups of a sorted partition, with no shelf yet.
fn list(entries: &[Entry]) -> Vec<Pileup> {
    let mut start = 0;
    let describe = |pileup: &[Entry]| {
        let (first, length) = (pileup[0], pileup.len() as u32);
        let span = Span { start, length };
        start += length;
        Pileup {
            frequency: length,
            first: (first.read, first.before() as u16, first.reverse()),
            shelf: 0,
            span,
        }
    };
    exact(&pileups(entries).map(describe).collect::<Vec<_>>())
}

impl Pileups {
    /// About the most bytes that the pileups of `store` will take, without their holdings.
    pub fn foresee_bytes(store: &Store, sampler: Sampler, control: &Control) -> Result<usize> {
        let count = |count: &mut usize, entries: &[Entry]| {
            *count += pileups(entries).count() << CENSUS.bits;
            Ok(())
        };
        let counts = for_each_partition(store, &sampler, &[CENSUS], control, || 0, count)?;
        // Most entries may belong to a few seeds, which a census would miss. So all are counted.
        let entries = store.chunks().iter().map(|chunk| sampler.expected(chunk));
        Ok(entries.sum::<usize>() * Shelf::ENTRY_BYTES
            + counts.iter().sum::<usize>() * (size_of::<Pileup>() + size_of::<Span>()))
    }

    /// Indexes the store within `index_bytes`, and verifies the overlaps in every pileup.
    ///
    /// `solid[f]` is the least count that errors do not explain beside a seed seen `f` times. Its
    /// last value serves for all higher `f`.
    pub fn collect(
        store: &Store,
        sampler: Sampler,
        rule: OverlapRule,
        solid: &[u32],
        index_bytes: usize,
        control: &Control,
    ) -> Result<Self> {
        let passes = Pass::within(store, &sampler, index_bytes);
        let visit = |found: &mut Vec<_>, entries: &[Entry]| {
            found.push((
                verify(store, entries, sampler.length(), rule),
                list(entries),
            ));
            Ok(())
        };
        let found = for_each_partition(store, &sampler, &passes, control, Vec::new, visit)?;
        let mut found: Vec<_> = found.into_iter().flatten().collect();
        let holdings = weigh(&mut found, store.fragments(), solid);
        control.check()?;
        let mut order = Vec::with_capacity(found.iter().map(|(_, list)| list.len()).sum());
        let mut shelves = Vec::new();
        for (number, (shelf, list)) in (0..).zip(found) {
            order.extend(list.into_iter().map(|pileup| Pileup {
                shelf: number,
                ..pileup
            }));
            shelves.push(shelf);
        }
        order.par_sort_unstable_by_key(|pileup| (pileup.frequency, pileup.first));
        Ok(Self {
            shelves,
            order,
            holdings,
        })
    }

    #[inline(always)]
    pub(super) fn fragments(&self, pileup: &Pileup) -> &[u32] {
        &self.shelves[pileup.shelf as usize].fragments[pileup.span.range()]
    }

    /// The pairs of fragments whose reads in `pileup` overlap.
    #[inline(always)]
    pub(super) fn links(&self, pileup: &Pileup) -> impl Iterator<Item = (u32, u32)> {
        let fragments = self.fragments(pileup);
        let steps = &self.shelves[pileup.shelf as usize].steps[pileup.span.range()];
        let linked = steps.iter().zip(0..).filter(|(step, _)| **step > 0);
        linked.map(|(step, at)| (fragments[at - usize::from(*step)], fragments[at]))
    }

    /// For a walk through `next`: starts loading what `values` has for the fragments of the pileup
    /// at `distance`, and the entries of the one at twice that.
    #[inline(always)]
    pub(super) fn look_ahead<T>(&self, next: &[Pileup], distance: usize, values: &[T]) {
        if let Some(pileup) = next.get(2 * distance) {
            let (held, range) = (&self.shelves[pileup.shelf as usize], pileup.span.range());
            prefetch(&held.fragments, range.start);
            prefetch(&held.fragments, range.end - 1);
            prefetch(&held.steps, range.start);
        }
        if let Some(pileup) = next.get(distance) {
            for fragment in self.fragments(pileup) {
                prefetch(values, *fragment as usize);
            }
        }
    }
}

/// Shares each true seed among its fragments, and gives each false one its neighbours' frequency.
///
/// A w-mer's frequency allows for a mismatch, so a repeated error is as common as the w-mer that it
/// came from. Left as rare, the errors of a deep genome would merge first and count as sequence.
fn weigh(found: &mut [(Shelf, Vec<Pileup>)], fragments: usize, solid: &[u32]) -> Vec<Holding> {
    let peaks: Vec<_> = (0..fragments).map(|_| AtomicU32::new(0)).collect();
    found.par_iter().for_each(|(shelf, pileups)| {
        for span in pileups.iter().map(|pileup| pileup.span) {
            for peak in shelf.look_up(span, &peaks) {
                if peak.load(Relaxed) < span.length {
                    peak.fetch_max(span.length, Relaxed);
                }
            }
        }
    });
    // Occurrences in the high half and shares in the low: two of the longest reads fill neither.
    let sums: Vec<_> = (0..fragments).map(|_| AtomicU64::new(0)).collect();
    found.par_iter_mut().for_each(|(shelf, pileups)| {
        let mut true_seeds = Vec::new();
        for pileup in pileups {
            let span = pileup.span;
            let peaks = shelf.look_up(span, &peaks);
            let beside = peaks.fold(0, |most, peak| peak.load(Relaxed).max(most));
            if span.length < solid[(beside as usize).min(solid.len() - 1)] {
                pileup.frequency = beside;
            } else {
                true_seeds.push(span);
            }
        }
        for span in &true_seeds {
            let share = u64::from(SHARE_UNIT.div_ceil(span.length));
            for sum in shelf.look_up(*span, &sums) {
                sum.fetch_add(1 << 32 | share, Relaxed);
            }
        }
        shelf.true_seeds = exact(&true_seeds);
    });
    let unpack = |sum: u64| Holding {
        seeds: u64::from(sum as u32),
        occurrences: sum >> 32,
    };
    sums.par_iter()
        .map(|sum| unpack(sum.load(Relaxed)))
        .collect()
}
