//! What a network's outputs stand for.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A movement that the network estimates.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Channel {
    pub name: String,
    /// The output's unit.
    pub scale_mm: f32,
    /// Its zero, if the map is one speaker's own; otherwise that is the resting posture.
    pub centre_mm: Option<f32>,
}

impl Channel {
    pub fn all<const N: usize>(names: [&str; N], scale_mm: [f32; N], centre_mm: Option<[f32; N]>) -> Vec<Self> {
        let channel = |(index, name): (usize, &str)| Self {
            name: name.into(),
            scale_mm: scale_mm[index],
            centre_mm: centre_mm.map(|centre_mm| centre_mm[index]),
        };
        names.into_iter().enumerate().map(channel).collect()
    }
}

/// What the network's rows stand for: each channel's mean, each one's log variance, and then the logits of the
/// gestures, of which one holds at a time, and of the features, which are independent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outputs {
    pub channels: Vec<Channel>,
    pub gestures: Vec<String>,
    pub features: Vec<String>,
}

impl Outputs {
    /// The rows that hold logits.
    pub fn classes(&self) -> Range<usize> {
        2 * self.channels.len()..self.rows()
    }

    pub fn rows(&self) -> usize {
        2 * self.channels.len() + self.gestures.len() + self.features.len()
    }

    pub fn class_names(&self) -> impl Iterator<Item = &String> {
        self.gestures.iter().chain(&self.features)
    }

    /// Turns one column's logits into probabilities.
    pub fn to_probabilities(&self, logits: &mut [f32]) {
        let (gestures, features) = logits.split_at_mut(self.gestures.len());
        let largest = gestures.iter().copied().fold(f32::MIN, f32::max);
        gestures.iter_mut().for_each(|logit| *logit = (*logit - largest).exp());
        let total: f32 = gestures.iter().sum();
        gestures.iter_mut().for_each(|odds| *odds /= total);
        features.iter_mut().for_each(|logit| *logit = 1.0 / (1.0 + (-*logit).exp()));
    }
}
