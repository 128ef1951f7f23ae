//! What is inverted: a recording or a formant table, with any labels and measured sensors.

mod clocks;
mod formant_table;
mod tokens;
mod turns;

use std::path::Path;
use std::sync::Arc;

pub use tokens::Tokens;

use crate::Flaw;
use crate::analysis::{self, Frame, Tracks};
use crate::audio::Stream;
use crate::error::{InFile, Result, Setting, ensure};
use crate::formats::predictions::Predictions;
use crate::formats::sensors::{self, SensorTrack};
use crate::formats::table::{Table, is_table_name};
use crate::formats::textgrid::Labels;
use crate::model::Sensors;
use crate::notes::Note;
use crate::phones::{Alphabet, PhoneTable, Reading};
use crate::spans::Turns;
use crate::statistics::usual_step_s;

/// How to read an input.
#[derive(Debug, Clone, Copy, Default)]
pub struct ReadOptions {
    /// For audio.
    pub analysis: analysis::Settings,
    /// The audio channel, counted from 1. By default the one that holds speech.
    pub channel: Option<usize>,
}

/// A stretch of one speaker's speech as frames of measurements, and whatever else is known about it.
#[derive(Debug, Clone, Default)]
pub struct Utterance {
    /// The acoustic measurements.
    pub tracks: Tracks,
    pub(crate) labels: Option<Labels>,
    /// The alphabet of its corpus's labels.
    pub(crate) alphabet: Option<Alphabet>,
    /// For each frame; NaN where a sample is missing.
    pub(crate) sensors_mm: Option<Vec<Sensors>>,
    pub(crate) predictions: Option<Arc<Predictions>>,
    pub(crate) notes: Vec<Note>,
    /// None if the whole recording is the speaker's.
    pub(crate) turns: Option<Turns>,
    /// The usual time between the sensors' own samples.
    pub(crate) sensor_step_s: f32,
    /// The name of one speaker among several.
    pub(crate) speaker: Option<String>,
}

/// Speech of either kind.
#[derive(Debug, Clone)]
#[expect(clippy::large_enum_variant, reason = "there is one for each speaker of an input")]
pub enum Speech {
    /// A stretch of time.
    Running(Utterance),
    /// Unrelated vowels.
    Tokens(Tokens),
}

impl Speech {
    pub(crate) fn sensors_mm(&self) -> Option<&[Sensors]> {
        match self {
            Self::Running(utterance) => utterance.sensors_mm(),
            Self::Tokens(tokens) => tokens.sensors_mm.as_deref(),
        }
    }

    /// How many of its frames or tokens are speech.
    pub(crate) fn amount(&self) -> usize {
        match self {
            Self::Running(utterance) => utterance.spoken_frames(),
            Self::Tokens(tokens) => tokens.frames.len(),
        }
    }

    /// What the user should hear about it.
    pub fn notes(&self) -> &[Note] {
        match self {
            Self::Running(utterance) => utterance.notes(),
            Self::Tokens(tokens) => tokens.notes(),
        }
    }
}

impl Utterance {
    /// Reads a formant table (`.csv`, `.tsv`, `.txt`) or a recording (anything else).
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Self> {
        let read = || match is_table_name(path) {
            true => Self::from_table(&Table::read(path)?, &options.analysis),
            false => Self::from_stream(Stream::open(path, options.channel)?, &options.analysis),
        };
        read().in_file(path)
    }

    /// Analyses audio.
    pub fn from_stream(stream: Stream, settings: &analysis::Settings) -> Result<Self> {
        Self::from_turns(stream, settings, None)
    }

    /// The same, where nothing outside a speaker's turns is heard.
    pub(crate) fn from_turns(mut stream: Stream, settings: &analysis::Settings, turns: Option<&Turns>) -> Result<Self> {
        let mut tracks = analysis::analyse(&mut stream, settings, turns.map(|turns| &turns.own))?;
        // With a microphone each, the detector can judge how much the others are heard.
        if let Some(Turns { others, .. }) = turns.filter(|_| stream.info().channels == 1) {
            for frame in 0..tracks.frames.len() {
                if others.contains(tracks.time_s(frame)) {
                    tracks.flaws[frame] = tracks.flaws[frame].with(Flaw::Talker);
                }
            }
        }
        Ok(Self { tracks, notes: stream.info().notes.clone(), ..Self::default() })
    }

    /// Takes a table with `time_s`, and with `f1_hz`, `f2_hz` and `f3_hz` or some sensors.
    pub fn from_table(table: &Table, settings: &analysis::Settings) -> Result<Self> {
        settings.check()?;
        let mut notes = Vec::new();
        let sensors_mm = sensors::columns(table)?;
        let frames = formant_table::frames(table, sensors_mm.is_none() || table.has("f1_hz"), &mut notes)?;
        ensure!(table.has_exactly("time_s", &[])?, "no time_s column"; "add one, or pass {} if the rows are unrelated tokens", Tokens);
        let time_s = table.complete_numbers("time_s")?;
        if let Some(row) = time_s.windows(2).position(|pair| pair[1] <= pair[0]) {
            let error = table.cell_error(row + 1, "time_s", "is not later than the row above");
            return Err(error.advise("sort the rows, or pass {} if they are unrelated", Setting::Tokens));
        }
        let is_speech = if table.has("speech") { table.numbers("speech")? } else { Vec::new() };
        let tracks = formant_table::evenly_spaced(&time_s, &frames, &is_speech, settings.step_s)?;
        notes.extend(formant_table::sparseness(&time_s));
        let mut utterance = Self { tracks, notes, ..Self::default() };
        // Columns that are wholly empty are no sensors.
        if let Some(sensors) = sensors_mm.and_then(|position_mm| SensorTrack::new(time_s, position_mm).ok()) {
            utterance.set_sensors(&sensors.screened());
        }
        Ok(if table.has("f1_hz") { utterance } else { utterance.spoken_where_measured() })
    }

    /// Takes measured sensors that came without any sound.
    pub fn from_sensors(sensors: &SensorTrack, settings: &analysis::Settings) -> Result<Self> {
        settings.check()?;
        let rows = vec![Frame::default(); sensors.time_s().len()];
        let mut utterance = Self {
            tracks: formant_table::evenly_spaced(sensors.time_s(), &rows, &[], settings.step_s)?,
            ..Self::default()
        };
        utterance.set_sensors(sensors);
        Ok(utterance.spoken_where_measured())
    }

    /// Without sound, nothing tells speech from a pause.
    fn spoken_where_measured(mut self) -> Self {
        let rows = self.sensors_mm.iter().flatten();
        self.tracks
            .speech
            .iter_mut()
            .zip(rows)
            .for_each(|(is_speech, row)| *is_speech = row.iter().any(|mm| mm.is_finite()));
        self
    }

    /// What the user should hear about: the channel chosen, a truncated file, rows set aside.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// The samples at 16 kHz, if [`keep_waveform`](crate::AnalysisSettings::keep_waveform) was set.
    pub fn waveform(&self) -> Option<&[f32]> {
        Some(&self.tracks.waveform[..]).filter(|samples| !samples.is_empty())
    }

    /// The measured sensors at each frame, with NaN for a missing sample.
    pub fn sensors_mm(&self) -> Option<&[Sensors]> {
        self.sensors_mm.as_deref()
    }

    /// Callers can reach the frames, so whatever indexes by them checks first that the rest still agrees.
    pub(crate) fn check(&self) -> Result<()> {
        let frames = self.tracks.frames.len();
        ensure!(frames > 0 && self.tracks.step_s > 0.0, "the utterance has no frames; read or analyse some speech");
        ensure!(
            self.tracks.speech.len() == frames && self.sensors_mm().is_none_or(|all| all.len() == frames),
            "frames were added or removed after the analysis; cut the sound instead"
        );
        Ok(())
    }

    pub(crate) fn spoken_frames(&self) -> usize {
        self.tracks.speech.iter().filter(|is_speech| **is_speech).count()
    }

    /// As [`Utterance::check`], and it must have some speech.
    pub(crate) fn require_speech(&self) -> Result<()> {
        self.check()?;
        let place = if self.turns.is_some() { " in that speaker's turns" } else { "" };
        ensure!(
            self.spoken_frames() > 0,
            "no speech was found{place}"; "check the file and its channel, or give {} if it is a voice", AllSpeech
        );
        Ok(())
    }

    /// Adds labels. Where they mark one speaker's turns, the speech outside them is ignored.
    pub fn set_labels(&mut self, labels: Labels) -> Result<()> {
        let end_s = self.tracks.end_s();
        self.check()?;
        self.notes.extend(self.label_mismatch(&labels));
        (self.turns, self.labels) = (labels.floor(), Some(labels));
        ensure!(
            self.forget_others(),
            "that speaker has no turn before the speech ends at {end_s:.2} s"; "check the TextGrid and {}", Tier
        );
        Ok(())
    }

    /// Its labels, if they have phones, and what those mean.
    pub(crate) fn read_phones(&self, table: &PhoneTable) -> Option<(&Labels, Reading)> {
        let labels = self.labels.as_ref().filter(|labels| !labels.phones.is_empty())?;
        Some((labels, table.read(labels, self.alphabet)))
    }

    /// Adds another system's estimates of the sensors, which then count as a cue.
    pub fn set_predictions(&mut self, predictions: Predictions) -> Result<()> {
        self.check_predictions(&predictions)?;
        self.notes.extend(predictions.track.notes().iter().cloned());
        self.predictions = Some(Arc::new(predictions));
        Ok(())
    }

    /// Adds measured sensors, on the recording's clock.
    pub fn set_sensors(&mut self, sensors: &SensorTrack) {
        self.sensor_step_s = usual_step_s(sensors.time_s()).unwrap_or(0.0);
        self.sensors_mm =
            Some((0..self.tracks.frames.len()).map(|frame| sensors.at(self.tracks.time_s(frame))).collect());
        let mismatch = if self.tracks.has_sound() { self.sensor_mismatch(sensors) } else { None };
        self.notes.extend(sensors.notes().iter().cloned().chain(mismatch));
    }
}
