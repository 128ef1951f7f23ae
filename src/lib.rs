//! Acoustic-to-articulatory inversion: from recorded speech to the movement of the jaw, tongue, lips and larynx.
//!
//! An [`Engine`] does what the commands do. It owns its codebook and [`Options`], takes files, samples or tables, and
//! gives tables with [notes](Note).
//!
//! ```
//! use artinv::{Engine, Input, Options};
//!
//! let engine = Engine::new(None, Options { velocities: true, ..Options::default() })?;
//! let table = engine.invert(&Input::file("examples/arctic_a0007.wav"))?.columns();
//! assert!(table.numbers("tt_speed_mm_s").is_some_and(|speeds| speeds.len() == 401));
//! # Ok::<(), artinv::Error>(())
//! ```
//!
//! Its steps can be taken one at a time, and joined by [cues of your own](cues).
//! An [`Utterance`] is analysed speech. An [`Inverter`] turns it into a [`Trajectory`] of a [`Model`]'s
//! parameters, starting from the shapes in a [`Codebook`].
//!
//! ```
//! use artinv::export::{Sheet, SpeechSheet};
//! use artinv::{Codebook, Inverter, Utterance};
//!
//! let utterance = Utterance::read("examples/arctic_a0007.wav".as_ref(), &Default::default())?;
//! let trajectory = Inverter::new(Codebook::built_in(), &Default::default()).invert(&utterance)?;
//! let [tip_x_mm, ..] = trajectory.sensors_mm(100);
//! assert!(tip_x_mm < 0.0, "at one second, the tongue tip is behind the teeth");
//!
//! // The command line's table, by column name or as CSV.
//! let sheet = SpeechSheet::new(&utterance, Some(&trajectory));
//! assert_eq!(sheet.columns().numbers("time_s").map(|times| times[100]), Some(1.0));
//! sheet.write_csv(&mut std::io::sink())?;
//! # Ok::<(), artinv::Error>(())
//! ```
//!
//! A speaker's own codebook, from samples in memory:
//!
//! ```
//! use artinv::audio::Stream;
//! use artinv::learn::SpeakerRecipe;
//! use artinv::{Codebook, Model, Utterance};
//!
//! # let (samples, _) = Stream::open("examples/arctic_a0007.wav".as_ref(), None)?.read_all()?;
//! let speech = Utterance::from_stream(Stream::from_samples(samples, 1, 16_000, None)?, &Default::default())?;
//! let recipe = SpeakerRecipe { name: "awb".into(), size: 4_096, seed: 1, calibrate: false, palate_mm: None };
//! let bytes = recipe.build(&Model::built_in(), &[speech])?.to_bytes();
//! assert!(Codebook::from_bytes(&bytes)?.profile.is_some_and(|profile| profile.coverage_percent > 50.0));
//! # Ok::<(), artinv::Error>(())
//! ```
//!
//! Work spreads over the current [rayon](https://docs.rs/rayon) pool, and no result depends on its size.

pub mod acoustics;
mod analysis;
pub mod audio;
#[cfg(feature = "cli")]
pub mod cli;
mod codebook;
mod companions;
mod corpus;
pub mod cues;
mod encoder;
mod engine;
mod error;
pub mod eval;
pub mod export;
mod flaws;
pub mod formats;
pub mod gestures;
pub mod images;
mod input;
mod invert;
pub mod learn;
pub mod model;
pub mod model_builder;
mod network;
mod notes;
pub mod output;
mod phones;
pub mod plot;
mod predictor;
pub mod report;
mod simd;
mod solver;
mod spans;
mod speaker;
mod statistics;
pub mod synth;
mod tensor;
pub mod threads;
mod trellis;
mod tuning;
mod utterance;

pub use analysis::{Frame, Settings as AnalysisSettings, Tracks};
pub use codebook::Codebook;
pub use encoder::Encoder;
pub use engine::{Engine, Input, Job, Options, Results, SpeakerBy, StudyEvent};
use error::InFile;
pub use error::{Error, Naming, Result, Setting};
pub use flaws::Flaw;
pub use invert::{Family, Inverter, Settings, Trajectory};
pub use model::Model;
pub use notes::Note;
pub use speaker::{Profile, Speaker, VoiceSample};
pub use utterance::{ReadOptions, Speech, Tokens, Utterance};
