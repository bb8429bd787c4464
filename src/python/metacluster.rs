//! The published method's inner loops. Python's bounds arrive as tables.

use std::ops::RangeInclusive;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::runtime::Runtime;
use super::store::PyStore;
use crate::error::Error;
use crate::index::Sampler;
use crate::metacluster::{GrowthRule, MergeRule, OverlapRule, Pileups, Scale, footrule};
use crate::profile::rmers::{self, Plan};

/// A smaller index is not worth a pass over the reads. A larger one saves no time: its pages cost
/// more to touch than the passes that it spares.
const INDEX_BYTES: RangeInclusive<usize> = 16 << 20..=512 << 20;

type Array<'py, T> = Bound<'py, PyArray1<T>>;
type Merged<'py> = (Array<'py, i32>, Array<'py, f64>, Array<'py, f64>, f64);

/// The fields of `phase1.Rules`.
#[derive(FromPyObject)]
pub struct Rules {
    seed_length: usize,
    radius: usize,
    w: usize,
    mismatch_rate: f64,
    solid: Vec<u32>,
    limits: Vec<Vec<f64>>,
    steps: f64,
    means: Vec<f64>,
    least_size: f64,
    highest_limit: f64,
    even_size: f64,
}

/// Phase 1: each fragment's group, each group's size and mean seed frequency, and the share of
/// seeds that two groups have in common.
///
/// Before each large step it calls `need(least, wanted)`, for the bytes that the step may add.
#[pyfunction]
pub fn merge_fragments<'py>(
    py: Python<'py>,
    runtime: &Runtime,
    store: &PyStore,
    rules: Rules,
    margin: f64,
    need: &Bound<'py, PyAny>,
) -> PyResult<Merged<'py>> {
    let sampler = Sampler::new(rules.seed_length, rules.radius)?;
    let overlap = OverlapRule {
        w: rules.w,
        mismatch_rate: rules.mismatch_rate,
    };
    let scale = Scale {
        least_size: rules.least_size,
        density: sampler.density(),
    };
    let growth = GrowthRule {
        limit: rules.highest_limit,
        even_size: rules.even_size,
        margin,
        least_mean: rules.means[0],
        scale,
    };
    let bound = MergeRule {
        limits: rules.limits,
        steps: rules.steps,
        means: rules.means,
        scale,
    };
    let store = &store.0;
    let need = |least: usize, wanted: usize| need.call1((least, wanted))?.extract::<usize>();
    let held = runtime.run(py, |control| {
        Pileups::foresee_bytes(store, sampler, control)
    })?;
    // The index is gone before the fragments merge, so it may take their room.
    let merging = (MergeRule::FRAGMENT_BYTES * store.fragments()).max(*INDEX_BYTES.start());
    let room = need(held + merging, held + INDEX_BYTES.end())? - held;
    let index_bytes = room.min(*INDEX_BYTES.end());
    let (pileups, mut grouping, growing) = runtime.run(py, |control| {
        let solid = &rules.solid;
        let mut pileups = Pileups::collect(store, sampler, overlap, solid, index_bytes, control)?;
        let grouping = bound.merge(&mut pileups, control)?;
        let growing = GrowthRule::foresee_bytes(&grouping, &pileups);
        Ok((pileups, grouping, growing))
    })?;
    need(growing, 0)?;
    let (groups, common) = runtime.run(py, |control| {
        let common = growth.grow(&mut grouping, pileups, control)?;
        Ok((grouping.finish(scale), common))
    })?;
    Ok((
        groups.labels.into_pyarray(py),
        groups.sizes.into_pyarray(py),
        groups.frequencies.into_pyarray(py),
        common,
    ))
}

/// Phase 2: the groups' 4-mer counts end to end, their numbers of correct r-mers, and their t.
///
/// `r` and `expected` have a value for each group, and `thresholds` a table for each r from 0 up.
#[pyfunction]
pub fn profile_rmers<'py>(
    py: Python<'py>,
    runtime: &Runtime,
    store: &PyStore,
    labels: PyReadonlyArray1<'py, i32>,
    r: Vec<usize>,
    expected: Vec<usize>,
    thresholds: Vec<Vec<u32>>,
) -> PyResult<(Array<'py, u32>, Array<'py, u32>, Array<'py, u32>)> {
    let labels = labels.as_slice()?;
    let known = |label: &i32| i64::from(*label) < r.len() as i64;
    if labels.len() != store.0.fragments() || !labels.iter().all(known) {
        return Err(Error::Input("the groups were not made from these reads".into()).into());
    }
    let plan = |(&r, &expected): (&usize, _)| Plan {
        r,
        thresholds: &thresholds[r],
        expected,
    };
    let plans: Vec<_> = r.iter().zip(&expected).map(plan).collect();
    let profiles = runtime.run(py, |control| {
        rmers::profile_groups(&store.0, labels, &plans, control)
    })?;
    Ok((
        PyArray1::from_iter(py, profiles.iter().flat_map(|profile| profile.tetramers)),
        PyArray1::from_iter(py, profiles.iter().map(|profile| profile.correct)),
        PyArray1::from_iter(py, profiles.iter().map(|profile| profile.threshold)),
    ))
}

/// Phase 3: the nearest centre to each row of ranks, and its footrule distance.
#[pyfunction]
pub fn nearest_by_footrule<'py>(
    py: Python<'py>,
    runtime: &Runtime,
    ranks: PyReadonlyArray2<'py, u8>,
    centres: PyReadonlyArray2<'py, u8>,
) -> PyResult<(Array<'py, u32>, Array<'py, u32>)> {
    let (ranks, centres) = (ranks.as_slice()?, centres.as_slice()?);
    let (ranks, centres) = (ranks.as_chunks().0, centres.as_chunks().0);
    let found = runtime.run(py, |control| footrule::nearest(ranks, centres, control))?;
    Ok((
        PyArray1::from_iter(py, found.iter().map(|near| near.centre)),
        PyArray1::from_iter(py, found.iter().map(|near| near.distance)),
    ))
}
