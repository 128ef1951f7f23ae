//! From the waveguide's changing clock to the output's steady one.

use std::f64::consts::PI;
use std::sync::LazyLock;

use crate::audio::RATE_HZ;

/// The output samples that one tick reaches.
const TAPS: usize = 24;
/// The filter is tabled at this many offsets between two samples, which keeps its error 60 dB down.
const PHASES: usize = 1024;
/// The filter's edge, as a share of the output's Nyquist frequency.
const CUTOFF: f64 = 0.9;

/// A Hann-windowed sinc.
static FILTER: LazyLock<Vec<[f32; TAPS]>> = LazyLock::new(|| {
    let tap = |phase: usize, tap: usize| {
        let offset = (tap + 1) as f64 - (TAPS / 2) as f64 - (phase as f64 + 0.5) / PHASES as f64;
        ((PI * CUTOFF * offset).sin() / (PI * offset) * (PI * offset / TAPS as f64).cos().powi(2)) as f32
    };
    (0..PHASES).map(|phase| std::array::from_fn(|index| tap(phase, index))).collect()
});

/// Adds each tick, band-limited, to the samples around its own time.
pub struct Resampler {
    /// With room for the filter at both ends.
    samples: Vec<f32>,
    time_s: f64,
    filter: &'static [[f32; TAPS]],
}

impl Resampler {
    pub fn new(samples: usize) -> Self {
        Self { samples: vec![0.0; samples + TAPS], time_s: 0.0, filter: &FILTER }
    }

    /// The time of the next tick.
    pub fn time_s(&self) -> f64 {
        self.time_s
    }

    #[inline(always)]
    pub fn push(&mut self, value: f32, tick_s: f64) {
        let place = (self.time_s * f64::from(RATE_HZ) * PHASES as f64) as u64;
        let (first, phase) = ((place / PHASES as u64) as usize + 1, (place % PHASES as u64) as usize);
        let weight = value * tick_s as f32 * RATE_HZ as f32;
        if let Some(reached) = self.samples.get_mut(first..first + TAPS) {
            reached.iter_mut().zip(&self.filter[phase]).for_each(|(sample, tap)| *sample += weight * tap);
        }
        self.time_s += tick_s;
    }

    /// Leaves silence until then.
    pub fn skip_to(&mut self, time_s: f64) {
        self.time_s = self.time_s.max(time_s);
    }

    pub fn finish(mut self) -> Vec<f32> {
        self.samples.truncate(self.samples.len() - TAPS / 2);
        self.samples.drain(..TAPS / 2);
        self.samples
    }
}
