//! Many inputs as one table, which starts with `file` and `speaker`.

use std::collections::HashMap;
use std::path::Path;

use rayon::prelude::*;

use super::results::Keyed;
use super::speakers::speaker_names;
use super::{Engine, Input, Results};
use crate::export::{Changed, Columns, Sheet, Together};
use crate::formats::table::speaker_key;
use crate::{Error, Note, Result};

/// Each thread's share of the inputs that are done at once: at most so many, and past the first so many bytes.
const INPUTS_A_THREAD: usize = 32;
const BYTES_A_THREAD: u64 = 16 << 20;

/// What is made of each input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Job {
    /// As [`Engine::formants`] does.
    Formants,
    /// As [`Engine::invert`] does.
    Invert,
    /// As [`Engine::gestures`] does.
    Gestures,
}

/// What [`Engine::study`] hands on, in the inputs' order.
pub enum StudyEvent<'a> {
    /// An input was done, with these notes.
    Done(&'a Input, Vec<Note>),
    /// An input has no rows.
    Failed(Error),
    /// The table's next rows. All have the same columns.
    Rows(&'a dyn Sheet),
}

impl Engine {
    /// Does one input.
    pub fn run(&self, job: Job, input: &Input) -> Result<Results> {
        match job {
            Job::Formants => self.formants(input),
            Job::Invert => self.invert(input),
            Job::Gestures => self.gestures(input),
        }
    }

    /// How many of some inputs are done at once. Tables of tokens may differ in their columns, so all are seen first.
    fn group_size(&self, inputs: &[Input]) -> usize {
        let (threads, mut bytes) = (rayon::current_num_threads(), 0);
        let fits = |(index, input): &(usize, &Input)| {
            bytes += input.place().metadata().map_or(0, |file| file.len());
            self.options.tokens
                || *index < threads
                || (*index < INPUTS_A_THREAD * threads && bytes < BYTES_A_THREAD * threads as u64)
        };
        inputs.iter().enumerate().take_while(fits).count()
    }

    /// Does all the inputs, a few at a time, so that the table is never in memory whole. An error from `hear` ends it.
    pub fn study(&self, job: Job, inputs: &mut [Input], mut hear: impl FnMut(StudyEvent) -> Result<()>) -> Result<()> {
        if job != Job::Formants {
            self.share_speakers(&mut *inputs, || ());
        }
        let speakers = self.by_speaker(inputs, "".as_ref(), &mut Vec::new());
        let speakers = speakers.iter().filter(|_| self.options.speaker_by.is_some());
        let shared: HashMap<&Path, String> = speakers
            .flat_map(|(name, own)| {
                own.iter().map(move |input| (input.name(), name.to_string_lossy().replace('\\', "/")))
            })
            .collect();
        let (mut rest, mut header, mut spellings) = (&*inputs, None, HashMap::new());
        while !rest.is_empty() {
            let group = rest.split_off(..self.group_size(rest)).unwrap_or_default();
            let each =
                group.par_iter().with_max_len(1).map(|input| self.speaker_of(input).and_then(|_| self.run(job, input)));
            let mut done = Vec::new();
            for (input, results) in group.iter().zip(each.collect::<Vec<_>>()) {
                hear(match results {
                    Ok(results) => {
                        let notes = results.notes().cloned().collect();
                        done.push((input, results));
                        StudyEvent::Done(input, notes)
                    }
                    Err(error) => StudyEvent::Failed(error),
                })?;
            }
            let sheets = done.iter().map(|(_, results)| results.sheets()).collect::<Result<Vec<_>>>()?;
            // A sheet without rows may lack columns, so it gives the header only if no other does.
            let has_rows = sheets.iter().flatten().any(|(sheet, _)| sheet.row_count() > 0);
            if sheets.is_empty() || !(has_rows || (rest.is_empty() && header.is_none())) {
                continue;
            }
            let (header, mut files) =
                (&*header.get_or_insert_with(|| self.header(sheets.iter().flatten())), Vec::new());
            for ((input, results), sheets) in done.iter().zip(sheets) {
                let names = speaker_names(input, shared.get(input.name()).map(String::as_str), results);
                let mut speakers: Vec<Keyed> = Vec::new();
                for ((sheet, keys), name) in sheets.into_iter().zip(names) {
                    let (file, name) = (input.file_cell(), spellings.entry(speaker_key(&name)).or_insert(name).clone());
                    let filed = move |block: Columns| block.filed(&file, &name).aligned(header);
                    speakers.push((Box::new(Changed(sheet, filed)), keys));
                }
                let sheet = Together::boxed(speakers);
                let keys = vec![files.len() as f64; sheet.row_count()];
                files.push((sheet, keys));
            }
            hear(StudyEvent::Rows(&*Together::boxed(files)))?;
        }
        Ok(())
    }

    /// The columns of the first inputs. Any later TextGrid may have several speakers, so labels bring `overlap`.
    fn header<'a>(&self, sheets: impl Iterator<Item = &'a Keyed<'a>>) -> Columns {
        let mut header = Columns::default();
        sheets.for_each(|(sheet, _)| header.unite(sheet.block(0..1).filed("", "")));
        if self.options.textgrid.is_some() && header.numbers("speech").is_some() {
            let mut more = Columns::default();
            ["speech", "overlap"].into_iter().for_each(|name| more.push_numbers(name, Vec::new(), 0));
            header.unite(more);
        }
        header
    }
}
