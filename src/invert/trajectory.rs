//! The result of an inversion.

use crate::model::{SENSOR_COORDINATES, Sensors};
use crate::speaker::Speaker;
use crate::statistics::median;
use crate::{Note, Utterance};

/// A shape for each frame of an utterance, or for each token, with its uncertainty.
#[derive(Debug, Clone)]
pub struct Trajectory {
    pub(crate) speaker: Speaker,
    pub(super) shapes: Vec<f32>,
    /// For each frame, the parameters' standard deviations and then the sensors'.
    pub(super) sd: Vec<f32>,
    pub(crate) bridged: Vec<bool>,
    pub(crate) notes: Vec<Note>,
    /// The evidence that it comes from, in words.
    pub(crate) cues: Vec<&'static str>,
}

impl Trajectory {
    /// Takes another speaker's shapes for the frames of `whole` in which they have the floor. `part` is their utterance.
    pub(crate) fn take_turns(&mut self, whole: &Utterance, part: &Utterance, theirs: &Self) {
        let count = self.speaker.tract.parameter_count();
        self.shapes.resize(whole.tracks.frames.len() * count, 0.0);
        self.sd.resize(whole.tracks.frames.len() * (count + SENSOR_COORDINATES), 0.0);
        self.bridged.resize(whole.tracks.frames.len(), true);
        for from in (0..theirs.frame_count()).filter(|frame| part.is_own_turn(part.tracks.time_s(*frame))) {
            let to = whole.tracks.position(part.tracks.time_s(from)).round() as usize;
            for (own, other, width) in
                [(&mut self.shapes, &theirs.shapes, count), (&mut self.sd, &theirs.sd, count + SENSOR_COORDINATES)]
            {
                own[to * width..][..width].copy_from_slice(&other[from * width..][..width]);
            }
            self.bridged[to] = theirs.bridged[from];
        }
    }

    /// The speaker, whose tract the shapes belong to.
    pub fn speaker(&self) -> &Speaker {
        &self.speaker
    }

    /// How many frames or tokens it has.
    pub fn frame_count(&self) -> usize {
        self.bridged.len()
    }

    /// Each frame's parameters, one frame after another.
    pub fn shapes(&self) -> &[f32] {
        &self.shapes
    }

    /// One frame's parameters; none past the end.
    pub fn shape(&self, frame: usize) -> &[f32] {
        self.shapes.chunks(self.speaker.tract.parameter_count()).nth(frame).unwrap_or_default()
    }

    /// The parameters of some frames, one after another.
    pub(crate) fn shapes_at(&self, frames: &[usize]) -> Vec<f32> {
        frames.iter().flat_map(|frame| self.shape(*frame)).copied().collect()
    }

    /// One frame's sensor coordinates; NaN past the end.
    pub fn sensors_mm(&self, frame: usize) -> Sensors {
        self.speaker.tract.sensors_mm(self.shape(frame)).pop().unwrap_or([f32::NAN; SENSOR_COORDINATES])
    }

    /// Every frame's sensor coordinates.
    pub fn all_sensors_mm(&self) -> Vec<Sensors> {
        self.speaker.tract.sensors_mm(&self.shapes)
    }

    /// Whether each frame comes from its neighbours, the prior and the other cues more than from formants of its own.
    pub fn bridged(&self) -> &[bool] {
        &self.bridged
    }

    /// What the user should hear about the inversion, beyond the [utterance's notes](Utterance::notes).
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// The median distance of the shapes' F1 to F3 from the measured ones, over the frames that are not bridged.
    pub fn formant_residual_percent(&self, utterance: &Utterance) -> [f32; 3] {
        let fitted = self.speaker.tract.formants(&self.shapes);
        let pairs = fitted.iter().zip(&utterance.tracks.frames).zip(&self.bridged).filter(|(_, bridged)| !**bridged);
        std::array::from_fn(|formant| {
            let misses = pairs
                .clone()
                .map(|((fit, frame), _)| 100.0 * (fit.frequency_hz[formant] / frame.formant_hz[formant] - 1.0).abs());
            median(misses).unwrap_or(f32::NAN)
        })
    }

    /// The standard deviations of one frame's parameters, and of its sensor coordinates in millimetres; none past the
    /// end.
    pub fn sd(&self, frame: usize) -> (&[f32], &[f32]) {
        let count = self.speaker.tract.parameter_count();
        self.sd.chunks(count + SENSOR_COORDINATES).nth(frame).map(|sd| sd.split_at(count)).unwrap_or_default()
    }
}
