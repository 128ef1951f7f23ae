//! Raw tracings made uniform: without stray points, facing +x, and with each part running from the glottis on.

use std::ops::RangeInclusive;

use super::contours::{Frame, Part, curves};
use super::curve::{Place, centroid, chord, median, median_place};
use crate::error::{Result, ensure};

/// A point is stray if it lengthens its curve this many times more than the sharpest corner of a typical frame does.
const STRAY_RATIO: f64 = 2.5;
const LEAST_DETOUR_MM: f64 = 4.0;
const LEAST_END_STEP_MM: f64 = 8.0;
/// A curve that is still spiky after this many removals is left for the frame screen.
const MOST_STRAYS_A_CURVE: usize = 4;

/// The inner point that lengthens a curve most, and by how much.
fn worst_detour(curve: &[Place]) -> Option<(usize, f64)> {
    let detour = |three: &[Place]| (three[1] - three[0]).norm() + (three[2] - three[1]).norm() - chord(three).norm();
    (1..).zip(curve.windows(3).map(detour)).max_by(|a, b| a.1.total_cmp(&b.1))
}

/// The end point that lies farther from its neighbour, and how far.
fn worst_end(curve: &[Place]) -> Option<(usize, f64)> {
    let last = curve.len().checked_sub(1).filter(|last| *last >= 2)?;
    let (head_mm, tail_mm) = (chord(&curve[..2]).norm(), chord(&curve[last - 1..]).norm());
    Some(if head_mm > tail_mm { (0, head_mm) } else { (last, tail_mm) })
}

pub(super) const RESCALE: &str = "so the scale is wrong; convert the coordinates to mm, as by the size of a pixel";
/// The sine of the angle by which a tongue's chord must rise or fall to show which way it faces.
const CLEAR_SLOPE: f64 = 0.25;
/// How far a whole tract's outline reaches, from a small child's to a tall man's, with room to spare.
const TRACT_REACH_MM: RangeInclusive<f64> = 70.0..=320.0;

/// Refuses a whole tract that no head could have in millimetres. The grid checks a tongue's own length.
pub(super) fn check_scale(frames: &[Frame]) -> Result<()> {
    let reach = |frame: &Frame| {
        let places = || frame.parts.iter().flatten().copied();
        Some((places().reduce(|a, b| a.sup(&b))? - places().reduce(|a, b| a.inf(&b))?).norm())
    };
    let is_whole = |frame: &&Frame| [Part::Pharynx, Part::UpperLip].iter().all(|part| !frame[*part].is_empty());
    let Some(size) = median(frames.iter().filter(is_whole).filter_map(reach)) else { return Ok(()) };
    ensure!(TRACT_REACH_MM.contains(&size), "the tract is {size:.1} across, {RESCALE}");
    Ok(())
}

/// Removes spikes and outlying ends, and returns how many.
pub(super) fn remove_stray_points(frames: &mut [Frame]) -> usize {
    type Search = fn(&[Place]) -> Option<(usize, f64)>;
    let mut removed = 0;
    for part in 0..Frame::default().parts.len() {
        for (worst, least_mm) in [(worst_detour as Search, LEAST_DETOUR_MM), (worst_end, LEAST_END_STEP_MM)] {
            let typical_mm = median(frames.iter().filter_map(|frame| Some(worst(&frame.parts[part])?.1)));
            let limit_mm = least_mm.max(STRAY_RATIO * typical_mm.unwrap_or(0.0));
            for curve in frames.iter_mut().map(|frame| &mut frame.parts[part]) {
                for _ in 0..MOST_STRAYS_A_CURVE {
                    let Some((index, _)) = worst(curve).filter(|(_, size_mm)| *size_mm > limit_mm) else { break };
                    curve.remove(index);
                    removed += 1;
                }
            }
        }
    }
    removed
}

/// Mirrors tracings that face left or have y down, and returns the sign given to each axis.
pub(super) fn face_forward(frames: &mut [Frame]) -> Place {
    let middle = |part| median_place(curves(frames, part).filter_map(centroid));
    let from_tongue = |parts: &[Part]| Some(parts.iter().find_map(|part| middle(*part))? - middle(Part::Tongue)?);
    let forward = from_tongue(&[Part::LowerLip, Part::UpperLip, Part::UpperIncisor, Part::LowerIncisor, Part::Chin])
        .or_else(|| Some(-from_tongue(&[Part::Pharynx])?));
    // A tongue arches upwards, so its middle lies above its chord.
    let arches =
        curves(frames, Part::Tongue).filter_map(|tongue| Some(centroid(tongue)? - tongue[0] - chord(tongue) / 2.0));
    let up = from_tongue(&[Part::Palate]).or_else(|| median_place(arches));
    let up = up.map_or(1.0, |way| way.y.signum());
    // A tongue alone shows its way by its root, which lies clearly lower than its blade.
    let chords = curves(frames, Part::Tongue).filter(|tongue| !tongue.is_empty()).map(chord);
    let slope = median(chords.map(|chord| up * chord.y * chord.x.signum() / chord.norm()))
        .filter(|slope| slope.abs() > CLEAR_SLOPE);
    let signs = Place::new(forward.map(|way| way.x).or(slope).map_or(1.0, f64::signum), up);
    frames.iter_mut().for_each(|frame| frame.move_points(|place| place.component_mul(&signs)));
    signs
}

/// Makes the walls and the tongue run from the glottis towards the lips.
pub(super) fn order_points(frame: &mut Frame) {
    let (forward, up) = (Place::x(), Place::y());
    let ways = [
        (Part::Tongue, forward + up / 2.0),
        (Part::Palate, forward),
        (Part::Pharynx, up),
        (Part::LarynxFront, up),
        (Part::LarynxBack, up),
    ];
    for (part, way) in ways {
        if chord(&frame[part]).dot(&way) < 0.0 {
            frame[part].reverse();
        }
    }
}
