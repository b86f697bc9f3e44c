//! How an agent describes itself, apart from its transcripts. Most of it is optional.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hansard_model::{Environment, FolderClue};
use serde_json::{Value, json};

use crate::hooks::Hooks;

/// A coding agent. Start from [`Agent::new`], and fill in what applies.
pub struct Agent {
    /// The name of its source, which `hansard hook` and `--agent` take.
    pub name: &'static str,
    /// The agent counts as installed if this program is on the PATH, or its folder exists.
    pub program: &'static str,
    /// Where it keeps its settings.
    pub folder: fn(&Environment) -> PathBuf,
    /// Set-up lists agents from the lowest rank to the highest. Those that set none come last.
    pub rank: u8,
    /// What else users call it when they filter by agent, in lower case.
    pub other_names: &'static [&'static str],
    /// A variable that it sets in the shells that it starts.
    pub shell_mark: Option<&'static str>,
    /// The variable in which it tells those shells the session's id.
    pub session_variable: Option<&'static str>,
    /// The variable in which it tells an MCP server the project's folder.
    pub project_variable: Option<&'static str>,
    /// The name, without `.md`, of its files of instructions. The one in its folder is read as a document.
    pub instructions: Option<&'static str>,
    /// The folders in which it writes its own memories, which are read as documents too.
    pub memory_folders: fn(&Environment) -> Vec<PathBuf>,
    /// What the path of such a memory tells of the project that it is about.
    pub memory_clue: fn(&Path) -> Option<FolderClue>,
    pub hooks: Option<Hooks>,
    pub server: Option<Server>,
}

impl Agent {
    /// An agent whose transcripts are read, and nothing more.
    pub(crate) const fn new(name: &'static str, program: &'static str, folder: fn(&Environment) -> PathBuf) -> Self {
        Self {
            name,
            program,
            folder,
            rank: u8::MAX,
            other_names: &[],
            shell_mark: None,
            session_variable: None,
            project_variable: None,
            instructions: None,
            memory_folders: |_| Vec::new(),
            memory_clue: |_| None,
            hooks: None,
            server: None,
        }
    }

    /// Whether set-up has anything to put into its settings.
    pub fn can_be_wired(&self) -> bool {
        self.hooks.is_some() || self.server.is_some()
    }
}

/// The entry for Hansard's MCP server in an agent's settings.
pub struct Server {
    pub file: fn(&Environment) -> PathBuf,
    /// The map of servers in that file, in which ours is named `hansard`.
    pub key: &'static str,
    pub entry: fn(Launch) -> Value,
}

/// How an agent is to start Hansard.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub program: &'a str,
    pub variables: &'a BTreeMap<&'static str, String>,
}

impl Launch<'_> {
    /// The server's entry as most agents take it, with the fields of `extra` added.
    pub(crate) fn stdio_entry(self, extra: Value) -> Value {
        let mut entry = json!({ "command": self.program, "args": ["mcp"], "env": self.variables });
        if let Value::Object(fields) = extra {
            for (key, value) in fields {
                entry[key] = value;
            }
        }
        entry
    }
}
