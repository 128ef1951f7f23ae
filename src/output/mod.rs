//! Writing results without destroying anything.
//!
//! Every output passes one [`Guard`], and appears whole or not at all.
//!
//! ```
//! use artinv::output::Guard;
//!
//! let recording = "examples/arctic_a0007.wav".as_ref();
//! assert!(Guard::new([], false).claim(recording, None).is_err());
//! ```

mod precious;
mod record;
mod whole;

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::corpus::with_ending;
use crate::error::{Error, InFile, Result, Setting, ensure};
pub(crate) use precious::is_companion_name;
use record::{Entry, Job, Record};
use whole::{Draft, checksum};

/// The record of a folder's outputs.
const RECORD_NAME: &str = "artinv-run.json";

/// What one output is made from.
#[derive(Debug, Clone)]
pub struct Origin {
    input: PathBuf,
    checksums: Vec<Option<String>>,
}

impl Origin {
    /// `input` tells this output's job from others of the same command. The output depends on the contents of `files`.
    pub fn new(input: &Path, files: &[PathBuf]) -> Self {
        Self { input: input.to_owned(), checksums: files.iter().map(|file| checksum(file)).collect() }
    }

    /// Makes each of these outputs depend on all the others' files too.
    pub fn pool<'a>(origins: impl IntoIterator<Item = &'a mut Self>) {
        let origins: Vec<&mut Self> = origins.into_iter().collect();
        let all: Option<String> = origins.iter().flat_map(|origin| origin.checksums.clone()).collect();
        let pooled = all.map(|all| format!("{:016x}", xxhash_rust::xxh3::xxh3_64(all.as_bytes())));
        origins.into_iter().for_each(|origin| origin.checksums.push(pooled.clone()));
    }
}

/// What an earlier run left of an output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// It is missing, or was made from other contents or with other settings.
    Due,
    /// It is what this job would write.
    Finished,
    /// It was finished, and someone has changed it since.
    Edited,
}

/// Decides what a job may replace.
///
/// An input is never replaced. Nor, unless forced, is a read-only file, a companion of a recording, a recording that
/// artinv did not make or, in a folder, anything that the same job did not write.
#[derive(Debug)]
pub struct Guard {
    inputs: HashSet<PathBuf>,
    force: bool,
    record: Option<(Record, Job)>,
    in_folder: bool,
}

/// Leave to write one output.
#[derive(Debug)]
pub struct Claim<'a> {
    guard: &'a Guard,
    path: &'a Path,
    origin: Option<&'a Origin>,
    was_free: bool,
}

fn is_read_only(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.permissions().readonly())
}

impl Guard {
    /// For outputs that the user names outright, from a job that reads `inputs`.
    pub fn new<'a>(inputs: impl IntoIterator<Item = &'a Path>, force: bool) -> Self {
        let inputs = inputs.into_iter().filter_map(|path| path.canonicalize().ok()).collect();
        Self { inputs, force, record: None, in_folder: false }
    }

    /// Keeps a record beside one output, as `<output>.run.json`, unless that is a pipe or a device.
    pub fn recording_beside(self, output: &Path, command: &str, settings: Value) -> Self {
        let is_file = whole::file_to_replace(output).is_ok_and(|file| file.is_some());
        if is_file { self.recording(with_ending(output, ".run.json"), command, settings) } else { self }
    }

    /// For outputs that the job names itself, below a folder. Their record is its `artinv-run.json`.
    pub fn recording_in(self, folder: &Path, command: &str, settings: Value) -> Self {
        Self { in_folder: true, ..self.recording(folder.join(RECORD_NAME), command, settings) }
    }

    fn recording(self, record: PathBuf, command: &str, settings: Value) -> Self {
        let job = Job { version: env!("CARGO_PKG_VERSION").into(), command: command.into(), settings };
        Self { record: Some((Record::open(record), job)), ..self }
    }

    /// The entries that this command wrote for `output` from this input, or from one that has since moved here.
    fn own_history<'a>(&'a self, output: &'a Path, origin: &'a Origin) -> impl Iterator<Item = (&'a Job, &'a Entry)> {
        self.record.iter().flat_map(move |(record, own)| {
            let input = record.relative(&origin.input);
            let has_moved = move |entry: &Entry| {
                matches!((entry.input_checksums.first(), origin.checksums.first()), (Some(Some(old)), Some(Some(new))) if old == new)
                    && !record.has_input(entry)
            };
            record.history(output).filter(move |(job, entry)| job.command == own.command && (entry.input == input || has_moved(entry)))
        })
    }

    /// Whether an output needs making again, by the contents of all that it depends on.
    pub fn state(&self, output: &Path, origin: &Origin) -> State {
        let (Some(found), Some((_, own))) = (checksum(output), &self.record) else { return State::Due };
        let is_current = |(job, entry): (&Job, &Entry)| {
            job == own && entry.input_checksums == origin.checksums && origin.checksums.iter().all(Option::is_some)
        };
        match self.own_history(output, origin).find(|(_, entry)| entry.checksum == found) {
            Some(written) if is_current(written) => State::Finished,
            None if !self.force && self.own_history(output, origin).next().is_some_and(is_current) => State::Edited,
            _ => State::Due,
        }
    }

    /// Asks to write an output. This is quick, and comes before the work.
    pub fn claim<'a>(&'a self, output: &'a Path, origin: Option<&'a Origin>) -> Result<Claim<'a>> {
        let existing = whole::file_to_replace(output).in_file(output)?.and_then(|file| file.canonicalize().ok());
        existing.as_deref().map_or(Ok(()), |real| self.check_replaceable(output, real, origin)).in_file(output)?;
        Ok(Claim { guard: self, path: output, origin, was_free: existing.is_none() })
    }

    fn check_replaceable(&self, output: &Path, real: &Path, origin: Option<&Origin>) -> Result<()> {
        ensure!(!self.inputs.contains(real), "this is an input, and is never replaced; name another output");
        if self.force {
            return Ok(());
        }
        if is_read_only(real) {
            return Err(refusal("read-only"));
        }
        let as_written = || {
            let found = checksum(real)?;
            self.record.as_ref()?.0.history(output).find(|(_, entry)| entry.checksum == found)
        };
        if !self.in_folder {
            let kind = precious::kind(real).or_else(|| precious::kind(output));
            return kind.filter(|_| as_written().is_none()).map_or(Ok(()), |kind| Err(refusal(kind)));
        }
        let own = || origin.into_iter().flat_map(|origin| self.own_history(output, origin));
        match as_written() {
            Some((_, written)) if own().any(|(_, entry)| entry.checksum == written.checksum) => Ok(()),
            Some((job, entry)) => Err(refusal(&format!("what `{}` made from {}", job.command, entry.input))),
            None if own().next().is_some() => Err(refusal("a result that has been edited")),
            None => Err(refusal("a file that this job did not write")),
        }
    }

    /// Brings the record up to date, once the outputs are written.
    pub fn finish(&self) -> Result<()> {
        self.record.as_ref().map_or(Ok(()), |(record, _)| record.close())
    }
}

fn refusal(what: &str) -> Error {
    Error::invalid(format!("this is {what}, and is never replaced unasked"))
        .advise("name another output, or pass {}", Setting::Force)
}

impl Claim<'_> {
    /// Writes the output, whole or not at all. Missing folders are created and symbolic links are followed.
    pub fn write(self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let Self { guard, path, origin, was_free } = self;
        let Some(draft) = Draft::write(path, write).in_file(path)? else { return Ok(()) };
        let (Some((record, job)), Some(origin)) = (&guard.record, origin) else { return draft.publish().in_file(path) };
        let new = draft.checksum.clone();
        let entry = Entry {
            input: record.relative(&origin.input),
            input_checksums: origin.checksums.clone(),
            checksum: new.clone(),
        };
        let still_free =
            || match guard.in_folder && was_free && !guard.force && checksum(path).is_some_and(|found| found != new) {
                true => Err(refusal("what another run has just written")),
                false => Ok(()),
            };
        record.publish(job, path, entry, draft, still_free).in_file(path)
    }

    /// The same, for an output that is ready.
    pub fn write_bytes(self, bytes: &[u8]) -> Result<()> {
        self.write(|out| Ok(out.write_all(bytes)?))
    }
}
