//! What an engine gives for one input.

use std::collections::HashSet;
use std::io::Write;

use crate::error::ensure;
use crate::export::{
    Columns, Extras, GestureSheet, Norms, Rows, Sheet, SpeechSheet, Together, TokenSheet, write_gesture_tiers,
};
use crate::gestures::Gesture;
use crate::{Error, Note, Result, Speech, Trajectory};

pub(super) type Keyed<'a> = (Box<dyn Sheet + 'a>, Vec<f64>);

/// The measurements of each of an input's speakers, and their trajectories if it was inverted.
#[derive(Debug, Clone)]
pub struct Results {
    /// At least one.
    speakers: Vec<(Speech, Option<Trajectory>)>,
    rows: Rows,
    extras: Extras,
    /// Each speaker's, or none.
    pub(super) norms: Vec<Norms>,
    /// Each speaker's, where the table is one of gestures.
    pub(super) gestures: Vec<Vec<Gesture>>,
}

impl Results {
    pub(super) fn new(speakers: Vec<(Speech, Option<Trajectory>)>, rows: Rows, extras: Extras) -> Result<Self> {
        let results = Self { speakers, rows, extras, norms: Vec::new(), gestures: Vec::new() };
        results.sheets()?;
        Ok(results)
    }

    /// Each speaker's sheet, with the keys by which their rows are put in order.
    pub(super) fn sheets(&self) -> Result<Vec<Keyed<'_>>> {
        let mut sheets: Vec<Keyed> = Vec::new();
        for sheet in self.gesture_sheets() {
            let keys = sheet.gestures.iter().map(|gesture| gesture.maximum_s).collect();
            sheets.push((Box::new(sheet), keys));
        }
        for (index, (speech, trajectory)) in self.speakers().enumerate().skip(sheets.len()) {
            let norms = self.norms.get(index);
            sheets.push(match (speech, trajectory) {
                (Speech::Tokens(tokens), Some(trajectory)) => (
                    Box::new(TokenSheet::new(tokens, trajectory, self.extras)?.normalised(norms)),
                    tokens.lines.clone(),
                ),
                (Speech::Tokens(_), None) => {
                    return Err(Error::invalid("tokens have a table only once they are inverted"));
                }
                (Speech::Running(utterance), trajectory) => {
                    let sheet =
                        SpeechSheet::new(utterance, trajectory).with(&self.rows, self.extras)?.normalised(norms);
                    let keys = sheet.keys();
                    (Box::new(sheet), keys)
                }
            });
        }
        Ok(sheets)
    }

    fn gesture_sheets(&self) -> impl Iterator<Item = GestureSheet<'_>> {
        self.speakers().zip(&self.gestures).filter_map(|((speech, _), gestures)| match speech {
            Speech::Running(utterance) => Some(GestureSheet { utterance, gestures }),
            Speech::Tokens(_) => None,
        })
    }

    /// Each speaker's gestures, from [`Engine::gestures`](super::Engine::gestures).
    pub fn gestures(&self) -> &[Vec<Gesture>] {
        &self.gestures
    }

    /// Writes those as a Praat TextGrid.
    pub fn write_textgrid(&self, out: &mut dyn Write) -> Result<()> {
        ensure!(!self.gestures.is_empty(), "only gestures make a TextGrid");
        write_gesture_tiers(&self.gesture_sheets().collect::<Vec<_>>(), out)
    }

    /// The table, for taking a few rows at a time.
    pub fn sheet(&self) -> Box<dyn Sheet + '_> {
        Together::boxed(self.sheets().expect("the same sheets were made with the results"))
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
