//! `artinv plot`.

use std::path::PathBuf;

use clap::Args;

use super::endings::{Format, check_ending};
use super::options::{AudioArgs, EngineArgs, LabelArgs, RowArgs, SensorArgs};
use super::outcome::{Outcome, Teller, conclude, say_note, usage, write_named};
use crate::companions::has_ending;
use crate::plot::View;
use crate::{Options, SpeakerBy};

/// Draw mean tongue shapes, or the head at one moment, as SVG or PNG
#[derive(Args)]
#[command(after_help = "Examples:
  artinv plot all.csv --only IY,AA,UW -o vowels.svg
  artinv plot corpus/ --textgrid corpus/ --speaker-by folder --by phone,speaker --only S,SH -o sibilants.png
  artinv plot speech.wav --at 1.25 -o head.svg")]
pub struct Plot {
    /// Tables from `invert`; or recordings, folders of them and formant tables, which are inverted first
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The figure, ending in .svg or .png [default: SVG on standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Draw a mean for each value of these columns [default: phone, or without labels speaker]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    by: Vec<String>,
    /// Draw only these values of the first of those columns [default: the 14 commonest groups]
    #[arg(long, value_name = "VALUES", value_delimiter = ',')]
    only: Vec<String>,
    /// Draw the whole head at this time instead
    #[arg(long, value_name = "SECONDS", conflicts_with_all = ["by", "only", "tokens", "per_interval"])]
    at: Option<f64>,
    /// The input is a formant table whose rows are unrelated tokens
    #[arg(long, conflicts_with = "textgrid")]
    tokens: bool,
    /// Share one anatomy among a speaker's files: `folder`, or a regular expression that finds the speaker in a file's name
    #[arg(long, value_name = "folder|PATTERN")]
    speaker_by: Option<SpeakerBy>,
    #[command(flatten)]
    labels: LabelArgs,
    #[command(flatten)]
    rows: RowArgs,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    audio: AudioArgs,
    #[command(flatten)]
    sensors: SensorArgs,
}

impl Plot {
    pub fn run(&self, force: bool) -> Outcome {
        let output = self.output.as_deref();
        check_ending(output.filter(|path| !has_ending(path, &["png"])), Format::Svg)?;
        let options = Options { tokens: self.tokens, speaker_by: self.speaker_by.clone(), ..Options::default() };
        let engine = self.engine.load(self.labels.set(self.rows.set(self.audio.set(self.sensors.set(options)))))?;
        let (mut inputs, errors) = engine.list_for_plot(&self.inputs).map_err(usage)?;
        conclude(&errors)?;
        let view = self.at.map_or_else(
            || View::Means { by: self.by.clone(), only: self.only.clone() },
            |time_s| View::Moment { time_s },
        );
        let files: Vec<PathBuf> = inputs.iter().flat_map(|input| engine.files_of(input, false)).collect();
        write_named(output, files.iter().map(PathBuf::as_path).chain(self.engine.files()), force, || {
            let ((figure, notes), teller) = (engine.plot(&mut inputs, &view)?, Teller::default());
            for (input, note) in &notes {
                input.as_ref().map_or_else(|| say_note(None, note), |input| teller.tell(input, [note]));
            }
            teller.finish();
            Ok(if let Some(path) = output.filter(|path| path.extension().is_some()) {
                figure.file_named(path)?
            } else {
                figure.svg().into()
            })
        })
    }
}
