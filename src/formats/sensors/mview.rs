//! MVIEW files: a MATLAB struct array with the fields NAME, SRATE and SIGNAL, one element a signal.

use super::map::Direction;
use super::matlab::{self, Array};
use super::native::{Channel, MAX_CHANNELS, Recording, check_channel_count, steady_times_s};
use crate::error::ensure;
use crate::formats::table::MAX_CELLS;
use crate::input::excerpt;
use crate::{Error, Result};

const MAX_NAME_CHARACTERS: usize = 64;

pub fn read(bytes: &[u8]) -> Result<Recording> {
    matlab::find_variable(bytes, recording)?.ok_or_else(|| {
        Error::invalid(
            "no struct array with sensors in NAME, SRATE and SIGNAL; save it as MVIEW expects, or as .ema.csv",
        )
    })
}

/// The samples of the signal named AUDIO, and their rate, if the file has one.
pub fn sound(bytes: &[u8]) -> Result<Option<(Vec<f32>, u32)>> {
    matlab::find_variable(bytes, |variable| {
        for [name, rate, signal] in variable.records(["name", "srate", "signal"], MAX_CHANNELS + 1)? {
            if text(name)?.starts_with("audio") {
                let values = signal.numbers()?;
                let samples = if signal.rows > 1 { signal.rows } else { values.len() };
                let rate_hz = rate.numbers()?.next().unwrap_or(0.0).round() as u32;
                return Ok(Some((values.take(samples).map(|value| value as f32).collect(), rate_hz)));
            }
        }
        Ok(None)
    })
}

fn text(name: Array) -> Result<String> {
    let letters = name.numbers()?.take(MAX_NAME_CHARACTERS).filter_map(|code| char::from_u32(code as u32));
    Ok(letters.collect::<String>().trim().to_lowercase())
}

fn recording(variable: Array) -> Result<Option<Recording>> {
    let mut recording: Option<Recording> = None;
    let (mut shared_rate_hz, mut cells) = (None, 0);
    for ([name, rate, signal], number) in
        variable.records(["name", "srate", "signal"], MAX_CHANNELS + 1)?.iter().zip(1..)
    {
        check_channel_count(number)?;
        let name = text(*name)?;
        let values = signal.numbers()?;
        let dimensions = values.len().checked_div(signal.rows).unwrap_or(0).min(3);
        if dimensions < 2 || signal.rows < 2 || name.starts_with("audio") {
            continue;
        }
        cells += 3 * signal.rows;
        ensure!(cells <= MAX_CELLS, "more values than the limit of {MAX_CELLS}; split the file");
        let rate_hz = rate.numbers()?.next().unwrap_or(0.0);
        let time_s = steady_times_s(signal.rows, rate_hz)?;
        ensure!(
            *shared_rate_hz.get_or_insert(rate_hz) == rate_hz,
            "'{}' has another sample rate than the sensors before it; resample them to one",
            excerpt(&name)
        );
        let mut points = vec![[0.0; 3]; signal.rows];
        for (index, value) in values.take(dimensions * signal.rows).enumerate() {
            points[index % signal.rows][index / signal.rows] = value as f32;
        }
        // USC-TIMIT's lateral axis is its third.
        let up = if dimensions == 2 || variable.name.starts_with(b"usctimit") { Direction::Y } else { Direction::Z };
        let empty = Recording { time_s: Vec::new(), channels: Vec::new(), forward: Direction::X, up, unit_mm: 1.0 };
        let recording = recording.get_or_insert(empty);
        if time_s.len() > recording.time_s.len() {
            recording.time_s = time_s;
        }
        recording.channels.push(Channel { name, number, points });
    }
    Ok(recording)
}
