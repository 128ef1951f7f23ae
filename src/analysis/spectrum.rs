//! One power spectrum a frame, and the levels and mel bands read from it.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use fearless_simd::prelude::*;
use half::f16;
use half::slice::HalfFloatSliceExt;
use realfft::{RealFftPlanner, RealToComplex};

use super::pieces::{PADDING, Piece};
use super::{Frame, SILENCE_DB};
use crate::audio::RATE_HZ;
use crate::simd::{LANES, V, ln, load, splat};

/// A Hann window of 32 ms spans two periods of the lowest voices.
const WINDOW: usize = 512;
pub(super) const BINS: usize = WINDOW / 2 + 1;
pub(super) const BIN_HZ: f32 = RATE_HZ as f32 / WINDOW as f32;
/// The bins below hold the DC offset, rumble and mains hum.
pub(super) const FIRST_BIN: usize = 3;
/// How many mel bands a frame of [`Tracks::spectrum`](super::Tracks::spectrum) has.
pub const MEL_BANDS: usize = 40;
pub(super) const MEL_RANGE_HZ: [f32; 2] = [80.0, 7_400.0];

/// The bins of the lower and the upper harmonics, which meet at 1.2 kHz and end at 3.2 kHz.
const TEXTURE_BINS: [Range<usize>; 2] = [6..38, 38..102];
/// Windows this many frames apart share no sample.
const TEXTURE_LAG: usize = 4;
pub(super) const TEXTURES: usize = 2 * TEXTURE_BINS.len();

/// The natural logarithm of the power in each mel band.
pub type MelFrame = [f16; MEL_BANDS];

/// The same in single precision.
pub type Bands = [f32; MEL_BANDS];

pub fn widen(frame: &MelFrame) -> Bands {
    let mut bands = [0.0; MEL_BANDS];
    frame.convert_to_f32_slice(&mut bands);
    bands
}

/// The weighted mean of some frames, if any has weight.
pub fn mean_spectrum(spectrum: &[MelFrame], weights: &[f32]) -> Option<Bands> {
    let weighted = spectrum.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
    let mean: Bands = crate::statistics::column_means(weighted.map(|(frame, weight)| (widen(frame), *weight)));
    mean[0].is_finite().then_some(mean)
}

/// The centre of a mel band. Fractions lie between bands.
pub fn mel_centre_hz(band: f32) -> f32 {
    let [low, high] = MEL_RANGE_HZ.map(|hz| 1.0 + hz / 700.0);
    700.0 * (low * (high / low).powf((band + 1.0) / (MEL_BANDS + 1) as f32) - 1.0)
}

/// The inverse of [`mel_centre_hz`].
pub fn mel_band(frequency_hz: f32) -> f32 {
    let [low, high, own] = [MEL_RANGE_HZ[0], MEL_RANGE_HZ[1], frequency_hz].map(|hz| 1.0 + hz / 700.0);
    (own / low).ln() / (high / low).ln() * (MEL_BANDS + 1) as f32 - 1.0
}

pub(super) fn bin(frequency_hz: f32) -> usize {
    (frequency_hz / BIN_HZ).round() as usize
}

struct Plan {
    fft: Arc<dyn RealToComplex<f32>>,
    /// Scaled so that the bins' powers add up to the mean square.
    window: Vec<f32>,
    /// Each band's first bin and triangular weights.
    mel: Vec<(usize, Vec<f32>)>,
}

static PLAN: LazyLock<Plan> = LazyLock::new(|| {
    let scale = (16.0f32 / 3.0).sqrt() / WINDOW as f32;
    let window = (0..WINDOW).map(|n| scale * (std::f32::consts::PI * n as f32 / WINDOW as f32).sin().powi(2));
    let mel = (0..MEL_BANDS).map(|band| {
        let [low, centre, high] = [-1.0, 0.0, 1.0].map(|offset| mel_centre_hz(band as f32 + offset) / BIN_HZ);
        let weight = |bin: usize| ((bin as f32 - low) / (centre - low)).min((high - bin as f32) / (high - centre));
        (low as usize + 1, (low as usize + 1..=high as usize).map(weight).collect())
    });
    Plan { fft: RealFftPlanner::new().plan_fft_forward(WINDOW), window: window.collect(), mel: mel.collect() }
});

/// A piece's power spectra, with sixteen frames to a batch.
pub(super) struct Spectra<S: Simd> {
    simd: S,
    pub batches: Vec<[V<S>; BINS]>,
}

impl<S: Simd> Spectra<S> {
    #[inline(always)]
    pub fn new(simd: S, piece: &Piece) -> Self {
        let plan = &*PLAN;
        let (mut input, mut output) = (plan.fft.make_input_vec(), plan.fft.make_output_vec());
        let mut scratch = plan.fft.make_scratch_vec();
        let mut batches = Vec::with_capacity(piece.frames.div_ceil(LANES));
        let mut batch = [splat(simd, 0.0); BINS];
        for frame in 0..piece.frames.next_multiple_of(LANES) {
            if frame < piece.frames {
                let samples = &piece.samples[PADDING + frame * piece.hop - WINDOW / 2..][..WINDOW];
                // Without an offset, rounding noise cannot pass for sound.
                let offset = (samples[0] + samples[WINDOW - 1]) / 2.0;
                for ((windowed, sample), weight) in input.iter_mut().zip(samples).zip(&plan.window) {
                    *windowed = (sample - offset) * weight;
                }
                plan.fft
                    .process_with_scratch(&mut input, &mut output, &mut scratch)
                    .expect("the plan made the buffers");
            }
            for (power, value) in batch[FIRST_BIN..].iter_mut().zip(&output[FIRST_BIN..]) {
                power[frame % LANES] = value.norm_sqr();
            }
            if frame % LANES == LANES - 1 {
                batches.push(batch);
            }
        }
        Self { simd, batches }
    }

    #[inline(always)]
    fn band_db(&self, batch: &[V<S>; BINS], low_hz: f32, high_hz: f32) -> V<S> {
        let mut power = splat(self.simd, 10f32.powf(SILENCE_DB / 10.0));
        for value in &batch[bin(low_hz)..bin(high_hz)] {
            power += *value;
        }
        ln(power) * (10.0 / std::f32::consts::LN_10)
    }

    /// Frames with their levels, and nothing else yet.
    #[inline(always)]
    pub fn levels(&self, count: usize) -> Vec<Frame> {
        let mut frames = Vec::with_capacity(count + LANES);
        for batch in &self.batches {
            let level_db = self.band_db(batch, 0.0, MEL_RANGE_HZ[1]);
            let (resonance_db, hiss_db) =
                (self.band_db(batch, 450.0, 3_000.0), self.band_db(batch, 3_500.0, MEL_RANGE_HZ[1]));
            frames.extend((0..LANES).map(|lane| Frame {
                level_db: level_db[lane],
                resonance_db: resonance_db[lane],
                hiss_db: hiss_db[lane],
                ..Frame::default()
            }));
        }
        frames.truncate(count);
        frames
    }

    /// For each frame and band, how deep the spectrum's fine ripple is and how well it repeats an earlier frame's.
    /// Harmonics ripple more than noise does, and an instrument's stay where a voice's move on.
    #[inline(always)]
    pub fn textures(&self) -> Vec<[f32; TEXTURES]> {
        const END: usize = TEXTURE_BINS[1].end;
        let (zero, mut rows) = (splat(self.simd, 0.0), Vec::with_capacity(self.batches.len() * LANES));
        // Each bin's ripple in the last batch and then in this one.
        let (mut ripples, mut logs) = ([[0.0; 2 * LANES]; END], [zero; END + 2]);
        for batch in &self.batches {
            let mut floor = zero + 1e-24;
            batch[..END].iter().for_each(|power| floor = power.mul_add(1e-7, floor));
            logs.iter_mut().zip(batch).for_each(|(log, power)| *log = ln(*power + floor));
            let textures = TEXTURE_BINS.map(
                #[inline(always)]
                |bins| {
                    let (mut square, mut earlier_square, mut product) = (zero + 1.0, zero + 1.0, zero);
                    for bin in bins.clone() {
                        let ripple = (logs[bin - 2] + logs[bin + 2]).mul_add(-0.5, logs[bin]);
                        ripples[bin].copy_within(LANES.., 0);
                        ripple.store_slice(&mut ripples[bin][LANES..]);
                        let earlier = load(self.simd, &ripples[bin][LANES - TEXTURE_LAG..]);
                        square = ripple.mul_add(ripple, square);
                        earlier_square = earlier.mul_add(earlier, earlier_square);
                        product = ripple.mul_add(earlier, product);
                    }
                    [(square / bins.len() as f32).sqrt() - 1.5, product * 2.0 / (square * earlier_square).sqrt()]
                },
            );
            rows.extend((0..LANES).map(|lane| std::array::from_fn(|index| textures[index / 2][index % 2][lane])));
        }
        rows
    }

    /// The sum of the `wanted` frames' spectra.
    #[inline(always)]
    pub fn total_power(&self, wanted: &[bool]) -> [f32; BINS] {
        let mut sums = [splat(self.simd, 0.0); BINS];
        for (batch, wanted) in
            self.batches.iter().zip(wanted.chunks(LANES)).filter(|(_, wanted)| wanted.contains(&true))
        {
            let weights = V::from_fn(self.simd, |lane| f32::from(wanted.get(lane) == Some(&true)));
            for (sum, power) in sums.iter_mut().zip(batch) {
                *sum = power.mul_add(weights, *sum);
            }
        }
        sums.map(
            #[inline(always)]
            |sum| sum.reduce_sum(),
        )
    }

    #[inline(always)]
    pub fn log_mel(&self, frames: Range<usize>) -> Vec<MelFrame> {
        let mut rows = Vec::with_capacity(frames.len());
        let mut bands = [splat(self.simd, 0.0); MEL_BANDS];
        for frame in frames.clone() {
            if frame == frames.start || frame % LANES == 0 {
                for (band, (first, weights)) in bands.iter_mut().zip(&PLAN.mel) {
                    let mut sum = splat(self.simd, 10f32.powf(SILENCE_DB / 10.0));
                    for (power, weight) in self.batches[frame / LANES][*first..].iter().zip(weights) {
                        sum = power.mul_add(*weight, sum);
                    }
                    *band = ln(sum);
                }
            }
            let mut row = [f16::ZERO; MEL_BANDS];
            row.convert_from_f32_slice(&std::array::from_fn::<f32, MEL_BANDS, _>(|band| bands[band][frame % LANES]));
            rows.push(row);
        }
        rows
    }
}
