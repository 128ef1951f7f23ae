//! NDI Wave and Vox tables: the time first, then each sensor's id, status, position and rotation.

use super::map::Direction;
use super::native::{Channel, Recording, check_channel_count};
use crate::Result;
use crate::error::ensure;
use crate::formats::table::Table;

/// The id and the status come before a sensor's x.
const COLUMNS_BEFORE_X: usize = 2;

pub fn read(table: &Table) -> Result<Recording> {
    let names = table.names();
    let is_axis = |column: usize, axis: &str| {
        names.get(column).is_some_and(|name| name.trim_start_matches('t').split(['_', ' ']).next() == Some(axis))
    };
    let is_sensor = |&x: &usize| is_axis(x, "x") && is_axis(x + 1, "y") && is_axis(x + 2, "z");
    let x_columns: Vec<usize> = (1 + COLUMNS_BEFORE_X..names.len()).filter(is_sensor).collect();
    ensure!(!x_columns.is_empty(), "no sensor columns; name them time_s, tt_x_mm, tt_y_mm and so on");
    check_channel_count(x_columns.len())?;

    // Sensors are numbered as the header numbers them ("Sensor 3 Id"), if it does.
    let stated = |x: &usize| names[x - COLUMNS_BEFORE_X].split([' ', '_']).find_map(|word| word.parse().ok());
    let numbers = x_columns.iter().map(stated).collect::<Option<Vec<usize>>>();
    let mut channels = Vec::new();
    for (index, &x) in x_columns.iter().enumerate() {
        let [xs, ys, zs] = [table.numbers_at(x)?, table.numbers_at(x + 1)?, table.numbers_at(x + 2)?];
        let is_lost = lost(table, index.checked_sub(1).map_or(0, |before| x_columns[before])..x);
        let point =
            |row: usize| if is_lost[row] { [f32::NAN; 3] } else { [xs[row] as f32, ys[row] as f32, zs[row] as f32] };
        let points = (0..table.len()).map(point).collect();
        let number = numbers.as_ref().map_or(index + 1, |numbers| numbers[index]);
        channels.push(Channel { name: String::new(), number, points });
    }
    Ok(Recording { time_s: table.numbers_at(0)?, channels, forward: Direction::X, up: Direction::Y, unit_mm: 1.0 })
}

/// The rows that a sensor's status, the last among some columns, marks as lost. A word is good if it is `OK`, and a
/// code if it is the commonest.
fn lost(table: &Table, mut columns: std::ops::Range<usize>) -> Vec<bool> {
    let is_status = |column: &usize| ["state", "status"].iter().any(|word| table.names()[*column].contains(word));
    let Some(column) = columns.rfind(is_status) else { return vec![false; table.len()] };
    let mut codes = std::collections::BTreeMap::<&str, usize>::new();
    table
        .cells(column)
        .filter(|status| status.parse::<i64>().is_ok())
        .for_each(|code| *codes.entry(code).or_default() += 1);
    let good = codes.into_iter().max_by_key(|(_, count)| *count).map_or("", |(code, _)| code);
    table
        .cells(column)
        .map(|status| !(status.is_empty() || status == good || status.eq_ignore_ascii_case("ok")))
        .collect()
}
