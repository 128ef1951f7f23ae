//! What the user should hear about an input that was nevertheless done.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::Flaw;
use crate::error::{Error, Naming, Setting};
use crate::input::listing;

/// The remedy for a recording that cannot be decoded.
pub(crate) const CONVERT: &str = "convert it with `ffmpeg -i IN OUT.wav`";
/// The remedy for files that do not seem to belong together.
const SAME_CLOCK: &str = "check that the files belong together and share one clock";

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
    /// A table's rows are this far apart, which is too far to join them.
    SparseRows { step_s: f64 },
    /// Labels lie outside the sound.
    LabelsOutside { count: usize, end_s: f64 },
    /// Much of the labelled time has no speech.
    LabelsOffSpeech { percent: usize },
    /// The sensors last much longer or shorter than the sound.
    SensorsOfAnotherLength { sensors_s: f64, sound_s: f64 },
    /// The sensors' movement follows the sound by this much.
    SensorsOutOfStep { lag_s: f64 },
    /// Samples that hold a stand-in number, or repeat a frozen one, were taken as dropped.
    StandInSamples(usize),
    /// A sensor hardly moves while the others do, and was left out.
    StuckSensor(&'static str),
    /// These files of a folder are neither inputs nor their companions.
    PassedOver { names: Vec<String>, kind: &'static str },
    /// The alphabet in which the labels were read, if any explains them.
    Alphabet(Option<&'static str>),
    /// The phone table lacks these labels.
    UnknownPhones(BTreeSet<String>),
    /// A sensor file could not be read, and the job did not need it.
    SensorsIgnored(Arc<Error>),
    /// A TextGrid could not be read, and the job did not need it.
    LabelsIgnored(Arc<Error>),
    /// One of a calibration's recordings has no sensors.
    NoSensors,
    /// The codebook has a head of the speaker's own, and the encoder did not run.
    EncoderUnused,
    /// No shape has all the positions that were asked for in some rows.
    EditsMissed { rows: usize, first_line: usize, columns: BTreeSet<String>, worst_mm: f32 },
    /// Both the parameters and the positions of some rows were edited.
    BothEdited { rows: usize, first_line: usize },
    /// A model without walls or lips was lent the built-in one's.
    BorrowedTract,
    /// A figure has no room for these groups.
    GroupsLeftOut(Vec<String>),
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
            Self::SparseRows { step_s } => format!(
                "its rows are {step_s:.3} s apart, too far to be joined, so nearly every frame is bridged; give a row at \
                 least every 0.06 s with time_s in seconds, or pass {}",
                naming(Setting::Tokens)
            ),
            Self::LabelsOutside { count, end_s } => {
                format!(
                    "{count} labels lie past the end of the sound, at {end_s:.2} s, or before its start, and get no rows; {SAME_CLOCK}"
                )
            }
            Self::LabelsOffSpeech { percent } => {
                format!("{percent} % of the labelled time has no speech; {SAME_CLOCK}")
            }
            Self::SensorsOfAnotherLength { sensors_s, sound_s } => {
                format!("the sensors end at {sensors_s:.2} s, but the sound at {sound_s:.2} s; {SAME_CLOCK}")
            }
            Self::SensorsOutOfStep { lag_s } => {
                let way = if *lag_s > 0.0 { "behind" } else { "ahead of" };
                format!("the sensors seem to run {:.2} s {way} the sound; {SAME_CLOCK}", lag_s.abs())
            }
            Self::StandInSamples(count) => {
                format!("took {count} sensor samples as dropped, since they hold a stand-in number or are frozen")
            }
            Self::StuckSensor(name) => {
                format!("left out the sensor {name}, which is stuck: it hardly moves while the others do")
            }
            Self::PassedOver { names, kind } => {
                format!(
                    "passed over {} files that are not {kind}: {}",
                    names.len(),
                    listing(names.iter().map(String::as_str))
                )
            }
            Self::Alphabet(Some(title)) => {
                format!("labels were read as {title}; {} names another alphabet", naming(Setting::Alphabet))
            }
            Self::Alphabet(None) => {
                format!(
                    "no alphabet explains the labels, so they only mark intervals; {} can name one",
                    naming(Setting::Alphabet)
                )
            }
            Self::UnknownPhones(labels) => {
                let labels = listing(labels.iter().map(String::as_str));
                format!("ignored unknown phone labels, which {} can add: {labels}", naming(Setting::PhoneTable))
            }
            Self::SensorsIgnored(error) => format!("shown without sensors: {}", error.worded(naming)),
            Self::LabelsIgnored(error) => format!("done without its labels: {}", error.worded(naming)),
            Self::EncoderUnused => {
                format!("the codebook was calibrated with the encoder, which {} would use", naming(Setting::Encoder))
            }
            Self::EditsMissed { rows, first_line, columns, worst_mm } => format!(
                "on line {first_line}{}, the edits conflict with each other or with the anatomy; the nearest shapes miss {} by up to {worst_mm:.1} mm", and_more(*rows),
                listing(columns.iter().map(String::as_str))
            ),
            Self::BothEdited { rows, first_line } => format!(
                "on line {first_line}{}, the positions conflict with parameters that were changed too, and only the parameters were followed; edit one or the other", and_more(*rows)
            ),
            Self::BorrowedTract => "the model has only a tongue, so it borrows the built-in model's walls, jaw and lips, and the tongue beyond its tracings; its gaps and its sound are not this speaker's".into(),
            Self::GroupsLeftOut(names) => format!(
                "drew the groups that have most rows, and left out {}; {} chooses others",
                listing(names.iter().map(String::as_str)), naming(Setting::Only)
            ),
            Self::NoSensors => "no sensors, so only its sound is used".into(),
        }
    }
}

impl std::fmt::Display for Note {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.worded(Setting::quoted))
    }
}

/// What follows the first of some lines.
fn and_more(rows: usize) -> String {
    if rows > 1 { format!(" and {} more", rows - 1) } else { String::new() }
}
