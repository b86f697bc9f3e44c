//! The agents, one module each, and the table that lists them. ARCHITECTURE.md says how to add one.

mod claude_code;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod hermes;
mod opencode;
mod pi;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use hansard_model::Environment;

pub use self::claude_code::skills_folder as default_skills_folder;
use crate::agent::Agent;
use crate::file::{folder_name, has_extension, stem};
use crate::formats::{chat_export, documents, generic};
use crate::source::Source;

/// Every agent and format. A file of unknown origin is offered to them in this order, and goes to the first that
/// recognises it.
pub static SOURCES: &[&Source] = &[
    &codex::SOURCE,
    &copilot::SOURCE,
    &gemini::SOURCE,
    &claude_code::SOURCE,
    &pi::SOURCE,
    &chat_export::SOURCE,
    &generic::SOURCE,
    &cursor::SOURCE,
    &opencode::SOURCE,
    &hermes::SOURCE,
    &DOCUMENTS,
];

/// The TypeScript through which an agent's plugin calls the hook.
pub const PLUGIN_BRIDGE: &str = include_str!("bridge.ts");

/// The agents in [`SOURCES`], in the order in which they are listed to the user.
pub fn agents() -> impl Iterator<Item = &'static Agent> {
    static BY_RANK: LazyLock<Vec<&Agent>> = LazyLock::new(|| {
        let mut agents: Vec<&Agent> = SOURCES.iter().filter_map(|source| source.agent).collect();
        agents.sort_by_key(|agent| agent.rank);
        agents
    });
    BY_RANK.iter().copied()
}

/// Documents and code. This source is put together here because its own files are every agent's memory files.
pub static DOCUMENTS: Source = Source {
    name: documents::NAME,
    label: "text, Markdown and source code",
    version: 2,
    roots: memory_roots,
    owns: is_memory_file,
    recognises: |_| false,
    read: |path, _, deliver| documents::read(path, agents().find_map(|agent| (agent.memory_clue)(path)), deliver),
    resume: &[],
    agent: None,
};

fn memory_roots(environment: &Environment) -> Vec<PathBuf> {
    let mut roots = Vec::new();
    for agent in agents() {
        roots.extend((agent.memory_folders)(environment));
        if let Some(name) = agent.instructions {
            roots.push((agent.folder)(environment).join(format!("{name}.md")));
        }
    }
    roots
}

fn is_memory_file(path: &Path) -> bool {
    let name = stem(path);
    let has_known_name = name == "MEMORY" || agents().any(|agent| agent.instructions == Some(name.as_str()));
    // The folder is called `memory` or `memories`.
    has_extension(path, "md") && (has_known_name || folder_name(path, 1).starts_with("memor"))
}
