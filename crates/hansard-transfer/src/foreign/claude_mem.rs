//! claude-mem: the user's prompts, and what its model observed of each session. Columns vary by version.

use std::collections::HashMap;

use anyhow::Result;
use hansard_agents::Loose;
use hansard_model::{Kind, Note, NoteKind, SessionInfo};
use serde_json::Value;

use super::fields::{Field, OBSERVED, agent_note, paragraphs, strings, time};
use super::importer::{ForeignEvent, Importer};
use super::store::ForeignStore;
use super::tool::Tool;

pub(super) const TOOL: Tool = Tool {
    name: "claude-mem",
    files: |folder| vec![folder.join("claude-mem.db")],
    tables: &[&["sdk_sessions", "observations"]],
    json: None,
    read,
};

/// A table whose rows become notes.
struct NoteTable {
    name: &'static str,
    fields: &'static [Field],
    kind: fn(&Value) -> NoteKind,
}

const OBSERVATIONS: NoteTable = NoteTable {
    name: "observations",
    fields: &[
        Field::plain("subtitle"),
        Field::plain("narrative"),
        Field::plain("text"),
        Field::plain("facts"),
        Field::labelled("files_read", "Read"),
        Field::labelled("files_modified", "Changed"),
    ],
    kind: |row| match row["type"].str() {
        "decision" => NoteKind::Decision,
        "bugfix" => NoteKind::Fix,
        _ => NoteKind::Fact,
    },
};

const SUMMARIES: NoteTable = NoteTable {
    name: "session_summaries",
    fields: &[
        Field::plain("request"),
        Field::labelled("investigated", "Investigated"),
        Field::labelled("learned", "Learned"),
        Field::labelled("completed", "Completed"),
        Field::labelled("next_steps", "Next"),
        Field::labelled("notes", "Notes"),
        Field::labelled("files_edited", "Changed"),
    ],
    kind: |_| NoteKind::Diary,
};

/// What the other tables need to know of the sessions.
#[derive(Default)]
struct Sessions {
    /// The project of each session that no transcript gave, by the agent's id for it.
    missing: HashMap<String, String>,
    /// The agent's id for each session, by its observer's.
    observed: HashMap<String, String>,
}

fn read(store: &ForeignStore, importer: &mut Importer) -> Result<()> {
    let sessions = read_sessions(store, importer)?;
    store.each_row("user_prompts", |row| add_prompt(row, &sessions, importer))?;
    for table in [OBSERVATIONS, SUMMARIES] {
        store.each_row(table.name, |row| add_note(&table, row, &sessions, importer))?;
    }
    Ok(())
}

fn read_sessions(store: &ForeignStore, importer: &mut Importer) -> Result<Sessions> {
    let mut sessions = Sessions::default();
    store.each_row("sdk_sessions", |row| {
        let id = agent_id(row);
        let project = row["project"].str();
        if !importer.has_session(id, project)? {
            sessions.missing.insert(id.to_owned(), project.to_owned());
        }
        sessions.observed.insert(observer_id(row).to_owned(), id.to_owned());
        Ok(())
    })?;
    Ok(sessions)
}

fn add_prompt(row: &Value, sessions: &Sessions, importer: &mut Importer) -> Result<()> {
    let Some(project) = sessions.missing.get(agent_id(row)) else {
        importer.left_out += 1;
        return Ok(());
    };
    let session = SessionInfo { id: agent_id(row).to_owned(), ..SessionInfo::default() };
    let prompt = ForeignEvent {
        id: &row["prompt_number"].to_string(),
        kind: Kind::Prompt,
        time: time(&row["created_at_epoch"]).unwrap_or_default(),
        text: row["prompt_text"].str(),
    };
    importer.add_event(&session, project, prompt)
}

fn add_note(table: &NoteTable, row: &Value, sessions: &Sessions, importer: &mut Importer) -> Result<()> {
    if sessions.observed.get(observer_id(row)).is_some_and(|id| importer.is_forgotten(id)) {
        importer.left_out += 1;
        return Ok(());
    }
    let written = &row["created_at_epoch"];
    let note = Note {
        kind: (table.kind)(row),
        tags: strings(&row["concepts"]),
        ..agent_note(OBSERVED, written, row["title"].str(), paragraphs(row, table.fields))
    };
    // Rows are numbered from 1 on every machine, so the time is part of the id.
    let id = format!("{} {} {written}", table.name, row["id"]);
    importer.add_note(&id, row["project"].str(), note)
}

/// The agent's own id for a row's session, under the column's present name or its former.
fn agent_id(row: &Value) -> &str {
    row["content_session_id"].as_str().unwrap_or(row["claude_session_id"].str())
}

/// The id of the model's session that observed a row's session.
fn observer_id(row: &Value) -> &str {
    row["memory_session_id"].as_str().unwrap_or(row["sdk_session_id"].str())
}
