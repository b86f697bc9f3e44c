//! Rememora: its database, or the list of contexts that `rememora export` prints.

use std::collections::HashMap;

use anyhow::Result;
use hansard_agents::Loose;
use hansard_model::{Note, NoteKind, NoteState, Uid};
use serde_json::Value;

use super::mover::{Mover, OBSERVED, SAVED, by_agent};
use super::{Contents, ForeignStore, Tool, paragraphs, strings};

pub const DATABASE: &str = "rememora.db";
pub const ENCRYPTED: &str =
    "Rememora has encrypted it; run `rememora decrypt` first, or import what `rememora export` prints";

pub const TOOL: Tool = Tool {
    name: "rememora",
    files: |folder| vec![folder.join(DATABASE)],
    tables: &[&["contexts", "sessions", "relations"]],
    keys: Some(('[', &["uri", "context_type"])),
    read,
};

fn each_context(store: &ForeignStore, visit: impl FnMut(&Value) -> Result<()>) -> Result<()> {
    match &store.contents {
        Contents::Json(list) => list.list().iter().try_for_each(visit),
        Contents::Sqlite(_) => store.each_row("contexts", visit),
    }
}

fn read(store: &ForeignStore, mover: &mut Mover) -> Result<()> {
    let (mut ids, mut links) = (HashMap::new(), HashMap::<String, Vec<Uid>>::new());
    each_context(store, |context| {
        if context["context_type"] == "project" {
            mover.locate(context["name"].str(), context["content"].unquoted()["path"].str());
        }
        ids.insert(context["uri"].str().to_owned(), mover.id(context["id"].str()));
        Ok(())
    })?;
    store.each_row("relations", |row| {
        links.entry(row["source_uri"].str().to_owned()).or_default().extend(ids.get(row["target_uri"].str()));
        Ok(())
    })?;
    store.each_row("sessions", |row| {
        mover.locate(row["project"].str(), row["cwd"].str());
        let text = paragraphs(row, &[("intent", ""), ("summary", "Summary"), ("working_state", "State")]);
        let note = by_agent(OBSERVED, &row["started_at"], "", text);
        mover.note(row["id"].str(), row["project"].str(), Note { kind: NoteKind::Diary, ..note })
    })?;
    each_context(store, |context| {
        let uri = context["uri"].str();
        let project = uri.strip_prefix("rememora://projects/").and_then(|rest| rest.split('/').next());
        let superseded_by = context["superseded_by"].as_str().map(|id| mover.id(id));
        let note = Note {
            state: if superseded_by.is_some() { NoteState::Superseded } else { NoteState::Active },
            superseded_by,
            links: links.remove(uri).unwrap_or_default(),
            ..note(context)
        };
        mover.note(context["id"].str(), project.unwrap_or_default(), note)
    })
}

fn note(context: &Value) -> Note {
    let kind = match context["category"].as_str().unwrap_or(context["context_type"].str()) {
        "preference" => NoteKind::Preference,
        "decision" => NoteKind::Decision,
        "case" => NoteKind::Fix,
        "pattern" | "skill" => NoteKind::Pattern,
        _ => NoteKind::Fact,
    };
    // A project's content is its settings, as JSON.
    let fields = [("abstract", ""), ("overview", ""), ("content", "")];
    let text = paragraphs(context, &fields[..if context["context_type"] == "project" { 2 } else { 3 }]);
    // Its curator and its users save in the same way, so the most that anything gets is a new note's importance.
    let importance = OBSERVED
        + (context["importance"].as_f64().unwrap_or(0.5).clamp(0.0, 1.0) * f64::from(SAVED - OBSERVED)).round() as u8;
    Note {
        kind,
        tags: strings(&context["tags"]),
        ..by_agent(importance, &context["created_at"], context["name"].str(), text)
    }
}
