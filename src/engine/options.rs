//! An engine's settings, which are the command line's flags and Python's keywords.

use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use super::SpeakerBy;
use crate::analysis::{self, STEP_RANGE_S};
use crate::cues::{Alphabet, Cues};
use crate::error::{Result, ensure};
use crate::export::{Extras, Rows};

/// How an [`Engine`](super::Engine) reads, inverts and tabulates. The defaults suit any speaker.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Options {
    /// The audio channel, counted from 1. By default the one that holds speech.
    pub channel: Option<usize>,
    /// Look for five formants below this, as Praat does.
    pub ceiling_hz: Option<f32>,
    /// Take every sound for speech, for a voice that the detector does not know.
    pub all_speech: bool,
    /// The inputs are tables whose rows are unrelated tokens.
    pub tokens: bool,
    /// A TextGrid, or a folder with one for each recording.
    #[serde(serialize_with = "as_text")]
    pub textgrid: Option<PathBuf>,
    /// The tier of phones, or the speaker whose turns to keep.
    pub tier: Option<String>,
    /// Which channel of a native sensor file is which, as in `tt=7,tb=6,td=5`.
    pub sensors: Option<String>,
    /// How to tell which files share a speaker.
    pub speaker_by: Option<SpeakerBy>,
    /// Which of the built-in cues to use.
    pub cues: Cues,
    /// Fit the formants closely, at the price of less probable shapes.
    pub trust_formants: bool,
    /// The alphabet of the labels. By default, the one that explains them.
    pub alphabet: Option<Alphabet>,
    /// A table of phones to add to the built-in one.
    #[serde(serialize_with = "as_text")]
    pub phone_table: Option<PathBuf>,
    /// A spectral cue in place of the codebook's own or the built-in one.
    #[serde(serialize_with = "as_text")]
    pub spectral_cue: Option<PathBuf>,
    /// Listen with the pretrained speech encoder too, which is slower and more accurate.
    pub encoder: bool,
    /// The folder with the encoder's weights. By default they are downloaded once.
    #[serde(skip)]
    pub encoder_folder: Option<PathBuf>,
    /// Another system's estimates of the sensors, or a folder with a file for each recording.
    #[serde(serialize_with = "as_text")]
    pub predictions: Option<PathBuf>,
    /// The time between rows.
    pub step_s: Option<f64>,
    /// Rows at these percentages of the way through each phone.
    pub per_interval: Option<Vec<f32>>,
    /// Add the area function.
    pub areas: bool,
    /// Add each sensor's speed, and the signed velocity of each coordinate and gap.
    pub velocities: bool,
    /// Add each position's z-score within its speaker.
    pub normalise: bool,
    /// Add the outlines of the tongue and the wall.
    pub contours: bool,
    /// The percentage of its peak velocity at which a gesture's movement starts and ends. By default, 20.
    pub threshold_percent: Option<f32>,
}

/// JSON has no form for a name that is not Unicode.
fn as_text<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_deref().map(Path::to_string_lossy).serialize(serializer)
}

impl Options {
    pub(super) fn check(&self) -> Result<()> {
        ensure!(self.step_s.is_none_or(|step_s| STEP_RANGE_S.contains(&step_s)), "step_s must be 0.001 to 0.1 seconds");
        ensure!(
            self.threshold_percent.is_none_or(|percent| (1.0..=90.0).contains(&percent)),
            "the threshold must be 1 to 90 percent, such as 20"
        );
        analysis::Settings { ceiling_hz: self.ceiling_hz, ..Default::default() }.check()?;
        ensure!(
            self.step_s.is_none() || self.per_interval.is_none(),
            "give a step or points in each interval, not both"
        );
        ensure!(!self.encoder || (self.cues.spectrum && !self.tokens), "the encoder hears recordings, and serves the spectrum cue"; "leave out {}", Encoder);
        ensure!(self.predictions.is_none() || !self.tokens, "tokens have no times, and so no predictions"; "leave out {}", Predictions);
        ensure!(self.tier.is_none() || self.textgrid.is_some(), "a tier belongs to a TextGrid"; "give {} too", TextGrid);
        ensure!(
            !self.tokens || (self.textgrid.is_none() && self.step_s.is_none() && self.per_interval.is_none()),
            "tokens have no times, so each gives one row, without labels";
            "leave out {} for running speech", Tokens
        );
        Ok(())
    }

    /// The rows, where a step means rows between the frames.
    pub(super) fn rows(&self) -> Rows {
        self.per_interval.clone().map(Rows::PerInterval).or(self.step_s.map(Rows::Every)).unwrap_or_default()
    }

    pub(super) fn extras(&self) -> Extras {
        Extras { areas: self.areas, velocities: self.velocities, contours: self.contours }
    }
}
