//! `artinv._native`: the library and the command line, for the typed layer in `python/artinv`.
//!
//! Every call that does real work runs through [`work::detached`], which releases the interpreter.

mod figures;
mod images;
mod models;
mod shapes;
mod speech;
mod work;

use pyo3::prelude::*;

/// Runs a command line, and returns its exit status.
#[pyfunction]
fn run(py: Python<'_>, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| artinv::cli::run(arguments))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("DEFAULT_CODEBOOK_SIZE", artinv::Codebook::DEFAULT_SIZE)?;
    module.add_class::<models::Model>()?;
    module.add_class::<models::Codebook>()?;
    module.add_class::<figures::Figure>()?;
    module.add_function(wrap_pyfunction!(figures::plot, module)?)?;
    module.add_function(wrap_pyfunction!(images::track, module)?)?;
    module.add_function(wrap_pyfunction!(run, module)?)?;
    module.add_function(wrap_pyfunction!(shapes::forward, module)?)?;
    module.add_function(wrap_pyfunction!(shapes::synth, module)?)?;
    module.add_function(wrap_pyfunction!(speech::tabulate, module)?)?;
    module.add_function(wrap_pyfunction!(speech::report, module)?)
}
