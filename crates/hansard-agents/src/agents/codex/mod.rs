//! Codex: where it keeps things, and how Hansard is wired into it. `transcript` reads its sessions.

mod record;
mod transcript;

use std::path::PathBuf;

use hansard_model::Environment;
use serde_json::json;

use self::transcript::Codex;
use crate::agent::{Agent, Server};
use crate::hooks::{Dialect, EntryShape, HookEvent, HookTable, Hooks, Meaning, Shell, Wiring};
use crate::json::mentions;
use crate::lines::{self, LineFormat};
use crate::source::Source;

pub static SOURCE: Source = Source {
    name: Codex::AGENT,
    label: "Codex",
    version: 2,
    roots: |environment| vec![folder(environment).join("sessions"), folder(environment).join("archived_sessions")],
    owns: |path| [".jsonl", ".jsonl.zst"].iter().any(|end| path.to_string_lossy().ends_with(end)),
    recognises: |start| {
        ["session_meta", "response_item", "event_msg"].iter().any(|kind| mentions(start, &[kind, "payload"]))
    },
    read: lines::read::<Codex>,
    resume: &["codex", "resume"],
    agent: Some(&AGENT),
};

static AGENT: Agent = Agent {
    rank: 2,
    shell_mark: Some("CODEX_THREAD_ID"),
    session_variable: Some("CODEX_THREAD_ID"),
    instructions: Some("AGENTS"),
    hooks: Some(HOOKS),
    server: Some(Server {
        file: |environment| folder(environment).join("config.toml"),
        key: "mcp_servers",
        entry: |launch| launch.stdio_entry(json!({ "omit_tools_from": ["deferred"] })),
    }),
    ..Agent::new(Codex::AGENT, "codex", folder)
};

/// Codex binds the user's trust to each hook's text and position, so a change here makes every user approve it again.
const HOOKS: Hooks = Hooks {
    file: "hooks.json",
    wiring: Wiring::Table(HookTable { shape: EntryShape::Grouped, shell: Shell::Native }),
    events: &[
        HookEvent::new("SessionStart", Meaning::SessionStart),
        HookEvent::new("UserPromptSubmit", Meaning::Prompt),
        HookEvent::new("PostToolUse", Meaning::ToolFinished).only_for("Bash"),
        HookEvent::new("Stop", Meaning::TurnEnd),
        HookEvent::new("SubagentStop", Meaning::Progress),
        HookEvent::new("SessionEnd", Meaning::SessionEnd),
    ],
    dialect: Dialect::COMMON,
    consent: Some("Start `codex` and trust Hansard's hooks when it asks. Until then it skips them silently."),
};

fn folder(environment: &Environment) -> PathBuf {
    environment.folder("CODEX_HOME", ".codex")
}
