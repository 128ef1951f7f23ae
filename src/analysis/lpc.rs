//! Linear prediction at several ceilings from one spectrum, which is called selective prediction.

use std::f32::consts::PI;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::band::Band;
use super::spectrum::{BIN_HZ, BINS, Spectra, bin};
use crate::simd::{LANES, V, acos, exp, ln, sort_pairs, splat};

/// How many ceilings are tried on each frame.
pub(super) const ANALYSES: usize = 8;
/// Pole pairs in a full analysis, as in Praat.
pub(super) const PAIRS: usize = 5;
const LAGS: usize = 2 * PAIRS + 1;
/// The frequency of a pole that is not there: a real root, or one that a narrow band has no room for.
pub(super) const NO_POLE_HZ: f32 = 20_000.0;
const ROOT_STEPS: usize = 30;

// Fitted together with the costs in `costs.rs`.
const CEILINGS_HZ: [f32; 2] = [4_150.0, 7_200.0];
const EMPHASIS_FROM_HZ: f32 = 240.0;
const EMPHASIS_POWER: f32 = 1.08;
const SHARPENING: f32 = 1.04;
/// 50 dB below the mean, which single precision can still model.
const DEEPEST_VALLEY: f32 = 1e-5;
/// 750 Hz, which spans the harmonics of the highest voices.
const VALLEY_BINS: usize = 24;
/// Noise is subtracted at half strength at this ratio of signal to noise (16 dB).
const NOISY_BELOW: f32 = 40.0;
const OVERSUBTRACTION: f32 = 3.0;
const NOISE_LEFT: f32 = 0.08;
/// Below this and above the band's top, the spectrum has at least a share of the power just inside.
const BOTTOM_HZ: f32 = 430.0;
const SHARE_BELOW: f32 = 0.025;
const SHARE_ABOVE: f32 = 0.18;
/// That floor rises over the band's last 250 Hz.
const EDGE_BINS: usize = 8;
/// A pole that lies further above the band's top than this factor was not measured.
const BEYOND_TOP: f32 = 1.03;

/// One frame's poles by rank, lowest first, and then by analysis.
#[derive(Clone, Copy)]
pub(super) struct Poles {
    pub frequency_hz: [[f32; ANALYSES]; PAIRS],
    pub bandwidth_hz: [[f32; ANALYSES]; PAIRS],
}

struct Analysis {
    pairs: usize,
    /// cos(lag × angle) for each bin up to the ceiling.
    cosines: Vec<[f32; LAGS]>,
}

impl Analysis {
    fn new(pairs: usize, ceiling_hz: f32) -> Self {
        let top = ((ceiling_hz / BIN_HZ).round() as usize).min(BINS - 1);
        let cosines = (0..=top).map(|bin| {
            let (cos, weight) =
                ((std::f64::consts::PI * bin as f64 / top as f64).cos(), if bin == top { 0.5 } else { 1.0 });
            let (mut previous, mut current) = (cos * weight, weight);
            std::array::from_fn(|_| {
                (previous, current) = (current, 2.0 * cos * current - previous);
                previous as f32
            })
        });
        Self { pairs, cosines: cosines.collect() }
    }

    fn ceiling_hz(&self) -> f32 {
        (self.cosines.len() - 1) as f32 * BIN_HZ
    }
}

/// The analyses of one piece, from one for a long tract to one for a child's.
pub(super) struct Analyses {
    each: [Analysis; ANALYSES],
    pub band: Band,
}

impl Analyses {
    /// No tract has five formants below the lowest ceiling, so a `ceiling_hz` under that only ends the band. Nor is
    /// there room for five in a narrow band, where each ceiling is tried whatever was given.
    pub fn new(mut band: Band, ceiling_hz: Option<f32>) -> Self {
        band.top_hz = band.top_hz.min(ceiling_hz.filter(|hz| *hz < CEILINGS_HZ[0]).unwrap_or(f32::MAX));
        let each = std::array::from_fn(|index| {
            let own_hz = CEILINGS_HZ[0] * (CEILINGS_HZ[1] / CEILINGS_HZ[0]).powf(index as f32 / (ANALYSES - 1) as f32);
            let spacing_hz = ceiling_hz.filter(|_| !band.is_narrow()).unwrap_or(own_hz) / PAIRS as f32;
            // A ceiling may pass the band's top, so that a formant at the top is not mirrored into a real pole.
            let pairs = ((band.top_hz / spacing_hz + 0.7) as usize).clamp(3, PAIRS);
            Analysis::new(pairs, pairs as f32 * spacing_hz)
        });
        Self { each, band }
    }

    /// The band that each analysis gives to one pole pair.
    pub fn spacing_hz(&self) -> [f32; ANALYSES] {
        self.each.each_ref().map(|analysis| analysis.ceiling_hz() / analysis.pairs as f32)
    }

    /// The poles of the `wanted` frames.
    #[inline(always)]
    pub fn poles<S: Simd>(&self, simd: S, spectra: &Spectra<S>, wanted: &[bool]) -> Vec<Option<Poles>> {
        find_poles(simd, self, spectra, wanted)
    }
}

#[simd]
fn find_poles<S: Simd>(simd: S, analyses: &Analyses, spectra: &Spectra<S>, wanted: &[bool]) -> Vec<Option<Poles>> {
    let none = Poles { frequency_hz: [[NO_POLE_HZ; ANALYSES]; PAIRS], bandwidth_hz: [[NO_POLE_HZ; ANALYSES]; PAIRS] };
    let mut found: Vec<_> = wanted.iter().map(|wanted| wanted.then_some(none)).collect();
    let emphasis: [f32; BINS] = std::array::from_fn(|bin| {
        let frequency_hz = bin as f32 * BIN_HZ;
        (1.0 + (frequency_hz / EMPHASIS_FROM_HZ).powi(2)).powf(EMPHASIS_POWER)
            * analyses.band.restoring_gain(frequency_hz)
    });
    let band_bins = bin(analyses.band.top_hz.min(analyses.each[ANALYSES - 1].ceiling_hz())) + 1;
    let mut shaped = [splat(simd, 0.0); BINS];
    for (batch, frames) in spectra.batches.iter().zip(found.chunks_mut(LANES)) {
        if frames.iter().all(Option::is_none) {
            continue;
        }
        shape(simd, batch, &emphasis, (band_bins, analyses.band.is_cut()), &mut shaped);
        for (index, analysis) in analyses.each.iter().enumerate() {
            let polynomial = predictor(simd, analysis, &shaped);
            let factors = match analysis.pairs {
                3 => quadratic_factors::<S, 3>(simd, &polynomial),
                4 => quadratic_factors::<S, 4>(simd, &polynomial),
                _ => quadratic_factors::<S, PAIRS>(simd, &polynomial),
            };
            for (rank, [frequency_hz, bandwidth_hz]) in
                sorted_poles(simd, factors, analysis.ceiling_hz(), analyses.band.top_hz * BEYOND_TOP).iter().enumerate()
            {
                for (lane, poles) in frames.iter_mut().enumerate() {
                    if let Some(poles) = poles {
                        poles.frequency_hz[rank][index] = frequency_hz[lane];
                        poles.bandwidth_hz[rank][index] = bandwidth_hz[lane];
                    }
                }
            }
        }
    }
    found
}

#[inline(always)]
fn mean<S: Simd>(powers: &[V<S>]) -> V<S> {
    let mut sum = powers[0];
    for power in &powers[1..] {
        sum += *power;
    }
    sum / powers.len() as f32
}

/// The spectrum to be modelled: less its noise floor, pre-emphasised and slightly sharpened.
#[inline(always)]
fn shape<S: Simd>(
    simd: S,
    power: &[V<S>; BINS],
    emphasis: &[f32; BINS],
    (band_bins, is_cut): (usize, bool),
    shaped: &mut [V<S>; BINS],
) {
    // Pre-emphasis would raise broadband noise above the upper formants. It shows in the deepest valley.
    let (mut noise, mut total) = (splat(simd, f32::MAX), splat(simd, 1e-30));
    for valley in power[..band_bins].chunks_exact(VALLEY_BINS) {
        let level = mean(valley);
        (noise, total) = (noise.min(level), level.mul_add(VALLEY_BINS as f32, total));
    }
    let noisiness = noise * (BINS as f32 * NOISY_BELOW) / total;
    let subtracted = noise * OVERSUBTRACTION * noisiness / (noisiness + 1.0);
    let mut emphasised = splat(simd, 1e-30);
    for ((out, power), gain) in shaped.iter_mut().zip(power).zip(emphasis) {
        *out = (*power - subtracted).max(subtracted * NOISE_LEFT) * *gain;
        emphasised += *out;
    }
    // A pole that models an edge of the band is no formant, so the spectrum goes on beyond both.
    let below = mean(&shaped[bin(BOTTOM_HZ)..][..bin(500.0)]) * SHARE_BELOW;
    for power in &mut shaped[..bin(BOTTOM_HZ)] {
        *power = power.max(below);
    }
    if is_cut {
        let above = mean(&shaped[band_bins - bin(1_000.0)..band_bins]) * SHARE_ABOVE;
        for (index, power) in shaped[band_bins - EDGE_BINS..].iter_mut().enumerate() {
            *power = power.max(above * ((index + 1) as f32 / EDGE_BINS as f32).min(1.0));
        }
    }
    let scale = emphasised.recip() * BINS as f32;
    for power in shaped {
        *power = exp(ln(power.mul_add(scale, DEEPEST_VALLEY)) * SHARPENING);
    }
}

/// The prediction polynomial, highest power first, by the Levinson-Durbin recursion.
#[inline(always)]
fn predictor<S: Simd>(simd: S, analysis: &Analysis, power: &[V<S>; BINS]) -> [V<S>; LAGS] {
    let mut correlation = [splat(simd, 0.0); LAGS];
    for (power, cosines) in power.iter().zip(&analysis.cosines) {
        for (sum, cosine) in correlation.iter_mut().zip(cosines) {
            *sum = power.mul_add(*cosine, *sum);
        }
    }
    let mut polynomial = [splat(simd, 0.0); LAGS];
    polynomial[0] = splat(simd, 1.0);
    let mut error = correlation[0] * (1.0 + 2e-6);
    for order in 1..=2 * analysis.pairs {
        let mut sum = correlation[order];
        for lag in 1..order {
            sum = polynomial[lag].mul_add(correlation[order - lag], sum);
        }
        let reflection = (-sum / error).max(-0.9999).min(0.9999);
        let before = polynomial;
        for lag in 1..=order {
            polynomial[lag] = reflection.mul_add(before[order - lag], before[lag]);
        }
        error *= (-reflection).mul_add(reflection, 1.0);
    }
    polynomial
}

/// Splits a polynomial into `N` factors z² + pz + q by Durand-Kerner steps, each taken modulo its factor so
/// that the arithmetic stays real. Unused factors, and those of lanes that did not settle, are zero.
#[inline(always)]
fn quadratic_factors<S: Simd, const N: usize>(simd: S, polynomial: &[V<S>; LAGS]) -> [[V<S>; 2]; PAIRS] {
    let zero = splat(simd, 0.0);
    let mut factors = [[zero; 2]; PAIRS];
    for (index, factor) in factors[..N].iter_mut().enumerate() {
        *factor = [zero - 1.8 * (PI * (index as f32 + 0.5) / N as f32).cos(), zero + 0.81];
    }
    let mut settled = zero.simd_lt(0.0);
    for _ in 0..ROOT_STEPS {
        let mut largest = zero;
        for index in 0..N {
            let [p, q] = factors[index];
            // The polynomial modulo this factor is a z + b, and the other factors' product is c z + d.
            let (mut a, mut b) = (polynomial[0], polynomial[1]);
            for coefficient in &polynomial[2..=2 * N] {
                (a, b) = ((-p).mul_add(a, b), (-q).mul_add(a, *coefficient));
            }
            let (mut c, mut d) = (zero, zero + 1.0);
            for other in (0..N).filter(|other| *other != index) {
                let (e, f) = (factors[other][0] - p, factors[other][1] - q);
                (c, d) = (c.mul_add((-p).mul_add(e, f), d * e), (-q * e).mul_add(c, d * f));
            }
            let norm = d * (d - p * c) + q * c * c;
            let inverse = norm.abs().max(1e-12).copysign(norm).recip();
            let (dp, dq) = ((a * d - b * c) * inverse, (b * (d - p * c) + q * a * c) * inverse);
            let size = dp.abs().max(dq.abs());
            largest = largest.max(size);
            let damping = settled.select(zero, (size.recip() * 0.35).min(1.0));
            factors[index] = [dp.mul_add(damping, p), dq.mul_add(damping, q)];
        }
        settled |= largest.simd_lt(2e-3);
        if settled.all_true() {
            break;
        }
    }
    for value in factors.as_flattened_mut() {
        *value = settled.select(*value, zero);
    }
    factors
}

/// Each factor's frequency and bandwidth, lowest first.
#[inline(always)]
fn sorted_poles<S: Simd>(simd: S, factors: [[V<S>; 2]; PAIRS], ceiling_hz: f32, top_hz: f32) -> [[V<S>; 2]; PAIRS] {
    let mut poles = factors;
    for (pole, [p, q]) in poles.iter_mut().zip(factors) {
        let radius2 = q.max(1e-6);
        let cosine = p * -0.5 / radius2.sqrt();
        let frequency_hz = acos(cosine) * (ceiling_hz / PI);
        let is_complex = cosine.abs().simd_lt(0.999) & q.simd_gt(1e-3) & frequency_hz.simd_lt(top_hz);
        let none = splat(simd, NO_POLE_HZ);
        let bandwidth_hz = (ln(radius2) * (-ceiling_hz / PI)).max(1.0);
        *pole = [is_complex.select(frequency_hz, none), is_complex.select(bandwidth_hz, none)];
    }
    sort_pairs(&mut poles);
    poles
}
