//! A spectral cue's file: a postcard record, and then its CRC-32.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Channel, Ear, Outputs, Regressor, SpectralMap};
use crate::error::{Error, Result, ensure};
use crate::network::{Network, StoredNetwork};

const FORMAT_VERSION: u32 = 3;
const MAGIC: [u8; 8] = *b"ARTINVSM";
const MAX_FILE_BYTES: u64 = 64 << 20;
/// Version 1 had these outputs, and did not name them.
const FIRST_CHANNELS: [&str; 9] = ["tt_x", "tt_y", "tb_x", "tb_y", "td_x", "td_y", "jaw_y", "aperture", "protrusion"];

/// A network. Versions 1 and 2 had only the small one, and no correction.
#[derive(Serialize, Deserialize)]
struct Stored<O = Outputs, C = Option<StoredNetwork>> {
    network: StoredNetwork,
    typical: Vec<f32>,
    outputs: O,
    correction: C,
}

/// The small network and any head, from what follows the version.
fn parse(rest: &[u8], version: u32) -> postcard::Result<(Stored, Option<Stored>)> {
    let alone = |network, typical, outputs| (Stored { network, typical, outputs, correction: None }, None);
    type Values = [f32; FIRST_CHANNELS.len()];
    match version {
        1 => postcard::from_bytes(rest).map(|old: Stored<(Values, Option<Values>), ()>| {
            let channels = Channel::all(FIRST_CHANNELS, old.outputs.0, old.outputs.1);
            alone(old.network, old.typical, Outputs { channels, ..Outputs::default() })
        }),
        2 => postcard::from_bytes(rest).map(|old: Stored<Outputs, ()>| alone(old.network, old.typical, old.outputs)),
        _ => postcard::from_bytes(rest),
    }
}

fn damaged() -> Error {
    Error::invalid("not a spectral cue, or a damaged one; `artinv train cue` makes one")
}

impl Stored {
    fn new(Regressor { network, typical, outputs, correction, .. }: &Regressor) -> Self {
        let correction = correction.as_ref().map(Into::into);
        Self { network: network.into(), typical: typical.clone(), outputs: outputs.clone(), correction }
    }

    fn checked(self, ear: Ear) -> Result<Regressor> {
        let Self { network, typical, outputs, correction } = self;
        let (network, correction) = (Network::try_from(network)?, correction.map(Network::try_from).transpose()?);
        let (frame_width, column_width) = ear.widths();
        let fits = |correction: &Network| {
            correction.widths() == (column_width, outputs.channels.len()) && correction.reach() <= network.reach()
        };
        let agrees = network.widths() == (column_width, outputs.rows()) && typical.len() == frame_width;
        ensure!(agrees && correction.iter().all(fits), "{}", damaged());
        Ok(Regressor { ear, network, typical, outputs, correction })
    }
}

impl SpectralMap {
    /// Reads a file written by `artinv train cue`.
    pub fn read(path: &Path) -> Result<Self> {
        crate::input::parse_file(path, "a spectral cue", MAX_FILE_BYTES, Self::from_bytes)
    }

    /// Parses and checks a map's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (record, checksum) = bytes.split_last_chunk().filter(|_| bytes.starts_with(&MAGIC)).ok_or_else(damaged)?;
        let checksum = u32::from_le_bytes(*checksum);
        ensure!(crc32fast::hash(record) == checksum, "{}", damaged());
        let ((_, version), rest) = postcard::take_from_bytes::<([u8; 8], u32)>(record).map_err(|_| damaged())?;
        ensure!(
            (1..=FORMAT_VERSION).contains(&version),
            "the spectral cue has format version {version}; upgrade artinv"
        );
        let (small, head) = parse(rest, version).map_err(|_| damaged())?;
        let (small, head) = (small.checked(Ear::Spectrum)?, head.map(|head| head.checked(Ear::Encoder)).transpose()?);
        Ok(Self { small, head, stored_checksum: Some(checksum) })
    }

    /// The checksum, in hexadecimal, of the file that it came from or else of the one that it would make.
    pub fn checksum(&self) -> String {
        format!("{:08x}", self.stored_checksum.unwrap_or_else(|| crc32fast::hash(&self.record())))
    }

    fn record(&self) -> Vec<u8> {
        let stored = (MAGIC, FORMAT_VERSION, Stored::new(&self.small), self.head.as_ref().map(Stored::new));
        postcard::to_stdvec(&stored).expect("a map is plain data")
    }

    /// The map's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = self.record();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }
}
