//! Another system's estimates of the sensors, as a predictor.

use std::ops::Range;

use super::{Context, Prediction, Predictor, own_share};
use crate::Result;
use crate::model::{CHANNELS, Channels, Sensors, channels_mm};
use crate::statistics::column_means;
use crate::tuning::TUNED;

/// The lips' coordinates are the last four.
const LIPS: usize = crate::model::SENSOR_COORDINATES - 4;

/// Each frame's channels, from the resting posture.
#[derive(Debug)]
pub(crate) struct Foreign(Vec<Channels>);

impl Foreign {
    /// Their origin is unknown, so their mean over the vowels is taken for the resting posture. A z-score is given the
    /// size that the model's own sensor moves by, and with few vowels its zero is the better guide.
    pub fn new(Context { utterance, statistics, speaker }: &Context) -> Option<Self> {
        let (predictions, tracks, model) = (utterance.predictions.as_ref()?, &utterance.tracks, speaker.tract.model());
        let rows = || (0..tracks.frames.len()).map(|frame| predictions.track.at(tracks.time_s(frame)));
        let centre: Sensors =
            column_means(rows().zip(statistics.activity.formant_trust.iter().map(|trust| trust + 1e-3)));
        let share = if predictions.in_mm { 1.0 } else { own_share(statistics.voice.independent_vowels()) };
        let units_mm: Vec<f32> =
            model.sensor_coordinates().map(|own| if predictions.in_mm { 1.0 } else { model.prior.sd(own) }).collect();
        let rest_mm = model.sensors_mm(&model.prior.mean);
        let rest_channels_mm = channels_mm(&rest_mm);
        let from_rest = |row: Sensors| {
            // One lip says what it can, and the other stays at rest.
            let is_lent = |at: usize| at >= LIPS && row[at].is_nan();
            let moved_mm = |at: usize| if is_lent(at) { 0.0 } else { units_mm[at] * (row[at] - share * centre[at]) };
            let own = channels_mm(&std::array::from_fn(|at| rest_mm[at] + moved_mm(at)));
            let lacks = |axis: usize| is_lent(LIPS + axis) && is_lent(LIPS + 2 + axis);
            std::array::from_fn(|channel| match CHANNELS[channel] {
                "aperture" if lacks(1) => f32::NAN,
                "protrusion" if lacks(0) => f32::NAN,
                _ => own[channel] - rest_channels_mm[channel],
            })
        };
        Some(Self(rows().map(from_rest).collect()))
    }
}

impl Predictor for Foreign {
    fn predict(&self, context: &Context, frames: Range<usize>) -> Result<Prediction> {
        let (model, mut prediction) = (context.speaker.tract.model(), Prediction::default());
        for (channel, (name, linear)) in CHANNELS.iter().zip(model.channels()).enumerate() {
            prediction.insert(format!("{name}_mm"), self.0[frames.clone()].iter().map(|row| row[channel]).collect());
            prediction.insert(format!("{name}_sd_mm"), vec![TUNED.foreign_sd * model.prior.sd(&linear); frames.len()]);
        }
        Ok(prediction)
    }
}
