//! The first pass: every lane into the store.

use std::path::Path;
use std::sync::Mutex;

use super::batch::Keep;
use super::budget::Budget;
use super::lane::{Fragments, Lane, total_size};
use super::lock;
use super::names::{Block, Names};
use super::parse::Format;
use super::schedule::for_each_batch;
use crate::control::Control;
use crate::error::Result;
use crate::store::{Chunk, Store, pack_trimmed};

/// What the first pass found in one lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LaneSummary {
    pub fragments: usize,
    /// Before trimming.
    pub bases: usize,
    pub trimmed_reads: usize,
    pub trimmed_bases: usize,
    /// `None` if it has no records.
    pub format: Option<Format>,
    /// A hash of its files' text, whatever their compression.
    pub digest: u64,
}

/// What the outputs need to know of the input, beyond the store.
pub struct Ledger {
    pub lanes: Vec<LaneSummary>,
    pub(super) names: Names,
    /// One for each chunk of the store.
    pub(super) entries: Vec<Entry>,
}

pub(super) struct Entry {
    pub ids: Block,
    /// The chunk's trimmed reads, each with the number of bases that it lost.
    pub cuts: Vec<[u16; 2]>,
}

impl Ledger {
    pub(super) fn new(names: Names) -> Self {
        Self {
            lanes: Vec::new(),
            names,
            entries: Vec::new(),
        }
    }

    /// The IDs of one chunk's fragments, each followed by a line feed.
    pub fn ids(&self, chunk: usize) -> Result<Vec<u8>> {
        self.names.fetch(&self.entries[chunk].ids)
    }
}

/// Reads, checks, trims and packs all lanes. Fails as soon as `memory` bytes cannot be enough.
pub fn load(
    lanes: &[Lane],
    scratch: &Path,
    memory: usize,
    control: &Control,
) -> Result<(Store, Ledger)> {
    let size = total_size(lanes);
    control.expect(size.unwrap_or(0));
    let names = Names::new(scratch)?;
    let (parts, budget) = (
        Mutex::new(Vec::new()),
        Mutex::new(Budget::new(memory, size)),
    );
    let contents = for_each_batch(lanes, Keep::Bases, control, |fragments| {
        let (chunk, entry) = pack(fragments, &names)?;
        let input = fragments.batches.iter().map(|batch| batch.input_bytes);
        lock(&budget).add(&chunk, &entry.cuts, input.sum())?;
        lock(&parts).push((fragments.lane_number, fragments.first, chunk, entry));
        Ok(())
    })?;
    lock(&budget).check()?;

    let summaries = contents.iter().map(|contents| LaneSummary {
        fragments: contents.fragments,
        format: contents.format,
        digest: contents.digest,
        ..LaneSummary::default()
    });
    let mut ledger = Ledger::new(names);
    ledger.lanes.extend(summaries);
    let mut parts = std::mem::take(&mut *lock(&parts));
    parts.sort_unstable_by_key(|(lane, first, ..)| (*lane, *first));
    let mut chunks = Vec::new();
    for (lane, _, chunk, entry) in parts {
        let cut: usize = entry.cuts.iter().map(|[_, cut]| usize::from(*cut)).sum();
        let summary = &mut ledger.lanes[lane];
        summary.bases += chunk.bases() + cut;
        summary.trimmed_reads += entry.cuts.len();
        summary.trimmed_bases += cut;
        chunks.push(chunk);
        ledger.entries.push(entry);
    }
    Ok((Store::new(chunks)?, ledger))
}

fn pack(fragments: &Fragments, names: &Names) -> Result<(Chunk, Entry)> {
    let mates = fragments.lane.layout.mates();
    let mut ids = Vec::with_capacity(fragments.len() * (fragments.id(0)?.len() + 4));
    for fragment in 0..fragments.len() {
        ids.extend_from_slice(fragments.id(fragment)?);
        ids.push(b'\n');
    }
    let ids = names.save(&ids)?;
    let read = |read| fragments.bases(read >> (mates - 1), read & (mates - 1));
    let (sample, reads) = (fragments.lane.sample, fragments.len() * mates);
    let (chunk, cuts) = pack_trimmed(sample, mates == 2, reads, read);
    Ok((chunk, Entry { ids, cuts }))
}
