//! The formants of a video's own sound, frame by frame.

use super::{Film, ffmpeg};
use crate::error::{InFile, Result, ensure};
use crate::formats::columns::Columns;
use crate::model_builder::FORMANT_COLUMNS;
use crate::statistics::quantile;
use crate::{ReadOptions, Utterance};

/// A voiced frame is taken for a vowel within this of the loud ones' level. Our own choice.
const VOWEL_RANGE_DB: f32 = 10.0;

/// The table of frame measures that `model build` and `fit-areas` read, for a film of so many `frames`. A frame has the
/// formants of the middle of the time for which it is shown, if that is voiced speech. A film without sound has none.
pub fn frame_formants(film: &Film, frames: usize) -> Result<Option<Columns>> {
    let Some(video) = film.video() else { return Ok(None) };
    let Some(times_s) = ffmpeg::frame_times_s(video).in_file(video)? else { return Ok(None) };
    let heard = || {
        ensure!(times_s.len() == frames, "it states the times of {} of its {frames} frames", times_s.len());
        let folder = tempfile::tempdir()?;
        ffmpeg::write_sound(video, &folder.path().join("sound.wav"))?;
        let utterance = Utterance::read(&folder.path().join("sound.wav"), &ReadOptions::default())?;
        utterance.require_speech().map(|_| utterance.tracks)
    };
    let tracks = heard().in_file(video)?;
    let half_s = (times_s[frames - 1] - times_s[0]) / (2 * (frames - 1).max(1)) as f64;
    let voiced = |time_s: &f64| {
        let index = usize::try_from(tracks.position(time_s + half_s).round() as i64).ok()?;
        tracks.frames.get(index).filter(|frame| tracks.is_speech(index) && frame.voiced() && frame.has_formants())
    };
    let (heard, mut columns): (Vec<_>, _) = (times_s.iter().map(voiced).collect(), Columns::default());
    columns.push_numbers("frame", (1..=frames).map(|frame| frame as f64).collect(), 0);
    columns.push_numbers("time_s", times_s.iter().map(|time_s| time_s + half_s).collect(), 3);
    for (formant, name) in FORMANT_COLUMNS.into_iter().enumerate() {
        columns.push_numbers(
            name,
            heard.iter().map(|frame| frame.map_or(f64::NAN, |own| own.formant_hz[formant].into())).collect(),
            1,
        );
    }
    let least_db =
        quantile(heard.iter().flatten().map(|frame| frame.resonance_db), 0.9).unwrap_or(0.0) - VOWEL_RANGE_DB;
    columns.push_numbers(
        "is_vowel",
        heard.iter().map(|frame| frame.is_some_and(|own| own.resonance_db > least_db).into()).collect(),
        0,
    );
    Ok(Some(columns))
}
