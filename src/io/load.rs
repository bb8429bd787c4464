//! The first pass: every lane into the store.

use std::path::Path;
use std::sync::Mutex;

use super::batch::Keep;
use super::lane::{Fragments, Lane};
use super::lock;
use super::names::{Block, Names};
use super::parse::Format;
use super::schedule::for_each_batch;
use super::source::{Source, total_size};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::store::{Chunk, MAX_READS, Store, pack_trimmed};

/// The memory that a run needs before any read: the interpreter, its libraries and our buffers.
const FIXED_BYTES: usize = 100 << 20;
/// The least that later stages need for each read, beside the store.
const BYTES_PER_READ: usize = 8;
/// Added to an extrapolated need, since the rest of the input may compress better.
const SAFETY: f64 = 1.1;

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
    names: Names,
    /// One for each chunk of the store.
    pub(super) entries: Vec<Entry>,
}

pub(super) struct Entry {
    ids: Block,
    /// The chunk's trimmed reads, each with the number of bases that it lost.
    pub cuts: Vec<[u16; 2]>,
}

impl Ledger {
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
    let sources = || lanes.iter().flat_map(|lane| &lane.sources);
    control.expect(total_size(sources()).unwrap_or(0));
    let names = Names::new(scratch)?;
    let (parts, usage) = (Mutex::new(Vec::new()), Mutex::new(Usage::default()));
    let contents = for_each_batch(lanes, Keep::Bases, control, |fragments| {
        let (chunk, entry) = pack(fragments, &names)?;
        lock(&usage).add(&chunk, &entry, memory, sources)?;
        lock(&parts).push((fragments.lane_number, fragments.first, chunk, entry));
        Ok(())
    })?;

    let summaries = contents.iter().map(|contents| LaneSummary {
        fragments: contents.fragments,
        format: contents.format,
        digest: contents.digest,
        ..LaneSummary::default()
    });
    let mut ledger = Ledger {
        lanes: summaries.collect(),
        names,
        entries: Vec::new(),
    };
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

/// What the reads so far will need.
#[derive(Default)]
struct Usage {
    reads: usize,
    bytes: usize,
}

impl Usage {
    fn add<'a, I: Iterator<Item = &'a Source>>(
        &mut self,
        chunk: &Chunk,
        entry: &Entry,
        memory: usize,
        sources: impl Fn() -> I,
    ) -> Result<()> {
        self.reads += chunk.reads();
        self.bytes += chunk.bytes() + size_of_val(&*entry.cuts) + BYTES_PER_READ * chunk.reads();
        if self.reads > MAX_READS {
            return Err(Error::Limit(format!(
                "the input has more than {MAX_READS} reads; bin its samples in smaller sets"
            )));
        }
        if FIXED_BYTES + self.bytes <= memory {
            return Ok(());
        }
        let position = sources().map(Source::position).sum::<u64>().max(1);
        let advice = match total_size(sources()) {
            Some(size) => {
                let need = self.bytes as f64 * SAFETY * (size as f64 / position as f64).max(1.0);
                let need = (FIXED_BYTES + need as usize).div_ceil(1 << 20);
                format!("about {need}M would hold them all")
            }
            None => format!("it was full after {} reads", self.reads),
        };
        Err(Error::Limit(format!(
            "the reads do not fit in the {}M of memory allowed; {advice}",
            memory >> 20
        )))
    }
}
