//! Many inputs as one table, with z-scores and velocities.

use artinv::formats::table::Table;

use crate::Desk;

fn corpus() -> Desk {
    let desk = Desk::new();
    let shorter: Vec<f32> = crate::EXAMPLE.iter().take(40_000).copied().collect();
    desk.put("corpus/ann_1.wav", desk.bytes("speech.wav"));
    desk.put_sound("corpus/Ann_2.wav", &shorter);
    desk.put_sound("corpus/more/ben_1.wav", &crate::EXAMPLE[30_000..]);
    desk
}

#[test]
fn one_table_has_each_files_own_rows_whatever_fails() {
    let desk = corpus();
    desk.put("corpus/broken.wav", "not a sound");
    for (command, column) in [("invert", "tt_y_mm"), ("formants", "level_db"), ("gestures", "maximum_s")] {
        let ran = desk.run(&format!("{command} corpus -o all.csv --threads 1"));
        assert!(ran.status == 1 && ran.said.contains("broken.wav") && ran.said.contains("1 of 4"), "{}", ran.said);
        let (first, all) = (desk.bytes("all.csv"), Table::read(&desk.path("all.csv")).unwrap());
        let mut files = all.texts("file").unwrap();
        assert!(all.names()[..2] == ["file", "speaker"] && all.texts("speaker").unwrap() == files);
        files.dedup();
        assert_eq!(files, ["Ann_2", "ann_1", "more/ben_1"]);
        let each =
            files.iter().flat_map(|file| desk.table(&format!("{command} corpus/{file}.wav")).numbers(column).unwrap());
        assert_eq!(all.numbers(column).unwrap(), Vec::from_iter(each));
        desk.run(&format!("{command} corpus -o all.csv --threads 3"));
        assert!(desk.bytes("all.csv") == first);
    }
    desk.run("invert corpus -o all.csv");
    for line in ["invert all.csv", "gestures all.csv", "synth all.csv -o all.wav"] {
        desk.refuses(line, &["column file", "one file's rows"]);
    }
    assert_eq!(desk.run("gestures corpus -o all.TextGrid").status, 2);
    desk.put("bad/broken.wav", "not a sound");
    assert!(desk.run("invert bad -o none.csv").status == 1 && !desk.path("none.csv").exists());
}

#[test]
fn z_scores_are_taken_over_all_of_a_speakers_speech() {
    let desk = corpus();
    desk.ok("invert corpus --speaker-by ([A-Za-z]+)_ --normalise -o all.csv");
    let all = Table::read(&desk.path("all.csv")).unwrap();
    let (speakers, speech) = (all.texts("speaker").unwrap(), all.numbers("speech").unwrap());
    for (speaker, name) in [("Ann", "tt_y"), ("Ann", "lip_aperture"), ("ben", "td_x")] {
        let [mm, z] = ["mm", "z"].map(|unit| all.numbers(&format!("{name}_{unit}")).unwrap());
        let rows: Vec<usize> = (0..all.len()).filter(|row| speakers[*row] == speaker && speech[*row] == 1.0).collect();
        let mean = |value: &dyn Fn(usize) -> f64| rows.iter().map(|row| value(*row)).sum::<f64>() / rows.len() as f64;
        let mean_mm = mean(&|row| mm[row]);
        let sd_mm = mean(&|row| (mm[row] - mean_mm).powi(2)).sqrt();
        assert!(
            rows.len() > 100 && rows.iter().all(|row| ((mm[*row] - mean_mm) / sd_mm - z[*row]).abs() < 0.01),
            "{speaker} {name}"
        );
    }
    desk.ok("invert corpus --speaker-by ([A-Za-z]+)_ --normalise -o out");
    let own = Table::read(&desk.path("out/Ann_2.csv")).unwrap().numbers("tt_y_z").unwrap();
    assert_eq!(own, all.numbers("tt_y_z").unwrap()[..own.len()]);
}

#[test]
fn token_tables_join_with_all_their_columns_and_speakers() {
    let desk = Desk::new();
    desk.put("a.csv", "speaker,vowel,F1,F2,F3\nAnn,i,310,2790,3310\nBen,u,300,870,2240\n");
    desk.put("b.csv", "file,F1,F2,F3,speaker\nx.wav,850,1220,2810,ann\n");
    desk.ok("invert a.csv b.csv --tokens --normalise -o all.csv");
    let all = Table::read(&desk.path("all.csv")).unwrap();
    let texts = ["file", "speaker", "vowel", "input_file"].map(|name| all.texts(name).unwrap().join(" "));
    assert_eq!(texts, ["a a b", "Ann Ben Ann", "i u ", "  x.wav"]);
    assert_eq!(format!("{:?}", all.numbers("tb_y_z").unwrap()), "[1.0, NaN, -1.0]");
}

#[test]
fn velocities_are_the_signed_slopes_of_their_positions() {
    let table = Desk::new().table("invert speech.wav --velocities");
    for name in ["tt_y", "jaw_x", "lip_aperture", "velar_constriction"] {
        let [mm, mm_s] = ["mm", "velocity_mm_s"].map(|unit| table.numbers(&format!("{name}_{unit}")).unwrap());
        assert!(
            mm.windows(3).zip(&mm_s[1..]).all(|(near, own)| ((near[2] - near[0]) / 0.02 - own).abs() < 0.6),
            "{name}"
        );
        assert!(mm_s.iter().any(|own| *own < -5.0), "{name}");
    }
}

#[test]
fn the_manuals_study_runs() {
    let desk = Desk::new();
    for name in ["anna_01", "ben_01"] {
        desk.put(&format!("corpus/{name}.wav"), desk.bytes("speech.wav"));
        desk.put_label(&format!("corpus/{name}.TextGrid"), "AA1");
    }
    let page = std::fs::read_to_string(crate::in_repository("docs/study.md")).unwrap();
    page.lines()
        .filter_map(|line| line.strip_prefix("artinv "))
        .for_each(|line| drop(desk.ok(&line.replace('\'', ""))));
    let [phones, gestures] = ["phones.csv", "gestures.csv"].map(|name| Table::read(&desk.path(name)).unwrap());
    assert_eq!(phones.texts("speaker").unwrap(), ["anna", "ben"]);
    assert!(phones.has("tt_y_z") && gestures.len() > 10 && desk.path("anna_01.gestures.TextGrid").exists());
    assert!(
        String::from_utf8(desk.bytes("tongues.svg")).unwrap().contains("AA1, ben") && desk.path("head.png").exists()
    );
}
