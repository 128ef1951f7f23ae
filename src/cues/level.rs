//! Loudness and hiss as evidence: a quiet moment within speech is a narrow tract, and hiss is a sibilant.

use super::{Cue, Evidence, Loss, Observable};
use crate::Result;
use crate::analysis::Frame;
use crate::model::Region;
use crate::speaker::Statistics;
use crate::statistics::smooth_step;
use crate::tuning::TUNED;

pub(crate) struct Level<'a> {
    pub frames: &'a [Frame],
    pub statistics: &'a Statistics,
}

impl Cue for Level<'_> {
    fn add_to(&self, evidence: &mut Evidence) -> Result<()> {
        let (Statistics { activity, passages, .. }, first) = (self.statistics, evidence.frames.start);
        let [closed_sd, pause_sd, sibilant_sd] = TUNED.level_posture_sd;
        // Level only guesses at the place, so it counts for little beside a cue that knows the gesture.
        let is_undecided = evidence.is_undecided();
        let heard = evidence.frames.clone().map(|frame| {
            let vowel_db = passages[self.statistics.passage_index(frame)].vowel_db;
            let quietness_db = vowel_db - activity.openness_db[frame].clamp(TUNED.quietest_db, 0.0);
            let hiss_db = self.frames[frame].hiss_db - self.frames[frame].resonance_db;
            let weight = TUNED.frame_weight
                * activity.speaking[frame]
                * if is_undecided[frame - first] { 1.0 } else { TUNED.level_beside_gestures };
            let sibilance = smooth_step((hiss_db - TUNED.sibilant_hiss_db) / 4.0).powi(2).max(0.0);
            (quietness_db, weight * (1.0 - sibilance), weight * sibilance)
        });
        let heard: Vec<(f32, f32, f32)> = heard.collect();

        evidence.add(
            Observable::NarrowestMm { back: Region::Velar, front: Region::Alveolar, lips: true },
            Loss::Ceiling,
            |frame| {
                let (quietness_db, weight, _) = heard[frame - first];
                (
                    0.5,
                    weight
                        * f32::from(is_undecided[frame - first])
                        * smooth_step((quietness_db - TUNED.closed_db) / 5.0).powi(2)
                        / TUNED.level_gap_sd_mm.powi(2),
                )
            },
        );
        evidence.add(Observable::gap(Region::Alveolar, Region::Alveolar), Loss::Ceiling, |frame| {
            (1.0, heard[frame - first].2 * f32::from(is_undecided[frame - first]) / TUNED.level_gap_sd_mm.powi(2))
        });
        evidence.add_posture(|frame, channel| {
            let (quietness_db, weight, _) = heard[frame - first];
            (TUNED.closed_posture[channel] * quietness_db / TUNED.closed_db, weight / closed_sd.powi(2))
        });
        evidence.add_posture(|frame, channel| {
            (
                TUNED.pause_posture[channel],
                TUNED.frame_weight * (activity.near_speech[frame] - activity.speaking[frame]) / pause_sd.powi(2),
            )
        });
        evidence.add_posture(|frame, channel| {
            (TUNED.sibilant_posture[channel], heard[frame - first].2 / sibilant_sd.powi(2))
        });
        Ok(())
    }
}
