//! Bytes in, events out: one module per agent or format, and nothing about storage.
//!
//! To add an agent, write a file in `formats/` that defines a [`Source`], and list it in [`SOURCES`].

mod attached;
mod discover;
mod file;
mod formats;
mod json;
mod lines;
mod seal;
mod sink;
mod slug;
mod tools;

use std::path::{Path, PathBuf};

use hansard_model::{Batch, Cursor, Environment};

pub use attached::attached_files;
pub use discover::{AgentFolders, Found, Stamp, recognise, scan, walk};
pub use file::{check_is_regular, read_text};
pub use formats::{DOCUMENTS, Database, SOURCES};
pub use json::{Loose, mended as mended_json};
pub use lines::MAX_RECORD_BYTES;
pub use slug::folders_with_slug;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Zip(#[from] zip::result::ZipError),
    #[error("{0}")]
    Malformed(String),
    #[error("the reader was told to stop")]
    Stopped,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Takes each batch as it is ready. Returning [`Error::Stopped`] ends the read.
pub type Deliver<'a> = &'a mut dyn FnMut(Batch) -> Result<()>;

/// An agent's transcripts, or another format that holds history.
pub struct Source {
    /// Also the name of the agent, for a format that only one agent writes.
    pub name: &'static str,
    /// What to call it in a list of supported formats.
    pub label: &'static str,
    /// Raise this when the parser reads more than before: every file is then read again.
    pub version: u32,
    /// The folders or files where the agent keeps its history.
    pub roots: fn(&Environment) -> Vec<PathBuf>,
    /// Whether a file below one of the roots is a transcript.
    pub owns: fn(&Path) -> bool,
    /// Whether the start of a file found anywhere else is in this format.
    pub recognises: fn(&str) -> bool,
    /// Delivers what follows the cursor, in batches of bounded size. The final batch is marked `last`.
    pub read: fn(&Path, Cursor, Deliver) -> Result<()>,
    /// The words that, followed by a session's id, resume it. Empty if the agent has no such command.
    pub resume: &'static [&'static str],
}

impl Source {
    pub fn named(name: &str) -> Option<&'static Self> {
        SOURCES.iter().copied().find(|source| source.name == name)
    }
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}
