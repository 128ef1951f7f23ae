//! Tables of traced contours, with a row for each point or a row for each tongue contour.

use std::collections::{BTreeMap, HashMap};
use std::ops::{Index, IndexMut};

use super::curve::Place;
use super::quoted;
use super::splines::{has_splines, tongue_points};
use crate::Result;
use crate::formats::table::{Table, speaker_key};

/// The most frames of one speaker.
pub const MAX_FRAMES: usize = 100_000;
/// The most points on one part in one frame.
pub const MAX_POINTS: usize = 5_000;
/// No scanner's coordinates come near this.
const MAX_COORDINATE_MM: f64 = 10_000.0;
/// The second is Articulate Assistant's.
const SPEAKER_COLUMNS: [&str; 2] = ["speaker", "client family name"];
/// The most missing points that are bridged to reach the end point of a contour in a row.
const LONGEST_END_GAP: usize = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    Tongue,
    Jaw,
    Chin,
    LowerLip,
    UpperLip,
    Palate,
    Velum,
    Pharynx,
    LarynxFront,
    LarynxBack,
    Epiglottis,
    Hyoid,
    UpperIncisor,
    LowerIncisor,
}

/// Each part with its name, in order.
pub(crate) const PARTS: [(Part, &str); 14] = [
    (Part::Tongue, "tongue"),
    (Part::Jaw, "jaw"),
    (Part::Chin, "chin"),
    (Part::LowerLip, "lower_lip"),
    (Part::UpperLip, "upper_lip"),
    (Part::Palate, "palate"),
    (Part::Velum, "velum"),
    (Part::Pharynx, "pharynx"),
    (Part::LarynxFront, "larynx_front"),
    (Part::LarynxBack, "larynx_back"),
    (Part::Epiglottis, "epiglottis"),
    (Part::Hyoid, "hyoid"),
    (Part::UpperIncisor, "upper_incisor"),
    (Part::LowerIncisor, "lower_incisor"),
];

impl Part {
    pub fn name(self) -> &'static str {
        PARTS[self as usize].1
    }

    /// The part that a row's cell names.
    pub fn of(cell: &str, table: &Table, row: usize) -> Result<Self> {
        let name = cell.to_lowercase().replace(|letter: char| letter.is_whitespace() || letter == '-', "_");
        PARTS.iter().find(|(_, known)| *known == name).map(|(part, _)| *part).ok_or_else(|| {
            let problem =
                format!("{} is not a part; use one of {}", quoted(cell), PARTS.map(|(_, name)| name).join(", "));
            table.cell_error(row, "part", &problem)
        })
    }
}

/// One image's curves. A part that is not traced has no points.
#[derive(Debug, Clone, Default)]
pub(super) struct Frame {
    pub label: String,
    pub parts: [Vec<Place>; PARTS.len()],
}

impl Frame {
    pub fn move_points(&mut self, to: impl Fn(Place) -> Place) {
        self.parts.iter_mut().flatten().for_each(|place| *place = to(*place));
    }
}

impl Index<Part> for Frame {
    type Output = Vec<Place>;
    fn index(&self, part: Part) -> &Vec<Place> {
        &self.parts[part as usize]
    }
}

impl IndexMut<Part> for Frame {
    fn index_mut(&mut self, part: Part) -> &mut Vec<Place> {
        &mut self.parts[part as usize]
    }
}

/// One part's curve in every frame.
pub(super) fn curves(frames: &[Frame], part: Part) -> impl Iterator<Item = &[Place]> + Clone {
    frames.iter().map(move |frame| frame[part].as_slice())
}

/// One speaker's traced frames.
#[derive(Debug, Clone, Default)]
pub struct Tracings {
    /// From the `speaker` column, if the table has one.
    pub speaker: Option<String>,
    pub(super) frames: Vec<Frame>,
    /// Stray points that were set aside in reading.
    pub(super) lone_points: usize,
}

/// A frame's label, in which `7`, `007` and `7.0` are the same frame.
pub(super) fn frame_label(text: &str) -> String {
    text.parse::<f64>().ok().filter(|number| number.abs() < 1e15).map_or(text.to_owned(), |number| number.to_string())
}

impl Tracings {
    /// Each speaker's frames, in order of the speakers' names.
    pub fn from_table(table: &Table) -> Result<Vec<Self>> {
        if table.is_empty() {
            return Err(table.error("the table has no rows; add the traced points"));
        }
        let mut spellings = HashMap::new();
        let mut speakers =
            SPEAKER_COLUMNS.iter().find(|name| table.has(name)).map(|name| table.texts(name)).transpose()?;
        // A name in two spellings is one speaker. Neighbouring rows nearly always spell it alike.
        let mut last = ("", "");
        for name in speakers.iter_mut().flatten() {
            last = if *name == last.0 { last } else { (*name, *spellings.entry(speaker_key(name)).or_insert(*name)) };
            *name = last.1;
        }
        let mut collector = Collector {
            table,
            speakers,
            found: BTreeMap::new(),
            positions: HashMap::new(),
            lone_points: HashMap::new(),
        };
        if has_splines(table) && !table.has("x_mm") {
            collector.contour_rows()?
        } else {
            collector.point_rows()?
        }
        let Collector { found, lone_points, .. } = collector;
        let named = |(speaker, frames): (Option<&str>, _)| Self {
            speaker: speaker.map(str::to_owned),
            frames,
            lone_points: lone_points.get(&speaker).copied().unwrap_or(0),
        };
        Ok(found.into_iter().map(named).collect())
    }

    /// Whether a table has the columns of either layout.
    pub fn fits(table: &Table) -> bool {
        table.has("x_mm") || has_splines(table)
    }
}

/// Ultrasound software keeps a point on the fan's edge even where the tongue ends far short of it. Forgets an end
/// point that a gap cuts off from the rest, and returns how many.
fn forget_lone_ends(places: &mut [Place]) -> usize {
    let known: Vec<usize> = (0..places.len()).filter(|index| !places[*index].sum().is_nan()).collect();
    let [first, second, .., last_but_one, last] = known[..] else { return 0 };
    let ends = [(first, second), (last, last_but_one)].into_iter();
    let lone: Vec<_> = ends.filter(|(end, next)| end.abs_diff(*next) > LONGEST_END_GAP + 1).collect();
    lone.iter().for_each(|(end, _)| places[*end].x = f64::NAN);
    lone.len()
}

struct Collector<'a> {
    lone_points: HashMap<Option<&'a str>, usize>,
    table: &'a Table,
    speakers: Option<Vec<&'a str>>,
    found: BTreeMap<Option<&'a str>, Vec<Frame>>,
    positions: HashMap<(Option<&'a str>, String), usize>,
}

impl Collector<'_> {
    /// `frame,part,x_mm,y_mm`.
    fn point_rows(&mut self) -> Result<()> {
        let table = self.table;
        let (labels, parts) = (table.texts("frame")?, table.texts("part")?);
        let (x_mm, y_mm) = (self.coordinates("x_mm")?, self.coordinates("y_mm")?);
        for row in 0..table.len() {
            if labels[row].is_empty() {
                return Err(table.cell_error(row, "frame", "the frame is missing; fill it in on every row"));
            }
            let part = Part::of(parts[row], table, row)? as usize;
            self.add(row, frame_label(labels[row]), part, [Place::new(x_mm[row], y_mm[row])])?;
        }
        Ok(())
    }

    /// A tongue in each row. Rows count from 1 unless `frame` names them.
    fn contour_rows(&mut self) -> Result<()> {
        let table = self.table;
        let points = tongue_points(table, |column| self.coordinates(column))?;
        let labels = if table.has("frame") { Some(table.texts("frame")?) } else { None };
        for row in 0..table.len() {
            // Frame numbers start again in each recording, and a row is always a contour of its own.
            self.positions.clear();
            let label = labels.as_ref().map_or((row + 1).to_string(), |labels| frame_label(labels[row]));
            let mut places: Vec<Place> = points.iter().map(|point| point[row]).collect();
            let speaker = self.speakers.as_ref().map(|speakers| speakers[row]);
            *self.lone_points.entry(speaker).or_default() += forget_lone_ends(&mut places);
            self.add(row, label, Part::Tongue as usize, places)?;
        }
        Ok(())
    }

    fn coordinates(&self, column: &str) -> Result<Vec<f64>> {
        let values = self.table.numbers(column)?;
        match values.iter().position(|value| value.abs() > MAX_COORDINATE_MM) {
            Some(row) => Err(self.table.cell_error(row, column, "beyond 10 metres; use mm, and leave unknowns empty")),
            None => Ok(values),
        }
    }

    fn add(&mut self, row: usize, label: String, part: usize, places: impl IntoIterator<Item = Place>) -> Result<()> {
        let speaker = self.speakers.as_ref().map(|speakers| speakers[row]);
        if speaker == Some("") {
            return Err(self.table.cell_error(row, "speaker", "the speaker is missing; fill it in on every row"));
        }
        let frames = self.found.entry(speaker).or_default();
        let position = *self.positions.entry((speaker, label)).or_insert_with_key(|(_, label)| {
            frames.push(Frame { label: label.clone(), ..Frame::default() });
            frames.len() - 1
        });
        let curve = &mut frames[position].parts[part];
        curve.extend(places.into_iter().filter(|place| !place.sum().is_nan()));
        curve.dedup_by(|next, last| next == last);
        if curve.len() > MAX_POINTS || frames.len() > MAX_FRAMES {
            return Err(self.table.error(format!(
                "line {}: past the limit of {MAX_POINTS} points a part or {MAX_FRAMES} frames a speaker; thin them out",
                self.table.line(row)
            )));
        }
        Ok(())
    }
}
