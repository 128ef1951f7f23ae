//! Finds the channel that holds the speech.
//!
//! Level alone would pick a loud laryngograph. But its spectrum is smooth, as are those of hiss and hum, while
//! formants stand out from the spectrum of speech. A frame's relief is the sum of the heights by which frequency bands
//! stand above their neighbours, and the choice is the loudest of the channels with much relief. For one speaker
//! among several, only their turns count, and it is the channel on which they are loudest against the others.

use std::f32::consts::PI;
use std::sync::Arc;

use realfft::num_complex::Complex32;
use realfft::{RealFftPlanner, RealToComplex};

use super::source::Source;
use crate::spans::Turns;
use crate::{Error, Result};

/// Frames last at least this long, and less than twice that.
const MIN_FRAME_S: f32 = 0.02;
/// Wider than the spacing of harmonics, narrower than that of formants.
const BAND_HZ: f32 = 500.0;
/// The bands start above rumble and mains hum, and end above the third formant.
const LOWEST_HZ: f32 = 80.0;
const BANDS: usize = 8;
/// Detail further than 60 dB below the strongest band is ignored.
const FLOOR_RATIO: f32 = 1e-6;
/// A frame with this share of its power in one spectral line is a beep.
const BEEP_SHARE: f32 = 0.99;
/// Speech has 9 to 25 dB of relief, and noise about 4 dB by chance. More is no more like speech.
const MAX_RELIEF_DB: f32 = 20.0;
const SPEECH_RELIEF_DB: f32 = 12.0;
/// A frame is plainly speech with that relief and this much more power than the channel's quietest frame.
const SPEECH_TO_FLOOR_RATIO: f64 = 100.0;
/// The search ends once a channel has this many such frames; they take some ten seconds of talk.
const ENOUGH_FRAMES: usize = 150;
/// Channels with this share of the best relief count as speech too.
const RIVAL_SHARE: f32 = 0.85;
/// A later channel must have this much more power (1 dB) to be preferred.
const LOUDER_RATIO: f64 = 1.26;
/// Others who are further down (50 dB) on one channel than on another are simply absent from it.
const LEAST_CROSSTALK: f64 = 1e-5;

#[derive(Clone, Copy)]
struct Frame {
    power: f64,
    relief_db: f32,
}

/// What has been seen of one channel.
#[derive(Clone, Default)]
struct Evidence {
    pending: Vec<f32>,
    /// In order of falling power.
    loudest: Vec<Frame>,
    frames: usize,
    speech_frames: usize,
    floor_power: Option<f64>,
    /// The sum of the power while only others talk, and how many frames that is.
    others: (f64, usize),
}

impl Evidence {
    fn add(&mut self, frame: Frame) {
        let floor_power = self.floor_power.map_or(frame.power, |floor| floor.min(frame.power));
        self.floor_power = Some(floor_power);
        self.frames += 1;
        self.speech_frames +=
            usize::from(frame.relief_db >= SPEECH_RELIEF_DB && frame.power > SPEECH_TO_FLOOR_RATIO * floor_power);
        self.loudest.insert(self.loudest.partition_point(|other| other.power >= frame.power), frame);
        self.loudest.truncate(ENOUGH_FRAMES);
    }

    /// The mean power and relief of the louder frames, weighted by amplitude so that pauses count for little.
    fn summary(&self) -> Frame {
        let frames = &self.loudest[..self.loudest.len().min(self.frames.div_ceil(2))];
        let weight = frames.iter().map(|frame| frame.power.sqrt()).sum::<f64>().max(f64::MIN_POSITIVE);
        let relief_db =
            frames.iter().map(|frame| frame.power.sqrt() * f64::from(frame.relief_db)).sum::<f64>() / weight;
        Frame { power: frames.iter().map(|frame| frame.power).sum(), relief_db: relief_db as f32 }
    }
}

struct Analyser {
    fft: Arc<dyn RealToComplex<f32>>,
    window: Vec<f32>,
    windowed: Vec<f32>,
    spectrum: Vec<Complex32>,
    scratch: Vec<Complex32>,
    bin_hz: f32,
}

impl Analyser {
    fn new(rate_hz: u32) -> Self {
        let length = ((rate_hz as f32 * MIN_FRAME_S) as usize).next_power_of_two();
        let fft = RealFftPlanner::new().plan_fft_forward(length);
        Self {
            window: (0..length).map(|n| (PI * n as f32 / length as f32).sin().powi(2)).collect(),
            windowed: fft.make_input_vec(),
            spectrum: fft.make_output_vec(),
            scratch: fft.make_scratch_vec(),
            bin_hz: rate_hz as f32 / length as f32,
            fft,
        }
    }

    /// None for a constant frame, or one that is not finite.
    fn measure(&mut self, samples: &[f32]) -> Result<Option<Frame>> {
        if samples.iter().all(|&sample| sample == samples[0]) {
            return Ok(None);
        }
        for ((windowed, sample), weight) in self.windowed.iter_mut().zip(samples).zip(&self.window) {
            *windowed = sample * weight;
        }
        self.fft
            .process_with_scratch(&mut self.windowed, &mut self.spectrum, &mut self.scratch)
            .map_err(Error::invalid)?;
        // A Hann window confines a constant offset to the first two bins.
        let first_bin = ((LOWEST_HZ / self.bin_hz) as usize).max(2);
        let band_bins = (BAND_HZ / self.bin_hz).round() as usize;
        let bins = self.spectrum[first_bin..].iter().take(BANDS * band_bins);
        let bins: Vec<f64> = bins.map(|bin| f64::from(bin.re).powi(2) + f64::from(bin.im).powi(2)).collect();
        let power: f64 = bins.iter().sum();
        if !power.is_normal() {
            return Ok(None);
        }
        let share = |bins: &[f64]| (bins.iter().sum::<f64>() / power) as f32;
        if bins.windows(5).any(|line| share(line) > BEEP_SHARE) {
            return Ok(Some(Frame { power, relief_db: 0.0 }));
        }
        let levels_db: Vec<f32> =
            bins.chunks_exact(band_bins).map(|band| 10.0 * (share(band) + FLOOR_RATIO).log10()).collect();
        let relief_db: f32 = levels_db.windows(3).map(|bands| (bands[1] - (bands[0] + bands[2]) / 2.0).max(0.0)).sum();
        Ok(Some(Frame { power, relief_db: relief_db.min(MAX_RELIEF_DB) }))
    }
}

/// The speech channel, counted from 0. Reads as far as it must, and leaves the source at its start.
pub fn speech_channel(source: &mut dyn Source, turns: Option<&Turns>) -> Result<usize> {
    let (shape, mut taken) = (source.shape(), 0);
    let has_others = turns.is_some_and(|turns| !turns.others.is_empty());
    let mut analyser = Analyser::new(source.shape().rate_hz);
    let length = analyser.window.len();
    let mut channels = vec![Evidence::default(); source.shape().channels];
    let is_known = |channel: &Evidence| {
        channel.speech_frames >= ENOUGH_FRAMES && (!has_others || channel.others.1 >= ENOUGH_FRAMES)
    };
    while !channels.iter().any(is_known)
        && let Some(block) = source.next_block()?
    {
        let whole = (channels[0].pending.len() + block[0].len()) / length * length;
        for (channel, samples) in channels.iter_mut().zip(block) {
            channel.pending.extend_from_slice(samples);
            for start in (0..whole).step_by(length) {
                let time_s = shape.seconds((taken + start + length / 2) as u64);
                let (is_own, is_others) =
                    turns.map_or((true, false), |turns| (turns.own.contains(time_s), turns.others.contains(time_s)));
                let frame =
                    if is_own || is_others { analyser.measure(&channel.pending[start..start + length])? } else { None };
                match frame {
                    Some(frame) if is_own => channel.add(frame),
                    _ if is_others && !is_own => {
                        channel.others =
                            (channel.others.0 + frame.map_or(0.0, |frame| frame.power), channel.others.1 + 1)
                    }
                    _ => {}
                }
            }
            channel.pending.drain(..whole);
        }
        taken += whole;
    }
    source.rewind()?;

    let least_power =
        LEAST_CROSSTALK * channels.iter().map(|channel| channel.others.0).fold(f64::MIN_POSITIVE.sqrt(), f64::max);
    let against_others = |channel: &Evidence| {
        let summary = channel.summary();
        Frame { power: summary.power / (channel.others.0 + least_power), ..summary }
    };
    let summaries: Vec<Frame> = channels.iter().map(against_others).collect();
    let best_relief_db = summaries.iter().map(|summary| summary.relief_db).fold(0.0, f32::max);
    let rivals = summaries.iter().enumerate().filter(|(_, summary)| summary.relief_db >= RIVAL_SHARE * best_relief_db);
    let loudest = rivals.reduce(|best, next| if next.1.power > LOUDER_RATIO * best.1.power { next } else { best });
    Ok(loudest.map_or(0, |(channel, _)| channel))
}
