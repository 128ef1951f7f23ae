//! Inversion accuracy against measured, or known, articulation, and against phone labels.
//!
//! Each recording becomes a [`Comparison`] of estimate and truth, and an [`Evaluation`] sums those up: first
//! over each speaker's recordings, then over speakers, so that a talkative speaker counts no more than another.

mod closures;
mod comparison;
mod gestures;
mod summary;
mod synthetic;
mod text;

pub use crate::corpus::Recording;
pub use closures::{Closures, Stops};
pub use comparison::Comparison;
pub use gestures::GestureFigures;
pub use summary::{Evaluation, Figures};
pub use synthetic::synthetic_speaker;
