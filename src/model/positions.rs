//! All that says where something is in a shape: the sensors and the tract variables.

use super::{Model, SENSOR_COORDINATES, Sensors, Tract, TractVariables, coordinate_names};

type Variable = (&'static str, fn(&TractVariables) -> f32);

const VARIABLES: [Variable; 10] = [
    ("lip_aperture", |row| row.lip_aperture_mm),
    ("lip_protrusion", |row| row.lip_protrusion_mm),
    ("tip_constriction", |row| row.tip_constriction_mm),
    ("tip_constriction_location", |row| row.tip_location_mm),
    ("body_constriction", |row| row.body_constriction_mm),
    ("body_constriction_location", |row| row.body_location_mm),
    ("palatal_constriction", |row| row.palatal_constriction_mm),
    ("velar_constriction", |row| row.velar_constriction_mm),
    ("pharyngeal_constriction", |row| row.pharyngeal_constriction_mm),
    ("velum_opening", |row| row.velum_opening_mm),
];
pub(crate) const COUNT: usize = SENSOR_COORDINATES + VARIABLES.len();

/// The sensors' coordinates, and then the tract variables.
pub(crate) type Positions = [f32; COUNT];

/// The index and the name, without a unit, of each position that a model has.
pub(crate) fn names(model: &Model) -> impl Iterator<Item = (usize, String)> + use<> {
    let all = coordinate_names().chain(VARIABLES.map(|(name, _)| name.to_owned())).enumerate();
    all.take(COUNT - usize::from(model.velum_opening_mm.is_none()))
}

pub(crate) fn positions_mm(tract: &Tract, shapes: &[f32]) -> Vec<Positions> {
    let row = |(sensors, variables): (Sensors, TractVariables)| {
        std::array::from_fn(|at| {
            sensors.get(at).copied().unwrap_or_else(|| VARIABLES[at - sensors.len()].1(&variables))
        })
    };
    tract.sensors_mm(shapes).into_iter().zip(tract.variables(shapes)).map(row).collect()
}
