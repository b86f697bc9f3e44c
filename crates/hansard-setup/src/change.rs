//! A change to one file, and writing it safely while an agent may be writing the same file.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hansard_home::platform;
use serde_json::Value;

use crate::{plugin, syntax};

/// Claude Code keeps much of its state in `.claude.json`, which has been seen to reach tens of megabytes.
const MAX_BYTES: u64 = 128 << 20;
const TRIES: usize = 10;

/// A file's text now and afterwards. None is no file.
pub struct Change {
    path: PathBuf,
    before: Option<String>,
    after: Option<String>,
}

impl Change {
    /// None if `edit` changes nothing. A file that is left with nothing in it goes, unless it is a link.
    pub fn of_settings(path: PathBuf, edit: impl FnOnce(&mut Value) -> Result<()>) -> Result<Option<Self>> {
        let before = read(&path)?;
        let Some(text) = syntax::edited(&path, before.as_deref().unwrap_or_default(), edit)? else { return Ok(None) };
        let is_bare = text.chars().all(|c| c.is_whitespace() || "{}".contains(c));
        let after = if is_bare && !path.is_symlink() { None } else { Some(text) };
        if before.is_some() {
            ensure!(!path.metadata()?.permissions().readonly(), "it is read-only");
        }
        Ok(Some(Self { path, before, after }))
    }

    /// Writes our plugin, or with None removes it. Someone else's file of the same name is never touched.
    pub(crate) fn of_plugin(path: PathBuf, after: Option<String>) -> Result<Option<Self>> {
        let before = read(&path)?;
        if before.as_deref().is_some_and(|text| !plugin::is_ours(text)) {
            ensure!(after.is_none(), "Hansard did not write it, so rename it");
            return Ok(None);
        }
        Ok((before != after).then_some(Self { path, before, after }))
    }

    pub fn diff(&self) -> String {
        let name = self.path.to_string_lossy();
        let diff = similar::TextDiff::from_lines(self.before.as_deref().unwrap_or_default(), self.text_after());
        diff.unified_diff().context_radius(2).header(&name, &name).to_string()
    }

    pub fn text_after(&self) -> &str {
        self.after.as_deref().unwrap_or_default()
    }

    /// Carries out what `plan` gives. If an agent writes the file meanwhile, the change is worked out again.
    pub fn carry_out(plan: impl Fn() -> Result<Option<Self>>) -> Result<()> {
        for _ in 0..TRIES {
            let Some(change) = plan()? else { return Ok(()) };
            if change.apply()? {
                return Ok(());
            }
        }
        bail!("another program keeps writing it; close that, and try again")
    }

    /// False if nothing was done, because the file is no longer as it was.
    fn apply(&self) -> Result<bool> {
        match &self.after {
            Some(text) => self.write(text),
            None => self.remove(),
        }
    }

    fn remove(&self) -> Result<bool> {
        if !self.is_unchanged()? {
            return Ok(false);
        }
        fs::remove_file(&self.path)?;
        Ok(true)
    }

    /// It writes through a link, so that a dotfiles repository keeps its file.
    fn write(&self, text: &str) -> Result<bool> {
        let mut path = self.path.clone();
        let mut permissions = None;
        if let Some(before) = &self.before {
            if !plugin::is_ours(before) {
                self.back_up(before).context("cannot back it up")?;
            }
            path = path.canonicalize()?;
            permissions = Some(path.metadata()?.permissions());
        }
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new().prefix(".hansard").tempfile_in(folder)?;
        draft.write_all(text.as_bytes())?;
        if let Some(permissions) = permissions {
            draft.as_file().set_permissions(permissions)?;
        }
        draft.as_file().sync_all()?;
        hansard_model::fault::point()?;
        if !self.is_unchanged()? {
            return Ok(false);
        }
        draft.persist(&path)?;
        Ok(true)
    }

    /// Reading a large file takes long enough for a write to come in, so its stamp is compared last.
    fn is_unchanged(&self) -> Result<bool> {
        let stamp = || self.path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
        let before_reading = stamp();
        Ok(read(&self.path)? == self.before && stamp() == before_reading)
    }

    /// The first backup is the file as it was before Hansard, so it is never replaced.
    fn back_up(&self, text: &str) -> Result<()> {
        let first = self.path.with_added_extension("hansard-backup");
        let path = if first.exists() { first.with_added_extension("latest") } else { first };
        platform::write_durably(&path, |mut file| Ok(file.write_all(text.as_bytes())?))
    }
}

/// The file's text, or None if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    match path.metadata() {
        Ok(metadata) => {
            ensure!(metadata.len() <= MAX_BYTES, "it is larger than {} MB", MAX_BYTES >> 20);
            Ok(Some(fs::read_to_string(path)?))
        }
        Err(error) if error.kind() == ErrorKind::NotFound => {
            ensure!(!path.is_symlink(), "it is a link to a file that does not exist");
            Ok(None)
        }
        Err(error) => Err(error.into()),
    }
}
