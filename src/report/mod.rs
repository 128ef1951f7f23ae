//! An inversion as one self-contained HTML page.
//!
//! Everything that the page shows is computed here: the `head` and its `anatomy`, the `spectrogram` and the timeline's
//! `curves`, each `packed` as a value for every frame. The scripts in `page/` only draw and play them.

mod anatomy;
mod curves;
pub(crate) mod geometry;
pub(crate) mod head;
mod packed;
mod spectrogram;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::audio::{RATE_HZ, Stream, wav_bytes};
use crate::error::{Result, ensure};
use crate::formats::textgrid::Interval;
use crate::statistics::quantile;
use crate::synth::Score;
use crate::{Trajectory, Utterance};
use head::Head;
use packed::Packed;

/// The longest speech that a page holds. A minute takes about 7 MB.
const MAX_DURATION_MIN: usize = 15;
/// Frames whose geometry is computed at once.
const BLOCK_FRAMES: usize = 256;
/// As in the style sheet.
pub(crate) const ESTIMATE_COLOUR: &str = "#1763b8";
const SCRIPTS: [&str; 5] = [
    include_str!("page/data.js"),
    include_str!("page/head.js"),
    include_str!("page/plots.js"),
    include_str!("page/player.js"),
    include_str!("page/main.js"),
];

/// The element that holds a page's data. Without a "<", no text of the user's can end it.
pub(crate) fn data_element(data: &Value) -> String {
    format!("<script type=\"application/json\" id=\"data\">{}</script>\n", data.to_string().replace('<', "\\u003c"))
}

/// What a page shows.
///
/// ```
/// use artinv::{Codebook, Inverter, Utterance, report::Report};
///
/// let utterance = Utterance::read("examples/arctic_a0007.wav".as_ref(), &Default::default())?;
/// let trajectory = &Inverter::new(Codebook::built_in(), &Default::default()).invert(&utterance)?;
/// let report = Report { title: "a0007", utterance: &utterance, trajectory, audio: None, summary: None, calibrated: false };
/// assert!(report.html()?.starts_with("<!doctype html>"));
/// # Ok::<(), artinv::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Report<'a> {
    /// The page's heading.
    pub title: &'a str,
    /// The speech, with any labels and measured sensors.
    pub utterance: &'a Utterance,
    /// Its inversion.
    pub trajectory: &'a Trajectory,
    /// The recording, mono at [`RATE_HZ`] from time zero.
    pub audio: Option<&'a [f32]>,
    /// Plain text, such as a table of scores. Its first line is shown at the top, and opens the rest.
    pub summary: Option<&'a str>,
    /// Whether the codebook is calibrated, so that measured sensors are in the model's coordinates. Otherwise each
    /// is moved so that its mean is the model's.
    pub calibrated: bool,
}

fn check_duration(duration_s: f64) -> Result<()> {
    ensure!(
        duration_s <= 60.0 * MAX_DURATION_MIN as f64,
        "longer than the {MAX_DURATION_MIN} minutes that a report holds; cut out the part to look at"
    );
    Ok(())
}

/// Refuses what no page can show, so that it need not be inverted first.
pub(crate) fn check_fits(utterance: &Utterance) -> Result<()> {
    utterance.check()?;
    check_duration(utterance.tracks.frames.len().saturating_sub(1) as f64 * utterance.tracks.step_s)
}

/// A recording for [`Report::audio`]. Reading stops with an error once it passes the 15 minutes that a page holds.
pub fn read_audio(mut stream: Stream) -> Result<Vec<f32>> {
    let mut samples = Vec::new();
    while stream.read(&mut samples)? > 0 {
        check_duration(samples.len() as f64 / f64::from(RATE_HZ))?;
    }
    Ok(samples)
}

impl Report<'_> {
    /// The page.
    pub fn html(&self) -> Result<String> {
        check_fits(self.utterance)?;
        check_duration(self.audio.map_or(0, <[f32]>::len) as f64 / f64::from(RATE_HZ))?;
        let score = Score::of(self.utterance, self.trajectory)?;
        let (resynthesis, data) = rayon::join(|| score.render(&self.trajectory.speaker.tract), || self.data());
        let resynthesis = resynthesis?;

        let mut page = include_str!("page/page.html").replace("/* style */", include_str!("page/style.css"));
        page += &data_element(&data);
        for (name, samples) in [("recording", self.audio), ("resynthesis", Some(&resynthesis[..]))] {
            let Some(samples) = samples else { continue };
            page.extend(["<script type=\"application/octet-stream\" id=\"", name, "-wav\">"]);
            BASE64_STANDARD.encode_string(wav_bytes(&audible(samples), RATE_HZ)?, &mut page);
            page.push_str("</script>\n");
        }
        page.push_str("<script type=\"module\">\n");
        page.extend(SCRIPTS);
        page.push_str("</script>\n</body>\n</html>\n");
        Ok(page)
    }

    fn data(&self) -> Value {
        let (tracks, speaker) = (&self.utterance.tracks, &self.trajectory.speaker);
        let tier = |intervals: &[Interval]| -> Vec<Value> {
            intervals.iter().map(|interval| json!([interval.start_s, interval.end_s, interval.text])).collect()
        };
        let labels = self.utterance.labels.as_ref();
        let notes: Vec<String> =
            self.utterance.notes().iter().chain(self.trajectory.notes()).map(ToString::to_string).collect();
        json!({
            "title": self.title,
            "summary": self.summary,
            "notes": notes,
            "cues": self.trajectory.cues,
            "version": env!("CARGO_PKG_VERSION"),
            "model": {"name": speaker.tract.model().name, "credit": speaker.tract.model().credit, "size": speaker.anatomy},
            "calibrated": self.calibrated,
            "start_s": tracks.start_s,
            "step_s": tracks.step_s,
            "frames": tracks.frames.len(),
            "phones": labels.map_or_else(Vec::new, |labels| tier(&labels.phones)),
            "words": labels.map_or_else(Vec::new, |labels| tier(&labels.words)),
            "spectrogram": self.audio.map(spectrogram::of),
            "head": self.head(),
            "tube": self.tube(),
            "curves": curves::of(self),
        })
    }

    /// The shapes a block at a time, each block with its first frame.
    fn blocks(&self) -> impl Iterator<Item = (usize, &[f32])> {
        let count = self.trajectory.speaker.tract.parameter_count();
        (0..).step_by(BLOCK_FRAMES).zip(self.trajectory.shapes().chunks(BLOCK_FRAMES * count))
    }

    fn head(&self) -> Value {
        let tract = &self.trajectory.speaker.tract;
        let (head, mut points) = (Head::new(tract), Packed::new(0.1));
        for (first, shapes) in self.blocks() {
            for (frame, contours) in (first..).zip(tract.contours(shapes)) {
                points.push(
                    head.points_mm(self.trajectory.shape(frame), &contours, self.trajectory.sd(frame)).into_flattened(),
                );
            }
        }
        json!({"drawing": head.drawing, "points_mm": points})
    }

    fn tube(&self) -> Value {
        let (mut area_cm2, mut length_cm) = (Packed::new(0.01), Packed::new(0.005));
        let (mut widest_cm2, mut longest_cm) = (Vec::new(), 0.0f32);
        for tube in self.blocks().flat_map(|(_, shapes)| self.trajectory.speaker.tract.area_functions(shapes)) {
            widest_cm2.push(tube.area_cm2.iter().copied().fold(0.0, f32::max));
            longest_cm = longest_cm.max(tube.total_length_cm());
            area_cm2.push(tube.area_cm2);
            length_cm.push(tube.length_cm);
        }
        let widest_cm2 = quantile(widest_cm2, 0.99);
        json!({"area_cm2": area_cm2, "length_cm": length_cm, "widest_cm2": widest_cm2, "longest_cm": longest_cm})
    }
}

/// A sound at a comfortable level, whatever the gain that it was recorded with.
fn audible(samples: &[f32]) -> Vec<f32> {
    let peak = samples.iter().fold(1e-6, |peak: f32, sample| peak.max(sample.abs()));
    samples.iter().map(|sample| sample * 0.8 / peak).collect()
}
