//! Sensor samples that cannot be right. The limits are our own.

use super::{SENSORS, SensorTrack};
use crate::Note;
use crate::model::Sensors;
use crate::statistics::{column_means, median};

/// No articulator strays so far from its usual place.
const FARTHEST_MM: f32 = 80.0;
/// A whole number is a stand-in if the coil jumps to it by this much, and faster than this besides.
const JUMP_MM: f32 = 3.0;
const FASTEST_MM_S: f32 = 500.0;
/// A coil is frozen if it repeats itself for this long, while another moves this far.
const FROZEN_S: f64 = 0.4;
const MOVEMENT_MM: f32 = 4.0;
/// A coil is stuck if its standard deviation is below this, and below this share of the other coils'. The upper lip
/// and a jaw on a bite block can be nearly still.
const STUCK_MM: [f32; SENSORS.len()] = [0.35, 0.35, 0.35, 0.15, 0.02, 0.25];
const STUCK_SHARE: f32 = 0.15;
/// Fewer samples than this do not show that a coil is stuck.
const FEWEST_SAMPLES: usize = 30;

fn coil(row: &Sensors, sensor: usize) -> [f32; 2] {
    [row[2 * sensor], row[2 * sensor + 1]]
}

fn apart_mm(a: [f32; 2], b: [f32; 2]) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// The root mean square of a coil's distance from its mean.
fn spread_mm(rows: &[Sensors], sensor: usize) -> f32 {
    let mean = column_means(rows.iter().map(|row| (coil(row, sensor), 1.0)));
    column_means(rows.iter().map(|row| ([apart_mm(coil(row, sensor), mean).powi(2)], 1.0)))[0].sqrt()
}

/// Forgets what is wrong in rows of any order: both coordinates zero far from the coil's usual place, or a number far
/// outside the head. Returns how many samples that was.
pub(super) fn forget_strays(rows: &mut [Sensors]) -> usize {
    let mut count = 0;
    for sensor in 0..SENSORS.len() {
        // Stand-ins may be most of a coil's samples, but they are not its odd numbers.
        let usual = |axis: usize, is_fair: fn(f32) -> bool| {
            median(rows.iter().map(|row| coil(row, sensor)[axis]).filter(|mm| is_fair(*mm)))
        };
        let usual = [0, 1].map(|axis| {
            usual(axis, |mm| mm.fract() != 0.0 && mm.abs() < 900.0).or(usual(axis, |_| true)).unwrap_or(f32::NAN)
        });
        for row in rows.iter_mut() {
            let away_mm =
                [0, 1].map(|axis| (coil(row, sensor)[axis] - usual[axis]).abs()).into_iter().fold(0.0, f32::max);
            if away_mm > FARTHEST_MM || (coil(row, sensor) == [0.0; 2] && away_mm > JUMP_MM) {
                row[2 * sensor..][..2].fill(f32::NAN);
                count += 1;
            }
        }
    }
    count
}

/// What is wrong with sensors' axes or unit. Each channel's mean is often removed, so only a plain contradiction counts.
pub(super) fn contradiction(rows: &[Sensors]) -> Option<&'static str> {
    let middle: Sensors = std::array::from_fn(|index| median(rows.iter().map(|row| row[index])).unwrap_or(f32::NAN));
    let [tip, body, dorsum, jaw, upper, lower] = std::array::from_fn(|sensor| coil(&middle, sensor));
    let first_known = |axis: usize, pairs: &[([f32; 2], [f32; 2])]| {
        pairs.iter().map(|(a, b)| [a[0] - b[0], a[1] - b[1]]).find(|way| way[axis].is_finite())
    };
    let along = first_known(
        0,
        &[(upper, body), (lower, body), (tip, dorsum), (jaw, dorsum), (tip, body), (body, dorsum), (upper, tip)],
    );
    let [along_x, along_y] = along.unwrap_or([f32::NAN; 2]);
    let [_, rise] = first_known(1, &[(upper, lower), (upper, jaw), (body, jaw)]).unwrap_or([f32::NAN; 2]);
    let length = along_x.hypot(along_y.abs().max(0.0));
    let means = column_means(rows.iter().map(|row| (*row, 1.0)));
    let squares = |row: &Sensors| -> Sensors { std::array::from_fn(|index| (row[index] - means[index]).powi(2)) };
    let moves = column_means(rows.iter().map(|row| (squares(row), 1.0))).into_iter().fold(f32::NAN, f32::max).sqrt();
    if along_x < -8.0 || rise < -8.0 || (along_y.abs() > 20.0 && along_y.abs() > 2.5 * along_x.abs()) {
        Some(
            "the front of the mouth lies behind or above the back, or the upper parts below the lower; give +x forward and +y up",
        )
    } else if length < 8.0 && length > 3.0 * moves && moves < 1.0 {
        Some(
            "the sensors lie within 8 units of each other, and hardly move; give millimetres, not centimetres or metres",
        )
    } else if length > 150.0 {
        Some("the sensors lie more than 150 units apart; give millimetres")
    } else {
        None
    }
}

impl SensorTrack {
    /// Without stand-in numbers, frozen stretches and stuck coils, which its notes name.
    pub(crate) fn screened(mut self) -> Self {
        let dropped = forget_strays(&mut self.position_mm)
            + (0..SENSORS.len()).map(|sensor| self.forget_repeats(sensor)).sum::<usize>();
        self.notes.extend((dropped > 0).then_some(Note::StandInSamples(dropped)));
        let spreads_mm: [f32; SENSORS.len()] = std::array::from_fn(|sensor| spread_mm(&self.position_mm, sensor));
        for (sensor, own_mm) in spreads_mm.into_iter().enumerate() {
            let others_mm = median((0..SENSORS.len()).filter(|other| *other != sensor).map(|other| spreads_mm[other]));
            let samples = self.position_mm.iter().filter(|row| row[2 * sensor].is_finite()).count();
            if samples >= FEWEST_SAMPLES
                && others_mm.is_some_and(|others_mm| own_mm < STUCK_MM[sensor].min(STUCK_SHARE * others_mm))
            {
                self.position_mm.iter_mut().for_each(|row| row[2 * sensor..][..2].fill(f32::NAN));
                self.notes.push(Note::StuckSensor(SENSORS[sensor]));
            }
        }
        self
    }

    /// Forgets each run of one value that is a stand-in or frozen, and returns how many samples that was.
    fn forget_repeats(&mut self, sensor: usize) -> usize {
        let (rows, time_s, mut count, mut start) = (&mut self.position_mm, &self.time_s, 0, 0);
        while start < rows.len() {
            let own = coil(&rows[start], sensor);
            let end = (start + 1..rows.len()).find(|row| coil(&rows[*row], sensor) != own).unwrap_or(rows.len());
            let jumps = |(other, edge): (usize, usize)| {
                let allowed_mm = |other_s: &f64| JUMP_MM + FASTEST_MM_S * (other_s - time_s[edge]).abs() as f32;
                time_s.get(other).is_some_and(|other_s| apart_mm(coil(&rows[other], sensor), own) > allowed_mm(other_s))
            };
            let is_stand_in = own[0] == own[1]
                && own[0].fract() == 0.0
                && [(start.wrapping_sub(1), start), (end, end - 1)].into_iter().any(jumps);
            let moves = |other: usize| {
                rows[start..end].iter().any(|row| apart_mm(coil(row, other), coil(&rows[start], other)) > MOVEMENT_MM)
            };
            let is_frozen = time_s[end - 1] - time_s[start] > FROZEN_S
                && end - start < rows.len()
                && own[0].fract() != 0.0
                && (0..SENSORS.len()).any(moves);
            if is_stand_in || is_frozen {
                rows[start..end].iter_mut().for_each(|row| row[2 * sensor..][..2].fill(f32::NAN));
                count += end - start;
            }
            start = end;
        }
        count
    }
}
