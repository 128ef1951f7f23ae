//! Flags that several commands share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;

use super::outcome::say_note;
use crate::analysis::{CEILING_RANGE_HZ, STEP_RANGE_S};
use crate::cues::{Alphabet, Cues};
use crate::export::Extras;
use crate::formats::sensors::ChannelMap;
use crate::model::Tract;
use crate::model_builder::completed;
use crate::{Codebook, Engine, InFile, Model, Options, Result};

/// A parser for a number within a range.
pub fn within<T>(range: std::ops::RangeInclusive<T>) -> impl Fn(&str) -> Result<T, String> + Clone
where
    T: std::str::FromStr + PartialOrd + std::fmt::Display + Clone,
{
    move |text| {
        text.parse().ok().filter(|value| range.contains(value)).ok_or(format!(
            "give a number from {} to {}",
            range.start(),
            range.end()
        ))
    }
}

#[derive(Args)]
pub struct AudioArgs {
    /// The audio channel, from 1 [default: the one that holds speech]
    #[arg(long, value_name = "N", value_parser = within(1..=crate::audio::MAX_CHANNELS))]
    channel: Option<usize>,
    /// Look for five formants below this, as Praat does [default: chosen for each recording]
    #[arg(long, value_name = "HZ", value_parser = within(CEILING_RANGE_HZ))]
    ceiling: Option<f32>,
    /// Take every sound for speech, for a voice that is not recognised as one
    #[arg(long)]
    all_speech: bool,
}

impl AudioArgs {
    pub fn set(&self, options: Options) -> Options {
        Options { channel: self.channel, ceiling_hz: self.ceiling, all_speech: self.all_speech, ..options }
    }
}

#[derive(Args)]
pub struct LabelArgs {
    /// A Praat TextGrid, or a folder with one for each recording
    #[arg(long, value_name = "FILE|DIR")]
    textgrid: Option<PathBuf>,
    /// The tier of phones, or the speaker whose turns to keep
    #[arg(long, value_name = "NAME", requires = "textgrid")]
    tier: Option<String>,
}

impl LabelArgs {
    pub fn set(&self, options: Options) -> Options {
        Options { textgrid: self.textgrid.clone(), tier: self.tier.clone(), ..options }
    }
}

#[derive(Args)]
pub struct RowArgs {
    /// Seconds between rows [default: 0.01]
    #[arg(long, value_name = "SECONDS", value_parser = within(STEP_RANGE_S))]
    step: Option<f64>,
    /// Rows at these percentages through each phone: --per-interval=20,50,80 [alone: 50]
    #[arg(long, value_name = "PERCENTS", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    #[arg(default_missing_value = "50", value_parser = within(0.0..=100.0f32), requires = "textgrid", conflicts_with = "step")]
    per_interval: Option<Vec<f32>>,
}

impl RowArgs {
    pub fn set(&self, options: Options) -> Options {
        Options { step_s: self.step, per_interval: self.per_interval.clone(), ..options }
    }
}

#[derive(Args)]
pub struct SensorArgs {
    /// Which channel of a native sensor file is which: tt=7,tb=6,td=5,jaw=4,ul=8,ll=9
    #[arg(long, value_name = "MAP", value_parser = |text: &str| text.parse::<ChannelMap>().map(|_| text.to_owned()))]
    sensors: Option<String>,
}

impl SensorArgs {
    pub fn set(&self, options: Options) -> Options {
        Options { sensors: self.sensors.clone(), ..options }
    }
}

#[derive(Args)]
pub struct EncoderArgs {
    /// Listen with a pretrained speech encoder too: more accurate, and slower. It is downloaded once, or read from --encoder=FOLDER
    #[arg(long, value_name = "FOLDER", num_args = 0..=1, require_equals = true)]
    encoder: Option<Option<PathBuf>>,
}

impl EncoderArgs {
    pub fn set(&self, options: Options) -> Options {
        Options { encoder: self.encoder.is_some(), encoder_folder: self.encoder.clone().flatten(), ..options }
    }
}

#[derive(Args)]
pub struct EngineArgs {
    /// A speaker's or a model's codebook [default: the built-in one, fitted to each speaker]
    #[arg(long, value_name = "FILE")]
    pub codebook: Option<PathBuf>,
    /// The evidence to use, of formants, level, phones, spectrum and sensors
    #[arg(long, value_name = "LIST", default_value = "formants,level,phones,spectrum")]
    pub cues: Cues,
    /// Fit the formants closely, at the price of less probable shapes
    #[arg(long)]
    trust_formants: bool,
    /// The labels' alphabet: ipa, arpabet, sampa-en, sampa-de, x-sampa, disc, pinyin or none [default: the one that explains them]
    #[arg(long, value_name = "NAME")]
    alphabet: Option<Alphabet>,
    /// A table of phones to add to the built-in one
    #[arg(long, value_name = "FILE")]
    phone_table: Option<PathBuf>,
    /// A spectral cue from `artinv train cue`, in place of the built-in one
    #[arg(long, value_name = "FILE")]
    spectral_cue: Option<PathBuf>,
    #[command(flatten)]
    encoder: EncoderArgs,
    /// Another system's estimates of the sensors, such as SPARC's, or a folder with a file for each recording
    #[arg(long, value_name = "FILE|DIR")]
    predictions: Option<PathBuf>,
}

impl EngineArgs {
    pub fn load(&self, options: Options) -> Result<Engine> {
        let options = Options {
            cues: self.cues,
            alphabet: self.alphabet,
            trust_formants: self.trust_formants,
            phone_table: self.phone_table.clone(),
            spectral_cue: self.spectral_cue.clone(),
            predictions: self.predictions.clone(),
            ..self.encoder.set(options)
        };
        Engine::new(self.codebook.as_deref().map(Codebook::read).transpose()?.map(Arc::new), options)
    }

    pub fn files(&self) -> Vec<&Path> {
        [&self.codebook, &self.phone_table, &self.spectral_cue, &self.predictions]
            .into_iter()
            .filter_map(Option::as_deref)
            .collect()
    }
}

#[derive(Args)]
pub struct ModelArgs {
    /// A model file, or `maeda` for Maeda's published geometry [default: the built-in model]
    #[arg(long, value_name = "FILE|maeda")]
    model: Option<PathBuf>,
    /// Take the model from this codebook
    #[arg(long, value_name = "FILE", conflicts_with = "model")]
    codebook: Option<PathBuf>,
}

impl ModelArgs {
    pub fn file(&self) -> Option<&Path> {
        self.model.as_deref().or(self.codebook.as_deref())
    }

    /// A model that can make sound.
    pub fn read(&self) -> Result<Model> {
        match (&self.model, &self.codebook) {
            (Some(path), _) => Ok(sounding_tract(path)?.model().clone()),
            (_, Some(path)) => Ok(Codebook::read(path)?.model().clone()),
            _ => Ok(Model::built_in()),
        }
    }
}

/// The model of that name or file. One that has only a tongue borrows the rest, and the user is told.
pub fn sounding_tract(name: &Path) -> Result<Tract> {
    let (model, note) = completed(Model::find(name)?).in_file(name)?;
    note.iter().for_each(|note| say_note(Some(name), note));
    Tract::new(model).in_file(name)
}

#[derive(Args)]
pub struct GeometryArgs {
    /// Add the area function
    #[arg(long)]
    pub areas: bool,
    /// Add the outlines of the tongue and the wall
    #[arg(long)]
    pub contours: bool,
}

impl GeometryArgs {
    pub fn extras(&self) -> Extras {
        Extras { areas: self.areas, contours: self.contours, velocities: false }
    }
}
