//! Gemini CLI: a JSON Lines log of changes to a chat, or in older versions the whole chat as one JSON document.
//!
//! A message is written again each time its tool calls progress. The repeats have the same identity, so they add only
//! what is new. Removals are ignored: this is an archive.

use std::path::Path;

use hansard_model::text::{span, without_spans};
use hansard_model::{Cursor, FolderClue, Kind, Time, Tokens};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::AgentFolders;
use crate::discover::{folder_name, has_extension};
use crate::json::{self, Loose, mentions};
use crate::lines::{self, LineFormat, MAX_RECORD_BYTES, Skip};
use crate::sink::{Outcome, Sink};
use crate::{Deliver, Error, Result, Source, tools};

pub static SOURCE: Source = Source {
    name: Gemini::AGENT,
    label: "Gemini CLI",
    version: 2,
    roots: |environment| vec![environment.gemini().join("tmp")],
    owns: |path| {
        (has_extension(path, "jsonl") || has_extension(path, "json"))
            && [1, 2].iter().any(|up| folder_name(path, *up) == "chats")
    },
    recognises: |start| mentions(start, &["sessionId", "projectHash"]),
    read,
    resume: &["gemini", "--resume"],
};

const INJECTED: &[&str] = &["hook_context", "session_context", "loaded_context"];

#[derive(Default, Serialize, Deserialize)]
struct Gemini {
    /// When the history was last compressed. The messages that were kept are written again at that instant, with new ids.
    compressed_at: Option<Time>,
    counted: String,
}

fn read(path: &Path, cursor: Cursor, deliver: Deliver) -> Result<()> {
    if !has_extension(path, "json") {
        return lines::read::<Gemini>(path, cursor, deliver);
    }
    if path.metadata()?.len() > MAX_RECORD_BYTES {
        return Err(Error::Malformed(format!("larger than the limit of {} MB", MAX_RECORD_BYTES >> 20)));
    }
    let mut sink = Sink::new(Gemini::AGENT, path, Cursor::default(), deliver)?;
    let mut format = Gemini::default();
    let chat = json::mended(&std::fs::read(path)?);
    let outcome = json::check_values(chat.as_bytes()).and_then(|()| format.record(chat.as_bytes(), &mut sink));
    sink.account(outcome);
    sink.flush(&format, true)
}

impl LineFormat for Gemini {
    const AGENT: &'static str = "gemini";

    fn record(&mut self, json: &[u8], sink: &mut Sink) -> Result<(), Skip> {
        let record: Value = serde_json::from_slice(json)?;
        if let Some(id) = record["sessionId"].as_str() {
            match folder_name(sink.path, 1) {
                parent if record["kind"] == "subagent" && parent != "chats" => sink.enter(&parent, id),
                _ => sink.enter(id, ""),
            }
            let root = sink
                .path
                .ancestors()
                .skip(2)
                .take(2)
                .find_map(|folder| crate::read_text(&folder.join(".project_root")).ok());
            sink.whereabouts.clue = record["projectHash"].string().filter(|_| root.is_none()).map(FolderClue::Hash);
            sink.session.cwd = root.map(|root| root.trim().to_owned()).or_else(|| record["directories"][0].string());
        } else if record["type"].is_string() {
            return self.message(&record, sink);
        } else if !record.as_object().is_some_and(|fields| fields.keys().any(|key| key.starts_with('$'))) {
            return Err(Skip::Invalid("neither a message nor a change"));
        }
        for message in [&record["messages"], &record["$set"]["messages"]].into_iter().flat_map(Loose::list) {
            let outcome = self.message(message, sink);
            sink.account(outcome);
        }
        Ok(())
    }
}

impl Gemini {
    fn message(&mut self, message: &Value, sink: &mut Sink) -> Result<(), Skip> {
        const COPY_MS: i64 = 50;
        let (id, time) = (message["id"].str(), message["timestamp"].time());
        if sink.session.id.is_empty() {
            return Err(Skip::Invalid("a message before the session's header"));
        }
        if self.compressed_at.zip(time).is_some_and(|(then, now)| (0..=COPY_MS).contains(&(now.0 - then.0))) {
            return Ok(());
        }
        sink.begin_in(&sink.session.id.clone(), id, time);
        let parts = message["content"].as_array().map_or(std::slice::from_ref(&message["content"]), Vec::as_slice);
        let said = Value::from_iter(parts.iter().filter(|part| part["thought"] != true).cloned());
        let text = INJECTED.iter().fold(said.text().into_owned(), |text, tag| without_spans(text, tag));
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
        sink.session.model = message["model"].string().or(sink.session.model.take());
        if message["tokens"].is_object() && message["id"] != self.counted {
            self.counted = message["id"].str().to_owned();
            let [input, cached, output] = ["input", "cached", "output"].map(|key| message["tokens"][key].count());
            sink.session.tokens =
                sink.session.tokens.plus(Tokens { input: input.saturating_sub(cached), cached: cached.into(), output });
        }
        for thought in message["thoughts"].list() {
            sink.say(Kind::Thought, format!("{}\n{}", thought["subject"].str(), thought["description"].str()).trim());
        }
        sink.say(Kind::Answer, text);
        for call in message["toolCalls"]
            .list()
            .iter()
            .filter(|call| matches!(call["status"].str(), "success" | "error" | "cancelled"))
        {
            sink.at(call["timestamp"].time());
            sink.call(call["id"].str(), call["name"].str(), &call["args"]);
            let response = &call["result"][0]["functionResponse"]["response"];
            let output = response["output"].as_str().unwrap_or(response["error"].str());
            let output = without_spans(output.to_owned(), "hook_context");
            let output = span(&output, "untrusted_context").map_or(&*output, str::trim);
            let exit = tools::number_after(output, "\nExit Code: ").filter(|_| call["name"] == "run_shell_command");
            let outcome = Outcome::new(exit, call["status"] != "success");
            sink.result(call["id"].str(), output, outcome);
        }
    }
}
