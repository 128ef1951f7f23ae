//! Edinburgh Speech Tools tracks, as MOCHA-TIMIT and mngu0 use them.
//!
//! A text header names each value, such as `tt_x` or `T1_py`. A frame is its time, perhaps a flag that is 0 at a
//! break, and the values.

use std::collections::HashMap;

use super::map::Direction;
use super::native::{Channel, Recording, check_channel_count, for_each_row};
use crate::error::ensure;
use crate::formats::table::MAX_ROWS;
use crate::input::{self, float};
use crate::{Error, Result};

const HEADER_END: &[u8] = b"EST_Header_End";
const MAX_HEADER_BYTES: usize = 1 << 20;

/// A corpus's way with positions.
struct Custom {
    suffixes: &'static [&'static str],
    forward: Direction,
    up: Direction,
    unit_mm: f32,
}

const MNGU0: Custom =
    Custom { suffixes: &["_px", "_py", "_pz"], forward: Direction::Y.reversed(), up: Direction::Z, unit_mm: 10.0 };
const MOCHA: Custom =
    Custom { suffixes: &["_x", "_y", "_z"], forward: Direction::X.reversed(), up: Direction::Y, unit_mm: 0.01 };

pub fn read(bytes: &[u8]) -> Result<Recording> {
    let damaged = || Error::invalid("the EST header is damaged; copy or export the file again");
    let end = bytes
        .windows(HEADER_END.len())
        .take(MAX_HEADER_BYTES)
        .position(|found| found == HEADER_END)
        .ok_or_else(damaged)?;
    let data = bytes[end..].splitn(2, |&byte| byte == b'\n').nth(1).unwrap_or_default();
    let header = input::text(&bytes[..end]).to_lowercase();
    let fields: HashMap<&str, &str> = header
        .lines()
        .filter_map(|line| line.trim().split_once([' ', '\t']))
        .map(|(key, value)| (key, value.trim()))
        .collect();
    let count = |key: &str| fields.get(key).and_then(|value| value.parse::<usize>().ok());
    let values = count("numchannels").ok_or_else(damaged)?;
    check_channel_count(values)?;
    ensure!(
        count("numauxchannels").unwrap_or(0) == 0,
        "auxiliary channels cannot be read; save the track without them"
    );
    let has_breaks = fields.get("breakspresent").is_some_and(|&value| value != "false");
    let leading = 1 + usize::from(has_breaks);

    let names: Vec<&str> =
        (0..values).map(|value| *fields.get(format!("channel_{value}").as_str()).unwrap_or(&"")).collect();
    let custom = if names.iter().any(|name| name.ends_with(MNGU0.suffixes[1])) { MNGU0 } else { MOCHA };
    let (mut channels, mut places) = (Vec::new(), Vec::new());
    for coil in names.iter().filter_map(|name| name.strip_suffix(custom.suffixes[1])) {
        let place = |axis: usize| names.iter().position(|name| name.strip_suffix(custom.suffixes[axis]) == Some(coil));
        ensure!(
            place(custom.forward.axis).is_some() && place(custom.up.axis).is_some(),
            "the position of '{}' lacks an axis; export it again",
            input::excerpt(coil)
        );
        places.push([place(0), place(1), place(2)]);
        channels.push(Channel { name: coil.to_owned(), number: channels.len() + 1, points: Vec::new() });
    }
    ensure!(!channels.is_empty(), "no channel is named as a position; name them in the header, as in Channel_0 tt_x");

    let mut time_s = Vec::new();
    let mut take = |frame: &[f64]| {
        time_s.push(frame[0]);
        let is_break = has_breaks && frame[1] == 0.0;
        for (channel, places) in channels.iter_mut().zip(&places) {
            let point = places.map(|place| place.map_or(0.0, |place| frame[leading + place] as f32));
            channel.points.push(if is_break { [f32::NAN; 3] } else { point });
        }
    };
    if fields.get("datatype") == Some(&"binary") {
        let big_endian = fields.get("byteorder") == Some(&"10");
        let frames = data.chunks_exact(4 * (leading + values));
        ensure!(frames.len() <= MAX_ROWS, "more samples than the limit of {MAX_ROWS}; split the file");
        for frame in frames {
            take(&frame.chunks_exact(4).map(|value| float(value, big_endian)).collect::<Vec<_>>());
        }
    } else {
        for_each_row(&input::text(data), header.lines().count() + 2, leading + values, take)?;
    }
    let (found, stated) = (time_s.len(), count("numframes").ok_or_else(damaged)?);
    ensure!(found == stated, "it has {found} frames but its header states {stated}; copy or export it again");
    Ok(Recording { time_s, channels, forward: custom.forward, up: custom.up, unit_mm: custom.unit_mm })
}
