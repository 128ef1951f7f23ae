//! Each group's mean tongue with its spread. All are drawn in one head, of the speakers' mean size.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;
use unicode_normalization::UnicodeNormalization;

use super::Figure;
use super::canvas::Canvas;
use crate::error::{Error, Result, Setting, ensure};
use crate::formats::shapes::{Shapes, read_anatomy, tables_model};
use crate::formats::table::{Table, speaker_key};
use crate::formats::textgrid::is_pause;
use crate::input::{excerpt, listing};
use crate::model::{Anatomy, Region, Tract};
use crate::report::geometry::{Place, place};
use crate::report::head::Head;
use crate::{Model, Note};

/// Okabe and Ito's colours, which colour-blind readers can tell apart, without their yellow. Past these they are dashed.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const MOST_GROUPS: usize = 2 * COLOURS.len();
/// The parts of the head that frame the tongue.
const FRAME: [&str; 6] = ["upper-face", "velum", "lower-lip", "mandible", "lower-incisor", "upper-incisor"];
/// The share of the head's view that is cut from its left, bottom, right and top.
const CROP: [f32; 4] = [0.16, 0.18, 0.12, 0.23];
const BLOCK_SHAPES: usize = 1_024;

/// Shapes by the values of some columns.
pub(crate) struct Groups {
    by: Vec<String>,
    only: Vec<String>,
    /// The model of the first table, which the others must share.
    model: Option<Model>,
    shapes: BTreeMap<Vec<String>, Vec<f32>>,
    /// The sum of the rows' two scales, and their count.
    sizes: [f64; 3],
    /// The values of the first column that `only` passed over, for a message.
    others: BTreeSet<String>,
    /// Each speaker's first spelling.
    spellings: BTreeMap<String, String>,
}

impl Groups {
    pub fn new(by: &[String], only: &[String]) -> Self {
        let (by, only) = (
            by.iter().map(|name| name.trim().to_lowercase()).collect(),
            only.iter().map(|value| value.trim().nfc().collect()).collect(),
        );
        Self {
            by,
            only,
            model: None,
            shapes: BTreeMap::new(),
            sizes: [0.0; 3],
            others: BTreeSet::new(),
            spellings: BTreeMap::new(),
        }
    }

    /// Adds the rows that are speech and have every value. `name` is the file and the speaker of a table without those.
    pub fn add(&mut self, table: &Table, name: &str, model: &Model) -> Result<Vec<Note>> {
        if self.by.is_empty() {
            self.by.push(if table.has("phone") { "phone" } else { "speaker" }.into());
        }
        let own_model = tables_model(table, model)?;
        if self.model.get_or_insert_with(|| own_model.clone()).id() != own_model.id() {
            return Err(table.error("its model is not that of the other inputs; plot each model's tables apart"));
        }
        let speakers = table.each_speaker(|own| {
            let column = |column: &String| match own.texts(column) {
                Err(_) if column == "file" || column == "speaker" => Ok(vec![name.to_owned(); own.len()]),
                texts => texts.map(|texts| texts.into_iter().map(|text| text.nfc().collect()).collect()),
            };
            let values: Vec<Vec<String>> = self.by.iter().map(column).collect::<Result<_>>()?;
            Ok((
                Shapes::from_table(own, model)?,
                read_anatomy(own)?,
                own.optional_numbers("speech", f64::is_finite, "is not 0 or 1")?,
                values,
            ))
        })?;
        for (shapes, anatomy, speech, values) in speakers.iter().map(|speaker| &speaker.read) {
            // A labelled phone counts even where it is silent.
            let phones = self.by.iter().position(|column| column == "phone").map(|column| &values[column]);
            let is_sound = |label: &String| !is_pause(label) || self.only.contains(label);
            let counts = |row: &usize| phones.map_or(speech[*row] != 0.0, |labels| is_sound(&labels[*row]));
            let shapes = shapes.values().chunks(own_model.parameters.len()).enumerate().filter(|(row, _)| counts(row));
            for (row, shape) in shapes.filter(|(row, _)| values.iter().all(|column| !column[*row].is_empty())) {
                let mut value = |(name, own): (&String, &Vec<String>)| match name == "speaker" {
                    true => self.spellings.entry(speaker_key(&own[row])).or_insert_with(|| own[row].clone()).clone(),
                    false => own[row].clone(),
                };
                let key: Vec<String> = self.by.iter().zip(values).map(&mut value).collect();
                if self.only.is_empty() || self.only.contains(&key[0]) {
                    self.shapes.entry(key).or_default().extend_from_slice(shape);
                    self.sizes
                        .iter_mut()
                        .zip([anatomy.mouth_scale, anatomy.pharynx_scale, 1.0])
                        .for_each(|(sum, term)| *sum += f64::from(term));
                } else {
                    self.others.extend(key.into_iter().next());
                }
            }
        }
        Ok(speakers.iter().flat_map(|speaker| speaker.read.0.notes().to_vec()).collect())
    }

    pub fn figure(self) -> Result<(Figure, Option<Note>)> {
        if let Some(missing) = self.only.iter().find(|value| !self.shapes.keys().any(|key| key[0] == **value)) {
            let present = listing(self.shapes.keys().map(|key| &key[0]).chain(&self.others).map(String::as_str));
            let error = Error::invalid(format!("no row's {} is '{}'", excerpt(&self.by[0]), excerpt(missing)));
            return Err(error.advise(format!("give {{}} some of {present}"), Setting::Only));
        }
        ensure!(!self.shapes.is_empty(), "no row of speech has a value in each column to group by"; "change {}", By);
        let [mouth_scale, pharynx_scale] = [0, 1].map(|scale| (self.sizes[scale] / self.sizes[2]) as f32);
        let tract =
            &Tract::new(self.model.expect("there are rows").with_anatomy(Anatomy { mouth_scale, pharynx_scale }))?;
        let mut groups = Vec::from_iter(self.shapes);
        groups.sort_by_key(|(_, shapes)| std::cmp::Reverse(shapes.len()));
        let left_out: Vec<String> =
            groups.drain(MOST_GROUPS.min(groups.len())..).map(|(key, _)| key.join(", ")).collect();
        groups.sort_by_cached_key(|(key, _)| (self.only.iter().position(|value| *value == key[0]), key.clone()));

        let mut canvas = framed(tract, &mean_shape(tract, groups.iter().map(|(_, shapes)| shapes)));
        let drawn: Vec<_> = groups.iter().map(|(_, shapes)| mean_tongue(tract, shapes)).collect();
        for (tongue, colour) in drawn.iter().zip(COLOURS.iter().cycle()) {
            let side =
                |sign: f32| tongue.iter().map(move |(mean, sd)| mean + sd * sign).map(|point| [point.re, point.im]);
            let band: Vec<_> = side(1.0).chain(side(-1.0).rev()).collect();
            canvas.curve(
                "spread",
                &band,
                true,
                &json!({"fill": colour, "fill-opacity": 0.5 / (2.0 + groups.len() as f32).max(3.0) + 0.04}),
            );
        }
        for (index, ((key, shapes), tongue)) in groups.iter().zip(&drawn).enumerate() {
            let (colour, is_dashed) = (COLOURS[index % COLOURS.len()], index >= COLOURS.len());
            let pen = json!({"fill": "none", "stroke": colour, "stroke-width": 0.7, "stroke-dasharray": if is_dashed { "0.7 1.3" } else { "none" }});
            canvas.curve("mean", &Vec::from_iter(tongue.iter().map(|(mean, _)| [mean.re, mean.im])), false, &pen);
            let sensors_mm = tract.sensors_mm(&mean_shape(tract, [shapes].into_iter()))[0];
            let dot = json!({"fill": if is_dashed { "#fff" } else { colour }, "stroke": colour, "stroke-width": 0.35});
            sensors_mm.as_chunks().0[crate::model::flesh::TONGUE_SENSORS..]
                .iter()
                .for_each(|sensor_mm| canvas.dot(*sensor_mm, &dot));
            let name: String = key.join(", ").chars().take(28).collect();
            canvas.explain(format!("{name} ({})", shapes.len() / tract.parameter_count()), dot);
        }
        let caption =
            format!("Means by {} (rows), ± 1 standard deviation. Dots: jaw and lips.", excerpt(&self.by.join(" and ")));
        Ok((canvas.finish(&caption), (!left_out.is_empty()).then_some(Note::GroupsLeftOut(left_out))))
    }
}

fn mean_shape<'a>(tract: &Tract, groups: impl Iterator<Item = &'a Vec<f32>>) -> Vec<f32> {
    let (mut sums, mut rows) = (vec![0.0; tract.parameter_count()], 0.0);
    for shape in groups.flat_map(|shapes| shapes.chunks(tract.parameter_count())) {
        sums.iter_mut().zip(shape).for_each(|(sum, value)| *sum += f64::from(*value));
        rows += 1.0;
    }
    sums.into_iter().map(|sum| (sum / rows) as f32).collect()
}

/// On each of the tongue's grid lines, the mean point and one standard deviation along the line.
fn mean_tongue(tract: &Tract, shapes: &[f32]) -> Vec<(Place, Place)> {
    let (lines, rows) =
        (tract.lines_in(Region::Pharynx, Region::Alveolar), (shapes.len() / tract.parameter_count()) as f64);
    let mut sums = vec![[0.0f64; 4]; lines.len()];
    for contours in shapes.chunks(BLOCK_SHAPES * tract.parameter_count()).flat_map(|block| tract.contours(block)) {
        for (sums, line) in sums.iter_mut().zip(lines.clone()) {
            let ([x, y], [dx, dy]) =
                (contours.inner_mm[line].map(f64::from), tract.lines[line].direction.map(f64::from));
            sums.iter_mut()
                .zip([x, y, x * dx + y * dy, (x * dx + y * dy).powi(2)])
                .for_each(|(sum, term)| *sum += term / rows);
        }
    }
    let point = |([x, y, along, squared], line): ([f64; 4], usize)| {
        let sd_mm = ((squared - along * along).max(0.0) * rows / (rows - 1.0).max(1.0)).sqrt();
        (place([x as f32, y as f32]), place(tract.lines[line].direction) * sd_mm as f32)
    };
    sums.into_iter().zip(lines).map(point).collect()
}

/// The mouth and the throat in grey, without a tongue.
fn framed(tract: &Tract, shape: &[f32]) -> Canvas {
    let head = Head::new(tract);
    let [[left, bottom], [right, top]] = head.drawing.view_mm;
    let (width, height) = (right - left, top - bottom);
    let mut canvas = Canvas::new([
        [left + CROP[0] * width, bottom + CROP[1] * height],
        [right - CROP[2] * width, top - CROP[3] * height],
    ]);
    let points = head.points_mm(shape, &tract.contours(shape)[0], (&[], &[]));
    for (part, own) in head.outlines(&points).filter(|(part, _)| FRAME.contains(&part.name)) {
        canvas.curve(part.name, own, part.closed, &json!({"fill": if part.name.ends_with("incisor") { "#fff" } else { "#f0f0f0" }, "stroke": "#999", "stroke-width": 0.35}));
    }
    canvas
}
