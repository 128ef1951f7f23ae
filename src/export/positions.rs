//! The columns that say where something is, with their velocities and their z-scores.

use std::ops::AddAssign;

use super::shapes::push;
use super::{BLOCK_ROWS, Columns};
use crate::model::{SENSOR_COORDINATES, Tract, TractVariables, coordinate_names};
use crate::{Speech, Trajectory};

type Variable = (&'static str, fn(&TractVariables) -> f32);

const VARIABLES: [Variable; 9] = [
    ("lip_aperture", |row| row.lip_aperture_mm),
    ("lip_protrusion", |row| row.lip_protrusion_mm),
    ("tip_constriction", |row| row.tip_constriction_mm),
    ("tip_constriction_location", |row| row.tip_location_mm),
    ("body_constriction", |row| row.body_constriction_mm),
    ("body_constriction_location", |row| row.body_location_mm),
    ("palatal_constriction", |row| row.palatal_constriction_mm),
    ("velar_constriction", |row| row.velar_constriction_mm),
    ("pharyngeal_constriction", |row| row.pharyngeal_constriction_mm),
];
const COUNT: usize = SENSOR_COORDINATES + VARIABLES.len();
/// What varies less than the tables' last digit has no z-score.
const LEAST_SD_MM: f64 = 0.01;

/// The sensors' coordinates, and then the tract variables.
pub(super) type Positions = [f32; COUNT];

/// Each position's index and its name, without a unit.
pub(super) fn names() -> impl Iterator<Item = (usize, String)> {
    coordinate_names().chain(VARIABLES.map(|(name, _)| name.to_owned())).enumerate()
}

pub(super) fn positions_mm(tract: &Tract, shapes: &[f32]) -> Vec<Positions> {
    let row = |(sensors, variables): (crate::model::Sensors, TractVariables)| {
        std::array::from_fn(|at| {
            sensors.get(at).copied().unwrap_or_else(|| VARIABLES[at - sensors.len()].1(&variables))
        })
    };
    tract.sensors_mm(shapes).into_iter().zip(tract.variables(shapes)).map(row).collect()
}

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

    pub(super) fn push_z_scores(&self, columns: &mut Columns, rows: &[Positions]) {
        for ((index, name), [count, sum, squares]) in names().zip(self.moments) {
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
