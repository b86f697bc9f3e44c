//! How an agent or a format describes its history: where it is kept, how to tell it, and how to read it.

use std::path::{Path, PathBuf};

use hansard_model::{Batch, Cursor, Environment};

use crate::agent::Agent;
use crate::error::Result;

/// Takes each batch as it is ready. Returning [`Error::Stopped`](crate::Error::Stopped) ends the read.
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
    /// The agent that writes this format. None for documents, exports and the like.
    pub agent: Option<&'static Agent>,
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}
