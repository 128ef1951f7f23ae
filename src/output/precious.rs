//! The files that are a user's data, whatever an output is named.

use std::path::Path;

use infer::MatcherType;

use crate::audio::{Stream, is_audio_name};
use crate::formats::sensors;
use crate::formats::table::Table;

/// The endings of what commands find beside their inputs, besides sensor files, and of the records of runs.
const COMPANIONS: [&str; 4] = ["textgrid", "measures.csv", "constrictions.csv", "run.json"];
const COMPANION_NAMES: [&str; 2] = ["corpus.csv", super::RECORD_NAME];

/// Whether a file is named as a companion of a recording, or as the record of a run.
pub(crate) fn is_companion_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    sensors::EXTENSIONS.iter().chain(&COMPANIONS).any(|ending| name.ends_with(&format!(".{ending}")))
        || COMPANION_NAMES.contains(&name.as_str())
}

/// What an existing file is, if it is a recording, a film or one of their companions.
pub(super) fn kind(path: &Path) -> Option<&'static str> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let has_ending = |ending: &&str| name.ends_with(&format!(".{ending}"));
    // Any table may end in .tsv, so only its contents can tell.
    let is_companion = match has_ending(&"tsv") {
        true => Table::read(path).is_ok_and(|table| !table.has("f1_hz")),
        false => is_companion_name(path),
    };
    let is_recording = || match infer::get_from_path(path).ok().flatten().map(|kind| kind.matcher_type()) {
        Some(kind) => matches!(kind, MatcherType::Audio | MatcherType::Video),
        // Corpora's own formats, such as SPHERE, have endings of every kind, but no output of artinv's has.
        None => !["csv", "json", "codebook", "cue"].iter().any(has_ending) && Stream::open(path, Some(1)).is_ok(),
    };
    if is_companion {
        return Some("a recording's companion");
    }
    (is_audio_name(path) || is_recording()).then_some("a recording")
}
