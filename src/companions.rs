//! The files that belong to a recording: beside it, or where a corpus keeps them.

use std::path::{Path, PathBuf};

/// A corpus that sorts its files by kind keeps the sound in one of these folders, and the rest in the others.
const SOUND_FOLDERS: [&str; 6] = ["wav", "wavs", "audio", "audios", "sound", "sounds"];
const OTHER_FOLDERS: [&str; 13] = [
    "pos",
    "ema",
    "mat",
    "txy",
    "tsv",
    "sensors",
    "data",
    "processed",
    "textgrid",
    "textgrids",
    "TextGrid",
    "TextGrids",
    "labels",
];

/// Whether a file has one of some endings, in any letter case.
pub(crate) fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|own| endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
}

/// The first file with the stem of `path` and one of some endings, in its own folder and then in the `siblings` of a
/// folder that it lies in and that is one of the `homes`.
fn find(path: &Path, endings: &[&str], homes: &[&str], siblings: &[&str]) -> Option<PathBuf> {
    let whole = std::path::absolute(path).ok()?;
    let is_home = |folder: &&Path| {
        folder.file_name().is_some_and(|name| homes.iter().any(|home| name.eq_ignore_ascii_case(home)))
    };
    let home = whole.ancestors().skip(1).take(2).find(is_home);
    let elsewhere = home.into_iter().flat_map(|home| {
        let below = whole.strip_prefix(home).unwrap_or(&whole);
        siblings
            .iter()
            .flat_map(|name| [name.to_string(), name.to_uppercase()])
            .map(move |name| home.with_file_name(name).join(below))
    });
    let spellings = || endings.iter().flat_map(|ending| [ending.to_string(), ending.to_uppercase()]);
    let places =
        [path.to_owned()].into_iter().chain(elsewhere.filter(|place| place.parent().is_some_and(Path::is_dir)));
    places
        .flat_map(|place| spellings().map(move |ending| place.with_extension(ending)))
        .find(|found| found != path && found.is_file())
}

/// A recording's companion with one of some endings.
pub(crate) fn companion(audio: &Path, endings: &[&str]) -> Option<PathBuf> {
    find(audio, endings, &SOUND_FOLDERS, &OTHER_FOLDERS)
}

/// The recording, with one of some endings, whose companion a file is.
pub(crate) fn recording_of(companion: &Path, endings: &[&str]) -> Option<PathBuf> {
    find(companion, endings, &OTHER_FOLDERS, &SOUND_FOLDERS)
}
