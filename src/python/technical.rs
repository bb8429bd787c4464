//! Cutting the technical sequence that is found in the reads themselves.

use pyo3::prelude::*;

use super::read::PyLedger;
use super::runtime::Runtime;
use super::store::PyStore;
use crate::technical::{self, Cut, Findings, Run, Tag};

/// What was found in one lane.
#[pyclass(frozen, get_all, name = "Findings", module = "metabin_rs._core")]
pub struct PyFindings {
    /// Each base that is repeated at an end of reads, and whether that is the start.
    runs: Vec<(char, bool)>,
    /// Each tag, and the side of it that is cut too, if any.
    tags: Vec<(String, Option<&'static str>)>,
    /// For each mate, the bases cut from the start and the end of every read.
    clips: [[usize; 2]; 2],
    /// For each mate, whether the start and the end were cut read by read.
    ragged: [[bool; 2]; 2],
    /// For each mate, the ranges of cycles that count as unknown.
    hidden: [Vec<[usize; 2]>; 2],
    fused: bool,
    false_mates: bool,
    copies: bool,
}

impl From<Findings> for PyFindings {
    fn from(
        Findings {
            runs,
            tags,
            hidden,
            signs,
        }: Findings,
    ) -> Self {
        let run = |run: &Run| (run.letter.into(), run.leading);
        let tag = |tag: &Tag| {
            let side = match tag.cut {
                Cut::Before => Some("before"),
                Cut::After => Some("after"),
                Cut::Hide | Cut::Excise => None,
            };
            (tag.bases.escape_ascii().to_string(), side)
        };
        let mates = signs.mates.each_ref();
        Self {
            runs: runs.iter().map(run).collect(),
            tags: tags.iter().map(tag).collect(),
            clips: mates.map(|mate| mate.clips),
            ragged: mates.map(|mate| mate.ragged.map(|zone| zone > 0)),
            hidden: hidden.map(|cycles| cycles.iter().map(|at| [at.start, at.end]).collect()),
            fused: signs.fused,
            false_mates: signs.false_mates,
            copies: signs.copies,
        }
    }
}

/// Cuts the reads, with an index of at most `index_bytes`, and returns each lane's findings.
#[pyfunction]
pub fn cut_technical(
    py: Python<'_>,
    runtime: &Runtime,
    store: &mut PyStore,
    ledger: &mut PyLedger,
    index_bytes: usize,
) -> PyResult<Vec<PyFindings>> {
    let (store, ledger) = (&mut store.0, &mut ledger.0);
    runtime.run(py, |control| {
        let lanes = ledger.lane_chunks(store);
        let (findings, cuts) = technical::cut(store, &lanes, index_bytes, control)?;
        ledger.add_cuts(store, cuts);
        Ok(findings.into_iter().map(PyFindings::from).collect())
    })
}
