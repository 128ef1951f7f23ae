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
        let (frames, sensors_mm) = (formant_table::frames(table, &mut notes)?, sensors::columns(table)?);
        let is_sensor = |name: &str| name.ends_with("_x_mm") || name.ends_with("_y_mm");
        let is_measure =
            |name: &str| matches!(name.as_bytes(), b"level_db" | [b'f' | b'b', b'0'..=b'4', b'_', b'h', b'z']);
        let carried = table.names().iter().filter(|name| !is_measure(name) && !is_sensor(name) && !name.is_empty());
        let carried = carried
            .filter_map(|name| Some((name.clone(), table.texts(name).ok()?.into_iter().map(Into::into).collect())));
        Ok(Self { frames, sensors_mm, carried: carried.collect(), notes, lines: table.lines() })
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
