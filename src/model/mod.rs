//! Linear articulatory models.
//!
//! A [`Model`] is data: points on a semi-polar grid, lip measures and sensors, each [`Linear`] in any
//! number of parameters. A [`Tract`] is a model made ready to compute: it turns parameters into
//! contours, area functions, formants and tract variables.

mod anatomy;
mod area;
mod channels;
mod file;
pub(crate) mod flesh;
pub(crate) mod gesture;
pub(crate) mod kernel;
mod linear;
mod nearest;
pub(crate) mod positions;
mod prior;
pub(crate) mod sample;
mod tract;

use serde::{Deserialize, Serialize};

pub use anatomy::Anatomy;
pub use area::{AreaLaw, LipArea, Lips, Tube};
pub use channels::{CHANNELS, Channels, channels_mm};
pub(crate) use file::{MAX_GRID_LINES, MAX_PARAMETERS};
pub use gesture::{Gesture, Place};
pub use linear::{Linear, Point};
pub use prior::Prior;
pub use tract::{Contours, Tract, TractVariables};

/// The flesh points, in the order of [`Model::sensors`]: tongue tip, body and dorsum, lower incisor,
/// upper and lower lip.
pub const SENSORS: [&str; 6] = ["tt", "tb", "td", "jaw", "ul", "ll"];
/// An x and a y for each of [`SENSORS`].
pub const SENSOR_COORDINATES: usize = 2 * SENSORS.len();
/// The coordinates of all the sensors at one instant: `tt_x`, `tt_y`, `tb_x` and so on.
pub type Sensors = [f32; SENSOR_COORDINATES];
/// Inversion keeps every parameter within this many standard deviations of zero.
pub const PARAMETER_BOUND: f32 = 4.0;

/// `tt_x`, `tt_y`, `tb_x` and so on, as tables name them.
pub(crate) fn coordinate_names() -> impl Iterator<Item = String> {
    SENSORS.iter().flat_map(|sensor| ["x", "y"].map(|axis| format!("{sensor}_{axis}")))
}

/// The stretch of the tract that a grid line crosses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Region {
    /// Below the tongue root.
    Larynx,
    /// From the tongue root to the uvula.
    Pharynx,
    /// Under the soft palate, where /k/ closes.
    Velar,
    /// Under the hard palate, where /j/ is narrowest.
    Palatal,
    /// The tongue's blade and tip, where /t/ closes.
    Alveolar,
    /// From the tongue tip to the incisors.
    Dental,
}

impl Region {
    /// Whether the inner contour here is the tongue.
    pub fn is_tongue(self) -> bool {
        !matches!(self, Self::Larynx | Self::Dental)
    }
}

/// One line of the semi-polar grid, by the points where the two contours cross it.
///
/// On a fixed line the points move along `direction` alone. A line that follows the larynx or the
/// tongue tip also moves sideways.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GridLine {
    /// Where in the tract the line lies.
    pub region: Region,
    /// The unit vector from the inner contour towards the outer one.
    pub direction: [f32; 2],
    /// On the tongue, or the front of the larynx.
    pub inner: Point,
    /// On the pharynx wall, velum or palate. A tongue-only model has none.
    pub outer: Option<Point>,
}

/// A linear articulatory model. Its JSON form is described in `docs/model-format.md`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// A short name.
    pub name: String,
    /// Whose data the model came from, and under which terms.
    pub credit: String,
    /// The parameters' names, which are also their columns in tables.
    pub parameters: Vec<String>,
    /// How many of the last parameters a table may leave out. They are then zero.
    #[serde(default)]
    pub optional_parameters: usize,
    /// The grid, from the glottis to the incisors.
    pub lines: Vec<GridLine>,
    /// What turns the contours into an area function. A tongue-only model has none.
    pub tube: Option<Tube>,
    /// The gap between the velum and the back of the throat, which is shut at zero and below. A model may have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub velum_opening_mm: Option<Linear>,
    /// The flesh points named in [`SENSORS`].
    pub sensors: [Point; SENSORS.len()],
    /// Whether the tongue's three sensors are kept on its contour. Otherwise they are linear in the parameters.
    #[serde(default)]
    pub sensors_on_tongue: bool,
    /// Which shapes are natural.
    pub prior: Prior,
    /// Figures from the analysis that built the model, such as `tongue_variance_percent`.
    #[serde(default)]
    pub statistics: serde_json::Map<String, serde_json::Value>,
}

impl Model {
    /// The built-in model: Maeda's, extended so that it can make consonants.
    pub fn built_in() -> Self {
        Self::from_json(include_bytes!("../../models/extended.json")).expect("the built-in model is valid")
    }

    /// The model called `maeda` or `extended`, or else the one in this file.
    pub fn find(name: &std::path::Path) -> crate::Result<Self> {
        match name.to_str().map(str::to_lowercase).as_deref() {
            Some("maeda") => Ok(Self::maeda()),
            Some("extended") => Ok(Self::built_in()),
            _ => Self::read(name),
        }
    }

    /// Maeda's seven-parameter model, with his published geometry.
    pub fn maeda() -> Self {
        Self::from_json(include_bytes!("../../models/maeda.json")).expect("Maeda's model is valid")
    }

    /// Seven digits that tell this model from another, in tables. They cover all that turns parameters into shapes,
    /// sound and sensors.
    pub fn id(&self) -> u32 {
        let geometry = postcard::to_stdvec(&(&self.parameters, &self.lines, &self.tube, &self.sensors));
        1_000_000 + crc32fast::hash(&geometry.expect("a model is plain data")) % 9_000_000
    }

    /// The model as it was before an optional velum was added as its last parameter, if one was.
    fn without_velum(&self) -> Option<Self> {
        let mut model = Self { velum_opening_mm: None, ..self.clone() };
        model.parameters.pop().filter(|name| name == "velum" && self.optional_parameters > 0)?;
        model.linear_quantities().into_iter().all(|linear| linear.loadings.pop() == Some(0.0)).then_some(model)
    }

    /// Whether a table that carries this id was made by this model.
    pub(crate) fn made_table(&self, id: u32) -> bool {
        // Version 0.1.0 wrote up to six digits, which cover only the mean shape.
        let short_id = |model: &Self| {
            let points = model.lines.iter().map(|line| &line.inner).chain(&model.sensors);
            crc32fast::hash(&points.flat_map(Point::mean).flat_map(f32::to_le_bytes).collect::<Vec<u8>>()) % 1_000_000
        };
        let is_altered_maeda = || short_id(&Self::maeda()) == id && Self::maeda().id() != self.id();
        id == self.id()
            || self.without_velum().is_some_and(|before| before.id() == id)
            || (id == short_id(self) && !is_altered_maeda())
    }

    /// `tt_x`, `tt_y`, `tb_x` and so on.
    pub fn sensor_coordinates(&self) -> impl Iterator<Item = &Linear> {
        self.sensors.iter().flat_map(|point| [&point.x_mm, &point.y_mm])
    }

    /// The sensors' coordinates for one shape, in the same order, before they are put on the tongue.
    pub(crate) fn sensors_mm(&self, parameters: &[f32]) -> [f32; SENSOR_COORDINATES] {
        let mut coordinates = [0.0; SENSOR_COORDINATES];
        coordinates.iter_mut().zip(self.sensor_coordinates()).for_each(|(out, linear)| *out = linear.at(parameters));
        coordinates
    }
}
