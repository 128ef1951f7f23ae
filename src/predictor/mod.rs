//! From sound to estimates of the articulation, which then count as one cue among the others.

mod foreign;
mod normaliser;
mod outputs;
mod regressor;
mod spectral_file;
mod spectral_map;

use std::collections::BTreeMap;
use std::ops::Range;

pub(crate) use foreign::Foreign;
use normaliser::own_share;
pub(crate) use normaliser::{FRAMES_A_COLUMN, Normaliser, hidden_columns, hidden_offset};
pub(crate) use outputs::{Channel, Outputs};
pub(crate) use regressor::{Ear, Regressor};
pub use spectral_map::SpectralMap;

use crate::speaker::{Speaker, Statistics};
use crate::{Result, Utterance};

/// The recording that a [`Predictor`] is asked about. Only an inversion makes one, so its parts agree.
#[derive(Debug, Clone, Copy)]
pub struct Context<'a> {
    pub(crate) utterance: &'a Utterance,
    pub(crate) statistics: &'a Statistics,
    pub(crate) speaker: &'a Speaker,
}

impl<'a> Context<'a> {
    /// The frames, and the [waveform](Utterance::waveform).
    pub fn utterance(&self) -> &'a Utterance {
        self.utterance
    }

    /// The recording as a whole.
    pub fn statistics(&self) -> &'a Statistics {
        self.statistics
    }

    /// The speaker's tract.
    pub fn speaker(&self) -> &'a Speaker {
        self.speaker
    }
}

/// A predictor's outputs by name, each with a value for every frame that was asked about. NaN says nothing, and an
/// output with any other name is passed over.
///
/// | name | value |
/// | --- | --- |
/// | `<channel>_mm`, for any of [`CHANNELS`](crate::model::CHANNELS) | how far the channel lies from the resting posture |
/// | `<channel>_sd_mm` | the error of that estimate, without which it is not used |
/// | a [gesture's name](crate::model::Gesture::named) | its probability |
/// | `rounded`, `nasal` | the probability that the lips are rounded, and that the nose is open |
pub type Prediction = BTreeMap<String, Vec<f32>>;

/// Something that estimates the articulation from the sound, such as the built-in [`SpectralMap`].
pub trait Predictor: std::fmt::Debug + Send + Sync {
    /// Whether it reads [`Utterance::waveform`], which is otherwise not kept.
    fn needs_waveform(&self) -> bool {
        false
    }

    /// Its outputs for some frames. A long recording is asked about in overlapping pieces, from several threads.
    fn predict(&self, context: &Context, frames: Range<usize>) -> Result<Prediction>;
}
