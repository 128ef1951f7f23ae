//! Unrelated vowels, which have formants but no times.

use super::formant_table;
use crate::analysis::Frame;
use crate::formats::sensors;
use crate::formats::table::Table;
use crate::model::Sensors;
use crate::{Note, Result};

/// Unrelated vowels of one speaker, from the rows of a formant table.
#[derive(Debug, Clone)]
pub struct Tokens {
    pub(crate) frames: Vec<Frame>,
    pub(crate) sensors_mm: Option<Vec<Sensors>>,
    /// The columns that are not measurements, such as the vowel, to pass on to the output.
    pub(crate) carried: Vec<(String, Vec<String>)>,
    pub(crate) notes: Vec<Note>,
    /// Where each stands in its table.
    pub(crate) lines: Vec<f64>,
}

impl Tokens {
    /// Takes a table with `f1_hz`, `f2_hz` and `f3_hz`.
    pub fn from_table(table: &Table) -> Result<Self> {
        let mut notes = Vec::new();
        let sensors_mm = sensors::columns(table)?;
        let frames = formant_table::frames(table, sensors_mm.is_none() || table.has("f1_hz"), &mut notes)?;
        let is_sensor = |name: &str| name.ends_with("_x_mm") || name.ends_with("_y_mm");
        let formants = ["f1_hz", "f2_hz", "f3_hz", "f4_hz"].map(|name| table.header_of(name));
        let is_measure = |name: &str| {
            formants.contains(&Some(name))
                || matches!(name.as_bytes(), b"level_db" | [b'f' | b'b', b'0'..=b'4', b'_', b'h', b'z'])
        };
        let mut carried: Vec<(String, Vec<String>)> = Vec::new();
        for (column, name) in table
            .names()
            .iter()
            .enumerate()
            .filter(|(_, name)| !is_measure(name) && !is_sensor(name) && !name.is_empty())
        {
            let repeats = table.names()[..column].iter().filter(|earlier| *earlier == name).count();
            let name = if repeats == 0 { name.clone() } else { format!("{name}_{}", repeats + 1) };
            carried.push((name, table.cells(column).map(Into::into).collect()));
        }
        Ok(Self { frames, sensors_mm, carried, notes, lines: table.lines() })
    }

    /// What the user should hear about the table.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Each token's worth as a measurement of formants.
    pub(crate) fn formant_trust(&self) -> Vec<f32> {
        self.frames.iter().map(|frame| f32::from(frame.has_formants())).collect()
    }
}
