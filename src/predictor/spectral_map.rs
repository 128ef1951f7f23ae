//! The built-in predictor: a small network that hears the spectrum, and a head that hears the encoder where that runs.

use std::ops::Range;
use std::sync::LazyLock;

use super::{Context, Prediction, Predictor, Regressor};
use crate::Result;
use crate::tuning::TUNED;

/// The spectral cue's trained networks, with the names and scales of their outputs.
#[derive(Debug, Clone, PartialEq)]
pub struct SpectralMap {
    pub(crate) small: Regressor,
    /// Without one, the built-in head serves.
    pub(crate) head: Option<Regressor>,
    /// That of the file that it came from, if it did.
    pub(crate) stored_checksum: Option<u32>,
}

impl SpectralMap {
    /// The map that ships with the engine; see `docs/spectral-cue.md`.
    pub fn built_in() -> &'static Self {
        static BUILT_IN: LazyLock<SpectralMap> = LazyLock::new(|| {
            SpectralMap::from_bytes(include_bytes!("../../models/spectrum.cue")).expect("the built-in cue is valid")
        });
        &BUILT_IN
    }

    pub(crate) fn new(small: Regressor, head: Option<Regressor>) -> Self {
        Self { small, head, stored_checksum: None }
    }

    /// The head that hears the encoder.
    pub(crate) fn head(&self) -> &Regressor {
        self.head.as_ref().or_else(|| Self::built_in().head.as_ref()).expect("the built-in cue has a head")
    }

    /// Whether its head was fitted to one speaker.
    pub(crate) fn has_own_head(&self) -> bool {
        self.head.as_ref().is_some_and(Regressor::is_own)
    }
}

impl Predictor for SpectralMap {
    /// The two networks err alike, so they are averaged, and do not count as two witnesses.
    fn predict(&self, context: &Context, frames: Range<usize>) -> Result<Prediction> {
        let mut prediction = self.small.predict(context, frames.clone());
        if context.utterance.tracks.hidden.is_empty() {
            return Ok(prediction);
        }
        let weight = |regressor: &Regressor| if regressor.is_own() { TUNED.own_network_odds } else { 1.0 };
        let channel_odds = TUNED.head_odds * weight(self.head()) / weight(&self.small);
        for (name, values) in self.head().predict(context, frames) {
            let odds = if name.ends_with("_mm") { channel_odds } else { TUNED.head_class_odds };
            let mixed = prediction.entry(name).or_insert_with(|| values.clone());
            mixed.iter_mut().zip(values).for_each(|(small, head)| *small += (head - *small) * odds / (1.0 + odds));
        }
        Ok(prediction)
    }
}
