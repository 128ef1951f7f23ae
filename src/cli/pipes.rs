//! `-` for standard input and output.

use std::ffi::OsString;
use std::io::Read;
use std::path::Path;

use tempfile::TempDir;

use crate::{InFile, Result};

/// The name under which the input is kept. A recording is read more than once, so it must be a file.
const NAME: &str = "standard input";

/// A command line without `-`, and the folder that holds the standard input for as long as it is needed.
pub fn resolve(arguments: impl IntoIterator<Item = OsString>) -> Result<(Vec<OsString>, Option<TempDir>)> {
    let (mut resolved, mut folder) = (Vec::<OsString>::new(), None);
    for argument in arguments {
        let follows = |flags: &[&str]| resolved.last().is_some_and(|last| flags.iter().any(|flag| last == flag));
        if argument == "-" && follows(&["-o", "--output"]) {
            resolved.pop();
        } else if argument == "-" && folder.is_none() && !follows(&["--tier", "--speaker"]) {
            let kept = folder.insert(tempfile::tempdir()?);
            resolved.push(keep(kept.path()).in_file(NAME.as_ref())?);
        } else if !["-o-", "--output=-"].iter().any(|joined| argument == *joined) {
            resolved.push(argument);
        }
    }
    Ok((resolved, folder))
}

/// Copies the standard input into a folder, under an ending that says whether it is sound.
fn keep(folder: &Path) -> std::io::Result<OsString> {
    let (mut input, mut start) = (std::io::stdin().lock(), Vec::new());
    input.by_ref().take(4_096).read_to_end(&mut start)?;
    let is_sound = infer::is_audio(&start)
        || infer::is_video(&start)
        || ["RF64", "RIFX", "NIST_1A", "caff"].iter().any(|marker| start.starts_with(marker.as_bytes()));
    // A byte-order mark of UTF-16 looks like the start of an MP3 frame.
    let is_text = start.starts_with(b"\xff\xfe");
    let path = folder.join(NAME).with_extension(if is_sound && !is_text { "wav" } else { "csv" });
    std::io::copy(&mut start.as_slice().chain(input), &mut std::fs::File::create(&path)?)?;
    Ok(path.into())
}

/// A message with the kept file's path as the user knows it.
pub fn as_typed(message: String) -> String {
    if !message.contains(NAME) {
        return message;
    }
    let pattern = regex::Regex::new(&format!(r"[^\s'`]*[/\\]{NAME}\.(wav|csv)")).expect("the pattern is valid");
    pattern.replace_all(&message, NAME).into()
}
