//! Which instants a table has rows for.

use crate::Utterance;
use crate::analysis::STEP_RANGE_S;
use crate::error::{Result, ensure};
use crate::formats::textgrid::Interval;

/// One row's instant.
#[derive(Debug, Clone, Copy)]
pub(super) struct Row {
    /// On the recording's clock.
    pub time_s: f64,
    /// In frames from the first.
    position: f64,
    /// The phone's index and how far through it the row lies, for [`Rows::PerInterval`].
    pub(super) interval: Option<(u32, f32)>,
}

impl Row {
    /// The row of a token, which has no time.
    pub(super) fn of_token(token: usize) -> Self {
        Self { time_s: f64::NAN, position: token as f64, interval: None }
    }

    fn at(utterance: &Utterance, time_s: f64) -> Self {
        Self { time_s, position: utterance.tracks.position(time_s), interval: None }
    }

    /// The value at the row's frame, or a mix of those on either side.
    pub(super) fn mix<T>(&self, frames: usize, value: impl Fn(usize) -> T, between: impl Fn(T, T, f32) -> T) -> T {
        let before = ((self.position + 1e-6) as usize).min(frames - 1);
        let share = self.position - before as f64;
        if share < 1e-6 || before + 1 == frames {
            value(before)
        } else {
            between(value(before), value(before + 1), share as f32)
        }
    }

    /// The same for a number, which changes linearly between frames.
    pub(super) fn interpolate(&self, frames: usize, value: impl Fn(usize) -> f32) -> f32 {
        self.mix(frames, value, |before, after, share| before + share * (after - before))
    }
}

/// A way to choose rows. Only instants within the chosen speaker's turns are kept.
#[derive(Debug, Clone, Default)]
pub enum Rows {
    /// One for each frame or token.
    #[default]
    Frames,
    /// This many seconds apart.
    Every(f64),
    /// At these percentages of the way through each phone.
    PerInterval(Vec<f32>),
}

pub(super) fn each_frame(utterance: &Utterance) -> Vec<Row> {
    every(utterance, utterance.tracks.step_s)
}

fn every(utterance: &Utterance, step_s: f64) -> Vec<Row> {
    let tracks = &utterance.tracks;
    let count = ((tracks.time_s(tracks.frames.len().saturating_sub(1)) - tracks.start_s) / step_s + 1.0 + 1e-6)
        as usize
        * usize::from(!tracks.frames.is_empty());
    let times_s = (0..count).map(|row| tracks.start_s + row as f64 * step_s);
    times_s.filter(|time_s| utterance.is_own_turn(*time_s)).map(|time_s| Row::at(utterance, time_s)).collect()
}

impl Rows {
    /// The rows for one utterance.
    pub(super) fn select(&self, utterance: &Utterance) -> Result<Vec<Row>> {
        match self {
            Self::Frames => Ok(each_frame(utterance)),
            Self::Every(step_s) => {
                ensure!(STEP_RANGE_S.contains(step_s), "the step must be 0.001 to 0.1 seconds");
                Ok(every(utterance, *step_s))
            }
            Self::PerInterval(percentages) => {
                let phones = utterance.labels.as_ref().map_or(&[][..], |labels| &labels.phones);
                ensure!(
                    !phones.is_empty(),
                    "rows for each interval need a TextGrid with labelled phones"; "name their tier with {}", Tier
                );
                ensure!(
                    percentages.iter().all(|percent| (0.0..=100.0).contains(percent)),
                    "percentages lie from 0 to 100"
                );
                let heard = -1.0..utterance.tracks.frames.len() as f64;
                // Labels that name no speaker are shared among the voices that were found.
                let is_own = |phone: &Interval| utterance.has_named_turns() || utterance.is_own_turn(phone.middle_s());
                let rows = phones.iter().zip(0..).filter(|(phone, _)| is_own(phone)).flat_map(|(phone, index)| {
                    percentages.iter().map(move |&percent| {
                        let time_s = phone.start_s + f64::from(percent) / 100.0 * (phone.end_s - phone.start_s);
                        Row { interval: Some((index, percent)), ..Row::at(utterance, time_s) }
                    })
                });
                Ok(rows.filter(|row| heard.contains(&row.position)).collect())
            }
        }
    }
}
