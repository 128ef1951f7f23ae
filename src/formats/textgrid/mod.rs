//! Praat TextGrids, in the long, short, chronological and binary layouts.
//!
//! A [`TextGrid`] is the file as it stands. [`Labels`] are the phones, words and turns chosen from its tiers.

mod labels;
pub(super) mod values;
mod writing;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::ensure;
use crate::input::{self, excerpt};
use crate::{InFile, Result};
pub use labels::Labels;
pub(crate) use labels::is_pause;
use values::{Binary, Text, Values};
pub(crate) use writing::write;

/// The most tiers in a TextGrid.
pub const MAX_TIERS: usize = 1000;
/// The most intervals and points in a TextGrid; twelve hours of speech have about half a million phones.
pub const MAX_INTERVALS: usize = 4_000_000;

/// A labelled stretch of time.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// The start, which belongs to the interval.
    pub start_s: f64,
    /// The end, which belongs to the next.
    pub end_s: f64,
    /// The label.
    pub text: String,
}

impl Interval {
    pub(crate) fn middle_s(&self) -> f64 {
        self.start_s.midpoint(self.end_s)
    }
}

/// One tier of a TextGrid.
#[derive(Debug, Clone, PartialEq)]
pub struct Tier {
    /// The tier's name.
    pub name: String,
    /// Whether this is a point tier, whose items start and end at the same time.
    pub has_points: bool,
    /// Every item, in the file's order.
    pub intervals: Vec<Interval>,
}

/// The tiers of a TextGrid.
#[derive(Debug, Clone, Default)]
pub struct TextGrid {
    path: Option<PathBuf>,
    tiers: Vec<Tier>,
    intervals: usize,
}

impl TextGrid {
    /// Reads a file. Every later error about its tiers names it.
    pub fn read(path: &Path) -> Result<Self> {
        let grid = input::open(path).and_then(input::bytes).and_then(|bytes| Self::parse(&bytes)).in_file(path)?;
        Ok(Self { path: Some(path.to_owned()), ..grid })
    }

    /// Reads the contents of a file.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut grid = Self::default();
        if let Some(object) = bytes.strip_prefix(b"ooBinaryFile") {
            grid.read_by_tier(&mut Binary::new(object))?;
            return Ok(grid);
        }
        let text = input::text(bytes);
        let mut values = Text::new(&text);
        let file_type = values.string().unwrap_or_default();
        if file_type.starts_with("Praat chronological") {
            grid.read_by_time(&mut values)?;
        } else {
            ensure!(file_type.starts_with("ooTextFile"), "not a Praat TextGrid; save it from Praat as a text file");
            grid.read_by_tier(&mut values)?;
        }
        Ok(grid)
    }

    /// The tiers, from the top.
    pub fn tiers(&self) -> &[Tier] {
        &self.tiers
    }

    /// The names of its speakers, for [`TextGrid::labels`], where several have tiers of their own. Otherwise none.
    pub fn speakers(&self) -> Vec<String> {
        Labels::speakers(&self.tiers)
    }

    /// The phones, words and turns of a phone tier or a speaker. Without a name, those of the one plain choice.
    pub fn labels(&self, tier: Option<&str>) -> Result<Labels> {
        let labels = Labels::choose(&self.tiers, tier);
        match &self.path {
            Some(path) => labels.in_file(path),
            None => labels,
        }
    }

    fn read_by_tier(&mut self, values: &mut impl Values) -> Result<()> {
        let class = values.class()?;
        ensure!(class == "TextGrid", "this is a Praat {}, not a TextGrid; name the TextGrid", excerpt(&class));
        skip_time_domain(values)?;
        let tiers = if values.exists()? { values.count()? } else { 0 };
        for tier in 0..tiers {
            self.read_tier_heading(values)?;
            for _ in 0..values.count()? {
                self.read_item(values, tier)?;
            }
        }
        if values.is_finished() { Ok(()) } else { Err(values.error("there are more items than the stated size")) }
    }

    fn read_by_time(&mut self, values: &mut impl Values) -> Result<()> {
        skip_time_domain(values)?;
        for _ in 0..values.count()? {
            self.read_tier_heading(values)?;
        }
        while !values.is_finished() {
            let tier = values.count()?;
            if !(1..=self.tiers.len()).contains(&tier) {
                return Err(values.error(&format!("there is no tier {tier}")));
            }
            self.read_item(values, tier - 1)?;
        }
        Ok(())
    }

    fn read_tier_heading(&mut self, values: &mut impl Values) -> Result<()> {
        ensure!(self.tiers.len() < MAX_TIERS, "more tiers than the limit of {MAX_TIERS}; remove some");
        let has_points = match values.class()?.as_str() {
            "IntervalTier" => false,
            "TextTier" => true,
            other => return Err(values.error(&format!("'{}' is not a kind of tier", excerpt(other)))),
        };
        self.tiers.push(Tier { name: values.string()?, has_points, intervals: Vec::new() });
        skip_time_domain(values)
    }

    fn read_item(&mut self, values: &mut impl Values, tier: usize) -> Result<()> {
        self.intervals += 1;
        ensure!(self.intervals <= MAX_INTERVALS, "more intervals than the limit of {MAX_INTERVALS}; split the file");
        let tier = &mut self.tiers[tier];
        let start_s = values.time_s()?;
        let end_s = if tier.has_points { start_s } else { values.time_s()? };
        tier.intervals.push(Interval { start_s, end_s, text: values.string()? });
        Ok(())
    }
}

fn skip_time_domain(values: &mut impl Values) -> Result<()> {
    values.time_s()?;
    values.time_s().map(drop)
}
