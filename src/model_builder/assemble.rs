//! From regressions on the factors to the points of a [`Model`](crate::model::Model).

use nalgebra::DMatrix;

use super::curve::{self, Place};
use super::guided_pca::Decomposition;
use super::layout::{Line, ROOM_SD};
use super::measure::{Measured, Quantity};
use super::recipe::Measure;
use crate::model::{GridLine, Linear, Point, Region, SENSORS};

/// Tip, body and dorsum coils lie about this far behind the apex, as in Maeda's model.
const COIL_ARCS_MM: [f64; 3] = [8.0, 25.0, 42.0];
/// Lip coils sit where the red meets the skin: this far above the upper lip's edge, and below the lower one's. The
/// jaw's sits on the gum, this far below the incisor's edge. All three are rounded from Maeda's model.
const LIP_COILS_MM: [f32; 2] = [7.0, 10.0];
const JAW_COIL_MM: f32 = 8.0;
/// On a tongue or tracing shorter than this, the coils move closer together.
const FULL_TONGUE_MM: f64 = 80.0;
/// The larynx tube's width where its front is not traced.
const LARYNX_WIDTH_MM: f32 = 8.0;
/// The mean gap at the incisors is at least this: air passes beside teeth that overlap in the midline.
const LEAST_INCISOR_GAP_MM: f32 = 5.0;
/// The velum is taken to be shut in at least this share of the frames. Our own choice.
const SHUT_SHARE: f32 = 0.35;

/// The variables as linear functions of the factors.
pub(super) struct Regressions<'a> {
    pub measured: &'a Measured,
    pub found: &'a Decomposition<'a>,
    loadings: DMatrix<f64>,
}

fn spread(quantity: &Linear) -> f32 {
    quantity.loadings.iter().map(|loading| loading * loading).sum::<f32>().sqrt()
}

fn place_of(point: &Point, shape: &[f32]) -> Place {
    Place::from(point.at(shape).map(f64::from))
}

impl<'a> Regressions<'a> {
    pub fn new(measured: &'a Measured, found: &'a Decomposition<'a>) -> Self {
        Self { measured, found, loadings: found.loadings(usize::MAX) }
    }

    pub fn constant(&self, mean: f32) -> Linear {
        Linear::constant(mean, self.loadings.ncols())
    }

    fn of(&self, quantity: Quantity) -> Option<Linear> {
        let row = self.measured.row(quantity)?;
        let loadings = self.loadings.row(row).iter().map(|loading| *loading as f32).collect();
        Some(Linear { mean: self.found.moments.mean[row] as f32, loadings })
    }

    pub fn measure(&self, measure: Measure) -> Option<Linear> {
        self.of(Quantity::Measure(measure))
    }

    fn station_mm(&self, line: &Line) -> Linear {
        let followed = line.follows.and_then(|(measure, rest_mm, share)| {
            Some(&(self.measure(measure)? - &self.constant(rest_mm as f32)) * share as f32)
        });
        followed.unwrap_or(self.constant(0.0)) + &self.constant(line.station_mm as f32)
    }

    /// A line's reach, or else that of the nearest line which meets the same contour.
    fn reach_mm(&self, side: fn(usize) -> Quantity, line: usize) -> Option<Linear> {
        let mut nearest: Vec<usize> = (0..self.measured.lines.len()).collect();
        nearest.sort_by_key(|other| other.abs_diff(line));
        nearest.into_iter().find_map(|other| self.of(side(other)))
    }

    /// The point at a station and a reach, to first order, from the origin.
    fn point(&self, station_mm: &Linear, reach_mm: &Linear) -> Point {
        let (grid, station, reach) = (&self.measured.grid, f64::from(station_mm.mean), f64::from(reach_mm.mean));
        let rest = grid.point(station, reach) - self.measured.landmarks.origin;
        let (along, across) =
            (grid.point(station + 0.5, reach) - grid.point(station - 0.5, reach), grid.line(station).1);
        let [x_mm, y_mm] = [0, 1].map(|axis| Linear {
            mean: rest[axis] as f32,
            ..station_mm * along[axis] as f32 + &(reach_mm * across[axis] as f32)
        });
        Point { x_mm, y_mm }
    }

    /// The gap between the teeth: it opens with the jaw, from the traced gap or else from the lips' mean one.
    fn incisor_gap_mm(&self) -> Linear {
        let opening = self.measure(Measure::JawHeight).map_or(self.constant(0.0), |height| &height * -1.0);
        let lips_mm = self.measure(Measure::LipHeight).map_or(0.0, |height| height.mean);
        let has_teeth = self.measured.landmarks.has_teeth;
        Linear { mean: if has_teeth { opening.mean } else { lips_mm }.max(LEAST_INCISOR_GAP_MM), ..opening }
    }

    /// The velum's opening, if a factor moves it. Tracings of a shut velum leave a small gap, which is taken off.
    pub fn velum_opening_mm(&self) -> Option<Linear> {
        let opening_mm = self.measure(Measure::VelumOpening).filter(|opening_mm| spread(opening_mm) > 0.0)?;
        let traced = self.measured.values.row(self.measured.row(Quantity::Measure(Measure::VelumOpening))?);
        Some(opening_mm - &self.constant(curve::quantile(traced.iter().copied(), SHUT_SHARE)? as f32))
    }

    /// The model's grid lines. None if no line meets the tongue.
    pub fn lines(&self) -> Option<Vec<GridLine>> {
        let all = &self.measured.lines;
        let tip = all.iter().rposition(|line| line.region.is_tongue())?;
        let tip_station_mm = self.station_mm(&all[tip]);
        let overtaken_mm = f64::from(tip_station_mm.mean) - ROOM_SD * f64::from(spread(&tip_station_mm));
        let mut lines = Vec::new();
        for (index, line) in all.iter().enumerate() {
            // A free apex would draw back past the last fixed lines, and fold the tube.
            if self.measured.has_apex
                && index < tip
                && line.region == Region::Alveolar
                && line.station_mm > overtaken_mm
            {
                continue;
            }
            let outer_mm = self.reach_mm(Quantity::Outer, index);
            let inner_mm = match (line.region, self.of(Quantity::Inner(index))) {
                (_, Some(reach_mm)) => reach_mm,
                (Region::Larynx, None) => outer_mm.clone()? - &self.constant(LARYNX_WIDTH_MM),
                // The cavity under the tip is left out, as in Beautemps et al.: the gap runs evenly to the teeth.
                (Region::Dental, None) => {
                    let share = (index - tip) as f32 / (all.len() - 1 - tip) as f32;
                    let tip_gap_mm = self.reach_mm(Quantity::Outer, tip)? - &self.reach_mm(Quantity::Inner, tip)?;
                    outer_mm.clone()? - &(&tip_gap_mm * (1.0 - share)) - &(&self.incisor_gap_mm() * share)
                }
                _ => self.reach_mm(Quantity::Inner, index)?,
            };
            let station_mm = self.station_mm(line);
            lines.push(GridLine {
                region: line.region,
                direction: self.measured.grid.line(station_mm.mean.into()).1.cast().into(),
                inner: self.point(&station_mm, &inner_mm),
                outer: outer_mm.map(|reach_mm| self.point(&station_mm, &reach_mm)),
            });
        }
        Some(lines)
    }

    /// Flesh points, linearised over one standard deviation each way. They keep their share of the tongue's length
    /// if the grid follows the apex, and otherwise their distance from the root.
    fn tongue_sensors(&self, lines: &[GridLine]) -> [Point; 3] {
        let count = self.loadings.ncols();
        let tongue = |shape: &[f32]| -> Vec<Place> {
            lines.iter().filter(|line| line.region.is_tongue()).map(|line| place_of(&line.inner, shape)).collect()
        };
        let rest_mm = curve::length_mm(&tongue(&vec![0.0; count]));
        let stretches = self.measured.lines.iter().any(|line| line.region.is_tongue() && line.follows.is_some());
        COIL_ARCS_MM.map(|behind_mm| {
            let arc_mm = rest_mm - behind_mm * (rest_mm / FULL_TONGUE_MM).min(1.0);
            let place = |parameter: usize, value: f32| {
                let mut shape = vec![0.0; count];
                shape[parameter] = value;
                let tongue = tongue(&shape);
                let stretch = if stretches { curve::length_mm(&tongue) / rest_mm } else { 1.0 };
                curve::at_arcs(&tongue, [arc_mm * stretch].into_iter())[0]
            };
            let [x_mm, y_mm] = [0, 1].map(|axis| Linear {
                mean: place(0, 0.0)[axis] as f32,
                loadings: (0..count).map(|index| (place(index, 1.0) - place(index, -1.0))[axis] as f32 / 2.0).collect(),
            });
            Point { x_mm, y_mm }
        })
    }

    /// The six flesh points. One whose part is not traced stays at the origin.
    pub fn sensors(&self, lines: &[GridLine]) -> [Point; SENSORS.len()] {
        let known = |measure| self.measure(measure).unwrap_or(self.constant(0.0));
        let [tip, body, dorsum] = self.tongue_sensors(lines);
        let raised =
            |traced: Option<Linear>, mm: f32| traced.map_or(self.constant(0.0), |y_mm| y_mm + &self.constant(mm));
        // Without teeth, the top of the jaw's contour is the gum already.
        let gum_mm = if self.measured.landmarks.has_teeth { -JAW_COIL_MM } else { 0.0 };
        let jaw = Point { x_mm: known(Measure::JawAdvance), y_mm: raised(self.measure(Measure::JawHeight), gum_mm) };
        let upper_edge_mm = self.measure(Measure::LipElevation);
        let lower_edge_mm = upper_edge_mm.clone().zip(self.measure(Measure::LipHeight)).map(|(edge, gap)| edge - &gap);
        let upper_lip = Point { x_mm: known(Measure::LipProtrusion), y_mm: raised(upper_edge_mm, LIP_COILS_MM[0]) };
        let lower_lip =
            Point { x_mm: known(Measure::LowerLipProtrusion), y_mm: raised(lower_edge_mm, -LIP_COILS_MM[1]) };
        [tip, body, dorsum, jaw, upper_lip, lower_lip]
    }
}
