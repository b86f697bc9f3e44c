//! Hermes: a SQLite store that only gains rows, but copies old ones on compaction and on branching.

use std::path::Path;

use hansard_model::{Cursor, Kind, Tokens};
use serde_json::Value;

use super::database::{Database, PAGE, has_schema};
use crate::AgentFolders;
use crate::json::Loose;
use crate::lines::Skip;
use crate::seal::Seal;
use crate::sink::{Outcome, Sink};
use crate::{Deliver, Result, Source};

pub static SOURCE: Source = Source {
    name: "hermes",
    label: "Hermes",
    version: 2,
    roots: |environment| vec![environment.hermes().join("state.db")],
    owns: |_| true,
    recognises: |start| has_schema(start, &["parent_session_id", "tool_call_id", "finish_reason"]),
    read,
    resume: &["hermes", "--resume"],
};

/// Rows that were written this close together were copied, not said.
const BURST_SECONDS: f64 = 0.02;

/// The cursor's offset is the id of the last row read.
fn read(path: &Path, cursor: Cursor, deliver: Deliver) -> Result<()> {
    let database = Database::open(path)?;
    let seal_at = |id: u64| -> Result<Option<Seal>> {
        let row = database.row("SELECT session_id, timestamp, content FROM messages WHERE id = ?", [id])?;
        Ok(row.is_object().then(|| Seal::of(row.to_string().as_bytes())))
    };
    let last_seal = seal_at(cursor.offset)?;
    let (mut sink, ()) = Sink::resume(SOURCE.name, path, cursor, last_seal, deliver)?;
    sink.follows_cd = true;
    let rows = "SELECT m.*, m.id = (SELECT max(id) FROM messages) AS is_last,
                  (SELECT timestamp FROM messages WHERE id < m.id AND +session_id = m.session_id AND id > m.id - 50 ORDER BY id DESC LIMIT 1) AS before,
                  (SELECT timestamp FROM messages WHERE id = m.id + 1 AND session_id = m.session_id) AS after
                FROM messages m WHERE id > ? ORDER BY id LIMIT ?";
    let mut ancestry: Vec<Value> = Vec::new();
    'pages: while let page @ [_, ..] = &database.rows(rows, (sink.cursor.offset, PAGE))?[..] {
        for row in page {
            if ancestry.first().is_none_or(|own| own["id"] != row["session_id"]) {
                ancestry = database.ancestry("sessions", "parent_session_id", row["session_id"].str())?;
                enter(row["session_id"].str(), &ancestry, &mut sink);
            }
            // A repeated prompt may be the first row of a burst of copies. Only the row after it can tell.
            if row["role"] == "user" && row["is_last"] == 1 && original(&database, row, &ancestry)?.is_some() {
                break 'pages;
            }
            sink.cursor.offset = row["id"].as_u64().unwrap_or(u64::MAX >> 1);
            sink.cursor.line = sink.cursor.offset.saturating_sub(1);
            let said_at = first_said(&database, row, &ancestry)?;
            let lineage = ancestry.last().map_or(row["session_id"].str(), |root| root["id"].str());
            sink.begin_in(lineage, &said_at.to_string(), said_at.time());
            let outcome = message(row, &mut sink);
            sink.account(outcome);
        }
        sink.seal = seal_at(sink.cursor.offset)?;
        if sink.is_full() {
            sink.flush(&(), false)?;
        }
    }
    sink.seal = seal_at(sink.cursor.offset)?;
    sink.flush(&(), true)
}

fn enter(id: &str, ancestry: &[Value], sink: &mut Sink) {
    let own = ancestry.first().unwrap_or(&Value::Null);
    match ancestry.last().filter(|_| own["source"] == "subagent") {
        Some(root) => sink.enter(root["id"].str(), id),
        None => {
            sink.enter(id, "");
            sink.session.forked_from = own["parent_session_id"].string();
        }
    }
    let [input, cached, output] = ["input_tokens", "cache_read_tokens", "output_tokens"].map(|key| own[key].count());
    let session = &mut sink.session;
    session.tokens = Tokens { input, cached: cached.into(), output };
    session.cwd = ancestry.iter().find_map(|row| row["cwd"].string());
    [session.title, session.model, session.branch] = ["title", "model", "git_branch"].map(|key| own[key].string());
    session.automated = own["source"] == "cron";
}

/// The row's time, or for a copy that of its original, which gives both one identity. A copy either keeps an old time
/// or is written in a burst; a second "yes" does neither.
fn first_said(database: &Database, row: &Value, ancestry: &[Value]) -> Result<Value> {
    let [before, own, after] = ["before", "timestamp", "after"].map(|key| row[key].as_f64());
    let is_close = |earlier: Option<f64>, later: Option<f64>| {
        earlier.zip(later).is_some_and(|(earlier, later)| later - earlier < BURST_SECONDS)
    };
    let may_be_copy = is_close(before, own) || (after >= own && is_close(own, after)) || before.is_none();
    let first = may_be_copy.then(|| original(database, row, ancestry)).transpose()?.flatten();
    Ok(first.unwrap_or_else(|| row["timestamp"].clone()))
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
        "tool" => {
            // A copied result has lost its call. It is stored already, unless it was left out on purpose.
            let Some(call) = sink.take_call(row["tool_call_id"].str()) else { return Ok(()) };
            let result = row["content"].unquoted();
            let text = ["output", "content", "diff", "error"].iter().find_map(|key| result[key].string());
            let outcome = Outcome::new(result["exit_code"].as_i64(), result["error"].is_string());
            sink.result_of(&call.id, Some(&call), text.unwrap_or_else(|| content.to_owned()), None, outcome);
        }
        "system" | "session_meta" => {}
        other => return Err(Skip::Unknown(other.to_owned())),
    }
    Ok(())
}
