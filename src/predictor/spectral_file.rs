//! A spectral cue's file: a postcard record, and then its CRC-32.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Channel, FRAMES_A_COLUMN, Outputs, SpectralMap};
use crate::analysis::MEL_BANDS;
use crate::error::{Error, Result, ensure};
use crate::network::{Network, StoredNetwork};

const FORMAT_VERSION: u32 = 2;
const MAGIC: [u8; 8] = *b"ARTINVSM";
const MAX_FILE_BYTES: u64 = 64 << 20;
/// Version 1 had these outputs, and did not name them.
const FIRST_CHANNELS: [&str; 9] = ["tt_x", "tt_y", "tb_x", "tb_y", "td_x", "td_y", "jaw_y", "aperture", "protrusion"];

#[derive(Serialize, Deserialize)]
struct Stored<O> {
    magic: [u8; 8],
    version: u32,
    network: StoredNetwork,
    typical: Vec<f32>,
    outputs: O,
}

fn parse(record: &[u8], version: u32) -> postcard::Result<Stored<Outputs>> {
    if version == FORMAT_VERSION {
        return postcard::from_bytes(record);
    }
    type Values = [f32; FIRST_CHANNELS.len()];
    let Stored { magic, version, network, typical, outputs: (scale_mm, centre_mm) } =
        postcard::from_bytes::<Stored<(Values, Option<Values>)>>(record)?;
    let outputs = Outputs { channels: Channel::all(FIRST_CHANNELS, scale_mm, centre_mm), ..Outputs::default() };
    Ok(Stored { magic, version, network, typical, outputs })
}

impl SpectralMap {
    /// Reads a file written by `artinv train cue`.
    pub fn read(path: &Path) -> Result<Self> {
        crate::input::parse_file(path, "a spectral cue", MAX_FILE_BYTES, Self::from_bytes)
    }

    /// Parses and checks a map's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let damaged = || Error::invalid("not a spectral cue, or a damaged one; `artinv train cue` makes one");
        let (record, checksum) = bytes.split_last_chunk().filter(|_| bytes.starts_with(&MAGIC)).ok_or_else(damaged)?;
        let checksum = u32::from_le_bytes(*checksum);
        ensure!(crc32fast::hash(record) == checksum, "{}", damaged());
        let (_, version) = postcard::from_bytes::<([u8; 8], u32)>(record).map_err(|_| damaged())?;
        ensure!(
            (1..=FORMAT_VERSION).contains(&version),
            "the spectral cue has format version {version}; upgrade artinv"
        );
        let Stored { network, typical, outputs, .. } = parse(record, version).map_err(|_| damaged())?;
        let (network, typical) = (Network::try_from(network)?, typical.try_into().map_err(|_| damaged())?);
        ensure!(network.widths() == (FRAMES_A_COLUMN * MEL_BANDS, outputs.rows()), "{}", damaged());
        Ok(Self { network, typical, outputs, stored_checksum: Some(checksum) })
    }

    /// The checksum, in hexadecimal, of the file that it came from or else of the one that it would make.
    pub fn checksum(&self) -> String {
        format!("{:08x}", self.stored_checksum.unwrap_or_else(|| crc32fast::hash(&self.record())))
    }

    fn record(&self) -> Vec<u8> {
        let (network, typical) = ((&self.network).into(), self.typical.to_vec());
        let stored = Stored { magic: MAGIC, version: FORMAT_VERSION, network, typical, outputs: &self.outputs };
        postcard::to_stdvec(&stored).expect("a map is plain data")
    }

    /// The map's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = self.record();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }
}
