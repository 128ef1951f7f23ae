//! Refinement solves for every second frame of running speech, and a spline gives those between. Articulators are
//! slower than 25 Hz, so this loses next to nothing and halves the work.

use crate::cues::{Evidence, Term};
use crate::simd::LANES;

/// The evidence at every second frame, from the first to one past the last.
pub(super) fn thin(evidence: &mut Evidence) {
    let (frames, knots) = (evidence.frames.len(), evidence.frames.len() / 2 + 1);
    evidence.frames.end = evidence.frames.start + knots;
    for Term { low, high, precision, .. } in &mut evidence.terms {
        let is_targets = low == high;
        let mut thinned = [(); 3].map(|()| vec![0.0; knots.next_multiple_of(LANES)]);
        for knot in 0..knots {
            let own = (2 * knot).min(frames - 1);
            let mut values = [low[own], high[own], 2.0 * precision[own]];
            // Targets add up. A range belongs to one gesture, and those last two frames.
            if is_targets {
                let shares = [(own.saturating_sub(1), 0.5), (own, 1.0), ((own + 1).min(frames - 1), 0.5)];
                let total: f32 = shares.iter().map(|(frame, share)| share * precision[*frame]).sum();
                let sum: f32 = shares.iter().map(|(frame, share)| share * precision[*frame] * low[*frame]).sum();
                let target = sum / total.max(f32::MIN_POSITIVE);
                values = [target, target, total];
            }
            thinned.iter_mut().zip(values).for_each(|(column, value)| column[knot] = value);
        }
        [*low, *high, *precision] = thinned;
    }
}

/// The same for rows of `width` values.
pub(super) fn thin_rows(rows: &[f32], width: usize) -> Vec<f32> {
    let frames = rows.len() / width;
    (0..=frames / 2).flat_map(|knot| &rows[(2 * knot).min(frames - 1) * width..][..width]).copied().collect()
}

/// Some frames' rows from those of the knots. `curve` is 1/16 for a cubic, and 0 for a straight line.
pub(super) fn fill(knots: &[f32], width: usize, frames: std::ops::Range<usize>, curve: f32) -> Vec<f32> {
    let row = |knot: usize| &knots[knot.min(knots.len() / width - 1) * width..][..width];
    let mut rows = Vec::with_capacity(frames.len() * width);
    for frame in frames {
        let (before, after) = (row(frame / 2), row(frame / 2 + 1));
        if frame % 2 == 0 {
            rows.extend_from_slice(before);
            continue;
        }
        let outer = row((frame / 2).saturating_sub(1)).iter().zip(row(frame / 2 + 2));
        let sums = before.iter().zip(after).zip(outer);
        rows.extend(
            sums.map(|((before, after), (first, last))| (0.5 + curve) * (before + after) - curve * (first + last)),
        );
    }
    rows
}
