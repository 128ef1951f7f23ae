//! `artinv formants`.

use clap::Args;

use super::batch::{BatchArgs, Product};
use super::options::{AudioArgs, LabelArgs, RowArgs};
use super::outcome::Outcome;
use crate::companions::has_ending;
use crate::error::ensure;
use crate::export::write_praat_formant;
use crate::{Engine, Options, Speech};

/// Track formants, pitch and level
#[derive(Args)]
#[command(after_help = "Examples:
  artinv formants speech.wav -o speech.csv
  artinv formants speech.wav -o speech.Formant
  artinv formants corpus/ --textgrid corpus/ --per-interval=20,50,80 -o out/")]
pub struct Formants {
    #[command(flatten)]
    batch: BatchArgs,
    /// Write Praat Formant files, as an output that ends in .Formant does
    #[arg(long, conflicts_with = "per_interval")]
    praat: bool,
    #[command(flatten)]
    labels: LabelArgs,
    #[command(flatten)]
    rows: RowArgs,
    #[command(flatten)]
    audio: AudioArgs,
}

impl Formants {
    pub fn run(&self, force: bool) -> Outcome {
        let for_praat = self.praat || self.batch.output.as_deref().is_some_and(|path| has_ending(path, &["Formant"]));
        let engine = Engine::new(None, self.labels.set(self.rows.set(self.audio.set(Options::default()))))?;
        let product = if for_praat { Product::PraatFormants } else { Product::Formants };
        self.batch.run(&engine, product, (None, force), |input, target| {
            let results = engine.formants(input)?;
            ensure!(
                !for_praat || results.speakers().len() == 1,
                "a Praat Formant file holds one speaker"; "choose one with {}, or write a table", Tier
            );
            target.write(|out| match results.speech() {
                Speech::Running(utterance) if for_praat => write_praat_formant(&utterance.tracks, out),
                _ => results.write_csv(out),
            })?;
            Ok(results.notes().cloned().collect())
        })
    }
}
