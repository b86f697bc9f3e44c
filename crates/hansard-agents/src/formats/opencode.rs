//! OpenCode: a SQLite store whose rows are updated in place, and which a fork copies under new ids.

use std::path::Path;

use hansard_model::{Cursor, Kind, Time, Tokens, Uid};
use serde_json::Value;

use super::database::{Database, PAGE, has_schema};
use crate::json::{self, Loose};
use crate::lines::Skip;
use crate::sink::{Outcome, Sink};
use crate::{Deliver, Environment, Result, Source};

pub static SOURCE: Source = Source {
    name: "opencode",
    label: "OpenCode",
    version: 2,
    roots: |environment: &Environment| {
        let folder = environment.folder("XDG_DATA_HOME", ".local/share").join("opencode");
        vec![folder.join(environment.variable("OPENCODE_DB").unwrap_or_else(|| "opencode.db".into()))]
    },
    owns: |_| true,
    recognises: |start| has_schema(start, &["part_session_idx"]),
    read,
    resume: &["opencode", "--session"],
};

/// Parts have no index by time, so they are found through their session, whose own time can lag a long turn.
const SESSION_LAG_MS: i64 = 6 * 60 * 60 * 1000;
/// A row's time is taken before its transaction commits, so rows can appear slightly out of order.
const COMMIT_LAG_MS: i64 = 5000;

/// The cursor's offset is the latest `time_updated` of a finished read, and no later than its start.
fn read(path: &Path, cursor: Cursor, deliver: Deliver) -> Result<()> {
    let database = Database::open(path)?;
    let mut sink = Sink::new(SOURCE.name, path, cursor, deliver)?;
    (sink.revises, sink.cursor.recognised) = (true, true);
    // A clock that was wrong leaves times in the future, which say nothing of how far we have read.
    let began = Time::now().0 as u64;
    let mut latest = if sink.cursor.offset > began { 0 } else { sink.cursor.offset };
    let (since, mut after) = (latest as i64, 0);
    let sessions = "SELECT rowid AS row, id FROM session WHERE rowid > ? AND time_updated >= ? ORDER BY rowid LIMIT ?";
    while let page @ [.., last] = &database.rows(sessions, (after, since - SESSION_LAG_MS, PAGE))?[..] {
        after = last["row"].as_i64().unwrap_or(i64::MAX);
        for session in page {
            latest = latest.max(read_session(&database, session["id"].str(), since - COMMIT_LAG_MS, &mut sink)?);
        }
    }
    sink.cursor.offset = latest.min(began);
    sink.flush(&(), true)
}

fn read_session(database: &Database, id: &str, since: i64, sink: &mut Sink) -> Result<u64> {
    let ancestry = database.ancestry("session", "parent_id", id)?;
    let (Some(own), Some(root)) = (ancestry.first(), ancestry.last()) else { return Ok(0) };
    sink.enter(root["id"].str(), if ancestry.len() > 1 { id } else { "" });
    sink.session.cwd = root["directory"].string();
    sink.work_in(own["directory"].string());
    sink.session.title = root["title"].string().filter(|title| !title.starts_with("New session"));
    let [input, cached, output] = ["tokens_input", "tokens_cache_read", "tokens_output"].map(|key| own[key].count());
    sink.session.tokens = Tokens { input, cached: cached.into(), output };
    // A fork keeps its messages' times and its first prompt, and nothing else that could name the conversation.
    let opening = database.row(
        "SELECT m.time_created, p.data FROM message m JOIN part p ON p.message_id = m.id
         WHERE m.session_id = ? ORDER BY m.time_created, m.id, p.id LIMIT 1",
        [id],
    )?;
    let lineage = Uid::of(&[&opening["time_created"].to_string(), decode(&opening["data"])["text"].str()]).to_string();
    let parts = "SELECT p.id, p.time_updated, p.data, m.time_created, m.data AS message,
                        (SELECT count(*) FROM part q WHERE q.message_id = p.message_id AND q.id < p.id) AS place
                 FROM part p JOIN message m ON m.id = p.message_id
                 WHERE p.id IN (SELECT id FROM part WHERE session_id = ? AND time_updated >= ? AND id > ? ORDER BY id LIMIT ?)
                 ORDER BY p.id";
    let (mut latest, mut after) = (0, String::new());
    while let page @ [.., last] = &database.rows(parts, (id, since, &after, PAGE))?[..] {
        last["id"].str().clone_into(&mut after);
        for row in page {
            latest = latest.max(row["time_updated"].as_u64().unwrap_or_default());
            let message = decode(&row["message"]);
            let key = format!("{} {} {}", row["time_created"], message["role"], row["place"]);
            sink.begin_in(&lineage, &key, row["time_created"].time());
            let outcome = part(&decode(&row["data"]), &message, sink);
            sink.account(outcome);
        }
        if sink.is_full() {
            sink.flush(&(), false)?;
        }
    }
    Ok(latest)
}

fn decode(column: &Value) -> Value {
    serde_json::from_str(&json::mended(column.str().as_bytes())).unwrap_or_default()
}

fn part(part: &Value, message: &Value, sink: &mut Sink) -> Result<(), Skip> {
    let state = &part["state"];
    sink.session.model = message["modelID"].string().or(sink.session.model.take());
    sink.work_in(message["path"]["cwd"].string());
    sink.at(part["time"]["start"].time().or(state["time"]["start"].time()));
    match part["type"].str() {
        "text" if part["synthetic"] == true => {}
        "text" if message["role"] == "user" => sink.say(Kind::Prompt, part["text"].str()),
        "text" if message["summary"] == true => sink.say(Kind::Summary, part["text"].str()),
        "text" => sink.say(Kind::Answer, part["text"].str()),
        "reasoning" => sink.say(Kind::Thought, part["text"].str()),
        "tool" if matches!(state["status"].str(), "completed" | "error") => {
            sink.call(part["callID"].str(), part["tool"].str(), &state["input"]);
            sink.at(state["time"]["end"].time());
            let outcome = Outcome::new(state["metadata"]["exit"].as_i64(), state["status"] == "error");
            sink.result(part["callID"].str(), state["output"].as_str().unwrap_or(state["error"].str()), outcome);
        }
        "tool" | "patch" | "step-start" | "step-finish" | "compaction" | "snapshot" | "file" | "agent" | "subtask"
        | "retry" => {}
        other => return Err(Skip::Unknown(format!("part {other}"))),
    }
    Ok(())
}
