//! What the tract and the voice do over time.

use std::ops::RangeInclusive;

use crate::error::{Result, ensure};
use crate::formats::edits::edited_shapes;
use crate::formats::table::Table;
use crate::model::Tract;
use crate::statistics::usual_step_s;
use crate::{Model, Note, Trajectory, Utterance};

/// The longest sound that is made.
pub const MAX_DURATION_S: f64 = 3_600.0;
/// The pitch where none is given: a man's, as the built-in model is.
pub(super) const DEFAULT_F0_HZ: f32 = 120.0;
const DEFAULT_LEVEL_DB: f32 = -23.0;
/// No voice has a wider glottis than this. Our own choice.
const WIDEST_VOICED: f32 = 0.8;
const F0_RANGE_HZ: RangeInclusive<f64> = 20.0..=2_000.0;
const LEVEL_RANGE_DB: RangeInclusive<f64> = -300.0..=300.0;
/// A row without a time is held this long, with a pause before the next.
const TOKEN_S: f64 = 0.4;
const PAUSE_S: f64 = 0.15;
/// The voice takes this long to start and to stop at a pause.
const ONSET_S: f64 = 0.02;
/// Rows this many usual steps apart, and more than [`PAUSE_S`], have a pause between them: another speaker's turn.
const GAP_STEPS: f64 = 20.0;
/// Rows that are usually further apart than this are key frames, which are always joined.
const KEY_FRAME_S: f64 = 0.025;

/// The sources at one instant. An amplitude is a root mean square, where full scale is one.
#[derive(Debug, Clone, Copy)]
pub(super) struct Voice {
    pub f0_hz: f32,
    pub voiced_amplitude: f32,
    pub voiceless_amplitude: f32,
    /// NaN where no level was given.
    pub measured_amplitude: f32,
    /// From 0 in plain voice to 1 without voice.
    pub glottal_opening: f32,
}

/// One row's source, with NaN for what it does not say.
#[derive(Clone, Copy)]
struct Cell {
    voiced: bool,
    f0_hz: f32,
    level_db: f32,
    glottal_opening: f32,
    is_pause: bool,
}

/// Shapes, pitch and level at a series of instants, between which they change linearly.
#[derive(Debug, Clone)]
pub struct Score {
    /// From the first instant.
    time_s: Vec<f64>,
    shapes: Vec<f32>,
    voices: Vec<Voice>,
    notes: Vec<Note>,
}

impl Score {
    /// Reads a table's shapes as [`Shapes`](crate::export::Shapes) does, but at the model's own size, and any of `time_s`,
    /// `speech`, `f0_hz`, `voiced`, `level_db` and `glottal_opening`. `docs/synthesis.md` gives the defaults.
    pub fn from_table(table: &Table, model: &Model) -> Result<Self> {
        let (shapes, notes) = edited_shapes(table, &Tract::new(model.clone())?)?;
        if table.is_empty() {
            return Err(table.error("the table has no rows; add one for each shape"));
        }
        let f0_hz =
            column(table, "f0_hz", |hz| hz == 0.0 || F0_RANGE_HZ.contains(&hz), "is not a pitch of 20 to 2000 Hz")?;
        let level_db = column(table, "level_db", |db| LEVEL_RANGE_DB.contains(&db), "is not a level in decibels")?;
        let flags = |name: &str| column(table, name, |flag| flag == 0.0 || flag == 1.0, "is not 0 or 1");
        let (voiced, speech) = (flags("voiced")?, flags("speech")?);
        let opening = column(table, "glottal_opening", |share| (0.0..=1.0).contains(&share), "is not from 0 to 1")?;
        let has_pitch = f0_hz.iter().any(|hz| *hz > 0.0);
        let cells = (0..table.len()).map(|row| {
            let voiced = if voiced[row].is_nan() { f0_hz[row] > 0.0 || !has_pitch } else { voiced[row] == 1.0 };
            Cell {
                voiced,
                f0_hz: f0_hz[row],
                level_db: level_db[row],
                glottal_opening: opening[row],
                is_pause: speech[row] == 0.0,
            }
        });
        let time_s = table.has_exactly("time_s", &[])?.then(|| table.complete_numbers("time_s")).transpose()?;
        if let Some(row) = time_s.iter().flat_map(|all| all.windows(2)).position(|pair| pair[1] <= pair[0]) {
            return Err(table.cell_error(row + 1, "time_s", "is not later than the row above; sort the rows"));
        }
        let voices = voices(&cells.collect::<Vec<_>>(), !table.has("level_db"));
        Ok(Self { notes, ..Self::new(time_s.as_deref(), &shapes, &voices).map_err(|error| table.error(error))? })
    }

    /// An inversion's shapes, with the pitch and level of the speech that it came from.
    pub fn of(utterance: &Utterance, trajectory: &Trajectory) -> Result<Self> {
        let frames = &utterance.tracks.frames;
        ensure!(
            !frames.is_empty() && frames.len() == trajectory.frame_count(),
            "the trajectory is of another utterance"
        );
        let is_voiced = crate::analysis::voicing(frames);
        let cells = frames.iter().enumerate().map(|(index, frame)| Cell {
            voiced: is_voiced(frame),
            f0_hz: frame.f0_hz,
            level_db: frame.level_db,
            glottal_opening: frame.glottal_opening(is_voiced(frame)),
            is_pause: !utterance.tracks.is_speech(index),
        });
        let time_s: Vec<f64> = (0..frames.len()).map(|frame| utterance.tracks.time_s(frame)).collect();
        let voices = voices(&cells.collect::<Vec<_>>(), false);
        Self::new(Some(&time_s), trajectory.shapes(), &voices)
    }

    fn new(time_s: Option<&[f64]>, shapes: &[f32], voices: &[Voice]) -> Result<Self> {
        let time_s = time_s.filter(|time_s| time_s.len() > 1);
        let duration_s = time_s.map_or(voices.len() as f64 * (TOKEN_S + PAUSE_S), |all| all[all.len() - 1] - all[0]);
        check_duration(duration_s)?;
        let usual_s = time_s.and_then(usual_step_s).map(f64::from).filter(|usual_s| *usual_s < KEY_FRAME_S);
        let gap_s = usual_s.map_or(f64::INFINITY, |usual_s| (GAP_STEPS * usual_s).max(PAUSE_S));

        let mut score = Self { time_s: Vec::new(), shapes: Vec::new(), voices: Vec::new(), notes: Vec::new() };
        for (row, (shape, voice)) in shapes.chunks(shapes.len() / voices.len()).zip(voices).enumerate() {
            let mut push = |time_s: f64, sounding: bool| {
                let silent =
                    Voice { voiced_amplitude: 0.0, voiceless_amplitude: 0.0, measured_amplitude: f32::NAN, ..*voice };
                score.time_s.push(time_s);
                score.shapes.extend_from_slice(shape);
                score.voices.push(if sounding { *voice } else { silent });
            };
            let Some(time_s) = time_s else {
                for (since_s, sounding) in [(0.0, false), (ONSET_S, true), (TOKEN_S - ONSET_S, true), (TOKEN_S, false)]
                {
                    push(row as f64 * (TOKEN_S + PAUSE_S) + since_s, sounding);
                }
                continue;
            };
            let at_s = time_s[row] - time_s[0];
            if row > 0 && time_s[row] - time_s[row - 1] > gap_s {
                push(at_s - ONSET_S, false);
            }
            push(at_s, true);
            if time_s.get(row + 1).is_some_and(|next_s| next_s - time_s[row] > gap_s) {
                push(at_s + ONSET_S, false);
            }
        }
        Ok(score)
    }

    /// What the user should hear about their edits.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// How long the sound lasts.
    pub fn duration_s(&self) -> f64 {
        self.time_s[self.time_s.len() - 1]
    }

    pub(super) fn parameter_count(&self) -> usize {
        self.shapes.len() / self.time_s.len()
    }

    /// The instant before a time, and a function that mixes its value with the next one's.
    fn between(&self, time_s: f64) -> (usize, impl Fn(f32, f32) -> f32 + use<>) {
        let before = self.time_s.partition_point(|at_s| *at_s <= time_s).clamp(1, self.time_s.len() - 1) - 1;
        let span_s = (self.time_s[before + 1] - self.time_s[before]).max(f64::MIN_POSITIVE);
        let share = ((time_s - self.time_s[before]) / span_s).clamp(0.0, 1.0) as f32;
        (before, move |from: f32, to: f32| from + share * (to - from))
    }

    pub(super) fn shape_at(&self, time_s: f64) -> impl Iterator<Item = f32> {
        let ((before, mix), count) = (self.between(time_s), self.parameter_count());
        (before * count..(before + 1) * count).map(move |index| mix(self.shapes[index], self.shapes[index + count]))
    }

    pub(super) fn voice_at(&self, time_s: f64) -> Voice {
        let (before, mix) = self.between(time_s);
        let (from, to) = (self.voices[before], self.voices[before + 1]);
        Voice {
            f0_hz: mix(from.f0_hz, to.f0_hz),
            voiced_amplitude: mix(from.voiced_amplitude, to.voiced_amplitude),
            voiceless_amplitude: mix(from.voiceless_amplitude, to.voiceless_amplitude),
            measured_amplitude: mix(from.measured_amplitude, to.measured_amplitude),
            glottal_opening: mix(from.glottal_opening, to.glottal_opening),
        }
    }
}

pub(super) fn check_duration(duration_s: f64) -> Result<()> {
    ensure!(
        duration_s <= MAX_DURATION_S,
        "the sound would last {duration_s:.0} s, past the limit of an hour; give time_s in seconds, or split the table"
    );
    Ok(())
}

/// A column that may be absent or have empty cells, which are NaN.
fn column(table: &Table, name: &str, is_valid: impl Fn(f64) -> bool, problem: &str) -> Result<Vec<f32>> {
    let values = table.optional_numbers(name, is_valid, &format!("{problem}; correct it or empty the cell"))?;
    Ok(values.into_iter().map(|value| value as f32).collect())
}

/// Fills in what the rows leave out. One with neither voice nor level is silent, unless it `whispers`.
fn voices(cells: &[Cell], whispers: bool) -> Vec<Voice> {
    // Levels above full scale are on another scale, such as sound pressure; only their differences count.
    let loudest_db = cells.iter().map(|cell| cell.level_db).fold(0.0, f32::max);
    let shift_db = if loudest_db > 0.0 { DEFAULT_LEVEL_DB - loudest_db } else { 0.0 };
    let amplitude = |level_db: f32| 10f32.powf(level_db / 20.0);
    let pitch = |cell: &Cell| Some(cell.f0_hz).filter(|hz| *hz > 0.0);
    let mut f0_hz = cells.iter().find_map(pitch).unwrap_or(DEFAULT_F0_HZ);
    let voices = cells.iter().enumerate().map(|(row, cell)| {
        // The row before an onset takes the coming pitch, so that the voice does not swoop in.
        let coming = cells.get(row + 1).filter(|_| !cell.voiced).and_then(pitch);
        f0_hz = pitch(cell).or(coming).unwrap_or(f0_hz);
        let measured_amplitude = if cell.is_pause { 0.0 } else { amplitude(cell.level_db + shift_db) };
        let unmeasured = if cell.voiced || whispers { amplitude(DEFAULT_LEVEL_DB) } else { 0.0 };
        let whole = if measured_amplitude.is_nan() { unmeasured } else { measured_amplitude };
        let (voiced_amplitude, voiceless_amplitude) = if cell.voiced { (whole, 0.0) } else { (0.0, whole) };
        let given = Some(cell.glottal_opening).filter(|share| !share.is_nan());
        let glottal_opening = if cell.voiced { given.unwrap_or(0.0).min(WIDEST_VOICED) } else { 1.0 };
        Voice { f0_hz, voiced_amplitude, voiceless_amplitude, measured_amplitude, glottal_opening }
    });
    voices.collect()
}
