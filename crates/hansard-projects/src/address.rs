//! Projects. A project is a repository: its worktrees, subfolders, clones and former names are one.
//!
//! A session or a note is recorded at an *address*, which [`Location`] finds from its folder. [`sightings`] and [`survey`]
//! gather clues to which addresses are one repository, and [`grouping`] ties those together.

/// Whether the key of an address is a folder's path, and not a remote.
pub fn is_path(key: &str) -> bool {
    key.starts_with('/') || key.get(1..3) == Some(":/")
}
