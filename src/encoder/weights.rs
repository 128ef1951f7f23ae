//! The encoder's tensors by their names in the transformers library, and the layers that both its halves use.

use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Sum, SumSquareSub};
use safetensors::SafeTensors;

use crate::tensor::{Dense, rows};
use crate::{Error, Result};

/// `layer_norm_eps` in the model's `config.json`, and PyTorch's default for a group norm.
pub(super) const EPSILON: f32 = 1e-5;

pub(super) struct Weights<'a>(SafeTensors<'a>);

impl<'a> Weights<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        SafeTensors::deserialize(bytes).map(Self).map_err(Error::invalid)
    }

    pub fn get(&self, name: &str) -> Result<Vec<f32>> {
        let tensor = self.0.tensor(&format!("wav2vec2.{name}")).map_err(Error::invalid)?;
        Ok(tensor.data().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
    }

    pub fn weight_and_bias(&self, layer: &str) -> Result<[Vec<f32>; 2]> {
        Ok([self.get(&format!("{layer}.weight"))?, self.get(&format!("{layer}.bias"))?])
    }

    pub fn dense(&self, layer: &str) -> Result<Dense> {
        let [weights, biases] = self.weight_and_bias(layer)?;
        Ok(Dense::new(rows(&weights, weights.len() / biases.len()), Some(biases)))
    }

    pub fn layer_norm(&self, layer: &str) -> Result<LayerNorm> {
        self.weight_and_bias(layer).map(|[gains, biases]| LayerNorm { gains, biases })
    }
}

/// A convolution's weights, which PyTorch stores by output, input and tap, for rows that hold whole steps in turn.
pub(super) fn convolution(weights: &[f32], [inputs, taps]: [usize; 2], biases: Option<Vec<f32>>) -> Dense {
    let outputs = weights.chunks(inputs * taps);
    let by_tap = outputs.flat_map(|own| (0..taps).flat_map(move |tap| own[tap..].iter().step_by(taps)));
    Dense::new(rows(&by_tap.copied().collect::<Vec<_>>(), inputs * taps), biases)
}

pub(super) fn gelu(mut values: Vec<f32>) -> Vec<f32> {
    Gelu {}.map_mut(&mut values);
    values
}

pub(super) struct LayerNorm {
    gains: Vec<f32>,
    biases: Vec<f32>,
}

impl LayerNorm {
    pub fn apply(&self, mut values: Vec<f32>) -> Vec<f32> {
        for step in values.chunks_mut(self.gains.len()) {
            let mean = Sum::new(step).dispatch() / step.len() as f32;
            let variance = SumSquareSub::new(step, mean).dispatch() / step.len() as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + EPSILON).sqrt().recip(),
                element_scale: Some(&self.gains),
                bias: 0.0,
                element_bias: Some(&self.biases),
            };
            Normalize::new_mut(step, options).dispatch();
        }
        values
    }
}
