//! Lanes that were loaded apart, saved, and gathered into one store.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rayon::prelude::*;

use super::budget::Budget;
use super::load::{Entry, LaneSummary, Ledger};
use super::lock;
use super::names::Names;
use super::parse::Format;
use crate::archive::{Archive, put, take};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::store::{Chunk, Store};

const FORMATS: [Option<Format>; 3] = [None, Some(Format::Fasta), Some(Format::Fastq)];

fn encode(lane: &LaneSummary) -> [u64; 6] {
    let format = FORMATS.iter().position(|format| *format == lane.format);
    [
        lane.fragments as u64,
        lane.bases as u64,
        lane.trimmed_reads as u64,
        lane.trimmed_bases as u64,
        format.expect("all are listed") as u64,
        lane.digest,
    ]
}

fn decode(row: [u64; 6]) -> LaneSummary {
    LaneSummary {
        fragments: row[0] as usize,
        bases: row[1] as usize,
        trimmed_reads: row[2] as usize,
        trimmed_bases: row[3] as usize,
        format: FORMATS[row[4] as usize],
        digest: row[5],
    }
}

/// Saves what [`super::load`] returned: the lanes' summaries, then a record for each chunk.
pub fn save_part(path: &Path, store: &Store, ledger: &Ledger, control: &Control) -> Result<()> {
    Archive::write(path, 1 + store.chunks().len(), |number, record| {
        if let Some(chunk) = number.checked_sub(1) {
            store.with_bases(chunk)?.encode(record);
            put(record, &ledger.entries[chunk].cuts);
            ledger.names.encode(&ledger.entries[chunk].ids, record)?;
        } else {
            put(record, &ledger.lanes.iter().map(encode).collect::<Vec<_>>());
        }
        control.check()
    })
}

/// What [`super::load`] would return for the lanes of all the parts, in their order.
pub fn gather_parts(
    paths: &[PathBuf],
    scratch: &Path,
    memory: usize,
    control: &Control,
) -> Result<(Store, Ledger)> {
    let size = |path: &PathBuf| path.metadata().map(|m| m.len()).map_err(Error::at(path));
    let size = paths.iter().map(size).sum::<Result<u64>>()?;
    control.expect(size);
    let budget = Mutex::new(Budget::new(memory, Some(size)));
    let (mut ledger, mut chunks) = (Ledger::new(Names::new(scratch)?), Vec::new());
    for path in paths {
        let archive = Archive::open(path)?;
        let lanes = take(&mut &archive.record(0)?[..]);
        ledger.lanes.extend(lanes.into_iter().map(decode));
        let unpack = |number| {
            let record = archive.record(number)?;
            let rest = &mut &record[..];
            let (chunk, cuts) = (Chunk::decode(rest), take(rest));
            let ids = ledger.names.decode(rest)?;
            lock(&budget).add(&chunk, &cuts, record.len() as u64)?;
            control.advance(record.len() as u64)?;
            Ok((chunk, Entry { ids, cuts }))
        };
        let numbers = (1..archive.records()).into_par_iter();
        for (chunk, entry) in numbers.map(unpack).collect::<Result<Vec<_>>>()? {
            chunks.push(chunk);
            ledger.entries.push(entry);
        }
    }
    lock(&budget).check()?;
    Ok((Store::new(chunks)?, ledger))
}
