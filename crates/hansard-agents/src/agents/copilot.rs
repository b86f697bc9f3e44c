//! Copilot CLI, which is only read. Its transcripts are `session-state/<id>/events.jsonl`.

use std::path::PathBuf;

use hansard_model::text::tail;
use hansard_model::{Environment, Kind, Tokens};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agent::Agent;
use crate::error::Skip;
use crate::file::{folder_name, has_extension, stem};
use crate::json::{Loose, mentions};
use crate::lines::{self, LineFormat};
use crate::sink::{Outcome, Sink};
use crate::source::Source;
use crate::tools;

pub static SOURCE: Source = Source {
    name: Copilot::AGENT,
    label: "Copilot CLI",
    version: 2,
    roots: |environment| vec![folder(environment).join("session-state")],
    owns: |path| has_extension(path, "jsonl") && (stem(path) == "events" || folder_name(path, 1) == "session-state"),
    recognises: |start| mentions(start, &["session.start", "data"]),
    read: lines::read::<Copilot>,
    resume: &["copilot", "--resume"],
    agent: Some(&Agent::new(Copilot::AGENT, "copilot", folder)),
};

fn folder(environment: &Environment) -> PathBuf {
    environment.folder("COPILOT_HOME", ".copilot")
}

/// A command's exit code is within this much of the end of its output.
const EXIT_CODE_BYTES: usize = 40;

/// The families of events whose other members only report progress.
const FAMILIES: &[&str] =
    &["session", "assistant", "tool", "hook", "permission", "system", "subagent", "skill", "abort"];

#[derive(Default, Serialize, Deserialize)]
struct Copilot {}

impl LineFormat for Copilot {
    const AGENT: &'static str = "copilot";
    const FOLLOWS_CD: bool = true;

    fn record(&mut self, json: &[u8], sink: &mut Sink) -> Result<(), Skip> {
        let event: Value = serde_json::from_slice(json)?;
        let data = &event["data"];
        if sink.session.id.is_empty() {
            sink.enter(&folder_name(sink.path, 1), "");
        }
        sink.begin(event["id"].str(), event["timestamp"].time());
        match event["type"].str() {
            "session.start" => {
                sink.enter(data["sessionId"].str(), "");
                sink.session.cwd = data["context"]["cwd"].string();
                sink.session.branch = data["context"]["branch"].string();
            }
            "session.resume" => sink.work_in(data["context"]["cwd"].string()),
            "session.context_changed" => sink.work_in(data["cwd"].string()),
            "user.message" => sink.say(Kind::Prompt, data["content"].str()),
            "assistant.message" => {
                sink.use_model(data["model"].string());
                let tokens = Tokens { output: data["outputTokens"].count(), ..Tokens::default() };
                sink.session.tokens = sink.session.tokens.plus(tokens);
                sink.say(Kind::Thought, data["reasoningText"].str());
                sink.say(Kind::Answer, data["content"].str());
            }
            "tool.execution_start" => sink.call(data["toolCallId"].str(), data["toolName"].str(), &data["arguments"]),
            "tool.execution_complete" => {
                let text = data["result"]["content"].as_str().unwrap_or(data["error"]["message"].str());
                let exit = tools::number_after(tail(text, EXIT_CODE_BYTES), "exit code ");
                sink.result(data["toolCallId"].str(), text, Outcome::new(exit, data["success"] == false));
            }
            "session.compaction_complete" => sink.say(Kind::Summary, data["summaryContent"].str()),
            other if FAMILIES.contains(&other.split('.').next().unwrap_or_default()) => {}
            other => return Err(Skip::Unknown(other.to_owned())),
        }
        Ok(())
    }
}
