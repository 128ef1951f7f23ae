//! Speech to frames of level, pitch, formants and spectrum.
//!
//! A recording streams through in overlapping pieces, which threads analyse independently. From the `spectrum`, the
//! `detector` finds the `speech`, which is divided into `passages` of one gain and `band`. In those come `pitch`, and
//! then `lpc` at several ceilings, whose poles the `tracker` turns into formants.

mod band;
mod costs;
pub(crate) mod detector;
mod encoding;
mod lpc;
mod passages;
mod pieces;
mod pitch;
mod spectrum;
pub(crate) mod speech;
mod tracker;
mod tracks;

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::audio::{RATE_HZ, Stream};
use crate::encoder::Encoder;
use crate::error::{Result, ensure};
use crate::flaws::Flaws;
use crate::simd::vectorised;
use crate::spans::Spans;
pub(crate) use passages::{beats, passages};
use pieces::{Piece, Pieces};
use spectrum::Spectra;
pub use spectrum::{Bands, MEL_BANDS, MelFrame, mean_spectrum, mel_band, mel_centre_hz, widen};
pub use tracks::{Frame, Tracks};
pub(crate) use tracks::{loud_level_db, voicing};

/// The time from one frame to the next, unless `Settings::step_s` says otherwise.
pub const STEP_S: f64 = 0.01;
/// Nothing quieter is reported: the level of digital silence.
pub const SILENCE_DB: f32 = -200.0;
/// From decibels to the natural logarithm of a power.
pub(crate) const NEPERS_A_DB: f32 = std::f32::consts::LN_10 / 10.0;

/// How to analyse. The defaults suit any speaker.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Settings {
    /// The time between frames, from 1 to 100 ms. It is rounded to whole samples at 16 kHz.
    pub step_s: f64,
    /// Look for five formants below this frequency, as Praat does, in place of the tracker's own choice.
    pub ceiling_hz: Option<f32>,
    /// Keep the log-mel spectrum, which the spectral cue needs.
    pub keep_spectrum: bool,
    /// Keep the samples, for a [`Predictor`](crate::cues::Predictor) that needs them.
    pub keep_waveform: bool,
    /// Take every sound for speech, for a voice that the detector does not know.
    pub all_speech: bool,
    /// Keep this encoder's features, which make the spectral cue more accurate.
    pub encoder: Option<&'static Encoder>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            step_s: STEP_S,
            ceiling_hz: None,
            keep_spectrum: true,
            keep_waveform: false,
            all_speech: false,
            encoder: None,
        }
    }
}

impl Settings {
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(STEP_RANGE_S.contains(&self.step_s), "the step must be 0.001 to 0.1 seconds");
        ensure!(self.encoder.is_none() || hop(self.step_s) == hop(STEP_S), "the encoder needs frames {STEP_S} s apart");
        ensure!(
            self.ceiling_hz.is_none_or(|ceiling_hz| CEILING_RANGE_HZ.contains(&ceiling_hz)),
            "the ceiling must be 3000 to 8000 Hz"
        );
        Ok(())
    }
}

/// The steps that `Settings::step_s` may take.
pub const STEP_RANGE_S: std::ops::RangeInclusive<f64> = 0.001..=0.1;
/// The ceilings that [`Settings::ceiling_hz`] may take.
pub const CEILING_RANGE_HZ: std::ops::RangeInclusive<f32> = 3_000.0..=8_000.0;

/// How far the log formants of a speaker with this median pitch are likely to lie above a man's. The power of 0.3 is
/// ours. Children's formants rise faster than that, but a raised voice's do not rise at all.
pub(crate) fn log_scale_from_pitch(f0_hz: Option<f32>) -> f32 {
    f0_hz.map_or(0.08, |f0_hz| (0.3 * (f0_hz / 120.0).ln()).clamp(0.0, 0.27))
}

/// Analyses the rest of a stream. Frame `i` is centred `i` steps after its first sample. With some `turns`, nothing
/// outside them is heard.
pub(crate) fn analyse(stream: &mut Stream, settings: &Settings, turns: Option<&Spans>) -> Result<Tracks> {
    settings.check()?;
    let (hop, nyquist_hz) = (hop(settings.step_s), stream.info().rate_hz.min(RATE_HZ) as f32 / 2.0);
    let analyse = |mut piece: Piece| {
        let mut tracks = match turns.is_none_or(|turns| piece.silence_outside(turns)) {
            true => vectorised!(simd => analyse_piece(simd, &piece, nyquist_hz, settings)),
            false => Tracks {
                hidden: encoding::unheard(settings.encoder.map_or(0, |_| piece.frames)),
                ..Tracks::unheard(piece.frames)
            },
        };
        tracks.spectrum.truncate(if settings.keep_spectrum { piece.frames } else { 0 });
        let waveform = if settings.keep_waveform { piece.kept_samples().to_vec() } else { Vec::new() };
        (Tracks { waveform, ..tracks }, piece.kept)
    };
    // Pieces are taken a few at a time, so that a long recording's frames are never held twice.
    let (mut whole, mut pieces) = (Tracks::default(), Pieces::new(stream, hop));
    loop {
        let group = pieces.by_ref().take(32 * rayon::current_num_threads()).enumerate().par_bridge();
        let mut done = group.map(|(index, piece)| Ok((index, analyse(piece?)))).collect::<Result<Vec<_>>>()?;
        if done.is_empty() {
            break;
        }
        done.sort_by_key(|(index, _)| *index);
        for (_, (tracks, kept)) in done {
            let both_have_speech =
                |back: usize| whole.speech[whole.speech.len() - 1 - back] && tracks.speech[kept.start - 1 - back];
            encoding::fade_into(
                &mut whole.hidden,
                tracks.hidden.get(..kept.start).unwrap_or_default(),
                both_have_speech,
            );
            whole.extend(&tracks, kept);
            whole.waveform.extend(tracks.waveform);
        }
    }
    ensure!(
        turns.is_some() || whole.frames.iter().any(|frame| frame.level_db > SILENCE_DB + 20.0),
        "the recording is silent; check the file and its channel"
    );
    Ok(Tracks { step_s: hop as f64 / f64::from(RATE_HZ), ..whole })
}

/// The speech detector's input for the rest of a stream.
#[cfg(all(feature = "tuning", feature = "cli"))]
pub(crate) fn detector_features(stream: &mut Stream) -> Result<Vec<detector::Features>> {
    let features = |piece: Piece| vectorised!(simd => features_alone(simd, &piece))[piece.kept].to_vec();
    Ok(Pieces::new(stream, hop(STEP_S)).map(|piece| piece.map(features)).collect::<Result<Vec<_>>>()?.concat())
}

/// The samples in a step.
fn hop(step_s: f64) -> usize {
    (step_s * f64::from(RATE_HZ)).round() as usize
}

/// The detector's input for a piece that is not otherwise analysed.
#[inline(always)]
fn features_alone<S: Simd>(simd: S, piece: &Piece) -> Vec<detector::Features> {
    let spectra = Spectra::new(simd, piece);
    detector::features(piece, &spectra, &spectra.levels(piece.frames), &spectra.log_mel(0..piece.frames))
}

/// The detector's verdict on each of a piece's frames, and its flaws.
#[simd]
fn detect<S: Simd>(
    simd: S,
    piece: &Piece,
    spectra: &Spectra<S>,
    frames: &[Frame],
    spectrum: &[MelFrame],
) -> (Vec<bool>, Vec<Flaws>) {
    let own_hop = hop(STEP_S);
    let heard = detector::listen(&if piece.hop == own_hop {
        detector::features(piece, spectra, frames, spectrum)
    } else {
        features_alone(simd, &piece.with_hop(own_hop))
    });
    let speech = speech::detected(heard.iter().map(|(log_odds, _)| *log_odds));
    let nearest = (0..piece.frames).map(|frame| ((frame * piece.hop + own_hop / 2) / own_hop).min(heard.len() - 1));
    nearest.map(|frame| (speech[frame], heard[frame].1)).unzip()
}

#[simd]
fn analyse_piece<S: Simd>(simd: S, piece: &Piece, nyquist_hz: f32, settings: &Settings) -> Tracks {
    let (spectra, step_s) = (Spectra::new(simd, piece), piece.step_s());
    let (mut frames, spectrum) = (spectra.levels(piece.frames), spectra.log_mel(0..piece.frames));
    let (detected, flaws) = detect(simd, piece, &spectra, &frames, &spectrum);
    let speech =
        speech::with_closures(if settings.all_speech { speech::audible(&frames) } else { detected }, &frames, step_s);
    let passages = passages(&frames, &speech, &spectrum, step_s);
    let spoken = |passage: &Range<usize>| passage.clone().filter(|frame| speech[*frame]);

    let (mut speech_levels_db, mut passage_levels_db) = (vec![f32::NAN; frames.len()], vec![0.0; frames.len()]);
    for passage in &passages {
        let level_db = loud_level_db(spoken(passage).map(|frame| frames[frame].level_db));
        passage_levels_db[passage.clone()].fill(level_db);
        spoken(passage).for_each(|frame| speech_levels_db[frame] = level_db);
    }
    let encode = |encoder| encoding::encode(encoder, piece, &frames, &speech, &passage_levels_db);
    let hidden = settings.encoder.map(encode).unwrap_or_default();
    if speech.contains(&true) {
        pitch::track(simd, piece, &speech_levels_db, &mut frames);
        let beats = beats(&frames, &speech, step_s);
        for passage in &passages {
            let mut wanted = vec![false; frames.len()];
            spoken(passage).for_each(|frame| wanted[frame] = frames[frame].is_resonant(speech_levels_db[frame]));
            let band = band::Band::of(
                &spectra.total_power(&wanted),
                crate::statistics::median(spoken(passage).map(|frame| frames[frame].f0_hz)),
                nyquist_hz,
            );
            let analyses = lpc::Analyses::new(band, settings.ceiling_hz);
            let poles = analyses.poles(simd, &spectra, &wanted);
            tracker::track(simd, &analyses, &poles, &beats, step_s as f32, &mut frames);
        }
        tracker::finish(&mut frames, &flaws, step_s as f32);
    }
    Tracks { frames, spectrum, hidden, speech, flaws, ..Tracks::default() }
}
