//! What the record keeps of the checkouts on this disk, so that one is known again after a move or a change of remote.

use std::path::Path;

use hansard_model::{AddressId, Time};
use hansard_store::{Checkout, Clue, Folder, Result, Tx};

use crate::git;
use crate::marks::{git_folder_clue, name_mark};

/// The setting that is there while a repository on this disk may have clues to add.
pub const SURVEY_DUE: &str = "projects.survey";

pub fn ask_for_survey(tx: &Tx) -> Result<()> {
    tx.set(SURVEY_DUE, "yes")
}

/// Notes that there is a checkout at this path now, and that its history has yet to be surveyed.
pub fn note_checkout(tx: &Tx, path: &str) -> Result<()> {
    tx.put_checkout(path, Checkout { seen: Time::now(), surveyed: 0 })
}

/// Stores the clue by which a checkout is known after a move. Only one without a remote needs that, since its address
/// is its path.
pub fn note_git_folder(tx: &Tx, folder: &Folder) -> Result<()> {
    if folder.address.key == folder.path
        && let Some(clue) = git_folder_clue(&folder.path)
    {
        tx.add_clue(folder.address.id, clue)?;
    }
    Ok(())
}

/// Whether a folder that has gone from one address to another held one repository throughout.
///
/// It did if its git folder is older than the time when it was `seen` at the first. Where that cannot be told, it did
/// if it merely gained a remote, or its remote kept its name.
pub fn is_same_checkout(folder: &str, seen: Option<Time>, old_key: &str, new_key: &str) -> bool {
    let created = git::common_folder(Path::new(folder)).and_then(|git| git.metadata().ok()?.created().ok());
    match created.zip(seen) {
        Some((created, seen)) => Time::from(created) <= seen,
        None => old_key == folder || name_mark(old_key) == name_mark(new_key),
    }
}

/// The clue for an address whose folder has gone on to `next`.
pub fn succession_clue(next: AddressId, is_same_checkout: bool) -> Clue {
    if is_same_checkout { Clue::Became(next) } else { Clue::FollowedBy(next) }
}
