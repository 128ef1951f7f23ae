//! A model made ready to compute with.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::flesh::{TONGUE_SENSORS, onto_contour};
use super::kernel::Kernel;
use super::{AreaLaw, Linear, Lips, Model, Point, Region, Sensors};
use crate::acoustics::{AreaFunction, FORMANTS, Formants};
use crate::error::{Error, Result};
use crate::simd::{LANES, V, splat, transpose_rows, vectorised};

#[derive(Debug, Clone)]
pub(crate) struct Line {
    pub region: Region,
    pub direction: [f32; 2],
    pub middle: Point,
    pub span: Point,
    pub gap_mm: Linear,
    /// Along the resting wall from the upper incisor.
    wall_position_mm: f32,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum SectionLaw {
    Power { alpha: f32, beta: f32 },
    HalfPowers([f32; 4]),
}

/// The two midsagittal contours of one shape, with a point on each grid line.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Contours {
    /// The front of the larynx, the tongue and the lower incisor.
    pub inner_mm: Vec<[f32; 2]>,
    /// The back of the larynx, the pharynx wall, the palate and the upper incisor.
    pub outer_mm: Vec<[f32; 2]>,
}

/// The constrictions of one shape. A location is the distance along the wall back from the upper incisor.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct TractVariables {
    /// The gap between the lips.
    pub lip_aperture_mm: f32,
    /// The length of the lip horn.
    pub lip_protrusion_mm: f32,
    /// The narrowest gap over the tongue's blade and tip.
    pub tip_constriction_mm: f32,
    /// Where that is.
    pub tip_location_mm: f32,
    /// The narrowest gap from the tongue root to the hard palate.
    pub body_constriction_mm: f32,
    /// Where that is.
    pub body_location_mm: f32,
    /// The narrowest gap under the hard palate.
    pub palatal_constriction_mm: f32,
    /// The narrowest gap under the soft palate.
    pub velar_constriction_mm: f32,
    /// The narrowest gap in the pharynx.
    pub pharyngeal_constriction_mm: f32,
    /// The way to the nose; zero when it is shut, and in a model without a velum.
    pub velum_opening_mm: f32,
}

/// A [`Model`] that can make sound.
///
/// Each method takes any number of shapes, one after another with a value for each parameter, and
/// returns one result for each whole shape.
///
/// ```
/// use artinv::model::{Model, Tract};
///
/// let tract = Tract::new(Model::maeda())?;
/// let closed_and_open = [[1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [-2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]];
/// let formants = tract.formants(closed_and_open.as_flattened());
/// assert!(formants[1].frequency_hz[0] > formants[0].frequency_hz[0], "a lower jaw raises F1");
/// # Ok::<(), artinv::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Tract {
    model: Model,
    pub(crate) lines: Vec<Line>,
    pub(super) laws: Vec<SectionLaw>,
    pub(crate) lips: Lips,
    /// The parameters from independent unit Gaussians, by the prior.
    pub(crate) colouring: Vec<Linear>,
    positions: Vec<f32>,
}

fn distance(from: [f32; 2], to: [f32; 2]) -> f32 {
    (to[0] - from[0]).hypot(to[1] - from[1])
}

impl Tract {
    /// Fails for a damaged model, and for a tongue-only one.
    pub fn new(model: Model) -> Result<Self> {
        model.check()?;
        let silent = || {
            Error::invalid(
                "this model has a tongue but no walls or lips, so it has no area function and cannot make sound; \
                 `model_builder::completed` lends it generic ones",
            )
        };
        let tube = model.tube.as_ref().ok_or_else(silent)?;
        let mut lines = Vec::new();
        let (mut wall_position_mm, mut wall_point) = (0.0, None);
        for line in model.lines.iter().rev() {
            let outer = line.outer.as_ref().ok_or_else(silent)?;
            wall_position_mm += wall_point.replace(outer.mean()).map_or(0.0, |ahead| distance(ahead, outer.mean()));
            let (middle, span) = (outer.blend(0.5, &line.inner, 0.5), outer.blend(1.0, &line.inner, -1.0));
            let gap_mm = span.along(line.direction);
            lines.push(Line { region: line.region, direction: line.direction, middle, span, gap_mm, wall_position_mm });
        }
        lines.reverse();

        let lengths: Vec<f32> =
            lines.windows(2).map(|ends| distance(ends[0].middle.mean(), ends[1].middle.mean())).collect();
        let total = (lengths.iter().sum::<f32>() + tube.lips.length_mm.mean.max(0.0)).max(f32::EPSILON);
        let middles = lengths.iter().scan(0.0, |end, length| {
            *end += length;
            Some((*end - length / 2.0) / total)
        });
        let positions: Vec<f32> = middles.collect();
        let laws = match &tube.area_law {
            AreaLaw::AlphaBeta { alpha, beta } => {
                alpha.iter().zip(beta).map(|(&alpha, &beta)| SectionLaw::Power { alpha, beta }).collect()
            }
            AreaLaw::Bergame { coefficients } => (positions.iter().map(|&position| AreaLaw::fourier_terms(position)))
                .map(|terms| {
                    coefficients.map(|series| series.iter().zip(terms).map(|(weight, term)| weight * term).sum())
                })
                .map(SectionLaw::HalfPowers)
                .collect(),
        };
        Ok(Self { lines, laws, lips: tube.lips.clone(), colouring: model.prior.colouring()?, positions, model })
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// How many values make a shape.
    pub fn parameter_count(&self) -> usize {
        self.model.parameters.len()
    }

    /// The sections between grid lines, and two for the lips.
    pub fn section_count(&self) -> usize {
        self.laws.len() + 2
    }

    /// The middle of each section between grid lines in the mean shape, from 0 at the glottis to 1 at the lips.
    pub fn section_positions(&self) -> &[f32] {
        &self.positions
    }

    /// Shapes from their whitened form, in which the prior is the unit Gaussian.
    pub(crate) fn coloured(&self, whitened: &[f32]) -> Vec<f32> {
        let mut shapes = Vec::with_capacity(whitened.len());
        for shape in whitened.chunks(self.parameter_count()) {
            shapes.extend(self.colouring.iter().map(|parameter| parameter.at(shape)));
        }
        shapes
    }

    /// A quantity as a function of the whitened parameters.
    pub(crate) fn whitened(&self, quantity: &Linear) -> Linear {
        let terms = self.colouring.iter().zip(&quantity.loadings);
        terms.fold(Linear::constant(quantity.mean, self.parameter_count()), |sum, (parameter, loading)| {
            sum + &(parameter * *loading)
        })
    }

    /// Each shape's formants and bandwidths.
    pub fn formants(&self, shapes: &[f32]) -> Vec<Formants> {
        vectorised!(simd => formants(simd, self, shapes))
    }

    /// For each shape and formant, the derivatives of the formant's logarithm by the parameters.
    pub fn log_formant_jacobians(&self, shapes: &[f32]) -> Vec<[Vec<f32>; FORMANTS]> {
        vectorised!(simd => jacobians(simd, self, shapes))
    }

    /// Each shape's area function.
    pub fn area_functions(&self, shapes: &[f32]) -> Vec<AreaFunction> {
        vectorised!(simd => self.each_shape(simd, shapes, |kernel, parameters| kernel.set_shape(parameters), |kernel, lane, _| {
            AreaFunction {
                area_cm2: kernel.sections.iter().map(|section| section.area_cm2[lane]).collect(),
                length_cm: kernel.sections.iter().map(|section| section.length_mm[lane] / 10.0).collect(),
            }
        }))
    }

    /// Each shape's contours, with the tongue stopped at the wall.
    pub fn contours(&self, shapes: &[f32]) -> Vec<Contours> {
        vectorised!(simd => self.each_shape(simd, shapes, Kernel::set_contours, |kernel, lane, _| {
            let side = |half: f32| {
                let points = kernel.crossings.iter();
                points.map(|line| [0, 1].map(|axis| line.middle_mm[axis][lane] + half * line.span_mm[axis][lane])).collect()
            };
            Contours { inner_mm: side(-0.5), outer_mm: side(0.5) }
        }))
    }

    /// Each shape's sensors.
    pub fn sensors_mm(&self, shapes: &[f32]) -> Vec<Sensors> {
        vectorised!(simd => sensors(simd, self, shapes))
    }

    /// Each shape's constrictions.
    pub fn variables(&self, shapes: &[f32]) -> Vec<TractVariables> {
        vectorised!(simd => self.each_shape(simd, shapes, Kernel::set_contours, |kernel, lane, shape| {
            let gap_mm = |line: usize| kernel.crossings[line].gap_mm[lane];
            let (tip_constriction_mm, tip_location_mm) = self.constriction(Region::Alveolar, Region::Alveolar, gap_mm);
            let (body_constriction_mm, body_location_mm) = self.constriction(Region::Pharynx, Region::Palatal, gap_mm);
            let narrowest_mm = |region| self.lines_in(region, region).map(gap_mm).fold(f32::MAX, f32::min).max(0.0);
            TractVariables {
                palatal_constriction_mm: narrowest_mm(Region::Palatal),
                velar_constriction_mm: narrowest_mm(Region::Velar),
                pharyngeal_constriction_mm: narrowest_mm(Region::Pharynx),
                velum_opening_mm: self.velum_opening_mm(shape),
                lip_aperture_mm: self.lips.height_mm.at(shape).max(0.0),
                lip_protrusion_mm: self.lips.length_mm.at(shape).max(0.0),
                tip_constriction_mm,
                tip_location_mm,
                body_constriction_mm,
                body_location_mm,
            }
        }))
    }

    pub(crate) fn velum_opening_mm(&self, shape: &[f32]) -> f32 {
        self.model.velum_opening_mm.as_ref().map_or(0.0, |opening_mm| opening_mm.at(shape).max(0.0))
    }

    /// The grid lines from one region to another; the nearest line, if the model has none there.
    pub(crate) fn lines_in(&self, back: Region, front: Region) -> std::ops::Range<usize> {
        let start = self.lines.partition_point(|line| line.region < back).min(self.lines.len() - 1);
        start..self.lines.partition_point(|line| line.region <= front).max(start + 1)
    }

    /// The narrowest gap in some regions and its location, which a parabola places between the grid lines.
    fn constriction(&self, back: Region, front: Region, gap_mm: impl Fn(usize) -> f32) -> (f32, f32) {
        let lines = self.lines_in(back, front);
        let narrowest =
            lines.clone().fold(lines.start, |best, line| if gap_mm(line) < gap_mm(best) { line } else { best });
        let mut location_mm = self.lines[narrowest].wall_position_mm;
        if narrowest > lines.start && narrowest + 1 < lines.end {
            let (behind, here, ahead) = (gap_mm(narrowest - 1), gap_mm(narrowest), gap_mm(narrowest + 1));
            let spacing =
                (self.lines[narrowest + 1].wall_position_mm - self.lines[narrowest - 1].wall_position_mm) / 2.0;
            location_mm += spacing * 0.5 * (behind - ahead) / (behind - 2.0 * here + ahead).max(1e-6);
        }
        (gap_mm(narrowest).max(0.0), location_mm)
    }

    fn each_shape<'a, S: Simd, T>(
        &'a self,
        simd: S,
        shapes: &[f32],
        compute: impl Fn(&mut Kernel<'a, S>, &[V<S>]),
        read: impl Fn(&Kernel<'a, S>, usize, &[f32]) -> T,
    ) -> Vec<T> {
        let mut results = Vec::with_capacity(shapes.len() / self.parameter_count());
        self.each_batch(simd, shapes, |kernel, parameters, rows| {
            compute(kernel, parameters);
            results.extend(rows.chunks(parameters.len()).enumerate().map(|(lane, shape)| read(kernel, lane, shape)));
        });
        results
    }

    /// Calls `visit` with up to sixteen shapes at a time, in lanes and as rows.
    #[inline(always)]
    pub(crate) fn each_batch<'a, S: Simd>(
        &'a self,
        simd: S,
        shapes: &[f32],
        mut visit: impl FnMut(&mut Kernel<'a, S>, &[V<S>], &[f32]),
    ) {
        let count = self.parameter_count();
        let (mut kernel, mut parameters) = (Kernel::new(simd, self), vec![splat(simd, 0.0); count]);
        for rows in shapes[..shapes.len() / count * count].chunks(LANES * count) {
            transpose_rows(rows, &mut parameters);
            visit(&mut kernel, &parameters, rows);
        }
    }
}

#[simd]
fn formants<S: Simd>(simd: S, tract: &Tract, shapes: &[f32]) -> Vec<Formants> {
    let mut results = Vec::with_capacity(shapes.len() / tract.parameter_count());
    tract.each_batch(simd, shapes, |kernel, parameters, rows| {
        kernel.set_shape(parameters);
        results.extend_from_slice(&kernel.tubes.formants()[..rows.len() / parameters.len()]);
    });
    results
}

#[simd]
fn jacobians<S: Simd>(simd: S, tract: &Tract, shapes: &[f32]) -> Vec<[Vec<f32>; FORMANTS]> {
    let mut results = Vec::new();
    tract.each_batch(simd, shapes, |kernel, parameters, rows| {
        kernel.set_shape(parameters);
        let gradients = kernel.formants_hz(None).map(|frequency_hz| {
            let mut gradient = parameters.to_vec();
            kernel.log_formant_gradient(frequency_hz, &mut gradient);
            gradient
        });
        let of_lane =
            |lane: usize| gradients.each_ref().map(|gradient| gradient.iter().map(|term| term[lane]).collect());
        results.extend((0..rows.len() / parameters.len()).map(of_lane));
    });
    results
}

#[simd]
fn sensors<S: Simd>(simd: S, tract: &Tract, shapes: &[f32]) -> Vec<Sensors> {
    let mut results = Vec::with_capacity(shapes.len() / tract.parameter_count());
    tract.each_batch(
        simd,
        shapes,
        #[inline(always)]
        |kernel, parameters, rows| {
            let mut places = [[splat(simd, 0.0); 2]; super::SENSORS.len()];
            for (place, sensor) in places.iter_mut().zip(&tract.model.sensors) {
                *place = [sensor.x_mm.at_lanes(simd, parameters), sensor.y_mm.at_lanes(simd, parameters)];
            }
            if tract.model.sensors_on_tongue {
                kernel.set_contours(parameters);
                for place in &mut places[..TONGUE_SENSORS] {
                    *place = onto_contour(&kernel.crossings[tract.lines_in(Region::Pharynx, Region::Alveolar)], *place);
                }
            }
            let of_lane = |lane: usize| -> Sensors { std::array::from_fn(|index| places[index / 2][index % 2][lane]) };
            results.extend((0..rows.len() / parameters.len()).map(of_lane));
        },
    );
    results
}
