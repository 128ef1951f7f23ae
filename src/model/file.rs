//! A model's JSON file, and the checks that make a loaded model safe to compute with.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{AreaLaw, Linear, LipArea, Model};
use crate::error::{Error, Result, ensure};

/// The version of the model files that this release writes.
const FORMAT_VERSION: u32 = 1;
/// The most parameters that a model may have.
pub const MAX_PARAMETERS: usize = 32;
/// The most grid lines that a model may have.
pub const MAX_GRID_LINES: usize = 256;
const MAX_FILE_BYTES: u64 = 16 << 20;
/// No length in a head, in millimetres, and no coefficient comes near this.
const MAX_VALUE: f32 = 2_000.0;

#[derive(Serialize, Deserialize)]
struct Versioned<M> {
    format_version: u32,
    #[serde(flatten)]
    model: M,
}

impl Model {
    /// Reads and checks a model file.
    pub fn read(path: &Path) -> Result<Self> {
        crate::input::parse_file(path, "a model file", MAX_FILE_BYTES, Self::from_json)
    }

    /// Parses and checks a model file's bytes.
    pub fn from_json(bytes: &[u8]) -> Result<Self> {
        let text = crate::input::text(bytes);
        let damaged = |error| Error::invalid(format!("not a model file: {error}; `artinv model build` makes one"));
        let version = serde_json::from_str::<Versioned<()>>(&text).map_err(damaged)?.format_version;
        ensure!(
            version == FORMAT_VERSION,
            "the model has format version {version}, and this release reads {FORMAT_VERSION}; upgrade artinv"
        );
        let model: Self = serde_json::from_str(&text).map_err(damaged)?;
        model.check()?;
        Ok(model)
    }

    /// The model's file.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&Versioned { format_version: FORMAT_VERSION, model: self })
            .expect("a model is plain data")
    }

    /// All that the parameters move.
    pub(crate) fn linear_quantities(&mut self) -> Vec<&mut Linear> {
        let points = self.lines.iter_mut().flat_map(|line| std::iter::once(&mut line.inner).chain(&mut line.outer));
        let mut all: Vec<_> =
            points.chain(&mut self.sensors).flat_map(|point| [&mut point.x_mm, &mut point.y_mm]).collect();
        all.extend(&mut self.velum_opening_mm);
        if let Some(lips) = self.tube.as_mut().map(|tube| &mut tube.lips) {
            all.extend([&mut lips.length_mm, &mut lips.height_mm].into_iter().chain(&mut lips.incisor_limit_cm2));
            match &mut lips.area {
                LipArea::Ellipse { width_mm } => all.push(width_mm),
                LipArea::Quadratic { slopes_cm2, .. } => all.extend(slopes_cm2),
            }
        }
        all
    }

    /// Whether the model's parts agree in size and hold usable numbers.
    pub fn check(&self) -> Result<()> {
        let (count, lines) = (self.parameters.len(), self.lines.len());
        let usable = |values: &[f32]| values.iter().all(|value| value.abs() <= MAX_VALUE);
        let one_each = |values: &[f32]| values.len() == count && usable(values);
        ensure!((1..=MAX_PARAMETERS).contains(&count), "a model has 1 to {MAX_PARAMETERS} parameters, not {count}");
        ensure!((3..=MAX_GRID_LINES).contains(&lines), "a model has 3 to {MAX_GRID_LINES} grid lines, not {lines}");
        ensure!(self.optional_parameters < count, "at least one parameter cannot be optional");
        for (index, name) in self.parameters.iter().enumerate() {
            ensure!(
                name.starts_with(|first: char| first.is_ascii_alphabetic())
                    && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
                    && !self.parameters[..index].iter().any(|other| other.eq_ignore_ascii_case(name)),
                "the parameter {name:?} needs a name of its own, in letters, digits and underscores"
            );
        }
        ensure!(
            self.clone().linear_quantities().iter().all(|linear| usable(&[linear.mean]) && one_each(&linear.loadings)),
            "every mean and loading must lie within ±{MAX_VALUE}, with {count} loadings to each mean"
        );
        ensure!(
            self.lines.iter().all(|line| (line.direction[0].hypot(line.direction[1]) - 1.0).abs() < 0.01),
            "every grid line's direction must be a unit vector"
        );
        ensure!(self.lines.is_sorted_by_key(|line| line.region), "grid lines must run from the larynx to the teeth");
        for prior in [&self.prior, &self.prior.for_tokens()] {
            ensure!(
                one_each(&prior.mean)
                    && prior.covariance.len() == count
                    && prior.covariance.iter().all(|row| one_each(row)),
                "the prior needs {count} means and a {count} by {count} covariance"
            );
            prior.colouring()?;
        }
        ensure!(
            self.prior.sensor_sd_mm.iter().all(|sd| (0.01..100.0).contains(sd)),
            "each sensor_sd_mm must be 0.01 to 100"
        );
        let Some(tube) = &self.tube else { return Ok(()) };
        match &tube.area_law {
            AreaLaw::AlphaBeta { alpha, beta } => ensure!(
                alpha.len() == lines - 1
                    && beta.len() == lines - 1
                    && alpha.iter().all(|alpha| (0.01..100.0).contains(alpha))
                    && beta.iter().all(|beta| (0.1..4.0).contains(beta)),
                "the area law needs an alpha (0.01 to 100) and a beta (0.1 to 4) for each of {} sections",
                lines - 1
            ),
            AreaLaw::Bergame { coefficients } => {
                ensure!(usable(coefficients.as_flattened()), "the area coefficients must lie within ±{MAX_VALUE}");
            }
        }
        if let LipArea::Quadratic { constant_cm2, slopes_cm2 } = &tube.lips.area {
            ensure!(usable(&[*constant_cm2]) && slopes_cm2.len() == count, "the lip area needs {count} slopes");
        }
        Ok(())
    }
}
