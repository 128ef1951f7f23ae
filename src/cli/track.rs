//! `artinv track` and `artinv trace`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::endings::{Format, check_ending};
use super::options::within;
use super::outcome::{Outcome, Target, say, write_named};
use crate::export::Sheet;
use crate::formats::table::Table;
use crate::images::{Film, Keys, PIXEL_RANGE_MM, frame_formants, tracing_page, track};
use crate::output::Guard;

const SUGGESTED_FRAMES: usize = 5;

/// Find the contours in every frame of a film, from those of a few key frames
#[derive(Args)]
#[command(after_help = "Example:\n  artinv track anna.mp4 --keys anna-keys.csv --pixel-mm 1.6 -o anna.csv")]
pub struct Track {
    /// A video, or a folder of PNG, TIFF or JPEG images
    #[arg(value_name = "VIDEO|FOLDER")]
    film: PathBuf,
    /// The traced points, as frame,part,x_px,y_px; `artinv trace` makes them
    #[arg(long, value_name = "KEYS.csv")]
    keys: PathBuf,
    /// The width of one pixel in millimetres: the field of view over the number of pixels across it
    #[arg(long, value_name = "MM", value_parser = within(PIXEL_RANGE_MM))]
    pixel_mm: f64,
    /// The contours. The formants of a video's sound go beside them, in <stem>.measures.csv [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
}

/// Make a page on which to trace a film's key frames, or to check and correct tracked contours
#[derive(Args)]
#[command(after_help = "Examples:
  artinv trace anna.mp4 -o anna.html
  artinv trace anna.mp4 --keys anna-keys.csv --pixel-mm 1.6 -o anna.html")]
pub struct Trace {
    /// A video, or a folder of PNG, TIFF or JPEG images
    #[arg(value_name = "VIDEO|FOLDER")]
    film: PathBuf,
    /// The key frames that are traced already
    #[arg(long, value_name = "KEYS.csv")]
    keys: Option<PathBuf>,
    /// The width of one pixel in millimetres. With it, the page also shows the tracked contours
    #[arg(long, value_name = "MM", requires = "keys", value_parser = within(PIXEL_RANGE_MM))]
    pixel_mm: Option<f64>,
    /// The page [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
}

fn read_keys(path: &Path) -> crate::Result<Keys> {
    Keys::from_table(Table::read(path)?)
}

impl Track {
    pub fn run(&self, force: bool) -> Outcome {
        check_ending(self.output.as_deref(), Format::Table)?;
        let (film, keys) = (Film::open(&self.film)?, read_keys(&self.keys)?);
        let guard = Guard::new(film.files().iter().chain([&self.keys]).map(PathBuf::as_path), force);
        let target = Target::new(&guard, self.output.as_deref(), None)?;
        let contours = track(&film, &keys, self.pixel_mm)?;
        if let Some(beside) = self
            .output
            .as_ref()
            .filter(|path| path.extension().is_some())
            .map(|path| path.with_extension("measures.csv"))
        {
            write_measures(&film, contours.frame_count(), &beside, &guard)?;
        }
        target.write(|out| contours.write_csv(out))?;
        let frames = Vec::from_iter(contours.frames_to_trace(SUGGESTED_FRAMES).iter().map(usize::to_string));
        if !frames.is_empty() {
            say(format_args!("the frames that are most useful to trace next: {}", frames.join(", ")));
        }
        Ok(())
    }
}

/// Contours are of use without formants, so a sound that cannot be analysed is only a note.
fn write_measures(film: &Film, frames: usize, path: &Path, guard: &Guard) -> Outcome {
    let formants =
        frame_formants(film, frames).inspect_err(|error| say(format_args!("the frames get no formants: {error}")));
    let Ok(Some(columns)) = formants else {
        if path.exists() {
            say(format_args!("{} is not from this run, and `model build` will read it", path.display()));
        }
        return Ok(());
    };
    let mut bytes = Vec::new();
    columns.write_header(&mut bytes);
    columns.write_rows(&mut bytes);
    // The same film, tracked again with more keys, has the same formants.
    if std::fs::read(path).is_ok_and(|old| old == bytes) {
        Ok(())
    } else {
        Target::new(guard, Some(path), None)?.write_bytes(&bytes)
    }
}

impl Trace {
    pub fn run(&self, force: bool) -> Outcome {
        check_ending(self.output.as_deref(), Format::Page)?;
        let (film, keys) = (Film::open(&self.film)?, self.keys.as_deref().map(read_keys).transpose()?);
        write_named(self.output.as_deref(), film.files().iter().chain(&self.keys).map(PathBuf::as_path), force, || {
            let tracked = keys.as_ref().zip(self.pixel_mm).map(|(keys, pixel_mm)| track(&film, keys, pixel_mm));
            Ok(tracing_page(&film, keys.as_ref(), tracked.transpose()?.as_ref())?)
        })
    }
}
