//! A model resized to a speaker.

use serde::{Deserialize, Serialize};

use super::{LipArea, Model, Point, Region};

/// A speaker's size, as multiples of a model's own.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Anatomy {
    /// The mouth's length, and every width.
    pub mouth_scale: f32,
    /// The length of the pharynx and larynx.
    pub pharynx_scale: f32,
}

impl Anatomy {
    /// The scales that a user may give: far beyond any speaker's, and short of a broken model's.
    pub(crate) const SCALE_RANGE: std::ops::RangeInclusive<f32> = 0.3..=3.0;

    /// Checks that each scale lies from 0.3 to 3.
    pub fn new(mouth_scale: f32, pharynx_scale: f32) -> crate::Result<Self> {
        let is_usable = [mouth_scale, pharynx_scale].iter().all(|scale| Self::SCALE_RANGE.contains(scale));
        crate::error::ensure!(is_usable, "a scale must lie from 0.3 to 3");
        Ok(Self { mouth_scale, pharynx_scale })
    }
}

impl Default for Anatomy {
    fn default() -> Self {
        Self { mouth_scale: 1.0, pharynx_scale: 1.0 }
    }
}

fn resize(point: &mut Point, scale: f32) {
    *point = Point { x_mm: &point.x_mm * scale, y_mm: &point.y_mm * scale };
}

impl Model {
    /// This model with its mouth and pharynx resized. The upper incisor stays at the origin.
    pub fn with_anatomy(&self, anatomy: Anatomy) -> Self {
        let (scale, stretch) = (anatomy.mouth_scale, anatomy.pharynx_scale / anatomy.mouth_scale);
        let mut model = self.clone();
        let top = self.lines.iter().rfind(|line| line.region <= Region::Pharynx);
        let top_mm = top.map_or(f32::NEG_INFINITY, |line| scale * line.inner.y_mm.mean);
        for line in &mut model.lines {
            let in_pharynx = line.region <= Region::Pharynx;
            for point in std::iter::once(&mut line.inner).chain(&mut line.outer) {
                resize(point, scale);
                if in_pharynx && point.y_mm.mean < top_mm {
                    point.y_mm = &point.y_mm * stretch;
                    point.y_mm.mean += top_mm * (1.0 - stretch);
                }
            }
        }
        model.sensors.iter_mut().for_each(|point| resize(point, scale));
        model.velum_opening_mm.iter_mut().for_each(|opening_mm| *opening_mm = &*opening_mm * scale);
        if let Some(lips) = model.tube.as_mut().map(|tube| &mut tube.lips) {
            lips.length_mm = &lips.length_mm * scale;
            lips.height_mm = &lips.height_mm * scale;
            lips.incisor_limit_cm2.iter_mut().for_each(|limit| *limit = &*limit * (scale * scale));
            match &mut lips.area {
                LipArea::Ellipse { width_mm } => *width_mm = &*width_mm * scale,
                LipArea::Quadratic { constant_cm2, slopes_cm2 } => {
                    *constant_cm2 *= scale * scale;
                    slopes_cm2.iter_mut().for_each(|slope| *slope = &*slope * (scale * scale));
                }
            }
        }
        model
    }
}
