//! The shape nearest to another that has some positions.
//!
//! Nearness counts each parameter's change in its standard deviations. The prior's correlations are left out, since they
//! would move parts that the user did not ask to move. Gauss-Newton steps find the shape, on differences over a span that
//! shrinks, since a gap that is pressed shut has no slope.

use nalgebra::{DMatrix, DVector};

use super::positions::{Positions, positions_mm};
use super::{PARAMETER_BOUND, Tract};

// Our own choices. The spans are in standard deviations.
const SPANS: [f32; 7] = [0.5, 0.3, 0.1, 0.05, 0.02, 0.02, 0.02];
const LONGEST_STEP: f32 = 3.0;
/// How far a position strays from what is asked.
const TARGET_SD_MM: f32 = 0.03;
const REACHED_MM: f32 = 0.03;

impl Tract {
    /// The positions of a shape, and then of the same with each parameter raised and lowered by `span`.
    pub(crate) fn positions_around(&self, shape: &[f32], span: f32) -> Vec<Positions> {
        let mut shapes = shape.repeat(2 * shape.len() + 1);
        for (index, moved) in shapes.chunks_mut(shape.len()).skip(1).enumerate() {
            moved[index / 2] += [span, -span][index % 2];
        }
        positions_mm(self, &shapes)
    }

    /// Moves a shape to the nearest that has each position, given by its index. Returns how far each is still missed.
    pub(crate) fn move_to_positions(&self, shape: &mut [f32], targets_mm: &[(usize, f32)]) -> Vec<f32> {
        let (start, covariance) = (
            DVector::from_column_slice(shape),
            DMatrix::from_diagonal(&self.model().prior.covariance_matrix().diagonal()),
        );
        let misses_of = |positions: &Positions| {
            DVector::from_fn(targets_mm.len(), |row, _| targets_mm[row].1 - positions[targets_mm[row].0])
        };
        let (mut now, mut best) = (start.clone(), (DVector::repeat(targets_mm.len(), f32::INFINITY), start.clone()));
        for span in SPANS {
            let around = self.positions_around(now.as_slice(), span);
            let misses = misses_of(&around[0]);
            if misses.norm() < best.0.norm() {
                best = (misses.clone(), now.clone());
            }
            if misses.amax() < REACHED_MM {
                break;
            }
            let slopes = DMatrix::from_fn(targets_mm.len(), shape.len(), |row, column| {
                let [up, down] = [1, 2].map(|way| around[2 * column + way][targets_mm[row].0]);
                f64::from((up - down) / (2.0 * span))
            });
            // The most probable change from the start: CJᵀ(JCJᵀ + σ²I)⁻¹(miss + J(now - start)).
            let reach = &covariance * slopes.transpose();
            let noise = DMatrix::identity(targets_mm.len(), targets_mm.len()) * f64::from(TARGET_SD_MM).powi(2);
            let Some(spread) = (&slopes * &reach + noise).cholesky() else { break };
            let change = reach * spread.solve(&(misses.cast() + slopes * (&now - &start).cast()));
            let step = (&start + change.cast() - &now).cap_magnitude(LONGEST_STEP);
            now.zip_zip_apply(&step, &start, |value, step, start| {
                let bound = PARAMETER_BOUND.max(start.abs());
                *value = (*value + step).clamp(-bound, bound);
            });
        }
        shape.copy_from_slice(best.1.as_slice());
        best.0.data.into()
    }
}
