//! Tables of shapes: which columns hold them, and which tract they belong to.

use std::sync::LazyLock;

use regex::Regex;

use super::table::Table;
use crate::Note;
use crate::error::{Result, Setting, ensure};
use crate::model::{Anatomy, MAX_PARAMETERS, Model, Tract};

/// Far beyond any shape that a speaker makes: such a number is not in standard deviations.
const LARGEST_PARAMETER: f64 = 20.0;
/// The columns that say which tract a table's shapes belong to: the model's number, and how it was resized.
pub(crate) const TRACT_COLUMNS: [&str; 3] = ["model_id", "mouth_scale", "pharynx_scale"];

/// The columns of `docs/columns.md` that are not parameters.
static OTHER_COLUMNS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = "(?x-u)^(
        file | frame | speaker | speech | overlap | phone | word | interval | point_percent | voiced | bridged | level_db | glottal_opening
        | (model|parameters)_id | (time|start|end)_s
        | (mouth|pharynx)_scale | (fit_f|f|b)[0-4]_hz | (tt|tb|td|jaw|ul|ll)_([xy]_(sd_mm|mm|z|velocity_mm_s)|speed_mm_s)
        | (lip_(aperture|protrusion) | velum_opening | [a-z]+_constriction(_location)?)_(mm|z|velocity_mm_s)
        | area_[0-9]+_cm2 | length_[0-9]+_cm | (tongue|wall)_[0-9]+_[xy]_mm )$";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Each parameter's column: its name, with `parameter_` in front if another column has that name.
pub(crate) fn parameter_columns(model: &Model) -> impl Iterator<Item = String> {
    let is_parameter = |name: &str| model.parameters.iter().any(|other| other.eq_ignore_ascii_case(name));
    model.parameters.iter().map(move |name| {
        let lower = name.to_lowercase();
        let mut column = name.clone();
        let mut is_taken = OTHER_COLUMNS.is_match(&lower) || lower.strip_suffix("_sd").is_some_and(is_parameter);
        while is_taken {
            column.insert_str(0, "parameter_");
            is_taken = is_parameter(&column);
        }
        column
    })
}

/// Shapes of one tract, and their times if they have any.
#[derive(Debug, Clone)]
pub struct Shapes {
    pub(crate) tract: Tract,
    /// One shape after another.
    pub(crate) values: Vec<f32>,
    pub(crate) time_s: Option<Vec<f64>>,
    notes: Vec<Note>,
}

impl Shapes {
    /// Reads a table with a column for each of the model's parameters, or with positions such as `tb_y_mm`. A
    /// position that was edited gives the nearest shape that has it. The model takes the size that `invert` wrote in the
    /// table. Another model's table is refused.
    pub fn from_table(table: &Table, model: &Model) -> Result<Self> {
        let tract = read_tract(table, model)?;
        let time_s = table.has_exactly("time_s", &[])?.then(|| table.numbers("time_s")).transpose()?;
        let (values, notes) = super::edits::edited_shapes(table, &tract)?;
        Ok(Self { values, tract, time_s, notes })
    }

    /// Takes rows of `width` parameters, one row after another. They may stop short of the optional ones.
    pub fn from_rows(values: Vec<f32>, width: usize, model: &Model) -> Result<Self> {
        let (tract, names) = (Tract::new(model.clone())?, &model.parameters);
        ensure!(
            (names.len() - model.optional_parameters..=names.len()).contains(&width)
                && values.len().is_multiple_of(width),
            "each row needs {} values ({}), not {width}",
            names.len(),
            names.join(", ")
        );
        ensure!(
            values.iter().all(|value| f64::from(value.abs()) <= LARGEST_PARAMETER),
            "parameters are finite numbers of standard deviations, mostly -3 to 3"
        );
        let padded = |row: &[f32]| [row, &[0.0; MAX_PARAMETERS][width..names.len()]].concat();
        let values = if width < names.len() { values.chunks(width).flat_map(padded).collect() } else { values };
        Ok(Self { tract, values, time_s: None, notes: Vec::new() })
    }

    /// What the user should hear about their edits.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// The model at the speaker's size.
    pub fn tract(&self) -> &Tract {
        &self.tract
    }

    /// The parameters, one shape after another.
    pub fn values(&self) -> &[f32] {
        &self.values
    }
}

/// The shapes in a table that has a column for each of the model's parameters, one shape after another.
pub(crate) fn read_shapes(table: &Table, model: &Model) -> Result<Vec<f32>> {
    let count = model.parameters.len();
    let mut shapes = vec![0.0; table.len() * count];
    for (index, (column, parameter)) in parameter_columns(model).zip(&model.parameters).enumerate() {
        let name = if table.has(&column) { &column } else { parameter };
        if index + model.optional_parameters >= count && !table.has_exactly(name, &model.parameters)? {
            continue;
        }
        for (row, value) in table.complete_numbers(name)?.into_iter().enumerate() {
            if value.abs() > LARGEST_PARAMETER {
                let problem = "is too large; parameters are in standard deviations, mostly -3 to 3";
                return Err(table.cell_error(row, name, problem));
            }
            shapes[row * count + index] = value as f32;
        }
    }
    Ok(shapes)
}

/// The one value of a column, with its first row; none if the column is absent or empty.
fn constant(table: &Table, name: &str) -> Result<Option<(usize, f64)>> {
    let values = table.optional_numbers(name, f64::is_finite, "is not a number")?;
    let mut given = values.into_iter().enumerate().filter(|(_, value)| !value.is_nan());
    let Some((row, value)) = given.next() else { return Ok(None) };
    match given.find(|(_, other)| *other != value) {
        Some((row, _)) => {
            Err(table.cell_error(row, name, "differs from the rows above; name each row's speaker in a speaker column"))
        }
        None => Ok(Some((row, value))),
    }
}

/// The model that made a table: `model`, or Maeda's. Another model's table is refused.
pub(crate) fn tables_model(table: &Table, model: &Model) -> Result<Model> {
    let Some((row, number)) =
        constant(table, TRACT_COLUMNS[0])?.filter(|(_, number)| !model.made_table(*number as u32))
    else {
        return Ok(model.clone());
    };
    // Maeda's model is built in too, so its tables need not name it.
    Some(Model::maeda())
        .filter(|maeda| maeda.made_table(number as u32) && model.id() == Model::built_in().id())
        .ok_or_else(|| {
            let error = table.cell_error(row, TRACT_COLUMNS[0], "is another model's");
            error.advise("give the {} that made the table, or remove the column", Setting::Codebook)
        })
}

/// The size that `invert` wrote in a table, or else the model's own.
pub(crate) fn read_anatomy(table: &Table) -> Result<Anatomy> {
    let scale = |name: &str| match constant(table, name)? {
        Some((row, scale)) if !Anatomy::SCALE_RANGE.contains(&(scale as f32)) => {
            Err(table.cell_error(row, name, "must lie from 0.3 to 3"))
        }
        given => Ok(given.map_or(1.0, |(_, scale)| scale as f32)),
    };
    Ok(Anatomy { mouth_scale: scale(TRACT_COLUMNS[1])?, pharynx_scale: scale(TRACT_COLUMNS[2])? })
}

/// A table's model at its speaker's size.
pub(crate) fn read_tract(table: &Table, model: &Model) -> Result<Tract> {
    Tract::new(tables_model(table, model)?.with_anatomy(read_anatomy(table)?))
}
