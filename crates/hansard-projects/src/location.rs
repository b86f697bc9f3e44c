//! At which address the work in a folder is recorded: its repository's remote, or else the top of its main checkout.

mod settle;

use std::path::{Path, PathBuf};

use hansard_home::redact::stored_name;
use hansard_model::AddressId;
use hansard_model::text::head;
use hansard_store::{Folder, Project, Record, Result};

use crate::checkouts::is_same_checkout;
use crate::git;
use crate::marks::git_folder_clue;
use crate::paths::{can_contain, folders_above, main_checkout_above, slashed};

/// No system has a longer path, and each folder in it costs a look-up.
const LONGEST_PATH: usize = 4096;

/// What the disk and the transcript say of a working folder.
#[derive(Clone, Debug)]
pub struct Location {
    /// The top of this checkout, to which its files' paths are relative.
    pub checkout: String,
    /// The top of the main checkout, which differs for a worktree. It is empty if only the key is known.
    pub main: String,
    pub remote: Option<String>,
    /// The disk or the transcript shows that the folder is in a repository.
    versioned: bool,
    /// `main` was seen to be the top of a repository.
    pub certain: bool,
}

impl Location {
    /// `remote` and `versioned` are what the transcript recorded, which is all there is once the folder is gone.
    /// `user` is the user's home folder.
    pub fn of(cwd: &str, remote: Option<&str>, versioned: bool, user: &Path) -> Self {
        let cwd = head(cwd, LONGEST_PATH);
        let recorded_remote = remote.and_then(git::remote_key);
        let given = Path::new(cwd);
        let real = if given.is_absolute() { dunce::canonicalize(given).ok() } else { None };
        let cwd = slashed(cwd);
        let main_above = main_checkout_above(&cwd).filter(|main| !Path::new(main).is_absolute() || can_contain(main));
        let Some((top, git_folder)) = repository_around(real.as_deref().unwrap_or(given), user) else {
            return Self {
                main: main_above.unwrap_or(&cwd).to_owned(),
                versioned: versioned || recorded_remote.is_some() || main_above.is_some(),
                checkout: cwd,
                remote: recorded_remote,
                certain: false,
            };
        };
        let is_deleted_worktree = real.is_none() && main_above.is_some();
        let checkout = if is_deleted_worktree { cwd } else { as_text(spelling_of(top, given)) };
        let main = match git_folder.parent() {
            Some(parent) if git_folder.ends_with(".git") => parent,
            _ => &git_folder,
        };
        let remote = git::origin(&git_folder).or(recorded_remote);
        Self { checkout, main: as_text(main), remote, versioned: true, certain: true }
    }

    /// A location known only by the key of its address, as in an export.
    pub fn keyed(key: &str, checkout: Option<&str>) -> Self {
        let checkout = checkout.unwrap_or_default().to_owned();
        Self { checkout, main: String::new(), remote: Some(key.to_owned()), versioned: true, certain: true }
    }

    /// The repository that this one is a submodule of.
    pub(crate) fn superproject(&self, user: &Path) -> Option<Self> {
        if !self.is_on_disk() {
            return None;
        }
        let above = git::superproject(Path::new(&self.checkout))?;
        Some(Self::of(&above.to_string_lossy(), None, false, user))
    }

    /// Whether this is a repository that was found on this disk.
    fn is_on_disk(&self) -> bool {
        self.certain && !self.main.is_empty()
    }

    /// The location as the record spells it, which is without secrets and forgotten strings.
    fn as_stored(&self, record: &Record) -> Result<Self> {
        let main = if self.main.is_empty() { String::new() } else { stored_name(record, &self.main)? };
        let remote = self.remote.as_deref().map(|key| stored_name(record, key)).transpose()?;
        Ok(Self { main, remote, ..self.clone() })
    }

    /// The known folder whose project this location is in: itself, or the nearest one above that can contain it.
    fn known_folder(&self, record: &Record) -> Result<Option<Folder>> {
        if let Some(own) = record.folder(&self.main)? {
            return Ok(Some(own));
        }
        if self.certain {
            return Ok(None);
        }
        for above in folders_above(&self.main).filter(|folder| can_contain(folder)) {
            if let Some(known) = record.folder(above)?
                && (known.versioned || !self.versioned)
            {
                return Ok(Some(known));
            }
        }
        Ok(None)
    }

    /// The key of the address, whether or not the record has it yet.
    pub fn key(&self, record: &Record) -> Result<String> {
        let stored = self.as_stored(record)?;
        Ok(match stored.remote {
            Some(remote) => remote,
            None => stored.known_folder(record)?.map_or(stored.main, |known| known.address.key),
        })
    }

    /// The project, if the record has it. A checkout whose remote has changed since it was last entered keeps its own.
    pub fn project(&self, record: &Record) -> Result<Option<Project>> {
        let key = self.key(record)?;
        let stored = self.as_stored(record)?;
        if let Some(known) = record.folder(&stored.main)? {
            if known.address.key != key && stored.is_same_repository(record, &known, &key)? {
                return record.project_at(known.address.id);
            }
            return record.project_by_key(&key);
        }
        let project = record.project_by_key(&key)?;
        match self.addresses_before_a_move(record)?.first() {
            Some(former) if project.is_none() => record.project_at(*former),
            _ => Ok(project),
        }
    }

    /// The folders at which this very checkout was recorded while it had no remote.
    fn addresses_before_a_move(&self, record: &Record) -> Result<Vec<AddressId>> {
        match git_folder_clue(&self.main) {
            Some(clue) if self.is_on_disk() => record.addresses_with(clue),
            _ => Ok(Vec::new()),
        }
    }

    /// Whether the repository that is now at `key` is the one that the folder is known for.
    fn is_same_repository(&self, record: &Record, known: &Folder, key: &str) -> Result<bool> {
        let seen = record.checkout(&self.main)?.map(|checkout| checkout.seen);
        Ok(is_same_checkout(&self.main, seen, &known.address.key, key))
    }
}

fn as_text(path: &Path) -> String {
    slashed(&path.to_string_lossy())
}

/// The top of the nearest checkout at or above `start`, and the git folder that it shares with its worktrees.
fn repository_around<'a>(start: &'a Path, user: &Path) -> Option<(&'a Path, PathBuf)> {
    for (levels_up, folder) in start.ancestors().enumerate() {
        // A repository of dotfiles does not make everything in the home folder one project.
        if !folder.is_absolute() || (levels_up > 0 && folder == user) {
            return None;
        }
        if let Some(git_folder) = git::common_folder(folder) {
            return Some((folder, git_folder));
        }
    }
    None
}

/// How the `given` folder spells the top of its checkout, which differs from the real path behind a symbolic link.
fn spelling_of<'a>(top: &'a Path, given: &'a Path) -> &'a Path {
    given.ancestors().find(|folder| dunce::canonicalize(folder).is_ok_and(|real| real == top)).unwrap_or(top)
}
