//! Landmarks against movements whose own are known.

use std::f64::consts::{PI, TAU};

use artinv::formats::table::Table;
use artinv::formats::textgrid::TextGrid;

use crate::Desk;

/// From 0 to 1 and back in a raised cosine, which lasts `period_s` and has its top at `top_s`.
fn bump(time_s: f64, top_s: f64, period_s: f64) -> f64 {
    if (time_s - top_s).abs() < period_s / 2.0 { 0.5 + 0.5 * (TAU * (time_s - top_s) / period_s).cos() } else { 0.0 }
}

/// The tip rises by 10 mm at 0.503 s, the lips close by 12 mm at 1 s, and the dorsum rises by 8 mm at 1.5 s.
fn sensors(rate_hz: u32, is_dropped: fn(f64) -> bool) -> String {
    let row = |sample: u32| {
        let time_s = f64::from(sample) / f64::from(rate_hz);
        let [tip, lip, dorsum] =
            [(0.503, 10.0), (1.0, 12.0), (1.5, 8.0)].map(|(top_s, mm)| mm * bump(time_s, top_s, 0.3));
        let tip = if is_dropped(time_s) { "NA".into() } else { (tip - 11.0).to_string() };
        let (upper, lower) = (4.0 - 0.25 * lip, 0.75 * lip - 26.0);
        format!("{time_s},-10,{tip},-45,{},10,{upper},10,{lower}\n", dorsum - 3.0)
    };
    "time_s,tt_x_mm,tt_y_mm,td_x_mm,td_y_mm,ul_x_mm,ul_y_mm,ll_x_mm,ll_y_mm\n".to_owned()
        + &(0..2 * rate_hz).map(row).collect::<String>()
}

#[test]
fn a_cosine_has_its_landmarks_where_its_sine_passes_the_threshold() {
    let desk = Desk::new();
    for (rate_hz, percent) in [(100, 20), (250, 20), (400, 50)] {
        desk.put("a.csv", sensors(rate_hz, |_| false));
        let table = desk.table(&format!("gestures a.csv --threshold {percent}"));
        assert_eq!(table.texts("articulator").unwrap(), ["tip", "lips", "dorsum"]);
        let lag_s = 0.3 / TAU * (f64::from(percent) / 100.0).asin();
        let landmarks = [
            ("onset", lag_s - 0.15),
            ("peak_velocity", -0.075),
            ("target", -lag_s),
            ("maximum", 0.0),
            ("release", lag_s),
            ("offset", 0.15 - lag_s),
        ];
        for (row, (top_s, mm)) in [(0.503, 10.0), (1.0, 12.0), (1.5, 8.0)].into_iter().enumerate() {
            let cell = |name: &str| table.numbers(name).unwrap()[row];
            for (name, after_s) in landmarks {
                assert!(
                    (cell(&format!("{name}_s")) - top_s - after_s).abs() < 0.002,
                    "{rate_hz} Hz, {name}: {}",
                    cell(&format!("{name}_s"))
                );
            }
            for (name, truth) in
                [("amplitude_mm", mm), ("peak_velocity_mm_s", mm * PI / 0.3), ("opening_stiffness_per_s", PI / 0.3)]
            {
                assert!((cell(name) / truth - 1.0).abs() < 0.02, "{name}: {}", cell(name));
            }
        }
    }
}

#[test]
fn the_lower_lip_alone_shows_the_lips_gestures() {
    let desk = Desk::new();
    desk.put("a.csv", sensors(100, |_| false).replace("ul_x_mm,ul_y_mm", "a,b"));
    assert!((desk.table("gestures a.csv").numbers("amplitude_mm").unwrap()[1] - 9.0).abs() < 0.1);
}

#[test]
fn rows_that_are_too_far_apart_are_refused() {
    let desk = Desk::new();
    desk.ok("invert speech.wav --step 0.055 -o sparse.csv");
    desk.refuses("gestures sparse.csv", &["sparse.csv", "0.055 s apart"]);
}

#[test]
#[ignore = "needs ARTINV_TEST_DATA"]
fn on_outside_data_a_native_file_has_the_gestures_of_its_sensors() {
    let desk = Desk::new();
    let name = "F01_B01_S01_R01_N";
    desk.put(
        "a.mat",
        std::fs::read(crate::common::outside_data(&format!("formats/articulography/{name}.mat"))).unwrap(),
    );
    desk.put("b.csv", std::fs::read(crate::common::outside_data(&format!("speech-ema/{name}.ema.csv"))).unwrap());
    let [native, table] =
        ["a.mat", "b.csv"].map(|input| desk.table(&format!("gestures {input}")).numbers("maximum_s").unwrap());
    assert!(
        native.len() > 10 && native.iter().all(|own| table.iter().any(|other| (own - other).abs() < 0.003)),
        "{native:?} {table:?}"
    );
}

#[test]
fn no_gesture_reaches_across_dropped_samples() {
    let desk = Desk::new();
    desk.put("a.csv", sensors(200, |time_s| (0.48..0.52).contains(&time_s)));
    assert_eq!(desk.table("gestures a.csv").texts("articulator").unwrap(), ["lips", "dorsum"]);
}

#[test]
fn a_gesture_takes_its_own_consonant_into_a_table_and_a_textgrid() {
    let desk = Desk::new();
    ["a.csv", "labels.ema.csv"].into_iter().for_each(|name| desk.put(name, sensors(100, |_| false)));
    let phones = r#"0 0.52 "a" 0.52 0.6 "t" 0.6 1.1 "p" 1.1 2 "u""#;
    desk.put("labels.TextGrid", format!("File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n0 2 <exists> 1\n\"IntervalTier\" \"phones\" 0 2 4 {phones}\n"));
    assert_eq!(desk.table("gestures labels.ema.csv --textgrid .").texts("phone").unwrap(), ["t", "p", "u"]);
    desk.ok("gestures a.csv --textgrid labels.TextGrid -o found.TextGrid");
    let grid = TextGrid::read(&desk.path("found.TextGrid")).unwrap();
    let tip = grid.tiers().iter().find(|tier| tier.name == "tip").unwrap();
    let marked = tip.intervals.iter().filter(|part| !part.text.is_empty());
    assert_eq!(Vec::from_iter(marked.map(|part| part.text.as_str())), ["closing t", "plateau t", "opening t"]);
    assert!(tip.intervals.windows(2).all(|pair| pair[0].end_s == pair[1].start_s));
}

#[test]
fn a_recording_its_table_and_its_own_sensors_have_the_same_gestures() {
    let desk = Desk::new();
    desk.ok("invert speech.wav -o speech.ema.csv");
    let [heard, read] = ["speech.wav", "speech.ema.csv"].map(|input| desk.table(&format!("gestures {input}")));
    let [ours, theirs] = [&heard, &read].map(|table: &Table| table.numbers("peak_velocity_s").unwrap());
    let same = ours.iter().filter(|own| theirs.iter().any(|other| (*own - other).abs() < 0.002)).count();
    assert!(ours.len() > 15 && same + 1 >= ours.len().max(theirs.len()), "{ours:?} {theirs:?}");
    let figures: serde_json::Value = serde_json::from_slice(&desk.ok("eval . --json")).unwrap();
    let figure = |name: &str| figures["gestures"][name].as_f64().unwrap();
    assert!(
        figure("found_percent") == 100.0
            && figure("error_ms") < 1.0
            && (figure("peak_velocity_ratio") - 1.0).abs() < 0.01
    );
}
