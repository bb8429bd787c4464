//! The read store as an opaque handle.

use std::path::PathBuf;

use numpy::PyArray1;
use pyo3::prelude::*;
use rayon::prelude::*;

use super::runtime::Runtime;
use crate::store::{Chunk, MOLECULE_BITS, Store, usable};

/// Every read of a run, packed.
#[pyclass(name = "Store", module = "metabin_rs._core")]
pub struct PyStore(pub Store);

#[pymethods]
impl PyStore {
    #[classattr]
    const MOLECULE_BITS: usize = MOLECULE_BITS;

    #[getter]
    fn reads(&self) -> usize {
        self.0.reads()
    }

    #[getter]
    fn fragments(&self) -> usize {
        self.0.fragments()
    }

    #[getter]
    fn samples(&self) -> usize {
        self.0.samples()
    }

    #[getter]
    fn bases(&self) -> usize {
        self.0.bases()
    }

    /// Whether some single reads are taken for copies of others.
    #[getter]
    fn copied(&self) -> bool {
        self.0.chunks().iter().any(|chunk| chunk.copied)
    }

    /// How many reads are long enough to hold a seed, and their mean length.
    #[getter]
    fn usable(&self) -> (usize, f64) {
        usable(self.0.chunks())
    }

    /// The share of the words of `length` that hold only bases.
    fn known_share(&self, py: Python<'_>, runtime: &Runtime, length: usize) -> PyResult<f64> {
        runtime.run(py, |_| {
            let counts = self.0.chunks().par_iter().map(|chunk| chunk.words(length));
            let [all, known] = counts.reduce(|| [0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
            Ok((known + 1) as f64 / (all + 1) as f64)
        })
    }

    #[getter]
    fn nbytes(&self) -> usize {
        self.0.chunks().iter().map(Chunk::bytes).sum()
    }

    /// Each chunk's first read, and last the number of reads.
    fn chunk_starts(&self) -> Vec<usize> {
        let starts = (0..self.0.chunks().len()).map(|chunk| self.0.reads_of(chunk).start);
        starts.chain([self.0.reads()]).collect()
    }

    /// For each chunk, a sample of its words. An entry's low `MOLECULE_BITS` tell reads apart.
    fn sketch<'py>(
        &self,
        py: Python<'py>,
        runtime: &Runtime,
        one_in: u64,
    ) -> PyResult<Vec<Bound<'py, PyArray1<u64>>>> {
        let chunks = runtime.run(py, |control| self.0.sketch(one_in, control))?;
        let arrays = chunks
            .into_iter()
            .map(|words| PyArray1::from_vec(py, words));
        Ok(arrays.collect())
    }

    /// Gives each chunk its entry in `samples`.
    fn set_samples(
        &mut self,
        py: Python<'_>,
        runtime: &Runtime,
        samples: Vec<u32>,
    ) -> PyResult<()> {
        runtime.run(py, |control| self.0.set_samples(&samples, control))
    }

    /// Moves the bases to a new file. Stages that look at them need `restore` or `open` first.
    fn spill(&mut self, py: Python<'_>, runtime: &Runtime, path: PathBuf) -> PyResult<()> {
        runtime.run(py, |control| self.0.spill(&path, control))
    }

    /// Brings the bases back, if they are spilled.
    fn restore(&mut self, py: Python<'_>, runtime: &Runtime) -> PyResult<()> {
        runtime.run(py, |control| self.0.restore(control))
    }

    /// The store that was spilled at `path`, with its bases left there.
    #[staticmethod]
    fn open_spilled(py: Python<'_>, runtime: &Runtime, path: PathBuf) -> PyResult<Self> {
        runtime.run(py, |control| Store::open_spilled(&path, control).map(Self))
    }

    /// The store that was spilled at `path`, or its chunks from one number up to another.
    #[staticmethod]
    #[pyo3(signature = (runtime, path, chunks=None))]
    fn open(
        py: Python<'_>,
        runtime: &Runtime,
        path: PathBuf,
        chunks: Option<(usize, usize)>,
    ) -> PyResult<Self> {
        let chunks = chunks.map(|(start, end)| start..end);
        runtime.run(py, |control| Store::open(&path, chunks, control).map(Self))
    }
}
