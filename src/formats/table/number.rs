//! Numbers as people and spreadsheets spell them.

/// What R, Python, Praat, Articulate Assistant and spreadsheets write for an unknown value.
const MISSING: [&str; 10] = ["", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "--undefined--", "*"];

/// Marks that only ever group thousands.
const GROUPING: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// What a cell holds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cell {
    Missing,
    /// A number that can be read in one way only, with its decimal mark.
    Number(f64, Option<char>),
    /// Such as `1,234`: this value if the mark is decimal, a thousand times more if it groups digits.
    Ambiguous(f64, char),
    Text,
}

impl Cell {
    /// Classifies a trimmed cell.
    pub fn of(text: &str) -> Self {
        if MISSING.iter().any(|missing| text.eq_ignore_ascii_case(missing)) {
            return Self::Missing;
        }
        let (sign, digits) = match text.strip_prefix(['-', '−', '–']) {
            Some(digits) => (-1.0, digits),
            None => (1.0, text.strip_prefix('+').unwrap_or(text)),
        };
        if !digits.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',') {
            return Self::Text;
        }
        let mark = digits.chars().rfind(|c| matches!(c, '.' | ','));
        let (whole, fraction) = mark.and_then(|mark| digits.rsplit_once(mark)).unwrap_or((digits, ""));
        let value = digits.parse().ok().or_else(|| respelled(whole, mark, fraction));
        match (value.filter(|value| value.is_finite()), mark) {
            (None, _) => Self::Text,
            (Some(value), Some(mark)) if is_leading_group(whole) && is_group(fraction) => {
                Self::Ambiguous(sign * value, mark)
            }
            (Some(value), _) => Self::Number(sign * value, mark),
        }
    }
}

/// Reads a number with a decimal comma, grouped thousands or a Unicode minus in its exponent.
fn respelled(whole: &str, mark: Option<char>, fraction: &str) -> Option<f64> {
    let groups: Vec<&str> =
        whole.split(|c| GROUPING.contains(&c) || (matches!(c, '.' | ',') && Some(c) != mark)).collect();
    let well_grouped = groups.len() == 1 || (is_leading_group(groups[0]) && groups[1..].iter().all(|g| is_group(g)));
    let point = if mark.is_some() { "." } else { "" };
    well_grouped.then(|| format!("{}{point}{fraction}", groups.concat()).replace('−', "-").parse().ok())?
}

fn is_group(digits: &str) -> bool {
    digits.len() == 3 && digits.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_leading_group(digits: &str) -> bool {
    (1..=3).contains(&digits.len()) && !digits.starts_with('0') && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// The decimal mark of a table, if its cells and separator leave no doubt.
pub fn decimal_mark<'a>(cells: impl Iterator<Item = &'a str>, separator: u8) -> Option<char> {
    let (mut points, mut commas) = (false, false);
    for cell in cells {
        // Once points are proven, only a comma can change the verdict.
        if (!points || cell.contains(','))
            && let Cell::Number(_, Some(mark)) = Cell::of(cell)
        {
            points |= mark == '.';
            commas |= mark == ',';
        }
    }
    match (points, commas, separator) {
        (false, true, _) => Some(','),
        (true, false, _) | (true, true, b',') => Some('.'),
        // Spreadsheets write semicolons where the point groups thousands.
        (true, true, _) | (false, false, b';') => None,
        (false, false, _) => Some('.'),
    }
}
