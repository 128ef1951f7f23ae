//! Constrictions: where the tract narrows, and how far.

use super::{Linear, Region, Tract};

/// Where the tract can be constricted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// Between the lips.
    Lips,
    /// At the tongue's tip and blade.
    Tip,
    /// Under the hard palate.
    Palate,
    /// Under the soft palate.
    Velum,
    /// Between the tongue's root and the back of the throat.
    Pharynx,
}

impl Place {
    /// From the front to the back.
    pub const ALL: [Self; 5] = [Self::Lips, Self::Tip, Self::Palate, Self::Velum, Self::Pharynx];

    /// The index of what narrows it: the lips, the tip or the dorsum.
    pub(crate) fn articulator(self) -> usize {
        (self as usize).min(2)
    }

    /// Its stretch of the grid; none for the lips.
    pub(crate) fn region(self) -> Option<Region> {
        [None, Some(Region::Alveolar), Some(Region::Palatal), Some(Region::Velar), Some(Region::Pharynx)][self as usize]
    }
}

/// What a speech sound asks of the tract. Every place that it does not narrow stays open.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Gesture {
    gap_mm: [Option<f32>; Place::ALL.len()],
    /// The range of the apex's advance from its mean place, in a model whose apex moves.
    pub(crate) apex_mm: Option<[f32; 2]>,
    /// Whether the lower lip meets the upper teeth, in a model whose lip can.
    pub(crate) teeth: bool,
}

// The gaps and the apex's ranges are our own round figures. With the built-in area law, a fricative's channel is
// about 0.15 cm².
const CLOSED_MM: f32 = 0.0;
const FRICATIVE_MM: f32 = 1.4;
const APPROXIMANT_MM: f32 = 4.0;
/// A gap of up to this is a consonant's, and is aimed at. A wider one is only a limit.
pub(crate) const WIDEST_CONSONANT_MM: f32 = 3.0;
/// Flesh gives a little at a closure, but the tongue does not pass through the palate.
pub(crate) const DEEPEST_PRESS_MM: f32 = -1.0;
/// The channel between the lower lip and the upper teeth in a fricative.
pub(crate) const LABIODENTAL_CM2: f32 = 0.15;
/// A bunched /r/ keeps its tip at least this far down.
pub(crate) const BUNCHED_TIP_MM: f32 = 9.0;
const DENTAL_MM: [f32; 2] = [3.5, 6.0];
const ALVEOLAR_MM: [f32; 2] = [-2.0, 4.0];
const POSTALVEOLAR_MM: [f32; 2] = [-6.0, -2.0];
const RETROFLEX_MM: [f32; 2] = [-9.0, -5.5];
/// Either /r/ also draws the tongue's root back.
const RHOTIC_ROOT: Gesture = Gesture::OPEN.with_gap(Place::Pharynx, 1.5 * APPROXIMANT_MM);

/// The gestures that have names. The prior has a mode for each.
pub(crate) const GESTURES: [(&str, Gesture); 20] = [
    ("open", Gesture::OPEN),
    ("bunched", RHOTIC_ROOT.with_gap(Place::Palate, 1.5 * APPROXIMANT_MM).with_apex([-9.0, -1.0])),
    ("retroflex", RHOTIC_ROOT.with_gap(Place::Tip, APPROXIMANT_MM).with_apex(RETROFLEX_MM)),
    // The model has no side channels, so the air that passes beside the tongue must pass over it.
    ("lateral", Gesture::tip(FRICATIVE_MM + 0.2, ALVEOLAR_MM)),
    ("bilabial_closure", Gesture::OPEN.with_gap(Place::Lips, CLOSED_MM)),
    ("bilabial_narrow", Gesture::OPEN.with_gap(Place::Lips, 2.5)),
    ("labiodental_narrow", Gesture { teeth: true, ..Gesture::OPEN.with_gap(Place::Lips, 2.0) }),
    ("dental_closure", Gesture::tip(CLOSED_MM, DENTAL_MM)),
    ("dental_narrow", Gesture::tip(FRICATIVE_MM, DENTAL_MM)),
    ("alveolar_closure", Gesture::tip(CLOSED_MM, ALVEOLAR_MM)),
    ("alveolar_narrow", Gesture::tip(FRICATIVE_MM, ALVEOLAR_MM)),
    ("postalveolar_narrow", Gesture::tip(FRICATIVE_MM + 0.2, POSTALVEOLAR_MM)),
    ("retroflex_closure", Gesture::tip(CLOSED_MM, RETROFLEX_MM)),
    ("retroflex_narrow", Gesture::tip(FRICATIVE_MM + 0.2, RETROFLEX_MM)),
    ("palatal_closure", Gesture::OPEN.with_gap(Place::Palate, CLOSED_MM)),
    ("palatal_narrow", Gesture::OPEN.with_gap(Place::Palate, 2.0)),
    ("velar_closure", Gesture::OPEN.with_gap(Place::Velum, CLOSED_MM)),
    ("velar_narrow", Gesture::OPEN.with_gap(Place::Velum, 2.0)),
    ("pharyngeal_narrow", Gesture::OPEN.with_gap(Place::Pharynx, 2.5)),
    ("labial_velar_closure", Gesture::OPEN.with_gap(Place::Lips, CLOSED_MM).with_gap(Place::Velum, CLOSED_MM)),
];
/// The two ways to say an English /r/, which sound alike.
const RHOTIC: [&str; 2] = ["bunched", "retroflex"];

impl Gesture {
    /// A vowel's: nothing is closed.
    pub const OPEN: Self = Self { gap_mm: [None; Place::ALL.len()], apex_mm: None, teeth: false };

    /// Also narrows a place to this gap, from -5 to 50 mm. Zero or less closes it.
    pub const fn with_gap(mut self, place: Place, gap_mm: f32) -> Self {
        self.gap_mm[place as usize] = if gap_mm.is_nan() { None } else { Some(gap_mm.clamp(-5.0, 50.0)) };
        self
    }

    const fn with_apex(self, range_mm: [f32; 2]) -> Self {
        Self { apex_mm: Some(range_mm), ..self }
    }

    const fn tip(gap_mm: f32, apex_mm: [f32; 2]) -> Self {
        Self::OPEN.with_gap(Place::Tip, gap_mm).with_apex(apex_mm)
    }

    /// The gesture with a name that `docs/inverting.md` lists: two for `rhotic`, and none for an unknown name.
    pub fn named(name: &str) -> impl Iterator<Item = Self> {
        let is_meant = move |known: &str| known == name || (name == "rhotic" && RHOTIC.contains(&known));
        GESTURES.iter().filter(move |(known, _)| is_meant(known)).map(|(_, gesture)| *gesture)
    }

    /// The gap that it asks for at a place, if it narrows that place.
    pub fn gap_mm(&self, place: Place) -> Option<f32> {
        self.gap_mm[place as usize]
    }

    /// The first place that it narrows as a consonant does, with the gap there.
    pub(crate) fn constriction(&self) -> Option<(Place, f32)> {
        Place::ALL
            .into_iter()
            .find_map(|place| Some((place, self.gap_mm(place).filter(|mm| *mm <= WIDEST_CONSONANT_MM)?)))
    }

    pub(crate) fn is_rhotic(&self) -> bool {
        self.apex_mm.is_some() && self.gap_mm(Place::Pharynx).is_some()
    }

    /// Whether a place must stay open. The back of the tongue cannot narrow one place and keep clear of the next.
    pub(crate) fn keeps_open(&self, place: Place) -> bool {
        let narrows = |place: Place| self.gap_mm(place).is_some_and(|mm| mm <= WIDEST_CONSONANT_MM);
        let neighbours: &[Place] = match place {
            Place::Lips | Place::Tip => &[],
            Place::Palate | Place::Pharynx => &[Place::Velum],
            Place::Velum => &[Place::Palate, Place::Pharynx],
        };
        !narrows(place) && !neighbours.iter().copied().any(narrows)
    }

    /// The index in [`GESTURES`] of the one most like it.
    pub(crate) fn mode(&self) -> usize {
        let traits = |gesture: &Self| {
            let apex_mm = gesture.apex_mm.map_or(1.0, |[back, front]| (back + front) / 2.0);
            let gaps = gesture.gap_mm.map(|mm| mm.map_or(6.0, |mm| mm.clamp(0.0, 6.0)));
            gaps.into_iter().chain([0.3 * apex_mm, f32::from(gesture.teeth)])
        };
        let distance =
            |mode: &usize| traits(self).zip(traits(&GESTURES[*mode].1)).map(|(a, b)| (a - b).abs()).sum::<f32>();
        (0..GESTURES.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
    }
}

impl Tract {
    /// How far the apex has advanced along the wall, measured forwards, if the model lets it.
    pub(crate) fn apex_advance_mm(&self) -> Option<Linear> {
        let apex = &self.model().lines[self.lines_in(Region::Alveolar, Region::Alveolar).end - 1];
        let advance_mm = Linear { mean: 0.0, ..apex.outer.as_ref()?.x_mm.clone() };
        // Below this, a gesture's range would lie far outside the prior.
        (self.model().prior.sd(&advance_mm) > 1.0).then_some(advance_mm)
    }
}
