//! Speakers' codebooks from their inputs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::reading::SensorUse;
use super::{Engine, Input, Need, inputs};
use crate::corpus::Recording;
use crate::error::{Error, Result, Setting};
use crate::learn::SpeakerRecipe;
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
        let wants_sensors = recipe.calibrate && read.iter().flatten().any(Speech::has_sensors);
        for (input, speech) in inputs.iter().zip(&read).filter_map(|(input, read)| Some((input, read.as_ref().ok()?))) {
            let bare = (wants_sensors && !speech.has_sensors()).then_some(&Note::NoSensors);
            speech.notes().iter().chain(bare).for_each(|note| on_note(input, note));
        }
        let speech: Vec<Speech> =
            read.into_iter().filter_map(|read| read.map_err(|error| errors.push(error)).ok()).collect();
        (!speech.is_empty()).then(|| recipe.build(model, &speech)).transpose()
    }
}
