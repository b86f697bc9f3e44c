//! Judges one name, session or event by the exclusions.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use anyhow::Result;
use hansard_model::{Event, FolderClue, Kind, SessionInfo};
use hansard_shell::path::is_absolute;
use hansard_store::Record;

use super::disk;
use super::exclusions::Exclusions;
use super::touched::{Resolver, Touch};
use crate::config::Config;
use crate::git::{self, Aliases};
use crate::home::Home;
use crate::locked;
use crate::project::{Place, slashed};

/// The verdicts on this many paths are remembered.
const REMEMBERED_PATHS: usize = 100_000;

pub struct Gate {
    /// None without exclusions, so that nothing is read or parsed for them.
    excluding: Option<Excluding>,
    user: String,
    /// Our own model calls run here, and must not be recorded if the agent writes a transcript all the same.
    store: PathBuf,
}

struct Excluding {
    exclusions: Exclusions,
    aliases: Aliases,
    user: PathBuf,
    /// By path, whether it leads to something excluded on this disk.
    verdicts: Mutex<HashMap<String, bool>>,
    hashed_folders: OnceLock<HashMap<String, String>>,
}

impl Gate {
    pub fn new(config: &Config, home: &Home) -> Result<Self> {
        let patterns = &config.capture.exclude;
        let mut excluding = None;
        if !patterns.is_empty() {
            let aliases = Aliases::of(&home.places);
            excluding = Some(Excluding {
                exclusions: Exclusions::new(patterns, &home.places.home, &aliases)?,
                aliases,
                user: home.places.home.clone(),
                verdicts: Mutex::default(),
                hashed_folders: OnceLock::new(),
            });
        }
        Ok(Self { excluding, user: slashed(&home.places.home.to_string_lossy()), store: home.folder.clone() })
    }

    pub fn excludes_anything(&self) -> bool {
        self.excluding.is_some()
    }

    /// Whether a file or a folder is excluded, or is in a repository that is.
    pub fn bars_path(&self, path: &str) -> bool {
        Path::new(path).starts_with(&self.store)
            || self.excluding.as_ref().is_some_and(|rules| rules.bars_path(&slashed(path)))
    }

    /// Takes a project's key: a folder, a remote or a name.
    pub fn bars_project(&self, key: &str) -> bool {
        if is_absolute(key) {
            return self.bars_folder(key, false);
        }
        self.excluding.as_ref().is_some_and(|rules| rules.exclusions.covers_remote(&rules.aliases.with_real_host(key)))
    }

    /// Whether work in this folder is excluded. `has_remote` says that the transcript names the folder's repository.
    pub fn bars_folder(&self, folder: &str, has_remote: bool) -> bool {
        self.bars_path(folder) || self.excluding.as_ref().is_some_and(|rules| rules.bars_checkout(folder, has_remote))
    }

    pub fn bars_session(&self, record: &Record, info: &SessionInfo, clue: Option<&FolderClue>) -> Result<bool> {
        if info.cwd.as_deref().is_some_and(|cwd| self.bars_folder(cwd, info.remote.is_some())) {
            return Ok(true);
        }
        let Some(rules) = &self.excluding else { return Ok(false) };
        if info.remote.as_deref().is_some_and(|url| rules.bars_address(url)) {
            return Ok(true);
        }
        Ok(match clue {
            None => false,
            Some(FolderClue::Slug(slug)) => match &hansard_sources::folders_with_slug(slug)[..] {
                [] => rules.exclusions.covers_slug(slug),
                folders => folders.iter().any(|folder| self.bars_folder(&folder.to_string_lossy(), false)),
            },
            Some(FolderClue::Hash(hash)) => match rules.folder_with_hash(record, hash)? {
                Some(folder) => self.bars_folder(folder, false),
                // Nothing says where it was, so it may be any project that is excluded.
                None => rules.exclusions.has_remotes() || rules.exclusions.roots().next().is_some(),
            },
        })
    }

    /// Resolves paths from the folder that an event happened in. `cwd` is its session's.
    pub(super) fn resolver(&self, event: &Event, cwd: Option<&str>) -> Resolver<'_> {
        let start = Resolver { user: &self.user, folder: cwd.map(slashed).unwrap_or_default() };
        Resolver { user: &self.user, folder: start.path(event.details.folder.as_deref().unwrap_or_default()) }
    }

    /// Whether the event itself happened in, names or shows something excluded.
    pub(super) fn bars_event(&self, event: &Event, cwd: Option<&str>) -> bool {
        let Some(rules) = &self.excluding else { return false };
        let resolver = self.resolver(event, cwd);
        if event.details.folder.is_some() && self.bars_folder(&resolver.folder, false) {
            return true;
        }
        let touches = if event.kind == Kind::ToolResult { resolver.shown_by(event) } else { resolver.named_by(event) };
        touches.iter().any(|touch| match touch {
            Touch::Path(path) => rules.bars_path(path),
            Touch::Glob(glob) => rules.bars_glob(glob),
            Touch::Address(url) => rules.bars_address(url),
        })
    }
}

impl Excluding {
    fn bars_path(&self, path: &str) -> bool {
        self.exclusions.covers(path) || (Path::new(path).is_absolute() && self.is_excluded_on_disk(Path::new(path)))
    }

    fn bars_glob(&self, glob: &str) -> bool {
        self.bars_path(glob)
            || self.exclusions.covers_glob(glob)
            || (is_absolute(glob) && disk::expand(glob).iter().any(|path| self.bars_path(path)))
    }

    fn bars_address(&self, url: &str) -> bool {
        self.aliases.keys_of_address(url).iter().any(|key| self.exclusions.covers_remote(key))
    }

    /// Whether the folder is a worktree of an excluded checkout, or is gone and may have been one.
    fn bars_checkout(&self, folder: &str, has_remote: bool) -> bool {
        let place = Place::of(folder, None, false, &self.user);
        let is_unknown = !place.certain && !has_remote && !Path::new(folder).exists();
        self.bars_path(&place.main)
            || (is_unknown && self.exclusions.is_named_like_a_remote(&(slashed(folder) + "/"), '/'))
    }

    /// Whether the path or a folder above it is a link to something excluded, or the top of an excluded repository.
    fn is_excluded_on_disk(&self, path: &Path) -> bool {
        let name = path.to_string_lossy();
        if let Some(verdict) = locked(&self.verdicts).get(&*name) {
            return *verdict;
        }
        let verdict =
            self.leads_to_excluded(path) || path.parent().is_some_and(|above| self.is_excluded_on_disk(above));
        let mut verdicts = locked(&self.verdicts);
        if verdicts.len() >= REMEMBERED_PATHS {
            verdicts.clear();
        }
        verdicts.insert(name.into_owned(), verdict);
        verdict
    }

    fn leads_to_excluded(&self, path: &Path) -> bool {
        let Ok(entry) = path.symlink_metadata() else { return false };
        let Ok(real) = dunce::canonicalize(path) else { return false };
        if real != path {
            return self.bars_path(&slashed(&real.to_string_lossy()));
        }
        // A repository of dotfiles does not make everything in the home folder one project.
        let git = git::common_folder(path).filter(|_| entry.is_dir() && path != self.user);
        git.is_some_and(|git| {
            let is_worktree_of_excluded =
                git.parent().is_some_and(|main| self.exclusions.covers(&main.to_string_lossy()));
            is_worktree_of_excluded
                || match self.aliases.keys_of_repository(&git) {
                    Some(keys) => keys.iter().any(|key| self.exclusions.covers_remote(key)),
                    None => self.exclusions.has_remotes(),
                }
        })
    }

    fn folder_with_hash(&self, record: &Record, hash: &str) -> Result<Option<&str>> {
        if self.hashed_folders.get().is_none() {
            let roots = self.exclusions.roots().map(PathBuf::from).chain([self.user.clone()]).collect();
            let known = record.folders().map(|folder| Ok(PathBuf::from(folder?.path))).collect::<Result<_>>()?;
            self.hashed_folders.get_or_init(|| disk::hashed_folders(roots, known));
        }
        Ok(self.hashed_folders.get().and_then(|folders| folders.get(hash)).map(String::as_str))
    }
}
