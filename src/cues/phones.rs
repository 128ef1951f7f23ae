//! Phone labels as soft constraints on the place and degree of constriction.

use super::{Cue, Evidence};
use crate::Result;
use crate::analysis::Tracks;
use crate::formats::textgrid::Labels;
use crate::model::Gesture;
use crate::phones::{Phone, Reading};
use crate::tuning::TUNED;

/// An aligner's boundaries are this uncertain, so no other closure may come so near a labelled one.
const BOUNDARY_S: f64 = 0.04;

/// A frame's place in its phone.
#[derive(Clone, Copy)]
struct Moment<'a> {
    phone: &'a Phone,
    /// From 0 to 1 through the phone; outside that just beyond it, where there is no label.
    progress: f32,
}

impl<'a> Moment<'a> {
    /// 1 in the phone's middle, and 0 at its ends and beyond.
    fn centrality(&self) -> f32 {
        (4.0 * self.progress * (1.0 - self.progress)).max(0.0)
    }

    fn gestures(&self) -> &'a [Gesture] {
        let all = &self.phone.gestures;
        &all[((self.progress * all.len() as f32) as usize).min(all.len() - 1)]
    }
}

pub(crate) struct Phones<'a> {
    frames: Vec<Option<Moment<'a>>>,
}

impl<'a> Phones<'a> {
    pub fn new(reading: &'a Reading, labels: &Labels, tracks: &Tracks) -> Self {
        let mut frames = vec![None; tracks.frames.len()];
        for margin_s in [BOUNDARY_S, 0.0] {
            for label in labels.phones.iter().filter(|label| !reading.is_pause(&label.text)) {
                let phone = reading.phone(&label.text);
                let position = |time_s: f64| tracks.position(time_s);
                let (start, end) = (position(label.start_s), position(label.end_s));
                let covered = position(label.start_s - margin_s).ceil() as usize
                    ..position(label.end_s + margin_s).ceil() as usize;
                for (frame, slot) in frames.iter_mut().enumerate().take(covered.end).skip(covered.start) {
                    let progress = ((frame as f64 - start + 0.5) / (end - start + 1.0)) as f32;
                    *slot = phone.map(|phone| Moment { phone, progress });
                }
            }
        }
        Self { frames }
    }

    /// How much the frame's formants count, given its phone.
    pub fn formant_weight(&self, frame: usize) -> f32 {
        self.frames[frame].filter(|moment| moment.centrality() > 0.0).map_or(1.0, |moment| moment.phone.formant_weight)
    }

    /// The gesture of a frame that lies well inside its phone.
    pub fn central_gesture(&self, frame: usize) -> Option<Gesture> {
        self.frames[frame].filter(|moment| moment.centrality() > 0.8).map(|moment| moment.gestures()[0])
    }
}

impl Cue for Phones<'_> {
    fn add_to(&self, evidence: &mut Evidence) -> Result<()> {
        let mut gestures = vec![Gesture::OPEN];
        for gesture in self.frames[evidence.frames()].iter().flatten().flat_map(Moment::gestures) {
            if !gestures.contains(gesture) {
                gestures.push(*gesture);
            }
        }
        // Towards its ends, a phone may not yet have closed or may already be open: there the other cues decide.
        for gesture in gestures {
            evidence.support(gesture, |frame| {
                self.frames[frame].map_or(0.0, |moment| match moment.gestures().contains(&gesture) {
                    true => TUNED.label_nats * (1.0 + moment.centrality().powi(4)),
                    false => TUNED.label_nats * f32::from(gesture == Gesture::OPEN),
                })
            });
        }
        evidence.add_nasality(|frame| {
            self.frames[frame].map_or((0.0, 0.0), |moment| {
                let nasality = moment.phone.nasality[usize::from(moment.progress > 0.5)];
                // A vowel beside a nasal is nasal too, though its label does not say so.
                let is_plain_vowel = nasality == 0.0 && moment.gestures()[0].constriction().is_none();
                (nasality, moment.centrality() * TUNED.label_nasal_weight[usize::from(is_plain_vowel)])
            })
        });
        evidence.add_posture(|frame, channel| {
            self.frames[frame].map_or((0.0, 0.0), |moment| {
                let precision = TUNED.frame_weight * moment.centrality() / TUNED.phone_posture_sd.powi(2);
                (TUNED.posture_overshoot * moment.phone.posture_sd[channel], precision)
            })
        });
        Ok(())
    }
}
