//! `artinv train`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Subcommand;
use rayon::prelude::*;

use super::batch::progress_bar;
use super::endings::{Format, check_ending};
use super::options::{EncoderArgs, ModelArgs, SensorArgs, within};
use super::outcome::{Outcome, say_note, write_named};
use super::train_all::All;
use crate::corpus::Recording;
use crate::cues::SpectralMap;
use crate::formats::table::Table;
use crate::learn::{Constrictions, CueRecipe, TrainingRecording, fit_population};
use crate::{Codebook, Engine, Error, InFile, Options, Result, SpeakerBy, Speech, Tokens, Utterance};

/// Learn from recordings with measured sensors
#[derive(Subcommand)]
pub enum Train {
    All(All),
    /// Train the spectral cue, for `invert --spectral-cue`
    #[command(after_help = "Example:\n  artinv train cue corpus/ --from-built-in -o lab.cue")]
    Cue {
        /// Folders of recordings with sensors beside them
        #[arg(required = true, value_name = "CORPUS")]
        corpora: Vec<PathBuf>,
        /// The cue's file
        #[arg(short, long, value_name = "PATH")]
        output: PathBuf,
        /// Training steps, each on about 20 seconds of speech
        #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = within(1..=10_000_000usize))]
        steps: usize,
        /// Start from the built-in cue, not from random weights: better with less than an hour of speech
        #[arg(long)]
        from_built_in: bool,
        /// The same seed gives the same cue
        #[arg(long, value_name = "N", default_value_t = 1)]
        seed: u64,
        /// The codebook by which each speaker's size is judged [default: the built-in one]
        #[arg(long, value_name = "FILE")]
        codebook: Option<PathBuf>,
        #[command(flatten)]
        sensors: SensorArgs,
        #[command(flatten)]
        encoder: EncoderArgs,
    },
    /// Train the built-in speech detector, on the scenes that `training/run` makes
    #[cfg(feature = "tuning")]
    Detector {
        scenes: PathBuf,
        #[arg(short, long)]
        output: PathBuf,
        #[arg(long)]
        steps: usize,
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Store the encoder's features of a folder's recordings, for `training/run`
    #[cfg(feature = "tuning")]
    Encode {
        speech: PathBuf,
        #[arg(short, long)]
        output: PathBuf,
    },
    /// Give a cue a new head, from a corpus that has stored features
    #[cfg(feature = "tuning")]
    Head {
        cue: PathBuf,
        corpus: PathBuf,
        #[arg(long)]
        codebook: PathBuf,
        #[arg(short, long)]
        output: PathBuf,
        #[arg(long)]
        steps: usize,
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Fit a model's prior and sensors to several speakers
    #[command(after_help = "Example:\n  artinv train prior corpus/ anna.csv ben.csv -o fitted.json")]
    Prior {
        /// Corpus folders, or token tables of one speaker each with formants and sensors
        #[arg(required = true, value_name = "INPUT")]
        inputs: Vec<PathBuf>,
        #[command(flatten)]
        model: ModelArgs,
        /// The fitted model [default: standard output]
        #[arg(short, long, value_name = "PATH")]
        output: Option<PathBuf>,
        #[command(flatten)]
        sensors: SensorArgs,
    },
}

type BySpeaker<T> = BTreeMap<String, Vec<T>>;

/// What `read` makes of each recording of some corpora, by speaker; and the failures.
pub(super) fn read_corpora<'a, T: Send>(
    folders: impl IntoIterator<Item = &'a PathBuf>,
    options: Options,
    read: impl Fn(&Recording, Utterance) -> Result<T> + Sync,
) -> Result<(BySpeaker<T>, Vec<Error>)> {
    let recordings = folders.into_iter().map(|folder| Recording::list(folder)).collect::<Result<Vec<_>>>()?.concat();
    let (engine, mut speakers, mut errors) = (Engine::new(None, options)?, BySpeaker::<T>::new(), Vec::new());
    let one = |recording: &Recording| {
        let named = |by: &SpeakerBy| by.speaker(&recording.audio);
        let speaker = engine.options().speaker_by.as_ref().map_or(Ok(recording.speaker.clone()), named)?;
        let utterance = recording.read(&engine.read_options(), engine.channel_map())?;
        Ok((speaker, read(recording, utterance)?))
    };
    let progress = progress_bar(recordings.len());
    let all = recordings
        .par_iter()
        .map(|recording| Result::<_>::in_file(one(recording), &recording.audio))
        .inspect(|_| progress.inc(1));
    for result in all.collect::<Vec<_>>() {
        match result {
            Ok((speaker, item)) => speakers.entry(speaker).or_default().push(item),
            Err(error) => errors.push(error),
        }
    }
    progress.finish_and_clear();
    Ok((speakers, errors))
}

/// The speakers, unless any recording failed.
fn whole<T>((speakers, errors): (T, Vec<Error>)) -> Result<T> {
    errors.into_iter().next().map_or(Ok(speakers), Err)
}

pub(super) fn with_constrictions(recording: &Recording, utterance: Utterance) -> Result<TrainingRecording> {
    let path = Some(recording.audio.with_extension("constrictions.csv")).filter(|path| path.is_file());
    let constrictions = path.map(|path| Constrictions::from_table(&Table::read(&path)?)).transpose()?;
    Ok(TrainingRecording { utterance, constrictions })
}

/// Labels only help, so a TextGrid that cannot be read is a note.
pub(super) fn with_labels(recording: &Recording, mut utterance: Utterance) -> Utterance {
    if let Err(error) = recording.label(&mut utterance, None) {
        say_note(None, &crate::Note::LabelsIgnored(error.into()));
    }
    utterance
}

/// Each speaker's speech. A token table's speaker is its stem.
fn read_population(inputs: &[PathBuf], sensors: &SensorArgs) -> Result<Vec<Vec<Speech>>> {
    let running = |recording: &Recording, utterance| Ok(Speech::Running(with_labels(recording, utterance)));
    let mut speakers =
        whole(read_corpora(inputs.iter().filter(|input| input.is_dir()), sensors.set(Options::default()), running)?)?;
    for input in inputs.iter().filter(|input| !input.is_dir()) {
        let tokens = Speech::Tokens(Tokens::from_table(&Table::read(input)?).in_file(input)?);
        speakers.entry(input.file_stem().unwrap_or_default().to_string_lossy().into()).or_default().push(tokens);
    }
    Ok(speakers.into_values().collect())
}

impl Train {
    pub fn run(&self, force: bool) -> Outcome {
        match self {
            Self::All(all) => all.run(force),
            Self::Cue { corpora, output, steps, from_built_in, seed, codebook, sensors, encoder } => {
                check_ending(Some(output), Format::Cue)?;
                write_named(Some(output), corpora.iter().chain(codebook).map(PathBuf::as_path), force, || {
                    let own = codebook.as_deref().map(Codebook::read).transpose()?;
                    let codebook = own.as_ref().unwrap_or_else(|| Codebook::built_in());
                    let recipe =
                        CueRecipe { steps: *steps, seed: *seed, start: from_built_in.then(SpectralMap::built_in) };
                    let options = encoder.set(sensors.set(Options::default()));
                    let networks = 1 + usize::from(options.encoder);
                    let speakers =
                        Vec::from_iter(whole(read_corpora(corpora, options, with_constrictions)?)?.into_values());
                    let progress = progress_bar(networks * steps);
                    let map = recipe.train(codebook, speakers, || progress.inc(1))?;
                    progress.finish_and_clear();
                    Ok(map.to_bytes())
                })
            }
            #[cfg(feature = "tuning")]
            Self::Detector { scenes, output, steps, seed } => {
                write_named(Some(output), [scenes.as_path()], force, || {
                    use crate::learn::detector::{Scene, train};
                    let scenes = Recording::list(scenes)?.into_par_iter().map(|scene| Scene::read(&scene.audio));
                    let (scenes, progress) = (scenes.collect::<Result<Vec<_>>>()?, progress_bar(*steps));
                    Ok(train(&scenes, *steps, *seed, || progress.inc(1)))
                })
            }
            #[cfg(feature = "tuning")]
            Self::Encode { speech, output } => Ok(crate::learn::stored::store_features(speech, output)?),
            #[cfg(feature = "tuning")]
            Self::Head { cue, corpus, codebook, output, steps, seed } => {
                write_named(Some(output), [cue.as_path()], force, || {
                    let speakers = read_corpora([corpus], Options::default(), |recording, mut utterance| {
                        crate::learn::stored::attach_features(recording, &mut utterance)?;
                        with_constrictions(recording, utterance)
                    })?;
                    let (recipe, speakers) = (
                        CueRecipe { steps: *steps, seed: *seed, start: None },
                        Vec::from_iter(whole(speakers)?.into_values()),
                    );
                    Ok(recipe.train_head(SpectralMap::read(cue)?, &Codebook::read(codebook)?, &speakers)?.to_bytes())
                })
            }
            Self::Prior { inputs, model, output, sensors } => {
                check_ending(output.as_deref(), Format::Json)?;
                write_named(output.as_deref(), inputs.iter().map(PathBuf::as_path).chain(model.file()), force, || {
                    Ok(fit_population(&model.read()?, &read_population(inputs, sensors)?)?.to_json())
                })
            }
        }
    }
}
