//! Writes the made-up history in `history.txt` as the transcripts that Claude Code and Codex would have left.
//!
//! A blank line separates sessions. A session is a line with its agent and its age in days, then a line per event:
//! `>` a prompt, `<` an answer, `$ command | exit status | output`, and `* file | old | new` for an edit.

use std::path::Path;

use anyhow::Result;
use hansard_model::Time;
use serde_json::{Value, json};

/// Where the made-up sessions ran.
pub const FOLDER: &str = "/demo/shop";

const DAY_MS: i64 = 86_400_000;
const MS_BETWEEN_RECORDS: i64 = 20_000;

/// What one line of the history says.
enum Event<'a> {
    Prompt(&'a str),
    Answer(&'a str),
    Command { command: &'a str, status: &'a str, output: &'a str },
    Edit { file: String, old: &'a str, new: &'a str },
}

impl<'a> Event<'a> {
    fn parse(mark: &str, text: &'a str) -> Self {
        let field = |at: usize| text.split(" | ").nth(at).unwrap_or_default();
        match mark {
            ">" => Self::Prompt(text),
            "$" => Self::Command { command: field(0), status: field(1), output: field(2) },
            "*" => Self::Edit { file: format!("{FOLDER}/{}", field(0)), old: field(1), new: field(2) },
            _ => Self::Answer(text),
        }
    }
}

/// Writes each session where its agent would, taking `root` for the user's home folder.
pub fn write_all(root: &Path) -> Result<()> {
    for (number, session) in include_str!("history.txt").split("\n\n").enumerate() {
        write_session(root, number, session)?;
    }
    Ok(())
}

fn write_session(root: &Path, number: usize, session: &str) -> Result<()> {
    let mut lines = session.lines();
    let (agent, age_in_days) = lines.next().and_then(|header| header.split_once(' ')).unwrap_or_default();
    let is_codex = agent == "codex";
    let session_id = format!("00000000-0000-4000-8000-{number:012}");
    let start = Time(Time::now().0 - age_in_days.parse::<i64>()? * DAY_MS);

    let mut records = Vec::new();
    if is_codex {
        records.push(codex_header(&session_id));
    }
    for (at, line) in lines.enumerate() {
        let text = line[2..].replace("\\n", "\n");
        let event = Event::parse(&line[..1], &text);
        let call_id = format!("call{number}x{at}");
        if is_codex {
            records.push(codex_record(event, &call_id)?);
        } else {
            records.extend(ClaudeIds { session: &session_id, call: &call_id }.records(event));
        }
    }

    let folder = root.join(if is_codex { ".codex/sessions" } else { ".claude/projects/shop" });
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join(format!("{session_id}.jsonl")), timed_lines(records, start))?;
    Ok(())
}

/// The records as JSON Lines, each with a time a little after the one before.
fn timed_lines(records: Vec<Value>, start: Time) -> String {
    let mut lines = String::new();
    let mut time = start;
    for mut record in records {
        record["timestamp"] = time.to_string().into();
        lines += &format!("{record}\n");
        time.0 += MS_BETWEEN_RECORDS;
    }
    lines
}

fn codex_header(session_id: &str) -> Value {
    json!({
        "type": "session_meta",
        "payload": { "id": session_id, "cwd": FOLDER, "history_mode": "paginated", "git": { "branch": "main" } },
    })
}

fn codex_record(event: Event, call_id: &str) -> Result<Value> {
    let item = match event {
        Event::Prompt(text) => json!({ "type": "UserMessage", "content": [{ "text": text }] }),
        Event::Answer(text) => json!({ "type": "AgentMessage", "content": [{ "text": text }] }),
        Event::Command { command, status, output } => json!({
            "type": "CommandExecution",
            "id": call_id,
            "command": command,
            "exit_code": status.parse::<i32>()?,
            "aggregated_output": output,
        }),
        Event::Edit { file, old, new } => {
            let diff = format!("@@\n-{old}\n+{new}\n");
            json!({ "type": "FileChange", "id": call_id, "changes": { file: { "unified_diff": diff } } })
        }
    };
    Ok(json!({ "type": "event_msg", "payload": { "type": "item_completed", "item": item } }))
}

/// The ids in Claude Code's records of one event.
struct ClaudeIds<'a> {
    session: &'a str,
    call: &'a str,
}

impl ClaudeIds<'_> {
    fn records(&self, event: Event) -> Vec<Value> {
        match event {
            Event::Prompt(text) => vec![self.message("user", json!({ "type": "text", "text": text }))],
            Event::Answer(text) => vec![self.message("assistant", json!({ "type": "text", "text": text }))],
            Event::Command { command, status, output } => {
                let failed = status != "0";
                let output = if failed { format!("Exit code {status}\n{output}") } else { output.to_owned() };
                vec![self.tool_call("Bash", json!({ "command": command })), self.tool_result(&output, failed)]
            }
            Event::Edit { file, old, new } => {
                let input = json!({ "file_path": file, "old_string": old, "new_string": new });
                vec![self.tool_call("Edit", input), self.tool_result("The file has been updated.", false)]
            }
        }
    }

    fn tool_call(&self, name: &str, input: Value) -> Value {
        self.message("assistant", json!({ "type": "tool_use", "id": self.call, "name": name, "input": input }))
    }

    fn tool_result(&self, output: &str, failed: bool) -> Value {
        let block = json!({ "type": "tool_result", "tool_use_id": self.call, "content": output, "is_error": failed });
        self.message("user", block)
    }

    fn message(&self, role: &str, block: Value) -> Value {
        json!({
            "type": role,
            "uuid": format!("{}{role}", self.call),
            "sessionId": self.session,
            "cwd": FOLDER,
            "gitBranch": "main",
            "message": { "content": [block] },
        })
    }
}
