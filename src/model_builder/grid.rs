//! The semi-polar grid, placed on a speaker.
//!
//! A *station* is a distance along the grid: negative down the pharynx, zero where the bend starts, and on along an
//! arc of the tongue's radius into the mouth. A *reach* is a distance along the line at a station.

use std::f64::consts::FRAC_PI_2;

use super::clean::RESCALE;
use super::contours::{Frame, Part, curves};
use super::curve::{self, Place, angle_rad, chord, median_curve, unit};
use super::recipe::GridPlan;
use crate::error::{Error, Result, ensure};

const SAMPLES: usize = 41;
/// A child's tongue on ultrasound to a large man's on X-ray, from root to tip.
const TONGUE_LENGTH_MM: std::ops::RangeInclusive<f64> = 25.0..=250.0;
/// The centre lies at least this share of the tongue's chord below its arch, so that no tongue passes it.
const LEAST_DEPTH: f64 = 0.42;
/// The apex is where the tongue's surface falls away this steeply from the way out of the mouth.
const APEX_SLOPE_DEG: f64 = 45.0;

#[derive(Debug, Clone)]
pub(super) struct Grid {
    pub centre: Place,
    pub pharynx_rad: f64,
    pub mouth_rad: f64,
    pub radius_mm: f64,
    /// From the median tongue's root to its apex: the speaker's size.
    pub tongue_chord_mm: f64,
}

fn apex_direction(mouth_rad: f64) -> Place {
    unit(mouth_rad + FRAC_PI_2 - APEX_SLOPE_DEG.to_radians())
}

impl Grid {
    /// Lays the straight parts along the pharynx wall and the front of the palate, or else along the tongue's ends.
    pub fn place(frames: &[Frame], plan: &GridPlan, axis_signs: Place) -> Result<Self> {
        let typical = |part| median_curve(curves(frames, part).filter(|curve| curve.len() >= 2), SAMPLES);
        let (tongue, palate, wall) = (typical(Part::Tongue), typical(Part::Palate), typical(Part::Pharynx));
        let length_mm = curve::length_mm(&tongue);
        ensure!(TONGUE_LENGTH_MM.contains(&length_mm), "the tongue is {length_mm:.1} long, {RESCALE}");
        let back = if wall.is_empty() { &tongue[..SAMPLES / 4] } else { &wall[..] };
        let front = if palate.is_empty() { &tongue[SAMPLES * 2 / 3..] } else { &palate[SAMPLES / 3..] };
        let heading = |given: Option<f64>, curve: &[Place], least_deg: f64, most_deg: f64| {
            given.unwrap_or(angle_rad(chord(curve)).to_degrees().clamp(least_deg, most_deg)).to_radians()
        };
        let pharynx_rad = heading(plan.pharynx_deg, back, 30.0, 150.0);
        // Maeda's grid turns through 112.5 degrees; a steep alveolar ridge must not turn it much further.
        let pharynx_deg = pharynx_rad.to_degrees();
        let mouth_rad = heading(plan.mouth_deg, front, pharynx_deg - 120.0, pharynx_deg - 45.0);

        let root = tongue[0];
        let span = curve::extreme(&tongue, apex_direction(mouth_rad)).map_or(Place::zeros(), |apex| apex - root);
        let shapeless = || Error::invalid("the tongue does not run from a root to a tip; list its points in order");
        let outwards = Place::new(-span.y, span.x).try_normalize(length_mm / 4.0).ok_or_else(shapeless)?;
        let arch_mm = tongue.iter().map(|place| (place - root).dot(&outwards)).fold(0.0, f64::max);
        let automatic = root + span / 2.0 - outwards * (LEAST_DEPTH * span.norm() - arch_mm).max(0.0);
        let centre = plan.centre_mm.map_or(automatic, |given| Place::from(given).component_mul(&axis_signs));
        ensure!(
            (centre - automatic).norm() < span.norm() / 2.0,
            "the grid's centre is not under the tongue; put it near {:.0},{:.0}",
            automatic.x * axis_signs.x,
            automatic.y * axis_signs.y
        );
        let radius_mm = curve::median(tongue.iter().map(|place| (place - centre).norm())).ok_or_else(shapeless)?;
        Ok(Self { centre, pharynx_rad, mouth_rad, radius_mm, tongue_chord_mm: span.norm() })
    }

    /// The station where the bend ends.
    pub fn bend_mm(&self) -> f64 {
        self.radius_mm * (self.pharynx_rad - self.mouth_rad)
    }

    /// The foot and outward unit vector of the line at a station.
    pub fn line(&self, station_mm: f64) -> (Place, Place) {
        let in_bend_mm = station_mm.clamp(0.0, self.bend_mm());
        let heading_rad = self.pharynx_rad - in_bend_mm / self.radius_mm;
        (self.centre + unit(heading_rad) * (station_mm - in_bend_mm), unit(heading_rad + FRAC_PI_2))
    }

    pub fn point(&self, station_mm: f64, reach_mm: f64) -> Place {
        let (foot, direction) = self.line(station_mm);
        foot + direction * reach_mm
    }

    pub fn station_mm(&self, place: Place) -> f64 {
        let offset = place - self.centre;
        let (up_mm, out_mm) = (offset.dot(&unit(self.pharynx_rad)), offset.dot(&unit(self.mouth_rad)));
        if up_mm + out_mm < 0.0 && up_mm < 0.0 {
            up_mm
        } else if out_mm > 0.0 {
            self.bend_mm() + out_mm
        } else {
            self.radius_mm * up_mm.atan2(offset.dot(&unit(self.pharynx_rad + FRAC_PI_2)))
        }
    }

    pub fn reach_mm(&self, place: Place) -> f64 {
        let (foot, direction) = self.line(self.station_mm(place));
        (place - foot).dot(&direction)
    }

    /// The reaches at which a curve crosses the line at a station, leaving out the far side of the tract.
    pub fn crossings(&self, curve: &[Place], station_mm: f64) -> impl Iterator<Item = f64> {
        let (foot, direction) = self.line(station_mm);
        let least_mm = if (0.0..=self.bend_mm()).contains(&station_mm) { 0.0 } else { -0.4 * self.radius_mm };
        curve::crossings(curve, foot, direction).filter(move |reach_mm| *reach_mm > least_mm)
    }

    /// A tracing may stop at the apex, or go on round it to the floor of the mouth.
    pub fn apex(&self, tongue: &[Place]) -> Option<Place> {
        curve::extreme(tongue, apex_direction(self.mouth_rad))
    }

    /// Stations from `first_mm` to `last_mm`, `density` times as close in the straight parts as in the bend.
    pub fn spaced(&self, first_mm: f64, last_mm: f64, count: usize, density: f64) -> Vec<f64> {
        let stretch = |station_mm: f64, by: f64| {
            let in_bend_mm = station_mm.clamp(0.0, self.bend_mm());
            in_bend_mm + (station_mm - in_bend_mm) * by
        };
        let (first, last) = (stretch(first_mm, density), stretch(last_mm, density));
        (0..count)
            .map(|index| stretch(first + (last - first) * index as f64 / (count - 1) as f64, 1.0 / density))
            .collect()
    }
}
