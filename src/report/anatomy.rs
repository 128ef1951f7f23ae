//! The illustration: the parts of a head that a model does not have, drawn around the built-in one.
//!
//! Coordinates are millimetres from the edge of the upper incisor, +x forward and +y up. They were chosen to look
//! right, and nothing is computed from them.

use serde_json::{Value, json};

use super::geometry::{Place, place};
use super::head::Mover::{self, Chin, Inner, Jaw, LowerLip, Outer, UpperLip, Velum};
use super::head::{Drawing, Frame, Node, Part};

/// From the first to the last point of Maeda's model's wall.
pub const SPAN_MM: f32 = 101.3;
/// Where the upper and the lower lip face each other.
pub const LIP_EDGES_MM: [[f32; 2]; 2] = [[9.0, 1.0], [8.5, -7.0]];
const VIEW_MM: [[f32; 2]; 2] = [[-122.0, -88.0], [46.0, 78.0]];
/// Shares of the wall's length at the uvula, at the back of the hard palate and just short of the incisor.
const UVULA: f32 = 0.45;
const HARD_PALATE: f32 = 0.7;
const RIDGE: f32 = 0.999;
/// The share of the inner contour above which the tongue faces the airway, and below which the epiglottis does.
const TONGUE_ROOT: f32 = 0.27;
/// The top of the soft palate, from the back, when it is raised.
const VELUM_TOP_MM: [[f32; 2]; 5] = [[-85.4, 13.0], [-81.0, 22.5], [-70.0, 28.5], [-58.0, 31.2], [-44.0, 32.6]];
/// How far each of those points follows the velum's opening.
const VELUM_TOP_GIVE: [f32; 5] = [1.0, 0.9, 0.45, 0.1, 0.0];

/// A tissue's SVG attributes.
fn paint(tissue: &str) -> Value {
    let (fill, stroke, width) = match tissue {
        "skin" => ("#f6dfd0", "#7d5548", 0.5),
        "muscle" => ("#e08c86", "#94403f", 0.5),
        "fibre" => ("none", "#c96f6c", 0.35),
        "concha" => ("#f6dfd0", "#cfae9e", 0.3),
        "bone" => ("#f5efdd", "#a3936f", 0.35),
        "faint-bone" => ("#f7e8d9", "#e6d0bc", 0.35),
        "cartilage" => ("#dfe6e2", "#7f918c", 0.35),
        "fold" => ("#f3cdc8", "#94403f", 0.35),
        "tooth" => ("#fff", "#6f6a60", 0.4),
        "mucosa" => ("#fdf6f3", "#a88374", 0.4),
        "lip" => return json!({"fill": "#d4645e", "fill-opacity": 0.55}),
        "band" => return json!({"fill": super::ESTIMATE_COLOUR, "fill-opacity": 0.2}),
        _ => return json!({"fill": "#fff"}),
    };
    json!({"fill": fill, "stroke": stroke, "stroke-width": width})
}

/// The parts from the back to the front, with every point in order.
pub fn draw(frame: &Frame) -> (Drawing, Vec<Node>) {
    let (mut drawing, mut nodes) = (Drawing::default(), Vec::new());
    let mut add = |name: &'static str, tissue: &'static str, closed: bool, outline: Vec<Node>| {
        drawing.parts.push(Part { name, paint: paint(tissue), closed, points: outline.len() });
        nodes.extend(outline);
    };
    add("upper-face", "skin", true, upper_face(frame));
    add("upper-lip", "lip", true, vermilion(&upper_lip(frame)[..4]));
    for level in 0..6 {
        add("vertebra", "faint-bone", true, vertebra(frame, level));
    }
    add("nasal-cavity", "mucosa", true, nasal_cavity(frame));
    for [x, y, length] in [[-4.0, 41.5, 50.0], [-10.0, 52.0, 35.0]] {
        let outline = [[0.0, 0.5], [0.14, 3.6], [0.55, 2.8], [1.0, -2.6], [1.0, -2.6], [0.6, -2.6], [0.16, -3.2]];
        add("concha", "concha", true, frame.fixed(&outline.map(|[back, up]| [x - back * length, y + up])));
    }
    add("nasal-port", "air", true, nasal_port(frame));
    add("velum", "muscle", true, velum(frame));
    add("hard-palate", "bone", true, hard_palate(frame));
    add("vocal-folds", "fold", true, vocal_folds(frame));
    add("lower-face", "skin", true, lower_face(frame));
    add("lower-lip", "lip", true, vermilion(&lower_lip(frame)[1..]));
    add("tongue", "muscle", true, tongue(frame));
    for share in [0.36, 0.48, 0.6, 0.72, 0.84] {
        add("fibre", "fibre", false, fibre(frame, share));
    }
    let mut band = frame.inner([TONGUE_ROOT, 1.0], Mover::Above);
    band.extend(frame.inner([TONGUE_ROOT, 1.0], Mover::Below).into_iter().rev());
    add("uncertainty", "band", true, band);
    add("epiglottis", "cartilage", true, epiglottis(frame));
    let hyoid = [[-47.0, -44.5], [-43.5, -44.0], [-42.0, -48.0], [-44.0, -51.5], [-46.5, -49.0]];
    add("hyoid", "bone", true, frame.carried(&hyoid, Inner(0), 0.5));
    let thyroid = [[-48.0, -58.0], [-45.8, -61.0], [-47.0, -68.0], [-50.5, -74.0], [-50.0, -66.0]];
    add("thyroid-cartilage", "cartilage", true, frame.carried(&thyroid, Inner(0), 0.9));
    let cricoid = [[-74.0, -67.0], [-73.6, -75.0], [-75.5, -84.0], [-78.4, -77.0], [-77.4, -68.0]];
    add("cricoid-cartilage", "cartilage", true, frame.carried(&cricoid, Outer(0), 0.9));
    add("mandible", "bone", true, mandible(frame));
    let lower = [
        [-2.8, -6.0],
        [-1.0, -9.0],
        [-1.2, -15.0],
        [-3.2, -22.0],
        [-6.0, -27.0],
        [-6.8, -20.0],
        [-6.4, -14.0],
        [-4.6, -9.5],
    ];
    add("lower-incisor", "tooth", true, frame.carried(&lower, Jaw, 1.0));
    let upper =
        [[0.2, 0.0], [1.9, 3.5], [1.7, 10.0], [-0.8, 17.0], [-4.6, 23.0], [-5.4, 16.0], [-4.6, 9.0], [-2.0, 4.0]];
    add("upper-incisor", "tooth", true, frame.fixed(&upper));

    for (name, text_mm, target) in labels(frame) {
        let text_mm = frame.warp.apply(place(text_mm));
        drawing.labels.push((name, [text_mm.re, text_mm.im]));
        nodes.push(target);
    }
    let [low, high] = VIEW_MM.map(place);
    let (centre, half) =
        (frame.warp.apply((low + high) / 2.0), (high - low) / 2.0 * frame.warp.factor.norm().max(0.01));
    // A long pharynx, or a tilted one, takes the larynx below the usual view.
    let bottom = (centre.im - half.im).min(frame.warp.apply(Place::new(-62.0, low.im)).im);
    drawing.view_mm = [[centre.re - half.re, bottom], [centre.re + half.re, centre.im + half.im]];
    (drawing, nodes)
}

/// Points given as x, y and the weights of two movers.
fn weighted(frame: &Frame, points: &[[f32; 4]], movers: [Mover; 2]) -> Vec<Node> {
    points
        .iter()
        .map(|&[x, y, first, second]| frame.following([x, y], [(movers[0], first), (movers[1], second)]))
        .collect()
}

/// The red of a lip: its edge, closed by a shallow arc.
fn vermilion(edge: &[Node]) -> Vec<Node> {
    let (first, last) = (edge[0], edge[edge.len() - 1]);
    let rest_mm = (first.rest_mm + last.rest_mm) * 0.62 - (edge[1].rest_mm + edge[2].rest_mm) * 0.12;
    [edge, &[Node { rest_mm, ..edge[1] }]].concat()
}

/// The upper lip, from the skin round to the teeth.
fn upper_lip(frame: &Frame) -> Vec<Node> {
    let [x, y] = LIP_EDGES_MM[0];
    let points =
        [[15.6, 8.5, 0.95, 0.0], [14.0, 3.4, 1.0, 0.0], [x, y, 1.0, 0.0], [4.6, 2.6, 0.6, 0.0], [3.4, 7.0, 0.25, 0.0]];
    weighted(frame, &points, [UpperLip, Jaw])
}

/// The lower lip, from the teeth round to the skin.
fn lower_lip(frame: &Frame) -> Vec<Node> {
    let [x, y] = LIP_EDGES_MM[1];
    let points = [
        [1.8, -14.0, 0.55, 0.45],
        [3.6, -8.8, 0.9, 0.1],
        [x, y, 1.0, 0.0],
        [13.0, -9.2, 1.0, 0.0],
        [14.0, -14.5, 0.95, 0.05],
    ];
    weighted(frame, &points, [LowerLip, Jaw])
}

/// The nose, upper lip, roof of the mouth and back of the throat. It runs on past the edges of the view.
fn upper_face(frame: &Frame) -> Vec<Node> {
    let outside = [[-200.0, -160.0], [-200.0, -160.0], [-200.0, 140.0], [-200.0, 140.0], [8.0, 140.0], [8.0, 140.0]];
    let nose = [
        [13.5, 92.0],
        [13.0, 80.0],
        [11.5, 71.0],
        [16.0, 60.0],
        [24.0, 48.0],
        [31.0, 37.5],
        [30.5, 31.0],
        [25.0, 26.8],
    ];
    let philtrum = [[16.5, 23.5, 0.05, 0.0], [14.2, 19.0, 0.3, 0.0], [14.5, 13.5, 0.7, 0.0]];
    [
        frame.fixed(&outside),
        frame.fixed(&nose),
        weighted(frame, &philtrum, [UpperLip, Jaw]),
        upper_lip(frame),
        frame.fixed(&[[2.8, 11.5], [1.6, 12.5], [0.0, 10.0]]),
        frame.wall([0.0, RIDGE]).into_iter().rev().collect(),
        vec![frame.by_wall(0.0, [-1.5, -8.0])],
        frame.fixed(&[[-73.0, -90.0], [-76.0, -115.0], [-80.0, -160.0], [-80.0, -160.0]]),
    ]
    .concat()
}

/// The lower lip, chin, front of the neck and larynx, and the floor of the mouth under the tongue.
fn lower_face(frame: &Frame) -> Vec<Node> {
    let chin = [
        [11.4, -19.5, 0.75, 0.25],
        [8.0, -25.0, 0.45, 0.55],
        [8.6, -33.0, 0.15, 0.85],
        [9.0, -41.0, 0.05, 0.95],
        [4.5, -49.0, 0.0, 1.0],
        [-6.0, -52.5, 0.0, 1.0],
    ];
    let throat =
        [[-20.0, -53.5, 0.8, 0.1], [-33.0, -56.5, 0.4, 0.3], [-40.0, -63.0, 0.1, 0.7], [-42.5, -72.0, 0.0, 0.7]];
    let neck = [[-45.0, -88.0], [-46.0, -115.0], [-46.0, -160.0], [-46.0, -160.0], [-64.0, -160.0], [-64.0, -160.0]];
    [
        frame.carried(&[[-9.5, -17.0], [-5.0, -15.0], [-1.0, -16.0], [-0.6, -19.0]], Jaw, 1.0),
        weighted(frame, &[[0.6, -19.5, 0.3, 0.7]], [LowerLip, Jaw]),
        lower_lip(frame),
        weighted(frame, &chin, [LowerLip, Chin]),
        weighted(frame, &throat, [Chin, Inner(0)]),
        frame.fixed(&neck),
        frame.fixed(&[[-60.0, -115.0], [-57.0, -90.0]]),
        vec![frame.by_inner(0.0, [-0.5, -8.0])],
        frame.inner([0.0, 0.14], Inner),
        vec![frame.by_inner(0.17, [2.0, 0.0]), frame.by_inner(0.19, [9.0, 0.0]), frame.by_inner(0.6, [0.0, -22.0])],
        vec![mouth_floor(frame, [-14.0, -19.0])],
    ]
    .concat()
}

/// A point under the tongue, which gives way as the tip comes down.
fn mouth_floor(frame: &Frame, point: [f32; 2]) -> Node {
    frame.following(point, [(Jaw, 0.3), (Inner(frame.inner_mm.len() - 1), 0.7)])
}

fn tongue(frame: &Frame) -> Vec<Node> {
    let tip = [[1.7, -2.6], [0.8, -6.0], [-2.6, -9.0], [-6.0, -12.5]].map(|offset_mm| frame.by_inner(1.0, offset_mm));
    let base = [[-13.0, -29.0, 1.0, 0.0], [-13.0, -37.0, 1.0, 0.0], [-26.0, -42.0, 0.6, 0.2], [-43.0, -45.0, 0.0, 0.5]];
    [
        vec![frame.by_inner(0.175, [8.0, 0.0]), frame.by_inner(0.23, [4.6, 0.0])],
        frame.inner([TONGUE_ROOT, 1.0], Inner),
        tip.to_vec(),
        vec![mouth_floor(frame, [-13.5, -19.0])],
        weighted(frame, &base, [Jaw, Inner(0)]),
    ]
    .concat()
}

/// A strand of the genioglossus, which fans out from behind the chin.
fn fibre(frame: &Frame, share: f32) -> Vec<Node> {
    let (origin, surface) =
        (frame.following([-15.0, -33.0], [(Jaw, 1.0), (Jaw, 0.0)]), frame.by_inner(share, [0.0; 2]));
    let strand = [(0.12, 0.0), (0.48, 0.11), (0.84, 0.04)].map(|(reach, bow)| Node {
        rest_mm: origin.rest_mm + (surface.rest_mm - origin.rest_mm) * Place::new(reach, bow),
        follows: [(Jaw, 1.0 - reach), (surface.follows[0].0, reach)],
    });
    strand.to_vec()
}

fn epiglottis(frame: &Frame) -> Vec<Node> {
    let back = [(0.05, 0.6), (0.11, 0.0), (0.16, -0.2), (0.21, -1.2), (0.245, -1.8)];
    let front = [(0.245, 0.0), (0.2, 1.8), (0.15, 3.4), (0.1, 3.2)];
    back.iter().chain(&front).map(|&(share, ahead_mm)| frame.by_inner(share, [ahead_mm, 0.0])).collect()
}

fn vocal_folds(frame: &Frame) -> Vec<Node> {
    let (front, back) = (frame.by_inner(0.0, [1.0, 0.0]), frame.by_wall(0.0, [0.2, 0.0]));
    let middle = |up_mm: f32| Node {
        rest_mm: (front.rest_mm + back.rest_mm) / 2.0 + frame.warp.factor * Place::new(0.0, up_mm),
        follows: [(Inner(0), 0.5), (Outer(0), 0.5)],
    };
    vec![front, front, middle(1.2), back, back, middle(-2.4)]
}

fn mandible(frame: &Frame) -> Vec<Node> {
    let points = [
        [-1.6, -20.0, 1.0, 0.0],
        [-2.0, -28.0, 0.6, 0.4],
        [1.4, -38.0, 0.0, 1.0],
        [-0.5, -45.0, 0.0, 1.0],
        [-8.0, -46.0, 0.0, 1.0],
        [-13.5, -38.0, 0.3, 0.7],
        [-12.0, -28.0, 0.7, 0.3],
        [-8.0, -19.5, 1.0, 0.0],
    ];
    weighted(frame, &points, [Jaw, Chin])
}

fn velum_top(frame: &Frame) -> Vec<Node> {
    VELUM_TOP_MM.iter().zip(VELUM_TOP_GIVE).flat_map(|(point, give)| frame.carried(&[*point], Velum, give)).collect()
}

/// A point beside the wall that follows the velum's opening.
fn hanging(frame: &Frame, share: f32, offset_mm: [f32; 2], give: f32) -> Node {
    Node { follows: [(Velum, give), (Velum, 0.0)], ..frame.by_wall(share, offset_mm) }
}

fn velum(frame: &Frame) -> Vec<Node> {
    let uvula = [
        (0.405, [3.8, 0.0], 0.65),
        (0.372, [3.8, 0.0], 0.75),
        (0.36, [1.6, 0.0], 0.8),
        (0.385, [-0.4, 0.0], 0.85),
        (0.43, [-1.4, 0.0], 0.9),
    ];
    // The underside is the model's own wall, which stays where it is, except that its hindmost part hangs free.
    let mut underside: Vec<Node> = frame.wall([UVULA, HARD_PALATE]).into_iter().rev().collect();
    underside.last_mut().into_iter().for_each(|node| node.follows[1] = (Velum, 0.35));
    [velum_top(frame), underside, uvula.map(|(share, offset_mm, give)| hanging(frame, share, offset_mm, give)).to_vec()]
        .concat()
}

/// The air between the velum and the back of the throat, which has no width while the velum is raised.
fn nasal_port(frame: &Frame) -> Vec<Node> {
    let side = |give: f32| {
        let above = frame.carried(&[[-85.6, 18.0]], Velum, 0.9 * give)[0];
        [
            above,
            above,
            frame.carried(&VELUM_TOP_MM[..1], Velum, give)[0],
            hanging(frame, 0.43, [-1.4, 0.0], give),
            hanging(frame, 0.385, [-0.4, 0.0], give),
        ]
    };
    side(0.0).into_iter().chain(side(1.0).into_iter().rev()).collect()
}

fn hard_palate(frame: &Frame) -> Vec<Node> {
    let underside = [
        (0.64, [0.0, 4.4]),
        (0.675, [0.0, 2.4]),
        (0.72, [0.0, 1.8]),
        (0.77, [0.8, 1.8]),
        (0.83, [1.4, 1.7]),
        (0.9, [1.2, 2.0]),
    ];
    let front = [[-4.0, 11.5], [0.6, 14.0], [1.2, 22.0], [7.0, 28.4], [-5.0, 31.0], [-25.0, 32.6], [-44.0, 32.4]];
    [underside.map(|(share, offset_mm)| frame.by_wall(share, offset_mm)).to_vec(), frame.fixed(&front)].concat()
}

fn nasal_cavity(frame: &Frame) -> Vec<Node> {
    let roof = [[24.0, 28.6], [22.0, 35.0], [13.0, 45.5], [2.0, 57.0], [-14.0, 63.0], [-36.0, 61.0], [-51.0, 54.0]];
    let nasopharynx = [[-63.0, 47.0], [-77.0, 41.0], [-84.8, 30.0], [-86.0, 20.0]];
    let floor = [[-25.0, 33.8], [-5.0, 32.4], [9.0, 30.6], [14.5, 29.0], [19.0, 26.6]];
    [frame.fixed(&roof), frame.fixed(&nasopharynx), velum_top(frame), frame.fixed(&floor)].concat()
}

fn vertebra(frame: &Frame, level: u8) -> Vec<Node> {
    let (x, y) = (-100.5 + 1.6 * f32::from(level), 11.0 - 19.5 * f32::from(level));
    let corners =
        [[-7.5, 6.0], [0.0, 7.0], [7.5, 7.0], [7.2, 0.0], [8.0, -7.0], [0.0, -7.0], [-7.0, -7.5], [-7.0, 0.0]];
    frame.fixed(&corners.map(|[across, up]| [x + across, y + up]))
}

/// Each name, the place of its text, and what its line points at.
fn labels(frame: &Frame) -> [(&'static str, [f32; 2], Node); 9] {
    let at = |point: [f32; 2], mover: Mover, weight: f32| frame.carried(&[point], mover, weight)[0];
    [
        ("nasal cavity", [-56.0, 71.0], at([-40.0, 58.0], Jaw, 0.0)),
        ("hard palate", [-16.0, 73.0], at([-4.0, 27.0], Jaw, 0.0)),
        ("velum", [-96.0, 48.0], at([-70.0, 23.5], Jaw, 0.0)),
        ("pharynx", [-103.0, -18.2], frame.by_wall(0.26, [2.5, 0.0])),
        ("epiglottis", [-102.0, -37.8], frame.by_inner(0.2, [0.0, 0.0])),
        ("larynx", [-100.0, -57.2], frame.by_wall(0.01, [5.0, 0.0])),
        ("tongue", [-20.0, -70.0], at([-32.0, -30.0], Jaw, 0.5)),
        ("jaw", [24.0, -52.0], at([-4.0, -39.0], Chin, 1.0)),
        ("lips", [33.0, 10.0], at([12.0, 5.5], UpperLip, 1.0)),
    ]
}
