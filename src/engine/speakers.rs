//! Which speaker each file belongs to.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use regex::Regex;

use super::{Engine, Input, Need};
use crate::corpus::absolute;
use crate::formats::table::speaker_key;
use crate::learn::Observations;
use crate::{Error, Result, Setting, VoiceSample};

/// How a file's speaker is found. Parsed from `folder`, or from a regular expression.
#[derive(Debug, Clone)]
pub enum SpeakerBy {
    /// The file's folder.
    Folder,
    /// What the pattern's first group (or all of it) matches in the file's name, or else in its path.
    Pattern(Regex),
}

impl std::str::FromStr for SpeakerBy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text == "folder" { Ok(Self::Folder) } else { Regex::new(text).map(Self::Pattern).map_err(Error::invalid) }
    }
}

impl serde::Serialize for SpeakerBy {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(match self {
            Self::Folder => "folder",
            Self::Pattern(pattern) => pattern.as_str(),
        })
    }
}

impl SpeakerBy {
    fn speaker(&self, path: &Path) -> Result<String> {
        let Self::Pattern(pattern) = self else {
            return Ok(absolute(path).with_file_name("").to_string_lossy().into());
        };
        let places = [path.file_name().unwrap_or_default(), path.as_os_str()].map(|place| place.to_string_lossy());
        let found =
            places.iter().find_map(|place| pattern.captures(place)).and_then(|groups| groups.get(1).or(groups.get(0)));
        let speaker = found.map(|speaker| speaker.as_str().to_owned()).filter(|speaker| !speaker.is_empty());
        speaker.ok_or_else(|| {
            Error::invalid(format!("the regular expression {pattern} finds no speaker here"))
                .advise("change {}", Setting::SpeakerBy)
        })
    }
}

impl Engine {
    /// An input's speaker, by [`Options::speaker_by`](super::Options::speaker_by); none without that.
    pub fn speaker_of(&self, input: &Input) -> Result<Option<String>> {
        let found = self.options.speaker_by.as_ref().map(|by| by.speaker(input.place())).transpose();
        input.blame(found).map(|found| input.spelling.clone().or(found))
    }

    /// Where a pattern finds one name in two spellings, such as Ann and ann, gives each input the first of them.
    pub(super) fn spell_speakers_alike(&self, inputs: &mut [Input]) {
        let mut spellings = BTreeMap::new();
        for input in inputs.iter_mut().filter(|_| matches!(self.options.speaker_by, Some(SpeakerBy::Pattern(_)))) {
            let name = self.speaker_of(input).ok().flatten();
            input.spelling = name.map(|name| spellings.entry(speaker_key(&name)).or_insert(name).clone());
        }
    }

    /// Gives the inputs of each speaker one anatomy, from a first pass over them all. `on_each` is called after each.
    /// An input that fails here is passed over, and fails again when it is inverted.
    pub fn share_speakers<'a>(&self, inputs: impl IntoIterator<Item = &'a mut Input>, on_each: impl Fn() + Sync) {
        let mut speakers: BTreeMap<String, Vec<&mut Input>> = BTreeMap::new();
        for input in inputs {
            if let Ok(Some(name)) = self.speaker_of(input) {
                speakers.entry(name).or_default().push(input);
            }
        }
        speakers.into_par_iter().for_each(|(_, inputs)| {
            let voice = |input: &Input| {
                Observations::try_from(&self.read_one(input, Need::FORMANTS)?).map(|heard| heard.voice())
            };
            let voices: Vec<VoiceSample> =
                inputs.par_iter().map(|input| voice(input)).inspect(|_| on_each()).flatten().collect();
            let speaker = Arc::new(self.codebook().speaker(&voices.into_iter().sum()));
            inputs.into_iter().for_each(|input| input.speaker = Some(speaker.clone()));
        });
    }
}
