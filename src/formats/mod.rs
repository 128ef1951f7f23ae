//! Tables, labels and articulograph files.

pub(crate) mod columns;
pub(crate) mod praat;
pub mod predictions;
pub mod sensors;
pub(crate) mod shapes;
pub mod table;
pub mod textgrid;
