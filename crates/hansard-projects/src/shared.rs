//! Which projects a store shares with a space, and under what names. This much of a space's file is read without
//! syncing.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use hansard_home::Home;
use hansard_home::redact::stored_name;
use hansard_store::Record;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::paths::is_path;

/// How a space's name for a project without a remote starts. A mark and the folder's name follow.
pub const LOCAL_PREFIX: &str = "local/";

/// The user's choices for one space.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SharedProjects {
    /// What goes out, by its name in the space.
    pub shares: BTreeMap<String, Share>,
    /// The local key of each project that has another name in the space.
    pub links: BTreeMap<String, String>,
    /// The projects to pull. Empty for all.
    pub only: BTreeSet<String>,
    /// The projects in which teammates' history is injected, besides those that are shared.
    #[serde(default)]
    pub accepted: BTreeSet<String>,
    /// For a name in `shares`, the keys of the project's other addresses when the user shared it.
    #[serde(default)]
    pub further_addresses: BTreeMap<String, BTreeSet<String>>,
    /// Every key that has ever been in `further_addresses`, since what is forgotten there must still reach the space.
    #[serde(default)]
    pub once_shared: BTreeSet<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Share {
    Sessions,
    /// Notes, skills, facts and summaries.
    Notes,
}

/// The mark in a space's name for a project without a remote.
pub fn mark_in(name: &str) -> Option<&str> {
    name.strip_prefix(LOCAL_PREFIX)?.split('/').next()
}

/// Whether two names in a space stand for one project, which two machines can have in folders of different names.
pub fn is_same_project(name: &str, other: &str) -> bool {
    name == other || (mark_in(name).is_some() && mark_in(name) == mark_in(other))
}

impl SharedProjects {
    /// Whether this project of the space is pulled.
    pub fn wants(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().chain(self.shares.keys()).any(|other| is_same_project(name, other))
    }

    /// The key that a project of the space has here. A link follows a repository that gains a remote, but not a folder
    /// that joins the project above it, which would share more than was chosen.
    pub fn local_key(&self, record: &Record, name: &str) -> Result<String> {
        let Some(key) = self.linked_key(name) else {
            // Nobody in a space may name a folder of this machine.
            let key = if is_path(name) { &format!("{LOCAL_PREFIX}{name}") } else { name };
            return Ok(stored_name(record, key)?);
        };
        let key = stored_name(record, key)?;
        match record.folder(&key)? {
            Some(folder) if folder.certain => Ok(folder.address.key),
            _ => Ok(key),
        }
    }

    /// The key that is linked to this very name, or else to another name of the same project.
    fn linked_key(&self, name: &str) -> Option<&String> {
        if let Some(key) = self.links.get(name) {
            return Some(key);
        }
        self.links.iter().find(|(other, _)| is_same_project(name, other)).map(|(_, key)| key)
    }
}

/// Reads each space's file as a `T`, which need not have all of its fields.
pub fn read_spaces<T: DeserializeOwned>(home: &Home) -> Result<Vec<T>> {
    let entries = match home.spaces_folder().read_dir() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut spaces = Vec::new();
    for entry in entries {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "json") {
            spaces.push(read_space(&path)?);
        }
    }
    Ok(spaces)
}

fn read_space<T: DeserializeOwned>(path: &Path) -> Result<T> {
    // The parser's own message is dropped, since it could quote a secret.
    let space = serde_json::from_slice(&std::fs::read(path)?).ok();
    space.with_context(|| format!("{} is damaged; delete it and join the space again", path.display()))
}
