//! A predictor's outputs as evidence.

use super::{Context, Cue, Evidence, Loss, Observable, Predictor};
use crate::error::{Result, ensure};
use crate::model::{CHANNELS, Gesture, Place};
use crate::tuning::TUNED;

pub(crate) struct Predicted<'a> {
    pub predictor: &'a dyn Predictor,
    pub context: Context<'a>,
    /// A frame's worth within speech, where 1 is an independent measurement.
    pub weight: f32,
}

/// A closure's probability is at its peak if it is higher nowhere within this many frames.
const PEAK_FRAMES: usize = 6;

/// How much a closure's place is favoured; none for another gesture.
fn place_odds(gesture: &Gesture) -> Option<f32> {
    gesture.constriction().filter(|(_, gap_mm)| *gap_mm <= 0.0).map(|(place, _)| match place {
        Place::Lips => TUNED.lips_odds,
        Place::Tip => 1.0,
        _ => TUNED.dorsum_odds,
    })
}

/// Turns each gesture's probabilities into support. Doubt about a closure's place is no doubt that there is one, so
/// the likeliest place gets the probability of them all.
fn support(evidence: &mut Evidence, gestures: &[(Gesture, &[f32])], near_speech: &[f32]) {
    let frames = evidence.frames();
    let (mut closed, mut likeliest) = (vec![0.0; frames.len()], vec![1e-6; frames.len()]);
    for (odds, values) in gestures.iter().filter_map(|(gesture, values)| Some((place_odds(gesture)?, values))) {
        for ((closed, likeliest), probability) in closed.iter_mut().zip(&mut likeliest).zip(*values) {
            (*closed, *likeliest) = (*closed + probability.max(0.0), (odds * probability).max(*likeliest));
        }
    }
    let closure_odds = |at: usize| {
        let near = &closed[at.saturating_sub(PEAK_FRAMES)..(at + PEAK_FRAMES + 1).min(closed.len())];
        let height = closed[at] / near.iter().copied().fold(1e-6, f32::max);
        (TUNED.flank_odds + (TUNED.peak_odds - TUNED.flank_odds) * height.powi(4)) * closed[at] / likeliest[at]
    };
    let closure_odds: Vec<f32> = (0..frames.len()).map(closure_odds).collect();
    for (gesture, probability) in gestures {
        let (place_odds, other_odds) = (place_odds(gesture), gesture.constriction().map_or(1.0, |_| TUNED.narrow_odds));
        evidence.support(*gesture, |frame| {
            let at = frame - frames.start;
            let ratio = place_odds.map_or(other_odds, |odds| odds * closure_odds[at]) * probability[at]
                / TUNED.least_probability;
            if ratio > 1.0 && near_speech[frame] > 0.0 { TUNED.gesture_weight * ratio.ln() } else { 0.0 }
        });
    }
}

impl Cue for Predicted<'_> {
    fn add_to(&self, evidence: &mut Evidence) -> Result<()> {
        let (model, frames) = (evidence.model(), evidence.frames());
        let near_speech = &self.context.statistics.activity.near_speech;
        if near_speech[frames.clone()].iter().all(|nearness| *nearness == 0.0) {
            return Ok(());
        }
        let outputs = self.predictor.predict(&self.context, frames.clone())?;
        for (name, values) in &outputs {
            ensure!(
                values.len() == frames.len(),
                "a predictor gave {} values of {name} for {} frames",
                values.len(),
                frames.len()
            );
        }
        for (name, linear) in CHANNELS.iter().zip(model.channels()) {
            let [Some(from_rest_mm), Some(sd_mm)] = ["mm", "sd_mm"].map(|unit| outputs.get(&format!("{name}_{unit}")))
            else {
                continue;
            };
            let rest_mm = linear.at(&model.prior.mean);
            evidence.add(Observable::Linear(linear), Loss::Square, |frame| {
                let at = frame - frames.start;
                (rest_mm + from_rest_mm[at], self.weight * near_speech[frame] / sd_mm[at].powi(2))
            });
        }
        let first = frames.start;
        let named =
            outputs.iter().flat_map(|(name, values)| Gesture::named(name).map(move |gesture| (gesture, &values[..])));
        let gestures: Vec<(Gesture, &[f32])> = named.collect();
        support(evidence, &gestures, near_speech);
        let consonants = || gestures.iter().filter(|(gesture, _)| gesture.constriction().is_some());
        let constricted =
            |frame: usize| consonants().map(|(_, values)| values[frame - first].max(0.0)).sum::<f32>().min(1.0);
        evidence.discount_formants(|frame| 1.0 - TUNED.constricted_discount * constricted(frame));
        if let Some(nasal) = outputs.get("nasal") {
            evidence
                .add_nasality(|frame| (nasal[frame - first], self.weight * TUNED.nasal_weight * near_speech[frame]));
        }
        let Some(rounded) = outputs.get("rounded") else { return Ok(()) };
        if let Some(speech) = outputs.get("speech") {
            // `max` also turns a predictor's NaN into zero.
            evidence.unrounded = speech
                .iter()
                .zip(rounded)
                .map(|(speech, rounded)| (speech - rounded).clamp(0.0, 1.0).max(0.0))
                .collect();
        }
        let length_mm = evidence.tract.lips.length_mm.clone();
        let (rest_mm, sd_mm) = (length_mm.at(&model.prior.mean), model.prior.sd(&length_mm));
        evidence.add(Observable::Linear(length_mm), Loss::Floor, |frame| {
            (
                rest_mm + TUNED.rounded_sd * sd_mm,
                self.weight * TUNED.rounded_weight * near_speech[frame] * rounded[frame - first] / sd_mm.powi(2),
            )
        });
        Ok(())
    }
}
