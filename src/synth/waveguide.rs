//! The digital waveguide: a line for the throat and the mouth and another for the nose, with yielding walls, friction
//! and radiation.
//!
//! Each junction joins five ports: the sections behind and ahead, the spare volume, the mass of the wall (at an opening,
//! that of the air outside) and, at the velum, the nose. Waves carry power rather than pressure, so a junction only
//! reflects its waves about a vector no longer than one. No movement, however fast, can then add energy: the waveguide
//! is always stable.

use std::f32::consts::PI;

use fearless_simd::prelude::*;

use super::sections::{JUNCTIONS, NOSE_SECTIONS, Sections};
use crate::acoustics::{
    AIR_DENSITY_G_CM3, END_CORRECTION_RADII, RADIATION_RESISTANCE, SOUND_SPEED_CM_S, WALL_MASS_G, WALL_RESISTANCE_G_S,
};
use crate::simd::{LANES, V, splat};
use crate::tuning::TUNED;

/// The glottis absorbs as a tube of this area would, which widens the formants as its open phase does.
const GLOTTAL_AREA_CM2: f32 = 0.12;
/// Viscous and heat loss in a tube of 1 cm² at 1.5 kHz, from the constants of [`crate::acoustics`].
const FRICTION_NEPERS_PER_CM: f32 = 0.002;
/// The resonance solver holds the walls' yield constant. With this share of their resistance, they yield as much
/// over the range of F1.
const WALL_RESISTANCE_SHARE: f32 = 0.7;
/// The even junction whose pressure shakes the throat's walls: a fifth of the way up.
const THROAT_LANE: usize = 3;

/// What drives the waveguide for one tick.
#[derive(Clone, Copy)]
pub struct Drive {
    /// Through the glottis.
    pub flow: f32,
    /// A pressure in the way of the jets.
    pub turbulence: f32,
}

/// What a line is to become.
struct Design<'a> {
    sections: &'a Sections,
    /// What lies behind its first junction.
    inlet_cm2: f32,
    /// At each junction: a side branch's first area, and the share of the turbulence.
    branch_cm2: &'a [f32; JUNCTIONS],
    jets: &'a [f32; JUNCTIONS],
    friction_nepers_per_cm: f32,
}

/// For each junction of a bank: the five ports' shares of the vector, the shares of its wave that the wall and the
/// section behind give back, and the junction's share of the turbulence.
type Coefficients<S> = [V<S>; 8];

impl Design<'_> {
    /// For the even junctions or the odd ones. An admittance is given as the area of a tube that has it.
    #[inline(always)]
    fn coefficients<S: Simd>(&self, simd: S, parity: usize) -> Coefficients<S> {
        let Sections { length_cm, count, area_cm2, spare_volume_cm3, wall_cm2 } = self.sections;
        let [ahead_cm2, volume_cm3, wall_cm2, branch_cm2, jets] =
            [area_cm2, spare_volume_cm3, wall_cm2, self.branch_cm2, self.jets].map(
                #[inline(always)]
                |all| V::from_fn(simd, |lane| all[2 * lane + parity]),
            );
        let behind_cm2 = V::from_fn(simd, |lane| {
            (2 * lane + parity).checked_sub(1).map_or(self.inlet_cm2, |section| area_cm2[section])
        });
        let (junction, zero) = (V::from_fn(simd, |lane| (2 * lane + parity) as f32), splat(simd, 0.0));
        let (radiates, exists) = (junction.simd_eq(*count as f32), junction.simd_le(*count as f32));

        let inertia_g_s = 2.0 * WALL_MASS_G / self.sections.tick_s() as f32;
        let impedance_g_s = inertia_g_s + WALL_RESISTANCE_SHARE * WALL_RESISTANCE_G_S;
        let outside_cm2 = (ahead_cm2 * PI).sqrt() * (length_cm / END_CORRECTION_RADII);
        let wall_cm2 = radiates.select(outside_cm2, wall_cm2 * (AIR_DENSITY_G_CM3 * SOUND_SPEED_CM_S / impedance_g_s));
        let wall_return = radiates.select(zero + 1.0, zero + inertia_g_s / impedance_g_s);
        let ahead_cm2 = radiates.select(ahead_cm2 / RADIATION_RESISTANCE, ahead_cm2);
        let ports_cm2 = [behind_cm2, ahead_cm2, volume_cm3 / *length_cm, wall_cm2, branch_cm2];
        let total_cm2 = ports_cm2[0] + ports_cm2[1] + ports_cm2[2] + ports_cm2[3] + ports_cm2[4];
        let [behind, ahead, volume, wall, branch] = ports_cm2.map(
            #[inline(always)]
            |port_cm2| exists.select((port_cm2 / total_cm2).sqrt(), zero),
        );
        let passage = behind_cm2.sqrt() / (behind_cm2.sqrt() + 2.0 * self.friction_nepers_per_cm * length_cm);
        // A pressure makes a wave whose power grows with the area.
        [behind, ahead, volume, wall, branch, wall_return, exists.select(passage, zero), jets * ahead_cm2.sqrt()]
    }
}

/// Every second junction. The two banks of a line scatter in turn, half a tick apart.
#[derive(Clone, Copy)]
struct Bank<S: Simd> {
    coefficients: Coefficients<S>,
    slopes: Coefficients<S>,
    /// The waves that last left, towards the opening and away from it.
    forward: V<S>,
    backward: V<S>,
    volume: V<S>,
    wall: V<S>,
}

impl<S: Simd> Bank<S> {
    #[inline(always)]
    fn glide_to(&mut self, targets: Coefficients<S>, ticks: usize) {
        for ((slope, now), target) in self.slopes.iter_mut().zip(self.coefficients).zip(targets) {
            // A coefficient that closed in on zero for ever would become subnormal, and slow.
            *slope = (target - now).abs().simd_gt(1e-12).select((target - now) / ticks as f32, now * 0.0);
        }
    }

    /// Returns each junction's weighted sum, which is its pressure times the root of its ports' area.
    #[inline(always)]
    fn scatter(&mut self, [from_behind, from_ahead]: [V<S>; 2], from_branch: f32, turbulence: f32) -> V<S> {
        for (value, slope) in self.coefficients.iter_mut().zip(self.slopes) {
            *value += slope;
        }
        let [behind, ahead, volume, wall, branch, wall_return, passage, jet] = self.coefficients;
        // A jet's pressure stands in series, so it sends opposite waves both ways.
        let (push, stored) =
            (jet * turbulence, volume.mul_add(self.volume, wall.mul_add(self.wall, branch * from_branch)));
        let from_ahead = from_ahead - push;
        let sum = behind.mul_add(from_behind, ahead.mul_add(from_ahead, stored)) * 2.0;
        self.forward = ahead.mul_add(sum, push - from_ahead);
        self.backward = behind.mul_add(sum, -from_behind) * passage;
        self.volume = volume.mul_add(sum, -self.volume);
        self.wall = -self.wall - wall_return * wall.mul_add(sum, self.wall * -2.0);
        sum
    }
}

/// The waves in a tract.
pub struct Waveguide<S: Simd> {
    /// Each line's even and odd bank.
    mouth: [Bank<S>; 2],
    nose: [Bank<S>; 2],
    /// The lane of the even junction at which the nose branches off.
    velum_lane: usize,
    /// The pressure in the throat, without its high frequencies.
    throat: f32,
    wall_radiation: f32,
}

impl<S: Simd> Waveguide<S> {
    /// `velum_share` is how far along the tract the nose branches off, from 0 to 1.
    #[inline(always)]
    pub fn new(simd: S, velum_share: f32) -> Self {
        let zero = splat(simd, 0.0);
        let banks = [Bank {
            coefficients: [zero; _],
            slopes: [zero; _],
            forward: zero,
            backward: zero,
            volume: zero,
            wall: zero,
        }; 2];
        Self {
            mouth: banks,
            nose: banks,
            velum_lane: ((velum_share * LANES as f32) as usize).clamp(1, LANES - 1),
            throat: 0.0,
            wall_radiation: TUNED.wall_radiation,
        }
    }

    /// Reaches a shape, a nasal port and a place for the turbulence after this many ticks.
    #[inline(always)]
    pub fn glide_to(&mut self, sections: &Sections, port_cm2: f32, jets: &[f32; JUNCTIONS], ticks: usize) {
        let (nose, none, mut branch_cm2) = (&sections.nose(port_cm2), &[0.0; JUNCTIONS], [0.0; JUNCTIONS]);
        branch_cm2[2 * self.velum_lane] = nose.area_cm2[0];
        let (branch_cm2, smooth, simd) = (&branch_cm2, FRICTION_NEPERS_PER_CM, self.mouth[0].wall.simd);
        let mouth = Design { sections, inlet_cm2: GLOTTAL_AREA_CM2, branch_cm2, jets, friction_nepers_per_cm: smooth };
        let friction_nepers_per_cm = smooth * TUNED.nasal_friction;
        let nose = Design {
            sections: nose,
            inlet_cm2: nose.area_cm2[0],
            branch_cm2: none,
            jets: none,
            friction_nepers_per_cm,
        };
        for parity in 0..2 {
            self.mouth[parity].glide_to(mouth.coefficients(simd, parity), ticks);
            self.nose[parity].glide_to(nose.coefficients(simd, parity), ticks);
        }
    }

    /// Advances one tick, and returns what the lips, the nostrils and the throat's walls radiate.
    #[inline(always)]
    pub fn tick(&mut self, Drive { flow, turbulence }: Drive) -> f32 {
        /// The walls pass what lies below about 300 Hz.
        const WALL_SMOOTHING: f32 = 0.06;
        /// Keeps the waves in a shut nose from decaying into subnormal numbers, which are slow.
        const FLOOR: f32 = 1e-12;
        let ([even, odd], [nose_even, nose_odd]) = (&mut self.mouth, &mut self.nose);
        let (lane, from_nose) = (self.velum_lane, nose_even.backward[0]);
        let sums = even.scatter([odd.forward.shift_elements_right::<1>(flow), odd.backward], from_nose, turbulence);
        odd.scatter([even.forward, even.backward.shift_elements_left::<1>(0.0)], 0.0, turbulence);
        let to_nose = (even.coefficients[4] * sums)[lane] - from_nose + FLOOR;
        nose_even.scatter([nose_odd.forward.shift_elements_right::<1>(to_nose), nose_odd.backward], 0.0, 0.0);
        nose_odd.scatter([nose_even.forward, nose_even.backward.shift_elements_left::<1>(0.0)], 0.0, 0.0);
        self.throat += WALL_SMOOTHING * (sums[THROAT_LANE] - self.throat);
        odd.forward[LANES - 1] + nose_odd.forward[NOSE_SECTIONS / 2] + self.throat * self.wall_radiation
    }
}
