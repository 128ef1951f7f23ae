//! The samples that an encoder adds before and after a recording, which symphonia leaves in, and the wait before a
//! film's sound starts, which it leaves out.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use symphonia::core::formats::FormatReader;

/// Far more boxes than one level of an MP4 file's index holds.
const MAX_BOXES: usize = 1000;

/// The part of the decoded frames that is the recording.
#[derive(Debug, Clone, Copy, Default)]
pub struct Extent {
    pub skipped_frames: u64,
    pub frames: Option<u64>,
    /// How long the picture runs before it.
    pub lead_frames: u64,
}

/// From Apple's `iTunSMPB` tag: hexadecimal words, of which the second is the priming and the fourth the length.
pub fn from_tag(reader: &mut dyn FormatReader) -> Option<Extent> {
    let mut metadata = reader.metadata();
    let tag = metadata.skip_to_latest()?.media.tags.iter().find(|tag| tag.raw.key.ends_with("iTunSMPB"))?;
    let text = tag.raw.value.to_string();
    let word = |index| u64::from_str_radix(text.split_whitespace().nth(index)?, 16).ok();
    Some(Extent { skipped_frames: word(1)?, frames: word(3).filter(|&frames| frames > 0), lead_frames: 0 })
}

/// From the edit list of an MP4 file's first sound track (ISO/IEC 14496-12, 8.6.6).
pub fn from_edit_list(path: &Path, rate_hz: u32) -> Option<Extent> {
    let file = Mp4(File::open(path).ok()?);
    let movie = file.find(&(0..file.0.metadata().ok()?.len()), &[b"moov"])?;
    let is_sound = |track: &Range<u64>| {
        let handler = file.find(track, &[b"mdia", b"hdlr"]).and_then(|handler| file.number(handler.start + 8, 4));
        handler == Some(u32::from_be_bytes(*b"soun").into())
    };
    let track = file.boxes(&movie, b"trak").find(is_sound)?;
    let movie_hz = file.time_scale_hz(file.find(&movie, &[b"mvhd"])?.start)?;
    let media_hz = file.time_scale_hz(file.find(&track, &[b"mdia", b"mdhd"])?.start)?;
    let frames = |ticks: u64, scale_hz: f64| (ticks as f64 * f64::from(rate_hz) / scale_hz).round() as u64;

    let list = file.find(&track, &[b"edts", b"elst"])?.start;
    let size = file.time_bytes(list)?;
    let edits = (0..file.number(list + 4, 4)?.min(MAX_BOXES as u64)).map_while(|edit| {
        let start = list + 8 + edit * (2 * size + 4);
        Some((file.number(start, size)?, file.number(start + size, size)?))
    });
    // A negative start marks a pause before the track.
    let is_pause = |(_, start): &(u64, u64)| start >> (8 * size - 1) != 0;
    let lead_frames =
        frames(edits.clone().take_while(is_pause).fold(0, |sum, (duration, _)| duration.saturating_add(sum)), movie_hz);
    let mut edits = edits.filter(|edit| !is_pause(edit));
    let (duration, start) = edits.next()?;
    let is_whole = duration > 0 && edits.next().is_none();
    Some(Extent {
        lead_frames,
        skipped_frames: frames(start, media_hz),
        frames: is_whole.then(|| frames(duration, movie_hz)),
    })
}

struct Mp4(File);

impl Mp4 {
    fn number(&self, position: u64, bytes: u64) -> Option<u64> {
        let (mut file, mut number) = (&self.0, [0; 8]);
        file.seek(SeekFrom::Start(position)).ok()?;
        file.read_exact(&mut number[8 - bytes as usize..]).ok()?;
        Some(u64::from_be_bytes(number))
    }

    /// The contents of each box of one kind directly inside `parent`.
    fn boxes(&self, parent: &Range<u64>, kind: &[u8; 4]) -> impl Iterator<Item = Range<u64>> {
        let Range { start: mut position, end } = *parent;
        let all = std::iter::from_fn(move || {
            let start = Some(position).filter(|&start| start < end)?;
            let (header_bytes, bytes) = match self.number(start, 4)? {
                0 => (8, end - start),
                1 => (16, self.number(start + 8, 8)?),
                bytes => (8, bytes),
            };
            position = start.checked_add(bytes)?;
            Some((self.number(start + 4, 4)?, start + header_bytes..position))
        });
        let kind = u64::from(u32::from_be_bytes(*kind));
        all.take(MAX_BOXES).filter_map(move |(found, contents)| (found == kind).then_some(contents))
    }

    fn find(&self, parent: &Range<u64>, path: &[&[u8; 4]]) -> Option<Range<u64>> {
        path.iter().try_fold(parent.clone(), |parent, kind| self.boxes(&parent, kind).next())
    }

    /// The size of the times in a box, which its version sets.
    fn time_bytes(&self, contents: u64) -> Option<u64> {
        Some(if self.number(contents, 1)? == 1 { 8 } else { 4 })
    }

    fn time_scale_hz(&self, header: u64) -> Option<f64> {
        self.number(header + 4 + 2 * self.time_bytes(header)?, 4).filter(|&hz| hz > 0).map(|hz| hz as f64)
    }
}
