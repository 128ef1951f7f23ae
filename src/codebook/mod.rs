//! Shapes drawn from a model's prior, indexed by their formants.
//!
//! A generic [`Codebook`] is adapted to each input's [`Speaker`] when it is used. One built from a
//! speaker's recordings has a [`Profile`], and is used as it stands.

mod entries;
mod file;

use std::sync::LazyLock;

pub(crate) use entries::{Entries, INDEXED_FORMANTS, MAX_SIZE, MIN_SIZE};

use crate::Result;
use crate::model::{Model, Tract};
use crate::predictor::SpectralMap;
use crate::speaker::{FormantMap, Profile, Speaker, Template, VoiceSample};

/// What calibration learned beyond the model.
#[derive(Debug, Clone, Default)]
pub(crate) struct Calibration {
    /// From formants to the speaker's sensors.
    pub formant_map: Option<FormantMap>,
    /// From the spectrum to the speaker's sensors, in place of the built-in map.
    pub spectral_map: Option<SpectralMap>,
}

/// A model with a sample of its shapes, and what is known about its speaker: all that a codebook file holds.
#[derive(Debug)]
pub struct Codebook {
    pub(crate) template: Template,
    pub(crate) entries: Entries,
    seed: u32,
    /// The speaker, unless the codebook is generic.
    pub profile: Option<Profile>,
    pub(crate) calibration: Calibration,
    /// The checksum of the file that it was read from, and the profile that this stands for.
    stored: Option<(u32, Option<Profile>)>,
}

impl Codebook {
    /// The number of entries, unless another is asked for.
    pub const DEFAULT_SIZE: usize = entries::DEFAULT_SIZE;

    /// A generic codebook of `size` shapes drawn from the model's prior. The same seed gives the same shapes.
    pub fn build(model: Model, size: usize, seed: u32) -> Result<Self> {
        let tract = Tract::new(model)?;
        let (entries, calibration) = (Entries::draw(&tract, size, seed)?, Calibration::default());
        Ok(Self { template: Template::new(tract), entries, seed, profile: None, calibration, stored: None })
    }

    /// The codebook's own speaker if it has one, and otherwise its model fitted to `sample`.
    pub fn speaker(&self, sample: &VoiceSample) -> Speaker {
        if self.profile.is_some() { self.template.own_speaker() } else { self.template.fitted(sample) }
    }

    /// The spectral cue that was trained for its speaker or its corpus, if one was.
    pub fn spectral_map(&self) -> Option<&SpectralMap> {
        self.calibration.spectral_map.as_ref()
    }

    /// The generic codebook of the built-in model.
    pub fn built_in() -> &'static Self {
        static BUILT_IN: LazyLock<Codebook> = LazyLock::new(|| {
            Codebook::from_bytes(include_bytes!("../../codebooks/extended.codebook"))
                .expect("the built-in codebook is valid")
        });
        &BUILT_IN
    }

    /// The model, ready to compute with.
    pub fn tract(&self) -> &Tract {
        &self.template.tract
    }

    /// The model.
    pub fn model(&self) -> &Model {
        self.tract().model()
    }

    /// Whether sensors come out in one speaker's own coordinates.
    pub fn is_calibrated(&self) -> bool {
        self.profile.as_ref().is_some_and(|profile| profile.calibrated)
    }

    /// The number of entries.
    pub fn size(&self) -> usize {
        self.entries.formants_hz.len()
    }

    /// Each entry's F1 to F3 in hertz, and its parameters.
    pub fn entries(&self) -> impl Iterator<Item = ([u16; INDEXED_FORMANTS], Vec<f32>)> {
        self.entries.formants_hz.iter().enumerate().map(|(entry, formants_hz)| (*formants_hz, self.shape(entry)))
    }

    pub(crate) fn shape(&self, entry: usize) -> Vec<f32> {
        self.tract().coloured(&self.entries.whitened_shape(entry).collect::<Vec<_>>())
    }

    /// The speaker, model, size and coverage, as `codebook info --json` prints them.
    pub fn info(&self) -> serde_json::Value {
        let range_hz = |formant: usize| {
            let values = self.entries.formants_hz[self.size() - self.entries.count(0)..]
                .iter()
                .map(|entry| f32::from(entry[formant]));
            [0.005, 0.995].map(|share| crate::statistics::quantile(values.clone(), share))
        };
        let length_cm = self.tract().area_functions(&self.model().prior.mean)[0].total_length_cm();
        serde_json::json!({
            "format_version": file::FORMAT_VERSION,
            "speaker": self.profile,
            "model": {"name": self.model().name, "parameters": self.model().parameters, "credit": self.model().credit},
            "size": self.size(),
            "gestures": self.entries.counts().into_iter().collect::<std::collections::BTreeMap<_, _>>(),
            "seed": self.seed,
            "tract_length_cm": (f64::from(length_cm) * 100.0).round() / 100.0,
            "coverage": {
                "speaker_percent": self.profile.as_ref().map(|profile| profile.coverage_percent.round()),
                "f1_hz": range_hz(0), "f2_hz": range_hz(1), "f3_hz": range_hz(2),
            },
            "own_spectral_cue": self.calibration.spectral_map.is_some(),
            "own_head": self.spectral_map().is_some_and(SpectralMap::has_own_head),
            "checksum": self.checksum(),
        })
    }
}
