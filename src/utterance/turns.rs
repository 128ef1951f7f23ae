//! One speaker's share of a recording.

use super::Utterance;
use crate::spans::{Spans, Turns};

/// A turn keeps this much of the time on either side, in which the mouth comes to rest. Twice this is more than any
/// stage hears, so nothing reaches across a splice.
const MARGIN_S: f64 = 0.4;

impl Utterance {
    /// The speaker's name, if this is one among several.
    pub fn speaker(&self) -> Option<&str> {
        self.speaker.as_deref()
    }

    /// Whether the speaker has the floor.
    pub(crate) fn is_own_turn(&self, time_s: f64) -> bool {
        self.turns.as_ref().is_none_or(|turns| turns.own.contains(time_s + 1e-9))
    }

    /// Whether labels say who speaks when.
    pub(crate) fn has_named_turns(&self) -> bool {
        self.labels.as_ref().is_some_and(|labels| labels.turns.is_some())
    }

    /// Forgets the frames outside the speaker's turns, and tells whether any is left.
    pub(super) fn forget_others(&mut self) -> bool {
        let frames = 0..self.tracks.frames.len();
        let others: Vec<usize> = frames.clone().filter(|frame| !self.is_own_turn(self.tracks.time_s(*frame))).collect();
        others.iter().for_each(|frame| self.tracks.forget(*frame));
        others.len() < frames.len()
    }

    /// Only the frames in and around some turns, so that many speakers take no more time or memory than one.
    pub(crate) fn excerpt(&self, speaker: String, turns: Turns) -> Self {
        let (tracks, all_time) = (&self.tracks, f64::NEG_INFINITY..f64::INFINITY);
        let frame = |time_s: f64| tracks.position(time_s).round().clamp(0.0, tracks.frames.len() as f64);
        let around = Spans::new(
            turns.own.within(all_time.clone()).map(|turn| frame(turn.start - MARGIN_S)..frame(turn.end + MARGIN_S)),
        );
        let kept: Vec<_> = around
            .within(all_time)
            .map(|frames| frames.start as usize..frames.end as usize)
            .filter(|frames| !frames.is_empty())
            .collect();
        let sensors_mm = self
            .sensors_mm
            .as_ref()
            .map(|all| kept.iter().flat_map(|frames| all[frames.clone()].iter().copied()).collect());
        let (labels, notes) = (self.labels.clone(), self.notes.clone());
        let mut excerpt = Self {
            tracks: tracks.spliced(&kept),
            labels,
            sensors_mm,
            notes,
            predictions: self.predictions.clone(),
            turns: Some(turns),
            speaker: Some(speaker),
            alphabet: self.alphabet,
            sensor_step_s: self.sensor_step_s,
        };
        excerpt.forget_others();
        excerpt
    }

    /// The turns of a table that has rows only where its speaker talks.
    pub(crate) fn turns_with_rows(&self) -> Turns {
        let frames = &self.tracks.frames;
        let has_row: Vec<bool> =
            (0..frames.len()).map(|frame| frames[frame].level_db.is_finite() || self.tracks.speech[frame]).collect();
        let edge_s = |frame: usize| self.tracks.time_s(frame) - self.tracks.step_s / 2.0;
        let spans = crate::analysis::speech::runs(&has_row).map(|run| edge_s(run.start)..edge_s(run.end));
        Turns { own: Spans::new(spans), others: Spans::default() }
    }
}
