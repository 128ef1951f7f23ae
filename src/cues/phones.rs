//! Phone labels as soft constraints on the place and degree of constriction.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;

use super::spelling::Alphabet;
use super::{Cue, Evidence};
use crate::analysis::Tracks;
use crate::formats::table::Table;
use crate::formats::textgrid::Labels;
use crate::model::gesture::GESTURES;
use crate::model::{CHANNELS, Channels, Gesture, Place};
use crate::tuning::TUNED;
use crate::{Error, Result};

/// The table's columns for the widest gap allowed at each place.
const PLACES: [&str; 5] = ["lips_mm", "tip_mm", "palate_mm", "velum_mm", "pharynx_mm"];
/// An aligner's boundaries are this uncertain, so no other closure may come so near a labelled one.
const BOUNDARY_S: f64 = 0.04;
/// What aligners write for a pause or a noise.
const PAUSES: [&str; 10] = ["sil", "sp", "spn", "pau", "h#", "epi", "#", "<p:>", "<p>", "_"];

/// What one phone asks of the tract. NaN asks nothing.
#[derive(Debug, Clone, PartialEq)]
struct Phone {
    /// The gestures that it makes in turn, each with its alternatives.
    gestures: Vec<Vec<Gesture>>,
    /// Where each channel heads, in standard deviations from rest.
    posture_sd: Channels,
    formant_weight: f32,
}

/// Phone labels, in IPA and ARPABET, and what each asks of the tract.
#[derive(Debug, Clone)]
pub struct PhoneTable(HashMap<String, Phone>);

impl Default for PhoneTable {
    fn default() -> Self {
        static BUILT_IN: LazyLock<PhoneTable> = LazyLock::new(|| {
            let table = Table::parse(include_bytes!("../../models/phones.csv"));
            table.and_then(|table| PhoneTable(HashMap::new()).with(&table)).expect("the built-in phone table is valid")
        });
        BUILT_IN.clone()
    }
}

impl PhoneTable {
    /// The built-in table with the rows of a user's table added or replaced.
    pub fn extended(path: &Path) -> Result<Self> {
        Self::default().with(&Table::read(path)?)
    }

    fn with(mut self, table: &Table) -> Result<Self, Error> {
        let is_known = |name: &str| {
            let is_posture = name.strip_suffix("_sd").is_some_and(|channel| CHANNELS.contains(&channel));
            is_posture || PLACES.contains(&name) || ["phones", "gesture", "formant_weight", "note", ""].contains(&name)
        };
        if let Some(name) = table.names().iter().find(|name| !is_known(name)) {
            let known = format!("phones, gesture, {}, <channel>_sd, formant_weight or note", PLACES.join(", "));
            return Err(table.error(format!("a phone table has no column {name:?}; name it {known}")));
        }
        let column = |name: &str, range: std::ops::RangeInclusive<f64>| -> Result<Vec<f64>> {
            let problem = format!("must lie from {} to {}", range.start(), range.end());
            table.optional_numbers(name, |value| range.contains(&value), &problem)
        };
        let gaps = PLACES.iter().map(|name| column(name, -5.0..=50.0)).collect::<Result<Vec<_>>>()?;
        let postures =
            CHANNELS.iter().map(|name| column(&format!("{name}_sd"), -4.0..=4.0)).collect::<Result<Vec<_>>>()?;
        let weight = column("formant_weight", 0.0..=1.0)?;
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
            };
            self.0.extend(phones.split_whitespace().map(|label| (label.nfc().collect(), phone.clone())));
        }
        Ok(self)
    }

    /// Looks up the labels of one tier.
    fn reader<'a>(&'a self, labels: &Labels) -> impl Fn(&str) -> Option<&'a Phone> + use<'a> {
        let alphabet = Alphabet::of(labels.phones.iter().map(|phone| phone.text.trim()));
        move |label| alphabet.spellings(label.trim()).iter().find_map(|spelling| self.0.get(spelling))
    }

    /// Gives the gestures that each label of one tier makes in turn.
    pub(crate) fn gestures<'a>(&'a self, labels: &Labels) -> impl Fn(&str) -> Option<Vec<Gesture>> + use<'a> {
        let read = self.reader(labels);
        move |label| Some(read(label)?.gestures.iter().map(|alternatives| alternatives[0]).collect())
    }
}

/// Whether a label stands for no sound of speech.
pub(crate) fn is_pause(label: &str) -> bool {
    PAUSES.contains(&label.trim().to_lowercase().as_str())
}

/// A frame's place in its phone.
#[derive(Clone, Copy)]
struct Moment<'a> {
    phone: &'a Phone,
    /// From 0 to 1 through the phone; outside that just beyond it, where there is no label.
    progress: f32,
}

impl<'a> Moment<'a> {
    /// 1 in the phone's middle, and 0 at its ends and beyond.
    fn centrality(&self) -> f32 {
        (4.0 * self.progress * (1.0 - self.progress)).max(0.0)
    }

    fn gestures(&self) -> &'a [Gesture] {
        let all = &self.phone.gestures;
        &all[((self.progress * all.len() as f32) as usize).min(all.len() - 1)]
    }
}

pub(crate) struct Phones<'a> {
    frames: Vec<Option<Moment<'a>>>,
    pub unknown: BTreeSet<String>,
}

impl<'a> Phones<'a> {
    pub fn new(table: &'a PhoneTable, labels: &Labels, tracks: &Tracks) -> Self {
        let (read, mut frames, mut unknown) = (table.reader(labels), vec![None; tracks.frames.len()], BTreeSet::new());
        let found: Vec<_> = labels.phones.iter().map(|label| (label, read(&label.text))).collect();
        for margin_s in [BOUNDARY_S, 0.0] {
            for (label, phone) in found.iter().filter(|(label, phone)| phone.is_some() || !is_pause(&label.text)) {
                unknown.extend(phone.is_none().then(|| label.text.trim().to_owned()));
                let position = |time_s: f64| tracks.position(time_s);
                let (start, end) = (position(label.start_s), position(label.end_s));
                let covered = position(label.start_s - margin_s).ceil() as usize
                    ..position(label.end_s + margin_s).ceil() as usize;
                for (frame, slot) in frames.iter_mut().enumerate().take(covered.end).skip(covered.start) {
                    let progress = ((frame as f64 - start + 0.5) / (end - start + 1.0)) as f32;
                    *slot = phone.map(|phone| Moment { phone, progress });
                }
            }
        }
        Self { frames, unknown }
    }

    /// How much the frame's formants count, given its phone.
    pub fn formant_weight(&self, frame: usize) -> f32 {
        self.frames[frame].filter(|moment| moment.centrality() > 0.0).map_or(1.0, |moment| moment.phone.formant_weight)
    }

    /// The gesture of a frame that lies well inside its phone.
    pub fn central_gesture(&self, frame: usize) -> Option<Gesture> {
        self.frames[frame].filter(|moment| moment.centrality() > 0.8).map(|moment| moment.gestures()[0])
    }
}

impl Cue for Phones<'_> {
    fn add_to(&self, evidence: &mut Evidence) -> Result<()> {
        let mut gestures = vec![Gesture::OPEN];
        for gesture in self.frames[evidence.frames()].iter().flatten().flat_map(Moment::gestures) {
            if !gestures.contains(gesture) {
                gestures.push(*gesture);
            }
        }
        // Towards its ends, a phone may not yet have closed or may already be open: there the other cues decide.
        for gesture in gestures {
            evidence.support(gesture, |frame| {
                self.frames[frame].map_or(0.0, |moment| match moment.gestures().contains(&gesture) {
                    true => TUNED.label_nats * (1.0 + moment.centrality().powi(4)),
                    false => TUNED.label_nats * f32::from(gesture == Gesture::OPEN),
                })
            });
        }
        evidence.add_posture(|frame, channel| {
            self.frames[frame].map_or((0.0, 0.0), |moment| {
                let precision = TUNED.frame_weight * moment.centrality() / TUNED.phone_posture_sd.powi(2);
                (TUNED.posture_overshoot * moment.phone.posture_sd[channel], precision)
            })
        });
        Ok(())
    }
}
