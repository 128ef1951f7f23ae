//! Labels of place and manner, for the spectral cue to learn.

use half::f16;

use crate::Result;
use crate::analysis::Tracks;
use crate::formats::table::Table;
use crate::model::Gesture;
use crate::predictor::Outputs;

/// What a table may give besides the gestures.
const FEATURES: [&str; 3] = ["speech", "rounded", "nasal"];

/// The probabilities of some gestures and features over time.
#[derive(Debug, Clone)]
pub struct Constrictions {
    time_s: Vec<f64>,
    /// Half precision is plenty, and a corpus has millions of rows.
    columns: Vec<(String, Vec<f16>)>,
}

impl Constrictions {
    /// Takes a table with `time_s`, and a column of probabilities for each of some [gestures](Gesture::named), `speech`,
    /// `rounded` and `nasal`.
    pub fn from_table(table: &Table) -> Result<Self> {
        let time_s = table.complete_numbers("time_s")?;
        if time_s.is_empty() || !time_s.is_sorted() {
            return Err(table.error("the table needs rows, in the order of their time_s"));
        }
        let column = |name: &String| {
            if !FEATURES.contains(&name.as_str()) && Gesture::named(name).next().is_none() {
                return Err(
                    table.error(format!("{name:?} is not a gesture, nor one of {}; rename it", FEATURES.join(", ")))
                );
            }
            let values =
                table.optional_numbers(name, |p| (0.0..=1.0).contains(&p), "is not a probability from 0 to 1")?;
            Ok((name.clone(), values.into_iter().map(f16::from_f64).collect()))
        };
        let mut columns: Vec<_> =
            table.names().iter().filter(|name| *name != "time_s").map(column).collect::<Result<_>>()?;
        columns.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(Self { time_s, columns })
    }

    /// Its gestures and features, as a network's outputs.
    pub(super) fn outputs(&self) -> Outputs {
        let (features, gestures) =
            self.columns.iter().map(|(name, _)| name.clone()).partition(|name| FEATURES.contains(&name.as_str()));
        Outputs { channels: Vec::new(), gestures, features }
    }

    /// For each of some frames, the probability of each of a network's classes; NaN where it is unknown.
    pub(super) fn each_frame(&self, tracks: &Tracks, frames: std::ops::Range<usize>, outputs: &Outputs) -> Vec<f16> {
        let column = |name: &String| self.columns.iter().find(|(own, _)| own == name).map(|(_, values)| values);
        let columns: Vec<_> = outputs.class_names().map(column).collect();
        let frame = |frame: usize| {
            let (time_s, times_s) = (tracks.time_s(frame), &self.time_s);
            let after = times_s.partition_point(|row_s| *row_s < time_s);
            let share = (1..times_s.len())
                .contains(&after)
                .then(|| (time_s - times_s[after - 1]) / (times_s[after] - times_s[after - 1]));
            columns.iter().map(move |values| {
                let mixed = values.zip(share).map(|(values, share)| {
                    let (before, after) = (values[after - 1].to_f32(), values[after].to_f32());
                    before + share as f32 * (after - before)
                });
                f16::from_f32(mixed.unwrap_or(f32::NAN))
            })
        };
        frames.flat_map(frame).collect()
    }
}
