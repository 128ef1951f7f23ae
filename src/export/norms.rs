//! Each position's z-score within its speaker.

use std::ops::AddAssign;

use super::shapes::push;
use super::{BLOCK_ROWS, Columns};
use crate::model::Tract;
use crate::model::positions::{COUNT, Positions, names, positions_mm};
use crate::{Speech, Trajectory};

/// What varies less than the tables' last digit has no z-score.
const LEAST_SD_MM: f64 = 0.01;

/// How one speaker's positions are spread over their speech. Those of several recordings add up.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Norms {
    /// For each position: the count, the sum and the sum of squares.
    moments: [[f64; 3]; COUNT],
}

impl Norms {
    /// Pauses and other speakers' turns do not count.
    pub fn of(speech: &Speech, trajectory: &Trajectory) -> Self {
        let counts = |frame: &usize| match speech {
            Speech::Running(own) => own.tracks.is_speech(*frame) && own.is_own_turn(own.tracks.time_s(*frame)),
            Speech::Tokens(_) => true,
        };
        let mut norms = Self::default();
        for frames in (0..trajectory.frame_count()).filter(counts).collect::<Vec<_>>().chunks(BLOCK_ROWS) {
            for row in positions_mm(&trajectory.speaker.tract, &trajectory.shapes_at(frames)) {
                let powers = |mm: f32| if mm.is_finite() { [1.0, mm.into(), f64::from(mm).powi(2)] } else { [0.0; 3] };
                norms += Self { moments: row.map(powers) };
            }
        }
        norms
    }

    pub(super) fn push_z_scores(&self, columns: &mut Columns, tract: &Tract, shapes: &[f32]) {
        let rows = &positions_mm(tract, shapes);
        for ((index, name), [count, sum, squares]) in names(tract.model()).zip(self.moments) {
            let mean_mm = sum / count;
            let sd_mm = Some((squares / count - mean_mm.powi(2)).sqrt()).filter(|sd_mm| *sd_mm >= LEAST_SD_MM);
            let z = |row: &Positions| ((f64::from(row[index]) - mean_mm) / sd_mm.unwrap_or(f64::NAN)) as f32;
            push(columns, format!("{name}_z"), rows, 3, z);
        }
    }
}

impl AddAssign for Norms {
    fn add_assign(&mut self, other: Self) {
        self.moments
            .as_flattened_mut()
            .iter_mut()
            .zip(other.moments.as_flattened())
            .for_each(|(own, more)| *own += more);
    }
}
