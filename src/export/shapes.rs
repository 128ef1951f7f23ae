//! Tables of shapes, in and out.

use std::ops::Range;

use super::{Extras, Sheet, Together, within};
use crate::acoustics::FORMANTS;
use crate::formats::columns::Columns;
use crate::formats::shapes::{Shapes, parameter_columns};
use crate::formats::table::{SpeakersRows, Table};
use crate::model::positions::{self, positions_mm};
use crate::model::{Region, Tract};
use crate::{Family, Model, Note, Result};

pub(super) fn push<T>(
    columns: &mut Columns,
    name: impl Into<String>,
    items: &[T],
    decimals: u8,
    value: impl Fn(&T) -> f32,
) {
    columns.push_numbers(name, items.iter().map(|item| f64::from(value(item))).collect(), decimals);
}

/// `<prefix>1_hz` to `<prefix>4_hz`.
pub(super) fn push_formants<T>(
    columns: &mut Columns,
    prefix: &str,
    items: &[T],
    values: impl Fn(&T) -> [f32; FORMANTS],
) {
    for formant in 0..FORMANTS {
        push(columns, format!("{prefix}{}_hz", formant + 1), items, 1, |item| values(item)[formant]);
    }
}

/// The parameters, the sensors and the tract variables.
pub(super) fn push_shapes(columns: &mut Columns, tract: &Tract, shapes: &[f32]) {
    let rows: Vec<&[f32]> = shapes.chunks(tract.parameter_count()).collect();
    for (index, name) in parameter_columns(tract.model()).enumerate() {
        push(columns, name, &rows, 3, |shape| shape[index]);
    }
    let rows = positions_mm(tract, shapes);
    positions::names(tract.model())
        .for_each(|(index, name)| push(columns, format!("{name}_mm"), &rows, 2, |row| row[index]));
}

/// The optional columns that depend on the shapes alone.
pub(super) fn push_geometry(columns: &mut Columns, tract: &Tract, shapes: &[f32], extras: Extras) {
    if extras.areas {
        push_areas(columns, tract, shapes);
    }
    if extras.contours {
        push_contours(columns, tract, shapes);
    }
}

/// The tongue from its root to its tip, and the wall from the pharynx to the incisor.
fn push_contours(columns: &mut Columns, tract: &Tract, shapes: &[f32]) {
    let contours = tract.contours(shapes);
    for (part, last) in [("tongue", Region::Alveolar), ("wall", Region::Dental)] {
        for (number, line) in (1..).zip(tract.lines_in(Region::Pharynx, last)) {
            for (axis, name) in ["x", "y"].into_iter().enumerate() {
                push(columns, format!("{part}_{number}_{name}_mm"), &contours, 2, |shape| {
                    if last.is_tongue() { shape.inner_mm[line][axis] } else { shape.outer_mm[line][axis] }
                });
            }
        }
    }
}

fn push_areas(columns: &mut Columns, tract: &Tract, shapes: &[f32]) {
    let tubes = tract.area_functions(shapes);
    for section in 0..tract.section_count() {
        push(columns, format!("area_{}_cm2", section + 1), &tubes, 4, |tube| tube.area_cm2[section]);
    }
    for section in 0..tract.section_count() {
        push(columns, format!("length_{}_cm", section + 1), &tubes, 4, |tube| tube.length_cm[section]);
    }
}

/// Shapes with their formants, bandwidths, sensors and tract variables.
pub struct ShapeSheet<'a> {
    /// The shapes, with their tract.
    pub shapes: &'a Shapes,
    /// Which optional columns to add. Velocities are left out.
    pub extras: Extras,
}

impl Sheet for ShapeSheet<'_> {
    fn row_count(&self) -> usize {
        self.shapes.values.len() / self.shapes.tract.parameter_count()
    }

    fn block(&self, rows: Range<usize>) -> Columns {
        let (Shapes { tract, values, time_s, .. }, rows) = (self.shapes, within(rows, self.row_count()));
        let count = tract.parameter_count();
        let (mut columns, shapes) = (Columns::default(), &values[rows.start * count..rows.end * count]);
        if let Some(time_s) = time_s {
            columns.push_numbers("time_s", time_s[rows].to_vec(), 6);
        }
        let formants = tract.formants(shapes);
        push_formants(&mut columns, "f", &formants, |formants| formants.frequency_hz);
        push_formants(&mut columns, "b", &formants, |formants| formants.bandwidth_hz);
        push_shapes(&mut columns, tract, shapes);
        push_geometry(&mut columns, tract, shapes, self.extras);
        columns
    }
}

/// One speaker's shapes, which end with that speaker's name if they have one.
struct NamedShapes {
    name: Option<String>,
    shapes: Shapes,
    extras: Extras,
}

impl Sheet for NamedShapes {
    fn row_count(&self) -> usize {
        ShapeSheet { shapes: &self.shapes, extras: self.extras }.row_count()
    }

    fn block(&self, rows: Range<usize>) -> Columns {
        let mut columns = ShapeSheet { shapes: &self.shapes, extras: self.extras }.block(rows);
        self.name.iter().for_each(|name| columns.push_texts("speaker", vec![name.clone(); columns.len()]));
        columns
    }
}

/// The [`ShapeSheet`] of a table, where each of its speakers may have an anatomy of their own; and the notes on its edits.
pub fn forward(table: &Table, model: &Model, extras: Extras) -> Result<(Box<dyn Sheet>, Vec<Note>)> {
    let speakers = table.each_speaker(|table| Shapes::from_table(table, model))?;
    let notes = speakers.iter().flat_map(|speaker| speaker.read.notes().to_vec()).collect();
    let sheet = |SpeakersRows { name, lines, read: shapes }| {
        (Box::new(NamedShapes { name, shapes, extras }) as Box<dyn Sheet>, lines)
    };
    Ok((Together::boxed(speakers.into_iter().map(sheet).collect()), notes))
}

/// The families of shapes that make one sound, a row for each.
pub struct FamilySheet<'a> {
    /// The codebook's.
    pub tract: &'a Tract,
    /// What [`Codebook::families`](crate::Codebook::families) gave.
    pub families: &'a [Family],
    /// Which optional columns to add. Velocities are left out.
    pub extras: Extras,
}

impl Sheet for FamilySheet<'_> {
    fn row_count(&self) -> usize {
        self.families.len()
    }

    fn block(&self, rows: Range<usize>) -> Columns {
        let (mut columns, families) = (Columns::default(), &self.families[within(rows, self.row_count())]);
        let shapes: Vec<f32> = families.iter().flat_map(|family| family.shape.iter().copied()).collect();
        push(&mut columns, "probability", families, 3, |family| family.probability);
        columns.push_texts("gesture", families.iter().map(|family| family.gesture.into()).collect());
        push_formants(&mut columns, "fit_f", &self.tract.formants(&shapes), |formants| formants.frequency_hz);
        push_shapes(&mut columns, self.tract, &shapes);
        push_geometry(&mut columns, self.tract, &shapes, self.extras);
        columns
    }
}
