use std::f64::consts::TAU;
use std::path::Path;

use artinv::audio::{Info, Stream, is_audio_name, wav_bytes};
use artinv::formats::table::Table;

use crate::common::outside_data;
use crate::{assert_refused, fixture_bytes};

/// The signal in the `sweep` fixtures.
pub fn sweep() -> Vec<f32> {
    (0..8000).map(|n| f64::from(n) / 16e3).map(|t| 0.5 * (TAU * (200.0 * t + 2000.0 * t * t)).sin() as f32).collect()
}

pub fn decode(bytes: &[u8]) -> artinv::Result<(Vec<f32>, Info)> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("take.wav");
    std::fs::write(&path, bytes).unwrap();
    Stream::open(&path, None)?.read_all()
}

fn rms_difference(a: &[f32], b: &[f32]) -> f32 {
    (a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f32>() / a.len().min(b.len()) as f32).sqrt()
}

fn wav() -> Vec<u8> {
    wav_bytes(&sweep(), 16_000).unwrap()
}

fn patched(mut bytes: Vec<u8>, offset: usize, value: u32) -> Vec<u8> {
    bytes[offset..offset + 4].copy_from_slice(&value.to_le_bytes());
    bytes
}

pub fn sphere(coding: &str) -> Vec<u8> {
    let fields = "sample_rate -i 16000\nsample_count -i 8000\nsample_n_bytes -i 2\nsample_byte_format -s2 10";
    let header = format!("NIST_1A\n   1024\n{fields}\nsample_coding -s{} {coding}\nend_head\n", coding.len());
    format!("{header:1024}").bytes().chain(wav()[44..].chunks(2).flat_map(|pair| [pair[1], pair[0]])).collect()
}

pub fn rf64() -> Vec<u8> {
    let sizes = [0, 16_000, 8000].map(u64::to_le_bytes).concat();
    [b"RF64\xff\xff\xff\xffWAVEds64\x18\0\0\0", &sizes[..], &patched(wav(), 40, u32::MAX)[12..]].concat()
}

#[test]
fn every_codec_gives_the_signal_on_its_own_clock() {
    for name in [".flac", ".aiff", ".mp3", ".m4a", ".ogg", "_ima.wav", "_ms.wav", "_alaw.wav"] {
        let (samples, info) = decode(&fixture_bytes(&format!("sweep{name}"))).unwrap();
        // A shift of one sample would give 0.18.
        assert!(rms_difference(&samples, &sweep()) < 0.05, "{name}");
        assert!(samples.len() == 8000 || name.ends_with("ima.wav") || name.ends_with("ms.wav"), "{name}");
        assert!(info.notes.is_empty(), "{name}");
    }
}

#[test]
fn opus_mp3_in_mp4_and_caf_give_the_signal_on_its_own_clock() {
    for name in [".opus", ".webm", "_mp3.mp4", "_mulaw.caf", "_alac.caf"] {
        let (samples, info) = decode(&fixture_bytes(&format!("sweep{name}"))).unwrap();
        assert!(rms_difference(&samples, &sweep()) < 0.1, "{name}: {}", rms_difference(&samples, &sweep()));
        assert!(
            (8000..8400).contains(&samples.len()) && info.notes.is_empty(),
            "{name}: {} {:?}",
            samples.len(),
            info.notes
        );
    }
}

#[test]
fn a_films_sound_is_on_the_pictures_clock() {
    for name in ["late.mp4", "late.mkv"] {
        let (samples, info) = decode(&fixture_bytes(name)).unwrap();
        assert!(
            rms_difference(&samples, &[vec![0.0; 4000], sweep()].concat()) < 0.05 && info.notes.is_empty(),
            "{name}"
        );
    }
}

#[test]
fn an_mview_file_has_its_own_sound() {
    let (samples, _) = Stream::open(&crate::fixture("packed.mat"), None).unwrap().read_all().unwrap();
    assert_eq!(samples, Vec::from_iter((0..8u8).map(|step| f32::from(step) / 8.0)));
}

#[test]
fn odd_headers_and_wrong_lengths_lose_no_sound() {
    let variants = [
        wav(),
        rf64(),
        sphere("pcm"),
        patched(wav(), 4, 0),
        patched(patched(wav(), 4, 36), 40, 0),
        patched(patched(wav(), 4, 1036), 40, 1000),
        patched(patched(wav(), 4, u32::MAX), 40, u32::MAX),
        [&wav()[..36], b"bext\x03\0\0\0abc\0", &wav()[36..]].concat(),
        [&wav()[..36], b"bext\x03\0\0\0abc", &wav()[36..]].concat(),
        [&wav()[..], b"cue \x04\0\0\0\0\0\0\0"].concat(),
    ];
    for (index, bytes) in variants.iter().enumerate() {
        let (samples, info) = decode(bytes).unwrap();
        assert_eq!((samples.len(), info.frames), (8000, 8000), "variant {index}");
        assert!(rms_difference(&samples, &sweep()) < 2e-5, "variant {index}");
    }
}

#[test]
fn a_truncated_file_gives_what_it_has_and_says_so() {
    let others = ["sweep.flac", "sweep.aiff", "sweep.mp3", "sweep.m4a"].map(fixture_bytes);
    for bytes in [wav(), sphere("pcm")].iter().chain(&others) {
        let (samples, info) = decode(&bytes[..bytes.len() * 3 / 4]).unwrap();
        assert!((2000..8000).contains(&samples.len()) && decode(bytes).unwrap().0.starts_with(&samples));
        assert!(info.notes[0].to_string().starts_with("truncated after 0."), "{:?}", info.notes);
    }
}

#[test]
fn sound_after_a_damaged_stretch_keeps_its_time() {
    let mut bytes = fixture_bytes("sweep.flac");
    let middle = bytes.len() / 2;
    bytes[middle..middle + 20].fill(0x55);
    let (samples, info) = decode(&bytes).unwrap();
    assert!(samples.len() == 8000 && rms_difference(&samples[7000..], &sweep()[7000..]) < 1e-4);
    assert!(info.notes[0].to_string().contains("replaced by silence"));
}

#[test]
fn an_mp3_is_never_cut_short_without_a_note() {
    let (samples, info) = decode(&fixture_bytes("untagged.mp3").repeat(4)).unwrap();
    assert!(samples.len() >= 32_000 && info.notes[0].to_string().contains("delay"));
    let (_, info) = decode(&fixture_bytes("sweep.mp3").repeat(2)).unwrap();
    assert!(info.notes[0].to_string().contains("another recording"));
}

#[test]
fn unreadable_files_get_one_clear_line() {
    assert_refused(decode(b""), &["take.wav", "empty"]);
    assert_refused(decode(b"time_s,f1_hz\n0,500\n"), &["take.wav", "not audio"]);
    assert_refused(decode(&wav()[..44]), &["no sound"]);
    assert_refused(decode(&sphere("pcm,embedded-shorten-v2.00")), &["shorten", "sph2pipe"]);
    assert_refused(decode(&patched(wav(), 24, 100)), &["100 Hz", "limits"]);
    assert_refused(decode(&patched(wav(), 20, 0x1000_0001)), &["4096 channels", "limits"]);
}

#[test]
fn a_recording_past_the_duration_limit_is_refused_on_opening() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, patched(wav_bytes(&[0.0], 4000).unwrap(), 40, u32::MAX)).unwrap();
    file.as_file().set_len(13 * 3600 * 8000).unwrap();
    assert_refused(Stream::open(file.path(), None).map(drop), &["12 hours"]);
}

#[test]
fn resampling_is_flat_and_has_no_delay() {
    let tone = |hz: f64, rate_hz: u32| -> Vec<f32> {
        (0..rate_hz).map(|n| (TAU * hz * f64::from(n) / f64::from(rate_hz)).sin() as f32).collect()
    };
    let resampled =
        |hz, rate_hz| Stream::from_samples(tone(hz, rate_hz), 1, rate_hz, None).unwrap().read_all().unwrap().0;
    for (rate_hz, hz) in
        [(8000, 3700.0), (11_025, 5000.0), (22_050, 7500.0), (44_100, 7500.0), (48_000, 7500.0), (44_101, 300.0)]
    {
        let samples = resampled(hz, rate_hz);
        assert_eq!(samples.len(), 16_000);
        assert!(rms_difference(&samples[500..15_500], &tone(hz, 16_000)[500..]) < 2e-3, "{rate_hz} Hz");
    }
    assert!(resampled(8100.0, 48_000)[500..15_500].iter().all(|sample| sample.abs() < 1e-4));
    assert_eq!(resampled(7900.0, 16_000), tone(7900.0, 16_000));
}

#[test]
fn huge_samples_are_scaled_and_undefined_ones_refused() {
    let read = |samples| Stream::from_samples(samples, 1, 16_000, None)?.read_all();
    for scale in [65_000.0, 2_f32.powi(100)] {
        let (samples, info) = read(sweep().iter().map(|sample| sample * scale).collect()).unwrap();
        let gain = samples[20] / sweep()[20];
        assert!((1.0..=2.0).contains(&gain) && info.notes[0].to_string().contains("scaled"));
        assert!(rms_difference(&samples, &sweep().iter().map(|sample| sample * gain).collect::<Vec<_>>()) < 1e-6);
    }
    assert_refused(read([sweep(), vec![f32::NAN]].concat()), &["0.500 s", "NaN"]);
    assert_refused(read(Vec::new()), &["no samples"]);
}

#[test]
fn audio_is_known_by_its_extension_in_any_case() {
    assert!(is_audio_name(Path::new("SA1.WAV")) && !is_audio_name(Path::new("SA1.TextGrid")));
}

#[test]
#[ignore = "needs ARTINV_TEST_DATA"]
fn on_outside_data_other_programs_files_have_the_lengths_that_libsndfile_finds() {
    let folder = outside_data("formats/audio");
    let expected = Table::read(&folder.join("expected.csv")).unwrap();
    for (name, frames) in expected.texts("file").unwrap().into_iter().zip(expected.numbers("frames").unwrap()) {
        let (_, info) = Stream::open(&folder.join(name), None).unwrap().read_all().unwrap();
        assert_eq!(info.frames as f64, frames, "{name}");
    }
}
