//! Sources of evidence, and how to add your own.
//!
//! A [`Cue`] states what it knows about each frame's shape as [`Evidence`], and knows nothing of the other cues. Pass
//! yours to [`Inverter::invert_with`](crate::Inverter::invert_with); `examples/own_cue.rs` does so for lips seen on
//! video. A [`Predictor`] estimates the articulation from the sound itself, and goes into
//! [`Settings::predictors`](crate::Settings::predictors).

mod evidence;
mod formants;
mod level;
mod phones;
mod predicted;
mod sensors;

use std::str::FromStr;

use serde::Serialize;

pub(crate) use evidence::Term;
pub use evidence::{Evidence, Loss, Observable};
pub(crate) use formants::Formants;
pub(crate) use level::Level;
pub(crate) use phones::Phones;
pub(crate) use predicted::Predicted;
pub(crate) use sensors::{MeasuredSensors, resting_sensors_mm};

pub use crate::phones::{Alphabet, PhoneTable};
pub use crate::predictor::{Context, Prediction, Predictor, SpectralMap};
pub use crate::speaker::{Levels, Statistics};
use crate::{Error, Result};

/// One source of evidence about one utterance.
pub trait Cue: Sync {
    /// Adds what it knows about [some frames](Evidence::frames). A long utterance is solved in overlapping pieces,
    /// from several threads.
    fn add_to(&self, evidence: &mut Evidence) -> Result<()>;
}

/// Which of the built-in cues to use. One that the input cannot give is passed over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Cues {
    /// F1 to F4.
    pub formants: bool,
    /// Loudness and hiss, as signs of closure and frication.
    pub level: bool,
    /// Phone labels.
    pub phones: bool,
    /// The learned map from the spectrum.
    pub spectrum: bool,
    /// Measured sensors. Off by default, since they are usually the truth to be scored against.
    pub sensors: bool,
}

impl Cues {
    const NONE: Self = Self { formants: false, level: false, phones: false, spectrum: false, sensors: false };
}

impl Default for Cues {
    fn default() -> Self {
        Self { formants: true, level: true, phones: true, spectrum: true, sensors: false }
    }
}

impl FromStr for Cues {
    type Err = Error;

    /// Names with commas between them, such as `formants,level`.
    fn from_str(names: &str) -> Result<Self, Error> {
        let mut cues = Self::NONE;
        for name in names.split(',') {
            *match name.trim().to_lowercase().as_str() {
                "formants" => &mut cues.formants,
                "level" => &mut cues.level,
                "phones" => &mut cues.phones,
                "spectrum" => &mut cues.spectrum,
                "sensors" => &mut cues.sensors,
                _ => {
                    return Err(Error::invalid(format!(
                        "{name:?} is not one of formants, level, phones, spectrum, sensors"
                    )));
                }
            } = true;
        }
        Ok(cues)
    }
}
