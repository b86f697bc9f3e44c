//! Projects. A project is a repository: its worktrees, subfolders, clones and former names are one.
//!
//! A session or a note is recorded at an *address*, which [`Location`] finds from its folder. [`clues_in`] and
//! [`survey()`] gather clues to which addresses are one repository, and [`regroup`] makes projects of them.
//! [`Projects`] finds and lists the projects for a request.

mod checkouts;
pub mod git;
mod grouping;
mod handle;
mod layouts;
mod list;
mod location;
mod marks;
mod names;
mod paths;
mod shared;
mod sightings;
mod small_write;
mod survey;
mod trust;
mod working_folders;

pub use self::grouping::regroup;
pub use self::handle::Projects;
pub use self::list::ProjectView;
pub use self::location::Location;
pub use self::paths::{can_contain, is_path, relative, slashed};
pub use self::shared::{LOCAL_PREFIX, Share, SharedProjects, is_same_project, mark_in, read_spaces};
pub use self::sightings::clues_in;
pub use self::small_write::write_and_regroup;
pub use self::survey::{note_clues, survey};
pub use self::trust::Trust;
pub use self::working_folders::working_folders;
