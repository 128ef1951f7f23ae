//! Bad contours, measures and recipes get a message, and never a panic.

use artinv::model::Model;
use artinv::model_builder::{Recipe, nomograms_svg};

use crate::drawing::{Drawing, build, gaussians, recipe};

fn complaint(contours: &str, measures: Option<&str>) -> String {
    build(contours, measures, &recipe("bergame")).unwrap_err().to_string()
}

#[test]
fn bad_contours_are_refused_with_the_place_and_the_remedy() {
    let small = || Drawing::by(&Model::maeda(), 20, 1);
    let still = Drawing { shapes: Vec::new(), frames: vec![small().frames[0].clone(); 20] };
    let cases = [
        ("frame,part,x_mm,y_mm\n".to_owned(), "no rows"),
        ("frame,part,x_mm,y_mm\n1,nose,1,2\n".to_owned(), "line 2, column part: 'nose' is not a part"),
        ("frame,part,x_mm,y_mm\n1,tongue,1e30,2\n".to_owned(), "line 2, column x_mm"),
        ("frame,part,x_px,y_px\n1,tongue,1,2\n".to_owned(), "no column x_mm; rename 'x_px'"),
        (small().moved(|_, place| place.map(|mm| mm / 2.9)).csv(), "size of a pixel"),
        (Drawing::by(&Model::maeda(), 5, 1).csv(), "a model needs 8"),
        (small().keeping(|part| part != "tongue").csv(), "0 frames have a usable tongue"),
        (small().moved(|_, place| place.map(|mm| mm / 10.0)).csv(), "convert the coordinates to mm"),
        (still.csv(), "nothing that the recipe measures moves"),
    ];
    for (contours, expected) in cases {
        let message = complaint(&contours, None);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn bad_measures_are_refused() {
    let contours = Drawing::by(&Model::maeda(), 20, 1).csv();
    for (measures, expected) in [
        ("frame,f1_hz\n1,0.5\n", "line 2, column f1_hz"),
        ("frame,f1_hz\n1,500\n1.0,600\n", "has a row already"),
        ("frame,f1_hz\n99,500\n", "none of the contours' frames"),
        ("frame,f1_hz,is_vowel\n1,500,perhaps\n", "1 for a vowel"),
        ("frame,f1_hz,IsVowel\n1,500,1\n", "no column is_vowel; rename"),
        ("frame,pitch\n1,100\n", "no measures"),
    ] {
        let message = complaint(&contours, Some(measures));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn bad_recipes_are_refused() {
    let good = include_str!("../../recipes/bergame.json");
    for (from, to, expected) in [
        ("[24, 28]", "[24, 40]", "within 1 to 28"),
        ("\"rank\": 2", "\"rank\": 0", "rank must be"),
        ("\"name\": \"td\"", "\"name\": \"tb\"", "a name of its own"),
        ("\"after\": []", "\"after\": [\"lv\"]", "only earlier factors"),
        ("jaw_height", "jaw_hight", "expected one of"),
        ("\"tongue_lines\": 17", "\"tongue_lines\": 18446744073709551615", "at most 256"),
    ] {
        let message = Recipe::from_json(good.replace(from, to).as_bytes()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn scribbles_give_a_sound_model_or_a_message() {
    for seed in 0..60 {
        let (size_mm, mut noise) = (seed as f32 * 0.4, gaussians(10_000, seed).into_iter());
        let mut drawing = Drawing::by(&Model::maeda(), 8 + seed as usize % 7, seed);
        drawing.frames.iter_mut().for_each(|frame| frame[seed as usize % 10].1.truncate(1 + seed as usize % 4));
        let scribbled = drawing.moved(|_, place| place.map(|mm| mm + size_mm * noise.next().unwrap()));
        match build(&scribbled.csv(), None, &recipe(["maeda", "bergame"][seed as usize % 2])) {
            Ok(built) => {
                assert_eq!(Model::from_json(built.model.to_json().as_bytes()).unwrap().lines, built.model.lines);
                assert!(built.figures.tongue_rms_mm.is_finite() && !nomograms_svg(&built.model).contains("NaN"));
            }
            Err(error) => assert!(error.to_string().contains("; "), "no remedy in: {error}"),
        }
    }
}

#[test]
fn a_name_in_a_nomogram_stays_text() {
    let svg = nomograms_svg(&Model { name: "<b>A & B</b>".to_owned(), ..Model::maeda() });
    assert!(svg.contains("&lt;b&gt;A &amp; B&lt;/b&gt;") && !svg.contains("<b>"));
}
