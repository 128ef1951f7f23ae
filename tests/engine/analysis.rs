use std::f32::consts::TAU;

use artinv::Frame;
use artinv::audio::Stream;

use crate::sounds::*;
use crate::{EXAMPLE, hear, median};

#[track_caller]
fn assert_tracks(frames: &[Frame], expected_hz: [f32; 3], slack_hz: f32) {
    for formant in 0..3 {
        let found_hz = median(frames.iter().map(|frame| frame.formant_hz[formant]));
        assert!((found_hz - expected_hz[formant]).abs() < slack_hz + 0.02 * found_hz, "{found_hz} for {expected_hz:?}");
    }
}

#[test]
fn vowels_of_men_women_and_children_need_no_settings() {
    for (f0_hz, scale) in [(85.0, 0.97), (125.0, 1.0), (210.0, 1.17), (290.0, 1.3)] {
        for formants_hz in [HEED, HAD, HOD, WHOD] {
            let frames = &hear(&vowel(f0_hz, scale, formants_hz)).tracks.frames[5..35];
            assert_tracks(frames, formants_hz.map(|hz| hz * scale), 0.3 * f0_hz);
            assert!(frames.iter().all(|frame| (frame.f0_hz / f0_hz - 1.0).abs() < 0.01), "pitch at {f0_hz}");
        }
    }
}

#[test]
fn a_glide_is_followed_on_the_recordings_clock() {
    let at = |share: f32| std::array::from_fn(|formant| HOD[formant] + share * (HEED[formant] - HOD[formant]));
    let tracks = hear(&filtered(voice(110.0, 0.3), 1.0, |sample| at(sample as f32 / (0.3 * RATE)))).tracks;
    // F2 moves 40 Hz a frame, so this also holds the timing to half a frame.
    let misses_hz = (4..27).map(|frame| tracks.frames[frame].formant_hz[1] - at(tracks.time_s(frame) as f32 / 0.3)[1]);
    assert!(median(misses_hz).abs() < 20.0);
}

#[test]
fn offset_hum_clipping_and_noise_leave_the_formants_in_place() {
    let (clean, hiss) = (vowel(120.0, 1.0, HAD), noise(6_400, 1));
    let hum = |index: usize| 0.2 * (TAU * 50.0 * index as f32 / RATE).sin();
    let faults: [&dyn Fn(usize, f32) -> f32; 4] =
        [&|_, x| x + 0.4, &|index, x| x + hum(index), &|_, x| x.clamp(-0.3, 0.3), &|index, x| x + 0.03 * hiss[index]];
    for fault in faults {
        let samples: Vec<f32> = clean.iter().enumerate().map(|(index, sample)| fault(index, *sample)).collect();
        assert_tracks(&hear(&samples).tracks.frames[5..35], HAD, 40.0);
    }
}

#[test]
fn a_whisper_has_formants_but_no_pitch() {
    let frames = hear(&filtered(noise(16_000, 2), 1.0, |_| HOD)).tracks.frames;
    assert!(frames.iter().filter(|frame| frame.voiced()).count() < 15);
    // Pre-emphasis suits a voice. On a flat source it tilts F1 up, by less than the deviation given for it.
    assert_tracks(&frames, HOD, 60.0);
}

#[test]
fn hum_in_a_long_pause_is_not_speech() {
    let hum = (0..400_000).map(|index| 3e-4 * (TAU * (index % 160) as f32 / 160.0).sin());
    let frames = hear(&EXAMPLE.iter().copied().chain(hum).collect::<Vec<_>>()).tracks.frames;
    assert!(frames[EXAMPLE.len() / 160 + 5..].iter().all(|frame| !frame.voiced() && !frame.has_formants()));
}

#[test]
fn telephone_speech_gives_the_same_f1_and_f2_at_either_sample_rate() {
    // Declaring twice the rate makes the resampler halve it.
    let halved = Stream::from_samples(EXAMPLE.clone(), 1, 32_000, None).unwrap().read_all().unwrap().0;
    let narrow = || Stream::from_samples(halved.clone(), 1, 8_000, None).unwrap();
    let wide = hear(&EXAMPLE).tracks.frames;
    for utterance in
        [artinv::Utterance::from_stream(narrow(), &Default::default()).unwrap(), hear(&narrow().read_all().unwrap().0)]
    {
        let pairs: Vec<_> = wide
            .iter()
            .zip(&utterance.tracks.frames)
            .filter(|(wide, narrow)| wide.voiced() && narrow.voiced())
            .collect();
        let near = |formant: usize| {
            pairs.iter().filter(|(a, b)| (a.formant_hz[formant] / b.formant_hz[formant] - 1.0).abs() < 0.1).count()
        };
        assert!(
            pairs.len() > 130 && near(0).min(near(1)) * 100 > pairs.len() * 88,
            "{} and {} of {}",
            near(0),
            near(1),
            pairs.len()
        );
    }
}

#[test]
fn a_telephone_or_a_low_ceiling_leaves_high_voices_their_f2() {
    // A windowed sinc that passes 300 to 3,400 Hz.
    let tap = |offset: f32| {
        ((TAU * 3_400.0 / RATE * offset).sin() - (TAU * 300.0 / RATE * offset).sin()) / offset
            * (offset / 64.0).cos().powi(2)
    };
    let taps: Vec<f32> = (0..200).map(|index| tap(index as f32 - 99.5) / 4.0).collect();
    for (f0_hz, scale, formants_hz) in
        [(210.0, 1.17, HEED), (230.0, 1.17, HAD), (260.0, 1.25, HEED), (110.0, 1.0, HEED)]
    {
        let narrow: Vec<f32> = vowel(f0_hz, scale, formants_hz)
            .windows(200)
            .map(|window| window.iter().zip(&taps).map(|(a, b)| a * b).sum())
            .collect();
        for ceiling_hz in [None, Some(4_000.0), Some(5_500.0)] {
            let stream = Stream::from_samples(narrow.clone(), 1, 16_000, None).unwrap();
            let utterance =
                artinv::Utterance::from_stream(stream, &artinv::AnalysisSettings { ceiling_hz, ..Default::default() })
                    .unwrap();
            let f2_hz = median(utterance.tracks.frames[5..33].iter().map(|frame| frame.formant_hz[1]));
            assert!((f2_hz / (scale * formants_hz[1]) - 1.0).abs() < 0.06, "{f2_hz} at {f0_hz} under {ceiling_hz:?}");
        }
    }
}

#[test]
fn formants_come_in_rising_order() {
    let noisy: Vec<f32> = EXAMPLE.iter().zip(noise(64_000, 8)).map(|(sample, noise)| sample + 0.02 * noise).collect();
    for frame in [hear(&EXAMPLE), hear(&noisy)].iter().flat_map(|utterance| &utterance.tracks.frames) {
        assert!(frame.formant_hz.iter().filter(|hz| hz.is_finite()).is_sorted_by(|low, high| low < high), "{frame:?}");
    }
}

#[test]
fn the_level_is_the_mean_square_in_decibels_of_full_scale() {
    let sine: Vec<f32> = (0..8_000).map(|index| 0.1 * (TAU * 700.0 * index as f32 / RATE).sin()).collect();
    assert!((hear(&sine).tracks.frames[25].level_db + 23.01).abs() < 0.05);
}

#[test]
fn every_length_gives_one_frame_a_step_across_the_pieces() {
    for samples in [200, 159_999, 160_000, 239_999, 240_000, 240_001, 400_160] {
        let frames = hear(&noise(samples, 3)).tracks.frames;
        assert_eq!(frames.len(), samples / 160 + 1);
        assert!(frames.iter().all(|frame| (-16.0..0.0).contains(&frame.level_db)));
    }
}
