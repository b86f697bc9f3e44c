//! Projects. A project is a repository: its worktrees, subfolders, clones and former names are one.
//!
//! A session or a note is recorded at an *address*, which [`Location`] finds from its folder. [`sightings`] and [`survey`]
//! gather clues to which addresses are one repository, and [`grouping`] ties those together.

mod address;
pub mod git;
mod grouping;
mod keep;
mod layouts;
mod list;
mod location;
mod marks;
mod names;
mod shared;
mod sightings;
mod survey;
mod trust;
mod working_folders;

pub use self::address::is_path;
pub use self::grouping::{Grouping, regroup};
pub use self::keep::keep;
pub use self::list::ProjectView;
pub use self::location::{Location, can_contain, relative, slashed};
pub use self::names::Projects;
pub use self::shared::{LOCAL, Share, SharedProjects, is_same, mark_in, read_spaces};
pub use self::sightings::clues_in;
pub use self::survey::{note_clues, survey};
pub use self::trust::Trust;
pub use self::working_folders::working_folders;
