//! A speaker's own codebook.

use super::prior::Measurements;
use super::{Observations, adapt, calibrate};
use crate::codebook::Codebook;
use crate::error::{Error, Result, ensure};
use crate::model::{Model, Tract};
use crate::speaker::{Profile, Template};

/// Coverage is judged on at most this many frames.
const COVERAGE_FRAMES: usize = 20_000;

/// How to build a speaker's codebook.
#[derive(Debug, Clone)]
pub struct SpeakerRecipe {
    /// The speaker's name.
    pub name: String,
    /// The number of entries.
    pub size: usize,
    /// For the entries and for any training.
    pub seed: u32,
    /// Also learn from the utterances' measured sensors.
    pub calibrate: bool,
    /// A trace of the palate in the sensors' coordinates, for calibration.
    pub palate_mm: Option<Vec<[f32; 2]>>,
}

impl SpeakerRecipe {
    /// Fits `model` to the speaker of some utterances or tokens, and draws a codebook from it.
    pub fn build<'a, S>(&self, model: &Model, speech: &'a [S]) -> Result<Codebook>
    where
        &'a S: TryInto<Observations<'a>, Error = Error>,
    {
        let speech = speech.iter().map(TryInto::try_into).collect::<Result<Vec<Observations>>>()?;
        let (mut vowels_hz, mut tokens) = (Vec::new(), 0.0);
        for observed in &speech {
            for (frame, _) in observed.frames.iter().zip(&observed.formant_trust).filter(|(_, trust)| **trust > 0.5) {
                let formants_hz = [0, 1, 2].map(|formant| frame.formant_hz[formant]);
                if formants_hz.iter().all(|hz| hz.is_finite()) {
                    vowels_hz.push(formants_hz);
                    tokens += observed.tokens_a_frame;
                }
            }
        }
        ensure!(tokens >= 1.0, "no vowel was found to fit the speaker to; give voiced speech");

        let speaker =
            Template::new(Tract::new(model.clone())?).fitted(&speech.iter().map(|observed| observed.voice).sum());
        let (mut model, mut formant_map) = (speaker.tract.model().clone(), None);
        if self.calibrate {
            let measurements = Measurements::of(&speech)?;
            model = calibrate::fit_model(model, &measurements, self.palate_mm.as_deref())?;
            formant_map = calibrate::fit_formant_map(&measurements);
        }
        let mut codebook = Codebook::build(model, self.size, self.seed)?;
        let judged: Vec<_> = vowels_hz.iter().copied().step_by(vowels_hz.len().div_ceil(COVERAGE_FRAMES)).collect();
        let log_scale = codebook.template.own_speaker().log_scale;
        let adapted =
            if self.calibrate { adapt::adapt(log_scale, &speech, self.seed.into()) } else { Default::default() };
        codebook.profile = Some(Profile {
            name: self.name.clone(),
            anatomy: speaker.anatomy,
            frames: vowels_hz.len(),
            coverage_percent: codebook.entries.coverage_percent(&judged),
            calibrated: self.calibrate,
            head_r: adapted.head_r.filter(|r| r.iter().all(|r| r.is_finite())),
        });
        codebook.calibration.spectral_map = adapted.map;
        codebook.calibration.formant_map = formant_map;
        Ok(codebook)
    }
}
