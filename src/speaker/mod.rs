//! What is known about a speaker: from one recording, from several, and from calibration.

mod activity;
pub(crate) mod doubt;
mod formant_map;
mod recording;
mod template;
mod voice;
mod voices;

use serde::{Deserialize, Serialize};

pub(crate) use activity::Activity;
pub(crate) use formant_map::FormantMap;
pub(crate) use recording::Passage;
pub use recording::{Levels, Statistics};
pub(crate) use template::Template;
pub use voice::VoiceSample;
pub(crate) use voices::voices;

use crate::acoustics::FORMANTS;
use crate::model::{Anatomy, Tract};

/// A codebook's model, fitted to one speaker.
#[derive(Debug, Clone)]
pub struct Speaker {
    pub(crate) tract: Tract,
    /// The [`id`](crate::Model::id) of the codebook's model.
    pub(crate) model_id: u32,
    pub(crate) anatomy: Anatomy,
    /// How far the speaker's log formants lie above the codebook's.
    pub(crate) log_formant_shift: [f32; FORMANTS],
    /// How far they lie above a man's.
    pub(crate) log_scale: f32,
}

impl Speaker {
    /// The resized model, with the speaker's resting posture as its prior's mean.
    pub fn tract(&self) -> &Tract {
        &self.tract
    }

    /// The speaker's size against the codebook's model.
    pub fn anatomy(&self) -> Anatomy {
        self.anatomy
    }
}

/// The speaker that a codebook was built for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// A name, taken from the inputs.
    pub name: String,
    /// The speaker's size against the model that the codebook started from.
    pub anatomy: Anatomy,
    /// How many frames or tokens with formants it was fitted to.
    pub frames: usize,
    /// The share of those that have an entry within the formants' tolerances.
    pub coverage_percent: f32,
    /// Whether measured sensors were used, so that sensors come out in the speaker's own coordinates.
    pub calibrated: bool,
    /// How well the encoder's head followed the sensors on held-out speech, as a mean r, before and after calibration.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub head_r: Option<[f32; 2]>,
}

impl std::fmt::Display for Profile {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { name, anatomy: Anatomy { mouth_scale, pharynx_scale }, frames, coverage_percent, .. } = self;
        write!(out, "{name}: mouth {mouth_scale:.2} and pharynx {pharynx_scale:.2} times the model's; ")?;
        write!(out, "the codebook covers {coverage_percent:.0} % of {frames} vowel frames")?;
        let Some([before, after]) = self.head_r else { return Ok(()) };
        write!(out, "; on held-out speech, the encoder's head goes from r = {before:.3} to {after:.3}")
    }
}
