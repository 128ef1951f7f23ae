use artinv::Settings;
use artinv::eval::{Comparison, Evaluation, synthetic_speaker};
use artinv::formats::textgrid::{Interval, Labels};
use artinv::model::channels_mm;
use artinv::{Codebook, Inverter, Utterance};

use crate::common::outside_data;
use crate::sounds::*;
use crate::{EXAMPLE, hear, invert, median, sensor_difference_mm, with_cues};

fn evaluate(settings: &Settings, utterances: &[(String, Utterance)]) -> Evaluation {
    let codebook = Codebook::built_in();
    let compare = |(speaker, utterance): &(String, Utterance)| {
        let trajectory = Inverter::new(codebook, settings).invert(utterance).unwrap();
        Comparison::new(speaker, codebook, &settings.phones, utterance, &trajectory).unwrap()
    };
    Evaluation::new(&utterances.iter().map(compare).collect::<Vec<_>>())
}

#[test]
fn the_examples_shapes_explain_its_formants() {
    let utterance = hear(&EXAMPLE);
    let trajectory = invert(&utterance);
    let fitted = trajectory.speaker().tract().formants(trajectory.shapes());
    for formant in 0..3 {
        let voiced = fitted.iter().zip(&utterance.tracks.frames).filter(|(_, frame)| frame.voiced());
        let miss =
            median(voiced.map(|(fit, frame)| (fit.frequency_hz[formant] / frame.formant_hz[formant] - 1.0).abs()));
        assert!(miss < 0.04, "F{}: {miss}", formant + 1);
    }
}

#[test]
fn corner_vowels_take_their_textbook_postures_in_every_voice() {
    for (f0_hz, scale) in [(110.0, 1.0), (210.0, 1.17), (270.0, 1.3)] {
        let gap = vec![0.0; 6_400];
        let utterance = hear(
            &[HEED, HAD, HOD, WHOD]
                .map(|formants_hz| [vowel(f0_hz, scale, formants_hz), gap.clone()].concat())
                .concat(),
        );
        for cues in ["formants,level", "formants,level,spectrum"] {
            let trajectory = Inverter::new(Codebook::built_in(), &with_cues(cues)).invert(&utterance).unwrap();
            let [heed, had, hod, whod] = [20, 100, 180, 260].map(|frame| channels_mm(&trajectory.sensors_mm(frame)));
            let (body_x, body_y, jaw_y, aperture, protrusion) = (2, 3, 6, 7, 8);
            assert!(
                heed[body_y] > hod[body_y] + 5.0 && heed[body_x] > hod[body_x] + 2.0,
                "{cues} {f0_hz}: {heed:?} {hod:?}"
            );
            assert!(heed[jaw_y] > had[jaw_y] + 1.0, "{cues} {f0_hz}: {heed:?} {had:?}");
            assert!(
                whod[protrusion] > heed[protrusion] + 1.0 && whod[aperture] < had[aperture] - 3.0,
                "{cues} {f0_hz}: {whod:?}"
            );
        }
    }
}

#[test]
fn higher_formants_mean_a_shorter_tract() {
    let length_cm = |f0_hz: f32, scale: f32| {
        let tract = invert(&hear(&[HEED, HAD, HOD, WHOD].map(|formants_hz| vowel(f0_hz, scale, formants_hz)).concat()))
            .speaker()
            .tract()
            .clone();
        tract.area_functions(&tract.model().prior.mean)[0].total_length_cm()
    };
    let (man_cm, child_cm) = (length_cm(110.0, 1.0), length_cm(270.0, 1.3));
    assert!((15.0..18.5).contains(&man_cm) && (1.2..1.42).contains(&(man_cm / child_cm)), "{man_cm} {child_cm}");
}

#[test]
fn a_long_silence_is_bridged_and_relaxes_to_rest_with_wider_deviations() {
    let trajectory = invert(&hear(&[vowel(120.0, 1.0, HOD), vec![0.0; 96_000], vowel(120.0, 1.0, HEED)].concat()));
    let rest = &trajectory.speaker().tract().model().prior.mean;
    assert!(trajectory.bridged()[340] && !trajectory.bridged()[20]);
    assert!(
        trajectory.shape(340).iter().zip(rest).all(|(value, rest)| (value - rest).abs() < 0.05),
        "{:?} {rest:?}",
        trajectory.shape(340)
    );
    assert!(trajectory.sd(340).0[1] > 1.5 * trajectory.sd(20).0[1]);
}

#[test]
fn a_long_recording_has_no_seam_between_its_pieces() {
    // The sentence lasts a whole number of frames, so each repeat should move alike, wherever the cuts fall.
    let sentence = &EXAMPLE[..370 * 160];
    let trajectory = invert(&hear(&sentence.repeat(9)));
    for frame in (950..1_050).chain(1_950..2_050) {
        let (cut, whole) = (trajectory.sensors_mm(frame), trajectory.sensors_mm(frame - 370));
        assert!(cut.iter().zip(whole).all(|(a, b)| (a - b).abs() < 0.5), "frame {frame}: {cut:?} {whole:?}");
    }
}

#[test]
fn gain_and_leading_silence_hardly_matter() {
    let plain = invert(&hear(&EXAMPLE));
    for gain in [1e-3, 30.0] {
        assert!(
            sensor_difference_mm(&plain, &invert(&hear(&EXAMPLE.iter().map(|x| x * gain).collect::<Vec<_>>())), 0)
                < 0.05
        );
    }
    for frames in [1, 37, 1_230] {
        let difference_mm =
            sensor_difference_mm(&plain, &invert(&hear(&[vec![0.0; 160 * frames], EXAMPLE.clone()].concat())), frames);
        // Gestures are chosen every other frame, so an odd delay moves their ends.
        assert!(difference_mm < 0.5, "{frames} frames: {difference_mm}");
    }
}

#[test]
fn labels_close_the_place_that_they_name_in_any_spelling() {
    let sound = [vowel(120.0, 1.0, HOD), vec![0.0; 1_440], vowel(120.0, 1.0, HOD)].concat();
    let closure = |label: &str| {
        let (mut utterance, phone) =
            (hear(&sound), |start_s, end_s, text: &str| Interval { start_s, end_s, text: text.into() });
        let phones =
            vec![phone(0.0, 0.4, "AA1"), phone(0.4, 0.49, label), phone(0.49, 0.8, "ɑː"), phone(0.8, 0.89, "sil")];
        utterance.set_labels(Labels { phones, ..Labels::default() }).unwrap();
        let trajectory =
            Inverter::new(Codebook::built_in(), &with_cues("formants,level,phones")).invert(&utterance).unwrap();
        (
            trajectory.speaker().tract().variables(trajectory.shape(44))[0],
            Vec::from_iter(trajectory.notes().iter().map(ToString::to_string)),
        )
    };
    let (lips, tip, back) = (closure("p").0, closure("t").0, closure("k").0);
    assert!(lips.lip_aperture_mm < 1.0 && tip.lip_aperture_mm > 2.0, "{lips:?} {tip:?}");
    assert!(tip.tip_constriction_mm < 1.0 && tip.velar_constriction_mm > 2.0, "{tip:?}");
    assert!(back.velar_constriction_mm < 1.0 && back.tip_constriction_mm > 2.0, "{back:?}");
    for spelling in ["P", "pʰ", "pcl"] {
        assert!(matches!(closure(spelling), (same, notes) if same == lips && notes.len() == 1));
    }
    assert!(closure("r\\?").1[1].ends_with(": 'r\\?'"));
}

#[test]
fn a_tier_means_the_same_in_each_alphabet() {
    let shapes = |labels: &str| {
        let phone = |(text, index): (&str, u8)| Interval {
            start_s: 0.1 * f64::from(index),
            end_s: 0.1 * f64::from(index + 1),
            text: text.into(),
        };
        let mut utterance = hear(&EXAMPLE[8_000..24_000]);
        utterance
            .set_labels(Labels { phones: labels.split(' ').zip(0..).map(phone).collect(), ..Labels::default() })
            .unwrap();
        invert(&utterance).shapes().to_vec()
    };
    let ipa = shapes("θ ɪ ŋ j ʌ ʃ iː t");
    for same in ["T I N j V S i: t", "TH IH1 NG Y AH0 SH IY1 T", "th ih ng y ax-h sh iy tcl"] {
        assert!(shapes(same) == ipa, "{same}");
    }
    assert!(shapes("t ɪ n j ʌ s i t") != ipa);
}

#[test]
fn known_movement_is_recovered_better_than_by_the_baselines_and_almost_wholly_from_sensors() {
    let speakers: Vec<_> =
        (0..4).map(|seed| (seed.to_string(), synthetic_speaker(Codebook::built_in().model(), seed).unwrap())).collect();
    let from_sound = evaluate(&Settings::default(), &speakers);
    assert!(from_sound.overall.r > from_sound.baselines["nearest_entry"].r + 0.1, "{from_sound}");
    assert!(from_sound.overall.rmse_mm < 0.85 * from_sound.baselines["mean_shape"].rmse_mm, "{from_sound}");
    assert!(evaluate(&with_cues("sensors"), &speakers).overall.r > 0.97);
}

/// The built-in model and cue were fitted to most of these speakers, so this guards against decay and is no result.
#[test]
#[ignore = "needs ARTINV_TEST_DATA"]
fn on_outside_data_measured_movement_is_followed_and_lies_within_the_bands() {
    let folder = outside_data("speech-ema");
    let read = |recording: artinv::eval::Recording| {
        (recording.speaker.clone(), recording.read(&Default::default(), &Default::default()).unwrap())
    };
    let corpus: Vec<_> = artinv::eval::Recording::list(&folder).unwrap().into_iter().map(read).collect();
    for (cues, least_r) in [("formants,level", 0.53), ("formants,level,spectrum", 0.745)] {
        let evaluation = evaluate(&with_cues(cues), &corpus);
        assert!(
            evaluation.overall.r > least_r && (80.0..95.0).contains(&evaluation.band_90_coverage_percent),
            "{evaluation}"
        );
    }
}
