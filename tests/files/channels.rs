use std::f32::consts::{PI, TAU};

use artinv::audio::Stream;

use crate::assert_refused;
use crate::common::outside_data;

/// Glottal cycles at 125 Hz, much as a laryngograph shows them.
fn laryngograph(length: usize) -> Vec<f32> {
    (0..length).map(|n| 0.5 - (n % 128) as f32 / 128.0).collect()
}

/// Those cycles through three formants, far quieter.
fn vowel() -> Vec<f32> {
    let mut samples: Vec<f32> = (0..16_000).map(|n| if n % 128 == 0 { 0.002 } else { 0.0 }).collect();
    for hz in [600.0, 1700.0, 2700.0] {
        let radius = (-PI * 80.0 / 16e3).exp();
        for n in 2..samples.len() {
            samples[n] += 2.0 * radius * (TAU * hz / 16e3).cos() * samples[n - 1] - radius * radius * samples[n - 2];
        }
    }
    samples
}

fn stereo(left: &[f32], right: &[f32], channel: Option<usize>) -> artinv::Result<Stream> {
    Stream::from_samples(left.iter().zip(right).flat_map(|(&left, &right)| [left, right]).collect(), 2, 16_000, channel)
}

fn assert_speech_is_chosen(speech: &[f32]) {
    let signal = |sample: fn(f32) -> f32| (0..speech.len()).map(|n| sample(n as f32)).collect::<Vec<_>>();
    let others = [
        ("silence", signal(|_| 0.0)),
        ("laryngograph", laryngograph(speech.len())),
        ("its derivative", laryngograph(speech.len() + 1).windows(2).map(|pair| pair[1] - pair[0]).collect()),
        ("hiss", signal(|n| (n.sin() * 43_758.547).fract())),
        ("hum", signal(|n| (TAU * n / 320.0).sin())),
        ("beep", signal(|n| (TAU * (n % 16.0) / 16.0).sin())),
        ("crosstalk", speech.iter().map(|sample| sample / 20.0).collect()),
    ];
    for (name, other) in others {
        assert_eq!(stereo(speech, &other, None).unwrap().info().channel, 1, "{name}");
        assert_eq!(stereo(&other, speech, None).unwrap().info().notes[0].to_string(), "using channel 2 of 2", "{name}");
    }
}

#[test]
fn speech_is_chosen_over_louder_channels_even_after_long_silence() {
    assert_speech_is_chosen(&vowel());
    assert_speech_is_chosen(&[vec![0.0; 30 * 16_000], vowel()].concat());
}

#[test]
#[ignore = "needs ARTINV_TEST_DATA"]
fn on_outside_data_real_speech_is_chosen_even_when_whispered_or_creaky() {
    for name in ["arctic_a0009.wav", "whisper.flac", "creaky.flac", "falsetto.flac"] {
        let path = outside_data(&format!("speech/{name}"));
        assert_speech_is_chosen(&Stream::open(&path, None).unwrap().read_all().unwrap().0);
    }
}

#[test]
fn an_inverted_copy_does_not_cancel_the_speech() {
    let inverted: Vec<f32> = vowel().iter().map(|sample| -sample).collect();
    assert_eq!(stereo(&vowel(), &inverted, None).unwrap().read_all().unwrap().0, vowel());
}

#[test]
fn a_named_channel_is_used_if_it_exists() {
    let other = laryngograph(16_000);
    assert_eq!(stereo(&vowel(), &other, Some(2)).unwrap().read_all().unwrap().0, other);
    for channel in [0, 3] {
        assert_refused(stereo(&vowel(), &other, Some(channel)).map(drop), &["`channel` from 1 to 2"]);
    }
}
