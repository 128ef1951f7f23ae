//! A sheet in millimetres with y up, which gets a scale, and a key below it.

use serde_json::{Value, json};

use super::Figure;
use crate::formats::svg::{element, escaped};
use crate::input::excerpt;
use crate::report::geometry::{Place, place};

pub const INK: &str = "#222";
/// A letter's mean width, against its size.
const LETTER_WIDTH: f32 = 0.6;

pub struct Canvas {
    /// The lower left and the upper right corner.
    view_mm: [Place; 2],
    /// The size of text.
    pub em_mm: f32,
    scene: String,
    key: Vec<(String, Value)>,
}

/// The curve that the report's page draws through the same points: each handle is a third of its own segment.
fn smooth_path(points: &[[f32; 2]], closed: bool) -> String {
    let count = points.len() as isize;
    let at = |index: isize| {
        place(points[if closed { index.rem_euclid(count) } else { index.clamp(0, count - 1) } as usize]).conj()
    };
    let unit = |way: Place| way / way.norm().max(1e-9);
    let tangent = |index: isize| unit(unit(at(index) - at(index - 1)) + unit(at(index + 1) - at(index)));
    let text = |point: Place| format!("{:.2} {:.2}", point.re, point.im);
    let segment = |index: isize| {
        let (from, to) = (at(index), at(index + 1));
        let reach = (to - from).norm() / 3.0;
        format!("C{} {} {}", text(from + tangent(index) * reach), text(to - tangent(index + 1) * reach), text(to))
    };
    let start = points.first().map(|_| format!("M{}", text(at(0))));
    start
        .into_iter()
        .chain((0..count - isize::from(!closed)).map(segment))
        .chain((closed && count > 0).then(|| "Z".into()))
        .collect()
}

impl Canvas {
    pub fn new(view_mm: [[f32; 2]; 2]) -> Self {
        let view_mm = view_mm.map(place);
        Self { view_mm, em_mm: (view_mm[1] - view_mm[0]).re / 36.0, scene: String::new(), key: Vec::new() }
    }

    pub fn curve(&mut self, name: &str, points: &[[f32; 2]], closed: bool, paint: &Value) {
        self.scene += &element("path", &[&json!({"class": name, "d": smooth_path(points, closed)}), paint], "");
    }

    pub fn dot(&mut self, [x, y]: [f32; 2], paint: &Value) {
        self.scene += &element("circle", &[&json!({"cx": x, "cy": -y, "r": 0.22 * self.em_mm}), paint], "");
    }

    /// Text around its middle.
    pub fn text(&mut self, [x, y]: [f32; 2], text: &str) {
        let place = json!({"x": x, "y": self.em_mm / 3.0 - y, "text-anchor": "middle"});
        self.scene += &element("text", &[&place], &escaped(text));
    }

    /// Text, with a line from its edge to what it names.
    pub fn label(&mut self, text_mm: [f32; 2], text: &str, target_mm: [f32; 2]) {
        let (way, half_width) = (place(target_mm) - place(text_mm), LETTER_WIDTH * text.len() as f32 / 2.0);
        let edge = place(text_mm) + way * (self.em_mm * (half_width / way.re.abs()).min(0.7 / way.im.abs())).min(1.0);
        self.curve("pointer", &[[edge.re, edge.im], target_mm], false, &json!({"stroke": INK, "stroke-width": 0.25}));
        self.text(text_mm, text);
    }

    /// An entry of the key. Its mark is a dot with this paint.
    pub fn explain(&mut self, text: String, paint: Value) {
        self.key.push((text, paint));
    }

    /// `caption` is the key's last line.
    pub fn finish(mut self, caption: &str) -> Figure {
        let ([low, high], em) = (self.view_mm, self.em_mm);
        let (right, bottom, width) = (high.re - em, low.im + em, high.re - low.re);
        self.curve(
            "scale",
            &[[right - 10.0, bottom], [right, bottom]],
            false,
            &json!({"stroke": INK, "stroke-linecap": "butt"}),
        );
        self.text([right - 5.0, bottom + 0.7 * em], "1 cm");

        let (mut key, mut x, mut y) = (String::new(), em / 2.0, 1.2 * em - low.im);
        for (text, paint) in &self.key {
            let text = excerpt(text);
            let needed = (2.0 + LETTER_WIDTH * text.chars().count() as f32) * em;
            if x + needed > width + em {
                (x, y) = (em / 2.0, y + 1.4 * em);
            }
            key += &element(
                "circle",
                &[&json!({"cx": low.re + x + 0.35 * em, "cy": y - 0.35 * em, "r": 0.35 * em}), paint],
                "",
            );
            key += &element("text", &[&json!({"x": low.re + x + em, "y": y})], &escaped(&text));
            x += needed;
        }
        key += &element(
            "text",
            &[&json!({"x": low.re + em / 2.0, "y": y + 1.4 * em, "font-size": 0.8 * em, "fill": "#555"})],
            &escaped(caption),
        );

        let (view, height) =
            (json!({"x": low.re, "y": -high.im, "width": width, "height": high.im - low.im}), y + 2.0 * em + high.im);
        let pen = json!({"clip-path": "url(#view)", "stroke-width": 0.5, "stroke-linejoin": "round", "stroke-linecap": "round"});
        let parts = [
            element("clipPath", &[&json!({"id": "view"})], &element("rect", &[&view], "")),
            element("rect", &[&view, &json!({"fill": "#fff"})], ""),
            element("g", &[&pen], &self.scene),
            element("g", &[&json!({"class": "key"})], &key),
        ];
        let sheet = json!({
            "xmlns": "http://www.w3.org/2000/svg",
            "viewBox": format!("{:.2} {:.2} {width:.2} {height:.2}", low.re, -high.im),
            "width": format!("{width:.2}mm"),
            "height": format!("{height:.2}mm"),
            "font-family": "DejaVu Sans, Verdana, sans-serif",
            "font-size": em,
            "fill": INK,
        });
        Figure(element("svg", &[&sheet], &parts.concat()))
    }
}
