//! What the user should hear about an input that was nevertheless done.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::Flaw;
use crate::error::{Error, Naming, Setting};

/// The remedy for a recording that cannot be decoded.
pub(crate) const CONVERT: &str = "convert it with `ffmpeg -i IN OUT.wav`";

/// A choice that was made for the user, or a flaw that was worked around.
#[derive(Debug, Clone)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Note {
    /// The channel that holds speech was chosen. Channels count from 1.
    ChannelChosen { channel: usize, channels: usize },
    /// Floating-point samples lay far above full scale.
    ScaledDown { peak: f32 },
    /// A lossy file does not say how late its encoder made it.
    UnknownDelay,
    /// Damaged sound became silence.
    Damaged { duration_s: f64 },
    /// The sound ends early.
    Truncated { read_s: f64, stated_s: Option<f64> },
    /// The file goes on with another recording or format.
    Chained { read_s: f64 },
    /// The file holds more sound than its header says.
    LongerThanStated { read_s: f64, stated_s: f64 },
    /// The channel that holds a speaker's turns was chosen.
    SpeakersChannel { speaker: String, channel: usize, channels: usize },
    /// A speaker of a TextGrid or a table has no speech, and so no rows.
    SilentSpeaker(String),
    /// The recording has this many clearly different voices.
    Voices(usize),
    /// Only the voice that speaks most, of this many, gave the anatomy.
    MainVoice(usize),
    /// Most of the speech is flawed.
    Untrustworthy { flaw: Flaw, percent: usize },
    /// Rows of a table were set aside, since their formants are out of order.
    CrossedFormants { rows: usize, first_line: usize },
    /// Labels start well after the sound has ended.
    LateLabels { last_s: f64, end_s: f64 },
    /// The phone table lacks these labels.
    UnknownPhones(BTreeSet<String>),
    /// A sensor file could not be read, and the job did not need it.
    SensorsIgnored(Arc<Error>),
    /// A TextGrid could not be read, and the job did not need it.
    LabelsIgnored(Arc<Error>),
    /// One of a calibration's recordings has no sensors.
    NoSensors,
}

impl Note {
    /// One line, with a front end's own names for the settings.
    pub fn worded(&self, naming: Naming) -> String {
        match self {
            Self::ChannelChosen { channel, channels } => format!("using channel {channel} of {channels}"),
            Self::ScaledDown { peak } => format!("samples reach {peak:.1e}, so they were scaled down to full scale"),
            Self::UnknownDelay => {
                "the file does not state its encoder's delay, so times may be some tens of ms late".into()
            }
            Self::Damaged { duration_s } => format!("{duration_s:.2} s of damaged sound was replaced by silence"),
            Self::Truncated { read_s, stated_s: None } => format!("truncated after {read_s:.2} s"),
            Self::Truncated { read_s, stated_s: Some(stated_s) } => {
                format!("truncated after {read_s:.2} s of the {stated_s:.2} s that its header states")
            }
            Self::Chained { read_s } => {
                format!("truncated after {read_s:.2} s, where another recording or format begins; {CONVERT}")
            }
            Self::LongerThanStated { read_s, stated_s } => {
                format!("its header states {stated_s:.2} s, but all {read_s:.2} s in the file were read")
            }
            Self::SpeakersChannel { speaker, channel, channels } => {
                format!("using channel {channel} of {channels} for {speaker}")
            }
            Self::SilentSpeaker(speaker) => format!("{speaker} has no rows, since no speech was found in their turns"),
            Self::Voices(count) => format!("{count} different voices were found, and each has an anatomy of its own"),
            Self::MainVoice(count) => {
                format!("{count} different voices were found; the anatomy is that of the one who speaks most")
            }
            Self::Untrustworthy { flaw, percent } => {
                format!(
                    "{percent} % of the speech {}, so its movements cannot be trusted and their bands are wide",
                    flaw.complaint()
                )
            }
            Self::CrossedFormants { rows, first_line } => {
                format!("set aside {rows} rows whose formants are out of order, the first on line {first_line}")
            }
            Self::LateLabels { last_s, end_s } => {
                format!("labels start as late as {last_s:.2} s, but the speech ends at {end_s:.2} s")
            }
            Self::UnknownPhones(labels) => {
                format!("ignored unknown phone labels, which {} can add: {labels:?}", naming(Setting::PhoneTable))
            }
            Self::SensorsIgnored(error) => format!("shown without sensors: {}", error.worded(naming)),
            Self::LabelsIgnored(error) => format!("done without its labels: {}", error.worded(naming)),
            Self::NoSensors => "no sensors, so only its sound is used".into(),
        }
    }
}

impl std::fmt::Display for Note {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.worded(Setting::quoted))
    }
}
