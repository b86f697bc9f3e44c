//! Reads Claude Code's `projects/<slug>/<session>.jsonl`, with subagents in files of their own.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use hansard_model::text::{head, span, without_spans};
use hansard_model::{FolderClue, Kind, Tokens};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::Skip;
use crate::file::{folder_name, open_regular, stem};
use crate::json::Loose;
use crate::lines::{LineFormat, MAX_RECORD_BYTES, MAX_RECORD_MB};
use crate::sink::{Outcome, Sink};
use crate::slug::is_slug_of;
use crate::tools;

/// Record types that hold no conversation.
const ENVELOPES: &[&str] = &[
    "agent-color",
    "agent-name",
    "agent-setting",
    "api-request",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "atis-latch",
    "bridge-session",
    "call-started",
    "cost-state",
    "file-history-delta",
    "file-history-snapshot",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "queue-operation",
    "summary",
    "system",
    "tag",
    "tools-used",
    "worktree-state",
];

/// What the client adds to a user's message or a tool's output.
const INJECTED: &[&str] = &["system-reminder", "ide_opened_file", "ide_selection"];

/// A failed command's exit code is within this much of the start of its output.
const EXIT_CODE_BYTES: usize = 20;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record<'a> {
    #[serde(borrow)]
    r#type: Cow<'a, str>,
    #[serde(borrow)]
    uuid: Cow<'a, str>,
    timestamp: Value,
    session_id: Value,
    agent_id: Value,
    cwd: Value,
    git_branch: Value,
    entrypoint: Value,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    is_api_error_message: Option<bool>,
    #[serde(alias = "customTitle")]
    ai_title: Value,
    attachment: Attachment,
    message: Message,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attachment {
    r#type: Value,
    prompt: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    id: Value,
    model: Value,
    content: Value,
    usage: Option<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input_tokens: Value,
    cache_creation_input_tokens: Value,
    cache_read_input_tokens: Value,
    output_tokens: Value,
}

impl Usage {
    fn tokens(&self) -> Tokens {
        Tokens {
            input: self.input_tokens.count().saturating_add(self.cache_creation_input_tokens.count()),
            cached: self.cache_read_input_tokens.count().into(),
            output: self.output_tokens.count(),
        }
    }
}

fn is_envelope(json: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct TypeOnly {
        r#type: String,
    }
    serde_json::from_slice(json).is_ok_and(|record: TypeOnly| ENVELOPES.contains(&record.r#type.as_str()))
}

#[derive(Default, Serialize, Deserialize)]
pub struct ClaudeCode {
    /// The id of the latest reply.
    reply: String,
    /// Every block of a reply repeats the reply's usage, so the total before the reply is kept apart.
    before_reply: Tokens,
}

impl LineFormat for ClaudeCode {
    const AGENT: &'static str = "claude-code";

    fn record(&mut self, json: &[u8], sink: &mut Sink) -> Result<(), Skip> {
        let record: Record = match serde_json::from_slice(json) {
            Ok(record) => record,
            // An envelope is free to use our field names for other things.
            Err(_) if is_envelope(json) => return Ok(()),
            Err(error) => return Err(error.into()),
        };
        match &*record.r#type {
            "user" | "assistant" if record.message.content.is_null() => {
                return Err(Skip::Invalid("a message without content"));
            }
            "user" | "assistant" => self.message(record, sink),
            "attachment" if record.attachment.r#type == "queued_command" => {
                begin(&record, sink);
                user_text(record.attachment.prompt.text().into_owned(), sink);
            }
            "ai-title" | "custom-title" if record.session_id == sink.session.id => {
                sink.session.title = record.ai_title.string()
            }
            "attachment" | "ai-title" | "custom-title" => {}
            other if ENVELOPES.contains(&other) => {}
            other => return Err(Skip::Unknown(other.to_owned())),
        }
        Ok(())
    }
}

/// Tells the sink the record's session, folder and branch, and starts the record there.
fn begin(record: &Record, sink: &mut Sink) {
    let id = record.session_id.string().unwrap_or_else(|| stem(sink.path));
    sink.enter(&id, record.agent_id.str());
    let is_first = sink.session.cwd.is_none();
    sink.work_in(record.cwd.string());
    if is_first {
        // A subagent starts wherever its parent has moved to, and only its file's folder says where the parent began.
        let other_slug = project_slug(sink.path).filter(|slug| !is_slug_of(slug, record.cwd.str()));
        sink.whereabouts.clue = other_slug.map(FolderClue::Slug);
    }
    // The branch of another repository that the session has moved into is not the session's.
    let has_moved_out = match (record.cwd.as_str(), &sink.session.cwd) {
        (Some(now), Some(own)) => !Path::new(now).starts_with(own),
        _ => false,
    };
    if !has_moved_out && let Some(branch) = record.git_branch.string() {
        sink.session.branch = Some(branch);
    }
    sink.session.automated = record.entrypoint.str().starts_with("sdk");
    let time = record.timestamp.time();
    if record.uuid.is_empty() {
        sink.begin(&format!("{id} {} {}", record.timestamp, sink.cursor.line), time);
    } else {
        sink.begin(&record.uuid, time);
    }
}

fn project_slug(transcript: &Path) -> Option<String> {
    let folder = transcript.ancestors().skip(1).find(|folder| folder_name(folder, 1) == "projects")?;
    Some(folder_name(folder, 0))
}

impl ClaudeCode {
    fn message(&mut self, record: Record, sink: &mut Sink) {
        if record.is_meta == Some(true) || record.is_api_error_message == Some(true) {
            return;
        }
        begin(&record, sink);
        let Message { id, model, content, usage } = record.message;
        // Messages that the client makes up have the model `<synthetic>`.
        sink.use_model(model.string().filter(|model| !model.starts_with('<')));
        if let Some(usage) = usage {
            if id != self.reply {
                self.reply = id.str().to_owned();
                self.before_reply = sink.session.tokens;
            }
            sink.session.tokens = self.before_reply.plus(usage.tokens());
        }
        let blocks = if let Value::Array(blocks) = content { blocks } else { vec![content] };
        for mut block in blocks {
            match block["type"].str() {
                "" | "text" if record.is_compact_summary == Some(true) => sink.say(Kind::Summary, block.text()),
                "" | "text" if record.r#type == "user" => user_text(block.text().into_owned(), sink),
                "" | "text" => sink.say(Kind::Answer, block.text()),
                "thinking" => sink.say(Kind::Thought, block["thinking"].str()),
                "tool_use" | "server_tool_use" => sink.call(block["id"].str(), block["name"].str(), &block["input"]),
                "image" | "document" | "redacted_thinking" => {}
                other if other.ends_with("tool_result") => tool_result(&mut block, sink),
                other => sink.unread(Skip::Unknown(format!("block {other}")).reason()),
            }
        }
    }
}

/// Besides prompts, the user's side holds slash commands, shell commands typed after `!`, and subagents' reports.
fn user_text(text: String, sink: &mut Sink) {
    let text = INJECTED.iter().fold(text, |text, tag| without_spans(text, tag));
    let starts = |prefix: &str| text.starts_with(prefix);
    if starts("<command-name>") || starts("<command-message>") {
        if let Some(arguments) = span(&text, "command-args").filter(|arguments| !arguments.trim().is_empty()) {
            sink.say(Kind::Prompt, format!("{} {arguments}", span(&text, "command-name").unwrap_or_default()));
        }
    } else if starts("<bash-input>") {
        sink.call("!", "Bash", &json!({ "command": span(&text, "bash-input") }));
    } else if starts("<bash-stdout>") {
        let stdout = span(&text, "bash-stdout").unwrap_or_default();
        let stderr = span(&text, "bash-stderr").unwrap_or_default();
        sink.result("!", format!("{stdout}\n{stderr}").trim(), Outcome::default());
    } else if starts("<task-notification>") {
        if let Some(result) = span(&text, "result") {
            sink.result("", result, Outcome::default());
        }
    } else if !(starts("<local-command-") || starts("[Request interrupted")) {
        sink.say(Kind::Prompt, text);
    }
}

fn tool_result(block: &mut Value, sink: &mut Sink) {
    // Results are most of a transcript's text, so this one is moved and not copied.
    let mut text = match block["content"].take() {
        Value::String(text) => text,
        parts => parts.text().into_owned(),
    };
    remove_trailing_reminders(&mut text);
    let id = block["tool_use_id"].str();
    let failed = block["is_error"] == true;
    let exit = if failed { tools::number_after(head(&text, EXIT_CODE_BYTES), "Exit code ") } else { None };
    let call = sink.take_call(id);
    let whole = spilled_output(&text, sink.path);
    if whole.as_ref().is_some_and(|whole| whole.len() as u64 >= MAX_RECORD_BYTES) {
        sink.unread(format!("its side file was cut at the limit of {MAX_RECORD_MB} MB"));
    }
    sink.result_of(id, call.as_ref(), text, whole, Outcome::new(exit, failed));
}

/// Only a reminder that ends the output is the client's. One in the middle is part of a file that was read.
fn remove_trailing_reminders(output: &mut String) {
    while let Some(before) = output.trim_end().strip_suffix("</system-reminder>")
        && let Some(start) = before.rfind("<system-reminder>")
    {
        output.truncate(output[..start].trim_end().len());
    }
}

/// The side file that a preview stands for. Only its name is taken from the transcript, so that text in a transcript
/// cannot make us read a file elsewhere.
fn spilled_output(preview: &str, transcript: &Path) -> Option<String> {
    let named = preview.strip_prefix("<persisted-output>")?.split_once("saved to: ")?.1.lines().next()?;
    let name = named.rsplit(['/', '\\']).next()?;
    let session = match folder_name(transcript, 1).as_str() {
        "subagents" => transcript.ancestors().nth(2)?.to_owned(),
        _ => transcript.with_extension(""),
    };
    let file = open_regular(&session.join("tool-results").join(name)).ok()?;
    let mut bytes = Vec::new();
    file.take(MAX_RECORD_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
