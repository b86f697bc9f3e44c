//! Gemini CLI. Its transcript is a JSON Lines log of changes to a chat, or in older versions one JSON document.
//!
//! A message is written again each time its tool calls progress. The repeats have the same identity, so they add only
//! what is new. Removals are ignored: this is an archive.

use std::path::{Path, PathBuf};

use hansard_model::text::{span, without_spans};
use hansard_model::{Cursor, Environment, FolderClue, Kind, Time, Tokens};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::agent::{Agent, Server};
use crate::error::{Error, Result, Skip};
use crate::file::{folder_name, has_extension, read_text};
use crate::hooks::{Dialect, EntryShape, Field, HookEvent, HookTable, Hooks, Meaning, Shell, Wiring};
use crate::json::{self, Loose, mentions};
use crate::lines::{self, LineFormat, MAX_RECORD_BYTES, MAX_RECORD_MB};
use crate::sink::{Outcome, Sink};
use crate::source::{Deliver, Source};
use crate::tools;

pub static SOURCE: Source = Source {
    name: Gemini::AGENT,
    label: "Gemini CLI",
    version: 2,
    roots: |environment| vec![folder(environment).join("tmp")],
    owns,
    recognises: |start| mentions(start, &["sessionId", "projectHash"]),
    read,
    resume: &["gemini", "--resume"],
    agent: Some(&AGENT),
};

static AGENT: Agent = Agent {
    rank: 3,
    shell_mark: Some("GEMINI_CLI"),
    instructions: Some("GEMINI"),
    hooks: Some(HOOKS),
    server: Some(Server {
        file: |environment| folder(environment).join("settings.json"),
        key: "mcpServers",
        entry: |launch| launch.stdio_entry(json!({})),
    }),
    ..Agent::new(Gemini::AGENT, "gemini", folder)
};

const HOOKS: Hooks = Hooks {
    file: "settings.json",
    wiring: Wiring::Table(HookTable { shape: EntryShape::Grouped, shell: Shell::Native }),
    events: &[
        HookEvent::new("SessionStart", Meaning::SessionStart),
        HookEvent::new("BeforeAgent", Meaning::PromptOrStart),
        HookEvent::new("AfterTool", Meaning::ToolFinished).only_for(SHELL_TOOL),
        HookEvent::new("AfterAgent", Meaning::Progress),
        HookEvent::new("SessionEnd", Meaning::SessionEnd),
    ],
    dialect: Dialect {
        fields: &[(Field::ToolOutput, "/tool_response/llmContent")],
        shell_tool: SHELL_TOOL,
        context_tag: Some(HOOK_TAG),
        // When it resumes, Gemini drops messages that begin with start context. It gets that with its first prompt.
        injects_at_start: false,
        ..Dialect::COMMON
    },
    consent: None,
};

const SHELL_TOOL: &str = "run_shell_command";
const HOOK_TAG: &str = "hook_context";
/// The tags around what the client adds to a message.
const INJECTED: &[&str] = &[HOOK_TAG, "session_context", "loaded_context"];
/// A message that is written this soon after a compression is a copy.
const COPY_MS: i64 = 50;

fn folder(environment: &Environment) -> PathBuf {
    environment.folder("GEMINI_CLI_HOME", "").join(".gemini")
}

/// A session's file is in `chats`, and a subagent's is one folder further down.
fn owns(path: &Path) -> bool {
    let is_json = has_extension(path, "jsonl") || has_extension(path, "json");
    is_json && (folder_name(path, 1) == "chats" || folder_name(path, 2) == "chats")
}

#[derive(Default, Serialize, Deserialize)]
struct Gemini {
    /// When the history was last compressed. The messages that were kept are written again at that instant, with
    /// new ids.
    compressed_at: Option<Time>,
    /// The id of the last message whose tokens were added, so that its repeats do not add them again.
    counted: String,
}

fn read(path: &Path, cursor: Cursor, deliver: Deliver) -> Result<()> {
    if has_extension(path, "json") {
        read_document(path, deliver)
    } else {
        lines::read::<Gemini>(path, cursor, deliver)
    }
}

/// Reads a chat in the older form, always from its start.
fn read_document(path: &Path, deliver: Deliver) -> Result<()> {
    if path.metadata()?.len() > MAX_RECORD_BYTES {
        return Err(Error::Malformed(format!("larger than the limit of {MAX_RECORD_MB} MB")));
    }
    let mut sink = Sink::new(Gemini::AGENT, path, Cursor::default(), deliver)?;
    let mut format = Gemini::default();
    let chat = json::mended(&std::fs::read(path)?);
    let outcome = json::check_values(chat.as_bytes()).and_then(|()| format.record(chat.as_bytes(), &mut sink));
    sink.note_outcome(outcome);
    sink.finish(&format)
}

impl LineFormat for Gemini {
    const AGENT: &'static str = "gemini";

    fn record(&mut self, json: &[u8], sink: &mut Sink) -> Result<(), Skip> {
        let record: Value = serde_json::from_slice(json)?;
        if let Some(id) = record["sessionId"].as_str() {
            header(id, &record, sink);
        } else if record["type"].is_string() {
            return self.message(&record, sink);
        } else if !is_change(&record) {
            return Err(Skip::Invalid("neither a message nor a change"));
        }
        for message in [&record["messages"], &record["$set"]["messages"]].into_iter().flat_map(Loose::list) {
            let outcome = self.message(message, sink);
            sink.note_outcome(outcome);
        }
        Ok(())
    }
}

/// A change has an operator such as `$set` for a key.
fn is_change(record: &Value) -> bool {
    record.as_object().is_some_and(|fields| fields.keys().any(|key| key.starts_with('$')))
}

fn header(id: &str, record: &Value, sink: &mut Sink) {
    let parent = folder_name(sink.path, 1);
    if record["kind"] == "subagent" && parent != "chats" {
        sink.enter(&parent, id);
    } else {
        sink.enter(id, "");
    }
    match project_root(sink.path) {
        Some(root) => {
            sink.session.cwd = Some(root.trim().to_owned());
            sink.whereabouts.clue = None;
        }
        None => {
            sink.session.cwd = record["directories"][0].string();
            sink.whereabouts.clue = record["projectHash"].string().map(FolderClue::Hash);
        }
    }
}

/// The project's path is in a file beside `chats`, which is two folders above a session and three above a subagent.
fn project_root(transcript: &Path) -> Option<String> {
    transcript.ancestors().skip(2).take(2).find_map(|folder| read_text(&folder.join(".project_root")).ok())
}

impl Gemini {
    fn message(&mut self, message: &Value, sink: &mut Sink) -> Result<(), Skip> {
        let time = message["timestamp"].time();
        if sink.session.id.is_empty() {
            return Err(Skip::Invalid("a message before the session's header"));
        }
        if self.compressed_at.zip(time).is_some_and(|(then, now)| (0..=COPY_MS).contains(&(now.0 - then.0))) {
            return Ok(());
        }
        sink.begin_in(&sink.session.id.clone(), message["id"].str(), time);
        let text = spoken_text(&message["content"]);
        match message["type"].str() {
            "user" if ["<summary>", "<state_snapshot>"].iter().any(|tag| text.trim_start().starts_with(tag)) => {
                self.compressed_at = time;
                sink.say(Kind::Summary, text);
            }
            "user" => sink.say(Kind::Prompt, text),
            "gemini" => self.reply(message, text, sink),
            "info" | "warning" | "error" => {}
            other => return Err(Skip::Unknown(other.to_owned())),
        }
        Ok(())
    }

    fn reply(&mut self, message: &Value, text: String, sink: &mut Sink) {
        sink.use_model(message["model"].string());
        if message["tokens"].is_object() && message["id"] != self.counted {
            self.counted = message["id"].str().to_owned();
            sink.session.tokens = sink.session.tokens.plus(tokens(&message["tokens"]));
        }
        for thought in message["thoughts"].list() {
            sink.say(Kind::Thought, format!("{}\n{}", thought["subject"].str(), thought["description"].str()).trim());
        }
        sink.say(Kind::Answer, text);
        for call in message["toolCalls"].list() {
            if matches!(call["status"].str(), "success" | "error" | "cancelled") {
                finished_call(call, sink);
            }
        }
    }
}

/// The text of a message, without the model's thoughts and what the client has added.
fn spoken_text(content: &Value) -> String {
    let parts = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
    let spoken: Value = parts.iter().filter(|part| part["thought"] != true).cloned().collect();
    INJECTED.iter().fold(spoken.text().into_owned(), |text, tag| without_spans(text, tag))
}

/// Gemini counts the cached tokens among the input.
fn tokens(usage: &Value) -> Tokens {
    let cached = usage["cached"].count();
    Tokens {
        input: usage["input"].count().saturating_sub(cached),
        cached: cached.into(),
        output: usage["output"].count(),
    }
}

fn finished_call(call: &Value, sink: &mut Sink) {
    let id = call["id"].str();
    sink.at(call["timestamp"].time());
    sink.call(id, call["name"].str(), &call["args"]);
    let response = &call["result"][0]["functionResponse"]["response"];
    let output = response["output"].as_str().unwrap_or(response["error"].str());
    let output = without_spans(output.to_owned(), HOOK_TAG);
    let output = span(&output, "untrusted_context").map_or(&*output, str::trim);
    let exit = if call["name"] == SHELL_TOOL { tools::number_after(output, "\nExit Code: ") } else { None };
    sink.result(id, output, Outcome::new(exit, call["status"] != "success"));
}
