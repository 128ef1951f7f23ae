//! `artinv invert`.

use clap::Args;

use super::batch::{BatchArgs, Product};
use super::options::{AudioArgs, EngineArgs, GeometryArgs, LabelArgs, RowArgs, SensorArgs};
use super::outcome::Outcome;
use crate::{Options, SpeakerBy};

/// Recover articulatory trajectories from speech
#[derive(Args)]
#[command(after_help = "Examples:
  artinv invert speech.wav -o speech.csv
  artinv invert corpus/ --textgrid corpus/ --speaker-by '^([^_]+)_' -o out/ --resume
  artinv invert corpus/ --textgrid corpus/ --per-interval --speaker-by folder --normalise -o all.csv
  artinv invert vowels.csv --tokens")]
pub struct Invert {
    #[command(flatten)]
    batch: BatchArgs,
    /// The input is a formant table whose rows are unrelated tokens
    #[arg(long, conflicts_with_all = ["textgrid", "step", "velocities"])]
    tokens: bool,
    /// Share one anatomy among a speaker's files: `folder`, or a regular expression that finds the speaker in a file's name
    #[arg(long, value_name = "folder|PATTERN")]
    speaker_by: Option<SpeakerBy>,
    #[command(flatten)]
    labels: LabelArgs,
    #[command(flatten)]
    rows: RowArgs,
    #[command(flatten)]
    geometry: GeometryArgs,
    /// Add each sensor's speed, and the signed velocity of each coordinate and gap
    #[arg(long)]
    velocities: bool,
    /// Add each position's z-score within its speaker
    #[arg(long, alias = "normalize")]
    normalise: bool,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    audio: AudioArgs,
    #[command(flatten)]
    sensors: SensorArgs,
}

impl Invert {
    pub fn run(&self, force: bool) -> Outcome {
        let &Self { tokens, geometry: GeometryArgs { areas, contours }, velocities, normalise, .. } = self;
        let options = Options {
            tokens,
            areas,
            velocities,
            normalise,
            contours,
            speaker_by: self.speaker_by.clone(),
            ..Options::default()
        };
        let engine = self.engine.load(self.labels.set(self.rows.set(self.audio.set(self.sensors.set(options)))))?;
        self.batch.run(&engine, Product::Trajectory, (self.engine.codebook.as_deref(), force), |input, target| {
            let results = engine.invert(input)?;
            target.write(|out| results.write_csv(out))?;
            Ok(results.notes().cloned().collect())
        })
    }
}
