use std::f32::consts::{PI, TAU};

use artinv::audio::{RATE_HZ, Stream};
use artinv::formats::table::Table;
use artinv::model::{Anatomy, Tract};
use artinv::synth::{Score, impulse_response};
use artinv::{Model, Utterance};
use nalgebra::Complex;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{artinv, assert_fails, example};

const RATE: f32 = RATE_HZ as f32;
const PARAMETERS: &str = "jaw,tongue_position,tongue_shape,tongue_tip,lip_height,lip_protrusion,larynx";
const NEUTRAL: &str = "0,0,0,0,0,0,0";
const LIPS_SHUT: &str = "0,0,0,0,-3,0,0";

/// The sound of rows that have the parameters and then `columns`.
fn sound(columns: &str, rows: &[String]) -> Vec<f32> {
    let table = Table::parse(format!("{PARAMETERS},{columns}\n{}", rows.join("\n")).as_bytes()).unwrap();
    Score::from_table(&table, &Model::maeda()).unwrap().render(&Tract::new(Model::maeda()).unwrap()).unwrap()
}

fn during(sound: &[f32], from_s: f32, to_s: f32) -> &[f32] {
    &sound[(from_s * RATE) as usize..(to_s * RATE) as usize]
}

fn level_db(sound: &[f32]) -> f32 {
    10.0 * (sound.iter().map(|sample| sample * sample).sum::<f32>() / sound.len() as f32).log10()
}

/// The largest second difference, which a click would raise.
fn sharpest(sound: &[f32]) -> f32 {
    sound.windows(3).map(|three| (three[0] - 2.0 * three[1] + three[2]).abs()).fold(0.0, f32::max)
}

/// The spectrum's peaks, with 20 Hz of damping undone to sharpen them, and the radiation's rise taken out.
fn peaks_hz(response: &[f32]) -> Vec<f32> {
    let taper = |index: usize| (0.5 * PI * index as f32 / response.len() as f32).cos().powi(4);
    let response: Vec<f32> = response.iter().enumerate().map(|(index, sample)| sample * taper(index)).collect();
    let gain = |hz: f32| {
        let turn = (Complex::new(PI * 20.0, -TAU * hz) / RATE).exp();
        response.iter().rev().fold(Complex::new(0.0, 0.0), |sum, sample| sum * turn + sample).norm() / hz
    };
    let spectrum: Vec<(f32, f32)> =
        (0..1_900).map(|step| 150.0 * 1.002f32.powi(step)).map(|hz| (hz, gain(hz))).collect();
    spectrum.windows(3).filter(|near| near[1].1 > near[0].1.max(near[2].1)).map(|near| near[1].0).collect()
}

#[test]
fn the_lines_resonances_are_the_forward_models_within_three_percent() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let (mut worst, mut vowels) = ([0.0f32; 4], 0);
    for scale in [0.7, 0.85, 1.0, 1.15] {
        let tract =
            Tract::new(Model::maeda().with_anatomy(Anatomy { mouth_scale: scale, pharynx_scale: scale })).unwrap();
        let shapes: Vec<f32> = (0..7 * 60).map(|_| random.random_range(-2.0..2.0)).collect();
        for (tube, formants) in tract.area_functions(&shapes).iter().zip(tract.formants(&shapes)) {
            if tube.area_cm2.iter().any(|area_cm2| *area_cm2 < 0.2) {
                continue;
            }
            let peaks_hz = peaks_hz(&impulse_response(tube, 1_400).unwrap());
            // A resonance that radiation has flattened makes no peak to measure.
            for formant in (0..4).filter(|formant| formants.bandwidth_hz[*formant] < 250.0) {
                let errors = peaks_hz.iter().map(|hz| (hz / formants.frequency_hz[formant] - 1.0).abs());
                worst[formant] = worst[formant].max(errors.fold(1.0, f32::min));
            }
            assert!(peaks_hz.len() < 12, "spurious peaks would match anything: {peaks_hz:?}");
            vowels += 1;
        }
    }
    println!("largest errors over {vowels} vowels: {worst:?}");
    assert!(vowels > 80 && worst.iter().all(|error| *error < 0.03), "{worst:?} over {vowels} vowels");
}

#[test]
fn a_vowel_has_the_pitch_level_and_formants_asked_for() {
    let rows = ["0,110,-30", "0.5,110,-30", "0.55,165,-18", "1,165,-18"].map(|rest| format!("{NEUTRAL},{rest}"));
    let sound = sound("time_s,f0_hz,level_db", &rows);
    assert!(
        (level_db(during(&sound, 0.1, 0.4)) + 30.0).abs() < 1.0
            && (level_db(during(&sound, 0.6, 0.9)) + 18.0).abs() < 1.0
    );
    let heard =
        Utterance::from_stream(Stream::from_samples(sound, 1, RATE_HZ, None).unwrap(), &Default::default()).unwrap();
    let (low, high) = (heard.tracks.frames[25], heard.tracks.frames[75]);
    assert!((low.f0_hz - 110.0).abs() < 2.0 && (high.f0_hz - 165.0).abs() < 2.0, "{low:?} {high:?}");
    let expected_hz = Tract::new(Model::maeda()).unwrap().formants(&[0.0; 7])[0].frequency_hz;
    assert!((0..3).all(|formant| (low.formant_hz[formant] / expected_hz[formant] - 1.0).abs() < 0.06), "{low:?}");
}

#[test]
fn closing_the_lips_quietens_the_sound_and_makes_no_click() {
    let rows = [(NEUTRAL, 0.0), (NEUTRAL, 0.3), (LIPS_SHUT, 0.34), (LIPS_SHUT, 0.6), (NEUTRAL, 0.62), (NEUTRAL, 0.9)];
    let sound = sound("time_s", &rows.map(|(shape, time_s)| format!("{shape},{time_s}")));
    let open = during(&sound, 0.1, 0.3);
    assert!(level_db(during(&sound, 0.4, 0.58)) < level_db(open) - 15.0);
    assert!((level_db(during(&sound, 0.7, 0.85)) - level_db(open)).abs() < 1.0);
    assert!(sharpest(&sound) < 2.0 * sharpest(open), "{} against {}", sharpest(&sound), sharpest(open));
    assert!(sound[0] == 0.0 && sound[sound.len() - 1] == 0.0);
}

#[test]
fn a_changing_length_makes_no_click() {
    let (short, long) = ("0,0,0,0,0,-2,3", "0,0,0,0,0,3,-3");
    let rows = [(short, 0.0), (short, 0.2), (long, 0.3), (long, 0.5)];
    let sound = sound("time_s", &rows.map(|(shape, time_s)| format!("{shape},{time_s}")));
    let steady = sharpest(during(&sound, 0.1, 0.2)).max(sharpest(during(&sound, 0.35, 0.45)));
    assert!(sharpest(during(&sound, 0.2, 0.35)) < 1.3 * steady);
}

#[test]
fn a_voiceless_constriction_hisses_higher_than_a_whisper() {
    let brightness_db = |shape: &str| {
        let sound = sound("voiced", &[format!("{shape},0")]);
        level_db(&sound.windows(2).map(|pair| pair[1] - pair[0]).collect::<Vec<_>>()) - level_db(&sound)
    };
    let (sibilant_db, whisper_db) = (brightness_db("1,0,-0.5,1.6,0.5,0,0"), brightness_db(NEUTRAL));
    assert!(sibilant_db > whisper_db + 2.0, "{sibilant_db} against {whisper_db}");
}

#[test]
fn the_wildest_movement_stays_bounded_dies_away_and_repeats_exactly() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let mut rows: Vec<String> = (0..400)
        .map(|row| {
            let shape: Vec<String> = (0..7).map(|_| random.random_range(-20..=20).to_string()).collect();
            format!("{},{},{},-60", shape.join(","), f64::from(row) * 0.003, row % 2)
        })
        .collect();
    rows.extend((120..160).map(|row| format!("{LIPS_SHUT},{},0,", f64::from(row) * 0.01)));
    let [first, again] = [(); 2].map(|()| sound("time_s,voiced,level_db", &rows));
    assert!(first.iter().all(|sample| sample.abs() < 0.5) && level_db(during(&first, 1.5, 1.58)) < -120.0);
    assert!(first == again);
}

#[test]
fn a_gap_between_turns_is_silent() {
    let rows: Vec<String> =
        (0..30).chain(100..130).map(|row| format!("{NEUTRAL},{}", f64::from(row) / 100.0)).collect();
    let sound = sound("time_s", &rows);
    assert!(level_db(during(&sound, 0.5, 0.9)) < -100.0 && level_db(during(&sound, 1.1, 1.2)) > -30.0);
}

#[test]
fn an_inverted_recording_is_resynthesised_with_its_own_rhythm() {
    let (folder, recording) = (tempfile::tempdir().unwrap(), example("arctic_a0007.wav"));
    artinv(folder.path(), &[&"invert", &recording, &"--areas", &"-o", &"a.csv"]).success();
    artinv(folder.path(), &[&"synth", &"a.csv", &"-o", &"a.wav"]).success();
    let [before, after] = [recording, folder.path().join("a.wav")]
        .map(|path| Utterance::read(&path, &Default::default()).unwrap().tracks);
    assert!(before.frames.len().abs_diff(after.frames.len()) <= 1);
    let voiced = before.frames.iter().zip(&after.frames).filter(|(frame, _)| frame.voiced());
    let errors_db: Vec<f32> = voiced.map(|(before, after)| (before.level_db - after.level_db).abs()).collect();
    let mean_db = errors_db.iter().sum::<f32>() / errors_db.len() as f32;
    println!("mean level error {mean_db} dB");
    assert!(mean_db < 3.0, "{mean_db}");
}

#[test]
fn a_bad_trajectory_is_refused_and_nothing_is_written() {
    let folder = tempfile::tempdir().unwrap();
    for (columns, first, second, parts) in [
        ("time_s", "1", "0.5", ["line 3", "sort the rows"]),
        ("time_s", "0", "1e9", ["bad.csv", "limit of an hour"]),
        ("f0_hz", "100", "-5", ["line 3", "f0_hz"]),
        ("voiced", "2", "1", ["line 2", "0 or 1"]),
    ] {
        let table = format!("{PARAMETERS},{columns}\n{NEUTRAL},{first}\n{NEUTRAL},{second}\n");
        std::fs::write(folder.path().join("bad.csv"), table).unwrap();
        assert_fails(artinv(folder.path(), &[&"synth", &"bad.csv", &"-o", &"bad.wav"]), &parts);
    }
    assert!(!folder.path().join("bad.wav").exists());
    artinv(folder.path(), &[&"synth", &"bad.csv", &"-o", &"bad.csv"]).code(2);
}

/// The built-in model's sound, for rows of positions with their times and voicing.
fn spoken(table: &str) -> Vec<f32> {
    artinv::synth::from_table(&Table::parse(table.as_bytes()).unwrap(), &Model::built_in()).unwrap().0
}

/// The spectrum's centre of gravity above 500 Hz.
fn centroid_hz(sound: &[f32]) -> f32 {
    let power = |hz: f32| {
        let turn = Complex::new(0.0, -TAU * hz / RATE).exp();
        let window = |index: usize| (PI * index as f32 / 256.0).sin().powi(2);
        let piece = |piece: &[f32; 256]| {
            piece
                .iter()
                .enumerate()
                .fold(Complex::new(0.0, 0.0), |sum, (index, sample)| sum * turn + sample * window(index))
                .norm_sqr()
        };
        sound.as_chunks().0.iter().map(piece).sum::<f32>()
    };
    let bins = (5..78).map(|bin| 100.0 * bin as f32).map(|hz| (hz, power(hz)));
    bins.clone().map(|(hz, power)| hz * power).sum::<f32>() / bins.map(|(_, power)| power).sum::<f32>()
}

#[test]
fn an_open_velum_turns_a_closure_into_a_low_murmur() {
    let [stop, nasal, vowel] =
        ["0,0", "0,6", "10,0"].map(|row| spoken(&format!("lip_aperture_mm,velum_opening_mm\n{row}")));
    assert!(level_db(&nasal) > level_db(&stop) + 10.0, "{} {}", level_db(&nasal), level_db(&stop));
    assert!(centroid_hz(&nasal) < 1_500.0 && level_db(&nasal) < level_db(&vowel), "{}", centroid_hz(&nasal));
}

#[test]
fn a_voiceless_release_bursts_unless_the_nose_has_let_the_pressure_out() {
    let burst_db = |velum_mm: u8| {
        let rows =
            [(0.0, 0), (0.2, 0), (0.24, 10), (0.4, 10)].map(|(time_s, mm)| format!("{time_s},0,{mm},{velum_mm}\n"));
        let sound = spoken(&format!("time_s,voiced,lip_aperture_mm,velum_opening_mm\n{}", rows.concat()));
        let [closure, release, breath] =
            [(0.1, 0.19), (0.205, 0.215), (0.3, 0.38)].map(|(from_s, to_s)| level_db(during(&sound, from_s, to_s)));
        [release - closure, release - breath]
    };
    let (oral, nasal) = (burst_db(0), burst_db(6));
    assert!(oral[0] > 40.0 && nasal[0] < 10.0 && oral[1] > -12.0, "{oral:?} {nasal:?}");
}

/// Jongman, Wayland and Wong (2000) measured this order of levels and of spectral means.
#[test]
fn fricatives_differ_by_their_place_and_the_teeth() {
    let folder = tempfile::tempdir().unwrap();
    let recording = example("arctic_a0007.wav");
    let [s, sh, f] = ["S", "SH", "F"].map(|phone| {
        let grid =
            format!("\"ooTextFile\"\n\"TextGrid\"\n0 4 <exists> 1 \"IntervalTier\" \"phones\" 0 4 1 0 4 \"{phone}\"\n");
        std::fs::write(folder.path().join("a.TextGrid"), grid).unwrap();
        let ran = artinv(
            folder.path(),
            &[
                &"invert",
                &recording,
                &"--textgrid=a.TextGrid",
                &"--alphabet=arpabet",
                &"--cues=phones",
                &"--per-interval",
            ],
        );
        let table = Table::parse(&ran.success().get_output().stdout).unwrap();
        let names = Model::built_in().parameters;
        let cells = names.iter().map(|name| table.numbers(name).unwrap()[0].to_string());
        let sound = spoken(&format!("{},voiced\n{},0", names.join(","), Vec::from_iter(cells).join(",")));
        (level_db(&sound), centroid_hz(&sound))
    });
    assert!(s.1 > sh.1 + 700.0 && s.0.min(sh.0) > f.0 + 6.0, "{s:?} {sh:?} {f:?}");
}
