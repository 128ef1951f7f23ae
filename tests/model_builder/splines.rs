//! Tongues in rows, in the layouts of ultrasound software.

use artinv::formats::table::Table;
use artinv::model_builder::{FrameMeasures, Tracings, build, read_contours};

use crate::drawing::{gaussians, recipe};

/// The radius and angle of 42 points from a low root at the back to the blade, in 30 frames.
fn fans() -> Vec<Vec<(f64, f64)>> {
    let point = |factors: &[f32], line: u8| {
        let (angle, factors) = (2.9 - 0.045 * f64::from(line), [0, 1, 2].map(|at| f64::from(factors[at])));
        (45.0 + 3.0 * factors[0] * (2.0 * angle).sin() + 2.0 * factors[1] * (2.0 * angle).cos() + factors[2], angle)
    };
    gaussians(90, 1).chunks(3).map(|factors| (0..42).map(|line| point(factors, line)).collect()).collect()
}

fn shapes(header: impl Fn(usize) -> String, cells: impl Fn(f64, f64) -> [f64; 2]) -> Vec<f32> {
    let row = |fan: &Vec<(f64, f64)>| {
        let points = fan[1..].iter().map(|(radius, angle)| cells(*radius, *angle)).map(|[a, b]| format!("\t{a}\t{b}"));
        format!("S1\tsay pata\t*\t*{}\n", points.collect::<String>())
    };
    let names: String = (0..42).map(header).collect();
    let head = if names.is_empty() { names } else { format!("Client family name\tPrompt{names}\n") };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, head + &fans().iter().map(row).collect::<String>()).unwrap();
    let tracings = Tracings::from_table(&read_contours(file.path()).unwrap()).unwrap();
    build(&tracings[0], &FrameMeasures::default(), &recipe("bergame")).unwrap().shapes
}

#[test]
fn every_layout_and_either_direction_gives_the_same_model() {
    let cartesian = |radius: f64, angle: f64| [radius * angle.cos(), radius * angle.sin()];
    let named = |first: &'static str, second: &'static str, spline: &'static str| {
        move |n| format!("\t{first}{n} {spline}\t{second}{n} {spline}")
    };
    let plain = shapes(|n| format!("\tx{}\ty{}", n + 1, n + 1), cartesian);
    let others = [
        shapes(named("X", "Y", "Tongue"), cartesian),
        shapes(named("X", "Y", "DLC_Tongue"), |radius, angle| [-radius * angle.cos(), radius * angle.sin()]),
        shapes(named("R", "Phi", "Tongue"), |radius, angle| [radius, angle]),
        shapes(|_| String::new(), cartesian),
    ];
    for (layout, other) in others.iter().enumerate() {
        let apart = other.iter().zip(&plain).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        assert!(other.len() == plain.len() && apart < 0.01, "{layout}: {apart}");
    }
}

#[test]
fn a_tongue_alone_borrows_a_tract_and_inverts_vowels_with_its_own_parameters() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| {
        assert_cmd::Command::new(env!("CARGO_BIN_EXE_artinv"))
            .current_dir(folder.path())
            .args(line.split(' '))
            .assert()
            .success()
            .get_output()
            .clone()
    };
    let points = fans().into_iter().zip(1..).flat_map(|(fan, frame)| {
        fan.into_iter()
            .map(move |(radius, angle)| format!("{frame},tongue,{},{}\n", radius * angle.cos(), radius * angle.sin()))
    });
    std::fs::write(folder.path().join("tongues.csv"), format!("frame,part,x_mm,y_mm\n{}", String::from_iter(points)))
        .unwrap();
    std::fs::write(folder.path().join("vowels.csv"), "F1,F2,F3\n280,2250,2900\n700,1150,2450\n310,870,2250\n").unwrap();
    run("model build tongues.csv --recipe bergame -o own.json");
    assert!(
        String::from_utf8_lossy(&run("codebook build --model own.json --size 5000 -o own.codebook").stderr)
            .contains("borrow")
    );
    let table =
        Table::parse(&run("invert vowels.csv --tokens --codebook own.codebook --trust-formants").stdout).unwrap();
    let [f2_hz, fit_hz, height_mm] = ["f2_hz", "fit_f2_hz", "tb_y_mm"].map(|name| table.numbers(name).unwrap());
    assert!(
        f2_hz.iter().zip(&fit_hz).all(|(hz, fit)| (fit / hz - 1.0).abs() < 0.06) && height_mm[0] > height_mm[1] + 5.0,
        "{fit_hz:?} {height_mm:?}"
    );
    let own = artinv::Model::read(&folder.path().join("own.json")).unwrap().parameters;
    assert!(own.iter().map(|name| table.numbers(name).unwrap()).any(|values| (values[0] - values[1]).abs() > 1.0));
}
