//! SPIRE-EMA's `.pt` files: a ZIP archive that holds a pickled dictionary of NumPy arrays. Nothing in one is run.
//!
//! The keys, the rate and the columns are those that the corpus's own authors' readers use.

use std::io::Cursor;

use serde_pickle::{DeOptions, HashableValue, Value};

use super::map::Direction;
use super::native::{Channel, Recording, steady_times_s};
use crate::input::{self, float};
use crate::{Error, Result};

const RATE_HZ: f64 = 100.0;
/// Each has an x and a y. The lips' corners and the throat are not used.
const COILS: [&str; 9] = ["ul", "ll", "corner_1", "corner_2", "jaw", "throat", "tt", "tb", "td"];

fn dictionary(bytes: &[u8]) -> Option<Value> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).ok()?;
    let index = (0..archive.len())
        .find(|index| archive.by_index(*index).is_ok_and(|file| file.name_raw().ends_with(b"/data.pkl")))?;
    let pickle = input::bytes(archive.by_index(index).ok()?).ok()?;
    serde_pickle::value_from_slice(&pickle, DeOptions::new().keep_restore_state().replace_unresolved_globals()).ok()
}

fn items(value: &Value) -> &[Value] {
    if let Value::List(items) | Value::Tuple(items) = value { items } else { &[] }
}

/// One of Python's own, or one of NumPy's, whose state is its type and its bytes.
fn integer(value: &Value) -> Option<usize> {
    match (value, items(value)) {
        (Value::I64(number), _) => usize::try_from(*number).ok(),
        (_, [_, Value::Bytes(bytes)]) => Some(input::unsigned(bytes, false) as usize),
        _ => None,
    }
}

/// The sensors cover only the sentence, from the frame at which it begins.
fn recording(dictionary: Value) -> Option<Recording> {
    let Value::Dict(entries) = dictionary else { return None };
    let entry = |key: &str| entries.get(&HashableValue::String(key.into())).map(items);
    let [_, shape, _, Value::Bool(by_column), Value::Bytes(data)] = entry("ema_trimmed")? else { return None };
    let [frames, columns] = items(shape) else { return None };
    let (frames, columns) = (integer(frames)?, integer(columns).filter(|columns| *columns == 2 * COILS.len())?);
    let size = [4, 8].into_iter().find(|size| frames.checked_mul(columns * size) == Some(data.len()))?;
    let at = |frame: usize, column: usize| {
        let index = if *by_column { column * frames + frame } else { frame * columns + column };
        float(&data[index * size..][..size], false) as f32
    };
    let channel = |(coil, name): (usize, &str)| {
        let points = (0..frames).map(|frame| [at(frame, 2 * coil), at(frame, 2 * coil + 1), 0.0]).collect();
        Channel { name: name.into(), number: coil + 1, points }
    };
    let start = match entry("begin_end")? {
        [begin, _] => integer(begin)?,
        [_, _, _, _, Value::Bytes(pair)] if [8, 16].contains(&pair.len()) => {
            input::unsigned(&pair[..pair.len() / 2], false) as usize
        }
        _ => return None,
    };
    let start_s = start as f64 / RATE_HZ;
    Some(Recording {
        time_s: steady_times_s(frames, RATE_HZ).ok()?.into_iter().map(|since_s| start_s + since_s).collect(),
        channels: COILS.into_iter().enumerate().map(channel).collect(),
        forward: Direction::X,
        up: Direction::Y,
        unit_mm: 1.0,
    })
}

pub fn read(bytes: &[u8]) -> Result<Recording> {
    dictionary(bytes).and_then(recording).ok_or_else(|| {
        Error::invalid(
            "not a file of SPIRE-EMA, with begin_end and 18 columns of ema_trimmed; save the sensors as .ema.csv",
        )
    })
}
