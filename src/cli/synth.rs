//! `artinv synth`.

use std::path::PathBuf;

use clap::Args;

use super::endings::{Format, check_ending};
use super::options::ModelArgs;
use super::outcome::{Outcome, Target, require_file_or_pipe, say_note};
use crate::audio::{RATE_HZ, wav_bytes};
use crate::formats::table::Table;
use crate::output::{Guard, Origin};

/// Turn a trajectory into sound
#[derive(Args)]
#[command(after_help = "Examples:
  artinv invert speech.wav -o speech.csv && artinv synth speech.csv -o again.wav
  artinv synth examples/shapes.csv -o vowels.wav")]
pub struct Synth {
    /// A table from `invert`, edited or not; or parameters or positions, with any of time_s, f0_hz, voiced and level_db
    #[arg(value_name = "TRAJECTORY.csv")]
    trajectory: PathBuf,
    #[command(flatten)]
    model: ModelArgs,
    /// The WAV file [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
}

impl Synth {
    pub fn run(&self, force: bool) -> Outcome {
        let (output, model) = (self.output.as_deref(), self.model.read()?);
        require_file_or_pipe(output)?;
        check_ending(output, Format::Sound)?;
        let mut guard = Guard::new(self.model.file().into_iter().chain([self.trajectory.as_path()]), force);
        // Only the record tells a synthesis, which may be made again, from a recording.
        if let Some(output) = output {
            guard = guard.recording_beside(output, "synth", serde_json::json!({"model_id": model.id()}));
        }
        let origin = Origin::new(&self.trajectory, std::slice::from_ref(&self.trajectory));
        let target = Target::new(&guard, output, Some(&origin))?;
        let (sound, notes) = crate::synth::from_table(&Table::read(&self.trajectory)?, &model)?;
        notes.iter().for_each(|note| say_note(Some(&self.trajectory), note));
        target.write_bytes(&wav_bytes(&sound, RATE_HZ)?)?;
        Ok(guard.finish()?)
    }
}
