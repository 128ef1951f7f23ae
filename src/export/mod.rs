//! Results as tables, with the columns that `docs/columns.md` describes.
//!
//! [`Rows`] chooses the instants, and a [`Sheet`] gives any run of them as columns, so that a long
//! recording's table is never in memory whole.

mod gestures;
mod norms;
mod rows;
mod shapes;
mod speech;
mod together;

use std::io::Write;
use std::ops::Range;

use rayon::prelude::*;

pub(crate) use gestures::{GestureSheet, write_gesture_tiers};
pub(crate) use norms::Norms;
pub use rows::Rows;
pub use shapes::{FamilySheet, ShapeSheet, forward};
pub use speech::{SpeechSheet, TokenSheet};
pub(crate) use together::{Changed, Together};

use crate::Result;
use crate::analysis::Tracks;
pub use crate::formats::columns::{Column, Columns, Values};
pub use crate::formats::shapes::Shapes;

/// Rows formatted by one task.
const BLOCK_ROWS: usize = 512;

/// A table that can make any run of its rows.
pub trait Sheet: Sync {
    /// How many rows it has.
    fn row_count(&self) -> usize;

    /// Some of its rows. Those past its end are left out.
    fn block(&self, rows: Range<usize>) -> Columns;

    /// All of its rows.
    fn columns(&self) -> Columns {
        self.block(0..self.row_count())
    }

    /// Writes it as CSV.
    fn write_csv(&self, out: &mut dyn Write) -> Result<()> {
        let mut header = Vec::new();
        self.block(0..1).write_header(&mut header);
        out.write_all(&header)?;
        self.append_csv(out)
    }

    /// Writes its rows without a header.
    fn append_csv(&self, out: &mut dyn Write) -> Result<()> {
        let starts: Vec<usize> = (0..self.row_count()).step_by(BLOCK_ROWS).collect();
        let format = |start: &usize| {
            let (block, mut bytes) = (self.block(*start..(start + BLOCK_ROWS).min(self.row_count())), Vec::new());
            block.write_rows(&mut bytes);
            bytes
        };
        for group in starts.chunks(8 * rayon::current_num_threads()) {
            group.par_iter().map(format).collect::<Vec<_>>().iter().try_for_each(|bytes| out.write_all(bytes))?;
        }
        Ok(())
    }
}

/// Writes the formants as a Praat Formant file.
pub fn write_praat_formant(tracks: &Tracks, out: &mut dyn Write) -> Result<()> {
    let (frequency_hz, bandwidth_hz): (Vec<_>, Vec<_>) =
        tracks.frames.iter().map(|frame| (frame.formant_hz, frame.bandwidth_hz)).unzip();
    let level_db: Vec<f32> = tracks.frames.iter().map(|frame| frame.level_db).collect();
    let end_s = tracks.end_s();
    crate::formats::praat::write_formant(
        out,
        tracks.start_s,
        tracks.step_s,
        end_s,
        &frequency_hz,
        &bandwidth_hz,
        &level_db,
    )
}

/// Columns that are written only when asked for.
#[derive(Debug, Clone, Copy, Default)]
pub struct Extras {
    /// The area function.
    pub areas: bool,
    /// Each sensor's speed, and the signed velocity of each coordinate and gap.
    pub velocities: bool,
    /// The outlines of the tongue and the wall.
    pub contours: bool,
}

fn within(rows: Range<usize>, count: usize) -> Range<usize> {
    rows.start.min(count)..rows.end.clamp(rows.start.min(count), count)
}
