//! The area law, fitted to formants.

use artinv::model::{AreaLaw, Model, Tract};
use artinv::model_builder::{FrameMeasure, fit_areas, fit_vowel_space};

use crate::drawing::{Drawing, gaussians};

fn with_law(mut model: Model, law: AreaLaw) -> Tract {
    model.tube.as_mut().unwrap().area_law = law;
    Tract::new(model).unwrap()
}

pub fn known_law() -> AreaLaw {
    let coefficients = [
        [0.9, 0.2, 0.1, 0.0, -0.1, 0.0, 0.05],
        [1.0, -0.3, 0.2, 0.2, 0.0, 0.1, 0.0],
        [0.3, 0.0, -0.1, 0.0, 0.1, 0.0, 0.0],
        [-0.05, 0.02, 0.0, 0.0, 0.0, 0.0, 0.0],
    ];
    AreaLaw::Bergame { coefficients }
}

/// Random shapes that are open enough to have formants, and those formants.
fn vowels(tract: &Tract, seed: u64) -> (Vec<f32>, Vec<[f32; 4]>) {
    let all = gaussians(500 * tract.parameter_count(), seed);
    let open = all.chunks(tract.parameter_count()).zip(tract.area_functions(&all));
    let shapes: Vec<f32> = open
        .filter(|(_, tube)| tube.area_cm2.iter().all(|area| *area > 0.25))
        .flat_map(|pair| pair.0)
        .copied()
        .collect();
    let formants_hz = tract.formants(&shapes).iter().map(|formants| formants.frequency_hz).collect();
    (shapes, formants_hz)
}

fn measures(formants_hz: &[[f32; 4]]) -> Vec<FrameMeasure> {
    let measure = |(frame, &formant_hz)| FrameMeasure { formant_hz, is_vowel: frame < 10, ..FrameMeasure::default() };
    formants_hz.iter().enumerate().map(measure).collect()
}

#[test]
fn a_known_law_is_recovered_within_one_percent_on_new_frames() {
    let model = Drawing::maeda().build("bergame").model;
    let power_law =
        AreaLaw::AlphaBeta { alpha: (0..32).map(|section| 1.4 + 0.04 * section as f32).collect(), beta: vec![1.4; 32] };
    for law in [known_law(), power_law] {
        let truth = with_law(model.clone(), law);
        let (shapes, formants_hz) = vowels(&truth, 1);
        let (fitted, fit) = fit_areas(&Tract::new(model.clone()).unwrap(), &shapes, &measures(&formants_hz)).unwrap();
        println!("{}", fit.summary());
        assert!(
            fit.before_percent[0].unwrap() > 2.0 && fit.after_percent.iter().all(|error| error.unwrap() < 1.0),
            "{fit:?}"
        );
        let (shapes, formants_hz) = vowels(&truth, 2);
        for (predicted, true_hz) in Tract::new(fitted).unwrap().formants(&shapes).iter().zip(formants_hz) {
            assert!(predicted.frequency_hz.iter().zip(true_hz).all(|(hz, true_hz)| (hz / true_hz - 1.0).abs() < 0.01));
        }
    }
}

#[test]
fn areas_stay_positive_when_the_formants_ask_for_the_impossible() {
    let tract = Tract::new(Model::maeda()).unwrap();
    let (shapes, formants_hz) = vowels(&tract, 1);
    let absurd = vec![[200.0, 600.0, 3_500.0, f32::NAN]; formants_hz.len()];
    let (fitted, fit) = fit_areas(&tract, &shapes, &measures(&absurd)).unwrap();
    assert_eq!(fit.after_percent[3], None);
    let AreaLaw::Bergame { coefficients } = fitted.tube.unwrap().area_law else { panic!("the law was not replaced") };
    for position in tract.section_positions() {
        let weights = coefficients
            .map(|series| series.iter().zip(AreaLaw::fourier_terms(*position)).map(|(a, b)| a * b).sum::<f32>());
        for distance_cm in (1..40).map(|mm| mm as f32 / 10.0) {
            let area_cm2: f32 =
                weights.iter().zip([1.0, 1.5, 2.0, 2.5]).map(|(weight, power)| weight * distance_cm.powf(power)).sum();
            assert!(area_cm2 > 0.0, "{area_cm2} cm² at {position} and {distance_cm} cm");
        }
    }
}

#[test]
fn a_vowel_space_without_shapes_draws_the_law_towards_it() {
    let (_, formants_hz) = vowels(&with_law(Model::maeda(), known_law()), 3);
    let higher: Vec<[f32; 4]> = formants_hz.iter().map(|[f1, f2, f3, f4]| [1.1 * f1, 0.92 * f2, *f3, *f4]).collect();
    let (_, fit) = fit_vowel_space(&Tract::new(Model::maeda()).unwrap(), &higher).unwrap();
    let total = |errors: [Option<f64>; 4]| errors.iter().flatten().sum::<f64>();
    assert!(total(fit.after_percent) < 0.5 * total(fit.before_percent), "{fit:?}");
}

#[test]
fn rough_formants_do_not_close_the_tract_when_they_are_fitted_again() {
    let mut tract = Tract::new(Model::maeda()).unwrap();
    let (shapes, mut formants_hz) = vowels(&tract, 1);
    // They are too high for a tract of this length, as when its larynx was traced too far down.
    formants_hz
        .as_flattened_mut()
        .iter_mut()
        .zip(gaussians(2_000, 4))
        .for_each(|(hz, draw)| *hz *= 1.35 * (0.2 * draw).exp());
    for _ in 0..4 {
        tract = Tract::new(fit_areas(&tract, &shapes, &measures(&formants_hz)).unwrap().0).unwrap();
    }
    let rest_cm2 = &tract.area_functions(&tract.model().prior.mean)[0].area_cm2;
    assert!(rest_cm2.iter().all(|cm2| *cm2 > 0.3), "{rest_cm2:?}");
}
