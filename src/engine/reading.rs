//! An input with its companions: labels and measured sensors.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::inputs::Source;
use super::{Engine, Input};
use crate::analysis::{self, STEP_S};
use crate::companions::has_ending;
use crate::corpus::{textgrid_at, with_ending};
use crate::error::{Error, InFile, Result, Setting, ensure};
use crate::formats::predictions::{self, Predictions};
use crate::formats::sensors::SensorTrack;
use crate::formats::table::{SpeakersRows, Table};
use crate::formats::textgrid::{Labels, TextGrid};
use crate::input::excerpt;
use crate::spans::{Spans, Turns};
use crate::speaker::voices;
use crate::{Note, ReadOptions, Speech, Tokens, Utterance};

/// What a job does with the sensors beside a recording.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SensorUse {
    Unused,
    /// A broken file is a note.
    Shown,
    /// A broken file is an error.
    Needed,
}

/// What a job needs from its input.
#[derive(Clone, Copy)]
pub(super) struct Need {
    pub predictors: bool,
    pub sensors: SensorUse,
    pub step_s: f64,
    /// Whether clearly different voices are told apart.
    pub voices: bool,
}

impl Need {
    pub const FORMANTS: Self = Self { predictors: false, sensors: SensorUse::Unused, step_s: STEP_S, voices: true };
}

impl Engine {
    /// What an inversion needs. Unless the sensors are a cue, they are as `otherwise` says.
    pub(super) fn inverting(&self, otherwise: SensorUse) -> Need {
        let sensors = if self.options.cues.sensors { SensorUse::Needed } else { otherwise };
        Need { predictors: true, sensors, step_s: STEP_S, voices: true }
    }

    fn analysis(&self, need: Need) -> analysis::Settings {
        analysis::Settings {
            step_s: need.step_s,
            ceiling_hz: self.options.ceiling_hz,
            all_speech: self.options.all_speech,
            keep_spectrum: need.predictors && self.options.cues.spectrum,
            encoder: self.encoder.filter(|_| need.predictors),
            keep_waveform: need.predictors
                && self.settings.predictors.iter().any(|predictor| predictor.needs_waveform()),
        }
    }

    /// How this engine reads a recording that it will invert.
    pub fn read_options(&self) -> ReadOptions {
        ReadOptions { analysis: self.analysis(self.inverting(SensorUse::Unused)), channel: self.options.channel }
    }

    /// The speech of each of an input's speakers. There is at least one.
    pub(super) fn read(&self, input: &Input, need: Need) -> Result<Vec<Speech>> {
        input.blame(match self.options.tokens {
            true => with_table(input, |table| table.each_speaker(Tokens::from_table))
                .map(|speakers| speakers.into_iter().map(|speaker| Speech::Tokens(speaker.read)).collect()),
            false => self.read_speakers(input, need).map(|all| all.into_iter().map(Speech::Running).collect()),
        })
    }

    /// The speech of an input that should have one speaker. Of voices that nothing names, the main one is taken.
    pub(super) fn read_one(&self, input: &Input, need: Need) -> Result<Speech> {
        let speakers = self.read(input, need)?;
        let count = speakers.len();
        let mut main = speakers.into_iter().max_by_key(Speech::amount).expect("there is a speaker");
        let found = match &mut main {
            Speech::Running(utterance) => utterance.notes.iter_mut().find(|note| matches!(note, Note::Voices(_))),
            Speech::Tokens(_) => None,
        };
        match found {
            Some(note) => *note = Note::MainVoice(count),
            None if count == 1 => {}
            None => {
                let error = Error::invalid(format!("it has {count} speakers, who have no one anatomy"));
                return input.blame(Err(match self.options.textgrid {
                    Some(_) => error.advise("choose one with {}", Setting::Tier),
                    None => Error::invalid(format!("{error}; give one speaker's rows")),
                }));
            }
        }
        Ok(main)
    }

    /// An NDI file has a table's ending, but needs its channels named.
    fn is_table(&self, input: &Input) -> bool {
        input.is_table() && !(self.options.sensors.is_some() && has_ending(input.place(), &["tsv"]))
    }

    pub(super) fn textgrid(&self, input: &Input) -> Result<Option<TextGrid>> {
        self.textgrid_of(input)?.as_deref().map(TextGrid::read).transpose()
    }

    /// An utterance for each speaker that a TextGrid or a table names, or else for each voice that is heard.
    fn read_speakers(&self, input: &Input, need: Need) -> Result<Vec<Utterance>> {
        let (grid, tier) = (self.textgrid(input)?, self.options.tier.as_deref());
        let names = grid.iter().filter(|_| tier.is_none()).flat_map(TextGrid::speakers);
        let speakers: Vec<Utterance> = match (&grid, names.collect::<Vec<_>>()) {
            (Some(grid), names) if !names.is_empty() => {
                let own = |name: String| {
                    let utterance = self.read_utterance(input, Some(grid.labels(Some(&name))?), Some(&name), need)?;
                    Ok(utterance.excerpt(name, utterance.turns.clone().unwrap_or_default()))
                };
                names.into_iter().map(own).collect::<Result<_>>()?
            }
            _ if self.is_table(input) && grid.is_none() => {
                with_table(input, |table| self.table_speakers(input, table, need))?
            }
            _ => vec![self.read_utterance(input, grid.map(|grid| grid.labels(tier)).transpose()?, tier, need)?],
        };
        let (mut spoken, silent): (Vec<_>, Vec<_>) =
            speakers.into_iter().partition(|speaker| speaker.spoken_frames() > 0);
        spoken.first().or(silent.first()).map_or(Ok(()), Utterance::require_speech)?;
        spoken[0].notes.extend(silent.into_iter().filter_map(|speaker| speaker.speaker).map(Note::SilentSpeaker));
        Ok(match &spoken[..] {
            [whole] if need.voices => Some(by_voice(whole)).filter(|voices| !voices.is_empty()).unwrap_or(spoken),
            _ => spoken,
        })
    }

    fn table_speakers(&self, input: &Input, table: &Table, need: Need) -> Result<Vec<Utterance>> {
        table.check_one_clock()?;
        let speakers = table.each_speaker(|table| {
            let mut utterance = Utterance::from_table(table, &self.analysis(need))?;
            self.add_predictions(input, &mut utterance).map(|()| utterance)
        })?;
        let own = |SpeakersRows { name, read, .. }: SpeakersRows<Utterance>| match name {
            Some(name) => read.excerpt(name, read.turns_with_rows()),
            None => read,
        };
        Ok(speakers.into_iter().map(own).collect())
    }

    /// The whole of an input, or the turns of the `speaker` whose labels these are.
    pub(super) fn read_utterance(
        &self,
        input: &Input,
        labels: Option<Labels>,
        speaker: Option<&str>,
        need: Need,
    ) -> Result<Utterance> {
        let (turns, settings) = (labels.as_ref().and_then(Labels::floor), self.analysis(need));
        let mut utterance = match input.stream(self.options.channel, turns.as_ref())? {
            Some(stream) => Utterance::from_turns(stream, &settings, turns.as_ref())?,
            None if self.is_table(input) => with_table(input, |table| Utterance::from_table(table, &settings))?,
            None => Utterance::from_sensors(&SensorTrack::read(input.place(), &self.channel_map)?, &settings)?,
        };
        for note in &mut utterance.notes {
            if let (Note::ChannelChosen { channel, channels }, Some(speaker), Some(_)) = (&*note, speaker, &turns) {
                *note = Note::SpeakersChannel { speaker: excerpt(speaker), channel: *channel, channels: *channels };
            }
        }
        let marking =
            |labels: Labels| if self.options.per_interval.is_some() { labels.marking_intervals() } else { labels };
        labels.map_or(Ok(()), |labels| utterance.set_labels(marking(labels)))?;
        utterance.alphabet = input.alphabet;
        if let Some(path) = input.recording().filter(|_| need.sensors != SensorUse::Unused) {
            match SensorTrack::beside(path, &self.channel_map) {
                Err(error) if need.sensors == SensorUse::Shown => {
                    utterance.notes.push(Note::SensorsIgnored(Arc::new(error)))
                }
                found => found?.iter().for_each(|sensors| utterance.set_sensors(sensors)),
            }
        }
        self.add_predictions(input, &mut utterance)?;
        Ok(utterance)
    }

    /// Gives an input's utterance its predictions, if the options name any.
    pub(crate) fn add_predictions(&self, input: &Input, utterance: &mut Utterance) -> Result<()> {
        let Some(path) = self.predictions_of(input)? else { return Ok(()) };
        utterance.set_predictions(Predictions::read(&path)?).in_file(&path)
    }

    fn textgrid_of(&self, input: &Input) -> Result<Option<PathBuf>> {
        own_file(input, self.options.textgrid.as_deref(), (".TextGrid", Setting::TextGrid), textgrid_at)
    }

    fn predictions_of(&self, input: &Input) -> Result<Option<PathBuf>> {
        let find = |stem: &Path| {
            let named = predictions::ENDINGS.iter().map(|ending| with_ending(stem, &format!(".{ending}")));
            named.into_iter().find(|path| path.is_file() && path != input.place())
        };
        own_file(input, self.options.predictions.as_deref(), (".npy or .csv", Setting::Predictions), find)
    }

    /// The files, besides the codebook and the spectral cue, whose contents an input's result depends on. The input
    /// comes first. A report also `shows_sensors`.
    pub fn files_of(&self, input: &Input, shows_sensors: bool) -> Vec<PathBuf> {
        let sensors =
            input.recording().filter(|_| shows_sensors || self.options.cues.sensors).and_then(SensorTrack::file_beside);
        let textgrid = self.textgrid_of(input).ok().flatten();
        [
            input.path().map(Path::to_owned),
            textgrid,
            sensors,
            self.predictions_of(input).ok().flatten(),
            self.options.phone_table.clone(),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

/// The one file that is `given`; or the one that `find` makes of the input's stem in its own subfolder of a given
/// folder, or else at that folder's top.
fn own_file(
    input: &Input,
    given: Option<&Path>,
    (ending, setting): (&str, Setting),
    find: impl Fn(&Path) -> Option<PathBuf>,
) -> Result<Option<PathBuf>> {
    let Some(folder) = given.filter(|given| given.is_dir()) else { return Ok(given.map(Path::to_owned)) };
    let stem = Path::new(input.place().file_stem().unwrap_or_default());
    // `take.ema.csv` has the labels of `take.wav`.
    let stem = if has_ending(stem, &["ema"]) { Path::new(stem.file_stem().unwrap_or_default()) } else { stem };
    let places = [folder.join(input.name.with_file_name(stem)), folder.join(stem)];
    let missing = || {
        Error::invalid(format!("there is no {}", with_ending(&places[0], ending).display()))
            .advise("add it, or leave out {}", setting)
    };
    places.iter().find_map(|place| find(place)).ok_or_else(missing).map(Some)
}

/// An utterance for each voice, if there are several and nothing says who speaks. Otherwise none.
pub(super) fn by_voice(whole: &Utterance) -> Vec<Utterance> {
    let voices = if whole.turns.is_none() { voices(&whole.tracks) } else { Vec::new() };
    let count = voices.len();
    let own = |(number, own): (usize, Spans)| {
        let mut utterance = whole.excerpt(format!("voice {number}"), Turns { own, others: Spans::default() });
        utterance.notes.push(Note::Voices(count));
        utterance
    };
    (1..).zip(voices).filter(|_| count > 1).map(own).collect()
}

fn with_table<T>(input: &Input, parse: impl FnOnce(&Table) -> Result<T>) -> Result<T> {
    match &input.source {
        Source::Table(table) => parse(table),
        _ => {
            ensure!(input.is_table(), "tokens are the rows of a formant table (.csv, .tsv, .txt)"; "leave out {} for audio", Tokens);
            parse(&Table::read(input.place())?)
        }
    }
}
