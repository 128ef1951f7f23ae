//! An output is what its name says, or it is refused.

use std::path::Path;

use super::outcome::{Failure, Outcome};
use crate::audio::is_audio_name;
use crate::companions::has_ending;

/// What a command writes.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Table,
    Text,
    Json,
    Page,
    Svg,
    Sound,
    PraatFormant,
    TextGrid,
    Codebook,
    Cue,
}

/// Each format's name, and the endings that suit it, the usual one first.
const FORMATS: [(Format, &str, &[&str]); 10] = [
    (Format::Table, "a CSV table", &["csv", "txt"]),
    (Format::Text, "plain text", &["txt"]),
    (Format::Json, "JSON", &["json", "txt"]),
    (Format::Page, "an HTML page", &["html", "htm"]),
    (Format::Svg, "an SVG drawing", &["svg"]),
    (Format::Sound, "a WAV file", &["wav", "wave"]),
    (Format::PraatFormant, "a Praat Formant file", &["Formant", "txt"]),
    (Format::TextGrid, "a TextGrid", &["TextGrid", "txt"]),
    (Format::Codebook, "a codebook", &["codebook"]),
    (Format::Cue, "a spectral cue", &["cue"]),
];
/// Endings that promise another program a format that artinv does not write.
const FOREIGN: [&str; 26] = [
    "pitch", "eaf", "tsv", "xlsx", "xls", "ods", "mat", "npy", "npz", "pkl", "h5", "parquet", "feather", "rds",
    "rdata", "png", "jpg", "jpeg", "gif", "tif", "tiff", "pdf", "eps", "xml", "gz", "zip",
];

impl Format {
    pub fn ending(self) -> &'static str {
        FORMATS.iter().find(|(known, ..)| *known == self).map_or("", |(.., endings)| endings[0])
    }
}

/// Refuses a file name whose ending promises another format. An ending that promises nothing is the user's own affair.
pub fn check_ending(output: Option<&Path>, format: Format) -> Outcome {
    let (Some(path), Some((_, name, own))) =
        (output.filter(|path| !path.is_dir()), FORMATS.iter().find(|(known, ..)| *known == format))
    else {
        return Ok(());
    };
    let is_known = has_ending(path, &FOREIGN)
        || is_audio_name(path)
        || FORMATS.iter().any(|(.., endings)| has_ending(path, endings));
    if !is_known || has_ending(path, own) {
        return Ok(());
    }
    Err(Failure::Usage(format!("{}: this command writes {name}; end the output's name in .{}", path.display(), own[0])))
}

/// Whether a command that can print either should print JSON, once the name is seen to suit it.
pub fn wants_json(output: Option<&Path>, flag: bool) -> Outcome<bool> {
    let is_json = flag || output.is_some_and(|path| has_ending(path, &["json"]));
    check_ending(output, if is_json { Format::Json } else { Format::Text }).map(|()| is_json)
}
