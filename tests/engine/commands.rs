use artinv::formats::table::Table;

use crate::{Desk, EXAMPLE, in_repository};

const LABELS: &str = "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n0 4 <exists> 2
\"IntervalTier\" \"phones\" 0 4 3  0 1 \"\"  1 1.2 \"=AA1\"  1.2 4.3 \"m\"
\"IntervalTier\" \"words\" 0 4 2  0 1 \"\"  1 4.3 \"a, b\"\n";

#[test]
fn invert_writes_every_documented_column_at_a_hundred_rows_a_second() {
    let table = Desk::new().table("invert speech.wav --areas --velocities");
    let always = "time_s voiced level_db bridged fit_f1_hz fit_f4_hz jaw tongue_position tongue_shape tongue_tip lip_height \
        lip_protrusion larynx jaw_sd larynx_sd tt_x_mm tb_y_mm td_x_mm jaw_y_mm ul_x_mm ll_y_mm tt_x_sd_mm ll_y_sd_mm \
        lip_aperture_mm lip_protrusion_mm tip_constriction_mm tip_constriction_location_mm body_constriction_mm \
        body_constriction_location_mm mouth_scale pharynx_scale tt_speed_mm_s area_1_cm2 area_29_cm2 length_29_cm";
    always.split_whitespace().for_each(|name| assert!(table.complete_numbers(name).is_ok(), "{name}"));
    for name in ["f0_hz", "f1_hz", "f4_hz", "b1_hz", "b4_hz"] {
        assert!(table.numbers(name).unwrap()[100].is_finite() && table.numbers(name).unwrap()[0].is_nan(), "{name}");
    }
    assert_eq!((table.len(), table.numbers("time_s").unwrap()[123]), (EXAMPLE.len() / 160 + 1, 1.23));
    let (x_mm, y_mm) = (table.numbers("tt_x_mm").unwrap(), table.numbers("tt_y_mm").unwrap());
    assert!(
        ((x_mm[101] - x_mm[99]).hypot(y_mm[101] - y_mm[99]) / 0.02 - table.numbers("tt_speed_mm_s").unwrap()[100])
            .abs()
            < 1.0
    );
}

#[test]
fn forward_rebuilds_the_formants_and_sensors_that_invert_wrote() {
    let desk = Desk::new();
    desk.ok("invert speech.wav -o out.csv");
    let (inverted, forward) = (Table::read(&desk.path("out.csv")).unwrap(), desk.table("forward out.csv"));
    for (ours, theirs, slack) in [("f2_hz", "fit_f2_hz", 8.0), ("td_y_mm", "td_y_mm", 0.03)] {
        let pairs = forward.numbers(ours).unwrap().into_iter().zip(inverted.numbers(theirs).unwrap());
        assert!(pairs.into_iter().all(|(a, b)| (a - b).abs() < slack), "{ours}");
    }
    desk.put("shapes.csv", std::fs::read(in_repository("examples/shapes.csv")).unwrap());
    assert!((desk.table("forward shapes.csv --areas").numbers("area_1_cm2").unwrap()[0] - 3.253).abs() < 0.005);
}

#[test]
fn the_result_does_not_depend_on_the_threads() {
    let desk = Desk::new();
    desk.put_sound("long.wav", &EXAMPLE.repeat(7));
    for line in
        ["invert long.wav", "formants long.wav", "codebook build long.wav --size 9000", "eval --synthetic --json"]
    {
        assert!(desk.ok(&format!("{line} --threads 1")) == desk.ok(&format!("{line} --threads 3")), "{line}");
    }
}

#[test]
fn bad_input_gets_one_line_and_leaves_nothing() {
    let desk = Desk::new();
    desk.put("empty.wav", "");
    desk.put("junk.wav", "RIFF, but not really a recording");
    desk.put_sound("silent.wav", &[0.0; 8_000]);
    desk.put_sound("offset.wav", &[0.25; 8_000]);
    desk.put("khz.csv", "f1_hz,f2_hz,f3_hz\n500,1500,2500\n0.5,1.5,2.5\n");
    desk.put("cut.codebook", &desk.ok("codebook build --size 100")[..900]);
    let files = || std::fs::read_dir(desk.path("")).unwrap().count();
    let before = files();
    for (input, cause) in [
        ("missing.wav", "No such"),
        ("empty.wav", "empty"),
        ("junk.wav", "known format"),
        ("silent.wav", "silent"),
        ("offset.wav", "silent"),
    ] {
        desk.refuses(&format!("invert {input} -o out.csv"), &[input, cause]);
    }
    desk.refuses("invert khz.csv --tokens -o out.csv", &["khz.csv", "line 3", "hertz"]);
    desk.refuses("invert speech.wav --codebook cut.codebook -o out.csv", &["cut.codebook", "damaged"]);
    desk.refuses("codebook info speech.wav", &["not a codebook"]);
    desk.refuses("forward khz.csv", &["khz.csv", "jaw"]);
    desk.refuses("codebook build speech.wav --calibrate -o out.codebook", &["ema.csv"]);
    assert_eq!(files(), before);
}

#[test]
fn wrong_usage_has_status_two() {
    let desk = Desk::new();
    for line in [
        "invert",
        "invert speech.wav --cues lips",
        "invert speech.wav speech.wav",
        "invert speech.wav --threads 0",
        "codebook build --size 999999999",
        "eval",
    ] {
        assert_eq!(desk.run(line).status, 2, "{line}");
    }
}

#[test]
fn an_output_never_replaces_an_input() {
    let desk = Desk::new();
    let table = "jaw,f1_hz,f2_hz,f3_hz\n0,500,1500,2500\n";
    desk.put("a.csv", table);
    for line in ["invert a.csv --tokens -o ./a.csv", "invert a.csv --tokens -o .", "forward a.csv -o a.csv"] {
        desk.refuses(line, &["never replaced"]);
    }
    for line in ["codebook build a.csv --tokens -o a.csv", "invert a.csv --tokens -o speech.wav"] {
        assert_eq!(desk.run(&format!("{line} --force")).status, 2, "{line}");
    }
    assert_eq!(desk.bytes("a.csv"), table.as_bytes());
}

#[test]
fn tokens_give_one_row_each_in_order_with_their_labels() {
    let desk = Desk::new();
    desk.put("v.csv", "Vowel;F1_Hz;F2_Hz;F3_Hz\ni;270,5;2290;3010\nlost;;;\nɑ;730;1090;2440\ncrossed;900;800;2500\n");
    let ran = desk.run("invert v.csv --tokens");
    let table = Table::parse(&ran.out).unwrap();
    assert_eq!(table.texts("vowel").unwrap(), ["i", "lost", "ɑ", "crossed"]);
    assert_eq!(table.numbers("bridged").unwrap(), [0.0, 1.0, 0.0, 1.0]);
    let height_mm = table.complete_numbers("tb_y_mm").unwrap();
    assert!(height_mm[0] > height_mm[2] + 5.0 && ran.said.contains("line 5"), "{}", ran.said);
    desk.refuses("invert v.csv", &["time_s", "--tokens"]);
}

#[test]
fn a_formant_track_inverts_like_its_recording() {
    let desk = Desk::new();
    desk.ok("formants speech.wav --step 0.005 -o track.csv");
    let [table, audio] = ["track.csv", "speech.wav"]
        .map(|input| desk.table(&format!("invert {input} --cues formants")).numbers("tb_y_mm").unwrap());
    assert_eq!(table.len(), audio.len());
    // A table has no spectrum to weigh its frames by, so consonants' formants count for more, and the size differs.
    let differences_mm: Vec<f32> = table.iter().zip(audio).map(|(a, b)| (a - b) as f32).collect();
    let offset_mm = crate::median(differences_mm.iter().copied());
    let spread_mm = crate::median(differences_mm.iter().map(|mm| (mm - offset_mm).abs()));
    assert!(offset_mm.abs() < 2.0 && spread_mm < 1.3, "{offset_mm} {spread_mm}");
}

#[test]
fn labels_are_added_to_rows_or_choose_them() {
    let desk = Desk::new();
    desk.put("speech.TextGrid", LABELS);
    let ran = desk.run("invert speech.wav --textgrid .");
    let table = Table::parse(&ran.out).unwrap();
    assert_eq!((table.texts("phone").unwrap()[150], table.texts("word").unwrap()[150]), ("m", "a, b"));
    assert!(!table.texts("phone").unwrap()[110].starts_with('=') && ran.said.matches("=AA1").count() == 1);

    let points = desk.table("formants speech.wav --textgrid speech.TextGrid --per-interval=25,50");
    assert_eq!(points.numbers("time_s").unwrap(), [1.05, 1.1, 1.975, 2.75]);
    assert_eq!(points.numbers("level_db").unwrap()[1], table.numbers("level_db").unwrap()[110]);

    desk.put("mine.csv", "phones,lips_mm\n=AA1,-2\n");
    let ran = desk.run("invert speech.wav --textgrid . --phone-table mine.csv");
    assert!(!ran.said.contains("unknown"), "{}", ran.said);
    assert!(Table::parse(&ran.out).unwrap().numbers("lip_aperture_mm").unwrap()[110] < 1.0);
}

#[test]
fn formants_writes_a_praat_file_by_its_ending() {
    let desk = Desk::new();
    desk.ok("formants speech.wav -o speech.Formant");
    assert!(String::from_utf8(desk.bytes("speech.Formant")).unwrap().contains("Object class = \"Formant 2\""));
}

#[test]
fn eval_scores_what_invert_finds_and_skips_dropped_samples() {
    let desk = Desk::new();
    let truth = desk.table("invert speech.wav");
    let [time_s, x_mm, y_mm] = ["time_s", "tt_x_mm", "tb_y_mm"].map(|name| truth.numbers(name).unwrap());
    // One channel is the estimate itself, moved; the other is its mirror image.
    let row = |frame: usize| {
        if frame % 50 < 5 {
            format!("{},,\n", time_s[frame])
        } else {
            format!("{},{},{}\n", time_s[frame], x_mm[frame] + 30.0, -y_mm[frame])
        }
    };
    desk.put("speech.ema.csv", format!("time_s,tt_x_mm,tb_y_mm\n{}", (0..truth.len()).map(row).collect::<String>()));
    desk.put("corpus.csv", "recording,speaker,start_s,end_s\nspeech,awb,0.5,3.5\n");
    let json: serde_json::Value = serde_json::from_slice(&desk.ok("eval . --json")).unwrap();
    let figure = |pointer: &str| json.pointer(pointer).unwrap().as_f64().unwrap();
    assert!(
        figure("/channels/tt_x/r") > 0.9999
            && figure("/channels/tt_x/rmse_mm") < 0.01
            && figure("/channels/tb_y/r") < -0.9999
    );
    assert!(figure("/speakers/awb/r").abs() < 1e-3 && json["channels"].as_object().unwrap().len() == 2);
    assert!((figure("/channels/tb_y/rmse_mm") / 4.0 - figure("/rmse_mm") / 2.0).abs() < 0.01);
    assert!(String::from_utf8(desk.ok("eval . --report pages")).unwrap().contains("nearest_entry"));
    assert!(String::from_utf8(desk.bytes("pages/speech.html")).unwrap().contains("nearest_entry"));
}

#[test]
fn a_speakers_codebook_is_described_and_used_as_it_stands() {
    let desk = Desk::new();
    assert!(desk.run("codebook build speech.wav --size 2000 -o awb.codebook").said.contains("covers"));
    let info: serde_json::Value = serde_json::from_slice(&desk.ok("codebook info awb.codebook --json")).unwrap();
    assert!(
        info["size"] == 2_000
            && info["model"]["name"] == "extended"
            && info["coverage"]["speaker_percent"].as_f64().unwrap() > 50.0
    );
    assert_eq!(desk.table("invert speech.wav --codebook awb.codebook").numbers("mouth_scale").unwrap()[0], 1.0);
}

#[test]
fn no_command_replaces_a_file_that_it_finds_by_itself() {
    let desk = Desk::new();
    let sensors = "time_s,tt_x_mm\n0,-10\n0.01,-11\n";
    [
        ("speech.ema.csv", sensors),
        ("speech.tsv", "a\tb\n1\t2\n"),
        ("speech.TextGrid", LABELS),
        ("corpus.csv", "recording,speaker\nspeech,awb\n"),
    ]
    .iter()
    .for_each(|(name, text)| desk.put(name, text));
    for line in [
        "train cue . --steps 1 -o speech.wav",
        "train prior . -o corpus.csv",
        "codebook build . --calibrate -o speech.ema.csv",
        "invert speech.wav --textgrid . -o speech.TextGrid",
        "report speech.wav -o speech.tsv",
        "eval . -o speech.ema.csv",
        "invert speech.wav -o speech.ema.csv",
        "formants speech.wav -o corpus.csv",
    ] {
        let name = line.rsplit(' ').next().unwrap();
        let (before, ran) = (desk.bytes(name), desk.run(line));
        assert!(ran.status != 0 && ran.said.contains(name) && desk.bytes(name) == before, "{line}: {}", ran.said);
    }
    assert_eq!(desk.ok("formants speech.wav -o out.csv"), desk.ok("formants speech.wav -o out.csv"));
}

#[test]
fn sparse_rows_are_neither_joined_nor_lost() {
    let desk = Desk::new();
    desk.put("mid.csv", "time_s,f1_hz,f2_hz,f3_hz\n0,270,2290,3010\n0.4,730,1090,2440\n0.7777,300,870,2240\n");
    let f1_hz = desk.table("invert mid.csv").numbers("f1_hz").unwrap();
    let known: Vec<_> = f1_hz.into_iter().enumerate().filter(|(_, hz)| hz.is_finite()).collect();
    assert_eq!(known, [(0, 270.0), (40, 730.0), (78, 300.0)]);
}

#[test]
fn what_would_be_silently_wrong_is_refused() {
    let desk = Desk::new();
    desk.ok("codebook build speech.wav --size 100 -o awb.codebook");
    desk.ok("invert speech.wav --codebook awb.codebook -o own.csv");
    desk.ok("forward own.csv --codebook awb.codebook");
    desk.refuses("forward own.csv", &["model_id", "--codebook"]);
    desk.refuses("invert speech.wav --cues phones", &["none of the chosen cues"]);
    desk.put("phones.csv", "phones,lips\np,0\n");
    desk.refuses("invert speech.wav --phone-table phones.csv", &["phones.csv", "lips_mm"]);
    desk.put("notes.TextGrid", "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n0 4 <exists> 1\n\"IntervalTier\" \"notes\" 0 4 2 0 1 \"check this\" 1 4 \"\"\n");
    desk.refuses("invert speech.wav --textgrid notes.TextGrid", &["--tier"]);
    for (tongue, lips, remedy) in [(30.0, -10.0, "+x forward"), (-3.0, 1.0, "millimetres")] {
        desk.put("speech.ema.csv", format!("time_s,tb_x_mm,ul_x_mm\n0,{tongue},{lips}\n0.01,{tongue},{lips}\n"));
        desk.refuses("eval .", &["speech.ema.csv", remedy]);
    }
    desk.put("corpus.csv", "recording,speaker\nspeech,anna\nspeech,ben\n");
    desk.refuses("codebook build . -o both.codebook", &["several speakers"]);
    desk.put("corpus.csv", "recording,speaker\n");
    desk.refuses("eval .", &["corpus.csv"]);
}

#[test]
fn a_model_is_told_from_one_that_differs_only_in_its_loadings() {
    let (desk, mut model) = (Desk::new(), artinv::Model::maeda());
    desk.put("maeda.json", model.to_json());
    model.lines.iter_mut().for_each(|line| line.inner.y_mm.loadings[0] *= -1.0);
    desk.put("negated.json", model.to_json());
    desk.ok("codebook build --model maeda.json --size 100 -o maeda.codebook");
    desk.ok("invert speech.wav --codebook maeda.codebook -o new.csv");
    desk.put("old.csv", std::fs::read(in_repository("tests/fixtures/trajectory-v1.csv")).unwrap());
    for table in ["new.csv", "old.csv"] {
        desk.ok(&format!("forward {table} --model maeda.json"));
        desk.refuses(&format!("forward {table} --model negated.json"), &["another model's"]);
    }
}

#[test]
fn a_parameter_with_the_name_of_another_column_gets_one_of_its_own() {
    let desk = Desk::new();
    desk.put_label("speech.TextGrid", "AA1");
    let every_column = desk
        .table("invert speech.wav --textgrid . --per-interval --areas --contours --velocities --normalise")
        .names()
        .to_vec();
    let is_parameter = |name: &str| {
        artinv::Codebook::built_in().model().parameters.iter().any(|own| name.trim_end_matches("_sd") == own)
    };
    let others: Vec<String> =
        every_column.into_iter().filter(|name| !is_parameter(name)).chain(["jaw_sd".into()]).collect();
    for names in others.chunks(6) {
        let mut model = artinv::Model::maeda();
        model.parameters[1..=names.len()].clone_from_slice(names);
        desk.put("model.json", model.to_json());
        desk.ok("codebook build --model model.json --size 16 -o own.codebook");
        desk.ok("invert speech.wav --textgrid . --per-interval --areas --contours --velocities --normalise --codebook own.codebook --cues formants -o own.csv");
        let table = Table::read(&desk.path("own.csv")).unwrap();
        assert!(table.names().iter().all(|name| table.texts(name).is_ok()), "{names:?}");
        let [fitted_hz, again_hz] =
            [table.numbers("fit_f2_hz"), desk.table("forward own.csv --model model.json").numbers("f2_hz")];
        assert!((fitted_hz.unwrap()[0] - again_hz.unwrap()[0]).abs() < 3.0, "{names:?}");
    }
}

#[test]
fn a_trained_prior_and_cue_are_used_by_invert() {
    let desk = Desk::new();
    let truth = desk.table("invert speech.wav");
    let [time_s, jaw_mm] = ["time_s", "jaw_y_mm"].map(|name| truth.numbers(name).unwrap());
    let rows = time_s.iter().zip(&jaw_mm).map(|(time_s, jaw_mm)| format!("{time_s},{}\n", -jaw_mm));
    desk.put("speech.ema.csv", format!("time_s,jaw_y_mm\n{}", rows.collect::<String>()));
    let r = |flags: &str| {
        let scores: serde_json::Value = serde_json::from_slice(&desk.ok(&format!("eval . --json {flags}"))).unwrap();
        scores["r"].as_f64().unwrap()
    };
    desk.put("speech.constrictions.csv", "time_s,open,velar_closure\n0,0,1.5\n");
    desk.refuses("train cue . --steps 1 -o lab.cue", &["speech.constrictions.csv", "velar_closure", "probability"]);
    std::fs::remove_file(desk.path("speech.constrictions.csv")).unwrap();
    desk.ok("train cue . --from-built-in --steps 60 -o lab.cue");
    assert!(r("--cues spectrum") < -0.5 && r("--cues spectrum --spectral-cue lab.cue") > 0.5);
    desk.ok("train prior . -o fitted.json");
    desk.ok("codebook build --model fitted.json --size 500 -o fitted.codebook");
    assert!(r("--cues formants --codebook fitted.codebook") > r("--cues formants") + 0.1);
}
