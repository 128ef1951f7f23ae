//! Training examples for the spectral cue: stretches of speech, each heard through a new random channel.

use std::ops::Range;

use half::f16;
use nalgebra::DMatrix;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::Utterance;
use crate::analysis::{Bands, MEL_BANDS, MelFrame, mean_spectrum};
use crate::encoder::{Features, Hidden};
use crate::model::{CHANNELS, Channels, channels_mm};
use crate::network;
use crate::predictor::{Ear, FRAMES_A_COLUMN, Normaliser, Regressor, hidden_columns, hidden_offset};
use crate::speaker::{Passage, Statistics};
use crate::statistics::column_means;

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
/// The same for the encoder's features, whose mean square is about one: noise, and the share that is hidden.
const HIDDEN_JITTER: f32 = 0.8;
const MOST_HIDDEN_FEATURES: f32 = 0.15;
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

/// Scales rows of `N` values, adds noise up to `jitter`, and hides the same few neighbours in each, up to a share.
fn disturb<const N: usize>(values: &mut [f32], contrast: f32, [jitter, most_hidden]: [f32; 2], random: &mut impl Rng) {
    let hidden_from = random.random_range(0..N);
    let hidden = hidden_from..(hidden_from + (random.random::<f32>() * most_hidden * N as f32) as usize).min(N);
    for row in values.chunks_mut(N) {
        let mut noise = [0i8; N];
        random.fill(&mut noise[..]);
        row.iter_mut()
            .zip(noise)
            .for_each(|(value, noise)| *value = *value * contrast + jitter * f32::from(noise) / 128.0);
        row[hidden.clone()].fill(0.0);
    }
}

/// How one example reaches a network.
pub(super) enum Hearing {
    Spectrum(Box<Normaliser>),
    /// The encoder's features, less these.
    Encoder(Box<Features>),
}

/// One passage, ready to learn from.
pub(super) struct Example {
    pub spectrum: Vec<MelFrame>,
    /// Empty without the encoder.
    pub hidden: Vec<Hidden>,
    pub formant_trust: Vec<f32>,
    pub speaking: Vec<f32>,
    /// In millimetres at first, and in the network's units after [`Example::standardise`].
    pub targets: Vec<Channels>,
    /// For each frame, the probability of each of the network's classes; NaN where it is unknown.
    pub classes: Vec<f16>,
    pub mean_spectrum: Bands,
    pub mean_hidden: Option<Box<Features>>,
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
                hidden: tracks.hidden.get(frames()).unwrap_or_default().to_vec(),
                mean_hidden: passage.mean_hidden.clone(),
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
    pub fn features(&self, hearing: &Hearing, first: isize, columns: usize) -> DMatrix<f32> {
        let frames = first..first + (columns * FRAMES_A_COLUMN) as isize;
        match hearing {
            Hearing::Spectrum(normaliser) => network::columns(frames, self.spectrum.len(), FRAMES_A_COLUMN, |frame| {
                normaliser.normalised(&self.spectrum[frame])
            }),
            Hearing::Encoder(offset) => hidden_columns(&self.hidden, frames, |_| offset),
        }
    }

    pub fn standardise(&mut self, centre_mm: &Channels, scale_mm: &Channels) {
        for row in &mut self.targets {
            *row = std::array::from_fn(|channel| (row[channel] - centre_mm[channel]) / scale_mm[channel]);
        }
    }

    /// Takes a network's own classes as the truth, so that learning the channels does not make it forget them.
    pub fn keep_classes_of(&mut self, map: &Regressor) {
        let (reach, classes) = (map.network.reach(), map.outputs.classes());
        for first in (0..self.spectrum.len()).step_by(LABELLED_COLUMNS * FRAMES_A_COLUMN) {
            let columns = (self.spectrum.len() - first).div_ceil(FRAMES_A_COLUMN).min(LABELLED_COLUMNS) + 2 * reach;
            let first = first as isize - (reach * FRAMES_A_COLUMN) as isize;
            let mut output = map.run(&self.features(&self.hearing(map), first, columns));
            for column in output.as_mut_slice().chunks_mut(classes.end) {
                map.outputs.to_probabilities(&mut column[classes.clone()]);
                (0..FRAMES_A_COLUMN)
                    .for_each(|_| self.classes.extend(column[classes.clone()].iter().copied().map(f16::from_f32)));
            }
        }
        self.classes.truncate(self.spectrum.len() * classes.len());
    }

    /// As it was recorded. A head needs an example that has the encoder's features.
    pub fn hearing(&self, Regressor { ear, typical, .. }: &Regressor) -> Hearing {
        match self.mean_hidden.as_ref().filter(|_| *ear == Ear::Encoder) {
            Some(mean) => Hearing::Encoder(hidden_offset(mean, self.vowels, typical).into()),
            None => {
                Hearing::Spectrum(Normaliser::new(&self.mean_spectrum, self.vowels, self.log_scale, typical).into())
            }
        }
    }
}

/// Some frames of one example.
#[derive(Clone)]
pub(super) struct Span<'a> {
    pub example: &'a Example,
    pub frames: Range<usize>,
}

/// One speaker's channels: the mean over vowels, which the resting posture stands for, and the spread over speech.
pub(super) fn centre_and_scale_mm(examples: &[Example]) -> (Channels, Channels) {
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
    pub fn push(&mut self, span: &Span, frames: Range<usize>, hearing: &Hearing, reach: usize) -> &mut [f32] {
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
        self.features.extend_from_slice(example.features(hearing, first, columns).as_slice());
        &mut self.features[start..]
    }

    /// Adds a random stretch. `variety` scales how far its speaker and channel are changed.
    pub fn push_random(&mut self, span: &Span, regressor: &Regressor, variety: f32, random: &mut impl Rng) {
        let (example, length) = (span.example, (STRETCH_COLUMNS * FRAMES_A_COLUMN).min(span.frames.len()));
        // Starts beyond either end are pulled in, so that the ends are seen as often as the middle.
        let start = random.random_range(span.frames.start..span.frames.end + length / 2).saturating_sub(3 * length / 4);
        let start = start.clamp(span.frames.start, span.frames.end - length);
        let frames = start..start + length;
        match regressor.ear {
            Ear::Spectrum => self.push_varied_spectrum(span, frames, regressor, variety, random),
            Ear::Encoder => {
                // A word's own mean is little guide, and it is measured against the typical one.
                let as_word = random.random::<f32>() < WORD_SHARE * variety;
                let typical = || Hearing::Encoder(Box::new(std::array::from_fn(|index| regressor.typical[index])));
                let hearing = if as_word { typical() } else { example.hearing(regressor) };
                let features = self.push(span, frames, &hearing, regressor.network.reach());
                disturb::<{ crate::encoder::WIDTH }>(
                    features,
                    1.0,
                    [HIDDEN_JITTER, MOST_HIDDEN_FEATURES].map(|most| most * variety),
                    random,
                );
            }
        }
    }

    /// Adds some frames as another voice and microphone would give them.
    fn push_varied_spectrum(
        &mut self,
        span: &Span,
        frames: Range<usize>,
        regressor: &Regressor,
        variety: f32,
        random: &mut impl Rng,
    ) {
        let (example, start, length) = (span.example, frames.start, frames.len());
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
        let mut normaliser = Normaliser::new(mean, vowels, log_scale, &regressor.typical);
        normaliser.offset.iter_mut().zip(colouring).for_each(|(offset, gain)| *offset += gain);

        let features = self.push(span, frames, &Hearing::Spectrum(normaliser.into()), regressor.network.reach());
        disturb::<MEL_BANDS>(
            features,
            contrast,
            [JITTER, MOST_HIDDEN_BANDS / MEL_BANDS as f32].map(|most| most * variety),
            random,
        );
    }

    pub fn features(&self) -> DMatrix<f32> {
        DMatrix::from_column_slice(self.features.len() / self.targets.len(), self.targets.len(), &self.features)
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
