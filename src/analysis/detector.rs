//! The speech detector: a small network that hears whether each frame is speech, and what is wrong with it.
//!
//! Its input has no absolute level, so a quiet voice is found as a loud one is.

use std::sync::LazyLock;

use fearless_simd::prelude::*;

use super::pieces::{PADDING, Piece};
use super::spectrum::{Spectra, TEXTURES};
use super::{Frame, MEL_BANDS, MelFrame, NEPERS_A_DB, widen};
use crate::flaws::{FLAWS, Flaws};
use crate::network::{Network, StoredNetwork, columns};

/// A frame's spectral shape, four measures of its level and its textures.
pub(crate) const FEATURES: usize = MEL_BANDS + 4 + TEXTURES;
/// The network takes 40 ms at a time. It gives the logit of speech for each of those frames, and then of each flaw.
pub(crate) const FRAMES_A_COLUMN: usize = 4;
pub(crate) const OUTPUTS: usize = FRAMES_A_COLUMN + FLAWS.len();
/// Levels are measured from the highest within this many frames.
const NEARBY_FRAMES: usize = 20;
/// In nepers of power, 61 dB. Nothing is heard further below the level that it is measured from.
const DEEPEST: f32 = -14.0;

pub(crate) type Features = [f32; FEATURES];

static NETWORK: LazyLock<Network> = LazyLock::new(|| {
    let stored = postcard::from_bytes::<StoredNetwork>(include_bytes!("../../models/detector.bin")).ok();
    stored.and_then(|stored| stored.try_into().ok()).expect("the built-in detector is valid")
});

/// The log power of a sine with the range of the samples around each frame.
#[inline(always)]
fn peaks(piece: &Piece) -> Vec<f32> {
    let range = |samples: &[f32]| {
        let (mut low, mut high) = ([f32::MAX; 16], [f32::MIN; 16]);
        for block in samples.as_chunks::<16>().0 {
            for (lane, sample) in block.iter().enumerate() {
                low[lane] = if *sample < low[lane] { *sample } else { low[lane] };
                high[lane] = if *sample > high[lane] { *sample } else { high[lane] };
            }
        }
        high.into_iter().fold(f32::MIN, f32::max) - low.into_iter().fold(f32::MAX, f32::min)
    };
    let around = |frame: usize| &piece.samples[PADDING + frame * piece.hop - piece.hop..][..2 * piece.hop];
    (0..piece.frames).map(|frame| (range(around(frame)).powi(2) / 8.0 + 1e-20).ln()).collect()
}

/// The highest of the values near each.
fn highest_nearby(values: &[f32]) -> Vec<f32> {
    let near = |at: usize| &values[at.saturating_sub(NEARBY_FRAMES)..(at + NEARBY_FRAMES + 1).min(values.len())];
    (0..values.len()).map(|at| near(at).iter().copied().fold(f32::MIN, f32::max)).collect()
}

/// The network's input for each frame of a piece whose frames are 10 ms apart. Each value is of the order of one.
#[inline(always)]
pub(super) fn features<S: Simd>(
    piece: &Piece,
    spectra: &Spectra<S>,
    frames: &[Frame],
    spectrum: &[MelFrame],
) -> Vec<Features> {
    let levels: Vec<f32> = frames.iter().map(|frame| frame.level_db * NEPERS_A_DB).collect();
    let (peaks, textures) = (peaks(piece), spectra.textures());
    let (loudest, highest) = (highest_nearby(&levels), highest_nearby(&peaks));
    let row = |frame: usize| {
        let (mut row, level) = ([0.0; FEATURES], levels[frame]);
        let below = |value: f32, from: f32| (value - from).max(DEEPEST) / 3.0;
        row.iter_mut().zip(widen(&spectrum[frame])).for_each(|(out, band)| *out = below(band, level) + 2.0);
        row[MEL_BANDS..][..4].copy_from_slice(&[
            below(level, loudest[frame]) + 1.0,
            (level - levels[frame.saturating_sub(1)]).clamp(-4.0, 4.0),
            (peaks[frame] - level).clamp(-4.0, 4.0) - 1.0,
            (peaks[frame] - highest[frame]).max(-2.0) + 1.0,
        ]);
        row[MEL_BANDS + 4..].copy_from_slice(&textures[frame]);
        row
    };
    (0..piece.frames).map(row).collect()
}

/// Each frame's log odds of being speech, and its flaws.
pub(super) fn listen(features: &[Features]) -> Vec<(f32, Flaws)> {
    let (reach, length) =
        ((NETWORK.reach() * FRAMES_A_COLUMN) as isize, features.len().next_multiple_of(FRAMES_A_COLUMN));
    let output = NETWORK
        .run(&columns(-reach..length as isize + reach, features.len(), FRAMES_A_COLUMN, |frame| features[frame]));
    let frames = output.as_slice().chunks(OUTPUTS).flat_map(|column| {
        let flaws = Flaws::new(std::array::from_fn(|flaw| 1.0 / (1.0 + (-column[FRAMES_A_COLUMN + flaw]).exp())));
        column[..FRAMES_A_COLUMN].iter().map(move |log_odds| (*log_odds, flaws))
    });
    frames.take(features.len()).collect()
}
