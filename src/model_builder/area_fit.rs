//! Bergame's area law S(x, d), fitted to formants (Beautemps et al. 2001, IV B 1).

use nalgebra::{DMatrix, DVector};
use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use serde::{Deserialize, Serialize};

use super::figures::{mean_square, rounded};
use super::frame_measures::FrameMeasure;
use super::least_squares::minimise;
use crate::acoustics::FORMANTS;
use crate::error::{Error, Result, ensure};
use crate::model::{AreaLaw, Model, Tract};

/// The fewest frames with formants that the 28 coefficients are fitted to.
pub const MIN_FORMANT_FRAMES: usize = 8;
/// A longer corpus is thinned evenly to this many frames.
const MAX_FIT_FRAMES: usize = 4_000;
const POWERS: [f64; 4] = [1.0, 1.5, 2.0, 2.5];
const TERMS: usize = 7;
/// The law is kept positive, and near its start, at these midsagittal distances.
const CHECKED_CM: [f64; 9] = [0.05, 0.15, 0.3, 0.6, 1.0, 1.5, 2.0, 3.0, 4.0];
/// No area may fall below this share of the starting law's.
const LEAST_AREA_SHARE: f64 = 0.15;
/// The same penalty keeps the resting shape's sections this wide, or repeated fits would close them. Our own choice.
const LEAST_REST_CM2: f32 = 0.5;
/// Penalties in the units of χ², in Hz: for an area 100 % below that floor, and for changing every area by 100 %.
const FLOOR_PENALTY_HZ: f64 = 1e5;
const PAIRED_CHANGE_PENALTY_HZ: f64 = 5.0;
/// Where the formants are noisy, as a scanner's are, it is this many times the mean χ² that a first fit leaves. Our own choice.
const NOISY_CHANGE_PENALTY: f64 = 8.0;
/// A vowel space says much less than paired frames do, so the law stays closer to its start.
const UNPAIRED_CHANGE_PENALTY_HZ: f64 = 100.0;
/// One frame in this many is left out to measure the error.
const LEFT_OUT_EVERY: usize = 5;
/// A shape is a vowel's if no section is narrower than this.
const VOWEL_AREA_CM2: f32 = 0.25;
const SAMPLED_SHAPES: usize = 3_000;
/// A vowel space is compared by each formant's mean in this many equal bands, without the outer 5 % of each end.
const BANDS: usize = 6;
const LEAST_VOWEL_FRAMES: usize = 30;

/// How well an area law predicts formants. Each list runs from F1 to F4, with no value for one never measured.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct AreaFit {
    /// Whether each frame had its own shape. If not, the errors are between the two vowel spaces' bands.
    pub paired: bool,
    /// The frames with formants.
    pub frames: usize,
    /// The relative RMS error of the law that the model had.
    pub before_percent: [Option<f64>; FORMANTS],
    /// That of the fitted law; for paired frames, on the fifth of them left out of a trial fit.
    pub after_percent: [Option<f64>; FORMANTS],
}

type FormantRows = Vec<[f64; FORMANTS]>;

/// The coefficients, in axes where a unit step changes the areas by 100 % RMS. The raw ones are nearly collinear.
struct LawSpace<'a> {
    model: &'a Model,
    start: DVector<f64>,
    axes: DMatrix<f64>,
    /// The area at each checked place and distance as a share of the present law's, from the coefficients.
    shares: DMatrix<f64>,
    /// The least area of each section at rest.
    least_rest_cm2: Vec<f32>,
}

fn basis(position: f32, distance_cm: f64) -> impl Iterator<Item = f64> {
    let terms = AreaLaw::fourier_terms(position);
    POWERS.into_iter().flat_map(move |power| terms.map(|term| f64::from(term) * distance_cm.powf(power)))
}

fn formants_hz(tract: &Tract, shapes: &[f32]) -> FormantRows {
    tract.formants(shapes).iter().map(|formants| formants.frequency_hz.map(f64::from)).collect()
}

fn rest_cm2(tract: &Tract) -> Vec<f32> {
    tract.area_functions(&tract.model().prior.mean).remove(0).area_cm2
}

fn chi_of((measured_hz, predicted_hz): (&f64, &f64)) -> f64 {
    (measured_hz - predicted_hz) / measured_hz.sqrt()
}

impl<'a> LawSpace<'a> {
    fn around(tract: &'a Tract) -> Result<Self> {
        let model = tract.model();
        let present_cm2 =
            |section: usize, position: f32, distance_cm: f64| match model.tube.as_ref().map(|tube| &tube.area_law) {
                Some(AreaLaw::AlphaBeta { alpha, beta }) => {
                    f64::from(alpha[section]) * distance_cm.powf(beta[section].into())
                }
                Some(AreaLaw::Bergame { coefficients }) => basis(position, distance_cm)
                    .zip(coefficients.as_flattened())
                    .map(|(term, weight)| term * f64::from(*weight))
                    .sum(),
                None => 0.0,
            };
        let mut cells = Vec::new();
        for (section, &position) in tract.section_positions().iter().enumerate() {
            for distance_cm in CHECKED_CM {
                let area_cm2 = present_cm2(section, position, distance_cm).max(0.05 * distance_cm);
                cells.extend(basis(position, distance_cm).map(|term| term / area_cm2));
            }
        }
        let count = POWERS.len() * TERMS;
        let shares = DMatrix::from_row_slice(cells.len() / count, count, &cells);
        // The ridge keeps the coefficients small enough for single precision.
        let gram = shares.tr_mul(&shares) / shares.nrows() as f64 + DMatrix::identity(count, count) * 1e-7;
        let axes = gram.cholesky().and_then(|factor| factor.l().transpose().try_inverse());
        let axes = axes.ok_or_else(|| Error::invalid("the model's sections are too uneven to fit an area law to"))?;
        let least_rest_cm2 = rest_cm2(tract).into_iter().map(|cm2| cm2.min(LEAST_REST_CM2)).collect();
        Ok(Self { model, least_rest_cm2, start: &axes * axes.tr_mul(&shares.row_mean_tr()), axes, shares })
    }

    fn origin(&self) -> DVector<f64> {
        DVector::zeros(self.start.len())
    }

    fn tract(&self, step: &DVector<f64>) -> Result<Tract> {
        let weights = &self.start + &self.axes * step;
        let coefficients =
            std::array::from_fn(|power| std::array::from_fn(|term| weights[power * TERMS + term] as f32));
        let mut model = Model { statistics: Default::default(), ..self.model.clone() };
        model.tube.iter_mut().for_each(|tube| tube.area_law = AreaLaw::Bergame { coefficients });
        Tract::new(model)
    }

    /// Minimises the paper's χ² = Σ (measured − predicted)² / measured, plus the penalties.
    fn fit(
        &self,
        from: DVector<f64>,
        measured_hz: &FormantRows,
        change_penalty_hz: f64,
        predict: impl Fn(&Tract) -> FormantRows + Sync,
    ) -> DVector<f64> {
        let floor_weight = (FLOOR_PENALTY_HZ * measured_hz.len() as f64 / self.shares.nrows() as f64).sqrt();
        minimise(from, |step| {
            let broken = |_| (vec![[0.0; FORMANTS]; measured_hz.len()], vec![0.0; self.least_rest_cm2.len()]);
            let (predicted_hz, rest_cm2) =
                self.tract(step).map_or_else(broken, |tract| (predict(&tract), rest_cm2(&tract)));
            let pairs = measured_hz.as_flattened().iter().zip(predicted_hz.as_flattened());
            let chi = pairs.filter(|(measured, _)| !measured.is_nan()).map(chi_of);
            let shares = &self.shares * (&self.start + &self.axes * step);
            let floor = shares.iter().map(|share| floor_weight * (1.0 - share / LEAST_AREA_SHARE).max(0.0));
            let rest = rest_cm2
                .iter()
                .zip(&self.least_rest_cm2)
                .map(|(cm2, least)| floor_weight * f64::from(1.0 - cm2 / least).max(0.0));
            let change = step.iter().map(|step| step * change_penalty_hz.sqrt());
            DVector::from_vec(chi.chain(floor).chain(rest).chain(change).collect())
        })
    }

    fn finished(&self, step: &DVector<f64>) -> Result<Model> {
        Ok(Model { statistics: self.model.statistics.clone(), ..self.tract(step)?.model().clone() })
    }
}

fn errors_percent(measured_hz: &FormantRows, predicted_hz: &FormantRows) -> [Option<f64>; FORMANTS] {
    std::array::from_fn(|formant| {
        let errors: Vec<f64> =
            measured_hz.iter().zip(predicted_hz).map(|(is, fit)| fit[formant] / is[formant] - 1.0).collect();
        errors.iter().any(|error| !error.is_nan()).then(|| rounded(100.0 * mean_square(&errors).sqrt()))
    })
}

fn is_open(tract: &Tract, shapes: &[f32]) -> Vec<bool> {
    tract.area_functions(shapes).iter().map(|tube| tube.area_cm2.iter().all(|area| *area >= VOWEL_AREA_CM2)).collect()
}

/// Fits the law to shapes and their own formants: the vowels first, and then all frames.
///
/// `shapes` holds one shape after another, one for each of `measures`. If no frame is marked as a vowel, the open
/// shapes count as vowels.
pub fn fit_areas(tract: &Tract, shapes: &[f32], measures: &[FrameMeasure]) -> Result<(Model, AreaFit)> {
    let count = tract.parameter_count();
    ensure!(shapes.len() == count * measures.len(), "{} frames need {count} parameters each", measures.len());
    let heard: Vec<usize> = (0..measures.len()).filter(|frame| measures[*frame].has_formants()).collect();
    ensure!(
        heard.len() >= MIN_FORMANT_FRAMES,
        "{} frames have formants, and the area law needs {MIN_FORMANT_FRAMES}; fill in f1_hz to f4_hz, or give a recording",
        heard.len()
    );
    let marked: Vec<bool> = measures.iter().map(|measure| measure.is_vowel).collect();
    let is_vowel = if marked.contains(&true) { marked } else { is_open(tract, shapes) };
    let gather = |frames: &[usize]| -> (Vec<f32>, FormantRows) {
        let shapes = frames.iter().flat_map(|frame| &shapes[frame * count..][..count]).copied().collect();
        (shapes, frames.iter().map(|frame| measures[*frame].formant_hz.map(f64::from)).collect())
    };
    let space = LawSpace::around(tract)?;
    let refine = |from, frames: &[usize], penalty_hz: f64| {
        let (shapes, measured_hz) = gather(frames);
        space.fit(from, &measured_hz, penalty_hz, |tract| formants_hz(tract, &shapes))
    };

    let used: Vec<usize> = heard.iter().copied().step_by(heard.len().div_ceil(MAX_FIT_FRAMES)).collect();
    let left_out: Vec<usize> = used.iter().copied().step_by(LEFT_OUT_EVERY).collect();
    let seen: Vec<usize> = used.iter().copied().filter(|frame| left_out.binary_search(frame).is_err()).collect();
    let vowels: Vec<usize> = seen.iter().copied().filter(|frame| is_vowel[*frame]).collect();
    let first = refine(refine(space.origin(), &vowels, PAIRED_CHANGE_PENALTY_HZ), &seen, PAIRED_CHANGE_PENALTY_HZ);
    let (seen_shapes, seen_hz) = gather(&seen);
    let predicted_hz = formants_hz(&space.tract(&first)?, &seen_shapes);
    let chi = Vec::from_iter(seen_hz.as_flattened().iter().zip(predicted_hz.as_flattened()).map(chi_of));
    let penalty_hz = (NOISY_CHANGE_PENALTY * mean_square(&chi)).max(PAIRED_CHANGE_PENALTY_HZ);
    let trial = if penalty_hz > PAIRED_CHANGE_PENALTY_HZ { refine(space.origin(), &seen, penalty_hz) } else { first };
    let (unseen, measured_hz) = gather(&left_out);
    let fit = AreaFit {
        paired: true,
        frames: heard.len(),
        before_percent: errors_percent(&measured_hz, &formants_hz(tract, &unseen)),
        after_percent: errors_percent(&measured_hz, &formants_hz(&space.tract(&trial)?, &unseen)),
    };
    Ok((space.finished(&refine(trial, &used, penalty_hz))?, fit))
}

fn bands(rows: &FormantRows) -> FormantRows {
    let mut bands = vec![[f64::NAN; FORMANTS]; BANDS];
    for formant in 0..FORMANTS {
        let mut values: Vec<f64> = rows.iter().map(|row| row[formant]).filter(|hz| *hz > 0.0).collect();
        if values.len() >= LEAST_VOWEL_FRAMES {
            values.sort_unstable_by(f64::total_cmp);
            let inner = &values[values.len() / 20..values.len() - values.len() / 20];
            for (index, band) in bands.iter_mut().enumerate() {
                let members = &inner[index * inner.len() / BANDS..(index + 1) * inner.len() / BANDS];
                band[formant] = members.iter().sum::<f64>() / members.len() as f64;
            }
        }
    }
    bands
}

/// Fits the law so that the model's natural open shapes spread over the same formants as the speaker's vowels.
pub fn fit_vowel_space(tract: &Tract, vowels_hz: &[[f32; FORMANTS]]) -> Result<(Model, AreaFit)> {
    let measured_hz = bands(&vowels_hz.iter().map(|row| row.map(f64::from)).collect());
    ensure!(
        measured_hz[0][..2].iter().all(|hz| hz.is_finite()),
        "fewer than {LEAST_VOWEL_FRAMES} vowel frames have F1 and F2; give a few sentences of speech"
    );
    let (count, mut random) = (tract.parameter_count(), rand_chacha::ChaCha8Rng::seed_from_u64(0));
    let noise: Vec<f32> = StandardNormal.sample_iter(&mut random).take(SAMPLED_SHAPES * count).collect();
    let natural = tract.coloured(&noise);
    let open = natural.chunks(count).zip(is_open(tract, &natural)).filter(|(_, open)| *open);
    let shapes: Vec<f32> = open.flat_map(|(shape, _)| shape).copied().collect();
    ensure!(
        shapes.len() >= LEAST_VOWEL_FRAMES * count,
        "nearly all of the model's shapes are closed, so it has no vowel space; check its walls with `model nomograms`"
    );
    let predict = |tract: &Tract| bands(&formants_hz(tract, &shapes));
    let space = LawSpace::around(tract)?;
    let step = space.fit(space.origin(), &measured_hz, UNPAIRED_CHANGE_PENALTY_HZ, predict);
    let fit = AreaFit {
        paired: false,
        frames: vowels_hz.len(),
        before_percent: errors_percent(&measured_hz, &predict(tract)),
        after_percent: errors_percent(&measured_hz, &predict(&space.tract(&step)?)),
    };
    Ok((space.finished(&step)?, fit))
}
