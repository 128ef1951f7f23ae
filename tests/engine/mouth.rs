//! What a phonetician would look for: closures at the right place, open vowels, and flesh that holds together.

use artinv::formats::table::Table;
use artinv::model::{Tract, TractVariables};
use artinv::{Codebook, Model};

use crate::sounds::*;
use crate::{Desk, EXAMPLE, hear, in_repository, invert};

fn mouth_gaps_mm(row: &TractVariables) -> [f32; 3] {
    [row.lip_aperture_mm, row.tip_constriction_mm, row.palatal_constriction_mm.min(row.velar_constriction_mm)]
}

/// "And you always want to see it in the superlative degree." No fit has seen this recording.
#[test]
fn the_example_closes_at_the_right_places_from_sound_alone() {
    let trajectory = invert(&hear(&EXAMPLE));
    let rows = trajectory.speaker().tract().variables(trajectory.shapes());
    let least_mm = |frames: std::ops::Range<usize>| {
        [0, 1, 2].map(|part| rows[frames.clone()].iter().map(|row| mouth_gaps_mm(row)[part]).fold(f32::MAX, f32::min))
    };
    let (lips, tip, dorsum) = (0, 1, 2);
    for (phone, frames, part) in
        [("nd", 48..56, tip), ("nt", 128..138, tip), ("p", 233..241, lips), ("g", 310..317, dorsum)]
    {
        assert_eq!(least_mm(frames).map(|mm| mm < 1.0), [0, 1, 2].map(|other| other == part), "{phone}");
    }
    for (phone, frames) in [("ɔ", 78..88), ("i", 163..172), ("ɝ", 250..257), ("i", 330..340)] {
        assert!(least_mm(frames).iter().all(|mm| *mm >= 1.0), "{phone}");
    }
    assert!([152, 222].iter().all(|s| (0.3..3.0).contains(&rows[*s].tip_constriction_mm)));
}

/// After a deliberate change, make the fixture again with the command below, and look at what moved.
#[test]
fn the_example_keeps_its_golden_trajectory() {
    let found = Desk::new().table("invert speech.wav --step 0.1");
    let golden = Table::read(&in_repository("tests/fixtures/example-golden.csv")).unwrap();
    assert_eq!(found.names(), golden.names());
    for name in golden.names().iter().filter(|name| name.ends_with("_mm") && !name.contains("location")) {
        let pairs = found.numbers(name).unwrap().into_iter().zip(golden.numbers(name).unwrap());
        let miss_mm = pairs.map(|(found, golden)| (found - golden).abs()).sum::<f64>() / golden.len() as f64;
        assert!(miss_mm < 0.05, "{name}: {miss_mm}");
    }
}

#[test]
fn no_sustained_vowel_closes_in_any_voice() {
    let cardinal = [[280.0, 2_250.0, 2_900.0], [380.0, 2_100.0, 2_650.0], HAD, HOD, [380.0, 720.0, 2_450.0], WHOD];
    for (f0_hz, scale) in [(110.0, 1.0), (210.0, 1.17)] {
        let held = |formants_hz| [filtered(voice(f0_hz, 1.0), scale, |_| formants_hz), vec![0.0; 8_000]].concat();
        let trajectory = invert(&hear(&cardinal.map(held).concat()));
        let rows = trajectory.speaker().tract().variables(trajectory.shapes());
        for (frame, row) in rows.iter().enumerate().filter(|(frame, _)| (15..85).contains(&(frame % 150))) {
            assert!(mouth_gaps_mm(row).iter().all(|mm| *mm >= 1.0), "{f0_hz} Hz, frame {frame}: {row:?}");
        }
    }
}

#[test]
fn rounding_backness_and_rhoticity_are_told_apart() {
    let desk = Desk::new();
    let rows = "i,280,2250,2900\ne,380,2100,2650\ny,280,1800,2150\nø,380,1500,2200\nu,280,700,2300\nɝ,470,1350,1690\n\
        a,750,1350,2450\nɔ,550,900,2500\n";
    desk.put("vowels.csv", format!("vowel,f1_hz,f2_hz,f3_hz\n{rows}"));
    let table = desk.table("invert vowels.csv --tokens");
    let [length_mm, dorsum_mm, f3_hz] =
        ["lip_protrusion_mm", "td_y_mm", "fit_f3_hz"].map(|name| table.numbers(name).unwrap());
    assert!(length_mm[2] > length_mm[0] + 0.5 && length_mm[3] > length_mm[1] + 0.5, "{length_mm:?}");
    assert!(dorsum_mm[4] > dorsum_mm[3] + 1.0, "{dorsum_mm:?}");
    assert!(f3_hz[5] < 1_850.0, "{f3_hz:?}");
}

#[test]
fn the_tongues_sensors_lie_on_its_contour() {
    let table = Desk::new().table("invert speech.wav --contours --step 0.05");
    let points = |name: &str| {
        let [x, y] = ["x", "y"].map(|axis| table.numbers(&format!("{name}_{axis}_mm")).ok());
        Some(x?.into_iter().zip(y?).map(|(x, y)| nalgebra::Vector2::new(x, y)).collect::<Vec<_>>())
    };
    let tongue: Vec<_> = (1..).map_while(|number| points(&format!("tongue_{number}"))).collect();
    for (frame, sensor) in ["tt", "tb", "td"].iter().flat_map(|name| points(name).unwrap().into_iter().enumerate()) {
        let distances_mm = tongue.windows(2).map(|pair| {
            let (along, offset) = (pair[1][frame] - pair[0][frame], sensor - pair[0][frame]);
            (offset - along * (offset.dot(&along) / along.norm_squared()).clamp(0.0, 1.0)).norm()
        });
        assert!(distances_mm.fold(f64::MAX, f64::min) < 0.05, "frame {frame}");
    }
}

#[test]
fn a_table_of_seven_parameters_reads_the_others_as_rest() {
    let desk = Desk::new();
    let (names, row) = (Model::maeda().parameters.join(","), "1,-1,0.5,0,1,0,-1");
    desk.put("seven.csv", format!("{names}\n{row}\n"));
    desk.put("all.csv", format!("{}\n{row},0,0,0,0,0\n", Model::built_in().parameters.join(",")));
    assert_eq!(desk.ok("forward seven.csv"), desk.ok("forward all.csv"));
    let maeda_hz = Tract::new(Model::maeda()).unwrap().formants(&[1.0, -1.0, 0.5, 0.0, 1.0, 0.0, -1.0])[0].frequency_hz;
    assert!(
        (desk.table("forward seven.csv --model maeda").numbers("f2_hz").unwrap()[0] - f64::from(maeda_hz[1])).abs()
            < 0.1
    );
}

#[test]
fn a_query_finds_both_ways_to_say_r_and_one_to_say_i() {
    let codebook = Codebook::built_in();
    let families = codebook.families([470.0, 1_350.0, 1_690.0]).unwrap();
    let tip_mm = |gesture: &str| {
        let family = families.iter().find(|family| family.gesture == gesture).expect(gesture);
        assert!((codebook.tract().formants(&family.shape)[0].frequency_hz[2] / 1_690.0 - 1.0).abs() < 0.04);
        codebook.tract().variables(&family.shape)[0].tip_constriction_mm
    };
    assert!(tip_mm("bunched") > tip_mm("retroflex") + 3.0);
    assert!((families.iter().map(|family| family.probability).sum::<f32>() - 1.0).abs() < 1e-4);
    let desk = Desk::new();
    let table = desk.table("codebook query 280 2250 2900");
    assert!(table.texts("gesture").unwrap()[0] == "open" && table.numbers("probability").unwrap()[0] > 0.9);
    desk.refuses("codebook query 2250 280 2900", &["rising order"]);
    desk.refuses("codebook query 2000 2100 7000", &["no open shape"]);
}

#[test]
fn eval_judges_closures_from_labels_without_sensors() {
    let desk = Desk::new();
    desk.refuses("eval .", &["speech.wav", "neither sensors nor phone labels"]);
    let grid = std::fs::read_to_string(in_repository("tests/fixtures/example-model-labelled.TextGrid")).unwrap();
    let stops = |grid: &str, flags: &str| {
        desk.put("speech.TextGrid", grid);
        let scores: serde_json::Value = serde_json::from_slice(&desk.ok(&format!("eval . --json{flags}"))).unwrap();
        assert!(scores["r"].is_null() && scores["closures"]["vowels_open_percent"].as_f64().unwrap() > 60.0);
        scores["closures"]["stops"].clone()
    };
    assert_eq!(stops(&grid, "")["lips"]["closed_at_percent"]["lips"], 100.0);
    // Labelled as a /k/, the same /p/ is a closure at the wrong place, unless the labels are a cue.
    let wrong = grid.replace("\"P\"", "\"K\"");
    let dorsum = &stops(&wrong, "")["dorsum"];
    assert!(
        dorsum["count"] == 2 && dorsum["closed_at_percent"]["lips"] == 50.0 && dorsum["wrong_percent"] == 50.0,
        "{dorsum}"
    );
    assert_eq!(stops(&wrong, " --cues formants,level,phones")["dorsum"]["closed_at_percent"]["dorsum"], 100.0);
    let text = String::from_utf8(desk.ok("eval .")).unwrap();
    assert!(text.contains("Vowels that are open") && !text.contains("NaN"), "{text}");
}

#[test]
fn the_velum_opens_for_nasals_that_are_heard_or_labelled() {
    let desk = Desk::new();
    let opening_mm = desk.table("invert speech.wav").numbers("velum_opening_mm").unwrap();
    let [nasals, others] = [&[50, 128, 204][..], &[82, 152, 166, 238, 313, 335]]
        .map(|frames| frames.iter().map(|frame| opening_mm[*frame]));
    assert!(
        nasals.clone().all(|mm| mm > 3.0) && others.clone().all(|mm| mm < 0.5),
        "{:?}",
        Vec::from_iter(nasals.chain(others))
    );
    for (label, range_mm) in [("a", 0.0..0.5), ("ã", 3.0..12.0)] {
        desk.put_label("a.TextGrid", label);
        let mm =
            desk.table("invert speech.wav --textgrid a.TextGrid --alphabet ipa").numbers("velum_opening_mm").unwrap()
                [82];
        assert!(range_mm.contains(&mm), "{label}: {mm}");
    }
}
