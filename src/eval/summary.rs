//! Many comparisons as one set of figures.

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use super::comparison::{ChannelMoments, Comparison};
use super::{Closures, GestureFigures};
use crate::codebook::INDEXED_FORMANTS;
use crate::model::CHANNELS;
use crate::statistics::{column_means, median, quantile};

const RESAMPLES: usize = 2_000;

/// r, the RMS error and the amplitude of one recording or one speaker.
type Triple = [f32; 3];

/// Agreement with the truth. An unknown figure is NaN, which JSON writes as null.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Figures {
    /// Pearson's correlation.
    pub r: f32,
    /// Its 95 % bootstrap interval, over speakers or, within one speaker, over recordings.
    pub r_interval: Option<[f32; 2]>,
    /// The root mean square error, with each recording's offset removed.
    pub rmse_mm: f32,
    /// Its interval.
    pub rmse_interval_mm: Option<[f32; 2]>,
    /// The estimated movement's size over the measured one's, which r ignores.
    pub amplitude: f32,
}

fn mean<const N: usize>(rows: impl IntoIterator<Item = [f32; N]>) -> [f32; N] {
    column_means(rows.into_iter().map(|row| (row, 1.0)))
}

fn over_channels(channels: &ChannelMoments) -> Triple {
    let each = channels.iter().filter(|channel| channel.count() > 2).map(|channel| channel.figures());
    let [r, rmse_mm, _] = mean(each.clone());
    [r, rmse_mm, median(each.map(|figures| figures[2])).unwrap_or(f32::NAN)]
}

impl Figures {
    /// From each speaker's list of recordings.
    fn new(speakers: Vec<Vec<Triple>>) -> Self {
        let mut units: Vec<Triple> = match &speakers[..] {
            [recordings] => recordings.clone(),
            _ => speakers.into_iter().map(mean).collect(),
        };
        units.retain(|unit| unit[1].is_finite());
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let resample = |_| mean((0..units.len()).filter_map(|_| units.choose(&mut random).copied()));
        let resampled: Vec<Triple> = (0..if units.len() > 1 { RESAMPLES } else { 0 }).map(resample).collect();
        let interval = |figure: usize| {
            let [low, high] = [0.025, 0.975].map(|share| quantile(resampled.iter().map(|unit| unit[figure]), share));
            Some([low?, high?])
        };
        let [r, rmse_mm, amplitude] = mean(units.iter().copied());
        Self { r, r_interval: interval(0), rmse_mm, rmse_interval_mm: interval(1), amplitude }
    }
}

/// A corpus's figures. Its `Display` is a readable table.
#[derive(Debug, Clone, Serialize)]
pub struct Evaluation {
    /// How many recordings were scored.
    pub recordings: usize,
    /// The mean over channels, then each speaker's recordings, then speakers.
    #[serde(flatten)]
    pub overall: Figures,
    /// For `mean_shape`, which never moves, and `nearest_entry` of the codebook.
    pub baselines: BTreeMap<&'static str, Figures>,
    /// For each channel that was measured.
    pub channels: BTreeMap<&'static str, Figures>,
    /// For each speaker.
    pub speakers: BTreeMap<String, Figures>,
    /// Over the frames of each class of phone, where there are labels.
    pub phone_classes: BTreeMap<&'static str, Figures>,
    /// How far the recovered shapes' F1 to F3 lie from the measured ones: the mean of the recordings' medians.
    pub formant_residual_percent: [f32; INDEXED_FORMANTS],
    /// How often a measured sensor coordinate lies within the stated 90 % band.
    pub band_90_coverage_percent: f32,
    /// The mean of those coordinates' stated deviations.
    pub stated_sd_mm: f32,
    /// The speed of the estimate's fastest movements, over that of the measured ones.
    pub speed_ratio: f32,
    /// Where there are phone labels.
    pub closures: Option<Closures>,
    /// Where the sensors show clear gestures. Those of all speakers are pooled.
    pub gestures: Option<GestureFigures>,
}

impl Evaluation {
    /// Sums up some recordings.
    pub fn new(comparisons: &[Comparison]) -> Self {
        let mut speakers = BTreeMap::<&str, Vec<&Comparison>>::new();
        comparisons.iter().for_each(|comparison| speakers.entry(&comparison.speaker).or_default().push(comparison));
        let figures = |of: &dyn Fn(&Comparison) -> Triple| {
            Figures::new(
                speakers
                    .values()
                    .map(|recordings| recordings.iter().map(|recording| of(recording)).collect())
                    .collect(),
            )
        };
        // One recording holds few phones of a class, so a speaker's frames are pooled.
        let of_class = |class: &str| {
            let pooled = speakers.values().map(|recordings| {
                let mut sums = ChannelMoments::default();
                for channels in recordings.iter().filter_map(|recording| recording.by_class.get(class)) {
                    sums.iter_mut().zip(channels).for_each(|(sum, more)| sum.merge(more));
                }
                vec![over_channels(&sums)]
            });
            Figures::new(pooled.collect())
        };
        let classes: std::collections::BTreeSet<_> =
            comparisons.iter().flat_map(|comparison| comparison.by_class.keys()).collect();
        let channels = CHANNELS
            .into_iter()
            .enumerate()
            .map(|(index, name)| (name, figures(&|one| one.inversion[index].figures())));
        let own = |recordings: &[&Comparison]| {
            Figures::new(vec![recordings.iter().map(|one| over_channels(&one.inversion)).collect()])
        };
        let [f1, f2, f3, band_90_coverage_percent, stated_sd_mm, speed_ratio] =
            mean(speakers.values().map(|recordings| {
                mean(recordings.iter().map(|one| {
                    let [f1, f2, f3] = one.formant_residual_percent;
                    [f1, f2, f3, one.band_percent, one.stated_sd_mm, one.speed_ratio]
                }))
            }));
        Self {
            recordings: comparisons.len(),
            overall: figures(&|one| over_channels(&one.inversion)),
            baselines: BTreeMap::from([
                ("mean_shape", figures(&|one| over_channels(&one.mean_shape))),
                ("nearest_entry", figures(&|one| over_channels(&one.nearest_entry))),
            ]),
            channels: channels.filter(|(_, figures)| figures.rmse_mm.is_finite()).collect(),
            speakers: speakers.iter().map(|(name, recordings)| (name.to_string(), own(recordings))).collect(),
            phone_classes: classes
                .into_iter()
                .map(|class| (*class, of_class(class)))
                .filter(|(_, figures)| figures.rmse_mm.is_finite())
                .collect(),
            formant_residual_percent: [f1, f2, f3],
            band_90_coverage_percent,
            stated_sd_mm,
            speed_ratio,
            closures: Closures::new(comparisons.iter().flat_map(|comparison| &comparison.tokens)),
            gestures: GestureFigures::new(comparisons.iter().flat_map(|comparison| &comparison.gestures)),
        }
    }
}
