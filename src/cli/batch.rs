//! One output for each of many inputs, or one table for all: where each goes, progress, failures and resuming.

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
use crate::companions::has_ending;
use crate::corpus::with_ending;
use crate::error::ensure;
use crate::output::{Guard, Origin, State};
use crate::{Engine, Error, InFile, Input, Job, Note, StudyEvent};

#[derive(Args)]
pub struct BatchArgs {
    /// Audio files, folders of them, or formant tables
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A file for one input. For several, a folder, or one table that ends in .csv [default: standard output]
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
    Gestures,
    GestureTiers,
    Report,
}

impl Product {
    /// Its name in a run's record.
    fn command(self) -> &'static str {
        match self {
            Self::Formants => "formants",
            Self::PraatFormants => "formants --praat",
            Self::Trajectory => "invert",
            Self::Gestures => "gestures",
            Self::GestureTiers => "gestures --praat",
            Self::Report => "report",
        }
    }

    fn format(self) -> Format {
        match self {
            Self::Formants | Self::Trajectory | Self::Gestures => Format::Table,
            Self::GestureTiers => Format::TextGrid,
            Self::PraatFormants => Format::PraatFormant,
            Self::Report => Format::Page,
        }
    }

    /// The job that gives it, if it is a table.
    fn job(self) -> Option<Job> {
        match self {
            Self::Formants => Some(Job::Formants),
            Self::Trajectory => Some(Job::Invert),
            Self::Gestures => Some(Job::Gestures),
            Self::PraatFormants | Self::GestureTiers | Self::Report => None,
        }
    }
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
        let names_folder = |path: &Path| path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
        let named = self.output.as_deref().filter(|path| !names_folder(path));
        let one_file = named.filter(|path| many && has_ending(path, &[product.format().ending()]));
        if let Some((table, job)) = one_file.zip(product.job()) {
            return self.run_study(engine, (product, job), table, (codebook, force));
        }
        let folder = self.output.as_deref().filter(|_| many || named.is_none());
        if many && (one_file.is_some() || folder.is_none_or(Path::is_file)) {
            return Err(Failure::Usage(
                "several inputs, or a folder, need -o with a folder for their outputs, or one table that ends in .csv"
                    .into(),
            ));
        }
        check_ending(named, product.format())?;
        let (inputs, mut errors) = self.list(engine)?;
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

    fn list(&self, engine: &Engine) -> Outcome<(Vec<Input>, Vec<Error>)> {
        engine.passed_over(&self.inputs).iter().for_each(|(folder, note)| say_note(Some(folder), note));
        engine.list(&self.inputs).map_err(usage)
    }

    /// Writes one table for all the inputs that do not fail.
    fn run_study(
        &self,
        engine: &Engine,
        (product, job): (Product, Job),
        table: &Path,
        (codebook, force): (Option<&Path>, bool),
    ) -> Outcome {
        if self.resume {
            return Err(Failure::Usage("one table is written whole or not at all; give --resume a folder".into()));
        }
        let (mut inputs, mut errors) = self.list(engine)?;
        let (guard, files) = guard(engine, &inputs, product, codebook, force);
        let guard = guard.recording_beside(table, product.command(), settings(engine, &inputs, product));
        let (origin, total) = (Origin::new(&self.inputs[0], &files.concat()), inputs.len() + errors.len());
        let (progress, teller, mut has_header) = (progress_bar(inputs.len()), Teller::default(), false);
        let written = guard.claim(table, Some(&origin))?.write(|out| {
            engine.study(job, &mut inputs, |event| {
                match event {
                    StudyEvent::Rows(rows) if std::mem::replace(&mut has_header, true) => return rows.append_csv(out),
                    StudyEvent::Rows(rows) => return rows.write_csv(out),
                    StudyEvent::Done(input, notes) => progress.suspend(|| teller.tell(input.place(), &notes)),
                    StudyEvent::Failed(error) => errors.push(error),
                }
                progress.inc(1);
                Ok(())
            })?;
            ensure!(has_header, "not written, since every input failed");
            Ok(())
        });
        progress.finish_and_clear();
        teller.finish();
        let outcome = conclude(&errors);
        written.and_then(|()| guard.finish())?;
        if outcome.is_err() {
            say(format_args!("{} of {total} inputs failed; the table has the others", errors.len()));
        }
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
        let ((guard, files), settings) =
            (guard(engine, &inputs, product, codebook, force), settings(engine, &inputs, product));
        let (command, ending) = (product.command(), product.format().ending());
        let guard = match (folder, &self.output) {
            (Some(folder), _) => guard.recording_in(folder, command, settings),
            (None, Some(file)) => guard.recording_beside(file, command, settings),
            (None, None) => guard,
        };

        let tasks = inputs.into_par_iter().zip(&files).map(|(input, files)| {
            let output = folder
                .map(|folder| folder.join(with_ending(input.name(), &format!(".{ending}"))))
                .or(self.output.clone());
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

/// A guard that knows all that a job reads, and the files that each input's result depends on.
fn guard(
    engine: &Engine,
    inputs: &[Input],
    product: Product,
    codebook: Option<&Path>,
    force: bool,
) -> (Guard, Vec<Vec<PathBuf>>) {
    let files: Vec<_> = inputs.par_iter().map(|input| engine.files_of(input, product == Product::Report)).collect();
    let own = files.iter().flatten().map(PathBuf::as_path);
    (Guard::new(own.chain(codebook).chain(engine.options().spectral_cue.as_deref()), force), files)
}

fn settings(engine: &Engine, inputs: &[Input], product: Product) -> serde_json::Value {
    let inverts = !matches!(product, Product::Formants | Product::PraatFormants);
    let checksums = if inverts { engine.inverter().checksums() } else { json!(null) };
    json!({"options": engine.options(), "checksums": checksums, "corpus_alphabet": inputs.first().map(|input| input.alphabet)})
}

/// The tasks of each speaker that the engine can tell. Any input may add to any speaker's norms.
fn by_speaker<'a>(engine: &Engine, tasks: &'a mut [Task]) -> impl Iterator<Item = Vec<&'a mut Task>> + use<'a> {
    let mut speakers: BTreeMap<String, Vec<&mut Task>> = BTreeMap::new();
    for task in tasks {
        let all = engine.options().normalise.then(String::new);
        if let Some(speaker) = all.or_else(|| engine.speaker_of(&task.input).ok()?) {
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
