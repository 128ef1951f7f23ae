//! `artinv gestures`.

use clap::Args;

use super::batch::{BatchArgs, Product};
use super::options::{AudioArgs, EngineArgs, LabelArgs, SensorArgs, within};
use super::outcome::Outcome;
use crate::companions::has_ending;
use crate::{Options, SpeakerBy};

/// Find the closing and opening movements of the lips, tip and dorsum, with their landmarks
#[derive(Args)]
#[command(after_help = "An input is a recording, a table that `invert` wrote, or a file of measured sensors.

Examples:
  artinv gestures speech.wav --textgrid speech.TextGrid -o gestures.csv
  artinv gestures speech.ema.csv -o gestures.TextGrid
  artinv gestures corpus/ --textgrid corpus/ --speaker-by folder -o all.csv")]
pub struct Gestures {
    #[command(flatten)]
    batch: BatchArgs,
    /// The percentage of its peak velocity at which a movement starts and ends [default: 20]
    #[arg(long, value_name = "PERCENT", value_parser = within(1.0..=90.0f32))]
    threshold: Option<f32>,
    /// Write Praat TextGrids, as an output that ends in .TextGrid does
    #[arg(long)]
    praat: bool,
    /// Share one anatomy among a speaker's files: `folder`, or a regular expression that finds the speaker in a file's name
    #[arg(long, value_name = "folder|PATTERN")]
    speaker_by: Option<SpeakerBy>,
    #[command(flatten)]
    labels: LabelArgs,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    audio: AudioArgs,
    #[command(flatten)]
    sensors: SensorArgs,
}

impl Gestures {
    pub fn run(&self, force: bool) -> Outcome {
        let for_praat = self.praat || self.batch.output.as_deref().is_some_and(|path| has_ending(path, &["TextGrid"]));
        let options =
            Options { threshold_percent: self.threshold, speaker_by: self.speaker_by.clone(), ..Options::default() };
        let engine = self.engine.load(self.labels.set(self.audio.set(self.sensors.set(options))))?;
        let product = if for_praat { Product::GestureTiers } else { Product::Gestures };
        self.batch.run(&engine, product, (self.engine.codebook.as_deref(), force), |input, target| {
            let results = engine.gestures(input)?;
            target.write(|out| if for_praat { results.write_textgrid(out) } else { results.write_csv(out) })?;
            Ok(results.notes().cloned().collect())
        })
    }
}
