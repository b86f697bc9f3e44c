//! pi: one JSON Lines file per session, whose entries form a tree. Every branch is kept.

use std::path::Path;

use hansard_model::text::{tail, without_spans};
use hansard_model::{Kind, RECALL_TAG, Tokens};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::AgentFolders;
use crate::discover::{has_extension, stem};
use crate::json::{Loose, mentions};
use crate::lines::{self, LineFormat, Skip};
use crate::sink::{Outcome, Sink};
use crate::{Source, tools};

pub static SOURCE: Source = Source {
    name: Pi::AGENT,
    label: "pi",
    version: 2,
    roots: |environment| {
        [Some(environment.pi().join("sessions")), environment.variable("PI_CODING_AGENT_SESSION_DIR")]
            .into_iter()
            .flatten()
            .collect()
    },
    owns: |path| has_extension(path, "jsonl"),
    recognises: |start| {
        start
            .lines()
            .next()
            .is_some_and(|first| mentions(first, &["type", "session", "id", "cwd"]) && !mentions(first, &["text"]))
    },
    read: lines::read::<Pi>,
    resume: &["pi", "--session"],
};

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
    let content = &message["content"];
    match message["role"].str() {
        "user" => sink.say(Kind::Prompt, content.text()),
        "assistant" => {
            let [input, written, cached, output] =
                ["input", "cacheWrite", "cacheRead", "output"].map(|key| message["usage"][key].count());
            sink.session.tokens = sink.session.tokens.plus(Tokens {
                input: input.saturating_add(written),
                cached: cached.into(),
                output,
            });
            sink.session.model = message["model"].string();
            for block in content.list() {
                match block["type"].str() {
                    "thinking" => sink.say(Kind::Thought, block["thinking"].str()),
                    "toolCall" => sink.call(block["id"].str(), block["name"].str(), &block["arguments"]),
                    _ => sink.say(Kind::Answer, block.text()),
                }
            }
        }
        "toolResult" => {
            let (text, failed) = (without_spans(content.text().into_owned(), RECALL_TAG), message["isError"] == true);
            let exit = tools::number_after(tail(&text, 40), "Command exited with code ").filter(|_| failed);
            sink.result(message["toolCallId"].str(), text, Outcome::new(exit, failed));
        }
        // The user ran it with `!!`, which keeps it from the model.
        "bashExecution" if message["excludeFromContext"] == true => sink.hide(|sink| users_command(message, sink)),
        "bashExecution" => users_command(message, sink),
        "system" | "custom" | "hookMessage" => {}
        other => return Err(Skip::Unknown(format!("message {other}"))),
    }
    Ok(())
}

fn users_command(message: &Value, sink: &mut Sink) {
    sink.call("!", "bash", &json!({ "command": message["command"] }));
    sink.result("!", message["output"].str(), Outcome::new(message["exitCode"].as_i64(), false));
}
