//! A table's shapes, after a user has edited its parameters or its positions in millimetres.
//!
//! Either edit leaves the two at odds. `parameters_id` tells which was changed. Without it, positions that one shape
//! explains are taken to be left over from before the parameters were edited.

use rayon::prelude::*;

use super::shapes::{TRACT_COLUMNS, parameter_columns, read_shapes};
use super::table::Table;
use crate::model::Tract;
use crate::model::positions::{self, Positions, positions_mm};
use crate::{Note, Result};

pub(crate) const PARAMETERS_ID: &str = "parameters_id";
/// A table's rounding moves a position by less than this,
const ROUNDING_MM: f32 = 0.04;
/// and a parameter by less than this.
const ROUNDING_SD: f32 = 0.002;
/// A position that is missed by more than this was not reached. Our own choice.
const MISSED_MM: f32 = 0.25;
const LARGEST_MM: f64 = 1_000.0;

/// A checksum of a row's parameters and [`TRACT_COLUMNS`], as far as a table's decimals hold them.
pub(crate) fn parameters_id(shape: &[f32], [model_id, mouth, pharynx]: [f64; 3]) -> u32 {
    let cells = shape.iter().map(|value| 1e3 * f64::from(*value)).chain([model_id, 1e4 * mouth, 1e4 * pharynx]);
    crc32fast::hash(&cells.flat_map(|cell| (cell.round() as i32).to_le_bytes()).collect::<Vec<u8>>()) % 100_000
}

/// A column of positions.
struct Given {
    index: usize,
    name: String,
    /// NaN asks nothing.
    mm: Vec<f64>,
}

/// What could not be done in a row.
enum Trouble {
    /// These columns were missed, the worst by so much.
    Missed(Vec<usize>, f32),
    /// Its parameters were edited too.
    BothEdited,
}

struct Editor<'a> {
    tract: &'a Tract,
    given: Vec<Given>,
}

impl Editor<'_> {
    /// The columns that a row's shape does not explain. Where two gaps are alike, rounding can move a location far.
    fn differing(&self, row: usize, shape: &[f32], own: &Positions) -> Vec<usize> {
        let differs = |column: usize, from: &Positions| {
            (self.given[column].mm[row] as f32 - from[self.given[column].index]).abs() > ROUNDING_MM
        };
        let mut columns: Vec<usize> = (0..self.given.len()).filter(|column| differs(*column, own)).collect();
        if columns.iter().any(|column| self.is_location(*column)) {
            let around = self.tract.positions_around(shape, ROUNDING_SD);
            columns.retain(|column| {
                let Given { index, mm, .. } = &self.given[*column];
                let is_beyond =
                    |sign: f32| around.iter().all(|near| sign * (mm[row] as f32 - near[*index]) > MISSED_MM);
                !self.is_location(*column) || is_beyond(1.0) || is_beyond(-1.0)
            });
        }
        columns
    }

    fn is_location(&self, column: usize) -> bool {
        self.given[column].name.contains("location")
    }

    fn reach(&self, row: usize, shape: &mut [f32], columns: &[usize]) -> Option<Trouble> {
        let targets_mm: Vec<_> =
            columns.iter().map(|column| (self.given[*column].index, self.given[*column].mm[row] as f32)).collect();
        let misses_mm = self.tract.move_to_positions(shape, &targets_mm);
        let missed = columns.iter().zip(&misses_mm).filter(|(_, mm)| mm.abs() > MISSED_MM);
        let worst_mm = missed.clone().map(|(_, mm)| mm.abs()).reduce(f32::max)?;
        Some(Trouble::Missed(missed.map(|(column, _)| *column).collect(), worst_mm))
    }

    /// `is_unedited` says whether the row's parameters are as they were written, if that is known.
    fn edit(&self, row: usize, shape: &mut [f32], own: &Positions, is_unedited: Option<bool>) -> Option<Trouble> {
        let differing = Some(self.differing(row, shape, own)).filter(|columns| !columns.is_empty())?;
        let known: Vec<usize> = (0..self.given.len())
            .filter(|column| self.given[*column].mm[row].is_finite() && !self.is_location(*column))
            .collect();
        let is_one_shape = || self.reach(row, &mut shape.to_vec(), &known).is_none();
        // Fewer positions than parameters are always one shape's.
        let could_be_left_over = differing.len() > 1 && known.len() > shape.len();
        match is_unedited {
            Some(false) => (!is_one_shape()).then_some(Trouble::BothEdited),
            None if could_be_left_over && (2 * differing.len() > known.len() || is_one_shape()) => None,
            _ => self.reach(row, shape, &differing),
        }
    }

    fn notes(&self, table: &Table, troubles: &[(usize, Trouble)]) -> Vec<Note> {
        let missed = troubles.iter().filter_map(|(row, trouble)| match trouble {
            Trouble::Missed(columns, mm) => Some((*row, columns, *mm)),
            Trouble::BothEdited => None,
        });
        let missed = missed.clone().next().map(|(row, ..)| Note::EditsMissed {
            rows: missed.clone().count(),
            first_line: table.line(row),
            columns: missed
                .clone()
                .flat_map(|(_, columns, _)| columns)
                .map(|column| self.given[*column].name.clone())
                .collect(),
            worst_mm: missed.map(|(.., mm)| mm).fold(0.0, f32::max),
        });
        let both = troubles.iter().filter(|(_, trouble)| matches!(trouble, Trouble::BothEdited));
        let both =
            both.clone().next().map(|(row, _)| Note::BothEdited { rows: both.count(), first_line: table.line(*row) });
        missed.into_iter().chain(both).collect()
    }
}

/// Each row's parameters, moved to the nearest shape that has the positions which were edited. A table without
/// parameters starts from the resting shape.
pub(crate) fn edited_shapes(table: &Table, tract: &Tract) -> Result<(Vec<f32>, Vec<Note>)> {
    let (model, count) = (tract.model(), tract.parameter_count());
    // A header may leave out its unit, but `lip_protrusion` is a parameter.
    let is_parameter = |header: &str| parameter_columns(model).any(|name| name == header);
    let named = positions::names(model)
        .map(|(index, name)| (index, name + "_mm"))
        .filter(|(_, name)| table.header_of(name).is_some_and(|header| !is_parameter(header)));
    let column = |(index, name): (usize, String)| {
        let mm =
            table.optional_numbers(&name, |mm| mm.abs() < LARGEST_MM, "is no position in millimetres; correct it")?;
        Ok(Given { index, name, mm })
    };
    let editor = Editor { tract, given: named.map(column).collect::<Result<_>>()? };
    let has_parameters = editor.given.is_empty() || parameter_columns(model).any(|name| table.has(&name));
    let mut shapes = if has_parameters { read_shapes(table, model)? } else { model.prior.mean.repeat(table.len()) };

    let numbers = |name: &str| table.optional_numbers(name, f64::is_finite, "is not a number");
    let (ids, tract_cells) =
        (numbers(PARAMETERS_ID)?, TRACT_COLUMNS.into_iter().map(numbers).collect::<Result<Vec<_>>>()?);
    let is_unedited = |row: usize, shape: &[f32]| {
        let own = || f64::from(parameters_id(shape, std::array::from_fn(|column| tract_cells[column][row])));
        if has_parameters { ids[row].is_finite().then(|| ids[row] == own()) } else { Some(true) }
    };
    const BLOCK_ROWS: usize = 256;
    let blocks = shapes.par_chunks_mut(BLOCK_ROWS * count).enumerate().filter(|_| !editor.given.is_empty());
    let troubles = blocks.flat_map_iter(|(block, shapes)| {
        let rows = (block * BLOCK_ROWS..).zip(positions_mm(tract, shapes)).zip(shapes.chunks_mut(count));
        rows.filter_map(|((row, own), shape)| {
            let is_unedited = is_unedited(row, shape);
            Some((row, editor.edit(row, shape, &own, is_unedited)?))
        })
    });
    let notes = editor.notes(table, &troubles.collect::<Vec<_>>());
    Ok((shapes, notes))
}
