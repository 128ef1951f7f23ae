//! The encoder's first half: seven strided convolutions of the samples. The sizes are those of its `config.json`.

use nalgebra::{SMatrix, SVector};

use super::weights::{EPSILON, Weights, convolution, gelu};
use crate::Result;
use crate::tensor::{Dense, rows, strided};

pub(super) const CHANNELS: usize = 512;
const FIRST_TAPS: usize = 10;
const FIRST_STRIDE: usize = 5;
/// The later layers' taps. Each has a stride of two.
const TAPS: [usize; 6] = [3, 3, 3, 3, 2, 2];
pub(crate) const STEP_SAMPLES: usize = FIRST_STRIDE << TAPS.len();
/// A step's window is this much longer than the step.
pub(crate) const OVERHANG_SAMPLES: usize = 80;
/// So many steps are convolved at once, which keeps the first layers in the cache.
const BLOCK_STEPS: usize = 48;

pub(super) struct Convolutions {
    first: Vec<f32>,
    /// The first layer's norm: each channel's gain, and its bias.
    norm: [Vec<f32>; 2],
    later: Vec<Dense>,
}

impl Convolutions {
    pub fn new(weights: &Weights) -> Result<Self> {
        let of = |layer: usize| weights.get(&format!("feature_extractor.conv_layers.{layer}.conv.weight"));
        let later = (1..).zip(TAPS).map(|(layer, taps)| Ok(convolution(&of(layer)?, [CHANNELS, taps], None)));
        let norm = weights.weight_and_bias("feature_extractor.conv_layers.0.layer_norm")?;
        Ok(Self { first: of(0)?, norm, later: later.collect::<Result<_>>()? })
    }

    /// The first layer, with its norm over all of these samples folded in. A channel with weights w has the mean wᵀm
    /// and the variance wᵀCw, where m and C are the windows' own, so its outputs are never all held.
    fn normed_first(&self, samples: &[f32]) -> Dense {
        let (mut sum, mut scatter) =
            (SVector::<f64, FIRST_TAPS>::zeros(), SMatrix::<f64, FIRST_TAPS, FIRST_TAPS>::zeros());
        let windows = samples.windows(FIRST_TAPS).step_by(FIRST_STRIDE);
        let count = windows.len() as f64;
        for window in windows.map(|window| SVector::<f32, FIRST_TAPS>::from_column_slice(window).cast::<f64>()) {
            sum += window;
            scatter += window * window.transpose();
        }
        let mean = sum / count;
        let covariance = scatter / count - mean * mean.transpose();
        let (mut weights, [gains, mut biases]) = (self.first.clone(), self.norm.clone());
        for ((own, gain), bias) in weights.chunks_mut(FIRST_TAPS).zip(gains).zip(&mut biases) {
            let taps = SVector::<f32, FIRST_TAPS>::from_column_slice(own).cast::<f64>();
            let scale = gain / (taps.dot(&(covariance * taps)).max(0.0) as f32 + EPSILON).sqrt();
            *bias -= scale * taps.dot(&mean) as f32;
            own.iter_mut().for_each(|weight| *weight *= scale);
        }
        Dense::new(rows(&weights, FIRST_TAPS), Some(biases))
    }

    /// Each step's channels; none if the samples are too few for one step.
    pub fn run(&self, samples: &[f32]) -> Option<Vec<f32>> {
        let steps = samples.len().saturating_sub(OVERHANG_SAMPLES) / STEP_SAMPLES;
        if steps == 0 {
            return None;
        }
        let samples = &standardised(samples);
        let (first, mut all) = (self.normed_first(samples), Vec::with_capacity(steps * CHANNELS));
        let convolve = |layer: &Dense, values: &[f32], window: usize, stride: usize| {
            gelu(layer.apply(strided(values, [(values.len() - window) / stride + 1, window], stride)))
        };
        for start in (0..steps).step_by(BLOCK_STEPS) {
            let block =
                &samples[start * STEP_SAMPLES..(start + BLOCK_STEPS).min(steps) * STEP_SAMPLES + OVERHANG_SAMPLES];
            let values = convolve(&first, block, FIRST_TAPS, FIRST_STRIDE);
            let later = self.later.iter().zip(TAPS);
            all.extend(
                later.fold(values, |values, (layer, taps)| convolve(layer, &values, taps * CHANNELS, 2 * CHANNELS)),
            );
        }
        Some(all)
    }
}

/// With a mean of zero and a variance of one, as the model was trained.
fn standardised(samples: &[f32]) -> Vec<f32> {
    let mean_of = |value: &dyn Fn(f64) -> f64| {
        samples.iter().map(|sample| value(f64::from(*sample))).sum::<f64>() / samples.len() as f64
    };
    let mean = mean_of(&|sample| sample);
    let sd = mean_of(&|sample| (sample - mean).powi(2)).sqrt().max(1e-20);
    samples.iter().map(|sample| ((f64::from(*sample) - mean) / sd) as f32).collect()
}
