//! As much of MATLAB's level 5 file format as struct arrays of numbers and text need.
//!
//! Arrays borrow from the file's bytes, so that no stated size can make the reader allocate.

use std::borrow::Cow;

use flate2::bufread::ZlibDecoder;

use crate::error::ensure;
use crate::input::{self, Fields, float, unsigned};
use crate::{Error, Result};

pub const WRONG_VERSION: &str = "not a MATLAB file of version 5 to 7; in MATLAB, load it and save it with -v7";

// Element types and array classes, from MathWorks' "MAT-File Format".
const MATRIX: u64 = 14;
const COMPRESSED: u64 = 15;
const STRUCT_CLASS: u64 = 2;
const HEADER_BYTES: usize = 124;
const VERSION: u64 = 0x0100;

/// Takes one tagged element, and gives its type and contents.
fn element<'a>(fields: &mut Fields<'a>) -> Result<(u64, &'a [u8])> {
    let tag = fields.unsigned(4)?;
    // Up to four bytes share eight with their tag.
    if tag >> 16 != 0 {
        return Ok((tag & 0xffff, &fields.take(4)?[..(tag as usize >> 16).min(4)]));
    }
    let length = fields.unsigned(4)? as usize;
    let contents = fields.take(length)?;
    if tag != COMPRESSED {
        fields.take((length.wrapping_neg() % 8).min(fields.rest.len()))?;
    }
    Ok((tag, contents))
}

/// Hands each variable of a file to `convert`, until that makes something of one.
pub fn find_variable<T>(bytes: &[u8], convert: impl Fn(Array) -> Result<Option<T>>) -> Result<Option<T>> {
    let big_endian = bytes.get(HEADER_BYTES + 2) == Some(&b'M');
    let mut file = Fields { rest: bytes, big_endian };
    file.take(HEADER_BYTES)?;
    ensure!(file.unsigned(2)? == VERSION, "{WRONG_VERSION}");
    file.take(2)?;
    let mut unpacked_bytes = 0;
    while !file.rest.is_empty() {
        let start = file.rest;
        let variable = match element(&mut file)? {
            (COMPRESSED, packed) => {
                Cow::Owned(input::bytes(ZlibDecoder::new(packed)).map_err(|error| match error {
                    Error::Io(_) => Error::invalid("its compressed data is damaged; copy or save the file again"),
                    too_large => too_large,
                })?)
            }
            _ => Cow::Borrowed(&start[..start.len() - file.rest.len()]),
        };
        unpacked_bytes += variable.len() as u64;
        input::check_size(unpacked_bytes)?;
        if let (MATRIX, contents) = element(&mut Fields { rest: &variable, big_endian })?
            && let Some(found) = convert(Array::new(contents, big_endian)?)?
        {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// An array whose contents have not been read yet.
#[derive(Clone, Copy, Default)]
pub struct Array<'a> {
    class: u64,
    pub name: &'a [u8],
    pub rows: usize,
    contents: &'a [u8],
    big_endian: bool,
}

impl<'a> Array<'a> {
    fn new(bytes: &'a [u8], big_endian: bool) -> Result<Self> {
        if bytes.is_empty() {
            return Ok(Self::default());
        }
        let mut fields = Fields { rest: bytes, big_endian };
        let mut first_word = || Fields { rest: element(&mut fields)?.1, big_endian }.unsigned(4);
        // Objects such as strings have a name where other arrays have dimensions.
        let (class, rows) = (first_word()? & 0xff, first_word().unwrap_or(0) as usize);
        let (_, name) = element(&mut fields)?;
        Ok(Self { class, name, rows, contents: fields.rest, big_endian })
    }

    fn fields(&self) -> Fields<'a> {
        Fields { rest: self.contents, big_endian: self.big_endian }
    }

    /// The named fields of up to `most` elements of a struct array. Empty unless it is one and has them all.
    pub fn records<const N: usize>(&self, names: [&str; N], most: usize) -> Result<Vec<[Self; N]>> {
        let mut records = Vec::new();
        if self.class != STRUCT_CLASS {
            return Ok(records);
        }
        let mut fields = self.fields();
        let name_bytes = Fields { rest: element(&mut fields)?.1, ..self.fields() }.unsigned(4)?.max(1);
        let stored = element(&mut fields)?.1.chunks_exact(name_bytes as usize);
        let is_named = |stored: &[u8], name: &str| {
            stored.split(|&byte| byte == 0).next().is_some_and(|stored| stored.eq_ignore_ascii_case(name.as_bytes()))
        };
        let has_all = names.iter().all(|name| stored.clone().any(|stored| is_named(stored, name)));
        while has_all && !fields.rest.is_empty() && records.len() < most {
            let mut record = [Self::default(); N];
            for stored in stored.clone() {
                let (_, contents) = element(&mut fields)?;
                if let Some(index) = names.iter().position(|name| is_named(stored, name)) {
                    record[index] = Self::new(contents, self.big_endian)?;
                }
            }
            records.push(record);
        }
        Ok(records)
    }

    /// The numbers or character codes, column by column. MATLAB stores them in the smallest type that holds them.
    pub fn numbers(&self) -> Result<impl ExactSizeIterator<Item = f64> + use<'a>> {
        #[derive(Clone, Copy)]
        enum Kind {
            Signed,
            Unsigned,
            Float,
        }
        let (stored_type, bytes) =
            if self.contents.is_empty() { (2, self.contents) } else { element(&mut self.fields())? };
        let (kind, size) = match stored_type {
            1 => (Kind::Signed, 1),
            2 | 16 => (Kind::Unsigned, 1),
            3 => (Kind::Signed, 2),
            4 | 17 => (Kind::Unsigned, 2),
            5 => (Kind::Signed, 4),
            6 | 18 => (Kind::Unsigned, 4),
            7 => (Kind::Float, 4),
            9 => (Kind::Float, 8),
            12 => (Kind::Signed, 8),
            13 => (Kind::Unsigned, 8),
            _ => return Err(Error::invalid("a field holds neither numbers nor characters; save it as MVIEW expects")),
        };
        let (big_endian, spare_bits) = (self.big_endian, 64 - 8 * size);
        Ok(bytes.chunks_exact(size).map(move |bytes| match kind {
            Kind::Signed => ((unsigned(bytes, big_endian) as i64) << spare_bits >> spare_bits) as f64,
            Kind::Unsigned => unsigned(bytes, big_endian) as f64,
            Kind::Float => float(bytes, big_endian),
        }))
    }
}
