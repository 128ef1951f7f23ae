//! A folder of recordings with measured sensors, labels or both, and perhaps a `corpus.csv`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::audio;
use crate::companions::{companion, has_ending, recording_of};
use crate::error::{Error, InFile, Result, ensure};
use crate::formats::sensors::{ChannelMap, SensorTrack};
use crate::formats::table::{Table, speaker_key};
use crate::formats::textgrid::{Labels, TextGrid};
use crate::utterance::{ReadOptions, Utterance};

const TEXTGRID_ENDINGS: [&str; 4] = ["TextGrid", "textgrid", "Textgrid", "TEXTGRID"];

/// The wanted files below a folder, in order. Hidden files and folders are passed over.
pub fn files_below(folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> impl Iterator<Item = Result<PathBuf>> {
    let walk = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let visible =
        walk.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."));
    visible.filter_map(move |entry| match entry {
        Ok(entry) => (!entry.file_type().is_dir() && is_wanted(entry.path())).then(|| Ok(entry.into_path())),
        Err(error) => {
            let path = error.path().unwrap_or(folder).to_owned();
            error.into_io_error().map(|cause| Err(cause).in_file(&path))
        }
    })
}

/// Whether a file that was found in a folder is a recording. A film or an MVIEW file is one only if no sound file has
/// its stem, and the second only if it holds sound.
pub fn is_recording(path: &Path) -> bool {
    let is_alone = || recording_of(path, &audio::SOUND_ENDINGS).is_none();
    has_ending(path, &audio::SOUND_ENDINGS)
        || (has_ending(path, &audio::FILM_ENDINGS) && is_alone())
        || (has_ending(path, &["mat"]) && is_alone() && audio::Stream::open(path, Some(1)).is_ok())
}

/// The path with its folder resolved. A link to a recording stays an input of its own.
pub fn absolute(path: &Path) -> PathBuf {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved = whole.parent().and_then(|folder| folder.canonicalize().ok()).zip(whole.file_name());
    resolved.map_or_else(|| whole.clone(), |(folder, name)| folder.join(name))
}

/// A name with an ending added, which keeps any dots that the name has.
pub fn with_ending(name: &Path, ending: &str) -> PathBuf {
    let mut text = name.as_os_str().to_owned();
    text.push(ending);
    text.into()
}

/// `<stem>.TextGrid`, if it exists in any of the usual spellings.
pub fn textgrid_at(stem: &Path) -> Option<PathBuf> {
    TEXTGRID_ENDINGS.into_iter().map(|ending| with_ending(stem, &format!(".{ending}"))).find(|path| path.is_file())
}

/// One recording of a corpus.
#[derive(Debug, Clone)]
pub struct Recording {
    /// Its place in the corpus, without the ending.
    pub name: String,
    /// From `corpus.csv`; without one, the recording's folder.
    pub speaker: String,
    /// The audio file.
    pub audio: PathBuf,
    /// The stretch whose sensors count. Either end may be infinite.
    pub span_s: std::ops::Range<f64>,
}

impl Recording {
    /// The recordings that `corpus.csv` lists or, without one, all below the folder.
    pub fn list(folder: &Path) -> Result<Vec<Self>> {
        let all = files_below(folder, is_recording).map(|audio| {
            let audio = audio?;
            let name =
                audio.strip_prefix(folder).unwrap_or(&audio).with_extension("").to_string_lossy().replace('\\', "/");
            let speaker = audio.parent().unwrap_or(folder).to_string_lossy().into();
            Ok(Self { name, speaker, audio, span_s: f64::NEG_INFINITY..f64::INFINITY })
        });
        let all = all.collect::<Result<Vec<_>>>()?;
        if all.is_empty() || !folder.is_dir() {
            return Err(Error::invalid(
                "not a corpus: a folder of recordings with sensor files or TextGrids beside them",
            ))
            .in_file(folder);
        }
        let index = folder.join("corpus.csv");
        if index.is_file() { Self::listed(&Table::read(&index)?, all) } else { Ok(all) }
    }

    fn listed(table: &Table, all: Vec<Self>) -> Result<Vec<Self>> {
        if table.is_empty() {
            return Err(table.error("it lists no recording; add rows, or remove the file"));
        }
        let by_name: HashMap<&str, &Self> = all.iter().map(|recording| (recording.name.as_str(), recording)).collect();
        let ends = |name: &str| {
            table.has_exactly(name, &[]).and_then(|_| table.optional_numbers(name, f64::is_finite, "is not a time"))
        };
        let mut spellings = HashMap::new();
        let (starts_s, ends_s, speakers) = (ends("start_s")?, ends("end_s")?, table.texts("speaker")?);
        let rows = table.texts("recording")?.into_iter().enumerate().map(|(row, name)| {
            let found = by_name.get(name).or_else(|| by_name.get(name.rsplit_once('.')?.0));
            let found = found.ok_or_else(|| table.cell_error(row, "recording", "has no audio file in the corpus"))?;
            let span_s = starts_s[row].max(f64::NEG_INFINITY)..ends_s[row].min(f64::INFINITY);
            if span_s.is_empty() {
                return Err(table.cell_error(row, "end_s", "is not after start_s"));
            }
            let speaker = *spellings.entry(speaker_key(speakers[row])).or_insert(speakers[row]);
            Ok(Self { speaker: speaker.into(), span_s, ..(*found).clone() })
        });
        rows.collect()
    }

    /// Gives its utterance the labels of the TextGrid beside it, if there is one.
    pub fn label(&self, utterance: &mut Utterance, tier: Option<&str>) -> Result<()> {
        let Some(path) = self.textgrid() else { return Ok(()) };
        let labels = TextGrid::read(&path).and_then(|grid| grid.labels(tier)).in_file(&path)?;
        // The corpus, not a tier of utterances, says which stretch counts.
        utterance.set_labels(Labels { turns: None, ..labels })
    }

    pub(crate) fn textgrid(&self) -> Option<PathBuf> {
        companion(&self.audio, &TEXTGRID_ENDINGS)
    }

    /// Analyses the audio, and attaches the sensors within the span. It is an error to have none.
    pub fn read(&self, options: &ReadOptions, map: &ChannelMap) -> Result<Utterance> {
        let missing = "no sensor file lies beside it; add <stem>.ema.csv or a native file of the same stem";
        let utterance = self.read_with_any_sensors(options, map)?;
        utterance.sensors_mm.is_some().then_some(utterance).ok_or_else(|| Error::invalid(missing)).in_file(&self.audio)
    }

    /// The same, where a recording may have no sensor file.
    pub fn read_with_any_sensors(&self, options: &ReadOptions, map: &ChannelMap) -> Result<Utterance> {
        let read = || {
            let (sensors, mut utterance) =
                (SensorTrack::beside(&self.audio, map)?, Utterance::read(&self.audio, options)?);
            let Some(sensors) = sensors else { return Ok(utterance) };
            utterance.set_sensors(&sensors);
            let rows = utterance.sensors_mm.iter_mut().flatten().enumerate();
            rows.filter(|(frame, _)| !self.span_s.contains(&(utterance.tracks.time_s(*frame) + 1e-9)))
                .for_each(|(_, row)| row.fill(f32::NAN));
            let measured = utterance.sensors_mm.iter().flatten().flatten().any(|mm| mm.is_finite());
            ensure!(measured, "no sensor sample falls within the audio; check that both use one clock, in seconds");
            Ok(utterance)
        };
        read().in_file(&self.audio)
    }
}
