//! At which address the work in a folder is recorded: its repository's remote, or else the top of its main checkout.

use std::path::Path;

use hansard_home::redact::stored_name;
use hansard_model::text::head;
use hansard_model::{AddressId, Time};
use hansard_store::{Address, Checkout, Clue, Folder, Project, Record, Result, Tx};

use crate::git;
use crate::marks::{git_folder_clue, name_mark};
use crate::survey::ask_for_survey;

/// Folders in which agents and people keep a repository's worktrees.
const WORKTREE_FOLDERS: &[&str] = &["/.claude/worktrees/", "/.worktrees/"];

/// No system has a longer one, and each folder in it costs a look-up.
const LONGEST_PATH: usize = 4096;

/// What the disk and the transcript say of a working folder.
#[derive(Clone, Debug)]
pub struct Location {
    /// The top of this checkout, to which its files' paths are relative.
    pub checkout: String,
    /// The top of the main checkout, which differs for a worktree.
    pub main: String,
    pub remote: Option<String>,
    versioned: bool,
    /// `main` was seen to be the top of a repository.
    pub certain: bool,
}

/// A path with forward slashes and none at its end, so that paths from any system compare as text.
pub fn slashed(path: &str) -> String {
    let path = path.replace('\\', "/");
    if path.len() > 1 { path.trim_end_matches('/').to_owned() } else { path }
}

fn shown(path: &Path) -> String {
    slashed(&path.to_string_lossy())
}

impl Location {
    /// `remote` and `versioned` are what the transcript recorded, which is all there is once the folder is gone.
    pub fn of(cwd: &str, remote: Option<&str>, versioned: bool, user: &Path) -> Self {
        let (cwd, recorded) = (head(cwd, LONGEST_PATH), remote.and_then(git::remote_key));
        let given = Path::new(cwd);
        let real = given.is_absolute().then(|| dunce::canonicalize(given).ok()).flatten();
        // A repository of dotfiles does not make everything in the home folder one project.
        let folders = real.as_deref().unwrap_or(given).ancestors().enumerate();
        let mut folders = folders.take_while(|(up, folder)| folder.is_absolute() && (*up == 0 || *folder != user));
        let cwd = slashed(cwd);
        let worktree_of = WORKTREE_FOLDERS.iter().find_map(|marker| cwd.split_once(marker));
        let worktree_of = worktree_of
            .map(|(main, _)| main.to_owned())
            .filter(|main| !Path::new(main).is_absolute() || can_contain(main));
        let Some((top, common)) = folders.find_map(|(_, folder)| Some((folder, git::common_folder(folder)?))) else {
            let versioned = versioned || recorded.is_some() || worktree_of.is_some();
            return Self {
                main: worktree_of.unwrap_or_else(|| cwd.clone()),
                checkout: cwd,
                remote: recorded,
                versioned,
                certain: false,
            };
        };
        let main = common.parent().filter(|_| common.ends_with(".git")).unwrap_or(&common);
        // The transcript's own spelling of the top, which differs from the real one behind a symbolic link.
        let spelt =
            given.ancestors().find(|folder| dunce::canonicalize(folder).is_ok_and(|real| real == top)).unwrap_or(top);
        let checkout = if real.is_none() && worktree_of.is_some() { cwd } else { shown(spelt) };
        Self { checkout, main: shown(main), remote: git::origin(&common).or(recorded), versioned: true, certain: true }
    }

    /// A place known only by the key of its address, as in an export.
    pub fn keyed(key: &str, checkout: Option<&str>) -> Self {
        let checkout = checkout.unwrap_or_default().to_owned();
        Self { checkout, main: String::new(), remote: Some(key.to_owned()), versioned: true, certain: true }
    }

    /// The repository that this one is a submodule of.
    pub fn superproject(&self, user: &Path) -> Option<Self> {
        let above = git::superproject(Path::new(&self.checkout)).filter(|_| self.certain && !self.main.is_empty())?;
        Some(Self::of(&above.to_string_lossy(), None, false, user))
    }

    /// The place as the record spells it, which is without secrets and forgotten strings.
    fn as_stored(&self, record: &Record) -> Result<Self> {
        let main = if self.main.is_empty() { String::new() } else { stored_name(record, &self.main)? };
        let remote = self.remote.as_deref().map(|key| stored_name(record, key)).transpose()?;
        Ok(Self { main, remote, ..self.clone() })
    }

    /// The known folder whose project this place is in: itself, or the nearest one above that can contain it.
    fn known_folder(&self, record: &Record) -> Result<Option<Folder>> {
        if let Some(own) = record.folder(&self.main)? {
            return Ok(Some(own));
        }
        let above = self
            .main
            .rmatch_indices('/')
            .map(|(at, _)| &self.main[..at])
            .filter(|folder| !self.certain && can_contain(folder));
        for folder in above {
            if let Some(known) = record.folder(folder)?.filter(|known| known.versioned || !self.versioned) {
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
        match record.folder(&stored.main)? {
            Some(known) if known.address.key != key && stored.continues(record, &known, &key)? => {
                record.project_at(known.address.id)
            }
            Some(_) => record.project_by_key(&key),
            None => match (record.project_by_key(&key)?, self.addresses_before_a_move(record)?.first()) {
                (None, Some(former)) => record.project_at(*former),
                (project, _) => Ok(project),
            },
        }
    }

    /// The folders at which this very checkout was recorded while it had no remote.
    fn addresses_before_a_move(&self, record: &Record) -> Result<Vec<AddressId>> {
        match git_folder_clue(&self.main) {
            Some(clue) if self.certain && !self.main.is_empty() => record.addresses_with(clue),
            _ => Ok(Vec::new()),
        }
    }

    /// Whether the repository that is now at `key` is the one that the folder is known for.
    fn continues(&self, record: &Record, known: &Folder, key: &str) -> Result<bool> {
        let seen = record.checkout(&self.main)?.map(|checkout| checkout.seen);
        Ok(is_same_checkout(&self.main, seen, &known.address.key, key))
    }

    /// Enters the place in the record, and returns its address and the top of its checkout. What it turns out to have in
    /// common with other addresses is noted as clues, so the order in which sessions are read does not matter.
    pub fn settle(&self, tx: &Tx) -> Result<(Address, String)> {
        let stored = self.as_stored(tx)?;
        let address = tx.ensure_address(&stored.key(tx)?)?;
        if stored.main.is_empty() {
            return Ok((address, stored.checkout));
        }
        let known = tx.folder(&stored.main)?;
        let is_news = |known: &Folder| {
            known.address != address || (stored.versioned && !known.versioned) || (stored.certain && !known.certain)
        };
        if known.as_ref().is_none_or(is_news) {
            stored.enter(tx, known, &address)?;
        }
        let mut checkout = stored.checkout.clone();
        if !stored.certain && stored.checkout == stored.main {
            for (at, _) in stored.main.rmatch_indices('/') {
                if tx.folder(&stored.main[..at])?.is_some_and(|above| above.address == address) {
                    checkout.truncate(at);
                }
            }
        }
        Ok((address, checkout))
    }

    /// Has the folder lead to `address` from now on.
    fn enter(&self, tx: &Tx, known_before: Option<Folder>, address: &Address) -> Result<()> {
        if let Some(known) = known_before.as_ref().filter(|known| known.address != *address) {
            let is_same = self.continues(tx, known, &address.key)?;
            tx.add_clue(
                known.address.id,
                if is_same { Clue::Became(address.id) } else { Clue::FollowedBy(address.id) },
            )?;
        }
        let folder = Folder {
            path: self.main.clone(),
            address: address.clone(),
            versioned: self.versioned,
            certain: self.certain,
        };
        tx.put_folder(&folder)?;
        if self.certain {
            if known_before.is_none() {
                for former in self.addresses_before_a_move(tx)?.into_iter().filter(|former| *former != address.id) {
                    tx.add_clue(former, Clue::Became(address.id))?;
                }
            }
            note_git_folder(tx, &folder)?;
            tx.put_checkout(&self.main, Checkout { seen: Time::now(), surveyed: 0 })?;
            ask_for_survey(tx)?;
        }
        if !can_contain(&self.main) {
            return Ok(());
        }
        for below in tx.folders_below(&self.main)? {
            if !below.certain && below.address.key == below.path && (self.versioned || !below.versioned) {
                tx.add_clue(below.address.id, Clue::Became(address.id))?;
                tx.enclose(&below.address, &folder)?;
            }
        }
        Ok(())
    }
}

/// Only a checkout without a remote needs this, since its address changes when it is moved.
pub(crate) fn note_git_folder(tx: &Tx, folder: &Folder) -> Result<()> {
    if folder.address.key == folder.path
        && let Some(clue) = git_folder_clue(&folder.path)
    {
        tx.add_clue(folder.address.id, clue)?;
    }
    Ok(())
}

/// Whether a folder that has gone from one address to another held one repository throughout.
///
/// It did if its git folder is older than the time when it was `seen` at the first. Where that cannot be told, it did if
/// it merely gained a remote, or its remote kept its name.
pub(crate) fn is_same_checkout(folder: &str, seen: Option<Time>, old_key: &str, new_key: &str) -> bool {
    let born = git::common_folder(Path::new(folder)).and_then(|git| git.metadata().ok()?.created().ok());
    match born.zip(seen) {
        Some((born, seen)) => Time::from(born) <= seen,
        None => old_key == folder || name_mark(old_key) == name_mark(new_key),
    }
}

/// A session in a home folder or a top-level one says nothing about the folders below it.
pub fn can_contain(folder: &str) -> bool {
    let parts: Vec<&str> = folder.split('/').filter(|part| !part.is_empty() && !part.ends_with(':')).collect();
    !matches!(parts[..], [] | [_] | ["home" | "Users" | "private" | "var" | "mnt", _])
}

/// A file's path within its project, which is the same in every worktree and clone. A file outside keeps its own.
pub fn relative(file: &str, cwd: Option<&str>, checkout: Option<&str>) -> String {
    let file = slashed(file);
    let is_absolute = file.starts_with(['/', '~']) || file.get(1..3) == Some(":/");
    let joined = cwd.filter(|_| !is_absolute).map_or(file.clone(), |cwd| format!("{}/{file}", slashed(cwd)));
    let mut parts: Vec<&str> = Vec::new();
    for part in joined.split('/') {
        match part {
            ".." if parts.len() > 1 => drop(parts.pop()),
            "." => {}
            _ => parts.push(part),
        }
    }
    let whole = parts.join("/");
    let main =
        checkout.and_then(|checkout| Some(WORKTREE_FOLDERS.iter().find_map(|marker| checkout.split_once(marker))?.0));
    let mut tops = [checkout, main].into_iter().flatten().filter(|top| !top.is_empty());
    tops.find_map(|top| whole.strip_prefix(top)?.strip_prefix('/')).unwrap_or(&whole).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_relative_to_the_checkout() {
        assert_eq!(relative("../lib/./a.rs", Some("/w/shop/web"), Some("/w/shop")), "lib/a.rs");
        assert_eq!(relative("/w/shop/a.rs", None, Some("/w/shop/.worktrees/x")), "a.rs");
        assert_eq!(relative(r"C:\w\shop\a.rs", None, Some("C:/w/shop")), "a.rs");
        assert_eq!(relative("/w/shopping/a.rs", None, Some("/w/shop")), "/w/shopping/a.rs");
    }
}
