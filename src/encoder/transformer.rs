//! The encoder's second half: a convolution that stands for position, and then layers of self-attention.

use rten_simd::SimdOp;
use rten_vecmath::Softmax;

use super::WIDTH;
use super::convolutions::CHANNELS;
use super::weights::{LayerNorm, Weights, convolution, gelu};
use crate::Result;
use crate::tensor::{Dense, product, rows, strided};

// From the model's `config.json`.
const HEAD_WIDTH: usize = WIDTH / 12;
const GROUP_WIDTH: usize = WIDTH / 16;
const POSITION_TAPS: usize = 128;

fn added(mut sums: Vec<f32>, terms: &[f32]) -> Vec<f32> {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
    sums
}

/// Whole steps from `part`, which gives the `width` values of each step that start at some feature.
fn side_by_side(steps: usize, width: usize, part: impl Fn(usize) -> Vec<f32>) -> Vec<f32> {
    let mut whole = vec![0.0; steps * WIDTH];
    for first in (0..WIDTH).step_by(width) {
        whole
            .chunks_mut(WIDTH)
            .zip(part(first).chunks(width))
            .for_each(|(step, own)| step[first..][..width].copy_from_slice(own));
    }
    whole
}

pub(super) struct Layer {
    /// To the queries, the keys and the values.
    inward: [Dense; 3],
    outward: Dense,
    attended_norm: LayerNorm,
    widening: Dense,
    narrowing: Dense,
    final_norm: LayerNorm,
}

impl Layer {
    fn new(weights: &Weights, index: usize) -> Result<Self> {
        let dense = |name: &str| weights.dense(&format!("encoder.layers.{index}.{name}"));
        let norm = |name: &str| weights.layer_norm(&format!("encoder.layers.{index}.{name}"));
        Ok(Self {
            inward: [dense("attention.q_proj")?, dense("attention.k_proj")?, dense("attention.v_proj")?],
            outward: dense("attention.out_proj")?,
            attended_norm: norm("layer_norm")?,
            widening: dense("feed_forward.intermediate_dense")?,
            narrowing: dense("feed_forward.output_dense")?,
            final_norm: norm("final_layer_norm")?,
        })
    }

    /// softmax(QKᵀ / √d) V, for each head.
    fn attend(&self, state: &[f32]) -> Vec<f32> {
        let steps = state.len() / WIDTH;
        let [mut queries, keys, values] = self.inward.each_ref().map(|dense| dense.apply(rows(state, WIDTH)));
        queries.iter_mut().for_each(|query| *query /= (HEAD_WIDTH as f32).sqrt());
        side_by_side(steps, HEAD_WIDTH, |first| {
            let [queries, keys, values] =
                [&queries, &keys, &values].map(|all| strided(&all[first..], [steps, HEAD_WIDTH], WIDTH));
            let mut attention = product(queries, keys.transposed());
            for step in attention.chunks_mut(steps) {
                Softmax::new_mut(step).dispatch();
            }
            product(rows(&attention, steps), values)
        })
    }

    pub fn run(&self, state: Vec<f32>) -> Vec<f32> {
        let attended = self.outward.apply(rows(&self.attend(&state), WIDTH));
        let state = self.attended_norm.apply(added(state, &attended));
        let wide = gelu(self.widening.apply(rows(&state, WIDTH)));
        let narrow = self.narrowing.apply(rows(&wide, wide.len() * WIDTH / state.len()));
        self.final_norm.apply(added(state, &narrow))
    }
}

pub(super) struct Transformer {
    first_norm: LayerNorm,
    projection: Dense,
    /// One for each group of features.
    position: Vec<Dense>,
    embedded_norm: LayerNorm,
    pub layers: Vec<Layer>,
}

impl Transformer {
    pub fn new(weights: &Weights, layers: usize) -> Result<Self> {
        let part = |name: &str| weights.get(&format!("encoder.pos_conv_embed.conv.{name}"));
        // Each tap is stored as a direction and a length.
        let (mut taps, mut squares) = (part("weight_v")?, [0.0f64; POSITION_TAPS]);
        taps.iter()
            .enumerate()
            .for_each(|(index, weight)| squares[index % POSITION_TAPS] += f64::from(weight * weight));
        let scales: Vec<f32> =
            part("weight_g")?.iter().zip(squares).map(|(length, square)| length / square.sqrt() as f32).collect();
        taps.iter_mut().zip(scales.iter().cycle()).for_each(|(weight, scale)| *weight *= scale);
        let biases = part("bias")?;
        let groups = taps.chunks(GROUP_WIDTH * GROUP_WIDTH * POSITION_TAPS).zip(biases.chunks(GROUP_WIDTH));
        Ok(Self {
            first_norm: weights.layer_norm("feature_projection.layer_norm")?,
            projection: weights.dense("feature_projection.projection")?,
            position: groups
                .map(|(taps, biases)| convolution(taps, [GROUP_WIDTH, POSITION_TAPS], Some(biases.to_vec())))
                .collect(),
            embedded_norm: weights.layer_norm("encoder.layer_norm")?,
            layers: (0..layers).map(|index| Layer::new(weights, index)).collect::<Result<_>>()?,
        })
    }

    /// The first layer's input, from the convolutions' output.
    pub fn embed(&self, channels: &[f32]) -> Vec<f32> {
        let state = self.projection.apply(rows(&self.first_norm.apply(channels.to_vec()), CHANNELS));
        let (steps, margin) = (state.len() / WIDTH, [0.0; POSITION_TAPS / 2 * GROUP_WIDTH]);
        let positions = side_by_side(steps, GROUP_WIDTH, |first| {
            let own = state.chunks(WIDTH).flat_map(|step| &step[first..][..GROUP_WIDTH]);
            let padded: Vec<f32> = margin.iter().chain(own).chain(&margin).copied().collect();
            self.position[first / GROUP_WIDTH].apply(strided(
                &padded,
                [steps, POSITION_TAPS * GROUP_WIDTH],
                GROUP_WIDTH,
            ))
        });
        self.embedded_norm.apply(added(state, &gelu(positions)))
    }
}
