//! Trajectories to sound, through a time-domain digital waveguide.
//!
//! A [`Score`] says what the tract and the voice do. The `source` drives the `waveguide`, which has a fixed number of
//! sections, so its clock follows the tract's length; the `resampler` brings that clock to [`RATE_HZ`].

mod level;
mod resampler;
mod score;
mod sections;
mod source;
mod waveguide;

pub use score::Score;

use crate::acoustics::AreaFunction;
use crate::audio::RATE_HZ;
use crate::error::{Result, ensure};
use crate::formats::table::Table;
use crate::model::Tract;
use resampler::Resampler;
use sections::Sections;
use source::Source;
use waveguide::Waveguide;

/// The area function is computed this often, and the waveguide glides from one to the next.
const CONTROL_STEP_S: f64 = 0.0025;
/// Area functions computed at once.
const BLOCK_STEPS: usize = 256;

impl Score {
    /// The sound from the first row to the last, as mono samples within ±1 at [`RATE_HZ`].
    ///
    /// ```
    /// use artinv::{Model, formats::table::Table, model::Tract, synth::Score};
    ///
    /// let tract = Tract::new(Model::maeda())?;
    /// let table = "time_s,jaw,tongue_position,tongue_shape,tongue_tip,lip_height,lip_protrusion,larynx
    ///     0.0,-1.5,1.5,0,0,0.5,0,0
    ///     0.5,0.5,-1.5,0.8,0,0.5,0,0";
    /// let sound = Score::from_table(&Table::parse(table.as_bytes())?, tract.model())?.render(&tract)?;
    /// assert_eq!(sound.len(), 8_000);
    /// # Ok::<(), artinv::Error>(())
    /// ```
    pub fn render(&self, tract: &Tract) -> Result<Vec<f32>> {
        ensure!(self.parameter_count() == tract.parameter_count(), "the score was written for another model");
        let mut resampler = Resampler::new((self.duration_s() * f64::from(RATE_HZ)).round() as usize);
        let (mut waveguide, mut source) = (Waveguide::default(), Source::default());
        let steps = (self.duration_s() / CONTROL_STEP_S).ceil() as usize + 1;
        for first in (0..steps).step_by(BLOCK_STEPS) {
            let times_s = (first..steps.min(first + BLOCK_STEPS)).map(|step| step as f64 * CONTROL_STEP_S);
            let shapes: Vec<f32> = times_s.clone().flat_map(|time_s| self.shape_at(time_s)).collect();
            for (time_s, tube) in times_s.zip(tract.area_functions(&shapes)) {
                let sections = Sections::of(&tube);
                let ticks = ((time_s - resampler.time_s()) / sections.tick_s()).ceil().max(1.0) as usize;
                waveguide.glide_to(&sections, ticks);
                source.glide_to(self.voice_at(time_s), sections.narrowest_cm2(), ticks);
                for _ in 0..ticks {
                    resampler.push(waveguide.tick(source.tick(sections.tick_s())), sections.tick_s());
                }
            }
        }
        let mut samples = resampler.finish();
        level::follow(&mut samples, |time_s| self.voice_at(time_s).measured_amplitude);
        level::fade_and_limit(&mut samples);
        Ok(samples)
    }
}

/// The sound of a table, as [`Score::render`] makes it. The model takes the size that `invert` wrote in the table, for
/// each of its speakers. Their turns are mixed on one clock, and their tokens are played one speaker after another.
pub fn from_table(table: &Table, model: &crate::Model) -> Result<Vec<f32>> {
    table.check_one_clock()?;
    let first_s = |table: &Table| {
        Ok::<_, crate::Error>(
            table.optional_numbers("time_s", f64::is_finite, "is not a time")?.into_iter().fold(f64::NAN, f64::min),
        )
    };
    let speakers = table.each_speaker(|own| {
        let tract = crate::formats::shapes::read_tract(own, model)?;
        Ok((Score::from_table(own, tract.model())?, tract, first_s(own)?))
    })?;
    let (zero_s, mut sound) = (first_s(table)?, Vec::new());
    for (score, tract, start_s) in speakers.iter().map(|speaker| &speaker.read) {
        let start =
            if start_s.is_nan() { sound.len() } else { ((start_s - zero_s) * f64::from(RATE_HZ)).round() as usize };
        score::check_duration(start as f64 / f64::from(RATE_HZ) + score.duration_s())
            .map_err(|error| table.error(error))?;
        let own = score.render(tract)?;
        if speakers.len() == 1 {
            return Ok(own);
        }
        sound.resize(sound.len().max(start + own.len()), 0.0);
        sound[start..].iter_mut().zip(own).for_each(|(sum, sample)| *sum += sample);
    }
    level::fade_and_limit(&mut sound);
    Ok(sound)
}

/// The sound that the waveguide radiates after one impulse of glottal flow, at [`RATE_HZ`]. Its poles are the resonances.
pub fn impulse_response(tube: &AreaFunction, samples: usize) -> Result<Vec<f32>> {
    tube.formants()?;
    let (sections, mut waveguide, mut resampler) = (Sections::of(tube), Waveguide::default(), Resampler::new(samples));
    let ticks = (samples as f64 / f64::from(RATE_HZ) / sections.tick_s()) as usize;
    for tick in 0..ticks {
        if tick < 2 {
            waveguide.glide_to(&sections, 1);
        }
        let drive = waveguide::Drive { flow: f32::from(tick == 0), turbulence: 0.0 };
        resampler.push(waveguide.tick(drive), sections.tick_s());
    }
    Ok(resampler.finish())
}
