//! Which frames are speech, with the closures of its stops.

use std::ops::Range;

use super::{Frame, SILENCE_DB, loud_level_db};
use crate::statistics::quantile;
use crate::trellis::cheaper_of_two;
use crate::tuning::TUNED;

/// A gap's level is compared with the sound this far on either side.
const BESIDE_S: f64 = 0.15;

/// The runs of frames that are marked.
pub(crate) fn runs(marks: &[bool]) -> impl Iterator<Item = Range<usize>> {
    let all = marks.chunk_by(|a, b| a == b).scan(0, |end, run| {
        *end += run.len();
        Some((run[0], *end - run.len()..*end))
    });
    all.filter_map(|(is_marked, run)| is_marked.then_some(run))
}

/// From the detector's log odds for frames that are 10 ms apart.
pub(super) fn detected(log_odds: impl Iterator<Item = f32>) -> Vec<bool> {
    cheaper_of_two(log_odds.map(|odds| (-(odds + TUNED.speech_bias).clamp(-6.0, 6.0), TUNED.speech_change)))
}

/// Where every sound is taken for speech: the frames that are voiced, or loud against the rest.
pub(crate) fn audible(frames: &[Frame]) -> Vec<bool> {
    let speech_db = loud_level_db(frames.iter().map(|frame| frame.level_db));
    // Digital silence says nothing about the noise in the rest.
    let heard = frames.iter().map(|frame| frame.level_db).filter(|level_db| *level_db > speech_db - 90.0);
    let noise_db = quantile(heard, 0.05).unwrap_or(speech_db).min(speech_db - 15.0);
    let threshold_db = (speech_db - TUNED.speech_range_db).max(noise_db + TUNED.above_noise_db).max(SILENCE_DB + 20.0);
    let is_audible = |frame: &Frame| {
        frame.voiced() || frame.level_db > threshold_db || (frame.level_db.is_nan() && frame.has_formants())
    };
    frames.iter().map(is_audible).collect()
}

/// Fills each gap that is as short as a stop's closure, and quieter than the speech beside it.
pub(crate) fn with_closures(mut speech: Vec<bool>, frames: &[Frame], step_s: f64) -> Vec<bool> {
    let (spoken, beside) = (runs(&speech).collect::<Vec<_>>(), (BESIDE_S / step_s).ceil() as usize);
    let loudest_db = |range: Range<usize>| frames[range].iter().map(|frame| frame.level_db).fold(f32::MIN, f32::max);
    for gap in spoken.windows(2).map(|pair| pair[0].end..pair[1].start) {
        let around_db = loudest_db(gap.start.saturating_sub(beside)..gap.start)
            .max(loudest_db(gap.end..(gap.end + beside).min(frames.len())));
        if gap.len() as f64 * step_s <= TUNED.longest_closure_s && loudest_db(gap.clone()) <= around_db {
            speech[gap].fill(true);
        }
    }
    speech
}
