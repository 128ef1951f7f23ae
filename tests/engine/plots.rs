//! Figures.

use crate::Desk;

/// The highest point of each path of a class, in millimetres.
fn tops_mm(svg: &str, class: &str) -> Vec<f32> {
    let paths = svg.split('<').filter(|tag| tag.contains(&format!("class=\"{class}\"")));
    let numbers = |tag: &str| -> Vec<f32> {
        let path = tag.split(" d=\"").nth(1).unwrap().split('"').next().unwrap();
        path.split(['M', 'C', 'Z', ' ']).filter_map(|number| number.parse().ok()).collect()
    };
    paths.map(|tag| numbers(tag).chunks(2).map(|point| -point[1]).fold(f32::MIN, f32::max)).collect()
}

#[test]
fn means_are_drawn_with_their_spread_a_scale_and_a_key() {
    let desk = Desk::new();
    desk.put(
        "tokens.csv",
        "phone,F1,F2,F3\n<i&,270,2290,3010\n<i&,390,1990,2550\nɑ,730,1090,2440\nsil,500,1500,2500\n",
    );
    desk.ok("invert tokens.csv --tokens -o shapes.csv");
    let svg = String::from_utf8(desk.ok("plot shapes.csv")).unwrap();
    assert!([">&lt;i&amp; (2)<", ">ɑ (1)<", ">1 cm<", "mm\""].iter().all(|part| svg.contains(part)), "{svg}");
    let (means, bands) = (tops_mm(&svg, "mean"), tops_mm(&svg, "spread"));
    assert!(means.len() == 2 && means[0] > means[1] + 3.0, "{means:?}");
    assert!(bands[0] > means[0] + 0.3 && (bands[1] - means[1]).abs() < 0.1, "{bands:?} {means:?}");
    assert_eq!(desk.ok("plot tokens.csv --tokens"), svg.as_bytes());
    desk.ok("plot shapes.csv -o figure.PNG");
    assert!(desk.bytes("figure.PNG").starts_with(b"\x89PNG") && desk.bytes("figure.PNG").len() > 20_000);
    desk.refuses("plot shapes.csv --only u", &["'u'", "ɑ"]);
    desk.refuses("plot shapes.csv --by dialect", &["dialect", "shapes.csv"]);
    assert_eq!(desk.run("plot shapes.csv -o figure.pdf").status, 2);
}

#[test]
fn a_moment_is_the_same_from_a_recording_and_from_its_table() {
    let desk = Desk::new();
    desk.ok("invert speech.wav -o moves.csv");
    let [first, again, later] = ["speech.wav --at 1", "moves.csv --at 1", "moves.csv --at 1.3"]
        .map(|line| String::from_utf8(desk.ok(&format!("plot {line}"))).unwrap());
    assert!(first == again && tops_mm(&first, "tongue") != tops_mm(&later, "tongue") && first.contains("at 1.00 s"));
    desk.refuses("plot moves.csv --at 9", &["moves.csv", "no row lies near 9 s"]);
}
