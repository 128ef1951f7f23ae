//! What a cue says about each frame's shape.

use std::ops::Range;

use crate::acoustics::FORMANTS;
use crate::model::{Gesture, Linear, Model, Region, Tract};
use crate::simd::LANES;
use crate::tuning::TUNED;

/// No sound target or precision comes near this, and beyond it single precision would overflow.
const LARGEST: f32 = 1e4;

/// A property of a shape that evidence can be about.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Observable {
    /// The logarithm of a formant in hertz: 0 for F1, up to 3 for F4.
    LogFormant(usize),
    /// The narrowest gap in millimetres from one region to another. It goes negative where the parts press together.
    NarrowestMm {
        /// The first region.
        back: Region,
        /// The last.
        front: Region,
        /// Whether the gap between the lips counts too.
        lips: bool,
    },
    /// A sensor coordinate, a lip measure or a parameter, as the [model](Evidence::model) has it.
    Linear(Linear),
}

impl Observable {
    /// The narrowest gap from one region to another.
    pub fn gap(back: Region, front: Region) -> Self {
        Self::NarrowestMm { back, front, lips: false }
    }
}

/// How a miss is punished.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Loss {
    /// Gaussian.
    Square,
    /// The Cauchy loss, for a measurement that is sometimes plain wrong: misses beyond this size count ever less.
    Cauchy(f32),
    /// Only a value above the target.
    Ceiling,
    /// Only a value below the target.
    Floor,
}

/// A range for one observable in each frame of a piece. Its vectors are padded to whole lanes.
#[derive(Debug, Clone)]
pub(crate) struct Term {
    pub observable: Observable,
    /// The size of the Cauchy loss; none for the square.
    pub cauchy: Option<f32>,
    pub low: Vec<f32>,
    pub high: Vec<f32>,
    /// One over the variance; zero where the term says nothing.
    pub precision: Vec<f32>,
}

impl Term {
    /// Two Gaussians about one observable are one Gaussian, and cost the solver half as much.
    fn absorb(&mut self, other: &Self) -> bool {
        let is_gaussian = |term: &Self| term.cauchy.is_none() && term.low == term.high;
        if !(self.observable == other.observable && is_gaussian(self) && is_gaussian(other)) {
            return false;
        }
        for ((target, precision), (other, more)) in
            (self.low.iter_mut().zip(&mut self.precision)).zip(other.low.iter().zip(&other.precision))
        {
            *precision += more;
            *target += (other - *target) * more / precision.max(f32::MIN_POSITIVE);
        }
        self.high.copy_from_slice(&self.low);
        true
    }
}

/// Everything known about the frames of one piece of an utterance.
#[derive(Debug)]
pub struct Evidence<'a> {
    pub(crate) tract: &'a Tract,
    /// The piece's place in the utterance.
    pub(crate) frames: Range<usize>,
    pub(crate) terms: Vec<Term>,
    /// The support for each gesture in each frame.
    pub(crate) gestures: Vec<(Gesture, Vec<f32>)>,
    /// The support for all of them together.
    total_support: Vec<f32>,
    formant_weight: Vec<f32>,
    /// The probability, in each frame, that lips which make no consonant are not rounded either.
    pub(crate) unrounded: Vec<f32>,
}

impl<'a> Evidence<'a> {
    pub(crate) fn new(tract: &'a Tract, frames: Range<usize>) -> Self {
        let (total_support, formant_weight) = (vec![0.0; frames.len()], vec![1.0; frames.len()]);
        Self {
            tract,
            unrounded: vec![0.0; frames.len()],
            frames,
            terms: Vec::new(),
            gestures: Vec::new(),
            total_support,
            formant_weight,
        }
    }

    /// The model at the speaker's size.
    pub fn model(&self) -> &'a Model {
        self.tract.model()
    }

    /// The piece's frames, counted from the start of the utterance.
    pub fn frames(&self) -> Range<usize> {
        self.frames.clone()
    }

    /// Adds a term. `at` gives a frame's target and its precision, which is one over the variance. A NaN in
    /// either says nothing, and nor does an observable that the model lacks.
    pub fn add(&mut self, observable: Observable, loss: Loss, at: impl Fn(usize) -> (f32, f32)) {
        let is_usable = match &observable {
            Observable::LogFormant(formant) => *formant < FORMANTS,
            Observable::NarrowestMm { .. } => true,
            Observable::Linear(linear) => linear.loadings.iter().chain([&linear.mean]).all(|term| term.abs() < LARGEST),
        };
        if !is_usable || matches!(loss, Loss::Cauchy(size) if !(1e-3..LARGEST).contains(&size)) {
            return;
        }
        self.add_range(observable, if let Loss::Cauchy(size) = loss { Some(size) } else { None }, |frame| {
            let (target, precision) = at(frame);
            let range = match loss {
                Loss::Square | Loss::Cauchy(_) => [target; 2],
                Loss::Ceiling => [f32::MIN, target],
                Loss::Floor => [target, f32::MAX],
            };
            (range, if target.abs() < LARGEST { precision } else { 0.0 })
        });
    }

    /// Adds a term that punishes only what lies outside a range.
    pub(crate) fn add_range(
        &mut self,
        observable: Observable,
        cauchy: Option<f32>,
        at: impl Fn(usize) -> ([f32; 2], f32),
    ) {
        let zeros = vec![0.0; self.frames.len().next_multiple_of(LANES)];
        let mut term = Term { observable, cauchy, low: zeros.clone(), high: zeros.clone(), precision: zeros };
        for (index, frame) in self.frames.clone().enumerate() {
            if let ([low, high], precision) = at(frame)
                && precision > 0.0
            {
                (term.low[index], term.high[index], term.precision[index]) = (low, high, precision.min(LARGEST));
            }
        }
        if term.precision.iter().any(|precision| *precision > 0.0)
            && !self.terms.iter_mut().any(|known| known.absorb(&term))
        {
            self.terms.push(term);
        }
    }

    /// Speaks for a gesture. `nats` gives each frame's log-likelihood for it, above that of a gesture which this cue
    /// does not speak for. The search chooses one gesture for each moment, and the shape is then made to fit it.
    pub fn support(&mut self, gesture: Gesture, nats: impl Fn(usize) -> f32) {
        let index = self.gestures.iter().position(|(known, _)| *known == gesture).unwrap_or_else(|| {
            self.gestures.push((gesture, vec![0.0; self.frames.len()]));
            self.gestures.len() - 1
        });
        for ((own, total), frame) in
            self.gestures[index].1.iter_mut().zip(&mut self.total_support).zip(self.frames.clone())
        {
            let nats = Some(nats(frame)).filter(|nats| *nats > 0.0).map_or(0.0, |nats| nats.min(LARGEST));
            (*own, *total) = (*own + nats, *total + nats);
        }
    }

    /// For each frame of the piece, whether no cue so far has spoken for any gesture.
    pub(crate) fn is_undecided(&self) -> Vec<bool> {
        self.total_support.iter().map(|total| *total == 0.0).collect()
    }

    /// Lets each frame's formants count for a share from 0 to 1, as a nasal's should. This must come before the formants.
    pub(crate) fn discount_formants(&mut self, share: impl Fn(usize) -> f32) {
        self.formant_weight
            .iter_mut()
            .zip(self.frames.clone())
            .for_each(|(weight, frame)| *weight = weight.min(share(frame).max(0.0)));
    }

    /// Says how nasal each frame is, from 0 to 1, with a precision on that scale. The velum opens so far, and the
    /// formants, which are no longer the mouth's alone, count for less.
    pub fn add_nasality(&mut self, at: impl Fn(usize) -> (f32, f32)) {
        let nasality =
            |frame: usize| Some(at(frame)).filter(|(nasality, precision)| *nasality >= 0.0 && *precision > 0.0);
        self.discount_formants(|frame| {
            1.0 - TUNED.nasal_discount * nasality(frame).map_or(0.0, |(nasality, _)| nasality)
        });
        let Model { velum_opening_mm: Some(opening_mm), prior, .. } = self.model() else { return };
        let widest_mm = opening_mm.at(&prior.mean) + TUNED.nasal_sd * prior.sd(opening_mm);
        self.add(Observable::Linear(opening_mm.clone()), Loss::Square, |frame| {
            // The sound follows the port's area, which grows with the square of the opening. A shut velum presses.
            let share = |nasality: f32| (nasality.min(1.0).sqrt() - TUNED.velum_press) / (1.0 - TUNED.velum_press);
            nasality(frame).map_or((0.0, 0.0), |(nasality, precision)| {
                (widest_mm * share(nasality), precision / widest_mm.powi(2))
            })
        });
    }

    /// For each frame of the piece, what is left of its formants' weight.
    pub(crate) fn formant_weights(&self) -> Vec<f32> {
        self.formant_weight.clone()
    }

    /// Adds a term for each of [`CHANNELS`](crate::model::CHANNELS). `at` takes a frame and a channel, and its unit is the channel's own
    /// standard deviation from rest.
    pub fn add_posture(&mut self, at: impl Fn(usize, usize) -> (f32, f32)) {
        let model = self.model();
        for (channel, linear) in model.channels().into_iter().enumerate() {
            let (rest_mm, sd_mm) = (linear.at(&model.prior.mean), model.prior.sd(&linear));
            self.add(Observable::Linear(linear), Loss::Square, |frame| {
                let (target, precision) = at(frame, channel);
                (rest_mm + target * sd_mm, precision / (sd_mm * sd_mm))
            });
        }
    }

    /// The term for one formant, if any frame has it.
    pub(crate) fn formant(&self, formant: usize) -> Option<&Term> {
        self.terms.iter().find(|term| matches!(term.observable, Observable::LogFormant(own) if own == formant))
    }
}
