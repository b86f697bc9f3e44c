//! Applies the exclusions with the help of the disk, which shows the links and the repositories behind a path.
//!
//! The same paths come up again and again, so its verdicts are remembered.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use anyhow::Result;
use hansard_home::locked;
use hansard_model::Environment;
use hansard_projects::git::{self, Aliases};
use hansard_projects::{Location, slashed};
use hansard_shell::path::is_absolute;
use hansard_store::Record;

use crate::disk;
use crate::exclusions::Exclusions;

/// The verdicts on this many paths are remembered.
const REMEMBERED_PATHS: usize = 100_000;

pub struct Judge {
    pub exclusions: Exclusions,
    aliases: Aliases,
    /// The user's home folder.
    user: PathBuf,
    path_verdicts: Mutex<HashMap<PathBuf, Verdict>>,
    glob_verdicts: Mutex<HashMap<String, bool>>,
    /// Folders by the hashes of their paths.
    hashed_folders: OnceLock<HashMap<String, String>>,
}

/// What the disk says of one path, whatever is above it.
#[derive(Clone, Copy)]
enum Verdict {
    Allowed,
    Excluded,
    Missing,
}

impl Judge {
    pub fn new(patterns: &[String], environment: &Environment) -> Result<Self> {
        let aliases = Aliases::of(environment);
        Ok(Self {
            exclusions: Exclusions::new(patterns, &environment.home, &aliases)?,
            aliases,
            user: environment.home.clone(),
            path_verdicts: Mutex::default(),
            glob_verdicts: Mutex::default(),
            hashed_folders: OnceLock::new(),
        })
    }

    pub fn bars_path(&self, path: &str) -> bool {
        self.exclusions.covers(path) || (Path::new(path).is_absolute() && self.is_excluded_on_disk(Path::new(path)))
    }

    pub fn bars_glob(&self, glob: &str) -> bool {
        if let Some(verdict) = locked(&self.glob_verdicts).get(glob) {
            return *verdict;
        }
        let verdict = self.bars_path(glob)
            || self.exclusions.covers_glob(glob)
            || (is_absolute(glob) && disk::expand(glob).iter().any(|path| self.bars_path(path)));
        remember(&self.glob_verdicts, glob.to_owned(), verdict)
    }

    /// Takes a remote's key.
    pub fn bars_remote(&self, key: &str) -> bool {
        self.exclusions.covers_remote(&self.aliases.with_real_host(key))
    }

    /// Takes a repository's address as git or a browser would show it.
    pub fn bars_address(&self, url: &str) -> bool {
        self.aliases.keys_of_address(url).iter().any(|key| self.exclusions.covers_remote(key))
    }

    /// Whether the folder is a worktree of an excluded checkout, or is gone and may have been one.
    pub fn bars_checkout(&self, folder: &str, has_remote: bool) -> bool {
        let location = Location::of(folder, None, false, &self.user);
        let is_unknown = !location.certain && !has_remote && !Path::new(folder).exists();
        self.bars_path(&location.main)
            || (is_unknown && self.exclusions.is_named_like_a_remote(&(slashed(folder) + "/"), '/'))
    }

    /// Whether the path or a folder above it is a link to something excluded, or the top of an excluded repository.
    fn is_excluded_on_disk(&self, path: &Path) -> bool {
        let mut above = PathBuf::new();
        for part in path.components() {
            above.push(part);
            match self.verdict(&above) {
                Verdict::Excluded => return true,
                Verdict::Missing => return false,
                Verdict::Allowed => {}
            }
        }
        false
    }

    fn verdict(&self, path: &Path) -> Verdict {
        if let Some(verdict) = locked(&self.path_verdicts).get(path) {
            return *verdict;
        }
        let verdict = match dunce::canonicalize(path) {
            Err(_) => Verdict::Missing,
            Ok(real) if real != path && self.bars_path(&slashed(&real.to_string_lossy())) => Verdict::Excluded,
            Ok(real) if real == path && self.is_excluded_repository(path) => Verdict::Excluded,
            Ok(_) => Verdict::Allowed,
        };
        remember(&self.path_verdicts, path.to_owned(), verdict)
    }

    fn is_excluded_repository(&self, top: &Path) -> bool {
        let Some(git) = git::common_folder(top) else { return false };
        // A repository of dotfiles does not make everything in the home folder one project.
        if top == self.user {
            return false;
        }
        if git.parent().is_some_and(|main| self.exclusions.covers(&slashed(&main.to_string_lossy()))) {
            return true;
        }
        match self.aliases.keys_of_repository(&git) {
            Some(keys) => keys.iter().any(|key| self.exclusions.covers_remote(key)),
            // Its remotes cannot be read, so it may have any that is excluded.
            None => self.exclusions.has_remotes(),
        }
    }

    /// The folder whose path has this hash. The first call walks the folders in which it could be.
    pub fn folder_with_hash(&self, record: &Record, hash: &str) -> Result<Option<&str>> {
        if self.hashed_folders.get().is_none() {
            let roots = self.exclusions.roots().map(PathBuf::from).chain([self.user.clone()]).collect();
            let known = record.folders().map(|folder| Ok(PathBuf::from(folder?.path))).collect::<Result<_>>()?;
            self.hashed_folders.get_or_init(|| disk::hashed_folders(roots, known));
        }
        Ok(self.hashed_folders.get().and_then(|folders| folders.get(hash)).map(String::as_str))
    }
}

/// Keeps the verdict, and returns it.
fn remember<K: Eq + Hash, V: Copy>(verdicts: &Mutex<HashMap<K, V>>, key: K, verdict: V) -> V {
    let mut verdicts = locked(verdicts);
    if verdicts.len() >= REMEMBERED_PATHS {
        verdicts.clear();
    }
    verdicts.insert(key, verdict);
    verdict
}
