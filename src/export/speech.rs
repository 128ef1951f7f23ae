//! The tables of running speech and of tokens.

use std::ops::Range;

use super::rows::{self, Row};
use super::shapes::{push, push_formants, push_geometry, push_shapes};
use super::{Columns, Extras, Norms, Rows, Sheet, within};
use crate::acoustics::FORMANTS;
use crate::analysis::{Frame, voicing};
use crate::error::{Result, ensure};
use crate::formats::edits::{PARAMETERS_ID, parameters_id};
use crate::formats::shapes::{TRACT_COLUMNS, parameter_columns};
use crate::formats::textgrid::Interval;
use crate::model::positions::{self, Positions, positions_mm};
use crate::model::{SENSORS, coordinate_names};
use crate::{Tokens, Trajectory, Utterance};

/// An utterance's measurements, and its trajectory if it was inverted.
pub struct SpeechSheet<'a> {
    utterance: &'a Utterance,
    trajectory: Option<&'a Trajectory>,
    rows: Vec<Row>,
    extras: Extras,
    norms: Option<&'a Norms>,
}

impl<'a> SpeechSheet<'a> {
    /// A row for each frame, and no optional column.
    pub fn new(utterance: &'a Utterance, trajectory: Option<&'a Trajectory>) -> Self {
        Self { utterance, trajectory, rows: rows::each_frame(utterance), extras: Extras::default(), norms: None }
    }

    /// These rows and optional columns.
    pub fn with(self, rows: &Rows, extras: Extras) -> Result<Self> {
        self.utterance.check()?;
        Ok(Self { rows: rows.select(self.utterance)?, extras, ..self })
    }

    /// With z-scores, if there are norms.
    pub(crate) fn normalised(self, norms: Option<&'a Norms>) -> Self {
        Self { norms, ..self }
    }

    /// The time by which each row takes its place among other speakers'. A phone's rows stay together.
    pub(crate) fn keys(&self) -> Vec<f64> {
        let phone = |row: &Row| Some(&self.utterance.labels.as_ref()?.phones[row.interval?.0 as usize]);
        self.rows.iter().map(|row| phone(row).map_or(row.time_s, |phone| phone.start_s)).collect()
    }

    fn push_activity(&self, columns: &mut Columns, rows: &[Row]) {
        let (tracks, turns) = (&self.utterance.tracks, self.utterance.turns.as_ref());
        push(columns, "speech", rows, 0, |row| {
            row.interpolate(tracks.frames.len(), |frame| f32::from(tracks.is_speech(frame))).round()
        });
        if let Some(others) = turns.map(|turns| &turns.others).filter(|others| !others.is_empty()) {
            push(columns, "overlap", rows, 0, |row| f32::from(others.contains(row.time_s)));
        }
    }

    fn push_places(&self, columns: &mut Columns, rows: &[Row]) {
        let is_coarse = |row: &Row| ((row.time_s * 1e3).round() - row.time_s * 1e3).abs() < 1e-6;
        let decimals = if self.rows.iter().take(4).chain(rows).all(is_coarse) { 3 } else { 6 };
        columns.push_numbers("time_s", rows.iter().map(|row| row.time_s).collect(), decimals);
        if let Some(speaker) = self.utterance.speaker() {
            columns.push_texts("speaker", vec![speaker.to_owned(); rows.len()]);
        }
        let Some(labels) = &self.utterance.labels else { return };
        let phone = |row: &Row| {
            row.interval.map(|(phone, _)| &labels.phones[phone as usize]).or_else(|| labels.phone_at(row.time_s))
        };
        let middle_s = |row: &Row| row.interval.and(phone(row)).map_or(row.time_s, Interval::middle_s);
        let text = |interval: Option<&Interval>| interval.map_or_else(String::new, |interval| interval.text.clone());
        columns.push_texts("phone", rows.iter().map(|row| text(phone(row))).collect());
        columns.push_texts("word", rows.iter().map(|row| text(labels.word_at(middle_s(row)))).collect());
        if self.rows.first().is_some_and(|row| row.interval.is_some()) {
            push(columns, "interval", rows, 0, |row| row.interval.map_or(f32::NAN, |(phone, _)| (phone + 1) as f32));
            push(columns, "point_percent", rows, 1, |row| row.interval.map_or(f32::NAN, |(_, percent)| percent));
            columns.push_numbers(
                "start_s",
                rows.iter().map(|row| phone(row).map_or(f64::NAN, |phone| phone.start_s)).collect(),
                6,
            );
            columns.push_numbers(
                "end_s",
                rows.iter().map(|row| phone(row).map_or(f64::NAN, |phone| phone.end_s)).collect(),
                6,
            );
        }
    }

    fn push_velocities(&self, columns: &mut Columns, rows: &[Row], trajectory: &Trajectory) {
        let (frames, tract) = (trajectory.frame_count(), &trajectory.speaker.tract);
        let around = |frame: usize| [frame.saturating_sub(1), (frame + 1).min(frames - 1)];
        // Each row lies between two frames, and each of those has two neighbours.
        let needed = rows
            .iter()
            .flat_map(|row| row.mix(frames, |frame| [frame; 2], |[before, _], [after, _], _| [before, after]));
        let mut needed: Vec<usize> = needed.flat_map(around).collect();
        needed.sort_unstable();
        needed.dedup();
        let positions_mm = positions_mm(tract, &trajectory.shapes_at(&needed));
        let velocities_mm_s = |frame: usize| -> Positions {
            let [before, after] = around(frame);
            let [from, to] = [before, after].map(|frame| &positions_mm[needed.partition_point(|other| *other < frame)]);
            let step_s = (after - before).max(1) as f64 * self.utterance.tracks.step_s;
            std::array::from_fn(|index| (to[index] - from[index]) / step_s as f32)
        };
        let between = |from: Positions, to: Positions, share: f32| -> Positions {
            std::array::from_fn(|index| from[index] + share * (to[index] - from[index]))
        };
        let rows: Vec<Positions> = rows.iter().map(|row| row.mix(frames, velocities_mm_s, between)).collect();
        for (x, name) in (0..).step_by(2).zip(SENSORS) {
            push(columns, format!("{name}_speed_mm_s"), &rows, 1, |row| row[x].hypot(row[x + 1]));
        }
        // A constriction's location jumps from one place to another, and has no velocity.
        for (index, name) in positions::names(tract.model()).filter(|(_, name)| !name.ends_with("location")) {
            push(columns, format!("{name}_velocity_mm_s"), &rows, 1, |row| row[index]);
        }
    }
}

impl Sheet for SpeechSheet<'_> {
    fn row_count(&self) -> usize {
        self.rows.len()
    }

    fn block(&self, range: Range<usize>) -> Columns {
        let (mut columns, rows) = (Columns::default(), &self.rows[within(range, self.rows.len())]);
        self.push_places(&mut columns, rows);
        self.push_activity(&mut columns, rows);
        let frames = push_measurements(&mut columns, rows, &self.utterance.tracks.frames);
        let Some(trajectory) = self.trajectory else {
            push_formant_deviations(&mut columns, &frames);
            return columns;
        };
        let is_voiced = voicing(&self.utterance.tracks.frames);
        push(&mut columns, "glottal_opening", &frames, 2, |frame| frame.glottal_opening(is_voiced(frame)));
        let shapes = push_trajectory(&mut columns, rows, trajectory, self.norms);
        if self.extras.velocities {
            self.push_velocities(&mut columns, rows, trajectory);
        }
        push_geometry(&mut columns, &trajectory.speaker.tract, &shapes, self.extras);
        columns
    }
}

/// A row for each token, with its shape and the other columns of its table.
pub struct TokenSheet<'a> {
    tokens: &'a Tokens,
    trajectory: &'a Trajectory,
    extras: Extras,
    norms: Option<&'a Norms>,
}

impl<'a> TokenSheet<'a> {
    /// `trajectory` holds the tokens' shapes. Velocities are left out.
    pub fn new(tokens: &'a Tokens, trajectory: &'a Trajectory, extras: Extras) -> Result<Self> {
        ensure!(tokens.frames.len() == trajectory.frame_count(), "the shapes are those of other tokens");
        Ok(Self { tokens, trajectory, extras, norms: None })
    }

    /// With z-scores, if there are norms.
    pub(crate) fn normalised(self, norms: Option<&'a Norms>) -> Self {
        Self { norms, ..self }
    }
}

impl Sheet for TokenSheet<'_> {
    fn row_count(&self) -> usize {
        self.tokens.frames.len()
    }

    fn block(&self, range: Range<usize>) -> Columns {
        let (mut columns, range) = (Columns::default(), within(range, self.row_count()));
        let rows: Vec<Row> = range.clone().map(Row::of_token).collect();
        push_measurements(&mut columns, &rows, &self.tokens.frames);
        let shapes = push_trajectory(&mut columns, &rows, self.trajectory, self.norms);
        push_geometry(&mut columns, &self.trajectory.speaker.tract, &shapes, self.extras);
        for (name, texts) in &self.tokens.carried {
            let name = if columns.names().contains(&name.as_str()) { format!("input_{name}") } else { name.clone() };
            columns.push_texts(name, texts[range.clone()].to_vec());
        }
        columns
    }
}

/// Returns the rows' frames.
fn push_measurements(columns: &mut Columns, rows: &[Row], all: &[Frame]) -> Vec<Frame> {
    let frames: Vec<Frame> =
        rows.iter().map(|row| row.mix(all.len(), |frame| all[frame], |a, b, share| a.towards(&b, share))).collect();
    let is_voiced = voicing(all);
    push(columns, "voiced", &frames, 0, |frame| f32::from(is_voiced(frame)));
    push(columns, "f0_hz", &frames, 1, |frame| frame.f0_hz);
    push(columns, "level_db", &frames, 1, |frame| frame.level_db);
    push_formants(columns, "f", &frames, |frame| frame.formant_hz);
    push_formants(columns, "b", &frames, |frame| frame.bandwidth_hz);
    frames
}

fn push_formant_deviations(columns: &mut Columns, frames: &[Frame]) {
    for formant in 0..FORMANTS {
        push(columns, format!("f{}_sd_hz", formant + 1), frames, 1, |frame| {
            frame.formant_hz[formant] * frame.formant_sd[formant]
        });
    }
}

/// Returns the rows' shapes.
fn push_trajectory(columns: &mut Columns, rows: &[Row], trajectory: &Trajectory, norms: Option<&Norms>) -> Vec<f32> {
    let (speaker, frames) = (&trajectory.speaker, trajectory.frame_count());
    push(columns, "bridged", rows, 0, |row| {
        row.interpolate(frames, |frame| f32::from(trajectory.bridged[frame])).round()
    });
    let parameters = 0..speaker.tract.parameter_count();
    let shapes: Vec<f32> = (rows.iter().flat_map(|row| parameters.clone().map(move |parameter| (row, parameter))))
        .map(|(row, parameter)| row.interpolate(frames, |frame| trajectory.shape(frame)[parameter]))
        .collect();
    push_formants(columns, "fit_f", &speaker.tract.formants(&shapes), |formants| formants.frequency_hz);
    push_shapes(columns, &speaker.tract, &shapes);
    for (index, name) in parameter_columns(speaker.tract.model()).enumerate() {
        push(columns, format!("{name}_sd"), rows, 3, |row| {
            row.interpolate(frames, |frame| trajectory.sd(frame).0[index])
        });
    }
    for (index, name) in coordinate_names().enumerate() {
        push(columns, format!("{name}_sd_mm"), rows, 2, |row| {
            row.interpolate(frames, |frame| trajectory.sd(frame).1[index])
        });
    }
    let values = [(speaker.model_id as f32, 0), (speaker.anatomy.mouth_scale, 4), (speaker.anatomy.pharynx_scale, 4)];
    for (name, (value, decimals)) in TRACT_COLUMNS.into_iter().zip(values) {
        push(columns, name, rows, decimals, |_| value);
    }
    let each: Vec<&[f32]> = shapes.chunks(speaker.tract.parameter_count()).collect();
    push(columns, PARAMETERS_ID, &each, 0, |shape| {
        parameters_id(shape, values.map(|(value, _)| f64::from(value))) as f32
    });
    norms.iter().for_each(|norms| norms.push_z_scores(columns, &speaker.tract, &shapes));
    shapes
}
