//! Training the spectral cue, for many speakers or for one.

use std::ops::Range;

use nalgebra::DMatrix;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::examples::{Batch, Example, Span};
use super::{Constrictions, Observations};
use crate::Utterance;
use crate::analysis::MEL_BANDS;
use crate::codebook::Codebook;
use crate::error::{Result, ensure};
use crate::model::{CHANNELS, Channels};
use crate::network::{Layer, Network, Optimiser};
use crate::predictor::{Channel, FRAMES_A_COLUMN, Normaliser, Outputs, SpectralMap};
use crate::speaker::Statistics;
use crate::statistics::column_means;

// Our own choices. Width and depth were raised as far as the speed of `invert` allows.
const WIDTH: usize = 160;
/// With these, the network hears a third of a second on either side.
const DILATIONS: [usize; 6] = [1, 2, 4, 1, 2, 6];
/// The peak rate from random weights, and from trained ones.
const FIRST_RATE: f32 = 2e-3;
const FURTHER_RATE: f32 = 6e-4;
const STRETCHES_A_SHARD: usize = 6;
/// A miss beyond this many standard deviations pulls no harder: sensors come loose.
const LARGEST_PULL: f32 = 2.0;
/// How much the gestures and each feature count, against one channel.
const GESTURES_WEIGHT: f32 = 4.0;
const FEATURE_WEIGHT: f32 = 0.7;
/// Adaptation holds out one block of two seconds in this many, to see whether it helps.
const HELD_OUT_ONE_IN: usize = 8;
const BLOCK_FRAMES: usize = 200;
const ADAPTING_RATE: f32 = 1.5e-3;
const STEPS_A_BLOCK: usize = 14;
const MOST_ADAPTING_STEPS: usize = 1_400;
/// Less speech than this cannot even show whether adapting helps.
const FEWEST_BLOCKS: usize = 5;

/// Scales the gestures' probabilities to the total of their known targets. Rounded or partial targets do not add up to
/// one, and would otherwise push every gesture's score the same way without end, until the network diverged.
fn match_totals(probabilities: &mut [f32], targets: &[f32]) {
    let known = probabilities.iter().zip(targets).filter(|(_, target)| target.is_finite());
    let (own, wanted) =
        known.fold((1e-20, 0.0), |(own, wanted), (probability, target)| (own + probability, wanted + target));
    probabilities.iter_mut().for_each(|probability| *probability = *probability / own * wanted);
}

/// Squared error for the means; for the log variances, the Gaussian likelihood with the means held still; cross-entropy
/// for the classes.
fn loss_gradient(batch: &Batch, outputs: &Outputs, output: &DMatrix<f32>) -> DMatrix<f32> {
    let mut gradient = DMatrix::zeros(output.nrows(), output.ncols());
    for (column, channel, weight, miss) in batch.misses(output) {
        let innovation = miss * miss * (-output[(CHANNELS.len() + channel, column)]).exp();
        gradient[(channel, column)] = weight * miss.clamp(-LARGEST_PULL, LARGEST_PULL);
        gradient[(CHANNELS.len() + channel, column)] = weight * 0.05 * (1.0 - innovation).max(-10.0);
    }
    let (rows, mut probabilities) = (outputs.classes(), vec![0.0; outputs.classes().len()]);
    let columns = gradient.as_mut_slice().chunks_mut(rows.end).zip(output.as_slice().chunks(rows.end));
    for ((gradient, output), (weight, targets)) in columns.zip(batch.classes(output)) {
        probabilities.copy_from_slice(&output[rows.clone()]);
        outputs.to_probabilities(&mut probabilities);
        match_totals(&mut probabilities[..outputs.gestures.len()], targets);
        for (class, (probability, target)) in
            probabilities.iter().zip(targets).enumerate().filter(|(_, (_, target))| target.is_finite())
        {
            let worth = if class < outputs.gestures.len() { GESTURES_WEIGHT } else { FEATURE_WEIGHT };
            gradient[rows.start + class] = weight * worth * (probability - target);
        }
    }
    gradient
}

struct TrainingRun<'a> {
    spans: &'a [Span<'a>],
    optimiser: Optimiser,
    variety: f32,
    seed: u64,
}

impl TrainingRun<'_> {
    fn train(self, map: &mut SpectralMap, each_step: impl Fn()) {
        let SpectralMap { network, typical, outputs, stored_checksum } = map;
        *stored_checksum = None;
        let ends: Vec<usize> = self
            .spans
            .iter()
            .scan(0, |end, span| Some(*end + span.frames.len()).inspect(|next| *end = *next))
            .collect();
        let shard = |network: &Network, random: &mut ChaCha8Rng| {
            let mut batch = Batch::default();
            for _ in 0..STRETCHES_A_SHARD {
                let frame = random.random_range(0..ends[ends.len() - 1]);
                let span = &self.spans[ends.partition_point(|end| *end <= frame)];
                batch.push_random(span, typical, network.reach(), self.variety, random);
            }
            network.gradient(batch.features(), |output| loss_gradient(&batch, outputs, output))
        };
        network.train(self.optimiser, self.seed, shard, each_step);
    }
}

/// One speaker's channels: the mean over vowels, which the resting posture stands for, and the spread over speech.
fn centre_and_scale_mm(examples: &[Example]) -> (Channels, Channels) {
    let weighted = |weights: fn(&Example) -> &Vec<f32>| {
        examples.iter().flat_map(move |example| example.targets.iter().copied().zip(weights(example).iter().copied()))
    };
    let mean_mm = column_means(weighted(|example| &example.speaking));
    let squares = weighted(|example| &example.speaking)
        .map(|(row, weight)| (std::array::from_fn(|channel| (row[channel] - mean_mm[channel]).powi(2)), weight));
    (
        column_means(weighted(|example| &example.formant_trust)),
        column_means(squares).map(|variance: f32| variance.sqrt() + 0.05),
    )
}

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

impl CueRecipe<'_> {
    /// Trains on each speaker's utterances. `codebook` judges their sizes, as it will when the cue is used.
    pub fn train(
        &self,
        codebook: &Codebook,
        speakers: Vec<Vec<TrainingRecording>>,
        each_step: impl Fn(),
    ) -> Result<SpectralMap> {
        let labelled = || {
            speakers.iter().flatten().find_map(|recording| recording.constrictions.as_ref()).map(Constrictions::outputs)
        };
        let mut outputs = self.start.map(|start| start.outputs.clone()).or_else(labelled).unwrap_or_default();
        let known = outputs.channels.iter().map(|channel| channel.name.as_str());
        ensure!(
            self.start.is_none() || known.eq(CHANNELS),
            "the cue to start from has other channels; train from nothing"
        );
        let (mut examples, mut scales_mm) = (Vec::new(), Vec::new());
        for recordings in speakers {
            let passages = |TrainingRecording { utterance, constrictions }| {
                let Ok(statistics) = Statistics::of(&utterance) else { return Vec::new() };
                let labelled = |(frames, mut example): (Range<usize>, Example)| {
                    match (&constrictions, self.start) {
                        (Some(known), _) => example.classes = known.each_frame(&utterance.tracks, frames, &outputs),
                        (None, Some(start)) => example.keep_classes_of(start),
                        (None, None) => example.classes = vec![half::f16::NAN; frames.len() * outputs.classes().len()],
                    }
                    example
                };
                let log_scale = codebook.speaker(&statistics.voice).log_scale;
                Example::all(&utterance, &statistics, log_scale).into_iter().map(labelled).collect()
            };
            let mut own: Vec<Example> = recordings.into_par_iter().flat_map_iter(passages).collect();
            let (centre_mm, scale_mm) = centre_and_scale_mm(&own);
            own.iter_mut().for_each(|example| example.standardise(&centre_mm, &scale_mm));
            scales_mm.push((scale_mm, 1.0));
            examples.append(&mut own);
        }
        ensure!(!examples.is_empty(), "no recording has both voiced speech and sensors to learn from");
        let shapes = examples.iter().map(|example| {
            let offset = Normaliser::new(&example.mean_spectrum, 1e6, example.log_scale, &[0.0; MEL_BANDS]).offset;
            (offset.map(|band| band - offset[MEL_BANDS / 4]), 1.0)
        });
        // A channel that nobody measured keeps the scale that it had; with none, it says nothing.
        let mut scale_mm: Channels = column_means(scales_mm);
        scale_mm
            .iter_mut()
            .zip(&outputs.channels)
            .filter(|(new, _)| new.is_nan())
            .for_each(|(new, old)| *new = old.scale_mm);
        outputs.channels = Channel::all(CHANNELS, scale_mm, None);
        let (network, typical) = match self.start {
            Some(start) => (start.network.clone(), start.typical),
            None => (
                Network::new(
                    Layer::stack([FRAMES_A_COLUMN * MEL_BANDS, WIDTH, outputs.rows()], 3, &DILATIONS),
                    self.seed,
                ),
                column_means(shapes),
            ),
        };
        let mut map = SpectralMap { network, typical, outputs, stored_checksum: None };
        let spans: Vec<Span> =
            examples.iter().map(|example| Span { example, frames: 0..example.spectrum.len() }).collect();
        let optimiser = match self.start {
            Some(_) => Optimiser::adam(&map.network, FURTHER_RATE, self.steps),
            None => Optimiser::muon(&map.network, FIRST_RATE, self.steps),
        };
        TrainingRun { spans: &spans, optimiser, variety: 1.0, seed: self.seed }.train(&mut map, each_step);
        Ok(map)
    }
}

/// The mean squared miss on some spans, as they were recorded.
fn error(map: &SpectralMap, spans: &[Span]) -> f32 {
    let mut batch = Batch::default();
    for span in spans {
        batch.push(span, span.frames.clone(), &span.example.normaliser(&map.typical), map.network.reach());
    }
    let output = map.network.run(&batch.features());
    column_means(batch.misses(&output).map(|(_, _, weight, miss)| ([miss * miss], weight)))[0]
}

/// The built-in cue adapted to one speaker, if that does better on held-out stretches of their speech.
pub(super) fn adapt(log_scale: f32, speech: &[Observations], seed: u64) -> Option<SpectralMap> {
    let running = speech.iter().filter_map(|observed| observed.running.as_ref());
    let mut examples: Vec<Example> = running
        .flat_map(|(utterance, statistics)| Example::all(utterance, statistics, log_scale))
        .map(|(_, example)| example)
        .collect();
    let (centre_mm, scale_mm) = centre_and_scale_mm(&examples);
    let general = SpectralMap::built_in();
    examples.par_iter_mut().for_each(|example| {
        example.standardise(&centre_mm, &scale_mm);
        example.keep_classes_of(general);
    });
    let blocks = examples.iter().flat_map(|example| {
        let (frames, count) = (example.spectrum.len(), (example.spectrum.len() / BLOCK_FRAMES).max(1));
        (0..count).map(move |block| Span { example, frames: block * frames / count..(block + 1) * frames / count })
    });
    let is_measured = |span: &Span| {
        span.frames.clone().any(|frame| {
            span.example.speaking[frame] > 0.0 && span.example.targets[frame].iter().any(|mm| mm.is_finite())
        })
    };
    let blocks: Vec<Span> = blocks.filter(is_measured).collect();
    if blocks.len() < FEWEST_BLOCKS {
        return None;
    }

    let trained = |spans: &[Span], steps: usize| {
        let mut map = general.clone();
        map.outputs.channels = Channel::all(CHANNELS, scale_mm, Some(centre_mm));
        let optimiser = Optimiser::adam(&map.network, ADAPTING_RATE, steps);
        TrainingRun { spans, optimiser, variety: 0.6, seed }.train(&mut map, || ());
        map
    };
    let steps = (STEPS_A_BLOCK * blocks.len()).min(MOST_ADAPTING_STEPS);
    let (held_out, seen): (Vec<_>, Vec<_>) =
        blocks.iter().cloned().enumerate().partition(|(index, _)| index % HELD_OUT_ONE_IN == 2);
    let [held_out, seen] = [held_out, seen].map(|spans| spans.into_iter().map(|(_, span)| span).collect::<Vec<_>>());
    let held_out = &held_out[..held_out.len().min(100)];
    (error(&trained(&seen, steps / 3), held_out) < error(general, held_out)).then(|| trained(&blocks, steps))
}

#[cfg(test)]
mod tests {
    #[test]
    fn targets_that_do_not_add_up_to_one_push_the_gestures_no_common_way() {
        for targets in [[0.9, 0.07, 0.0], [0.2, f32::NAN, 0.3]] {
            let mut probabilities = [0.5, 0.3, 0.2];
            super::match_totals(&mut probabilities, &targets);
            let push: f32 =
                probabilities.iter().zip(targets).map(|(p, target)| p - target).filter(|miss| miss.is_finite()).sum();
            assert!(push.abs() < 1e-6 && probabilities[0] > 2.0 * probabilities[2]);
        }
    }
}
