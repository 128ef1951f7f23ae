//! The command line, which the program and the Python package both run. Each file is one command.

mod batch;
mod codebook;
mod endings;
mod eval;
mod formants;
mod forward;
mod gestures;
mod invert;
mod model;
mod options;
mod outcome;
mod pipes;
mod plot;
mod report;
mod synth;
mod track;
mod train;
mod train_all;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};

use outcome::{Failure, Outcome};

/// From recorded speech to the movement of the jaw, tongue, lips and larynx.
#[derive(Parser)]
#[command(name = "artinv", bin_name = "artinv", version, propagate_version = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: one for each core]. The result does not depend on it
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Replace an output even if it is a recording, a companion file, read-only, or another job's. Inputs are still kept
    #[arg(long, global = true)]
    force: bool,
}

const EXAMPLES: &str = "Examples:
  artinv invert speech.wav -o speech.csv
  artinv invert corpus/ --speaker-by folder -o trajectories/
  artinv codebook build anna/ -o anna.codebook

Exit status: 0 done; 1 an input failed (the others are still done); 2 wrong usage.";

#[derive(Subcommand)]
enum Command {
    Invert(invert::Invert),
    Formants(formants::Formants),
    Gestures(gestures::Gestures),
    Forward(forward::Forward),
    Report(report::ReportCommand),
    Plot(plot::Plot),
    Trace(track::Trace),
    Track(track::Track),
    Synth(synth::Synth),
    #[command(subcommand)]
    Codebook(codebook::CodebookCommand),
    Eval(eval::Eval),
    #[command(subcommand)]
    Model(model::ModelCommand),
    #[command(subcommand)]
    Train(train::Train),
    /// Print a shell's completion script
    Completions {
        shell: clap_complete::Shell,
    },
}

impl Command {
    fn run(self, force: bool) -> Outcome {
        match self {
            Self::Invert(command) => command.run(force),
            Self::Formants(command) => command.run(force),
            Self::Gestures(command) => command.run(force),
            Self::Forward(command) => command.run(force),
            Self::Report(command) => command.run(force),
            Self::Plot(command) => command.run(force),
            Self::Trace(command) => command.run(force),
            Self::Track(command) => command.run(force),
            Self::Synth(command) => command.run(force),
            Self::Codebook(command) => command.run(force),
            Self::Eval(command) => command.run(force),
            Self::Model(command) => command.run(force),
            Self::Train(command) => command.run(force),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "artinv", &mut script);
                outcome::Target::Stdout.write_bytes(&script)
            }
        }
    }
}

/// Runs a command line, and returns its exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let (arguments, _kept_input) = match pipes::resolve(arguments) {
        Ok(resolved) => resolved,
        Err(error) => return outcome::exit_status(Err(error.into())),
    };
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    let pool = crate::threads::pool(cli.threads.map(usize::from));
    let pool = pool.map_err(|error| Failure::Usage(format!("{error}; ask for fewer --threads")));
    outcome::exit_status(pool.and_then(|pool| pool.install(|| cli.command.run(cli.force))))
}
