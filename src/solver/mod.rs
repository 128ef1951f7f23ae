//! The most probable movement, given some cues and the prior.
//!
//! The frames are cut into overlapping pieces. For each, the cues state their evidence, `search` chooses the gestures
//! and a first trajectory, the gestures' `constrictions` join the evidence, and `gauss_newton` lowers the
//! `objective` at the `knots`. The same factorisation gives the standard deviations.

mod banded;
mod constrictions;
mod estimate;
mod gauss_newton;
mod knots;
mod objective;
mod search;
mod terms;

use std::ops::Range;

use rayon::prelude::*;

pub(crate) use estimate::Estimate;
pub(crate) use search::Start;

use crate::Result;
use crate::acoustics::FORMANTS;
use crate::analysis::STEP_S;
use crate::codebook::Entries;
use crate::cues::{Cue, Evidence};
use crate::model::Tract;
use crate::simd::vectorised;
use crate::tuning::TUNED;
use objective::Objective;

/// A piece's frames. Its band matrix then fits in a core's cache.
const PIECE_FRAMES: usize = 1_000;

/// How the frames follow one another.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Timing {
    /// How much of a displacement is left one frame later, under the prior.
    persistence: f32,
    /// A frame's worth, where 1 is an independent measurement.
    pub frame_weight: f32,
    /// Context on either side of a piece: evidence further away no longer moves a frame.
    margin_frames: usize,
    /// Neighbouring pieces are cross-faded over twice this, in case they settle on different shapes.
    fade_frames: usize,
    /// The frames in one step of the search.
    search_frames: usize,
    /// How far a gap can open from one frame to the next.
    opening_mm: f32,
}

impl Timing {
    /// Each frame stands alone.
    pub const UNRELATED: Self = Self {
        persistence: 0.0,
        frame_weight: 1.0,
        margin_frames: 0,
        fade_frames: 0,
        search_frames: 1,
        opening_mm: f32::INFINITY,
    };

    pub fn running() -> Self {
        let persistence = (-STEP_S as f32 / TUNED.relaxation_s).exp();
        Self {
            persistence,
            frame_weight: TUNED.frame_weight,
            margin_frames: 32,
            fade_frames: 8,
            search_frames: 2,
            opening_mm: TUNED.opening_mm_s * STEP_S as f32,
        }
    }
}

pub(crate) struct Solver<'a> {
    pub tract: &'a Tract,
    /// Shapes to start from, and how far the tract's log formants lie above theirs.
    pub entries: &'a Entries,
    pub log_formant_shift: [f32; FORMANTS],
    pub timing: Timing,
}

impl Solver<'_> {
    /// The posterior of `frames` frames under some cues.
    pub fn estimate(&self, cues: &[&dyn Cue], frames: usize) -> Result<Estimate> {
        // Pieces are solved a few at a time, so that a long recording's results are never held twice.
        let starts: Vec<usize> = (0..frames).step_by(PIECE_FRAMES).collect();
        let mut whole = Estimate::with_capacity(self.tract, frames);
        for group in starts.chunks(32 * rayon::current_num_threads()) {
            let pieces = group.par_iter().map(|start| self.piece(cues, *start, frames));
            for (first, piece) in pieces.collect::<Result<Vec<_>>>()? {
                whole.join(first, piece);
            }
        }
        Ok(whole)
    }

    /// The piece that starts at `start` with its fades, and the first frame of those.
    fn piece(&self, cues: &[&dyn Cue], start: usize, frames: usize) -> Result<(usize, Estimate)> {
        let (tract, Timing { margin_frames, fade_frames, .. }) = (self.tract, self.timing);
        let widened = |by: usize| start.saturating_sub(by)..(start + PIECE_FRAMES + by).min(frames);
        let (solved, kept) = (widened(margin_frames), widened(fade_frames));
        let mut evidence = Evidence::new(tract, solved.clone());
        cues.iter().try_for_each(|cue| cue.add_to(&mut evidence))?;
        let start = match TUNED.searches {
            true => vectorised!(simd => search::start(simd, self, &evidence)),
            false => search::unsearched(&evidence),
        };
        let has_evidence = !evidence.terms.is_empty() || evidence.is_undecided().contains(&false);
        let estimate = self.refine(evidence, start, kept.start - solved.start..kept.end - solved.start)?;
        Ok((kept.start, Estimate { has_evidence, ..estimate }))
    }

    /// The posterior of some of the evidence's frames, near a start and under its gestures.
    pub fn refine(&self, mut evidence: Evidence, start: Start, kept: Range<usize>) -> Result<Estimate> {
        constrictions::add(&mut evidence, &start.gestures, self.timing.opening_mm, self.timing.frame_weight);
        let (count, persistence) = (self.tract.parameter_count(), self.timing.persistence);
        let refined = |evidence: &Evidence, persistence: f32, start: Vec<f32>| {
            gauss_newton::refine(&Objective::new(evidence, persistence), start, TUNED.most_steps)
        };
        if persistence == 0.0 {
            return Ok(Estimate::new(self.tract, &refined(&evidence, persistence, start.trajectory)?, kept));
        }
        knots::thin(&mut evidence);
        let at_knots = refined(&evidence, persistence * persistence, knots::thin_rows(&start.trajectory, count))?;
        Ok(Estimate::new(self.tract, &at_knots, 0..evidence.frames.len()).between_knots(kept))
    }
}
