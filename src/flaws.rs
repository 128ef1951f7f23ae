//! What can be wrong with the sound of speech.

/// A reason to trust an inversion less.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flaw {
    /// Noise or music under the voice.
    Noise,
    /// Echoes that blur one phone into the next.
    Reverberation,
    /// Peaks that were cut off.
    Clipping,
    /// A second voice at the same time.
    Talker,
    /// A sound unlike the training speech, such as whisper, falsetto or distortion.
    Unfamiliar,
}

impl Flaw {
    /// What a note says of speech that has it.
    pub(crate) fn complaint(self) -> &'static str {
        match self {
            Self::Noise => "has loud noise or music under it",
            Self::Reverberation => "is blurred by reverberation",
            Self::Clipping => "is clipped",
            Self::Talker => "has a second talker under it",
            Self::Unfamiliar => "sounds unlike the training speech, as whisper, falsetto and distortion do",
        }
    }
}

/// In the order of their values, each with its column in the detector's training tables.
pub(crate) const FLAWS: [(Flaw, &str); 5] = [
    (Flaw::Noise, "noise"),
    (Flaw::Reverberation, "reverberation"),
    (Flaw::Clipping, "clipping"),
    (Flaw::Talker, "talker"),
    (Flaw::Unfamiliar, "unfamiliar"),
];

/// How bad each flaw is in one frame. A disturbance is 0 at 25 dB below the voice, and 1 at the voice's own level.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Flaws([u8; FLAWS.len()]);

impl Flaws {
    pub fn new(sizes: [f32; FLAWS.len()]) -> Self {
        Self(sizes.map(|size| (255.0 * size + 0.5) as u8))
    }

    pub fn sizes(self) -> [f32; FLAWS.len()] {
        self.0.map(|size| f32::from(size) / 255.0)
    }

    pub fn size(self, flaw: Flaw) -> f32 {
        self.sizes()[flaw as usize]
    }

    /// The same, with one flaw known to be as bad as it can be.
    pub fn with(mut self, flaw: Flaw) -> Self {
        self.0[flaw as usize] = u8::MAX;
        self
    }
}
