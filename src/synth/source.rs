//! Glottal pulses, breath and frication.

use std::f32::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::score::{DEFAULT_F0_HZ, Voice};
use super::waveguide::Drive;
use crate::tuning::TUNED;

/// Keeps the waves from decaying into subnormal numbers, which are slow.
const FLOOR: f32 = 1e-9;

/// The sources, on the waveguide's clock.
pub struct Source {
    /// The periods in a tick, and the amplitudes of pulses, breath, steady frication and pulsed frication.
    controls: [f32; 5],
    slopes: [f32; 5],
    open_quotient: f32,
    phase: f32,
    /// The breath, the frication and the pulses, each with the share of the way that it follows its input in a tick.
    smoothed: [(f32, f32); 3],
    random: ChaCha8Rng,
}

impl Default for Source {
    fn default() -> Self {
        let (open_quotient, random) = (TUNED.open_quotient, ChaCha8Rng::seed_from_u64(0));
        Self { controls: [0.0; 5], slopes: [0.0; 5], open_quotient, phase: 0.0, smoothed: [(0.0, 0.0); 3], random }
    }
}

impl Source {
    /// Reaches a voice after this many ticks. What is left of the lungs' pressure across the glottis makes the pulses
    /// and the breath, and what stands in the mouth makes the jets.
    #[inline(always)]
    pub fn glide_to(
        &mut self,
        voice: Voice,
        (strength, on_teeth): (f32, f32),
        mouth_pressure: f32,
        (ticks, tick_s): (usize, f32),
    ) {
        let (across_glottis, frication) = (1.0 - mouth_pressure, TUNED.jet_gain * strength);
        let targets = [
            voice.f0_hz * tick_s,
            // A pulse's sound comes from its slope, which grows with the pitch.
            voice.voiced_amplitude * TUNED.pulse_gain * (across_glottis * DEFAULT_F0_HZ / voice.f0_hz).sqrt(),
            voice.voiceless_amplitude * TUNED.breath_gain * across_glottis * across_glottis.sqrt(),
            voice.voiceless_amplitude * frication,
            voice.voiced_amplitude * frication,
        ];
        for ((slope, control), target) in self.slopes.iter_mut().zip(self.controls).zip(targets) {
            *slope = (target + FLOOR - control) / ticks as f32;
        }
        let [free_hz, teeth_hz] = TUNED.jet_corner_hz;
        let [modal_hz, stifled_hz] = TUNED.voice_corner_hz;
        let corners_hz = [
            TUNED.breath_corner_hz,
            free_hz + on_teeth * (teeth_hz - free_hz),
            modal_hz * (stifled_hz / modal_hz).powf(mouth_pressure),
        ];
        for ((_, share), corner_hz) in self.smoothed.iter_mut().zip(corners_hz) {
            *share = 1.0 - (-TAU * corner_hz * tick_s).exp();
        }
    }

    #[inline(always)]
    pub fn tick(&mut self) -> Drive {
        self.controls.iter_mut().zip(self.slopes).for_each(|(control, slope)| *control += slope);
        let [periods, pulses, breath, steady, pulsed] = self.controls;
        self.phase += periods;
        self.phase -= f32::from(self.phase >= 1.0);
        // A cubic pulse, with a peak of one.
        let open = (self.phase / self.open_quotient).min(1.0);
        let pulse = 6.75 * open * open * (1.0 - open);
        // Steady flow makes no sound, and would only pump up a closed tract.
        let mean_pulse = 6.75 / 12.0 * self.open_quotient;

        let white = self.random.random::<f32>() - 0.5;
        for ((value, share), input) in self.smoothed.iter_mut().zip([white, white, pulse - mean_pulse]) {
            *value += *share * (input - *value);
        }
        let [breath_noise, jet_noise, flow] = self.smoothed.map(|(value, _)| value);
        Drive { flow: pulses * flow + breath * breath_noise, turbulence: (steady + pulsed * (0.5 + pulse)) * jet_noise }
    }
}
