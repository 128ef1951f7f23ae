//! The encoder's features for a piece's frames, and their joins.

use super::pieces::{PADDING, Piece};
use super::{Frame, NEPERS_A_DB};
use crate::encoder::{Encoder, Hidden, OVERHANG_SAMPLES, STEP_SAMPLES, WIDTH};
use crate::tuning::TUNED;

/// The encoder hears each piece in another context, so one piece's features fade into the next's over this many frames.
const FADE_FRAMES: usize = 24;

/// The features of frames in which the encoder is not run.
pub(super) fn unheard(frames: usize) -> Vec<Hidden> {
    vec![Hidden::new(&[0.0; WIDTH]); frames]
}

/// One for each frame. The encoder scales all that it hears as one, so each passage's speech is first brought to one
/// level, and other sounds are kept well below it. `passage_levels_db` has each frame's passage's.
pub(super) fn encode(
    encoder: &Encoder,
    piece: &Piece,
    frames: &[Frame],
    speech: &[bool],
    passage_levels_db: &[f32],
) -> Vec<Hidden> {
    if !speech.contains(&true) {
        return unheard(piece.frames);
    }
    let gain = |frame: usize| {
        let other_db = if speech[frame] { f32::MIN } else { frames[frame].level_db + TUNED.faint_db };
        (-passage_levels_db[frame].max(other_db) * NEPERS_A_DB / 2.0).exp()
    };
    let gains: Vec<f32> = (0..piece.frames).map(gain).collect();
    let frames_a_step = STEP_SAMPLES / piece.hop;
    let samples = &piece.samples[PADDING..][..piece.frames.div_ceil(frames_a_step) * STEP_SAMPLES + OVERHANG_SAMPLES];
    let [offset] = crate::statistics::column_means(samples.iter().map(|sample| ([*sample], 1.0)));
    let levelled = samples.iter().enumerate().map(|(index, sample)| {
        let [before, after] = [0, 1].map(|next| gains[(index / piece.hop + next).min(gains.len() - 1)]);
        (sample - offset) * (before + (after - before) * (index % piece.hop) as f32 / piece.hop as f32)
    });
    let steps = encoder.encode(&levelled.collect::<Vec<_>>());
    steps.iter().flat_map(|step| std::iter::repeat_n(Hidden::new(step), frames_a_step)).take(piece.frames).collect()
}

/// Fades the end of what is joined so far into the next piece's `margin`, which covers the same frames. Only speech has
/// features in both.
pub(super) fn fade_into(joined: &mut [Hidden], margin: &[Hidden], both_have_speech: impl Fn(usize) -> bool) {
    for (back, (old, new)) in joined.iter_mut().rev().zip(margin.iter().rev()).take(FADE_FRAMES).enumerate() {
        if both_have_speech(back) {
            *old = Hidden::new(&new.towards(old, (back as f32 + 0.5) / FADE_FRAMES as f32));
        }
    }
}
