//! From a film to contours.

use std::path::PathBuf;

use artinv::export::Sheet;
use artinv::images::{Film, Keys};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::speech::Source;
use crate::work::{detached, to_dict};

#[pyfunction]
pub fn track(
    py: Python<'_>,
    film: PathBuf,
    keys: Source,
    pixel_mm: f64,
    threads: Option<usize>,
) -> PyResult<Bound<'_, PyDict>> {
    let contours = || artinv::images::track(&Film::open(&film)?, &Keys::from_table(keys.table()?)?, pixel_mm);
    to_dict(py, &detached(py, threads, || Ok(contours()?.columns()))?)
}
