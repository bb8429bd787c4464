//! Cutting the technical sequence that is found in the reads themselves.

use pyo3::prelude::*;

use super::read::PyLedger;
use super::runtime::Runtime;
use super::store::PyStore;
use crate::technical::{self, Findings, Tag};

type Found = (Vec<(String, bool)>, [[usize; 2]; 2], bool, bool);

/// Cuts the reads, and returns for each lane: its tags, each with whether it leads; the bases cut
/// from the start and the end of each mate; whether its reads are fused mates; and whether its
/// mates are false.
#[pyfunction]
pub fn cut_technical(
    py: Python<'_>,
    runtime: &Runtime,
    store: &mut PyStore,
    ledger: &mut PyLedger,
) -> PyResult<Vec<Found>> {
    let (store, ledger) = (&mut store.0, &mut ledger.0);
    let findings = runtime.run(py, |control| {
        let (findings, cuts) = technical::cut(store, &ledger.lane_chunks(store), control)?;
        ledger.add_cuts(store, cuts);
        Ok(findings)
    })?;
    let tag = |tag: &Tag| (tag.bases.escape_ascii().to_string(), tag.leading);
    let row = |Findings { tags, clips }| {
        (
            tags.iter().map(tag).collect(),
            clips.bases,
            clips.fused,
            clips.false_mates,
        )
    };
    Ok(findings.into_iter().map(row).collect())
}
