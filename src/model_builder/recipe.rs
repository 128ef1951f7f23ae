//! Recipes: which grid to measure on, and which factors to take in which order.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::quoted;
use crate::error::{Error, Result, ensure};
use crate::model::{MAX_GRID_LINES, MAX_PARAMETERS};

const BUILT_IN: [(&str, &str); 3] = [
    ("maeda", include_str!("../../recipes/maeda.json")),
    ("bergame", include_str!("../../recipes/bergame.json")),
    ("cai", include_str!("../../recipes/cai.json")),
];
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_HIDDEN_UNITS: usize = 256;

/// A grid and a list of factors. Its JSON form is described in `docs/building-models.md`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// A short name.
    pub name: String,
    /// Where the method comes from.
    #[serde(default)]
    pub about: String,
    /// The lines to measure on.
    pub grid: GridPlan,
    /// In order of extraction.
    pub factors: Vec<Factor>,
    /// Whether a rising lower lip narrows the section at the incisors.
    #[serde(default)]
    pub incisor_limit: bool,
    /// The size of a perceptron to compare the linear model with.
    pub perceptron_hidden: Option<usize>,
}

/// A semi-polar grid, before it is placed on a speaker. Lines count from 1 at the glottis.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GridPlan {
    /// Lines from the glottis to below the tongue root, which follow the larynx.
    pub larynx_lines: usize,
    /// Fixed lines from the tongue root forward.
    pub tongue_lines: usize,
    /// Lines that follow the tongue tip; the last one passes through it.
    #[serde(default)]
    pub tip_lines: usize,
    /// Lines from there to the upper incisor.
    pub dental_lines: usize,
    /// Whether the apex's two coordinates join the tongue's vector.
    #[serde(default)]
    pub apex: bool,
    /// How much denser the fixed lines are in the two straight parts than in the bend; 1 if absent.
    pub straight_density: Option<f64>,
    /// The centre of the bend, in the contours' coordinates; automatic if absent.
    pub centre_mm: Option<[f64; 2]>,
    /// The way up the pharynx, anticlockwise from forward; automatic if absent.
    pub pharynx_deg: Option<f64>,
    /// The way out of the mouth, anticlockwise from forward; automatic if absent.
    pub mouth_deg: Option<f64>,
}

/// One parameter of the model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Factor {
    /// The parameter's name.
    pub name: String,
    /// What it is taken from.
    pub from: Source,
    /// The factors regressed out of its source first. By default, all earlier ones that move the source.
    pub after: Option<Vec<String>>,
    /// What it predicts.
    pub moves: Vec<Group>,
    /// The first and last line on which a positive value moves the tongue outwards; the source's by default.
    pub raises: Option<[usize; 2]>,
    /// Whether it is taken only on request.
    #[serde(default)]
    pub optional: bool,
}

/// What a factor is taken from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Source {
    /// A named measure.
    Measure(Measure),
    /// The line with the most variance left.
    MostVariance {
        /// The first and last line to choose from.
        lines: [usize; 2],
    },
    /// A principal component.
    Component {
        /// The first and last line.
        lines: [usize; 2],
        /// 1 for the first component.
        rank: usize,
        /// Which matrix is decomposed.
        #[serde(default)]
        matrix: Matrix,
    },
}

/// The matrix whose eigenvectors are the components.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Matrix {
    /// Every line counts alike, as in the papers.
    #[default]
    Correlation,
    /// Lines count by how far they move.
    Covariance,
}

/// A number measured in each frame, from the upper incisor: heights are up, and advances forward.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// The lower incisor's height.
    JawHeight,
    /// The lower incisor's advance.
    JawAdvance,
    /// The gap between the lips.
    LipHeight,
    /// The height of the upper lip's lower edge.
    LipElevation,
    /// The upper lip's advance.
    LipProtrusion,
    /// The lower lip's advance.
    LowerLipProtrusion,
    /// From the frame measures.
    LipWidth,
    /// The apex's place along the grid.
    TongueAdvance,
    /// The apex's place across the grid.
    TongueTipHeight,
    /// The tongue root's place along the grid.
    TongueBottom,
    /// The glottis's place along the grid.
    LarynxHeight,
    /// The hyoid bone's advance.
    HyoidAdvance,
    /// The hyoid bone's height.
    HyoidHeight,
    /// The narrowest gap between the velum and the pharynx wall.
    VelumOpening,
}

/// Variables that the same factors move.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    /// The lower incisor.
    Jaw,
    /// The tongue on its grid lines.
    Tongue,
    /// The apex, and so the lines that follow it.
    TongueAdvance,
    /// The larynx's height and front wall, and the hyoid.
    Larynx,
    /// The outer wall, except for the hard palate.
    Walls,
    /// The lips' gap, protrusion, width and area.
    Lips,
    /// Both lips' height together.
    LipElevation,
    /// The way to the nose.
    Velum,
}

impl Measure {
    /// The name in recipes and reports.
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }
}

impl Source {
    pub(super) fn lines(&self) -> Option<[usize; 2]> {
        match self {
            Self::Measure(_) => None,
            Self::MostVariance { lines } | Self::Component { lines, .. } => Some(*lines),
        }
    }
}

impl Recipe {
    /// The built-in recipe of this name, or else the recipe in this file.
    pub fn find(name: &Path) -> Result<Self> {
        if let Some((_, text)) = BUILT_IN.iter().find(|(known, _)| name.as_os_str().eq_ignore_ascii_case(known)) {
            return Self::from_json(text.as_bytes());
        }
        if !name.is_file() {
            return Err(
                Error::invalid("no such recipe; use maeda, bergame, cai or the path of a recipe file").about(name)
            );
        }
        crate::input::parse_file(name, "a recipe", MAX_FILE_BYTES, Self::from_json)
    }

    /// Parses and checks a recipe file's bytes.
    pub fn from_json(bytes: &[u8]) -> Result<Self> {
        let recipe: Self = serde_json::from_str(&crate::input::text(bytes))
            .map_err(|error| Error::invalid(format!("not a recipe: {error}; see docs/building-models.md")))?;
        recipe.check()?;
        Ok(recipe)
    }

    /// Takes an optional factor too.
    pub fn include(&mut self, name: &str) -> Result<()> {
        let names = self.factors.iter().map(|factor| factor.name.as_str()).collect::<Vec<_>>().join(", ");
        let factor = self.factors.iter_mut().find(|factor| factor.name.eq_ignore_ascii_case(name));
        let unknown = || Error::invalid(format!("the recipe has no factor {}; it has {names}", quoted(name)));
        factor.ok_or_else(unknown)?.optional = false;
        Ok(())
    }

    /// Whether the grid can be placed and the factors refer to what exists.
    pub fn check(&self) -> Result<()> {
        let grid = &self.grid;
        let counts = [grid.larynx_lines, grid.tongue_lines, grid.tip_lines, grid.dental_lines, usize::from(grid.apex)];
        ensure!(
            grid.larynx_lines >= 1
                && grid.tongue_lines >= 6
                && grid.dental_lines >= 1
                && counts.into_iter().fold(0, usize::saturating_add) <= MAX_GRID_LINES,
            "the grid needs at least 1 larynx line, 6 tongue lines and 1 dental line, and at most {MAX_GRID_LINES} in all"
        );
        ensure!(!grid.apex || grid.tip_lines == 0, "tip lines already end at the apex; drop `apex` or `tip_lines`");
        let within =
            |value: Option<f64>, least: f64, most: f64| value.is_none_or(|value| (least..=most).contains(&value));
        ensure!(within(grid.straight_density, 0.25, 4.0), "straight_density must be 0.25 to 4");
        ensure!(within(grid.pharynx_deg, 30.0, 150.0), "the pharynx's angle must be 30 to 150 degrees");
        ensure!(within(grid.mouth_deg, -75.0, 25.0), "the mouth's angle must be -75 to 25 degrees");
        ensure!(grid.centre_mm.iter().flatten().all(|mm| mm.is_finite()), "the grid's centre must be two numbers");
        ensure!(
            self.perceptron_hidden.is_none_or(|units| (1..=MAX_HIDDEN_UNITS).contains(&units)),
            "perceptron_hidden must be 1 to {MAX_HIDDEN_UNITS}"
        );
        ensure!((1..=MAX_PARAMETERS).contains(&self.factors.len()), "a recipe has 1 to {MAX_PARAMETERS} factors");
        let last_line = grid.larynx_lines + grid.tongue_lines + grid.tip_lines;
        for (index, factor) in self.factors.iter().enumerate() {
            let name = quoted(&factor.name);
            let is_earlier = |name: &String| self.factors[..index].iter().any(|other| other.name == *name);
            ensure!(
                factor.name.starts_with(|first: char| first.is_ascii_lowercase())
                    && factor.name.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '_'))
                    && !is_earlier(&factor.name),
                "factor {name} needs a name of its own, in lower-case letters, digits and underscores"
            );
            ensure!(
                factor.after.iter().flatten().all(is_earlier),
                "factor {name}: `after` may name only earlier factors"
            );
            ensure!(!factor.moves.is_empty(), "factor {name} moves nothing; list a group under `moves`");
            for [first, last] in factor.from.lines().into_iter().chain(factor.raises) {
                ensure!(
                    1 <= first && first <= last && last <= last_line,
                    "factor {name}: lines {first} to {last} must run upwards within 1 to {last_line}"
                );
            }
            if let Source::Component { lines: [first, last], rank, .. } = factor.from {
                ensure!((1..=last - first + 1).contains(&rank), "factor {name}: rank must be 1 to its number of lines");
            }
        }
        Ok(())
    }
}
