//! Everything that is fitted to measured articulation, fitted again to a corpus: the prior, the small network and the head.

use rayon::prelude::*;

use super::{CueRecipe, TrainingRecording, fit_population};
use crate::eval::{Comparison, Evaluation};
use crate::predictor::SpectralMap;
use crate::{Codebook, Inverter, Model, Result, Settings};

/// By default each network gets this many steps for a minute of speech, within a range. These are our own choices.
const STEPS_A_MINUTE: f64 = 30.0;
const STEP_RANGE: [usize; 2] = [100, 20_000];

/// How to fit a generic codebook, with its spectral cue, to many speakers. It starts from the built-in ones.
#[derive(Debug, Clone, Copy, Default)]
pub struct CorpusRecipe {
    /// For each network. By default they follow from the amount of speech.
    pub steps: Option<usize>,
    /// For the entries and the examples.
    pub seed: u32,
}

impl CorpusRecipe {
    /// How many steps each network gets on these speakers.
    pub fn steps_on(&self, speakers: &[Vec<TrainingRecording>]) -> usize {
        let speech_s = |own: &TrainingRecording| own.utterance.spoken_frames() as f64 * own.utterance.tracks.step_s;
        let minutes = speakers.iter().flatten().map(speech_s).sum::<f64>() / 60.0;
        self.steps.unwrap_or(((STEPS_A_MINUTE * minutes) as usize).clamp(STEP_RANGE[0], STEP_RANGE[1]))
    }

    /// The head is fitted too if the recordings were analysed with the encoder.
    pub fn fit(&self, speakers: &[Vec<TrainingRecording>], each_step: impl Fn()) -> Result<Codebook> {
        let model = fit_population(&Model::built_in(), speakers)?;
        let mut codebook = Codebook::build(model, Codebook::DEFAULT_SIZE, self.seed)?;
        let cue =
            CueRecipe { steps: self.steps_on(speakers), seed: self.seed.into(), start: Some(SpectralMap::built_in()) };
        codebook.calibration.spectral_map = Some(cue.train(&codebook, speakers, each_step)?);
        Ok(codebook)
    }
}

/// How a codebook inverts some speakers' recordings, from their sound alone.
pub fn score(codebook: &Codebook, names: &[String], speakers: &[Vec<TrainingRecording>]) -> Evaluation {
    let mut settings = Settings::default();
    settings.cues.phones = false;
    let compare = |name: &String, TrainingRecording { utterance, .. }: &TrainingRecording| {
        let trajectory = Inverter::new(codebook, &settings).invert(utterance).ok()?;
        Comparison::new(name, codebook, &settings.phones, utterance, &trajectory).ok()
    };
    let each = names
        .par_iter()
        .zip(speakers)
        .flat_map(|(name, own)| own.par_iter().filter_map(|recording| compare(name, recording)));
    Evaluation::new(&each.collect::<Vec<_>>())
}
