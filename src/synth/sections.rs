//! A tube cut into the waveguide's equal sections.

use std::f32::consts::PI;

use crate::acoustics::{AreaFunction, CLOSED_AREA_CM2, SOUND_SPEED_CM_S};
use crate::simd::LANES;

/// One at the glottis, one at the lips, and one between each two sections. A 17 cm tract then ticks at 32 kHz.
pub const JUNCTIONS: usize = 2 * LANES;
pub const SECTIONS: usize = JUNCTIONS - 1;
/// Wider than the range of human tracts. It bounds the clock's rate for a broken model.
const LENGTH_RANGE_CM: [f32; 2] = [4.0, 40.0];
/// The nose of a 17 cm tract from just past its port to the nostrils: 11 cm that widen and narrow again. These are our
/// own round figures.
const NOSE_CM2: [f32; 19] =
    [2.5, 3.0, 3.5, 3.5, 3.5, 3.2, 3.0, 2.8, 2.6, 2.6, 2.6, 2.6, 2.4, 2.2, 1.8, 1.4, 1.1, 1.0, 1.0];
const PORT_SECTIONS: usize = 2;
/// A shut port still has this area, so that no junction is empty.
const SHUT_PORT_CM2: f32 = 1e-6;
pub const NOSE_SECTIONS: usize = PORT_SECTIONS + NOSE_CM2.len();

/// A tube as equal sections. Each keeps the inertance of the air that it stands for, so that a constriction
/// never averages away; the volume which that leaves over is kept at the junctions.
pub struct Sections {
    pub length_cm: f32,
    /// How many there are. The junction after the last one radiates.
    pub count: usize,
    /// The section after each junction; after the last, the opening.
    pub area_cm2: [f32; JUNCTIONS],
    pub spare_volume_cm3: [f32; JUNCTIONS],
    pub wall_cm2: [f32; JUNCTIONS],
}

impl Sections {
    #[inline(always)]
    pub fn of(tube: &AreaFunction) -> Self {
        let total_cm = tube.total_length_cm().clamp(LENGTH_RANGE_CM[0], LENGTH_RANGE_CM[1]);
        let (stretch, half_cm) = (total_cm / tube.total_length_cm(), total_cm / (2 * SECTIONS) as f32);
        // The inertance, the volume and the wall's area, from the glottis to the end of each half of a section.
        let (mut upto, mut done) = ([[0.0f64; 3]; 2 * SECTIONS + 1], 1);
        let (mut start_cm, mut sums, mut opening_cm2) = (0.0, [0.0; 3], CLOSED_AREA_CM2);
        for (area_cm2, length_cm) in tube.area_cm2.iter().zip(&tube.length_cm) {
            let (area_cm2, end_cm) = (area_cm2.max(CLOSED_AREA_CM2), start_cm + stretch * length_cm);
            let a_cm = [area_cm2.recip(), area_cm2, 2.0 * (PI * area_cm2).sqrt()];
            let at =
                |place_cm: f32| std::array::from_fn(|kind| sums[kind] + f64::from(a_cm[kind] * (place_cm - start_cm)));
            while done < 2 * SECTIONS && done as f32 * half_cm <= end_cm {
                (upto[done], done) = (at(done as f32 * half_cm), done + 1);
            }
            (sums, start_cm, opening_cm2) = (at(end_cm), end_cm, area_cm2);
        }
        upto[done..].fill(sums);

        let between =
            |kind: usize, from: usize, to: usize| (upto[to.min(2 * SECTIONS)][kind] - upto[from][kind]) as f32;
        let area_cm2: [f32; JUNCTIONS] = std::array::from_fn(|section| match section < SECTIONS {
            true => 2.0 * half_cm / between(0, 2 * section, 2 * section + 2),
            false => opening_cm2,
        });
        let around = |kind: usize, junction: usize| between(kind, (2 * junction).saturating_sub(1), 2 * junction + 1);
        let held_cm3 = |section: usize| area_cm2[..SECTIONS].get(section).map_or(0.0, |area_cm2| half_cm * area_cm2);
        Self {
            length_cm: 2.0 * half_cm,
            count: SECTIONS,
            area_cm2,
            spare_volume_cm3: std::array::from_fn(|junction| {
                (around(1, junction) - held_cm3(junction.wrapping_sub(1)) - held_cm3(junction)).max(0.0)
            }),
            wall_cm2: std::array::from_fn(|junction| around(2, junction)),
        }
    }

    /// The nose that goes with this tract. Its walls are bone, and do not yield.
    #[inline(always)]
    pub fn nose(&self, port_cm2: f32) -> Self {
        let scale = (self.length_cm * SECTIONS as f32 / 17.0).powi(2);
        let area_cm2 = std::array::from_fn(|section| match section.checked_sub(PORT_SECTIONS) {
            Some(past) => scale * NOSE_CM2[past.min(NOSE_CM2.len() - 1)],
            None => port_cm2.max(SHUT_PORT_CM2),
        });
        Self {
            length_cm: self.length_cm,
            count: NOSE_SECTIONS,
            area_cm2,
            spare_volume_cm3: [0.0; _],
            wall_cm2: [0.0; _],
        }
    }

    /// The time for a wave to cross a section and come back.
    pub fn tick_s(&self) -> f64 {
        f64::from(2.0 * self.length_cm / SOUND_SPEED_CM_S)
    }
}
