//! What each phone asks of the tract.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use unicode_normalization::UnicodeNormalization;

use super::Alphabet;
use super::segment::{Features, Segment, segments};
use crate::Result;
use crate::formats::table::Table;
use crate::model::gesture::GESTURES;
use crate::model::{CHANNELS, Channels, Gesture, Place};

/// The table's columns for the widest gap allowed at each place.
const PLACES: [&str; 5] = ["lips_mm", "tip_mm", "palate_mm", "velum_mm", "pharynx_mm"];
/// The modifiers that narrow a second place, and how far. The gaps are those of the table's vowels, or wider.
const SECONDARY: [(&str, Place, f32); 3] =
    [("ʲᶣ", Place::Palate, 4.0), ("ˠ\u{334}", Place::Velum, 6.0), ("ˤˁ", Place::Pharynx, 6.0)];
/// The protrusion of a labialised sound, as of the table's rounded vowels.
const LABIALISED_SD: f32 = 1.3;
const TIES: &str = "\u{361}\u{35c}‿";

/// What one phone asks of the tract. NaN asks nothing.
#[derive(Debug, Clone)]
pub(crate) struct Phone {
    /// The gestures that it makes in turn, each with its alternatives.
    pub gestures: Vec<Vec<Gesture>>,
    /// Where each channel heads, in standard deviations from rest.
    pub posture_sd: Channels,
    pub formant_weight: f32,
    /// From 0 to 1, in its first half and in its second.
    pub nasality: [f32; 2],
}

impl Phone {
    /// Also narrows a place, where it does not yet.
    fn narrow(&mut self, place: Place, gap_mm: f32) {
        for gesture in self.gestures.iter_mut().flatten().filter(|gesture| gesture.gap_mm(place).is_none()) {
            *gesture = gesture.with_gap(place, gap_mm);
        }
    }
}

/// What each IPA segment asks of the tract, and any labels of the user's own.
#[derive(Debug, Clone, Default)]
pub struct PhoneTable {
    own: Arc<HashMap<String, Phone>>,
    /// The alphabet of all labels. By default, the one that explains each tier.
    pub alphabet: Option<Alphabet>,
}

struct BuiltIn {
    phones: HashMap<String, Phone>,
    /// The labels that are one segment, in the table's order.
    described: Vec<(Features, String)>,
}

static BUILT_IN: LazyLock<BuiltIn> = LazyLock::new(|| {
    let table = Table::parse(include_bytes!("../../models/phones.csv"));
    let phones = table.and_then(|table| rows(&table)).expect("the built-in phone table is valid");
    let described = phones.iter().filter_map(|(label, _)| match &segments(label)?[..] {
        [only] => Some((only.features, label.clone())),
        _ => None,
    });
    BuiltIn { described: described.collect(), phones: phones.into_iter().collect() }
});

impl PhoneTable {
    /// The built-in table with the rows of a user's table added or replaced.
    pub fn extended(path: &Path) -> Result<Self> {
        Ok(Self { own: Arc::new(rows(&Table::read(path)?)?.into_iter().collect()), alphabet: None })
    }

    /// The user's own row for a label, which holds in any alphabet.
    pub(super) fn own(&self, label: &str, alphabet: Alphabet) -> Option<&Phone> {
        let bare = alphabet.bare(label);
        let upper = (alphabet.name() == "arpabet").then(|| bare.to_uppercase());
        [label.nfc().collect(), bare.nfc().collect()].into_iter().chain(upper).find_map(|label| self.own.get(&label))
    }

    fn listed(&self, ipa: &str) -> Option<&Phone> {
        self.own.get(ipa).or_else(|| BUILT_IN.phones.get(ipa))
    }

    /// A segment's own row, or that of the nearest by its features.
    fn of_segment(&self, segment: &Segment) -> Option<Phone> {
        let letter = if segment.has("˞") && segment.features.is_vowel() { 'ɚ' } else { segment.letter };
        let nearest = || {
            let distance = |(features, _): &&(Features, String)| features.distance(&segment.features);
            self.listed(&BUILT_IN.described.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?.1)
        };
        let own = self.listed(&letter.to_string()).filter(|_| segment.is_plain() || letter != segment.letter);
        let mut phone = own.or_else(nearest)?.clone();
        if segment.features.manner == "click" {
            phone.narrow(Place::Velum, 0.0);
        }
        Some(phone)
    }

    /// Segments that are tied or labial-velar close at once. Others follow in turn, with the first vowel's posture or
    /// else the last consonant's.
    fn of_sequence(&self, segments: &[Segment]) -> Option<Phone> {
        let parts: Vec<Phone> = segments.iter().map(|segment| self.of_segment(segment)).collect::<Option<_>>()?;
        let main = segments.iter().position(|segment| segment.features.is_vowel()).unwrap_or(parts.len() - 1);
        let mut phone = Phone { gestures: parts[0].gestures.clone(), ..parts[main].clone() };
        for (pair, part) in segments.windows(2).zip(&parts[1..]) {
            let (first, second) = (pair[0].features, pair[1].features);
            let is_double = first.is_labial_velar(&second)
                || (pair[0].has(TIES) && first.is_closed() && second.is_closed() && !first.is_beside(&second));
            match part.gestures[0][0].constriction().filter(|_| is_double) {
                Some((place, gap_mm)) => phone.narrow(place, gap_mm),
                // A breath, a click's accompaniment and a glottal stop add nothing above the larynx.
                None if "hɦʔ".contains(pair[1].letter) => {}
                None => phone.gestures.extend(part.gestures.iter().cloned()),
            }
        }
        phone.gestures.dedup();
        Some(phone)
    }

    /// What any IPA asks of the tract.
    pub(super) fn of_ipa(&self, ipa: &str) -> Option<Phone> {
        if let Some(listed) = self.listed(&ipa.nfc().collect::<String>()) {
            return Some(listed.clone());
        }
        let segments = segments(ipa)?;
        let letters: String = segments.iter().map(|segment| segment.letter).collect();
        let listed = self.listed(&letters).filter(|_| segments.len() > 1 && segments.iter().all(Segment::is_plain));
        let mut phone = listed.cloned().or_else(|| self.of_sequence(&segments))?;
        let has = |marks: &str| segments.iter().any(|segment| segment.has(marks));
        SECONDARY.iter().filter(|(marks, ..)| has(marks)).for_each(|(_, place, gap_mm)| phone.narrow(*place, *gap_mm));
        phone.nasality =
            listed.map_or(nasality(&segments), |listed| listed.nasality.map(|own| own.max(f32::from(has("\u{303}")))));
        if has("ʷᶣ") {
            phone.posture_sd[CHANNELS.len() - 1] = LABIALISED_SD;
        }
        Some(phone)
    }
}

/// That of the first segment, and of the last. One tilde serves a whole diphthong.
fn nasality(segments: &[Segment]) -> [f32; 2] {
    let has_nasal_vowel = segments.iter().any(|segment| segment.features.is_vowel() && segment.nasality() > 0.0);
    [segments.first(), segments.last()]
        .map(|end| if has_nasal_vowel { 1.0 } else { end.map_or(f32::NAN, Segment::nasality) })
}

/// Each label of a table with its phone, in order.
fn rows(table: &Table) -> Result<Vec<(String, Phone)>> {
    let mut rows = Vec::new();
    let is_known = |name: &str| {
        let is_posture = name.strip_suffix("_sd").is_some_and(|channel| CHANNELS.contains(&channel));
        is_posture
            || PLACES.contains(&name)
            || ["phones", "gesture", "formant_weight", "nasal", "note", ""].contains(&name)
    };
    if let Some(name) = table.names().iter().find(|name| !is_known(name)) {
        let known = format!("phones, gesture, {}, <channel>_sd, formant_weight, nasal or note", PLACES.join(", "));
        return Err(table.error(format!("a phone table has no column {name:?}; name it {known}")));
    }
    let column = |name: &str, range: std::ops::RangeInclusive<f64>| -> Result<Vec<f64>> {
        let problem = format!("must lie from {} to {}", range.start(), range.end());
        table.optional_numbers(name, |value| range.contains(&value), &problem)
    };
    let gaps = PLACES.iter().map(|name| column(name, -5.0..=50.0)).collect::<Result<Vec<_>>>()?;
    let postures = CHANNELS.iter().map(|name| column(&format!("{name}_sd"), -4.0..=4.0)).collect::<Result<Vec<_>>>()?;
    let (weight, nasal) = (column("formant_weight", 0.0..=1.0)?, column("nasal", 0.0..=1.0)?);
    let names = if table.has("gesture") { table.texts("gesture")? } else { vec![""; table.len()] };
    for (row, phones) in table.texts("phones")?.into_iter().enumerate() {
        let narrowed = |gesture: Gesture| {
            let given = Place::ALL.into_iter().zip(&gaps).filter(|(_, gaps)| !gaps[row].is_nan());
            given.fold(gesture, |gesture, (place, gaps)| gesture.with_gap(place, gaps[row] as f32))
        };
        let names = if names[row].is_empty() { "open".into() } else { names[row].to_lowercase() };
        let gestures: Vec<Vec<Gesture>> =
            names.split_whitespace().map(|name| Gesture::named(name).map(narrowed).collect()).collect();
        if gestures.iter().any(Vec::is_empty) {
            let known = GESTURES.map(|(name, _)| name).join(", ");
            return Err(table.cell_error(row, "gesture", &format!("is not a gesture; use rhotic, {known}")));
        }
        let phone = Phone {
            gestures,
            posture_sd: std::array::from_fn(|channel| postures[channel][row] as f32),
            formant_weight: (weight[row] as f32).min(1.0),
            nasality: [nasal[row] as f32; 2],
        };
        let own = |label: &str| match segments(label).filter(|_| nasal[row].is_nan()) {
            Some(segments) => Phone { nasality: nasality(&segments), ..phone.clone() },
            None => phone.clone(),
        };
        rows.extend(phones.split_whitespace().map(|label| (label.nfc().collect(), own(label))));
    }
    Ok(rows)
}
