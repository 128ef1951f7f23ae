//! How a command ends: its output, its messages and its exit status.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{BufWriter, ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use crate::output::{Claim, Guard, Origin};
use crate::{Error, InFile, Note, Setting};

pub enum Failure {
    /// The command line cannot be carried out.
    Usage(String),
    /// An input or an output failed.
    Input(crate::Error),
    /// Some inputs failed, and the user has been told.
    Reported,
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        Self::Input(error)
    }
}

/// One line on standard error. If that is closed there is nobody to tell.
pub fn say(message: impl Display) {
    let _ = writeln!(std::io::stderr(), "artinv: {}", super::pipes::as_typed(message.to_string()));
}

fn flag(setting: Setting) -> String {
    format!("--{}", setting.name().replace('_', "-"))
}

pub fn say_error(error: &Error) {
    say(error.worded(flag));
}

/// Tells the user something about one input, or about them all.
pub fn say_note(input: Option<&Path>, note: &Note) {
    say(format_args!(
        "{}{}",
        input.map_or_else(String::new, |input| format!("{}: ", input.display())),
        note.worded(flag)
    ));
}

/// Tells the notes of many inputs. A corpus has the same labels in file after file, so those notes are told once.
#[derive(Default)]
pub struct Teller(Mutex<(BTreeSet<Option<&'static str>>, BTreeSet<String>)>);

impl Teller {
    pub fn tell<'a>(&self, input: &Path, notes: impl IntoIterator<Item = &'a Note>) {
        let (alphabets, unknown) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for note in notes {
            match note {
                Note::Alphabet(title) => drop(alphabets.insert(*title)),
                Note::UnknownPhones(labels) => unknown.extend(labels.iter().cloned()),
                _ => say_note(Some(input), note),
            }
        }
    }

    pub fn finish(self) {
        let (alphabets, unknown) = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let unknown = (!unknown.is_empty()).then_some(Note::UnknownPhones(unknown));
        alphabets.into_iter().map(Note::Alphabet).chain(unknown).for_each(|note| say_note(None, &note));
    }
}

pub fn usage(error: Error) -> Failure {
    Failure::Usage(error.worded(flag))
}

/// Names each error. Any makes the command fail.
pub fn conclude(errors: &[Error]) -> Outcome {
    errors.iter().for_each(say_error);
    if errors.is_empty() { Ok(()) } else { Err(Failure::Reported) }
}

pub fn exit_status(outcome: Outcome) -> u8 {
    match outcome {
        Ok(()) => 0,
        Err(Failure::Input(error)) if error.io_kind() == Some(ErrorKind::BrokenPipe) => 0,
        Err(Failure::Input(error)) => {
            say_error(&error);
            1
        }
        Err(Failure::Reported) => 1,
        Err(Failure::Usage(message)) => {
            say(message);
            2
        }
    }
}

/// Where an output goes.
pub enum Target<'a> {
    Stdout,
    File(Claim<'a>),
}

impl<'a> Target<'a> {
    /// A file that the guard allows, or else standard output.
    pub fn new(guard: &'a Guard, output: Option<&'a Path>, origin: Option<&'a Origin>) -> crate::Result<Self> {
        output.map_or(Ok(Self::Stdout), |path| guard.claim(path, origin).map(Self::File))
    }

    pub fn write(self, write: impl FnOnce(&mut dyn Write) -> crate::Result<()>) -> crate::Result<()> {
        let Self::File(claim) = self else {
            let mut out = BufWriter::new(std::io::stdout());
            return write(&mut out).and_then(|()| Ok(out.flush()?)).in_file("standard output".as_ref());
        };
        claim.write(write)
    }

    pub fn write_bytes(self, bytes: &[u8]) -> Outcome {
        Ok(self.write(|out| Ok(out.write_all(bytes)?))?)
    }
}

/// Writes an output that the user named outright. `make` runs only if the guard allows it.
pub fn write_named<'a, B: AsRef<[u8]>>(
    output: Option<&Path>,
    inputs: impl IntoIterator<Item = &'a Path>,
    force: bool,
    make: impl FnOnce() -> Outcome<B>,
) -> Outcome {
    Target::new(&Guard::new(inputs, force), output, None)?.write_bytes(make()?.as_ref())
}

/// Refuses, before any work is done, to send a binary file to a terminal.
pub fn require_file_or_pipe(output: Option<&Path>) -> Outcome {
    if output.is_none() && std::io::stdout().is_terminal() {
        return Err(Failure::Usage("the output is a binary file; name it with -o".into()));
    }
    Ok(())
}
