//! IPA segments as features: a letter's place and manner, changed by its diacritics.

use std::collections::HashMap;
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;

use crate::formats::table::Table;

/// Places and vowels' backness on one line, with gaps where the articulator changes. The numbers are our own.
const PLACES: [(&str, f32); 15] = [
    ("bilabial", 0.0),
    ("labiodental", 0.8),
    ("dental", DENTAL),
    ("alveolar", 3.7),
    ("postalveolar", 4.4),
    ("retroflex", 5.2),
    ("alveolopalatal", 6.0),
    ("palatal", 8.0),
    ("velar", VELAR),
    ("uvular", 9.7),
    ("pharyngeal", 12.0),
    ("glottal", GLOTTAL),
    ("front", CENTRAL - 1.6),
    ("central", CENTRAL),
    ("back", CENTRAL + 1.6),
];
const DENTAL: f32 = 3.0;
const VELAR: f32 = 9.0;
const GLOTTAL: f32 = 16.0;
const CENTRAL: f32 = 50.0;
/// How open each manner and each height of vowel is.
const MANNERS: [(&str, f32); 15] = [
    ("stop", 0.0),
    ("click", 0.0),
    ("nasal", 0.0),
    ("tap", 1.0),
    ("fricative", 3.0),
    ("sibilant", 3.0),
    ("lateral", 3.7),
    ("approximant", 4.5),
    ("close", 6.0),
    ("near_close", 6.8),
    ("close_mid", 7.6),
    ("mid", 8.4),
    ("open_mid", 9.2),
    ("near_open", 10.0),
    ("open", 10.8),
];
/// How far apart two sounds are that differ only in being rounded, or in one of these manners.
const APART: f32 = 1.3;
const MARKED_MANNERS: [&str; 3] = ["nasal", "lateral", "sibilant"];
/// Letters that stand for two.
const LIGATURES: [(char, &str); 6] = [('ʦ', "ts"), ('ʣ', "dz"), ('ʧ', "tʃ"), ('ʤ', "dʒ"), ('ʨ', "tɕ"), ('ʥ', "dʑ")];

/// Where a sound lies among the others.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Features {
    place: f32,
    openness: f32,
    rounding: f32,
    pub manner: &'static str,
}

static LETTERS: LazyLock<HashMap<char, Features>> = LazyLock::new(|| {
    let table = Table::parse(include_bytes!("../../models/letters.csv")).expect("the letters are a table");
    let [letters, places, manners, rounded] =
        ["letters", "place", "manner", "rounded"].map(|name| table.texts(name).expect("it has the column"));
    let find = |known: [(&'static str, f32); 15], name: &str| {
        known.into_iter().find(|(own, _)| *own == name).expect("the feature is known")
    };
    let row = |row: usize| {
        let ((_, place), (manner, openness)) = (find(PLACES, places[row]), find(MANNERS, manners[row]));
        let features = Features { place, openness, rounding: f32::from(!rounded[row].is_empty()), manner };
        letters[row].chars().filter(|letter| *letter != ' ').map(move |letter| (letter, features))
    };
    (0..table.len()).flat_map(row).collect()
});

impl Features {
    pub fn is_vowel(&self) -> bool {
        self.place > GLOTTAL
    }

    pub fn is_closed(&self) -> bool {
        self.openness == 0.0
    }

    fn is_fricative(&self) -> bool {
        (3.0..4.0).contains(&self.openness)
    }

    /// Whether the two are made by one organ, at the same place or nearly.
    pub fn is_beside(&self, other: &Self) -> bool {
        (self.place - other.place).abs() <= 3.0 && (self.place < DENTAL) == (other.place < DENTAL)
    }

    /// Whether the two close the lips and the velum, which languages do at once.
    pub fn is_labial_velar(&self, other: &Self) -> bool {
        (self.place, other.place) == (VELAR, 0.0) && self.is_closed() && self.manner == other.manner
    }

    pub fn distance(&self, other: &Self) -> f32 {
        let marks = MARKED_MANNERS.iter().filter(|manner| (self.manner == **manner) != (other.manner == **manner));
        let apart = marks.count() as f32 + (self.rounding - other.rounding).abs();
        (self.place - other.place).abs() + (self.openness - other.openness).abs() + APART * apart
    }

    fn with(mut self, diacritic: char) -> Self {
        let (step, is_tip) = (if self.is_vowel() { 0.9 } else { 0.7 }, (DENTAL..7.0).contains(&self.place));
        match diacritic {
            // Dental, linguolabial, advanced, retracted and centralised.
            '\u{32a}' if self.place < DENTAL => self.place = PLACES[1].1,
            '\u{32a}' | '\u{33c}' if is_tip => self.place = DENTAL,
            '\u{31f}' | '˖' => self.place -= step,
            '\u{320}' | '˗' => self.place += step,
            '\u{308}' | '\u{33d}' if self.is_vowel() => self.place = CENTRAL,
            // Raised, lowered, and more or less rounded.
            '\u{31d}' | '˔' => {
                self.openness = (self.openness - if self.is_vowel() { 0.9 } else { 1.5 }).max(self.openness.min(3.0))
            }
            '\u{31e}' | '˕' if self.is_closed() => self.openness = 3.0,
            '\u{31e}' | '˕' => self.openness += if self.is_vowel() { 0.9 } else { 1.5 },
            '\u{339}' if self.is_vowel() => self.rounding = 1.0,
            '\u{31c}' if self.is_vowel() => self.rounding = 0.0,
            _ => {}
        }
        self
    }
}

/// A letter with what follows it.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Segment {
    pub letter: char,
    pub features: Features,
    /// Its diacritics, modifiers and tones, and any tie to the next.
    pub marks: String,
}

impl Segment {
    /// Whether its diacritics have left it its letter's features.
    pub fn is_plain(&self) -> bool {
        LETTERS[&self.letter] == self.features
    }

    /// 1 for a nasal or a nasalised sound, and otherwise 0.
    pub fn nasality(&self) -> f32 {
        f32::from(self.features.manner == "nasal" || self.has("\u{303}"))
    }

    pub fn has(&self, marks: &str) -> bool {
        self.marks.contains(|mark| marks.contains(mark))
    }
}

fn is_mark(sign: char) -> bool {
    matches!(sign, '\u{2b0}'..='\u{36f}' | '\u{1d2c}'..='\u{1d6a}' | '\u{1d9b}'..='\u{1dff}' | '\u{2070}'..='\u{209f}' | '¹' | '²' | '³' | '‿' | 'ꜛ' | 'ꜜ')
}

/// The segments of some IPA; none if it has no letter, or a sign that is not IPA's.
pub(super) fn segments(ipa: &str) -> Option<Vec<Segment>> {
    // Of the letters, only ç is another letter with an accent.
    let mut text = ipa.nfd().collect::<String>().replace("c\u{327}", "ç");
    LIGATURES.iter().for_each(|(ligature, letters)| text = text.replace(*ligature, letters));
    let mut found: Vec<Segment> = Vec::new();
    for sign in text.chars() {
        match (LETTERS.get(&sign), found.last_mut()) {
            (Some(features), _) => found.push(Segment { letter: sign, features: *features, marks: String::new() }),
            (None, Some(last)) if is_mark(sign) => {
                last.features = last.features.with(sign);
                last.marks.push(sign);
            }
            (None, _) if is_mark(sign) => {}
            (None, _) => return None,
        }
    }
    (!found.is_empty()).then_some(found)
}

/// Whether a writer could mean these as one phone. An alphabet of plain letters can spell any word or code, so only
/// this tells its labels from others.
pub(super) fn is_one_phone(segments: &[Segment]) -> bool {
    const OFFGLIDES: &str = "iɪyʏuʊeɛoɔaəɐɚjwɥɹ";
    let follows = |pair: &[Segment]| {
        let (first, second) = (pair[0].features, pair[1].features);
        match first.is_vowel() || "jwɥ".contains(pair[0].letter) {
            true => OFFGLIDES.contains(pair[1].letter) || (!first.is_vowel() && second.is_vowel()),
            false => {
                let is_release =
                    first.is_closed() && first.is_beside(&second) && (second.is_closed() || second.is_fricative());
                first == second
                    || is_release
                    || first.is_labial_velar(&second)
                    || pair[0].has("\u{361}\u{35c}")
                    || (first.manner == "stop" && pair[1].letter == 'h')
            }
        }
    };
    let bears_tone =
        |segment: &Segment| segment.features.is_vowel() || segment.features.manner == "nasal" || segments.len() > 1;
    segments.len() <= 3
        && segments.windows(2).all(follows)
        && segments.iter().all(|own| bears_tone(own) || !own.has("˧"))
}
