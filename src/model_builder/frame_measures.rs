//! What was measured beside the contours: formants, and the lips from the front.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::contours::frame_label;
use crate::Result;
use crate::acoustics::FORMANTS;
use crate::formats::table::Table;

/// The columns that hold F1 to F4.
pub const FORMANT_COLUMNS: [&str; FORMANTS] = ["f1_hz", "f2_hz", "f3_hz", "f4_hz"];

/// One frame's measures. An unknown value is NaN.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FrameMeasure {
    /// F1 to F4.
    pub formant_hz: [f32; FORMANTS],
    /// Whether the frame is marked as a vowel.
    pub is_vowel: bool,
    /// The opening's width, seen from the front.
    pub lip_width_mm: f64,
    /// The opening's area, seen from the front.
    pub lip_area_mm2: f64,
}

impl Default for FrameMeasure {
    fn default() -> Self {
        Self { formant_hz: [f32::NAN; FORMANTS], is_vowel: false, lip_width_mm: f64::NAN, lip_area_mm2: f64::NAN }
    }
}

fn optional_column(table: &Table, name: &str, range: RangeInclusive<f64>) -> Result<Vec<f64>> {
    table.has_exactly(name, &[])?;
    let problem = format!("outside {} to {}; check the unit, or leave it empty", range.start(), range.end());
    table.optional_numbers(name, |value| value == 0.0 || range.contains(&value), &problem)
}

impl FrameMeasure {
    /// The measures on each row of a table. Trackers write 0 for a formant that they did not find.
    pub fn rows(table: &Table) -> Result<Vec<Self>> {
        let formants = FORMANT_COLUMNS.iter().map(|name| optional_column(table, name, 50.0..=10_000.0));
        let formants = formants.collect::<Result<Vec<_>>>()?;
        let widths = optional_column(table, "lip_width_mm", 0.0..=150.0)?;
        let areas = optional_column(table, "lip_area_mm2", 0.0..=5_000.0)?;
        let marks = if table.has_exactly("is_vowel", &[])? { table.texts("is_vowel")? } else { vec![""; table.len()] };
        let measure = |row: usize| {
            let is_vowel = match frame_label(marks[row]).to_lowercase().as_str() {
                "1" | "true" | "yes" => true,
                "0" | "false" | "no" | "" | "na" | "nan" => false,
                _ => return Err(table.cell_error(row, "is_vowel", "write 1 for a vowel and 0 otherwise")),
            };
            let known = |hz: f64| if hz > 0.0 { hz as f32 } else { f32::NAN };
            let formant_hz = std::array::from_fn(|formant| known(formants[formant][row]));
            Ok(Self { formant_hz, is_vowel, lip_width_mm: widths[row], lip_area_mm2: areas[row] })
        };
        (0..table.len()).map(measure).collect()
    }

    /// Whether any formant is known.
    pub fn has_formants(&self) -> bool {
        self.formant_hz.iter().any(|hz| *hz > 0.0)
    }
}

/// One speaker's measures, by frame.
#[derive(Debug, Clone, Default)]
pub struct FrameMeasures(HashMap<String, FrameMeasure>);

impl FrameMeasures {
    /// The measures' file beside a contour file, `<stem>.measures.csv`, if there is one.
    pub fn beside(contours: &Path) -> Option<PathBuf> {
        Some(contours.with_extension("measures.csv")).filter(|path| path.is_file())
    }

    /// Reads a table with a `frame` column. If it has a `speaker` column, other speakers' rows are passed over.
    pub fn from_table(table: &Table, speaker: Option<&str>) -> Result<Self> {
        let known = || FORMANT_COLUMNS.into_iter().chain(["lip_width_mm", "lip_area_mm2"]);
        if !known().any(|name| table.has(name)) {
            return Err(table.error(format!("no measures; add any of {}", known().collect::<Vec<_>>().join(", "))));
        }
        let speakers = if speaker.is_some() && table.has("speaker") { table.texts("speaker")? } else { Vec::new() };
        let mut measures = HashMap::new();
        for (row, (label, measure)) in table.texts("frame")?.into_iter().zip(FrameMeasure::rows(table)?).enumerate() {
            let wanted = speakers.get(row).is_none_or(|name| Some(*name) == speaker);
            if wanted && measures.insert(frame_label(label), measure).is_some() {
                return Err(table.cell_error(row, "frame", "this frame has a row already; keep one"));
            }
        }
        Ok(Self(measures))
    }

    /// A frame's measures, which are all unknown if it has no row.
    pub fn of(&self, label: &str) -> FrameMeasure {
        self.0.get(&frame_label(label)).copied().unwrap_or_default()
    }

    pub(super) fn misses_all<'a>(&self, mut labels: impl Iterator<Item = &'a String>) -> bool {
        !self.0.is_empty() && !labels.any(|label| self.0.contains_key(label))
    }
}
