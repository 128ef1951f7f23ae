//! All that an inversion takes from a recording as a whole, and from each of its passages.

use std::ops::Range;

use half::f16;

use super::{Activity, VoiceSample};
use crate::analysis::{Bands, MelFrame, Tracks, loud_level_db, mean_spectrum, passages};
use crate::encoder::Features;
use crate::statistics::{column_means, quantile};
use crate::tuning::TUNED;
use crate::{Result, Utterance};

/// How loud some speech is, in decibels of full scale.
#[derive(Debug, Clone, Copy)]
pub struct Levels {
    /// The loud vowels.
    pub speech_db: f32,
    /// The same in the band of the formants, from 450 Hz to 3 kHz.
    pub resonance_db: f32,
    /// The noise between the sounds.
    pub noise_db: f32,
}

/// A stretch with one gain and one microphone.
#[derive(Debug, Clone)]
pub(crate) struct Passage {
    pub frames: Range<usize>,
    pub levels: Levels,
    /// The mean openness of the frames with formants, which the resting posture stands for.
    pub vowel_db: f32,
    /// Over the same frames; none without audio or vowels.
    pub mean_spectrum: Option<Bands>,
    /// The mean of the encoder's features over the speech, if it ran.
    pub mean_hidden: Option<Box<Features>>,
    /// About how many unrelated vowels those means have.
    pub vowels: f32,
    /// The spectrum of its quietest moments.
    silence: MelFrame,
}

impl Passage {
    /// With its levels alone.
    fn new(tracks: &Tracks, frames: Range<usize>) -> Self {
        let spoken = || frames.clone().filter(|frame| tracks.speech[*frame]).map(|frame| &tracks.frames[frame]);
        let speech_db = loud_level_db(spoken().map(|frame| frame.level_db));
        let resonance_db = loud_level_db(spoken().map(|frame| frame.resonance_db));
        let (levels, silence) = (Levels { speech_db, resonance_db, noise_db: speech_db }, [f16::ZERO; _]);
        Self { frames, levels, vowel_db: f32::NAN, mean_spectrum: None, mean_hidden: None, vowels: 1.0, silence }
    }

    /// Measures the rest. `own_vowels` has each frame's weight.
    fn listen(&mut self, tracks: &Tracks, activity: &Activity, own_vowels: &[f32]) {
        let (frames, weights) = (&tracks.frames[self.frames.clone()], &own_vowels[self.frames.clone()]);
        let spectrum = tracks.spectrum.get(self.frames.clone()).unwrap_or_default();
        let openness_db = activity.openness_db[self.frames.clone()].iter().zip(weights);
        self.vowel_db = column_means(openness_db.map(|(db, weight)| ([*db], *weight)))[0];
        self.mean_spectrum = mean_spectrum(spectrum, weights);
        let spoken = self.frames.clone().filter(|frame| tracks.speech[*frame]);
        let mean_hidden = column_means(spoken.filter_map(|frame| Some((tracks.hidden.get(frame)?.features(), 1.0))));
        self.mean_hidden = mean_hidden[0].is_finite().then(|| mean_hidden.into());
        self.vowels = VoiceSample::of_speech(frames, weights).independent_vowels();

        // Digital silence says nothing about the noise in the rest, and nor does a distant pause.
        let near = frames.iter().zip(&activity.speaking[self.frames.clone()]);
        let audible_db = near.map(|(frame, speaking)| {
            Some(frame.level_db).filter(|db| *speaking > 0.0 && *db > self.levels.speech_db - 90.0).unwrap_or(f32::NAN)
        });
        let noise_db = quantile(audible_db.clone(), 0.05).unwrap_or(self.levels.speech_db);
        let quietest: Vec<f32> = audible_db.map(|level_db| f32::from(level_db <= noise_db)).collect();
        self.silence = mean_spectrum(spectrum, &quietest).map_or(self.silence, |bands| bands.map(f16::from_f32));
        self.levels.noise_db = noise_db;
    }

    /// What a predictor should hear in one of its frames: silence in place of a beep, or of another speaker's turn.
    pub fn heard<'a>(&'a self, tracks: &'a Tracks, frame: usize) -> &'a MelFrame {
        let Levels { speech_db, noise_db, .. } = self.levels;
        let is_faint =
            tracks.frames[frame].level_db < (speech_db - TUNED.faint_db).max(noise_db + TUNED.above_noise_db);
        if tracks.speech[frame] || is_faint { &tracks.spectrum[frame] } else { &self.silence }
    }
}

/// A recording's loudness, noise, mean spectrum and voice, from its speech alone. Nothing else about one stretch of
/// it affects another.
#[derive(Debug, Clone)]
pub struct Statistics {
    /// The speech's and the noise's, in the passage that has the most speech. [`Statistics::levels_at`] follows the gain.
    pub levels: Levels,
    /// What the recording says about its speaker.
    pub voice: VoiceSample,
    /// They hold every frame, in order.
    pub(crate) passages: Vec<Passage>,
    /// Each frame, as judged against its passage's levels.
    pub(crate) activity: Activity,
}

impl Statistics {
    /// Measures an utterance. It is an error to have no speech.
    pub fn of(utterance: &Utterance) -> Result<Self> {
        utterance.require_speech()?;
        let tracks = &utterance.tracks;
        let all = passages(&tracks.frames, &tracks.speech, &tracks.spectrum, tracks.step_s);
        let mut passages: Vec<Passage> = all.into_iter().map(|frames| Passage::new(tracks, frames)).collect();
        let activity = Activity::new(tracks, &passages);
        let own_vowels = activity.own_vowels(tracks);
        passages.iter_mut().for_each(|passage| passage.listen(tracks, &activity, &own_vowels));
        let spoken = |passage: &&Passage| passage.frames.clone().filter(|frame| tracks.speech[*frame]).count();
        let levels = passages.iter().max_by_key(spoken).expect("there are frames").levels;
        Ok(Self { levels, voice: VoiceSample::of_speech(&tracks.frames, &own_vowels), passages, activity })
    }

    /// The levels that hold at a frame.
    pub fn levels_at(&self, frame: usize) -> Levels {
        self.passages[self.passage_index(frame)].levels
    }

    pub(crate) fn passage_index(&self, frame: usize) -> usize {
        self.passages.partition_point(|passage| passage.frames.end <= frame).min(self.passages.len() - 1)
    }
}
