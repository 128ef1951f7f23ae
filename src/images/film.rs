//! A film's frames, one after another: from a folder of images, or from a video.

use std::path::{Path, PathBuf};

use image::{DynamicImage, ImageReader, Limits};

use super::ffmpeg;
use crate::companions::has_ending;
use crate::corpus::files_below;
use crate::error::{Error, InFile, Result, ensure};
use crate::model_builder::contours::MAX_FRAMES;

const IMAGE_ENDINGS: [&str; 5] = ["png", "tif", "tiff", "jpg", "jpeg"];
const MAX_SIDE_PX: u32 = 4_096;

/// A video, or a folder of PNG, TIFF or JPEG images in the natural order of their names.
#[derive(Debug, Clone)]
pub struct Film {
    path: PathBuf,
    /// None for a video.
    images: Option<Vec<PathBuf>>,
}

fn read(path: &Path) -> Result<DynamicImage> {
    let mut reader = ImageReader::open(path)?.with_guessed_format()?;
    reader.limits(limits());
    reader.decode().map_err(unreadable)
}

pub(super) fn limits() -> Limits {
    let mut limits = Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(MAX_SIDE_PX), Some(MAX_SIDE_PX));
    limits
}

pub(super) fn unreadable(error: image::ImageError) -> Error {
    Error::invalid(match error {
        image::ImageError::Limits(_) => {
            format!("larger than the limit of {MAX_SIDE_PX} pixels a side; shrink the frames")
        }
        error => format!("not an image that can be read ({error}); save it again as PNG"),
    })
}

impl Film {
    /// Nothing is decoded yet.
    pub fn open(path: &Path) -> Result<Self> {
        let list = || {
            let is_own = |file: &Path| file.parent() == Some(path) && has_ending(file, &IMAGE_ENDINGS);
            let mut images = files_below(path, is_own).collect::<Result<Vec<_>>>()?;
            images.sort_by(|a, b| {
                alphanumeric_sort::compare_str(a.to_string_lossy().to_lowercase(), b.to_string_lossy().to_lowercase())
            });
            ensure!(
                !images.is_empty(),
                "the folder has no PNG, TIFF or JPEG images; name the folder that holds the frames"
            );
            ensure!(images.len() <= MAX_FRAMES, "more frames than the limit of {MAX_FRAMES}; split the film");
            Ok(images)
        };
        let images = std::fs::metadata(path).in_file(path)?.is_dir().then(list).transpose().in_file(path)?;
        Ok(Self { path: path.into(), images })
    }

    /// The video, or each image.
    pub fn files(&self) -> &[PathBuf] {
        self.images.as_deref().unwrap_or(std::slice::from_ref(&self.path))
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn video(&self) -> Option<&Path> {
        self.images.is_none().then_some(&self.path)
    }

    /// All of one size.
    pub(super) fn frames(&self) -> Result<impl Iterator<Item = Result<DynamicImage>>> {
        let frames: Box<dyn Iterator<Item = Result<DynamicImage>>> = match &self.images {
            Some(images) => Box::new(images.iter().map(|path| read(path))),
            None => Box::new(ffmpeg::Frames::new(&self.path).in_file(&self.path)?),
        };
        let mut size = None;
        Ok(frames.enumerate().map(move |(index, image)| {
            let checked = image.and_then(|image| {
                let (width, height) = (image.width(), image.height());
                let first @ (first_width, first_height) = *size.get_or_insert((width, height));
                ensure!(width > 1 && height > 1, "a frame of {width} by {height} pixels shows nothing");
                ensure!(first == (width, height), "this frame has {width} by {height} pixels, and the first {first_width} by {first_height}; keep only one film's frames in a folder");
                ensure!(index < MAX_FRAMES, "more frames than the limit of {MAX_FRAMES}; split the film");
                Ok(image)
            });
            checked.in_file(self.files().get(index).unwrap_or(&self.path))
        }))
    }
}
