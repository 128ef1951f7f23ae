//! The factors of a known model come back.

use artinv::model::{Linear, LipArea, Model, Point, Region, Tract};
use artinv::model_builder::{Matrix, Source};

use crate::drawing::{Drawing, NOISE_MM, build, correlation, gaussians, recipe};

/// Maeda's speaker, who also slides his tongue tip, advances its root and raises both lips.
fn livelier_speaker() -> Drawing {
    let mut drawing = Drawing::by(&Model::maeda(), 600, 3);
    for (frame, extra) in drawing.frames.iter_mut().zip(gaussians(1800, 5).chunks(3)) {
        frame[0].1.iter_mut().zip([3.5, 3.0, 2.0, 0.8]).for_each(|(place, mm)| place[0] += mm * extra[2]);
        for (part, places) in frame {
            match *part {
                "tongue" => places.iter_mut().rev().zip([2.0, 1.5, 1.0, 0.5]).for_each(|(place, mm)| {
                    *place = [place[0] + 0.85 * mm * extra[0], place[1] - 0.5 * mm * extra[0]];
                }),
                "upper_lip" | "lower_lip" => places.iter_mut().for_each(|place| place[1] += 1.5 * extra[1]),
                _ => {}
            }
        }
    }
    drawing
}

#[test]
fn the_maeda_recipe_finds_the_built_in_factors_with_their_names_and_signs() {
    let drawing = Drawing::by(&Model::maeda(), 600, 1);
    let built = drawing.build("maeda");
    assert_eq!(built.model.parameters, Model::maeda().parameters);
    drawing.assert_recovered_by(&built);
    assert!(built.figures.tongue_rms_mm < 1.5 * f64::from(NOISE_MM), "{:?}", built.figures.summary());
    assert_eq!(built.tally.frames_kept, 600);
}

#[test]
fn bergame_and_cai_find_the_factors_of_a_model_of_their_own_form() {
    for name in ["bergame", "cai"] {
        let drawing = Drawing::by(&livelier_speaker().build(name).model, 800, 7);
        drawing.assert_recovered_by(&drawing.build(name));
    }
}

#[test]
fn a_rebuilt_model_sounds_and_moves_like_the_one_that_drew_it() {
    let drawing = Drawing::maeda();
    let original = Tract::new(Model::maeda()).unwrap();
    for name in ["maeda", "bergame", "cai"] {
        let built = drawing.build(name);
        let tract = Tract::new(built.model.clone()).unwrap();
        let rest_hz = |tract: &Tract| tract.formants(&vec![0.0; tract.parameter_count()])[0].frequency_hz;
        for (own, theirs) in rest_hz(&tract).iter().zip(rest_hz(&original)) {
            assert!((own / theirs - 1.0).abs() < 0.15, "{name}: {own} Hz for {theirs}");
        }
        let heights = |point: &Point, shapes: &[f32]| -> Vec<f32> {
            shapes.chunks(point.y_mm.loadings.len()).map(|shape| point.y_mm.at(shape)).collect()
        };
        let blade = &original.model().lines[25].inner;
        let r = correlation(&heights(&built.model.sensors[0], &built.shapes), &heights(blade, &drawing.shapes));
        assert!(r > 0.75, "{name}: {r}");
    }
}

#[test]
fn the_reported_shares_add_up_and_plain_pca_is_never_beaten() {
    let figures = Drawing::maeda().build("cai").figures;
    let total: f64 = figures.factors.iter().map(|factor| factor.tongue_variance_percent).sum();
    assert!((total - figures.tongue_variance_percent).abs() < 0.01);
    assert!(figures.tongue_variance_percent <= figures.pca_variance_percent);
    assert_eq!(figures.tongue_factors, 5);
    assert!(figures.parameter_correlations.r[4][..4].iter().all(|r| r.abs() < 0.002));
    let perceptron = figures.perceptron.unwrap();
    assert!(perceptron.rms_mm < 2.0 * perceptron.linear_rms_mm, "{perceptron:?}");
}

#[test]
fn covariance_components_of_the_whole_tongue_are_plain_pca() {
    let mut plain = recipe("maeda");
    plain.factors.drain(3..);
    plain.factors.remove(0);
    for (rank, factor) in (1..).zip(&mut plain.factors) {
        (factor.from, factor.after) =
            (Source::Component { lines: [4, 28], rank, matrix: Matrix::Covariance }, Some(vec![]));
    }
    let figures = build(&Drawing::maeda().csv(), None, &plain).unwrap().figures;
    assert!((figures.tongue_variance_percent - figures.pca_variance_percent).abs() < 0.002);
}

#[test]
fn bergame_has_33_lines_that_follow_the_larynx_and_the_tip_under_a_still_palate() {
    let model = livelier_speaker().build("bergame").model;
    assert_eq!(model.parameters, ["jh", "tb", "td", "tt", "ta", "ly", "lh", "lp", "lv"]);
    assert_eq!(model.lines.len(), 33);
    assert!(model.lines[0].inner.y_mm.loadings[5] > 3.0);
    assert!(model.lines[27].inner.x_mm.loadings[4] > 1.0);
    for line in model.lines.iter().filter(|line| line.region == Region::Palatal) {
        assert!(line.outer.as_ref().unwrap().y_mm.loadings.iter().all(|loading| loading.abs() < 1e-4));
    }
}

#[test]
fn raising_the_lips_narrows_the_section_at_the_incisors() {
    let tract = Tract::new(livelier_speaker().build("bergame").model).unwrap();
    let incisor_cm2 = |lv: f32| tract.area_functions(&[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, -2.0, 0.0, lv])[0].area_cm2[31];
    assert!(incisor_cm2(3.0) < 0.5 * incisor_cm2(-3.0), "{} and {}", incisor_cm2(3.0), incisor_cm2(-3.0));
}

#[test]
fn jaw_advance_is_taken_on_request() {
    let mut with_advance = recipe("bergame");
    with_advance.include("JA").unwrap();
    assert_eq!(build(&Drawing::maeda().csv(), None, &with_advance).unwrap().model.parameters[..3], ["jh", "ja", "tb"]);
}

#[test]
fn a_filmed_lip_area_becomes_a_second_order_regression() {
    let drawing = Drawing::maeda();
    let area_mm2 = |shape: &[f32]| 300.0 + 50.0 * shape[4] + 15.0 * shape[4] * shape[4] - 10.0 * shape[4] * shape[5];
    let rows = drawing.shapes.chunks(7).enumerate().map(|(frame, shape)| format!("{frame},{}\n", area_mm2(shape)));
    let built =
        build(&drawing.csv(), Some(&format!("frame,lip_area_mm2\n{}", rows.collect::<String>())), &recipe("maeda"))
            .unwrap();
    let LipArea::Quadratic { constant_cm2, slopes_cm2 } = &built.model.tube.as_ref().unwrap().lips.area else {
        panic!("an ellipse")
    };
    for (drawn, shape) in drawing.shapes.chunks(7).zip(built.shapes.chunks(7)) {
        let predicted_cm2 = constant_cm2
            + slopes_cm2.iter().zip(shape).map(|(slope, value)| Linear::at(slope, shape) * value).sum::<f32>();
        assert!((predicted_cm2 - area_mm2(drawn) / 100.0).abs() < 0.3);
    }
}

#[test]
fn the_velum_is_thinned_where_it_hangs_before_the_pharynx_wall() {
    let widest_back_mm = |velum: &[[f32; 2]]| {
        let mut drawing = Drawing::maeda();
        for frame in &mut drawing.frames {
            frame
                .iter_mut()
                .filter(|part| part.0 == "velum")
                .for_each(|part| drop(part.1.splice(..0, velum.iter().copied())));
        }
        let model = drawing.build("maeda").model;
        let beside_uvula = model
            .lines
            .iter()
            .filter_map(|line| line.outer.as_ref())
            .filter(|wall| (-12.0..0.0).contains(&wall.y_mm.mean));
        beside_uvula.map(|wall| wall.x_mm.mean).filter(|x_mm| *x_mm < -40.0).fold(f32::MIN, f32::max)
    };
    let (bare_mm, hidden_mm) = (widest_back_mm(&[]), widest_back_mm(&[[-73.0, -14.0], [-73.0, -4.0], [-73.0, 6.0]]));
    assert!(hidden_mm > bare_mm && hidden_mm < bare_mm + 2.5, "{hidden_mm} for {bare_mm}");
}

#[test]
fn a_velum_that_leaves_the_wall_becomes_a_parameter() {
    let mut drawing = Drawing::maeda();
    let gaps_mm: Vec<f32> = gaussians(300, 5).into_iter().map(|draw| (4.0 * draw).max(0.0)).collect();
    for (frame, gap_mm) in drawing.frames.iter_mut().zip(&gaps_mm) {
        let velum = &mut frame.iter_mut().find(|part| part.0 == "velum").unwrap().1;
        velum.iter_mut().zip([1.0, 0.7, 0.4]).for_each(|(place, share)| place[0] += share * gap_mm);
    }
    let built = drawing.build("maeda");
    assert_eq!(built.model.parameters[7], "velum");
    let found = Tract::new(built.model).unwrap().variables(&built.shapes);
    let drawn_mm = built.frames.iter().map(|label| gaps_mm[label.parse::<usize>().unwrap()]);
    let errors_mm = found.iter().zip(drawn_mm).map(|(found, drawn_mm)| (found.velum_opening_mm - drawn_mm).abs());
    assert!(errors_mm.sum::<f32>() < 0.5 * found.len() as f32);
}
