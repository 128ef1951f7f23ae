//! Gradient descent on one of the spectral cue's networks.

use nalgebra::DMatrix;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::examples::{Batch, Span};
use crate::model::CHANNELS;
use crate::network::{Network, Optimiser};
use crate::predictor::{Outputs, Regressor};

// Our own choices.
const STRETCHES_A_SHARD: usize = 6;
/// A miss beyond this many standard deviations pulls no harder: sensors come loose.
const LARGEST_PULL: f32 = 2.0;
/// How much the gestures and each feature count, against one channel.
const GESTURES_WEIGHT: f32 = 4.0;
const FEATURE_WEIGHT: f32 = 0.7;

/// Scales the gestures' probabilities to the total of their known targets. Rounded or partial targets do not add up to
/// one, and would otherwise push every gesture's score the same way without end, until the network diverged.
fn match_totals(probabilities: &mut [f32], targets: &[f32]) {
    let known = probabilities.iter().zip(targets).filter(|(_, target)| target.is_finite());
    let (own, wanted) =
        known.fold((1e-20, 0.0), |(own, wanted), (probability, target)| (own + probability, wanted + target));
    probabilities.iter_mut().for_each(|probability| *probability = *probability / own * wanted);
}

/// Squared error for the means; for the log variances, the Gaussian likelihood with the means held still; cross-entropy
/// for the classes.
fn loss_gradient(batch: &Batch, outputs: &Outputs, output: &DMatrix<f32>) -> DMatrix<f32> {
    let mut gradient = DMatrix::zeros(output.nrows(), output.ncols());
    for (column, channel, weight, miss) in batch.misses(output) {
        let innovation = miss * miss * (-output[(CHANNELS.len() + channel, column)]).exp();
        gradient[(channel, column)] = weight * miss.clamp(-LARGEST_PULL, LARGEST_PULL);
        gradient[(CHANNELS.len() + channel, column)] = weight * 0.05 * (1.0 - innovation).max(-10.0);
    }
    let (rows, mut probabilities) = (outputs.classes(), vec![0.0; outputs.classes().len()]);
    let columns = gradient.as_mut_slice().chunks_mut(rows.end).zip(output.as_slice().chunks(rows.end));
    for ((gradient, output), (weight, targets)) in columns.zip(batch.classes(output)) {
        probabilities.copy_from_slice(&output[rows.clone()]);
        outputs.to_probabilities(&mut probabilities);
        match_totals(&mut probabilities[..outputs.gestures.len()], targets);
        for (class, (probability, target)) in
            probabilities.iter().zip(targets).enumerate().filter(|(_, (_, target))| target.is_finite())
        {
            let worth = if class < outputs.gestures.len() { GESTURES_WEIGHT } else { FEATURE_WEIGHT };
            gradient[rows.start + class] = weight * worth * (probability - target);
        }
    }
    gradient
}

pub(super) struct TrainingRun<'a> {
    pub spans: &'a [Span<'a>],
    pub optimiser: Optimiser,
    /// Scales how far each stretch's speaker and channel are changed.
    pub variety: f32,
    pub seed: u64,
}

impl TrainingRun<'_> {
    pub fn train(self, start: Regressor, each_step: impl Fn()) -> Regressor {
        let ends: Vec<usize> = self
            .spans
            .iter()
            .scan(0, |end, span| Some(*end + span.frames.len()).inspect(|next| *end = *next))
            .collect();
        let shard = |network: &Network, random: &mut ChaCha8Rng| {
            let mut batch = Batch::default();
            for _ in 0..STRETCHES_A_SHARD {
                let frame = random.random_range(0..ends[ends.len() - 1]);
                let span = &self.spans[ends.partition_point(|end| *end <= frame)];
                batch.push_random(span, &start, self.variety, random);
            }
            network.gradient(batch.features(), |output| loss_gradient(&batch, &start.outputs, output))
        };
        let mut network = start.network.clone();
        network.train(self.optimiser, self.seed, shard, each_step);
        Regressor { network, ..start }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn targets_that_do_not_add_up_to_one_push_the_gestures_no_common_way() {
        for targets in [[0.9, 0.07, 0.0], [0.2, f32::NAN, 0.3]] {
            let mut probabilities = [0.5, 0.3, 0.2];
            super::match_totals(&mut probabilities, &targets);
            let push: f32 =
                probabilities.iter().zip(targets).map(|(p, target)| p - target).filter(|miss| miss.is_finite()).sum();
            assert!(push.abs() < 1e-6 && probabilities[0] > 2.0 * probabilities[2]);
        }
    }
}
