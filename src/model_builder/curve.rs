//! Plane geometry of traced curves, which are open polygons in millimetres.

use nalgebra::Vector2;

pub(crate) type Place = Vector2<f64>;

/// A curve's extreme is averaged over the points within about this depth, so that one noisy point does not set it.
const EXTREME_DEPTH_MM: f64 = 0.7;
const EXTREME_SAMPLES: usize = 160;

pub(super) fn quantile(values: impl IntoIterator<Item = f64>, share: f32) -> Option<f64> {
    crate::statistics::quantile(values.into_iter().map(|value| value as f32), share).map(f64::from)
}

pub(super) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    quantile(values, 0.5)
}

/// The median, and the standard deviation of a Gaussian with the same median absolute deviation.
pub(super) fn centre_and_spread(values: impl Iterator<Item = f64> + Clone) -> Option<(f64, f64)> {
    let centre = median(values.clone())?;
    Some((centre, 1.4826 * median(values.map(|value| (value - centre).abs()))?))
}

pub(super) fn median_place(places: impl Iterator<Item = Place> + Clone) -> Option<Place> {
    Some(Place::new(median(places.clone().map(|place| place.x))?, median(places.map(|place| place.y))?))
}

/// The point-by-point median of curves that run the same way; empty if none is traced.
pub(super) fn median_curve<'a>(curves: impl Iterator<Item = &'a [Place]>, points: usize) -> Vec<Place> {
    let even: Vec<_> = curves.filter(|curve| !curve.is_empty()).map(|curve| resample(curve, points)).collect();
    (0..points).filter_map(|index| median_place(even.iter().map(|curve| curve[index]))).collect()
}

pub(super) fn unit(angle_rad: f64) -> Place {
    Place::new(angle_rad.cos(), angle_rad.sin())
}

pub(super) fn angle_rad(vector: Place) -> f64 {
    vector.y.atan2(vector.x)
}

/// From the first point to the last.
pub(super) fn chord(curve: &[Place]) -> Place {
    curve.last().map_or(Place::zeros(), |last| last - curve[0])
}

pub(crate) fn length_mm(curve: &[Place]) -> f64 {
    curve.windows(2).map(|ends| (ends[1] - ends[0]).norm()).sum()
}

/// The places at some increasing arc lengths. Past its end, a curve runs straight on.
pub(super) fn at_arcs(curve: &[Place], arcs_mm: impl Iterator<Item = f64>) -> Vec<Place> {
    if curve.len() < 2 {
        return arcs_mm.filter_map(|_| curve.first().copied()).collect();
    }
    let (mut segment, mut start_mm) = (0, 0.0);
    let place = |arc_mm: f64| loop {
        let step = curve[segment + 1] - curve[segment];
        if arc_mm <= start_mm + step.norm() || segment + 2 == curve.len() {
            return curve[segment] + step * ((arc_mm - start_mm) / step.norm().max(1e-9));
        }
        (segment, start_mm) = (segment + 1, start_mm + step.norm());
    };
    arcs_mm.map(place).collect()
}

/// Evenly spaced points from end to end.
pub(crate) fn resample(curve: &[Place], points: usize) -> Vec<Place> {
    let step_mm = length_mm(curve) / (points - 1) as f64;
    at_arcs(curve, (0..points).map(|index| index as f64 * step_mm))
}

/// The centre of the curve as a wire, which does not depend on where its points lie along it.
pub(crate) fn centroid(curve: &[Place]) -> Option<Place> {
    let total_mm = length_mm(curve);
    let moments = curve.windows(2).map(|ends| (ends[0] + ends[1]) * (0.5 * (ends[1] - ends[0]).norm()));
    if total_mm > 0.0 { Some(moments.sum::<Place>() / total_mm) } else { curve.first().copied() }
}

/// The place that lies farthest in a direction.
pub(super) fn extreme(curve: &[Place], direction: Place) -> Option<Place> {
    outer_layer(curve, direction, EXTREME_DEPTH_MM)
}

/// The mean of the places that lie within about a depth of the farthest one in a direction.
pub(super) fn outer_layer(curve: &[Place], direction: Place, depth_mm: f64) -> Option<Place> {
    let even = resample(curve, EXTREME_SAMPLES);
    let farthest = even.iter().map(|place| place.dot(&direction)).reduce(f64::max)?;
    let weight = |place: &Place| ((place.dot(&direction) - farthest) / depth_mm).exp();
    Some(even.iter().map(|place| place * weight(place)).sum::<Place>() / even.iter().map(weight).sum::<f64>())
}

/// How far from `foot` along a unit `direction` each crossing of the curve lies.
pub(super) fn crossings(curve: &[Place], foot: Place, direction: Place) -> impl Iterator<Item = f64> {
    curve.windows(2).filter_map(move |ends| {
        let (before, after) = (direction.perp(&(ends[0] - foot)), direction.perp(&(ends[1] - foot)));
        let crosses = before * after <= 0.0 && before != after;
        crosses.then(|| (ends[0].lerp(&ends[1], before / (before - after)) - foot).dot(&direction))
    })
}

/// The nearest place on a curve, and the unit normal there.
pub(crate) fn nearest(curve: &[Place], place: Place) -> Option<(Place, Place)> {
    let candidates = curve.windows(2).filter_map(|ends| {
        let step = ends[1] - ends[0];
        let along = step.try_normalize(1e-9)?;
        let foot = ends[0] + along * (place - ends[0]).dot(&along).clamp(0.0, step.norm());
        Some((foot, Place::new(-along.y, along.x)))
    });
    candidates.min_by(|a, b| (a.0 - place).norm_squared().total_cmp(&(b.0 - place).norm_squared()))
}
