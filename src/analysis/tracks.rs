//! What the analysis measures.

use std::ops::Range;

use half::f16;

use super::{MEL_BANDS, MelFrame, SILENCE_DB};
use crate::acoustics::FORMANTS;
use crate::encoder::Hidden;
use crate::flaws::Flaws;
use crate::tuning::TUNED;

/// An unvoiced frame shows the tract's resonances if it is this loud: a whisper, an /h/, a creak.
const AUDIBLE_DB: f32 = 28.0;

/// One frame's measurements. An unknown value is NaN.
#[derive(Debug, Clone, Copy)]
pub struct Frame {
    /// The mean square from 80 Hz to 7.4 kHz, in decibels of full scale.
    pub level_db: f32,
    /// The same from 450 Hz to 3 kHz, where an open tract is loud and a closed one is not.
    pub resonance_db: f32,
    /// The same above 3.5 kHz, where sibilants are loud.
    pub hiss_db: f32,
    /// The pitch of a voiced frame.
    pub f0_hz: f32,
    /// F1 to F4.
    pub formant_hz: [f32; FORMANTS],
    /// B1 to B4.
    pub bandwidth_hz: [f32; FORMANTS],
    /// The standard deviation of each formant's measurement, as a share of its frequency.
    pub formant_sd: [f32; FORMANTS],
}

impl Default for Frame {
    fn default() -> Self {
        let (unknown, unknowns) = (f32::NAN, [f32::NAN; FORMANTS]);
        Self {
            level_db: unknown,
            resonance_db: unknown,
            hiss_db: unknown,
            f0_hz: unknown,
            formant_hz: unknowns,
            bandwidth_hz: unknowns,
            formant_sd: unknowns,
        }
    }
}

impl Frame {
    /// Whether the vocal folds vibrate.
    pub fn voiced(&self) -> bool {
        self.f0_hz > 0.0
    }

    /// Whether any formant is known.
    pub fn has_formants(&self) -> bool {
        self.formant_hz.iter().any(|formant_hz| *formant_hz > 0.0)
    }

    /// The frame `share` of the way to `other`. A value that only one of them has is the nearer one's.
    pub(crate) fn towards(&self, other: &Self, share: f32) -> Self {
        let mix = |a: f32, b: f32| match a + share * (b - a) {
            mixed if mixed.is_finite() => mixed,
            _ if share <= 0.5 => a,
            _ => b,
        };
        let mix_each =
            |a: [f32; FORMANTS], b: [f32; FORMANTS]| std::array::from_fn(|formant| mix(a[formant], b[formant]));
        Self {
            level_db: mix(self.level_db, other.level_db),
            resonance_db: mix(self.resonance_db, other.resonance_db),
            hiss_db: mix(self.hiss_db, other.hiss_db),
            f0_hz: mix(self.f0_hz, other.f0_hz),
            formant_hz: mix_each(self.formant_hz, other.formant_hz),
            bandwidth_hz: mix_each(self.bandwidth_hz, other.bandwidth_hz),
            formant_sd: mix_each(self.formant_sd, other.formant_sd),
        }
    }

    /// How far the glottis stands open, from 0 in plain voice to 1 without voice. A voice that hisses needs more air.
    pub(crate) fn glottal_opening(&self, is_voiced: bool) -> f32 {
        let hissing = (self.hiss_db - self.resonance_db - TUNED.breathy_hiss_db) / TUNED.breathy_range_db;
        if !is_voiced {
            1.0
        } else if hissing.is_nan() {
            0.0
        } else {
            hissing.clamp(0.0, 1.0)
        }
    }

    /// Forgets the pitch and the formants.
    pub(crate) fn mute(&mut self) {
        *self =
            Self { level_db: self.level_db, resonance_db: self.resonance_db, hiss_db: self.hiss_db, ..Self::default() };
    }

    /// Whether the whole tract is excited, so that the frame's poles can be its formants.
    pub(super) fn is_resonant(&self, speech_level_db: f32) -> bool {
        self.voiced() || (self.resonance_db > speech_level_db - AUDIBLE_DB && self.resonance_db > self.hiss_db)
    }
}

/// Tells which of these frames are voiced. A table without pitch says nothing of voicing but that its rows have formants.
pub(crate) fn voicing(frames: &[Frame]) -> impl Fn(&Frame) -> bool + use<> {
    let has_pitch = frames.iter().any(Frame::voiced);
    move |frame| frame.voiced() || (!has_pitch && frame.hiss_db.is_nan() && frame.has_formants())
}

/// The level of the loud vowels. Frames count by their amplitude, so that neither long silences nor a click move it.
pub(crate) fn loud_level_db(levels_db: impl Iterator<Item = f32>) -> f32 {
    let mut levels: Vec<f32> = levels_db.filter(|level| level.is_finite()).collect();
    levels.sort_unstable_by(f32::total_cmp);
    let amplitude = |level_db: &f32| f64::from((level_db * (std::f32::consts::LN_10 / 20.0)).exp());
    let mut above = 0.3 * levels.iter().map(amplitude).sum::<f64>();
    let reached = levels.iter().rev().find(|level_db| {
        above -= amplitude(level_db);
        above <= 0.0
    });
    reached.copied().unwrap_or(SILENCE_DB)
}

/// Evenly spaced frames. Those of one speaker among several leave out the others' turns.
#[derive(Debug, Clone, Default)]
pub struct Tracks {
    /// The time of the first frame.
    pub(crate) start_s: f64,
    /// The time between frames.
    pub(crate) step_s: f64,
    /// The frames.
    pub frames: Vec<Frame>,
    /// One for each frame, or none.
    pub(crate) spectrum: Vec<MelFrame>,
    /// The encoder's features for each frame, or none.
    pub(crate) hidden: Vec<Hidden>,
    /// The samples from the first frame's centre on, if they were asked for.
    pub(crate) waveform: Vec<f32>,
    /// Whether each frame is speech.
    pub(crate) speech: Vec<bool>,
    /// One for each frame, or none.
    pub(crate) flaws: Vec<Flaws>,
    /// Each frame that follows a stretch which was left out, and how many frames have been left out in all by then.
    pub(crate) splices: Vec<(usize, usize)>,
}

impl Tracks {
    /// The centre of a frame's window.
    pub fn time_s(&self, frame: usize) -> f64 {
        let splices = &self.splices[..self.splices.partition_point(|(first, _)| *first <= frame)];
        self.start_s + (frame + splices.last().map_or(0, |(_, skipped)| *skipped)) as f64 * self.step_s
    }

    /// One step past the last frame.
    pub(crate) fn end_s(&self) -> f64 {
        self.time_s(self.frames.len())
    }

    /// Whether they were measured in sound, and not read from a table.
    pub(crate) fn has_sound(&self) -> bool {
        !self.flaws.is_empty()
    }

    /// The inverse of [`Tracks::time_s`], in frames and their fractions. A time that was left out lies at its splice.
    pub(crate) fn position(&self, time_s: f64) -> f64 {
        let steps = (time_s - self.start_s) / self.step_s;
        let passed = self.splices.partition_point(|(first, skipped)| (first + skipped) as f64 <= steps + 1e-6);
        let skipped = self.splices[..passed].last().map_or(0, |(_, skipped)| *skipped);
        (steps - skipped as f64).min(self.splices.get(passed).map_or(f64::INFINITY, |(first, _)| *first as f64))
    }

    /// Whether a frame is speech or a stop's closure within it, not a pause or another sound.
    pub fn is_speech(&self, frame: usize) -> bool {
        self.speech.get(frame) == Some(&true)
    }

    /// Frames of which nothing is known.
    pub(super) fn unheard(count: usize) -> Self {
        let (frames, spectrum) = (vec![Frame::default(); count], vec![[f16::ZERO; MEL_BANDS]; count]);
        Self { frames, spectrum, speech: vec![false; count], flaws: vec![Flaws::default(); count], ..Self::default() }
    }

    /// Appends some frames of other tracks, without their samples.
    pub(super) fn extend(&mut self, other: &Self, frames: Range<usize>) {
        self.frames.extend_from_slice(&other.frames[frames.clone()]);
        self.speech.extend_from_slice(&other.speech[frames.clone()]);
        self.spectrum.extend_from_slice(other.spectrum.get(frames.clone()).unwrap_or_default());
        self.hidden.extend_from_slice(other.hidden.get(frames.clone()).unwrap_or_default());
        self.flaws.extend_from_slice(other.flaws.get(frames).unwrap_or_default());
    }

    /// The samples from a frame's centre to the next one's, if they were kept.
    fn samples(&self, frames: Range<usize>) -> Range<usize> {
        let at = |frame: usize| (frame * super::hop(self.step_s)).min(self.waveform.len());
        at(frames.start)..at(frames.end)
    }

    /// Only some runs of the frames, which keep their times. These tracks must have no splice themselves.
    pub(crate) fn spliced(&self, kept: &[Range<usize>]) -> Self {
        let mut tracks = Self { start_s: self.start_s, step_s: self.step_s, ..Self::default() };
        for frames in kept {
            tracks.splices.push((tracks.frames.len(), frames.start - tracks.frames.len()));
            tracks.waveform.extend_from_slice(&self.waveform[self.samples(frames.clone())]);
            tracks.extend(self, frames.clone());
        }
        tracks
    }

    /// Forgets all that was heard in a frame.
    pub(crate) fn forget(&mut self, frame: usize) {
        (self.frames[frame], self.speech[frame]) = (Frame::default(), false);
        let samples = self.samples(frame..frame + 1);
        self.waveform[samples].fill(0.0);
    }
}
