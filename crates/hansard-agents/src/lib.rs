//! All that Hansard knows of each coding agent, and of the other formats that hold history. Nothing here stores
//! anything.
//!
//! Each agent has one module in `agents`, with its folders, its transcripts' parser, its hooks and its MCP entry. The
//! table there, [`SOURCES`], is the only list of them. Formats that no agent writes are in `formats`. The other modules
//! are what these share: the types in which they describe themselves, and the machinery that reads files and hooks.

mod agent;
mod agents;
mod attached;
mod database;
mod discover;
mod error;
mod file;
mod formats;
mod hooks;
mod json;
mod lines;
mod lookup;
mod payload;
mod seal;
mod sink;
mod slug;
mod source;
mod tools;
mod whereabouts;

pub use agent::{Agent, Launch, Server};
pub use agents::{DOCUMENTS, PLUGIN_BRIDGE, SOURCES, agents, default_skills_folder};
pub use attached::attached_files;
pub use database::Database;
pub use discover::{Found, recognise, scan, walk};
pub use error::{Error, Result};
pub use file::{Stamp, check_is_regular, read_text};
pub use hooks::{EntryShape, HookEvent, HookTable, Hooks, Shell, Wiring};
pub use json::{Loose, mended as mended_json};
pub use lines::MAX_RECORD_BYTES;
pub use lookup::{official_name, project_variables, session_variables, shell_marks};
pub use payload::{HookMoment, HookPayload};
pub use slug::folders_with_slug;
pub use source::{Deliver, Source};
