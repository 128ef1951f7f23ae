//! The solver's result, in the model's own units.

use std::ops::Range;

use nalgebra::{DMatrix, DMatrixView};

use super::gauss_newton::Refined;
use super::knots;
use crate::model::{Model, PARAMETER_BOUND, SENSOR_COORDINATES, Tract};
use crate::tuning::TUNED;

/// The posterior of a run of frames.
pub(crate) struct Estimate {
    pub shapes: Vec<f32>,
    pub sd: Vec<f32>,
    /// The sum of the frames' covariances of the parameters.
    pub covariance_sum: DMatrix<f64>,
    /// The objective's value, summed over the pieces.
    pub cost: f64,
    /// Whether any cue said anything.
    pub has_evidence: bool,
}

impl Estimate {
    pub(super) fn with_capacity(tract: &Tract, frames: usize) -> Self {
        let count = tract.parameter_count();
        let (shapes, sd) =
            (Vec::with_capacity(frames * count), Vec::with_capacity(frames * (count + SENSOR_COORDINATES)));
        Self { shapes, sd, covariance_sum: DMatrix::zeros(count, count), cost: 0.0, has_evidence: false }
    }

    /// The `kept` frames of a whitened posterior, in the model's own units.
    pub(super) fn new(tract: &Tract, refined: &Refined, kept: Range<usize>) -> Self {
        let Refined { trajectory: whitened, covariances, cost } = refined;
        let (count, model) = (tract.parameter_count(), tract.model());
        let mut shapes = tract.coloured(&whitened[kept.start * count..kept.end * count]);
        shapes.iter_mut().for_each(|value| *value = value.clamp(-PARAMETER_BOUND, PARAMETER_BOUND));

        // A quantity with loadings a has variance aᵀCa, which for all frames at once is one matrix product.
        let colouring = DMatrix::from_fn(count, count, |row, column| tract.colouring[row].loadings[column]);
        let sensors: Vec<_> = model.sensor_coordinates().collect();
        let loadings =
            DMatrix::from_fn(count + SENSOR_COORDINATES, count, |row, column| match row.checked_sub(count) {
                Some(sensor) => sensors[sensor].loadings[column],
                None => f32::from(row == column),
            }) * &colouring;
        let products = DMatrix::from_fn(loadings.nrows(), count * count, |row, pair| {
            loadings[(row, pair / count)] * loadings[(row, pair % count)]
        });
        let covariances =
            DMatrixView::from_slice(&covariances[kept.start * count * count..], count * count, kept.len());
        let mut sd: Vec<f32> = (products * covariances).data.into();
        let unexplained: Vec<f32> =
            std::iter::repeat_n(0.0, count).chain(model.prior.sensor_sd_mm.map(|sd| sd * sd)).collect();
        for frame in sd.chunks_mut(unexplained.len()) {
            frame
                .iter_mut()
                .zip(&unexplained)
                .for_each(|(variance, more)| *variance = (variance.max(0.0) + more).sqrt());
        }
        let whitened_sum = DMatrix::from_column_slice(count, count, covariances.column_sum().as_slice());
        Self {
            shapes,
            sd,
            covariance_sum: (&colouring * whitened_sum * colouring.transpose()).cast(),
            cost: *cost,
            has_evidence: true,
        }
    }

    /// Some frames, from an estimate of every second one.
    pub(super) fn between_knots(self, frames: Range<usize>) -> Self {
        let count = self.covariance_sum.nrows();
        let mut shapes = knots::fill(&self.shapes, count, frames.clone(), 1.0 / 16.0);
        shapes.iter_mut().for_each(|value| *value = value.clamp(-PARAMETER_BOUND, PARAMETER_BOUND));
        let covariance_sum = self.covariance_sum * (frames.len() * count) as f64 / self.shapes.len() as f64;
        Self { shapes, sd: knots::fill(&self.sd, count + SENSOR_COORDINATES, frames, 0.0), covariance_sum, ..self }
    }

    /// Mixes a share of the prior's variance back in, so that the bands hold on speakers left out of the fit. `doubt`
    /// gives how far a frame is speech, without which its bands are the prior's, and the share that its flaws add.
    pub fn allow_for_shared_errors(&mut self, model: &Model, doubt: impl Fn(usize) -> (f32, f32)) {
        let prior = &model.prior;
        let parameters = prior.covariance.iter().enumerate().map(|(index, row)| row[index]);
        let sensors = model
            .sensor_coordinates()
            .zip(prior.sensor_sd_mm)
            .map(|(linear, sd_mm)| prior.sd(linear).powi(2) + sd_mm * sd_mm);
        let variances: Vec<f32> = parameters.chain(sensors).collect();
        for (frame, deviations) in self.sd.chunks_mut(variances.len()).enumerate() {
            let (speaking, added) = doubt(frame);
            let kept = speaking * (1.0 - TUNED.shared_error_share);
            for (sd, variance) in deviations.iter_mut().zip(&variances) {
                *sd = (kept * *sd * *sd + (1.0 - kept + added) * variance).sqrt();
            }
        }
    }

    /// Appends a piece that starts at frame `first`, cross-fading where it overlaps.
    pub(super) fn join(&mut self, first: usize, piece: Self) {
        let count = self.covariance_sum.nrows();
        for (whole, part, width) in
            [(&mut self.shapes, piece.shapes, count), (&mut self.sd, piece.sd, count + SENSOR_COORDINATES)]
        {
            let overlap = &mut whole[first * width..];
            let (shared, frames) = (overlap.len(), overlap.len() / width);
            for (index, (old, new)) in overlap.iter_mut().zip(&part).enumerate() {
                *old += (new - *old) * ((index / width) as f32 + 0.5) / frames as f32;
            }
            whole.extend_from_slice(&part[shared..]);
        }
        self.covariance_sum += piece.covariance_sum;
        self.cost += piece.cost;
        self.has_evidence |= piece.has_evidence;
    }
}
