//! Training examples for the spectral cue: stretches of speech, each heard through a new random channel.

use std::ops::Range;

use half::f16;
use nalgebra::DMatrix;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::Utterance;
use crate::analysis::{Bands, MEL_BANDS, MelFrame, mean_spectrum};
use crate::model::{CHANNELS, Channels, channels_mm};
use crate::network;
use crate::predictor::{FRAMES_A_COLUMN, Normaliser, SpectralMap};
use crate::speaker::{Passage, Statistics};

/// Output columns in one stretch: 1.6 s.
const STRETCH_COLUMNS: usize = 80;
/// Columns that a network labels at once.
const LABELLED_COLUMNS: usize = 2_000;
/// Pauses teach less than speech: only the posture between phrases, and how uncertain it is.
const PAUSE_WEIGHT: f32 = 0.4;
// How much the examples vary, by our own choice: in log size, in log spectral contrast, and in nepers of a microphone's colour.
const SIZE_SD: f32 = 0.035;
const CONTRAST_SD: f32 = 0.12;
const RIPPLE_SD: f32 = 0.45;
const MOST_HIDDEN_BANDS: f32 = 6.0;
const JITTER: f32 = 0.15;
const WORD_SHARE: f32 = 0.12;

/// A random microphone's gain in each band, in nepers.
pub(super) fn colouring(variety: f32, random: &mut impl Rng) -> Bands {
    let ripples: [f32; 8] = std::array::from_fn(|order| {
        RIPPLE_SD * variety * random.sample::<f32, _>(StandardNormal) / (1.0 + 0.3 * order as f32)
    });
    std::array::from_fn(|band| {
        let angle = std::f32::consts::PI * (band as f32 + 0.5) / MEL_BANDS as f32;
        ripples.iter().enumerate().map(|(order, size)| size * (order as f32 * angle).cos()).sum()
    })
}

/// One passage, ready to learn from.
pub(super) struct Example {
    pub spectrum: Vec<MelFrame>,
    pub formant_trust: Vec<f32>,
    pub speaking: Vec<f32>,
    /// In millimetres at first, and in the network's units after [`Example::standardise`].
    pub targets: Vec<Channels>,
    /// For each frame, the probability of each of the network's classes; NaN where it is unknown.
    pub classes: Vec<f16>,
    pub mean_spectrum: Bands,
    pub vowels: f32,
    pub log_scale: f32,
}

impl Example {
    /// One for each passage that has audio, sensors and vowels, with the frames that it covers.
    pub fn all(utterance: &Utterance, statistics: &Statistics, log_scale: f32) -> Vec<(Range<usize>, Self)> {
        let (tracks, activity) = (&utterance.tracks, &statistics.activity);
        let example = |passage: &Passage| {
            let frames = || passage.frames.clone();
            let example = Self {
                mean_spectrum: passage.mean_spectrum?,
                targets: utterance.sensors_mm()?[frames()].iter().map(channels_mm).collect(),
                spectrum: frames().map(|frame| *passage.heard(tracks, frame)).collect(),
                formant_trust: activity.formant_trust[frames()].to_vec(),
                speaking: activity.speaking[frames()].to_vec(),
                vowels: passage.vowels,
                classes: Vec::new(),
                log_scale,
            };
            Some((frames(), example))
        };
        statistics.passages.iter().filter_map(example).collect()
    }

    /// The network's input for `columns` columns from frame `first`.
    fn features(&self, normaliser: &Normaliser, first: isize, columns: usize) -> DMatrix<f32> {
        let rows = first..first + (columns * FRAMES_A_COLUMN) as isize;
        network::columns(rows, self.spectrum.len(), FRAMES_A_COLUMN, |frame| {
            normaliser.normalised(&self.spectrum[frame])
        })
    }

    pub fn standardise(&mut self, centre_mm: &Channels, scale_mm: &Channels) {
        for row in &mut self.targets {
            *row = std::array::from_fn(|channel| (row[channel] - centre_mm[channel]) / scale_mm[channel]);
        }
    }

    /// Takes a network's own classes as the truth, so that learning the channels does not make it forget them.
    pub fn keep_classes_of(&mut self, map: &SpectralMap) {
        let (reach, classes) = (map.network.reach(), map.outputs.classes());
        for first in (0..self.spectrum.len()).step_by(LABELLED_COLUMNS * FRAMES_A_COLUMN) {
            let columns = (self.spectrum.len() - first).div_ceil(FRAMES_A_COLUMN).min(LABELLED_COLUMNS) + 2 * reach;
            let first = first as isize - (reach * FRAMES_A_COLUMN) as isize;
            let mut output = map.network.run(&self.features(&self.normaliser(&map.typical), first, columns));
            for column in output.as_mut_slice().chunks_mut(classes.end) {
                map.outputs.to_probabilities(&mut column[classes.clone()]);
                (0..FRAMES_A_COLUMN)
                    .for_each(|_| self.classes.extend(column[classes.clone()].iter().copied().map(f16::from_f32)));
            }
        }
        self.classes.truncate(self.spectrum.len() * classes.len());
    }

    pub fn normaliser(&self, typical: &Bands) -> Normaliser {
        Normaliser::new(&self.mean_spectrum, self.vowels, self.log_scale, typical)
    }
}

/// Some frames of one example.
#[derive(Clone)]
pub(super) struct Span<'a> {
    pub example: &'a Example,
    pub frames: Range<usize>,
}

/// Stretches laid end to end. The outputs that straddle a join have no weight.
#[derive(Default)]
pub(super) struct Batch {
    features: Vec<f32>,
    /// For each input column, its weight and targets.
    targets: Vec<(f32, Channels)>,
    /// For each input column, its classes' probabilities.
    classes: Vec<f32>,
}

impl Batch {
    /// Adds the columns for `frames` of a span, with `reach` more on either side, and returns their features.
    pub fn push(&mut self, span: &Span, frames: Range<usize>, normaliser: &Normaliser, reach: usize) -> &mut [f32] {
        let (example, columns) = (span.example, frames.len().div_ceil(FRAMES_A_COLUMN) + 2 * reach);
        let first = frames.start as isize - (reach * FRAMES_A_COLUMN) as isize;
        let classes = example.classes.len() / example.spectrum.len();
        self.targets.extend((0..columns).map(|column| {
            let frame = (first + (column * FRAMES_A_COLUMN) as isize) as usize;
            if !frames.contains(&frame) || frame + 1 >= span.frames.end {
                self.classes.extend(std::iter::repeat_n(f32::NAN, classes));
                return (0.0, [0.0; CHANNELS.len()]);
            }
            let (own, next) = example.classes[frame * classes..][..2 * classes].split_at(classes);
            self.classes.extend(own.iter().zip(next).map(|(own, next)| (own.to_f32() + next.to_f32()) / 2.0));
            let middle = std::array::from_fn(|channel| {
                (example.targets[frame][channel] + example.targets[frame + 1][channel]) / 2.0
            });
            (example.speaking[frame].max(PAUSE_WEIGHT), middle)
        }));
        let start = self.features.len();
        self.features.extend_from_slice(example.features(normaliser, first, columns).as_slice());
        &mut self.features[start..]
    }

    /// Adds a random stretch. `variety` scales how far its speaker and channel are changed.
    pub fn push_random(&mut self, span: &Span, typical: &Bands, reach: usize, variety: f32, random: &mut impl Rng) {
        let (example, length) = (span.example, (STRETCH_COLUMNS * FRAMES_A_COLUMN).min(span.frames.len()));
        // Starts beyond either end are pulled in, so that the ends are seen as often as the middle.
        let start = random.random_range(span.frames.start..span.frames.end + length / 2).saturating_sub(3 * length / 4);
        let start = start.clamp(span.frames.start, span.frames.end - length);
        let mut normal = || variety * random.sample::<f32, _>(StandardNormal);
        let (log_scale, contrast) = (example.log_scale + SIZE_SD * normal(), (CONTRAST_SD * normal()).exp());
        let colouring = colouring(variety, random);

        // Now and then the stretch stands for a single word, whose own mean spectrum is little guide.
        let word = start + length / 3..start + 2 * length / 3;
        let word_mean = mean_spectrum(&example.spectrum[word.clone()], &example.formant_trust[word]);
        let as_word = random.random::<f32>() < WORD_SHARE * variety;
        let (mean, vowels) = match &word_mean {
            Some(word_mean) if as_word => (word_mean, random.random_range(1.0..3.0)),
            _ => (&example.mean_spectrum, example.vowels),
        };
        let mut normaliser = Normaliser::new(mean, vowels, log_scale, typical);
        normaliser.offset.iter_mut().zip(colouring).for_each(|(offset, gain)| *offset += gain);

        let hidden_from = random.random_range(0..MEL_BANDS);
        let hidden =
            hidden_from..(hidden_from + (random.random::<f32>() * MOST_HIDDEN_BANDS * variety) as usize).min(MEL_BANDS);
        let jitter = JITTER * variety;
        for frame in self.push(span, start..start + length, &normaliser, reach).chunks_mut(MEL_BANDS) {
            let mut noise = [0i8; MEL_BANDS];
            random.fill(&mut noise[..]);
            frame
                .iter_mut()
                .zip(noise)
                .for_each(|(value, noise)| *value = *value * contrast + jitter * f32::from(noise) / 128.0);
            frame[hidden.clone()].fill(0.0);
        }
    }

    pub fn features(&self) -> DMatrix<f32> {
        DMatrix::from_column_slice(FRAMES_A_COLUMN * MEL_BANDS, self.targets.len(), &self.features)
    }

    /// The weight of each column of the output, and its classes' probabilities.
    pub fn classes(&self, output: &DMatrix<f32>) -> impl Iterator<Item = (f32, &[f32])> {
        let columns = self.classes.chunks((self.classes.len() / self.targets.len()).max(1));
        self.targets.iter().map(|(weight, _)| *weight).zip(columns).skip((self.targets.len() - output.ncols()) / 2)
    }

    /// The column, channel, weight and miss of each output that has a target.
    pub fn misses<'a>(&'a self, output: &'a DMatrix<f32>) -> impl Iterator<Item = (usize, usize, f32, f32)> + 'a {
        let targets = &self.targets[(self.targets.len() - output.ncols()) / 2..][..output.ncols()];
        let all = targets.iter().enumerate().flat_map(move |(column, (weight, targets))| {
            targets
                .iter()
                .enumerate()
                .map(move |(channel, target)| (column, channel, *weight, output[(channel, column)] - target))
        });
        all.filter(|(_, _, weight, miss)| *weight > 0.0 && miss.is_finite())
    }
}
