//! Passages: stretches of a recording within which the gain, the microphone and the kind of voice stay the same.
//!
//! The speech is cut into beats of about a syllable or two, each with its level, the broad shape of its spectrum and
//! its pitch.
//! Dynamic programming then finds the partition whose beats lie nearest to their passages' means, at a price for each
//! cut.

use std::ops::Range;

use nalgebra::SVector;

use super::speech::runs;
use super::{Frame, MEL_BANDS, MelFrame, loud_level_db, widen};
use crate::statistics::median;
use crate::tuning::TUNED;

/// Long enough to hold a vowel.
const BEAT_S: f64 = 0.4;
/// A beat's spectrum is that of its frames within this of the loudest.
const VOWEL_RANGE_DB: f32 = 8.0;
/// In nepers, 52 dB. Bands further below the strongest hold only the room's noise.
const DEEPEST_BAND: f32 = 12.0;
/// How far a beat's level in decibels, its first cepstral terms and its log pitch vary within one recording of the
/// training speech. The last is widened, since creak halves the pitch.
const SPREADS: [f32; 7] = [5.5, 0.55, 0.4, 0.4, 0.24, 0.21, 0.25];
const PITCH: usize = SPREADS.len() - 1;
/// A change is likelier in a pause, so a cut costs this much more where there is none.
const UNBROKEN_PRICE: f64 = 1.3;
/// Some three minutes. This keeps the search linear, and lets the statistics follow a slow drift.
const MOST_BEATS: usize = 400;
/// Less speech than this has no level or spectrum of its own.
const FEWEST_BEATS: f64 = 1.5;
/// A change of gain inside a beat is sought if it is larger than this, and lies where the level passes the quieter
/// passage's by half as much.
const STEP_DB: f32 = 12.0;

type Colour = SVector<f64, { SPREADS.len() }>;

/// The speech in beats, which meet at quiet frames.
pub(crate) fn beats(frames: &[Frame], speech: &[bool], step_s: f64) -> Vec<Range<usize>> {
    let mut beats = Vec::new();
    for run in runs(speech) {
        let count = ((run.len() as f64 * step_s / BEAT_S) as usize).clamp(1, run.len());
        let (mut start, slack) = (run.start, run.len() / count / 3);
        for middle in (1..count).map(|beat| run.start + beat * run.len() / count) {
            let quietest =
                (middle - slack..=middle + slack).min_by(|a, b| frames[*a].level_db.total_cmp(&frames[*b].level_db));
            let cut = quietest.unwrap_or(middle);
            beats.push(std::mem::replace(&mut start, cut)..cut);
        }
        beats.push(start..run.end);
    }
    beats
}

/// A beat's level, cepstrum and pitch, in units of their spread. What was not measured is NaN.
fn colour(beat: Range<usize>, frames: &[Frame], spectrum: &[MelFrame], cosines: &[[f32; MEL_BANDS]]) -> Colour {
    let loudest_db = frames[beat.clone()].iter().map(|frame| frame.level_db).fold(f32::NAN, f32::max);
    let f0_hz = median(frames[beat.clone()].iter().map(|frame| frame.f0_hz)).unwrap_or(f32::NAN);
    let (mut sums, mut count) = ([0.0; MEL_BANDS], 1e-9);
    for frame in beat.filter(|frame| *frame < spectrum.len() && frames[*frame].level_db > loudest_db - VOWEL_RANGE_DB) {
        sums.iter_mut().zip(widen(&spectrum[frame])).for_each(|(sum, band)| *sum += band);
        count += 1.0;
    }
    let floor = sums.iter().copied().fold(f32::MIN, f32::max) / count - DEEPEST_BAND;
    Colour::from_fn(|term, _| {
        let cepstrum = || sums.iter().zip(&cosines[term]).map(|(sum, cosine)| (sum / count).max(floor) * cosine).sum();
        let value: f32 = match term {
            0 => loudest_db,
            PITCH => f0_hz.ln(),
            _ => cepstrum(),
        };
        f64::from(value / SPREADS[term])
    })
}

/// The beats at which a new passage starts.
fn cuts(colours: &[Colour], weights: &[f64], follows_pause: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut totals = vec![(Colour::zeros(), 0.0)];
    for (index, (colour, weight)) in colours.iter().zip(weights).enumerate() {
        totals.push((totals[index].0 + (colour - colours[0]) * *weight, totals[index].1 + weight));
    }
    // For each number of beats: the least cost of passages that hold them, and where the last starts.
    let mut best = vec![(0.0, 0usize)];
    for end in 1..=colours.len() {
        let options = (end.saturating_sub(MOST_BEATS)..end).map(|start| {
            let (sum, weight) = (totals[end].0 - totals[start].0, totals[end].1 - totals[start].1);
            let price = if weight < FEWEST_BEATS {
                1e6
            } else if follows_pause(start) {
                TUNED.passage_price
            } else {
                TUNED.passage_price * UNBROKEN_PRICE
            };
            (best[start].0 + price - sum.norm_squared() / weight, start)
        });
        best.push(options.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default());
    }
    let starts = std::iter::successors(Some(best[colours.len()].1), |start| Some(best[*start].1));
    let mut starts: Vec<usize> = starts.take_while(|start| *start > 0).collect();
    starts.reverse();
    starts
}

/// Divides all the frames into passages. `spectrum` may be empty.
pub(crate) fn passages(frames: &[Frame], speech: &[bool], spectrum: &[MelFrame], step_s: f64) -> Vec<Range<usize>> {
    let cosines: [[f32; MEL_BANDS]; SPREADS.len()] = std::array::from_fn(|term| {
        let angle = |band: usize| std::f32::consts::PI * (band as f32 + 0.5) / MEL_BANDS as f32;
        std::array::from_fn(|band| (term as f32 * angle(band)).cos() / MEL_BANDS as f32)
    });
    let beats = beats(frames, speech, step_s);
    let mut colours: Vec<Colour> = beats.iter().map(|beat| colour(beat.clone(), frames, spectrum, &cosines)).collect();
    for term in 0..SPREADS.len() {
        let mut last = colours.iter().map(|colour| colour[term]).find(|value| value.is_finite()).unwrap_or(0.0);
        for colour in &mut colours {
            last = if colour[term].is_finite() { colour[term] } else { last };
            colour[term] = last;
        }
    }
    // A click says little, and nor does a held vowel's every new beat.
    let weight = |(index, beat): (usize, &Range<usize>)| {
        let novelty = index.checked_sub(1).map_or(1.0, |before| (colours[index] - colours[before]).norm_squared());
        (1.5 * beat.len() as f64 * step_s / BEAT_S).min(1.0) * novelty.clamp(0.1, 1.0)
    };
    let starts = cuts(&colours, &beats.iter().enumerate().map(weight).collect::<Vec<_>>(), |beat| {
        beat == 0 || beats[beat - 1].end < beats[beat].start
    });

    let level_db =
        |beats: &[Range<usize>]| loud_level_db(beats.iter().cloned().flatten().map(|frame| frames[frame].level_db));
    let bounds: Vec<usize> = [0].into_iter().chain(starts).chain([beats.len()]).collect();
    let edges = bounds.windows(3).map(|bounds| {
        let (before, after) = (&beats[bounds[1] - 1], &beats[bounds[1]]);
        let (before_db, after_db) = (level_db(&beats[bounds[0]..bounds[1]]), level_db(&beats[bounds[1]..bounds[2]]));
        let is_loud = |frame: &usize| frames[*frame].level_db > before_db.min(after_db) + STEP_DB / 2.0;
        let within = match before_db - after_db {
            fall_db if fall_db > STEP_DB => before.clone().rfind(is_loud).map(|frame| frame + 1),
            fall_db if fall_db < -STEP_DB => after.clone().find(is_loud),
            _ => None,
        };
        within.filter(|_| before.end == after.start).unwrap_or((before.end + after.start) / 2)
    });
    let edges: Vec<usize> = [0].into_iter().chain(edges).chain([frames.len()]).collect();
    edges.windows(2).map(|pair| pair[0]..pair[1]).filter(|passage| !passage.is_empty()).collect()
}
