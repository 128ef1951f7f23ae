//! Known trajectories, to test inversion without data.
//!
//! The truth comes from the same model that inverts it, so this shows what formants leave open and that the
//! search works. It says nothing of how well the model matches a real speaker.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::analysis::{Frame, STEP_S, Tracks};
use crate::model::{Anatomy, Model, Tract};
use crate::{Result, Utterance};

const FRAMES: usize = 1_000;
/// A new target every 120 ms, about the length of a phone.
const FRAMES_A_TARGET: usize = 12;
/// About a good tracker's error.
const FORMANT_NOISE: f32 = 0.03;
/// A narrower tract is a consonant, and gives no formants.
const NARROWEST_CM2: f32 = 0.15;

/// Ten seconds of noisy formants and true sensors, from a seeded speaker whose anatomy is not the model's.
pub fn synthetic_speaker(model: &Model, seed: u64) -> Result<Utterance> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let size = random.random_range(0.8..1.05);
    let anatomy = Anatomy {
        mouth_scale: size * random.random_range(0.95..1.05),
        pharynx_scale: size * random.random_range(0.9..1.1),
    };
    let (tract, count) = (Tract::new(model.with_anatomy(anatomy))?, model.parameters.len());
    let targets: Vec<f32> =
        (0..(FRAMES / FRAMES_A_TARGET + 2) * count).map(|_| random.sample(StandardNormal)).collect();
    let whitened = (0..FRAMES * count).map(|index| {
        let (target, progress) =
            (index / count / FRAMES_A_TARGET * count + index % count, (index / count % FRAMES_A_TARGET) as f32);
        let share = (std::f32::consts::FRAC_PI_2 * progress / FRAMES_A_TARGET as f32).sin().powi(2);
        targets[target] + share * (targets[target + count] - targets[target])
    });
    let shapes = tract.coloured(&whitened.collect::<Vec<_>>());

    let frames = tract.formants(&shapes).into_iter().zip(tract.area_functions(&shapes)).map(|(formants, tube)| {
        let formant_hz =
            formants.frequency_hz.map(|hz| hz * (FORMANT_NOISE * random.sample::<f32, _>(StandardNormal)).exp());
        let is_open = tube.area_cm2.iter().all(|area| *area > NARROWEST_CM2);
        if is_open {
            Frame { formant_hz, formant_sd: formant_hz.map(|_| FORMANT_NOISE), ..Frame::default() }
        } else {
            Frame::default()
        }
    });
    let sensors_mm = tract.sensors_mm(&shapes);
    let tracks = Tracks { step_s: STEP_S, frames: frames.collect(), speech: vec![true; FRAMES], ..Tracks::default() };
    Ok(Utterance { tracks, sensors_mm: Some(sensors_mm), ..Utterance::default() })
}
