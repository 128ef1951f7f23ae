//! Which speaker each file belongs to.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use regex::Regex;

use super::{Engine, Input, Need, Results};
use crate::corpus::absolute;
use crate::export::Norms;
use crate::formats::table::speaker_key;
use crate::learn::Observations;
use crate::{Error, Note, Result, Setting, Speech, VoiceSample};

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
    pub(crate) fn speaker(&self, path: &Path) -> Result<String> {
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

/// Of an input's speakers, the one that the input itself stands for. There is none where the input names them.
pub(super) fn main_voice(speakers: &[&Speech]) -> Option<usize> {
    let is_unnamed = speakers.len() <= 1 || speakers[0].notes().iter().any(|note| matches!(note, Note::Voices(_)));
    (0..speakers.len()).max_by_key(|index| speakers[*index].amount()).filter(|_| is_unnamed)
}

/// The name of each of an input's speakers among those of all inputs. The input itself is `shared`'s, if anyone's.
pub(super) fn speaker_names(input: &Input, shared: Option<&str>, results: &Results) -> Vec<String> {
    let speakers: Vec<&Speech> = results.speakers().map(|(speech, _)| speech).collect();
    let (main, file) = (main_voice(&speakers), input.file_cell());
    let name = |(index, speech): (usize, &Speech)| {
        let own = match speech {
            Speech::Running(utterance) => utterance.speaker(),
            Speech::Tokens(tokens) => {
                let column = tokens.carried.iter().find(|(name, _)| name == "speaker");
                column.and_then(|(_, names)| names.iter().find(|name| !name.is_empty())).map(String::as_str)
            }
        };
        match (shared.filter(|_| main == Some(index)), own) {
            (Some(shared), _) => shared.into(),
            // A voice's number means nothing outside its own file.
            (None, Some(voice)) if main.is_some() && speakers.len() > 1 => format!("{file} {voice}"),
            (None, own) => own.unwrap_or(&file).into(),
        }
    };
    speakers.iter().copied().enumerate().map(name).collect()
}

impl Engine {
    /// The norms of each speaker in one input alone, with the key of their name.
    pub(super) fn own_norms(&self, input: &Input, results: &Results) -> Vec<(String, Norms)> {
        let names = speaker_names(input, self.speaker_of(input).ok().flatten().as_deref(), results);
        let own = |(name, (speech, trajectory)): (String, (&Speech, Option<&crate::Trajectory>))| {
            Some((speaker_key(&name), Norms::of(speech, trajectory?)))
        };
        names.into_iter().zip(results.speakers()).filter_map(own).collect()
    }

    /// Gives the inputs the norms of each speaker who may be in several of them.
    fn share_norms(&self, inputs: &mut [&mut Input]) {
        let may_share = |input: &Input| {
            let names_speakers = || self.textgrid(input).ok().flatten().is_some_and(|grid| !grid.speakers().is_empty());
            self.options.speaker_by.is_some() || input.is_table() || names_speakers()
        };
        let each = inputs.par_iter().filter(|input| may_share(input));
        let each = each.filter_map(|input| Some(self.own_norms(input, &self.invert(input).ok()?)));
        let mut norms = HashMap::<String, Norms>::new();
        each.flatten().collect::<Vec<_>>().into_iter().for_each(|(key, own)| *norms.entry(key).or_default() += own);
        let norms = Arc::new(norms);
        inputs.iter_mut().for_each(|input| input.norms = norms.clone());
    }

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
    /// For z-scores, a second pass finds each speaker's norms. An input that fails here is passed over, and fails again when it is inverted.
    pub fn share_speakers<'a>(&self, inputs: impl IntoIterator<Item = &'a mut Input>, on_each: impl Fn() + Sync) {
        let mut all: Vec<&mut Input> = inputs.into_iter().collect();
        let mut speakers: BTreeMap<String, Vec<&mut Input>> = BTreeMap::new();
        for input in &mut all {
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
        if self.options.normalise && all.len() > 1 {
            self.share_norms(&mut all);
        }
    }
}
