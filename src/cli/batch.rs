//! One output for each of many inputs: where each goes, progress, failures and resuming.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use serde_json::json;

use super::endings::{Format, check_ending};
use super::outcome::{Failure, Outcome, Target, Teller, conclude, say, say_note, usage};
use crate::corpus::with_ending;
use crate::output::{Guard, Origin, State};
use crate::{Engine, Error, InFile, Input, Note};

#[derive(Args)]
pub struct BatchArgs {
    /// Audio files, folders of them, or formant tables
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A file for one input, a folder for several [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Skip outputs that an earlier run finished, from the same contents and with the same settings
    #[arg(long, requires = "output")]
    resume: bool,
}

/// What a command makes of each input.
#[derive(Clone, Copy, PartialEq)]
pub enum Product {
    Formants,
    PraatFormants,
    Trajectory,
    Report,
}

struct Task {
    input: Input,
    /// None for standard output.
    output: Option<(PathBuf, Origin)>,
    state: State,
}

/// A bar that shows only on a terminal.
pub fn progress_bar(length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left").expect("the template is valid");
    if length > 1 { ProgressBar::new(length as u64).with_style(style) } else { ProgressBar::hidden() }
}

impl BatchArgs {
    /// Does every input that is due, whichever fail, and names the failures at the end. `work` writes one input's
    /// output, and returns its notes.
    pub fn run(
        &self,
        engine: &Engine,
        product: Product,
        (codebook, force): (Option<&Path>, bool),
        work: impl Fn(&Input, Target) -> crate::Result<Vec<Note>> + Sync,
    ) -> Outcome {
        let many = self.inputs.len() > 1 || self.inputs[0].is_dir();
        let is_folder =
            |path: &&Path| many || path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
        let folder = self.output.as_deref().filter(is_folder);
        if many && folder.is_none_or(Path::is_file) {
            return Err(Failure::Usage("several inputs, or a folder, need -o with a folder for their outputs".into()));
        }
        let format = match product {
            Product::Formants | Product::Trajectory => Format::Table,
            Product::PraatFormants => Format::PraatFormant,
            Product::Report => Format::Page,
        };
        check_ending(self.output.as_deref().filter(|_| folder.is_none()), format)?;
        let (inputs, mut errors) = engine.list(&self.inputs).map_err(usage)?;
        engine.passed_over(&self.inputs).iter().for_each(|(folder, note)| say_note(Some(folder), note));
        let (guard, tasks) = self.plan(engine, product, inputs, folder, (codebook, force));
        let total = tasks.len() + errors.len();
        errors.append(&mut run_tasks(&guard, &tasks, work));
        let recorded = guard.finish();
        if total == 1 {
            return Ok(errors.pop().map_or(recorded, Err)?);
        }
        let outcome = conclude(&errors);
        if errors.iter().any(is_full_disk) {
            say("stopped; free some space, and give --resume to go on");
            return outcome;
        }
        if outcome.is_err() {
            say(format_args!("{} of {total} inputs failed; the others are done", errors.len()));
        }
        recorded?;
        outcome
    }

    fn plan(
        &self,
        engine: &Engine,
        product: Product,
        inputs: Vec<Input>,
        folder: Option<&Path>,
        (codebook, force): (Option<&Path>, bool),
    ) -> (Guard, Vec<Task>) {
        let (command, ending, checksums) = match product {
            Product::Formants => ("formants", ".csv", json!(null)),
            Product::PraatFormants => ("formants --praat", ".Formant", json!(null)),
            Product::Trajectory => ("invert", ".csv", engine.inverter().checksums()),
            Product::Report => ("report", ".html", engine.inverter().checksums()),
        };
        let files: Vec<_> = inputs.par_iter().map(|input| engine.files_of(input, product == Product::Report)).collect();
        let read = files
            .iter()
            .flatten()
            .map(PathBuf::as_path)
            .chain(codebook)
            .chain(engine.options().spectral_cue.as_deref());
        let (guard, settings) = (
            Guard::new(read, force),
            json!({"options": engine.options(), "checksums": checksums, "corpus_alphabet": inputs.first().map(|input| input.alphabet)}),
        );
        let guard = match (folder, &self.output) {
            (Some(folder), _) => guard.recording_in(folder, command, settings),
            (None, Some(file)) => guard.recording_beside(file, command, settings),
            (None, None) => guard,
        };

        let tasks = inputs.into_par_iter().zip(&files).map(|(input, files)| {
            let output = folder.map(|folder| folder.join(with_ending(input.name(), ending))).or(self.output.clone());
            Task { output: output.map(|output| (output, Origin::new(input.place(), files))), input, state: State::Due }
        });
        let mut tasks: Vec<Task> = tasks.collect();
        for own in by_speaker(engine, &mut tasks) {
            Origin::pool(own.into_iter().filter_map(|task| task.output.as_mut()).map(|(_, origin)| origin));
        }
        tasks.par_iter_mut().filter(|_| self.resume).for_each(|task| {
            task.state = task.output.as_ref().map_or(State::Due, |(output, origin)| guard.state(output, origin));
        });

        let busy = by_speaker(engine, &mut tasks).filter(|own| own.iter().any(|task| task.state == State::Due));
        let shared: Vec<&mut Input> = busy.flatten().map(|task| &mut task.input).collect();
        let progress = progress_bar(shared.len());
        engine.share_speakers(shared, || progress.inc(1));
        progress.finish_and_clear();
        (guard, tasks)
    }
}

/// The tasks of each speaker that the engine can tell.
fn by_speaker<'a>(engine: &Engine, tasks: &'a mut [Task]) -> impl Iterator<Item = Vec<&'a mut Task>> + use<'a> {
    let mut speakers: BTreeMap<String, Vec<&mut Task>> = BTreeMap::new();
    for task in tasks {
        if let Ok(Some(speaker)) = engine.speaker_of(&task.input) {
            speakers.entry(speaker).or_default().push(task);
        }
    }
    speakers.into_values()
}

fn run_tasks(
    guard: &Guard,
    tasks: &[Task],
    work: impl Fn(&Input, Target) -> crate::Result<Vec<Note>> + Sync,
) -> Vec<Error> {
    for (output, _) in tasks.iter().filter(|task| task.state == State::Edited).flat_map(|task| &task.output) {
        say(format_args!(
            "{}: changed since it was written, and left as it is; --force makes it again",
            output.display()
        ));
    }
    let due: Vec<&Task> = tasks.iter().filter(|task| task.state == State::Due).collect();
    let (progress, teller, disk_is_full) = (progress_bar(due.len()), Teller::default(), AtomicBool::new(false));
    let failures = due.into_par_iter().with_max_len(1).filter_map(|Task { input, output, .. }| {
        if disk_is_full.load(Ordering::Relaxed) {
            return None;
        }
        let (path, origin) = output.as_ref().map(|(path, origin)| (path.as_path(), origin)).unzip();
        let notes = Target::new(guard, path, origin).and_then(|target| work(input, target));
        progress.inc(1);
        progress.suspend(|| teller.tell(input.place(), notes.iter().flatten()));
        // Every later output would fail in the same way.
        let is_repeated = |error: &Error| is_full_disk(error) && disk_is_full.swap(true, Ordering::Relaxed);
        notes.in_file(input.place()).err().filter(|error| !is_repeated(error))
    });
    let failures = failures.collect();
    progress.finish_and_clear();
    teller.finish();
    failures
}

fn is_full_disk(error: &Error) -> bool {
    matches!(error.io_kind(), Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded))
}
