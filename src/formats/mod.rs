//! Tables, labels and articulograph files.

pub(crate) mod columns;
pub(crate) mod edits;
pub(crate) mod praat;
pub mod predictions;
pub mod sensors;
pub(crate) mod shapes;
pub(crate) mod svg;
pub mod table;
pub mod textgrid;
