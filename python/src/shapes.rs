//! From shapes to formants and to sound.

use artinv::audio::RATE_HZ;
use artinv::export::{Extras, ShapeSheet, Shapes, Sheet};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::models::Model;
use crate::speech::Source;
use crate::work::{detached, to_dict, worded};

#[pyfunction]
pub fn forward<'py>(
    py: Python<'py>,
    shapes: Source,
    model: &Model,
    areas: bool,
    contours: bool,
) -> PyResult<(Bound<'py, PyDict>, Vec<String>)> {
    let (columns, notes) = detached(py, None, || {
        let extras = Extras { areas, contours, velocities: false };
        Ok(match shapes {
            Source::Array(values, width, _) => {
                (ShapeSheet { shapes: &Shapes::from_rows(values.0, width, &model.0)?, extras }.columns(), Vec::new())
            }
            table => artinv::export::forward(&table.table()?, &model.0, extras)
                .map(|(sheet, notes)| (sheet.columns(), notes))?,
        })
    })?;
    Ok((to_dict(py, &columns)?, worded(&notes)))
}

#[pyfunction]
pub fn synth<'py>(
    py: Python<'py>,
    shapes: Source,
    model: &Model,
) -> PyResult<(Bound<'py, PyArray1<f32>>, u32, Vec<String>)> {
    let (samples, notes) = detached(py, None, || artinv::synth::from_table(&shapes.table()?, &model.0))?;
    Ok((PyArray1::from_vec(py, samples), RATE_HZ, worded(&notes)))
}
