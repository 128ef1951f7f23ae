//! `artinv train all`.

use std::path::PathBuf;

use clap::Args;

use super::batch::progress_bar;
use super::endings::{Format, check_ending};
use super::options::{EncoderArgs, SensorArgs, within};
use super::outcome::{Outcome, conclude, say, write_named};
use super::train::{read_corpora, with_constrictions, with_labels};
use crate::learn::{CorpusRecipe, TrainingRecording, score};
use crate::{Codebook, Error, Options, Result, SpeakerBy};

/// One speaker in this many is left out of the first fit, and scored.
const LEFT_OUT_ONE_IN: usize = 5;

/// Fit the prior and the networks to corpora, score them on speakers left out, and write one codebook
#[derive(Args)]
#[command(after_help = "Examples:
  artinv train all HPRC/ USC-TIMIT/EMA/ SPIRE/ --encoder -o lab.codebook
  artinv invert speech.wav --codebook lab.codebook --encoder")]
pub struct All {
    /// Folders of recordings with sensors, as HPRC, USC-TIMIT, MOCHA-TIMIT and SPIRE-EMA are distributed
    #[arg(required = true, value_name = "CORPUS")]
    corpora: Vec<PathBuf>,
    /// The codebook
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    /// Training steps for each network [default: 30 for each minute of speech]
    #[arg(long, value_name = "N", value_parser = within(1..=10_000_000usize))]
    steps: Option<usize>,
    /// The same seed gives the same codebook
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u32,
    /// A regular expression that finds the speaker in a file's name [default: corpus.csv, or else the folder]
    #[arg(long, value_name = "PATTERN")]
    speaker_by: Option<SpeakerBy>,
    #[command(flatten)]
    encoder: EncoderArgs,
    #[command(flatten)]
    sensors: SensorArgs,
}

impl All {
    pub fn run(&self, force: bool) -> Outcome {
        check_ending(Some(&self.output), Format::Codebook)?;
        let mut outcome = Ok(());
        write_named(Some(&self.output), self.corpora.iter().map(PathBuf::as_path), force, || {
            let options = self
                .encoder
                .set(self.sensors.set(Options { speaker_by: self.speaker_by.clone(), ..Options::default() }));
            let networks = 1 + usize::from(options.encoder);
            let (speakers, errors) = read_corpora(&self.corpora, options, |recording, utterance| {
                utterance.require_speech()?;
                with_constrictions(recording, with_labels(recording, utterance))
            })?;
            outcome = conclude(&errors);
            // The speakers who are left out go last.
            let mut speakers: Vec<_> = speakers.into_iter().enumerate().collect();
            speakers.sort_by_key(|(index, _)| index % LEFT_OUT_ONE_IN == 1);
            let seen = speakers.partition_point(|(index, _)| index % LEFT_OUT_ONE_IN != 1);
            let (names, speakers): (Vec<_>, Vec<_>) = speakers.into_iter().map(|(_, speaker)| speaker).unzip();
            if seen == speakers.len() {
                let problem = format!("a fit is scored on a speaker who is left out, and the corpora have {seen}");
                return Err(Error::invalid(format!(
                    "{problem}; tell several apart with --speaker-by, or use `codebook build --calibrate` for one"
                ))
                .into());
            }

            let trial = self.fit(&speakers[..seen], networks)?;
            let [before, after] =
                [Codebook::built_in(), &trial].map(|codebook| score(codebook, &names[seen..], &speakers[seen..]));
            say(format_args!("fitted to {seen} speakers, and scored on those left out (built-in, then fitted):"));
            let each = before
                .speakers
                .iter()
                .zip(after.speakers.values())
                .map(|((name, before), after)| (name.as_str(), before, after));
            for (name, before, after) in each.chain([("mean", &before.overall, &after.overall)]) {
                say(format_args!(
                    "  r {:.3}, {:.3}; error {:.2}, {:.2} mm: {name}",
                    before.r, after.r, before.rmse_mm, after.rmse_mm
                ));
            }
            if after.overall.r < before.overall.r {
                say("the built-in codebook did better on them; give more speakers, or keep to that one");
            }
            say(format_args!("fitting again to all {} speakers", speakers.len()));
            Ok(self.fit(&speakers, networks)?.to_bytes())
        })?;
        outcome
    }

    fn fit(&self, speakers: &[Vec<TrainingRecording>], networks: usize) -> Result<Codebook> {
        let recipe = CorpusRecipe { steps: self.steps, seed: self.seed };
        let progress = progress_bar(networks * recipe.steps_on(speakers));
        recipe.fit(speakers, || progress.inc(1)).inspect(|_| progress.finish_and_clear())
    }
}
