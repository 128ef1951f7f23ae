//! Where the encoder's weights come from: a folder, or Hugging Face's cache, as its Python client lays that out.

use std::env::var_os;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

use crate::error::{Error, InFile, Result, Setting, ensure};

pub(super) const REPOSITORY: &str = "facebook/wav2vec2-base-960h";
const REVISION: &str = "22aad52d435eb6dbaf354bdad9b0da84ce7d6156";
const FILE: &str = "model.safetensors";
const SHA_256: &str = "8aa76ab2243c81747a1f832954586bc566090c83a0ac167df6f31f0fa917d74a";
const BYTES: u64 = 377_607_901;
const HUB: &str = "https://huggingface.co";
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);

fn address(hub: &str) -> String {
    format!("{}/{REPOSITORY}/resolve/{REVISION}/{FILE}", hub.trim_end_matches('/'))
}

/// An error that says how to get the weights by hand.
fn unobtainable(problem: impl std::fmt::Display) -> Error {
    let advice = format!("put {} ({} MB) in a folder, and name that folder with {{}}", address(HUB), BYTES / 1_000_000);
    Error::invalid(problem).advise(advice, Setting::Encoder)
}

fn cache() -> Option<PathBuf> {
    let set = |name: &str| var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let caches = || set("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    set("HF_HUB_CACHE").or_else(|| Some(set("HF_HOME").or_else(|| Some(caches()?.join("huggingface")))?.join("hub")))
}

/// The weights' file, which is downloaded if no folder is given and the cache lacks it.
pub(super) fn locate(folder: Option<&Path>) -> Result<PathBuf> {
    if let Some(folder) = folder {
        let path = if folder.is_file() { folder.to_owned() } else { folder.join(FILE) };
        return path.is_file().then_some(path).ok_or_else(|| unobtainable(format!("it has no {FILE}")).about(folder));
    }
    let cache = cache().ok_or_else(|| unobtainable("there is no home folder to keep the encoder in"))?;
    let folder = cache.join(format!("models--{}", REPOSITORY.replace('/', "--"))).join("snapshots").join(REVISION);
    if !folder.join(FILE).is_file() {
        download(&folder).map_err(|error| unobtainable(format!("the encoder could not be downloaded ({error})")))?;
    }
    Ok(folder.join(FILE))
}

/// Only a whole and checked file gets its name.
fn download(folder: &Path) -> Result<()> {
    let offline = std::env::var("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
    ensure!(!["1", "on", "yes", "true"].contains(&offline.as_str()), "HF_HUB_OFFLINE is set");
    #[expect(deprecated, reason = "its successor adds minutes to a build, and the file is public and checked")]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let request = ureq::get(address(&std::env::var("HF_ENDPOINT").unwrap_or(HUB.into()))).config();
    let request = request.tls_config(tls.build()).timeout_connect(Some(ANSWER_TIMEOUT));
    let body = request.timeout_recv_response(Some(ANSWER_TIMEOUT)).build().call().map_err(Error::invalid)?.into_body();

    let style = ProgressStyle::with_template("downloading the encoder {wide_bar} {bytes}/{total_bytes}, {eta} left");
    let progress = ProgressBar::new(BYTES).with_style(style.expect("the template is valid"));
    let mut bytes = Vec::with_capacity(BYTES as usize + 1);
    progress.wrap_read(body.into_reader().take(BYTES + 1)).read_to_end(&mut bytes)?;
    progress.finish_and_clear();
    ensure!(is_pinned(&bytes), "what arrived has the wrong checksum");
    std::fs::create_dir_all(folder).in_file(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder).in_file(folder)?;
    file.write_all(&bytes).and_then(|()| Ok(file.persist(folder.join(FILE)).map(drop)?)).in_file(folder)
}

fn is_pinned(bytes: &[u8]) -> bool {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect::<String>() == SHA_256
}

/// Parses a file, if it is the one that the built-in head was fitted to.
pub(super) fn parse_checked<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    crate::input::parse_file(path, "the encoder", BYTES, |bytes| match is_pinned(bytes) {
        true => parse(bytes),
        false => Err(unobtainable(format!("not the weights of {REPOSITORY}, or a damaged copy, which you can delete"))),
    })
}
