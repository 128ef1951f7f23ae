//! One trained network, from what it hears to the channels, the constrictions and a few features.

use std::ops::Range;

use nalgebra::DMatrix;

use super::{Channel, Context, FRAMES_A_COLUMN, Normaliser, Outputs, Prediction, hidden_columns, hidden_offset};
use crate::analysis::{MEL_BANDS, NEPERS_A_DB};
use crate::encoder;
use crate::model::CHANNELS;
use crate::network::{self, Network};
use crate::speaker::Passage;
use crate::tuning::TUNED;

/// What a network listens to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Ear {
    Spectrum,
    Encoder,
}

impl Ear {
    /// The values in a frame, and in a column of the network's input.
    pub fn widths(self) -> (usize, usize) {
        match self {
            Self::Spectrum => (MEL_BANDS, FRAMES_A_COLUMN * MEL_BANDS),
            Self::Encoder => (encoder::WIDTH, encoder::WIDTH),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Regressor {
    pub ear: Ear,
    pub network: Network,
    /// The mean of what it heard in training. A spectrum is without its own level.
    pub typical: Vec<f32>,
    pub outputs: Outputs,
    /// What one speaker's channels do besides, as a linear map of the same input. It reaches no further.
    pub correction: Option<Network>,
}

impl Regressor {
    /// Whether it was fitted to one speaker.
    pub fn is_own(&self) -> bool {
        self.outputs.channels.iter().any(|channel| channel.centre_mm.is_some())
    }

    pub fn run(&self, input: &DMatrix<f32>) -> DMatrix<f32> {
        let mut output = self.network.run(input);
        if let Some(correction) = &self.correction {
            let (more, spare) = (correction.run(input), self.network.reach() - correction.reach());
            let shape = (more.nrows(), output.ncols());
            output.view_mut((0, 0), shape).zip_apply(&more.view((0, spare), shape), |sum, term| *sum += term);
        }
        output
    }

    /// The network's input for some frames; none if the recording has nothing for this ear.
    fn input(
        &self,
        Context { utterance, statistics, speaker }: &Context,
        frames: Range<isize>,
    ) -> Option<DMatrix<f32>> {
        let [from, to] = [frames.start, frames.end].map(|frame| statistics.passage_index(frame.max(0) as usize));
        let (tracks, passages) = (&utterance.tracks, statistics.passages[from..=to].iter());
        let any = |has: fn(&Passage) -> bool| statistics.passages.iter().any(has).then_some(());
        if self.ear == Ear::Encoder {
            any(|passage| passage.mean_hidden.is_some())?;
            let typical = std::array::from_fn(|index| self.typical[index]);
            let offset = |passage: &Passage| {
                hidden_offset(passage.mean_hidden.as_deref().unwrap_or(&typical), passage.vowels, &typical)
            };
            let offsets: Vec<_> = passages.map(offset).collect();
            return Some(hidden_columns(&tracks.hidden, frames, |frame| {
                &offsets[statistics.passage_index(frame) - from]
            }));
        }
        any(|passage| passage.mean_spectrum.is_some())?;
        let normaliser = |passage: &Passage| {
            // A passage of hiss alone has no mean of its own.
            let typical = || std::array::from_fn(|band| self.typical[band] + passage.levels.speech_db * NEPERS_A_DB);
            Normaliser::new(
                &passage.mean_spectrum.unwrap_or_else(typical),
                passage.vowels,
                speaker.log_scale,
                &self.typical,
            )
        };
        let normalisers: Vec<Normaliser> = passages.map(normaliser).collect();
        Some(network::columns(frames, tracks.frames.len(), FRAMES_A_COLUMN, |frame| {
            let index = statistics.passage_index(frame);
            normalisers[index - from].normalised(statistics.passages[index].heard(tracks, frame))
        }))
    }

    /// Empty if the recording has nothing for this ear.
    pub fn predict(&self, context: &Context, frames: Range<usize>) -> Prediction {
        // One spare column at each end lets every frame lie between two columns' centres.
        let (reach, columns) = (self.network.reach(), frames.len() / FRAMES_A_COLUMN + 3);
        let first = frames.start as isize - (FRAMES_A_COLUMN * (reach + 1)) as isize;
        let (speaker, mut prediction) = (context.speaker, Prediction::default());
        let Some(input) = self.input(context, first..first + ((columns + 2 * reach) * FRAMES_A_COLUMN) as isize) else {
            return prediction;
        };
        let mut output = self.run(&input);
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
        prediction
    }
}
