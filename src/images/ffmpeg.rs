//! Video, through the programs ffmpeg and ffprobe.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, ErrorKind, Read, Seek};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use image::codecs::pnm::PnmDecoder;
use image::{DynamicImage, ImageDecoder};

use super::film::{limits, unreadable};
use crate::error::{Error, Result, ensure};

/// A program that reads this file, and follows no address within it.
fn reading(program: &str, video: &Path) -> Command {
    let (mut command, mut name) = (Command::new(program), OsString::from("file:"));
    name.push(video);
    command.args(["-v", "error", "-protocol_whitelist", "file", "-i"]).arg(name).stdin(Stdio::null());
    command
}

fn missing(error: std::io::Error) -> Error {
    match error.kind() {
        ErrorKind::NotFound => Error::invalid(
            "a video is read by ffmpeg, which is not installed; install version 5.1 or later from ffmpeg.org, or give a folder of images",
        ),
        _ => error.into(),
    }
}

/// Every stored frame, in grey, with none dropped or repeated.
pub struct Frames {
    ffmpeg: Child,
    pipe: BufReader<ChildStdout>,
    /// A file, since a full pipe would stop the program.
    complaints: std::fs::File,
}

impl Frames {
    pub fn new(video: &Path) -> Result<Self> {
        let (mut command, complaints) = (reading("ffmpeg", video), tempfile::tempfile()?);
        command.args("-map 0:v:0 -fps_mode passthrough -pix_fmt gray -c:v pgm -f image2pipe -".split(' '));
        let mut ffmpeg = command.stdout(Stdio::piped()).stderr(complaints.try_clone()?).spawn().map_err(missing)?;
        Ok(Self {
            pipe: BufReader::with_capacity(1 << 16, ffmpeg.stdout.take().expect("it is piped")),
            ffmpeg,
            complaints,
        })
    }

    fn read(&mut self) -> Result<Option<DynamicImage>> {
        if self.pipe.fill_buf()?.is_empty() {
            let (status, mut said) = (self.ffmpeg.wait()?, Vec::new());
            self.complaints.rewind().and_then(|()| (&self.complaints).take(300).read_to_end(&mut said))?;
            // A damaged frame that was skipped would give all later ones the wrong number.
            let said = String::from_utf8_lossy(&said);
            let first = said.lines().next().unwrap_or_default();
            ensure!(
                status.success() && said.is_empty(),
                "not a whole video (ffmpeg says: {first}); copy it again, or give a folder of its images"
            );
            return Ok(None);
        }
        let mut decoder = PnmDecoder::new(&mut self.pipe).map_err(unreadable)?;
        decoder.set_limits(limits()).and_then(|()| DynamicImage::from_decoder(decoder)).map(Some).map_err(unreadable)
    }
}

impl Iterator for Frames {
    type Item = Result<DynamicImage>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

impl Drop for Frames {
    fn drop(&mut self) {
        let _ = (self.ffmpeg.kill(), self.ffmpeg.wait());
    }
}

/// The lines that ffprobe prints of a video's first stream of a kind, `v` or `a`.
fn probe(video: &Path, kind: &str, entries: &str) -> Result<String> {
    let mut command = reading("ffprobe", video);
    command.args(["-select_streams", &format!("{kind}:0"), "-show_entries", entries, "-of", "csv=p=0"]);
    Ok(String::from_utf8_lossy(&command.output().map_err(missing)?.stdout).into())
}

/// When each frame is first shown, from the start of the video's sound. None if it has no sound.
pub fn frame_times_s(video: &Path) -> Result<Option<Vec<f64>>> {
    let sound = probe(video, "a", "stream=start_time")?;
    let Some(start) = sound.lines().next() else { return Ok(None) };
    let time_s = |line: &str| line.split(',').find_map(|cell| cell.parse::<f64>().ok());
    // A packet that is flagged D is discarded.
    let packets = probe(video, "v", "packet=pts_time,dts_time,flags")?;
    let shown = packets.lines().filter(|line| !line.contains('D')).filter_map(time_s);
    let mut times_s: Vec<f64> = shown.map(|shown_s| shown_s - time_s(start).unwrap_or(0.0)).collect();
    times_s.sort_by(f64::total_cmp);
    Ok(Some(times_s))
}

/// A video's sound as a WAV file of floats, with every channel.
pub fn write_sound(video: &Path, wav: &Path) -> Result<()> {
    let done = reading("ffmpeg", video)
        .args("-map 0:a:0 -c:a pcm_f32le -f wav".split(' '))
        .arg(wav)
        .output()
        .map_err(missing)?;
    ensure!(done.status.success(), "ffmpeg cannot read its sound");
    Ok(())
}
