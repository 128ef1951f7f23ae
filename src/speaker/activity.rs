//! Where there is speech, how open it sounds and how far it can be trusted.

use super::Passage;
use crate::analysis::Tracks;
use crate::flaws::{Flaw, Flaws};
use crate::statistics::smooth_step;
use crate::tuning::TUNED;

/// One value a frame.
#[derive(Debug, Clone)]
pub(crate) struct Activity {
    /// The level of the formant band against that of the passage's loud vowels; NaN for a table without levels.
    pub openness_db: Vec<f32>,
    /// 1 within speech, falling to 0 in pauses.
    pub speaking: Vec<f32>,
    /// 1 within speech, and falling slowly enough to span a pause between phrases.
    pub near_speech: Vec<f32>,
    /// How far the measured formants are the oral tract's, from 0 to 1. Nasals' and voice bars' are not.
    pub formant_trust: Vec<f32>,
}

impl Activity {
    pub fn new(tracks: &Tracks, passages: &[Passage]) -> Self {
        let (frames, mut openness_db) = (&tracks.frames, Vec::with_capacity(tracks.frames.len()));
        for passage in passages {
            let own = frames[passage.frames.clone()].iter();
            openness_db.extend(own.map(|frame| frame.resonance_db - passage.levels.resonance_db));
        }
        let trust = frames.iter().zip(&openness_db).map(|(frame, openness_db)| match frame.has_formants() {
            false => 0.0,
            true if openness_db.is_nan() => 1.0,
            true => {
                smooth_step((openness_db - TUNED.half_trust_db) / 8.0)
                    * if frame.voiced() || frame.hiss_db.is_nan() { 1.0 } else { TUNED.unvoiced_trust }
            }
        });
        let speech = tracks.speech.iter().copied().map(f32::from).collect();
        let speaking = spread(speech, (TUNED.lead_s / tracks.step_s) as usize);
        let near_speech = spread(speaking.clone(), (TUNED.longest_pause_s / tracks.step_s) as usize);
        Self {
            formant_trust: trust.collect(),
            near_speech: near_speech.iter().map(|near| near * near).collect(),
            speaking,
            openness_db,
        }
    }

    /// How much each frame says about its speaker: a second voice's share of it does not count.
    pub fn own_vowels(&self, tracks: &Tracks) -> Vec<f32> {
        let flaws = tracks.flaws.iter().copied().chain(std::iter::repeat(Flaws::default()));
        self.formant_trust
            .iter()
            .zip(flaws)
            .map(|(trust, flaws)| trust * (1.0 - 0.99 * flaws.size(Flaw::Talker).powi(2)))
            .collect()
    }
}

/// Lets each 1 fall away to 0 over `frames` frames on either side.
fn spread(mut values: Vec<f32>, frames: usize) -> Vec<f32> {
    let fade = 1.0 / (frames + 1) as f32;
    for index in 1..values.len() {
        values[index] = f32::max(values[index], values[index - 1] - fade);
    }
    for index in (1..values.len()).rev() {
        values[index - 1] = f32::max(values[index - 1], values[index] - fade);
    }
    values
}
