//! A whole tract around a model that has only a tongue, as one from ultrasound does.
//!
//! The tongue is laid on the built-in model's. Where it was traced, its own parameters take over all of the built-in
//! movement that they can describe. The built-in parameters follow them, for the rest of the tongue and of the tract. So
//! the model still makes the sounds that were never traced.

use nalgebra::{DMatrix, DVector, Isometry2, Rotation2};

use super::curve::{self, Place};
use crate::Note;
use crate::error::{Error, Result};
use crate::model::flesh::Give;
use crate::model::{Linear, Model, Prior};

// Our own choices.
/// A tracing ends about this far behind the apex, which the jaw's shadow hides, give or take the second.
const HIDDEN_TIP_MM: [f64; 2] = [12.0, 6.0];
/// How far a traced tongue strays from the built-in one that it is laid on.
const MISFIT_MM: f64 = 1.5;
/// How far, at each line, a built-in movement may stay undescribed. It keeps the tongue's own parameters in their range.
const UNDESCRIBED_MM: f64 = 4.0;
/// The share of their own variance that those parameters have besides.
const OWN_VARIANCE_SHARE: f64 = 0.25;
/// Beyond the tracings, what is left of a change from one line to the next.
const FADE: f64 = 0.6;
/// The borrowed wall was not made for this tongue, so the resting shape moves no further than this.
const FURTHEST_REST_MM: f64 = 2.0;

fn tongue(model: &Model, shape: &[f32]) -> Vec<Place> {
    model
        .lines
        .iter()
        .filter(|line| line.region.is_tongue())
        .map(|line| Place::from(line.inner.at(shape).map(f64::from)))
        .collect()
}

/// The turn and shift that lay a tracing on a stretch of the `generic` tongue. A probe may be held at any angle.
fn placement(own: &[Place], generic: &[Place]) -> Option<Isometry2<f64>> {
    const POINTS: usize = 24;
    let (own_mm, generic_mm) = (curve::length_mm(own), curve::length_mm(generic));
    let back_mm = || (0..POINTS).rev().map(|point| own_mm.min(0.8 * generic_mm) * point as f64 / (POINTS - 1) as f64);
    let from = curve::at_arcs(own, back_mm().map(|back_mm| own_mm - back_mm));
    let laid = |hidden_mm: u8| {
        let to = curve::at_arcs(generic, back_mm().map(|back_mm| generic_mm - f64::from(hidden_mm) - back_mm));
        let (from_centre, to_centre) = (curve::centroid(&from)?, curve::centroid(&to)?);
        let pairs = || from.iter().zip(&to).map(|(from, to)| (from - from_centre, to - to_centre));
        let angle_rad =
            pairs().map(|(from, to)| from.perp(&to)).sum::<f64>().atan2(pairs().map(|(from, to)| from.dot(&to)).sum());
        let turn = Rotation2::new(angle_rad);
        let misfit = pairs().map(|(from, to)| (turn * from - to).norm_squared()).sum::<f64>()
            / POINTS as f64
            / MISFIT_MM.powi(2);
        let cost = misfit + ((f64::from(hidden_mm) - HIDDEN_TIP_MM[0]) / HIDDEN_TIP_MM[1]).powi(2);
        Some((cost, Isometry2::new(to_centre - turn * from_centre, angle_rad)))
    };
    (0..30).filter_map(laid).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, placement)| placement)
}

/// For each of the generic lines: how far the tongue's mean lies beyond the generic rest, and how far each of its
/// parameters moves it. Also which lines it was traced on.
fn on_generic_lines(own: &Model, generic: &Model) -> Option<(DMatrix<f64>, Vec<usize>)> {
    let count = own.parameters.len();
    let shape = |parameter: usize| Vec::from_iter((1..=count).map(|index| f32::from(index == parameter)));
    let placement = placement(&tongue(own, &shape(0)), &tongue(generic, &generic.prior.mean))?;
    let laid = |parameter| {
        Vec::from_iter(
            tongue(own, &shape(parameter))
                .into_iter()
                .map(|place| placement.rotation * place + placement.translation.vector),
        )
    };
    let curves: Vec<Vec<Place>> = (0..=count).map(laid).collect();
    let reaches = |line: &crate::model::GridLine| {
        let (foot, direction) = (
            Place::from(line.inner.at(&generic.prior.mean).map(f64::from)),
            Place::from(line.direction.map(f64::from)),
        );
        let reach_mm = |curve: &Vec<Place>| {
            curve::crossings(curve, foot, direction)
                .filter(|mm| mm.abs() < 25.0)
                .min_by(|a, b| a.abs().total_cmp(&b.abs()))
        };
        let all: Vec<f64> = curves.iter().map(reach_mm).collect::<Option<_>>().filter(|_| line.region.is_tongue())?;
        Some(Vec::from_iter(all.iter().enumerate().map(|(index, mm)| if index == 0 { *mm } else { mm - all[0] })))
    };
    let traced: Vec<(usize, Vec<f64>)> =
        generic.lines.iter().enumerate().filter_map(|(index, line)| Some((index, reaches(line)?))).collect();
    let at = |line: usize, column: usize| {
        let (nearest, reaches_mm) =
            traced.iter().min_by_key(|(other, _)| other.abs_diff(line)).expect("some are traced");
        reaches_mm[column]
            * FADE.powi(nearest.abs_diff(line) as i32)
            * f64::from(generic.lines[line].region.is_tongue())
    };
    (traced.len() > count)
        .then(|| (DMatrix::from_fn(generic.lines.len(), count + 1, at), traced.iter().map(|(line, _)| *line).collect()))
}

fn borrowing(own: Model) -> Option<Model> {
    let (mut model, count) = (Model::built_in(), own.parameters.len());
    let (reaches_mm, traced) = on_generic_lines(&own, &model)?;
    let (mean_mm, loadings) = (reaches_mm.column(0), reaches_mm.columns(1, count));
    // The tongue's own parameters that best describe a movement of the traced lines, and so of the built-in parameters.
    let seen = loadings.select_rows(&traced);
    let describe = (seen.tr_mul(&seen) + DMatrix::identity(count, count) * UNDESCRIBED_MM.powi(2))
        .cholesky()?
        .solve(&seen.transpose());
    let moves: Vec<Linear> =
        traced.iter().map(|line| model.lines[*line].inner.along(model.lines[*line].direction)).collect();
    let coupling = &describe
        * DMatrix::from_fn(traced.len(), model.parameters.len(), |line, parameter| {
            f64::from(moves[line].loadings[parameter])
        });
    let (own_rest, generic_rest) =
        (-&describe * mean_mm.select_rows(&traced), DVector::from_vec(model.prior.mean.clone()).cast::<f64>());

    let rest = Vec::from_iter(own_rest.iter().chain(&generic_rest).map(|value| *value as f32));
    model.linear_quantities().into_iter().for_each(|linear| drop(linear.loadings.splice(..0, vec![0.0; count])));
    let (taken_over, rest_mm) = (loadings * &coupling, mean_mm + loadings * &own_rest);
    for (index, line) in model.lines.iter_mut().enumerate() {
        let all = loadings
            .row(index)
            .iter()
            .copied()
            .chain(taken_over.row(index).iter().map(|mm| -mm))
            .map(|mm| mm as f32)
            .collect();
        let mut change_mm = Linear { mean: 0.0, loadings: all };
        change_mm.mean = rest_mm[index].clamp(-FURTHEST_REST_MM, FURTHEST_REST_MM) as f32 - change_mm.at(&rest);
        line.inner.slide(line.direction, &change_mm);
    }
    let joint = |generic: &Prior| {
        let size = generic.mean.len();
        let follows = DMatrix::from_fn(count + size, size, |row, column| {
            if row < count { coupling[(row, column)] } else { f64::from(row - count == column) }
        });
        let mut covariance = &follows * generic.covariance_matrix() * follows.transpose();
        covariance
            .view_mut((0, 0), (count, count))
            .zip_apply(&own.prior.covariance_matrix(), |sum, own| *sum += OWN_VARIANCE_SHARE * own);
        Prior::new(rest.clone(), &covariance)
    };
    let token_covariance = Some(joint(&model.prior.for_tokens()).covariance);
    model.prior = Prior { token_covariance, sensor_sd_mm: model.prior.sensor_sd_mm, ..joint(&model.prior) };
    model.tie_sensors(Give { at_rest: false, with_wall: false, movement: 0.0 });

    let renamed = |name: &String| if own.parameters.contains(name) { format!("borrowed_{name}") } else { name.clone() };
    Some(Model {
        parameters: own.parameters.iter().cloned().chain(model.parameters.iter().map(renamed)).collect(),
        optional_parameters: model.parameters.len(),
        name: format!("{} in a borrowed tract", own.name),
        credit: format!("{}. The rest: {}", own.credit, model.credit),
        statistics: own.statistics,
        ..model
    })
}

/// A model that can make sound: itself if it has walls and lips, and otherwise one that borrows them, with a note.
pub fn completed(model: Model) -> Result<(Model, Option<Note>)> {
    model.check()?;
    if model.tube.is_some() {
        return Ok((model, None));
    }
    let unlike = "its tongue is too short, or too unlike a tongue, to borrow a tract; trace it from the root to the blade, facing +x";
    let model = borrowing(model).ok_or_else(|| Error::invalid(unlike))?;
    model.check().map(|()| (model, Some(Note::BorrowedTract)))
}
