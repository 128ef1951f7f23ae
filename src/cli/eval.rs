//! `artinv eval`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use rayon::prelude::*;
use serde_json::json;

use super::batch::progress_bar;
use super::endings::wants_json;
use super::options::{AudioArgs, EngineArgs, SensorArgs};
use super::outcome::{Failure, Outcome, Target, Teller, conclude};
use crate::audio::Stream;
use crate::cues::Alphabet;
use crate::eval::{Comparison, Evaluation, Recording, synthetic_speaker};
use crate::formats::textgrid::TextGrid;
use crate::output::{Guard, Origin};
use crate::report::{self, Report};
use crate::{Engine, InFile, Input, Note, Options, Result, Trajectory, Utterance};

const SYNTHETIC_SPEAKERS: u64 = 8;

/// Score inversion against measured sensors and phone labels
#[derive(Args)]
#[command(after_help = "Examples:
  artinv eval corpus/
  artinv eval corpus/ --cues formants,level,phones,spectrum --json
  artinv eval ag501/ --sensors tt=7,tb=6,td=5,jaw=4,ul=8,ll=9
  artinv eval --synthetic")]
#[command(mut_arg("cues", |cues| cues.default_value("formants,level,spectrum")))]
pub struct Eval {
    /// A folder of recordings with sensor files, TextGrids or both, and perhaps a corpus.csv
    #[arg(required_unless_present = "synthetic", conflicts_with = "synthetic")]
    corpus: Option<PathBuf>,
    /// Invert known trajectories of the model instead, with formant noise and other anatomies
    #[arg(long)]
    synthetic: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The output file [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Also write a page for each recording into this folder, with the measured sensors and its scores
    #[arg(long, value_name = "DIR", conflicts_with = "synthetic")]
    report: Option<PathBuf>,
    /// The TextGrids' tier of phones
    #[arg(long, value_name = "NAME")]
    tier: Option<String>,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    audio: AudioArgs,
    #[command(flatten)]
    sensors: SensorArgs,
}

fn compare(engine: &Engine, speaker: &str, utterance: &Utterance, trajectory: &Trajectory) -> Result<Comparison> {
    Comparison::new(speaker, engine.codebook(), &engine.settings().phones, utterance, trajectory)
}

impl Eval {
    pub fn run(&self, force: bool) -> Outcome {
        let is_json = wants_json(self.output.as_deref(), self.json)?;
        let engine = self.engine.load(self.audio.set(self.sensors.set(Options::default())))?;
        let recordings = self.corpus.as_deref().map(Recording::list).transpose()?.unwrap_or_default();
        if recordings.len() > 1 && engine.options().predictions.as_deref().is_some_and(|path| !path.is_dir()) {
            return Err(Failure::Usage("give --predictions a folder that has a file for each recording".into()));
        }
        let guard = || {
            Guard::new(recordings.iter().map(|recording| recording.audio.as_path()).chain(self.engine.files()), force)
        };
        let (named, settings) =
            (guard(), json!({"options": engine.options(), "checksums": engine.inverter().checksums()}));
        let target = Target::new(&named, self.output.as_deref(), None)?;
        let pages = self.report.as_deref().map(|folder| (folder, guard().recording_in(folder, "eval", settings)));

        let grids = recordings.par_iter().filter_map(|recording| TextGrid::read(&recording.textgrid()?).ok());
        let (alphabet, teller) = (engine.corpus_alphabet(grids, self.tier.as_deref()), Teller::default());
        let progress = progress_bar(recordings.len());
        let real = recordings.par_iter().map(|recording| {
            let compared = self.invert(&engine, recording, alphabet).and_then(|(utterance, trajectory)| {
                let read: Vec<Note> = utterance
                    .read_phones(&engine.settings().phones)
                    .iter()
                    .flat_map(|(_, reading)| reading.notes())
                    .collect();
                progress.suspend(|| {
                    teller.tell(&recording.audio, utterance.notes().iter().chain(trajectory.notes()).chain(&read))
                });
                let comparison = compare(&engine, &recording.speaker, &utterance, &trajectory)?;
                let page = pages
                    .as_ref()
                    .map(|pages| write_page(&engine, pages, recording, (&utterance, &trajectory), &comparison));
                Ok((comparison, page.and_then(Result::err)))
            });
            progress.inc(1);
            compared.in_file(&recording.audio)
        });
        let made_up = (0..if self.synthetic { SYNTHETIC_SPEAKERS } else { 0 }).into_par_iter().map(|seed| {
            let utterance = synthetic_speaker(engine.codebook().model(), seed)?;
            Ok((
                compare(
                    &engine,
                    &format!("synthetic {}", seed + 1),
                    &utterance,
                    &engine.inverter().invert(&utterance)?,
                )?,
                None,
            ))
        });
        let (mut comparisons, mut errors) = (Vec::new(), Vec::new());
        for result in real.chain(made_up).collect::<Vec<_>>() {
            match result {
                Ok((comparison, unwritten_page)) => {
                    comparisons.push(comparison);
                    errors.extend(unwritten_page);
                }
                Err(error) => errors.push(error),
            }
        }
        progress.finish_and_clear();
        teller.finish();
        errors.extend(pages.and_then(|(_, guard)| guard.finish().err()));
        let outcome = conclude(&errors);
        if !comparisons.is_empty() {
            let evaluation = Evaluation::new(&comparisons);
            let json = serde_json::to_string_pretty(&evaluation).expect("an evaluation is plain data");
            target.write_bytes(if is_json { json + "\n" } else { evaluation.to_string() }.as_bytes())?;
        }
        outcome
    }

    fn invert(&self, engine: &Engine, recording: &Recording, alphabet: Alphabet) -> Result<(Utterance, Trajectory)> {
        let mut utterance = recording.read_with_any_sensors(&engine.read_options(), engine.channel_map())?;
        let needs_labels = self.engine.cues.phones || self.tier.is_some() || utterance.sensors_mm().is_none();
        match recording.label(&mut utterance, self.tier.as_deref()) {
            Err(error) if !needs_labels => utterance.notes.push(Note::LabelsIgnored(Arc::new(error))),
            labelled => labelled?,
        }
        utterance.alphabet = Some(alphabet);
        engine.add_predictions(&Input::of_corpus(recording), &mut utterance)?;
        let trajectory = engine.inverter().invert(&utterance)?;
        Ok((utterance, trajectory))
    }
}

fn write_page(
    engine: &Engine,
    (folder, guard): &(&Path, Guard),
    recording: &Recording,
    (utterance, trajectory): (&Utterance, &Trajectory),
    comparison: &Comparison,
) -> Result<()> {
    let path = folder.join(format!("{}.html", recording.name));
    let origin = Origin::new(&recording.audio, std::slice::from_ref(&recording.audio));
    let claim = guard.claim(&path, Some(&origin))?;
    let audio =
        report::read_audio(Stream::open(&recording.audio, engine.options().channel)?).in_file(&recording.audio)?;
    let (scores, calibrated) =
        (Evaluation::new(std::slice::from_ref(comparison)).to_string(), engine.codebook().is_calibrated());
    let page = Report {
        title: &recording.name,
        utterance,
        trajectory,
        audio: Some(&audio),
        summary: Some(&scores),
        calibrated,
    };
    claim.write_bytes(page.html().in_file(&recording.audio)?.as_bytes())
}
