//! The closing and opening movements of the lips, the tongue tip and the dorsum, with their landmarks.
//!
//! They are found in sensor positions, so estimated and measured ones go through the same code.

mod landmarks;

pub use landmarks::Movement;
use landmarks::Signal;

use crate::Utterance;
use crate::analysis::speech::runs;
use crate::cues::PhoneTable;
use crate::error::{Result, ensure};
use crate::formats::textgrid::Interval;
use crate::model::{Sensors, channels_mm};

/// The articulators, in the order of their places.
pub const ARTICULATORS: [&str; 3] = ["lips", "tip", "dorsum"];
/// The usual share of the peak velocity at which a movement starts and ends.
pub const DEFAULT_THRESHOLD: f32 = 0.2;
/// An estimated movement further than this from speech comes from habit alone. Our own choice, as is the next.
const NEAR_SPEECH_FRAMES: usize = 10;
/// A consonant claims a gesture of its articulator whose maximum lies this near.
const NEAR_PHONE_S: f64 = 0.04;
/// A closing movement lasts about twice this, so sparser samples cannot show it.
const LONGEST_STEP_S: f32 = 0.05;

/// Refuses positions that were sampled too seldom.
pub(crate) fn check_step(step_s: f32) -> Result<()> {
    ensure!(
        step_s <= LONGEST_STEP_S,
        "its rows are {step_s:.3} s apart, too far to show a gesture; give the recording, or a row for every frame"
    );
    Ok(())
}

/// One articulator's way to a constriction and back.
#[derive(Debug, Clone)]
pub struct Gesture {
    /// One of [`ARTICULATORS`].
    pub articulator: &'static str,
    /// From the onset to the target.
    pub closing: Movement,
    /// When it is narrowest.
    pub maximum_s: f64,
    /// From the release to the offset.
    pub opening: Movement,
    /// Its phone, where there are labels.
    pub phone: Option<Interval>,
}

impl Gesture {
    /// The names of the landmarks, in the order of time.
    pub const LANDMARKS: [&str; 7] =
        ["onset", "peak_velocity", "target", "maximum", "release", "opening_peak_velocity", "offset"];

    /// Their times.
    pub fn landmarks_s(&self) -> [f64; 7] {
        let Self { closing, maximum_s, opening, .. } = *self;
        [
            closing.start_s,
            closing.peak_velocity_s,
            closing.end_s,
            maximum_s,
            opening.start_s,
            opening.peak_velocity_s,
            opening.end_s,
        ]
    }
}

/// The gestures in some sensors, which have a row for each of an utterance's frames, in the order of their maxima.
/// Only those near speech and in the speaker's own turns count. None reaches across a dropped sample.
pub fn find(utterance: &Utterance, sensors_mm: &[Sensors], threshold: f32) -> Vec<Gesture> {
    let has_aperture =
        sensors_mm.iter().any(|row| matches!(channels_mm(row), [.., aperture, _] if aperture.is_finite()));
    let closeness = |row: &Sensors| {
        let [_, tip_y, _, _, _, dorsum_y, _, aperture, _] = channels_mm(row);
        let [.., lower_lip_y] = *row;
        [if has_aperture { -aperture } else { lower_lip_y }, tip_y, dorsum_y]
    };
    let (rows, tracks): (Vec<[f32; 3]>, _) = (sensors_mm.iter().map(closeness).collect(), &utterance.tracks);
    let mut gestures = Vec::new();
    for (index, articulator) in ARTICULATORS.into_iter().enumerate() {
        let samples_mm: Vec<f32> = rows.iter().map(|row| row[index]).collect();
        let is_known = |(frame, mm): (usize, &f32)| mm.is_finite() && utterance.is_own_turn(tracks.time_s(frame));
        for run in runs(&samples_mm.iter().enumerate().map(is_known).collect::<Vec<_>>()) {
            let found =
                Signal::new(&samples_mm[run.clone()], tracks.time_s(run.start), tracks.step_s).gestures(threshold);
            gestures.extend(found.into_iter().map(|(closing, maximum_s, opening)| Gesture {
                articulator,
                closing,
                maximum_s,
                opening,
                phone: None,
            }));
        }
    }
    gestures.retain(|gesture| {
        let frame = tracks.position(gesture.maximum_s) as usize;
        (frame.saturating_sub(NEAR_SPEECH_FRAMES)..=frame + NEAR_SPEECH_FRAMES).any(|frame| tracks.is_speech(frame))
    });
    gestures.sort_by(|a, b| a.maximum_s.total_cmp(&b.maximum_s));
    gestures
}

/// Gives each gesture the nearest consonant that its articulator makes, or else the phone at its maximum.
pub(crate) fn name_phones(gestures: &mut [Gesture], utterance: &Utterance, table: &PhoneTable) {
    let Some((labels, reading)) = utterance.read_phones(table) else { return };
    for gesture in gestures {
        let is_own = |phone: &&Interval| {
            let places = reading.gestures(&phone.text).into_iter().flatten().filter_map(|own| own.constriction());
            places.into_iter().any(|(place, _)| ARTICULATORS[place.articulator()] == gesture.articulator)
        };
        let near = [0.0, 0.5, -0.5, 1.0, -1.0].map(|share| labels.phone_at(gesture.maximum_s + share * NEAR_PHONE_S));
        gesture.phone = near.into_iter().flatten().find(is_own).or(near[0]).cloned();
    }
}
