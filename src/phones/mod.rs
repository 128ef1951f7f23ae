//! What phone labels mean.
//!
//! An `alphabet` spells a label in IPA. Each `segment` of that is described by its features, and the `table` says what
//! those ask of the tract.

mod alphabet;
mod reading;
mod segment;
mod table;

pub use alphabet::Alphabet;
pub(crate) use reading::Reading;
pub(crate) use table::Phone;
pub use table::PhoneTable;
