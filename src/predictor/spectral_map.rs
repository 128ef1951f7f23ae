//! The built-in predictor: a small network from spectral context to the channels, the constrictions and a few features.

use std::ops::Range;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{Context, FRAMES_A_COLUMN, Normaliser, Prediction, Predictor};
use crate::Result;
use crate::analysis::{Bands, NEPERS_A_DB};
use crate::model::CHANNELS;
use crate::network::{self, Network};
use crate::speaker::Passage;
use crate::tuning::TUNED;

/// A movement that the network estimates.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Channel {
    pub name: String,
    /// The output's unit.
    pub scale_mm: f32,
    /// Its zero, if the map is one speaker's own; otherwise that is the resting posture.
    pub centre_mm: Option<f32>,
}

impl Channel {
    pub fn all<const N: usize>(names: [&str; N], scale_mm: [f32; N], centre_mm: Option<[f32; N]>) -> Vec<Self> {
        let channel = |(index, name): (usize, &str)| Self {
            name: name.into(),
            scale_mm: scale_mm[index],
            centre_mm: centre_mm.map(|centre_mm| centre_mm[index]),
        };
        names.into_iter().enumerate().map(channel).collect()
    }
}

/// What the network's rows stand for: each channel's mean, each one's log variance, and then the logits of the
/// gestures, of which one holds at a time, and of the features, which are independent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outputs {
    pub channels: Vec<Channel>,
    pub gestures: Vec<String>,
    pub features: Vec<String>,
}

impl Outputs {
    /// The rows that hold logits.
    pub fn classes(&self) -> Range<usize> {
        2 * self.channels.len()..self.rows()
    }

    pub fn rows(&self) -> usize {
        2 * self.channels.len() + self.gestures.len() + self.features.len()
    }

    pub fn class_names(&self) -> impl Iterator<Item = &String> {
        self.gestures.iter().chain(&self.features)
    }

    /// Turns one column's logits into probabilities.
    pub fn to_probabilities(&self, logits: &mut [f32]) {
        let (gestures, features) = logits.split_at_mut(self.gestures.len());
        let largest = gestures.iter().copied().fold(f32::MIN, f32::max);
        gestures.iter_mut().for_each(|logit| *logit = (*logit - largest).exp());
        let total: f32 = gestures.iter().sum();
        gestures.iter_mut().for_each(|odds| *odds /= total);
        features.iter_mut().for_each(|logit| *logit = 1.0 / (1.0 + (-*logit).exp()));
    }
}

/// A trained network, with the names and scales of its outputs.
#[derive(Debug, Clone, PartialEq)]
pub struct SpectralMap {
    /// From [`Normaliser::features`].
    pub(crate) network: Network,
    /// The mean spectrum of the training speech, less its own mean.
    pub(crate) typical: Bands,
    pub(crate) outputs: Outputs,
    /// None once it has been trained further.
    pub(crate) stored_checksum: Option<u32>,
}

impl SpectralMap {
    /// The map that ships with the engine; see `docs/spectral-cue.md`.
    pub fn built_in() -> &'static Self {
        static BUILT_IN: LazyLock<SpectralMap> = LazyLock::new(|| {
            SpectralMap::from_bytes(include_bytes!("../../models/spectrum.cue")).expect("the built-in cue is valid")
        });
        &BUILT_IN
    }
}

impl Predictor for SpectralMap {
    fn predict(&self, context: &Context, frames: Range<usize>) -> Result<Prediction> {
        let (Context { utterance, statistics, speaker }, mut prediction) = (context, Prediction::default());
        if statistics.passages.iter().all(|passage| passage.mean_spectrum.is_none()) {
            return Ok(prediction);
        }
        // One spare column at each end lets every frame lie between two columns' centres.
        let (reach, columns) = (self.network.reach(), frames.len() / FRAMES_A_COLUMN + 3);
        let first = frames.start as isize - (FRAMES_A_COLUMN * (reach + 1)) as isize;
        let (tracks, rows) = (&utterance.tracks, first..first + ((columns + 2 * reach) * FRAMES_A_COLUMN) as isize);
        let [from, to] = [rows.start, rows.end].map(|frame| statistics.passage_index(frame.max(0) as usize));
        let normaliser = |passage: &Passage| {
            // A passage of hiss alone has no mean of its own.
            let mean =
                passage.mean_spectrum.unwrap_or(self.typical.map(|band| band + passage.levels.speech_db * NEPERS_A_DB));
            Normaliser::new(&mean, passage.vowels, speaker.log_scale, &self.typical)
        };
        let normalisers: Vec<Normaliser> = statistics.passages[from..=to].iter().map(normaliser).collect();
        let mut output = self.network.run(&network::columns(rows, tracks.frames.len(), FRAMES_A_COLUMN, |frame| {
            let index = statistics.passage_index(frame);
            normalisers[index - from].normalised(statistics.passages[index].heard(tracks, frame))
        }));
        let (channels, classes) = (self.outputs.channels.len(), self.outputs.classes());
        for column in output.as_mut_slice().chunks_mut(classes.end) {
            let sd = |log_variance: f32| (log_variance.clamp(-4.0, 4.0).exp() + TUNED.teacher_variance).sqrt();
            column[channels..classes.start].iter_mut().for_each(|value| *value = sd(*value));
            self.outputs.to_probabilities(&mut column[classes.clone()]);
        }
        let each_frame = |row: usize, scale: f32, offset: f32| -> Vec<f32> {
            let at = |frame: usize| {
                let position = (frame as f32 + 0.5) / FRAMES_A_COLUMN as f32 + 0.5;
                let column = (frame + 1) / FRAMES_A_COLUMN;
                let (before, after) = (output[(row, column)], output[(row, column + 1)]);
                offset + scale * (before + (position - column as f32) * (after - before))
            };
            (0..frames.len()).map(at).collect()
        };

        let (model, linear) = (speaker.tract.model(), speaker.tract.model().channels());
        for (row, Channel { name, scale_mm, centre_mm }) in self.outputs.channels.iter().enumerate() {
            let Some(channel) = CHANNELS.iter().position(|known| known == name) else { continue };
            let (scale_mm, gain, offset_mm) = match centre_mm {
                Some(centre_mm) => {
                    (*scale_mm, TUNED.own_movement_gain, centre_mm - linear[channel].at(&model.prior.mean))
                }
                None => (scale_mm * (TUNED.mouth_power * speaker.log_scale).exp(), TUNED.movement_gain, 0.0),
            };
            prediction.insert(format!("{name}_mm"), each_frame(row, gain * scale_mm, offset_mm));
            prediction.insert(format!("{name}_sd_mm"), each_frame(channels + row, scale_mm, 0.0));
        }
        prediction.extend(
            self.outputs.class_names().zip(classes).map(|(name, row)| (name.clone(), each_frame(row, 1.0, 0.0))),
        );
        Ok(prediction)
    }
}
