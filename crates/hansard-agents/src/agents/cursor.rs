//! Cursor. Its transcripts are `projects/<slug>/agent-transcripts/<id>/<id>.jsonl`, whose lines have no ids, times
//! or folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hansard_model::text::span;
use hansard_model::{Environment, FolderClue, Kind, Time, Uid};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::agent::{Agent, Server};
use crate::error::Skip;
use crate::file::{Stamp, folder_name, has_extension, read_text, stem};
use crate::hooks::{Dialect, EntryShape, Field, HookEvent, HookTable, Hooks, Meaning, Reply, Shell, Wiring};
use crate::json::{self, Loose, mentions};
use crate::lines::{self, LineFormat};
use crate::sink::{Outcome, Sink};
use crate::slug::likeliest_folder;
use crate::source::Source;

pub static SOURCE: Source = Source {
    name: Cursor::AGENT,
    label: "Cursor",
    version: 2,
    roots: |environment| vec![environment.home.join(".cursor/projects")],
    owns: |path| has_extension(path, "jsonl") && project_folder(path).is_some(),
    recognises: |start| mentions(start, &["role", "message", "content"]) && start.contains("<user_query>"),
    read: lines::read::<Cursor>,
    resume: &["cursor-agent", "--resume"],
    agent: Some(&AGENT),
};

static AGENT: Agent = Agent {
    rank: 4,
    shell_mark: Some("CURSOR_AGENT"),
    hooks: Some(HOOKS),
    server: Some(Server {
        file: |environment| environment.home.join(".cursor/mcp.json"),
        key: "mcpServers",
        entry: |launch| launch.stdio_entry(json!({})),
    }),
    ..Agent::new(Cursor::AGENT, "cursor-agent", folder)
};

const HOOKS: Hooks = Hooks {
    file: "hooks.json",
    wiring: Wiring::Table(HookTable { shape: EntryShape::Versioned, shell: Shell::Native }),
    events: &[
        HookEvent::new("sessionStart", Meaning::SessionStart),
        HookEvent::new("beforeSubmitPrompt", Meaning::Prompt),
        HookEvent::new("stop", Meaning::TurnEnd),
        HookEvent::new("sessionEnd", Meaning::SessionEnd),
    ],
    dialect: Dialect {
        fields: &[(Field::Session, "/conversation_id"), (Field::Folder, "/workspace_roots/0")],
        shell_tool: "Shell",
        reply: Reply::Key("additional_context"),
        announces_resume: false,
        // Cursor runs Claude Code's hooks as well as its own.
        borrower_mark: Some("cursor_version"),
        ..Dialect::COMMON
    },
    consent: None,
};

fn folder(environment: &Environment) -> PathBuf {
    environment.home.join(".cursor")
}

/// A line's identity is its turn, its content, and how often each has occurred before.
#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    /// The key of the current turn.
    turn: String,
    /// By the hash of a prompt, how often it has been repeated.
    turns: BTreeMap<u32, u32>,
    /// The same for the lines of the current turn.
    lines_in_turn: BTreeMap<u32, u32>,
}

/// Counts `content` as seen, and returns how often it was seen before.
fn occurrence(seen: &mut BTreeMap<u32, u32>, content: Uid) -> u32 {
    *seen.entry(content.number() as u32).and_modify(|count| *count += 1).or_default()
}

impl LineFormat for Cursor {
    const AGENT: &'static str = "cursor";
    const FOLLOWS_CD: bool = true;

    fn record(&mut self, json: &[u8], sink: &mut Sink) -> Result<(), Skip> {
        let line: Value = serde_json::from_slice(json)?;
        let role = line["role"].str();
        if !matches!(role, "user" | "assistant" | "tool") {
            return match line["type"].str() {
                "turn_ended" => Ok(()),
                other => Err(Skip::Unknown(format!("{role}{other}"))),
            };
        }
        if sink.session.id.is_empty() {
            enter_session(sink);
        }
        let content = &line["message"]["content"];
        let hash = Uid::of(&[&content.to_string()]);
        let text = content.text();
        let mut time = None;
        if role == "user" && !text.is_empty() {
            self.turn = format!("{hash} {}", occurrence(&mut self.turns, hash));
            self.lines_in_turn.clear();
            let written_time = span(&text, "timestamp").and_then(prompt_time);
            time = written_time.or_else(|| Stamp::of(sink.path).ok().map(Stamp::time));
        }
        let key = format!("{} {}", self.turn, occurrence(&mut self.lines_in_turn, hash));
        sink.begin_in(&stem(sink.path), &key, time);
        match role {
            "user" => sink.say(Kind::Prompt, span(&text, "user_query").map_or(&*text, str::trim)),
            _ => sink.say(Kind::Answer, text),
        }
        for block in content.list() {
            match block["type"].str() {
                "tool_use" => sink.call(block["id"].str(), block["name"].str(), &block["input"]),
                "tool_result" => sink.result(block["tool_use_id"].str(), block["content"].text(), Outcome::default()),
                _ => {}
            }
        }
        Ok(())
    }
}

/// Reads `Tuesday, Jul 7, 2026, 3:04 PM (UTC+2)`.
fn prompt_time(text: &str) -> Option<Time> {
    let (local, zone) = text.trim().strip_suffix(')')?.split_once(" (UTC")?;
    let local = jiff::civil::DateTime::strptime("%A, %b %d, %Y, %I:%M %p", local).ok()?;
    utc_offset(zone)?.to_timestamp(local).ok().map(Time::from)
}

/// Reads `+2` or `-3:30`. Nothing at all is UTC itself.
fn utc_offset(zone: &str) -> Option<jiff::tz::Offset> {
    let (hours, minutes) = zone.split_once(':').unwrap_or((zone, "0"));
    let hours: i32 = hours.parse().unwrap_or(0);
    let minutes: i32 = minutes.parse().ok()?;
    let seconds = hours.checked_mul(3600)?.checked_add(hours.signum() * minutes.checked_mul(60)?)?;
    jiff::tz::Offset::from_seconds(seconds).ok()
}

/// Only the transcript's path says which session it holds.
fn enter_session(sink: &mut Sink) {
    if folder_name(sink.path, 1) == "subagents" {
        sink.enter(&folder_name(sink.path, 2), &stem(sink.path));
    } else {
        sink.enter(&stem(sink.path), "");
    }
    locate_workspace(sink);
}

/// The folder in which Cursor keeps what it knows of the transcript's workspace. Its name is the workspace's slug.
fn project_folder(transcript: &Path) -> Option<&Path> {
    transcript.ancestors().find(|folder| folder.ends_with("agent-transcripts"))?.parent()
}

/// Cursor writes the real path of a workspace that the user has trusted. For any other there is only the slug.
fn locate_workspace(sink: &mut Sink) {
    let Some(project) = project_folder(sink.path) else { return };
    let trusted = read_text(&project.join(".workspace-trusted")).unwrap_or_default().into_bytes();
    let trusted: Value = serde_json::from_str(&json::mended(&trusted)).unwrap_or_default();
    sink.session.cwd = trusted["workspacePath"].string();
    if sink.session.cwd.is_none() {
        let slug = folder_name(project, 0);
        sink.session.cwd = Some(likeliest_folder(&slug).display().to_string());
        sink.whereabouts.clue = Some(FolderClue::Slug(slug));
    }
}
