//! Reads Codex's `sessions/YYYY/MM/DD/rollout-*.jsonl`.
//!
//! A rollout holds most things twice: as the model saw them (`response_item`) and as the user did (`event_msg`).
//! Versions differ in which copy is complete, so both are read and the second copy of a message is dropped.

use std::collections::VecDeque;

use hansard_model::text::{head, span, tail};
use hansard_model::{Kind, Time, Tokens, Uid};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::record::{Payload, Record};
use crate::error::Skip;
use crate::file::stem;
use crate::json::Loose;
use crate::lines::LineFormat;
use crate::sink::{OpenCall, Outcome, Sink};
use crate::tools;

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
/// How the lines of timing and chunk ids begin that the client puts before a command's output.
const PREAMBLES: &[&str] = &["Chunk ID:", "Command:", "Exit code:", "Wall time", "Script "];
const EXIT_LABELS: &[&str] = &["Process exited with code ", "Exit code: "];
/// A tool without a preamble says that it failed within this much of the start of its output.
const FAILURE_BYTES: usize = 40;
/// This many messages are remembered, to tell when the second copy of one comes.
const RECENT_MESSAGES: usize = 24;
const RUNNING_COMMANDS: usize = 16;
const UUID_BYTES: usize = 36;

/// The side of the conversation whose copy of a message this is.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Stream {
    Model,
    User,
}

/// A message that was read lately.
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
pub struct Codex {
    /// The id in the first header. It is empty until that has been read.
    thread: String,
    /// The rollout repeats tool calls as items. See [`ITEMISED`].
    paginated: bool,
    /// The ordinal of a subagent's first record that is not its parent's.
    own_from: Option<u64>,
    /// Set while the copy of the parent's history is being passed over.
    inherited: Option<Inherited>,
    recent: VecDeque<Recent>,
    /// Commands that outlived their call, by process number, and the polls that wait on them, by call id.
    running: VecDeque<(String, OpenCall)>,
    /// The time of the current record.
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
            None if r#type.is_empty() => return self.untyped_record(&serde_json::from_slice(json)?, sink),
            None => ("response_item", serde_json::from_slice(json)?),
        };
        if self.thread.is_empty() {
            // The rollout has no header, but its name ends in the id.
            let name = stem(sink.path);
            let id = tail(name.trim_end_matches(".jsonl"), UUID_BYTES);
            self.header(&json!({ "id": id }), sink);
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

impl Codex {
    fn untyped_record(&mut self, record: &Value, sink: &mut Sink) -> Result<(), Skip> {
        if record["id"].is_string() {
            self.header(record, sink);
        } else if !record["record_type"].is_string() {
            return Err(Skip::Invalid("a record without a type"));
        }
        Ok(())
    }

    /// The first header is the rollout's own. One with another id starts the copy of a parent's history.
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
            Some(parent) => {
                let root = meta["session_id"].string().filter(|root| root != id).unwrap_or(parent);
                sink.enter(&root, id);
            }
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

    /// Whether a record is still part of the copy of the parent's history.
    fn is_inherited(&mut self, ordinal: Option<u64>, turn: &str) -> bool {
        if self.inherited.as_ref().is_some_and(|copy| self.is_past(copy, ordinal, turn)) {
            self.inherited = None;
        }
        self.inherited.is_some()
    }

    /// Without ordinals, the copy ends at the first turn that is younger than this thread (ids sort by time), or
    /// when the burst of writing does.
    fn is_past(&self, copy: &Inherited, ordinal: Option<u64>, turn: &str) -> bool {
        const BURST_MS: i64 = 2000;
        if let (Some(until), Some(ordinal)) = (copy.until_ordinal, ordinal) {
            return ordinal >= until;
        }
        turn > self.thread.as_str() || self.time.zip(copy.copied_at).is_none_or(|(now, then)| now.0 - then.0 > BURST_MS)
    }

    /// Adds a message, unless it is the copy of one that came by the other stream.
    fn say(&mut self, stream: Stream, kind: Kind, text: &str, sink: &mut Sink) {
        let hash = Uid::of(&[&kind.to_string(), text.trim()]);
        let awaits_this = |seen: &&mut Recent| seen.hash == hash && seen.unmatched.is_some_and(|by| by != stream);
        if let Some(first) = self.recent.iter_mut().find(awaits_this) {
            first.unmatched = None;
            return;
        }
        // The same words at the same instant need a key of their own, or they would be taken for one event.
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
        let id = item.call_id.str();
        match item.r#type.str() {
            "message" if item.role == "assistant" => self.say(Stream::Model, Kind::Answer, &item.content.text(), sink),
            "message" if item.role == "user" => self.user_message(&item.content, sink),
            "agent_message" => sink.result("", item.content.text(), Outcome::default()),
            "reasoning" => self.thoughts(Stream::Model, [&item.summary, &item.content], sink),
            "function_call" | "custom_tool_call" => self.function_call(item, sink),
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

    fn user_message(&mut self, content: &Value, sink: &mut Sink) {
        let is_injected = |part: &Value| INJECTED.iter().any(|start| part.text().trim_start().starts_with(start));
        let typed: Value = content.list().iter().filter(|part| !is_injected(part)).cloned().collect();
        let text = typed.text();
        if let Some(report) = span(&text, "subagent_notification") {
            sink.result("", report.trim(), Outcome::default());
        } else if !text.is_empty() {
            self.say(Stream::Model, Kind::Prompt, &text, sink);
        }
    }

    fn function_call(&mut self, item: &Payload, sink: &mut Sink) {
        let id = item.call_id.str();
        let name = item.name.str();
        let tool = match item.namespace.str() {
            server if server.starts_with("mcp__") => format!("{}__{name}", server.trim_end_matches('_')),
            _ => name.to_owned(),
        };
        let comes_as_item = self.paginated && (ITEMISED.contains(&name) || tool.starts_with("mcp__"));
        if !comes_as_item {
            sink.call(id, &tool, &item.arguments);
        }
        // This call polls a running command, which from now on waits under the poll's id.
        if name == "write_stdin" {
            let process = item.arguments.unquoted()["session_id"].to_string();
            for (key, _) in &mut self.running {
                if *key == process {
                    *key = id.to_owned();
                }
            }
        }
    }

    /// The call that an output with this id belongs to. For a poll, that is the command which was polled.
    fn take_call(&mut self, id: &str, sink: &mut Sink) -> Option<OpenCall> {
        let own = sink.take_call(id);
        match self.running.iter().position(|(key, _)| key == id) {
            Some(at) => self.running.remove(at).map(|(_, command)| command),
            None => own,
        }
    }

    /// Adds a result, without the lines of timing and chunk ids that precede it.
    fn output(&mut self, id: &str, output: &Value, sink: &mut Sink) {
        let call = self.take_call(id, sink);
        if self.paginated && call.is_none() {
            return;
        }
        // An output is either text, or JSON in a string.
        let text = output.text();
        let inner = output.unquoted();
        let has_preamble = PREAMBLES.iter().any(|start| text.starts_with(start));
        let (preamble, body) = match inner["output"].as_str() {
            Some(body) => ("", body),
            None if has_preamble => text.split_once("\nOutput:\n").unwrap_or(("", &text)),
            None => ("", &*text),
        };
        let exit = EXIT_LABELS.iter().find_map(|label| tools::number_after(preamble, label));
        let exit = exit.or(inner["metadata"]["exit_code"].as_i64());
        let failed =
            preamble.starts_with("Script failed") || (!has_preamble && head(body, FAILURE_BYTES).contains(" failed"));
        sink.result_of(id, call.as_ref(), body.to_owned(), None, Outcome::new(exit, failed));
        if let Some(process) = tools::number_after(preamble, "Process running with session ID ")
            && let Some(call) = call
        {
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
            "token_count" if event.info.is_object() => sink.session.tokens = tokens(&event.info["total_token_usage"]),
            // The dozens of other events report progress on what the response items hold.
            _ => {}
        }
        Ok(())
    }

    fn item(&mut self, item: &Value, sink: &mut Sink) -> Result<(), Skip> {
        let id = item["id"].str();
        match item["type"].str() {
            "UserMessage" => self.say(Stream::User, Kind::Prompt, &item["content"].text(), sink),
            "AgentMessage" => self.say(Stream::User, Kind::Answer, &item["content"].text(), sink),
            "Plan" => self.say(Stream::User, Kind::Answer, item["text"].str(), sink),
            "Reasoning" => self.thoughts(Stream::User, [&item["summary_text"], &item["raw_content"]], sink),
            // The call was read from its response item already.
            "CommandExecution" | "FileChange" | "McpToolCall"
                if !self.paginated && sink.calls.iter().any(|call| call.id == id) => {}
            "CommandExecution" => command_item(item, sink),
            "FileChange" => file_change_item(item, sink),
            "McpToolCall" => mcp_item(item, sink),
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

fn tokens(usage: &Value) -> Tokens {
    let total = |key: &str| usage[key].as_u64().unwrap_or_default();
    let cached = total("cached_input_tokens");
    let input = total("input_tokens").saturating_sub(cached) as u32;
    let output = total("output_tokens") as u32;
    Tokens::default().plus(Tokens { input, cached, output })
}

fn has_failed(item: &Value) -> bool {
    matches!(item["status"].str(), "failed" | "declined")
}

fn command_item(item: &Value, sink: &mut Sink) {
    let id = item["id"].str();
    // The command's folder holds for it alone.
    let folder_of_turn = sink.whereabouts.folder.clone();
    sink.work_in(item["cwd"].as_str().map(folder_of));
    sink.call(id, "exec_command", &json!({ "cmd": tools::command(&item["command"]) }));
    sink.result(id, item["aggregated_output"].str(), Outcome::new(item["exit_code"].as_i64(), has_failed(item)));
    sink.whereabouts.folder = folder_of_turn;
}

/// A command's folder is a path in older rollouts, and a `file:` URL in newer ones.
fn folder_of(cwd: &str) -> String {
    if let Ok(url) = url::Url::parse(cwd)
        && url.scheme() == "file"
        && let Ok(path) = url.to_file_path()
    {
        return path.display().to_string();
    }
    cwd.to_owned()
}

/// Writes the changes as the `apply_patch` call that they stand for.
fn file_change_item(item: &Value, sink: &mut Sink) {
    let id = item["id"].str();
    let mut patches = Vec::new();
    for (path, change) in item["changes"].as_object().into_iter().flatten() {
        let verb = match change["type"].str() {
            "add" => "Add",
            "delete" => "Delete",
            _ => "Update",
        };
        patches.push(format!("*** {verb} File: {path}\n{}{}", change["unified_diff"].str(), change["content"].str()));
    }
    sink.call(id, "apply_patch", &patches.join("\n").into());
    sink.result(id, [item["stdout"].str(), item["stderr"].str()].concat(), Outcome::new(None, has_failed(item)));
}

fn mcp_item(item: &Value, sink: &mut Sink) {
    let id = item["id"].str();
    sink.call(id, &format!("mcp__{}__{}", item["server"].str(), item["tool"].str()), &item["arguments"]);
    let text = item["result"]["content"].text() + item["error"]["message"].str();
    sink.result(id, text, Outcome::new(None, has_failed(item)));
}
