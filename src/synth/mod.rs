//! Trajectories to sound, through a time-domain digital waveguide.
//!
//! A [`Score`] says what the tract and the voice do. The `airflow` sets the `source`, which drives the `waveguide`. That has
//! a fixed number of sections, so its clock follows the tract's length; the `resampler` brings that clock to [`RATE_HZ`].

mod airflow;
mod level;
mod resampler;
mod score;
mod sections;
mod source;
mod waveguide;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

pub use score::Score;

use crate::acoustics::AreaFunction;
use crate::audio::RATE_HZ;
use crate::error::{Result, ensure};
use crate::formats::table::Table;
use crate::model::{Region, Tract};
use crate::simd::vectorised;
use crate::tuning::TUNED;
use crate::{Model, Note};
use airflow::Jets;
use resampler::Resampler;
use sections::{JUNCTIONS, Sections};
use source::Source;
use waveguide::Waveguide;

/// The area function is computed this often, and the waveguide glides from one to the next.
const CONTROL_STEP_S: f64 = 0.004;
/// Area functions computed at once.
const BLOCK_STEPS: usize = 256;
/// This long after the sources have stopped, the tract has rung out.
const RINGING_S: f64 = 0.1;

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
        let mut samples = vectorised!(simd => play(simd, self, tract));
        level::follow(&mut samples, |time_s| self.voice_at(time_s).measured_amplitude);
        level::fade_and_limit(&mut samples);
        Ok(samples)
    }
}

#[simd]
fn play<S: Simd>(simd: S, score: &Score, tract: &Tract) -> Vec<f32> {
    let mut resampler = Resampler::new((score.duration_s() * f64::from(RATE_HZ)).round() as usize);
    let uvula =
        tract.lines_in(Region::Velar, Region::Velar).start.min(tract.section_positions().len()).saturating_sub(1);
    let (mut waveguide, mut source) = (Waveguide::new(simd, tract.section_positions()[uvula]), Source::default());
    let (mut mouth_pressure, mut sounded_s) = (0.0, 0.0);
    let sounding = (0..=(score.duration_s() / CONTROL_STEP_S).ceil() as usize).map(|step| step as f64 * CONTROL_STEP_S);
    let mut sounding = sounding.map(|time_s| (time_s, score.voice_at(time_s))).filter(|(time_s, voice)| {
        sounded_s = if voice.voiced_amplitude + voice.voiceless_amplitude > 0.0 { *time_s } else { sounded_s };
        *time_s < sounded_s + RINGING_S
    });
    while let steps @ [_, ..] = &sounding.by_ref().take(BLOCK_STEPS).collect::<Vec<_>>()[..] {
        let shapes: Vec<f32> = steps.iter().flat_map(|(time_s, _)| score.shape_at(*time_s)).collect();
        for (((time_s, voice), tube), shape) in
            steps.iter().zip(tract.area_functions(&shapes)).zip(shapes.chunks(tract.parameter_count()))
        {
            let (mut sections, port_cm2) =
                (Sections::of(&tube), TUNED.port_shape * (tract.velum_opening_mm(shape) / 10.0).powi(2));
            let (jets, tick_s) = (Jets::of(&tube, &mut sections), sections.tick_s());
            let before = mouth_pressure;
            mouth_pressure = airflow::mouth_pressure(
                mouth_pressure,
                voice.glottal_opening,
                jets.channel_cm2 + port_cm2,
                CONTROL_STEP_S as f32,
            );
            resampler.skip_to(time_s - CONTROL_STEP_S);
            let ticks = ((time_s - resampler.time_s()) / tick_s).ceil().max(1.0) as usize;
            waveguide.glide_to(&sections, port_cm2, &jets.places, ticks);
            let strength = jets.strength([before, mouth_pressure], voice.glottal_opening, CONTROL_STEP_S as f32);
            source.glide_to(*voice, (strength, jets.on_teeth), mouth_pressure, (ticks, tick_s as f32));
            for _ in 0..ticks {
                resampler.push(waveguide.tick(source.tick()), tick_s);
            }
        }
    }
    resampler.finish()
}

/// The sound of a table and the notes on its edits, as [`Score::render`] makes it. The model takes the size that `invert` wrote in the table, for
/// each of its speakers. Their turns are mixed on one clock, and their tokens are played one speaker after another.
pub fn from_table(table: &Table, model: &Model) -> Result<(Vec<f32>, Vec<Note>)> {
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
    let notes = speakers.iter().flat_map(|speaker| speaker.read.0.notes().to_vec()).collect();
    let (zero_s, mut sound) = (first_s(table)?, Vec::new());
    for (score, tract, start_s) in speakers.iter().map(|speaker| &speaker.read) {
        let start =
            if start_s.is_nan() { sound.len() } else { ((start_s - zero_s) * f64::from(RATE_HZ)).round() as usize };
        score::check_duration(start as f64 / f64::from(RATE_HZ) + score.duration_s())
            .map_err(|error| table.error(error))?;
        let own = score.render(tract)?;
        if speakers.len() == 1 {
            return Ok((own, notes));
        }
        sound.resize(sound.len().max(start + own.len()), 0.0);
        sound[start..].iter_mut().zip(own).for_each(|(sum, sample)| *sum += sample);
    }
    level::fade_and_limit(&mut sound);
    Ok((sound, notes))
}

/// The sound that the waveguide radiates after one impulse of glottal flow, at [`RATE_HZ`]. Its poles are the resonances.
pub fn impulse_response(tube: &AreaFunction, samples: usize) -> Result<Vec<f32>> {
    tube.formants()?;
    Ok(vectorised!(simd => ring(simd, &Sections::of(tube), samples)))
}

#[simd]
fn ring<S: Simd>(simd: S, sections: &Sections, samples: usize) -> Vec<f32> {
    let (mut waveguide, mut resampler) = (Waveguide::new(simd, 0.5), Resampler::new(samples));
    for tick in 0..(samples as f64 / f64::from(RATE_HZ) / sections.tick_s()) as usize {
        if tick < 2 {
            waveguide.glide_to(sections, 0.0, &[0.0; JUNCTIONS], 1);
        }
        resampler
            .push(waveguide.tick(waveguide::Drive { flow: f32::from(tick == 0), turbulence: 0.0 }), sections.tick_s());
    }
    resampler.finish()
}
