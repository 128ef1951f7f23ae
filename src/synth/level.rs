//! The loudness of the finished sound.

use std::f32::consts::PI;

use crate::audio::RATE_HZ;
use crate::tuning::TUNED;

/// Ten milliseconds.
const HOP: usize = RATE_HZ as usize / 100;
const LARGEST_PEAK: f32 = 0.98;

/// A measured level already includes the tract's gain, which the waveguide has applied again. This takes it out.
/// `amplitude_at` gives the root mean square wanted at a time, or NaN to leave the sound as it is. The gain is
/// limited, so that closing the tract still silences it.
pub fn follow(samples: &mut [f32], amplitude_at: impl Fn(f64) -> f32) {
    let powers = samples.chunks(HOP).enumerate().map(|(hop, chunk)| {
        let made = chunk.iter().map(|sample| sample * sample).sum::<f32>() / chunk.len() as f32;
        let wanted = amplitude_at((hop * HOP + HOP / 2) as f64 / f64::from(RATE_HZ)).powi(2);
        [made, if wanted.is_nan() { made } else { wanted }]
    });
    let powers: Vec<[f32; 2]> = powers.collect();
    // The window spans more than a period of a low voice.
    let (window, [most, least]) = ([TUNED.level_smoothing, 1.0, TUNED.level_smoothing], TUNED.level_gain);
    let gain = |hop: usize| {
        let around = |offset: usize| powers[(hop + offset).saturating_sub(1).min(powers.len() - 1)];
        let [made, wanted] =
            [0, 1].map(|kind| (0..).zip(window).map(|(offset, weight)| weight * around(offset)[kind]).sum::<f32>());
        (wanted / made.max(f32::MIN_POSITIVE)).sqrt().clamp(1.0 / least, most)
    };
    let gains: Vec<f32> = (0..=powers.len()).map(gain).collect();
    for (hop, chunk) in samples.chunks_mut(HOP).enumerate() {
        // At its edge a hop has the lesser gain's side of the two, so that a quiet one's gain does not raise a loud one.
        let [from, to] = [hop.saturating_sub(1), hop + 1].map(|other| 2.0 / (1.0 / gains[hop] + 1.0 / gains[other]));
        for (index, sample) in chunk.iter_mut().enumerate() {
            *sample *= from + (to - from) * index as f32 / HOP as f32;
        }
    }
}

/// Fades both ends, and turns the whole sound down if it would clip.
pub fn fade_and_limit(samples: &mut [f32]) {
    let last = samples.len().saturating_sub(1);
    for index in 0..HOP.min(samples.len() / 2) {
        let fade = (0.5 * PI * index as f32 / HOP as f32).sin().powi(2);
        samples[index] *= fade;
        samples[last - index] *= fade;
    }
    let peak = samples.iter().fold(LARGEST_PEAK, |peak, sample| peak.max(sample.abs()));
    samples.iter_mut().for_each(|sample| *sample *= LARGEST_PEAK / peak);
}
