//! Only speech shapes the result, each voice has its own anatomy, and bad sound widens the bands.

use std::f32::consts::TAU;

use artinv::audio::Stream;
use artinv::formats::table::Table;
use artinv::{Flaw, Note, Trajectory};

use crate::sounds::*;
use crate::{Desk, EXAMPLE, hear, invert, median, sensor_difference_mm};

fn sound(seconds: f32, at: impl Fn(f32) -> f32) -> Vec<f32> {
    (0..(seconds * RATE) as usize).map(|index| at(index as f32 / RATE)).collect()
}

fn scaled(samples: &[f32], gain: f32) -> Vec<f32> {
    samples.iter().map(|sample| sample * gain).collect()
}

fn other_sounds() -> [Vec<f32>; 4] {
    let note = |time_s: f32, hz: f32| (1..6).map(|n| (TAU * n as f32 * hz * time_s).sin() / n as f32).sum::<f32>();
    let tune = |time_s: f32| [262.0, 330.0, 294.0, 392.0, 349.0][(time_s / 0.4) as usize % 5];
    [
        sound(1.0, |time_s| 0.6 * (TAU * 1_000.0 * time_s).sin()),
        sound(2.0, |time_s| 0.2 * (1..20).map(|n| (TAU * 60.0 * n as f32 * time_s).sin() / n as f32).sum::<f32>()),
        sound(2.0, |time_s| {
            0.2 * (note(time_s, tune(time_s)) + note(time_s, 1.5 * tune(time_s))) * (-5.0 * (time_s % 0.4)).exp()
        }),
        scaled(&noise(32_000, 5), 0.3),
    ]
}

/// The example at a higher pitch and from a shorter tract, as if a tape ran fast.
fn small_voice() -> Vec<f32> {
    Stream::from_samples(EXAMPLE.clone(), 1, 23_000, None).unwrap().read_all().unwrap().0
}

/// A tier for each speaker, with one vowel from the first time to the second.
fn grid(turns: &[(&str, f32, f32)]) -> String {
    let tiers = turns
        .iter()
        .map(|(name, from_s, to_s)| format!("\"IntervalTier\" \"{name} - phones\" 0 9 1 {from_s} {to_s} \"ə\"\n"));
    format!(
        "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n0 9 <exists> {}\n{}",
        turns.len(),
        tiers.collect::<String>()
    )
}

fn of_speaker(table: &Table, speaker: &str, column: &str) -> Vec<f64> {
    let rows = table.texts("speaker").unwrap().into_iter().zip(table.numbers(column).unwrap());
    rows.filter(|(name, _)| *name == speaker).map(|(_, value)| value).collect()
}

#[test]
fn a_beep_hum_music_or_noise_before_the_speech_changes_nothing_in_it() {
    let alone = invert(&hear(&EXAMPLE));
    for other in other_sounds() {
        let (utterance, frames) = (hear(&[&other[..], &EXAMPLE].concat()), other.len() / 160);
        assert!(
            (0..frames - 2)
                .all(|frame| !utterance.tracks.is_speech(frame) && !utterance.tracks.frames[frame].has_formants())
        );
        let after = invert(&utterance);
        assert!((after.speaker().anatomy().mouth_scale - alone.speaker().anatomy().mouth_scale).abs() < 0.002);
        assert!(sensor_difference_mm(&alone, &after, frames) < 0.3);
        assert!(after.sd(frames / 2).1[1] > 1.2 * median((100..300).map(|frame| alone.sd(frame).1[1])));
    }
}

#[test]
fn an_input_without_speech_or_without_evidence_is_refused() {
    let desk = Desk::new();
    for other in other_sounds() {
        desk.put_sound("other.wav", &other);
        for command in ["invert", "formants", "report", "codebook build"] {
            desk.refuses(&format!("{command} other.wav -o out"), &["other.wav", "no speech", "--all-speech"]);
        }
        assert!(desk.table("formants other.wav --all-speech").numbers("speech").unwrap().contains(&1.0));
    }
    desk.put_label("speech.TextGrid", "FLEECE");
    desk.refuses("invert speech.wav --textgrid speech.TextGrid --cues phones", &["none of the chosen cues", "--cues"]);
}

#[test]
fn a_held_vowel_is_speech_in_any_voice() {
    let creak = sound(2.0, |time_s| f32::from((time_s * 45.0 + 0.3 * (time_s * 31.0).sin()).fract() < 45.0 / RATE));
    for (source, scale) in [
        (voice(110.0, 3.0), 1.0),
        (voice(300.0, 2.0), 1.3),
        (voice(520.0, 2.0), 1.0),
        (creak, 1.0),
        (noise(32_000, 4), 1.0),
    ] {
        let tracks = hear(&filtered(source, scale, |_| HAD)).tracks;
        assert!((5..tracks.frames.len() - 5).all(|frame| tracks.is_speech(frame)), "{scale}");
    }
}

#[test]
fn each_of_a_series_of_steady_vowels_is_speech() {
    for (f0_hz, scale) in [(110.0, 1.0), (210.0, 1.17), (270.0, 1.3)] {
        let tracks =
            hear(&[HEED, HAD, HOD, WHOD].map(|hz| [vowel(f0_hz, scale, hz), vec![0.0; 6_400]].concat()).concat())
                .tracks;
        assert!(
            (0..4).all(|number| tracks.is_speech(80 * number + 20) && !tracks.is_speech(80 * number + 60)),
            "{f0_hz}"
        );
    }
}

#[test]
fn speech_that_drops_by_30_db_is_inverted_as_it_would_be_alone() {
    // With the example's own pauses between the two, and cut in the middle of a word.
    for loud in [&EXAMPLE[..], &EXAMPLE[..40_000]] {
        let (alone, both) = (invert(&hear(&EXAMPLE)), invert(&hear(&[loud, &scaled(&EXAMPLE, 0.03)].concat())));
        // The mouth needs a moment to leave the word that was cut.
        let pairs = (30..alone.frame_count() - 1)
            .flat_map(|frame| alone.sensors_mm(frame).into_iter().zip(both.sensors_mm(frame + loud.len() / 160)));
        let misses_mm: Vec<f32> = pairs.map(|(a, b)| (a - b).powi(2)).collect();
        assert!((misses_mm.iter().sum::<f32>() / misses_mm.len() as f32).sqrt() < 0.5);
        let bridged = |flags: &[bool]| flags.iter().filter(|flag| **flag).count();
        assert!(bridged(&both.bridged()[loud.len() / 160..]).abs_diff(bridged(alone.bridged())) < 8);
    }
}

#[test]
fn two_voices_get_an_anatomy_each_and_their_table_is_read_back() {
    let desk = Desk::new();
    desk.put_sound("small.wav", &small_voice());
    desk.put_sound("both.wav", &[&EXAMPLE[..], &small_voice(), &EXAMPLE, &small_voice()].concat());
    let ran = desk.run("invert both.wav -o both.csv");
    assert!(ran.said.contains("2 different voices"), "{}", ran.said);
    let both = Table::parse(&desk.bytes("both.csv")).unwrap();
    let times_s = both.numbers("time_s").unwrap();
    assert!(times_s.iter().enumerate().all(|(row, time_s)| (time_s - row as f64 / 100.0).abs() < 1e-9));
    for (speaker, file) in [("voice 1", "speech.wav"), ("voice 2", "small.wav")] {
        let alone = desk.table(&format!("invert {file}"));
        assert!((of_speaker(&both, speaker, "mouth_scale")[0] - alone.numbers("mouth_scale").unwrap()[0]).abs() < 0.02);
        let [together, apart] = [of_speaker(&both, speaker, "speech"), alone.numbers("speech").unwrap()]
            .map(|flags| flags.iter().sum::<f64>());
        assert!((together - 2.0 * apart).abs() < 20.0 && !alone.has("speaker"), "{together} {apart}");
    }

    let (fitted, again) =
        (both.numbers("fit_f2_hz").unwrap(), desk.table("forward both.csv").numbers("f2_hz").unwrap());
    assert!(median(fitted.iter().zip(again).map(|(a, b)| (a - b).abs() as f32)) < 1.0);
    assert_eq!(desk.table("invert both.csv").texts("speaker").unwrap(), both.texts("speaker").unwrap());
    assert!((desk.ok("synth both.csv").len() as f64 / 32_000.0 - times_s[times_s.len() - 1]).abs() < 0.01);
    assert!(String::from_utf8(desk.ok("report both.wav")).unwrap().contains("the one who speaks most"));
}

#[test]
fn a_raised_voice_and_a_whisper_are_the_same_speaker() {
    let words = |source: &dyn Fn(usize) -> Vec<f32>, gain: f32| -> Vec<f32> {
        let vowels = [HEED, HAD, HOD, WHOD].into_iter().cycle().take(12).enumerate();
        vowels
            .flat_map(|(index, hz)| [scaled(&filtered(source(index), 1.0, |_| hz), gain), vec![0.0; 1_600]].concat())
            .collect()
    };
    let pitched = |f0_hz: f32| move |index: usize| voice(f0_hz + 3.0 * index as f32, 0.4);
    let desk = Desk::new();
    let manners =
        [words(&pitched(105.0), 0.3), words(&pitched(210.0), 1.8), words(&|index| noise(6_400, index as u64), 0.1)];
    desk.put_sound("one.wav", &manners.concat());
    assert!(!desk.table("invert one.wav").has("speaker"));
}

#[test]
fn each_speaker_of_a_textgrid_is_read_from_their_own_channel_and_hears_no_other() {
    let (desk, small) = (Desk::new(), small_voice());
    let silence = |samples: usize| vec![0.0; samples];
    let put = |name: &str, bens: &[f32]| {
        let (ann, ben) = (
            [&EXAMPLE[..], &silence(56_000)].concat(),
            [&silence(56_000), bens, &silence(64_000 - bens.len())].concat(),
        );
        // Ben's microphone is so faint that he is louder on Ann's.
        let frames = ann.iter().zip(ben).flat_map(|(ann, ben)| [ann + 0.1 * ben, 0.05 * ben + 0.002 * ann]);
        let spec = hound::WavSpec {
            channels: 2,
            sample_rate: 16_000,
            bits_per_sample: 32,
            sample_format: hound::SampleFormat::Float,
        };
        let mut writer = hound::WavWriter::create(desk.path(name), spec).unwrap();
        frames.for_each(|sample| writer.write_sample(sample).unwrap());
    };
    put("talk.wav", &small);
    desk.put("talk.TextGrid", grid(&[("Ann", 0.2, 3.7), ("Ben", 3.6, 6.2)]));
    let ran = desk.run("invert talk.wav --textgrid talk.TextGrid");
    assert!(ran.said.contains("channel 1 of 2 for Ann") && ran.said.contains("channel 2 of 2 for Ben"), "{}", ran.said);
    let all = Table::parse(&ran.out).unwrap();
    assert!(all.numbers("time_s").unwrap().is_sorted());
    assert_eq!(["Ann", "Ben"].map(|name| of_speaker(&all, name, "time_s").len()), [350, 260]);
    assert_eq!(["Ann", "Ben"].map(|name| of_speaker(&all, name, "overlap").iter().sum::<f64>()), [10.0, 10.0]);
    let ben = desk.table("invert talk.wav --textgrid talk.TextGrid --tier Ben");
    assert_eq!(
        of_speaker(&all, "Ben", "f2_hz").iter().map(|hz| hz.to_bits()).collect::<Vec<_>>(),
        ben.numbers("f2_hz").unwrap().iter().map(|hz| hz.to_bits()).collect::<Vec<_>>()
    );

    put("other.wav", &[&small[..3_300], &scaled(&noise(40_000, 1), 0.9)].concat());
    let anns = |file: &str| desk.ok(&format!("invert {file} --textgrid talk.TextGrid --tier Ann"));
    assert!(anns("talk.wav") == anns("other.wav"));
    desk.refuses("codebook build talk.wav --textgrid talk.TextGrid -o both.codebook", &["2 speakers", "--tier"]);
    desk.refuses("formants talk.wav --textgrid talk.TextGrid --praat", &["one speaker", "--tier"]);
}

#[test]
fn each_speaker_of_a_token_table_gets_what_they_would_alone() {
    let (desk, header) = (Desk::new(), "speaker,f1_hz,f2_hz,f3_hz\n");
    let row = |name: &str, scale: f32, hz: [f32; 3]| {
        format!("{name},{},{},{}\n", hz[0] * scale, hz[1] * scale, hz[2] * scale)
    };
    let vowels = [HEED, HAD, HOD, WHOD];
    desk.put("ann.csv", header.to_owned() + &vowels.map(|hz| row("Ann", 1.2, hz)).concat());
    desk.put(
        "both.csv",
        header.to_owned()
            + &vowels.map(|hz| row("Bo", 1.0, hz) + &row("Ann", 1.2, hz)).concat().replacen("Ann", "ANN", 1),
    );
    let (ann, both) = (desk.table("invert ann.csv --tokens"), desk.table("invert both.csv --tokens"));
    let every_second: Vec<f64> = both.numbers("tb_x_mm").unwrap().into_iter().skip(1).step_by(2).collect();
    assert_eq!(every_second, ann.numbers("tb_x_mm").unwrap());
    desk.refuses("codebook build both.csv --tokens -o both.codebook", &["both.csv", "2 speakers"]);
}

#[test]
fn each_flaw_widens_the_bands_and_is_named() {
    let width_mm = |trajectory: &Trajectory| median((60..330).map(|frame| trajectory.sd(frame).1[1]));
    let clean = invert(&hear(&EXAMPLE));
    assert!(clean.notes().is_empty());
    let rms = (EXAMPLE.iter().map(|sample| sample * sample).sum::<f32>() / EXAMPLE.len() as f32).sqrt();
    let mixed =
        |other: &[f32]| EXAMPLE.iter().zip(other.iter().cycle()).map(|(own, other)| own + other).collect::<Vec<_>>();
    let mut echoing = EXAMPLE.clone();
    for (echo, gain) in noise(400, 7).into_iter().enumerate().skip(1) {
        let (delay, gain) = (echo * 30 + (gain * 14.0).abs() as usize, 0.45 * gain * (-(echo as f32) / 75.0).exp());
        echoing[delay..].iter_mut().zip(EXAMPLE.iter()).for_each(|(sum, sample)| *sum += gain * sample);
    }
    let flawed = [
        (Flaw::Noise, mixed(&scaled(&noise(64_000, 6), 1.5 * rms))),
        (Flaw::Reverberation, echoing),
        (Flaw::Clipping, EXAMPLE.iter().map(|sample| sample.clamp(-0.4 * rms, 0.4 * rms)).collect()),
        (Flaw::Talker, mixed(&scaled(&small_voice()[5_000..38_000], 0.7))),
    ];
    for (expected, samples) in flawed {
        let trajectory = invert(&hear(&samples));
        assert!(width_mm(&trajectory) > 1.15 * width_mm(&clean), "{expected:?}");
        let notes = trajectory.notes();
        assert!(matches!(notes, [Note::Untrustworthy { flaw, .. }] if *flaw == expected), "{expected:?}: {notes:?}");
    }
}
