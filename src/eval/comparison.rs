//! One recording's estimate beside its truth.

use std::collections::BTreeMap;

use super::closures::{Token, tokens};
use super::gestures::{Pair, pairs};
use crate::codebook::{Codebook, INDEXED_FORMANTS};
use crate::cues::PhoneTable;
use crate::error::{Result, ensure};
use crate::model::{CHANNELS, Channels, channels_mm};
use crate::statistics::{column_means, median, quantile};
use crate::{Trajectory, Utterance};

/// Nine in ten Gaussian draws lie within this many standard deviations.
const BAND_90_SD: f32 = 1.645;

/// Sums from which a correlation and an error follow.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Moments([f64; 6]);

impl Moments {
    fn add(&mut self, estimate: f32, truth: f32) {
        let (a, b) = (f64::from(estimate), f64::from(truth));
        if b.is_finite() {
            self.0.iter_mut().zip([1.0, a, b, a * a, b * b, a * b]).for_each(|(sum, term)| *sum += term);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, term)| *sum += term);
    }

    pub fn count(&self) -> usize {
        self.0[0] as usize
    }

    /// Pearson's r (zero for a flat estimate), the RMS error, and the ratio of the spreads; NaN without data.
    pub fn figures(&self) -> [f32; 3] {
        let [_, a, b, aa, bb, ab] = self.0.map(|sum| sum / self.0[0]);
        let (estimate_sd, truth_sd) = ((aa - a * a).abs().sqrt(), (bb - b * b).abs().sqrt());
        let r = if estimate_sd.min(truth_sd) < 1e-4 { 0.0 } else { (ab - a * b) / (estimate_sd * truth_sd) };
        [r, (aa - 2.0 * ab + bb).abs().sqrt(), estimate_sd / truth_sd].map(|figure| figure as f32)
    }
}

pub(super) type ChannelMoments = [Moments; CHANNELS.len()];

/// How one recording's inversion, and two baselines, agree with its measured sensors and its phone labels.
///
/// Each channel's offset is removed first, since every corpus has its own origin and coil placement.
#[derive(Debug, Clone)]
pub struct Comparison {
    pub(super) speaker: String,
    pub(super) inversion: ChannelMoments,
    pub(super) nearest_entry: ChannelMoments,
    pub(super) mean_shape: ChannelMoments,
    pub(super) by_class: BTreeMap<&'static str, ChannelMoments>,
    /// The median miss of each fitted formant.
    pub(super) formant_residual_percent: [f32; INDEXED_FORMANTS],
    /// The share of sensor coordinates within their 90 % band.
    pub(super) band_percent: f32,
    /// Their mean stated deviation.
    pub(super) stated_sd_mm: f32,
    pub(super) speed_ratio: f32,
    pub(super) tokens: Vec<Token>,
    pub(super) gestures: Vec<Pair>,
}

/// Rows less their means over the frames that have a truth. Dropped samples stay NaN.
fn centred<const N: usize>(rows: &[[f32; N]], truth: &[[f32; N]]) -> Vec<[f32; N]> {
    let where_measured =
        |(row, truth): (&[f32; N], &[f32; N])| (std::array::from_fn(|index| row[index] + 0.0 * truth[index]), 1.0);
    let means: [f32; N] = column_means(rows.iter().zip(truth).map(where_measured));
    rows.iter().map(|row| std::array::from_fn(|index| row[index] - means[index])).collect()
}

fn add_frame(sums: &mut ChannelMoments, estimate: &Channels, truth: &Channels) {
    (0..CHANNELS.len()).for_each(|channel| sums[channel].add(estimate[channel], truth[channel]));
}

/// The estimate's fastest movements over the truth's: the 95th percentile of the speed over two frames, in the median
/// channel.
fn speed_ratio(estimate: &[Channels], truth: &[Channels]) -> f32 {
    let measured =
        |channel: usize| (2..truth.len()).filter(move |at| (truth[*at][channel] - truth[at - 2][channel]).is_finite());
    let fast = |rows: &[Channels], channel: usize| {
        quantile(measured(channel).map(|at| (rows[at][channel] - rows[at - 2][channel]).abs()), 0.95)
    };
    let ratios = (0..CHANNELS.len()).filter_map(|channel| Some(fast(estimate, channel)? / fast(truth, channel)?));
    median(ratios.filter(|ratio| ratio.is_finite())).unwrap_or(f32::NAN)
}

/// The codebook entry nearest to each frame's formants, held through frames that have none.
fn nearest_entries(codebook: &Codebook, utterance: &Utterance, trajectory: &Trajectory) -> Vec<Channels> {
    let (speaker, model) = (&trajectory.speaker, trajectory.speaker.tract.model());
    let measured = utterance.tracks.frames.iter().filter(|_| utterance.sensors_mm.is_some());
    let shapes = measured.scan(model.prior.mean.clone(), |shape, frame| {
        let log_hz = std::array::from_fn(|formant| frame.formant_hz[formant].ln() - speaker.log_formant_shift[formant]);
        if let Some((entry, _)) =
            log_hz.iter().all(|log| log.is_finite()).then(|| codebook.entries.nearest(0, log_hz, 1).next()).flatten()
        {
            *shape = codebook.shape(entry);
        }
        Some(channels_mm(&model.sensors_mm(shape)))
    });
    shapes.collect()
}

impl Comparison {
    /// Compares a trajectory with the utterance's own sensors, labels or both. `phones` says what the labels mean.
    pub fn new(
        speaker: &str,
        codebook: &Codebook,
        phones: &PhoneTable,
        utterance: &Utterance,
        trajectory: &Trajectory,
    ) -> Result<Self> {
        utterance.check()?;
        ensure!(
            trajectory.frame_count() == utterance.tracks.frames.len()
                && trajectory.speaker.model_id == codebook.template.model_id,
            "the trajectory is of another utterance or codebook"
        );
        let read = utterance.read_phones(phones);
        let tokens = read
            .as_ref()
            .map_or(Vec::new(), |(labels, reading)| tokens(reading, labels, &utterance.tracks, trajectory));
        let measured_mm = utterance.sensors_mm.as_deref().unwrap_or_default();
        ensure!(
            !measured_mm.is_empty() || !tokens.is_empty(),
            "it has neither sensors nor phone labels to score; add <stem>.ema.csv, a native sensor file of the same \
             stem, or <stem>.TextGrid in a phonetic alphabet"
        );
        let truth: Vec<Channels> = measured_mm.iter().map(channels_mm).collect();
        ensure!(
            truth.is_empty() || truth.iter().filter(|row| row.iter().any(|mm| mm.is_finite())).count() > 2,
            "too few frames have measured sensors to score"
        );
        let truth = centred(&truth, &truth);
        let sensors_mm = trajectory.all_sensors_mm();
        let estimate = centred(&sensors_mm.iter().map(channels_mm).collect::<Vec<_>>(), &truth);
        let against_truth = |rows: &[Channels]| {
            let mut sums = ChannelMoments::default();
            rows.iter().zip(&truth).for_each(|(row, truth)| add_frame(&mut sums, row, truth));
            sums
        };

        let mut by_class = BTreeMap::<_, ChannelMoments>::new();
        if let Some((labels, reading)) = &read {
            let class_of = |label: &str| {
                let place = reading.gestures(label)?[0].constriction().map(|(place, _)| place);
                Some(place.map_or("vowel, other", |place| ["labial", "coronal", "dorsal"][place.articulator()]))
            };
            for frame in 0..truth.len() {
                if let Some(class) =
                    labels.phone_at(utterance.tracks.time_s(frame)).and_then(|phone| class_of(&phone.text))
                {
                    add_frame(by_class.entry(class).or_default(), &estimate[frame], &truth[frame]);
                }
            }
        }

        let (estimate_mm, truth_mm) = (centred(&sensors_mm, measured_mm), centred(measured_mm, measured_mm));
        let hits = (0..truth.len()).flat_map(|frame| {
            let misses =
                estimate_mm[frame].into_iter().zip(truth_mm[frame]).map(|(estimate, truth)| (estimate - truth).abs());
            misses
                .zip(trajectory.sd(frame).1)
                .filter(|(miss, _)| miss.is_finite())
                .map(|(miss, sd)| ([100.0 * f32::from(miss <= BAND_90_SD * sd), *sd], 1.0))
        });
        let [band_percent, stated_sd_mm] = column_means(hits);
        Ok(Self {
            speaker: speaker.into(),
            inversion: against_truth(&estimate),
            nearest_entry: against_truth(&centred(&nearest_entries(codebook, utterance, trajectory), &truth)),
            mean_shape: against_truth(&vec![Channels::default(); truth.len()]),
            by_class,
            formant_residual_percent: trajectory.formant_residual_percent(utterance),
            band_percent,
            stated_sd_mm,
            speed_ratio: speed_ratio(&estimate, &truth),
            tokens,
            gestures: pairs(utterance, trajectory),
        })
    }
}
