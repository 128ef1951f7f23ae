//! A whole head around a model's contours, and how it moves.
//!
//! The tongue, the walls and the gap between the lips are the model's own. The rest is the illustration in
//! `anatomy`, warped onto the model's wall. Each of its [`Node`]s follows up to two [`Mover`]s.

use serde::Serialize;

use super::anatomy;
use super::geometry::{Place, Warp, along, arcs_mm, place, straddle};
use crate::model::{Contours, Model, Region, Tract};

/// From the front of the alveolar ridge to the edge of the upper incisor, in Maeda's model.
const RIDGE_TO_INCISOR_MM: [f32; 2] = [3.7, -6.9];
/// The teeth meet when the jaw has risen this far from rest.
const JAW_RISE_MM: f32 = 7.0;
/// The jaw turns about its hinge, so the chin goes back by this much for each millimetre that it drops.
const CHIN_SWING: f32 = 0.35;

/// The velum opens forwards and down.
const VELUM_WAY: [f32; 2] = [0.8, -0.45];

/// The illustration's jaw and lips go at most this far to meet a model's sensors.
const LONGEST_PULL_MM: f32 = 7.0;
/// The lower lip starts for the upper teeth when the channel between them is smaller than this.
const TUCKING_CM2: f32 = 1.5;
/// Where its edge then lies, from the incisor's.
const TUCKED_MM: [f32; 2] = [2.5, -0.6];

/// Something in the model that carries tissue with it.
#[derive(Clone, Copy)]
pub enum Mover {
    Jaw,
    Chin,
    UpperLip,
    LowerLip,
    /// The back of the velum, as it leaves the wall.
    Velum,
    /// The inner contour on a grid line.
    Inner(usize),
    Outer(usize),
    /// One standard deviation from the inner contour: into the tongue, and out of it as far as the wall.
    Below(usize),
    Above(usize),
}

/// A point of the drawing.
#[derive(Clone, Copy)]
pub struct Node {
    pub rest_mm: Place,
    pub follows: [(Mover, f32); 2],
}

/// An outline. The page joins its points with a smooth curve, which a repeated point breaks into a corner.
#[derive(Serialize)]
pub struct Part {
    pub name: &'static str,
    /// Its SVG attributes.
    pub paint: serde_json::Value,
    pub closed: bool,
    /// How many of a frame's points are its own. The parts' points come in order.
    pub points: usize,
}

/// What does not change from frame to frame.
#[derive(Default, Serialize)]
pub struct Drawing {
    /// From the back to the front. A frame's points end with one for each label's line.
    pub parts: Vec<Part>,
    /// Each name with the place of its text.
    pub labels: Vec<(&'static str, [f32; 2])>,
    /// The lower left and upper right corners.
    pub view_mm: [[f32; 2]; 2],
}

/// A model's contours at rest, and how the illustration lies on them.
pub struct Frame {
    pub warp: Warp,
    /// From the glottis to the tongue tip.
    pub inner_mm: Vec<Place>,
    /// From the glottis to the alveolar ridge, and last the edge of the upper incisor.
    pub wall_mm: Vec<Place>,
}

fn rest_contours(tract: &Tract) -> Contours {
    tract.contours(&vec![0.0; tract.parameter_count()]).swap_remove(0)
}

/// The wall as far as the ridge, and the incisor. A dental line may stand for the lips' opening rather than for a
/// tooth, so it only places an incisor that would otherwise be too short.
fn wall_mm(model: &Model) -> Vec<Place> {
    let all: Vec<Place> =
        model.lines.iter().map(|line| place(line.outer.as_ref().unwrap_or(&line.inner).mean())).collect();
    let (last, span_mm) = (all[all.len() - 1], (all[all.len() - 1] - all[0]).norm());
    let ridge_mm = place(RIDGE_TO_INCISOR_MM) * (span_mm / anatomy::SPAN_MM);
    let behind_teeth = all.iter().rposition(|point| point.re <= last.re - 0.9 * ridge_mm.re).map_or(0, |line| line + 1);
    let mut wall = all[..behind_teeth.clamp(2, all.len() - 1)].to_vec();
    wall.push(Place::new(last.re, last.im.min(wall[wall.len() - 1].im + ridge_mm.im)));
    wall
}

impl Frame {
    fn new(tract: &Tract) -> Self {
        let tip = tract.model().lines.iter().rposition(|line| line.region < Region::Dental).unwrap_or(0).max(1);
        let inner_mm = rest_contours(tract).inner_mm[..=tip].iter().copied().map(place).collect();
        let wall = wall_mm(tract.model());
        let drawn = Model::maeda();
        let mut warp = Warp::new(&wall_mm(&drawn), &wall);
        // The wall says little about the jaw and the lips, so their sensors place them. An untraced one is at the origin.
        let sensors = drawn.sensors.iter().zip(&tract.model().sensors).enumerate().skip(3);
        for (index, (drawn, own)) in sensors.filter(|(_, (_, own))| own.mean() != [0.0; 2]) {
            let miss = place(own.mean()) - warp.apply(place(drawn.mean()));
            // Models disagree on how deep in a lip its sensor lies.
            let miss = if index == 3 { miss } else { Place::new(0.0, miss.im) };
            warp.pull(place(drawn.mean()), miss / (miss.norm() / LONGEST_PULL_MM).max(1.0));
        }
        Self { warp, inner_mm, wall_mm: wall }
    }

    /// A point of the illustration that follows some movers.
    pub fn following(&self, point: [f32; 2], follows: [(Mover, f32); 2]) -> Node {
        Node { rest_mm: self.warp.apply(place(point)), follows }
    }

    /// Points of the illustration that move as one.
    pub fn carried(&self, points: &[[f32; 2]], mover: Mover, weight: f32) -> Vec<Node> {
        points.iter().map(|point| self.following(*point, [(mover, weight), (mover, 0.0)])).collect()
    }

    /// Points of the illustration that stay still.
    pub fn fixed(&self, points: &[[f32; 2]]) -> Vec<Node> {
        self.carried(points, Mover::Jaw, 0.0)
    }

    /// A point at an offset from `share` of the way from the glottis to the tongue tip.
    pub fn by_inner(&self, share: f32, offset_mm: [f32; 2]) -> Node {
        self.beside(&self.inner_mm, Mover::Inner, share, offset_mm)
    }

    /// A point at an offset from `share` of the way from the glottis to the incisor.
    pub fn by_wall(&self, share: f32, offset_mm: [f32; 2]) -> Node {
        self.beside(&self.wall_mm, Mover::Outer, share, offset_mm)
    }

    fn beside(&self, line: &[Place], mover: fn(usize) -> Mover, share: f32, offset_mm: [f32; 2]) -> Node {
        let follows = straddle(line, share).map(|(index, weight)| (mover(index), weight));
        Node { rest_mm: along(line, share) + self.warp.factor * place(offset_mm), follows }
    }

    /// The inner contour's own points between two shares of its length, following `mover` on their grid lines.
    pub fn inner(&self, shares: [f32; 2], mover: fn(usize) -> Mover) -> Vec<Node> {
        on_lines(&self.inner_mm, shares, mover)
    }

    /// The wall's own points between two shares of its length.
    pub fn wall(&self, shares: [f32; 2]) -> Vec<Node> {
        on_lines(&self.wall_mm, shares, Mover::Outer)
    }
}

fn on_lines(line: &[Place], [from, to]: [f32; 2], mover: fn(usize) -> Mover) -> Vec<Node> {
    let arcs = arcs_mm(line);
    let within = (0..line.len()).filter(|index| (from..=to).contains(&(arcs[*index] / arcs[line.len() - 1])));
    within.map(|index| Node { rest_mm: line[index], follows: [(mover(index), 1.0), (mover(index), 0.0)] }).collect()
}

/// A drawing that can take any shape of one tract.
pub struct Head<'a> {
    tract: &'a Tract,
    pub drawing: Drawing,
    nodes: Vec<Node>,
    rest: Contours,
    /// The gap between the lips as the illustration has them.
    drawn_gap_mm: f32,
    /// From the lower lip's drawn edge to the upper teeth.
    tuck_mm: Place,
    /// For each grid line, how far each parameter moves the inner contour along it.
    reach_mm: Vec<Vec<f32>>,
}

impl<'a> Head<'a> {
    pub fn new(tract: &'a Tract) -> Self {
        let frame = Frame::new(tract);
        let (drawing, nodes) = anatomy::draw(&frame);
        let [upper, lower] = anatomy::LIP_EDGES_MM.map(|edge| frame.warp.apply(place(edge)));
        let tuck_mm = frame.warp.apply(place(TUCKED_MM)) - lower;
        let reach_mm = tract.model().lines.iter().map(|line| line.inner.along(line.direction).loadings).collect();
        Self { tract, drawing, nodes, rest: rest_contours(tract), drawn_gap_mm: upper.im - lower.im, tuck_mm, reach_mm }
    }

    /// Every point of one frame. `sd` is as [`Trajectory::sd`](crate::Trajectory::sd) gives it.
    pub fn points_mm(&self, shape: &[f32], contours: &Contours, sd: (&[f32], &[f32])) -> Vec<[f32; 2]> {
        let (model, lips) = (self.tract.model(), &self.tract.lips);
        let [.., jaw, upper_lip, _] =
            model.sensors.each_ref().map(|sensor| place(sensor.at(shape)) - place(sensor.mean()));
        let jaw = Place::new(jaw.re, jaw.im.min(JAW_RISE_MM));
        let upper_lip = Place::new(lips.length_mm.at(shape).max(0.0) - lips.length_mm.mean, upper_lip.im);
        let aperture_mm = lips.height_mm.at(shape).max(0.0);
        let lower_lip = upper_lip + Place::new(0.0, self.drawn_gap_mm - aperture_mm);
        let tucked =
            lips.incisor_limit_cm2.as_ref().map_or(0.0, |limit_cm2| 1.2 * (1.0 - limit_cm2.at(shape) / TUCKING_CM2));
        // Lips that are shut meet each other, not the teeth.
        let lower_lip = lower_lip + (self.tuck_mm - lower_lip) * tucked.clamp(0.0, aperture_mm.min(1.0));
        let inner = |line: usize| place(contours.inner_mm[line]) - place(self.rest.inner_mm[line]);
        let sd_mm = self.contour_sd_mm(sd);
        let moved = |mover: Mover| match mover {
            Mover::Jaw => jaw,
            Mover::Chin => jaw + CHIN_SWING * jaw.im,
            Mover::UpperLip => upper_lip,
            Mover::LowerLip => lower_lip,
            Mover::Velum => place(VELUM_WAY) * self.tract.velum_opening_mm(shape),
            Mover::Inner(line) => inner(line),
            // A line that follows the apex slides along the hard palate, which stays where it is.
            Mover::Outer(line) if model.lines[line].region >= Region::Palatal => Place::default(),
            Mover::Outer(line) => place(contours.outer_mm[line]) - place(self.rest.outer_mm[line]),
            Mover::Below(line) => inner(line) - place(model.lines[line].direction) * sd_mm[line],
            Mover::Above(line) => {
                let gap_mm = (place(contours.outer_mm[line]) - place(contours.inner_mm[line])).norm();
                inner(line) + place(model.lines[line].direction) * sd_mm[line].min(gap_mm)
            }
        };
        let points = self.nodes.iter().map(|node| {
            let pulls = node.follows.iter().filter(|(_, weight)| *weight != 0.0);
            pulls.fold(node.rest_mm, |point, (mover, weight)| point + moved(*mover) * weight)
        });
        points.map(|point| [point.re, point.im]).collect()
    }

    /// Each part with its own share of a frame's points.
    pub fn outlines<'p>(&'p self, mut points: &'p [[f32; 2]]) -> impl Iterator<Item = (&'p Part, &'p [[f32; 2]])> {
        self.drawing.parts.iter().map_while(move |part| Some((part, points.split_off(..part.points)?)))
    }

    /// The inner contour's standard deviation along each grid line. A trajectory keeps no correlations between
    /// parameters, so their variances are summed, and scaled to give the tongue sensors' own, which are exact.
    fn contour_sd_mm(&self, (parameter_sd, sensor_sd_mm): (&[f32], &[f32])) -> Vec<f32> {
        const TONGUE_COORDINATES: usize = 6;
        let summed =
            |loadings: &[f32]| loadings.iter().zip(parameter_sd).map(|(mm, sd)| (mm * sd).powi(2)).sum::<f32>();
        let model = self.tract.model();
        let tongue =
            model.sensor_coordinates().zip(sensor_sd_mm).zip(model.prior.sensor_sd_mm).take(TONGUE_COORDINATES);
        let (exact, approximate) =
            tongue.fold((0.0, 1e-6), |(exact, approximate), ((sensor, sd_mm), unexplained_mm)| {
                (exact + sd_mm * sd_mm - unexplained_mm * unexplained_mm, approximate + summed(&sensor.loadings))
            });
        self.reach_mm.iter().map(|reach_mm| (summed(reach_mm) * exact / approximate).max(0.0).sqrt()).collect()
    }
}
