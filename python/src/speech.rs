//! The engine's inputs and options, and its tables and pages.

use std::path::PathBuf;

use artinv::export::Columns;
use artinv::formats::table::Table;
use artinv::{Engine, Error, Input, Job, Result, StudyEvent};
use numpy::{PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;

use crate::models::Codebook;
use crate::work::{detached, exception, keyword, to_dict, worded};

/// A copy of an array, which Python cannot change while it is worked on.
pub struct Floats(pub Vec<f32>);

impl FromPyObject<'_, '_> for Floats {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(Self(array.extract::<PyReadonlyArray1<f32>>()?.to_vec()?))
    }
}

/// `artinv._inputs.Source`.
#[derive(FromPyObject)]
pub enum Source {
    /// Rows one after another, their width, and for audio its sample rate.
    Array(Floats, usize, u32),
    Csv(PyBackedBytes),
    Path(PathBuf),
}

impl Source {
    pub fn table(&self) -> Result<Table> {
        match self {
            Self::Csv(bytes) => Table::parse(bytes),
            Self::Path(path) => Table::read(path),
            Self::Array(..) => Err(Error::invalid("give a table with named columns, not an array")),
        }
    }

    fn input(self) -> Result<Input> {
        match self {
            Self::Array(samples, channels, rate_hz) => Ok(Input::samples(samples.0, channels, rate_hz)),
            Self::Csv(bytes) => Table::parse(&bytes).map(Input::table),
            Self::Path(path) => Ok(Input::file(path)),
        }
    }
}

/// The inputs below the paths, and then those in memory, with an error for each folder that fails.
pub fn inputs(
    sources: Vec<Source>,
    list: impl FnOnce(&[PathBuf]) -> Result<(Vec<Input>, Vec<Error>)>,
) -> Result<(Vec<Input>, Vec<Error>)> {
    let (mut inputs, errors) = list(&paths(&sources))?;
    for source in sources.into_iter().filter(|source| !matches!(source, Source::Path(_))) {
        inputs.push(source.input()?);
    }
    Ok((inputs, errors))
}

pub fn paths(sources: &[Source]) -> Vec<PathBuf> {
    sources
        .iter()
        .filter_map(|source| if let Source::Path(path) = source { Some(path.clone()) } else { None })
        .collect()
}

/// The fields of `artinv._inputs.Options`.
#[derive(FromPyObject)]
pub struct Options {
    channel: Option<usize>,
    ceiling_hz: Option<f32>,
    all_speech: bool,
    tokens: bool,
    textgrid: Option<PathBuf>,
    tier: Option<String>,
    sensors: Option<String>,
    speaker_by: Option<String>,
    cues: Option<String>,
    trust_formants: bool,
    alphabet: Option<String>,
    phone_table: Option<PathBuf>,
    spectral_cue: Option<PathBuf>,
    encoder: bool,
    encoder_folder: Option<PathBuf>,
    predictions: Option<PathBuf>,
    step_s: Option<f64>,
    per_interval: Option<Vec<f32>>,
    areas: bool,
    contours: bool,
    velocities: bool,
    normalise: bool,
    threshold_percent: Option<f32>,
}

impl Options {
    pub fn engine(self, codebook: Option<&Codebook>) -> Result<Engine> {
        let options = artinv::Options {
            channel: self.channel,
            ceiling_hz: self.ceiling_hz,
            all_speech: self.all_speech,
            tokens: self.tokens,
            textgrid: self.textgrid,
            tier: self.tier,
            sensors: self.sensors,
            speaker_by: self.speaker_by.as_deref().map(str::parse).transpose()?,
            cues: self.cues.as_deref().map(str::parse).transpose()?.unwrap_or_default(),
            trust_formants: self.trust_formants,
            alphabet: self.alphabet.as_deref().map(str::parse).transpose()?,
            phone_table: self.phone_table,
            spectral_cue: self.spectral_cue,
            encoder: self.encoder,
            encoder_folder: self.encoder_folder,
            predictions: self.predictions,
            step_s: self.step_s,
            per_interval: self.per_interval,
            areas: self.areas,
            contours: self.contours,
            velocities: self.velocities,
            normalise: self.normalise,
            threshold_percent: self.threshold_percent,
        };
        Engine::new(codebook.and_then(Codebook::shared), options)
    }
}

/// The table, unless every input failed; the notes; and the failures.
type Tabulated<'py> = (Option<Bound<'py, PyDict>>, Vec<String>, Vec<PyErr>);

/// One input's table, or one for `many`.
#[pyfunction]
pub fn tabulate<'py>(
    py: Python<'py>,
    sources: Vec<Source>,
    many: bool,
    job: &str,
    codebook: Option<&Codebook>,
    options: Options,
    threads: Option<usize>,
) -> PyResult<Tabulated<'py>> {
    let job = match job {
        "formants" => Job::Formants,
        "gestures" => Job::Gestures,
        _ => Job::Invert,
    };
    let (table, notes, errors) = detached(py, threads, || {
        let (engine, given) = (options.engine(codebook)?, paths(&sources));
        let mut notes: Vec<String> =
            engine.passed_over(&given).iter().map(|(folder, note)| format!("{}: {note}", folder.display())).collect();
        let (mut inputs, mut errors) = inputs(sources, |paths| engine.list(paths))?;
        if let (false, [input]) = (many, &inputs[..]) {
            let results = engine.run(job, input)?;
            return Ok((Some(results.columns()), worded(results.notes()), errors));
        }
        let mut parts = Vec::new();
        engine.study(job, &mut inputs, |event| {
            match event {
                StudyEvent::Done(input, own) => {
                    notes.extend(own.iter().map(|note| format!("{}: {}", input.name().display(), note.worded(keyword))))
                }
                StudyEvent::Failed(error) => errors.push(error),
                StudyEvent::Rows(rows) => parts.push(rows.columns()),
            }
            Ok(())
        })?;
        Ok((Columns::joined(&parts), notes, errors))
    })?;
    Ok((table.map(|table| to_dict(py, &table)).transpose()?, notes, errors.iter().map(exception).collect()))
}

#[pyfunction]
pub fn report(
    py: Python<'_>,
    source: Source,
    codebook: &Codebook,
    options: Options,
    title: Option<&str>,
) -> PyResult<String> {
    detached(py, None, || Ok(options.engine(Some(codebook))?.report(&source.input()?, title)?.0))
}
