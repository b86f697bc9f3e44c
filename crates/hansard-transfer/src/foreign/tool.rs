//! What has to be said of a tool for its stores to be found, recognised and read.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::importer::Importer;
use super::store::ForeignStore;

pub(super) struct Tool {
    /// It is also the agent of the sessions, and a tag of the notes, that come from the tool.
    pub(super) name: &'static str,
    /// Where its stores may be, given the folder that the user named.
    pub(super) files: fn(&Path) -> Vec<PathBuf>,
    /// A database is this tool's if it has all the tables of one of these sets.
    pub(super) tables: &'static [&'static [&'static str]],
    /// None if the tool exports no JSON.
    pub(super) json: Option<JsonStart>,
    pub(super) read: fn(&ForeignStore, &mut Importer) -> Result<()>,
}

/// JSON is a tool's export if it starts with this bracket, and soon has all of these keys.
pub(super) struct JsonStart {
    pub(super) bracket: char,
    pub(super) keys: &'static [&'static str],
}

impl JsonStart {
    pub(super) fn fits(&self, start: &str) -> bool {
        start.starts_with(self.bracket) && self.keys.iter().all(|key| start.contains(&format!("\"{key}\"")))
    }
}
