//! The graph of groups as an opaque handle, which Python asks about and contracts.

use std::sync::OnceLock;

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;

use super::runtime::Runtime;
use crate::group::evidence::Group;
use crate::group::features::{self, Outlook};
use crate::group::forest::{Forest, NONE};
use crate::group::graph::Graph;

/// Hands rows to numpy without a copy.
pub fn matrix<T: numpy::Element, const N: usize>(
    py: Python<'_>,
    rows: Vec<[T; N]>,
) -> PyResult<Bound<'_, PyArray2<T>>> {
    let count = rows.len();
    rows.into_flattened().into_pyarray(py).reshape([count, N])
}

/// Checks that every number is below `count`, or is -1 where that is allowed.
#[allow(
    clippy::needless_bitwise_bool,
    reason = "without branches it is vector code"
)]
pub fn indices(numbers: &[i32], count: usize, may_lack: bool) -> PyResult<&[u32]> {
    let numbers: &[u32] = bytemuck::cast_slice(numbers);
    let valid =
        |ok, number: &u32| ok & (((*number as usize) < count) | (may_lack & (*number == NONE)));
    if numbers.iter().fold(true, valid) {
        return Ok(numbers);
    }
    Err(PyValueError::new_err(format!(
        "expected numbers from 0 to below {count}"
    )))
}

/// Checks that there is one label for each of `items`.
pub fn labels_of(labels: &[i32], items: usize, count: usize) -> PyResult<&[u32]> {
    if labels.len() != items {
        return Err(PyValueError::new_err(format!("expected {items} labels")));
    }
    indices(labels, count, true)
}

pub fn signed(py: Python<'_>, labels: Vec<u32>) -> Bound<'_, PyArray1<i32>> {
    bytemuck::cast_vec(labels).into_pyarray(py)
}

/// Groups of reads, and the evidence between them.
#[pyclass(frozen, name = "Graph", module = "metabin_rs._core")]
pub struct PyGraph {
    graph: Graph<Group>,
    outlooks: OnceLock<Vec<Outlook>>,
}

impl From<Graph<Group>> for PyGraph {
    fn from(graph: Graph<Group>) -> Self {
        Self {
            graph,
            outlooks: OnceLock::new(),
        }
    }
}

impl PyGraph {
    fn pairs<'a>(&self, pairs: &'a PyReadonlyArray2<i32>) -> PyResult<&'a [[u32; 2]]> {
        Ok(indices(pairs.as_slice()?, self.graph.len(), false)?
            .as_chunks()
            .0)
    }
}

#[pymethods]
impl PyGraph {
    fn __len__(&self) -> usize {
        self.graph.len()
    }

    #[getter]
    fn nbytes(&self) -> usize {
        self.graph.bytes()
    }

    /// A row for each group: length, seeds, mean log2 depth, its spread, inner rivals, their rivalry.
    fn groups<'py>(
        &self,
        py: Python<'py>,
        runtime: &Runtime,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let row = |id| {
            let group = self.graph.node(id);
            let (mean, spread) = group.log_depth();
            let (rivals, rivalry) = (group.rivals as f32 / 2.0, group.rivalry as f32 / 2.0);
            [
                group.length as f32,
                group.seeds as f32,
                mean,
                spread,
                rivals,
                rivalry,
            ]
        };
        matrix(
            py,
            runtime.run(py, |_| Ok(self.graph.ids().map(row).collect()))?,
        )
    }

    /// A row for each edge, lower group first: its two groups, then its evidence.
    fn edges<'py>(
        &self,
        py: Python<'py>,
        runtime: &Runtime,
    ) -> PyResult<Bound<'py, PyArray2<u32>>> {
        let rows = |id: u32| {
            let higher = self.graph.edges(id).iter().filter(move |edge| edge.0 > id);
            higher.map(move |(to, edge)| {
                let mut row = [id; 9];
                row[1] = *to;
                row[2..].copy_from_slice(&edge.to_array());
                row
            })
        };
        matrix(
            py,
            runtime.run(py, |_| Ok(self.graph.ids().flat_map_iter(rows).collect()))?,
        )
    }

    /// A row for each group and each bin that it touches: the group, the bin, then the evidence.
    fn by_bin<'py>(
        &self,
        py: Python<'py>,
        runtime: &Runtime,
        bins: PyReadonlyArray1<i32>,
    ) -> PyResult<Bound<'py, PyArray2<u32>>> {
        let bins = labels_of(bins.as_slice()?, self.graph.len(), i32::MAX as usize)?;
        matrix(
            py,
            runtime.run(py, |_| Ok(features::by_bin(&self.graph, bins)))?,
        )
    }

    fn strongest_contacts<'py>(
        &self,
        py: Python<'py>,
        runtime: &Runtime,
        count: usize,
        active: PyReadonlyArray1<bool>,
        lone_mates: bool,
    ) -> PyResult<Bound<'py, PyArray2<i32>>> {
        let active = active.as_slice()?;
        let pairs = runtime.run(py, |_| {
            Ok(features::strongest_contacts(
                &self.graph,
                count,
                active,
                lone_mates,
            ))
        })?;
        matrix(py, bytemuck::cast_vec::<_, [i32; 2]>(pairs))
    }

    /// Sums every group's edges, which `describe` would otherwise do on first use.
    fn prepare(&self, py: Python<'_>, runtime: &Runtime) -> PyResult<()> {
        runtime.run(py, |_| {
            self.outlooks
                .get_or_init(|| features::outlooks(&self.graph));
            Ok(())
        })
    }

    /// The features of some pairs, computed on the calling thread without the GIL.
    fn describe<'py>(
        &self,
        py: Python<'py>,
        pairs: PyReadonlyArray2<i32>,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let pairs = self.pairs(&pairs)?;
        let outlooks = || {
            self.outlooks
                .get_or_init(|| features::outlooks(&self.graph))
        };
        matrix(
            py,
            py.detach(|| features::describe(&self.graph, outlooks(), pairs)),
        )
    }

    /// The graph in which each pair is one group, and the new number of every group.
    fn join<'py>(
        &self,
        py: Python<'py>,
        runtime: &Runtime,
        pairs: PyReadonlyArray2<i32>,
    ) -> PyResult<(Self, Bound<'py, PyArray1<i32>>)> {
        let pairs = self.pairs(&pairs)?;
        let (graph, labels) = runtime.run(py, |_| {
            let forest = Forest::new(self.graph.len());
            pairs
                .par_chunks(1 << 14)
                .for_each(|pairs| forest.join_all(pairs));
            let (labels, count) = forest.into_labels(true);
            Ok((self.graph.contract(&labels, count), labels))
        })?;
        Ok((graph.into(), signed(py, labels)))
    }

    /// The graph of `count` groups in which each group has become its label, or is gone if -1.
    fn contract(
        &self,
        py: Python<'_>,
        runtime: &Runtime,
        labels: PyReadonlyArray1<i32>,
        count: usize,
    ) -> PyResult<Self> {
        let labels = labels_of(labels.as_slice()?, self.graph.len(), count)?;
        runtime.run(py, |_| Ok(self.graph.contract(labels, count).into()))
    }
}
