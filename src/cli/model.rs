//! `artinv model`: a speaker's own model from traced contours.

use std::path::{Path, PathBuf};

use crate::acoustics::FORMANTS;
use crate::formats::table::{Table, speaker_key};
use crate::model::{Model, Tract};
use crate::model_builder::{self, AreaFit, Built, FrameMeasure, FrameMeasures, Recipe, Tracings};
use crate::speaker::Statistics;
use crate::{Error, InFile, Result, analysis, audio};
use crate::{ReadOptions, Utterance};

use super::endings::{Format, check_ending};
use super::options::sounding_tract;
use super::outcome::{Failure, Outcome, Target, exit_status, say, usage, write_named};
use crate::output::{Guard, Origin};

/// A voiced frame this close to the loud vowels' level counts as a vowel.
const VOWEL_RANGE_DB: f32 = 12.0;

/// Build, inspect and finish a speaker's own articulatory model
#[derive(clap::Subcommand)]
pub enum ModelCommand {
    /// Build a linear model from traced contours
    Build(Build),
    /// Show a model's parameters, and how well it describes its contours
    Info {
        /// A model file, `maeda` or `extended`
        model: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Fit a model's area law to the speaker's formants
    FitAreas(FitAreas),
    /// Draw each parameter from -3 to +3, as SVG
    Nomograms {
        /// A model file, `maeda` or `extended`
        model: PathBuf,
        /// The SVG file [default: standard output]
        #[arg(short, long, value_name = "PATH")]
        output: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
pub struct Build {
    /// A table of frame,part,x_mm,y_mm, or one tongue a row as x1,y1,x2,y2,...
    contours: PathBuf,
    /// maeda, bergame, cai, or a recipe file
    #[arg(long, value_name = "NAME|FILE")]
    recipe: PathBuf,
    /// Also take one of the recipe's optional factors, such as bergame's ja
    #[arg(long, value_name = "FACTOR")]
    with: Vec<String>,
    /// Each frame's formants and lip width or area [default: <stem>.measures.csv, if it exists]
    #[arg(long, value_name = "FILE")]
    measures: Option<PathBuf>,
    /// Build only this speaker of a table with a speaker column
    #[arg(long, value_name = "NAME")]
    speaker: Option<String>,
    /// The centre of the grid's bend, in the contours' millimetres [default: automatic]
    #[arg(long, value_name = "X,Y", value_parser = parse_place, allow_hyphen_values = true)]
    grid_centre: Option<[f64; 2]>,
    /// The way up the pharynx, anticlockwise from forward [default: automatic]
    #[arg(long, value_name = "DEGREES")]
    pharynx_angle: Option<f64>,
    /// The way out of the mouth, anticlockwise from forward [default: automatic]
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true)]
    mouth_angle: Option<f64>,
    /// Also write each kept frame's parameters to this table
    #[arg(long, value_name = "FILE")]
    shapes: Option<PathBuf>,
    /// The model file, or a folder for several speakers [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct FitAreas {
    /// A model file, `maeda` or `extended`
    model: PathBuf,
    /// The model's own contours; or a table of its parameters with f1_hz ... f4_hz; or, where the contours had no
    /// sound, recordings or formant tables of the speaker
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Each frame's formants, for contours or parameters [default: <stem>.measures.csv, if it exists]
    #[arg(long, value_name = "FILE")]
    measures: Option<PathBuf>,
    /// The fitted model's file [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
}

fn parse_place(text: &str) -> Result<[f64; 2], &'static str> {
    let place = text.split_once(',').and_then(|(x, y)| Some([x.trim().parse().ok()?, y.trim().parse().ok()?]));
    place.ok_or("write two numbers, such as 100,95")
}

impl ModelCommand {
    pub fn run(self, force: bool) -> Outcome {
        match self {
            Self::Build(arguments) => {
                check_ending(arguments.shapes.as_deref(), Format::Table)?;
                check_ending(arguments.output.as_deref(), Format::Json)?;
                build(&arguments, force)
            }
            Self::FitAreas(arguments) => {
                check_ending(arguments.output.as_deref(), Format::Json).and_then(|()| fit_areas(&arguments, force))
            }
            Self::Info { model, json } => {
                let model = Model::find(&model)?;
                let text = if json {
                    format!("{:#}\n", model_builder::info_json(&model))
                } else {
                    model_builder::info_text(&model)
                };
                Target::Stdout.write_bytes(text.as_bytes())
            }
            Self::Nomograms { model, output } => write_named(output.as_deref(), [model.as_path()], force, || {
                check_ending(output.as_deref(), Format::Svg)?;
                Ok(model_builder::nomograms_svg(&Model::find(&model)?))
            }),
        }
    }
}

fn measures_of(table: Option<&Table>, speaker: Option<&str>) -> Result<FrameMeasures> {
    table.map_or(Ok(FrameMeasures::default()), |table| FrameMeasures::from_table(table, speaker))
}

/// The speakers in a contour table, or the one that is asked for.
fn speakers_in(table: &Table, wanted: Option<&str>) -> Result<Vec<Tracings>> {
    let mut speakers = Tracings::from_table(table)?;
    speakers
        .retain(|tracings| wanted.is_none() || tracings.speaker.as_deref().map(speaker_key) == wanted.map(speaker_key));
    if speakers.is_empty() {
        return Err(
            table.error(format!("no row has the speaker {:?}; check the speaker column", wanted.unwrap_or_default()))
        );
    }
    Ok(speakers)
}

fn announced((mut model, fit): (Model, AreaFit)) -> Model {
    say(fit.summary());
    fit.record_in(&mut model);
    model
}

fn chosen_recipe(arguments: &Build) -> Outcome<Recipe> {
    let mut recipe = Recipe::find(&arguments.recipe)
        .map_err(|error| if arguments.recipe.is_file() { error.into() } else { usage(error) })?;
    arguments.with.iter().try_for_each(|name| recipe.include(name)).map_err(usage)?;
    let grid = &mut recipe.grid;
    grid.centre_mm = arguments.grid_centre.or(grid.centre_mm);
    grid.pharynx_deg = arguments.pharynx_angle.or(grid.pharynx_deg);
    grid.mouth_deg = arguments.mouth_angle.or(grid.mouth_deg);
    recipe.check().map_err(usage)?;
    Ok(recipe)
}

fn build(arguments: &Build, force: bool) -> Outcome {
    let recipe = chosen_recipe(arguments)?;
    let contours = arguments.contours.as_path();
    let speakers = speakers_in(&model_builder::read_contours(contours)?, arguments.speaker.as_deref())?;
    let measures_path = arguments.measures.clone().or_else(|| FrameMeasures::beside(contours));
    let measures = measures_path.as_deref().map(Table::read).transpose()?;
    let inputs: Vec<&Path> = [contours, &arguments.recipe].into_iter().chain(measures_path.as_deref()).collect();
    let guard = || Guard::new(inputs.iter().copied(), force);
    let in_folder = |folder: &Path| guard().recording_in(folder, "model build", serde_json::json!({"recipe": recipe}));
    let origin = Origin::new(contours, &[contours.to_owned()]);
    let build_one = |tracings: &Tracings, guard: &Guard, output: Option<&Path>| -> Outcome<Built> {
        let target = Target::new(guard, output, Some(&origin))?;
        let beside = measures_of(measures.as_ref(), tracings.speaker.as_deref())?;
        let built = model_builder::build(tracings, &beside, &recipe).in_file(contours)?;
        built.tally.summary().into_iter().chain([built.figures.summary()]).for_each(say);
        target.write_bytes(with_area_law(&built)?.to_json().as_bytes())?;
        guard.finish()?;
        Ok(built)
    };
    if let [only] = &speakers[..] {
        let folder = arguments.output.as_deref().filter(|path| path.is_dir());
        let name = Path::new(contours.file_name().unwrap_or_default()).with_extension("json");
        let output = folder.map(|folder| folder.join(name)).or(arguments.output.clone());
        let shapes = arguments.shapes.as_deref();
        shapes.map(|path| guard().claim(path, None).map(drop)).transpose()?;
        let table = build_one(only, &folder.map_or_else(guard, in_folder), output.as_deref())?.shape_table();
        return shapes.map_or(Ok(()), |path| {
            write_named(Some(path), inputs.iter().copied().chain(output.as_deref()), force, || {
                let mut bytes = Vec::new();
                table.write_header(&mut bytes);
                table.write_rows(&mut bytes);
                Ok(bytes)
            })
        });
    }

    let is_folder = |path: &&Path| path.extension().is_none_or(|ending| ending != "json") && arguments.shapes.is_none();
    let Some(folder) = arguments.output.as_deref().filter(is_folder) else {
        let remedy = "choose one with --speaker, or give -o FOLDER, without --shapes, for a model each";
        return Err(Failure::Usage(format!("{} has {} speakers; {remedy}", contours.display(), speakers.len())));
    };
    let (guard, mut failed, mut stems) = (in_folder(folder), false, std::collections::HashSet::new());
    for tracings in &speakers {
        let speaker = tracings.speaker.as_deref().unwrap_or_default();
        let mut stem = speaker.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "_");
        while !stems.insert(stem.to_lowercase()) {
            stem.push('_');
        }
        say(format!("speaker {speaker:?}"));
        failed |= exit_status(build_one(tracings, &guard, Some(&folder.join(stem + ".json"))).map(drop)) != 0;
    }
    if failed { Err(Failure::Reported) } else { Ok(()) }
}

/// A built model, with its area law fitted if its frames have formants.
fn with_area_law(built: &Built) -> Result<Model> {
    let heard = built.measures.iter().filter(|measure| measure.has_formants()).count();
    if built.model.tube.is_none() || heard < model_builder::MIN_FORMANT_FRAMES {
        return Ok(built.model.clone());
    }
    model_builder::fit_areas(&Tract::new(built.model.clone())?, &built.shapes, &built.measures).map(announced)
}

/// A table's shapes with their own measures, if it holds contours or the model's parameters.
fn paired_frames(
    model: &Model,
    table: &Table,
    measures: Option<&Table>,
) -> Result<Option<(Vec<f32>, Vec<FrameMeasure>)>> {
    let speaker = model.statistics.get("speaker").and_then(|speaker| speaker.as_str());
    if Tracings::fits(table) {
        let foreign = || table.error("the model was not built from these contours; build it again from them");
        let recipe = Recipe::from_json(model.statistics.get("recipe").ok_or_else(foreign)?.to_string().as_bytes())?;
        let built = model_builder::build(&speakers_in(table, speaker)?[0], &measures_of(measures, speaker)?, &recipe)?;
        if built.model.tube.is_none() {
            return Err(
                table.error("a tongue alone does not explain its frames' formants; give recordings of the speaker")
            );
        }
        return if built.is_origin_of(model) { Ok(Some((built.shapes, built.measures))) } else { Err(foreign()) };
    }
    if !model.parameters.iter().any(|name| table.has(name)) {
        return Ok(None);
    }
    let shapes = crate::formats::shapes::read_shapes(table, model)?;
    let Some(measures) = measures else { return Ok(Some((shapes, FrameMeasure::rows(table)?))) };
    let beside = FrameMeasures::from_table(measures, speaker)?;
    Ok(Some((shapes, table.texts("frame")?.into_iter().map(|label| beside.of(label)).collect())))
}

fn recorded_vowels_hz(path: &Path) -> Result<Vec<[f32; FORMANTS]>> {
    let settings = analysis::Settings { keep_spectrum: false, ..Default::default() };
    let utterance = Utterance::read(path, &ReadOptions { analysis: settings, channel: None })?;
    let (statistics, frames) = (Statistics::of(&utterance).in_file(path)?, utterance.tracks.frames.iter().enumerate());
    let vowels = frames.filter(|(index, frame)| {
        frame.voiced() && frame.level_db > statistics.levels_at(*index).speech_db - VOWEL_RANGE_DB
    });
    Ok(vowels.map(|(_, frame)| frame.formant_hz).collect())
}

fn fit_areas(arguments: &FitAreas, force: bool) -> Outcome {
    let tract = sounding_tract(&arguments.model)?;
    let (mut shapes, mut measures, mut vowels_hz) = (Vec::new(), Vec::new(), Vec::new());
    let mut read = vec![arguments.model.clone()];
    for path in &arguments.inputs {
        read.push(path.clone());
        if audio::is_audio_name(path) {
            vowels_hz.extend(recorded_vowels_hz(path)?);
            continue;
        }
        let table = model_builder::read_contours(path)?;
        let measures_path = arguments.measures.clone().or_else(|| FrameMeasures::beside(path));
        let beside = measures_path.as_deref().map(Table::read).transpose()?;
        read.extend(measures_path);
        if let Some(frames) = paired_frames(tract.model(), &table, beside.as_ref()).in_file(path)? {
            shapes.extend(frames.0);
            measures.extend(frames.1);
        } else {
            let rows = FrameMeasure::rows(&table)?.into_iter().filter(|row| row.is_vowel || !table.has("is_vowel"));
            vowels_hz.extend(rows.map(|row| row.formant_hz));
        }
    }
    let fitted = match (measures.is_empty(), vowels_hz.is_empty()) {
        (true, _) => model_builder::fit_vowel_space(&tract, &vowels_hz),
        (false, true) => model_builder::fit_areas(&tract, &shapes, &measures),
        (false, false) => Err(Error::invalid("give frames with their own formants, or recordings, but not both")),
    };
    let model = announced(fitted.in_file(&arguments.inputs[0])?);
    write_named(arguments.output.as_deref(), read.iter().map(PathBuf::as_path), force, || Ok(model.to_json()))
}
