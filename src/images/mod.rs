//! From a film and a few traced key frames to the contours of every frame.
//!
//! A [`Film`] is streamed: first for its [`Keys`], and then to track. Bones move as in Cai, Laprie, Busset and Hirsch
//! (2009), by correlation (`rigid`). Soft parts take their shape from the key frames that look alike (`likeness`), and
//! then settle on the picture's edges (`soft`).
//!
//! ```no_run
//! use artinv::{export::Sheet, formats::table::Table, images::{Film, Keys, track}};
//!
//! let (film, keys) = (Film::open("anna.mp4".as_ref())?, Keys::from_table(Table::read("keys.csv".as_ref())?)?);
//! track(&film, &keys, 1.6)?.write_csv(&mut std::io::stdout())?;
//! # Ok::<(), artinv::Error>(())
//! ```

mod contours;
mod ffmpeg;
mod film;
mod keys;
mod likeness;
mod page;
mod picture;
mod rigid;
mod soft;
mod sound;

use std::collections::BTreeMap;

use nalgebra::Isometry2;
use rayon::prelude::*;

pub use contours::Contours;
pub use film::Film;
pub use keys::Keys;
pub use page::tracing_page;
pub use sound::frame_formants;

use crate::error::{Result, ensure};
use crate::model_builder::contours::Part;
use crate::model_builder::curve::Place;
use contours::Curve;
use picture::Picture;
use rigid::{Found, Rigid};
use soft::Soft;

/// The sizes of a pixel that are taken.
pub const PIXEL_RANGE_MM: std::ops::RangeInclusive<f64> = 0.01..=10.0;
/// The parts that are fixed to the skull, and the other bones.
const HEAD: [Part; 2] = [Part::Palate, Part::UpperIncisor];
const BONES: [Part; 3] = [Part::Jaw, Part::LowerIncisor, Part::Hyoid];
/// Frames are tracked in blocks of about this many pixels.
const BLOCK_PIXELS: u32 = 1 << 22;

/// The frames up to the last key frame are kept if they take no more than this. Otherwise they are read again.
const KEPT_BYTES: usize = 64 << 20;

/// One part's tracing in one key frame, in millimetres with y down.
struct Example<'a> {
    picture: &'a Picture,
    /// How the head has moved in that picture.
    head: Isometry2<f64>,
    curve: Vec<Place>,
}

enum Follower {
    Rigid(Rigid),
    Soft(Soft),
}

/// A follower for each part, with any part of the head first.
struct Tracker(Vec<(Part, Follower)>);

impl Tracker {
    fn new(keys: &Keys, pictures: &BTreeMap<usize, Picture>, pixel_mm: f64) -> Self {
        let in_mm = |curve_px: &[Place]| Vec::from_iter(curve_px.iter().map(|place| place * pixel_mm));
        let (mut parts, mut heads, mut followers) = (keys.parts(), BTreeMap::new(), Vec::new());
        parts.sort_by_key(|part| !HEAD.contains(part));
        let is_bone = |part: &Part| HEAD.contains(part) || BONES.contains(part);
        let flesh = parts.iter().filter(|part| !is_bone(part)).flat_map(|part| keys.of(*part).take(rigid::MOST_KEYS));
        let flesh: Vec<Vec<Place>> = flesh.map(|(_, curve)| in_mm(curve)).collect();
        for part in &parts {
            let example = |(frame, curve): (usize, &[Place])| Example {
                picture: &pictures[&frame],
                head: heads.get(&frame).copied().unwrap_or_else(Isometry2::identity),
                curve: in_mm(curve),
            };
            let examples: Vec<Example> = keys.of(*part).map(example).collect();
            let follower = match is_bone(part) {
                true => Follower::Rigid(Rigid::new(&examples, HEAD.contains(part), &flesh)),
                false => Follower::Soft(Soft::new(&examples)),
            };
            if let (Follower::Rigid(skull), true) = (&follower, followers.is_empty() && HEAD.contains(part)) {
                heads = pictures.par_iter().map(|(frame, picture)| (*frame, skull.find(picture).carrying)).collect();
            }
            followers.push((*part, follower));
        }
        Self(followers)
    }

    /// Each part's curve in millimetres, and the confidence in it.
    fn follow(&self, picture: &Picture) -> impl Iterator<Item = (Part, Vec<Place>, f32)> {
        self.0.iter().enumerate().scan(Isometry2::identity(), |head, (index, (part, follower))| {
            let (curve, confidence) = match follower {
                Follower::Soft(soft) => soft.find(picture, head),
                Follower::Rigid(bone) => {
                    let Found { pose, carrying, confidence } = bone.find(picture);
                    *head = if index == 0 && HEAD.contains(part) { carrying } else { *head };
                    (bone.curve_at(&pose), confidence)
                }
            };
            Some((*part, curve, confidence))
        })
    }
}

/// The contours of every frame. The keys' own curves stay as they are.
pub fn track(film: &Film, keys: &Keys, pixel_mm: f64) -> Result<Contours> {
    let (least_mm, most_mm) = (PIXEL_RANGE_MM.start(), PIXEL_RANGE_MM.end());
    ensure!(PIXEL_RANGE_MM.contains(&pixel_mm), "give the size of a pixel, from {least_mm} to {most_mm} mm");
    let (mut frames, mut kept, mut pictures, mut count) = (film.frames()?, Vec::new(), BTreeMap::new(), 0);
    for image in frames.by_ref().take(keys.last_frame()) {
        let image = image?;
        if count == 0 {
            keys.check_inside(image.width(), image.height())?;
            Picture::check_size(&image, pixel_mm)?;
        }
        count += 1;
        if keys.has_frame(count) {
            pictures.insert(count, Picture::new(&image, pixel_mm));
        }
        if keys.last_frame() * image.as_bytes().len() <= KEPT_BYTES {
            kept.push(Ok(image));
        }
    }
    keys.check_within(count)?;
    if kept.len() < count {
        (frames, kept) = (film.frames()?, Vec::new());
    }
    let tracker = Tracker::new(keys, &pictures, pixel_mm);
    drop(pictures);

    let (mut contours, mut frames) = (Contours::new(pixel_mm), kept.into_iter().chain(frames).zip(1..));
    while let Some((first, number)) = frames.next() {
        let first = first?;
        let more = frames.by_ref().take((BLOCK_PIXELS / (first.width() * first.height())) as usize);
        let block = std::iter::once(Ok((first, number))).chain(more.map(|(image, number)| Ok((image?, number))));
        let curves = block.collect::<Result<Vec<_>>>()?.into_par_iter().flat_map_iter(|(image, frame)| {
            let curve = |(part, curve_mm, confidence): (Part, Vec<Place>, f32)| match keys.curve(frame, part) {
                Some(own) => Curve { frame, part, points_px: own.to_vec(), confidence: 1.0, is_key: true },
                None => {
                    let points_px = curve_mm.iter().map(|place| place / pixel_mm).collect();
                    Curve { frame, part, points_px, confidence, is_key: false }
                }
            };
            Vec::from_iter(tracker.follow(&Picture::new(&image, pixel_mm)).map(curve))
        });
        contours.extend(curves.collect())?;
    }
    Ok(contours)
}
