//! Tables that hold several speakers.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::Table;
use crate::Result;

/// The most speakers in one table.
pub const MAX_SPEAKERS: usize = 10_000;

/// What is left of a speaker's name without the differences that typing makes: case, accents' encoding and spacing.
pub(crate) fn speaker_key(name: &str) -> String {
    name.split([' ', '_', '\u{a0}'])
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
        .to_lowercase()
        .nfc()
        .collect()
}

/// One speaker's part of a table.
pub(crate) struct SpeakersRows<T> {
    /// None in a table of one speaker.
    pub name: Option<String>,
    /// Where its rows stand in the file.
    pub lines: Vec<f64>,
    pub read: T,
}

impl Table {
    /// What `read` makes of each speaker's rows, or of the whole of a table that has one.
    pub(crate) fn each_speaker<T>(&self, read: impl Fn(&Self) -> Result<T>) -> Result<Vec<SpeakersRows<T>>> {
        let part = |name, table: &Self| Ok(SpeakersRows { name, lines: table.lines(), read: read(table)? });
        match self.speakers()? {
            speakers if speakers.is_empty() => Ok(vec![part(None, self)?]),
            speakers => {
                speakers.into_iter().map(|(name, rows)| part(Some(name.to_owned()), &self.with_rows(&rows))).collect()
            }
        }
    }

    /// Refuses a table of several files' rows, since each file has a clock of its own.
    pub(crate) fn check_one_clock(&self) -> Result<()> {
        let files = if self.has("file") && self.has("time_s") { self.texts("file")? } else { Vec::new() };
        match files.iter().position(|file| *file != files[0]) {
            Some(row) => {
                Err(self.cell_error(row, "file", "starts another recording, on its own clock; give one file's rows"))
            }
            None => Ok(()),
        }
    }

    /// The line of each row, as a key by which rows are put back in order.
    pub(crate) fn lines(&self) -> Vec<f64> {
        self.lines.iter().copied().map(f64::from).collect()
    }

    /// Each speaker's name and rows, in order of appearance, if a `speaker` column names several. Otherwise none.
    fn speakers(&self) -> Result<Vec<(&str, Vec<usize>)>> {
        let names = if self.has("speaker") { self.texts("speaker")? } else { Vec::new() };
        let (mut speakers, mut known) = (Vec::<(&str, Vec<usize>)>::new(), HashMap::new());
        for (row, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            let speaker = *known.entry(speaker_key(name)).or_insert(speakers.len());
            speakers.extend((speaker == speakers.len()).then(|| (*name, Vec::new())));
            speakers[speaker].1.push(row);
            if speaker == MAX_SPEAKERS {
                return Err(self.cell_error(row, "speaker", &format!("is past the limit of {MAX_SPEAKERS} speakers")));
            }
        }
        if speakers.len() < 2 {
            return Ok(Vec::new());
        }
        if let Some(row) = names.iter().position(|name| name.is_empty()) {
            return Err(self.cell_error(row, "speaker", "is empty; name each row's speaker"));
        }
        Ok(speakers)
    }

    pub(crate) fn with_rows(&self, rows: &[usize]) -> Self {
        let (mut table, width) = (Self::with_names(self.names.clone(), self.separator), self.names.len());
        for row in rows {
            table.push_cells((row * width..(row + 1) * width).map(|index| self.cell(index)), self.lines[*row]);
        }
        Self { path: self.path.clone(), decimal_mark: self.decimal_mark().into(), ..table }
    }
}
