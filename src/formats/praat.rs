//! Praat Formant files, in and out.

use std::io::Write;

use super::textgrid::values::{Text, Values};
use crate::Result;
use crate::error::ensure;
use crate::input::excerpt;

/// Praat's intensities are squared pascals. It takes full scale for one pascal.
fn intensity(level_db: f32) -> f64 {
    Some(10_f64.powf(f64::from(level_db) / 10.0)).filter(|intensity| intensity.is_finite()).unwrap_or(0.0)
}

/// A number as Praat spells it.
fn spelled(value: f32) -> String {
    if value.is_finite() { format!("{value:.2}") } else { "--undefined--".to_owned() }
}

/// Writes a Formant object in Praat's long text format. Levels are relative to full scale.
///
/// NaN marks an unknown formant. It is written as undefined, so that the formants above it keep their numbers.
pub fn write_formant(
    out: &mut dyn Write,
    first_time_s: f64,
    step_s: f64,
    duration_s: f64,
    frequency_hz: &[[f32; 4]],
    bandwidth_hz: &[[f32; 4]],
    level_db: &[f32],
) -> Result<()> {
    let frames = frequency_hz.len();
    ensure!(frames > 0, "the recording is too short for a Praat Formant file, which needs a frame");
    ensure!(bandwidth_hz.len() == frames && level_db.len() == frames, "each frame needs bandwidths and a level");
    ensure!(
        first_time_s.is_finite() && [step_s, duration_s].iter().all(|time_s| time_s.is_finite() && *time_s > 0.0),
        "a Praat Formant file needs a positive step and duration"
    );
    writeln!(out, "File type = \"ooTextFile\"\nObject class = \"Formant 2\"\n")?;
    writeln!(out, "xmin = 0\nxmax = {duration_s}\nnx = {frames}\ndx = {step_s}\nx1 = {first_time_s}")?;
    writeln!(out, "maxnFormants = 4\nframes []:")?;
    for (frame, frequencies_hz) in frequency_hz.iter().enumerate() {
        let count = frequencies_hz.iter().rposition(|hz| hz.is_finite()).map_or(0, |last| last + 1);
        writeln!(out, "    frames [{}]:\n        intensity = {:e}", frame + 1, intensity(level_db[frame]))?;
        writeln!(out, "        numberOfFormants = {count}\n        formant []:")?;
        for (formant, (&hz, &width_hz)) in frequencies_hz.iter().zip(&bandwidth_hz[frame]).take(count).enumerate() {
            writeln!(out, "            formant [{}]:", formant + 1)?;
            writeln!(
                out,
                "                frequency = {}\n                bandwidth = {}",
                spelled(hz),
                spelled(width_hz)
            )?;
        }
    }
    Ok(())
}

/// A Formant object in either text format, as the rows of a table. None for any other text.
pub(crate) fn formant_rows(text: &str) -> Result<Option<String>> {
    let mut values = Text::new(text);
    if !text.starts_with("File type = \"ooTextFile") || values.string().is_err() {
        return Ok(None);
    }
    let class = values.class()?;
    ensure!(
        class.starts_with("Formant ") || class == "Formant",
        "this is a Praat {}, not a Formant; save a Formant or a table",
        excerpt(&class)
    );
    let (_, _, frames) = (values.time_s()?, values.time_s()?, values.count()?);
    let (step_s, first_s, _) = (values.time_s()?, values.time_s()?, values.count()?);
    let mut rows = String::from("time_s,intensity,f1_hz,b1_hz,f2_hz,b2_hz,f3_hz,b3_hz,f4_hz,b4_hz");
    for frame in 0..frames {
        let (intensity, mut cells) = (values.number()?, [f64::NAN; 8]);
        for index in 0..values.count()?.saturating_mul(2) {
            let value = values.number()?;
            cells.get_mut(index).into_iter().for_each(|cell| *cell = value);
        }
        rows += &format!("\n{:.9},{intensity:e}", first_s + frame as f64 * step_s);
        cells.iter().for_each(|cell| rows += &format!(",{cell:e}"));
    }
    Ok(Some(rows))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_formant_keeps_the_numbers_of_those_above_it() {
        let (mut out, nan) = (Vec::new(), f32::NAN);
        write_formant(&mut out, 0.005, 0.01, 0.01, &[[nan, 1500.0, nan, nan]], &[[nan, 80.0, nan, nan]], &[-20.0])
            .unwrap();
        let text = String::from_utf8(out).unwrap();
        let values: Vec<&str> = text.lines().skip(2).filter_map(|line| Some(line.split_once(" = ")?.1)).collect();
        assert_eq!(values.join(" "), "0 0.01 1 0.01 0.005 4 1e-2 2 --undefined-- --undefined-- 1500.00 80.00");
        assert!(
            write_formant(&mut Vec::new(), 0.0, 0.01, 1.0, &[], &[], &[])
                .unwrap_err()
                .to_string()
                .contains("too short")
        );
    }
}
