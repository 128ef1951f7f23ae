//! The spectral cue adapted to one speaker, as far as that does better on held-out stretches of their speech.

use rayon::prelude::*;

use super::examples::{Batch, Example, Span, centre_and_scale_mm};
use super::training::TrainingRun;
use super::{Observations, correction};
use crate::model::CHANNELS;
use crate::network::Optimiser;
use crate::predictor::{Channel, Regressor, SpectralMap};
use crate::statistics::column_means;

// Our own choices.
/// The small network holds out one block of two seconds in this many, to see whether it helps.
const HELD_OUT_ONE_IN: usize = 8;
const BLOCK_FRAMES: usize = 200;
const ADAPTING_RATE: f32 = 1.5e-3;
const STEPS_A_BLOCK: usize = 14;
const MOST_ADAPTING_STEPS: usize = 1_400;
/// Less speech than this cannot even show whether adapting helps.
const FEWEST_BLOCKS: usize = 5;

/// What calibration makes of the spectral cue.
#[derive(Default)]
pub(super) struct Adapted {
    /// None if neither network could be bettered.
    pub map: Option<SpectralMap>,
    /// The head's r on held-out speech, before and after.
    pub head_r: Option<[f32; 2]>,
}

/// The mean squared miss on some spans, as they were recorded.
fn error(regressor: &Regressor, spans: &[Span]) -> f32 {
    let mut batch = Batch::default();
    for span in spans {
        batch.push(span, span.frames.clone(), &span.example.hearing(regressor), regressor.network.reach());
    }
    let output = regressor.run(&batch.features());
    column_means(batch.misses(&output).map(|(_, _, weight, miss)| ([miss * miss], weight)))[0]
}

/// The small network trained further, if that helps.
fn trained_further(start: Regressor, blocks: &[Span], seed: u64) -> Option<Regressor> {
    let trained = |spans: &[Span], steps: usize| {
        let optimiser = Optimiser::adam(&start.network, ADAPTING_RATE, steps);
        TrainingRun { spans, optimiser, variety: 0.6, seed }.train(start.clone(), || ())
    };
    let steps = (STEPS_A_BLOCK * blocks.len()).min(MOST_ADAPTING_STEPS);
    let (held_out, seen): (Vec<_>, Vec<_>) =
        blocks.iter().cloned().enumerate().partition(|(index, _)| index % HELD_OUT_ONE_IN == 2);
    let [held_out, seen] = [held_out, seen].map(|spans| spans.into_iter().map(|(_, span)| span).collect::<Vec<_>>());
    let held_out = &held_out[..held_out.len().min(100)];
    (error(&trained(&seen, steps / 3), held_out) < error(&start, held_out)).then(|| trained(blocks, steps))
}

pub(super) fn adapt(log_scale: f32, speech: &[Observations], seed: u64) -> Adapted {
    let running = speech.iter().filter_map(|observed| observed.running.as_ref());
    let mut examples: Vec<Example> = running
        .flat_map(|(utterance, statistics)| Example::all(utterance, statistics, log_scale))
        .map(|(_, example)| example)
        .collect();
    let (centre_mm, scale_mm) = centre_and_scale_mm(&examples);
    let general = SpectralMap::built_in();
    examples.par_iter_mut().for_each(|example| {
        example.standardise(&centre_mm, &scale_mm);
        example.keep_classes_of(&general.small);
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
        return Adapted::default();
    }

    let in_own_units = |general: &Regressor| {
        let mut own = general.clone();
        own.outputs.channels = Channel::all(CHANNELS, scale_mm, Some(centre_mm));
        own
    };
    let small = trained_further(in_own_units(&general.small), &blocks, seed);
    let encoded: Vec<Span> = blocks.into_iter().filter(|span| span.example.mean_hidden.is_some()).collect();
    let (head, head_r) =
        (encoded.len() >= FEWEST_BLOCKS).then(|| correction::fit(in_own_units(general.head()), &encoded)).unzip();
    let map = match (small, head.flatten()) {
        (None, None) => None,
        (small, head) => Some(SpectralMap::new(small.unwrap_or_else(|| general.small.clone()), head)),
    };
    Adapted { map, head_r }
}
