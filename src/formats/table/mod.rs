//! The one reader of formant, shape, sensor and contour tables.
//!
//! A [`Table`] keeps its cells as text, and converts a column when asked for it. So columns that nobody uses may hold
//! anything.

mod layout;
mod names;
mod number;
mod own;
mod speakers;
mod workbook;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::companions::has_ending;
use crate::error::ensure;
pub use crate::input::MAX_FILE_BYTES;
use crate::input::{self, excerpt};
use crate::{Error, InFile, Result};
use layout::Layout;
use number::Cell;
pub use speakers::MAX_SPEAKERS;
pub(crate) use speakers::{SpeakersRows, speaker_key};

/// The most cells in a table: two hours of the widest ordinary output.
pub const MAX_CELLS: usize = 50_000_000;
/// The most rows in a table: a day at 100 rows a second.
pub const MAX_ROWS: usize = 10_000_000;
/// The longest line. The CSV parser takes eight bytes for each cell of a row.
const MAX_LINE_BYTES: usize = 1 << 20;

/// A delimited text table with named columns.
#[derive(Debug, Clone)]
pub struct Table {
    path: Option<PathBuf>,
    names: Vec<String>,
    separator: u8,
    /// Every cell, row by row, with nothing between them.
    cell_text: String,
    /// Where each cell starts in `cell_text`, and where the last one ends.
    cell_bounds: Vec<u32>,
    lines: Vec<u32>,
    decimal_mark: OnceLock<Option<char>>,
}

impl Table {
    /// Reads a file. Every later error about its contents names it.
    pub fn read(path: &Path) -> Result<Self> {
        let read =
            || if own::is_large(path) { own::read(path) } else { Self::parse(&input::bytes(input::open(path)?)?) };
        Ok(Self { path: Some(path.to_owned()), ..read().in_file(path)? })
    }

    /// Reads the contents of a file: text, an Excel workbook, or a Praat Formant file.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        input::check_size(bytes.len() as u64)?;
        ensure!(
            !bytes.starts_with(workbook::OLD_MARKER),
            "this workbook is old or has a password; {}",
            workbook::REMEDY
        );
        ensure!(!bytes.starts_with(b"ooBinaryFile"), "this is a binary Praat file; save it from Praat as a text file");
        if bytes.starts_with(workbook::MARKER) {
            // A workbook's numbers have no separators.
            return Ok(Self { decimal_mark: Some('.').into(), ..Self::from_text(&workbook::text(bytes)?)? });
        }
        let text = input::text(bytes);
        Self::from_text(super::praat::formant_rows(&text)?.as_deref().unwrap_or(&text))
    }

    /// Reads a text file that has no header, under one of these names for its last columns.
    pub(crate) fn read_headless(path: &Path, names: &[String]) -> Result<Self> {
        let bytes = input::bytes(input::open(path)?)?;
        let text = input::text(&bytes);
        let unnamed =
            text.lines().next().unwrap_or_default().trim_end().split('\t').count().saturating_sub(names.len());
        let header: Vec<String> =
            (1..=unnamed).map(|column| format!("column_{column}")).chain(names.iter().cloned()).collect();
        let mut table = Self::from_text(&format!("{}\n{text}", header.join("\t"))).in_file(path)?;
        table.lines.iter_mut().for_each(|line| *line -= 1);
        Ok(Self { path: Some(path.to_owned()), ..table })
    }

    fn with_names(names: Vec<String>, separator: u8) -> Self {
        Self {
            path: None,
            names,
            separator,
            cell_text: String::new(),
            cell_bounds: vec![0],
            lines: Vec::new(),
            decimal_mark: OnceLock::new(),
        }
    }

    fn push_cells<'a>(&mut self, cells: impl Iterator<Item = &'a str>, line: u32) {
        for cell in cells {
            self.cell_text.push_str(cell);
            self.cell_bounds.push(self.cell_text.len() as u32);
        }
        self.lines.push(line);
    }

    fn from_text(text: &str) -> Result<Self> {
        ensure!(!text.trim().is_empty(), "the table is empty; it needs a header row and rows of values");
        ensure!(!text.contains('\0'), "not a table; save it as CSV");
        ensure!(
            text.as_bytes().split(|byte| matches!(byte, b'\n' | b'\r')).all(|line| line.len() <= MAX_LINE_BYTES),
            "a line is longer than the limit of 1 MB; save the table as CSV, one row a line"
        );
        let Layout { separator, names, body_start } = Layout::find(text)
            .ok_or_else(|| Error::invalid("no header row; add a first line that names the columns"))?;
        let mut table = Self::with_names(names, separator);
        let mut rows = layout::rows(&text[body_start..], separator);
        let mut record = csv::StringRecord::new();
        let mut counter = LineCounter { text: text.as_bytes(), byte: 0, line: 1 };
        while rows.read_record(&mut record).map_err(Error::invalid)? {
            let start = body_start + record.position().map_or(0, |position| position.byte() as usize);
            table.push_row(&record, counter.line_of_row(start))?;
        }
        Ok(table)
    }

    fn push_row(&mut self, record: &csv::StringRecord, line: u32) -> Result<()> {
        let (columns, separator) = (self.names.len(), self.separator);
        let cells = || layout::cells(record, separator);
        if cells().all(str::is_empty) {
            return Ok(());
        }
        let swallows_rows =
            |cell: &str| cell.contains(['\n', '\r']) && cell.split(char::from(separator)).count() >= columns;
        ensure!(
            !cells().any(swallows_rows),
            "line {line}: a quotation mark is not closed; write a cell such as \"a as \"\"\"a\""
        );
        if !layout::fits(cells(), columns) {
            // A row that fits may start with #, which is also a phone label.
            if record.as_slice().starts_with('#') {
                return Ok(());
            }
            let found = cells().count();
            let remedy = if found < columns {
                "write NA for an unknown value, or delete the line"
            } else {
                "name every column, use decimal points, and quote text that holds the separator"
            };
            return Err(Error::invalid(format!(
                "line {line} has {found} cells but the header has {columns}; {remedy}"
            )));
        }
        ensure!(
            self.cell_bounds.len() + columns <= MAX_CELLS && self.len() < MAX_ROWS,
            "past the limit of {MAX_ROWS} rows or {MAX_CELLS} cells; split the table into parts"
        );
        self.push_cells(cells().take(columns), line);
        Ok(())
    }

    /// The file that the table came from, if any.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The column names, trimmed and in lower case.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of rows, without the header and empty rows.
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Whether there is only a header.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// The line of the file, from 1, that holds a row.
    pub(crate) fn line(&self, row: usize) -> usize {
        self.lines[row] as usize
    }

    /// A column of finite numbers, with NaN for unknown values.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        self.numbers_at(self.column(name)?)
    }

    /// The same, and all unknown if the table lacks the column. A number that is not valid has this `problem`.
    pub(crate) fn optional_numbers(
        &self,
        name: &str,
        is_valid: impl Fn(f64) -> bool,
        problem: &str,
    ) -> Result<Vec<f64>> {
        let values = if self.has(name) { self.numbers(name)? } else { vec![f64::NAN; self.len()] };
        match values.iter().position(|value| !value.is_nan() && !is_valid(*value)) {
            Some(row) => Err(self.cell_error(row, name, problem)),
            None => Ok(values),
        }
    }

    /// A column of finite numbers, none of them unknown.
    pub fn complete_numbers(&self, name: &str) -> Result<Vec<f64>> {
        let numbers = self.numbers(name)?;
        match numbers.iter().position(|number| number.is_nan()) {
            Some(row) => Err(self.cell_error(row, name, "the value is missing; fill it in or delete the row")),
            None => Ok(numbers),
        }
    }

    /// A column as trimmed text.
    pub fn texts(&self, name: &str) -> Result<Vec<&str>> {
        Ok(self.cells(self.column(name)?).collect())
    }

    /// An error that names the table's file.
    pub(crate) fn error(&self, message: impl ToString) -> Error {
        let cause = Error::invalid(message);
        match &self.path {
            Some(path) => Error::InFile { path: path.clone(), cause: Box::new(cause) },
            None => cause,
        }
    }

    /// An error that names the file, line and column of a cell.
    pub(crate) fn cell_error(&self, row: usize, name: &str, problem: &str) -> Error {
        self.error(format!("line {}, column {}: {problem}", self.line(row), excerpt(name)))
    }

    /// As [`Table::numbers`], by position, for formats whose names repeat.
    pub(crate) fn numbers_at(&self, column: usize) -> Result<Vec<f64>> {
        let convert = |(row, text)| {
            let problem = match Cell::of(text) {
                Cell::Missing => return Ok(f64::NAN),
                Cell::Number(value, _) => return Ok(value),
                Cell::Ambiguous(value, mark) if self.decimal_mark() == Some(mark) => return Ok(value),
                Cell::Ambiguous(..) => {
                    "could have a decimal mark or a thousands separator; save it comma-separated, with decimal points \
                     and no thousands separators"
                }
                Cell::Text => "is not a finite number; correct it, or leave the cell empty if the value is unknown",
            };
            Err(self.cell_error(row, &self.names[column], &format!("'{}' {problem}", excerpt(text))))
        };
        self.cells(column).enumerate().map(convert).collect()
    }

    /// The cells of the column at a position.
    pub(crate) fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        (0..self.len()).map(move |row| self.cell(row * self.names.len() + column))
    }

    fn cell(&self, index: usize) -> &str {
        &self.cell_text[self.cell_bounds[index] as usize..self.cell_bounds[index + 1] as usize]
    }

    fn decimal_mark(&self) -> Option<char> {
        let cells = (0..self.cell_bounds.len() - 1).map(|index| self.cell(index));
        *self.decimal_mark.get_or_init(|| number::decimal_mark(cells, self.separator))
    }
}

/// Counts lines as an editor does, which the CSV parser does not for lone carriage returns and blank lines.
struct LineCounter<'a> {
    text: &'a [u8],
    byte: usize,
    line: u32,
}

impl LineCounter<'_> {
    /// The line of the first text at or after `start`, which never decreases.
    fn line_of_row(&mut self, start: usize) -> u32 {
        while let Some(&byte) = self.text.get(self.byte) {
            match byte {
                b'\r' if self.text.get(self.byte + 1) == Some(&b'\n') => {}
                b'\r' | b'\n' => self.line += 1,
                _ if self.byte >= start => break,
                _ => {}
            }
            self.byte += 1;
        }
        self.line
    }
}

/// Whether a file's name says that it is a table rather than audio.
pub(crate) fn is_table_name(path: &Path) -> bool {
    has_ending(path, &["csv", "tsv", "txt", "tab", "table", "dat", "xlsx", "xlsm", "xls", "ods", "formant"])
}
