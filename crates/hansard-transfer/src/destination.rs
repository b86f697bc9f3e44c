//! Checks the path that a user has named for a backup or an export, so that a slip overwrites nothing.

use std::path::{Path, PathBuf};

use anyhow::Result;
use hansard_home::Home;
use hansard_model::Ref;
use hansard_request::Refusal;
use hansard_store::Record;

/// A shorter name that is only the start of a session's id is taken for a file's.
const SHORTEST_ID: usize = 4;

/// An absolute path for a copy. It replaces no part of the store, and no file but an earlier copy of its kind.
pub(crate) fn place_for_copy(home: &Home, path: &Path, is_same_kind: fn(&Path) -> Result<bool>) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    if home.contains(&path) || path.is_dir() {
        return Err(Refusal::invalid("name a file outside the store's folder"));
    }
    let has_contents = path.metadata().is_ok_and(|file| !file.is_file() || file.len() > 0);
    if has_contents && !(path.is_file() && is_same_kind(&path)?) {
        let path = path.display();
        return Err(Refusal::invalid(format!("{path} holds something else; remove it, or name another file")));
    }
    Ok(path)
}

/// Refuses a destination that names a session or a project: whoever types that means to export only that.
pub(crate) fn check_is_no_selection(record: &Record, path: &Path) -> Result<()> {
    let name = path.to_string_lossy();
    let namesakes = record.sessions_named(&name)?;
    let is_id = namesakes.iter().any(|session| session.native == name || name.len() >= SHORTEST_ID);
    let option = if name.parse::<Ref>().is_ok() || is_id {
        "--session"
    } else if !record.projects_named(&name)?.is_empty() {
        "--project"
    } else {
        return Ok(());
    };
    Err(Refusal::invalid(format!(
        "`{name}` would be the file to write; use `hansard export {option} {name} FILE`, or ./{name} for such a file"
    )))
}
