//! The papers' measures of one frame, and what stands in where a part is not traced.

use super::contours::{Frame, Part, curves};
use super::curve::{Place, centroid, extreme, median_place, nearest, outer_layer, unit};
use super::frame_measures::FrameMeasure;
use super::grid::Grid;
use super::recipe::{Group, Measure};

/// The chin lies well below the jaw's hinge, so a closing jaw carries it forward as well as up, at about this angle.
const CHIN_SWING_DEG: f64 = 60.0;
/// Protrusion spans only a millimetre or two, so it is averaged over this depth of the lip.
const LIP_FRONT_DEPTH_MM: f64 = 1.5;

/// Every measure, with the group that it belongs to.
pub(super) const MEASURES: [(Measure, Group); 14] = [
    (Measure::JawHeight, Group::Jaw),
    (Measure::JawAdvance, Group::Jaw),
    (Measure::LipHeight, Group::Lips),
    (Measure::LipElevation, Group::LipElevation),
    (Measure::LipProtrusion, Group::Lips),
    (Measure::LowerLipProtrusion, Group::Lips),
    (Measure::LipWidth, Group::Lips),
    (Measure::TongueAdvance, Group::TongueAdvance),
    (Measure::TongueTipHeight, Group::Tongue),
    (Measure::TongueBottom, Group::Larynx),
    (Measure::LarynxHeight, Group::Larynx),
    (Measure::HyoidAdvance, Group::Larynx),
    (Measure::HyoidHeight, Group::Larynx),
    (Measure::VelumOpening, Group::Velum),
];

/// The choices that hold for all of a speaker's frames.
#[derive(Debug, Clone)]
pub(super) struct Landmarks {
    /// The upper incisor's edge, or its stand-in.
    pub origin: Place,
    /// Whether the lower incisor is traced.
    pub has_teeth: bool,
    /// The parts that the jaw is measured on.
    jaw_parts: Vec<Part>,
    /// Their median centre, and the median top of the first.
    jaw_rest: Option<(Place, Place)>,
    larynx_parts: Vec<Part>,
}

/// Whether at least half of the frames have a part.
fn is_traced(frames: &[Frame], part: Part) -> bool {
    2 * curves(frames, part).filter(|curve| !curve.is_empty()).count() >= frames.len()
}

/// How near one curve's points come to another curve; NaN if either is not traced.
fn gap_mm(curve: &[Place], other: &[Place]) -> f64 {
    curve.iter().filter_map(|place| Some((nearest(other, *place)?.0 - place).norm())).fold(f64::NAN, f64::min)
}

fn centre_of(frame: &Frame, parts: &[Part]) -> Option<Place> {
    Some(parts.iter().map(|part| centroid(&frame[*part])).sum::<Option<Place>>()? / parts.len() as f64)
}

impl Landmarks {
    /// `palate` is the resting palate, which may be empty. Each stand-in is added to `notes`.
    pub fn choose(frames: &[Frame], palate: &[Place], grid: &Grid, notes: &mut Vec<String>) -> Self {
        let mut note = |text: &str| notes.push(text.to_owned());
        let incisor = median_place(curves(frames, Part::UpperIncisor).filter_map(|tooth| extreme(tooth, -Place::y())));
        let origin = incisor.unwrap_or_else(|| match palate.last() {
            Some(front) => {
                note("no upper incisor: the front end of the palate stands in, and is the origin");
                *front
            }
            None => {
                note("no upper incisor or palate: the origin is the median apex, which is only where the tracings end");
                median_place(curves(frames, Part::Tongue).filter_map(|tongue| grid.apex(tongue))).unwrap_or(grid.centre)
            }
        });
        let traced =
            |parts: &[Part]| -> Vec<Part> { parts.iter().copied().filter(|part| is_traced(frames, *part)).collect() };
        let has_teeth = is_traced(frames, Part::LowerIncisor);
        let jaw_parts = if has_teeth { vec![Part::LowerIncisor] } else { traced(&[Part::Jaw, Part::Chin]) };
        if !has_teeth && !jaw_parts.is_empty() {
            note("no lower incisor: the swing of the jaw's and chin's contours stands in");
        }
        let top = |part: &Part| median_place(curves(frames, *part).filter_map(|curve| extreme(curve, Place::y())));
        let jaw_rest = median_place(frames.iter().filter_map(|frame| centre_of(frame, &jaw_parts)))
            .zip(jaw_parts.first().and_then(top));
        Self { origin, has_teeth, jaw_parts, jaw_rest, larynx_parts: traced(&[Part::LarynxFront, Part::LarynxBack]) }
    }

    /// The lower incisor's edge. A rigid part's centre moves with it, and is steadier than any one point.
    fn lower_incisor(&self, frame: &Frame) -> Option<Place> {
        let (centre, top) = self.jaw_rest?;
        let shift = centre_of(frame, &self.jaw_parts)? - centre;
        Some(
            top + if self.has_teeth {
                shift
            } else {
                Place::new(shift.x, shift.dot(&unit(CHIN_SWING_DEG.to_radians())))
            },
        )
    }

    /// Each of [`MEASURES`] in millimetres; NaN where it cannot be taken.
    pub fn measure(&self, frame: &Frame, beside: &FrameMeasure, grid: &Grid) -> [f64; MEASURES.len()] {
        let unknown = Place::repeat(f64::NAN);
        let from_origin = |place: Option<Place>| place.unwrap_or(unknown) - self.origin;
        let edge = |part: Part, way: Place| from_origin(extreme(&frame[part], way));
        let jaw = from_origin(self.lower_incisor(frame));
        let front_mm = |lip: Part| from_origin(outer_layer(&frame[lip], Place::x(), LIP_FRONT_DEPTH_MM)).x;
        let hyoid = from_origin(centroid(&frame[Part::Hyoid]));
        let upper_lip_mm = edge(Part::UpperLip, -Place::y()).y;
        let apex = grid.apex(&frame[Part::Tongue]);
        let bottom_mm = |part: Part| frame[part].first().map_or(f64::NAN, |place| grid.station_mm(*place));
        MEASURES.map(|(measure, _)| match measure {
            Measure::JawHeight => jaw.y,
            Measure::JawAdvance => jaw.x,
            Measure::LipHeight => upper_lip_mm - edge(Part::LowerLip, Place::y()).y,
            Measure::LipElevation => upper_lip_mm,
            Measure::LipProtrusion => front_mm(Part::UpperLip),
            Measure::LowerLipProtrusion => front_mm(Part::LowerLip),
            Measure::LipWidth => beside.lip_width_mm,
            Measure::TongueAdvance => apex.map_or(f64::NAN, |apex| grid.station_mm(apex)),
            Measure::TongueTipHeight => apex.map_or(f64::NAN, |apex| grid.reach_mm(apex)),
            Measure::TongueBottom => bottom_mm(Part::Tongue),
            Measure::LarynxHeight => {
                self.larynx_parts.iter().map(|part| bottom_mm(*part)).sum::<f64>() / self.larynx_parts.len() as f64
            }
            Measure::HyoidAdvance => hyoid.x,
            Measure::HyoidHeight => hyoid.y,
            Measure::VelumOpening => gap_mm(&frame[Part::Velum], &frame[Part::Pharynx]),
        })
    }
}
