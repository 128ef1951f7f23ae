//! Models built from contours.

mod areas;
mod bad_input;
mod commands;
#[path = "../common/mod.rs"]
mod common;
mod drawing;
mod real_speakers;
mod recovery;
mod robustness;
mod splines;
