//! The default method's stages that touch every read.

use std::path::PathBuf;

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use rayon::prelude::*;

use super::graph::PyGraph;
use super::runtime::Runtime;
use super::store::PyStore;
use super::tiling::Tiling;
use crate::group::evidence::between_tiles;
use crate::group::tiles::{self, Scale, Source};
use crate::index::{Duplicates, Pass, Sampler};
use crate::link::{self, Ledger, MAX_COLUMNS, OverlapTable, PANEL, Paging, Rules};

type RuleArguments = (
    usize,
    usize,
    usize,
    f32,
    [u8; PANEL + 1],
    [u8; MAX_COLUMNS + 1],
);

/// What tells an overlap from a rival, in one library.
#[pyclass(frozen, name = "OverlapRules", module = "metabin_rs._core")]
pub struct PyRules {
    rules: Rules,
    sampler: Sampler,
    scale: Scale,
    arguments: RuleArguments,
}

#[pymethods]
impl PyRules {
    #[classattr]
    const PANEL: usize = PANEL;
    #[classattr]
    const MAX_COLUMNS: usize = MAX_COLUMNS;

    #[new]
    fn new(
        seed_length: usize,
        radius: usize,
        read_length: usize,
        seed_accuracy: f32,
        solid_counts: [u8; PANEL + 1],
        mismatch_limits: [u8; MAX_COLUMNS + 1],
    ) -> PyResult<Self> {
        let sampler = Sampler::new(seed_length, radius)?;
        let yield_per_seed = sampler.density() as f32 * seed_accuracy * seed_accuracy;
        let rules = Rules::new(sampler, read_length, solid_counts, mismatch_limits);
        Ok(Self {
            rules,
            sampler,
            scale: Scale {
                seed_length,
                yield_per_seed,
            },
            arguments: (
                seed_length,
                radius,
                read_length,
                seed_accuracy,
                solid_counts,
                mismatch_limits,
            ),
        })
    }

    fn __getnewargs__(&self) -> RuleArguments {
        self.arguments
    }
}

/// The pairs that repeat another.
#[pyclass(frozen, name = "Duplicates", module = "metabin_rs._core")]
pub struct PyDuplicates(pub Duplicates);

#[pymethods]
impl PyDuplicates {
    #[new]
    fn new(
        py: Python<'_>,
        runtime: &Runtime,
        store: &PyStore,
        index_bytes: usize,
    ) -> PyResult<Self> {
        runtime.run(py, |control| {
            Duplicates::find(&store.0, index_bytes, control).map(Self)
        })
    }

    fn __len__(&self) -> usize {
        self.0.copies().len()
    }

    /// The first read of each copy and then of the pair that stands for it, copy after copy.
    fn copies<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u32>> {
        PyArray1::from_slice(py, self.0.copies().as_flattened())
    }

    /// From the `copies` of another.
    #[staticmethod]
    fn listed(copies: PyReadonlyArray1<u32>) -> PyResult<Self> {
        Ok(Self(Duplicates::listed(
            copies.as_slice()?.as_chunks().0.to_vec(),
        )))
    }
}

/// Every read's best overlaps and rival.
#[pyclass(frozen, name = "OverlapTable", module = "metabin_rs._core")]
pub struct PyOverlapTable(OverlapTable);

#[pymethods]
impl PyOverlapTable {
    /// Finds them with an index of at most `index_bytes`, and keeps them under `folder` if given.
    ///
    /// With `spilled`, the store is written there meanwhile, and its bases are freed at the end.
    #[new]
    #[allow(clippy::too_many_arguments, reason = "Python passes no structs")]
    fn new(
        py: Python<'_>,
        runtime: &Runtime,
        store: &mut PyStore,
        duplicates: &PyDuplicates,
        rules: &PyRules,
        index_bytes: usize,
        folder: Option<PathBuf>,
        spilled: Option<PathBuf>,
    ) -> PyResult<Self> {
        runtime.run(py, |control| {
            let store = &mut store.0;
            let passes = Pass::within(store, &rules.sampler, index_bytes);
            let ledger = Ledger::new(store, folder.as_deref());
            let (saved, linked) = rayon::join(
                || {
                    spilled
                        .iter()
                        .try_for_each(|path| store.save(path, control))
                },
                || {
                    link::link(
                        store,
                        &duplicates.0,
                        &rules.rules,
                        &passes,
                        &ledger,
                        control,
                    )
                },
            );
            let table = saved.and(linked).and_then(|()| ledger.close(control))?;
            spilled.iter().try_for_each(|path| store.unload(path))?;
            Ok(Self(table))
        })
    }

    /// Does one of several shares of the linking, and leaves its notes under an empty `folder`.
    #[staticmethod]
    #[allow(clippy::too_many_arguments, reason = "Python passes no structs")]
    fn write_notes(
        py: Python<'_>,
        runtime: &Runtime,
        store: &PyStore,
        duplicates: &PyDuplicates,
        rules: &PyRules,
        index_bytes: usize,
        share: (usize, usize),
        folder: PathBuf,
    ) -> PyResult<()> {
        runtime.run(py, |control| {
            let passes = Pass::within(&store.0, &rules.sampler, index_bytes);
            let passes = Pass::share(&passes, share.0, share.1);
            let ledger = Ledger::new(&store.0, Some(&folder));
            link::link(
                &store.0,
                &duplicates.0,
                &rules.rules,
                &passes,
                &ledger,
                control,
            )
        })
    }

    /// Each page's number, its first read and the read after its last.
    #[staticmethod]
    fn pages(store: &PyStore) -> Vec<(usize, usize, usize)> {
        let paging = Paging::of(&store.0);
        let page = |page| {
            let reads = paging.reads(&store.0, page);
            (page, reads.start, reads.end)
        };
        (0..paging.pages()).map(page).collect()
    }

    /// Writes some `pages` of best overlaps under `folder`, from the notes under all of `sources`.
    #[staticmethod]
    fn sum_notes(
        py: Python<'_>,
        runtime: &Runtime,
        pages: Vec<(usize, usize, usize)>,
        sources: Vec<PathBuf>,
        folder: PathBuf,
    ) -> PyResult<()> {
        runtime.run(py, |control| {
            pages.par_iter().try_for_each(|&(page, start, end)| {
                control.check()?;
                link::sum_up(page, start..end, &sources, &folder)
            })
        })
    }

    /// The best overlaps whose pages are all under `folder`.
    #[staticmethod]
    fn summed(folder: PathBuf) -> Self {
        Self(OverlapTable::Spilled(folder))
    }

    /// Gathers the reads into tiles of about `length` bases, and sums the evidence between them.
    fn tile(
        &self,
        py: Python<'_>,
        runtime: &Runtime,
        store: &PyStore,
        rules: &PyRules,
        length: f32,
        record_bytes: usize,
    ) -> PyResult<(Tiling, PyGraph)> {
        runtime.run(py, |control| {
            let source = Source {
                store: &store.0,
                overlaps: &self.0,
                scale: rules.scale,
                record_bytes,
                control,
            };
            let (labels, masses) = tiles::tile(source, length)?;
            let graph = between_tiles(source, &labels, &masses)?;
            Ok((
                Tiling {
                    labels,
                    tiles: masses.len(),
                    first_read: 0,
                },
                graph.into(),
            ))
        })
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyRules>()?;
    module.add_class::<PyDuplicates>()?;
    module.add_class::<PyOverlapTable>()?;
    module.add_class::<Tiling>()?;
    module.add_class::<PyGraph>()
}
