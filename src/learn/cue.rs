//! Training the spectral cue for speakers in general.

use std::ops::Range;

use rayon::prelude::*;

use super::Constrictions;
use super::examples::{Example, Span, centre_and_scale_mm};
use super::training::TrainingRun;
use crate::Utterance;
use crate::analysis::MEL_BANDS;
use crate::codebook::Codebook;
use crate::error::{Result, ensure};
use crate::model::{CHANNELS, Channels};
use crate::network::{Layer, Network, Optimiser};
use crate::predictor::{Channel, Ear, Normaliser, Outputs, Regressor, SpectralMap};
use crate::speaker::Statistics;
use crate::statistics::column_means;

// Our own choices. Width and depth were raised as far as the speed of `invert` allows.
const WIDTH: usize = 208;
/// With these, the network hears a third of a second on either side.
const DILATIONS: [usize; 6] = [1, 2, 4, 1, 2, 6];
/// The encoder has done most of the head's work, and has heard the context.
const HEAD_WIDTH: usize = 160;
const HEAD_DILATIONS: [usize; 3] = [1, 2, 4];
/// The peak rate from random weights, and from trained ones.
const FIRST_RATE: f32 = 2e-3;
const FURTHER_RATE: f32 = 6e-4;

/// One recording to learn from.
#[derive(Debug, Clone)]
pub struct TrainingRecording {
    /// With its measured sensors.
    pub utterance: Utterance,
    /// Without these, a cue keeps what it knew of place and manner.
    pub constrictions: Option<Constrictions>,
}

/// How to train a spectral cue for speakers in general.
#[derive(Debug, Clone, Copy)]
pub struct CueRecipe<'a> {
    /// Each step sees about 20 seconds of speech.
    pub steps: usize,
    /// For the first weights and the examples.
    pub seed: u64,
    /// A cue to start from, in place of random weights.
    pub start: Option<&'a SpectralMap>,
}

/// All the speakers' examples, and what a network is to make of them.
struct Curriculum {
    examples: Vec<Example>,
    outputs: Outputs,
}

impl CueRecipe<'_> {
    /// Trains on each speaker's utterances. `codebook` judges their sizes, as it will when the cue is used. If they
    /// were analysed with the encoder, its head is then trained for as many steps again.
    pub fn train(
        &self,
        codebook: &Codebook,
        speakers: impl AsRef<[Vec<TrainingRecording>]>,
        each_step: impl Fn(),
    ) -> Result<SpectralMap> {
        let curriculum = self.curriculum(codebook, speakers.as_ref())?;
        drop(speakers);
        let small = self.fit(Ear::Spectrum, self.start.map(|start| &start.small), &curriculum, &each_step);
        let head = match curriculum.has_hidden() {
            true => Some(self.fit(Ear::Encoder, self.start.map(SpectralMap::head), &curriculum, &each_step)),
            false => self.start.and_then(|start| start.head.clone()),
        };
        Ok(SpectralMap::new(small, head))
    }

    /// A cue with a new head, for the built-in one, whose two networks learn from different recordings.
    #[cfg(all(feature = "tuning", feature = "cli"))]
    pub(crate) fn train_head(
        &self,
        cue: SpectralMap,
        codebook: &Codebook,
        speakers: &[Vec<TrainingRecording>],
    ) -> Result<SpectralMap> {
        Ok(SpectralMap::new(
            cue.small,
            Some(self.fit(Ear::Encoder, None, &self.curriculum(codebook, speakers)?, || ())),
        ))
    }

    fn curriculum(&self, codebook: &Codebook, speakers: &[Vec<TrainingRecording>]) -> Result<Curriculum> {
        let labelled = || {
            speakers.iter().flatten().find_map(|recording| recording.constrictions.as_ref()).map(Constrictions::outputs)
        };
        let mut outputs = self.start.map(|start| start.small.outputs.clone()).or_else(labelled).unwrap_or_default();
        let known = outputs.channels.iter().map(|channel| channel.name.as_str());
        ensure!(
            self.start.is_none() || known.eq(CHANNELS),
            "the cue to start from has other channels; train from nothing"
        );
        let uses_head = speakers.iter().flatten().any(|recording| !recording.utterance.tracks.hidden.is_empty());
        ensure!(
            !uses_head || self.start.is_none_or(|start| start.head().outputs.class_names().eq(outputs.class_names())),
            "the cue to start from has other classes than its head; train from nothing"
        );
        let (mut examples, mut scales_mm) = (Vec::new(), Vec::new());
        for recordings in speakers {
            let passages = |TrainingRecording { utterance, constrictions }: &TrainingRecording| {
                let Ok(statistics) = Statistics::of(utterance) else { return Vec::new() };
                let labelled = |(frames, mut example): (Range<usize>, Example)| {
                    match (&constrictions, self.start) {
                        (Some(known), _) => example.classes = known.each_frame(&utterance.tracks, frames, &outputs),
                        (None, Some(start)) if example.mean_hidden.is_some() => example.keep_classes_of(start.head()),
                        (None, Some(start)) => example.keep_classes_of(&start.small),
                        (None, None) => example.classes = vec![half::f16::NAN; frames.len() * outputs.classes().len()],
                    }
                    example
                };
                let log_scale = codebook.speaker(&statistics.voice).log_scale;
                Example::all(utterance, &statistics, log_scale).into_iter().map(labelled).collect()
            };
            let mut own: Vec<Example> = recordings.par_iter().flat_map_iter(passages).collect();
            let (centre_mm, scale_mm) = centre_and_scale_mm(&own);
            own.iter_mut().for_each(|example| example.standardise(&centre_mm, &scale_mm));
            scales_mm.push((scale_mm, 1.0));
            examples.append(&mut own);
        }
        ensure!(!examples.is_empty(), "no recording has both voiced speech and sensors to learn from");
        // A channel that nobody measured keeps the scale that it had; with none, it says nothing.
        let mut scale_mm: Channels = column_means(scales_mm);
        scale_mm
            .iter_mut()
            .zip(&outputs.channels)
            .filter(|(new, _)| new.is_nan())
            .for_each(|(new, old)| *new = old.scale_mm);
        outputs.channels = Channel::all(CHANNELS, scale_mm, None);
        Ok(Curriculum { examples, outputs })
    }

    fn fit(&self, ear: Ear, start: Option<&Regressor>, curriculum: &Curriculum, each_step: impl Fn()) -> Regressor {
        let heard = curriculum.examples.iter().filter(|example| ear == Ear::Spectrum || example.mean_hidden.is_some());
        let spans: Vec<Span> = heard.map(|example| Span { example, frames: 0..example.spectrum.len() }).collect();
        let (network, typical) = match start {
            Some(start) => (start.network.clone(), start.typical.clone()),
            None => (Network::new(curriculum.layers(ear), self.seed), curriculum.typical(ear)),
        };
        let optimiser = match start {
            Some(_) => Optimiser::adam(&network, FURTHER_RATE, self.steps),
            None => Optimiser::muon(&network, FIRST_RATE, self.steps),
        };
        let start = Regressor { ear, network, typical, outputs: curriculum.outputs.clone(), correction: None };
        TrainingRun { spans: &spans, optimiser, variety: 1.0, seed: self.seed }.train(start, each_step)
    }
}

impl Curriculum {
    fn has_hidden(&self) -> bool {
        self.examples.iter().any(|example| example.mean_hidden.is_some())
    }

    fn layers(&self, ear: Ear) -> Vec<Layer> {
        let (inputs, outputs) = (ear.widths().1, self.outputs.rows());
        match ear {
            Ear::Spectrum => Layer::stack([inputs, WIDTH, outputs], 3, &DILATIONS),
            Ear::Encoder => Layer::stack([inputs, HEAD_WIDTH, outputs], 1, &HEAD_DILATIONS),
        }
    }

    fn typical(&self, ear: Ear) -> Vec<f32> {
        let (examples, shape) = (self.examples.iter(), |example: &Example| {
            let offset = Normaliser::new(&example.mean_spectrum, 1e6, example.log_scale, &[0.0; MEL_BANDS]).offset;
            (offset.map(|band| band - offset[MEL_BANDS / 4]), 1.0)
        });
        match ear {
            Ear::Spectrum => column_means(examples.map(shape)).to_vec(),
            Ear::Encoder => {
                column_means(examples.filter_map(|example| Some((**example.mean_hidden.as_ref()?, 1.0)))).to_vec()
            }
        }
    }
}
