//! Files that do not belong together, or cannot be right, give the clean result or a message that names the cause.

use artinv::formats::table::Table;

use crate::Desk;

const SENSORS: [&str; 12] =
    ["tt_x", "tt_y", "tb_x", "tb_y", "td_x", "td_y", "jaw_x", "jaw_y", "ul_x", "ul_y", "ll_x", "ll_y"];

/// The example's own estimate as a sensor table, with each row of a time and twelve coordinates changed.
fn sensors(estimate: &Table, columns: usize, change: impl Fn(usize, &mut [f64])) -> String {
    let names = ["time_s".to_owned()].into_iter().chain(SENSORS.map(|name| format!("{name}_mm"))).take(1 + columns);
    let (names, values): (Vec<_>, Vec<_>) = names.map(|name| (name.clone(), estimate.numbers(&name).unwrap())).unzip();
    let row = |row: usize| {
        let mut cells: Vec<f64> = values.iter().map(|column| column[row]).collect();
        change(row, &mut cells);
        Vec::from_iter(cells.iter().map(f64::to_string)).join(",") + "\n"
    };
    names.join(",") + "\n" + &(0..estimate.len()).map(row).collect::<String>()
}

/// The r of `eval`, and what it said.
fn scored(desk: &Desk, folder: &str) -> (f64, String) {
    let ran = desk.run(&format!("eval {folder} --json"));
    let figures: serde_json::Value = serde_json::from_slice(&ran.out).unwrap_or_default();
    (figures["r"].as_f64().unwrap_or(f64::NAN), ran.said)
}

#[test]
fn dropouts_and_stuck_coils_are_left_out_and_named() {
    let desk = Desk::new();
    let estimate = desk.table("invert speech.wav");
    type Fault = fn(usize, &mut [f64]);
    let faults: [(Fault, &str); 6] = [
        (|_, _| (), ""),
        (|row, cells| cells[1..].iter_mut().filter(|_| row % 50 < 3).for_each(|mm| *mm = 0.0), "stand-in"),
        (|row, cells| cells[3..4].iter_mut().filter(|_| row > 150).for_each(|mm| *mm = -999.0), "stand-in"),
        (|row, cells| cells[5..7].iter_mut().filter(|_| row % 40 == 9).for_each(|mm| *mm = -1.0), "stand-in"),
        (|row, cells| cells[1..3].iter_mut().filter(|_| (100..250).contains(&row)).for_each(|mm| *mm = -9.5), "frozen"),
        (|row, cells| cells[3..5].copy_from_slice(&[-20.0 + 0.1 * (row as f64).sin(), 6.5]), "tb, which is stuck"),
    ];
    for (fault, cause) in faults {
        desk.put("speech.ema.csv", sensors(&estimate, 12, fault));
        let (r, said) = scored(&desk, ".");
        assert!(
            r > 0.999 && said.contains(cause) && said.lines().count() == usize::from(!cause.is_empty()),
            "{r} {said}"
        );
    }
}

#[test]
fn sensors_on_another_clock_or_in_other_units_or_axes_are_caught() {
    let desk = Desk::new();
    let estimate = desk.table("invert speech.wav");
    type Fault = fn(usize, &mut [f64]);
    let faults: [(usize, Fault, &str); 8] = [
        (12, |_, cells| cells[0] /= 2.0, "sensors end at 2.00 s"),
        (12, |_, cells| cells[0] += 0.25, "s behind the sound"),
        (12, |_, cells| cells[0] *= 1e3, "not milliseconds"),
        (6, |_, cells| cells[1..].iter_mut().step_by(2).for_each(|mm| *mm = -*mm), "+x forward"),
        (8, |_, cells| cells[2..].iter_mut().step_by(2).for_each(|mm| *mm = -*mm), "+y up"),
        (6, |_, cells| cells[1..].iter_mut().for_each(|mm| *mm /= 10.0), "not centimetres"),
        (6, |_, cells| cells[1..].iter_mut().for_each(|mm| *mm /= 1e3), "metres"),
        (6, |_, cells| cells[1..].iter_mut().for_each(|mm| *mm *= 100.0), "give millimetres"),
    ];
    for (columns, fault, cause) in faults {
        desk.put("speech.ema.csv", sensors(&estimate, columns, fault));
        let (_, said) = scored(&desk, ".");
        assert!(said.contains(cause), "{cause}: {said}");
    }
    for (name, shift_mm) in [("a", 0.0), ("b", 0.0), ("c", 40.0)] {
        desk.put(&format!("mixed/{name}.wav"), desk.bytes("speech.wav"));
        desk.put(
            &format!("mixed/{name}.ema.csv"),
            sensors(&estimate, 12, |_, cells| cells[1..].iter_mut().for_each(|mm| *mm += shift_mm)),
        );
    }
    desk.refuses("codebook build mixed --calibrate -o mixed.codebook", &["c.wav", "another origin"]);
}

#[test]
fn a_status_column_marks_lost_samples() {
    let row = |row: u8| {
        format!(
            "{}\t{}\t{}\t0\t1\n",
            f32::from(row) / 100.0,
            if row == 2 { "1\tOut of Volume" } else { "1\tOK" },
            -10 - i16::from(row)
        )
    };
    let text = format!("Wav Time\tFrame\tState\tTx\tTy\tTz\n{}", (0..5).map(row).collect::<String>());
    let track = artinv::formats::sensors::SensorTrack::parse(text.as_bytes(), "tsv", &"tt=1".parse().unwrap()).unwrap();
    assert_eq!(
        format!("{:?}", Vec::from_iter(track.position_mm().iter().map(|row| row[0]))),
        "[-10.0, -11.0, NaN, -13.0, -14.0]"
    );
}

#[test]
fn a_corpus_may_keep_its_sensors_in_a_sibling_folder_and_they_need_no_sound() {
    let desk = Desk::new();
    let estimate = desk.table("invert speech.wav");
    desk.put("corpus/wav/one.wav", desk.bytes("speech.wav"));
    desk.put("corpus/ema/one.ema.csv", sensors(&estimate, 12, |_, _| ()));
    assert!(scored(&desk, "corpus").0 > 0.999);
    desk.put("corpus/corpus.csv", "recording,speaker,start_ms\nwav/one,Ann,500\n");
    desk.refuses("eval corpus", &["corpus.csv", "rename 'start_ms'"]);

    desk.put("empty.ema.csv", "time_s,tt_x_mm,tt_y_mm\n");
    desk.refuses("invert empty.ema.csv --cues sensors", &["empty.ema.csv", "no rows"]);
    let fitted = desk.table("invert corpus/ema/one.ema.csv --cues sensors").numbers("tt_y_mm").unwrap();
    let (own, mean) =
        (estimate.numbers("tt_y_mm").unwrap(), |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64);
    assert!(
        fitted.len() == own.len()
            && crate::median(fitted.iter().zip(&own).map(|(a, b)| (a - b - mean(&fitted) + mean(&own)).abs() as f32))
                < 0.7
    );
}

#[test]
fn labels_of_another_length_or_clock_are_named() {
    let desk = Desk::new();
    for (intervals, cause) in [
        ("2 1 2 \"a\" 4.1 4.3 \"i\"", "1 labels lie past the end"),
        ("1 3.6 3.95 \"a\"", "has no speech"),
        ("1 1 2 \"a\"", ""),
    ] {
        desk.put(
            "speech.TextGrid",
            format!("\"ooTextFile\" \"TextGrid\" 0 5 <exists> 1 \"IntervalTier\" \"phones\" 0 5 {intervals}\n"),
        );
        let said = desk.run("formants speech.wav --textgrid speech.TextGrid").said;
        assert!(said.contains(cause) && said.is_empty() == cause.is_empty(), "{said}");
    }
}

#[test]
fn a_formant_table_in_mel_or_with_too_few_rows_is_caught_and_praats_own_is_read() {
    let desk = Desk::new();
    let measured = desk.table("formants speech.wav");
    let [time_s, f1, f2, f3] = ["time_s", "f1_hz", "f2_hz", "f3_hz"].map(|name| measured.numbers(name).unwrap());
    let table = |step: usize, scale: fn(f64) -> f64| {
        let rows = (0..time_s.len())
            .step_by(step)
            .map(|row| format!("{},{},{},{}\n", time_s[row], scale(f1[row]), scale(f2[row]), scale(f3[row])));
        desk.put("track.csv", format!("time,F1,F2,F3\n{}", rows.collect::<String>()));
        desk.run("invert track.csv").said
    };
    assert_eq!(table(1, |hz| hz), "");
    assert!(table(1, |hz| 2595.0 * (1.0 + hz / 700.0).log10()).contains("in mel"));
    assert!(table(10, |hz| hz).contains("nearly every frame is bridged"));

    desk.ok("formants speech.wav -o speech.Formant");
    let again = desk.table("invert speech.Formant");
    for name in ["time_s", "f2_hz", "level_db"] {
        let pairs = again.numbers(name).unwrap().into_iter().zip(measured.numbers(name).unwrap());
        assert!(
            again.len() == measured.len()
                && pairs.into_iter().all(|(a, b)| (a - b).abs() < 0.11 || (a.is_nan() && b.is_nan())),
            "{name}"
        );
    }
}

#[test]
fn labels_that_are_no_phones_mark_intervals_and_ask_nothing() {
    let desk = Desk::new();
    let grid = |tier: &str, labels: [&str; 2]| {
        format!(
            "\"ooTextFile\" \"TextGrid\" 0 4 <exists> 1 \"IntervalTier\" \"{tier}\" 0 4 2 1 1.2 \"{}\" 2 2.2 \"{}\"\n",
            labels[0], labels[1]
        )
    };
    let unlabelled = desk.table("invert speech.wav").numbers("tt_y_mm").unwrap();
    for (tier, labels) in [("vowel", ["FLEECE", "TRAP"]), ("mine", ["GOOSE", "NURSE"]), ("segments", ["V1", "C1"])] {
        desk.put("speech.TextGrid", grid(tier, labels));
        let line = format!("invert speech.wav --textgrid speech.TextGrid --tier {tier}");
        assert_eq!(desk.table(&line).numbers("tt_y_mm").unwrap(), unlabelled);
        assert_eq!(desk.table(&format!("{line} --per-interval")).texts("phone").unwrap(), labels);
    }
    desk.put("speech.TextGrid", grid("phones", ["x", "q"]));
    let shapes = |flags: &str| desk.ok(&format!("invert speech.wav --textgrid speech.TextGrid{flags}"));
    assert!(shapes("") == shapes(" --alphabet IPA") && shapes("") != shapes(" --alphabet pinyin"));
}

#[test]
fn a_dash_is_a_pipe_and_an_output_is_what_its_name_says() {
    let desk = Desk::new();
    let piped = |line: &str, input: Vec<u8>| {
        assert_cmd::Command::new(env!("CARGO_BIN_EXE_artinv"))
            .current_dir(desk.path(""))
            .args(line.split(' '))
            .write_stdin(input)
            .output()
            .unwrap()
    };
    let table = piped("invert - -o -", desk.bytes("speech.wav")).stdout;
    assert!(table == desk.ok("invert speech.wav") && !desk.path("-").exists());
    assert!(piped("synth -", table).stdout.starts_with(b"RIFF"));
    assert!(
        String::from_utf8(piped("forward -", b"a,b\n1,2\n".to_vec()).stderr)
            .unwrap()
            .starts_with("artinv: standard input: ")
    );
    for line in [
        "invert speech.wav -o x.TextGrid",
        "formants speech.wav -o x.json",
        "report speech.wav -o x.png",
        "model nomograms maeda -o x.pdf",
    ] {
        let ran = desk.run(line);
        assert!(
            ran.status == 2
                && ran.said.contains("this command writes")
                && !desk.path(line.rsplit(' ').next().unwrap()).exists(),
            "{line}"
        );
    }
    desk.ok("eval --synthetic -o scores.json");
    assert!(desk.bytes("scores.json").starts_with(b"{"));
}

#[test]
fn a_folders_other_files_are_named_and_a_speaker_is_one_in_any_spelling() {
    let desk = Desk::new();
    desk.put("corpus/Ann_1.wav", desk.bytes("speech.wav"));
    desk.put_sound("corpus/ann_2.wav", &crate::EXAMPLE[..24_000]);
    ["Ann_1.TextGrid", "Ann_1.mov", "memo.au"].iter().for_each(|name| desk.put(&format!("corpus/{name}"), "?"));
    let ran = desk.run("invert corpus --speaker-by ^[^_]+ -o out");
    assert!(ran.status == 0 && ran.said.trim_end().ends_with(": 'Ann_1.mov', 'memo.au'"), "{}", ran.said);
    let scale = |name: &str| Table::parse(&desk.bytes(name)).unwrap().numbers("mouth_scale").unwrap()[0];
    assert_eq!(scale("out/Ann_1.csv"), scale("out/ann_2.csv"));
}

#[test]
#[cfg(target_os = "linux")]
fn many_cores_under_a_memory_cap_work_and_a_full_disk_blames_the_output() {
    let desk = Desk::new();
    (0..40).for_each(|number| desk.put(&format!("corpus/{number}.wav"), desk.bytes("speech.wav")));
    let shell = |line: &str| {
        let line = line.replace("artinv", env!("CARGO_BIN_EXE_artinv"));
        std::process::Command::new("sh").args(["-c", &line]).current_dir(desk.path("")).output().unwrap()
    };
    assert!(shell("ulimit -v 1000000; RAYON_NUM_THREADS=64 artinv invert corpus -o out").status.success());
    let said = String::from_utf8(shell("artinv formants speech.wav > /dev/full").stderr).unwrap();
    assert!(said.starts_with("artinv: standard output: No space") && said.lines().count() == 1, "{said}");
}
