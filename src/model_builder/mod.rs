//! A speaker's own [`Model`] from traced contours, after Beautemps, Badin and Bailly (2001) and Cai, Laprie, Busset
//! and Hirsch (2009).
//!
//! [`build`] cleans the [`Tracings`], removes head movement, measures them on a semi-polar grid, and takes the factors
//! that a [`Recipe`] names. [`fit_areas`] and [`fit_vowel_space`] then fit the area law to the speaker's formants.
//! Time and memory grow linearly with the frames.

mod area_fit;
mod assemble;
mod borrow;
mod clean;
pub(crate) mod contours;
pub(crate) mod curve;
mod figures;
mod frame_measures;
mod grid;
mod guided_pca;
mod head_movement;
mod info;
mod landmarks;
mod layout;
mod least_squares;
mod measure;
mod nomogram;
mod outliers;
mod recipe;
mod splines;
mod tube;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use area_fit::{AreaFit, MIN_FORMANT_FRAMES, fit_areas, fit_vowel_space};
pub use borrow::completed;
use contours::MAX_FRAMES;
pub use contours::Tracings;
pub use figures::{Correlations, FactorFigures, Figures, PerceptronFigures};
pub(crate) use frame_measures::FORMANT_COLUMNS;
pub use frame_measures::{FrameMeasure, FrameMeasures};
pub use info::{info_json, info_text};
pub use nomogram::nomograms_svg;
pub use recipe::{Factor, GridPlan, Group, Matrix, Measure, Recipe, Source};
pub use splines::read_contours;

use crate::error::{Error, Result, ensure};
use crate::formats::columns::Columns;
use crate::model::{Model, Prior};
use assemble::Regressions;
use figures::rounded;
use guided_pca::Decomposition;
use measure::Measured;

/// The fewest frames that make a model. Beautemps et al. report one from eight.
const MIN_FRAMES: usize = 8;
/// Added to each parameter's variance, so that factors which repeat each other still make a proper prior.
const PRIOR_RIDGE: f64 = 1e-3;

/// What was done to the tracings before the analysis.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// The frames in the table.
    pub frames_read: usize,
    /// The frames analysed.
    pub frames_kept: usize,
    /// Traced points set aside.
    pub stray_points: usize,
    /// Measures and grid crossings set aside.
    pub wild_values: usize,
    /// The RMS movement removed at the palate, if it is traced.
    pub head_movement_mm: Option<f64>,
    /// The centre of the grid's bend, in the contours' coordinates.
    pub grid_centre_mm: [f64; 2],
    /// The way up the pharynx, anticlockwise from forward.
    pub grid_pharynx_deg: f64,
    /// The way out of the mouth, anticlockwise from forward.
    pub grid_mouth_deg: f64,
    /// The stand-ins used and the factors left out.
    pub notes: Vec<String>,
}

/// A model, with the analysis that made it.
#[derive(Debug, Clone)]
pub struct Built {
    /// With a default α-β law if it has walls and lips. Its statistics hold `tally`, `figures` and the recipe.
    pub model: Model,
    /// What was done to the tracings.
    pub tally: Tally,
    /// How well the factors describe them.
    pub figures: Figures,
    /// The label of each frame that was kept.
    pub frames: Vec<String>,
    /// Those frames' parameters, one shape after another.
    pub shapes: Vec<f32>,
    /// Those frames' measures.
    pub measures: Vec<FrameMeasure>,
}

impl Built {
    /// Whether a model has these parameters and this tongue, so that these shapes are its frames too.
    pub fn is_origin_of(&self, model: &Model) -> bool {
        const SAME_MM: f32 = 0.01;
        let ones = vec![1.0; model.parameters.len()];
        let outline =
            |model: &Model| -> Vec<f32> { model.lines.iter().flat_map(|line| line.inner.at(&ones)).collect() };
        let (own, theirs) = (outline(&self.model), outline(model));
        self.model.parameters == model.parameters
            && own.len() == theirs.len()
            && own.iter().zip(theirs).all(|(own, theirs)| (own - theirs).abs() < SAME_MM)
    }

    /// Each kept frame's label and parameters.
    pub fn shape_table(&self) -> Columns {
        let mut table = Columns::default();
        table.push_texts("frame", self.frames.clone());
        for (index, name) in crate::formats::shapes::parameter_columns(&self.model).enumerate() {
            let values = self
                .shapes
                .chunks(self.model.parameters.len())
                .map(|shape| shape.get(index).map_or(f64::NAN, |value| f64::from(*value)));
            table.push_numbers(name, values.collect(), 4);
        }
        table
    }
}

/// A user's text, cut and escaped to fit in a one-line message.
fn quoted(text: &str) -> String {
    format!("'{}'", crate::input::excerpt(text))
}

fn enough_frames(count: usize) -> Result<()> {
    ensure!(count >= MIN_FRAMES, "{count} frames have a usable tongue, and a model needs {MIN_FRAMES}; trace more");
    Ok(())
}

/// Cleans, aligns, measures and screens the frames.
fn prepare(tracings: &Tracings, beside: &FrameMeasures, recipe: &Recipe) -> Result<(Measured, Tally)> {
    let mut frames = tracings.frames.clone();
    ensure!(
        !beside.misses_all(frames.iter().map(|frame| &frame.label)),
        "the frame measures name none of the contours' frames; use the same `frame` values in both"
    );
    let mut tally = Tally {
        frames_read: frames.len(),
        stray_points: tracings.lone_points + clean::remove_stray_points(&mut frames),
        ..Tally::default()
    };
    enough_frames(frames.iter().filter(|frame| measure::has_tongue(frame)).count())?;
    clean::check_scale(&frames)?;
    let signs = clean::face_forward(&mut frames);
    for (sign, note) in
        [(signs.x, "the contours face -x, and were mirrored"), (signs.y, "y runs down, and was turned up")]
    {
        tally.notes.extend((sign < 0.0).then(|| note.to_owned()));
    }
    frames.iter_mut().for_each(clean::order_points);
    tally.head_movement_mm = head_movement::remove_movement(&mut frames).map(rounded);

    let mut measured = Measured::new(frames, beside, recipe, signs, &mut tally.notes)?;
    ensure!(
        2 * measured.tongue_rows().len() > recipe.grid.tongue_lines,
        "most grid lines miss the tongue; check that the contours face +x, or place the grid yourself"
    );
    tally.wild_values = outliers::forget_wild_values(&mut measured.values);
    outliers::drop_stray_frames(&mut measured);
    tally.frames_kept = measured.labels.len();
    enough_frames(tally.frames_kept)?;
    let grid = &measured.grid;
    tally.grid_centre_mm = grid.centre.component_mul(&signs).map(rounded).into();
    (tally.grid_pharynx_deg, tally.grid_mouth_deg) =
        (rounded(grid.pharynx_rad.to_degrees()), rounded(grid.mouth_rad.to_degrees()));
    Ok((measured, tally))
}

/// Builds one speaker's model. The result depends on neither the thread count nor a seed.
pub fn build(tracings: &Tracings, beside: &FrameMeasures, recipe: &Recipe) -> Result<Built> {
    recipe.check()?;
    let (measured, mut tally) = prepare(tracings, beside, recipe)?;
    let filled = outliers::fill_gaps(&measured.values);
    let wanted = || recipe.factors.iter().filter(|factor| !factor.optional);
    let found = Decomposition::new(&measured, &filled, wanted());
    let parameters: Vec<String> = found.factors.iter().map(|(factor, _)| factor.name.clone()).collect();
    ensure!(!parameters.is_empty(), "nothing that the recipe measures moves; trace frames of different sounds");
    let left_out: Vec<&str> =
        wanted().filter(|factor| !parameters.contains(&factor.name)).map(|factor| factor.name.as_str()).collect();
    if !left_out.is_empty() {
        tally.notes.push(format!("left out {}: not traced, or never moving", left_out.join(", ")));
    }

    let regressions = Regressions::new(&measured, &found);
    let lines = regressions.lines().ok_or_else(|| Error::invalid("the grid misses the walls; place it yourself"))?;
    let scores = found.scores(&filled);
    let measures: Vec<FrameMeasure> = measured.labels.iter().map(|label| beside.of(label)).collect();
    let lip_areas_mm2: Vec<f64> = measures.iter().map(|measure| measure.lip_area_mm2).collect();
    let tube = tube::tube(&regressions, &lines, &scores, &lip_areas_mm2, recipe.incisor_limit, &mut tally.notes);
    if tube.is_none() {
        tally.notes.push(
            "no palate, pharynx or lip: to make sound, the model borrows the built-in walls, jaw and lips".to_owned(),
        );
    }

    let figures = Figures::of(&measured, &filled, &found, recipe.perceptron_hidden);
    let count = parameters.len();
    let mut model = Model {
        name: tracings.speaker.as_ref().map_or(recipe.name.clone(), |speaker| format!("{speaker} {}", recipe.name)),
        credit: format!("Built from traced contours by the recipe {}", quoted(&recipe.name)),
        velum_opening_mm: regressions.velum_opening_mm(),
        sensors: regressions.sensors(&lines),
        prior: Prior::new(vec![0.0; count], &(found.correlations() + DMatrix::identity(count, count) * PRIOR_RIDGE)),
        statistics: serde_json::Map::new(),
        parameters,
        optional_parameters: 0,
        sensors_on_tongue: true,
        lines,
        tube,
    };
    for fields in [json!(tally), json!(figures), json!({ "recipe": recipe, "speaker": tracings.speaker })] {
        info::record(&mut model.statistics, fields);
    }
    model.check()?;
    Ok(Built { model, tally, figures, frames: measured.labels.clone(), shapes: scores.cast().data.into(), measures })
}
