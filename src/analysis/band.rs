//! The band of frequencies that a recording has kept.
//!
//! The numbers were fitted with those in `costs.rs`, on the same speech through telephones and other filters.

use super::spectrum::{BIN_HZ, BINS, MEL_RANGE_HZ, bin};
use crate::statistics::median;

/// 30 dB. No vocal tract falls so far, so fast, without rising again.
const CLIFF: f32 = 1e-3;
/// The share of the band below half the sample rate that a converter's filter leaves whole.
const PASSED_SHARE: f32 = 0.95;
/// A band that ends below this has no room for a woman's F4.
const NARROW_HZ: f32 = 4_500.0;
/// The first harmonic's share of the power below 1.3 kHz at which a low cut is suspected, and at which it is sure.
const LOW_CUT_DB: [f32; 2] = [-22.0, -35.0];
/// The low cut that is undone: its corner, the power of its slope, and the most that is restored (20 dB).
const CORNER_HZ: f32 = 340.0;
const SLOPE: f32 = 7.5;
const MOST_RESTORED: f32 = 100.0;

#[derive(Debug, Clone, Copy)]
pub(super) struct Band {
    pub top_hz: f32,
    /// How surely the lowest harmonic has been filtered out, from 0 to 1.
    low_cut: f32,
}

impl Band {
    /// From the total spectrum of some speech, and its median pitch.
    pub fn of(power: &[f32; BINS], f0_hz: Option<f32>, nyquist_hz: f32) -> Self {
        let top_hz = top_hz(power).min(nyquist_hz * PASSED_SHARE);
        let low_cut = f0_hz.map_or(0.0, |f0_hz| {
            let share = power[..=bin(1.4 * f0_hz)].iter().sum::<f32>() / power[..bin(1_300.0)].iter().sum::<f32>();
            ((10.0 * share.log10() - LOW_CUT_DB[0]) / (LOW_CUT_DB[1] - LOW_CUT_DB[0])).clamp(0.0, 1.0)
        });
        Self { top_hz, low_cut }
    }

    pub fn is_narrow(&self) -> bool {
        self.top_hz < NARROW_HZ
    }

    /// Whether it ends below the top of the analysis.
    pub fn is_cut(&self) -> bool {
        self.top_hz < MEL_RANGE_HZ[1]
    }

    /// The gain in power that undoes the low cut. Without it, a close vowel's F1 moves up to its second harmonic.
    pub fn restoring_gain(&self, frequency_hz: f32) -> f32 {
        (1.0 + (CORNER_HZ / frequency_hz).powf(SLOPE).min(MOST_RESTORED)).powf(self.low_cut)
    }
}

/// Where the spectrum falls off a cliff for good, as telephone speech does at any sample rate.
fn top_hz(power: &[f32; BINS]) -> f32 {
    let typical_below = |edge: usize| median(power[edge - bin(1_000.0)..edge].iter().copied());
    let cliff = (bin(2_600.0)..bin(7_000.0)).step_by(2).find_map(|edge| {
        let typical = typical_below(edge)?;
        power[edge + bin(400.0)..].iter().all(|above| *above < CLIFF * typical).then_some((edge, typical))
    });
    // The edge is where the slope begins, 15 dB down.
    let edge = cliff.map(|(edge, typical)| (0..edge + bin(400.0)).rfind(|&bin| power[bin] > 0.03 * typical));
    edge.flatten().map_or(MEL_RANGE_HZ[1], |edge| (edge as f32 * BIN_HZ).max(2_900.0))
}
