//! The output table, and its CSV form.

use serde::{Deserialize, Serialize};

/// Named columns of equal length.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Columns {
    columns: Vec<Column>,
}

/// One column of the output.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// The header, which ends in the unit.
    pub name: String,
    /// One value a row.
    pub values: Values,
}

/// The cells of a column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Values {
    /// Measurements.
    Numbers {
        /// NaN where unknown.
        values: Vec<f64>,
        /// How many digits are written after the point.
        decimals: u8,
    },
    /// Labels.
    Texts(Vec<String>),
}

impl Columns {
    /// Adds a column of numbers. One that is not finite is written as an empty cell.
    pub fn push_numbers(&mut self, name: impl Into<String>, values: Vec<f64>, decimals: u8) {
        self.columns.push(Column { name: name.into(), values: Values::Numbers { values, decimals } });
    }

    /// Adds a column of text.
    pub fn push_texts(&mut self, name: impl Into<String>, texts: Vec<String>) {
        self.columns.push(Column { name: name.into(), values: Values::Texts(texts) });
    }

    /// The number of rows. A column shorter than the others ends in empty cells.
    pub fn len(&self) -> usize {
        let lengths = self.iter().map(|column| match &column.values {
            Values::Numbers { values, .. } => values.len(),
            Values::Texts(texts) => texts.len(),
        });
        lengths.max().unwrap_or(0)
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The column names, in order.
    pub fn names(&self) -> Vec<&str> {
        self.iter().map(|column| column.name.as_str()).collect()
    }

    /// The numeric column with this name.
    pub fn numbers(&self, name: &str) -> Option<&[f64]> {
        self.iter().find_map(|column| match &column.values {
            Values::Numbers { values, .. } if column.name == name => Some(values.as_slice()),
            _ => None,
        })
    }

    /// The columns, in order.
    pub fn iter(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter()
    }

    /// Starts with the columns `file` and `speaker`, in place of a `speaker` of its own.
    pub(crate) fn filed(mut self, file: &str, speaker: &str) -> Self {
        let count = self.len();
        self.columns.retain(|column| column.name != "speaker");
        self.columns.iter_mut().filter(|column| column.name == "file").for_each(|own| own.name = "input_file".into());
        let first = [("file", file), ("speaker", speaker)];
        let column =
            |(name, text): (&str, &str)| Column { name: name.into(), values: Values::Texts(vec![text.into(); count]) };
        self.columns.splice(..0, first.map(column));
        self
    }

    /// Takes in the columns of another table that it lacks, each after the one that it follows there.
    pub(crate) fn unite(&mut self, other: Self) {
        let mut place = 0;
        for column in other.columns {
            let known = self.columns.iter().position(|own| own.name == column.name);
            place = known.unwrap_or(place) + 1;
            if known.is_none() {
                self.columns.insert(place - 1, column);
            }
        }
    }

    /// With the columns of `header`, in its order. One that it lacks is empty, or zero if it holds numbers.
    pub(crate) fn aligned(mut self, header: &Self) -> Self {
        let count = self.len();
        self.columns.reverse();
        let column = |Column { name, values }: &Column| {
            let own = self.columns.iter().rposition(|own| own.name == *name).map(|at| self.columns.remove(at));
            own.unwrap_or_else(|| {
                let values = match values {
                    Values::Numbers { .. } => Values::Numbers { values: vec![0.0; count], decimals: 0 },
                    Values::Texts(_) => Values::Texts(vec![String::new(); count]),
                };
                Column { name: name.clone(), values }
            })
        };
        Self { columns: header.iter().map(column).collect() }
    }

    /// The rows of tables that have the same columns, one table after another.
    pub fn joined(parts: &[Self]) -> Option<Self> {
        let kinds = |part: &'_ Self| -> Vec<_> {
            part.iter().map(|column| (column.name.clone(), std::mem::discriminant(&column.values))).collect()
        };
        let (first, order) = (kinds(parts.first()?), (0..parts.len()).flat_map(|at| vec![at; parts[at].len()]));
        parts.iter().all(|part| kinds(part) == first).then(|| Self::interleaved(parts, order))
    }

    /// The rows of tables that have the same columns, each taken in turn from the table that `order` names. A table
    /// that it never names may be empty.
    pub(crate) fn interleaved(parts: &[Self], order: impl Iterator<Item = usize>) -> Self {
        let mut taken = vec![0; parts.len()];
        let mut next = |part: usize| {
            taken[part] += 1;
            (part, taken[part] - 1)
        };
        let places: Vec<(usize, usize)> = order.map(&mut next).collect();
        let first = places.first().map_or(0, |(part, _)| *part);
        let column = |(index, Column { name, values }): (usize, &Column)| {
            let cells = places.iter().map(|(part, row)| (&parts[*part].columns[index].values, *row));
            let mut values = match values {
                Values::Numbers { .. } => Values::Numbers { values: Vec::with_capacity(places.len()), decimals: 0 },
                Values::Texts(_) => Values::Texts(Vec::with_capacity(places.len())),
            };
            for (from, row) in cells {
                match (&mut values, from) {
                    (Values::Numbers { values, decimals }, Values::Numbers { values: from, decimals: needed }) => {
                        values.push(from[row]);
                        *decimals = (*decimals).max(*needed);
                    }
                    (Values::Texts(texts), Values::Texts(from)) => texts.push(from[row].clone()),
                    _ => unreachable!("the tables have the same columns"),
                }
            }
            Column { name: name.clone(), values }
        };
        Self { columns: parts[first].columns.iter().enumerate().map(column).collect() }
    }

    /// Appends the CSV header line.
    pub fn write_header(&self, out: &mut Vec<u8>) {
        self.write_line(out, |column, out| write_text(&column.name, out));
    }

    /// Appends one CSV line a row.
    pub fn write_rows(&self, out: &mut Vec<u8>) {
        for row in 0..self.len() {
            self.write_line(out, |column, out| match &column.values {
                Values::Numbers { values, decimals } => {
                    write_number(*values.get(row).unwrap_or(&f64::NAN), *decimals, out)
                }
                Values::Texts(texts) => write_text(texts.get(row).map_or("", String::as_str), out),
            });
        }
    }

    fn write_line(&self, out: &mut Vec<u8>, write_cell: impl Fn(&Column, &mut Vec<u8>)) {
        let start = out.len();
        for (index, column) in self.columns.iter().enumerate() {
            if index > 0 {
                out.push(b',');
            }
            write_cell(column, out);
        }
        // Readers skip a blank line, which would lose the row.
        if out.len() == start {
            out.extend_from_slice(b"\"\"");
        }
        out.push(b'\n');
    }
}

const POWERS_OF_TEN: [f64; 13] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12];
/// Below this, a double holds every integer and half.
const MAX_SCALED: f64 = 1e15;
/// Room for a sign, a point and the digits of [`MAX_SCALED`].
const NUMBER_BYTES: usize = 24;

fn write_number(value: f64, decimals: u8, out: &mut Vec<u8>) {
    let decimals = usize::from(decimals).min(POWERS_OF_TEN.len() - 1);
    let scaled = value.abs() * POWERS_OF_TEN[decimals];
    if scaled < MAX_SCALED {
        let mut rest = (scaled + 0.5) as i64 as u64;
        let sign_bytes = usize::from(value < 0.0 && rest > 0);
        let digits = (rest.checked_ilog10().unwrap_or(0) as usize).max(decimals) + 1;
        let length = sign_bytes + digits + usize::from(decimals > 0);
        // Appending a fixed size and cutting it back is faster than a copy of variable size.
        let start = out.len();
        out.extend_from_slice(&[b'-'; NUMBER_BYTES]);
        out.truncate(start + length);
        for (place, byte) in out[start + sign_bytes..].iter_mut().rev().enumerate() {
            if place == decimals && decimals > 0 {
                *byte = b'.';
            } else {
                *byte = b'0' + (rest % 10) as u8;
                rest /= 10;
            }
        }
    } else if value.is_finite() {
        out.extend_from_slice(format!("{value:.decimals$}").as_bytes());
    }
}

fn write_text(text: &str, out: &mut Vec<u8>) {
    let guard = if is_formula(text) { "'" } else { "" };
    if text.contains([',', ';', '"', '\t', '\n', '\r']) {
        out.extend_from_slice(format!("\"{guard}{}\"", text.replace('"', "\"\"")).as_bytes());
    } else {
        out.extend_from_slice(guard.as_bytes());
        out.extend_from_slice(text.as_bytes());
    }
}

/// Whether a spreadsheet would compute something from this text. It takes `-ing` for the negative of a name. Numbers,
/// and labels such as `@`, `@U` and `=`, stay as they are.
fn is_formula(text: &str) -> bool {
    let text = text.trim_start();
    text.strip_prefix(['=', '+', '-', '@']).is_some_and(|rest| {
        let operates = !text.starts_with('@') || rest.contains(['(', '|', '!', '[', '=', '+', '-', '*', '/', '^', '&']);
        let is_number = !text.starts_with('=') && text.replace(',', ".").parse::<f64>().is_ok_and(f64::is_finite);
        operates && !is_number && rest.contains(char::is_alphanumeric)
    })
}
