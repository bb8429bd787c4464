//! The `metabin_rs._core` extension module: the only code that knows of Python.

#![allow(
    clippy::large_types_passed_by_value,
    clippy::needless_pass_by_value,
    reason = "PyO3 extracts arguments by value"
)]

mod arrays;
mod assembly;
mod graph;
mod link;
mod markers;
mod metacluster;
mod read;
mod reference;
mod runtime;
mod seedmap;
mod store;
mod survey;
mod technical;
mod tiling;
mod vectors;
mod write;

use pyo3::prelude::*;

/// Reads are fetched at random from gigabytes, which is slow without the huge pages this asks for.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule(name = "_core")]
fn extension(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("MAX_READ_LENGTH", crate::store::MAX_READ_LENGTH)?;
    module.add_class::<runtime::Runtime>()?;
    module.add_class::<store::PyStore>()?;
    module.add_class::<reference::Reference>()?;
    module.add_class::<markers::MarkerSearcher>()?;
    module.add_function(wrap_pyfunction!(metacluster::merge_fragments, module)?)?;
    module.add_function(wrap_pyfunction!(metacluster::profile_rmers, module)?)?;
    module.add_function(wrap_pyfunction!(metacluster::nearest_by_footrule, module)?)?;
    module.add_function(wrap_pyfunction!(survey::survey, module)?)?;
    module.add_class::<technical::PyFindings>()?;
    module.add_function(wrap_pyfunction!(technical::cut_technical, module)?)?;
    module.add_function(wrap_pyfunction!(survey::tetramer_names, module)?)?;
    module.add_function(wrap_pyfunction!(markers::count_tetramers, module)?)?;
    seedmap::register(module)?;
    assembly::register(module)?;
    link::register(module)?;
    read::register(module)?;
    vectors::register(module)?;
    module.add_class::<tiling::Projection>()?;
    write::register(module)?;
    Ok(())
}
