//! The report, the synthesiser and films.

mod browser;
#[path = "../common/mod.rs"]
mod common;
mod report;
mod synth;
mod tracking;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use assert_cmd::assert::Assert;

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name)
}

/// Runs the program in a folder.
fn artinv(folder: &Path, arguments: &[&dyn AsRef<OsStr>]) -> Assert {
    assert_cmd::Command::new(env!("CARGO_BIN_EXE_artinv")).current_dir(folder).args(arguments).assert()
}

/// Checks that a command failed with one line that has all these parts.
#[track_caller]
fn assert_fails(outcome: Assert, parts: &[&str]) {
    let message = String::from_utf8_lossy(&outcome.code(1).get_output().stderr).into_owned();
    assert!(parts.iter().all(|part| message.contains(part)) && message.lines().count() == 1, "{message}");
}
