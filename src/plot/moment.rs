//! The head at one moment.

use serde_json::json;

use super::Figure;
use super::canvas::Canvas;
use crate::formats::shapes::{Shapes, parameter_columns};
use crate::formats::table::Table;
use crate::input::excerpt;
use crate::model::coordinate_names;
use crate::report::ESTIMATE_COLOUR;
use crate::report::head::Head;
use crate::{Model, Note, Result};

/// A row stands for the moments up to this far from it.
const NEAREST_S: f64 = 0.05;

/// The table's row that is nearest to a time. Of two speakers there, one who is speaking is drawn.
pub(crate) fn moment(table: &Table, model: &Model, time_s: f64) -> Result<(Figure, Vec<Note>)> {
    table.check_one_clock()?;
    let (times_s, speech) =
        (table.complete_numbers("time_s")?, table.optional_numbers("speech", f64::is_finite, "is not 0 or 1")?);
    let remoteness = |row: &usize| (times_s[*row] - time_s).abs() + 1e-6 * f64::from(speech[*row] == 0.0);
    let row = (0..table.len())
        .filter(|row| remoteness(row) <= NEAREST_S)
        .min_by(|a, b| remoteness(a).total_cmp(&remoteness(b)));
    let (first_s, last_s) =
        (times_s.iter().copied().fold(f64::NAN, f64::min), times_s.iter().copied().fold(f64::NAN, f64::max));
    let row = row.ok_or_else(|| {
        table.error(format!("no row lies near {time_s} s; the rows run from {first_s} to {last_s} s"))
    })?;

    let (own, row_s) = (&table.with_rows(&[row]), times_s[row]);
    let shapes = Shapes::from_table(own, model)?;
    let (tract, shape) = (shapes.tract(), shapes.values());
    let sd = |name: String| Ok(own.optional_numbers(&name, |sd| sd >= 0.0, "is negative")?[0].max(0.0) as f32);
    let parameter_sd = parameter_columns(tract.model()).map(|name| sd(name + "_sd")).collect::<Result<Vec<_>>>()?;
    let sensor_sd_mm = coordinate_names().map(|name| sd(name + "_sd_mm")).collect::<Result<Vec<_>>>()?;

    let head = Head::new(tract);
    let points = head.points_mm(shape, &tract.contours(shape)[0], (&parameter_sd, &sensor_sd_mm));
    let (mut canvas, dot) =
        (Canvas::new(head.drawing.view_mm), json!({"fill": ESTIMATE_COLOUR, "stroke": "#fff", "stroke-width": 0.2}));
    canvas.explain("estimated sensor".into(), dot.clone());
    for (part, own) in head.outlines(&points) {
        canvas.curve(part.name, own, part.closed, &part.paint);
        if part.name == "uncertainty" && parameter_sd.iter().any(|sd| *sd > 0.0) {
            canvas.explain("1 standard deviation".into(), part.paint.clone());
        }
    }
    let targets = &points[points.len() - head.drawing.labels.len()..];
    head.drawing
        .labels
        .iter()
        .zip(targets)
        .for_each(|((name, text_mm), target_mm)| canvas.label(*text_mm, name, *target_mm));
    tract.sensors_mm(shape)[0].as_chunks().0.iter().for_each(|sensor_mm| canvas.dot(*sensor_mm, &dot));
    let phone = own
        .texts("phone")
        .ok()
        .filter(|labels| !labels[0].is_empty())
        .map(|labels| format!(", in {}", excerpt(labels[0])));
    Ok((canvas.finish(&format!("The estimate at {row_s:.2} s{}.", phone.unwrap_or_default())), shapes.notes().to_vec()))
}
