//! The chosen gestures and the limits of the flesh, as terms for refinement to fit.

use crate::cues::{Evidence, Observable};
use crate::model::gesture::{BUNCHED_TIP_MM, DEEPEST_PRESS_MM, LABIODENTAL_CM2, WIDEST_CONSONANT_MM};
use crate::model::{Gesture, Place, Region};
use crate::tuning::TUNED;

/// `gestures` has one for each frame of the piece, or none where no cue spoke for any. A gap may open by `opening_mm`
/// from one frame to the next, and a frame is worth `frame_weight` measurements.
pub(super) fn add(evidence: &mut Evidence, gestures: &[Option<Gesture>], opening_mm: f32, frame_weight: f32) {
    let (tract, first) = (evidence.tract, evidence.frames.start);
    let gaps = Place::ALL.map(|place| {
        let wanted =
            gestures.iter().zip(&evidence.unrounded).map(|(gesture, unrounded)| gap(place, *gesture, *unrounded));
        with_time_to_move(wanted.collect(), opening_mm)
    });
    stress_liquid_formants(evidence, gestures);
    let mut limit = |observable: Observable, at: &dyn Fn(usize) -> Limit| {
        evidence.add_range(observable, None, |frame| {
            let (range, sd) = at(frame - first);
            (range, frame_weight / (sd * sd))
        });
    };
    for (place, gaps) in Place::ALL.into_iter().zip(gaps) {
        let lips = || Observable::Linear(tract.lips.height_mm.clone());
        limit(place.region().map_or_else(lips, |region| Observable::gap(region, region)), &|frame| gaps[frame]);
    }
    let (glottis_mm, range_mm) = (tract.model().lines[0].inner.y_mm.clone(), TUNED.larynx_range_mm);
    let rest_mm = glottis_mm.at(&tract.model().prior.mean);
    limit(Observable::Linear(glottis_mm), &|_| ([rest_mm - range_mm, rest_mm + range_mm], TUNED.larynx_sd_mm));
    if let Some(advance_mm) = tract.apex_advance_mm() {
        limit(Observable::Linear(advance_mm), &|frame| {
            let range_mm = gestures[frame].and_then(|gesture| gesture.apex_mm);
            (range_mm.unwrap_or([f32::MIN, TUNED.idle_apex_mm]), TUNED.apex_sd_mm)
        });
        // Nothing but the tip itself may close the cavity in front of it.
        limit(Observable::gap(Region::Dental, Region::Dental), &|_| ([TUNED.open_mm, f32::MAX], TUNED.open_sd_mm));
    }
    if let Some(limit_cm2) = tract.lips.incisor_limit_cm2.clone() {
        limit(Observable::Linear(limit_cm2), &|frame| {
            let meets_teeth = gestures[frame].is_some_and(|gesture| gesture.teeth);
            ([LABIODENTAL_CM2, if meets_teeth { LABIODENTAL_CM2 } else { f32::MAX }], TUNED.teeth_sd_cm2)
        });
    }
}

/// A range, and how far a value strays outside it.
type Limit = ([f32; 2], f32);

/// What a gesture asks of the gap at one place. `unrounded` is the probability that idle lips are spread.
fn gap(place: Place, gesture: Option<Gesture>, unrounded: f32) -> Limit {
    match gesture.map(|gesture| (gesture.gap_mm(place), gesture.keeps_open(place))) {
        Some((Some(gap_mm), _)) if gap_mm <= 0.0 => ([gap_mm.min(TUNED.press_mm); 2], TUNED.closure_sd_mm),
        Some((Some(gap_mm), _)) if gap_mm <= WIDEST_CONSONANT_MM => ([gap_mm; 2], TUNED.narrow_sd_mm),
        Some((Some(gap_mm), _)) => ([TUNED.open_mm.min(gap_mm), gap_mm], TUNED.approximant_sd_mm),
        Some((None, true)) if place == Place::Tip && gesture.is_some_and(|gesture| gesture.is_rhotic()) => {
            ([BUNCHED_TIP_MM, f32::MAX], TUNED.approximant_sd_mm)
        }
        Some((None, true)) if place == Place::Lips => {
            ([TUNED.open_mm.max(TUNED.parted_mm * unrounded), f32::MAX], TUNED.open_sd_mm)
        }
        Some((None, true)) => ([TUNED.open_mm, f32::MAX], TUNED.open_sd_mm),
        // The lips flatten far more than the tongue does.
        _ => ([DEEPEST_PRESS_MM, f32::MAX], if place == Place::Lips { f32::INFINITY } else { 1.0 }),
    }
}

/// A place cannot be open the moment that its closure ends, nor until the moment that it begins.
fn with_time_to_move(mut gaps: Vec<Limit>, opening_mm: f32) -> Vec<Limit> {
    for _ in 0..2 {
        let mut widest_mm = f32::MAX;
        for ([low, high], _) in &mut gaps {
            widest_mm = (widest_mm + opening_mm).min(*high);
            *low = low.min(widest_mm).max(if *low == *high { *low } else { f32::MIN });
        }
        gaps.reverse();
    }
    gaps
}

/// An /r/ is a rare shape whose purpose is its low F3, and an /l/ may be clear or dark by its F2 alone. So the prior must
/// not talk them out of those.
fn stress_liquid_formants(evidence: &mut Evidence, gestures: &[Option<Gesture>]) {
    let lateral = Gesture::named("lateral").next();
    for term in &mut evidence.terms {
        let Observable::LogFormant(formant @ (1 | 2)) = term.observable else { continue };
        for (precision, gesture) in term.precision.iter_mut().zip(gestures) {
            if gesture.is_some_and(|gesture| gesture.is_rhotic()) {
                *precision *= TUNED.rhotic_formant_weight;
            } else if formant == 1 && *gesture == lateral {
                *precision *= TUNED.lateral_formant_weight;
            }
        }
    }
}
