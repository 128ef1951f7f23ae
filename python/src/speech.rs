//! The engine's inputs and options, and its tables and pages.

use std::path::PathBuf;

use artinv::export::Columns;
use artinv::formats::table::Table;
use artinv::{Engine, Error, Input, Result};
use numpy::{PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;
use rayon::prelude::*;

use crate::models::Codebook;
use crate::work::{detached, exception, keyword, to_dict};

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
pub fn inputs(engine: &Engine, sources: Vec<Source>) -> Result<(Vec<Input>, Vec<Error>)> {
    let (mut inputs, errors) = engine.list(&paths(&sources))?;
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
    step_s: Option<f64>,
    per_interval: Option<Vec<f32>>,
    areas: bool,
    contours: bool,
    velocities: bool,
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
            step_s: self.step_s,
            per_interval: self.per_interval,
            areas: self.areas,
            contours: self.contours,
            velocities: self.velocities,
        };
        Engine::new(codebook.and_then(Codebook::shared), options)
    }
}

/// An input's name and speaker, its columns by name, and its notes.
type Done<T> = (PathBuf, Option<PathBuf>, T, Vec<String>);

type Tables<'py> = Vec<Done<Bound<'py, PyDict>>>;

/// Each input's table: its inversion or, without a codebook, its formants. Then the failures, and the notes on folders.
#[pyfunction]
pub fn tabulate<'py>(
    py: Python<'py>,
    sources: Vec<Source>,
    codebook: Option<&Codebook>,
    options: Options,
    threads: Option<usize>,
) -> PyResult<(Tables<'py>, Vec<PyErr>, Vec<String>)> {
    let (tables, errors, passed_over) = detached(py, threads, || {
        let engine = options.engine(codebook)?;
        let given = paths(&sources);
        let passed_over: Vec<String> =
            engine.passed_over(&given).iter().map(|(folder, note)| format!("{}: {note}", folder.display())).collect();
        let (mut inputs, mut errors) = inputs(&engine, sources)?;
        engine.share_speakers(&mut inputs, || ());
        let speakers = engine.by_speaker(&inputs, "".as_ref(), &mut errors);
        let named = speakers.iter().flat_map(|(speaker, own)| own.iter().map(move |input| (speaker, *input)));
        let table = |(speaker, input): (&PathBuf, &Input)| -> Result<Done<Columns>> {
            let results = if codebook.is_some() { engine.invert(input)? } else { engine.formants(input)? };
            let notes = results.notes().map(|note| note.worded(keyword)).collect();
            let speaker = engine.options().speaker_by.as_ref().map(|_| speaker.clone());
            Ok((input.name().to_owned(), speaker, results.columns(), notes))
        };
        let tables: Vec<_> = named.collect::<Vec<_>>().into_par_iter().map(table).collect();
        let tables: Vec<_> =
            tables.into_iter().filter_map(|table| table.map_err(|error| errors.push(error)).ok()).collect();
        Ok((tables, errors, passed_over))
    })?;
    let tables =
        tables.into_iter().map(|(name, speaker, columns, notes)| Ok((name, speaker, to_dict(py, &columns)?, notes)));
    Ok((tables.collect::<PyResult<_>>()?, errors.iter().map(exception).collect(), passed_over))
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
