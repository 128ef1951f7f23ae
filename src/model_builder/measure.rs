//! Clean contours to a table of variables: the measures, and each contour's reach on each grid line.

use nalgebra::DMatrix;
use rayon::prelude::*;

use super::contours::{Frame, Part, curves};
use super::curve::{Place, chord, median_curve, quantile};
use super::frame_measures::FrameMeasures;
use super::grid::Grid;
use super::landmarks::{Landmarks, MEASURES};
use super::layout::{Line, Walls, lay_lines};
use super::recipe::{Group, Measure, Recipe};
use crate::Result;
use crate::model::Region;

const WALL_SAMPLES: usize = 64;
/// Our own choice: a port that opens less than this is not told from a shut one.
const LEAST_VELUM_RANGE_MM: f64 = 2.0;
/// The velum keeps this share of its thickness at its base, and none at its tip (Beautemps et al. 2001, II F).
const VELUM_BASE_THICKNESS: f64 = 0.4;
/// Thinning fades out between these angles into the bend: higher up, the nose lies behind the velum.
const THINNING_FADE_DEG: (f64, f64) = (25.0, 50.0);
/// A wall is carried on this far past its ends, to close the small gaps between parts.
const WALL_OVERHANG_MM: f64 = 2.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Quantity {
    Measure(Measure),
    /// The reach of the tongue or the larynx's front on the line at this index.
    Inner(usize),
    /// The reach of the wall on the line at this index.
    Outer(usize),
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Variable {
    pub quantity: Quantity,
    pub group: Group,
}

/// One speaker's variables, with the grid that they were measured on.
pub(super) struct Measured {
    pub grid: Grid,
    pub lines: Vec<Line>,
    pub landmarks: Landmarks,
    /// Whether the last tongue line is the apex as a free point.
    pub has_apex: bool,
    pub variables: Vec<Variable>,
    /// A row for each variable and a column for each frame, in millimetres; NaN where unknown.
    pub values: DMatrix<f64>,
    pub labels: Vec<String>,
}

impl Measured {
    /// `frames` may include some without a tongue, which lend their palate and are then passed over.
    pub fn new(
        frames: Vec<Frame>,
        beside: &FrameMeasures,
        recipe: &Recipe,
        axis_signs: Place,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let plan = &recipe.grid;
        let grid = Grid::place(&frames, plan, axis_signs)?;
        let resting = |part| median_curve(curves(&frames, part).filter(|curve| curve.len() >= 2), WALL_SAMPLES);
        let (palate, pharynx) = (resting(Part::Palate), resting(Part::Pharynx));
        let landmarks = Landmarks::choose(&frames, &palate, &grid, notes);
        let frames: Vec<Frame> = frames.into_iter().filter(has_tongue).collect();
        let measures: Vec<_> =
            frames.par_iter().map(|frame| landmarks.measure(frame, &beside.of(&frame.label), &grid)).collect();
        let walls = Walls { palate: &palate, pharynx: &pharynx, incisor: landmarks.origin };
        let walls = Some(&walls).filter(|_| !palate.is_empty() && !pharynx.is_empty());
        let series = |measure| measures.iter().map(|all| pick(all, measure)).collect();
        let lines = lay_lines(plan, &grid, walls, series, notes)?;

        let mut variables =
            MEASURES.map(|(measure, group)| Variable { quantity: Quantity::Measure(measure), group }).to_vec();
        // Every variable helps to fill the others' gaps, so a recipe without a velum is not told of it.
        variables.retain(|own| {
            own.group != Group::Velum || recipe.factors.iter().any(|factor| factor.moves.contains(&own.group))
        });
        for (index, line) in lines.iter().enumerate() {
            let (inner, outer) = match line.region {
                Region::Larynx => (Some(Group::Larynx), Group::Walls),
                Region::Pharynx | Region::Velar => (Some(Group::Tongue), Group::Walls),
                // The hard palate is rigid: its reach changes only as a line slides along it.
                Region::Palatal | Region::Alveolar => (Some(Group::Tongue), Group::TongueAdvance),
                Region::Dental => (None, Group::TongueAdvance),
            };
            variables.extend(inner.map(|group| Variable { quantity: Quantity::Inner(index), group }));
            variables.extend(walls.map(|_| Variable { quantity: Quantity::Outer(index), group: outer }));
        }
        let roof = overhung(&palate);
        let column = |(frame, measures): (&Frame, &[f64; MEASURES.len()])| -> Vec<f64> {
            let station_mm = |line: usize| lines[line].station_in(|measure| pick(measures, measure));
            let value = |variable: &Variable| match variable.quantity {
                Quantity::Measure(measure) => Some(pick(measures, measure)),
                Quantity::Inner(line) => {
                    let past_apex = station_mm(line) > pick(measures, Measure::TongueAdvance) + 1e-6;
                    inner_reach_mm(&grid, frame, lines[line].region, station_mm(line)).filter(|_| !past_apex)
                }
                Quantity::Outer(line) if lines[line].region >= Region::Palatal => {
                    let front_mm = palate.last().map(|front| grid.station_mm(*front))?;
                    let hard_mm = grid.crossings(&roof, station_mm(line).min(front_mm)).reduce(f64::min);
                    hard_mm.or_else(|| soft_reach_mm(&grid, frame, &palate, station_mm(line)))
                }
                Quantity::Outer(line) => soft_reach_mm(&grid, frame, &palate, station_mm(line)),
            };
            variables.iter().map(|variable| value(variable).unwrap_or(f64::NAN)).collect()
        };
        let cells: Vec<f64> = frames.par_iter().zip(&measures).flat_map_iter(column).collect();
        let values = DMatrix::from_vec(variables.len(), frames.len(), cells);

        // A wall traced in a few frames is still a wall, but a moving part needs half of them.
        let is_known = |row: &usize| {
            let known = values.row(*row).iter().filter(|value| value.is_finite()).count();
            known > 0 && (2 * known >= frames.len() || matches!(variables[*row].quantity, Quantity::Outer(_)))
        };
        // A velum that never opens would give a parameter of tracing noise.
        let is_idle = |row: &usize| {
            let [low_mm, high_mm] =
                [0.05, 0.95].map(|share| quantile(values.row(*row).iter().copied(), share).unwrap_or(0.0));
            variables[*row].group == Group::Velum && high_mm - low_mm < LEAST_VELUM_RANGE_MM
        };
        let rows: Vec<usize> = (0..variables.len()).filter(|row| is_known(row) && !is_idle(row)).collect();
        Ok(Self {
            variables: rows.iter().map(|&row| variables[row]).collect(),
            values: values.select_rows(&rows),
            labels: frames.into_iter().map(|frame| frame.label).collect(),
            has_apex: plan.apex,
            grid,
            lines,
            landmarks,
        })
    }

    pub fn row(&self, quantity: Quantity) -> Option<usize> {
        self.variables.iter().position(|variable| variable.quantity == quantity)
    }

    /// The inner contour's rows on the lines that pass a test.
    pub fn inner_rows(&self, wanted: impl Fn(&Line) -> bool) -> Vec<usize> {
        let lines = (0..self.lines.len()).filter(|line| wanted(&self.lines[*line]));
        lines.filter_map(|line| self.row(Quantity::Inner(line))).collect()
    }

    /// The tongue's vector, from root to tip.
    pub fn tongue_rows(&self) -> Vec<usize> {
        let mut rows = self.inner_rows(|line| line.region.is_tongue());
        rows.extend(self.row(Quantity::Measure(Measure::TongueAdvance)).filter(|_| self.has_apex));
        rows
    }

    /// The larynx's own vector (Cai et al. 2009, equation 2).
    pub fn larynx_rows(&self) -> Vec<usize> {
        let mut rows = self.inner_rows(|line| line.region == Region::Larynx);
        rows.extend(self.row(Quantity::Measure(Measure::LarynxHeight)));
        rows
    }

    /// A row's name in reports.
    pub fn name(&self, row: usize) -> String {
        match self.variables[row].quantity {
            Quantity::Measure(measure) => measure.name(),
            Quantity::Inner(line) => format!("line {}", self.lines[line].number),
            Quantity::Outer(line) => format!("wall {}", self.lines[line].number),
        }
    }
}

pub(super) fn has_tongue(frame: &Frame) -> bool {
    frame[Part::Tongue].len() >= 3
}

fn pick(measures: &[f64], wanted: Measure) -> f64 {
    MEASURES.iter().position(|(measure, _)| *measure == wanted).map_or(f64::NAN, |index| measures[index])
}

/// A curve carried straight on a little at both ends.
fn overhung(curve: &[Place]) -> Vec<Place> {
    let Some(last) = curve.len().checked_sub(1).filter(|last| *last > 0) else { return Vec::new() };
    let way = |ends: &[Place]| chord(ends).try_normalize(1e-9).unwrap_or_default() * WALL_OVERHANG_MM;
    [&[curve[0] - way(&curve[..2])], curve, &[curve[last] + way(&curve[last - 1..])]].concat()
}

/// The tongue, joined to the top of the larynx so that the larynx lines between them find a wall.
fn joined_to_larynx(frame: &Frame) -> Vec<Place> {
    let tongue = &frame[Part::Tongue];
    frame[Part::LarynxFront].last().into_iter().filter(|top| top.y < tongue[0].y).chain(tongue).copied().collect()
}

fn inner_reach_mm(grid: &Grid, frame: &Frame, region: Region, station_mm: f64) -> Option<f64> {
    let outermost = |curve: &[Place]| grid.crossings(curve, station_mm).reduce(f64::max);
    if region != Region::Larynx {
        return outermost(&frame[Part::Tongue]);
    }
    let parts: [&[Place]; 3] =
        [&joined_to_larynx(frame), &overhung(&frame[Part::LarynxFront]), &frame[Part::Epiglottis]];
    parts.into_iter().filter_map(outermost).reduce(f64::max)
}

/// The reach of the larynx's back, the pharynx wall or the velum, whichever the line meets first.
fn soft_reach_mm(grid: &Grid, frame: &Frame, palate: &[Place], station_mm: f64) -> Option<f64> {
    let first = |curve: &[Place]| grid.crossings(&overhung(curve), station_mm).reduce(f64::min);
    let wall_mm =
        [&frame[Part::LarynxBack], &frame[Part::Pharynx], palate].into_iter().filter_map(first).reduce(f64::min);
    let velum = &frame[Part::Velum];
    let (face_mm, wall_mm) = match (first(velum), wall_mm) {
        (Some(face_mm), Some(wall_mm)) if face_mm < wall_mm => (face_mm, wall_mm),
        (face_mm, wall_mm) => return wall_mm.or(face_mm),
    };
    // Air passes on both sides of the uvula, so the velum is thinned and laid against the wall behind it.
    // Where only its oral face is traced, it is taken to fill the space up to the wall.
    let back_mm = grid.crossings(velum, station_mm).filter(|reach_mm| *reach_mm > face_mm + 1e-6).reduce(f64::max);
    let thickness_mm = back_mm.unwrap_or(wall_mm).min(wall_mm) - face_mm;
    let from_base_mm = |place: &Place| (place - palate[0]).norm();
    let towards_tip =
        from_base_mm(&grid.point(station_mm, face_mm)) / velum.iter().map(from_base_mm).fold(1e-9, f64::max);
    let thinned_mm = wall_mm - VELUM_BASE_THICKNESS * (1.0 - towards_tip).max(0.0) * thickness_mm;
    let (full_deg, none_deg) = THINNING_FADE_DEG;
    let share = ((none_deg - (station_mm / grid.radius_mm).to_degrees()) / (none_deg - full_deg)).clamp(0.0, 1.0);
    Some(face_mm + share * (thinned_mm - face_mm))
}
