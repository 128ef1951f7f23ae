//! Several speakers' or files' tables as one.

use std::ops::Range;

use super::{Columns, Sheet, within};

/// Sheets that have the same columns, with their rows in the order of a key such as the time.
pub(crate) struct Together<'a> {
    /// Each sheet, with the place of each of its rows in the whole.
    parts: Vec<(Box<dyn Sheet + 'a>, Vec<u32>)>,
    /// The sheet of each row.
    order: Vec<u32>,
}

impl<'a> Together<'a> {
    /// Each sheet comes with its rows' keys, which never fall. There is at least one sheet.
    pub fn boxed(mut sheets: Vec<(Box<dyn Sheet + 'a>, Vec<f64>)>) -> Box<dyn Sheet + 'a> {
        if sheets.len() == 1 {
            return sheets.remove(0).0;
        }
        let rows = (0..).zip(&sheets).flat_map(|(part, (_, keys))| keys.iter().map(move |key| (*key, part)));
        let mut rows: Vec<(f64, u32)> = rows.collect();
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut parts: Vec<_> = sheets.into_iter().map(|(sheet, _)| (sheet, Vec::new())).collect();
        (0..).zip(&rows).for_each(|(place, (_, part))| parts[*part as usize].1.push(place));
        Box::new(Self { parts, order: rows.into_iter().map(|(_, part)| part).collect() })
    }
}

impl Sheet for Together<'_> {
    fn row_count(&self) -> usize {
        self.order.len()
    }

    fn block(&self, rows: Range<usize>) -> Columns {
        let rows = within(rows, self.row_count());
        let block = |(index, (sheet, places)): (usize, &(Box<dyn Sheet + '_>, Vec<u32>))| {
            let [start, end] =
                [rows.start, rows.end].map(|row| places.partition_point(|place| (*place as usize) < row));
            // The first gives the columns of a block without rows.
            if start < end || index == 0 { sheet.block(start..end) } else { Columns::default() }
        };
        let blocks: Vec<Columns> = self.parts.iter().enumerate().map(block).collect();
        Columns::interleaved(&blocks, self.order[rows].iter().map(|part| *part as usize))
    }
}

/// A sheet whose every block goes through a function.
pub(crate) struct Changed<'a, F>(pub Box<dyn Sheet + 'a>, pub F);

impl<F: Fn(Columns) -> Columns + Sync> Sheet for Changed<'_, F> {
    fn row_count(&self) -> usize {
        self.0.row_count()
    }

    fn block(&self, rows: Range<usize>) -> Columns {
        self.1(self.0.block(rows))
    }
}
