//! The encoder's features on disk, so that `training/run` encodes its hours of speech once: `<stem>.hidden` holds each
//! step's features in turn, as little-endian half-precision numbers.

use std::path::Path;

use half::f16;
use rayon::prelude::*;

use crate::corpus::{Recording, with_ending};
use crate::encoder::{Encoder, Hidden, WIDTH};
use crate::error::{InFile, Result, ensure};
use crate::predictor::FRAMES_A_COLUMN;
use crate::{AnalysisSettings, ReadOptions, Utterance};

pub(crate) fn store_features(speech: &Path, folder: &Path) -> Result<()> {
    let analysis = AnalysisSettings { all_speech: true, encoder: Some(Encoder::load(None)?), ..Default::default() };
    Recording::list(speech)?.par_iter().try_for_each(|recording| {
        let hidden = Utterance::read(&recording.audio, &ReadOptions { analysis, channel: None })?.tracks.hidden;
        let features = hidden.iter().step_by(FRAMES_A_COLUMN).flat_map(Hidden::features);
        let bytes: Vec<u8> = features.flat_map(|value| f16::from_f32(value).to_le_bytes()).collect();
        let path = with_ending(&folder.join(&recording.name), ".hidden");
        std::fs::create_dir_all(path.with_file_name("")).and_then(|()| std::fs::write(&path, bytes)).in_file(&path)
    })
}

pub(crate) fn attach_features(recording: &Recording, utterance: &mut Utterance) -> Result<()> {
    crate::input::parse_file(
        &recording.audio.with_extension("hidden"),
        "features",
        crate::input::MAX_FILE_BYTES,
        |bytes| {
            let step = |step: &[[u8; 2]; WIDTH]| Hidden::new(&step.map(|value| f16::from_le_bytes(value).to_f32()));
            let steps: Vec<Hidden> = bytes.as_chunks().0.as_chunks().0.iter().map(step).collect();
            ensure!(!steps.is_empty(), "it is empty");
            let frames = 0..utterance.tracks.frames.len();
            utterance.tracks.hidden =
                frames.map(|frame| steps[(frame / FRAMES_A_COLUMN).min(steps.len() - 1)].clone()).collect();
            Ok(())
        },
    )
}
