//! How much less an inversion can be trusted where the sound is flawed.

use crate::Note;
use crate::analysis::Tracks;
use crate::flaws::{FLAWS, Flaws};
use crate::tuning::TUNED;

/// The detector's estimates are noisy, and a flaw seldom comes and goes within this many frames.
const REACH_FRAMES: usize = 30;

/// Each flaw's share of the doubt.
fn shares(flaws: Flaws) -> [f32; FLAWS.len()] {
    let sizes = flaws.sizes();
    std::array::from_fn(|flaw| TUNED.flaw_doubt[flaw] * sizes[flaw] * sizes[flaw])
}

/// For each frame, the share of the prior's variance that its flaws add to the bands. None for a table.
pub(crate) fn doubt(tracks: &Tracks) -> Vec<f32> {
    let mut totals = vec![(0.0f64, 0u32)];
    for (frame, flaws) in tracks.flaws.iter().enumerate() {
        let ((sum, count), own) = (totals[frame], f64::from(shares(*flaws).iter().sum::<f32>()));
        totals.push(if tracks.speech[frame] { (sum + own, count + 1) } else { (sum, count) });
    }
    let nearby = (0..tracks.flaws.len()).map(|frame| {
        let (from, to) =
            (totals[frame.saturating_sub(REACH_FRAMES)], totals[(frame + REACH_FRAMES + 1).min(totals.len() - 1)]);
        ((to.0 - from.0) as f32 / (to.1 - from.1).max(1) as f32).min(TUNED.most_doubt)
    });
    nearby.collect()
}

/// A note for a recording most of whose speech is doubtful, with the flaw that adds the most.
pub(crate) fn warning(tracks: &Tracks, doubt: &[f32]) -> Option<Note> {
    let (mut totals, mut spoken, mut doubtful) = ([0.0; FLAWS.len()], 0, 0);
    for frame in (0..doubt.len()).filter(|frame| tracks.speech[*frame]) {
        spoken += 1;
        if doubt[frame] > TUNED.warning_doubt {
            doubtful += 1;
            totals.iter_mut().zip(shares(tracks.flaws[frame])).for_each(|(total, share)| *total += share);
        }
    }
    let (_, (flaw, _)) = totals.into_iter().zip(FLAWS).max_by(|a, b| a.0.total_cmp(&b.0))?;
    (2 * doubtful > spoken).then(|| Note::Untrustworthy { flaw, percent: 100 * doubtful / spoken })
}
