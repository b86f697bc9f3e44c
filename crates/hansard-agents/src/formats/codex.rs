//! Codex: `sessions/YYYY/MM/DD/rollout-*.jsonl`.
//!
//! A rollout holds most things twice: as the model saw them (`response_item`) and as the user did (`event_msg`).
//! Versions differ in which copy is complete, so both are read and the second copy of a message is dropped.

use std::collections::VecDeque;

use hansard_model::text::{head, span};
use hansard_model::{Kind, Time, Tokens, Uid};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::AgentFolders;
use crate::discover::stem;
use crate::json::{Loose, mentions};
use crate::lines::{self, LineFormat, Skip};
use crate::sink::{Call, Outcome, Sink};
use crate::{Source, tools};

pub static SOURCE: Source = Source {
    name: Codex::AGENT,
    label: "Codex",
    version: 2,
    roots: |environment| ["sessions", "archived_sessions"].map(|folder| environment.codex().join(folder)).into(),
    owns: |path| [".jsonl", ".jsonl.zst"].iter().any(|end| path.to_string_lossy().ends_with(end)),
    recognises: |start| {
        ["session_meta", "response_item", "event_msg"].iter().any(|kind| mentions(start, &[kind, "payload"]))
    },
    read: lines::read::<Codex>,
    resume: &["codex", "resume"],
};

/// How the client's own additions to the user's side of the conversation begin.
const INJECTED: &[&str] = &[
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<recommended_plugins>",
    "<skill>",
    "<turn_aborted>",
    "<user_action>",
    "<user_shell_command>",
    "<image",
    "</image>",
    "<permissions instructions>",
];
/// Tools whose calls a paginated rollout repeats as items, with the exit status and the changed files.
const ITEMISED: &[&str] = &["exec", "wait", "exec_command", "write_stdin", "shell", "shell_command", "apply_patch"];
const RECENT_MESSAGES: usize = 24;
const RUNNING_COMMANDS: usize = 16;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record {
    timestamp: Value,
    ordinal: Option<u64>,
    r#type: String,
    payload: Option<Payload>,
}

/// The fields that any payload we read has. Naming them lets the decoder skip the bulky rest.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    r#type: Value,
    role: Value,
    content: Value,
    message: Value,
    text: Value,
    summary: Value,
    item: Value,
    call_id: Value,
    name: Value,
    namespace: Value,
    #[serde(alias = "input")]
    arguments: Value,
    action: Value,
    output: Value,
    info: Value,
    model: Value,
    cwd: Value,
    turn_id: Value,
    thread_name: Value,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Stream {
    Model,
    User,
}

#[derive(Serialize, Deserialize)]
struct Recent {
    hash: Uid,
    time: Option<Time>,
    /// The stream that it came by, until its copy has come by the other.
    unmatched: Option<Stream>,
}

/// Where the copy of its parent's history ends in a fork or a subagent.
#[derive(Serialize, Deserialize)]
struct Inherited {
    until_ordinal: Option<u64>,
    copied_at: Option<Time>,
}

#[derive(Default, Serialize, Deserialize)]
struct Codex {
    thread: String,
    paginated: bool,
    own_from: Option<u64>,
    inherited: Option<Inherited>,
    recent: VecDeque<Recent>,
    /// Commands that outlived their call, by process number, and the polls that wait on them, by call id.
    running: VecDeque<(String, Call)>,
    #[serde(skip)]
    time: Option<Time>,
}

impl LineFormat for Codex {
    const AGENT: &'static str = "codex";

    fn record(&mut self, json: &[u8], sink: &mut Sink) -> Result<(), Skip> {
        let Record { timestamp, ordinal, r#type, payload } = serde_json::from_slice(json)?;
        self.time = timestamp.time();
        if r#type == "session_meta" {
            self.header(&serde_json::from_slice::<Value>(json)?["payload"], sink);
            return Ok(());
        }
        // The first rollouts had a bare header, and response items with no envelope.
        let (r#type, payload) = match payload {
            Some(payload) => (r#type.as_str(), payload),
            None if r#type.is_empty() => {
                let bare: Value = serde_json::from_slice(json)?;
                if bare["id"].is_string() {
                    self.header(&bare, sink);
                }
                return if bare["id"].is_string() || bare["record_type"].is_string() {
                    Ok(())
                } else {
                    Err(Skip::Invalid("a record without a type"))
                };
            }
            None => ("response_item", serde_json::from_slice(json)?),
        };
        if self.thread.is_empty() {
            let name = stem(sink.path);
            self.header(&json!({ "id": hansard_model::text::tail(name.trim_end_matches(".jsonl"), 36) }), sink);
        }
        if self.is_inherited(ordinal, payload.turn_id.str()) {
            return Ok(());
        }
        let place = if self.time.is_some() { ordinal.unwrap_or_default() } else { sink.cursor.line };
        sink.begin(&format!("{} {} {place}", self.thread, timestamp.str()), self.time);
        match r#type {
            "response_item" => return self.response_item(&payload, sink),
            "event_msg" => return self.event(&payload, sink),
            "compacted" => sink.say(Kind::Summary, payload.message.str()),
            "turn_context" => {
                sink.session.model = payload.model.string();
                sink.work_in(payload.cwd.string());
            }
            "world_state" | "token_usage_record" | "inter_agent_communication_metadata" => {}
            other => return Err(Skip::Unknown(other.to_owned())),
        }
        Ok(())
    }
}

/// A command's folder is a path in older rollouts, and a `file:` URL in newer ones.
fn folder_of(cwd: &str) -> String {
    let url = url::Url::parse(cwd).ok().filter(|url| url.scheme() == "file");
    url.and_then(|url| url.to_file_path().ok()).map_or_else(|| cwd.to_owned(), |path| path.display().to_string())
}

impl Codex {
    fn header(&mut self, meta: &Value, sink: &mut Sink) {
        let id = meta["id"].str();
        if !self.thread.is_empty() {
            if id != self.thread && self.inherited.is_none() {
                self.inherited = Some(Inherited { until_ordinal: self.own_from, copied_at: self.time });
            }
            return;
        }
        let spawner = &meta["source"]["subagent"]["thread_spawn"]["parent_thread_id"];
        match meta["parent_thread_id"].string().or_else(|| spawner.string()) {
            Some(parent) => sink.enter(&meta["session_id"].string().filter(|root| root != id).unwrap_or(parent), id),
            None => {
                sink.enter(id, "");
                sink.session.forked_from = meta["forked_from_id"].string();
            }
        }
        sink.at(meta["timestamp"].time());
        sink.remote(meta["git"]["repository_url"].str());
        sink.session.cwd = meta["cwd"].string();
        sink.session.branch = meta["git"]["branch"].string();
        sink.session.automated = meta["source"] == "exec" || meta["originator"] == "codex_exec";
        self.thread = id.to_owned();
        self.paginated = meta["history_mode"] == "paginated";
        self.own_from = meta["subagent_history_start_ordinal"].as_u64();
    }

    /// Without ordinals, the copy ends at the first turn that is younger than this thread (ids sort by time), or
    /// when the burst of writing does.
    fn is_inherited(&mut self, ordinal: Option<u64>, turn: &str) -> bool {
        const BURST_MS: i64 = 2000;
        let ended = |copy: &mut Inherited| match (copy.until_ordinal, ordinal) {
            (Some(until), Some(ordinal)) => ordinal >= until,
            _ => {
                turn > self.thread.as_str()
                    || self.time.zip(copy.copied_at).is_none_or(|(now, then)| now.0 - then.0 > BURST_MS)
            }
        };
        self.inherited.take_if(ended);
        self.inherited.is_some()
    }

    fn say(&mut self, stream: Stream, kind: Kind, text: &str, sink: &mut Sink) {
        let hash = Uid::of(&[&kind.to_string(), text.trim()]);
        if let Some(first) =
            self.recent.iter_mut().find(|seen| seen.hash == hash && seen.unmatched.is_some_and(|by| by != stream))
        {
            first.unmatched = None;
            return;
        }
        let repeats = self.recent.iter().filter(|seen| seen.hash == hash && seen.time == self.time).count();
        if repeats > 0 {
            sink.begin(&format!("{} {:?} again {repeats}", self.thread, self.time), self.time);
        }
        if self.recent.len() == RECENT_MESSAGES {
            self.recent.pop_front();
        }
        self.recent.push_back(Recent { hash, time: self.time, unmatched: Some(stream) });
        sink.say(kind, text);
    }

    fn thoughts(&mut self, stream: Stream, lists: [&Value; 2], sink: &mut Sink) {
        for part in lists.into_iter().flat_map(Loose::list) {
            self.say(stream, Kind::Thought, &part.text(), sink);
        }
    }

    fn response_item(&mut self, item: &Payload, sink: &mut Sink) -> Result<(), Skip> {
        let (id, name) = (item.call_id.str(), item.name.str());
        match item.r#type.str() {
            "message" if item.role == "assistant" => self.say(Stream::Model, Kind::Answer, &item.content.text(), sink),
            "message" if item.role == "user" => {
                let typed = item
                    .content
                    .list()
                    .iter()
                    .filter(|part| !INJECTED.iter().any(|start| part.text().trim_start().starts_with(start)));
                let text = Value::from_iter(typed.cloned()).text().into_owned();
                match span(&text, "subagent_notification") {
                    Some(report) => sink.result("", report.trim(), Outcome::default()),
                    None if text.is_empty() => {}
                    None => self.say(Stream::Model, Kind::Prompt, &text, sink),
                }
            }
            "agent_message" => sink.result("", item.content.text(), Outcome::default()),
            "reasoning" => self.thoughts(Stream::Model, [&item.summary, &item.content], sink),
            "function_call" | "custom_tool_call" => {
                let tool = match item.namespace.str() {
                    server if server.starts_with("mcp__") => format!("{}__{name}", server.trim_end_matches('_')),
                    _ => name.to_owned(),
                };
                if !(self.paginated && (ITEMISED.contains(&name) || tool.starts_with("mcp__"))) {
                    sink.call(id, &tool, &item.arguments);
                }
                if name == "write_stdin" {
                    let process = item.arguments.unquoted()["session_id"].to_string();
                    self.running
                        .iter_mut()
                        .filter(|(key, _)| *key == process)
                        .for_each(|(key, _)| *key = id.to_owned());
                }
            }
            "local_shell_call" => sink.call(id, "local_shell", &item.action),
            "web_search_call" if !item.action.is_null() => sink.call(id, "web_search", &item.action),
            "function_call_output" | "custom_tool_call_output" => self.output(id, &item.output, sink),
            "message"
            | "web_search_call"
            | "additional_tools"
            | "tool_search_call"
            | "tool_search_output"
            | "ghost_snapshot"
            | "compaction"
            | "image_generation_call" => {}
            other => return Err(Skip::Unknown(format!("response_item {other}"))),
        }
        Ok(())
    }

    /// A result, without the lines of timing and chunk ids that precede it. A poll's result belongs to the command.
    fn output(&mut self, id: &str, output: &Value, sink: &mut Sink) {
        let (own, polled) = (sink.take_call(id), self.running.iter().position(|(key, _)| key == id));
        let call = polled.and_then(|at| self.running.remove(at)).map(|(_, call)| call).or(own);
        if self.paginated && call.is_none() {
            return;
        }
        let (inner, text) = (output.unquoted(), output.text());
        let has_preamble =
            ["Chunk ID:", "Command:", "Exit code:", "Wall time", "Script "].iter().any(|start| text.starts_with(start));
        let (preamble, body) = match inner["output"].as_str() {
            Some(body) => ("", body),
            None => text.split_once("\nOutput:\n").filter(|_| has_preamble).unwrap_or(("", &text)),
        };
        let exit =
            ["Process exited with code ", "Exit code: "].iter().find_map(|label| tools::number_after(preamble, label));
        let failed = preamble.starts_with("Script failed") || (!has_preamble && head(body, 40).contains(" failed"));
        sink.result_of(
            id,
            call.as_ref(),
            body.to_owned(),
            None,
            Outcome::new(exit.or(inner["metadata"]["exit_code"].as_i64()), failed),
        );
        if let Some((process, call)) = tools::number_after(preamble, "Process running with session ID ").zip(call) {
            self.running.push_front((process.to_string(), call));
            self.running.truncate(RUNNING_COMMANDS);
        }
    }

    fn event(&mut self, event: &Payload, sink: &mut Sink) -> Result<(), Skip> {
        match event.r#type.str() {
            "item_completed" => return self.item(&event.item, sink),
            "user_message" => self.say(Stream::User, Kind::Prompt, event.message.str(), sink),
            "agent_message" => self.say(Stream::User, Kind::Answer, event.message.str(), sink),
            "agent_reasoning" | "agent_reasoning_raw_content" => {
                self.say(Stream::User, Kind::Thought, event.text.str(), sink)
            }
            "thread_name_updated" => sink.session.title = event.thread_name.string(),
            "token_count" if event.info.is_object() => {
                let total = |key: &str| event.info["total_token_usage"][key].as_u64().unwrap_or_default();
                let cached = total("cached_input_tokens");
                let (input, output) =
                    (total("input_tokens").saturating_sub(cached) as u32, total("output_tokens") as u32);
                sink.session.tokens = Tokens::default().plus(Tokens { input, cached, output });
            }
            // The dozens of other events report progress on what the response items hold.
            _ => {}
        }
        Ok(())
    }

    fn item(&mut self, item: &Value, sink: &mut Sink) -> Result<(), Skip> {
        let (id, failed) = (item["id"].str(), matches!(item["status"].str(), "failed" | "declined"));
        match item["type"].str() {
            "UserMessage" => self.say(Stream::User, Kind::Prompt, &item["content"].text(), sink),
            "AgentMessage" => self.say(Stream::User, Kind::Answer, &item["content"].text(), sink),
            "Plan" => self.say(Stream::User, Kind::Answer, item["text"].str(), sink),
            "Reasoning" => self.thoughts(Stream::User, [&item["summary_text"], &item["raw_content"]], sink),
            "CommandExecution" | "FileChange" | "McpToolCall"
                if !self.paginated && sink.calls.iter().any(|call| call.id == id) => {}
            "CommandExecution" => {
                let turns_folder = sink.whereabouts.folder.clone();
                sink.work_in(item["cwd"].as_str().map(folder_of));
                sink.call(id, "exec_command", &json!({ "cmd": tools::command(&item["command"]) }));
                sink.result(id, item["aggregated_output"].str(), Outcome::new(item["exit_code"].as_i64(), failed));
                sink.whereabouts.folder = turns_folder;
            }
            "FileChange" => {
                let changes = item["changes"].as_object().into_iter().flatten().map(|(path, change)| {
                    let verb = match change["type"].str() {
                        "add" => "Add",
                        "delete" => "Delete",
                        _ => "Update",
                    };
                    format!("*** {verb} File: {path}\n{}{}", change["unified_diff"].str(), change["content"].str())
                });
                sink.call(id, "apply_patch", &changes.collect::<Vec<_>>().join("\n").into());
                sink.result(id, [item["stdout"].str(), item["stderr"].str()].concat(), Outcome::new(None, failed));
            }
            "McpToolCall" => {
                sink.call(id, &format!("mcp__{}__{}", item["server"].str(), item["tool"].str()), &item["arguments"]);
                let text = item["result"]["content"].text() + item["error"]["message"].str();
                sink.result(id, text, Outcome::new(None, failed));
            }
            "SubAgentActivity"
            | "CollabAgentToolCall"
            | "ContextCompaction"
            | "WebSearch"
            | "ImageView"
            | "ImageGeneration"
            | "HookPrompt"
            | "DynamicToolCall"
            | "EnteredReviewMode"
            | "ExitedReviewMode"
            | "Sleep" => {}
            other => return Err(Skip::Unknown(format!("item {other}"))),
        }
        Ok(())
    }
}
