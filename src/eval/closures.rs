//! Whether the mouth closes where the phone labels say that it does. This needs no sensors.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::formats::textgrid::Labels;
use crate::gestures::ARTICULATORS;
use crate::model::Place;
use crate::model::gesture::GESTURES;
use crate::phones::Reading;
use crate::statistics::column_means;
use crate::{Tracks, Trajectory};

// These limits are our own round figures.
const CLOSED_MM: f32 = 1.0;
const CLOSED_CM2: f32 = 0.15;
const SIBILANT_MM: std::ops::RangeInclusive<f32> = 0.3..=3.0;
/// A closure may lie this far outside its label.
const MARGIN_S: f64 = 0.015;

/// What one labelled phone did.
#[derive(Debug, Clone, Copy)]
pub(super) enum Token {
    /// A stop or a nasal: the articulator that should close, and those that did.
    Stop {
        articulator: usize,
        closed: [bool; ARTICULATORS.len()],
    },
    Vowel {
        open: bool,
    },
    Sibilant {
        narrow: bool,
    },
}

/// The phones that can be judged. A stop counts only between vowels or pauses, where no other closure is near.
pub(super) fn tokens(reading: &Reading, labels: &Labels, tracks: &Tracks, trajectory: &Trajectory) -> Vec<Token> {
    let (tract, all) = (&trajectory.speaker.tract, &labels.phones);
    let gaps_mm: Vec<[f32; 3]> = (tract.variables(trajectory.shapes()).iter())
        .map(|row| {
            [row.lip_aperture_mm, row.tip_constriction_mm, row.palatal_constriction_mm.min(row.velar_constriction_mm)]
        })
        .collect();
    let only_gesture = |label: &str| reading.gestures(label).filter(|all| all.len() == 1).map(|all| all[0]);
    let is_open = |label: &str| only_gesture(label).is_some_and(|gesture| gesture.constriction().is_none());
    let position = |time_s: f64| tracks.position(time_s);
    let judge = |index: usize| {
        let (phone, gesture) = (&all[index], only_gesture(&all[index].text)?);
        let middle_mm = gaps_mm.get(position(phone.middle_s()).round() as usize)?;
        let (place, gap_mm) = match (gesture.constriction(), GESTURES[gesture.mode()].0) {
            (None, _) => return Some(Token::Vowel { open: middle_mm.iter().all(|mm| *mm >= CLOSED_MM) }),
            (_, "alveolar_narrow" | "postalveolar_narrow" | "retroflex_narrow") => {
                return Some(Token::Sibilant { narrow: SIBILANT_MM.contains(&middle_mm[1]) });
            }
            (_, "labial_velar_closure") | (Some((Place::Pharynx, _)), _) => return None,
            (Some(constriction), _) => constriction,
        };
        let mut neighbours = [index.wrapping_sub(1), index + 1].into_iter().filter_map(|index| all.get(index));
        let is_alone = neighbours.all(|other| {
            let apart_s = (other.start_s - phone.end_s).max(phone.start_s - other.end_s);
            apart_s > MARGIN_S || reading.is_pause(&other.text) || is_open(&other.text)
        });
        let frames = position(phone.start_s - MARGIN_S).ceil() as usize
            ..(position(phone.end_s + MARGIN_S) as usize + 1).min(gaps_mm.len());
        let is_sealed = |frame: usize| {
            tract.area_functions(trajectory.shape(frame))[0].area_cm2.iter().any(|cm2| *cm2 < CLOSED_CM2)
        };
        let closes = |part: usize| frames.clone().any(|frame| gaps_mm[frame][part] < CLOSED_MM && is_sealed(frame));
        (gap_mm <= 0.0 && is_alone)
            .then(|| Token::Stop { articulator: place.articulator(), closed: std::array::from_fn(closes) })
    };
    (0..all.len()).filter_map(judge).collect()
}

/// The stops and nasals of one articulator.
#[derive(Debug, Clone, Serialize)]
pub struct Stops {
    /// How many were judged.
    pub count: usize,
    /// How often `lips`, `tip` and `dorsum` closed in them, and how often `nothing` did.
    pub closed_at_percent: BTreeMap<&'static str, f32>,
    /// How often another articulator closed, with the right one or without it.
    pub wrong_percent: f32,
}

/// How often the labelled phones look right, over all recordings. A figure without phones is NaN.
#[derive(Debug, Clone, Serialize)]
pub struct Closures {
    /// For each of `lips`, `tip` and `dorsum` that the labels ask to close.
    pub stops: BTreeMap<&'static str, Stops>,
    /// How often the right articulator closed: the mean of theirs.
    pub closed_percent: f32,
    /// The mean of theirs.
    pub wrong_percent: f32,
    /// How often a vowel or a glide is open in its middle.
    pub vowels_open_percent: f32,
    /// How often the tip leaves a narrow channel in the middle of a sibilant.
    pub sibilants_narrow_percent: f32,
}

fn percent<const N: usize>(rows: impl Iterator<Item = [bool; N]>) -> [f32; N] {
    column_means(rows.map(|row| (row.map(|is| 100.0 * f32::from(is)), 1.0)))
}

impl Closures {
    /// None without any token.
    pub(super) fn new<'a>(tokens: impl Iterator<Item = &'a Token> + Clone) -> Option<Self> {
        tokens.clone().next()?;
        let stops_of = |(own, name): (usize, &'static str)| {
            let closures = tokens.clone().filter_map(move |token| match *token {
                Token::Stop { articulator, closed } if articulator == own => Some(closed),
                _ => None,
            });
            let [lips, tip, dorsum, nothing, wrong_percent] = percent(closures.clone().map(|closed| {
                let is_wrong = (0..closed.len()).any(|other| other != own && closed[other]);
                [closed[0], closed[1], closed[2], !closed.contains(&true), is_wrong]
            }));
            let closed_at_percent = ARTICULATORS.into_iter().zip([lips, tip, dorsum]).chain([("nothing", nothing)]);
            let stops =
                Stops { count: closures.count(), closed_at_percent: closed_at_percent.collect(), wrong_percent };
            (stops.count > 0).then_some((name, stops))
        };
        let stops: BTreeMap<_, _> = ARTICULATORS.into_iter().enumerate().filter_map(stops_of).collect();
        let [closed_percent, wrong_percent] =
            column_means(stops.iter().map(|(name, stops)| ([stops.closed_at_percent[name], stops.wrong_percent], 1.0)));
        let [vowels_open_percent] = percent(
            tokens.clone().filter_map(|token| if let Token::Vowel { open } = token { Some([*open]) } else { None }),
        );
        let [sibilants_narrow_percent] = percent(
            tokens.filter_map(|token| if let Token::Sibilant { narrow } = token { Some([*narrow]) } else { None }),
        );
        Some(Self { stops, closed_percent, wrong_percent, vowels_open_percent, sibilants_narrow_percent })
    }
}
