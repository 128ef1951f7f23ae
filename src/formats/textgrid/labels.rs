//! Chooses the phones, words and turns among the tiers of a TextGrid.

use super::{Interval, Tier};
use crate::error::ensure;
use crate::formats::table::speaker_key;
use crate::input::{excerpt, listing};
use crate::spans::{Spans, Turns};
use crate::{Error, Result};

/// Tier names in lower case, with those of WebMAUS.
const PHONE_TIERS: [&str; 10] =
    ["phone", "phones", "phoneme", "phonemes", "phon", "phn", "segment", "segments", "phonetic", "mau"];
const WORD_TIERS: [&str; 5] = ["word", "words", "wrd", "ort", "ort-mau"];
/// Tiers that mark some stretches of one speaker, whatever their labels look like.
const MARKING_TIERS: [&str; 8] = ["vowel", "consonant", "target", "token", "label", "interval", "set", "syllable"];
/// The keywords by which Wells's lexical sets name English vowels.
const LEXICAL_SETS: &str = "kit dress trap lot strut foot bath cloth nurse fleece face palm thought goat goose price choice \
    mouth near square start north force cure happy letter comma";
/// What MFA, WebMAUS, FAVE, SPPAS, Kaldi, Gentle and TIMIT write for silence, and for a sound that is no phone.
const SILENCES: [&str; 7] = ["sil", "sp", "pau", "h#", "<p:>", "<sil>", "<eps>"];
const NOISES: [&str; 15] =
    ["spn", "nsn", "oov", "epi", "#", "_", "+", "*", "@@", "noise", "laugh", "dummy", "gb", "fp", "lg"];
/// A shorter pause does not end a turn.
const MIN_PAUSE_S: f64 = 0.3;
/// Tiers that share this much of their time label the same speech.
const SAME_SHARE: f64 = 0.8;
/// Programs that round their times can make neighbours overlap by this much.
const MAX_OVERLAP_S: f64 = 0.002;

/// What is said when. Each list is in order of time, and leaves out intervals with no text.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Labels {
    /// Phones, and any labelled silences.
    pub phones: Vec<Interval>,
    /// Words, and any labelled silences.
    pub words: Vec<Interval>,
    /// When the chosen speaker talks, labelled with that speaker's name. None for the whole recording.
    pub turns: Option<Vec<Interval>>,
    /// When the TextGrid's other speakers talk, each turn labelled with its speaker's name.
    pub others: Vec<Interval>,
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Phone,
    Word,
    Utterance,
}

/// An interval tier, with what its name and its labels say about it.
struct Candidate<'a> {
    tier: &'a Tier,
    unit: Unit,
    /// Where the name gives the unit, the rest of it: `Ann` in `Ann - phones`, and empty in `phones`.
    speaker: Option<&'a str>,
}

impl Labels {
    /// The phone at a time.
    pub fn phone_at(&self, time_s: f64) -> Option<&Interval> {
        interval_at(&self.phones, time_s)
    }

    /// The word at a time.
    pub fn word_at(&self, time_s: f64) -> Option<&Interval> {
        interval_at(&self.words, time_s)
    }

    /// The same labels for a row in each interval: without phones, the words mark them.
    pub(crate) fn marking_intervals(self) -> Self {
        if self.phones.is_empty() { Self { phones: self.words.clone(), ..self } } else { self }
    }

    /// The chosen speaker's turns and the others', if a speaker was chosen.
    pub(crate) fn floor(&self) -> Option<Turns> {
        self.turns.as_deref().map(|own| Turns { own: spans(own), others: spans(&self.others) })
    }

    /// The speakers who have tiers of their own, if there are several and no tier is nobody's. Two that talk at the
    /// same times are one speaker labelled twice, or a text and its translation.
    pub(super) fn speakers(tiers: &[Tier]) -> Vec<String> {
        let all: Vec<Candidate> = tiers.iter().filter(|tier| !tier.has_points).map(Candidate::new).collect();
        let has_names = all.iter().any(|candidate| candidate.speaker.is_some());
        let mut floors = floors(&all);
        floors.retain(|floor| floor.is_named == has_names);
        let is_repeated =
            |(index, floor): (usize, &Floor)| floors[..index].iter().any(|other| other.repeats(&floor.spans));
        let is_plain = all.iter().any(|candidate| candidate.speaker == Some(""));
        match floors.len() < 2 || is_plain || floors.iter().enumerate().any(is_repeated) {
            true => Vec::new(),
            false => floors.iter().map(|floor| floor.name.to_owned()).collect(),
        }
    }

    pub(super) fn choose(tiers: &[Tier], wanted: Option<&str>) -> Result<Self> {
        let all: Vec<Candidate> = tiers.iter().filter(|tier| !tier.has_points).map(Candidate::new).collect();
        ensure!(!all.is_empty(), "there is no interval tier; add one with the phones");
        let refuse = |problem: &str| {
            let names = listing(all.iter().map(|candidate| candidate.tier.name.as_str()));
            let advice = format!("give {{}} with a speaker or one of the interval tiers {names}");
            Error::invalid(problem).advise(advice, crate::Setting::Tier)
        };
        let of_speaker = |speaker: &str| -> Vec<&Candidate> {
            all.iter().filter(|candidate| candidate.speaker.is_some_and(|name| same_name(name, speaker))).collect()
        };

        let (chosen, speaker) = match wanted {
            None if all.len() == 1 => (vec![&all[0]], None),
            None => {
                let named: Vec<&Candidate> = all.iter().filter(|candidate| candidate.speaker.is_some()).collect();
                if named.is_empty()
                    || named
                        .iter()
                        .any(|candidate| candidate.speaker.map(speaker_key) != named[0].speaker.map(speaker_key))
                {
                    return Err(refuse("it is not plain which tier to use"));
                }
                (named, None)
            }
            Some(wanted) => {
                let mut named: Vec<&Candidate> =
                    all.iter().filter(|candidate| same_name(&candidate.tier.name, wanted)).collect();
                if named.len() > 1 {
                    named.retain(|candidate| candidate.tier.name == wanted);
                }
                let speaker = match named[..] {
                    [] if !of_speaker(wanted).is_empty() => wanted,
                    [] => return Err(refuse(&format!("no interval tier or speaker is named '{}'", excerpt(wanted)))),
                    [Candidate { speaker: Some(speaker), .. }] => speaker,
                    [Candidate { unit: Unit::Phone, .. }] if of_speaker(wanted).is_empty() => "",
                    [_] => wanted,
                    _ => return Err(Error::invalid(format!("two tiers are named '{}'; rename one", excerpt(wanted)))),
                };
                let mut chosen = of_speaker(speaker);
                chosen.retain(|other| named.iter().all(|named| named.unit != other.unit));
                chosen.extend(named);
                (chosen, Some(speaker).filter(|speaker| !speaker.is_empty()))
            }
        };

        let intervals_of = |unit| match chosen.iter().filter(|candidate| candidate.unit == unit).collect::<Vec<_>>()[..]
        {
            [] => Ok(Vec::new()),
            [only] => labelled(only.tier),
            // Words add nothing to the inversion, so the first such tier serves once the user has chosen.
            [first, ..] if unit == Unit::Word => labelled(first.tier),
            _ => Err(refuse("more than one tier could hold the phones")),
        };
        let (phones, words) = (intervals_of(Unit::Phone)?, intervals_of(Unit::Word)?);
        let utterances = chosen.iter().find(|candidate| candidate.unit == Unit::Utterance);
        let turns = match (utterances, speaker) {
            (Some(_), _) if wanted.is_none() && phones.is_empty() && words.is_empty() => {
                return Err(refuse("there is no tier of phones or words"));
            }
            (Some(Candidate { tier, .. }), _) => Some(turns(&tier.name, labelled(tier)?.iter())),
            (None, Some(speaker)) => Some(turns(speaker, phones.iter().chain(&words))),
            (None, None) => None,
        };
        let others = turns.as_deref().map(spans).into_iter().flat_map(|own| {
            let is_other =
                move |floor: &Floor| !floor.repeats(&own) && !speaker.is_some_and(|name| same_name(name, floor.name));
            floors(&all).into_iter().filter(is_other).flat_map(|floor| floor.turns)
        });
        let mut others: Vec<Interval> = others.collect();
        others.sort_by(|a, b| a.start_s.total_cmp(&b.start_s));
        Ok(Self { phones, words, turns, others })
    }
}

/// When someone who may be a speaker talks.
struct Floor<'a> {
    name: &'a str,
    /// Whether the tiers' names say that this is a speaker. Otherwise it is a tier of utterances.
    is_named: bool,
    turns: Vec<Interval>,
    spans: Spans,
}

impl Floor<'_> {
    /// Whether this only labels some turns again. A tier of utterances may hold everybody's.
    fn repeats(&self, turns: &Spans) -> bool {
        turns.share_in(&self.spans) > SAME_SHARE && (!self.is_named || self.spans.share_in(turns) > SAME_SHARE)
    }
}

fn floors<'a>(all: &[Candidate<'a>]) -> Vec<Floor<'a>> {
    let name = |candidate: &Candidate<'a>| {
        let own = (candidate.unit == Unit::Utterance).then_some(candidate.tier.name.as_str());
        candidate.speaker.or(own).filter(|name| !name.is_empty())
    };
    let mut floors: Vec<Floor> = Vec::new();
    for wanted in all.iter().filter_map(name) {
        if floors.iter().all(|floor| !same_name(floor.name, wanted)) {
            let own = all.iter().filter(|candidate| name(candidate).is_some_and(|name| same_name(name, wanted)));
            let is_named = own.clone().any(|candidate| candidate.speaker.is_some());
            let turns = turns(wanted, own.flat_map(|candidate| &candidate.tier.intervals));
            floors.push(Floor { name: wanted, is_named, spans: spans(&turns), turns });
        }
    }
    floors.retain(|floor| !floor.turns.is_empty());
    floors
}

fn spans(intervals: &[Interval]) -> Spans {
    Spans::new(intervals.iter().map(|interval| interval.start_s..interval.end_s))
}

impl<'a> Candidate<'a> {
    fn new(tier: &'a Tier) -> Self {
        let name = tier.name.trim().trim_matches('"');
        let unit_named = |name: &str| {
            let among = |names: &[&str]| names.iter().any(|known| name.trim().eq_ignore_ascii_case(known));
            among(&PHONE_TIERS).then_some(Unit::Phone).or(among(&WORD_TIERS).then_some(Unit::Word))
        };
        let named = unit_named(name).map(|unit| ("", unit)).or_else(|| {
            // WebMAUS's KAN-MAU is a tier of words in phonetic spelling.
            let (speaker, unit) =
                name.rsplit_once(['-', '_', ' ']).filter(|(_, unit)| !unit.eq_ignore_ascii_case("mau"))?;
            Some((speaker.trim_end_matches([' ', '-']), unit_named(unit)?))
        });
        match (named, unit_of_labels(tier)) {
            (Some((_, Unit::Phone)), Unit::Utterance) => Self { tier, unit: Unit::Utterance, speaker: None },
            (Some((speaker, unit)), _) => Self { tier, unit, speaker: Some(speaker) },
            (None, unit) => Self { tier, unit, speaker: None },
        }
    }
}

/// Utterances have spaces in them, and most phones have one or two letters besides their diacritics.
fn unit_of_labels(tier: &Tier) -> Unit {
    const MODIFIERS: std::ops::RangeInclusive<char> = '\u{2b0}'..='\u{36f}';
    let texts: Vec<&str> =
        tier.intervals.iter().map(|interval| interval.text.trim()).filter(|text| is_speech(text)).collect();
    let share = |test: fn(&str) -> bool| texts.iter().filter(|text| test(text)).count() as f64 / texts.len() as f64;
    let is_marking = MARKING_TIERS.contains(&tier.name.trim().to_lowercase().trim_end_matches('s'))
        || share(|text| {
            LEXICAL_SETS.split_whitespace().any(|set| text.eq_ignore_ascii_case(set)) && text != text.to_lowercase()
        }) > 0.5;
    if texts.is_empty()
        || is_marking
        || share(|text| text.chars().filter(|c| c.is_alphabetic() && !MODIFIERS.contains(c)).count() <= 2) > 0.7
    {
        Unit::Phone
    } else if share(|text| text.contains(' ') || text.chars().count() > 20) > 0.25 {
        Unit::Utterance
    } else {
        Unit::Word
    }
}

fn same_name(a: &str, b: &str) -> bool {
    speaker_key(a) == speaker_key(b)
}

/// Whether a label stands for no phone: a pause, a noise, or any remark in brackets.
pub(crate) fn is_pause(label: &str) -> bool {
    let label = label.trim().to_lowercase();
    let bare = label.strip_suffix("_s").unwrap_or(&label);
    let is_remark = ["<>", "{}", "[]"]
        .iter()
        .any(|ends| bare.len() > 2 && bare.starts_with(&ends[..1]) && bare.ends_with(&ends[1..]));
    is_remark || SILENCES.contains(&bare) || NOISES.contains(&bare)
}

fn is_speech(text: &str) -> bool {
    !text.is_empty() && !SILENCES.iter().any(|silence| text.eq_ignore_ascii_case(silence))
}

/// The intervals with text and duration, in order.
fn labelled(tier: &Tier) -> Result<Vec<Interval>> {
    let kept =
        tier.intervals.iter().filter(|interval| !interval.text.trim().is_empty() && interval.end_s != interval.start_s);
    let mut intervals: Vec<Interval> =
        kept.map(|interval| Interval { text: interval.text.trim().to_owned(), ..*interval }).collect();
    intervals.sort_by(|a, b| a.start_s.total_cmp(&b.start_s));
    let mut previous_end_s = f64::NEG_INFINITY;
    for Interval { start_s, end_s, text } in &intervals {
        let place = || format!("tier '{}', '{}' at {start_s:.3} s", excerpt(&tier.name), excerpt(text));
        ensure!(end_s > start_s, "{}: the interval ends before it starts; correct its times", place());
        ensure!(
            previous_end_s - start_s <= MAX_OVERLAP_S,
            "{}: it overlaps the one before; correct its times",
            place()
        );
        previous_end_s = *end_s;
    }
    Ok(intervals)
}

fn turns<'a>(speaker: &str, intervals: impl Iterator<Item = &'a Interval>) -> Vec<Interval> {
    let mut spoken: Vec<&Interval> = intervals.filter(|interval| is_speech(interval.text.trim())).collect();
    spoken.sort_by(|a, b| a.start_s.total_cmp(&b.start_s));
    let mut turns: Vec<Interval> = Vec::new();
    for interval in spoken {
        match turns.last_mut() {
            Some(turn) if interval.start_s - turn.end_s < MIN_PAUSE_S => turn.end_s = turn.end_s.max(interval.end_s),
            _ => turns.push(Interval { text: excerpt(speaker), ..*interval }),
        }
    }
    turns
}

fn interval_at(intervals: &[Interval], time_s: f64) -> Option<&Interval> {
    intervals[..intervals.partition_point(|interval| interval.start_s <= time_s)]
        .last()
        .filter(|last| time_s < last.end_s)
}
