//! The one engine that the command line and Python both call: inputs and options in, results and notes out.

mod codebooks;
mod inputs;
mod options;
mod plots;
mod reading;
mod results;
mod speakers;
mod study;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

pub use inputs::Input;
pub use options::Options;
use reading::{Need, SensorUse, by_voice};
pub use results::Results;
pub use speakers::SpeakerBy;
pub use study::{Job, StudyEvent};

use crate::analysis::STEP_S;
use crate::companions::has_ending;
use crate::cues::{Alphabet, PhoneTable, Predictor, SpectralMap};
use crate::error::{Error, Result, ensure};
use crate::export::{Extras, Norms, Rows};
use crate::formats::sensors::ChannelMap;
use crate::formats::textgrid::{Labels, TextGrid};
use crate::report::{self, Report};
use crate::{Codebook, Encoder, Inverter, Note, Settings, Speech, Trajectory, Utterance, gestures};

/// A codebook with its options, ready for any number of inputs from any number of threads.
#[derive(Debug, Clone)]
pub struct Engine {
    /// None for the built-in one.
    codebook: Option<Arc<Codebook>>,
    options: Options,
    settings: Settings,
    channel_map: ChannelMap,
    encoder: Option<&'static Encoder>,
}

impl Engine {
    /// Checks the options and reads the files that they name. Without a codebook, the built-in one is used.
    pub fn new(codebook: Option<Arc<Codebook>>, options: Options) -> Result<Self> {
        options.check()?;
        let mut phones = options.phone_table.as_deref().map(PhoneTable::extended).transpose()?.unwrap_or_default();
        phones.alphabet = options.alphabet;
        let settings = Settings {
            cues: options.cues,
            trust_formants: options.trust_formants,
            phones,
            spectral_map: options.spectral_cue.as_deref().map(SpectralMap::read).transpose()?,
            predictors: Vec::new(),
        };
        let channel_map = options.sensors.as_deref().map(str::parse).transpose()?.unwrap_or_default();
        let encoder = options.encoder.then(|| Encoder::load(options.encoder_folder.as_deref())).transpose()?;
        Ok(Self { codebook, options, settings, channel_map, encoder })
    }

    /// Adds a predictor beside the spectral cue.
    pub fn with_predictor(mut self, predictor: Arc<dyn Predictor>) -> Self {
        self.settings.predictors.push(predictor);
        self
    }

    /// The codebook.
    pub fn codebook(&self) -> &Codebook {
        self.codebook.as_deref().unwrap_or_else(|| Codebook::built_in())
    }

    /// The options.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The options that concern the inversion itself, with their files read.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Which channel of a native sensor file is which.
    pub fn channel_map(&self) -> &ChannelMap {
        &self.channel_map
    }

    /// The step that turns an utterance into a trajectory.
    pub fn inverter(&self) -> Inverter<'_> {
        Inverter::new(self.codebook(), &self.settings)
    }

    /// Files as they are and the recordings below folders, with an error for each folder that fails.
    pub fn list(&self, paths: &[PathBuf]) -> Result<(Vec<Input>, Vec<Error>)> {
        let (mut inputs, errors) = inputs::expand(paths, self.options.tokens);
        ensure!(
            inputs.len() <= 1 || self.options.textgrid.as_deref().is_none_or(|path| path.is_dir()),
            "one TextGrid cannot be right for several inputs";
            "give {} a folder that has a TextGrid for each", TextGrid
        );
        ensure!(
            inputs.len() <= 1 || self.options.predictions.as_deref().is_none_or(|path| path.is_dir()),
            "one file of predictions cannot be right for several inputs";
            "give {} a folder that has a file for each", Predictions
        );
        self.spell_speakers_alike(&mut inputs);
        if inputs.len() > 1 && self.options.textgrid.is_some() {
            let alphabet = self.corpus_alphabet(
                inputs.par_iter().filter_map(|input| self.textgrid(input).ok()?),
                self.options.tier.as_deref(),
            );
            inputs.iter_mut().for_each(|input| input.alphabet = Some(alphabet));
        }
        Ok((inputs, errors))
    }

    /// For each folder among some paths, a note on the files that [`Engine::list`] leaves out, if there are any.
    pub fn passed_over<'a>(&self, paths: &'a [PathBuf]) -> Vec<(&'a Path, Note)> {
        let folders = paths.iter().filter(|path| path.is_dir());
        folders
            .filter_map(|folder| Some((folder.as_path(), inputs::passed_over(folder, self.options.tokens)?)))
            .collect()
    }

    /// The alphabet that explains the phones of all of some TextGrids. One that cannot be read fails later.
    pub(crate) fn corpus_alphabet(
        &self,
        grids: impl ParallelIterator<Item = TextGrid>,
        tier: Option<&str>,
    ) -> Alphabet {
        let distinct = grids.flat_map_iter(|grid| {
            let speakers = grid.speakers();
            let tiers =
                [tier].into_iter().chain(speakers.iter().map(|name| Some(name.as_str())).filter(|_| tier.is_none()));
            let phones = tiers.filter_map(|tier| grid.labels(tier).ok()).flat_map(|labels| labels.phones);
            phones.map(|phone| phone.text).collect::<BTreeSet<String>>()
        });
        self.settings.phones.alphabet_of(distinct.collect::<BTreeSet<_>>().iter().map(String::as_str), None)
    }

    /// Tracks formants, pitch and level. Here a step is the analysis's own, so each frame is a row.
    pub fn formants(&self, input: &Input) -> Result<Results> {
        let need = Need { step_s: self.options.step_s.unwrap_or(STEP_S), voices: false, ..Need::FORMANTS };
        let rows = if self.options.step_s.is_some() { Rows::Frames } else { self.options.rows() };
        let speakers = self.read(input, need)?.into_iter().map(|speech| (speech, None));
        input.blame(Results::new(speakers.collect(), rows, Extras::default()))
    }

    /// Recovers the movement of each of the input's speakers.
    pub fn invert(&self, input: &Input) -> Result<Results> {
        self.speaker_of(input)?;
        let speakers = self.read(input, self.inverting(SensorUse::Unused))?;
        let trajectories = input.blame(self.trajectories(input, &speakers))?.into_iter().map(Some);
        let speakers = speakers.into_iter().zip(trajectories).collect();
        let mut results = input.blame(Results::new(speakers, self.options.rows(), self.options.extras()))?;
        if self.options.normalise {
            let shared = |(key, own): (String, Norms)| input.norms.get(&key).copied().unwrap_or(own);
            results.norms = self.own_norms(input, &results).into_iter().map(shared).collect();
        }
        Ok(results)
    }

    /// Finds the gestures: in an input's own sensor positions if it is a table or a file of them, or else in its inversion.
    pub fn gestures(&self, input: &Input) -> Result<Results> {
        ensure!(!self.options.tokens, "tokens have no times, and so no gestures");
        // An MVIEW file holds both sound and sensors.
        let is_mview = has_ending(input.place(), &["mat"]);
        let speakers =
            self.read(input, self.inverting(if is_mview { SensorUse::Needed } else { SensorUse::Unused }))?;
        let has_positions =
            (is_mview || input.recording().is_none()) && speakers.iter().all(|speech| speech.sensors_mm().is_some());
        if let (true, Speech::Running(first)) = (has_positions, &speakers[0]) {
            input.blame(gestures::check_step(first.sensor_step_s))?;
        }
        let mut trajectories =
            input.blame(self.trajectories(input, if has_positions { &[] } else { &speakers }))?.into_iter();
        let threshold = self.options.threshold_percent.map_or(gestures::DEFAULT_THRESHOLD, |percent| percent / 100.0);
        let speakers = speakers.into_iter().map(|speech| (speech, trajectories.next())).collect();
        let mut results = input.blame(Results::new(speakers, Rows::Frames, Extras::default()))?;
        let find = |(speech, trajectory): (&Speech, Option<&Trajectory>)| {
            let Speech::Running(utterance) = speech else { return Vec::new() };
            let estimated_mm = trajectory.map(Trajectory::all_sensors_mm);
            let sensors_mm = estimated_mm.as_deref().or(utterance.sensors_mm()).unwrap_or_default();
            let mut found = gestures::find(utterance, sensors_mm, threshold);
            gestures::name_phones(&mut found, utterance, &self.settings.phones);
            found
        };
        results.gestures = results.speakers().map(find).collect();
        Ok(results)
    }

    /// An anatomy that the input shares with other files belongs to its main voice, but to none of its named speakers.
    fn trajectories(&self, input: &Input, speakers: &[Speech]) -> Result<Vec<Trajectory>> {
        let main = speakers::main_voice(&speakers.iter().collect::<Vec<_>>());
        let invert = |(index, speech): (usize, &Speech)| {
            let shared = input.speaker.as_deref().filter(|_| Some(index) == main);
            match speech {
                Speech::Running(utterance) => self.inverter().invert_with(utterance, shared, &[]),
                Speech::Tokens(tokens) => self.inverter().invert_tokens(tokens, shared),
            }
        };
        speakers.iter().enumerate().map(invert).collect()
    }

    /// One trajectory for the whole of an utterance. A page has one head, so each voice's shapes go to the main one's.
    fn shown_trajectory(&self, input: &Input, whole: &Utterance) -> Result<Trajectory> {
        let voices: Vec<Speech> = by_voice(whole).into_iter().map(Speech::Running).collect();
        let Some(main) = (0..voices.len()).max_by_key(|index| voices[*index].amount()) else {
            return self.inverter().invert_with(whole, input.speaker.as_deref(), &[]);
        };
        let trajectories = self.trajectories(input, &voices)?;
        let mut shown = trajectories[main].clone();
        for (voice, theirs) in voices.iter().zip(&trajectories) {
            if let Speech::Running(part) = voice {
                shown.take_turns(whole, part, theirs);
            }
        }
        shown.notes.push(Note::MainVoice(voices.len()));
        Ok(shown)
    }

    /// The page that shows an input's inversion, and the notes that are on it. By default its title is the file's name.
    pub fn report(&self, input: &Input, title: Option<&str>) -> Result<(String, Vec<Note>)> {
        let page = || {
            ensure!(
                !self.options.tokens,
                "a report shows movement, and tokens have no times; give a recording or a table with time_s"
            );
            // The audio comes first, so that one which is too long is refused before it is analysed.
            let tier = self.options.tier.as_deref();
            let labels = self.textgrid(input)?.map(|grid| grid.labels(tier)).transpose()?;
            let stream = input.stream(self.options.channel, labels.as_ref().and_then(Labels::floor).as_ref())?;
            let audio = stream.map(report::read_audio).transpose()?;
            let utterance = &self.read_utterance(input, labels, tier, self.inverting(SensorUse::Shown))?;
            report::check_fits(utterance)?;
            let trajectory = &self.shown_trajectory(input, utterance)?;
            let name = input.place().file_name().unwrap_or_default().to_string_lossy();
            let (title, calibrated) = (title.unwrap_or(&name), self.codebook().is_calibrated());
            let page =
                Report { title, utterance, trajectory, audio: audio.as_deref(), summary: None, calibrated }.html()?;
            Ok((page, [utterance.notes(), trajectory.notes()].concat()))
        };
        input.blame(page())
    }
}
