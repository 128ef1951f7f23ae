//! How much of each key frame a picture has in it, around one part.
//!
//! The shares are those of a Gaussian process over the pixels near the part, as the head carries them.

use nalgebra::{DMatrix, DVector, Isometry2};

use super::Example;
use super::picture::{Picture, grid_around, shares, standardise};
use super::rigid::moved;
use crate::model_builder::curve::Place;

// These were tuned on two MRI films.
/// A pixel's weight falls as a Gaussian of this width from the key frames' curves, and below the next it is dropped.
const BAND_MM: f64 = 5.0;
const LEAST_WEIGHT: f32 = 0.01;
const LEAST_STEP_MM: f64 = 2.0;
/// The kernel's squared width, in mean squared distances between key frames.
const WIDTH: f32 = 2.0;
/// The variance of a tracing's own error, against that of the shapes.
const NOISE: f32 = 0.25;
/// Key frames that are all alike still have this squared distance for a width. Our own choice.
const LEAST_DISTANCE: f32 = 0.1;

pub struct Likeness {
    places: Vec<Place>,
    weights: Vec<f32>,
    /// A column for each key frame.
    looks: DMatrix<f32>,
    width: f32,
    inverse: DMatrix<f32>,
}

impl Likeness {
    /// `curves` are the examples' own, with the head at rest.
    pub fn new(examples: &[Example], curves: &[Vec<Place>]) -> Self {
        let some = curves.iter().step_by(curves.len().div_ceil(super::rigid::MOST_KEYS));
        let nearness = |place: &Place| {
            let squared_mm =
                |curve: &Vec<Place>| curve.iter().map(|point| (point - place).norm_squared()).fold(f64::MAX, f64::min);
            some.clone().map(|curve| (-0.5 * squared_mm(curve) / BAND_MM.powi(2)).exp() as f32).sum::<f32>()
                / some.len() as f32
        };
        let grid =
            grid_around(curves.iter().flatten(), 2.0 * BAND_MM, examples[0].picture.pixel_mm().max(LEAST_STEP_MM));
        let (places, weights): (Vec<Place>, Vec<f32>) =
            grid.iter().map(|place| (*place, nearness(place))).filter(|(_, weight)| *weight > LEAST_WEIGHT).unzip();
        let empty = DMatrix::zeros(0, 0);
        let mut own = Self { places, weights: shares(weights), looks: empty.clone(), width: 0.0, inverse: empty };
        own.looks = DMatrix::from_columns(&Vec::from_iter(
            examples.iter().map(|example| own.look(example.picture, &example.head)),
        ));
        let (count, products) = (examples.len(), own.looks.tr_mul(&own.looks));
        let distances = products.map(|product| 2.0 - 2.0 * product);
        own.width = WIDTH * (distances.sum() / (count * count - count).max(1) as f32).max(LEAST_DISTANCE);
        let covariance = products.map(|product| own.kernel(product)) + DMatrix::identity(count, count) * NOISE;
        own.inverse = covariance.try_inverse().unwrap_or_else(|| DMatrix::zeros(count, count));
        own
    }

    /// A vector of length one, unless the picture is blank.
    fn look(&self, picture: &Picture, head: &Isometry2<f64>) -> DVector<f32> {
        let mut values: Vec<f32> = self.places.iter().map(|place| picture.at(moved(head, *place))).collect();
        standardise(&mut values, &self.weights);
        DVector::from_iterator(
            values.len(),
            values.iter().zip(&self.weights).map(|(value, weight)| value * weight.sqrt()),
        )
    }

    /// Of two looks with this scalar product. The constant lets the mean shape be free.
    fn kernel(&self, product: f32) -> f32 {
        ((2.0 * product - 2.0) / self.width).exp() + 1.0
    }

    /// The key frames' shares, which sum to one, and how much of the picture's variance they explain, from 0 to 1.
    pub fn shares(&self, picture: &Picture, head: &Isometry2<f64>) -> (DVector<f32>, f32) {
        let alike = self.looks.tr_mul(&self.look(picture, head)).map(|product| self.kernel(product));
        let shares = &self.inverse * &alike;
        (shares.add_scalar((1.0 - shares.sum()) / shares.len() as f32), (shares.dot(&alike) - 1.0).clamp(0.0, 1.0))
    }
}
