//! Finds a model in the standard Hugging Face cache, and downloads it there.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

use crate::{Error, ModelFiles, Result};

pub const DEFAULT_MODEL: &str = "Xenova/all-MiniLM-L6-v2";
const DEFAULT_REVISION: &str = "751bff37182d3f1213fa05d7196b954e230abad9";
const DEFAULT_CHECKSUMS: [(&str, &str); 2] = [
    ("onnx/model_quantized.onnx", "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"),
    ("tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
];
const MAX_FILE_BYTES: u64 = 4 << 30;

/// An HTTP client for this address, which trusts the system's certificates and leaves error statuses to the caller.
pub fn web_client(url: &str, deadline: Duration) -> ureq::Agent {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let mut config = ureq::Agent::config_builder().tls_config(tls).http_status_as_error(false);
    // Whoever runs a model on their own machine does so to keep what it is sent there.
    if is_on_this_machine(url) {
        config = config.proxy(None);
    }
    config.timeout_connect(Some(Duration::from_secs(15))).timeout_global(Some(deadline)).build().into()
}

fn is_on_this_machine(url: &str) -> bool {
    let uri = url.parse::<ureq::http::Uri>().unwrap_or_default();
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase();
    match host.parse::<std::net::IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}

#[derive(Clone, Debug)]
pub struct Hub {
    pub cache: PathBuf,
    pub endpoint: String,
    pub offline: bool,
}

impl Hub {
    /// The files of a model that needs no download. `model` is a folder, `owner/name` or `owner/name@revision`.
    pub fn find(&self, model: &str) -> Option<ModelFiles> {
        if Path::new(model).is_absolute() {
            return ModelFiles::in_folder(Path::new(model));
        }
        let (repository, revision) = split(model);
        let commit = fs::read_to_string(self.folder(repository).join("refs").join(revision))
            .unwrap_or_else(|_| revision.to_owned());
        ModelFiles::in_folder(&self.folder(repository).join("snapshots").join(commit.trim()))
    }

    pub fn download(&self, model: &str) -> Result<ModelFiles> {
        let incomplete = || Error::Incomplete(model.to_owned());
        if Path::new(model).is_absolute() {
            return Err(incomplete());
        } else if self.offline {
            return Err(Error::Offline(model.to_owned()));
        }
        let (repository, revision) = split(model);
        let snapshot = self.folder(repository).join("snapshots").join(revision);
        let fetch = |name: &str| {
            let checksum =
                DEFAULT_CHECKSUMS.iter().find(|(file, _)| *file == name && model == DEFAULT_MODEL).map(|(_, sum)| *sum);
            let url = format!("{}/{repository}/resolve/{revision}/{name}", self.endpoint.trim_end_matches('/'));
            fetch(&url, &snapshot.join(name), checksum)
        };
        if fetch(ModelFiles::TOKENIZER)? {
            for name in ModelFiles::WEIGHTS {
                if fetch(name)? {
                    break;
                }
            }
        }
        ModelFiles::in_folder(&snapshot).ok_or_else(incomplete)
    }

    fn folder(&self, repository: &str) -> PathBuf {
        self.cache.join(format!("models--{}", repository.replace('/', "--")))
    }
}

fn split(model: &str) -> (&str, &str) {
    model.split_once('@').unwrap_or((model, if model == DEFAULT_MODEL { DEFAULT_REVISION } else { "main" }))
}

/// Downloads a file so that it appears whole or not at all. False if the server has no such file.
fn fetch(url: &str, path: &Path, checksum: Option<&str>) -> Result<bool> {
    let failed = |error: ureq::Error| Error::Download(url.to_owned(), error);
    let response = web_client(url, Duration::from_secs(1800)).get(url).call().map_err(failed)?;
    match response.status().as_u16() {
        200 => {}
        403 | 404 => return Ok(false),
        status => return Err(failed(ureq::Error::StatusCode(status))),
    }
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput).map_err(io::Error::from)?;
    fs::create_dir_all(folder)?;
    let (mut draft, mut hash, mut buffer) = (tempfile::NamedTempFile::new_in(folder)?, Sha256::new(), vec![0; 1 << 16]);
    let mut body = response.into_body().into_with_config().limit(MAX_FILE_BYTES).reader();
    while let read @ 1.. = body.read(&mut buffer)? {
        hash.update(&buffer[..read]);
        draft.write_all(&buffer[..read])?;
    }
    if checksum.is_some_and(|expected| expected != hex::encode(hash.finalize())) {
        return Err(Error::Checksum(url.to_owned()));
    }
    draft.as_file().sync_all()?;
    draft.persist(path).map_err(|error| error.error)?;
    Ok(true)
}
