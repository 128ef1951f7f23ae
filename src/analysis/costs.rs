//! What makes one reading of a frame's poles likelier than another.
//!
//! The numbers were fitted, by coordinate descent and then rounding, to half of the speakers of Hillenbrand
//! and others (1995), in full and in narrow bands, and to synthetic vowels; `docs/accuracy.md` has the figures for the other half.

use fearless_simd::{f32x8, prelude::*};

use super::lpc::{ANALYSES, Analyses, NO_POLE_HZ, PAIRS, Poles};
use crate::acoustics::FORMANTS;
use crate::simd::{LANES, V, ln, splat};

/// The pole that each kind of hypothesis passes over, and what it costs if that pole is sharp, in a wide band and in
/// a narrow one. The last kind takes the four lowest poles.
const PASSED_OVER: [(usize, [f32; 2]); 4] = [(0, [0.9, 0.3]), (1, [2.3, 2.3]), (2, [1.9, 4.0]), (PAIRS - 1, [0.0; 2])];
/// A pole narrower than this is sharp.
const SHARP_HZ: f32 = 410.0;
/// A formant wider than this is suspect, and costs in proportion to the second number.
const BROAD_HZ: [(f32, f32); FORMANTS] = [(260.0, 1.1), (180.0, 1.0), (250.0, 1.0), (500.0, 0.4)];
/// Where each formant lies for a man, and how far its logarithm strays below and above that at a cost of one.
const USUAL_HZ: [(f32, f32, f32); FORMANTS] =
    [(480.0, 0.45, 0.75), (1_500.0, 0.65, 0.9), (2_320.0, 0.42, 0.26), (3_360.0, 0.2, 0.15)];
/// The front edge of the vowel space, from /i/ to /æ/: log F2 plus this slope times log F1, both from their usual.
const FRONT_EDGE_SLOPE: f32 = 0.33;
const FRONT_EDGE: f32 = 0.42;
const FRONT_EDGE_SPREAD: f32 = 0.1;
/// A lowest pole above this, for a man, is a fricative's and no F1.
const HIGHEST_F1_HZ: f32 = 1_150.0;
/// A high F2 pushes F3 up, as in a child's /i/. Log F3 and F4 are usually at least this far above the one below.
const LEAST_RISE: [f32; 2] = [0.12, 0.0];
/// What it costs to lack each formant, where the band has no room for it.
const MISSING_COST: [f32; FORMANTS] = [IMPOSSIBLE, IMPOSSIBLE, 5.0, 1.2];
/// F4 may be out of place at no more than this cost.
const ODD_F4_COST: f32 = 1.8;
pub(super) const IMPOSSIBLE: f32 = 200.0;
/// The band that suits one pole pair of a man's, and how far its logarithm may stray.
const USUAL_SPACING_HZ: f32 = 930.0;
const SPACING_SPREAD: f32 = 0.17;
const SPACING_COST: f32 = 0.8;

/// The vectors that hold one frame's hypotheses.
pub(super) const GROUPS: usize = PASSED_OVER.len() * ANALYSES / LANES;

/// Sixteen hypotheses that certain poles of one analysis are F1 to F4.
#[derive(Clone, Copy)]
pub(super) struct Hypotheses<S: Simd> {
    pub log_hz: [V<S>; FORMANTS],
    pub bandwidth_hz: [V<S>; FORMANTS],
    pub cost: V<S>,
}

#[inline(always)]
fn side_by_side<S: Simd>(simd: S, first: &[f32; ANALYSES], second: &[f32; ANALYSES]) -> V<S> {
    f32x8::from_slice(simd, first).combine(f32x8::from_slice(simd, second))
}

/// The logarithm of 1 + x²: a square that forgives outliers.
#[inline(always)]
fn forgiving<S: Simd>(x: V<S>) -> V<S> {
    ln(x.mul_add(x, 1.0))
}

impl<S: Simd> Hypotheses<S> {
    /// One group, with the part of its cost that does not depend on the speaker.
    #[inline(always)]
    pub fn new(simd: S, poles: &Poles, group: usize, is_narrow: bool) -> Self {
        let [(first, first_cost), (second, second_cost)] = [PASSED_OVER[2 * group], PASSED_OVER[2 * group + 1]];
        let [first_cost, second_cost] = [first_cost, second_cost].map(|costs| costs[usize::from(is_narrow)]);
        let sharpness = side_by_side(simd, &poles.bandwidth_hz[first], &poles.bandwidth_hz[second]).recip() * SHARP_HZ;
        let cost = forgiving(sharpness) * side_by_side(simd, &[first_cost; ANALYSES], &[second_cost; ANALYSES]);
        let mut found = Self { log_hz: [cost; FORMANTS], bandwidth_hz: [cost; FORMANTS], cost };
        for (formant, (broad_hz, broad_cost)) in BROAD_HZ.into_iter().enumerate() {
            let [a, b] = [formant + usize::from(formant >= first), formant + usize::from(formant >= second)];
            let frequency_hz = side_by_side(simd, &poles.frequency_hz[a], &poles.frequency_hz[b]);
            let bandwidth_hz = side_by_side(simd, &poles.bandwidth_hz[a], &poles.bandwidth_hz[b]);
            found.cost += frequency_hz
                .simd_lt(NO_POLE_HZ)
                .select(forgiving(bandwidth_hz * (1.0 / broad_hz)) * broad_cost, splat(simd, 0.0));
            (found.log_hz[formant], found.bandwidth_hz[formant]) = (ln(frequency_hz), bandwidth_hz);
        }
        found
    }
}

/// What a speaker of one size is expected to produce.
pub(super) struct Expectation<S: Simd> {
    log_hz: [f32; FORMANTS],
    ceiling_cost: V<S>,
    missing_cost: [f32; FORMANTS],
}

impl<S: Simd> Expectation<S> {
    /// `log_scale` is the logarithm of the speaker's formants over a man's.
    #[inline(always)]
    pub fn new(simd: S, analyses: &Analyses, log_scale: f32) -> Self {
        let spacing_hz = analyses.spacing_hz();
        let mismatch = ln(side_by_side(simd, &spacing_hz, &spacing_hz) * (1.0 / USUAL_SPACING_HZ)) - log_scale;
        let ceiling_cost = forgiving(mismatch * (1.0 / SPACING_SPREAD)) * SPACING_COST;
        let log_hz = USUAL_HZ.map(|(hz, ..)| hz.ln() + log_scale);
        // A formant that is missing is taken to lie just above the band's top, and costs as it would there.
        let missing_cost = std::array::from_fn(|formant| {
            let deviation = ((analyses.band.top_hz.ln() - log_hz[formant]) / USUAL_HZ[formant].2).max(0.0);
            (MISSING_COST[formant] + deviation * deviation).min(if formant + 1 < FORMANTS {
                IMPOSSIBLE
            } else {
                1.0 + ODD_F4_COST
            })
        });
        Self { log_hz, ceiling_cost, missing_cost }
    }

    /// Whether a tract of this size can have this log F1.
    pub fn allows_f1(&self, log_hz: f32) -> bool {
        log_hz - self.log_hz[0] < (HIGHEST_F1_HZ / USUAL_HZ[0].0).ln()
    }

    /// The whole cost of some hypotheses.
    #[inline(always)]
    pub fn cost(&self, hypotheses: &Hypotheses<S>) -> V<S> {
        let frontness =
            (hypotheses.log_hz[0] - self.log_hz[0]).mul_add(FRONT_EDGE_SLOPE, hypotheses.log_hz[1] - self.log_hz[1]);
        let beyond = ((frontness - FRONT_EDGE) * (1.0 / FRONT_EDGE_SPREAD)).max(0.0);
        let no_pole = NO_POLE_HZ.ln() - 0.01;
        let mut cost = hypotheses.cost + self.ceiling_cost + (beyond * beyond).min(IMPOSSIBLE / 10.0);
        for (formant, (_, below, above)) in USUAL_HZ.into_iter().enumerate() {
            let usual = match formant {
                0 | 1 => splat(cost.simd, self.log_hz[formant]),
                _ => (hypotheses.log_hz[formant - 1] + LEAST_RISE[formant - 2]).max(self.log_hz[formant]),
            };
            let offset = hypotheses.log_hz[formant] - usual;
            let deviation = (offset * (1.0 / above)).max(offset * (-1.0 / below));
            let odd = (deviation * deviation).min(if formant + 1 < FORMANTS { IMPOSSIBLE } else { ODD_F4_COST });
            cost +=
                hypotheses.log_hz[formant].simd_lt(no_pole).select(odd, splat(odd.simd, self.missing_cost[formant]));
        }
        cost
    }
}
