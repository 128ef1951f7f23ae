//! Adam and Muon, with weight decay and a rate that warms up and then falls to zero.
//!
//! Adam scales each weight's step by its own gradient's size. Muon gives each direction of a layer's matrix a step of
//! the same size, which teaches a network more from the same examples.

use nalgebra::{DMatrix, DMatrixViewMut};
use rayon::prelude::*;

use super::Network;
use crate::tensor::{product, rows};

// Our own choices.
const MOMENTUM: f32 = 0.9;
const SQUARES_MOMENTUM: f32 = 0.99;
const WEIGHT_DECAY: f32 = 0.03;
const WARM_UP_SHARE: f32 = 0.04;
/// Muon's steps have this root mean square, which is about Adam's, so that one rate serves both.
const MUON_STEP: f32 = 0.2;
/// Rounds of x → ax + bx³ + cx⁵ bring singular values near one. These are the defaults of PyTorch's `optim.Muon`.
const NEWTON_SCHULZ: [f32; 3] = [3.4445, -4.775, 2.0315];
const ROUNDS: usize = 5;

/// The state of one training run.
pub struct Optimiser {
    moments: Vec<(f32, f32)>,
    peak_rate: f32,
    step: usize,
    pub(super) steps: usize,
    is_muon: bool,
}

/// The matrix with the same singular vectors, and singular values near one.
fn orthogonalised(matrix: DMatrix<f32>) -> DMatrix<f32> {
    let ([a, b, c], size) = (NEWTON_SCHULZ, matrix.nrows());
    let mut matrix = &matrix / (matrix.norm() + 1e-20);
    for _ in 0..ROUNDS {
        let gram = product(rows(matrix.as_slice(), size).transposed(), rows(matrix.as_slice(), size));
        let mut factor = product(rows(&gram, size), rows(&gram, size));
        factor.iter_mut().zip(gram).for_each(|(square, gram)| *square = b * gram + c * *square);
        factor.iter_mut().step_by(size + 1).for_each(|diagonal| *diagonal += a);
        matrix = DMatrix::from_vec(size, matrix.ncols(), product(rows(matrix.as_slice(), size), rows(&factor, size)));
    }
    matrix
}

impl Optimiser {
    /// Adam, for a run of `steps` steps.
    pub fn adam(network: &Network, peak_rate: f32, steps: usize) -> Self {
        Self { moments: vec![(0.0, 0.0); network.weights.len()], peak_rate, step: 0, steps, is_muon: false }
    }

    /// Muon for the hidden layers' matrices, and Adam for the rest. It pays where the network starts from nothing.
    pub fn muon(network: &Network, peak_rate: f32, steps: usize) -> Self {
        Self { is_muon: true, ..Self::adam(network, peak_rate, steps) }
    }

    /// Moves the weights against the sum of some gradients.
    pub fn step(&mut self, network: &mut Network, gradients: Vec<Vec<f32>>) {
        self.step += 1;
        let progress = self.step as f32 / self.steps as f32;
        let rate = self.peak_rate * (progress / WARM_UP_SHARE).min(1.0 - progress).max(0.0);
        let total = gradients.into_iter().reduce(|mut total, gradient| {
            total.iter_mut().zip(gradient).for_each(|(sum, term)| *sum += term);
            total
        });
        let mut direction = total.unwrap_or_default();
        let (mut rest, mut parts) = ((&mut direction[..], &mut self.moments[..]), Vec::new());
        for (index, layer) in network.layers.iter().enumerate() {
            let (terms, moments) =
                (rest.0.split_at_mut(layer.weight_count()), rest.1.split_at_mut(layer.weight_count()));
            let has_muon = self.is_muon && index + 1 < network.layers.len();
            parts.push((terms.0, moments.0, layer.outputs, usize::from(has_muon) * layer.inputs * layer.taps));
            rest = (terms.1, moments.1);
        }
        let [mean_bias, square_bias] =
            [MOMENTUM, SQUARES_MOMENTUM].map(|momentum| 1.0 - momentum.powi(self.step as i32));
        parts.into_par_iter().for_each(|(terms, moments, outputs, muon_columns)| {
            for (index, (term, (mean, square))) in terms.iter_mut().zip(moments).enumerate() {
                *mean += (1.0 - MOMENTUM) * (*term - *mean);
                *square += (1.0 - SQUARES_MOMENTUM) * (*term * *term - *square);
                *term = match index < outputs * muon_columns {
                    true => *mean + (1.0 - MOMENTUM) * (*term - *mean),
                    false => square_bias.sqrt() / mean_bias * *mean / (square.sqrt() + 1e-8),
                };
            }
            if muon_columns > 0 {
                let mut matrix = DMatrixViewMut::from_slice(terms, outputs, muon_columns);
                let size = MUON_STEP * (outputs.max(muon_columns) as f32).sqrt();
                matrix.copy_from(&(orthogonalised(matrix.clone_owned()) * size));
            }
        });
        for (weight, term) in network.weights.iter_mut().zip(direction) {
            *weight -= rate * (term + WEIGHT_DECAY * *weight);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orthogonalising_brings_every_singular_value_near_one() {
        let matrix =
            DMatrix::from_fn(8, 20, |row, column| ((row + 1) as f32 * column as f32).sin() * 0.5f32.powi(row as i32));
        assert!(matrix.singular_values().min() < 0.02 * matrix.singular_values().max());
        assert!(orthogonalised(matrix).singular_values().iter().all(|value| (0.65..1.25).contains(value)));
    }
}
