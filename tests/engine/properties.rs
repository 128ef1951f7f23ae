use artinv::audio::Stream;
use artinv::cues::SpectralMap;
use artinv::export::{Sheet, SpeechSheet};
use artinv::formats::table::Table;
use artinv::model::{PARAMETER_BOUND, Tract};
use artinv::{Codebook, Inverter, Model, Utterance};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::sounds::noise;
use crate::{EXAMPLE, in_repository};

fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |asked| asked.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 50, ..Config::default() }
}

fn assert_whole_and_bounded(utterance: &Utterance, trajectory: &artinv::Trajectory) {
    assert_finite(&SpeechSheet::new(utterance, Some(trajectory)).columns(), trajectory);
}

fn assert_finite(columns: &artinv::export::Columns, trajectory: &artinv::Trajectory) {
    assert!(trajectory.shapes().iter().all(|value| value.abs() <= PARAMETER_BOUND));
    for name in columns
        .names()
        .into_iter()
        .filter(|name| name.ends_with("_mm") || name.ends_with("_sd") || name.starts_with("fit_"))
    {
        assert!(columns.numbers(name).unwrap().iter().all(|value| value.is_finite()), "{name}");
    }
}

/// A stretch of one of the things that go wrong with a recorder.
fn stretch() -> impl Strategy<Value = Vec<f32>> {
    (0..6, 1usize..6_000, -30i32..4, 1usize..400).prop_map(|(kind, length, exponent, period)| {
        let (gain, hiss) = (10f32.powi(exponent), noise(length, period as u64));
        let sample = |index: usize| match kind {
            0 => hiss[index],
            1 => 1.0,
            2 => f32::from(index.is_multiple_of(period)),
            3 => (std::f32::consts::TAU * index as f32 / period as f32).sin(),
            4 => (index / period % 2) as f32 - 0.5,
            _ => EXAMPLE[100 * period + index],
        };
        (0..length).map(|index| gain.max(if period % 2 == 0 { 0.1 } else { 0.0 }) * sample(index)).collect()
    })
}

/// Changes bytes, and then mends the checksum at `checksum_at` over `covered`, so that the parser is reached.
fn tampered(
    mut bytes: Vec<u8>,
    changes: &[(usize, u8)],
    checksum_at: usize,
    covered: std::ops::Range<usize>,
) -> Vec<u8> {
    changes.iter().for_each(|(place, byte)| bytes[covered.start + place % covered.len()] = *byte);
    let checksum = crc32fast::hash(&bytes[covered]);
    bytes[checksum_at..checksum_at + 4].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

fn changes() -> impl Strategy<Value = Vec<(usize, u8)>> {
    prop::collection::vec((any::<usize>(), prop_oneof![any::<u8>(), b'0'..=b'9', Just(b'e'), Just(b'-')]), 1..5)
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_finite_audio_gives_a_bounded_trajectory_or_a_clear_error(
        stretches in prop::collection::vec(stretch(), 1..4),
        rate_hz in prop::sample::select(vec![4_000, 8_000, 16_000, 44_100]),
        all_speech: bool,
    ) {
        let inverted = || {
            let stream = Stream::from_samples(stretches.concat(), 1, rate_hz, None)?;
            let utterance = Utterance::from_stream(stream, &artinv::AnalysisSettings { all_speech, ..Default::default() })?;
            let trajectory = artinv::Inverter::new(artinv::Codebook::built_in(), &Default::default()).invert(&utterance)?;
            Ok::<_, artinv::Error>((utterance, trajectory))
        };
        match inverted() {
            Ok((utterance, trajectory)) => assert_whole_and_bounded(&utterance, &trajectory),
            Err(error) => prop_assert!(["silent", "no samples", "no speech"].iter().any(|why| error.to_string().contains(why)), "{error}"),
        }
    }

    #[test]
    fn any_formant_table_gives_a_bounded_trajectory(
        rows in prop::collection::vec((50u32..4_000, 1u32..4_000, prop::option::of(1u32..3_999)), 1..40),
        tokens: bool,
    ) {
        let line = |(row, (f1, up, f3)): (usize, &(u32, u32, Option<u32>))| {
            format!("{},{f1},{},{}\n", row as f32 / 64.0, f1 + up, f3.map_or(String::new(), |more| (f1 + up + more).to_string()))
        };
        let text = format!("time_s,f1_hz,f2_hz,f3_hz\n{}", rows.iter().enumerate().map(line).collect::<String>());
        let engine = artinv::Engine::new(None, artinv::Options { tokens, ..Default::default() }).unwrap();
        let results = engine.invert(&artinv::Input::table(Table::parse(text.as_bytes()).unwrap())).unwrap();
        assert_finite(&results.columns(), results.trajectory().unwrap());
    }

    #[test]
    fn any_shape_has_ordered_formants_whatever_shares_its_batch(shapes in prop::collection::vec(-20f32..20.0, 7 * 5), scale in 0f32..1.0) {
        let (tract, shapes) = (Tract::new(Model::maeda()).unwrap(), Vec::from_iter(shapes.iter().map(|value| value * scale * scale)));
        for (together, shape) in tract.formants(&shapes).into_iter().zip(shapes.chunks(7)) {
            prop_assert!(together.frequency_hz.is_sorted() && together.frequency_hz[0] > 0.0, "{together:?}");
            prop_assert!(together.bandwidth_hz.iter().all(|hz| hz.is_finite() && *hz > 0.0), "{together:?}");
            prop_assert_eq!(together, tract.formants(shape)[0]);
        }
    }

    #[test]
    fn a_tampered_codebook_is_refused_or_works(changes in changes()) {
        let bytes = std::fs::read(in_repository("tests/fixtures/speaker-v1.codebook")).unwrap();
        let covered = 16..bytes.len();
        if let Ok(codebook) = Codebook::from_bytes(&tampered(bytes, &changes, 12, covered)) {
            let utterance = crate::hear(&EXAMPLE[14_000..18_000]);
            assert_whole_and_bounded(&utterance, &Inverter::new(&codebook, &Default::default()).invert(&utterance).unwrap());
        }
    }

    #[test]
    fn a_tampered_cue_is_refused_or_works(changes in changes()) {
        let bytes = std::fs::read(in_repository("tests/fixtures/spectrum-v1.cue")).unwrap();
        let end = bytes.len() - 4;
        if let Ok(map) = SpectralMap::from_bytes(&tampered(bytes, &changes, end, 0..end)) {
            let (utterance, settings) = (crate::hear(&EXAMPLE[14_000..18_000]), artinv::Settings { spectral_map: Some(map), ..Default::default() });
            assert_whole_and_bounded(&utterance, &Inverter::new(Codebook::built_in(), &settings).invert(&utterance).unwrap());
        }
    }
}
