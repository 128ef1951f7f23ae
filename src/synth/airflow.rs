//! The steady air: the pressure behind a constriction, and the jet that leaves it.
//!
//! The glottis fills the mouth, and the constriction and the nose drain it. Each passes a flow of A√(2Δp/ρ), so the
//! mouth's share of the lungs' pressure settles at g² / (g² + (c + n)²) for areas g, c and n. It takes time to settle:
//! so it builds behind a closure, and is still there to make a burst when that opens.

use super::sections::{JUNCTIONS, SECTIONS, Sections};
use crate::acoustics::{AreaFunction, CLOSED_AREA_CM2};
use crate::statistics::smooth_step;
use crate::tuning::TUNED;

// Our own round figures.
/// A jet makes its noise this far past its constriction, unless it hits the teeth.
const JET_CM: f32 = 1.0;
/// It hits them from between these distances behind them.
const TEETH_REACH_CM: [f32; 2] = [0.3, 2.4];
/// A channel of this area makes a jet of strength one.
const FRICATIVE_CM2: f32 = 0.15;
/// A tip that is this narrow has left the floor of the mouth.
const RAISED_TIP_CM2: f32 = 0.5;
/// A voiced stop's burst has this share of a voiceless one's gain.
const VOICED_BURST: f32 = 0.12;
/// The tube's last sections are the lips.
const LIP_SECTIONS: usize = 2;

/// The noise of one shape's constrictions.
pub struct Jets {
    /// Each junction's share.
    pub places: [f32; JUNCTIONS],
    /// How far they hit the teeth, from 0 to 1.
    pub on_teeth: f32,
    /// The narrowest area, which is zero at a closure.
    pub channel_cm2: f32,
}

impl Jets {
    /// Noise grows so steeply with a jet's speed that the narrowest constriction makes nearly all of it, yet it passes
    /// smoothly from one to the next. A raised tip also opens the cavity under it, which joins the `sections`.
    #[inline(always)]
    pub fn of(tube: &AreaFunction, sections: &mut Sections) -> Self {
        let narrowest_cm2 = tube.area_cm2.iter().copied().fold(f32::MAX, f32::min).max(CLOSED_AREA_CM2);
        let weight = |area_cm2: f32| (narrowest_cm2 / area_cm2.max(CLOSED_AREA_CM2)).powi(4);
        let total: f32 = tube.area_cm2.iter().copied().map(weight).sum();
        let (teeth_cm, whole_cm) =
            (tube.length_cm.iter().rev().skip(LIP_SECTIONS).sum::<f32>(), tube.total_length_cm());
        let junction = |place_cm: f32| ((place_cm / whole_cm * SECTIONS as f32) as usize).min(SECTIONS - 1);
        let raised = 1.0 / (1.0 + (narrowest_cm2 / RAISED_TIP_CM2).powi(4));
        let (mut jets, mut end_cm) =
            (Self { places: [0.0; _], on_teeth: 0.0, channel_cm2: (narrowest_cm2 - TUNED.sealed_cm2).max(0.0) }, 0.0);
        for (area_cm2, length_cm) in tube.area_cm2.iter().zip(&tube.length_cm) {
            end_cm += length_cm;
            let (share, behind_cm) = (weight(*area_cm2) / total, teeth_cm - end_cm);
            if share < 1e-3 {
                continue;
            }
            let hits =
                smooth_step(8.0 * (behind_cm - TEETH_REACH_CM[0])) * smooth_step(4.0 * (TEETH_REACH_CM[1] - behind_cm));
            jets.on_teeth += share * hits;
            jets.places[junction(teeth_cm)] += share * hits * TUNED.teeth_gain;
            jets.places[junction(end_cm + JET_CM)] += share * (1.0 - hits);
            let cavity_cm3 = TUNED.sublingual_cm2 * (behind_cm - TUNED.sublingual_cm).max(0.0);
            sections.spare_volume_cm3[junction(end_cm + behind_cm / 2.0) + 1] += share * hits * raised * cavity_cm3;
        }
        jets
    }

    /// The noise's pressure grows with the cube of the jet's speed, and with its width. Air that was pent up bursts out
    /// more noisily than it flows. The pressures are those before a step and after it.
    pub fn strength(&self, [before, after]: [f32; 2], glottal_opening: f32, step_s: f32) -> f32 {
        let burst = TUNED.burst_gain * glottal_opening.max(VOICED_BURST) * (before - after).max(0.0) / (1e3 * step_s);
        after * (after * self.channel_cm2 / FRICATIVE_CM2).sqrt() * (1.0 + burst)
    }
}

/// The pressure in the mouth, as a share of the lungs', one step after it was `before`.
pub fn mouth_pressure(before: f32, glottal_opening: f32, outlet_cm2: f32, step_s: f32) -> f32 {
    let [voiced_cm2, open_cm2] = TUNED.glottis_cm2;
    let glottis_cm2 = voiced_cm2 + glottal_opening * (open_cm2 - voiced_cm2);
    let settled = glottis_cm2.powi(2) / (glottis_cm2.powi(2) + outlet_cm2.powi(2));
    settled + (before - settled) * (-step_s * (glottis_cm2 + outlet_cm2) / TUNED.filling_s_cm2).exp()
}
