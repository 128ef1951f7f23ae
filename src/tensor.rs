//! Matrix products on rten's kernels, for the networks and the encoder. Here a matrix has a row for each step in time.

use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::{Matrix, MatrixLayout};

/// A view whose rows start `stride` values apart. Where they overlap, a product with it is a convolution.
pub(crate) fn strided(values: &[f32], shape: [usize; 2], stride: usize) -> Matrix<'_> {
    Matrix::from_slice_with_strides(shape, values, [stride, 1]).expect("the values hold every row")
}

/// All of some values, as rows of one width.
pub(crate) fn rows(values: &[f32], width: usize) -> Matrix<'_> {
    strided(values, [values.len() / width, width], width)
}

fn multiply(out: &mut [f32], left: Matrix, right: GemmInputB<f32>, options: GemmOptions<f32, f32, f32>) {
    GemmExecutor::new().gemm(out, GemmInputA::Unpacked(left), right, options).expect("the shapes agree");
}

/// Adds a product to `sums`.
pub(crate) fn add_product(sums: &mut [f32], left: Matrix, right: Matrix) {
    multiply(sums, left, GemmInputB::Unpacked(right), GemmOptions { beta: 1.0, ..Default::default() });
}

pub(crate) fn product(left: Matrix, right: Matrix) -> Vec<f32> {
    let mut sums = vec![0.0; left.rows() * right.cols()];
    multiply(&mut sums, left, GemmInputB::Unpacked(right), GemmOptions::default());
    sums
}

/// Weights and biases that never change, laid out once for the processor.
pub(crate) struct Dense {
    weights: PackedBMatrix<f32>,
    biases: Option<Vec<f32>>,
}

impl Dense {
    /// `weights` has a row for each output, as PyTorch stores it.
    pub fn new(weights: Matrix, biases: Option<Vec<f32>>) -> Self {
        Self { weights: GemmExecutor::<f32>::new().prepack_b(weights.transposed()), biases }
    }

    pub fn apply(&self, input: Matrix) -> Vec<f32> {
        let mut sums = vec![0.0; input.rows() * self.weights.cols()];
        let options = GemmOptions { bias: self.biases.as_deref().map(BiasVector::Row), ..Default::default() };
        multiply(&mut sums, input, GemmInputB::Packed(&self.weights), options);
        sums
    }
}
