//! Which projects a store shares with a space, and under what names. This much of a space's file is read without syncing.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;

use anyhow::{Context, Result};
use hansard_home::Home;
use hansard_home::redact::stored_name;
use hansard_store::Record;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::address::is_path;

/// How a space's name for a project without a remote starts. A mark and the folder's name follow.
pub const LOCAL: &str = "local/";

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
    /// All that have ever been among those. What is forgotten there must reach the space.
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

pub fn mark_in(name: &str) -> Option<&str> {
    name.strip_prefix(LOCAL)?.split('/').next()
}

/// Two machines can have one project in folders of different names.
pub fn is_same(name: &str, other: &str) -> bool {
    name == other || (mark_in(name).is_some() && mark_in(name) == mark_in(other))
}

impl SharedProjects {
    /// Whether this project of the space is pulled.
    pub fn wants(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().chain(self.shares.keys()).any(|other| is_same(name, other))
    }

    /// The key that a project of the space has here. A link follows a repository that gains a remote, but not a folder
    /// that joins the project above it, which would share more than was chosen.
    pub fn local_key(&self, record: &Record, name: &str) -> Result<String> {
        let linked = self
            .links
            .get(name)
            .or_else(|| self.links.iter().find(|(other, _)| is_same(name, other)).map(|(_, key)| key));
        Ok(match linked {
            Some(key) => {
                let key = stored_name(record, key)?;
                record.folder(&key)?.filter(|folder| folder.certain).map_or(key, |folder| folder.address.key)
            }
            // Nobody may name a folder of this machine.
            None if is_path(name) => stored_name(record, &format!("{LOCAL}{name}"))?,
            None => stored_name(record, name)?,
        })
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
            // The parser's own message could quote a secret.
            let space = serde_json::from_slice(&std::fs::read(&path)?).ok();
            spaces.push(
                space.with_context(|| format!("{} is damaged; delete it and join the space again", path.display()))?,
            );
        }
    }
    Ok(spaces)
}
