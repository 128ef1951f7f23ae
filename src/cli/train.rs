//! `artinv train`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Subcommand;
use rayon::prelude::*;

use super::batch::progress_bar;
use super::endings::{Format, check_ending};
use super::options::{ModelArgs, SensorArgs, within};
use super::outcome::{Outcome, say_note, write_named};
use crate::corpus::Recording;
use crate::cues::SpectralMap;
use crate::formats::table::Table;
use crate::learn::{Constrictions, CueRecipe, TrainingRecording, fit_population};
use crate::{Codebook, InFile, ReadOptions, Result, Speech, Tokens, Utterance};

/// Learn from recordings with measured sensors
#[derive(Subcommand)]
pub enum Train {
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

/// What `read` makes of each recording of some corpora, by speaker.
fn read_corpora<'a, T: Send>(
    folders: impl IntoIterator<Item = &'a PathBuf>,
    sensors: &SensorArgs,
    read: impl Fn(&Recording, Utterance) -> Result<T> + Sync,
) -> Result<BTreeMap<String, Vec<T>>> {
    let (mut speakers, map) = (BTreeMap::<String, Vec<T>>::new(), sensors.map()?);
    for folder in folders {
        let recordings = Recording::list(folder)?;
        let all =
            recordings.par_iter().map(|recording| read(recording, recording.read(&ReadOptions::default(), &map)?));
        for (recording, item) in recordings.iter().zip(all.collect::<Result<Vec<_>>>()?) {
            speakers.entry(recording.speaker.clone()).or_default().push(item);
        }
    }
    Ok(speakers)
}

fn with_constrictions(recording: &Recording, utterance: Utterance) -> Result<TrainingRecording> {
    let path = Some(recording.audio.with_extension("constrictions.csv")).filter(|path| path.is_file());
    let constrictions = path.map(|path| Constrictions::from_table(&Table::read(&path)?)).transpose()?;
    Ok(TrainingRecording { utterance, constrictions })
}

fn with_labels(recording: &Recording, mut utterance: Utterance) -> Result<Speech> {
    if let Err(error) = recording.label(&mut utterance, None) {
        say_note(None, &crate::Note::LabelsIgnored(error.into()));
    }
    Ok(Speech::Running(utterance))
}

/// Each speaker's speech. A token table's speaker is its stem.
fn read_population(inputs: &[PathBuf], sensors: &SensorArgs) -> Result<Vec<Vec<Speech>>> {
    let mut speakers = read_corpora(inputs.iter().filter(|input| input.is_dir()), sensors, with_labels)?;
    for input in inputs.iter().filter(|input| !input.is_dir()) {
        let tokens = Speech::Tokens(Tokens::from_table(&Table::read(input)?).in_file(input)?);
        speakers.entry(input.file_stem().unwrap_or_default().to_string_lossy().into()).or_default().push(tokens);
    }
    Ok(speakers.into_values().collect())
}

impl Train {
    pub fn run(&self, force: bool) -> Outcome {
        match self {
            Self::Cue { corpora, output, steps, from_built_in, seed, codebook, sensors } => {
                check_ending(Some(output), Format::Cue)?;
                write_named(Some(output), corpora.iter().chain(codebook).map(PathBuf::as_path), force, || {
                    let own = codebook.as_deref().map(Codebook::read).transpose()?;
                    let codebook = own.as_ref().unwrap_or_else(|| Codebook::built_in());
                    let recipe =
                        CueRecipe { steps: *steps, seed: *seed, start: from_built_in.then(SpectralMap::built_in) };
                    let (speakers, progress) = (
                        read_corpora(corpora, sensors, with_constrictions)?.into_values().collect(),
                        progress_bar(*steps),
                    );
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
            Self::Prior { inputs, model, output, sensors } => {
                check_ending(output.as_deref(), Format::Json)?;
                write_named(output.as_deref(), inputs.iter().map(PathBuf::as_path).chain(model.file()), force, || {
                    Ok(fit_population(&model.read()?, &read_population(inputs, sensors)?)?.to_json())
                })
            }
        }
    }
}
