//! Estimated gestures against measured ones.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::gestures::{self, DEFAULT_THRESHOLD, Gesture};
use crate::statistics::median;
use crate::{Trajectory, Utterance};

/// A gesture is clear if it closes and opens by this much. Our own choice.
const CLEAR_MM: f32 = 5.0;

/// A clear measured gesture, and the estimated one that matches it.
pub(super) type Pair = (Gesture, Option<Gesture>);

/// A match has the same articulator, and its maximum lies between the measured gesture's two peaks of velocity.
pub(super) fn pairs(utterance: &Utterance, trajectory: &Trajectory) -> Vec<Pair> {
    let Some(sensors_mm) = utterance.sensors_mm() else { return Vec::new() };
    let [estimated, measured] =
        [&trajectory.all_sensors_mm()[..], sensors_mm].map(|rows| gestures::find(utterance, rows, DEFAULT_THRESHOLD));
    let pair = |truth: Gesture| {
        let [first, last] = [truth.closing, truth.opening]
            .map(|own| estimated.partition_point(|other| other.maximum_s < own.peak_velocity_s));
        let apart_s = |other: &Gesture| (other.maximum_s - truth.maximum_s).abs();
        let near = estimated[first..last.max(first)].iter().filter(|other| other.articulator == truth.articulator);
        let nearest = near.min_by(|a, b| apart_s(a).total_cmp(&apart_s(b))).cloned();
        (truth, nearest)
    };
    measured
        .into_iter()
        .filter(|own| own.closing.amplitude_mm.min(own.opening.amplitude_mm) >= CLEAR_MM)
        .map(pair)
        .collect()
}

/// How the estimated gestures agree with the clear measured ones. All but the first two figures are medians.
#[derive(Debug, Clone, Serialize)]
pub struct GestureFigures {
    /// How many clear gestures were measured.
    pub count: usize,
    /// How many of them were found.
    pub found_percent: f32,
    /// How far a landmark of any kind lies from the measured one.
    pub error_ms: f32,
    /// The same for each kind.
    pub landmark_error_ms: BTreeMap<&'static str, f32>,
    /// The closing movement's peak velocity over the measured one.
    pub peak_velocity_ratio: f32,
    /// The same for its amplitude.
    pub amplitude_ratio: f32,
    /// The error in the time from the target to the release, as a share of the measured time.
    pub plateau_error_percent: f32,
}

impl GestureFigures {
    /// None without a clear gesture.
    pub(super) fn new<'a>(pairs: impl Iterator<Item = &'a Pair>) -> Option<Self> {
        let pairs: Vec<&Pair> = pairs.collect();
        let found: Vec<_> = pairs.iter().filter_map(|(truth, estimate)| Some((truth, estimate.as_ref()?))).collect();
        let typical = |figure: &dyn Fn(&Gesture, &Gesture) -> f32| {
            median(found.iter().map(|(truth, estimate)| figure(truth, estimate))).unwrap_or(f32::NAN)
        };
        let miss_ms = |truth: &Gesture, own: &Gesture, at: usize| {
            1e3 * (own.landmarks_s()[at] - truth.landmarks_s()[at]).abs() as f32
        };
        let all = found.iter().flat_map(|(truth, own)| (0..Gesture::LANDMARKS.len()).map(|at| miss_ms(truth, own, at)));
        let each = Gesture::LANDMARKS.into_iter().enumerate();
        let plateau_s = |gesture: &Gesture| (gesture.opening.start_s - gesture.closing.end_s) as f32;
        (!pairs.is_empty()).then(|| Self {
            count: pairs.len(),
            found_percent: 100.0 * found.len() as f32 / pairs.len() as f32,
            error_ms: median(all).unwrap_or(f32::NAN),
            landmark_error_ms: each.map(|(at, name)| (name, typical(&|truth, own| miss_ms(truth, own, at)))).collect(),
            peak_velocity_ratio: typical(&|truth, own| {
                own.closing.peak_velocity_mm_s / truth.closing.peak_velocity_mm_s
            }),
            amplitude_ratio: typical(&|truth, own| own.closing.amplitude_mm / truth.closing.amplitude_mm),
            plateau_error_percent: typical(&|truth, own| 100.0 * (plateau_s(own) / plateau_s(truth) - 1.0).abs()),
        })
    }
}
