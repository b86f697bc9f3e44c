//! Projects. A project is a repository: its worktrees, subfolders, clones and former names are one.
//!
//! A session or a note is recorded at an *address*, which [`Location`] finds from its folder. [`sightings`] and [`survey`]
//! gather clues to which addresses are one repository, and [`grouping`] ties those together.

mod grouping;
mod layouts;
mod manage;
mod marks;
mod names;
mod place;
mod sightings;
mod survey;

pub(crate) use self::grouping::regroup;
pub use self::manage::ProjectView;
pub(crate) use self::place::{Location, can_contain, relative, slashed, stored_name};
pub(crate) use self::sightings::clues_in;
pub(crate) use self::survey::{note_clues, survey};

/// Whether the key of an address is a folder's path, and not a remote.
pub(crate) fn is_path(key: &str) -> bool {
    key.starts_with('/') || key.get(1..3) == Some(":/")
}
