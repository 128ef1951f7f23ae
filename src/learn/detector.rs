//! Training the speech detector, on the scenes that `training/scenes.py` writes.

use std::path::Path;

use half::f16;
use nalgebra::DMatrix;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::examples::colouring;
use crate::Result;
use crate::analysis::detector::{FEATURES, FRAMES_A_COLUMN, OUTPUTS};
use crate::analysis::detector_features;
use crate::audio::Stream;
use crate::flaws::FLAWS;
use crate::formats::table::Table;
use crate::network::{Layer, Network, Optimiser, StoredNetwork};

// Our own choices. The network hears 0.48 s on either side.
const WIDTH: usize = 96;
const DILATIONS: [usize; 4] = [1, 2, 4, 5];
const RATE: f32 = 3e-3;
const STRETCH_COLUMNS: usize = 60;
const STRETCHES_A_SHARD: usize = 16;
/// How much each flaw counts, against one frame's being speech.
const FLAW_WEIGHT: f32 = 1.5;

/// A recording's frames, with each one's truth: whether it is speech, and its flaws. NaN is unknown.
pub(crate) struct Scene(Vec<([f16; FEATURES], [f32; 1 + FLAWS.len()])>);

impl Scene {
    /// Reads a recording and the table beside it, which has a row for each frame.
    pub fn read(audio: &Path) -> Result<Self> {
        let table = Table::read(&audio.with_extension("csv"))?;
        let names = ["speech"].into_iter().chain(FLAWS.map(|(_, name)| name));
        let columns = names.map(|name| table.numbers(name)).collect::<Result<Vec<_>>>()?;
        let truth = (0..table.len()).map(|row| std::array::from_fn(|column| columns[column][row] as f32));
        let features = detector_features(&mut Stream::open(audio, None)?)?;
        Ok(Self(features.into_iter().map(|row| row.map(f16::from_f32)).zip(truth).collect()))
    }

    /// Adds a random stretch, through a random microphone, and each of its columns' targets.
    fn push_random(&self, reach: usize, (values, targets): &mut (Vec<f32>, Vec<f32>), random: &mut ChaCha8Rng) {
        let frames = self.0.len();
        let length = frames.min(STRETCH_COLUMNS * FRAMES_A_COLUMN);
        let start = random.random_range(0..frames + length / 2).saturating_sub(3 * length / 4).min(frames - length);
        let (columns, first) =
            (length.div_ceil(FRAMES_A_COLUMN) + 2 * reach, start as isize - (reach * FRAMES_A_COLUMN) as isize);
        let colouring = colouring(1.0, random);
        let row = |frame: usize| {
            let mut row = self.0[frame].0.map(f16::to_f32);
            row.iter_mut().zip(colouring).for_each(|(band, gain)| *band += gain / 3.0);
            row
        };
        let rows = first..first + (columns * FRAMES_A_COLUMN) as isize;
        values.extend_from_slice(crate::network::columns(rows, frames, FRAMES_A_COLUMN, row).as_slice());
        let truth = |frame: isize, column: usize| match (start..start + length).contains(&(frame as usize)) {
            true => self.0[frame as usize].1[column],
            false => f32::NAN,
        };
        for frame in (first..).step_by(FRAMES_A_COLUMN).take(columns) {
            targets.extend((frame..).take(FRAMES_A_COLUMN).map(|frame| truth(frame, 0)));
            targets.extend((1..=FLAWS.len()).map(|flaw| truth(frame + 1, flaw)));
        }
    }
}

/// The contents of `models/detector.bin`.
pub(crate) fn train(scenes: &[Scene], steps: usize, seed: u64, each_step: impl Fn()) -> Vec<u8> {
    let mut network = Network::new(Layer::stack([FRAMES_A_COLUMN * FEATURES, WIDTH, OUTPUTS], 1, &DILATIONS), seed);
    let shard = |network: &Network, random: &mut ChaCha8Rng| {
        let mut batch = Default::default();
        for _ in 0..STRETCHES_A_SHARD {
            scenes[random.random_range(0..scenes.len())].push_random(network.reach(), &mut batch, random);
        }
        let (values, targets) = batch;
        // The gradient of the cross-entropy.
        network.gradient(DMatrix::from_vec(FRAMES_A_COLUMN * FEATURES, targets.len() / OUTPUTS, values), |output| {
            output.map_with_location(|row, column, logit| {
                let miss = 1.0 / (1.0 + (-logit).exp()) - targets[(network.reach() + column) * OUTPUTS + row];
                if miss.is_nan() {
                    0.0
                } else if row < FRAMES_A_COLUMN {
                    miss
                } else {
                    FLAW_WEIGHT * miss
                }
            })
        })
    };
    network.train(Optimiser::muon(&network, RATE, steps), seed, shard, each_step);
    postcard::to_stdvec(&StoredNetwork::from(&network)).expect("a network is plain data")
}
