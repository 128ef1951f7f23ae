//! Wisconsin X-ray Microbeam `.txy` files: a time in µs, then x and y of eight pellets in µm.

use super::map::Direction;
use super::native::{Channel, Recording, for_each_row};
use crate::Result;
use crate::input;

const PELLETS: [&str; 8] = ["ul", "ll", "t1", "t2", "t3", "t4", "mni", "mnm"];
/// The value of a pellet that was not tracked.
const MISSING_UM: f64 = 1e6;

pub fn read(bytes: &[u8]) -> Result<Recording> {
    let pellet = |(name, number): (&&str, usize)| Channel { name: name.to_string(), number, points: Vec::new() };
    let mut channels: Vec<Channel> = PELLETS.iter().zip(1..).map(pellet).collect();
    let mut time_s = Vec::new();
    for_each_row(&input::text(bytes), 1, 1 + 2 * PELLETS.len(), |row| {
        time_s.push(row[0] / 1e6);
        let tracked = |um: f64| if um.abs() < MISSING_UM { um as f32 } else { f32::NAN };
        for (channel, point) in channels.iter_mut().zip(row[1..].chunks_exact(2)) {
            channel.points.push([tracked(point[0]), tracked(point[1]), 0.0]);
        }
    })?;
    Ok(Recording { time_s, channels, forward: Direction::X, up: Direction::Y, unit_mm: 0.001 })
}
