//! A de Bruijn assembler for the reads of one bin.
//!
//! A few reads make a first graph. The rest are laid on it, and only those that disagree or hang
//! over an end are threaded in. Reads from outside the bin then fill its holes, and walks along
//! reads and mates cross its repeats. Last, short overlaps and mates join what is left apart.

mod bits;
mod clean;
mod contigs;
mod draft;
mod gaps;
mod graph;
mod kmers;
mod mapping;
mod pieces;
mod plan;
mod polish;
mod reads;
mod recruit;
mod round;
mod sequence;
mod tangles;
#[cfg(test)]
mod tests;
mod threading;
mod threads;
mod walk;

use std::sync::Mutex;

pub use contigs::{Contig, SHORTEST_CONTIG};
pub use plan::Plan;

use self::draft::Draft;
use self::recruit::recruit;
use crate::control::Control;
use crate::error::Result;
use crate::store::Store;

/// Each time carries an end on by about a fragment's length.
const RECRUITINGS: usize = 2;

/// The contigs of each plan's bin. `labels` has a bin, or a negative, for each fragment.
///
/// A bin's contigs depend neither on the other plans, nor on `memory`: the bytes that may be held
/// beyond the plans' [`Plan::held_bytes`].
pub fn assemble(
    store: &Store,
    labels: &[i32],
    plans: &[Plan],
    memory: usize,
    control: &Control,
) -> Result<Vec<Vec<Contig>>> {
    let work: usize = plans.iter().map(|plan| plan.working_bytes()).sum();
    control.expect((work * (RECRUITINGS + 2)) as u64);
    let mut drafts = Draft::gather(store, labels, plans, control)?;
    for_each_draft(&mut drafts, memory, control, |draft| draft.grow(control))?;
    for _ in 0..RECRUITINGS {
        recruit(store, labels, &mut drafts, control)?;
        for_each_draft(&mut drafts, memory, control, |draft| draft.grow(control))?;
    }
    for_each_draft(&mut drafts, memory, control, |draft| Ok(draft.finish()))
}

/// Does `work` on each draft, the largest first, with as many at once as fit in `memory` bytes.
///
/// Threads that have no draft of their own help with those of the others.
fn for_each_draft<T: Send>(
    drafts: &mut [Draft],
    memory: usize,
    control: &Control,
    work: impl Fn(&mut Draft) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut queue: Vec<_> = drafts.iter_mut().enumerate().collect();
    queue.sort_by_key(|(_, draft)| draft.plan.working_bytes());
    let mut taken = 0;
    let fitting = queue.iter().rev().take_while(|(_, draft)| {
        taken += draft.plan.working_bytes();
        taken <= memory
    });
    let lanes = fitting.count().max(1);
    let queue = Mutex::new(queue);
    let next = || queue.lock().expect("nothing panics under the lock").pop();
    let done = rayon::broadcast(|thread| {
        let mut done = Vec::new();
        while thread.index() < lanes
            && let Some((number, draft)) = next()
        {
            done.push((number, work(draft)?));
            control.advance(draft.plan.working_bytes() as u64)?;
        }
        Ok(done)
    });
    let done: Vec<_> = done.into_iter().collect::<Result<_>>()?;
    let mut done: Vec<_> = done.into_iter().flatten().collect();
    done.sort_by_key(|(number, _)| *number);
    Ok(done.into_iter().map(|(_, value)| value).collect())
}
