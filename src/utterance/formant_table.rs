//! Frames from the rows of a formant table.

use crate::acoustics::FORMANTS;
use crate::analysis::{Frame, Tracks, speech};
use crate::audio::MAX_DURATION_H;
use crate::error::{Result, ensure};
use crate::formats::table::Table;
use crate::notes::Note;
use crate::statistics::{quantile, usual_step_s};

/// No formant of a human tract lies outside this; such a number is in another unit.
const FORMANT_RANGE_HZ: std::ops::Range<f64> = 50.0..12_000.0;
/// 4,000 Hz, above which few speakers have an F3.
const HIGHEST_MEL: f32 = 2_150.0;
/// Rows further apart than this say nothing about the formants between them.
const LONGEST_INTERPOLATION_S: f64 = 0.06;

/// One frame for each row.
pub(super) fn frames(table: &Table, needs_formants: bool, notes: &mut Vec<Note>) -> Result<Vec<Frame>> {
    let mut frames = vec![Frame::default(); table.len()];
    let optional = |name: &str| if table.has(name) { table.numbers(name) } else { Ok(Vec::new()) };
    for formant in 0..FORMANTS {
        let name = format!("f{}_hz", formant + 1);
        let values = if formant < 3 && needs_formants { table.numbers(&name)? } else { optional(&name)? };
        // Trackers write a zero where they found nothing.
        for (row, value) in values.into_iter().enumerate().filter(|(_, value)| !value.is_nan() && *value != 0.0) {
            if !FORMANT_RANGE_HZ.contains(&value) {
                return Err(table.cell_error(
                    row,
                    &name,
                    "is not a formant in hertz (50 to 12000); convert it or empty the cell",
                ));
            }
            (frames[row].formant_hz[formant], frames[row].formant_sd[formant]) = (value as f32, 0.0);
        }
        for (frame, value) in frames.iter_mut().zip(optional(&format!("b{}_hz", formant + 1))?) {
            frame.bandwidth_hz[formant] = value as f32;
        }
    }
    for (frame, f0_hz) in frames.iter_mut().zip(optional("f0_hz")?).filter(|(_, f0_hz)| (20.0..2_000.0).contains(f0_hz))
    {
        frame.f0_hz = f0_hz as f32;
    }
    for (frame, level_db) in frames.iter_mut().zip(levels_db(table)?).filter(|(_, level_db)| level_db.abs() <= 300.0) {
        (frame.level_db, frame.resonance_db) = (level_db as f32, level_db as f32);
    }
    for (frame, _) in frames.iter_mut().zip(optional("speech")?).filter(|(_, is_speech)| *is_speech == 0.0) {
        frame.mute();
    }
    let crossed =
        |frame: &Frame| !frame.formant_hz.iter().filter(|hz| !hz.is_nan()).is_sorted_by(|low, high| low < high);
    if let Some(first) = frames.iter().position(crossed) {
        let count = frames.iter_mut().filter(|frame| crossed(frame)).map(Frame::mute).count();
        notes.push(Note::CrossedFormants { rows: count, first_line: table.line(first) });
    }
    ensure!(
        !needs_formants || frames.iter().any(Frame::has_formants),
        "no row has formants in rising order; check f1_hz, f2_hz and f3_hz"
    );
    ensure!(
        !is_in_mel(&frames),
        "F3 never passes {HIGHEST_MEL} although the vowels differ, so the formants are in mel; convert them to hertz"
    );
    Ok(frames)
}

/// `level_db`, or else `intensity`: decibels in FastTrack's tables, and squared pascals in Praat's.
fn levels_db(table: &Table) -> Result<Vec<f64>> {
    if table.has("level_db") {
        return table.numbers("level_db");
    }
    let intensities = table.numbers("intensity").unwrap_or_default();
    let are_pascals = intensities.iter().all(|intensity| !(*intensity < 0.0 || *intensity > 5.0));
    Ok(intensities.into_iter().map(|value| if are_pascals { 10.0 * (value + 1e-20).log10() } else { value }).collect())
}

/// In mel, every vowel's F3 is as low as an /r/'s in hertz. Only an /r/'s F1 and F2 would vary less.
fn is_in_mel(frames: &[Frame]) -> bool {
    let at = |formant: usize, share: f32| {
        quantile(frames.iter().map(|frame| frame.formant_hz[formant]), share).unwrap_or(f32::NAN)
    };
    at(2, 0.95) < HIGHEST_MEL
        && at(2, 0.5) > 0.65 * HIGHEST_MEL
        && (at(0, 0.95) > 1.7 * at(0, 0.05) || at(1, 0.95) > 1.6 * at(1, 0.05) || at(3, 0.5) < 2_400.0)
}

/// A note where the rows are too far apart to be joined, so that nearly every frame is bridged.
pub(super) fn sparseness(time_s: &[f64]) -> Option<Note> {
    let step_s = f64::from(usual_step_s(time_s)?);
    (step_s > LONGEST_INTERPOLATION_S + 1e-6).then_some(Note::SparseRows { step_s })
}

/// Interpolates rows onto an even grid from the first. A hole stays a hole, and a lone row takes the nearest frame.
/// Without the rows' `is_speech`, every sound is speech.
pub(super) fn evenly_spaced(time_s: &[f64], rows: &[Frame], is_speech: &[f64], step_s: f64) -> Result<Tracks> {
    ensure!(!time_s.is_empty(), "it has no rows of values; export it again");
    let (start_s, span_s) = (time_s[0], time_s[time_s.len() - 1] - time_s[0]);
    let usual_s = usual_step_s(time_s).map_or(step_s, f64::from);
    ensure!(
        span_s <= 3_600.0 * MAX_DURATION_H as f64 && usual_s < 1.0,
        "time_s spans {span_s} in steps of {usual_s}";
        format!("give seconds (at most {MAX_DURATION_H} hours), or pass {{}}"), Tokens
    );
    ensure!(
        span_s <= 600.0 + 10.0 * rows.len() as f64,
        "time_s spans {span_s} s in only {} rows; look for a stray time",
        rows.len()
    );
    let frames = (0..=(span_s / step_s).round() as usize).map(|frame| {
        let at_s = start_s + frame as f64 * step_s;
        let before = time_s.partition_point(|row_s| *row_s <= at_s + 1e-6) - 1;
        let after = (before + 1).min(rows.len() - 1);
        let (since_s, gap_s) = (at_s - time_s[before], time_s[after] - time_s[before]);
        if since_s > 1e-6 && gap_s > 0.0 && gap_s <= (2.5 * usual_s.max(step_s)).min(LONGEST_INTERPOLATION_S) {
            return rows[before].towards(&rows[after], (since_s / gap_s) as f32);
        }
        let nearest = [before, after].into_iter().find(|row| (time_s[*row] - at_s).abs() <= step_s / 2.0 + 1e-9);
        nearest.map_or_else(Frame::default, |row| rows[row])
    });
    let frames: Vec<Frame> = frames.collect();
    let mut speech = speech::audible(&frames);
    if !is_speech.is_empty() {
        let nearest = |frame: usize| time_s.partition_point(|row_s| *row_s < start_s + (frame as f64 - 0.5) * step_s);
        let stated = |frame: usize| is_speech.get(nearest(frame)).is_some_and(|flag| *flag != 0.0);
        speech = (0..frames.len())
            .map(|frame| stated(frame) && (frames[frame].level_db.is_finite() || frames[frame].has_formants()))
            .collect();
    }
    Ok(Tracks { start_s, step_s, speech: speech::with_closures(speech, &frames, step_s), frames, ..Tracks::default() })
}
