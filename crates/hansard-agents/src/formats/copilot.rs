//! Copilot CLI: `session-state/<id>/events.jsonl`.

use hansard_model::text::tail;
use hansard_model::{Kind, Tokens};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::discover::{folder_name, has_extension, stem};
use crate::json::{Loose, mentions};
use crate::lines::{self, LineFormat, Skip};
use crate::sink::{Outcome, Sink};
use crate::{Source, tools};

pub static SOURCE: Source = Source {
    name: Copilot::AGENT,
    label: "Copilot CLI",
    version: 2,
    roots: |environment| vec![environment.folder("COPILOT_HOME", ".copilot").join("session-state")],
    owns: |path| has_extension(path, "jsonl") && (stem(path) == "events" || folder_name(path, 1) == "session-state"),
    recognises: |start| mentions(start, &["session.start", "data"]),
    read: lines::read::<Copilot>,
    resume: &["copilot", "--resume"],
};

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
                sink.session.model = data["model"].string().or(sink.session.model.take());
                sink.session.tokens =
                    sink.session.tokens.plus(Tokens { output: data["outputTokens"].count(), ..Tokens::default() });
                sink.say(Kind::Thought, data["reasoningText"].str());
                sink.say(Kind::Answer, data["content"].str());
            }
            "tool.execution_start" => sink.call(data["toolCallId"].str(), data["toolName"].str(), &data["arguments"]),
            "tool.execution_complete" => {
                let text = data["result"]["content"].as_str().unwrap_or(data["error"]["message"].str());
                let outcome = Outcome::new(tools::number_after(tail(text, 40), "exit code "), data["success"] == false);
                sink.result(data["toolCallId"].str(), text, outcome);
            }
            "session.compaction_complete" => sink.say(Kind::Summary, data["summaryContent"].str()),
            other if FAMILIES.contains(&other.split('.').next().unwrap_or_default()) => {}
            other => return Err(Skip::Unknown(other.to_owned())),
        }
        Ok(())
    }
}
