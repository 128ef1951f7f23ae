//! One channel of a recording, block by block, at the analysis rate.

use std::path::{Path, PathBuf};

use super::channel::speech_channel;
use super::decode::DecodedFile;
use super::resample::Resampler;
use super::source::{Array, BLOCK_FRAMES, Shape, Source};
use crate::companions::has_ending;
use crate::error::ensure;
use crate::formats::sensors::mview_sound;
use crate::input;
use crate::spans::Turns;
use crate::{Error, InFile, Note, Result};

/// The largest sample passed to the resampler, whose ringing can add to it. Full scale is 1.
const MAX_AMPLITUDE: f32 = 4096.0;

/// What is known about the source of a [`Stream`].
#[derive(Debug, Clone, Default)]
pub struct Info {
    /// The source's own sample rate.
    pub rate_hz: u32,
    /// How many channels the source has.
    pub channels: usize,
    /// The channel in use, counted from 1.
    pub channel: usize,
    /// Source frames read so far.
    pub frames: u64,
    /// What the user should be told. Notes on damage appear once the stream has ended.
    pub notes: Vec<Note>,
}

/// Finite mono samples at [`RATE_HZ`](super::RATE_HZ), on the source's clock.
pub struct Stream {
    source: Box<dyn Source>,
    path: Option<PathBuf>,
    gain: f32,
    block: Vec<f32>,
    resampler: Resampler,
    info: Info,
    ended: bool,
}

impl Stream {
    /// Opens an audio file. `channel` counts from 1; without it, the channel most like speech is used.
    pub fn open(path: &Path, channel: Option<usize>) -> Result<Self> {
        Self::open_for(path, channel, None)
    }

    /// The same, where the channel to find is the one that holds some turns.
    pub(crate) fn open_for(path: &Path, channel: Option<usize>, turns: Option<&Turns>) -> Result<Self> {
        let source = || -> Result<Box<dyn Source>> {
            if !has_ending(path, &["mat"]) {
                return Ok(Box::new(DecodedFile::open(path)?));
            }
            let sound = input::parse_file(path, "a MATLAB file", input::MAX_FILE_BYTES, mview_sound)?;
            let (samples, rate_hz) =
                sound.ok_or_else(|| Error::invalid("it has no signal named AUDIO; name the recording"))?;
            Ok(Box::new(Array::new(samples, Shape::new(rate_hz, 1)?)?))
        };
        let stream = source().and_then(|source| Self::new(source, channel, turns)).in_file(path)?;
        Ok(Self { path: Some(path.to_owned()), ..stream })
    }

    /// As [`Stream::open`], for samples in memory.
    pub fn from_samples(interleaved: Vec<f32>, channels: usize, rate_hz: u32, channel: Option<usize>) -> Result<Self> {
        Self::samples_for(interleaved, (channels, rate_hz), channel, None)
    }

    /// As [`Stream::open_for`], for samples in memory.
    pub(crate) fn samples_for(
        interleaved: Vec<f32>,
        (channels, rate_hz): (usize, u32),
        channel: Option<usize>,
        turns: Option<&Turns>,
    ) -> Result<Self> {
        Self::new(Box::new(Array::new(interleaved, Shape::new(rate_hz, channels)?)?), channel, turns)
    }

    fn new(mut source: Box<dyn Source>, channel: Option<usize>, turns: Option<&Turns>) -> Result<Self> {
        let Shape { rate_hz, channels } = source.shape();
        let mut notes = Vec::new();
        let channel = match channel {
            Some(channel) => channel,
            None if channels == 1 => 1,
            None => {
                let channel = speech_channel(source.as_mut(), turns)? + 1;
                notes.push(Note::ChannelChosen { channel, channels });
                channel
            }
        };
        ensure!(
            (1..=channels).contains(&channel),
            "there is no channel {channel}"; format!("give {{}} from 1 to {channels}"), Channel
        );
        let peak = if source.is_unbounded() { peak(source.as_mut(), channel - 1)? } else { 1.0 };
        let mut gain = 1.0;
        if peak > MAX_AMPLITUDE {
            // A power of two changes no sample's digits.
            gain = 0.5_f64.powi(peak.log2().ceil() as i32) as f32;
            notes.push(Note::ScaledDown { peak });
        }
        let info = Info { rate_hz, channels, channel, frames: 0, notes };
        Ok(Self {
            source,
            path: None,
            gain,
            block: Vec::new(),
            resampler: Resampler::new(rate_hz)?,
            info,
            ended: false,
        })
    }

    /// Appends the next block to `out` and returns its length, which is 0 only at the end.
    pub fn read(&mut self, out: &mut Vec<f32>) -> Result<usize> {
        let start = out.len();
        while !self.ended && out.len() - start < BLOCK_FRAMES {
            let outcome = self.advance(out);
            match &self.path {
                Some(path) => outcome.in_file(path)?,
                None => outcome?,
            }
        }
        Ok(out.len() - start)
    }

    /// Reads all that is left.
    pub fn read_all(mut self) -> Result<(Vec<f32>, Info)> {
        let mut samples = Vec::new();
        while self.read(&mut samples)? > 0 {}
        Ok((samples, self.info))
    }

    /// What is known about the source so far.
    pub fn info(&self) -> &Info {
        &self.info
    }

    fn advance(&mut self, out: &mut Vec<f32>) -> Result<()> {
        let shape = self.source.shape();
        let Some(block) = self.source.next_block()? else {
            self.ended = true;
            self.info.notes.extend(self.source.notes());
            return self.resampler.finish(self.info.frames, out);
        };
        let samples = &block[self.info.channel - 1];
        // Counting vectorises, where stopping at the first would not.
        if samples.iter().filter(|sample| !sample.is_finite()).count() > 0 {
            let good = samples.iter().take_while(|sample| sample.is_finite()).count();
            let time_s = shape.seconds(self.info.frames + good as u64);
            return Err(Error::invalid(format!("the sample at {time_s:.3} s is NaN or infinite; repair or cut it")));
        }
        self.info.frames += samples.len() as u64;
        self.block.clear();
        self.block.extend(samples.iter().map(|sample| (sample * self.gain).clamp(-MAX_AMPLITUDE, MAX_AMPLITUDE)));
        self.resampler.push(&self.block, out)
    }
}

/// The largest magnitude in a channel. Leaves the source at its start.
fn peak(source: &mut dyn Source, channel: usize) -> Result<f32> {
    // The bits of magnitudes sort as the magnitudes do, and their maximum vectorises.
    let mut peak_bits = 0;
    while let Some(block) = source.next_block()? {
        peak_bits = block[channel].iter().map(|sample| sample.abs().to_bits()).fold(peak_bits, u32::max);
    }
    source.rewind()?;
    Ok(f32::from_bits(peak_bits).min(f32::MAX))
}
