//! Praat's long text layout.

use std::io::Write;
use std::ops::Range;

use super::Interval;
use crate::Result;

/// Writes named tiers of intervals, each in the order of time. Praat needs a tier to cover all of `span_s`, so gaps get
/// empty intervals. An interval without a length is left out.
pub(crate) fn write(out: &mut dyn Write, span_s: Range<f64>, tiers: &[(String, Vec<Interval>)]) -> Result<()> {
    let rounded = |time_s: f64| (time_s * 1e6).round() / 1e6;
    let (start_s, end_s, quoted) = (rounded(span_s.start), rounded(span_s.end), |text: &str| text.replace('"', "\"\""));
    writeln!(out, "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n")?;
    writeln!(out, "xmin = {start_s}\nxmax = {end_s}\ntiers? <exists>\nsize = {}\nitem []:", tiers.len())?;
    for (number, (name, intervals)) in (1..).zip(tiers) {
        let known = intervals.iter().filter(|own| own.start_s < own.end_s);
        let ends = known.flat_map(|own| [(own.start_s, ""), (own.end_s, own.text.as_str())]).chain([(end_s, "")]);
        let (mut parts, mut from_s) = (Vec::new(), start_s);
        for (to_s, text) in ends.map(|(to_s, text)| (rounded(to_s).min(end_s), text)) {
            parts.extend((to_s > from_s).then_some((from_s, to_s, text)));
            from_s = from_s.max(to_s);
        }
        writeln!(out, "    item [{number}]:\n        class = \"IntervalTier\"\n        name = \"{}\"", quoted(name))?;
        writeln!(out, "        xmin = {start_s}\n        xmax = {end_s}\n        intervals: size = {}", parts.len())?;
        for (number, (from_s, to_s, text)) in (1..).zip(parts) {
            writeln!(out, "        intervals [{number}]:\n            xmin = {from_s}\n            xmax = {to_s}")?;
            writeln!(out, "            text = \"{}\"", quoted(text))?;
        }
    }
    Ok(())
}
