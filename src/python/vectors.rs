//! The inner loops of clustering. Those that take no runtime run on the calling thread, without
//! the GIL.

use numpy::ndarray::{ArrayViewMut1, s};
use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::arrays::{indices, matrix, pairs_below};
use super::runtime::Runtime;
use crate::vectors::neighbours::{self, Points};
use crate::vectors::sums::{self, Term};
use crate::vectors::{Rows, network, pairs, ranks};

type Matrix<'py> = PyReadonlyArray2<'py, f32>;
type Found<'py, T> = Bound<'py, PyArray2<T>>;

fn rows<'a>(matrix: &'a Matrix) -> PyResult<Rows<'a>> {
    require(matrix.is_c_contiguous(), "a matrix stored by rows")?;
    Ok(Rows {
        values: matrix.as_slice()?,
        width: matrix.shape()[1],
    })
}

fn require(holds: bool, what: &str) -> PyResult<()> {
    holds
        .then_some(())
        .ok_or_else(|| PyValueError::new_err(format!("expected {what}")))
}

/// The points, and those `chosen` of them.
fn points<'a>(
    parts: &'a [(Matrix, usize)],
    chosen: &'a PyReadonlyArray1<i32>,
) -> PyResult<(Points<'a>, &'a [u32])> {
    let count = parts.iter().map(|(part, _)| part.shape()[0]).min();
    let parts = parts
        .iter()
        .map(|(part, columns)| Ok((rows(part)?, *columns)));
    let points = Points {
        parts: parts.collect::<PyResult<_>>()?,
    };
    Ok((
        points,
        indices(chosen.as_slice()?, count.unwrap_or(0), false)?,
    ))
}

/// `count` sums of rows of `values`. Each term has a sum or -1, a row and a weight.
#[pyfunction]
fn weighted_sums<'py>(
    py: Python<'py>,
    runtime: &Runtime,
    values: Matrix,
    count: usize,
    terms: (
        PyReadonlyArray1<i32>,
        PyReadonlyArray1<i32>,
        PyReadonlyArray1<f32>,
    ),
) -> PyResult<Found<'py, f32>> {
    let to = indices(terms.0.as_slice()?, count, true)?;
    let from = indices(terms.1.as_slice()?, values.shape()[0], false)?;
    let (values, weights) = (rows(&values)?, terms.2.as_slice()?);
    require(
        from.len() == to.len() && weights.len() == to.len(),
        "whole terms",
    )?;
    let term = |i: usize| Term {
        sum: to[i],
        row: from[i],
        weight: weights[i],
    };
    let found = runtime.run(py, |_| {
        Ok(sums::weighted_sums(values, count, to.len(), term))
    })?;
    found.into_pyarray(py).reshape([count, values.width])
}

/// A row for each band of columns between `limits`: each pair's squared distance in it.
#[pyfunction]
fn distances<'py>(
    py: Python<'py>,
    one: Matrix,
    other: Matrix,
    pairs: PyReadonlyArray2<i32>,
    limits: Vec<usize>,
) -> PyResult<Found<'py, f32>> {
    let pairs = pairs_below(&pairs, [one.shape()[0], other.shape()[0]])?;
    let (one, other) = (rows(&one)?, rows(&other)?);
    let found = py.detach(|| pairs::distances(one, other, pairs, &limits));
    found
        .into_pyarray(py)
        .reshape([limits.len() - 1, pairs.len()])
}

/// Each pair's inner product.
#[pyfunction]
fn products<'py>(
    py: Python<'py>,
    one: Matrix,
    other: Matrix,
    pairs: PyReadonlyArray2<i32>,
) -> PyResult<Bound<'py, PyArray1<f32>>> {
    let pairs = pairs_below(&pairs, [one.shape()[0], other.shape()[0]])?;
    let (one, other) = (rows(&one)?, rows(&other)?);
    Ok(py
        .detach(|| pairs::products(one, other, pairs))
        .into_pyarray(py))
}

/// For each `chosen` point, the `count` targets with the highest inner product, and those
/// products. A point's coordinates are so many first columns of each of `parts`. -1 fills up.
#[pyfunction]
fn best_targets<'py>(
    py: Python<'py>,
    runtime: &Runtime,
    parts: Vec<(Matrix, usize)>,
    chosen: PyReadonlyArray1<i32>,
    targets: Matrix,
    count: usize,
) -> PyResult<(Found<'py, i32>, Found<'py, f32>)> {
    let ((points, chosen), targets) = (points(&parts, &chosen)?, rows(&targets)?);
    require(
        points.width() == targets.width,
        "targets as wide as the points",
    )?;
    let (found, scores): (Vec<_>, Vec<_>) = runtime.run(py, |_| {
        let found = neighbours::best_targets(&points, chosen, targets, count);
        Ok(found
            .into_iter()
            .map(|(target, score)| (target as i32, score))
            .unzip())
    })?;
    let shape = [chosen.len(), count];
    Ok((
        found.into_pyarray(py).reshape(shape)?,
        scores.into_pyarray(py).reshape(shape)?,
    ))
}

/// For each `chosen` point, `count` near others among them. -1 fills up. `seed` varies them.
#[pyfunction]
fn near_neighbours<'py>(
    py: Python<'py>,
    runtime: &Runtime,
    parts: Vec<(Matrix, usize)>,
    chosen: PyReadonlyArray1<i32>,
    count: usize,
    seed: u64,
) -> PyResult<Found<'py, i32>> {
    let (points, chosen) = points(&parts, &chosen)?;
    let found = runtime.run(py, |_| {
        Ok(neighbours::near_in_cells(&points, chosen, count, seed))
    })?;
    bytemuck::cast_vec(found)
        .into_pyarray(py)
        .reshape([chosen.len(), count])
}

/// The pairs of all `lists`, sorted and once each. With `lengths`, each leads to its longer end.
#[pyfunction]
fn distinct_pairs<'py>(
    py: Python<'py>,
    runtime: &Runtime,
    lists: Vec<PyReadonlyArray2<i32>>,
    lengths: Option<PyReadonlyArray1<f32>>,
) -> PyResult<Found<'py, i32>> {
    let lengths = lengths
        .as_ref()
        .map(PyReadonlyArray1::as_slice)
        .transpose()?;
    let counts = [lengths.map_or(i32::MAX as usize, <[f32]>::len); 2];
    let lists = lists.iter().map(|list| pairs_below(list, counts));
    let lists: Vec<_> = lists.collect::<PyResult<_>>()?;
    let found = runtime.run(py, |_| Ok(ranks::distinct(&lists, lengths)))?;
    matrix(py, bytemuck::cast_vec::<_, [i32; 2]>(found))
}

/// Each row's owner, of `count`, and its value.
fn owned<'a>(
    owners: &'a PyReadonlyArray1<i32>,
    values: &'a PyReadonlyArray1<f32>,
    count: usize,
) -> PyResult<(&'a [u32], &'a [f32])> {
    require(owners.len() == values.len(), "a value for each row")?;
    Ok((
        indices(owners.as_slice()?, count, false)?,
        values.as_slice()?,
    ))
}

/// For each of `count` owners its row with the highest value, the last if tied, or -1.
#[pyfunction]
fn best_rows<'py>(
    py: Python<'py>,
    runtime: &Runtime,
    owners: PyReadonlyArray1<i32>,
    values: PyReadonlyArray1<f32>,
    count: usize,
) -> PyResult<Bound<'py, PyArray1<i32>>> {
    let (owners, values) = owned(&owners, &values, count)?;
    let found = runtime.run(py, |_| {
        Ok(ranks::best_rows(owners, |row| Some(values[row]), count))
    })?;
    Ok(found.into_pyarray(py))
}

/// For each row, the least value among its owner's other rows, or infinity.
#[pyfunction]
fn least_of_others<'py>(
    py: Python<'py>,
    runtime: &Runtime,
    owners: PyReadonlyArray1<i32>,
    values: PyReadonlyArray1<f32>,
    count: usize,
) -> PyResult<Bound<'py, PyArray1<f32>>> {
    let (owners, values) = owned(&owners, &values, count)?;
    let found = runtime.run(py, |_| Ok(ranks::least_of_others(owners, values, count)))?;
    Ok(found.into_pyarray(py))
}

/// A perceptron with rectified hidden layers.
#[pyclass(frozen, module = "metabin_rs._core")]
struct Perceptron(network::Network);

#[pymethods]
impl Perceptron {
    /// `limits` has each input's lowest and highest value, and each layer a row of weights and a
    /// bias for each of its outputs.
    #[new]
    fn new(limits: Vec<[f32; 2]>, layers: Vec<(Matrix, Vec<f32>)>) -> PyResult<Self> {
        let mut inputs = limits.len();
        let layer = |(weights, biases): (Matrix, Vec<f32>)| {
            let shape = [biases.len(), std::mem::replace(&mut inputs, biases.len())];
            require(weights.shape() == shape, "layers that fit each other")?;
            Ok((rows(&weights)?.values.to_vec(), biases))
        };
        let layers = layers.into_iter().map(layer).collect::<PyResult<_>>()?;
        Ok(Self(network::Network::new(limits, layers)))
    }

    /// A row of outputs for each row of the `columns`.
    fn __call__<'py>(
        &self,
        py: Python<'py>,
        columns: Vec<PyReadonlyArray1<f32>>,
    ) -> PyResult<Found<'py, f32>> {
        let columns: Vec<_> = columns.iter().map(PyReadonlyArray1::as_array).collect();
        let count = columns.first().map_or(0, numpy::ndarray::ArrayBase::len);
        let whole = columns.iter().all(|column| column.len() == count);
        require(
            whole && columns.len() == self.0.limits.len(),
            "a whole column for each input",
        )?;
        let input = |column: usize, first: usize, lanes: &mut [f32]| {
            let rows = columns[column].slice(s![first..first + lanes.len()]);
            ArrayViewMut1::from(lanes).assign(&rows);
        };
        let found = py.detach(|| self.0.evaluate(count, input));
        found.into_pyarray(py).reshape([count, self.0.outputs()])
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Perceptron>()?;
    module.add_function(wrap_pyfunction!(best_rows, module)?)?;
    module.add_function(wrap_pyfunction!(distinct_pairs, module)?)?;
    module.add_function(wrap_pyfunction!(least_of_others, module)?)?;
    module.add_function(wrap_pyfunction!(best_targets, module)?)?;
    module.add_function(wrap_pyfunction!(distances, module)?)?;
    module.add_function(wrap_pyfunction!(near_neighbours, module)?)?;
    module.add_function(wrap_pyfunction!(products, module)?)?;
    module.add_function(wrap_pyfunction!(weighted_sums, module)?)?;
    Ok(())
}
