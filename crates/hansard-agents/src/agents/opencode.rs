//! OpenCode. Its transcript is a SQLite database whose rows are updated in place, and copied under new ids by a fork.

use std::path::{Path, PathBuf};

use hansard_model::{Cursor, Environment, Kind, Time, Tokens, Uid};
use serde_json::{Value, json};

use crate::agent::{Agent, Server};
use crate::database::{Database, PAGE, has_schema};
use crate::error::{Result, Skip};
use crate::hooks::{Dialect, Hooks, PLUGIN_EVENTS, Wiring};
use crate::json::{self, Loose};
use crate::sink::{Outcome, Sink};
use crate::source::{Deliver, Source};

const NAME: &str = "opencode";

pub static SOURCE: Source = Source {
    name: NAME,
    label: "OpenCode",
    version: 2,
    roots: |environment| vec![database_file(environment)],
    owns: |_| true,
    recognises: |start| has_schema(start, &["part_session_idx"]),
    read,
    resume: &["opencode", "--session"],
    agent: Some(&AGENT),
};

static AGENT: Agent = Agent {
    rank: 6,
    shell_mark: Some("OPENCODE"),
    hooks: Some(Hooks {
        file: "plugins/hansard.ts",
        wiring: Wiring::Plugin(include_str!("opencode.ts")),
        events: PLUGIN_EVENTS,
        dialect: Dialect { announces_resume: false, ..Dialect::PLUGIN },
        consent: None,
    }),
    server: Some(Server {
        file: settings_file,
        key: "mcp",
        entry: |launch| json!({ "type": "local", "command": [launch.program, "mcp"], "environment": launch.variables }),
    }),
    ..Agent::new(NAME, "opencode", folder)
};

fn folder(environment: &Environment) -> PathBuf {
    environment.folder("XDG_CONFIG_HOME", ".config").join("opencode")
}

fn settings_file(environment: &Environment) -> PathBuf {
    let plain = folder(environment).join("opencode.json");
    let commented = folder(environment).join("opencode.jsonc");
    if commented.exists() && !plain.exists() { commented } else { plain }
}

fn database_file(environment: &Environment) -> PathBuf {
    let data = environment.folder("XDG_DATA_HOME", ".local/share").join("opencode");
    data.join(environment.variable("OPENCODE_DB").unwrap_or_else(|| "opencode.db".into()))
}

/// Parts have no index by time, so they are found through their session, whose own time can lag a long turn.
const SESSION_LAG_MS: i64 = 6 * 60 * 60 * 1000;
/// A row's time is taken before its transaction commits, so rows can appear slightly out of order.
const COMMIT_LAG_MS: i64 = 5000;

const CHANGED_SESSIONS: &str =
    "SELECT rowid AS row, id FROM session WHERE rowid > ? AND time_updated >= ? ORDER BY rowid LIMIT ?";
const CHANGED_PARTS: &str = "
    SELECT p.id, p.time_updated, p.data, m.time_created, m.data AS message,
           (SELECT count(*) FROM part q WHERE q.message_id = p.message_id AND q.id < p.id) AS place
    FROM part p JOIN message m ON m.id = p.message_id
    WHERE p.id IN (SELECT id FROM part WHERE session_id = ? AND time_updated >= ? AND id > ? ORDER BY id LIMIT ?)
    ORDER BY p.id";

/// The cursor's offset is the latest `time_updated` of a finished read, and no later than its start.
fn read(path: &Path, cursor: Cursor, deliver: Deliver) -> Result<()> {
    let database = Database::open(path)?;
    let mut sink = Sink::new(NAME, path, cursor, deliver)?;
    sink.revises = true;
    sink.cursor.recognised = true;
    // A clock that was wrong leaves times in the future, which say nothing of how far we have read.
    let began = Time::now().0 as u64;
    let mut latest = if sink.cursor.offset > began { 0 } else { sink.cursor.offset };
    let since = latest as i64;
    let mut after = 0;
    loop {
        let page = database.rows(CHANGED_SESSIONS, (after, since - SESSION_LAG_MS, PAGE))?;
        let Some(last) = page.last() else { break };
        after = last["row"].as_i64().unwrap_or(i64::MAX);
        for session in &page {
            let updated = read_session(&database, session["id"].str(), since - COMMIT_LAG_MS, &mut sink)?;
            latest = latest.max(updated);
        }
    }
    sink.cursor.offset = latest.min(began);
    sink.finish(&())
}

/// Reads the parts that have changed from `since` on, and returns the time of the latest change.
fn read_session(database: &Database, id: &str, since: i64, sink: &mut Sink) -> Result<u64> {
    let ancestry = database.ancestry("session", "parent_id", id)?;
    let (Some(own), Some(root)) = (ancestry.first(), ancestry.last()) else { return Ok(0) };
    let thread = if ancestry.len() > 1 { id } else { "" };
    enter_session(root, own, thread, sink);
    let lineage = lineage(database, id)?;
    let mut latest = 0;
    let mut after = String::new();
    loop {
        let page = database.rows(CHANGED_PARTS, (id, since, &after, PAGE))?;
        let Some(last) = page.last() else { return Ok(latest) };
        last["id"].str().clone_into(&mut after);
        for row in &page {
            latest = latest.max(row["time_updated"].as_u64().unwrap_or_default());
            let message = decode(&row["message"]);
            let key = format!("{} {} {}", row["time_created"], message["role"], row["place"]);
            sink.begin_in(&lineage, &key, row["time_created"].time());
            let outcome = part(&decode(&row["data"]), &message, sink);
            sink.note_outcome(outcome);
        }
        if sink.is_full() {
            sink.flush(&())?;
        }
    }
}

/// A subagent has a session's row of its own, and becomes a thread of the session at the root of its ancestry.
fn enter_session(root: &Value, own: &Value, thread: &str, sink: &mut Sink) {
    sink.enter(root["id"].str(), thread);
    sink.session.cwd = root["directory"].string();
    sink.work_in(own["directory"].string());
    sink.session.title = root["title"].string().filter(|title| !title.starts_with("New session"));
    sink.session.tokens = Tokens {
        input: own["tokens_input"].count(),
        cached: own["tokens_cache_read"].count().into(),
        output: own["tokens_output"].count(),
    };
}

/// A name that a session shares with its forks. A fork keeps its messages' times and its first prompt, and nothing else
/// that could name the conversation.
fn lineage(database: &Database, session: &str) -> Result<String> {
    let opening = database.row(
        "SELECT m.time_created, p.data FROM message m JOIN part p ON p.message_id = m.id
         WHERE m.session_id = ? ORDER BY m.time_created, m.id, p.id LIMIT 1",
        [session],
    )?;
    Ok(Uid::of(&[&opening["time_created"].to_string(), decode(&opening["data"])["text"].str()]).to_string())
}

/// The JSON in a column of text.
fn decode(column: &Value) -> Value {
    serde_json::from_str(&json::mended(column.str().as_bytes())).unwrap_or_default()
}

fn part(part: &Value, message: &Value, sink: &mut Sink) -> Result<(), Skip> {
    let state = &part["state"];
    sink.use_model(message["modelID"].string());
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
