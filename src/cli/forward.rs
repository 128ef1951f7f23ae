//! `artinv forward`.

use std::path::PathBuf;

use clap::Args;

use super::endings::{Format, check_ending};
use super::options::{GeometryArgs, ModelArgs};
use super::outcome::{Outcome, Target, say_note};
use crate::export::forward;
use crate::formats::table::Table;
use crate::output::Guard;

/// Turn rows of parameters into formants, bandwidths and sensors
#[derive(Args)]
#[command(after_help = "Example:\n  artinv forward examples/shapes.csv --areas")]
pub struct Forward {
    /// A table with a column for each of the model's parameters
    #[arg(value_name = "SHAPES.csv")]
    shapes: PathBuf,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    geometry: GeometryArgs,
    /// The output table [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
}

impl Forward {
    pub fn run(&self, force: bool) -> Outcome {
        check_ending(self.output.as_deref(), Format::Table)?;
        let guard = Guard::new(self.model.file().into_iter().chain([self.shapes.as_path()]), force);
        let target = Target::new(&guard, self.output.as_deref(), None)?;
        let model = self.model.read()?;
        let (sheet, notes) = forward(&Table::read(&self.shapes)?, &model, self.geometry.extras())?;
        notes.iter().for_each(|note| say_note(Some(&self.shapes), note));
        Ok(target.write(|out| sheet.write_csv(out))?)
    }
}
