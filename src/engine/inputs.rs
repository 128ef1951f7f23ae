//! What an engine is given, and a distinct name for each input.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::audio::Stream;
use crate::corpus::{absolute, files_below, is_recording, with_ending};
use crate::cues::Alphabet;
use crate::export::Norms;
use crate::formats::sensors::SensorTrack;
use crate::formats::table::{Table, is_table_name};
use crate::spans::Turns;
use crate::{Error, Note, Result, Speaker};

#[derive(Debug)]
pub(super) enum Source {
    File(PathBuf),
    Samples { interleaved: Vec<f32>, channels: usize, rate_hz: u32 },
    Table(Table),
}

/// A recording or a formant table, in a file or in memory.
#[derive(Debug)]
pub struct Input {
    pub(super) source: Source,
    pub(super) name: PathBuf,
    /// Set by [`Engine::share_speakers`](super::Engine::share_speakers).
    pub(super) speaker: Option<Arc<Speaker>>,
    /// The same, for the speakers who may be in other inputs too. It goes by the key of a speaker's name.
    pub(super) norms: Arc<HashMap<String, Norms>>,
    /// Its speaker's name, as the first input of that speaker spells it.
    pub(super) spelling: Option<String>,
    /// That of the labels of all the inputs that were listed with it.
    pub(crate) alphabet: Option<Alphabet>,
}

impl Input {
    /// A formant table (`.csv`, `.tsv`, `.txt`) or a recording (anything else).
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { name: path.file_stem().unwrap_or_default().into(), ..Self::of(Source::File(path.clone())) }
    }

    /// A corpus's recording, under its name there.
    #[cfg(feature = "cli")]
    pub(crate) fn of_corpus(recording: &crate::corpus::Recording) -> Self {
        Self { name: recording.name.clone().into(), ..Self::file(&recording.audio) }
    }

    fn of(source: Source) -> Self {
        Self { source, name: "speech".into(), speaker: None, norms: Arc::default(), spelling: None, alphabet: None }
    }

    /// Samples with a full scale of one, with the channels of each instant side by side.
    pub fn samples(interleaved: Vec<f32>, channels: usize, rate_hz: u32) -> Self {
        Self::of(Source::Samples { interleaved, channels, rate_hz })
    }

    /// A formant table.
    pub fn table(table: Table) -> Self {
        Self::of(Source::Table(table))
    }

    /// Its file, if it has one.
    pub fn path(&self) -> Option<&Path> {
        if let Source::File(path) = &self.source { Some(path) } else { None }
    }

    /// Its place below the folder that it was found in, without an ending. Inputs listed together differ in it.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// That name in a table, the same on every system.
    pub(super) fn file_cell(&self) -> String {
        self.name.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
    }

    /// Its file or else its name, for a message.
    pub fn place(&self) -> &Path {
        self.path().unwrap_or(&self.name)
    }

    /// Its file, if that is a recording.
    pub(super) fn recording(&self) -> Option<&Path> {
        self.path().filter(|path| !is_table_name(path) && !SensorTrack::is_native_name(path))
    }

    pub(super) fn is_table(&self) -> bool {
        matches!(self.source, Source::Table(_)) || self.path().is_some_and(is_table_name)
    }

    /// Its sound, unless it is a table.
    pub(super) fn stream(&self, channel: Option<usize>, turns: Option<&Turns>) -> Result<Option<Stream>> {
        match &self.source {
            Source::Samples { interleaved, channels, rate_hz } => {
                Stream::samples_for(interleaved.clone(), (*channels, *rate_hz), channel, turns).map(Some)
            }
            _ => self.recording().map(|path| Stream::open_for(path, channel, turns)).transpose(),
        }
    }

    /// Names the input's file in an error.
    pub(super) fn blame<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| if let Some(path) = self.path() { error.about(path) } else { error })
    }
}

fn wanted(tokens: bool) -> fn(&Path) -> bool {
    if tokens { is_table_name } else { is_recording }
}

/// A note on the files below a folder that are neither its inputs nor what goes with those.
pub(super) fn passed_over(folder: &Path, tokens: bool) -> Option<Note> {
    let is_other = |path: &Path| !wanted(tokens)(path) && !crate::output::is_companion_name(path);
    let name = |path: PathBuf| path.strip_prefix(folder).unwrap_or(&path).to_string_lossy().into_owned();
    let names: Vec<String> = files_below(folder, is_other).flatten().map(name).collect();
    let kind = if tokens { "tables" } else { "recordings of a known kind, or are films of one" };
    (!names.is_empty()).then_some(Note::PassedOver { names, kind })
}

/// Files as they are, and the recordings below folders, with an error for each folder that fails.
pub(super) fn expand(arguments: &[PathBuf], tokens: bool) -> (Vec<Input>, Vec<Error>) {
    let (mut inputs, mut errors) = (Vec::new(), Vec::new());
    for argument in arguments {
        if !argument.is_dir() {
            inputs.push(Input::file(argument));
            continue;
        }
        let (is_wanted, kind) = (wanted(tokens), if tokens { "table" } else { "audio" });
        let before = inputs.len();
        for found in files_below(argument, is_wanted) {
            match found {
                Ok(path) => inputs.push(Input {
                    name: path.strip_prefix(argument).unwrap_or(&path).with_extension(""),
                    ..Input::file(path)
                }),
                Err(error) => errors.push(error),
            }
        }
        if inputs.len() == before {
            errors.push(Error::invalid(format!("the folder has no {kind} files")).about(argument));
        }
    }
    let mut seen = HashSet::new();
    inputs.retain(|input| seen.insert(absolute(input.place())));
    distinguish(&mut inputs);
    (inputs, errors)
}

/// Groups of inputs whose names are the same on a file system that ignores case.
fn clashes(inputs: &[Input]) -> Vec<Vec<usize>> {
    let mut groups: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, input) in inputs.iter().enumerate() {
        groups.entry(input.name.to_string_lossy().to_lowercase()).or_default().push(index);
    }
    groups.into_values().filter(|group| group.len() > 1).collect()
}

/// Tells clashing names apart by their folders, then by their endings, and last by a number.
pub(super) fn distinguish(inputs: &mut [Input]) {
    for group in clashes(inputs) {
        let paths: Vec<PathBuf> = group.iter().map(|index| absolute(inputs[*index].place())).collect();
        let shared = paths[0].ancestors().find(|folder| paths.iter().all(|path| path.starts_with(folder)));
        for (index, path) in group.iter().zip(&paths) {
            let below = shared.and_then(|shared| path.strip_prefix(shared).ok());
            if let Some(below) = below.filter(|_| paths.iter().any(|other| other.parent() != path.parent())) {
                inputs[*index].name = below.with_extension("");
            }
        }
    }
    for index in clashes(inputs).into_iter().flatten() {
        let ending = format!(".{}", inputs[index].place().extension().unwrap_or_default().display());
        inputs[index].name = with_ending(&inputs[index].name, &ending);
    }
    while let groups @ [_, ..] = clashes(inputs).as_slice() {
        for (number, index) in groups.iter().flat_map(|group| (1..).zip(group)) {
            inputs[*index].name = with_ending(&inputs[*index].name, &format!(".{number}"));
        }
    }
}
