//! Pitch and voicing: peaks of the normalised cross-correlation, joined by dynamic programming.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::Frame;
use super::pieces::{PADDING, Piece};
use crate::audio::RATE_HZ;
use crate::simd::{LANES, V, ln, load, splat};
use crate::trellis::Trellis;

/// Pitch is found at half the analysis rate.
const PITCH_RATE_HZ: f32 = RATE_HZ as f32 / 2.0;
/// With [`LAGS`], this covers 59 to 890 Hz: low creak to falsetto.
const FIRST_LAG: usize = 8;
const LAGS: usize = 8 * LANES;
/// 24 ms.
const WINDOW: usize = 192;
/// The window starts this far before the centre, so that it and its shifted copy straddle it.
const LEAD: usize = WINDOW / 2 + 24;
const LOW_PASS_HZ: f32 = 1_300.0;
const LOW_PASS_TAPS: usize = 15;
/// Subtracting a 5 ms running mean takes out the offset and most mains hum.
const MEAN_SAMPLES: usize = 41;

/// 8 ms, by when a formant's ringing has faded.
const RINGING_LAG: f32 = 64.0;

// The costs are named as in Praat's pitch analysis. Their values are our own, for a step of 10 ms.
const VOICING_THRESHOLD: f32 = 0.5;
const OCTAVE_COST: f32 = 0.035;
const OCTAVE_JUMP_COST: f32 = 0.4;
const VOICING_CHANGE_COST: f32 = 0.2;
/// Frames further below the speech level than this need ever clearer periodicity.
const QUIET_DB: f32 = 22.0;
const QUIET_COST_PER_DB: f32 = 0.025;

/// The piece at half its rate, with the band that carries the pitch.
#[inline(always)]
fn pitch_band<S: Simd>(simd: S, samples: &[f32]) -> Vec<f32> {
    let taps: [f32; LOW_PASS_TAPS] = std::array::from_fn(|tap| {
        let offset = (tap as f32 - (LOW_PASS_TAPS / 2) as f32) * std::f32::consts::PI;
        let phase = offset * 2.0 * LOW_PASS_HZ / RATE_HZ as f32;
        (offset / (LOW_PASS_TAPS + 1) as f32).cos().powi(2) * if offset == 0.0 { 1.0 } else { phase.sin() / phase }
    });
    let mut low = vec![0.0; samples.len() / 2];
    for start in (LANES..low.len() - 2 * LANES).step_by(LANES) {
        let (mut first, mut second) = (splat(simd, 0.0), splat(simd, 0.0));
        let from = &samples[2 * start - LOW_PASS_TAPS / 2..][..2 * LANES + LOW_PASS_TAPS];
        for (tap, weight) in taps.iter().enumerate() {
            first = load(simd, &from[tap..]).mul_add(*weight, first);
            second = load(simd, &from[tap + LANES..]).mul_add(*weight, second);
        }
        first.unzip_low(second).store_slice(&mut low[start..start + LANES]);
    }
    let mut band = vec![0.0; low.len()];
    let mut sum: f64 = low[..MEAN_SAMPLES].iter().copied().map(f64::from).sum();
    for (out, around) in band[MEAN_SAMPLES / 2..].iter_mut().zip(low.windows(MEAN_SAMPLES + 1)) {
        *out = around[MEAN_SAMPLES / 2] - (sum * (1.0 / MEAN_SAMPLES as f64)) as f32;
        sum += f64::from(around[MEAN_SAMPLES] - around[0]);
    }
    band
}

/// The normalised correlation of the first [`WINDOW`] samples with those at each lag.
#[inline(always)]
fn correlate<S: Simd>(simd: S, samples: &[f32; WINDOW + FIRST_LAG + LAGS]) -> [f32; LAGS] {
    let mut products = [splat(simd, 0.0); LAGS / LANES];
    for (index, sample) in samples[..WINDOW].iter().enumerate() {
        for (group, sum) in products.iter_mut().enumerate() {
            *sum = load(simd, &samples[index + FIRST_LAG + group * LANES..]).mul_add(*sample, *sum);
        }
    }
    let mut squares = splat(simd, 0.0);
    for block in samples[..WINDOW].chunks_exact(LANES) {
        squares = load(simd, block).mul_add(load(simd, block), squares);
    }
    let own = squares.reduce_sum().max(1e-30);
    let (mut energies, mut energy) = ([0.0; FIRST_LAG + LAGS], own);
    for (lag, out) in energies.iter_mut().enumerate() {
        *out = energy;
        energy += samples[lag + WINDOW].powi(2) - samples[lag].powi(2);
    }
    let mut correlation = [0.0; LAGS];
    for (group, out) in correlation.chunks_exact_mut(LANES).enumerate() {
        let shifted = load(simd, &energies[FIRST_LAG + group * LANES..]).max(own * 0.01);
        (products[group] / (shifted.sqrt() * own.sqrt())).store_slice(out);
    }
    correlation
}

/// Lane 0 stands for "unvoiced"; the others are peaks, or have no strength.
struct Candidates<S: Simd> {
    lag: V<S>,
    octave: V<S>,
    strength: V<S>,
}

#[inline(always)]
fn peaks<S: Simd>(simd: S, correlation: &[f32; LAGS]) -> Candidates<S> {
    let (mut lag, mut strength) = (splat(simd, FIRST_LAG as f32), splat(simd, -9.0));
    let mut lane = 1;
    for (index, around) in correlation.windows(3).enumerate() {
        let (before, here, after) = (around[0], around[1], around[2]);
        if (here > 0.3) & (here > before) & (here >= after) & (lane < LANES) {
            let offset = 0.5 * (before - after) / (before - 2.0 * here + after).min(-1e-6);
            lag[lane] = (FIRST_LAG + index + 1) as f32 + offset;
            strength[lane] = (here - 0.25 * (before - after) * offset).min(1.0);
            lane += 1;
        }
    }
    // Noise ringing in a formant repeats for a cycle or two. A high voice goes on repeating.
    for short in (1..lane).filter(|short| lag[*short] < RINGING_LAG) {
        let later = lag[short] * (RINGING_LAG / lag[short]).ceil();
        let there = correlation[later as usize - FIRST_LAG - 1..][..4].iter().copied().fold(0.0, f32::max);
        strength[short] = strength[short].min(there + 0.05);
    }
    Candidates { lag, octave: ln(lag * (1.0 / 48.0)) * std::f32::consts::LOG2_E, strength }
}

/// Sets each frame's `f0_hz`. `speech_levels_db` has the level of the loud vowels for each, and NaN outside speech.
#[simd]
pub(super) fn track<S: Simd>(simd: S, piece: &Piece, speech_levels_db: &[f32], frames: &mut [Frame]) {
    let band = pitch_band(simd, &piece.samples);
    let weight = (piece.step_s() / 0.01) as f32;
    let is_unvoiced = V::from_fn(simd, |lane| lane as f32).simd_lt(0.5);
    let mut trellis = Trellis::<S, 1>::new(simd, 1.0);
    let mut candidates: Vec<Candidates<S>> = Vec::with_capacity(frames.len());
    for (index, (frame, speech_level_db)) in frames.iter().zip(speech_levels_db).enumerate() {
        let threshold = VOICING_THRESHOLD + QUIET_COST_PER_DB * (speech_level_db - frame.level_db - QUIET_DB).max(0.0);
        let threshold = if speech_level_db.is_nan() { 1.0 } else { threshold };
        let window = band[(PADDING + index * piece.hop) / 2 - LEAD..].first_chunk().expect("the piece is padded");
        let here = peaks(simd, &if threshold < 1.0 { correlate(simd, window) } else { [0.0; LAGS] });
        let local = is_unvoiced.select(splat(simd, -threshold), here.octave * OCTAVE_COST - here.strength);
        let before = candidates.last().unwrap_or(&here);
        trellis.push(
            [local * weight],
            #[inline(always)]
            |from| {
                let (change, none) = (splat(simd, VOICING_CHANGE_COST), splat(simd, 0.0));
                let jump = (here.octave - before.octave[from]).abs() * OCTAVE_JUMP_COST;
                [if from == 0 { is_unvoiced.select(none, change) } else { is_unvoiced.select(change, jump) }]
            },
        );
        candidates.push(here);
    }
    for ((frame, candidates), state) in frames.iter_mut().zip(&candidates).zip(trellis.path()) {
        if state > 0 {
            frame.f0_hz = PITCH_RATE_HZ / candidates.lag[state];
        }
    }
}
