//! The traced key frames.

use std::collections::{BTreeMap, BTreeSet};

use crate::Result;
use crate::formats::table::Table;
use crate::model_builder::contours::{MAX_FRAMES, MAX_POINTS, Part};
use crate::model_builder::curve::Place;

/// The most key frames, whose pictures are all held at once.
const MAX_KEY_FRAMES: usize = 1_000;

/// The curves of some frames, in pixels from the centre of the top left one, with y down. Frames count from 1.
#[derive(Debug, Clone)]
pub struct Keys {
    table: Table,
    /// Each curve's points, and their rows.
    curves: BTreeMap<(usize, Part), (Vec<Place>, Vec<usize>)>,
}

impl Keys {
    /// Takes a row for each point: `frame`, `part`, `x_px` and `y_px`.
    pub fn from_table(table: Table) -> Result<Self> {
        if table.is_empty() {
            return Err(table.error("the table has no rows; trace some frames with `artinv trace`"));
        }
        let ([frames, x_px, y_px], parts) =
            (["frame", "x_px", "y_px"].map(|name| table.complete_numbers(name)), table.texts("part")?);
        let (frames, x_px, y_px, mut curves) = (frames?, x_px?, y_px?, BTreeMap::<_, (Vec<_>, Vec<_>)>::new());
        for (row, frame) in frames.into_iter().enumerate() {
            if frame.fract() != 0.0 || !(1.0..=MAX_FRAMES as f64).contains(&frame) {
                return Err(table.cell_error(
                    row,
                    "frame",
                    &format!("frames are counted in whole numbers, from 1 to {MAX_FRAMES}"),
                ));
            }
            let (points, rows) = curves.entry((frame as usize, Part::of(parts[row], &table, row)?)).or_default();
            points.push(Place::new(x_px[row], y_px[row]));
            rows.push(row);
            if points.len() > MAX_POINTS {
                return Err(table.cell_error(
                    row,
                    "part",
                    &format!("a curve has more than the limit of {MAX_POINTS} points; thin it"),
                ));
            }
        }
        if BTreeSet::from_iter(curves.keys().map(|(frame, _)| frame)).len() > MAX_KEY_FRAMES {
            return Err(
                table.error(format!("more key frames than the limit of {MAX_KEY_FRAMES}; keep the most varied"))
            );
        }
        Ok(Self { table, curves })
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (usize, Part, &[Place])> {
        self.curves.iter().map(|((frame, part), (points, _))| (*frame, *part, &points[..]))
    }

    pub(super) fn parts(&self) -> Vec<Part> {
        BTreeSet::from_iter(self.all().map(|(_, part, _)| part)).into_iter().collect()
    }

    pub(super) fn of(&self, part: Part) -> impl Iterator<Item = (usize, &[Place])> {
        self.all().filter(move |(_, own, _)| *own == part).map(|(frame, _, points)| (frame, points))
    }

    pub(super) fn curve(&self, frame: usize, part: Part) -> Option<&[Place]> {
        self.curves.get(&(frame, part)).map(|(points, _)| &points[..])
    }

    pub(super) fn has_frame(&self, frame: usize) -> bool {
        self.curves.range((frame, Part::Tongue)..).next().is_some_and(|((own, _), _)| *own == frame)
    }

    pub(super) fn last_frame(&self) -> usize {
        self.curves.last_key_value().map_or(0, |((frame, _), _)| *frame)
    }

    pub(super) fn check_within(&self, frames: usize) -> Result<()> {
        match self.curves.range((frames + 1, Part::Tongue)..).next() {
            Some((_, (_, rows))) => Err(self.table.cell_error(
                rows[0],
                "frame",
                &format!("the film has only {frames} frames; count them from 1, in this film"),
            )),
            None => Ok(()),
        }
    }

    pub(super) fn check_inside(&self, width: u32, height: u32) -> Result<()> {
        for (place, row) in self.curves.values().flat_map(|(points, rows)| points.iter().zip(rows)) {
            for (name, px, size) in [("x_px", place.x, width), ("y_px", place.y, height)] {
                if !(-0.5..=f64::from(size) - 0.5).contains(&px) {
                    let problem = format!(
                        "outside the picture of {width} by {height} pixels; count pixels from 0 at the top left"
                    );
                    return Err(self.table.cell_error(*row, name, &problem));
                }
            }
        }
        Ok(())
    }
}
