//! The page on which key frames are traced.

use base64::prelude::*;
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, GrayImage, imageops};
use serde_json::{Value, json};

use super::{Contours, Film, Keys};
use crate::error::{Error, InFile, Result, ensure};
use crate::model_builder::contours::PARTS;
use crate::model_builder::curve::Place;

/// Frames are shown no larger than this, and a browser opens no larger page.
const SHOWN_SIDE_PX: u32 = 768;
const MAX_PAGE_BYTES: usize = 250 << 20;
const JPEG_QUALITY: u8 = 92;
const SUGGESTED_FRAMES: usize = 8;

/// A frame as a JPEG file, with its brightest pixel white: a scanner's 12 bits would otherwise look black.
fn shown(image: &DynamicImage) -> Result<Vec<u8>> {
    let (grey, mut bytes) = (image.to_luma32f(), Vec::new());
    let brightest = grey.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    let bright = GrayImage::from_fn(grey.width(), grey.height(), |x, y| {
        [(255.0 * grey[(x, y)][0] / brightest).round() as u8].into()
    });
    let shrink = grey.width().max(grey.height()).div_ceil(SHOWN_SIDE_PX);
    let small = imageops::thumbnail(&bright, grey.width().div_ceil(shrink), grey.height().div_ceil(shrink));
    JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY).encode_image(&small).map_err(Error::invalid)?;
    Ok(bytes)
}

/// One self-contained page that shows a film with any keys and tracked contours, and saves a table of keys.
pub fn tracing_page(film: &Film, keys: Option<&Keys>, tracked: Option<&Contours>) -> Result<String> {
    let (mut frames, mut bytes, mut size, mut film_id) = (Vec::new(), 0, [0; 2], crc32fast::Hasher::new());
    for image in film.frames()? {
        let image = image?;
        let jpeg = BASE64_STANDARD.encode(shown(&image)?);
        (bytes, size) = (bytes + jpeg.len(), [image.width(), image.height()]);
        if bytes > MAX_PAGE_BYTES {
            let problem = format!(
                "a page holds {} MB, which is {} of these frames; trace a shorter film",
                MAX_PAGE_BYTES >> 20,
                frames.len()
            );
            return Err(Error::invalid(problem)).in_file(film.path());
        }
        film_id.update(image.as_bytes());
        frames.push(jpeg);
    }
    ensure!(!frames.is_empty(), "the film has no frames");
    keys.map_or(Ok(()), |keys| keys.check_within(frames.len()).and(keys.check_inside(size[0], size[1])))?;

    let points = |curve: &[Place], scale: f64| {
        Vec::from_iter(curve.iter().map(|place| [place.x, place.y].map(|px| (px * scale).round() / scale)))
    };
    let keys: Vec<Value> = keys
        .iter()
        .flat_map(|keys| keys.all())
        .map(|(frame, part, curve)| json!([frame, part.name(), points(curve, 1e6)]))
        .collect();
    let curves = tracked.iter().flat_map(|all| &all.curves).filter(|curve| !curve.is_key);
    let data = json!({
        "title": film.path().file_stem().unwrap_or_default().to_string_lossy(),
        "filmId": film_id.finalize(),
        "size": size,
        "parts": PARTS.map(|(_, name)| name),
        "keys": keys,
        "tracked": Vec::from_iter(curves.map(|curve| json!([curve.frame, curve.part.name(), points(&curve.points_px, 1e2), (100.0 * curve.confidence) as u8]))),
        "suggested": tracked.map_or_else(Vec::new, |all| all.frames_to_trace(SUGGESTED_FRAMES)),
        "frames": frames,
    });
    Ok([
        include_str!("page/page.html"),
        &crate::report::data_element(&data),
        "<script type=\"module\">\n",
        include_str!("page/keys.js"),
        include_str!("page/main.js"),
        "</script>\n</body>\n</html>\n",
    ]
    .concat())
}
