//! The networks' inputs: the spectrum for the small one, and the encoder's features for the head.

use std::ops::Range;

use nalgebra::DMatrix;

use crate::analysis::{Bands, MEL_BANDS, MelFrame, mel_band, widen};
use crate::encoder::{Features, Hidden, WIDTH};

/// The network takes two frames at a time, since articulators are slower than 25 Hz.
pub(crate) const FRAMES_A_COLUMN: usize = 2;
/// A recording worth this many vowels has half of its own mean spectrum removed, and half of the typical one.
const HALF_TRUST_VOWELS: f32 = 3.0;
/// A band further below its mean, in nepers of power (30 dB), is only noise.
const DEEPEST: f32 = -7.0;

/// How far a recording that is worth so many vowels is measured against its own mean.
pub(crate) fn own_share(vowels: f32) -> f32 {
    vowels.powi(2) / (vowels.powi(2) + HALF_TRUST_VOWELS.powi(2))
}

/// What is subtracted from the encoder's features, to take the speaker and the channel out of them.
pub(crate) fn hidden_offset(mean: &Features, vowels: f32, typical: &[f32]) -> Features {
    std::array::from_fn(|index| typical[index] + own_share(vowels) * (mean[index] - typical[index]))
}

/// The head's input for some frames, less each one's `offset`. Beyond the ends the edge frames repeat.
pub(crate) fn hidden_columns<'a>(
    hidden: &[Hidden],
    frames: Range<isize>,
    offset: impl Fn(usize) -> &'a Features,
) -> DMatrix<f32> {
    let column = |first: isize| -> Features {
        let [first, second] = [first, first + 1].map(|frame| frame.clamp(0, hidden.len() as isize - 1) as usize);
        let (features, offset) = (hidden[first].towards(&hidden[second], 0.5), offset(first));
        std::array::from_fn(|index| features[index] - offset[index])
    };
    let columns: Vec<Features> = frames.step_by(FRAMES_A_COLUMN).map(column).collect();
    DMatrix::from_vec(WIDTH, columns.len(), columns.into_flattened())
}

/// Takes the speaker's size, the gain and the channel out of a spectrum.
#[derive(Debug, Clone)]
pub(crate) struct Normaliser {
    /// For each band of a man's spectrum, the speaker's band below it and the share of the next.
    warp: [(usize, f32); MEL_BANDS],
    /// What is subtracted after the warp.
    pub offset: Bands,
}

impl Normaliser {
    /// `log_scale` is how far the speaker's log formants lie above a man's. One vowel's mean spectrum is that
    /// vowel, not the channel, so a recording worth few `vowels` is measured against the `typical` spectrum.
    pub fn new(mean_spectrum: &Bands, vowels: f32, log_scale: f32, typical: &[f32]) -> Self {
        let warp = std::array::from_fn(|band| {
            let own = mel_band(crate::analysis::mel_centre_hz(band as f32) * log_scale.exp())
                .clamp(0.0, MEL_BANDS as f32 - 1.001);
            (own as usize, own.fract())
        });
        let mut normaliser = Self { warp, offset: [0.0; MEL_BANDS] };
        let own = normaliser.warped(mean_spectrum);
        // The gain is judged on the bands that even a telephone passes.
        let gain = (4..28).map(|band| own[band] - typical[band]).sum::<f32>() / 24.0;
        let trust = own_share(vowels);
        normaliser.offset = std::array::from_fn(|band| trust * own[band] + (1.0 - trust) * (typical[band] + gain));
        normaliser
    }

    fn warped(&self, bands: &Bands) -> Bands {
        self.warp.map(|(below, share)| bands[below] + share * (bands[below + 1] - bands[below]))
    }

    /// One frame of the network's input.
    pub fn normalised(&self, frame: &MelFrame) -> Bands {
        let bands = self.warped(&widen(frame));
        std::array::from_fn(|band| (bands[band] - self.offset[band]).max(DEEPEST) / 3.0)
    }
}
