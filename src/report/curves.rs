//! The curves on the timeline: formants, and lanes of movement with their bands.

use serde_json::{Value, json};

use super::Report;
use super::packed::Packed;
use crate::model::{SENSOR_COORDINATES, SENSORS, TractVariables};
use crate::statistics::{column_means, quantile};

const SENSOR_NAMES: [&str; SENSORS.len()] =
    ["Tongue tip", "Tongue body", "Tongue dorsum", "Jaw", "Upper lip", "Lower lip"];
/// Fine enough for a lane, and its range holds coordinates up to 65 cm.
const UNIT: f32 = 0.02;

pub fn of(report: &Report) -> Value {
    let (trajectory, frames) = (report.trajectory, &report.utterance.tracks.frames);
    let tract = &trajectory.speaker.tract;
    let sensors_mm = trajectory.all_sensors_mm();
    let measured_mm = measured_mm(report, &sensors_mm);
    let sensor_lanes = |axis: usize| -> Vec<Value> {
        let lanes = SENSOR_NAMES.iter().zip((axis..).step_by(2)).map(|(name, index)| {
            let measured = |frame: usize| measured_mm.get(frame).map_or(f32::NAN, |row| row[index]);
            lane(name, "mm", frames.len(), |at| [sensors_mm[at][index], trajectory.sd(at).1[index], measured(at)])
        });
        lanes.collect()
    };
    let parameters = tract.model().parameters.iter().enumerate().map(|(index, name)| {
        lane(name, "sd", frames.len(), |at| [trajectory.shape(at)[index], trajectory.sd(at).0[index], f32::NAN])
    });
    let variables = tract.variables(trajectory.shapes());
    let variable = |name: &str, value: fn(&TractVariables) -> f32| {
        lane(name, "mm", frames.len(), |at| [value(&variables[at]), f32::NAN, f32::NAN])
    };
    let mut constrictions = vec![
        variable("Lip aperture", |row| row.lip_aperture_mm),
        variable("Lip protrusion", |row| row.lip_protrusion_mm),
        variable("Tip gap", |row| row.tip_constriction_mm),
        variable("Palatal gap", |row| row.palatal_constriction_mm),
        variable("Velar gap", |row| row.velar_constriction_mm),
        variable("Pharynx gap", |row| row.pharyngeal_constriction_mm),
    ];
    constrictions
        .extend(tract.model().velum_opening_mm.as_ref().map(|_| variable("Velum opening", |row| row.velum_opening_mm)));
    let fitted = tract.formants(trajectory.shapes());
    json!({
        "measured_hz": Packed::from_rows(1.0, frames.iter().map(|frame| frame.formant_hz)),
        "fitted_hz": Packed::from_rows(1.0, fitted.iter().map(|formants| formants.frequency_hz)),
        "bridged": Packed::from_rows(1.0, trajectory.bridged.iter().map(|bridged| [f32::from(*bridged)])),
        "level_db": Packed::from_rows(1.0, frames.iter().map(|frame| [frame.level_db])),
        "has_sensors": measured_mm.iter().flatten().any(|mm| mm.is_finite()),
        "heights": sensor_lanes(1),
        "advances": sensor_lanes(0),
        "parameters": parameters.collect::<Vec<_>>(),
        "constrictions": constrictions,
    })
}

/// The measured sensors in the model's coordinates; none if the utterance has none.
fn measured_mm(report: &Report, modelled_mm: &[[f32; SENSOR_COORDINATES]]) -> Vec<[f32; SENSOR_COORDINATES]> {
    let pairs = report.utterance.sensors_mm.iter().flatten().zip(modelled_mm);
    let minus = |a: &[f32; SENSOR_COORDINATES], b: &[f32; SENSOR_COORDINATES]| std::array::from_fn(|at| a[at] - b[at]);
    let offsets_mm = match report.calibrated {
        true => [0.0; SENSOR_COORDINATES],
        false => column_means(pairs.clone().map(|(measured, modelled)| (minus(measured, modelled), 1.0))),
    };
    pairs.map(|(measured, _)| minus(measured, &offsets_mm)).collect()
}

/// `row` gives a frame's estimate, its standard deviation and its measured value; the last two may be NaN.
fn lane(name: &str, unit: &str, frames: usize, row: impl Fn(usize) -> [f32; 3]) -> Value {
    let rows: Vec<[f32; 3]> = (0..frames).map(row).collect();
    let reached = rows.iter().flat_map(|&[value, sd, measured]| [value - sd.max(0.0), value + sd.max(0.0), measured]);
    let range = [0.001, 0.999].map(|share| quantile(reached.clone(), share).unwrap_or(0.0));
    json!({"name": name, "unit": unit, "range": range, "values": Packed::from_rows(UNIT, rows)})
}
