//! Tells clearly different voices apart.
//!
//! Pitch proposes a division of the beats, and the upper formants must confirm it. A speaker can shout or whisper,
//! but cannot much change the length of their tract, which F3 and F4 follow.

use std::ops::Range;

use crate::analysis::{Tracks, beats};
use crate::spans::Spans;
use crate::statistics::median;
use crate::trellis::cheaper_of_two;
use crate::tuning::TUNED;

/// The pitches at which a division is tried.
const DIVIDING_HZ: [f32; 5] = [140.0, 165.0, 195.0, 235.0, 290.0];
/// Above this a voice is falsetto or a shriek, and its harmonics lie too far apart to show a tract's length.
const HIGHEST_VOICE_HZ: f32 = 370.0;
/// How far a beat's log pitch, F3 and F4 vary in one voice of the training speech.
const SPREADS: [f32; 3] = [0.17, 0.08, 0.07];
/// A beat needs this many voiced frames for its pitch and formants to count.
const FEWEST_FRAMES: usize = 5;
/// A change of speaker costs this much less in a pause at least this long.
const PAUSE: (f32, f64) = (0.35, 0.1);

/// A mouth is back at rest this soon after its turn, while the next speaker's prepares for longer. Our own choice.
const RELEASE_S: f64 = 0.3;

/// The median log pitch, F3 and F4; NaN where they are unknown.
type Timbre = [f32; SPREADS.len()];

struct Beat {
    frames: Range<usize>,
    timbre: Timbre,
}

fn timbre(beats: &[&Beat]) -> Timbre {
    std::array::from_fn(|index| median(beats.iter().map(|beat| beat.timbre[index])).unwrap_or(f32::NAN))
}

/// The beats that lie nearer to the first of two voices, and the others, by the first `measures` of their timbre.
fn assign<'a>(beats: &[&'a Beat], voices: [Timbre; 2], measures: usize, step_s: f64) -> [Vec<&'a Beat>; 2] {
    let steps = beats.iter().enumerate().map(|(index, beat)| {
        let excess = |measure: usize| {
            // A pitch that is an octave out must not outweigh its neighbours.
            let [low, high] = voices
                .map(|voice| (((beat.timbre[measure] - voice[measure]) / SPREADS[measure]).powi(2) / 4.0).ln_1p());
            Some(2.5 * (high - low)).filter(|excess| excess.is_finite())
        };
        let pause_s = beat.frames.start.saturating_sub(beats[index.saturating_sub(1)].frames.end) as f64 * step_s;
        (
            (0..measures).filter_map(excess).sum(),
            TUNED.voice_change_nats * if pause_s > PAUSE.1 { PAUSE.0 } else { 1.0 },
        )
    });
    let is_high = cheaper_of_two(steps);
    [false, true]
        .map(|high| beats.iter().zip(&is_high).filter(|(_, own)| **own == high).map(|(beat, _)| *beat).collect())
}

/// By how many standard errors the higher voice's tract is shorter than any change of manner could make it seem.
fn clearness([low, high]: &[Vec<&Beat>; 2]) -> Option<f32> {
    let (from, to) = (timbre(low), timbre(high));
    let counts = [low, high].map(|beats| beats.iter().filter(|beat| beat.timbre[0].is_finite()).count() as f32);
    let rises: Vec<f32> =
        (1..SPREADS.len()).map(|formant| to[formant] - from[formant]).filter(|rise| rise.is_finite()).collect();
    let error = SPREADS[1] * ((1.0 / counts[0] + 1.0 / counts[1]) / rises.len() as f32).sqrt();
    let clearness = (rises.iter().sum::<f32>() / rises.len() as f32 - TUNED.voice_size_gap) / error;
    let is_apart = to[0] - from[0] > TUNED.voice_pitch_gap && to[0] < HIGHEST_VOICE_HZ.ln();
    (is_apart && counts[0].min(counts[1]) >= TUNED.fewest_voice_beats && clearness > TUNED.voice_clearness)
        .then_some(clearness)
}

/// Divides some beats for as long as the halves are clearly different voices.
fn divide(beats: Vec<&Beat>, step_s: f64) -> Vec<Vec<&Beat>> {
    let refined = |halves: [Vec<&Beat>; 2], measures| {
        assign(&beats, halves.each_ref().map(|half| timbre(half)), measures, step_s)
    };
    let proposals = DIVIDING_HZ.into_iter().filter_map(|dividing_hz| {
        let pitched = beats.iter().copied().filter(|beat| beat.timbre[0].is_finite());
        let halves: [Vec<&Beat>; 2] = pitched.partition(|beat| beat.timbre[0] < dividing_hz.ln()).into();
        let halves = halves.iter().all(|half| !half.is_empty()).then(|| refined(refined(halves, 1), 1))?;
        Some((clearness(&halves)?, halves))
    });
    let clearest = proposals.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, halves)| refined(halves, SPREADS.len()));
    match clearest.filter(|halves| clearness(halves).is_some()) {
        Some(halves) => halves.into_iter().flat_map(|half| divide(half, step_s)).collect(),
        None => vec![beats],
    }
}

/// Each voice's turns, in the order in which they first speak. Together they cover all time.
pub(crate) fn voices(tracks: &Tracks) -> Vec<Spans> {
    let beat = |frames: Range<usize>| {
        let voiced: Vec<_> = tracks.frames[frames.clone()].iter().filter(|frame| frame.voiced()).collect();
        let logs = |index: usize| {
            voiced.iter().map(move |frame| [frame.f0_hz, frame.formant_hz[2], frame.formant_hz[3]][index])
        };
        let known = |index| median(logs(index)).filter(|_| voiced.len() >= FEWEST_FRAMES).map_or(f32::NAN, f32::ln);
        Beat { frames, timbre: std::array::from_fn(known) }
    };
    let all: Vec<Beat> = beats(&tracks.frames, &tracks.speech, tracks.step_s).into_iter().map(beat).collect();
    let mut voices = divide(all.iter().collect(), tracks.step_s);
    voices.sort_by_key(|beats| beats.first().map(|beat| beat.frames.start));
    // A turn starts in the first half of the pause before it, between two frames.
    let start_s = |index: usize| match (index.checked_sub(1), all.get(index)) {
        (None, _) => f64::NEG_INFINITY,
        (_, None) => f64::INFINITY,
        (Some(before), Some(beat)) => {
            let end = all[before].frames.end;
            let release = ((beat.frames.start - end) / 2).min((RELEASE_S / tracks.step_s) as usize);
            tracks.time_s(end + release) - tracks.step_s / 2.0
        }
    };
    let span = |beat: &&Beat| {
        let index = all.partition_point(|other| other.frames.start < beat.frames.start);
        start_s(index)..start_s(index + 1)
    };
    voices.iter().map(|beats| Spans::new(beats.iter().map(span))).collect()
}
