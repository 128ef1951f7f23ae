//! Audio files through symphonia, kept on the recording's clock and read as far as they go.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use symphonia::core::codecs::audio::{AudioDecoder, AudioDecoderOptions, well_known as codec};
use symphonia::core::common::Tier;
use symphonia::core::errors::Error as DecodeError;
use symphonia::core::formats::probe::{Hint, Probe};
use symphonia::core::formats::well_known::{FORMAT_ID_ADTS, FORMAT_ID_CAF, FORMAT_ID_ISOMP4, FORMAT_ID_MKV};
use symphonia::core::formats::{FormatReader, Track, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream, ReadOnlySource};

use super::containers::BlockReader;
use super::opus::{Opus, pre_skip};
use super::priming::{self, Extent};
use super::source::{BLOCK_FRAMES, Shape, Source};
use crate::error::ensure;
use crate::notes::{CONVERT, Note};
use crate::{Error, Result};

/// The longest damaged stretch that is bridged with silence. A longer one ends the recording.
const MAX_GAP_S: f64 = 60.0;
/// Containers round their times to a millisecond, so smaller differences mean nothing.
const TIME_TOLERANCE_S: f64 = 0.003;
/// More packets than this past the stated end are not padding, but another recording joined on.
const MAX_PADDING_PACKETS: usize = 8;

static PROBE: LazyLock<Probe> = LazyLock::new(|| {
    let mut probe = Probe::new();
    probe.register_format_at_tier::<BlockReader<'_>>(Tier::Preferred);
    symphonia::default::register_enabled_formats(&mut probe);
    probe
});

/// Runs a step of symphonia, which can panic on damaged input. One bad file must not end a whole run.
fn guarded<T>(step: impl FnOnce() -> Result<T, DecodeError>) -> Result<T, DecodeError> {
    catch_unwind(AssertUnwindSafe(step)).unwrap_or(Err(DecodeError::LimitError("the decoder failed")))
}

fn explain(error: DecodeError) -> Error {
    Error::Invalid(match error {
        DecodeError::IoError(error) if error.kind() != ErrorKind::UnexpectedEof => return error.into(),
        DecodeError::IoError(_) => "the file ends before its sound begins; copy or export it again".to_owned(),
        DecodeError::Unsupported(what) if what.contains("probe") => {
            format!(
                "not audio in a known format (WAV, FLAC, AIFF, MP3, Ogg, M4A, WebM or SPHERE); if it plays, {CONVERT}"
            )
        }
        DecodeError::Unsupported(what) if what.contains("missing") => {
            format!("the file is incomplete ({what}); copy or export it again")
        }
        DecodeError::Unsupported(what) => format!("this kind of audio cannot be read ({what}); {CONVERT}"),
        damage => format!("the audio is damaged ({damage}); export it again, or {CONVERT}"),
    })
}

fn tick_s(track: &Track) -> f64 {
    track.time_base.map_or(0.0, |base| f64::from(base.numer.get()) / f64::from(base.denom.get()))
}

/// The first sound track of a file.
pub struct DecodedFile {
    path: PathBuf,
    reader: Box<dyn FormatReader>,
    decoder: Box<dyn AudioDecoder>,
    track: Track,
    shape: Shape,
    extent: Extent,
    delay_unknown: bool,
    /// The length that the file claims, where that is more than an estimate.
    stated_frames: Option<u64>,
    /// The latest packet's samples, which wait while `gap_frames` of silence go out.
    block: Vec<Vec<f32>>,
    block_waits: bool,
    silence: Vec<Vec<f32>>,
    gap_frames: u64,
    /// Where the next packet should start, in the track's ticks.
    next_tick: Option<i64>,
    /// When another track's first packet starts, if that came before the sound's.
    picture_s: Option<f64>,
    /// How many have been given, not counting the lead.
    frames: u64,
    damaged_frames: u64,
    /// Why reading stopped before the end.
    failure: Option<DecodeError>,
}

impl DecodedFile {
    pub fn open(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path)?;
        ensure!(metadata.is_file(), "not an ordinary file; save the recording to a file and name that");
        ensure!(metadata.len() > 0, "the file is empty; copy or export it again");
        // Readers that can seek compare the header with the file's end, and so refuse a truncated file.
        Self::from_source(path, File::open(path)?)
            .or_else(|error| Self::from_source(path, ReadOnlySource::new(File::open(path)?)).map_err(|_| error))
    }

    fn from_source(path: &Path, source: impl MediaSource + 'static) -> Result<Self> {
        let stream = MediaSourceStream::new(Box::new(source), Default::default());
        let mut reader =
            guarded(|| PROBE.probe(&Hint::new(), stream, Default::default(), Default::default())).map_err(explain)?;
        let no_sound = || Error::invalid(format!("no sound track that can be read; if it plays, {CONVERT}"));
        let track = reader.first_track_known_codec(TrackType::Audio).ok_or_else(no_sound)?.clone();
        let mut parameters =
            track.codec_params.as_ref().and_then(|parameters| parameters.audio()).ok_or_else(no_sound)?.clone();
        let (format, is_opus) = (reader.format_info().format, parameters.codec == codec::CODEC_ID_OPUS);
        // CAF states the coded width of these, where their decoder expects the decoded one.
        if [codec::CODEC_ID_PCM_ALAW, codec::CODEC_ID_PCM_MULAW].contains(&parameters.codec) {
            (parameters.bits_per_sample, parameters.bits_per_coded_sample) = (None, None);
        }
        // Without an encoder's tag, the length of an MPEG stream is guessed from its bit rate.
        let is_mpeg = [codec::CODEC_ID_MP1, codec::CODEC_ID_MP2, codec::CODEC_ID_MP3].contains(&parameters.codec);
        let is_estimate = format == FORMAT_ID_ADTS || (is_mpeg && track.delay.is_none() && format != FORMAT_ID_ISOMP4);
        // Trimming to a guessed length would cut off sound.
        let options = AudioDecoderOptions::default().gapless(!is_estimate);
        let codecs = symphonia::default::get_codecs();
        let make = || if is_opus { Opus::boxed(&parameters) } else { codecs.make_audio_decoder(&parameters, &options) };
        let decoder = guarded(make).map_err(explain)?;
        // The decoder knows best, but MP3's knows nothing until its first packet, and in MP4 nor does the track.
        let stated_hz =
            parameters.sample_rate.filter(|hz| *hz > 0 || !is_mpeg).or(track.time_base.map(|base| base.denom.get()));
        let shape = match decoder.last_decoded() {
            decoded if decoded.spec().rate() > 0 && decoded.num_planes() > 0 => {
                Shape::new(decoded.spec().rate(), decoded.num_planes())
            }
            _ => Shape::new(
                stated_hz.unwrap_or(0),
                parameters.channels.as_ref().map_or(1, |channels| channels.count().max(1)),
            ),
        }?;

        let edit = (format == FORMAT_ID_ISOMP4).then(|| priming::from_edit_list(path, shape.rate_hz)).flatten();
        let is_primed = parameters.codec == codec::CODEC_ID_AAC
            || (format == FORMAT_ID_ISOMP4 && is_mpeg)
            || (is_opus && format != FORMAT_ID_MKV);
        let extent = is_primed.then(|| {
            let delay = track.delay.map(|frames| Extent { skipped_frames: frames.into(), ..Extent::default() });
            priming::from_tag(reader.as_mut()).or(edit).or(delay)
        });
        let delay_unknown = is_estimate || matches!(extent, Some(None));
        let extent =
            Extent { lead_frames: edit.map_or(0, |edit| edit.lead_frames), ..extent.flatten().unwrap_or_default() };
        let counted = track.num_frames.filter(|&frames| frames > 0 && !is_estimate);
        let stated_frames = extent.frames.or(counted.map(|frames| frames.saturating_sub(extent.skipped_frames)));
        if !BlockReader::is(reader.as_ref()) {
            shape.check_length(stated_frames.unwrap_or(0).saturating_add(extent.lead_frames))?;
        }

        let mut file = Self {
            path: path.to_owned(),
            reader,
            decoder,
            track,
            shape,
            extent,
            delay_unknown,
            stated_frames,
            block: Vec::new(),
            block_waits: false,
            silence: Vec::new(),
            picture_s: None,
            gap_frames: 0,
            next_tick: None,
            frames: 0,
            damaged_frames: 0,
            failure: None,
        };
        file.block_waits = file.decode_block()?;
        if !file.block_waits {
            return Err(file
                .failure
                .map_or(Error::invalid("the file holds no sound; copy or export it again"), explain));
        }
        Ok(file)
    }

    /// Fills `block` with the recording's next frames. False at the end, or where damage ends it.
    fn decode_block(&mut self) -> Result<bool> {
        while self.failure.is_none() {
            match guarded(|| self.decode_packet()) {
                Ok(false) => break,
                Ok(true) => {
                    let decoded = self.block[0].len() as u64;
                    let skipped = self.extent.skipped_frames.min(decoded);
                    self.extent.skipped_frames -= skipped;
                    let left = self.extent.frames.unwrap_or(u64::MAX).saturating_sub(self.frames + self.gap_frames);
                    let kept = (decoded - skipped).min(left);
                    for samples in &mut self.block {
                        samples.drain(..skipped as usize);
                        samples.truncate(kept as usize);
                    }
                    if kept > 0 {
                        return Ok(true);
                    }
                }
                // A failing disk is not a short recording.
                Err(DecodeError::IoError(error)) if error.raw_os_error().is_some() => return Err(error.into()),
                Err(failure) => self.failure = Some(failure),
            }
        }
        Ok(false)
    }

    /// Decodes the next sound packet, and counts any time lost before it into `gap_frames`.
    fn decode_packet(&mut self) -> Result<bool, DecodeError> {
        let (mut damage, mut empty_packets) = (None, 0);
        while let Some(packet) = self.reader.next_packet()? {
            let start_s = |track: &Track| packet.pts.get() as f64 * tick_s(track);
            if packet.track_id != self.track.id {
                let other = self.reader.tracks().iter().find(|track| track.id == packet.track_id);
                self.picture_s = self.picture_s.or(other.map(start_s));
                continue;
            }
            // Matroska has no edit list. Its packets' own times hold the encoder's delay and the picture's lead.
            if self.reader.format_info().format == FORMAT_ID_MKV && self.block.is_empty() && self.next_tick.is_none() {
                let own_s = start_s(&self.track);
                let lead_s = self.picture_s.map_or(own_s.min(0.0), |picture_s| own_s - picture_s.max(0.0));
                let frames = (lead_s.abs() * f64::from(self.shape.rate_hz)).round() as u64;
                (self.extent.skipped_frames, self.extent.lead_frames) =
                    if lead_s < 0.0 { (frames, 0) } else { (0, frames) };
                // Those times are only to the millisecond. Opus's own header is exact.
                if let Some(frames) = pre_skip(self.decoder.codec_params()).filter(|_| self.picture_s.is_none()) {
                    self.extent.skipped_frames = frames;
                }
                self.delay_unknown &= own_s >= 0.0;
            }
            let expected_tick = *self.next_tick.get_or_insert(packet.pts.get());
            let decoded = match self.decoder.decode(&packet) {
                Err(error @ (DecodeError::DecodeError(_) | DecodeError::IoError(_))) => {
                    damage = Some(error);
                    continue;
                }
                outcome => outcome?,
            };
            if self.block.is_empty() {
                self.shape = Shape::new(decoded.spec().rate(), decoded.num_planes()).unwrap_or(self.shape);
            }
            if decoded.spec().rate() != self.shape.rate_hz || decoded.num_planes() != self.shape.channels {
                return Err(DecodeError::Unsupported("the sample rate or the channels change"));
            }
            if decoded.is_empty() {
                empty_packets += 1;
                if self.frames > 0 && empty_packets > MAX_PADDING_PACKETS {
                    return Err(DecodeError::ResetRequired);
                }
                // A packet that only primes the decoder takes no time.
                self.next_tick = self.next_tick.filter(|_| self.frames > 0);
                continue;
            }
            decoded.copy_to_vecs_planar(&mut self.block);
            let tick_s = tick_s(&self.track);
            let decoded_ticks = (self.shape.seconds(self.block[0].len() as u64) / tick_s) as i64;
            self.next_tick = Some(packet.pts.get().saturating_add(decoded_ticks.max(packet.block_dur().get() as i64)));
            let gap_s = packet.pts.get().saturating_sub(expected_tick) as f64 * tick_s;
            if gap_s > MAX_GAP_S {
                return Err(DecodeError::DecodeError("a long stretch is missing"));
            } else if gap_s > TIME_TOLERANCE_S {
                self.gap_frames += (gap_s * f64::from(self.shape.rate_hz)).round() as u64;
            }
            return Ok(true);
        }
        damage.map_or(Ok(false), Err)
    }
}

impl Source for DecodedFile {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn is_unbounded(&self) -> bool {
        [codec::CODEC_ID_PCM_F32LE, codec::CODEC_ID_PCM_F32BE, codec::CODEC_ID_PCM_F64LE, codec::CODEC_ID_PCM_F64BE]
            .contains(&self.decoder.codec_params().codec)
    }

    fn next_block(&mut self) -> Result<Option<&[Vec<f32>]>> {
        self.silence.resize(self.shape.channels, Vec::new());
        if self.extent.lead_frames > 0 {
            self.shape.check_length(self.extent.lead_frames)?;
            let frames = self.extent.lead_frames.min(BLOCK_FRAMES as u64);
            self.extent.lead_frames -= frames;
            self.silence.iter_mut().for_each(|samples| samples.resize(frames as usize, 0.0));
            return Ok(Some(&self.silence));
        }
        if !self.block_waits && !self.decode_block()? {
            return Ok(None);
        }
        let silent_frames = self.gap_frames.min(BLOCK_FRAMES as u64);
        self.gap_frames -= silent_frames;
        self.damaged_frames += silent_frames;
        self.block_waits = silent_frames > 0;
        self.silence.iter_mut().for_each(|samples| samples.resize(silent_frames as usize, 0.0));
        let block = if self.block_waits { &self.silence } else { &self.block };
        self.frames += block[0].len() as u64;
        self.shape.check_length(self.frames)?;
        Ok(Some(block))
    }

    fn rewind(&mut self) -> Result<()> {
        *self = Self::open(&self.path)?;
        Ok(())
    }

    fn notes(&self) -> Vec<Note> {
        let (read_s, stated_s) =
            (self.shape.seconds(self.frames), self.stated_frames.map(|frames| self.shape.seconds(frames)));
        // Some writers of CAF count the last packet as a whole one.
        let is_caf = self.reader.format_info().format == FORMAT_ID_CAF;
        let last_packet = self.decoder.codec_params().max_frames_per_packet.filter(|_| is_caf).unwrap_or(0);
        let slack_s = TIME_TOLERANCE_S + self.shape.seconds(last_packet);
        let length = match (stated_s, &self.failure) {
            (_, Some(DecodeError::ResetRequired | DecodeError::Unsupported(_))) => Some(Note::Chained { read_s }),
            (Some(whole_s), _) if read_s < whole_s - slack_s => Some(Note::Truncated { read_s, stated_s }),
            (Some(stated_s), _) if read_s > stated_s + TIME_TOLERANCE_S && BlockReader::is(self.reader.as_ref()) => {
                Some(Note::LongerThanStated { read_s, stated_s })
            }
            (None, Some(_)) => Some(Note::Truncated { read_s, stated_s }),
            _ => None,
        };
        let damage =
            (self.damaged_frames > 0).then(|| Note::Damaged { duration_s: self.shape.seconds(self.damaged_frames) });
        [self.delay_unknown.then_some(Note::UnknownDelay), damage, length].into_iter().flatten().collect()
    }
}
