//! A symmetric, positive definite band matrix, with each column's band in the vector lanes.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::model::MAX_PARAMETERS;
use crate::simd::{LANES, load, splat};

/// The vectors in the widest band, which reaches two frames ahead.
const MOST_BLOCKS: usize = (2 * MAX_PARAMETERS + 1).div_ceil(LANES);

/// The lower band, by columns. [`Banded::factorise`] replaces it with its Cholesky factor, whose diagonal is inverted.
#[derive(Clone)]
pub(super) struct Banded {
    size: usize,
    /// How far below the diagonal entries lie.
    reach: usize,
    /// The band, padded with zeros to whole vectors.
    width: usize,
    /// Values a column: enough zeros follow the band for a vector to be read from any of its entries.
    stride: usize,
    /// The first `reach` columns are zeros that stand before the matrix.
    values: Vec<f32>,
}

impl Banded {
    pub fn zeros(size: usize, reach: usize) -> Self {
        let (width, stride) = ((reach + 1).next_multiple_of(LANES), (reach + LANES).next_multiple_of(LANES / 2));
        Self { size, reach, width, stride, values: vec![0.0; (reach + size) * stride] }
    }

    /// The entries from the diagonal down.
    #[inline(always)]
    pub fn column(&mut self, index: usize) -> &mut [f32] {
        &mut self.values[(self.reach + index) * self.stride..][..self.width]
    }

    #[inline(always)]
    fn columns(&self) -> impl DoubleEndedIterator<Item = (usize, &[f32])> {
        self.values[self.reach * self.stride..].chunks_exact(self.stride).enumerate()
    }

    #[inline(always)]
    pub fn factorise<S: Simd>(&mut self, simd: S) {
        factorise(simd, self);
    }

    /// Solves with the factor.
    #[inline(always)]
    pub fn solve<S: Simd>(&self, simd: S, right_side: &[f32]) -> Vec<f32> {
        match self.width / LANES {
            1 => solve::<S, 1>(simd, self, right_side),
            2 => solve::<S, 2>(simd, self, right_side),
            _ => solve::<S, MOST_BLOCKS>(simd, self, right_side),
        }
    }

    /// The inverse's diagonal blocks of `block` rows, one after another, from the factor (Takahashi's recurrence).
    #[inline(always)]
    pub fn inverse_blocks<S: Simd>(&self, simd: S, block: usize) -> Vec<f32> {
        inverse_blocks(simd, self, block)
    }
}

/// Each column takes what the earlier ones leave of it, so that its sums stay in registers.
#[simd]
fn factorise<S: Simd>(simd: S, matrix: &mut Banded) {
    let Banded { size, reach, width, stride, .. } = *matrix;
    for index in 0..size {
        let (earlier, column) = matrix.values[index * stride..].split_at_mut(reach * stride);
        let mut scale = 0.0;
        for first in (0..width).step_by(LANES) {
            // This column's row lies one place higher in each later column, and those too far back miss this block.
            let rows = earlier[first * stride + reach - first..].windows(first + LANES).step_by(stride - 1);
            let (mut sum, mut other) = (load(simd, &column[first..]), splat(simd, 0.0));
            for row in rows.take(reach - first) {
                // Two sums take turns, so that neither waits for itself.
                (sum, other) = (other, load(simd, &row[first..]).mul_add(-row[0], sum));
            }
            let left = sum + other;
            if first == 0 {
                // The prior keeps every true pivot far above this; rounding may not.
                scale = left[0].max(1e-3).sqrt().recip();
            }
            (left * scale).store_slice(&mut column[first..first + LANES]);
        }
        column[0] = scale;
    }
}

/// The values that a column reaches slide through `N` registers, since memory would stall on each one's last store.
#[simd]
fn solve<S: Simd, const N: usize>(simd: S, factor: &Banded, right_side: &[f32]) -> Vec<f32> {
    let (zero, blocks) = (splat(simd, 0.0), N.min(factor.width / LANES));
    let (mut values, mut window) = (right_side.to_vec(), [zero; N]);
    for (index, column) in factor.columns() {
        values[index] = (values[index] + window[0][0]) * column[0];
        for block in 0..blocks {
            window[block] = load(simd, &column[block * LANES..]).mul_add(-values[index], window[block]);
        }
        for block in 0..N {
            window[block] = window[block].slide::<1>(if block + 1 < N { window[block + 1] } else { zero });
        }
    }
    // The newest value waits outside the window, so that the long sum need not wait for it.
    let (mut window, mut newest) = ([zero; N], 0.0);
    for (index, column) in factor.columns().rev() {
        let mut sum = zero;
        for block in (0..blocks).filter(|block| block * LANES + 2 <= factor.reach) {
            sum = load(simd, &column[block * LANES + 2..]).mul_add(window[block], sum);
        }
        for block in (0..N).rev() {
            window[block] =
                if block > 0 { window[block - 1] } else { zero + newest }.slide::<{ LANES - 1 }>(window[block]);
        }
        newest = (values[index] - sum.reduce_sum() - column[1] * newest) * column[0];
        values[index] = newest;
    }
    values
}

#[simd]
fn inverse_blocks<S: Simd>(simd: S, factor: &Banded, block: usize) -> Vec<f32> {
    let (width, reach) = (factor.width, factor.reach);
    // A ring of the inverse's rows, each from `reach` left of the diagonal, with the diagonal at `reach`.
    let (ring, stride) = ((reach + 1).next_power_of_two(), reach + width);
    let row = |index: usize| (index & (ring - 1)) * stride;
    let (mut rows, mut upper) = (vec![0.0; ring * stride], vec![0.0; width]);
    let mut blocks = vec![0.0; factor.size * block];
    for (index, column) in factor.columns().rev() {
        for (part, out) in upper.chunks_exact_mut(LANES).enumerate() {
            let (mut sum, mut other) = (splat(simd, 0.0), splat(simd, 0.0));
            for below in (1..reach + 1).rev() {
                let known = load(simd, &rows[row(index + below) + reach - below + part * LANES..]);
                (sum, other) = (other, known.mul_add(column[below], sum));
            }
            ((sum + other) * -column[0]).store_slice(out);
        }
        let mut diagonal = column[0];
        for below in 1..=reach {
            diagonal -= column[below] * upper[below];
            rows[row(index + below) + reach - below] = upper[below];
        }
        upper[0] = diagonal * column[0];
        rows[row(index) + reach..][..=reach].copy_from_slice(&upper[..=reach]);
        let within = index % block;
        for (offset, value) in upper[..block - within].iter().enumerate() {
            blocks[index * block + within + offset] = *value;
            blocks[(index + offset) * block + within] = *value;
        }
    }
    blocks
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;
    use crate::simd::vectorised;

    #[test]
    fn solutions_and_inverse_blocks_agree_with_dense_algebra() {
        for (block, frames) in [(1, 1), (3, 2), (7, 9), (8, 5), (9, 6), (11, 7), (20, 4), (MAX_PARAMETERS, 3)] {
            let (size, reach) = (block * frames, 2 * block);
            let entry = |row: usize, column: usize| match row.abs_diff(column) {
                0 => reach as f32,
                apart if apart <= reach => ((row * column + row + column) as f32).sin(),
                _ => 0.0,
            };
            let mut banded = Banded::zeros(size, reach);
            for column in 0..size {
                (column..size.min(column + reach + 1))
                    .for_each(|row| banded.column(column)[row - column] = entry(row, column));
            }
            let right_side = DVector::from_fn(size, |row, _| (row as f32).cos());
            let (solution, blocks) = vectorised!(simd => {
                banded.factorise(simd);
                (banded.solve(simd, right_side.as_slice()), banded.inverse_blocks(simd, block))
            });
            let inverse = DMatrix::from_fn(size, size, entry).try_inverse().unwrap();
            assert!((&inverse * right_side - DVector::from_vec(solution)).amax() < 1e-5);
            for (frame, values) in blocks.chunks(block * block).enumerate() {
                let expected = inverse.view((frame * block, frame * block), (block, block));
                assert!((DMatrix::from_row_slice(block, block, values) - expected).amax() < 1e-5);
            }
        }
    }
}
