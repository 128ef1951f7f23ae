//! A part that deforms. It starts as a mix of the key frames' curves, by their `likeness`. Each point then slides along
//! its normal until the picture across the curve looks as it did across the tracings.

use nalgebra::{DMatrix, Isometry2};

use super::Example;
use super::likeness::Likeness;
use super::picture::Picture;
use super::rigid::moved;
use crate::model_builder::curve::{Place, length_mm, resample};

// These were tuned on two MRI films.
const SPACING_MM: f64 = 1.5;
/// A profile across the curve has this many values, this far apart. The outer two serve only for slopes.
const PROFILE: usize = 9;
const PROFILE_STEP_MM: f64 = 1.75;
const STEPS: usize = 3;
/// Against a profile's squared misfit: the price of a slide's squared difference from its neighbour's, and of its square.
const STIFFNESS: f32 = 1.5;
const ANCHOR: f32 = 0.0125;
/// The share of a profile's own mean that is taken off it.
const LEVELLING: f32 = 0.35;
/// The share of the expected profiles that is the plain mean of all key frames'.
const PLAIN_SHARE: f32 = 0.17;
const POINT_RANGE: [usize; 2] = [5, 400];

pub struct Soft {
    likeness: Likeness,
    /// A column for each key frame: x and y of each point with the head at rest, and each point's profile.
    curves: DMatrix<f32>,
    profiles: DMatrix<f32>,
    /// The usual spread of a profile's values.
    contrast: f32,
}

/// Reverses the curves that were traced from the other end than the first.
pub fn face_alike(curves: &mut [Vec<Place>]) {
    let Some((first, others)) = curves.split_first_mut() else { return };
    for curve in others {
        let apart =
            |own: &mut dyn Iterator<Item = &Place>| own.zip(&*first).map(|(a, b)| (a - b).norm_squared()).sum::<f64>();
        if apart(&mut curve.iter().rev()) < apart(&mut curve.iter()) {
            curve.reverse();
        }
    }
}

fn normals(curve: &[Place]) -> Vec<Place> {
    let chord = |point: usize| curve[(point + 1).min(curve.len() - 1)] - curve[point.saturating_sub(1)];
    (0..curve.len()).map(chord).map(|along| Place::new(along.y, -along.x) / along.norm().max(1e-9)).collect()
}

fn profiles(picture: &Picture, curve: &[Place]) -> Vec<[f32; PROFILE]> {
    let across = |(point, normal): (&Place, Place)| {
        let values: [f32; PROFILE] = std::array::from_fn(|at| {
            picture.at(point + normal * ((at as f64 - (PROFILE / 2) as f64) * PROFILE_STEP_MM))
        });
        values.map(|value| value - LEVELLING * values.iter().sum::<f32>() / PROFILE as f32)
    };
    curve.iter().zip(normals(curve)).map(across).collect()
}

fn variance(values: &[f32]) -> f32 {
    let mean = values.iter().sum::<f32>() / values.len() as f32;
    values.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / values.len() as f32
}

/// The slides u that minimise Σ (curvature + ANCHOR) u² − 2 pull u + STIFFNESS (Δu)², by Thomas's algorithm.
fn smooth_slides_mm(terms: &[[f32; 2]]) -> Vec<f32> {
    let (mut ratio, mut slide) = (0.0, 0.0);
    let forward = terms.iter().enumerate().map(|(point, [curvature, pull])| {
        let neighbours = f32::from(point > 0) + f32::from(point + 1 < terms.len());
        let pivot = curvature + ANCHOR + STIFFNESS * (neighbours - ratio);
        (ratio, slide) = (STIFFNESS / pivot, (pull + STIFFNESS * slide) / pivot);
        (ratio, slide)
    });
    let (ratios, mut slides): (Vec<f32>, Vec<f32>) = forward.unzip();
    (1..slides.len()).rev().for_each(|next| slides[next - 1] += ratios[next - 1] * slides[next]);
    slides
}

impl Soft {
    pub fn new(examples: &[Example]) -> Self {
        let mean_mm = examples.iter().map(|example| length_mm(&example.curve)).sum::<f64>() / examples.len() as f64;
        let points = ((mean_mm / SPACING_MM) as usize + 1).clamp(POINT_RANGE[0], POINT_RANGE[1]);
        let mut curves: Vec<Vec<Place>> = examples.iter().map(|example| resample(&example.curve, points)).collect();
        face_alike(&mut curves);
        let seen: Vec<[f32; PROFILE]> =
            examples.iter().zip(&curves).flat_map(|(example, curve)| profiles(example.picture, curve)).collect();
        for (example, curve) in examples.iter().zip(&mut curves) {
            curve.iter_mut().for_each(|place| *place = moved(&example.head.inverse(), *place));
        }
        Self {
            likeness: Likeness::new(examples, &curves),
            curves: DMatrix::from_iterator(
                2 * points,
                examples.len(),
                curves.iter().flatten().flatten().map(|mm| *mm as f32),
            ),
            profiles: DMatrix::from_column_slice(PROFILE * points, examples.len(), seen.as_flattened()),
            contrast: (seen.iter().map(|profile| variance(profile).sqrt()).sum::<f32>() / seen.len() as f32).max(1e-6),
        }
    }

    /// The part's curve in a picture, and the confidence in it.
    pub fn find(&self, picture: &Picture, head: &Isometry2<f64>) -> (Vec<Place>, f32) {
        let (shares, familiarity) = self.likeness.shares(picture, head);
        let mixed = &self.curves * &shares;
        let start: Vec<Place> =
            mixed.as_slice().chunks(2).map(|xy| moved(head, Place::new(xy[0].into(), xy[1].into()))).collect();
        let positive = shares.map(|share| share.max(0.0));
        let expected = &self.profiles
            * (&positive * ((1.0 - PLAIN_SHARE) / positive.sum())).add_scalar(PLAIN_SHARE / shares.len() as f32);

        let (ways, mut curve, mut slides_mm, mut misfit) =
            (normals(&start), start.clone(), vec![0.0; start.len()], 0.0);
        for _ in 0..STEPS {
            let seen = profiles(picture, &curve);
            // A film may grow brighter or dimmer as a whole.
            let gain = expected.sum() / seen.as_flattened().iter().sum::<f32>().max(1e-9);
            misfit = 0.0;
            let term = |((seen, expected), slide_mm): ((&[f32; PROFILE], &[f32]), &f32)| {
                let (mut curvature, mut pull) = (0.0, 0.0);
                for (near, expected) in seen.windows(3).zip(&expected[1..]) {
                    let slope = gain * (near[2] - near[0]) / (2.0 * PROFILE_STEP_MM as f32 * self.contrast);
                    let difference = (expected - gain * near[1]) / self.contrast;
                    (curvature, pull, misfit) =
                        (curvature + slope * slope, pull + slope * difference, misfit + difference * difference);
                }
                [curvature, pull + curvature * slide_mm]
            };
            slides_mm = smooth_slides_mm(&Vec::from_iter(
                seen.iter().zip(expected.as_slice().chunks(PROFILE)).zip(&slides_mm).map(term),
            ));
            curve = start
                .iter()
                .zip(&ways)
                .zip(&slides_mm)
                .map(|((place, way), mm)| place + way * f64::from(*mm))
                .collect();
        }
        let fit = (1.0 - misfit / (start.len() * (PROFILE - 2)) as f32).max(0.0);
        (curve, fit * familiarity.sqrt())
    }
}
