//! Figures from trajectory tables, and from whatever must be inverted first.

use std::path::PathBuf;

use super::inputs::Source;
use super::{Engine, Input, Job, StudyEvent};
use crate::Note;
use crate::error::{Error, Result, ensure};
use crate::formats::shapes::parameter_columns;
use crate::formats::table::Table;
use crate::plot::{Figure, Groups, View, moment};

/// Means need fewer rows than a trajectory does.
const MEANS_STEP_S: f64 = 0.03;

/// A note, with any input that it concerns.
type PlacedNote = (Option<PathBuf>, Note);

impl Engine {
    /// As [`Engine::list`], where a folder without recordings stands for its tables, as `invert` wrote them.
    pub fn list_for_plot(&self, paths: &[PathBuf]) -> Result<(Vec<Input>, Vec<Error>)> {
        let (mut inputs, mut errors) = self.list(paths)?;
        let lacks_recordings =
            |path: &&PathBuf| path.is_dir() && !inputs.iter().any(|input| input.place().starts_with(path));
        let folders: Vec<PathBuf> = paths.iter().filter(lacks_recordings).cloned().collect();
        errors.retain(|error| !matches!(error, Error::InFile { path, .. } if folders.contains(path)));
        let (tables, more) = super::inputs::expand(&folders, true);
        inputs.extend(tables);
        errors.extend(more);
        Ok((inputs, errors))
    }

    /// An input's table, if that holds shapes already.
    fn table_of_shapes(&self, input: &Input) -> Result<Option<Table>> {
        let table = match &input.source {
            Source::Table(table) => table.clone(),
            _ if input.is_table() => Table::read(input.place())?,
            _ => return Ok(None),
        };
        Ok((table.has("model_id") || parameter_columns(self.codebook().model()).any(|name| table.has(&name)))
            .then_some(table))
    }

    /// The same engine, with the rows that a view needs: by default, the middle of each phone.
    fn for_view(&self, view: &View) -> Self {
        let mut engine = self.clone();
        match (view, &mut engine.options) {
            (View::Moment { .. }, options) => options.per_interval = None,
            (_, options) if options.tokens || options.step_s.is_some() => {}
            (_, options) if options.textgrid.is_some() => drop(options.per_interval.get_or_insert(vec![50.0])),
            (_, options) => options.step_s = Some(MEANS_STEP_S),
        }
        engine
    }

    /// A figure, and the notes on it with the input that each concerns. Any input that fails is an error, since a
    /// figure would not show that it is missing.
    pub fn plot(&self, inputs: &mut [Input], view: &View) -> Result<(Figure, Vec<PlacedNote>)> {
        let (model, mut notes, mut figure) = (self.codebook().model(), Vec::new(), None);
        let mut groups = match view {
            View::Means { by, only } => Groups::new(by, only),
            View::Moment { .. } => {
                ensure!(
                    inputs.len() == 1 && !self.options.tokens,
                    "a moment belongs to one recording or trajectory; give that alone"
                );
                Groups::new(&[], &[])
            }
        };
        let mut draw = |table: &Table, name: &str| match view {
            View::Means { .. } => groups.add(table, name, model),
            View::Moment { time_s } => moment(table, model, *time_s).map(|(drawn, notes)| {
                figure = Some(drawn);
                notes
            }),
        };
        // Those that must be inverted come to the front, in their order.
        let mut speech = 0;
        for index in 0..inputs.len() {
            let input = &inputs[index];
            match self.table_of_shapes(input)? {
                Some(table) => notes.extend(
                    input
                        .blame(draw(&table, &input.file_cell()))?
                        .into_iter()
                        .map(|note| (Some(input.place().to_owned()), note)),
                ),
                None => {
                    inputs.swap(speech, index);
                    speech += 1;
                }
            }
        }
        self.for_view(view).study(Job::Invert, &mut inputs[..speech], |event| match event {
            StudyEvent::Failed(error) => Err(error),
            StudyEvent::Done(input, own) => {
                notes.extend(own.into_iter().map(|note| (Some(input.place().to_owned()), note)));
                Ok(())
            }
            StudyEvent::Rows(rows) => {
                let mut text = Vec::new();
                rows.write_csv(&mut text)?;
                draw(&Table::parse(&text)?, "").map(drop)
            }
        })?;
        let (figure, left_out) = figure.map_or_else(|| groups.figure(), |figure| Ok((figure, None)))?;
        notes.extend(left_out.map(|note| (None, note)));
        Ok((figure, notes))
    }
}
