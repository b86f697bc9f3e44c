//! Plan, then act: what each file is to become, and writing it safely.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hansard_core::Environment;
use hansard_core::home::platform;
use serde_json::Value;

use super::agents::{Agent, Hooks};
use super::launcher::Launcher;
use super::{entries, syntax};

/// Claude Code keeps much of its state in `.claude.json`, which has been seen to reach tens of megabytes.
const MAX_BYTES: u64 = 128 << 20;
const TRIES: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Wire,
    Unwire,
}

/// One of an agent's files, and which of our entries belong in it.
pub struct Target {
    pub agent: &'static Agent,
    pub path: PathBuf,
    pub hooks: bool,
    pub server: bool,
}

/// A file's text now and afterwards. None is no file.
pub struct Change {
    path: PathBuf,
    before: Option<String>,
    after: Option<String>,
}

impl Target {
    /// The one with the hooks comes first.
    pub fn all(agent: &'static Agent, environment: &Environment) -> Vec<Self> {
        let (hooks, server) = (Self::hooks(agent, environment), (agent.server.file)(environment));
        if hooks.path == server {
            vec![Self { server: true, ..hooks }]
        } else {
            vec![hooks, Self { agent, path: server, hooks: false, server: true }]
        }
    }

    /// The `.jsonc` beside the server's `.json`, where an earlier setup put our entry if it was the only one then.
    pub fn commented(agent: &'static Agent, environment: &Environment) -> Option<Self> {
        let server =
            Some((agent.server.file)(environment)).filter(|path| path.extension().is_some_and(|own| own == "json"))?;
        Some(Self { agent, path: server.with_extension("jsonc"), hooks: false, server: true })
    }

    pub fn hooks(agent: &'static Agent, environment: &Environment) -> Self {
        Self { agent, path: (agent.folder)(environment).join(agent.hooks_file), hooks: true, server: false }
    }

    pub fn enables_plugin(&self) -> bool {
        let settings = read(&self.path).ok().flatten().and_then(|text| syntax::value(&self.path, &text).ok());
        settings.is_some_and(|settings| entries::enables_plugin(&settings))
    }

    /// None if the file is as it should be.
    pub fn plan(&self, goal: Goal, launcher: &Launcher) -> Result<Option<Change>> {
        let (agent, path) = (self.agent, self.path.clone());
        if let (Hooks::Plugin(source), true) = (&agent.hooks, self.hooks) {
            let (before, after) = (read(&path)?, (goal == Goal::Wire).then(|| entries::plugin(source, launcher)));
            return match before.as_deref().is_none_or(entries::is_our_plugin) {
                false if goal == Goal::Wire => bail!("Hansard did not write it, so rename it"),
                is_ours => Ok((is_ours && before != after).then_some(Change { path, before, after })),
            };
        }
        Change::of_settings(path, |settings| {
            match (&agent.hooks, goal) {
                (Hooks::Table(table), Goal::Wire) if self.hooks => {
                    entries::add_hooks(settings, agent.name, table, launcher)?
                }
                (Hooks::Table(_), Goal::Unwire) if self.hooks => entries::remove_hooks(settings, launcher),
                _ => {}
            }
            match goal {
                Goal::Wire if self.server => entries::add_server(settings, &agent.server, launcher)?,
                Goal::Unwire if self.server => entries::remove_server(settings, &agent.server),
                _ => {}
            }
            Ok(())
        })
    }
}

impl Change {
    /// None if `edit` changes nothing. A file that is left with nothing in it goes, unless it is a link.
    pub fn of_settings(path: PathBuf, edit: impl FnOnce(&mut Value) -> Result<()>) -> Result<Option<Self>> {
        let before = read(&path)?;
        let Some(text) = syntax::edited(&path, before.as_deref().unwrap_or_default(), edit)? else { return Ok(None) };
        let is_bare = text.chars().all(|c| c.is_whitespace() || "{}".contains(c)) && !path.is_symlink();
        if before.is_some() {
            ensure!(!path.metadata()?.permissions().readonly(), "it is read-only");
        }
        Ok(Some(Self { path, before, after: (!is_bare).then_some(text) }))
    }

    pub fn diff(&self) -> String {
        let [before, after] = [&self.before, &self.after].map(|text| text.as_deref().unwrap_or_default());
        let name = self.path.to_string_lossy();
        similar::TextDiff::from_lines(before, after).unified_diff().context_radius(2).header(&name, &name).to_string()
    }

    pub fn text_after(&self) -> &str {
        self.after.as_deref().unwrap_or_default()
    }

    /// Carries out what `plan` gives. If an agent writes the file meanwhile, the change is worked out again.
    pub fn carry_out(plan: impl Fn() -> Result<Option<Self>>) -> Result<()> {
        for _ in 0..TRIES {
            if plan()?.map_or(Ok(true), |change| change.apply())? {
                return Ok(());
            }
        }
        bail!("another program keeps writing it; close that, and try again")
    }

    /// False if the file is no longer as it was. It writes through a link, so that a dotfiles repository keeps its file.
    fn apply(&self) -> Result<bool> {
        let Some(after) = &self.after else {
            return Ok(self.is_unchanged()? && fs::remove_file(&self.path).map(|()| true)?);
        };
        let mut path = self.path.clone();
        let mut permissions = None;
        if let Some(before) = &self.before {
            if !entries::is_our_plugin(before) {
                self.back_up(before).context("cannot back it up")?;
            }
            path = path.canonicalize()?;
            permissions = Some(path.metadata()?.permissions());
        }
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new().prefix(".hansard").tempfile_in(folder)?;
        draft.write_all(after.as_bytes())?;
        permissions.map_or(Ok(()), |permissions| draft.as_file().set_permissions(permissions))?;
        draft.as_file().sync_all()?;
        hansard_model::fault::point()?;
        Ok(self.is_unchanged()? && draft.persist(&path).map(|_| true)?)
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

fn read(path: &Path) -> Result<Option<String>> {
    match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            ensure!(!path.is_symlink(), "it is a link to a file that does not exist");
            Ok(None)
        }
        metadata => {
            ensure!(metadata?.len() <= MAX_BYTES, "it is larger than {} MB", MAX_BYTES >> 20);
            Ok(Some(fs::read_to_string(path)?))
        }
    }
}
