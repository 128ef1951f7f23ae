//! Nomograms: each parameter swept from -3 to +3 with the others at zero, as SVG.

use crate::formats::svg::escaped;
use crate::model::{Model, Point, SENSORS};

/// From -3 (blue) through the mean (black) to +3 (red).
const COLOURS: [&str; 7] = ["#2166ac", "#4393c3", "#92c5de", "#000000", "#f4a582", "#d6604d", "#b2182b"];
const PANELS_ACROSS: usize = 3;
const MARGIN_MM: f32 = 8.0;
const PIXELS_A_MM: f32 = 3.2;
const FIRST_OUTER_SENSOR: usize = 3;

fn polyline(places: impl IntoIterator<Item = [f32; 2]>, colour: &str) -> String {
    let places: Vec<String> = places.into_iter().map(|[x, y]| format!("{x:.2},{:.2}", -y)).collect();
    format!("<polyline points=\"{}\" stroke=\"{colour}\"/>\n", places.join(" "))
}

/// The lower incisor and the lips, where the model has them.
fn outer_sensors(model: &Model) -> impl Iterator<Item = &Point> {
    let is_traced = |sensor: &&Point| sensor.mean() != [0.0; 2];
    model.sensors[FIRST_OUTER_SENSOR..SENSORS.len()].iter().filter(is_traced)
}

/// The contours, with the tongue stopped at the wall.
fn contours(model: &Model, shape: &[f32]) -> [Vec<[f32; 2]>; 2] {
    let inner = model.lines.iter().map(|line| {
        let ([x, y], [dx, dy]) = (line.inner.at(shape), line.direction);
        let beyond_mm = line
            .outer
            .as_ref()
            .map(|outer| outer.at(shape))
            .map_or(0.0, |wall| (x - wall[0]) * dx + (y - wall[1]) * dy);
        [x - beyond_mm.max(0.0) * dx, y - beyond_mm.max(0.0) * dy]
    });
    [inner.collect(), model.lines.iter().filter_map(|line| Some(line.outer.as_ref()?.at(shape))).collect()]
}

fn shape_with(model: &Model, parameter: usize, step: usize) -> Vec<f32> {
    (0..model.parameters.len()).map(|index| if index == parameter { step as f32 - 3.0 } else { 0.0 }).collect()
}

fn panel(model: &Model, parameter: usize) -> String {
    let mut svg = String::new();
    for line in &model.lines {
        let [x, y] = line.inner.mean();
        let outer = line.outer.as_ref().map_or([x + 5.0 * line.direction[0], y + 5.0 * line.direction[1]], Point::mean);
        svg += &polyline([[x, y], outer], "#dddddd");
    }
    for step in [0, 6, 1, 5, 2, 4, 3] {
        let (shape, colour) = (shape_with(model, parameter, step), COLOURS[step]);
        svg.extend(
            contours(model, &shape).into_iter().filter(|side| !side.is_empty()).map(|side| polyline(side, colour)),
        );
        for [x, y] in outer_sensors(model).map(|sensor| sensor.at(&shape)) {
            svg += &format!("<circle cx=\"{x:.2}\" cy=\"{:.2}\" r=\"0.9\" fill=\"{colour}\"/>\n", -y);
        }
    }
    svg
}

/// One panel for each parameter. Dots mark the lower incisor and the lips, and grey lines the grid.
pub fn nomograms_svg(model: &Model) -> String {
    let count = model.parameters.len();
    let (mut least, mut most) = ([f32::INFINITY; 2], [f32::NEG_INFINITY; 2]);
    for shape in (0..count).flat_map(|parameter| [0, 6].map(|step| shape_with(model, parameter, step))) {
        for place in
            contours(model, &shape).concat().into_iter().chain(outer_sensors(model).map(|sensor| sensor.at(&shape)))
        {
            (least, most) =
                ([0, 1].map(|axis| least[axis].min(place[axis])), [0, 1].map(|axis| most[axis].max(place[axis])));
        }
    }
    let [width, height] = [0, 1].map(|axis| most[axis] - least[axis] + 2.0 * MARGIN_MM);
    let (all_width, all_height) =
        (width * PANELS_ACROSS as f32, height * count.div_ceil(PANELS_ACROSS) as f32 + MARGIN_MM * 1.5);
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {all_width:.1} {all_height:.1}\" width=\"{:.0}\" \
         height=\"{:.0}\" font-family=\"sans-serif\" font-size=\"4.5\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n\
         <text x=\"{MARGIN_MM}\" y=\"7\">{}: each parameter from -3 (blue) to +3 (red)</text>\n",
        all_width * PIXELS_A_MM,
        all_height * PIXELS_A_MM,
        escaped(&model.name)
    );
    for (parameter, name) in model.parameters.iter().enumerate() {
        let left = (parameter % PANELS_ACROSS) as f32 * width + MARGIN_MM;
        let top = (parameter / PANELS_ACROSS) as f32 * height + 2.5 * MARGIN_MM;
        svg += &format!(
            "<text x=\"{left:.1}\" y=\"{:.1}\" font-weight=\"bold\">{}</text>\n\
             <g transform=\"translate({:.1} {:.1})\" fill=\"none\" stroke-width=\"0.35\">\n{}</g>\n",
            top - 2.0,
            escaped(name),
            left - least[0],
            top + most[1],
            panel(model, parameter)
        );
    }
    svg + "</svg>\n"
}
