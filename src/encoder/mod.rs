//! A pretrained speech encoder: the first five layers of wav2vec2-base-960h (Baevski, Zhou, Mohamed and Auli 2020).
//!
//! `hub` finds and checks its `weights`. The `convolutions` turn samples into 50 vectors a second, which the
//! `transformer` sets in their context.

mod convolutions;
mod hub;
mod transformer;
mod weights;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use half::f16;
use half::slice::HalfFloatSliceExt;

use crate::Result;
use convolutions::Convolutions;
pub(crate) use convolutions::{OVERHANG_SAMPLES, STEP_SAMPLES};
use transformer::Transformer;
use weights::Weights;

/// How many features it has for each step.
pub(crate) const WIDTH: usize = 768;
const LAYERS: usize = 5;
/// The features are the mean of this many of the last layers. On left-out speakers, two did better than one or three.
const LAYERS_KEPT: usize = 2;

pub(crate) type Features = [f32; WIDTH];

/// One step's features as they are kept. Its two frames share them, and so does every excerpt.
#[derive(Debug, Clone)]
pub(crate) struct Hidden(Arc<[f16; WIDTH]>);

impl Hidden {
    pub fn new(features: &Features) -> Self {
        let mut kept = [f16::ZERO; WIDTH];
        kept.convert_from_f32_slice(features);
        Self(Arc::new(kept))
    }

    pub fn features(&self) -> Features {
        let mut features = [0.0; WIDTH];
        self.0.convert_to_f32_slice(&mut features);
        features
    }

    /// A `share` of the way to some others.
    pub fn towards(&self, other: &Self, share: f32) -> Features {
        let (own, other) = (self.features(), other.features());
        std::array::from_fn(|index| own[index] + share * (other[index] - own[index]))
    }
}

/// The pretrained speech encoder. Give it to [`AnalysisSettings`](crate::AnalysisSettings), and the spectral cue
/// listens to its features too.
pub struct Encoder {
    convolutions: Convolutions,
    transformer: Transformer,
}

impl std::fmt::Debug for Encoder {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(hub::REPOSITORY)
    }
}

/// Its weights are checked, so there is only one.
impl PartialEq for Encoder {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Encoder {
    /// Reads `model.safetensors` from a folder. Without one it comes from Hugging Face's cache, into which it is
    /// downloaded on first use. A program reads it only once.
    pub fn load(folder: Option<&Path>) -> Result<&'static Self> {
        static LOADED: OnceLock<Encoder> = OnceLock::new();
        let path = hub::locate(folder)?;
        if let Some(encoder) = LOADED.get() {
            return Ok(encoder);
        }
        let encoder = hub::parse_checked(&path, |bytes| {
            let weights = Weights::new(bytes)?;
            Ok(Self { convolutions: Convolutions::new(&weights)?, transformer: Transformer::new(&weights, LAYERS)? })
        })?;
        Ok(LOADED.get_or_init(|| encoder))
    }

    /// The features of some seconds of sound at 16 kHz, for each 20 ms: the mean of the last layers, each scaled to a
    /// mean square of one. Time and memory grow with the square of the length.
    pub fn encode(&self, samples: &[f32]) -> Vec<[f32; 768]> {
        let Some(steps) = self.convolutions.run(samples) else { return Vec::new() };
        let mut state = self.transformer.embed(&steps);
        let mut features = vec![[0.0; WIDTH]; state.len() / WIDTH];
        for (index, layer) in self.transformer.layers.iter().enumerate() {
            state = layer.run(state);
            for (sums, own) in features.iter_mut().zip(state.chunks(WIDTH)).filter(|_| index >= LAYERS - LAYERS_KEPT) {
                let scale = (WIDTH as f32 / own.iter().map(|value| value * value).sum::<f32>()).sqrt();
                sums.iter_mut().zip(own).for_each(|(sum, value)| *sum += value * scale / LAYERS_KEPT as f32);
            }
        }
        features
    }
}
