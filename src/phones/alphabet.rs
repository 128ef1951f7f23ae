//! The alphabets in which phones are written. They are data, in `models/alphabets.json`.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::segment::{is_one_phone, segments};
use crate::{Error, Result};

/// What a label is worth to an alphabet that needs IPA's own letters for it, and to IPA if it ends in a tone's digit.
const BORROWED_WORTH: f32 = 0.5;
const NUMBERED_WORTH: f32 = 0.8;
/// Kaldi and Gentle mark a phone's place in its word.
const POSITIONS: [&str; 4] = ["_B", "_I", "_E", "_S"];
/// The longest sign, in bytes, and the longest label that can be a phone.
const LONGEST_SIGN: usize = 4;
const LONGEST_LABEL: usize = 64;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Spelling {
    name: String,
    title: String,
    /// Whole labels, as `label=IPA`, or alone if the signs spell them.
    phones: Vec<String>,
    /// What one of those is worth as evidence of this alphabet. A rare alphabet needs more proof.
    worth: f32,
    any_case: bool,
    /// The digits of stress or tone that may follow a vowel.
    vowel_endings: String,
    /// Parts of labels, as `sign=IPA`; or the alphabet whose signs these are.
    signs: Vec<String>,
    signs_of: String,
    /// What a label is worth that only the signs spell.
    spelled_worth: f32,
}

struct Compiled {
    spelling: Spelling,
    phones: HashMap<String, Option<String>>,
    signs: HashMap<String, Option<String>>,
}

static ALL: LazyLock<Vec<Compiled>> = LazyLock::new(|| {
    let all: Vec<Spelling> =
        serde_json::from_str(include_str!("../../models/alphabets.json")).expect("the alphabets are valid");
    let pairs = |lines: &[String]| -> HashMap<String, Option<String>> {
        let pair = |text: &str| {
            text.rsplit_once('=').map_or((text.into(), None), |(label, ipa)| (label.into(), Some(ipa.into())))
        };
        lines.iter().flat_map(|line| line.split(' ')).map(pair).collect()
    };
    let signs = |own: &Spelling| pairs(&all.iter().find(|other| other.name == own.signs_of).unwrap_or(own).signs);
    let signs: Vec<_> = all.iter().map(signs).collect();
    all.into_iter()
        .zip(signs)
        .map(|(spelling, signs)| Compiled { phones: pairs(&spelling.phones), signs, spelling })
        .collect()
});

/// A way to write phones: `ipa` (also with Praat's backslash spellings), `arpabet`, `sampa-en`, `sampa-de`, `x-sampa`,
/// `disc` or `pinyin`. With `none`, labels only mark intervals.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Alphabet(usize);

impl std::str::FromStr for Alphabet {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let plain = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
        Self::all().find(|alphabet| plain(alphabet.name()) == plain(name)).ok_or_else(|| {
            Error::invalid(format!(
                "{name:?} is not one of {}",
                Self::all().map(Self::name).collect::<Vec<_>>().join(", ")
            ))
        })
    }
}

impl serde::Serialize for Alphabet {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Alphabet {
    const IPA: Self = Self(0);

    /// From the commonest.
    pub(super) fn all() -> impl Iterator<Item = Self> {
        (0..ALL.len()).map(Self)
    }

    pub(super) fn none() -> Self {
        Self(ALL.len() - 1)
    }

    /// The name by which it is chosen.
    pub fn name(self) -> &'static str {
        &ALL[self.0].spelling.name
    }

    /// Its name in prose; none for no alphabet.
    pub(super) fn title(self) -> Option<&'static str> {
        (self != Self::none()).then(|| ALL[self.0].spelling.title.as_str())
    }

    /// A label's signs in IPA, with the longest taken first.
    fn spelled(self, label: &str) -> String {
        let (signs, mut rest, mut ipa) = (&ALL[self.0].signs, label, String::new());
        while let Some(first) = rest.chars().next() {
            let known =
                (1..=LONGEST_SIGN).rev().find_map(|bytes| Some((bytes, signs.get(rest.get(..bytes)?)?.as_deref()?)));
            let (bytes, sign) = known.unwrap_or((first.len_utf8(), &rest[..first.len_utf8()]));
            ipa.push_str(sign);
            rest = &rest[bytes..];
        }
        ipa
    }

    /// A label without its place in the word, its stress and its tone.
    pub(super) fn bare(self, label: &str) -> &str {
        let label = POSITIONS.iter().find_map(|position| label.strip_suffix(position)).unwrap_or(label);
        label.strip_suffix(|digit| ALL[self.0].spelling.vowel_endings.contains(digit)).unwrap_or(label)
    }

    /// The IPA of a label that is a phone in this alphabet, and how well that speaks for the alphabet, up to one.
    pub(super) fn read(self, label: &str) -> Option<(String, f32)> {
        let Compiled { spelling, phones, signs } = &ALL[self.0];
        let label = POSITIONS.iter().find_map(|position| label.strip_suffix(position)).unwrap_or(label);
        if label.len() > LONGEST_LABEL || self == Self::none() {
            return None;
        }
        let bare = self.bare(label).trim_start_matches(['"', '%']);
        let key = if spelling.any_case { bare.to_lowercase() } else { bare.into() };
        if let Some(ipa) = phones.get(&key) {
            let (ipa, is_numbered) = (ipa.clone().unwrap_or_else(|| self.spelled(&key)), self.bare(label) != label);
            let has_vowel = segments(&ipa)?.iter().any(|segment| segment.features.is_vowel());
            return (has_vowel || !is_numbered).then_some((ipa, if is_numbered { 1.0 } else { spelling.worth }));
        }
        if !label.is_ascii() && self != Self::IPA {
            return Self::IPA.read(label).map(|(ipa, _)| (ipa, BORROWED_WORTH));
        }
        let ipa = self.spelled(label);
        let found = segments(&ipa).filter(|_| !signs.is_empty())?;
        let worth = match self == Self::IPA {
            true if !label.is_ascii() || label.contains('\\') || label.len() == 1 => return Some((ipa, 1.0)),
            true if label.ends_with(|sign: char| sign.is_ascii_digit()) => NUMBERED_WORTH,
            _ => spelling.spelled_worth,
        };
        is_one_phone(&found).then_some((ipa, worth))
    }
}
