//! Tongues in rows, in the layouts of ultrasound software.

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
