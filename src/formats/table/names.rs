//! Finding a column by a name that may be written a little otherwise.

use super::Table;
use super::number::Cell;
use crate::Result;
use crate::input::{excerpt, listing};

/// For each unit that may be left out, what else a header may have in its place.
const SAME_UNITS: [(&str, &[&str]); 3] = [("s", &["", "_sec", "_seconds", "_time"]), ("hz", &[""]), ("mm", &[""])];
/// FAVE's name for the time of a measurement.
const SYNONYMS: [(&str, &str); 1] = [("time_s", "t")];
const OTHER_UNITS: [&str; 11] = ["ms", "msec", "percent", "samples", "khz", "mel", "bark", "erb", "cm", "m", "px"];
/// A name of this many letters is still itself with one of them wrong.
const SHORTEST_MISSPELLED: usize = 7;

impl Table {
    /// The header by which a column is found: its name or else, for a column of numbers, that without its unit.
    pub(crate) fn header_of(&self, name: &str) -> Option<&str> {
        let name = name.to_lowercase();
        let (quantity, unit) = name.rsplit_once('_').unwrap_or((&name, ""));
        let endings = SAME_UNITS.iter().filter(|(own, _)| *own == unit).flat_map(|(_, endings)| *endings);
        let synonyms = SYNONYMS.iter().filter(|(own, _)| *own == name).map(|(_, other)| other.to_string());
        let position = |header: &str| self.names.iter().position(|own| own == header);
        // One bad cell must not hide its column.
        let holds_numbers = |column: &usize| {
            let mut first = self.cells(*column).map(Cell::of).filter(|cell| *cell != Cell::Missing).take(20).peekable();
            first.peek().is_none() || first.any(|cell| cell != Cell::Text)
        };
        let mut others = endings.map(|ending| format!("{quantity}{ending}")).chain(synonyms);
        let column = position(&name).or_else(|| others.find_map(|other| position(&other).filter(holds_numbers)));
        column.map(|column| self.names[column].as_str())
    }

    /// Whether a column has this name, in any letter case and with or without its unit.
    pub fn has(&self, name: &str) -> bool {
        self.header_of(name).is_some()
    }

    /// The same, where a header that is nearly this name must not be passed over in silence. `others` are right too.
    pub(crate) fn has_exactly(&self, name: &str, others: &[String]) -> Result<bool> {
        let letters = |text: &str| text.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
        let quantity = name
            .rsplit_once('_')
            .filter(|(_, unit)| SAME_UNITS.iter().any(|(own, _)| own == unit))
            .map(|(quantity, _)| quantity);
        let is_near = |header: &&String| match quantity {
            _ if others.iter().any(|other| other.eq_ignore_ascii_case(header)) => false,
            _ if letters(header) == letters(name) => true,
            Some(quantity) => OTHER_UNITS.iter().any(|unit| letters(header) == letters(quantity) + unit),
            None => {
                name.len() >= SHORTEST_MISSPELLED && strsim::damerau_levenshtein(&letters(header), &letters(name)) == 1
            }
        };
        match self.names.iter().filter(|_| !self.has(name)).find(is_near) {
            Some(near) => Err(self
                .error(format!("no column {name}; rename '{}', and convert it if its unit is another", excerpt(near)))),
            None => Ok(self.has(name)),
        }
    }

    pub(super) fn column(&self, name: &str) -> Result<usize> {
        let header = self.header_of(name);
        let mut found = (0..self.names.len()).filter(|&column| Some(self.names[column].as_str()) == header);
        match (found.next(), found.next()) {
            (Some(column), None) => Ok(column),
            (Some(first), Some(second)) => {
                Err(self.error(format!("columns {} and {} are both named {name}; rename one", first + 1, second + 1)))
            }
            (None, _) => {
                self.has_exactly(name, &[])?;
                let names = listing(self.names.iter().map(String::as_str));
                Err(self.error(format!("no column {name} among {names}; add or rename one")))
            }
        }
    }
}
