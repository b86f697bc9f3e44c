//! claude-mem: the user's prompts, and what its model observed of each session. Columns vary by version.

use std::collections::HashMap;

use anyhow::Result;
use hansard_agents::Loose;
use hansard_model::{Kind, Note, NoteKind, SessionInfo};
use serde_json::Value;

use super::mover::{Mover, OBSERVED, by_agent, time};
use super::{ForeignStore, Tool, paragraphs, strings};

pub const TOOL: Tool = Tool {
    name: "claude-mem",
    files: |folder| vec![folder.join("claude-mem.db")],
    tables: &[&["sdk_sessions", "observations"]],
    keys: None,
    read,
};

const OBSERVATION: &[(&str, &str)] = &[
    ("subtitle", ""),
    ("narrative", ""),
    ("text", ""),
    ("facts", ""),
    ("files_read", "Read"),
    ("files_modified", "Changed"),
];
const SUMMARY: &[(&str, &str)] = &[
    ("request", ""),
    ("investigated", "Investigated"),
    ("learned", "Learned"),
    ("completed", "Completed"),
    ("next_steps", "Next"),
    ("notes", "Notes"),
    ("files_edited", "Changed"),
];

/// The agent's own id for a row's session, under its present name or its former.
fn agent_id(row: &Value) -> &str {
    row["content_session_id"].as_str().unwrap_or(row["claude_session_id"].str())
}

/// The id of the model's session that observed it.
fn observer_id(row: &Value) -> &str {
    row["memory_session_id"].as_str().unwrap_or(row["sdk_session_id"].str())
}

fn read(store: &ForeignStore, mover: &mut Mover) -> Result<()> {
    // The projects of the sessions that no transcript gave, and the agent's id for each observer's.
    let (mut missing, mut observed) = (HashMap::new(), HashMap::new());
    store.each_row("sdk_sessions", |row| {
        if !mover.has_session(agent_id(row), row["project"].str())? {
            missing.insert(agent_id(row).to_owned(), row["project"].str().to_owned());
        }
        observed.insert(observer_id(row).to_owned(), agent_id(row).to_owned());
        Ok(())
    })?;
    store.each_row("user_prompts", |row| {
        let Some(project) = missing.get(agent_id(row)) else {
            mover.left_out += 1;
            return Ok(());
        };
        let session = SessionInfo { id: agent_id(row).to_owned(), ..SessionInfo::default() };
        let said = (Kind::Prompt, time(&row["created_at_epoch"]).unwrap_or_default(), row["prompt_text"].str());
        mover.event(&session, project, &row["prompt_number"].to_string(), said)
    })?;
    for (table, fields) in [("observations", OBSERVATION), ("session_summaries", SUMMARY)] {
        store.each_row(table, |row| {
            if observed.get(observer_id(row)).is_some_and(|id| mover.is_forgotten(id)) {
                mover.left_out += 1;
                return Ok(());
            }
            let kind = match row["type"].str() {
                _ if fields == SUMMARY => NoteKind::Diary,
                "decision" => NoteKind::Decision,
                "bugfix" => NoteKind::Fix,
                _ => NoteKind::Fact,
            };
            let note = by_agent(OBSERVED, &row["created_at_epoch"], row["title"].str(), paragraphs(row, fields));
            // Rows are numbered from 1 on every machine.
            let id = format!("{table} {} {}", row["id"], row["created_at_epoch"]);
            mover.note(&id, row["project"].str(), Note { kind, tags: strings(&row["concepts"]), ..note })
        })?;
    }
    Ok(())
}
