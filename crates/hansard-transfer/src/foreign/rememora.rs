//! Rememora: its database, or the list of contexts that `rememora export` prints.

use std::collections::HashMap;

use anyhow::Result;
use hansard_agents::Loose;
use hansard_model::{Note, NoteKind, NoteState, Uid};
use serde_json::Value;

use super::fields::{Field, OBSERVED, SAVED, agent_note, paragraphs, strings};
use super::importer::{Importer, NO_PROJECT};
use super::store::{Contents, ForeignStore};
use super::tool::{JsonStart, Tool};

pub(super) const DATABASE: &str = "rememora.db";
pub(super) const ENCRYPTED: &str =
    "Rememora has encrypted it; run `rememora decrypt` first, or import what `rememora export` prints";

pub(super) const TOOL: Tool = Tool {
    name: "rememora",
    files: |folder| vec![folder.join(DATABASE)],
    tables: &[&["contexts", "sessions", "relations"]],
    json: Some(JsonStart { bracket: '[', keys: &["uri", "context_type"] }),
    read,
};

const SESSION_FIELDS: &[Field] =
    &[Field::plain("intent"), Field::labelled("summary", "Summary"), Field::labelled("working_state", "State")];
const CONTEXT_FIELDS: &[Field] = &[Field::plain("abstract"), Field::plain("overview"), Field::plain("content")];
/// A project's content is left out, since it is the project's settings as JSON.
const PROJECT_FIELDS: &[Field] = &[Field::plain("abstract"), Field::plain("overview")];
/// Rememora's importance runs from 0 to 1.
const DEFAULT_IMPORTANCE: f64 = 0.5;

fn read(store: &ForeignStore, importer: &mut Importer) -> Result<()> {
    let mut ids_by_uri = HashMap::new();
    each_context(store, |context| {
        if is_project(context) {
            importer.locate(context["name"].str(), context["content"].unquoted()["path"].str());
        }
        ids_by_uri.insert(context["uri"].str().to_owned(), importer.uid_of(context["id"].str()));
        Ok(())
    })?;
    let mut links_by_uri: HashMap<String, Vec<Uid>> = HashMap::new();
    store.each_row("relations", |row| {
        if let Some(target) = ids_by_uri.get(row["target_uri"].str()) {
            links_by_uri.entry(row["source_uri"].str().to_owned()).or_default().push(*target);
        }
        Ok(())
    })?;
    store.each_row("sessions", |row| add_session(row, importer))?;
    each_context(store, |context| {
        let links = links_by_uri.remove(context["uri"].str()).unwrap_or_default();
        add_context(context, links, importer)
    })
}

fn each_context(store: &ForeignStore, visit: impl FnMut(&Value) -> Result<()>) -> Result<()> {
    match &store.contents {
        Contents::Json(list) => list.list().iter().try_for_each(visit),
        Contents::Sqlite(_) => store.each_row("contexts", visit),
    }
}

fn is_project(context: &Value) -> bool {
    context["context_type"] == "project"
}

/// Rememora keeps only an account of a session and none of its events, so it becomes an entry in the diary.
fn add_session(row: &Value, importer: &mut Importer) -> Result<()> {
    let project = row["project"].str();
    importer.locate(project, row["cwd"].str());
    let note = agent_note(OBSERVED, &row["started_at"], "", paragraphs(row, SESSION_FIELDS));
    importer.add_note(row["id"].str(), project, Note { kind: NoteKind::Diary, ..note })
}

fn add_context(context: &Value, links: Vec<Uid>, importer: &mut Importer) -> Result<()> {
    let below_projects = context["uri"].str().strip_prefix("rememora://projects/");
    let project = below_projects.and_then(|rest| rest.split('/').next()).unwrap_or(NO_PROJECT);
    let superseded_by = context["superseded_by"].as_str().map(|id| importer.uid_of(id));
    let text = paragraphs(context, if is_project(context) { PROJECT_FIELDS } else { CONTEXT_FIELDS });
    let note = Note {
        kind: kind_of(context),
        tags: strings(&context["tags"]),
        state: if superseded_by.is_some() { NoteState::Superseded } else { NoteState::Active },
        superseded_by,
        links,
        ..agent_note(importance_of(context), &context["created_at"], context["name"].str(), text)
    };
    importer.add_note(context["id"].str(), project, note)
}

fn kind_of(context: &Value) -> NoteKind {
    match context["category"].as_str().unwrap_or(context["context_type"].str()) {
        "preference" => NoteKind::Preference,
        "decision" => NoteKind::Decision,
        "case" => NoteKind::Fix,
        "pattern" | "skill" => NoteKind::Pattern,
        _ => NoteKind::Fact,
    }
}

/// Rememora's curator and its users save in the same way, so the most that anything gets is a new note's importance.
fn importance_of(context: &Value) -> u8 {
    let share = context["importance"].as_f64().unwrap_or(DEFAULT_IMPORTANCE).clamp(0.0, 1.0);
    OBSERVED + (share * f64::from(SAVED - OBSERVED)).round() as u8
}
