//! Poles to formants.
//!
//! A hypothesis says that certain poles of one analysis are F1 to F4. It costs more for broad formants,
//! for a sharp pole passed over, and for a pattern or a ceiling that does not suit the speaker's size.
//! Dynamic programming finds the smoothest cheap sequence, and each formant is then averaged over the
//! hypotheses that agree with it. Their spread gives its variance.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::costs::{Expectation, GROUPS, Hypotheses, IMPOSSIBLE};
use super::lpc::{Analyses, NO_POLE_HZ, Poles};
use super::{Frame, log_scale_from_pitch};
use crate::acoustics::FORMANTS;
use crate::flaws::Flaws;
use crate::simd::{LANES, exp, splat};
use crate::statistics::{column_means, median};
use crate::trellis::Trellis;
use crate::tuning::TUNED;

/// The cost of a change in each log formant from one frame to the next, up to [`LONGEST_JUMP`].
const JUMP_COST: [f32; FORMANTS] = [4.5, 18.0, 18.0, 4.0];
const LONGEST_JUMP: f32 = 0.5;
/// What an unvoiced frame's poles count for, beside a voiced one's.
const UNVOICED_WEIGHT: f32 = 0.4;
/// Hypotheses within about this of the chosen log formant are averaged with it.
const AGREEMENT: [f32; FORMANTS] = [0.25, 0.13, 0.085, 0.06];
/// A hypothesis's weight in that average falls by e for this much more cost.
const TEMPERATURE: f32 = 2.4;
/// The time over which jitter is averaged, and the change beyond which a neighbour is another sound.
const SMOOTHING_S: [f32; FORMANTS] = [0.012, 0.017, 0.02, 0.015];
const LARGEST_JITTER: f32 = 0.3;
/// Formants are written at least this far apart.
const LEAST_SPACING_HZ: f32 = 10.0;
/// A departure from the size that the pitch suggests costs this times its square.
const PITCH_PULL: f32 = 1_500.0;

/// Beats whose log pitches lie further apart than this may be different speakers', and say nothing of each other's size.
const ONE_VOICE: f32 = 0.4;
/// The log scales that are tried, from a tall man's to a small child's.
const SIZES: usize = 12;
/// A passage's size is judged on about this many frames.
const JUDGED_FRAMES: usize = 128;

fn size(index: f32) -> f32 {
    -0.14 + 0.055 * index
}

/// For each beat, the speaker's size that makes the voiced frames of like pitch cheapest. It leans on the pitch where
/// they are few.
#[inline(always)]
fn log_scales<S: Simd>(
    simd: S,
    analyses: &Analyses,
    all: &[(usize, [Hypotheses<S>; GROUPS])],
    beats: &[Range<usize>],
    frames: &[Frame],
) -> Vec<f32> {
    let is_voiced = all.iter().any(|(frame, _)| frames[*frame].voiced());
    let sample: Vec<_> = all.iter().filter(|(frame, _)| !is_voiced || frames[*frame].voiced()).collect();
    let pitches: Vec<Option<f32>> =
        beats.iter().map(|beat| median(frames[beat.clone()].iter().map(|frame| frame.f0_hz.ln()))).collect();
    let expectations: [_; SIZES] = std::array::from_fn(
        #[inline(always)]
        |index| Expectation::new(simd, analyses, size(index as f32)),
    );
    // Each frame's beat's pitch, and its cost at each size.
    let mut judged = Vec::with_capacity(JUDGED_FRAMES);
    for (frame, groups) in sample.iter().step_by(sample.len() / JUDGED_FRAMES + 1) {
        let mut costs = [0.0; SIZES];
        for (cost, expectation) in costs.iter_mut().zip(&expectations) {
            *cost = expectation.cost(&groups[0]).min(expectation.cost(&groups[1])).reduce_min().min(15.0);
        }
        judged.push((pitches[beats.partition_point(|beat| beat.end <= *frame)], costs));
    }
    let log_scale = |own: &Option<f32>| {
        let (mut totals, mut pitch, mut weights) = ([0.0; SIZES], own.unwrap_or(0.0), f32::from(own.is_some()));
        for (other, costs) in &judged {
            let weight = own.zip(*other).map_or(1.0, |(own, other)| (-((own - other) / ONE_VOICE).powi(4)).exp());
            totals.iter_mut().zip(costs).for_each(|(total, cost)| *total += weight * cost);
            (pitch, weights) = other.map_or((pitch, weights), |other| (pitch + weight * other, weights + weight));
        }
        let expected = log_scale_from_pitch((weights > 0.0).then(|| (pitch / weights).exp()));
        (0..)
            .zip(&mut totals)
            .for_each(|(index, total)| *total += PITCH_PULL * (size(index as f32) - expected).powi(2));
        // A soft minimum, so that a slight change in the audio cannot make the size jump.
        let lowest = totals.iter().copied().fold(f32::MAX, f32::min);
        let soft = (0..).zip(totals).map(|(index, total)| ([index as f32], ((lowest - total) / 5.0).exp()));
        size(column_means(soft)[0])
    };
    pitches.iter().map(log_scale).collect()
}

/// Sets the formants, bandwidths and deviations of the frames that have poles, which all lie in some `beats`.
#[simd]
pub(super) fn track<S: Simd>(
    simd: S,
    analyses: &Analyses,
    poles: &[Option<Poles>],
    beats: &[Range<usize>],
    step_s: f32,
    frames: &mut [Frame],
) {
    let mut all = Vec::with_capacity(poles.len());
    for (frame, poles) in poles.iter().enumerate() {
        if let Some(poles) = poles {
            all.push((
                frame,
                [
                    Hypotheses::new(simd, poles, 0, analyses.band.is_narrow()),
                    Hypotheses::new(simd, poles, 1, analyses.band.is_narrow()),
                ],
            ));
        }
    }
    let mut expectations = Vec::with_capacity(beats.len());
    for log_scale in log_scales(simd, analyses, &all, beats, frames) {
        expectations.push(Expectation::new(simd, analyses, log_scale));
    }
    let expectation = |frame: usize| &expectations[beats.partition_point(|beat| beat.end <= frame)];
    for (frame, groups) in &mut all {
        for hypotheses in groups {
            hypotheses.cost = expectation(*frame).cost(hypotheses);
        }
    }

    let mut trellis = Trellis::<S, GROUPS>::new(simd, 12.0);
    for (index, (frame, here)) in all.iter().enumerate() {
        let (last_frame, before) = &all[index.saturating_sub(1)];
        let weight = step_s / 0.01 * if frames[*frame].voiced() { 1.0 } else { UNVOICED_WEIGHT };
        let closeness = (0.02 / (step_s * (frame - last_frame) as f32)).min(1.0);
        trellis.push(
            [here[0].cost * weight, here[1].cost * weight],
            #[inline(always)]
            |from| {
                let mut costs = [splat(simd, 0.0); GROUPS];
                for (cost, here) in costs.iter_mut().zip(here) {
                    for (formant, jump_cost) in JUMP_COST.into_iter().enumerate() {
                        let change = here.log_hz[formant] - before[from / LANES].log_hz[formant][from % LANES];
                        *cost = change.abs().min(LONGEST_JUMP).mul_add(jump_cost * closeness, *cost);
                    }
                }
                costs
            },
        );
    }
    for ((frame, groups), state) in all.iter().zip(trellis.path()) {
        let (chosen, lane) = (&groups[state / LANES], state % LANES);
        if chosen.cost[lane] < IMPOSSIBLE && expectation(*frame).allows_f1(chosen.log_hz[0][lane]) {
            average(simd, groups, (chosen, lane), &mut frames[*frame]);
        }
    }
}

/// Smooths the formants of a whole piece, keeps them in rising order, and widens their deviations where the sound is bad.
pub(super) fn finish(frames: &mut [Frame], flaws: &[Flaws], step_s: f32) {
    smooth(frames, step_s);
    for (frame, flaws) in frames.iter_mut().zip(flaws).filter(|(frame, _)| frame.has_formants()) {
        // Each is a mean over its own hypotheses, so two that lie close can cross.
        for upper in 1..FORMANTS {
            let least_hz = frame.formant_hz[..upper].iter().copied().fold(0.0, f32::max) + LEAST_SPACING_HZ;
            frame.formant_hz[upper] =
                if frame.formant_hz[upper] < least_hz { least_hz } else { frame.formant_hz[upper] };
        }
        let worst = flaws.sizes().into_iter().fold(0.0, f32::max);
        frame.formant_sd =
            frame.formant_sd.map(|sd| (sd * sd + (TUNED.flawed_formant_sd * worst * worst).powi(2)).sqrt());
    }
}

/// Averages each formant over the hypotheses that are cheap and near the chosen one.
#[inline(always)]
fn average<S: Simd>(
    simd: S,
    groups: &[Hypotheses<S>; GROUPS],
    (chosen, lane): (&Hypotheses<S>, usize),
    frame: &mut Frame,
) {
    for (formant, agreement) in AGREEMENT.into_iter().enumerate() {
        let centre = chosen.log_hz[formant][lane];
        if chosen.bandwidth_hz[formant][lane] >= NO_POLE_HZ {
            continue;
        }
        let [mut total, mut shift, mut square, mut bandwidth] = [splat(simd, 0.0); 4];
        for group in groups {
            let offset = group.log_hz[formant] - centre;
            let innovation = (group.cost - chosen.cost[lane])
                .max(-1.0)
                .mul_add(1.0 / TEMPERATURE, offset * offset * agreement.powi(-2));
            let weight = exp(-innovation) / (group.bandwidth_hz[formant] + 40.0);
            total += weight;
            shift = weight.mul_add(offset, shift);
            square = (weight * offset).mul_add(offset, square);
            bandwidth = weight.mul_add(group.bandwidth_hz[formant], bandwidth);
        }
        let total = total.reduce_sum();
        let (shift, square) = (shift.reduce_sum() / total, square.reduce_sum() / total);
        let (frequency_hz, bandwidth_hz) = ((centre + shift).exp(), bandwidth.reduce_sum() / total);
        // Harmonics pull a pole by a share of their spacing, and noise moves it by a share of its width.
        let pull_hz = if frame.voiced() { 0.08 * frame.f0_hz } else { 0.1 * frequency_hz };
        let blur = (pull_hz.powi(2) + (0.15 * bandwidth_hz).powi(2)) / frequency_hz.powi(2);
        frame.formant_hz[formant] = frequency_hz;
        frame.bandwidth_hz[formant] = bandwidth_hz;
        frame.formant_sd[formant] = ((square - shift * shift).max(0.0) + blur).sqrt();
    }
}

/// Takes out frame-to-frame jitter, without blurring a real jump.
fn smooth(frames: &mut [Frame], step_s: f32) {
    let reach = (0.02 / step_s).round() as usize;
    let raw: Vec<_> = frames.iter().map(|frame| (frame.formant_hz, frame.formant_sd)).collect();
    let nearness: Vec<[f32; FORMANTS]> = (0..=reach)
        .map(|apart| SMOOTHING_S.map(|width_s| (-(apart as f32 * step_s / width_s).powi(2)).exp()))
        .collect();
    for (index, frame) in frames.iter_mut().enumerate().filter(|(_, frame)| frame.has_formants()) {
        let (mut totals, mut sums) = ([0.0; FORMANTS], [0.0; FORMANTS]);
        for other in index.saturating_sub(reach)..(index + reach + 1).min(raw.len()) {
            for formant in 0..FORMANTS {
                let change = raw[other].0[formant] / frame.formant_hz[formant] - 1.0;
                let likeness = 1.0 - (change / LARGEST_JITTER).powi(2);
                let weight = nearness[other.abs_diff(index)][formant] * likeness / raw[other].1[formant];
                if likeness > 0.0 {
                    totals[formant] += weight;
                    sums[formant] += weight * change;
                }
            }
        }
        for formant in 0..FORMANTS {
            frame.formant_hz[formant] *= 1.0 + sums[formant] / totals[formant];
        }
    }
}
