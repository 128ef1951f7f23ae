//! Models and codebooks.

use std::path::PathBuf;
use std::sync::Arc;

use artinv::export::{Extras, FamilySheet, Sheet};
use artinv::formats::table::Table;
use artinv::learn::{SpeakerRecipe, read_palate};
use artinv::model::Anatomy;
use artinv::model_builder::completed;
use artinv::output::Guard;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::speech::{Options, Source, inputs, paths};
use crate::work::{detached, exception, keyword, to_dict, worded};

#[pyclass(frozen, module = "artinv._native")]
pub struct Model(pub artinv::Model);

#[pymethods]
impl Model {
    #[staticmethod]
    fn built_in() -> Self {
        Self(artinv::Model::built_in())
    }

    #[staticmethod]
    fn find(py: Python<'_>, name: PathBuf) -> PyResult<(Self, Vec<String>)> {
        let (model, note) = detached(py, None, || completed(artinv::Model::find(&name)?))?;
        Ok((Self(model), worded(&note)))
    }

    #[staticmethod]
    fn from_json(py: Python<'_>, text: &str) -> PyResult<Self> {
        detached(py, None, || Ok(Self(completed(artinv::Model::from_json(text.as_bytes())?)?.0)))
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }

    fn name(&self) -> &str {
        &self.0.name
    }

    fn parameters(&self) -> Vec<String> {
        self.0.parameters.clone()
    }

    fn resized(&self, py: Python<'_>, mouth_scale: f32, pharynx_scale: f32) -> PyResult<Self> {
        detached(py, None, || {
            let model = self.0.with_anatomy(Anatomy::new(mouth_scale, pharynx_scale)?);
            model.check().map(|()| Self(model))
        })
    }
}

/// A codebook of its own, or none for the built-in one.
#[pyclass(frozen, module = "artinv._native")]
pub struct Codebook(Option<Arc<artinv::Codebook>>);

impl Codebook {
    fn own(codebook: artinv::Codebook) -> Self {
        Self(Some(Arc::new(codebook)))
    }

    pub fn shared(&self) -> Option<Arc<artinv::Codebook>> {
        self.0.clone()
    }

    fn inner(&self) -> &artinv::Codebook {
        self.0.as_deref().unwrap_or_else(|| artinv::Codebook::built_in())
    }
}

#[pymethods]
impl Codebook {
    #[staticmethod]
    fn built_in() -> Self {
        Self(None)
    }

    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        detached(py, None, || artinv::Codebook::read(&path).map(Self::own))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, data: &[u8]) -> PyResult<Self> {
        detached(py, None, || artinv::Codebook::from_bytes(data).map(Self::own))
    }

    /// The codebook, and the notes about its inputs. Any input that fails is an error.
    #[staticmethod]
    fn build(
        py: Python<'_>,
        sources: Vec<Source>,
        model: &Model,
        options: Options,
        recipe: Recipe,
    ) -> PyResult<(Self, Vec<String>)> {
        let Recipe { name, size, seed, calibrate, palate, threads } = recipe;
        let (built, notes, errors) = detached(py, threads, || {
            if sources.is_empty() {
                return Ok((Some(artinv::Codebook::build(model.0.clone(), size, seed)?), Vec::new(), Vec::new()));
            }
            let engine = options.engine(None)?;
            engine.check_one_speaker(&paths(&sources))?;
            let ((inputs, mut errors), mut notes) = (inputs(sources, |paths| engine.list(paths))?, Vec::new());
            let palate_mm = palate.map(|path| read_palate(&Table::read(&path)?)).transpose()?;
            let recipe = SpeakerRecipe { name, size, seed, calibrate, palate_mm };
            let built =
                engine.build_codebook(&recipe, &model.0, &Vec::from_iter(&inputs), &mut errors, |input, note| {
                    notes.push(format!("{}: {}", input.place().display(), note.worded(keyword)))
                })?;
            Ok((built, notes, errors))
        })?;
        match (built, errors.first()) {
            (Some(codebook), None) => Ok((Self::own(codebook), notes)),
            (_, error) => Err(exception(error.unwrap_or(&artinv::Error::invalid("there is no speech to build from")))),
        }
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        detached(py, None, || Ok(self.inner().to_bytes()))
    }

    fn write(&self, py: Python<'_>, path: PathBuf, force: bool) -> PyResult<()> {
        detached(py, None, || Guard::new([], force).claim(&path, None)?.write_bytes(&self.inner().to_bytes()))
    }

    fn info_json(&self, py: Python<'_>) -> PyResult<String> {
        detached(py, None, || Ok(self.inner().info().to_string()))
    }

    fn query<'py>(
        &self,
        py: Python<'py>,
        formants_hz: [f32; 3],
        areas: bool,
        contours: bool,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (tract, extras) = (self.inner().tract(), Extras { areas, contours, velocities: false });
        let columns = || Ok(FamilySheet { tract, families: &self.inner().families(formants_hz)?, extras }.columns());
        to_dict(py, &detached(py, None, columns)?)
    }

    fn is_built_in(&self) -> bool {
        self.0.is_none()
    }

    fn model(&self) -> Model {
        Model(self.inner().model().clone())
    }
}

/// The fields of `artinv._inputs.Recipe`.
#[derive(FromPyObject)]
struct Recipe {
    name: String,
    size: usize,
    seed: u32,
    calibrate: bool,
    palate: Option<PathBuf>,
    threads: Option<usize>,
}
