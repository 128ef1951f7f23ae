//! Whether labels and sensors belong to the sound that they came with.

use super::Utterance;
use crate::Note;
use crate::error::{Result, ensure};
use crate::formats::predictions::Predictions;
use crate::formats::sensors::SensorTrack;
use crate::formats::textgrid::{Labels, is_pause};
use crate::model::channels_mm;
use crate::statistics::column_means;

// These limits are our own.
/// Labels that lie less than this share in the speech are on another clock.
const LEAST_SHARED: f32 = 0.55;
/// Sensors and sound may differ in length by this share, and by this much more.
const LENGTH_SLACK: (f64, f64) = (0.15, 0.3);
/// The mouth is compared with the level this many frames either way, over at most this many frames.
const LONGEST_LAG: isize = 100;
const MOST_FRAMES: usize = 6_000;
/// Movement may lead or follow its sound by this many frames. A longer lag must correlate better by this much.
const NATURAL_LAG: isize = 7;
const CLEARLY_BETTER: f32 = 0.4;

impl Utterance {
    /// What is amiss between some labels and the sound.
    pub(super) fn label_mismatch(&self, labels: &Labels) -> Option<Note> {
        let (tracks, marks) = (&self.tracks, if labels.phones.is_empty() { &labels.words } else { &labels.phones });
        let spoken = || {
            marks
                .iter()
                .chain(labels.turns.iter().flatten().filter(|_| marks.is_empty()))
                .filter(|mark| !is_pause(&mark.text))
        };
        let outside =
            spoken().filter(|mark| !(tracks.start_s - 0.05..self.tracks.end_s()).contains(&mark.middle_s())).count();
        if outside > 0 {
            return Some(Note::LabelsOutside { count: outside, end_s: self.tracks.end_s() });
        }
        // Without sound, a table does not show where the speech is.
        let frames = spoken()
            .filter(|_| tracks.has_sound())
            .flat_map(|mark| tracks.position(mark.start_s) as usize..tracks.position(mark.end_s) as usize);
        let [shared] = column_means(
            frames.take(100 * tracks.frames.len()).map(|frame| ([f32::from(tracks.is_speech(frame))], 1.0)),
        );
        (shared < LEAST_SHARED).then_some(Note::LabelsOffSpeech { percent: (100.0 * (1.0 - shared)) as usize })
    }

    /// Refuses estimates of another recording, or at another rate than was assumed.
    pub(super) fn check_predictions(&self, Predictions { track, assumes_rate, .. }: &Predictions) -> Result<()> {
        let (sound_s, own_s) = (self.tracks.end_s(), track.time_s().last().copied().unwrap_or(0.0));
        ensure!(
            !assumes_rate || (own_s - sound_s).abs() < 0.01 * sound_s + 0.1,
            "at SPARC's 50 rows a second they last {own_s:.2} s, but the speech lasts {sound_s:.2} s; give this recording's, or a table with time_s"
        );
        let is_covered = |frame: usize| {
            self.tracks.is_speech(frame) && track.at(self.tracks.time_s(frame)).iter().any(|value| value.is_finite())
        };
        ensure!(
            self.spoken_frames() == 0 || (0..self.tracks.frames.len()).any(is_covered),
            "none of them falls within the speech; give time_s in seconds, on the recording's clock"
        );
        Ok(())
    }

    /// What is amiss between the sound and the sensors, which it already has.
    pub(super) fn sensor_mismatch(&self, sensors: &SensorTrack) -> Option<Note> {
        let (sound_s, sensors_s) = (self.tracks.end_s(), *sensors.time_s().last()?);
        if (sensors_s - sound_s).abs() > LENGTH_SLACK.0 * sound_s + LENGTH_SLACK.1 {
            return Some(Note::SensorsOfAnotherLength { sensors_s, sound_s });
        }
        // The jaw is low and the lips are apart in the loud vowels.
        let (frames, measured) = (&self.tracks.frames[..self.tracks.frames.len().min(MOST_FRAMES)], self.sensors_mm()?);
        let loudest_db = frames.iter().map(|frame| frame.resonance_db).fold(f32::NAN, f32::max);
        let loudness: Vec<f32> =
            frames.iter().map(|frame| (frame.resonance_db - loudest_db).clamp(-35.0, 0.0)).collect();
        let openings = measured[..frames.len()]
            .iter()
            .map(channels_mm)
            .map(|[_, tip_y, .., jaw_y, aperture, _]| [-tip_y, -jaw_y, aperture]);
        let opening: Vec<f32> = openings
            .map(|parts| parts.iter().filter(|mm| mm.is_finite()).copied().reduce(|a, b| a + b).unwrap_or(f32::NAN))
            .collect();
        let correlation = |lag: isize| {
            let pairs = (0..frames.len())
                .filter_map(|frame| Some((loudness[frame], *opening.get(frame.checked_add_signed(lag)?)?)));
            crate::statistics::correlation(pairs.map(<[f32; 2]>::from))
        };
        let longest = LONGEST_LAG.min(frames.len() as isize / 4);
        let near = (-NATURAL_LAG..=NATURAL_LAG).map(correlation).fold(f32::NAN, f32::max);
        let (best, lag) = (-longest..=longest)
            .map(|lag| (correlation(lag), lag))
            .filter(|(r, _)| r.is_finite())
            .max_by(|a, b| a.0.total_cmp(&b.0))?;
        (best > near.max(0.1) + CLEARLY_BETTER)
            .then_some(Note::SensorsOutOfStep { lag_s: lag as f64 * self.tracks.step_s })
    }
}
