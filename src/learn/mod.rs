//! Learning from speech and measured sensors: a speaker's codebook, a model's prior, the spectral cue.

mod adapt;
mod calibrate;
mod constrictions;
mod corpus;
mod correction;
mod cue;
#[cfg(all(feature = "tuning", feature = "cli"))]
pub(crate) mod detector;
mod examples;
mod observations;
mod prior;
mod speaker;
#[cfg(all(feature = "tuning", feature = "cli"))]
pub(crate) mod stored;
mod training;

pub use calibrate::read_palate;
pub use constrictions::Constrictions;
pub use corpus::{CorpusRecipe, score};
pub use cue::{CueRecipe, TrainingRecording};
pub use observations::Observations;
pub use prior::fit_population;
pub use speaker::SpeakerRecipe;
