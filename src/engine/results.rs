//! What an engine gives for one input.

use std::collections::HashSet;
use std::io::Write;

use crate::export::{Columns, Extras, Rows, Sheet, SpeechSheet, Together, TokenSheet};
use crate::{Error, Note, Result, Speech, Trajectory};

/// The measurements of each of an input's speakers, and their trajectories if it was inverted.
#[derive(Debug, Clone)]
pub struct Results {
    /// At least one.
    speakers: Vec<(Speech, Option<Trajectory>)>,
    rows: Rows,
    extras: Extras,
}

impl Results {
    pub(super) fn new(speakers: Vec<(Speech, Option<Trajectory>)>, rows: Rows, extras: Extras) -> Result<Self> {
        let results = Self { speakers, rows, extras };
        results.try_sheet()?;
        Ok(results)
    }

    fn try_sheet(&self) -> Result<Box<dyn Sheet + '_>> {
        let mut sheets: Vec<(Box<dyn Sheet>, Vec<f64>)> = Vec::new();
        for (speech, trajectory) in self.speakers() {
            sheets.push(match (speech, trajectory) {
                (Speech::Tokens(tokens), Some(trajectory)) => {
                    (Box::new(TokenSheet::new(tokens, trajectory, self.extras)?), tokens.lines.clone())
                }
                (Speech::Tokens(_), None) => {
                    return Err(Error::invalid("tokens have a table only once they are inverted"));
                }
                (Speech::Running(utterance), trajectory) => {
                    let sheet = SpeechSheet::new(utterance, trajectory).with(&self.rows, self.extras)?;
                    let keys = sheet.keys();
                    (Box::new(sheet), keys)
                }
            });
        }
        Ok(Together::boxed(sheets))
    }

    /// The table, for taking a few rows at a time.
    pub fn sheet(&self) -> Box<dyn Sheet + '_> {
        self.try_sheet().expect("the same sheet was made with the results")
    }

    /// The whole table, by column.
    pub fn columns(&self) -> Columns {
        self.sheet().columns()
    }

    /// Writes the table as CSV.
    pub fn write_csv(&self, out: &mut dyn Write) -> Result<()> {
        self.sheet().write_csv(out)
    }

    /// Each speaker's measurements and inversion. Where there are several, each has only the frames around their own
    /// turns, and [`Tracks::time_s`](crate::Tracks::time_s) gives their times.
    pub fn speakers(&self) -> impl ExactSizeIterator<Item = (&Speech, Option<&Trajectory>)> {
        self.speakers.iter().map(|(speech, trajectory)| (speech, trajectory.as_ref()))
    }

    fn main_speaker(&self) -> (&Speech, Option<&Trajectory>) {
        self.speakers().max_by_key(|(speech, _)| speech.amount()).expect("there is a speaker")
    }

    /// The measurements of the speaker who says most.
    pub fn speech(&self) -> &Speech {
        self.main_speaker().0
    }

    /// Their inversion.
    pub fn trajectory(&self) -> Option<&Trajectory> {
        self.main_speaker().1
    }

    /// What the user should hear about, each thing once.
    pub fn notes(&self) -> impl Iterator<Item = &Note> {
        let all = self.speakers().flat_map(|(speech, trajectory)| {
            speech.notes().iter().chain(trajectory.into_iter().flat_map(Trajectory::notes))
        });
        let mut said = HashSet::new();
        all.filter(move |note| said.insert(note.to_string()))
    }
}
