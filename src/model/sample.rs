//! Shapes drawn evenly from a model's prior.

use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use nalgebra::{DMatrix, DVector};

use super::gesture::{DEEPEST_PRESS_MM, LABIODENTAL_CM2};
use super::{Gesture, Linear, PARAMETER_BOUND, Place, Tract};
use crate::acoustics::FORMANTS;
use crate::simd::{LANES, vectorised};

/// A tract narrower than this anywhere is a consonant, whose formants cannot be measured.
const NARROWEST_VOWEL_CM2: f32 = 0.05;
/// A place that is narrower than this is not open.
const NARROWEST_OPEN_MM: f32 = 0.5;
/// Whitened parameters are stored in a byte, in steps of one over this.
pub(crate) const STEPS_PER_SD: f32 = 32.0;
/// The Sobol sequence has this many points, and is then scrambled anew.
const SEQUENCE: u32 = 1 << 16;

/// The unit Gaussian's quantiles at 4,096 even steps, in storage steps (Abramowitz and Stegun 26.2.23).
static GAUSSIAN: LazyLock<Vec<i8>> = LazyLock::new(|| {
    let quantile = |index: usize| {
        let share = (index as f32 + 0.5) / 4_096.0;
        let t = (-2.0 * share.min(1.0 - share).ln()).sqrt();
        let size = t
            - (2.515_517 + t * (0.802_853 + t * 0.010_328)) / (1.0 + t * (1.432_788 + t * (0.189_269 + t * 0.001_308)));
        (size.copysign(share - 0.5) * STEPS_PER_SD).round() as i8
    };
    (0..4_096).map(quantile).collect()
});

/// Low-discrepancy draws from the unit Gaussian, in storage steps.
pub(crate) fn draw(indices: std::ops::Range<u32>, parameters: usize, seed: u32) -> Vec<i8> {
    let (mut steps, gaussian) = (Vec::with_capacity(indices.len() * parameters), &*GAUSSIAN);
    for index in indices {
        let scramble = seed.wrapping_mul(0x9E37_79B9).wrapping_add(index / SEQUENCE);
        let uniform = (0..).flat_map(|set| sobol_burley::sample_4d(index % SEQUENCE, set, scramble));
        steps.extend(uniform.take(parameters).map(|share| gaussian[((share * 4_096.0) as usize).min(4_095)]));
    }
    steps
}

/// The prior's mode for one gesture: the prior, given that the gesture's targets are met.
pub(crate) struct Mode {
    gesture: Gesture,
    /// A whitened draw x becomes `keep × x + shift`. None where the mode is the prior itself.
    conditioning: Option<(DMatrix<f32>, DVector<f32>)>,
}

impl Mode {
    pub fn new(tract: &Tract, gesture: Gesture) -> Self {
        let (prior, count) = (&tract.model().prior, tract.parameter_count());
        // Each target, with its standard deviation.
        let mut targets: Vec<(Linear, f32, f32)> = Vec::new();
        for (place, gap_mm) in Place::ALL.into_iter().filter_map(|place| Some((place, gesture.gap_mm(place)?))) {
            let effort = |linear: &&Linear| (linear.at(&prior.mean) - gap_mm) / prior.sd(linear).max(1e-3);
            let lines = place.region().into_iter().flat_map(|region| &tract.lines[tract.lines_in(region, region)]);
            let easiest = lines.map(|line| &line.gap_mm).min_by(|a, b| effort(a).total_cmp(&effort(b)));
            targets.push((easiest.unwrap_or(&tract.lips.height_mm).clone(), gap_mm, 0.3 + 0.2 * gap_mm));
        }
        if let Some(([back, front], linear)) = gesture.apex_mm.zip(tract.apex_advance_mm()) {
            targets.push((linear, (back + front) / 2.0, (front - back) / 3.0));
        }
        targets.extend(
            tract.lips.incisor_limit_cm2.clone().filter(|_| gesture.teeth).map(|limit| (limit, LABIODENTAL_CM2, 0.1)),
        );

        // The formants are those of the mouth alone, so they stand for shapes whose velum is at rest.
        targets.extend(
            tract
                .model()
                .velum_opening_mm
                .iter()
                .map(|opening_mm| (opening_mm.clone(), opening_mm.at(&prior.mean), 0.01)),
        );

        let whitened: Vec<Linear> = targets.iter().map(|(linear, ..)| tract.whitened(linear)).collect();
        let slopes = DMatrix::from_fn(targets.len(), count, |row, column| whitened[row].loadings[column]);
        let noise = DMatrix::from_diagonal(&DVector::from_fn(targets.len(), |row, _| targets[row].2.powi(2)));
        let spread = (&slopes * slopes.transpose() + noise).try_inverse().filter(|_| !targets.is_empty());
        let conditioning = spread.map(|inverse| {
            let gain = slopes.transpose() * inverse;
            let misses = DVector::from_fn(targets.len(), |row, _| targets[row].1 - whitened[row].mean);
            (DMatrix::identity(count, count) - &gain * slopes, gain * misses)
        });
        Self { gesture, conditioning }
    }

    /// Some of its shapes in storage steps, and the formants of each that is within bounds and makes the gesture alone.
    pub fn draw(
        &self,
        tract: &Tract,
        indices: std::ops::Range<u32>,
        seed: u32,
    ) -> (Vec<i8>, Vec<Option<[f32; FORMANTS]>>) {
        let (count, shapes) = (tract.parameter_count(), indices.len());
        let mut steps = draw(indices, count, seed);
        if let Some((keep, shift)) = &self.conditioning {
            let kept = keep * DMatrix::from_iterator(count, shapes, steps.iter().map(|step| f32::from(*step)));
            for ((step, kept), shift) in steps.iter_mut().zip(kept.as_slice()).zip(shift.iter().cycle()) {
                *step = (kept + shift * STEPS_PER_SD).round_ties_even() as i8;
            }
        }
        let formants_hz = gesture_formants_hz(tract, &self.gesture, &steps);
        (steps, formants_hz)
    }
}

/// The formants of each drawn shape that is within bounds, and closed nowhere but where the gesture is.
pub(crate) fn gesture_formants_hz(tract: &Tract, gesture: &Gesture, steps: &[i8]) -> Vec<Option<[f32; FORMANTS]>> {
    let whitened: Vec<f32> = steps.iter().map(|step| f32::from(*step) / STEPS_PER_SD).collect();
    vectorised!(simd => usable_formants(simd, tract, gesture, &tract.coloured(&whitened)))
}

#[simd]
fn usable_formants<S: Simd>(simd: S, tract: &Tract, gesture: &Gesture, shapes: &[f32]) -> Vec<Option<[f32; FORMANTS]>> {
    let mut found = Vec::with_capacity(shapes.len() / tract.parameter_count() + LANES);
    tract.each_batch(
        simd,
        shapes,
        #[inline(always)]
        |kernel, parameters, rows| {
            kernel.set_shape(parameters);
            let mut usable = parameters[0].is_finite();
            for parameter in parameters {
                usable &= parameter.abs().simd_le(PARAMETER_BOUND);
            }
            for section in kernel.sections.iter().filter(|_| gesture.constriction().is_none()) {
                usable &= section.area_cm2.simd_ge(NARROWEST_VOWEL_CM2);
            }
            for place in Place::ALL {
                let lines = place.region().map_or(0..0, |region| tract.lines_in(region, region));
                let least_mm = if gesture.keeps_open(place) { NARROWEST_OPEN_MM } else { DEEPEST_PRESS_MM - 1.0 };
                usable &= kernel.narrowest_mm(lines, place == Place::Lips).simd_ge(least_mm);
            }
            let formants_hz = kernel.formants_hz(None);
            let lanes = 0..rows.len() / parameters.len();
            found.extend(lanes.map(|lane| usable.test(lane).then(|| formants_hz.map(|formant| formant[lane]))));
        },
    );
    found
}
