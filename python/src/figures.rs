//! Figures.

use std::path::PathBuf;

use artinv::output::Guard;
use artinv::plot::View;
use pyo3::prelude::*;

use crate::models::Codebook;
use crate::speech::{Options, Source, inputs};
use crate::work::{detached, keyword};

#[pyclass(frozen, module = "artinv._native")]
pub struct Figure(artinv::plot::Figure);

#[pymethods]
impl Figure {
    fn svg(&self) -> &str {
        self.0.svg()
    }

    fn write(&self, py: Python<'_>, path: PathBuf, force: bool) -> PyResult<()> {
        detached(py, None, || Guard::new([], force).claim(&path, None)?.write_bytes(&self.0.file_named(&path)?))
    }
}

/// The figure and the notes on it. `view` is the time of a moment, and else the columns and values of means.
#[pyfunction]
pub fn plot(
    py: Python<'_>,
    sources: Vec<Source>,
    view: (Option<f64>, Vec<String>, Vec<String>),
    codebook: &Codebook,
    options: Options,
    threads: Option<usize>,
) -> PyResult<(Figure, Vec<String>)> {
    let (time_s, by, only) = view;
    let view = time_s.map_or(View::Means { by, only }, |time_s| View::Moment { time_s });
    let (figure, notes) = detached(py, threads, || {
        let engine = options.engine(Some(codebook))?;
        let (mut inputs, errors) = inputs(sources, |paths| engine.list_for_plot(paths))?;
        errors.into_iter().next().map_or_else(|| engine.plot(&mut inputs, &view), Err)
    })?;
    let place =
        |input: &Option<PathBuf>| input.as_ref().map_or_else(String::new, |input| format!("{}: ", input.display()));
    Ok((Figure(figure), notes.iter().map(|(input, note)| place(input) + &note.worded(keyword)).collect()))
}
