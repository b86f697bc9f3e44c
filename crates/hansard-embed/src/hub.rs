//! Finds a model in the standard Hugging Face cache, and downloads it there.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use sha2::{Digest, Sha256};

use crate::web::web_client;
use crate::{Error, ModelFiles, Result};

pub const DEFAULT_MODEL: &str = "Xenova/all-MiniLM-L6-v2";
const DEFAULT_REVISION: &str = "751bff37182d3f1213fa05d7196b954e230abad9";
const DEFAULT_CHECKSUMS: [(&str, &str); 2] = [
    ("onnx/model_quantized.onnx", "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"),
    ("tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
];
const MAX_FILE_BYTES: u64 = 4 << 30;
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(30 * 60);
const BUFFER_BYTES: usize = 64 << 10;

/// Where models are kept, and where they come from.
#[derive(Clone, Debug)]
pub struct Hub {
    pub cache: PathBuf,
    pub endpoint: String,
    pub offline: bool,
}

/// A model on the hub.
struct ModelName<'a> {
    repository: &'a str,
    revision: &'a str,
}

impl<'a> ModelName<'a> {
    /// Reads `owner/name` or `owner/name@revision`.
    fn parse(model: &'a str) -> Self {
        match model.split_once('@') {
            Some((repository, revision)) => Self { repository, revision },
            None if model == DEFAULT_MODEL => Self { repository: model, revision: DEFAULT_REVISION },
            None => Self { repository: model, revision: "main" },
        }
    }
}

impl Hub {
    /// The files of a model that needs no download. `model` is a folder, `owner/name` or `owner/name@revision`.
    pub fn find(&self, model: &str) -> Option<ModelFiles> {
        if Path::new(model).is_absolute() {
            return ModelFiles::in_folder(Path::new(model));
        }
        let ModelName { repository, revision } = ModelName::parse(model);
        let folder = self.folder(repository);
        // Other tools name a snapshot after its commit, and note under `refs` which commit a branch is at.
        let commit = fs::read_to_string(folder.join("refs").join(revision)).unwrap_or_else(|_| revision.to_owned());
        ModelFiles::in_folder(&folder.join("snapshots").join(commit.trim()))
    }

    /// Downloads the tokenizer, and the first kind of weights that the model has.
    pub fn download(&self, model: &str) -> Result<ModelFiles> {
        let incomplete = || Error::Incomplete(model.to_owned());
        if Path::new(model).is_absolute() {
            return Err(incomplete());
        }
        if self.offline {
            return Err(Error::Offline(model.to_owned()));
        }
        let ModelName { repository, revision } = ModelName::parse(model);
        let snapshot = self.folder(repository).join("snapshots").join(revision);
        let base_url = format!("{}/{repository}/resolve/{revision}", self.endpoint.trim_end_matches('/'));
        let download = |name: &str| {
            download_file(&format!("{base_url}/{name}"), &snapshot.join(name), known_checksum(model, name))
        };
        if download(ModelFiles::TOKENIZER)? {
            for name in ModelFiles::WEIGHTS {
                if download(name)? {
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

/// The SHA-256 of one of a model's files, which is known only for the default model.
fn known_checksum(model: &str, file: &str) -> Option<&'static str> {
    if model != DEFAULT_MODEL {
        return None;
    }
    DEFAULT_CHECKSUMS.iter().find(|(name, _)| *name == file).map(|(_, checksum)| *checksum)
}

/// Downloads a file so that it appears whole or not at all. False if the server has no such file.
fn download_file(url: &str, path: &Path, checksum: Option<&str>) -> Result<bool> {
    let failed = |error: ureq::Error| Error::Download(url.to_owned(), error);
    let response = web_client(url, DOWNLOAD_TIMEOUT).get(url).call().map_err(failed)?;
    match response.status().as_u16() {
        200 => {}
        403 | 404 => return Ok(false),
        status => return Err(failed(ureq::Error::StatusCode(status))),
    }
    let Some(folder) = path.parent() else { return Err(io::Error::from(io::ErrorKind::InvalidInput).into()) };
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    let body = response.into_body().into_with_config().limit(MAX_FILE_BYTES).reader();
    let actual = copy_and_hash(body, &mut draft)?;
    if checksum.is_some_and(|expected| expected != actual) {
        return Err(Error::Checksum(url.to_owned()));
    }
    draft.as_file().sync_all()?;
    draft.persist(path).map_err(|error| error.error)?;
    Ok(true)
}

/// Copies everything, and gives its SHA-256 in hexadecimal.
fn copy_and_hash(mut from: impl Read, to: &mut impl Write) -> io::Result<String> {
    let mut hash = Sha256::new();
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        let read = from.read(&mut buffer)?;
        if read == 0 {
            return Ok(hex::encode(hash.finalize()));
        }
        hash.update(&buffer[..read]);
        to.write_all(&buffer[..read])?;
    }
}
