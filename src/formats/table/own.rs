//! artinv's own tables, which can be larger than any other may be.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::{MAX_CELLS, Table};
use crate::error::{Error, Result, ensure};

/// The columns that follow from the others, and that no command reads.
static DERIVED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = "(?-u)^(fit_f|b[1-4]_hz|area_|length_|tongue_[0-9]|wall_)|_(sd|sd_mm|sd_hz|mm_s|z)$";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Whether a file has the header of one of `invert`'s or `formants`'s tables, and may be past the limits of others.
pub(super) fn is_large(path: &Path) -> bool {
    let mut header = String::new();
    // A cell takes at least its comma and, all told, one sign more.
    path.metadata().is_ok_and(|file| file.is_file() && file.len() > 2 * MAX_CELLS as u64)
        && File::open(path).is_ok_and(|file| BufReader::new(file.take(1 << 16)).read_line(&mut header).is_ok())
        && header.contains("voiced,f0_hz,level_db,f1_hz,f2_hz,f3_hz,f4_hz,b1_hz")
}

/// Streams the file, and keeps the columns that are not derived.
pub(super) fn read(path: &Path) -> Result<Table> {
    let mut rows = csv::Reader::from_reader(File::open(path)?);
    let header = rows.headers().map_err(Error::invalid)?.clone();
    let kept: Vec<usize> = (0..header.len()).filter(|column| !DERIVED.is_match(&header[*column])).collect();
    let mut table = Table::with_names(kept.iter().map(|column| header[*column].to_lowercase()).collect(), b',');
    let mut row = csv::StringRecord::new();
    while rows.read_record(&mut row).map_err(Error::invalid)? {
        ensure!(
            table.cell_text.len() + row.as_slice().len() < u32::MAX as usize,
            "its cells pass the limit of 4 GB; split the table"
        );
        table.push_cells(
            kept.iter().map(|column| &row[*column]),
            row.position().map_or(0, |position| position.line() as u32),
        );
    }
    Ok(table)
}
