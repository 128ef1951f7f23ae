//! Stretches of a recording's time.

use std::ops::Range;

/// Stretches in seconds, in order and apart.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Spans(Vec<Range<f64>>);

impl Spans {
    /// The union of any stretches.
    pub fn new(spans_s: impl IntoIterator<Item = Range<f64>>) -> Self {
        let mut all: Vec<_> = spans_s.into_iter().collect();
        all.sort_by(|a, b| a.start.total_cmp(&b.start));
        all.dedup_by(|later, kept| {
            let touches = later.start <= kept.end;
            kept.end = if touches { kept.end.max(later.end) } else { kept.end };
            touches
        });
        Self(all)
    }

    pub fn contains(&self, time_s: f64) -> bool {
        self.within(time_s..f64::INFINITY).next().is_some_and(|span| span.start <= time_s)
    }

    /// Those that reach into a stretch.
    pub fn within(&self, stretch_s: Range<f64>) -> impl Iterator<Item = &Range<f64>> {
        let first = self.0.partition_point(|span| span.end <= stretch_s.start);
        self.0[first..].iter().take_while(move |span| span.start < stretch_s.end)
    }

    pub fn duration_s(&self) -> f64 {
        self.0.iter().map(|span| span.end - span.start).sum()
    }

    /// The share of these that others cover.
    pub fn share_in(&self, others: &Self) -> f64 {
        let covered_s = |own: &Range<f64>| -> f64 {
            others.within(own.clone()).map(|other| other.end.min(own.end) - other.start.max(own.start)).sum()
        };
        self.0.iter().map(covered_s).sum::<f64>() / self.duration_s()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// When one speaker has the floor, and when any other has.
#[derive(Debug, Clone, Default)]
pub(crate) struct Turns {
    pub own: Spans,
    /// Empty unless a TextGrid has their tiers.
    pub others: Spans,
}
