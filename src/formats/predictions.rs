//! Another system's estimates of the sensors: a table in millimetres or z-scores, or SPARC's features.

use std::path::Path;

use super::sensors::SensorTrack;
use super::table::Table;
use crate::companions::has_ending;
use crate::error::{Error, InFile, Result, ensure};
use crate::input::{MAX_FILE_BYTES, parse_file};
use crate::model::{Sensors, coordinate_names};

/// What follows a recording's stem in the name of its file.
pub(crate) const ENDINGS: [&str; 4] = ["npy", "csv", "tsv", "xlsx"];
/// SPARC's README gives its rate and its order. The traces in its demonstration show that its x runs backwards.
const SPARC_RATE_HZ: f64 = 50.0;
const SPARC_COLUMNS: [&str; 12] = ["tdx", "tdy", "tbx", "tby", "ttx", "tty", "lix", "liy", "ulx", "uly", "llx", "lly"];
/// Where each of our sensors stands among SPARC's.
const SPARC_SENSORS: [usize; 6] = [2, 1, 0, 3, 4, 5];
/// Its script for a corpus adds pitch, loudness and periodicity.
const SPARC_WIDTHS: [u64; 2] = [12, 15];
/// No z-score is so large, and the millimetres of a table nearly always are.
const LARGEST_Z: f32 = 12.0;

/// Estimates of some of the sensors over time, for [`Utterance::set_predictions`](crate::Utterance::set_predictions).
#[derive(Debug, Clone)]
pub struct Predictions {
    pub(crate) track: SensorTrack,
    /// Otherwise they are z-scores.
    pub(crate) in_mm: bool,
    /// Whether the times follow from a rate that the file does not state.
    pub(crate) assumes_rate: bool,
}

impl Predictions {
    /// Reads a table, or a NumPy file of SPARC's features.
    pub fn read(path: &Path) -> Result<Self> {
        match has_ending(path, &["npy"]) {
            true => parse_file(path, "predictions", MAX_FILE_BYTES, Self::from_npy),
            false => Self::from_table(&Table::read(path)?).in_file(path),
        }
    }

    /// Takes `time_s` with any of `tt_x_mm` … `ll_y_mm` or else of `tt_x_z` … `ll_y_z`; or SPARC's `TDX` … `LLY`.
    pub fn from_table(table: &Table) -> Result<Self> {
        let all = |names: &[String]| {
            names
                .iter()
                .map(|name| table.optional_numbers(name, f64::is_finite, "is not a number"))
                .collect::<Result<Vec<_>>>()
        };
        if let Some(position_mm) = super::sensors::columns(table)? {
            return Self::new(table.complete_numbers("time_s")?, position_mm, true);
        }
        let names: Vec<String> = coordinate_names().map(|name| name + "_z").collect();
        if names.iter().any(|name| table.has(name)) {
            let columns = all(&names)?;
            let rows = (0..table.len()).map(|row| std::array::from_fn(|index| columns[index][row] as f32));
            return Self::new(table.complete_numbers("time_s")?, rows.collect(), false);
        }
        ensure!(
            SPARC_COLUMNS.iter().any(|name| table.has(name)),
            "no column is a sensor's; name them as tt_x_mm, as tt_x_z, or as SPARC does (TTX)"
        );
        let (columns, time_s) =
            (all(&SPARC_COLUMNS.map(String::from))?, table.has("time_s").then(|| table.complete_numbers("time_s")));
        Self::from_sparc(table.len(), time_s.transpose()?, |row, column| columns[column][row] as f32)
    }

    fn from_npy(bytes: &[u8]) -> Result<Self> {
        let damaged = |error| {
            Error::invalid(format!("not a NumPy array of numbers ({error}); save SPARC's `ema` with numpy.save"))
        };
        let open = || npyz::NpyFile::new(bytes).map_err(damaged);
        let file = open()?;
        let (&[rows, width] | &[1, rows, width], by_column) = (file.shape(), file.order() == npyz::Order::Fortran)
        else {
            return Err(Error::invalid("the array needs a row for each frame, and SPARC's 12 columns"));
        };
        ensure!(
            SPARC_WIDTHS.contains(&width),
            "the array has {width} columns, and SPARC's has 12 or 15; give other estimates as a table"
        );
        ensure!(
            rows <= bytes.len() as u64 / (4 * width),
            "the array is cut short, or not of 32 or 64 bits; save it again"
        );
        let narrowed = |values: Vec<f64>| values.into_iter().map(|value| value as f32).collect();
        let values: Vec<f32> = open()?.into_vec().or_else(|_| file.into_vec().map(narrowed)).map_err(damaged)?;
        let (rows, width) = (rows as usize, width as usize);
        Self::from_sparc(rows, None, |row, column| {
            values[if by_column { column * rows + row } else { row * width + column }]
        })
    }

    fn from_sparc(rows: usize, time_s: Option<Vec<f64>>, at: impl Fn(usize, usize) -> f32) -> Result<Self> {
        let row = |row: usize| {
            std::array::from_fn(|index| at(row, 2 * SPARC_SENSORS[index / 2] + index % 2) * [-1.0, 1.0][index % 2])
        };
        let (assumes_rate, middles_s) =
            (time_s.is_none(), || (0..rows).map(|row| (row as f64 + 0.5) / SPARC_RATE_HZ).collect());
        Ok(Self { assumes_rate, ..Self::new(time_s.unwrap_or_else(middles_s), (0..rows).map(row).collect(), false)? })
    }

    fn new(time_s: Vec<f64>, rows: Vec<Sensors>, in_mm: bool) -> Result<Self> {
        let wild = rows.as_flattened().iter().find(|z| !in_mm && z.abs() > LARGEST_Z);
        ensure!(
            wild.is_none(),
            "{} is too large for a z-score; name columns in millimetres as tt_x_mm",
            wild.unwrap_or(&0.0)
        );
        let track = SensorTrack::new(time_s, rows)?;
        Ok(Self { track: if in_mm { track.screened() } else { track }, in_mm, assumes_rate: false })
    }
}
