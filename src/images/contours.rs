//! Tracked contours as a table, and the frames that are most worth tracing next.

use std::ops::Range;

use crate::error::{Result, ensure};
use crate::export::{Columns, Sheet};
use crate::formats::table::MAX_CELLS;
use crate::model_builder::contours::Part;
use crate::model_builder::curve::{Place, resample};

/// As many points as `model build` can read again.
const MAX_ROWS: usize = MAX_CELLS / 8;
/// Shapes are compared at this many points. Tracing one helps those that lie within about this of it. Our own choices.
const COMPARED_POINTS: usize = 8;
const ALIKE_MM: f64 = 2.5;

#[derive(Debug, Clone)]
pub(super) struct Curve {
    pub frame: usize,
    pub part: Part,
    pub points_px: Vec<Place>,
    pub confidence: f32,
    pub is_key: bool,
}

/// Every traced part in every frame. As a [`Sheet`] it has a row for each point.
#[derive(Debug, Clone)]
pub struct Contours {
    pub(super) curves: Vec<Curve>,
    /// The rows before each curve, and then all.
    starts: Vec<usize>,
    pixel_mm: f64,
}

impl Contours {
    pub(super) fn new(pixel_mm: f64) -> Self {
        Self { curves: Vec::new(), starts: vec![0], pixel_mm }
    }

    pub(super) fn extend(&mut self, curves: Vec<Curve>) -> Result<()> {
        for curve in curves {
            self.starts.push(self.row_count() + curve.points_px.len());
            self.curves.push(curve);
        }
        ensure!(self.row_count() <= MAX_ROWS, "more points than the limit of {MAX_ROWS}; split the film");
        Ok(())
    }

    /// How many frames the film has.
    pub fn frame_count(&self) -> usize {
        self.curves.last().map_or(0, |curve| curve.frame)
    }

    /// Up to `count` frames, the most useful first: those that are most in doubt, and unlike each other.
    pub fn frames_to_trace(&self, count: usize) -> Vec<usize> {
        let frames: Vec<&[Curve]> = self.curves.chunk_by(|a, b| a.frame == b.frame).collect();
        let mut doubts: Vec<f64> = self.curves.iter().map(|curve| f64::from(1.0 - curve.confidence)).collect();
        let shapes: Vec<Vec<Place>> =
            self.curves.iter().map(|curve| resample(&curve.points_px, COMPARED_POINTS)).collect();
        let parts = frames.first().map_or(1, |curves| curves.len());
        // A long curve has more to go wrong.
        let sizes: Vec<f64> = (0..parts)
            .map(|part| frames.iter().find(|own| !own[part].is_key).map_or(0, |own| own[part].points_px.len()) as f64)
            .collect();
        let choose = || {
            let total = |own: &[f64]| own.iter().zip(&sizes).map(|(doubt, size)| doubt * size).sum::<f64>();
            let (best, _) = doubts
                .chunks(parts)
                .map(total)
                .enumerate()
                .filter(|(_, doubt)| *doubt > 0.0)
                .max_by(|a, b| a.1.total_cmp(&b.1))?;
            for (index, doubt) in doubts.iter_mut().enumerate() {
                let apart = shapes[index]
                    .iter()
                    .zip(&shapes[best * parts + index % parts])
                    .map(|(a, b)| (a - b).norm_squared());
                *doubt *=
                    1.0 - (-apart.sum::<f64>() / COMPARED_POINTS as f64 * (self.pixel_mm / ALIKE_MM).powi(2)).exp();
            }
            Some(frames[best][0].frame)
        };
        std::iter::from_fn(choose).take(count).collect()
    }
}

impl Sheet for Contours {
    fn row_count(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    fn block(&self, rows: Range<usize>) -> Columns {
        let point = |row: usize| {
            let curve = self.starts.partition_point(|start| *start <= row) - 1;
            (&self.curves[curve], self.curves[curve].points_px[row - self.starts[curve]])
        };
        let (points, mut columns): (Vec<_>, _) =
            ((rows.start..rows.end.min(self.row_count())).map(point).collect(), Columns::default());
        let numbers =
            |value: &dyn Fn(&Curve, Place) -> f64| points.iter().map(|(curve, place)| value(curve, *place)).collect();
        columns.push_numbers("frame", numbers(&|curve, _| curve.frame as f64), 0);
        columns.push_texts("part", points.iter().map(|(curve, _)| curve.part.name().into()).collect());
        columns.push_numbers("x_px", numbers(&|_, place| place.x), 4);
        columns.push_numbers("y_px", numbers(&|_, place| place.y), 4);
        columns.push_numbers("x_mm", numbers(&|_, place| place.x * self.pixel_mm), 3);
        columns.push_numbers("y_mm", numbers(&|_, place| -place.y * self.pixel_mm), 3);
        columns.push_numbers("confidence", numbers(&|curve, _| curve.confidence.into()), 2);
        columns.push_numbers("is_key", numbers(&|curve, _| curve.is_key.into()), 0);
        columns
    }
}
