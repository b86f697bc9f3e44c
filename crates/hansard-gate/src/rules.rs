//! Judges one name, session or event by the exclusions.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use anyhow::Result;
use hansard_home::config::Config;
use hansard_home::{Home, locked};
use hansard_model::{Event, FolderClue, Kind, SessionInfo};
use hansard_projects::git::{self, Aliases};
use hansard_projects::{Location, slashed};
use hansard_shell::path::is_absolute;
use hansard_store::Record;

use crate::disk;
use crate::exclusions::Exclusions;
use crate::touched::{Resolver, Touch};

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
    verdicts: Mutex<HashMap<PathBuf, Verdict>>,
    globs: Mutex<HashMap<String, bool>>,
    hashed_folders: OnceLock<HashMap<String, String>>,
}

/// What the disk says of one path, whatever is above it.
#[derive(Clone, Copy)]
enum Verdict {
    Allowed,
    Excluded,
    Missing,
}

impl Gate {
    pub fn new(config: &Config, home: &Home) -> Result<Self> {
        let patterns = &config.capture.exclude;
        let mut excluding = None;
        if !patterns.is_empty() {
            let aliases = Aliases::of(&home.environment);
            excluding = Some(Excluding {
                exclusions: Exclusions::new(patterns, &home.environment.home, &aliases)?,
                aliases,
                user: home.environment.home.clone(),
                verdicts: Mutex::default(),
                globs: Mutex::default(),
                hashed_folders: OnceLock::new(),
            });
        }
        Ok(Self { excluding, user: slashed(&home.environment.home.to_string_lossy()), store: home.folder.clone() })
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
            Some(FolderClue::Slug(slug)) => match &hansard_agents::folders_with_slug(slug)[..] {
                [] => rules.exclusions.covers_slug(slug),
                folders => folders.iter().any(|folder| self.bars_folder(&folder.to_string_lossy(), false)),
            },
            Some(FolderClue::Hash(hash)) => match rules.folder_with_hash(record, hash)? {
                Some(folder) => self.bars_folder(folder, false),
                // Nothing says where it was, so it may be any project that is excluded.
                None => {
                    rules.exclusions.has_remotes() || rules.exclusions.roots().any(|root| !Path::new(root).is_file())
                }
            },
        })
    }

    /// Resolves paths from the folder that an event happened in. `cwd` is its session's.
    pub(crate) fn resolver(&self, event: &Event, cwd: Option<&str>) -> Resolver<'_> {
        let start = Resolver { user: &self.user, folder: cwd.map(slashed).unwrap_or_default() };
        Resolver { user: &self.user, folder: start.path(event.details.folder.as_deref().unwrap_or_default()) }
    }

    /// Whether the event itself happened in, names or shows something excluded.
    pub(crate) fn bars_event(&self, event: &Event, cwd: Option<&str>) -> bool {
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

fn remember<K: Eq + Hash, V: Copy>(verdicts: &Mutex<HashMap<K, V>>, key: K, verdict: V) -> V {
    let mut verdicts = locked(verdicts);
    if verdicts.len() >= REMEMBERED_PATHS {
        verdicts.clear();
    }
    verdicts.insert(key, verdict);
    verdict
}

impl Excluding {
    fn bars_path(&self, path: &str) -> bool {
        self.exclusions.covers(path) || (Path::new(path).is_absolute() && self.is_excluded_on_disk(Path::new(path)))
    }

    fn bars_glob(&self, glob: &str) -> bool {
        if let Some(verdict) = locked(&self.globs).get(glob) {
            return *verdict;
        }
        let verdict = self.bars_path(glob)
            || self.exclusions.covers_glob(glob)
            || (is_absolute(glob) && disk::expand(glob).iter().any(|path| self.bars_path(path)));
        remember(&self.globs, glob.to_owned(), verdict)
    }

    fn bars_address(&self, url: &str) -> bool {
        self.aliases.keys_of_address(url).iter().any(|key| self.exclusions.covers_remote(key))
    }

    /// Whether the folder is a worktree of an excluded checkout, or is gone and may have been one.
    fn bars_checkout(&self, folder: &str, has_remote: bool) -> bool {
        let place = Location::of(folder, None, false, &self.user);
        let is_unknown = !place.certain && !has_remote && !Path::new(folder).exists();
        self.bars_path(&place.main)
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
        if let Some(verdict) = locked(&self.verdicts).get(path) {
            return *verdict;
        }
        let verdict = match dunce::canonicalize(path) {
            Err(_) => Verdict::Missing,
            Ok(real) if real != path && self.bars_path(&slashed(&real.to_string_lossy())) => Verdict::Excluded,
            Ok(real) if real == path && self.is_excluded_repository(path) => Verdict::Excluded,
            Ok(_) => Verdict::Allowed,
        };
        remember(&self.verdicts, path.to_owned(), verdict)
    }

    fn is_excluded_repository(&self, top: &Path) -> bool {
        // A repository of dotfiles does not make everything in the home folder one project.
        let Some(git) = git::common_folder(top).filter(|_| top != self.user) else { return false };
        if git.parent().is_some_and(|main| self.exclusions.covers(&slashed(&main.to_string_lossy()))) {
            return true;
        }
        match self.aliases.keys_of_repository(&git) {
            Some(keys) => keys.iter().any(|key| self.exclusions.covers_remote(key)),
            None => self.exclusions.has_remotes(),
        }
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
