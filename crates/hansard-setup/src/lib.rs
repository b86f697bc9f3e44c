//! Puts Hansard's hooks and MCP server into each agent's own settings, and takes them out. It prints nothing.
//!
//! What each agent needs is described in `hansard-agents`. Here `plan` picks the files, `entries` merges values,
//! `syntax` carries a merge into a file's text, and `change` writes that safely.

mod change;
mod entries;
mod launcher;
mod plan;
mod plugin;
mod syntax;

pub use change::Change;
pub use entries::section;
pub use launcher::{Launcher, on_path};
pub use plan::{Edit, Goal, Plan, Target, is_installed, is_wired};
