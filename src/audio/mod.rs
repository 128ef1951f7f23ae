//! Audio files and arrays to one channel of speech at the analysis rate.
//!
//! A [`Stream`] pulls blocks from a decoded file or an array, keeps the speech channel and resamples it.

mod channel;
mod containers;
mod decode;
mod opus;
mod priming;
mod resample;
mod source;
mod stream;

use std::io::Cursor;
use std::path::Path;

use crate::companions::has_ending;
use crate::error::ensure;
use crate::{Error, Result};
pub use stream::{Info, Stream};

/// The sample rate of all analysis.
pub const RATE_HZ: u32 = 16_000;
/// The lowest sample rate accepted.
pub const MIN_RATE_HZ: u32 = 4_000;
/// The highest sample rate accepted.
pub const MAX_RATE_HZ: u32 = 768_000;
/// The most channels accepted.
pub const MAX_CHANNELS: usize = 64;
/// The longest recording accepted.
pub const MAX_DURATION_H: u64 = 12;

/// WMA cannot be decoded, but is listed so that it fails with a remedy.
pub(crate) const SOUND_ENDINGS: [&str; 23] = [
    "wav", "wave", "bwf", "rf64", "flac", "aif", "aiff", "aifc", "mp3", "mp2", "ogg", "oga", "m4a", "mp4", "aac",
    "caf", "mka", "sph", "nist", "wv1", "wv2", "opus", "wma",
];
/// What phones and browsers film in, besides MP4.
pub(crate) const FILM_ENDINGS: [&str; 5] = ["webm", "mov", "mkv", "m4v", "3gp"];

/// Whether a file name has the extension of a format with sound, in any letter case.
pub fn is_audio_name(path: &Path) -> bool {
    has_ending(path, &SOUND_ENDINGS) || has_ending(path, &FILM_ENDINGS)
}

/// A 16-bit mono WAV file. Samples beyond ±1 are clipped.
pub fn wav_bytes(samples: &[f32], rate_hz: u32) -> Result<Vec<u8>> {
    source::Shape::new(rate_hz, 1)?.check_length(samples.len() as u64)?;
    ensure!(samples.len() < (1 << 31) - 64, "the sound is too long for a WAV file; write it in parts");
    ensure!(samples.iter().all(|sample| sample.is_finite()), "the sound has samples that are not finite numbers");
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: rate_hz,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut bytes, spec).map_err(Error::invalid)?;
    for sample in samples {
        writer.write_sample((sample * 32_768.0).round() as i16).map_err(Error::invalid)?;
    }
    writer.finalize().map_err(Error::invalid)?;
    Ok(bytes.into_inner())
}
