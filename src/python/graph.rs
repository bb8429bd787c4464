//! The graph of groups as an opaque handle, which Python asks about and contracts.

use std::sync::OnceLock;

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use rayon::prelude::*;

use super::arrays::{indices, labels_of, matrix, pairs_below, signed};
use super::runtime::Runtime;
use crate::group::evidence::{Evidence, Group};
use crate::group::features::MOST;
use crate::group::forest::Forest;
use crate::group::graph::Graph;
use crate::group::pairs::{self, Outlook};
use crate::group::{bin_links, rings};

/// A row for each group, and one for each edge.
type Pickled<'py> = (Bound<'py, PyArray2<u64>>, Bound<'py, PyArray2<u32>>);

/// The numbers in a group, as it is pickled.
const GROUP_WORDS: usize = size_of::<Group>() / 8;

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
    fn outlooks(&self) -> &[Outlook] {
        self.outlooks.get_or_init(|| pairs::outlooks(&self.graph))
    }

    fn edge_rows(&self, keep: impl Fn(&Evidence) -> bool + Copy + Send + Sync) -> Vec<[u32; 9]> {
        let rows = |id: u32| {
            let edges = self.graph.edges(id).iter();
            edges
                .filter(move |(to, edge)| *to > id && keep(edge))
                .map(move |(to, edge)| {
                    let mut row = [id; 9];
                    row[1] = *to;
                    row[2..].copy_from_slice(&edge.to_array());
                    row
                })
        };
        self.graph.ids().flat_map_iter(rows).collect()
    }
}

#[pymethods]
impl PyGraph {
    /// The columns of `groups`.
    #[classattr]
    const GROUP_COLUMNS: [&str; 7] = [
        "length",
        "seeds",
        "log_depth",
        "spread",
        "log_coverage",
        "rivals",
        "rivalry",
    ];
    /// The columns of `edges`, after the two groups.
    #[classattr]
    const EDGE_COLUMNS: [&str; 7] = Evidence::NAMES;

    /// The columns of `describe`.
    #[classattr]
    #[pyo3(name = "PAIR_FEATURES")]
    fn pair_features() -> [&'static str; pairs::FEATURES] {
        pairs::names()
    }

    /// The columns of `describe_in_bins`.
    #[classattr]
    #[pyo3(name = "BIN_FEATURES")]
    fn bin_features() -> [&'static str; bin_links::FEATURES] {
        bin_links::names()
    }

    /// From what `__getnewargs__` gives.
    #[new]
    fn new(nodes: PyReadonlyArray2<u64>, edges: PyReadonlyArray2<u32>) -> PyResult<Self> {
        let edge = |[a, b, sums @ ..]: &[u32; 9]| ([*a, *b], Evidence::from_array(*sums));
        let edges: Vec<_> = edges.as_slice()?.as_chunks().0.iter().map(edge).collect();
        Ok(Graph::listed(bytemuck::cast_slice(nodes.as_slice()?), &edges).into())
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Pickled<'py>> {
        let nodes = (0..self.graph.len() as u32).map(|id| bytemuck::cast(*self.graph.node(id)));
        let nodes: Vec<[u64; GROUP_WORDS]> = nodes.collect();
        Ok((matrix(py, nodes)?, matrix(py, self.edge_rows(|_| true))?))
    }

    fn __len__(&self) -> usize {
        self.graph.len()
    }

    #[getter]
    fn nbytes(&self) -> usize {
        self.graph.bytes()
    }

    /// An array for each of `GROUP_COLUMNS`.
    fn groups<'py>(
        &self,
        py: Python<'py>,
        runtime: &Runtime,
    ) -> PyResult<Vec<Bound<'py, PyArray1<f32>>>> {
        let columns: [fn(&Group) -> f32; 7] = [
            |group| group.length as f32,
            |group| group.seeds as f32,
            |group| group.log_depth().0,
            |group| group.log_depth().1,
            Group::log_coverage,
            |group| group.rivals as f32 / 2.0,
            |group| group.rivalry as f32 / 2.0,
        ];
        let fill = |column: fn(&Group) -> f32| -> Vec<_> {
            self.graph
                .ids()
                .map(|id| column(self.graph.node(id)))
                .collect()
        };
        let columns = runtime.run(py, |_| Ok(columns.map(fill)))?;
        Ok(columns.map(|column| column.into_pyarray(py)).into())
    }

    /// A row for each edge, or for each that has rivals: its lower group, its higher, and
    /// `EDGE_COLUMNS`.
    fn edges<'py>(
        &self,
        py: Python<'py>,
        runtime: &Runtime,
        rivals_only: bool,
    ) -> PyResult<Bound<'py, PyArray2<u32>>> {
        matrix(
            py,
            runtime.run(py, |_| {
                Ok(self.edge_rows(|edge| !rivals_only || edge.rivals > 0))
            })?,
        )
    }

    /// Which groups have a contact with a group of another label, none apart.
    fn straddling<'py>(
        &self,
        py: Python<'py>,
        runtime: &Runtime,
        own: PyReadonlyArray1<i32>,
        others: PyReadonlyArray1<i32>,
    ) -> PyResult<Bound<'py, PyArray1<bool>>> {
        let own = labels_of(own.as_slice()?, self.graph.len(), i32::MAX as usize)?;
        let others = labels_of(others.as_slice()?, self.graph.len(), i32::MAX as usize)?;
        let found = runtime.run(py, |_| Ok(bin_links::straddling(&self.graph, own, others)))?;
        Ok(found.into_pyarray(py))
    }

    /// For each of `groups`, the bins with which it has the most contacts. -1 fills up.
    fn strongest_bins<'py>(
        &self,
        py: Python<'py>,
        runtime: &Runtime,
        bins: PyReadonlyArray1<i32>,
        groups: PyReadonlyArray1<i32>,
    ) -> PyResult<Bound<'py, PyArray2<i32>>> {
        let bins = labels_of(bins.as_slice()?, self.graph.len(), i32::MAX as usize)?;
        let groups = indices(groups.as_slice()?, self.graph.len(), false)?;
        let found = runtime.run(py, |_| Ok(bin_links::strongest(&self.graph, bins, groups)))?;
        matrix(py, bytemuck::cast_vec::<_, [i32; MOST]>(found))
    }

    fn strongest_contacts<'py>(
        &self,
        py: Python<'py>,
        runtime: &Runtime,
        count: usize,
        active: PyReadonlyArray1<bool>,
    ) -> PyResult<Bound<'py, PyArray2<i32>>> {
        let active = active.as_slice()?;
        let pairs = runtime.run(py, |_| {
            self.outlooks();
            Ok(pairs::strongest_contacts(&self.graph, count, active))
        })?;
        matrix(py, bytemuck::cast_vec::<_, [i32; 2]>(pairs))
    }

    /// The `PAIR_FEATURES` of some pairs, computed on the calling thread without the GIL.
    fn describe<'py>(
        &self,
        py: Python<'py>,
        pairs: PyReadonlyArray2<i32>,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let pairs = pairs_below(&pairs, [self.graph.len(); 2])?;
        matrix(
            py,
            py.detach(|| pairs::describe(&self.graph, self.outlooks(), pairs)),
        )
    }

    /// The `BIN_FEATURES` of pairs of a group and a bin, likewise. `beliefs` has each group's
    /// bin, its likeliest bin and the probability of that. `whole` is this graph contracted to
    /// the first.
    fn describe_in_bins<'py>(
        &self,
        py: Python<'py>,
        beliefs: (
            PyReadonlyArray1<i32>,
            PyReadonlyArray1<i32>,
            PyReadonlyArray1<f32>,
        ),
        whole: &Self,
        pairs: PyReadonlyArray2<i32>,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let beliefs = bin_links::Beliefs {
            held: bytemuck::cast_slice(beliefs.0.as_slice()?),
            likeliest: bytemuck::cast_slice(beliefs.1.as_slice()?),
            probabilities: beliefs.2.as_slice()?,
        };
        let pairs = pairs_below(&pairs, [self.graph.len(), whole.graph.len()])?;
        matrix(
            py,
            py.detach(|| bin_links::describe(&self.graph, beliefs, &whole.graph, pairs)),
        )
    }

    /// For each group the lowest group of its closed molecule, or -1. Molecules of over `longest`
    /// bases are not looked at.
    fn rings<'py>(
        &self,
        py: Python<'py>,
        runtime: &Runtime,
        longest: u64,
    ) -> PyResult<Bound<'py, PyArray1<i32>>> {
        Ok(signed(
            py,
            runtime.run(py, |_| Ok(rings::find(&self.graph, longest)))?,
        ))
    }

    /// The graph in which each pair is one group, and the new number of every group.
    fn join<'py>(
        &self,
        py: Python<'py>,
        runtime: &Runtime,
        pairs: PyReadonlyArray2<i32>,
    ) -> PyResult<(Self, Bound<'py, PyArray1<i32>>)> {
        let pairs = pairs_below(&pairs, [self.graph.len(); 2])?;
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
