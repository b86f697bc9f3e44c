//! pi. It keeps one JSON Lines file per session, whose entries form a tree. Every branch is kept.

use std::path::{Path, PathBuf};

use hansard_model::text::{tail, without_spans};
use hansard_model::{Environment, Kind, RECALL_TAG, Tokens};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::agent::{Agent, Server};
use crate::error::Skip;
use crate::file::{has_extension, stem};
use crate::hooks::{Dialect, Hooks, PLUGIN_EVENTS, Wiring};
use crate::json::{Loose, mentions};
use crate::lines::{self, LineFormat};
use crate::sink::{Outcome, Sink};
use crate::source::Source;
use crate::tools;

pub static SOURCE: Source = Source {
    name: Pi::AGENT,
    label: "pi",
    version: 2,
    roots,
    owns: |path| has_extension(path, "jsonl"),
    recognises,
    read: lines::read::<Pi>,
    resume: &["pi", "--session"],
    agent: Some(&AGENT),
};

static AGENT: Agent = Agent {
    rank: 5,
    hooks: Some(Hooks {
        file: "extensions/hansard.ts",
        wiring: Wiring::Plugin(include_str!("pi.ts")),
        events: PLUGIN_EVENTS,
        dialect: Dialect::PLUGIN,
        consent: None,
    }),
    server: Some(Server {
        file: |environment| folder(environment).join("mcp.json"),
        key: "mcpServers",
        entry: |launch| launch.stdio_entry(json!({ "exposure": "direct" })),
    }),
    ..Agent::new(Pi::AGENT, "pi", folder)
};

/// A failed command's exit code is within this much of the end of its output.
const EXIT_CODE_BYTES: usize = 40;

fn folder(environment: &Environment) -> PathBuf {
    environment.folder("PI_CODING_AGENT_DIR", ".pi/agent")
}

fn roots(environment: &Environment) -> Vec<PathBuf> {
    let mut roots = vec![folder(environment).join("sessions")];
    if let Some(moved) = environment.variable("PI_CODING_AGENT_SESSION_DIR") {
        roots.push(moved);
    }
    roots
}

/// The first line is a header. A line of Hansard's own format can have the same keys, but has a text too.
fn recognises(start: &str) -> bool {
    let Some(first) = start.lines().next() else { return false };
    mentions(first, &["type", "session", "id", "cwd"]) && !mentions(first, &["text"])
}

#[derive(Default, Serialize, Deserialize)]
struct Pi {}

/// Files are named `<time>_<id>.jsonl`.
fn id_in(path: &Path) -> String {
    stem(path).rsplit('_').next().unwrap_or_default().to_owned()
}

impl LineFormat for Pi {
    const AGENT: &'static str = "pi";

    fn record(&mut self, json: &[u8], sink: &mut Sink) -> Result<(), Skip> {
        let entry: Value = serde_json::from_slice(json)?;
        if sink.session.id.is_empty() {
            sink.enter(&id_in(sink.path), "");
        }
        // Entries had no ids at first and were given them by a rewrite, so the time alone is the key.
        sink.begin(entry["timestamp"].str(), entry["timestamp"].time());
        match entry["type"].str() {
            "session" => {
                sink.enter(entry["id"].str(), "");
                sink.session.cwd = entry["cwd"].string();
                sink.session.forked_from = entry["parentSession"].as_str().map(|parent| id_in(Path::new(parent)));
            }
            "message" => return message(&entry["message"], sink),
            "compaction" | "branch_summary" => sink.say(Kind::Summary, entry["summary"].str()),
            "session_info" => sink.session.title = entry["name"].string(),
            "model_change" | "thinking_level_change" | "custom" | "custom_message" | "label" => {}
            other => return Err(Skip::Unknown(other.to_owned())),
        }
        Ok(())
    }
}

fn message(message: &Value, sink: &mut Sink) -> Result<(), Skip> {
    match message["role"].str() {
        "user" => sink.say(Kind::Prompt, message["content"].text()),
        "assistant" => reply(message, sink),
        "toolResult" => tool_result(message, sink),
        // The user ran it with `!!`, which keeps it from the model.
        "bashExecution" if message["excludeFromContext"] == true => sink.hide(|sink| users_command(message, sink)),
        "bashExecution" => users_command(message, sink),
        "system" | "custom" | "hookMessage" => {}
        other => return Err(Skip::Unknown(format!("message {other}"))),
    }
    Ok(())
}

fn reply(message: &Value, sink: &mut Sink) {
    let usage = &message["usage"];
    sink.session.tokens = sink.session.tokens.plus(Tokens {
        input: usage["input"].count().saturating_add(usage["cacheWrite"].count()),
        cached: usage["cacheRead"].count().into(),
        output: usage["output"].count(),
    });
    sink.session.model = message["model"].string();
    for block in message["content"].list() {
        match block["type"].str() {
            "thinking" => sink.say(Kind::Thought, block["thinking"].str()),
            "toolCall" => sink.call(block["id"].str(), block["name"].str(), &block["arguments"]),
            _ => sink.say(Kind::Answer, block.text()),
        }
    }
}

fn tool_result(message: &Value, sink: &mut Sink) {
    // What our plugin appends to a failed command's output would hide the exit code at its end.
    let text = without_spans(message["content"].text().into_owned(), RECALL_TAG);
    let failed = message["isError"] == true;
    let exit =
        if failed { tools::number_after(tail(&text, EXIT_CODE_BYTES), "Command exited with code ") } else { None };
    sink.result(message["toolCallId"].str(), text, Outcome::new(exit, failed));
}

fn users_command(message: &Value, sink: &mut Sink) {
    sink.call("!", "bash", &json!({ "command": message["command"] }));
    sink.result("!", message["output"].str(), Outcome::new(message["exitCode"].as_i64(), false));
}
