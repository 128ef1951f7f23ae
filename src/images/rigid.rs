//! A bone: the turn and shift at which its surroundings correlate best with those of the key frames.
//!
//! A search over shifts finds the peak of the normalised cross-correlation. Gauss-Newton steps, as Baker and Matthews's
//! inverse compositional ones, then climb it to a fraction of a pixel.

use nalgebra::{Isometry2, Matrix3, Point2, Vector3};

use super::Example;
use super::picture::{Picture, grid_around, shares, standardise};
use crate::model_builder::curve::{Place, centroid, nearest, resample};

// Our own choices.
/// A bone is learned from no more key frames than this.
pub const MOST_KEYS: usize = 24;
/// What lies within this of the curve is matched: for a small bone, and for the skull.
const REACH_MM: [f64; 2] = [8.0, 18.0];
const MOST_PLACES: f64 = 700.0;
/// What lies this near a soft part moves with that, and counts for this little.
const FLESH_MM: f64 = 5.0;
const FLESH_WEIGHT: f32 = 0.03;
/// The search goes this many steps each way, on this many of the places.
const SEARCH_STEPS: i32 = 6;
const SEARCH_STEP_MM: f64 = 3.0;
const SEARCH_PLACES: usize = 80;
/// It is skipped where the steps alone reach this correlation.
const GOOD_CORRELATION: f32 = 0.9;
const MOST_STEPS: usize = 25;
const SETTLED_MM: f32 = 0.02;
/// A place that differs by this many standard deviations counts half.
const HALF_DIFFERENCE: f32 = 0.5;

/// The skull mostly lies still while the picture changes around it. So a movement counts only above the first of these
/// correlations, and in full above the second. It carries the soft parts in full only if it also removes this share of the
/// misfit. They were tuned on three MRI films.
const TELLING_CORRELATION: [f32; 2] = [0.8, 0.9];
const TELLING_SHARE: f32 = 0.5;

/// Where a bone is in one picture.
pub struct Found {
    pub pose: Isometry2<f64>,
    /// The part of that movement which is sure enough to carry other parts.
    pub carrying: Isometry2<f64>,
    pub confidence: f32,
}

pub struct Rigid {
    is_skull: bool,
    /// In the first key frame, as are the places.
    curve: Vec<Place>,
    centre: Place,
    places: Vec<Place>,
    weights: Vec<f32>,
    template: Vec<f32>,
    /// How each value changes with a shift in x and y, and with a turn that moves `REACH_MM[1]` away by a millimetre.
    slopes: Vec<Vector3<f32>>,
    usual_pose: Isometry2<f64>,
}

pub fn moved(pose: &Isometry2<f64>, place: Place) -> Place {
    (pose * Point2::from(place)).coords
}

/// Of values and a template that are both standardised.
fn correlation_of(values: &[f32], template: &[f32], weights: &[f32]) -> f32 {
    values.iter().zip(template).zip(weights).map(|((value, wanted), weight)| weight * value * wanted).sum()
}

impl Rigid {
    pub fn new(examples: &[Example], is_skull: bool, flesh: &[Vec<Place>]) -> Self {
        let (first, reach_mm) = (&examples[0], REACH_MM[usize::from(is_skull)]);
        let within = |curve: &[Place], place: Place, mm: f64| {
            (nearest(curve, place).map_or(curve[0], |(near, _)| near) - place).norm() <= mm
        };
        let around = |step_mm: f64| {
            Vec::from_iter(
                grid_around(first.curve.iter(), reach_mm, step_mm)
                    .into_iter()
                    .filter(|place| within(&first.curve, *place, reach_mm)),
            )
        };
        let pixel_mm = first.picture.pixel_mm();
        let places = around(pixel_mm * (around(pixel_mm).len() as f64 / MOST_PLACES).sqrt().max(1.0));
        let is_flesh = |place: &Place| flesh.iter().any(|curve| within(curve, *place, FLESH_MM));
        let weights = shares(places.iter().map(|place| if is_flesh(place) { FLESH_WEIGHT } else { 1.0 }));
        let (centre, usual_pose) = (centroid(&first.curve).unwrap_or_default(), Isometry2::identity());
        let mut bone = Self {
            is_skull,
            curve: Vec::new(),
            centre,
            places,
            weights,
            template: Vec::new(),
            slopes: Vec::new(),
            usual_pose,
        };
        let (first_weights, some) = (bone.weights.clone(), examples.iter().step_by(examples.len().div_ceil(MOST_KEYS)));
        let traced = |example: &Example| Isometry2::new(centroid(&example.curve).unwrap_or_default() - centre, 0.0);
        let mut posed: Vec<_> =
            some.map(|example| (example, if is_skull { usual_pose } else { traced(example) })).collect();
        for _ in 0..2 {
            bone.learn(&posed, &first_weights);
            for (example, pose) in &mut posed {
                *pose =
                    if is_skull { bone.find(example.picture).carrying } else { bone.climb(example.picture, *pose).0 };
            }
        }
        bone.learn(&posed, &first_weights);
        let back = |(example, pose): &(&Example, Isometry2<f64>)| {
            Vec::from_iter(example.curve.iter().map(|place| moved(&pose.inverse(), *place)))
        };
        let mut curves: Vec<Vec<Place>> = posed.iter().map(back).collect();
        if curves.iter().any(|curve| curve.len() != first.curve.len()) {
            let points = curves.iter().map(Vec::len).fold(2, usize::max);
            curves = curves.iter().map(|curve| resample(curve, points)).collect();
        }
        super::soft::face_alike(&mut curves);
        bone.curve = (0..curves[0].len())
            .map(|point| curves.iter().map(|curve| curve[point]).sum::<Place>() / curves.len() as f64)
            .collect();
        let shifts = posed.iter().map(|(_, pose)| moved(pose, centre) - centre);
        bone.usual_pose = Isometry2::new(shifts.sum::<Place>() / posed.len() as f64, 0.0);
        bone
    }

    fn values(&self, picture: &Picture, pose: &Isometry2<f64>) -> Vec<f32> {
        let mut values: Vec<f32> = self.places.iter().map(|place| picture.at(moved(pose, *place))).collect();
        standardise(&mut values, &self.weights);
        values
    }

    /// The template is the key frames' mean. Where they disagree, something else moves, and counts for less.
    fn learn(&mut self, posed: &[(&Example, Isometry2<f64>)], first_weights: &[f32]) {
        self.weights = first_weights.to_vec();
        let each = |bone: &Self, by: Place| -> Vec<Vec<f32>> {
            posed
                .iter()
                .map(|(example, pose)| bone.values(example.picture, &(pose * Isometry2::new(by, 0.0))))
                .collect()
        };
        let mean = |all: &[Vec<f32>], at: usize| all.iter().map(|values| values[at]).sum::<f32>() / all.len() as f32;
        let (seen, places) = (each(self, Place::zeros()), 0..self.places.len());
        let variance = |at: usize| {
            let usual = mean(&seen, at);
            seen.iter().map(|values| (values[at] - usual).powi(2)).sum::<f32>() / seen.len() as f32
        };
        self.weights = shares(
            places.clone().map(|at| first_weights[at] / (1.0 + variance(at) / (HALF_DIFFERENCE / 2.0).powi(2)).powi(2)),
        );
        let span_mm = posed[0].0.picture.pixel_mm() / 2.0;
        let [seen, right, left, down, up] = [[0.0, 0.0], [1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]]
            .map(|way| each(self, Place::from(way) * span_mm));
        self.template = places.clone().map(|at| mean(&seen, at)).collect();
        standardise(&mut self.template, &self.weights);
        let slope = |at: usize| {
            let [x, y] = [(&right, &left), (&down, &up)]
                .map(|(to, from)| (mean(to, at) - mean(from, at)) / (2.0 * span_mm as f32));
            let arm = ((self.places[at] - self.centre) / REACH_MM[1]).cast::<f32>();
            Vector3::new(x, y, arm.x * y - arm.y * x)
        };
        self.slopes = places.map(slope).collect();
    }

    /// The nearest peak, and the correlation there.
    fn climb(&self, picture: &Picture, mut pose: Isometry2<f64>) -> (Isometry2<f64>, f32) {
        let mut correlation = 0.0;
        for _ in 0..MOST_STEPS {
            let (mut curvature, mut gradient) = (Matrix3::identity() * 1e-5, Vector3::zeros());
            let values = self.values(picture, &pose);
            correlation = correlation_of(&values, &self.template, &self.weights);
            for (((value, wanted), slope), weight) in
                values.iter().zip(&self.template).zip(&self.slopes).zip(&self.weights)
            {
                let weighted = slope * (weight / (1.0 + ((wanted - value) / HALF_DIFFERENCE).powi(2)));
                curvature += weighted * slope.transpose();
                gradient += weighted * (wanted - value);
            }
            let Some(step) = curvature.cholesky().map(|factor| factor.solve(&gradient)).filter(|_| correlation > 0.0)
            else {
                break;
            };
            let [x, y, turn]: [f64; 3] = step.cast().cap_magnitude(SEARCH_STEP_MM).into();
            pose *=
                Isometry2::new(self.centre + Place::new(x, y), turn / REACH_MM[1]) * Isometry2::new(-self.centre, 0.0);
            if step.norm() < SETTLED_MM {
                break;
            }
        }
        (pose, correlation)
    }

    fn search(&self, picture: &Picture) -> Isometry2<f64> {
        let few = (0..self.places.len()).step_by(self.places.len().div_ceil(SEARCH_PLACES));
        let (weights, steps) = (shares(few.clone().map(|at| self.weights[at])), -SEARCH_STEPS..=SEARCH_STEPS);
        let template = Vec::from_iter(few.clone().map(|at| self.template[at]));
        let scored = |shift: Place| {
            let pose = Isometry2::new(shift, 0.0) * self.usual_pose;
            let mut values: Vec<f32> =
                few.clone().map(|at| picture.at(self.places[at] + pose.translation.vector)).collect();
            standardise(&mut values, &weights);
            (correlation_of(&values, &template, &weights), pose)
        };
        let shifts =
            steps.clone().flat_map(|y| steps.clone().map(move |x| Place::new(x.into(), y.into()) * SEARCH_STEP_MM));
        shifts.map(scored).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(self.usual_pose, |(_, pose)| pose)
    }

    pub fn find(&self, picture: &Picture) -> Found {
        let near = self.climb(picture, self.usual_pose);
        let far = (near.1 < GOOD_CORRELATION).then(|| self.climb(picture, self.search(picture)));
        let (pose, correlation) = far.filter(|far| far.1 > near.1).unwrap_or(near);
        let [least, most] = TELLING_CORRELATION;
        let trust = if self.is_skull { ((correlation - least) / (most - least)).clamp(0.0, 1.0) } else { 1.0 };
        let at_rest = correlation_of(&self.values(picture, &self.usual_pose), &self.template, &self.weights);
        let telling = ((correlation - at_rest) / (1.0 - at_rest).max(1e-6) / TELLING_SHARE).clamp(0.0, 1.0).powi(2);
        let [pose, carrying] = [trust, trust * telling].map(|share| self.usual_pose.lerp_slerp(&pose, share.into()));
        Found { pose, carrying, confidence: correlation.clamp(0.0, 1.0).powi(2) }
    }

    pub fn curve_at(&self, pose: &Isometry2<f64>) -> Vec<Place> {
        self.curve.iter().map(|place| moved(pose, *place)).collect()
    }
}
