//! Searching contigs for marker genes.

use numpy::{PyArray2, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::arrays::matrix;
use super::runtime::Runtime;
use crate::markers::{Hit, Profiles, Searcher, count_tetramers as count};

/// Profiles of proteins, with their seeds.
#[pyclass(frozen, module = "metabin_rs._core")]
pub struct MarkerSearcher(Searcher);

#[pymethods]
impl MarkerSearcher {
    #[new]
    fn new(
        py: Python<'_>,
        runtime: &Runtime,
        lengths: Vec<usize>,
        columns: PyReadonlyArray2<i8>,
        seed_thresholds: Vec<i32>,
        codons: PyReadonlyArray2<i8>,
    ) -> PyResult<Self> {
        let (columns, codons) = (rows(&columns)?, rows(&codons)?);
        runtime.run(py, |_| {
            let profiles = Profiles::new(&lengths, columns)?;
            Searcher::new(profiles, &seed_thresholds, codons.to_vec()).map(Self)
        })
    }

    /// A row for each hit: contig, profile, score, first and past-last column, strand and end.
    fn search<'py>(
        &self,
        py: Python<'py>,
        runtime: &Runtime,
        contigs: Vec<PyBackedBytes>,
    ) -> PyResult<Bound<'py, PyArray2<i64>>> {
        let contigs: Vec<&[u8]> = contigs.iter().map(|contig| &contig[..]).collect();
        let hits = runtime.run(py, |control| self.0.search(&contigs, control))?;
        let row = |hit: Hit| {
            let (first, last) = (hit.columns.start, hit.columns.end);
            let (score, reverse) = (hit.score as usize, usize::from(hit.reverse));
            [
                hit.contig,
                hit.profile,
                score,
                first,
                last,
                reverse,
                hit.end,
            ]
            .map(|n| n as i64)
        };
        matrix(py, hits.into_iter().map(row).collect())
    }
}

/// A row for each contig, with its 4-mers' counts. A 4-mer and its reverse complement are one.
#[pyfunction]
pub fn count_tetramers<'py>(
    py: Python<'py>,
    runtime: &Runtime,
    contigs: Vec<PyBackedBytes>,
) -> PyResult<Bound<'py, PyArray2<u32>>> {
    let contigs: Vec<&[u8]> = contigs.iter().map(|contig| &contig[..]).collect();
    matrix(py, runtime.run(py, |_| Ok(count(&contigs)))?)
}

fn rows<'a, const N: usize>(table: &'a PyReadonlyArray2<i8>) -> PyResult<&'a [[i8; N]]> {
    if table.as_array().ncols() != N {
        return Err(PyValueError::new_err(format!("expected rows of {N}")));
    }
    Ok(table.as_slice()?.as_chunks().0)
}
