//! Decides whether a path, a project, a session or an event is kept out of the record.

use std::path::{Path, PathBuf};

use anyhow::Result;
use hansard_agents::folders_with_slug;
use hansard_home::Home;
use hansard_home::config::Config;
use hansard_model::{Event, FolderClue, Kind, SessionInfo};
use hansard_projects::slashed;
use hansard_shell::path::is_absolute;
use hansard_store::Record;

use crate::judge::Judge;
use crate::touched::{Resolver, Touch};

/// Bars what `capture.exclude` names, and whatever happens in the store's own folder.
pub struct Gate {
    /// None without exclusions, so that nothing is read or parsed for them.
    judge: Option<Judge>,
    /// The user's home folder.
    user: String,
    /// Our own model calls run here, and must not be recorded if the agent writes a transcript all the same.
    store: PathBuf,
}

impl Gate {
    pub fn new(config: &Config, home: &Home) -> Result<Self> {
        let patterns = &config.capture.exclude;
        let judge = if patterns.is_empty() { None } else { Some(Judge::new(patterns, &home.environment)?) };
        Ok(Self { judge, user: slashed(&home.environment.home.to_string_lossy()), store: home.folder.clone() })
    }

    pub fn excludes_anything(&self) -> bool {
        self.judge.is_some()
    }

    /// Whether a file or a folder is excluded, or is in a repository that is.
    pub fn bars_path(&self, path: &str) -> bool {
        Path::new(path).starts_with(&self.store)
            || self.judge.as_ref().is_some_and(|judge| judge.bars_path(&slashed(path)))
    }

    /// Takes a project's key: a folder, a remote or a name.
    pub fn bars_project(&self, key: &str) -> bool {
        if is_absolute(key) {
            return self.bars_folder(key, false);
        }
        self.judge.as_ref().is_some_and(|judge| judge.bars_remote(key))
    }

    /// Whether work in this folder is excluded. `has_remote` says that the transcript names the folder's repository.
    pub fn bars_folder(&self, folder: &str, has_remote: bool) -> bool {
        self.bars_path(folder) || self.judge.as_ref().is_some_and(|judge| judge.bars_checkout(folder, has_remote))
    }

    /// Whether all of a session is excluded. `clue` is what its transcript's own path says of its folder.
    pub fn bars_session(&self, record: &Record, info: &SessionInfo, clue: Option<&FolderClue>) -> Result<bool> {
        if info.cwd.as_deref().is_some_and(|cwd| self.bars_folder(cwd, info.remote.is_some())) {
            return Ok(true);
        }
        let Some(judge) = &self.judge else { return Ok(false) };
        if info.remote.as_deref().is_some_and(|url| judge.bars_address(url)) {
            return Ok(true);
        }
        match clue {
            Some(FolderClue::Slug(slug)) => Ok(self.bars_slug(judge, slug)),
            Some(FolderClue::Hash(hash)) => self.bars_hash(judge, record, hash),
            None => Ok(false),
        }
    }

    /// Judges the folders that have this slug or, if none is left on the disk, the slug itself.
    fn bars_slug(&self, judge: &Judge, slug: &str) -> bool {
        let folders = folders_with_slug(slug);
        if folders.is_empty() {
            return judge.exclusions.covers_slug(slug);
        }
        folders.iter().any(|folder| self.bars_folder(&folder.to_string_lossy(), false))
    }

    /// Judges the folder whose path has this hash.
    fn bars_hash(&self, judge: &Judge, record: &Record, hash: &str) -> Result<bool> {
        if let Some(folder) = judge.folder_with_hash(record, hash)? {
            return Ok(self.bars_folder(folder, false));
        }
        // Nothing says where it was, so it may be any project that is excluded.
        Ok(judge.exclusions.has_remotes() || judge.exclusions.roots().any(|root| !Path::new(root).is_file()))
    }

    /// Resolves paths from the folder that an event happened in. `cwd` is its session's.
    pub(crate) fn resolver(&self, event: &Event, cwd: Option<&str>) -> Resolver<'_> {
        let start = Resolver { user: &self.user, folder: cwd.map(slashed).unwrap_or_default() };
        Resolver { user: &self.user, folder: start.path(event.details.folder.as_deref().unwrap_or_default()) }
    }

    /// Whether the event itself happened in, names or shows something excluded.
    pub(crate) fn bars_event(&self, event: &Event, cwd: Option<&str>) -> bool {
        let Some(judge) = &self.judge else { return false };
        let resolver = self.resolver(event, cwd);
        if event.details.folder.is_some() && self.bars_folder(&resolver.folder, false) {
            return true;
        }
        let touches = if event.kind == Kind::ToolResult { resolver.shown_by(event) } else { resolver.named_by(event) };
        touches.iter().any(|touch| match touch {
            Touch::Path(path) => judge.bars_path(path),
            Touch::Glob(glob) => judge.bars_glob(glob),
            Touch::Address(url) => judge.bars_address(url),
        })
    }
}
