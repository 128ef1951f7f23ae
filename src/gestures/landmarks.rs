//! The landmarks of one movement signal, which rises as the tract closes.
//!
//! A landmark lies where the velocity passes a share of its peak, as is usual in articulatory phonology.

/// Savitzky and Golay's seven-point cubic filters, for the value and for the slope a sample.
const SMOOTH: [f32; 7] = [-2.0 / 21.0, 3.0 / 21.0, 6.0 / 21.0, 7.0 / 21.0, 6.0 / 21.0, 3.0 / 21.0, -2.0 / 21.0];
const SLOPE: [f32; 7] = [22.0 / 252.0, -67.0 / 252.0, -58.0 / 252.0, 0.0, 58.0 / 252.0, 67.0 / 252.0, -22.0 / 252.0];
/// A smaller rise or fall belongs to the movement around it. Our own choice, above an articulograph's noise.
const LEAST_AMPLITUDE_MM: f32 = 1.5;

/// A closing or an opening movement.
#[derive(Debug, Clone, Copy)]
pub struct Movement {
    /// When its speed rises through the threshold: a gesture's onset, or its release. NaN if that was not recorded.
    pub start_s: f64,
    /// When it is fastest.
    pub peak_velocity_s: f64,
    /// When its speed falls through the threshold: a gesture's target, or its offset. NaN if that was not recorded.
    pub end_s: f64,
    /// How far it goes, from one standstill to the next.
    pub amplitude_mm: f32,
    /// Its highest speed.
    pub peak_velocity_mm_s: f32,
}

/// An unbroken stretch of a signal.
pub(super) struct Signal {
    position_mm: Vec<f32>,
    velocity_mm_s: Vec<f32>,
    start_s: f64,
    step_s: f64,
}

fn filtered(values: &[f32], taps: [f32; 7]) -> Vec<f32> {
    let near = |at: usize, tap: usize| values[(at + tap).saturating_sub(taps.len() / 2).min(values.len() - 1)];
    (0..values.len()).map(|at| (0..taps.len()).map(|tap| taps[tap] * (near(at, tap) - values[at])).sum()).collect()
}

/// Where the parabola through three values has its top, in samples from the middle one, and how high that is.
fn vertex(values: &[f32], at: usize, sign: f32) -> (f32, f32) {
    let [before, own, after] = [at.saturating_sub(1), at, (at + 1).min(values.len() - 1)].map(|at| sign * values[at]);
    let offset = Some(0.5 * (before - after) / (before - 2.0 * own + after)).filter(|offset| offset.abs() <= 0.5);
    offset.map_or((0.0, own), |offset| (offset, own + 0.25 * (after - before) * offset))
}

impl Signal {
    pub fn new(samples_mm: &[f32], start_s: f64, step_s: f64) -> Self {
        let position_mm = filtered(samples_mm, SMOOTH).iter().zip(samples_mm).map(|(change, mm)| mm + change).collect();
        let velocity_mm_s = filtered(samples_mm, SLOPE).iter().map(|mm| mm / step_s as f32).collect();
        Self { position_mm, velocity_mm_s, start_s, step_s }
    }

    fn time_s(&self, sample: usize, offset: f32) -> f64 {
        self.start_s + (sample as f64 + f64::from(offset)) * self.step_s
    }

    /// Its lowest and highest points in turn, from a low one.
    fn turning_points(&self) -> Vec<usize> {
        let (mut points, mut extreme) = (Vec::new(), 0);
        for (sample, mm) in self.position_mm.iter().enumerate() {
            let beyond_mm = (mm - self.position_mm[extreme]) * if points.len() % 2 == 0 { -1.0 } else { 1.0 };
            if beyond_mm < -LEAST_AMPLITUDE_MM {
                points.push(std::mem::replace(&mut extreme, sample));
            } else if beyond_mm > 0.0 {
                extreme = sample;
            }
        }
        points.push(extreme);
        points
    }

    /// The fastest movement from one turning point to the next. `sign` is 1 for a closing one, and -1 otherwise.
    fn movement(&self, [from, to]: [usize; 2], sign: f32, threshold: f32) -> Movement {
        let speed = |sample: usize| sign * self.velocity_mm_s[sample];
        let fastest = (from..=to).max_by(|a, b| speed(*a).total_cmp(&speed(*b))).unwrap_or(from);
        let (offset, peak_velocity_mm_s) = vertex(&self.velocity_mm_s, fastest, sign);
        let last = self.position_mm.len() - 1;
        let slower = |limit: f32| {
            let is_slower = |sample: &usize| speed(*sample) <= limit;
            [(0..fastest).rfind(is_slower), (fastest + 1..=last).find(is_slower)]
        };
        let limit = threshold * peak_velocity_mm_s;
        let crossing_s = |sample: usize| {
            self.time_s(sample, ((limit - speed(sample)) / (speed(sample + 1) - speed(sample))).clamp(0.0, 1.0))
        };
        let ([start, end], [still_before, still_after]) = (slower(limit), slower(0.0));
        let ends = [still_before.unwrap_or(from).max(from), still_after.unwrap_or(to).min(to)];
        Movement {
            start_s: start.map_or(f64::NAN, crossing_s),
            peak_velocity_s: self.time_s(fastest, offset),
            end_s: end.map_or(f64::NAN, |end| crossing_s(end - 1)),
            amplitude_mm: sign * (self.position_mm[ends[1]] - self.position_mm[ends[0]]),
            peak_velocity_mm_s,
        }
    }

    /// Each closing movement, the time of its maximum, and the opening movement after it.
    pub fn gestures(&self, threshold: f32) -> Vec<(Movement, f64, Movement)> {
        let gesture = |points: &[usize]| {
            let closing = self.movement([points[0], points[1]], 1.0, threshold);
            let opening = self.movement([points[1], points[2]], -1.0, threshold);
            // A slow drift may carry the highest point outside the plateau, or a plateau may be flat.
            let highest_s = self.time_s(points[1], vertex(&self.position_mm, points[1], 1.0).0);
            (closing, highest_s.max(closing.end_s).min(opening.start_s), opening)
        };
        self.turning_points().windows(3).step_by(2).map(gesture).collect()
    }
}
