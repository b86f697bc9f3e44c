//! The storage that a space lives in, reduced to four operations, with a count of what they cost.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use hansard_home::{Home, locked};
use hansard_model::fault;
use hansard_request::Refusal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::folder::Folder;
use crate::s3::{Bucket, S3Settings};
use crate::storage::{Object, Storage};

/// Where a space is stored.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Location {
    Folder(PathBuf),
    S3(S3Settings),
}

impl Location {
    pub fn parse(url: &str, home: &Home) -> Result<Self> {
        match url.split_once("://") {
            None if !url.trim().is_empty() => Self::folder(Path::new(url), home),
            Some(("s3", rest)) => Ok(Self::S3(S3Settings::new(rest, home)?)),
            Some(("file", _)) => match url::Url::parse(url).ok().and_then(|url| url.to_file_path().ok()) {
                Some(path) => Self::folder(&path, home),
                None => Err(Refusal::invalid(format!("`{url}` names no folder; write file:///full/path"))),
            },
            _ => Err(Refusal::invalid(format!("`{url}` is not a folder, file:///folder or s3://bucket/prefix"))),
        }
    }

    fn folder(path: &Path, home: &Home) -> Result<Self> {
        let absolute = std::path::absolute(home.cwd.join(path))?;
        // Joining the components again drops a trailing slash, so that one folder has one spelling.
        Ok(Self::Folder(absolute.components().collect()))
    }

    pub fn url(&self) -> String {
        match self {
            Self::Folder(path) => path.display().to_string(),
            Self::S3(settings) => settings.url(),
        }
    }
}

/// Listings count by the page. A request that had to be repeated counts once.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct Traffic {
    pub requests: u64,
    pub bytes_up: u64,
    pub bytes_down: u64,
}

/// A space's storage, which counts the traffic to it.
pub struct Remote {
    storage: Box<dyn Storage>,
    traffic: Mutex<Traffic>,
}

impl Remote {
    pub fn open(location: &Location, home: &Home) -> Result<Self> {
        let storage: Box<dyn Storage> = match location {
            Location::Folder(path) => Box::new(Folder::open(path)?),
            Location::S3(settings) => Box::new(Bucket::open(settings, home)?),
        };
        Ok(Self { storage, traffic: Mutex::default() })
    }

    pub fn traffic(&self) -> Traffic {
        *locked(&self.traffic)
    }

    /// Counts one request, and returns the storage to make it on.
    fn request(&self) -> &dyn Storage {
        locked(&self.traffic).requests += 1;
        &*self.storage
    }

    /// The objects in `folder` whose names sort after `after`, in order.
    pub fn list(&self, folder: &str, after: &str) -> Result<Vec<Object>> {
        let mut objects = Vec::new();
        let mut token = None;
        loop {
            let (page, next) = self.request().list(folder, after, token).context("cannot list the space")?;
            objects.extend(page.into_iter().filter(|object| object.name.as_str() > after));
            token = next;
            if token.is_none() {
                objects.sort_by(|a, b| a.name.cmp(&b.name));
                return Ok(objects);
            }
        }
    }

    pub fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let bytes = self.request().get(name).with_context(|| format!("cannot fetch {name}"))?;
        locked(&self.traffic).bytes_down += bytes.as_ref().map_or(0, Vec::len) as u64;
        Ok(bytes)
    }

    /// False if the name is taken by other bytes. If the same bytes are there, an earlier try of ours stored them
    /// and its answer was lost.
    pub fn create(&self, name: &str, bytes: &[u8]) -> Result<bool> {
        fault::point()?;
        let is_new = self.request().create(name, bytes).with_context(|| format!("cannot write {name}"))?;
        locked(&self.traffic).bytes_up += bytes.len() as u64;
        Ok(is_new || self.get(name)?.is_some_and(|stored| stored == bytes))
    }

    pub fn delete(&self, name: &str) -> Result<()> {
        fault::point()?;
        self.request().delete(name).with_context(|| format!("cannot delete {name}"))
    }
}
