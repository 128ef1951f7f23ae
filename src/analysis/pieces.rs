//! A stream cut into overlapping pieces, so that memory does not grow with the audio.

use std::ops::Range;

use crate::Result;
use crate::audio::{RATE_HZ, Stream};
use crate::spans::Spans;

/// Ten seconds: enough speech to judge a speaker's size, and little enough to stay in the cache.
const KEPT_SAMPLES: usize = 10 * RATE_HZ as usize;
/// The speech detector hears this much on either side, and the trackers' choices settle well within it.
const MARGIN_SAMPLES: usize = 48 * RATE_HZ as usize / 100;
/// Samples before the first frame's centre and after the last's. No window reaches further.
pub(super) const PADDING: usize = 640;

/// The samples around a run of frames.
pub(super) struct Piece {
    /// Frame `i` is centred on sample `PADDING + i × hop`.
    pub samples: Vec<f32>,
    pub hop: usize,
    pub frames: usize,
    /// The frames that are not margin.
    pub kept: Range<usize>,
    /// The time of its first frame.
    pub start_s: f64,
}

impl Piece {
    /// The samples from the centre of the first kept frame to that of the next piece's.
    pub fn kept_samples(&self) -> &[f32] {
        &self.samples[PADDING + self.kept.start * self.hop..PADDING + self.kept.end * self.hop]
    }

    pub fn step_s(&self) -> f64 {
        self.hop as f64 / f64::from(RATE_HZ)
    }

    /// The same samples, with frames another step apart.
    pub fn with_hop(&self, hop: usize) -> Self {
        let frames = ((self.frames - 1) * self.hop + PADDING / 4) / hop + 1;
        Self { samples: self.samples.clone(), hop, frames, kept: 0..0, start_s: self.start_s }
    }

    /// Leaves nothing to hear outside some spans. Tells whether any reaches into the piece.
    pub fn silence_outside(&mut self, spans: &Spans) -> bool {
        let first_s = self.start_s - PADDING as f64 / f64::from(RATE_HZ);
        let (length, last_s) = (self.samples.len(), first_s + self.samples.len() as f64 / f64::from(RATE_HZ));
        let index = |time_s: f64| (((time_s - first_s) * f64::from(RATE_HZ)).round() as usize).min(length);
        let heard: Vec<_> = spans.within(first_s..last_s).map(|span| index(span.start)..index(span.end)).collect();
        // Zeros would turn a DC offset into a click.
        let own = heard.iter().flat_map(|span| &self.samples[span.clone()]);
        let [offset] = crate::statistics::column_means(own.map(|sample| ([*sample], 1.0)));
        let starts = [0].into_iter().chain(heard.iter().map(|span| span.end));
        for (start, end) in starts.zip(heard.iter().map(|span| span.start).chain([length])) {
            self.samples[start..end].fill(if offset.is_nan() { 0.0 } else { offset });
        }
        offset.is_finite()
    }
}

pub(super) struct Pieces<'a> {
    stream: &'a mut Stream,
    hop: usize,
    buffer: Vec<f32>,
    /// The stream's index of `buffer[0]`.
    buffer_start: usize,
    next_frame: usize,
    ended: bool,
}

impl<'a> Pieces<'a> {
    pub fn new(stream: &'a mut Stream, hop: usize) -> Self {
        Self { stream, hop, buffer: Vec::new(), buffer_start: 0, next_frame: 0, ended: false }
    }

    fn cut(&mut self) -> Result<Option<Piece>> {
        let (hop, kept, margin) = (self.hop, KEPT_SAMPLES / self.hop, MARGIN_SAMPLES / self.hop);
        // Reading half a piece ahead lets a short tail join this piece rather than stand alone.
        let wanted = (self.next_frame + kept + kept / 2) * hop;
        while !self.ended && self.buffer_start + self.buffer.len() < wanted {
            self.ended = self.stream.read(&mut self.buffer)? == 0;
        }
        let samples_read = self.buffer_start + self.buffer.len();
        let frames_read = samples_read / hop + 1;
        let (Some(&head), Some(&tail)) = (self.buffer.first(), self.buffer.last()) else { return Ok(None) };
        if self.next_frame >= frames_read {
            return Ok(None);
        }
        let end = if samples_read < wanted { frames_read } else { self.next_frame + kept };
        let (first, last) = (self.next_frame.saturating_sub(margin), (end + margin).min(frames_read));

        // Beyond the recording its edge sample is held, since zeros would turn a DC offset into a click.
        let length = (last - first) * hop + 2 * PADDING;
        let mut samples = Vec::with_capacity(length);
        samples.resize(PADDING.saturating_sub(first * hop), head);
        let from = &self.buffer[(first * hop).saturating_sub(PADDING) - self.buffer_start..];
        samples.extend_from_slice(&from[..from.len().min(length - samples.len())]);
        samples.resize(length, tail);

        let start_s = (first * hop) as f64 / f64::from(RATE_HZ);
        let piece = Piece { start_s, samples, hop, frames: last - first, kept: self.next_frame - first..end - first };
        let still_needed = (end.saturating_sub(margin) * hop).saturating_sub(PADDING).max(self.buffer_start);
        self.buffer.drain(..still_needed - self.buffer_start);
        (self.buffer_start, self.next_frame) = (still_needed, end);
        Ok(Some(piece))
    }
}

impl Iterator for Pieces<'_> {
    type Item = Result<Piece>;

    fn next(&mut self) -> Option<Self::Item> {
        self.cut().transpose()
    }
}
