//! A small network of temporal convolutions: inference, gradients and storage.
//!
//! Data are matrices with one column for each step in time. Every layer but the last is rectified, and adds
//! its input to its output where their widths agree. With one tap a layer, this is a plain perceptron.

mod optimiser;

use std::ops::Range;

use half::f16;
use nalgebra::DMatrix;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use optimiser::Optimiser;

use crate::error::{Error, Result, ensure};
use crate::tensor::{add_product, rows};

/// The size of one layer.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    /// Rows in.
    pub inputs: usize,
    /// Rows out.
    pub outputs: usize,
    /// How many columns of the input each output sees: an odd number.
    pub taps: usize,
    /// How far apart those columns are.
    pub dilation: usize,
}

impl Layer {
    /// Dilated convolutions of one width that add to their input, between a first layer of `taps` and two plain ones.
    pub fn stack([inputs, width, outputs]: [usize; 3], taps: usize, dilations: &[usize]) -> Vec<Self> {
        let layer = |inputs, outputs, taps, dilation| Self { inputs, outputs, taps, dilation };
        let blocks = dilations.iter().map(|dilation| layer(width, width, 3, *dilation));
        let last = [layer(width, width, 1, 1), layer(width, outputs, 1, 1)];
        [layer(inputs, width, taps, 1)].into_iter().chain(blocks).chain(last).collect()
    }

    fn weight_count(&self) -> usize {
        self.outputs * (self.inputs * self.taps + 1)
    }

    fn reach(&self) -> usize {
        self.taps / 2 * self.dilation
    }

    /// Where a tap's matrix lies among the layer's weights. The biases follow the last.
    fn tap(&self, tap: usize) -> Range<usize> {
        tap * self.outputs * self.inputs..(tap + 1) * self.outputs * self.inputs
    }

    /// Where the values that a tap sees, for so many columns of output, lie in the input.
    fn seen(&self, tap: usize, columns: usize) -> Range<usize> {
        tap * self.dilation * self.inputs..(tap * self.dilation + columns) * self.inputs
    }

    fn apply(&self, weights: &[f32], input: &DMatrix<f32>) -> DMatrix<f32> {
        let columns = input.ncols() - 2 * self.reach();
        let biases = &weights[self.tap(self.taps).start..][..self.outputs];
        let mut output = DMatrix::from_vec(self.outputs, columns, biases.repeat(columns));
        for tap in 0..self.taps {
            let seen = rows(&input.as_slice()[self.seen(tap, columns)], self.inputs);
            add_product(output.as_mut_slice(), seen, rows(&weights[self.tap(tap)], self.outputs));
        }
        output
    }

    /// Rectifies `sums` and adds the input, where the widths allow.
    fn activate(&self, mut sums: DMatrix<f32>, input: &DMatrix<f32>) -> DMatrix<f32> {
        if self.inputs == self.outputs {
            let beneath = &input.as_slice()[self.reach() * self.inputs..];
            sums.as_mut_slice().iter_mut().zip(beneath).for_each(|(sum, input)| *sum = sum.max(0.0) + input);
        } else {
            sums.as_mut_slice().iter_mut().for_each(|sum| *sum = sum.max(0.0));
        }
        sums
    }
}

/// A network's input from some of `frames` rows, with `stacked` rows to a column. Beyond the ends the edge rows repeat.
pub fn columns<const N: usize>(
    rows: Range<isize>,
    frames: usize,
    stacked: usize,
    row: impl Fn(usize) -> [f32; N],
) -> DMatrix<f32> {
    let rows: Vec<[f32; N]> = rows.map(|frame| row(frame.clamp(0, frames as isize - 1) as usize)).collect();
    DMatrix::from_vec(stacked * N, rows.len() / stacked, rows.into_flattened())
}

/// Layers and their weights.
#[derive(Debug, Clone, PartialEq)]
pub struct Network {
    layers: Vec<Layer>,
    weights: Vec<f32>,
}

impl Network {
    /// A network with seeded random weights whose variance suits a rectifier, scaled down where a layer adds its input.
    pub fn new(layers: Vec<Layer>, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut weights = Vec::new();
        for (index, layer) in layers.iter().enumerate() {
            let gain = if index + 1 == layers.len() || layer.inputs == layer.outputs { 0.2 } else { 2.0 };
            let scale = (gain / (layer.inputs * layer.taps) as f32).sqrt();
            let draws = StandardNormal.sample_iter(&mut random).take(layer.tap(layer.taps).start);
            weights.extend(draws.map(|draw: f32| draw * scale).chain(vec![0.0; layer.outputs]));
        }
        Self { layers, weights }
    }

    /// One linear layer. `weights` has a row for each output, and each tap's columns in turn.
    pub fn linear(weights: &DMatrix<f32>, taps: usize) -> Self {
        let layer = Layer { inputs: weights.ncols() / taps, outputs: weights.nrows(), taps, dilation: 1 };
        Self { layers: vec![layer], weights: [weights.as_slice(), &vec![0.0; layer.outputs]].concat() }
    }

    /// A perceptron with one hidden layer, fitted by least squares. Each column is one sample.
    pub fn fit_perceptron(inputs: &DMatrix<f32>, targets: &DMatrix<f32>, hidden: usize, seed: u64) -> Self {
        const STEPS: usize = 1_500;
        const BATCH: usize = 128;
        let layer = |inputs, outputs| Layer { inputs, outputs, taps: 1, dilation: 1 };
        let mut network = Self::new(vec![layer(inputs.nrows(), hidden), layer(hidden, targets.nrows())], seed);
        let (mut adam, mut random) = (Optimiser::adam(&network, 0.02, STEPS), ChaCha8Rng::seed_from_u64(seed));
        for _ in 0..STEPS {
            let batch = rand::seq::index::sample(&mut random, inputs.ncols(), BATCH.min(inputs.ncols())).into_vec();
            let gradient =
                network.gradient(inputs.select_columns(&batch), |output| output - targets.select_columns(&batch));
            adam.step(&mut network, vec![gradient]);
        }
        network
    }

    /// Trains for the optimiser's steps. `shard` gives the gradient on some random examples.
    pub fn train(
        &mut self,
        mut optimiser: Optimiser,
        seed: u64,
        shard: impl Fn(&Self, &mut ChaCha8Rng) -> Vec<f32> + Sync,
        each_step: impl Fn(),
    ) {
        /// A step's gradient is the sum of this many parts, whatever the number of threads.
        const SHARDS: u64 = 2;
        for step in 0..optimiser.steps as u64 {
            let shards = (0..SHARDS).into_par_iter().map(|index| {
                let mut random = ChaCha8Rng::seed_from_u64(seed);
                random.set_stream(step * SHARDS + index);
                shard(self, &mut random)
            });
            let gradients = shards.collect();
            optimiser.step(self, gradients);
            each_step();
        }
    }

    /// Rows in, and rows out.
    pub fn widths(&self) -> (usize, usize) {
        (self.layers[0].inputs, self.layers[self.layers.len() - 1].outputs)
    }

    /// How many columns of input an output needs on either side. The output is shorter by twice this.
    pub fn reach(&self) -> usize {
        self.layers.iter().map(Layer::reach).sum()
    }

    fn weight_ranges(&self) -> Vec<Range<usize>> {
        let ends = self.layers.iter().scan(0, |end, layer| {
            *end += layer.weight_count();
            Some(*end - layer.weight_count()..*end)
        });
        ends.collect()
    }

    /// The network's output.
    pub fn run(&self, input: &DMatrix<f32>) -> DMatrix<f32> {
        let mut values: Option<DMatrix<f32>> = None;
        for (index, (layer, range)) in self.layers.iter().zip(self.weight_ranges()).enumerate() {
            let below = values.as_ref().unwrap_or(input);
            let sums = layer.apply(&self.weights[range], below);
            values = Some(if index + 1 < self.layers.len() { layer.activate(sums, below) } else { sums });
        }
        values.unwrap_or_default()
    }

    /// The gradient of a loss by the weights. `loss_gradient` maps the output to the loss's gradient by it.
    pub fn gradient(&self, input: DMatrix<f32>, loss_gradient: impl FnOnce(&DMatrix<f32>) -> DMatrix<f32>) -> Vec<f32> {
        let (ranges, last) = (self.weight_ranges(), self.layers.len() - 1);
        let (mut inputs, mut sums) = (vec![input], Vec::new());
        for (index, layer) in self.layers.iter().enumerate() {
            sums.push(layer.apply(&self.weights[ranges[index].clone()], &inputs[index]));
            if index < last {
                inputs.push(layer.activate(sums[index].clone(), &inputs[index]));
            }
        }
        let mut gradient = vec![0.0; self.weights.len()];
        let mut by_output = loss_gradient(&sums[last]);
        for (index, layer) in self.layers.iter().enumerate().rev() {
            let (input, columns) = (&inputs[index], by_output.ncols());
            let mut by_input = DMatrix::zeros(layer.inputs, input.ncols());
            if index < last {
                if layer.inputs == layer.outputs {
                    by_input.as_mut_slice()[layer.reach() * layer.inputs..][..by_output.len()]
                        .copy_from_slice(by_output.as_slice());
                }
                for (term, sum) in by_output.as_mut_slice().iter_mut().zip(sums[index].as_slice()) {
                    *term = if *sum > 0.0 { *term } else { 0.0 };
                }
            }
            let (weights, own) = (&self.weights[ranges[index].clone()], &mut gradient[ranges[index].clone()]);
            let by_sums = rows(by_output.as_slice(), layer.outputs);
            for tap in 0..layer.taps {
                let seen = layer.seen(tap, columns);
                add_product(
                    &mut own[layer.tap(tap)],
                    rows(&input.as_slice()[seen.clone()], layer.inputs).transposed(),
                    by_sums,
                );
                if index > 0 {
                    let back = rows(&weights[layer.tap(tap)], layer.outputs);
                    add_product(&mut by_input.as_mut_slice()[seen], by_sums, back.transposed());
                }
            }
            own[layer.tap(layer.taps).start..].copy_from_slice(by_output.column_sum().as_slice());
            by_output = by_input;
        }
        gradient
    }
}

/// A [`Network`] as it is stored, in half precision.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredNetwork {
    layers: Vec<Layer>,
    weights: Vec<[u8; 2]>,
}

impl From<&Network> for StoredNetwork {
    fn from(network: &Network) -> Self {
        let weights = network.weights.iter().map(|weight| f16::from_f32(*weight).to_le_bytes());
        Self { layers: network.layers.clone(), weights: weights.collect() }
    }
}

impl TryFrom<StoredNetwork> for Network {
    type Error = Error;

    fn try_from(StoredNetwork { layers, weights }: StoredNetwork) -> Result<Self> {
        let weights: Vec<f32> = weights.into_iter().map(|bytes| f16::from_le_bytes(bytes).to_f32()).collect();
        let sound = |layer: &Layer| {
            [layer.inputs, layer.outputs].iter().all(|width| (1..=4_096).contains(width))
                && layer.taps % 2 == 1
                && [layer.taps, layer.dilation].iter().all(|extent| (1..=64).contains(extent))
        };
        ensure!(
            (1..=32).contains(&layers.len())
                && layers.iter().all(sound)
                && layers.windows(2).all(|pair| pair[0].outputs == pair[1].inputs)
                && layers.iter().map(Layer::weight_count).sum::<usize>() == weights.len()
                && weights.iter().all(|weight| weight.is_finite()),
            "the network's layers and weights do not agree"
        );
        Ok(Self { layers, weights })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let layers = [(6, 8, 3, 1), (8, 8, 3, 2), (8, 2, 1, 1)];
        let network = Network::new(
            layers.map(|(inputs, outputs, taps, dilation)| Layer { inputs, outputs, taps, dilation }).into(),
            3,
        );
        let input = DMatrix::from_fn(6, 16, |row, column| ((row * 7 + column * 13) as f32).sin());
        let gradient = network.gradient(input.clone(), Clone::clone);
        let errors = gradient.iter().enumerate().map(|(index, analytic)| {
            let loss = |step: f32| {
                let mut moved = network.clone();
                moved.weights[index] += step;
                moved.run(&input).norm_squared() / 2.0
            };
            ((loss(1e-3) - loss(-1e-3)) / 2e-3 - analytic).abs()
        });
        // A few steps cross a rectifier's corner.
        assert!(crate::statistics::quantile(errors, 0.97).unwrap() < 2e-3);
        assert!(gradient.iter().any(|term| term.abs() > 0.5));
    }

    #[test]
    fn a_perceptron_learns_a_curve() {
        let inputs = DMatrix::from_fn(1, 200, |_, column| column as f32 / 50.0 - 2.0);
        let targets = inputs.map(|x| x * x);
        let error = Network::fit_perceptron(&inputs, &targets, 16, 1).run(&inputs) - targets;
        assert!(error.amax() < 0.25, "{}", error.amax());
    }
}
