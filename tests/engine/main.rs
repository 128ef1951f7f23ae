//! The engine, from the acoustics up to the command line.

mod acoustics;
mod analysis;
mod batches;
mod codebooks;
mod commands;
#[path = "../common/mod.rs"]
mod common;
mod editing;
mod encoder;
mod extending;
mod gestures;
mod inversion;
mod layers;
mod learning;
mod listening;
mod mismatches;
mod mouth;
mod overwriting;
mod plots;
mod predictions;
mod properties;
mod resuming;
mod sounds;
mod study;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use artinv::Settings;
use artinv::audio::{RATE_HZ, Stream};
use artinv::formats::table::Table;
use artinv::{Codebook, Inverter, Trajectory, Utterance};

fn in_repository(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

fn example_path() -> PathBuf {
    in_repository("examples/arctic_a0007.wav")
}

static EXAMPLE: LazyLock<Vec<f32>> =
    LazyLock::new(|| Stream::open(&example_path(), None).unwrap().read_all().unwrap().0);

fn hear(samples: &[f32]) -> Utterance {
    Utterance::from_stream(Stream::from_samples(samples.to_vec(), 1, RATE_HZ, None).unwrap(), &Default::default())
        .unwrap()
}

fn with_cues(cues: &str) -> Settings {
    Settings { cues: cues.parse().unwrap(), ..Settings::default() }
}

fn invert(utterance: &Utterance) -> Trajectory {
    Inverter::new(Codebook::built_in(), &Settings::default()).invert(utterance).unwrap()
}

fn median(values: impl IntoIterator<Item = f32>) -> f32 {
    let mut values: Vec<f32> = values.into_iter().collect();
    values.sort_by(f32::total_cmp);
    values[values.len() / 2]
}

fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let [a, b] = [a, b].map(nalgebra::DVector::from_column_slice).map(|values| values.add_scalar(-values.mean()));
    a.normalize().dot(&b.normalize())
}

/// A table with one column's cells changed.
fn edited(csv: &[u8], column: &str, change: impl Fn(f64) -> f64) -> String {
    let mut rows: Vec<Vec<String>> =
        str::from_utf8(csv).unwrap().lines().map(|line| line.split(',').map(String::from).collect()).collect();
    let at = rows[0].iter().position(|name| name == column).unwrap();
    rows[1..].iter_mut().for_each(|row| row[at] = change(row[at].parse().unwrap()).to_string());
    rows.iter().map(|row| row.join(",") + "\n").collect()
}

/// The RMS difference of two trajectories' sensors, with `b` running `delay` frames late.
fn sensor_difference_mm(a: &Trajectory, b: &Trajectory, delay: usize) -> f32 {
    let frames = a.frame_count().min(b.frame_count() - delay);
    let pairs = (0..frames).flat_map(|frame| a.sensors_mm(frame).into_iter().zip(b.sensors_mm(frame + delay)));
    (pairs.map(|(a, b)| (a - b).powi(2)).sum::<f32>() / (12 * frames) as f32).sqrt()
}

/// A scratch folder in which to run the command.
struct Desk(tempfile::TempDir);

struct Ran {
    status: i32,
    out: Vec<u8>,
    said: String,
}

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.put("speech.wav", std::fs::read(example_path()).unwrap());
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    fn put_sound(&self, name: &str, samples: &[f32]) {
        self.put(name, artinv::audio::wav_bytes(samples, RATE_HZ).unwrap());
    }

    /// One interval that lasts as long as the example.
    fn put_label(&self, name: &str, phone: &str) {
        let head = "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n0 4 <exists> 1";
        self.put(name, format!("{head}\n\"IntervalTier\" \"phones\" 0 4 1 0 4 \"{phone}\"\n"));
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn run(&self, line: &str) -> Ran {
        self.run_with(line, &[])
    }

    fn run_with(&self, line: &str, variables: &[(&str, &str)]) -> Ran {
        let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_artinv"));
        command.envs(variables.iter().copied());
        let done = command.current_dir(self.0.path()).args(line.split(' ')).output().unwrap();
        Ran { status: done.status.code().unwrap(), out: done.stdout, said: String::from_utf8(done.stderr).unwrap() }
    }

    #[track_caller]
    fn ok(&self, line: &str) -> Vec<u8> {
        let ran = self.run(line);
        assert_eq!(ran.status, 0, "{line}: {}", ran.said);
        ran.out
    }

    #[track_caller]
    fn table(&self, line: &str) -> Table {
        Table::parse(&self.ok(line)).unwrap()
    }

    /// Checks for exit status 1, and one line that has all these parts.
    #[track_caller]
    fn refuses(&self, line: &str, parts: &[&str]) {
        let Ran { status, out, said } = self.run(line);
        assert!(status == 1 && out.is_empty() && said.lines().count() == 1, "{line}: {status}, {said}");
        assert!(parts.iter().all(|part| said.contains(part)), "{line}: {said}");
    }
}
