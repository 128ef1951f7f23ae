//! The numbers and strings of a Praat file, in its text and binary encodings.

use crate::input::{Fields, excerpt, float};
use crate::{Error, Result};

/// A Praat file as a sequence of values. All layouts but the chronological one hold the same sequence.
pub trait Values {
    fn time_s(&mut self) -> Result<f64>;
    fn count(&mut self) -> Result<usize>;
    fn exists(&mut self) -> Result<bool>;
    fn class(&mut self) -> Result<String>;
    fn string(&mut self) -> Result<String>;
    fn is_finished(&mut self) -> bool;
    /// An error at the latest value.
    fn error(&self, problem: &str) -> Error;
}

const REMEDY: &str = "correct it, or save the file again from Praat";

/// A text file. The long layout differs from the short one only by words between the values.
pub struct Text<'a> {
    whole: &'a str,
    rest: &'a str,
}

impl<'a> Text<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { whole: text, rest: text }
    }

    /// Any number, or NaN for an undefined one.
    pub fn number(&mut self) -> Result<f64> {
        self.parse("a number", |word| if word == "--undefined--" { Some(f64::NAN) } else { word.parse().ok() })
    }

    fn word(&self) -> &'a str {
        self.rest.split(|c: char| c.is_whitespace() || c == '=').next().unwrap_or("")
    }

    fn skip_to_value(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches(|c: char| c.is_whitespace() || c == '=');
            let skipped = match self.rest.chars().next() {
                None | Some('"' | '<' | '-' | '+' | '.' | '0'..='9') => return,
                Some('!') => self.rest.find(['\n', '\r']),
                Some('[') => self.rest.find(']'),
                Some(_) => self.rest.find(|c: char| c.is_whitespace() || c == '=' || c == '['),
            };
            self.rest = &self.rest[skipped.unwrap_or(self.rest.len())..];
        }
    }

    fn unexpected(&self, expected: &str) -> Error {
        match self.word() {
            "" => self.error(&format!("the file ends where {expected} should be")),
            word => self.error(&format!("found '{}' where {expected} should be", excerpt(word))),
        }
    }

    fn parse<T>(&mut self, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T> {
        self.skip_to_value();
        let word = self.word();
        let value = parse(word).ok_or_else(|| self.unexpected(expected))?;
        self.rest = &self.rest[word.len()..];
        Ok(value)
    }
}

impl Values for Text<'_> {
    fn time_s(&mut self) -> Result<f64> {
        self.parse("a time", |word| word.parse().ok().filter(|time_s: &f64| time_s.is_finite()))
    }

    fn count(&mut self) -> Result<usize> {
        self.parse("a whole number", |word| word.parse().ok())
    }

    fn exists(&mut self) -> Result<bool> {
        self.parse("<exists>", |word| word.starts_with('<').then_some(word == "<exists>"))
    }

    fn class(&mut self) -> Result<String> {
        self.string()
    }

    fn string(&mut self) -> Result<String> {
        self.skip_to_value();
        let body = self.rest.strip_prefix('"').ok_or_else(|| self.unexpected("a text in quotation marks"))?;
        let mut end = 0;
        loop {
            end += body[end..].find('"').ok_or_else(|| self.error("a quotation mark is not closed"))?;
            match body[end + 1..].chars().next() {
                Some('"') => end += 2,
                Some(next) if !next.is_whitespace() => {
                    return Err(self.error("a quotation mark inside a label is not doubled"));
                }
                _ => break,
            }
        }
        self.rest = &body[end + 1..];
        Ok(body[..end].replace("\"\"", "\"").replace("\r\n", "\n"))
    }

    fn is_finished(&mut self) -> bool {
        self.skip_to_value();
        self.rest.is_empty()
    }

    fn error(&self, problem: &str) -> Error {
        let read = &self.whole[..self.whole.len() - self.rest.len()];
        let line = 1 + read.matches('\n').count().max(read.matches('\r').count());
        Error::invalid(format!("line {line}: {problem}; {REMEDY}"))
    }
}

/// A binary file, which is big-endian.
pub struct Binary<'a>(Fields<'a>);

impl<'a> Binary<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Fields { rest: bytes, big_endian: true })
    }

    fn latin1(&mut self, length: u64) -> Result<String> {
        Ok(self.0.take(length as usize)?.iter().copied().map(char::from).collect())
    }
}

impl Values for Binary<'_> {
    fn time_s(&mut self) -> Result<f64> {
        Some(float(self.0.take(8)?, true))
            .filter(|time_s| time_s.is_finite())
            .ok_or_else(|| self.error("a time is undefined"))
    }

    fn count(&mut self) -> Result<usize> {
        Ok(self.0.unsigned(4)? as usize)
    }

    fn exists(&mut self) -> Result<bool> {
        Ok(self.0.unsigned(1)? != 0)
    }

    fn class(&mut self) -> Result<String> {
        let length = self.0.unsigned(1)?;
        self.latin1(length)
    }

    fn string(&mut self) -> Result<String> {
        const UTF16_FOLLOWS: u64 = 0xffff;
        let length = self.0.unsigned(2)?;
        if length != UTF16_FOLLOWS {
            return self.latin1(length);
        }
        // The length counts characters, and a surrogate pair is one.
        let mut units = Vec::new();
        for _ in 0..self.0.unsigned(2)? {
            let unit = self.0.unsigned(2)? as u16;
            units.push(unit);
            if (0xd800..0xdc00).contains(&unit) {
                units.push(self.0.unsigned(2)? as u16);
            }
        }
        Ok(String::from_utf16_lossy(&units))
    }

    fn is_finished(&mut self) -> bool {
        self.0.rest.is_empty()
    }

    fn error(&self, problem: &str) -> Error {
        Error::invalid(format!("{} bytes before the end: {problem}; {REMEDY}", self.0.rest.len()))
    }
}
