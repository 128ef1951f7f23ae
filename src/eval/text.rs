//! An evaluation as a table to read.

use std::fmt::{Display, Formatter, Result};

use super::{Closures, Evaluation, Figures};
use crate::gestures::ARTICULATORS;
use crate::model::CHANNELS;

/// A figure, or a dash for one that the data do not give.
fn known(figure: f32, decimals: usize) -> String {
    if figure.is_finite() { format!("{figure:.decimals$}") } else { "-".into() }
}

fn section<'a>(out: &mut Formatter, title: &str, rows: impl IntoIterator<Item = (&'a str, &'a Figures)>) -> Result {
    let interval = |ends: Option<[f32; 2]>| {
        ends.filter(|[low, high]| (low + high).is_finite())
            .map_or(String::new(), |[low, high]| format!("{low:.2} to {high:.2}"))
    };
    let rows: Vec<_> = rows.into_iter().filter(|(_, figures)| figures.rmse_mm.is_finite()).collect();
    if rows.is_empty() {
        return Ok(());
    }
    let (band, width) =
        if rows.iter().any(|(_, figures)| figures.r_interval.is_some()) { ("95 %", 15) } else { ("", 0) };
    writeln!(out, "{title:<18}{:>6}  {band:<width$}{:>8}  {band:<width$}{:>9}", "r", "RMSE mm", "amplitude")?;
    for (name, figures) in rows {
        let Figures { r, r_interval, rmse_mm, rmse_interval_mm, amplitude } = *figures;
        let name = name.replace(char::is_control, " ");
        writeln!(
            out,
            "  {name:<15} {:>6}  {:<width$}{rmse_mm:>8.2}  {:<width$}{:>9}",
            known(r, 3),
            interval(r_interval),
            interval(rmse_interval_mm),
            known(amplitude, 2)
        )?;
    }
    writeln!(out)
}

impl Display for Closures {
    fn fmt(&self, out: &mut Formatter) -> Result {
        if !self.stops.is_empty() {
            writeln!(
                out,
                "stops and nasals   count   closed at: lips %   tip %   dorsum %   nothing %   a wrong place %"
            )?;
        }
        for (name, stops) in ARTICULATORS.into_iter().filter_map(|name| Some((name, self.stops.get(name)?))) {
            let [lips, tip, dorsum, nothing] =
                ["lips", "tip", "dorsum", "nothing"].map(|at| stops.closed_at_percent[at]);
            let (count, wrong) = (stops.count, stops.wrong_percent);
            writeln!(out, "  {name:<15}{count:>7}{lips:>20.0}{tip:>8.0}{dorsum:>11.0}{nothing:>12.0}{wrong:>18.0}")?;
        }
        let rates = [
            ("Vowels that are open", self.vowels_open_percent),
            ("Sibilants that are narrow", self.sibilants_narrow_percent),
        ];
        rates
            .iter()
            .filter(|(_, percent)| percent.is_finite())
            .try_for_each(|(name, percent)| writeln!(out, "{name}: {percent:.0} %"))
    }
}

impl Display for Evaluation {
    fn fmt(&self, out: &mut Formatter) -> Result {
        if self.overall.rmse_mm.is_finite() {
            let (r, rmse_mm) = (known(self.overall.r, 2), self.overall.rmse_mm);
            writeln!(
                out,
                "The estimate follows the measured sensors with a correlation of {r}, and misses them by {rmse_mm:.1} mm."
            )?;
        }
        writeln!(
            out,
            "Recordings: {}. Speakers: {}. Each recording's offset is removed.\n",
            self.recordings,
            self.speakers.len()
        )?;
        let baselines = self.baselines.iter().map(|(name, figures)| (*name, figures));
        section(out, "method", [("inversion", &self.overall)].into_iter().chain(baselines))?;
        section(out, "channel", CHANNELS.into_iter().filter_map(|name| Some((name, self.channels.get(name)?))))?;
        section(out, "speaker", self.speakers.iter().map(|(name, figures)| (name.as_str(), figures)))?;
        section(out, "phone class", self.phone_classes.iter().map(|(name, figures)| (*name, figures)))?;
        self.closures.iter().try_for_each(|closures| writeln!(out, "{closures}"))?;
        if self.formant_residual_percent[0].is_finite() {
            let [f1, f2, f3] = self.formant_residual_percent.map(|percent| known(percent, 1));
            writeln!(out, "Median formant residual: F1 {f1} %, F2 {f2} %, F3 {f3} %")?;
        }
        if self.speed_ratio.is_finite() {
            writeln!(out, "The fastest movements have {:.2} of their measured speed", self.speed_ratio)?;
        }
        if let Some(gestures) = &self.gestures {
            let (error_ms, ratio) = (known(gestures.error_ms, 0), known(gestures.peak_velocity_ratio, 2));
            let (count, percent) = (gestures.count, gestures.found_percent);
            writeln!(
                out,
                "Of {count} clear gestures, {percent:.0} % are found; median landmark error {error_ms} ms, peak velocity {ratio} of the measured"
            )?;
        }
        if self.band_90_coverage_percent.is_finite() {
            let (percent, sd_mm) = (self.band_90_coverage_percent, self.stated_sd_mm);
            writeln!(
                out,
                "The 90 % bands hold the truth {percent:.0} % of the time, with a mean deviation of {sd_mm:.2} mm"
            )?;
        }
        Ok(())
    }
}
