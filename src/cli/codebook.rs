//! `artinv codebook build`, `info` and `query`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::endings::{Format, check_ending, wants_json};
use super::options::{AudioArgs, EncoderArgs, GeometryArgs, LabelArgs, ModelArgs, SensorArgs, within};
use super::outcome::{Outcome, Target, conclude, require_file_or_pipe, say, say_note, usage, write_named};
use crate::codebook::{MAX_SIZE, MIN_SIZE};
use crate::corpus::{absolute, with_ending};
use crate::export::{FamilySheet, Sheet};
use crate::formats::table::Table;
use crate::learn::{SpeakerRecipe, read_palate};
use crate::output::{Guard, Origin};
use crate::{Codebook, Engine, InFile, Options, SpeakerBy};

/// Build, inspect or query a codebook
#[derive(Subcommand)]
pub enum CodebookCommand {
    Build(Box<Build>),
    /// Show a codebook's speaker, model, size and coverage
    Info {
        file: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// The output file [default: standard output]
        #[arg(short, long, value_name = "PATH")]
        output: Option<PathBuf>,
    },
    Query(Query),
}

/// List the different shapes that make one sound, each with its probability
#[derive(Args)]
#[command(after_help = "Example, an American /r/:\n  artinv codebook query 450 1300 1650 --contours")]
pub struct Query {
    /// The first formant, in hertz
    f1: f32,
    /// The second
    f2: f32,
    /// The third
    f3: f32,
    /// A speaker's codebook [default: the built-in one, which is of a man's size]
    #[arg(long, value_name = "FILE")]
    codebook: Option<PathBuf>,
    #[command(flatten)]
    geometry: GeometryArgs,
    /// The output table [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
}

impl Query {
    fn table(&self) -> crate::Result<Vec<u8>> {
        let (own, mut table) = (self.codebook.as_deref().map(Codebook::read).transpose()?, Vec::new());
        let codebook = own.as_ref().unwrap_or_else(|| Codebook::built_in());
        let families = &codebook.families([self.f1, self.f2, self.f3])?;
        let extras = self.geometry.extras();
        FamilySheet { tract: codebook.tract(), families, extras }.write_csv(&mut table)?;
        Ok(table)
    }
}

/// Build a speaker's codebook from their speech, or with no input a model's generic one
#[derive(Args)]
#[command(after_help = "Examples:
  artinv codebook build anna/ -o anna.codebook
  artinv codebook build anna/ --calibrate --palate palate.csv -o anna.codebook
  artinv codebook build anna/ --calibrate --encoder -o anna.codebook
  artinv codebook build --model anna.json -o generic.codebook")]
#[command(mut_arg("encoder", |encoder| encoder.requires("calibrate")))]
pub struct Build {
    /// Audio files, folders of them, or formant tables
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The codebook; with --speaker-by, a folder [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    model: ModelArgs,
    /// How many shapes to keep
    #[arg(long, value_name = "N", default_value_t = Codebook::DEFAULT_SIZE, value_parser = within(MIN_SIZE..=MAX_SIZE))]
    size: usize,
    /// The same seed gives the same codebook
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u32,
    /// The inputs are formant tables whose rows are unrelated tokens
    #[arg(long, requires = "inputs", conflicts_with = "textgrid")]
    tokens: bool,
    /// Also learn from measured sensors, beside each recording or in the table
    #[arg(long, requires = "inputs")]
    calibrate: bool,
    /// A palate trace (x_mm, y_mm) in the sensors' coordinates
    #[arg(long, value_name = "FILE", requires = "calibrate", conflicts_with = "speaker_by")]
    palate: Option<PathBuf>,
    /// One codebook for each speaker: `folder`, or a regular expression that finds the speaker in a file's name
    #[arg(long, value_name = "folder|PATTERN", requires_all = ["inputs", "output"])]
    speaker_by: Option<SpeakerBy>,
    #[command(flatten)]
    encoder: EncoderArgs,
    #[command(flatten)]
    labels: LabelArgs,
    #[command(flatten)]
    audio: AudioArgs,
    #[command(flatten)]
    sensors: SensorArgs,
}

/// A JSON object as lines of names and values.
fn describe(prefix: &str, value: &Value) -> String {
    match value {
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| describe(format!("{prefix} {name}").trim(), value)).collect()
        }
        Value::Null => format!("{prefix:<32}none\n"),
        other => format!("{prefix:<32}{}\n", other.to_string().replace('"', "").replace(',', ", ")),
    }
}

impl CodebookCommand {
    pub fn run(&self, force: bool) -> Outcome {
        match self {
            Self::Build(build) => build.run(force),
            Self::Query(query) => {
                check_ending(query.output.as_deref(), Format::Table)?;
                write_named(query.output.as_deref(), query.codebook.as_deref(), force, || Ok(query.table()?))
            }
            Self::Info { file, json, output } => write_named(output.as_deref(), [file.as_path()], force, || {
                let info = Codebook::read(file)?.info();
                Ok(if wants_json(output.as_deref(), *json)? { format!("{info:#}\n") } else { describe("", &info) })
            }),
        }
    }
}

impl Build {
    fn run(&self, force: bool) -> Outcome {
        let (output, &Self { size, seed, calibrate, tokens, .. }) = (self.output.as_deref(), self);
        require_file_or_pipe(output)?;
        check_ending(output.filter(|_| self.speaker_by.is_none()), Format::Codebook)?;
        let model = self.model.read()?;
        let Some(first) = self.inputs.first() else {
            return write_named(
                output,
                self.model.file(),
                force,
                || Ok(Codebook::build(model, size, seed)?.to_bytes()),
            );
        };
        let options = Options { tokens, speaker_by: self.speaker_by.clone(), ..Options::default() };
        let engine = Engine::new(None, self.labels.set(self.audio.set(self.sensors.set(self.encoder.set(options)))))?;
        let (inputs, mut errors) = engine.list(&self.inputs).map_err(usage)?;
        engine.check_one_speaker(&self.inputs)?;
        engine.passed_over(&self.inputs).iter().for_each(|(folder, note)| say_note(Some(folder), note));
        let palate_mm = self.palate.as_deref().map(|path| read_palate(&Table::read(path)?)).transpose()?;

        let files: Vec<PathBuf> = inputs.iter().flat_map(|input| engine.files_of(input, calibrate)).collect();
        let mut guard = Guard::new(
            files.iter().map(PathBuf::as_path).chain(self.model.file()).chain(self.palate.as_deref()),
            force,
        );
        let folder = output.filter(|_| self.speaker_by.is_some());
        if let Some(folder) = folder {
            let settings = json!({"options": engine.options(), "model_id": model.id(), "size": size, "seed": seed, "calibrate": calibrate});
            guard = guard.recording_in(folder, "codebook build", settings);
        }
        for (name, inputs) in engine.by_speaker(&inputs, first, &mut errors) {
            let in_folder = folder.map(|folder| folder.join(with_ending(&name, ".codebook")));
            // A speaker who gains files is the same job, and a namesake in another folder is not.
            let home = absolute(inputs[0].place()).with_file_name("");
            let origin = Origin::new(&home, &engine.files_of(inputs[0], false));
            let recipe = SpeakerRecipe {
                name: name.to_string_lossy().into(),
                size,
                seed,
                calibrate,
                palate_mm: palate_mm.clone(),
            };
            let mut build = || {
                let target = Target::new(&guard, in_folder.as_deref().or(output), Some(&origin))?;
                let built = engine.build_codebook(&recipe, &model, &inputs, &mut errors, |input, note| {
                    say_note(Some(input.place()), note)
                });
                let place: &Path = if folder.is_some() { &name } else { first };
                let Some(codebook) = built.in_file(place)? else { return Ok(()) };
                target.write(|out| Ok(out.write_all(&codebook.to_bytes())?))?;
                codebook.profile.inspect(|profile| say(profile));
                Ok(())
            };
            let built: crate::Result<()> = build();
            errors.extend(built.err());
        }
        errors.extend(guard.finish().err());
        conclude(&errors)
    }
}
