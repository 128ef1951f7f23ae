//! A model's prior and sensors, fitted to measured articulation by expectation-maximisation.
//!
//! Each frame's parameters are hidden. They are inferred from its formants and sensors together, and the
//! prior and the sensors' loadings are then refitted to them, leaning on what the model had before.

use nalgebra::{DMatrix, DVector};

use super::Observations;
use crate::acoustics::FORMANTS;
use crate::analysis::Frame;
use crate::codebook::Entries;
use crate::cues::{self, Cue, Evidence, PhoneTable, Phones};
use crate::error::{Error, Result, ensure};
use crate::model::flesh::Give;
use crate::model::gesture::GESTURES;
use crate::model::{Gesture, Linear, Model, Prior, SENSOR_COORDINATES, Tract};
use crate::solver::{Estimate, Solver, Timing};
use crate::speaker::{Template, VoiceSample};
use crate::tuning::TUNED;

/// More frames of one speaker add time and no accuracy.
const MOST_FRAMES: usize = 6_000;
/// In a population, no speaker is worth more tokens than this, however much they said.
const MOST_TOKENS_A_SPEAKER: f64 = 60.0;
const SEARCH_SIZE: usize = 2_048;
const ROUNDS: usize = 12;

/// What a frame's parameters are inferred from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Given {
    FormantsAlone,
    /// Formants, and sensors that need aligning with the model's.
    AnyCoordinates,
    /// Formants, and sensors in the model's own coordinates.
    OwnCoordinates,
}

/// One speaker's frames that have measured sensors.
#[derive(Default)]
pub(super) struct Measurements {
    pub frames: Vec<Frame>,
    pub formant_trust: Vec<f32>,
    pub sensors_mm: Vec<[f32; SENSOR_COORDINATES]>,
    /// Where there are labels. Closures are what ties the sensors, whose origin is unknown, to the wall.
    gestures: Vec<Option<Gesture>>,
    /// The trust that is left where the label is a nasal's or a fricative's.
    formant_weights: Vec<f32>,
    /// How many independent tokens they are worth.
    pub tokens: f64,
}

impl Measurements {
    pub fn of<'a>(speech: impl IntoIterator<Item = &'a Observations<'a>>) -> Result<Self> {
        let (mut rows, mut tokens) = (Vec::new(), 0.0);
        let table = PhoneTable::default();
        for observed in speech {
            let utterance = observed.running.as_ref().map(|(utterance, _)| utterance);
            let read = utterance.and_then(|utterance| Some((utterance, utterance.read_phones(&table)?)));
            let phones =
                read.as_ref().map(|(utterance, (labels, reading))| Phones::new(reading, labels, &utterance.tracks));
            let labelled = |frame| {
                phones
                    .as_ref()
                    .map_or((None, 1.0), |phones| (phones.central_gesture(frame), phones.formant_weight(frame)))
            };
            for (frame, sensors_mm) in observed.sensors_mm.into_iter().flatten().enumerate() {
                if observed.is_speech(frame) && sensors_mm.iter().any(|mm| mm.is_finite()) {
                    rows.push((observed.frames[frame], observed.formant_trust[frame], *sensors_mm, labelled(frame)));
                    tokens += observed.tokens_a_frame;
                }
            }
        }
        ensure!(
            rows.iter().any(|(_, trust, ..)| *trust > 0.0),
            "no speech has measured sensors; put <stem>.ema.csv beside each recording, or columns such as tt_x_mm in the table"
        );
        let mut kept = Self { tokens, ..Self::default() };
        for (frame, trust, sensors_mm, (gesture, weight)) in rows.iter().step_by(rows.len().div_ceil(MOST_FRAMES)) {
            kept.frames.push(*frame);
            kept.gestures.push(*gesture);
            kept.formant_weights.push(trust * weight);
            kept.formant_trust.push(*trust);
            kept.sensors_mm.push(*sensors_mm);
        }
        Ok(kept)
    }

    pub fn rest_mm(&self) -> [f32; SENSOR_COORDINATES] {
        cues::resting_sensors_mm(&self.sensors_mm, &self.formant_trust)
    }

    /// The frames' posterior under a model that is already the speaker's size.
    pub fn infer(&self, model: Model, given: Given) -> Result<Estimate> {
        let tract = &Tract::new(model)?;
        let formants = cues::Formants {
            frames: &self.frames,
            weights: &self.formant_weights,
            variance_share: [1.0; FORMANTS],
            map: None,
            frame_weight: 1.0,
        };
        let rest_mm = (given != Given::OwnCoordinates).then(|| self.rest_mm());
        let sensors = cues::MeasuredSensors { measured_mm: &self.sensors_mm, rest_mm };
        let cues: &[&dyn Cue] = if given == Given::FormantsAlone {
            &[&formants]
        } else {
            &[&LabelledGestures(&self.gestures), &formants, &sensors]
        };
        let entries = &Entries::draw(tract, SEARCH_SIZE, 0)?;
        Solver { tract, entries, log_formant_shift: [0.0; FORMANTS], timing: Timing::UNRELATED }
            .estimate(cues, self.frames.len())
    }
}

struct LabelledGestures<'a>(&'a [Option<Gesture>]);

impl Cue for LabelledGestures<'_> {
    fn add_to(&self, evidence: &mut Evidence) -> Result<()> {
        let modes: Vec<Option<usize>> =
            self.0[evidence.frames()].iter().map(|gesture| gesture.map(|gesture| gesture.mode())).collect();
        let first = evidence.frames().start;
        for (mode, (_, gesture)) in GESTURES.into_iter().enumerate() {
            evidence.support(gesture, |frame| TUNED.label_nats * f32::from(modes[frame - first] == Some(mode)));
        }
        Ok(())
    }
}

/// Weighted sums over frames, with parameters and sensors taken from each speaker's own mean.
pub(super) struct Sums {
    tokens: f64,
    mean: DVector<f64>,
    scatter: DMatrix<f64>,
    /// For each coordinate, over the frames that have it: tokens, and the scatter of the parameters with the coordinate last.
    sensors: Vec<(f64, DMatrix<f64>)>,
}

impl Sums {
    pub fn new(parameters: usize) -> Self {
        let sensors = vec![(0.0, DMatrix::zeros(parameters + 1, parameters + 1)); SENSOR_COORDINATES];
        Self { tokens: 0.0, mean: DVector::zeros(parameters), scatter: DMatrix::zeros(parameters, parameters), sensors }
    }

    /// Adds a speaker who is worth `tokens`, and whose mouth is `scale` times the model's.
    pub fn add(&mut self, measurements: &Measurements, estimate: &Estimate, tokens: f64, scale: f32) {
        let (count, frames) = (self.mean.len(), measurements.frames.len());
        let shapes = DMatrix::from_column_slice(count, frames, &estimate.shapes).cast::<f64>();
        let uncertainty = &estimate.covariance_sum / frames as f64;
        let covariance = |mut values: DMatrix<f64>| {
            let mean = values.column_mean();
            values.column_iter_mut().for_each(|mut column| column -= &mean);
            let mut covariance = &values * values.transpose() / values.ncols() as f64;
            covariance.view_mut((0, 0), (count, count)).zip_apply(&uncertainty, |sum, more| *sum += more);
            covariance
        };
        let trust = DVector::from_column_slice(&measurements.formant_trust).cast::<f64>();
        self.tokens += tokens;
        self.mean += &shapes * &trust * (tokens / trust.sum().max(1e-9));
        self.scatter += covariance(shapes.clone()) * tokens;
        for (coordinate, (total, scatter)) in self.sensors.iter_mut().enumerate() {
            let known: Vec<usize> =
                (0..frames).filter(|frame| measurements.sensors_mm[*frame][coordinate].is_finite()).collect();
            let value = |row: usize, frame: usize| match row < count {
                true => shapes[(row, frame)],
                false => f64::from(measurements.sensors_mm[frame][coordinate] / scale),
            };
            if !known.is_empty() {
                let share = tokens * known.len() as f64 / frames as f64;
                *total += share;
                *scatter +=
                    covariance(DMatrix::from_fn(count + 1, known.len(), |row, column| value(row, known[column])))
                        * share;
            }
        }
    }

    /// The prior that the frames have, leaning on an earlier one that is worth `prior_tokens`.
    pub fn prior(&self, before: &Prior, prior_tokens: f64) -> Prior {
        let old_mean = DVector::from_column_slice(&before.mean).cast::<f64>();
        let mean = (&self.mean + old_mean * TUNED.mean_tokens) / (self.tokens + TUNED.mean_tokens);
        let covariance = (&self.scatter + before.covariance_matrix() * prior_tokens) / (self.tokens + prior_tokens);
        Prior {
            sensor_sd_mm: before.sensor_sd_mm,
            ..Prior::new(mean.iter().map(|value| *value as f32).collect(), &covariance)
        }
    }

    /// Refits a model's sensor loadings, whose own are worth `sensor_tokens`. The sensors keep their resting places.
    pub fn refit_sensors(&self, model: &mut Model, sensor_tokens: f64) -> Result<()> {
        let (count, rest) = (self.mean.len(), &model.prior.mean);
        let coordinates = model.sensors.iter_mut().flat_map(|point| [&mut point.x_mm, &mut point.y_mm]);
        for (linear, (_, scatter)) in coordinates.zip(&self.sensors) {
            let old = DVector::from_column_slice(&linear.loadings).cast::<f64>();
            // A parameter moves the sensors that it moved before: the larynx is no way to raise a lip.
            let stiffness = DVector::from_fn(count, |row, _| sensor_tokens * if old[row] == 0.0 { 1e6 } else { 1.0 });
            let normal = (scatter.view((0, 0), (count, count)) + DMatrix::from_diagonal(&stiffness)).cholesky();
            let normal = normal.ok_or_else(|| Error::invalid("the sensors' values are too large to fit"))?;
            let loadings = normal.solve(&(scatter.view((0, count), (count, 1)) + stiffness.component_mul(&old)));
            let rest_mm = linear.at(rest);
            *linear = Linear {
                mean: 0.0,
                loadings: loadings.iter().map(|mm| if mm.abs() < 1e-3 { 0.0 } else { *mm as f32 }).collect(),
            };
            linear.mean = rest_mm - linear.at(rest);
        }
        Ok(())
    }

    /// How far each sensor coordinate strays from where the model puts it, leaning a little on what the model says.
    pub fn sensor_sd_mm(&self, model: &Model) -> [f32; SENSOR_COORDINATES] {
        let mut sd_mm = model.prior.sensor_sd_mm;
        for ((sd_mm, linear), (tokens, scatter)) in sd_mm.iter_mut().zip(model.sensor_coordinates()).zip(&self.sensors)
        {
            let error =
                DVector::from_iterator(scatter.nrows(), linear.loadings.iter().map(|mm| -f64::from(*mm)).chain([1.0]));
            let variance = (error.dot(&(scatter * &error)) + 4.0 * f64::from(*sd_mm).powi(2)) / (tokens + 4.0);
            *sd_mm = (variance.sqrt() as f32).clamp(0.3, 50.0);
        }
        sd_mm
    }
}

/// Fits a model's prior and sensor loadings to several speakers, each in coordinates of their own.
pub fn fit_population<'a, S>(model: &Model, speakers: &'a [Vec<S>]) -> Result<Model>
where
    &'a S: TryInto<Observations<'a>, Error = Error>,
{
    // A speaker's tokens and running speech were recorded with other coil placements, so they are kept apart.
    let mut groups = Vec::new();
    for speech in speakers {
        let observed = speech.iter().map(TryInto::try_into).collect::<Result<Vec<Observations>>>()?;
        for tokens in [false, true] {
            let own = observed.iter().filter(|observed| observed.running.is_none() == tokens);
            if own.clone().next().is_some() {
                groups.push((Measurements::of(own.clone())?, own.map(|own| own.voice).sum::<VoiceSample>(), tokens));
            }
        }
    }
    let mut fitted = model.clone();
    for _ in 0..ROUNDS {
        let generic = Template::new(Tract::new(fitted)?);
        let [mut all, mut vowels, mut for_sensors] = [(); 3].map(|()| Sums::new(model.parameters.len()));
        for (measurements, sample, tokens) in &groups {
            let (speaker, shared) = (generic.fitted(sample), &generic.tract.model().prior);
            let (mut own, scale) = (speaker.tract.model().clone(), speaker.anatomy.mouth_scale);
            own.prior.covariance = if *tokens { shared.for_tokens().covariance } else { shared.covariance.clone() };
            let worth = measurements.tokens.min(MOST_TOKENS_A_SPEAKER) * if *tokens { TUNED.token_weight } else { 1.0 };
            let estimate = measurements.infer(own.clone(), Given::AnyCoordinates)?;
            all.add(measurements, &estimate, worth, scale);
            for_sensors.add(measurements, &estimate, worth, scale);
            if *tokens {
                vowels.add(measurements, &estimate, worth, scale);
                // The sensors should also be right for the shapes that inversion will really find.
                let mut blind = measurements.infer(own, Given::FormantsAlone)?;
                blind.covariance_sum.fill(0.0);
                for_sensors.add(measurements, &blind, TUNED.blind_weight * worth, scale);
            }
        }
        fitted = Model { prior: all.prior(&model.prior, TUNED.prior_tokens), ..model.clone() };
        for_sensors.refit_sensors(&mut fitted, TUNED.sensor_tokens)?;
        fitted.tie_sensors(Give { at_rest: false, with_wall: false, movement: TUNED.contour_give });
        fitted.prior.sensor_sd_mm = all.sensor_sd_mm(&fitted);
        fitted.prior.token_covariance =
            (vowels.tokens > 0.0).then(|| vowels.prior(&model.prior, TUNED.sensor_tokens).covariance);
    }
    Ok(fitted)
}
