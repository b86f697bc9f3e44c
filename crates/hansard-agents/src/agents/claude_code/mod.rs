//! Claude Code: where it keeps things, and how Hansard is wired into it. `transcript` reads its sessions.

mod transcript;

use std::path::{Path, PathBuf};

use hansard_model::{Environment, FolderClue};
use serde_json::json;

use self::transcript::ClaudeCode;
use crate::agent::{Agent, Server};
use crate::file::{folder_name, has_extension, stem};
use crate::hooks::{Dialect, EntryShape, HookEvent, HookTable, Hooks, Meaning, Shell, Wiring};
use crate::json::mentions;
use crate::lines::{self, LineFormat};
use crate::source::Source;

pub static SOURCE: Source = Source {
    name: ClaudeCode::AGENT,
    label: "Claude Code",
    version: 2,
    roots: |environment| vec![folder(environment).join("projects")],
    owns: |path| has_extension(path, "jsonl") && stem(path) != "journal",
    recognises: |start| mentions(start, &["sessionId", "type"]) || mentions(start, &["leafUuid"]),
    read: lines::read::<ClaudeCode>,
    resume: &["claude", "--resume"],
    agent: Some(&AGENT),
};

static AGENT: Agent = Agent {
    rank: 1,
    other_names: &["claude"],
    shell_mark: Some("CLAUDECODE"),
    session_variable: Some("CLAUDE_CODE_SESSION_ID"),
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    instructions: Some("CLAUDE"),
    memory_folders,
    memory_clue,
    hooks: Some(HOOKS),
    server: Some(Server {
        // This file lies beside the default folder, but inside one that the variable names.
        file: |environment| environment.folder(FOLDER_VARIABLE, "").join(".claude.json"),
        key: "mcpServers",
        entry: |launch| launch.stdio_entry(json!({ "type": "stdio", "alwaysLoad": true })),
    }),
    ..Agent::new(ClaudeCode::AGENT, "claude", folder)
};

const HOOKS: Hooks = Hooks {
    file: "settings.json",
    wiring: Wiring::Table(HookTable { shape: EntryShape::Grouped, shell: Shell::Posix }),
    events: &[
        HookEvent::new("SessionStart", Meaning::SessionStart),
        HookEvent::new("UserPromptSubmit", Meaning::Prompt),
        HookEvent::new("PostToolUseFailure", Meaning::ToolFailed).only_for("Bash"),
        HookEvent::new("Stop", Meaning::TurnEnd),
        HookEvent::new("SubagentStop", Meaning::Progress),
        HookEvent::new("SessionEnd", Meaning::SessionEnd),
    ],
    dialect: Dialect::COMMON,
    consent: None,
};

const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

fn folder(environment: &Environment) -> PathBuf {
    environment.folder(FOLDER_VARIABLE, ".claude")
}

/// Claude Code's folder of skills, where a skill is installed unless the user names another.
pub fn skills_folder(environment: &Environment) -> PathBuf {
    folder(environment).join("skills")
}

/// What it remembers of a project is in `projects/<slug>/memory`, beside that project's transcripts.
fn memory_folders(environment: &Environment) -> Vec<PathBuf> {
    let Ok(projects) = folder(environment).join("projects").read_dir() else { return Vec::new() };
    projects.flatten().map(|project| project.path().join("memory")).collect()
}

fn memory_clue(path: &Path) -> Option<FolderClue> {
    let is_memory = folder_name(path, 1) == "memory" && folder_name(path, 3) == "projects";
    is_memory.then(|| FolderClue::Slug(folder_name(path, 2)))
}
