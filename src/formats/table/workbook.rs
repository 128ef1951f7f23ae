//! Excel workbooks, as the text of their first sheet that has any cells.

use std::io::Cursor;

use calamine::{DataRef, Reader, Xlsx};

use crate::{Error, Result, input};

pub(super) const MARKER: &[u8] = b"PK\x03\x04";
/// The workbooks of Excel 2003.
pub(super) const OLD_MARKER: &[u8] = b"\xd0\xcf\x11\xe0";
pub(super) const REMEDY: &str = "save it as .xlsx or CSV";

/// Cells are streamed, since a sheet's stated size may be all of its seventeen billion.
pub(super) fn text(bytes: &[u8]) -> Result<String> {
    let unreadable = |error| Error::invalid(format!("not a workbook that can be read ({error}); {REMEDY}"));
    let (mut workbook, mut rows) =
        (Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?, Vec::<(u32, Vec<String>)>::new());
    let mut size = 0;
    for name in workbook.sheet_names() {
        // A chart is a sheet without cells.
        let Ok(mut cells) = workbook.worksheet_cells_reader(&name) else { continue };
        while let Some(cell) = cells.next_cell().map_err(unreadable)? {
            let text = match cell.get_value() {
                DataRef::Empty => continue,
                other => calamine::Data::from(other.clone()).to_string(),
            };
            let (row, column) = cell.get_position();
            rows.extend(rows.last().is_none_or(|(last, _)| *last != row).then(|| (row, Vec::new())));
            let Some((_, own)) = rows.last_mut() else { continue };
            size += 24 * (column as u64 + 1).saturating_sub(own.len() as u64) + text.len() as u64;
            input::check_size(size / 4)?;
            own.resize(own.len().max(column as usize + 1), String::new());
            own[column as usize] = text;
        }
        if !rows.is_empty() {
            break;
        }
    }
    let width = rows.iter().map(|(_, cells)| cells.len()).max().unwrap_or(0);
    input::check_size((width * rows.len()) as u64)?;
    // Empty lines keep a message's line number that of the row.
    let (mut text, mut line) = (String::new(), 0);
    for (row, mut cells) in rows {
        cells.resize(width, String::new());
        let quoted = cells.iter().map(|cell| format!("\"{}\"", cell.replace('"', "\"\"").replace(['\n', '\r'], " ")));
        text += &"\n".repeat(row.saturating_sub(line).min(1 << 20) as usize);
        text += &quoted.collect::<Vec<_>>().join("\t");
        line = row;
    }
    Ok(text)
}
