//! A tier's labels, read in the alphabet that explains them.

use std::collections::{BTreeSet, HashMap};

use super::{Alphabet, Phone, PhoneTable};
use crate::Note;
use crate::formats::textgrid::{Labels, is_pause};
use crate::model::Gesture;

/// An alphabet that explains fewer of a tier's distinct labels is not the tier's.
const LEAST_EXPLAINED: f32 = 0.6;

/// What one tier's labels ask of the tract.
pub(crate) struct Reading {
    alphabet: Alphabet,
    phones: HashMap<String, Phone>,
    /// As they were typed.
    unknown: BTreeSet<String>,
}

/// Whether the labels only say consonant or vowel, as C1 and V1 do.
fn are_classes(labels: &BTreeSet<&str>) -> bool {
    let is_class = |label: &&str| {
        label.strip_prefix(['C', 'V', 'c', 'v']).is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()))
    };
    labels.iter().all(is_class) && labels.iter().map(|label| label.len()).sum::<usize>() > 1
}

impl PhoneTable {
    /// How many of some labels an alphabet explains, and what they are worth to it.
    fn explained(&self, labels: &BTreeSet<&str>, alphabet: Alphabet) -> (usize, f32) {
        let worth = |label: &&str| self.own(label, alphabet).map(|_| 1.0).or_else(|| Some(alphabet.read(label)?.1));
        labels.iter().filter_map(worth).fold((0, 0.0), |(count, sum), worth| (count + 1, sum + worth))
    }

    /// The alphabet that explains some labels best. That of the `corpus` is kept wherever it explains as many.
    pub(crate) fn alphabet_of<'a>(
        &self,
        labels: impl IntoIterator<Item = &'a str>,
        corpus: Option<Alphabet>,
    ) -> Alphabet {
        let labels: BTreeSet<&str> = labels.into_iter().map(str::trim).filter(|label| !is_pause(label)).collect();
        let each = Alphabet::all().map(|alphabet| (alphabet, self.explained(&labels, alphabet)));
        let best = each.reduce(|best, next| if (next.1.1, next.1.0) > (best.1.1, best.1.0) { next } else { best });
        let best = best
            .filter(|(_, (count, _))| *count as f32 >= LEAST_EXPLAINED * labels.len() as f32 && !are_classes(&labels));
        let chosen = best.map(|(best, (count, _))| {
            corpus.filter(|corpus| self.explained(&labels, *corpus).0 >= count).unwrap_or(best)
        });
        self.alphabet.or(chosen).unwrap_or_else(Alphabet::none)
    }

    /// Reads the phones of one tier.
    pub(crate) fn read(&self, labels: &Labels, corpus: Option<Alphabet>) -> Reading {
        let distinct: BTreeSet<&str> = labels.phones.iter().map(|phone| phone.text.trim()).collect();
        let alphabet = self.alphabet_of(distinct.iter().copied(), corpus);
        let mut reading = Reading { alphabet, phones: HashMap::new(), unknown: BTreeSet::new() };
        for label in distinct {
            // DISC alone writes phones as others write pauses.
            let is_phone = !is_pause(label) || (alphabet.name() == "disc" && label.len() == 1);
            let spelled = || self.of_ipa(&alphabet.read(label).filter(|_| is_phone)?.0);
            match self.own(label, alphabet).cloned().or_else(spelled) {
                Some(phone) => drop(reading.phones.insert(label.into(), phone)),
                None => reading.unknown.extend((!is_pause(label)).then(|| label.into())),
            }
        }
        reading
    }
}

impl Reading {
    pub fn phone(&self, label: &str) -> Option<&Phone> {
        self.phones.get(label.trim())
    }

    /// Whether a label stands for no sound of speech.
    pub fn is_pause(&self, label: &str) -> bool {
        self.phone(label).is_none() && is_pause(label)
    }

    /// The gestures that a label makes in turn.
    pub fn gestures(&self, label: &str) -> Option<Vec<Gesture>> {
        Some(self.phone(label)?.gestures.iter().map(|alternatives| alternatives[0]).collect())
    }

    /// Which alphabet it was, and which labels that left unknown.
    pub fn notes(&self) -> impl Iterator<Item = Note> {
        let unknown = (!self.unknown.is_empty()).then(|| Note::UnknownPhones(self.unknown.clone()));
        [Note::Alphabet(self.alphabet.title())].into_iter().chain(unknown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::textgrid::Interval;
    use crate::model::Place;

    fn read(labels: &str, corpus: Option<&str>) -> Reading {
        let phones = labels.split(' ').map(|text| Interval { text: text.into(), ..Interval::default() }).collect();
        PhoneTable::default().read(&Labels { phones, ..Labels::default() }, corpus.map(|name| name.parse().unwrap()))
    }

    #[test]
    fn each_tier_is_read_in_its_own_alphabet() {
        let tiers = [
            ("sampa-de", "<p:> S y: C t 6 n E N @ Q a OY r", "_ ʃ y ç t ɐ n ɛ ŋ ə ʔ a ɔʏ ʁ"),
            ("sampa-en", "<usb> r Q n= t_h r\\ @U 3` dZ", "_ ɹ ɒ n t ɹ əʊ ɝ dʒ"),
            ("x-sampa", "# R a~ J 9 H s\\ t_d t` k_w", "_ ʁ ã ɲ œ ɥ ɕ t̪ ʈ kʷ"),
            ("arpabet", "sp {LG} HH AY1 Y UW0 NG", "_ _ h aɪ j u ŋ"),
            ("arpabet", "SIL oov_S dh_B ah_E AE1_I", "_ _ ð ʌ æ"),
            ("disc", "h i 3 S # r { 1 $ D _", "h i ɜ ʃ ɑ ɹ æ eɪ ɔ ð dʒ"),
            ("pinyin", "x i1 q er2 d a4 z", "ɕ i tɕ ɚ t a ts"),
            ("ipa", "\\er\\hr \\sh e\\ic t\\Nv a:", "ɝ ʃ eɪ t̪ a"),
            ("ipa", "çː t͡ʃʰ ˈãː˥ k͡p nː ᵐb e̞", "ç tʃ ã kp n b ɛ"),
        ];
        for (alphabet, labels, ipa) in tiers {
            let (own, same) = (read(labels, None), read(ipa, None));
            assert_eq!((own.alphabet.name(), own.unknown.len()), (alphabet, 0), "{labels}");
            for (label, ipa) in labels.split(' ').zip(ipa.split(' ')) {
                assert_eq!(format!("{:?}", own.phone(label)), format!("{:?}", same.phone(ipa)), "{label} for {ipa}");
            }
        }
    }

    #[test]
    fn labels_that_no_alphabet_explains_ask_nothing() {
        for labels in ["C1 V1", "V1 V2", "C V", "FLEECE TRAP NURSE", "closure burst vowel a"] {
            let reading = read(labels, None);
            assert!(reading.alphabet == Alphabet::none() && reading.phones.is_empty(), "{labels}");
        }
        assert_eq!(read("HH AY1 V1 T S", None).unknown, BTreeSet::from(["V1".into()]));
    }

    #[test]
    fn a_short_tier_follows_its_corpus_unless_it_cannot() {
        let names = [read("x i", None), read("x i", Some("pinyin")), read("HH AY1", Some("pinyin"))]
            .map(|own| own.alphabet.name());
        assert_eq!(names, ["ipa", "pinyin", "arpabet"]);
    }

    #[test]
    fn diacritics_ties_and_clicks_move_the_constriction() {
        let gaps_mm = |label: &str| {
            let gestures = read(label, None).gestures(label).unwrap();
            Vec::from_iter(
                gestures.iter().map(|gesture| Place::ALL.map(|place| gesture.gap_mm(place).map_or(9, |mm| mm as u8))),
            )
        };
        assert_eq!(gaps_mm("ŋ͡m"), [[0, 9, 9, 0, 9]]);
        assert_eq!(gaps_mm("t͡p"), [[0, 0, 9, 9, 9]]);
        assert_eq!(gaps_mm("ǃ"), [[9, 0, 9, 0, 9]]);
        assert_eq!(gaps_mm("pʲ"), [[0, 9, 4, 9, 9]]);
        assert_eq!(gaps_mm("sˤ"), [[9, 1, 9, 9, 6]]);
        assert_eq!(gaps_mm("k͡x"), [[9, 9, 9, 0, 9], [9, 9, 9, 2, 9]]);
        assert_eq!(gaps_mm("b̞"), [[2, 9, 9, 9, 9]]);
    }
}
