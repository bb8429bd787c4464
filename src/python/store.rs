//! The read store as an opaque handle.

use pyo3::prelude::*;

use crate::store::{Chunk, Store};

/// Every read of a run, packed.
#[pyclass(frozen, name = "Store", module = "metabin_rs._core")]
pub struct PyStore(pub Store);

#[pymethods]
impl PyStore {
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

    #[getter]
    fn nbytes(&self) -> usize {
        self.0.chunks().iter().map(Chunk::bytes).sum()
    }
}
