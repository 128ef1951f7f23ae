use artinv::Settings;
use artinv::cues::SpectralMap;
use artinv::{Codebook, Inverter, Model};

use crate::{Desk, EXAMPLE, hear, in_repository};

#[test]
fn entries_have_the_formants_of_their_shapes() {
    let codebook = Codebook::build(Model::built_in(), 3_000, 7).unwrap();
    for (stored_hz, shape) in codebook.entries().step_by(97) {
        let own_hz = codebook.tract().formants(&shape)[0].frequency_hz;
        assert!((0..3).all(|formant| (own_hz[formant] / f32::from(stored_hz[formant])).ln().abs() < 0.035));
    }
}

#[test]
fn the_seed_decides_the_codebook() {
    let bytes = |seed| Codebook::build(Model::maeda(), 100, seed).unwrap().to_bytes();
    assert!(bytes(1) == bytes(1) && bytes(1) != bytes(2));
}

#[test]
fn the_built_in_codebook_holds_the_built_in_model() {
    assert_eq!(*Codebook::built_in().model(), Model::built_in());
}

#[test]
fn any_cut_or_changed_byte_is_refused() {
    let bytes = Codebook::build(Model::maeda(), 16, 1).unwrap().to_bytes();
    assert_eq!(Codebook::from_bytes(&bytes).unwrap().to_bytes(), bytes);
    for place in (0..40).chain((40..bytes.len()).step_by(101)) {
        let mut changed = bytes.clone();
        changed[place] ^= 4;
        assert!(Codebook::from_bytes(&changed).is_err() && Codebook::from_bytes(&bytes[..place]).is_err());
    }
}

/// These files are never made again: they stand for what users have stored.
#[test]
fn files_of_format_version_1_open_whole() {
    let model = Model::read(&in_repository("tests/fixtures/model-v1.json")).unwrap();
    let f1_hz = artinv::model::Tract::new(model).unwrap().formants(&[0.0; 7])[0].frequency_hz[0];
    assert!((f1_hz - 454.0).abs() < 3.0);

    let codebook = Codebook::read(&in_repository("tests/fixtures/speaker-v1.codebook")).unwrap();
    let profile = codebook.profile.as_ref().unwrap();
    assert!(codebook.size() == 64 && codebook.info()["seed"] == 9 && profile.calibrated && profile.name == "fixture");
    // Written again, it has every part that it had, and it keeps the checksum that a paper may have named.
    let stored = std::fs::read(in_repository("tests/fixtures/speaker-v1.codebook")).unwrap();
    assert!(String::from_utf8_lossy(&codebook.to_bytes()).contains("\"formant_map\":{\"centre\""));
    assert_eq!(codebook.checksum(), format!("{:08x}", crc32fast::hash(&stored[16..])));
    let cue = SpectralMap::read(&in_repository("tests/fixtures/spectrum-v1.cue")).unwrap();
    assert_eq!(codebook.spectral_map(), Some(&cue));
    // Its speaker's sensors were measured 100 mm in front of the model's.
    let trajectory = Inverter::new(&codebook, &Settings::default()).invert(&hear(&EXAMPLE)).unwrap();
    assert!((75.0..100.0).contains(&trajectory.sensors_mm(100)[0]));
}

/// Nor are these: a cue of format version 2, a codebook with gestures, and the built-in model's table.
#[test]
fn files_stored_by_version_0_2_open_whole() {
    let cue = std::fs::read(in_repository("tests/fixtures/spectrum-v2.cue")).unwrap();
    let read = SpectralMap::read(&in_repository("tests/fixtures/spectrum-v2.cue")).unwrap();
    // Its record is all there, between the version and the bytes which say that it has no correction and no head.
    let (again, record) = (read.to_bytes(), &cue[9..cue.len() - 4]);
    assert!(again[9..again.len() - 6] == *record && String::from_utf8_lossy(&cue).contains("velar_closure"));
    let codebook = Codebook::read(&in_repository("tests/fixtures/gestures-v1.codebook")).unwrap();
    assert!(codebook.size() == 80 && codebook.info()["gestures"]["velar_closure"] == 2);
    let desk = Desk::new();
    desk.put("stored.csv", std::fs::read(in_repository("tests/fixtures/trajectory-v1-extended.csv")).unwrap());
    let stored = artinv::formats::table::Table::read(&desk.path("stored.csv")).unwrap().numbers("fit_f2_hz").unwrap();
    let again = desk.table("forward stored.csv").numbers("f2_hz").unwrap();
    assert!(stored.iter().zip(again).all(|(stored, again)| (stored / again - 1.0).abs() < 0.005));
}

/// Nor these: a cue of format version 3, with a head and a speaker's correction to it, and a table with a velum.
#[test]
fn files_stored_by_version_0_4_open_whole() {
    let [cue, table] = ["spectrum-v3.cue", "trajectory-v1-velum.csv"]
        .map(|name| std::fs::read(in_repository("tests/fixtures").join(name)).unwrap());
    assert!(SpectralMap::from_bytes(&cue).unwrap().to_bytes() == cue);
    let desk = Desk::new();
    desk.put("stored.csv", &table);
    let [stored, again] = [artinv::formats::table::Table::parse(&table).unwrap(), desk.table("forward stored.csv")];
    for name in ["velum_opening_mm", "tb_y_mm"] {
        assert!(
            stored.numbers(name).unwrap().iter().zip(again.numbers(name).unwrap()).all(|(a, b)| (a - b).abs() < 0.03)
        );
    }
}
