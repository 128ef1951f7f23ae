//! Tables with a row for each tongue contour, as ultrasound software exports them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::contours::Tracings;
use super::curve::Place;
use crate::Result;
use crate::formats::table::Table;
use crate::input::listing;

/// Articulate Assistant's fan has this many lines, and each gives a point.
const FAN_LINES: usize = 42;

/// `x1`; or as Articulate Assistant has it, `X0 Tongue` or `Tongue X0`, and `R0` with `Phi0` in polar form.
static COLUMN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:(.*?)[ _])?(x|y|r|phi|theta)[ _]?([0-9]{1,4})(?:[ _](.*))?$").expect("the pattern is valid")
});

/// For each spline's name and each of its points, the columns of x, y, the radius and the angle.
type Splines<'a> = BTreeMap<&'a str, BTreeMap<usize, [Option<&'a str>; 4]>>;

fn splines(table: &Table) -> Splines<'_> {
    let mut splines = Splines::new();
    for (header, parts) in table.names().iter().filter_map(|header| Some((header, COLUMN.captures(header)?))) {
        let (name, number) =
            (parts.get(1).or(parts.get(4)).map_or("", |name| name.as_str()), parts[3].parse().unwrap_or(0));
        let axis = ["x", "y", "r"].iter().position(|axis| *axis == &parts[2]).unwrap_or(3);
        splines.entry(name).or_default().entry(number).or_default()[axis] = Some(header);
    }
    splines.retain(|_, points| points.len() > 2);
    splines
}

pub(super) fn has_splines(table: &Table) -> bool {
    !splines(table).is_empty()
}

/// Each point of the tongue's spline, in every row. `coordinates` reads a column.
pub(super) fn tongue_points(table: &Table, coordinates: impl Fn(&str) -> Result<Vec<f64>>) -> Result<Vec<Vec<Place>>> {
    let mut splines = splines(table);
    let names = listing(splines.keys().copied());
    if splines.len() > 1 {
        splines.retain(|name, _| name.contains("tongue"));
    }
    let Some((_, points)) = splines.pop_first().filter(|_| splines.is_empty()) else {
        return Err(
            table.error(format!("it is not plain which of the splines {names} is the tongue; export that one alone"))
        );
    };
    let pair =
        |first: &str, second: &str| Ok::<_, crate::Error>(coordinates(first)?.into_iter().zip(coordinates(second)?));
    let angles = points.values().filter_map(|columns| columns[3]).map(&coordinates).collect::<Result<Vec<_>>>()?;
    let radians_a_unit = if angles.iter().flatten().any(|angle| angle.abs() > 7.0) { 1f64.to_radians() } else { 1.0 };
    let point = |(number, columns): (&usize, &[Option<&str>; 4])| match *columns {
        [Some(x), Some(y), ..] => Ok(pair(x, y)?.map(|(x, y)| Place::new(x, y)).collect()),
        [.., Some(radius), Some(angle)] => {
            let place = |(radius, angle): (f64, f64)| {
                Place::new((angle * radians_a_unit).cos(), (angle * radians_a_unit).sin()) * radius
            };
            Ok(pair(radius, angle)?.map(place).collect())
        }
        _ => Err(table.error(format!("no column x{number} and y{number} for that point; export both coordinates"))),
    };
    points.iter().map(point).collect()
}

/// Reads a table of contours. Articulate Assistant's export may have no header, and then ends in the fan's points.
pub fn read_contours(path: &Path) -> Result<Table> {
    let table = Table::read(path);
    if table.as_ref().is_ok_and(Tracings::fits) {
        return table;
    }
    let names: Vec<String> = (1..=FAN_LINES).flat_map(|line| [format!("x{line}"), format!("y{line}")]).collect();
    let has_points = |table: &Table| !table.is_empty() && names.iter().all(|name| table.numbers(name).is_ok());
    Table::read_headless(path, &names).ok().filter(has_points).map_or(table, Ok)
}
