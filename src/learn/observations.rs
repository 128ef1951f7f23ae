//! What learning takes from running speech and from tokens alike.

use super::TrainingRecording;
use crate::analysis::Frame;
use crate::model::Sensors;
use crate::speaker::{Statistics, VoiceSample};
use crate::{Error, Result, Speech, Tokens, Utterance};

/// How many frames of running speech are worth one token.
const FRAMES_A_TOKEN: f64 = 8.0;

/// An [`Utterance`], some [`Tokens`] or either as [`Speech`], ready to learn from.
pub struct Observations<'a> {
    pub(super) frames: &'a [Frame],
    pub(super) formant_trust: Vec<f32>,
    pub(super) sensors_mm: Option<&'a [Sensors]>,
    pub(super) voice: VoiceSample,
    pub(super) tokens_a_frame: f64,
    /// None for tokens.
    pub(super) running: Option<(&'a Utterance, Statistics)>,
}

impl Observations<'_> {
    /// What they say about their speaker.
    pub fn voice(&self) -> VoiceSample {
        self.voice
    }

    pub(super) fn is_speech(&self, frame: usize) -> bool {
        self.formant_trust[frame] > 0.0
            || self.running.as_ref().is_some_and(|(_, statistics)| statistics.activity.speaking[frame] == 1.0)
    }
}

impl<'a> TryFrom<&'a Utterance> for Observations<'a> {
    type Error = Error;

    fn try_from(utterance: &'a Utterance) -> Result<Self> {
        let statistics = Statistics::of(utterance)?;
        Ok(Self {
            frames: &utterance.tracks.frames,
            formant_trust: statistics.activity.formant_trust.clone(),
            sensors_mm: utterance.sensors_mm(),
            voice: statistics.voice,
            tokens_a_frame: 1.0 / FRAMES_A_TOKEN,
            running: Some((utterance, statistics)),
        })
    }
}

impl<'a> TryFrom<&'a Tokens> for Observations<'a> {
    type Error = Error;

    fn try_from(tokens: &'a Tokens) -> Result<Self> {
        Ok(Self {
            frames: &tokens.frames,
            formant_trust: tokens.formant_trust(),
            sensors_mm: tokens.sensors_mm.as_deref(),
            voice: VoiceSample::of_tokens(tokens),
            tokens_a_frame: 1.0,
            running: None,
        })
    }
}

impl<'a> TryFrom<&'a Speech> for Observations<'a> {
    type Error = Error;

    fn try_from(speech: &'a Speech) -> Result<Self> {
        match speech {
            Speech::Running(utterance) => utterance.try_into(),
            Speech::Tokens(tokens) => tokens.try_into(),
        }
    }
}

impl<'a> TryFrom<&'a TrainingRecording> for Observations<'a> {
    type Error = Error;

    fn try_from(recording: &'a TrainingRecording) -> Result<Self> {
        (&recording.utterance).try_into()
    }
}
