//! Hermes. Its transcript is a SQLite database that only gains rows, but copies old ones on compaction and on
//! branching.

use std::path::{Path, PathBuf};

use hansard_model::{Cursor, Environment, Kind, Tokens};
use serde_json::{Value, json};

use crate::agent::{Agent, Server};
use crate::database::{Database, PAGE, has_schema};
use crate::error::{Result, Skip};
use crate::hooks::{Dialect, EntryShape, Field, HookEvent, HookTable, Hooks, Meaning, Reply, Shell, Wiring};
use crate::json::Loose;
use crate::seal::Seal;
use crate::sink::{Outcome, Sink};
use crate::source::{Deliver, Source};

const NAME: &str = "hermes";

pub static SOURCE: Source = Source {
    name: NAME,
    label: "Hermes",
    version: 2,
    roots: |environment| vec![folder(environment).join("state.db")],
    owns: |_| true,
    recognises: |start| has_schema(start, &["parent_session_id", "tool_call_id", "finish_reason"]),
    read,
    resume: &["hermes", "--resume"],
    agent: Some(&AGENT),
};

static AGENT: Agent = Agent {
    rank: 7,
    memory_folders: |environment| vec![folder(environment).join("memories")],
    hooks: Some(HOOKS),
    server: Some(Server {
        file: |environment| folder(environment).join("config.yaml"),
        key: "mcp_servers",
        entry: |launch| launch.stdio_entry(json!({})),
    }),
    ..Agent::new(NAME, "hermes", folder)
};

const HOOKS: Hooks = Hooks {
    file: "config.yaml",
    wiring: Wiring::Table(HookTable { shape: EntryShape::Flat, shell: Shell::Absent }),
    events: &[
        HookEvent::new("pre_llm_call", Meaning::PromptOrStart),
        HookEvent::new("post_llm_call", Meaning::TurnEnd),
        HookEvent::new("subagent_stop", Meaning::Progress),
        HookEvent::new("on_session_finalize", Meaning::SessionEnd),
        HookEvent::new("on_session_end", Meaning::TurnEnd).unwired(),
    ],
    dialect: Dialect {
        fields: &[(Field::Prompt, "/extra/user_message"), (Field::IsFirstTurn, "/extra/is_first_turn")],
        reply: Reply::Key("context"),
        announces_resume: false,
        ..Dialect::COMMON
    },
    consent: Some(
        "Start `hermes` and accept Hansard's hooks when it asks. Its MCP client needs the `hermes-agent[mcp]` extra.",
    ),
};

fn folder(environment: &Environment) -> PathBuf {
    environment.folder("HERMES_HOME", ".hermes")
}

/// Rows that were written this close together were copied, not said.
const BURST_SECONDS: f64 = 0.02;

/// Each row comes with the times of its neighbours in its session, by which a burst of copies is told.
const NEXT_MESSAGES: &str = "
    SELECT m.*, m.id = (SELECT max(id) FROM messages) AS is_last,
      (SELECT timestamp FROM messages WHERE id < m.id AND +session_id = m.session_id AND id > m.id - 50
       ORDER BY id DESC LIMIT 1) AS before,
      (SELECT timestamp FROM messages WHERE id = m.id + 1 AND session_id = m.session_id) AS after
    FROM messages m WHERE id > ? ORDER BY id LIMIT ?";

/// The cursor's offset is the id of the last row read.
fn read(path: &Path, cursor: Cursor, deliver: Deliver) -> Result<()> {
    let database = Database::open(path)?;
    let last_seal = seal_at(&database, cursor.offset)?;
    let (mut sink, ()) = Sink::resume(NAME, path, cursor, last_seal, deliver)?;
    sink.follows_cd = true;
    read_new_rows(&database, &mut sink)?;
    sink.seal = seal_at(&database, sink.cursor.offset)?;
    sink.finish(&())
}

/// The seal that is made from the row with this id.
fn seal_at(database: &Database, id: u64) -> Result<Option<Seal>> {
    let row = database.row("SELECT session_id, timestamp, content FROM messages WHERE id = ?", [id])?;
    Ok(row.is_object().then(|| Seal::of(row.to_string().as_bytes())))
}

fn read_new_rows(database: &Database, sink: &mut Sink) -> Result<()> {
    let mut ancestry: Vec<Value> = Vec::new();
    loop {
        let page = database.rows(NEXT_MESSAGES, (sink.cursor.offset, PAGE))?;
        if page.is_empty() {
            return Ok(());
        }
        for row in &page {
            if ancestry.first().is_none_or(|own| own["id"] != row["session_id"]) {
                ancestry = database.ancestry("sessions", "parent_session_id", row["session_id"].str())?;
                enter_session(row["session_id"].str(), &ancestry, sink);
            }
            // A repeated prompt may be the first row of a burst of copies. Only the row after it can tell.
            if row["role"] == "user" && row["is_last"] == 1 && original(database, row, &ancestry)?.is_some() {
                return Ok(());
            }
            read_row(database, row, &ancestry, sink)?;
        }
        sink.seal = seal_at(database, sink.cursor.offset)?;
        if sink.is_full() {
            sink.flush(&())?;
        }
    }
}

fn read_row(database: &Database, row: &Value, ancestry: &[Value], sink: &mut Sink) -> Result<()> {
    const LARGEST_ID: u64 = i64::MAX as u64;
    sink.cursor.offset = row["id"].as_u64().unwrap_or(LARGEST_ID);
    // A report then gives the row's id as its line.
    sink.cursor.line = sink.cursor.offset.saturating_sub(1);
    let said_at = first_said(database, row, ancestry)?;
    let lineage = ancestry.last().map_or(row["session_id"].str(), |root| root["id"].str());
    sink.begin_in(lineage, &said_at.to_string(), said_at.time());
    let outcome = message(row, sink);
    sink.note_outcome(outcome);
    Ok(())
}

fn enter_session(id: &str, ancestry: &[Value], sink: &mut Sink) {
    let own = ancestry.first().unwrap_or(&Value::Null);
    match ancestry.last() {
        Some(root) if own["source"] == "subagent" => sink.enter(root["id"].str(), id),
        _ => {
            sink.enter(id, "");
            sink.session.forked_from = own["parent_session_id"].string();
        }
    }
    let session = &mut sink.session;
    session.tokens = Tokens {
        input: own["input_tokens"].count(),
        cached: own["cache_read_tokens"].count().into(),
        output: own["output_tokens"].count(),
    };
    session.cwd = ancestry.iter().find_map(|row| row["cwd"].string());
    session.title = own["title"].string();
    session.model = own["model"].string();
    session.branch = own["git_branch"].string();
    session.automated = own["source"] == "cron";
}

/// The row's time, or for a copy that of its original, which gives both one identity.
fn first_said(database: &Database, row: &Value, ancestry: &[Value]) -> Result<Value> {
    if may_be_copy(row)
        && let Some(time) = original(database, row, ancestry)?
    {
        return Ok(time);
    }
    Ok(row["timestamp"].clone())
}

/// A copy either keeps an old time or is written in a burst. A user who says "yes" a second time does neither.
fn may_be_copy(row: &Value) -> bool {
    let Some(before) = row["before"].as_f64() else { return true };
    let Some(own) = row["timestamp"].as_f64() else { return false };
    let starts_burst = row["after"].as_f64().is_some_and(|after| after >= own && after - own < BURST_SECONDS);
    own - before < BURST_SECONDS || starts_burst
}

/// The time of an earlier row in this lineage that says the same.
fn original(database: &Database, row: &Value, ancestry: &[Value]) -> Result<Option<Value>> {
    let sessions = Value::from_iter(ancestry.iter().map(|session| session["id"].clone())).to_string();
    let original = database.row(
        "SELECT timestamp FROM messages
         WHERE session_id IN (SELECT value FROM json_each(?1)) AND id < ?2 AND role = ?3 AND content IS ?4
           AND tool_call_id IS ?5 AND tool_calls IS ?6
         ORDER BY timestamp = ?7 DESC, id LIMIT 1",
        (
            sessions,
            row["id"].as_i64(),
            row["role"].str(),
            row["content"].as_str(),
            row["tool_call_id"].as_str(),
            row["tool_calls"].as_str(),
            row["timestamp"].as_f64(),
        ),
    )?;
    Ok(original.get("timestamp").cloned())
}

fn message(row: &Value, sink: &mut Sink) -> Result<(), Skip> {
    // A list of parts, which may have images among them, is stored as JSON behind this mark.
    let parts = row["content"].str().strip_prefix("\0json:").map(serde_json::from_str::<Value>).transpose()?;
    let content = &*parts.as_ref().unwrap_or(&row["content"]).text();
    match row["role"].str() {
        "user" | "assistant" if content.starts_with("[PRIOR CONTEXT") || content.starts_with("[CONTEXT COMPACTION") => {
            sink.say(Kind::Summary, content);
        }
        "user" if content.starts_with("[ASYNC DELEGATION") => sink.result("", content, Outcome::default()),
        "user" => sink.say(Kind::Prompt, content),
        "assistant" => {
            sink.say(Kind::Thought, row["reasoning"].str());
            sink.say(Kind::Answer, content);
            for call in serde_json::from_str::<Value>(row["tool_calls"].as_str().unwrap_or("[]"))?.list() {
                sink.call(call["id"].str(), call["function"]["name"].str(), &call["function"]["arguments"]);
            }
        }
        "tool" => tool_result(row, content, sink),
        "system" | "session_meta" => {}
        other => return Err(Skip::Unknown(other.to_owned())),
    }
    Ok(())
}

fn tool_result(row: &Value, content: &str, sink: &mut Sink) {
    // A copied result has lost its call. It is stored already, unless it was left out on purpose.
    let Some(call) = sink.take_call(row["tool_call_id"].str()) else { return };
    let result = row["content"].unquoted();
    let text = ["output", "content", "diff", "error"].iter().find_map(|key| result[key].string());
    let outcome = Outcome::new(result["exit_code"].as_i64(), result["error"].is_string());
    sink.result_of(&call.id, Some(&call), text.unwrap_or_else(|| content.to_owned()), None, outcome);
}
