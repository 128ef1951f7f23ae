//! Measured movement of the tongue, jaw and lips, from tables and from articulographs' own files.
//!
//! Each native format is read into channels as the file has them. A [`ChannelMap`] and the channels' names then say
//! which of them make the [`SensorTrack`].

mod carstens;
mod est;
mod faults;
mod map;
mod matlab;
mod microbeam;
mod mview;
mod native;
mod ndi;
mod spire;

use std::path::{Path, PathBuf};

use super::table::Table;
use crate::companions::{companion, has_ending};
use crate::error::ensure;
use crate::input;
use crate::statistics::usual_step_s;
use crate::{Error, Note, Result};
pub use map::ChannelMap;
pub(crate) use mview::sound as mview_sound;

use crate::model::SENSORS;

/// What follows a recording's stem in the name of its sensor file, in order of preference.
pub(crate) const EXTENSIONS: [&str; 7] = ["ema.csv", "ema", "pos", "txy", "pt", "mat", "tsv"];
/// No articulograph measures ten metres from its origin.
const MAX_POSITION_MM: f64 = 1e4;
/// A step this many times the usual one has lost a sample.
const GAP_STEPS: f64 = 1.75;
/// A gesture can come and go within a longer step.
const MAX_STEP_S: f64 = 0.25;
/// Times this close are the same instant.
const SAME_TIME_S: f64 = 1e-6;

/// Midsagittal sensor positions over time.
#[derive(Debug, Clone, Default)]
pub struct SensorTrack {
    time_s: Vec<f64>,
    position_mm: Vec<[f32; 12]>,
    notes: Vec<Note>,
}

impl PartialEq for SensorTrack {
    fn eq(&self, other: &Self) -> bool {
        (&self.time_s, &self.position_mm) == (&other.time_s, &other.position_mm)
    }
}

impl SensorTrack {
    /// Reads a table with `time_s` and sensor columns, or a native file. `map` applies to native files alone.
    pub fn read(path: &Path, map: &ChannelMap) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        input::parse_file(path, "a sensor file", input::MAX_FILE_BYTES, |bytes| Self::parse(bytes, &extension, map))
    }

    /// Reads the contents of a file. Its lower-case extension tells apart the formats that have no header.
    pub fn parse(bytes: &[u8], extension: &str, map: &ChannelMap) -> Result<Self> {
        let recording = match extension {
            _ if bytes.starts_with(b"EST_File") => est::read(bytes)?,
            _ if bytes.starts_with(carstens::MARKER) => carstens::read(bytes)?,
            _ if bytes.starts_with(b"MATLAB") => mview::read(bytes)?,
            "pos" => carstens::read(bytes)?,
            "txy" => microbeam::read(bytes)?,
            "pt" => spire::read(bytes)?,
            "mat" => return Err(Error::invalid(matlab::WRONG_VERSION)),
            _ => {
                let table = Table::parse(bytes)?;
                match columns(&table)? {
                    Some(position_mm) => return Self::new(table.complete_numbers("time_s")?, position_mm)?.checked(),
                    None => ndi::read(&table)?,
                }
            }
        };
        let position_mm = recording.positions_mm(map)?;
        Self::new(recording.time_s, position_mm)?.checked()
    }

    fn checked(self) -> Result<Self> {
        let step_s = usual_step_s(&self.time_s).unwrap_or(0.0);
        ensure!(
            step_s < 0.99 || self.time_s.len() < 20,
            "the samples are {step_s} apart in time; give seconds, not milliseconds or sample numbers"
        );
        Ok(self.screened())
    }

    /// What the user should hear about: the samples and the sensors that were left out.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Whether a file's name says that it is an articulograph's own.
    pub(crate) fn is_native_name(path: &Path) -> bool {
        has_ending(path, &EXTENSIONS[1..5])
    }

    /// `<stem>.ema.csv`, or else a native file with the recording's stem, beside it or in a sibling folder.
    pub(crate) fn file_beside(audio: &Path) -> Option<PathBuf> {
        // An MVIEW file holds its own sound.
        companion(audio, &EXTENSIONS).or_else(|| has_ending(audio, &["mat"]).then(|| audio.to_owned()))
    }

    /// The track of `<stem>.ema.csv`, or else of a native file with the recording's stem, if there is one.
    pub fn beside(audio: &Path, map: &ChannelMap) -> Result<Option<Self>> {
        Self::file_beside(audio).map(|path| Self::read(&path, map)).transpose()
    }

    /// Increasing times, on the recording's clock.
    pub fn time_s(&self) -> &[f64] {
        &self.time_s
    }

    /// For each time, x (forward) and y (up) of each of [`SENSORS`]. NaN for a dropped sample or an absent sensor.
    pub fn position_mm(&self) -> &[[f32; 12]] {
        &self.position_mm
    }

    /// A track with these [times](Self::time_s) and [positions](Self::position_mm).
    pub fn new(time_s: Vec<f64>, position_mm: Vec<[f32; 12]>) -> Result<Self> {
        ensure!(time_s.len() == position_mm.len(), "each sensor sample needs one time");
        ensure!(
            position_mm.iter().flatten().any(|mm| mm.is_finite()),
            "no sensor has any samples; export the file again"
        );
        let mut track = Self::default();
        for (sample, (time_s, position_mm)) in time_s.into_iter().zip(position_mm).enumerate() {
            let previous_s = track.time_s.last().copied().unwrap_or(f64::MIN);
            ensure!(
                time_s.is_finite() && time_s >= previous_s,
                "sample {}: the time {time_s} s is out of order; keep one recording a file, sorted by time",
                sample + 1
            );
            // Some systems write a sample twice.
            if time_s > previous_s {
                track.time_s.push(time_s);
                track.position_mm.push(position_mm);
            }
        }
        Ok(track)
    }

    /// The positions at a time, interpolated linearly. NaN beside a dropped sample, in a gap or outside the track.
    pub fn at(&self, time_s: f64) -> [f32; 12] {
        let next = self.time_s.partition_point(|&sample_s| sample_s < time_s - SAME_TIME_S);
        match self.time_s.get(next) {
            Some(next_s) if next_s - time_s <= SAME_TIME_S => self.position_mm[next],
            Some(next_s) if next > 0 && !self.has_gap_before(next) => {
                let previous_s = self.time_s[next - 1];
                let share = ((time_s - previous_s) / (next_s - previous_s)) as f32;
                let (from, to) = (self.position_mm[next - 1], self.position_mm[next]);
                std::array::from_fn(|index| from[index] + share * (to[index] - from[index]))
            }
            _ => [f32::NAN; 12],
        }
    }

    /// Compares the step before a sample with the median of those around it.
    fn has_gap_before(&self, sample: usize) -> bool {
        const NEIGHBOURS: usize = 4;
        let around =
            &self.time_s[sample.saturating_sub(NEIGHBOURS + 1)..self.time_s.len().min(sample + NEIGHBOURS + 1)];
        let mut steps_s: Vec<f64> = around.windows(2).map(|pair| pair[1] - pair[0]).collect();
        steps_s.sort_by(f64::total_cmp);
        self.time_s[sample] - self.time_s[sample - 1] > MAX_STEP_S.min(GAP_STEPS * steps_s[(steps_s.len() - 1) / 2])
    }
}

/// Whichever of `tt_x_mm` … `ll_y_mm` a table has, with NaN for the others. None if it has none of them.
pub(crate) fn columns(table: &Table) -> Result<Option<Vec<[f32; 12]>>> {
    let Some(rows) = unchecked_columns(table)? else { return Ok(None) };
    let mut fair = rows.clone();
    faults::forget_strays(&mut fair);
    faults::contradiction(&fair).map_or(Ok(()), |problem| Err(table.error(problem)))?;
    // A track's own screening counts them.
    Ok(Some(if table.has("time_s") { rows } else { fair }))
}

fn unchecked_columns(table: &Table) -> Result<Option<Vec<[f32; 12]>>> {
    let mut positions_mm = None;
    let names = crate::model::coordinate_names().map(|name| name + "_mm");
    for (index, name) in names.enumerate() {
        if !table.has_exactly(&name, &[])? {
            continue;
        }
        let rows = positions_mm.get_or_insert_with(|| vec![[f32::NAN; 12]; table.len()]);
        for (row, mm) in table.numbers(&name)?.into_iter().enumerate() {
            if mm.abs() > MAX_POSITION_MM {
                let problem = format!("{mm:e} is no position in mm; convert it, or leave a dropped sample empty");
                return Err(table.cell_error(row, &name, &problem));
            }
            rows[row][index] = mm as f32;
        }
    }
    Ok(positions_mm)
}
