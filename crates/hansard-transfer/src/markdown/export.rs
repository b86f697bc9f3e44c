//! Fills a draft folder with the selected pages, and then moves them to where the user asked.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use hansard_request::Refusal;
use hansard_store::Record;

use super::vault::Vault;
use crate::copied::Copied;
use crate::selection::{ExportRequest, Selection};
use crate::transfer::Transfer;

impl Transfer<'_> {
    /// Writes a new folder, whole or not at all. An earlier export is never mixed in, since it may hold what has been
    /// forgotten, or the user's own edits.
    pub fn export_markdown(&self, request: &ExportRequest, folder: &Path) -> Result<Copied> {
        let selection = Selection::of(self.store, request)?;
        let folder = std::path::absolute(folder)?;
        let is_free = !folder.exists() || folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        if !is_free || self.store.home.contains(&folder) {
            return Err(Refusal::invalid("name a new or empty folder outside the store's"));
        }
        write_folder(&self.store.record, &selection, &folder)
            .with_context(|| format!("cannot write {}", folder.display()))
    }
}

fn write_folder(record: &Record, selection: &Selection, folder: &Path) -> Result<Copied> {
    let parent = folder.parent().unwrap_or(folder);
    fs::create_dir_all(parent)?;
    let draft = tempfile::Builder::new().prefix(".hansard-").tempdir_in(parent)?;
    let written = Vault { record, folder: draft.path(), selection }.write_pages()?;
    // An empty folder is filled and not replaced: it may be the one that the user's shell is in.
    fs::create_dir_all(folder)?;
    for entry in draft.path().read_dir()? {
        let entry = entry?;
        fs::rename(entry.path(), folder.join(entry.file_name()))?;
    }
    Ok(Copied { path: folder.display().to_string(), ..written })
}
