//! Reads a shell command line without running it: which commands it runs, in which folders, and on which files.
//!
//! Nothing here looks at the disk or the environment. The home folder is always spelt `~`, and other paths are relative
//! to the folder in which the line starts.

mod named;
pub mod path;
mod script;
mod word;

pub use named::{Named, WHOLE_TREE, named_in_code, named_in_line};
pub use script::{Command, Script};
pub use word::Word;
