//! Whole input files, within a size limit, and their text.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

use crate::error::ensure;
use crate::{Error, InFile, Result};

/// The largest table, TextGrid or sensor file. An hour of the widest ordinary output takes about 160 MB.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

/// Refuses a size past the limit.
pub fn check_size(bytes: u64) -> Result<()> {
    ensure!(bytes <= MAX_FILE_BYTES, "larger than the limit of {} MB; split it into parts", MAX_FILE_BYTES >> 20);
    Ok(())
}

/// Opens a file, unless it is past the size limit.
pub fn open(path: &Path) -> Result<File> {
    let file = File::open(path)?;
    check_size(file.metadata()?.len())?;
    Ok(file)
}

/// Parses a file that holds `what`, unless it has more than `max_bytes`. An error names the file.
pub fn parse_file<T>(path: &Path, what: &str, max_bytes: u64, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let read = || {
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        let check = |size: u64| {
            ensure!(size <= max_bytes, "too large for {what}, whose limit is {} MB", max_bytes >> 20);
            Ok(())
        };
        check(file.metadata()?.len())?;
        // A pipe has no size until it is read.
        check(file.take(max_bytes + 1).read_to_end(&mut bytes)? as u64)?;
        parse(&bytes)
    };
    read().in_file(path)
}

/// All the bytes of a file, or of a stream, within the size limit.
pub fn bytes(source: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // Stopping just short of a power of two keeps the buffer from doubling once more.
    source.take(MAX_FILE_BYTES - 1).read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64 + 2)?;
    Ok(bytes)
}

/// Decodes what a byte-order mark announces, or else the encoding that the bytes look like.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // The detector is slow, and UTF-8 proves itself.
    detector.feed(if str::from_utf8(bytes).is_ok() { &[] } else { bytes }, true);
    detector.guess(None, Utf8Detection::Allow).decode(bytes).0
}

/// A user's text, cut and escaped to fit in a one-line message.
pub fn excerpt(text: &str) -> String {
    const MAX_CHARACTERS: usize = 40;
    let mut shown: String = text.chars().take(MAX_CHARACTERS).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().nth(MAX_CHARACTERS).is_some() {
        shown.push('…');
    }
    shown
}

/// The first of some names, for a message.
pub fn listing<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const MAX_NAMES: usize = 24;
    let mut names = names.into_iter();
    let mut shown: Vec<String> = names.by_ref().take(MAX_NAMES).map(|name| format!("'{}'", excerpt(name))).collect();
    shown.extend(names.next().map(|_| "…".to_owned()));
    shown.join(", ")
}

/// Takes fields from the front of a binary file.
pub struct Fields<'a> {
    /// What has not been taken yet.
    pub rest: &'a [u8],
    pub big_endian: bool,
}

impl<'a> Fields<'a> {
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..count).ok_or_else(|| Error::invalid("the file is cut short or damaged; copy it again"))
    }

    /// An unsigned integer of up to eight bytes.
    pub fn unsigned(&mut self, bytes: usize) -> Result<u64> {
        Ok(unsigned(self.take(bytes)?, self.big_endian))
    }
}

/// An unsigned integer of up to eight bytes.
pub fn unsigned(bytes: &[u8], big_endian: bool) -> u64 {
    let append = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
    if big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) }
}

/// A floating-point number of four or eight bytes.
pub fn float(bytes: &[u8], big_endian: bool) -> f64 {
    let bits = unsigned(bytes, big_endian);
    if bytes.len() == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}
