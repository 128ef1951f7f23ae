//! Speakers' codebooks from their inputs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::reading::SensorUse;
use super::{Engine, Input, Need, inputs};
use crate::corpus::Recording;
use crate::error::{Error, Result, Setting};
use crate::learn::SpeakerRecipe;
use crate::model::Sensors;
use crate::statistics::{column_means, median};
use crate::{Codebook, Model, Note, Speech};

impl Engine {
    /// Refuses a folder whose `corpus.csv` lists several speakers, since they have no one anatomy.
    pub fn check_one_speaker(&self, paths: &[PathBuf]) -> Result<()> {
        for folder in
            paths.iter().filter(|folder| self.options.speaker_by.is_none() && folder.join("corpus.csv").is_file())
        {
            let recordings = Recording::list(folder)?;
            if recordings.iter().any(|recording| recording.speaker != recordings[0].speaker) {
                let error = Error::invalid("corpus.csv lists several speakers");
                return Err(error.advise("give one speaker's files, or {}", Setting::SpeakerBy).about(folder));
            }
        }
        Ok(())
    }

    /// Each speaker's inputs, under a name that can be a file's. Without a way to tell speakers, all are `only`'s.
    pub fn by_speaker<'a>(
        &self,
        inputs: &'a [Input],
        only: &Path,
        errors: &mut Vec<Error>,
    ) -> Vec<(PathBuf, Vec<&'a Input>)> {
        let mut speakers: BTreeMap<PathBuf, Vec<&Input>> = BTreeMap::new();
        for input in inputs {
            match self.speaker_of(input) {
                Ok(name) => {
                    speakers.entry(name.map_or_else(|| only.to_owned(), PathBuf::from)).or_default().push(input)
                }
                Err(error) => errors.push(error),
            }
        }
        let name = |speaker: &PathBuf| Input {
            name: speaker.file_name().unwrap_or("speaker".as_ref()).into(),
            ..Input::file(speaker)
        };
        let mut named: Vec<Input> = speakers.keys().map(name).collect();
        inputs::distinguish(&mut named);
        named.into_iter().map(|speaker| speaker.name).zip(speakers.into_values()).collect()
    }

    /// One speaker's codebook, from those of their inputs that can be read; none if no input can. The others' errors
    /// join `errors`, and `on_note` hears about each input in order.
    pub fn build_codebook(
        &self,
        recipe: &SpeakerRecipe,
        model: &Model,
        inputs: &[&Input],
        errors: &mut Vec<Error>,
        mut on_note: impl FnMut(&Input, &Note),
    ) -> Result<Option<Codebook>> {
        let need = if recipe.calibrate { self.inverting(SensorUse::Needed) } else { Need::FORMANTS };
        let read: Vec<Result<Speech>> = inputs.par_iter().map(|input| self.read_one(input, need)).collect();
        // Where none has sensors, the build itself fails and says so.
        let wants_sensors = recipe.calibrate && read.iter().flatten().any(|speech| speech.sensors_mm().is_some());
        for (input, speech) in inputs.iter().zip(&read).filter_map(|(input, read)| Some((input, read.as_ref().ok()?))) {
            let bare = (wants_sensors && speech.sensors_mm().is_none()).then_some(&Note::NoSensors);
            speech.notes().iter().chain(bare).for_each(|note| on_note(input, note));
        }
        if wants_sensors {
            check_one_origin(
                inputs.iter().zip(&read).filter_map(|(input, read)| Some((*input, read.as_ref().ok()?.sensors_mm()?))),
            )?;
        }
        let speech: Vec<Speech> =
            read.into_iter().filter_map(|read| read.map_err(|error| errors.push(error)).ok()).collect();
        (!speech.is_empty()).then(|| recipe.build(model, &speech)).transpose()
    }
}

/// Refuses sensors whose coordinates do not share one origin. The median over the coils is taken, since one coil may
/// have been glued again, and what was said moves no more than the tongue.
fn check_one_origin<'a>(measured: impl Iterator<Item = (&'a Input, &'a [Sensors])>) -> Result<()> {
    const FARTHEST_MM: f32 = 12.0;
    let means: Vec<(&Input, Sensors)> =
        measured.map(|(input, rows)| (input, column_means(rows.iter().map(|row| (*row, 1.0))))).collect();
    let usual: Sensors =
        std::array::from_fn(|index| median(means.iter().map(|(_, mean)| mean[index])).unwrap_or(f32::NAN));
    for (input, mean) in &means {
        let offsets_mm =
            mean.chunks(2).zip(usual.chunks(2)).map(|(own, usual)| (own[0] - usual[0]).hypot(own[1] - usual[1]));
        if let Some(offset_mm) = median(offsets_mm).filter(|mm| *mm > FARTHEST_MM) {
            let problem = format!(
                "its sensors lie {offset_mm:.0} mm from those of the other inputs, so they have another origin"
            );
            return input.blame(Err(Error::invalid(format!(
                "{problem}; give one speaker's session, in one set of coordinates"
            ))));
        }
    }
    Ok(())
}
