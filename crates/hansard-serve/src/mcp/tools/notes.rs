//! The tools for notes and facts: `notes` and `remember`.

use anyhow::{Context, Result};
use hansard_core::notes::{FactRequest, NoteFields};
use hansard_core::recall::NoteFilter;
use hansard_core::request::{Actor, Refusal};
use hansard_core::requests::{NoteEdit, NotesRequest, Requests, SeenNote};
use hansard_model::{NoteKind, NoteState, TaskStatus};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde_json::Value;

use super::arguments::{Lenient, PROJECT, chosen_project, variants_except};
use super::tool::{PageSize, ToolCall, plain};
use crate::needs::Needs;

/// How the ref of a fact begins.
const FACT_PREFIX: &str = "f-";

fn note_kinds(_: &mut SchemaGenerator) -> Schema {
    variants_except(&[NoteKind::Skill])
}

fn task_statuses(_: &mut SchemaGenerator) -> Schema {
    variants_except::<TaskStatus>(&[])
}

fn note_states(_: &mut SchemaGenerator) -> Schema {
    variants_except(&[NoteState::Superseded])
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Notes {
    #[schemars(schema_with = "note_kinds")]
    kind: Option<NoteKind>,
    tag: Option<String>,
    #[schemars(description = PROJECT)]
    project: Option<String>,
    cursor: Lenient<String>,
}

impl ToolCall for Notes {
    const NAME: &str = "notes";
    const DESCRIPTION: &str = "List the notes and tasks that stand.";

    fn run(self, store: &dyn Requests, page: PageSize) -> Result<String> {
        let project = chosen_project(self.project);
        let filter =
            NoteFilter { all: project.is_none(), project, kind: self.kind, tag: self.tag, ..NoteFilter::default() };
        let paging = page.of_long_items(self.cursor.0);
        Ok(plain(&store.list_notes(&NotesRequest { filter, paging })?))
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Remember {
    /// A one-line title, then the body
    text: Option<String>,
    #[schemars(schema_with = "note_kinds")]
    kind: Option<NoteKind>,
    tags: Option<Vec<String>>,
    /// 1-5
    importance: Option<u8>,
    /// For all projects
    global: Option<bool>,
    /// A date, or 30d
    expires: Option<String>,
    /// Event refs
    sources: Vec<String>,
    /// Related notes
    links: Vec<String>,
    /// Notes that this replaces
    supersedes: Vec<String>,
    /// A note to change, or a fact to end
    #[serde(rename = "ref")]
    reference: Lenient<String>,
    /// Of the note, as you read it
    revision: Lenient<String>,
    /// Of a task
    #[schemars(schema_with = "task_statuses")]
    status: Option<TaskStatus>,
    /// Of a task
    recipient: Option<String>,
    #[schemars(schema_with = "note_states")]
    state: Option<NoteState>,
    // It is decoded only if it is used, so that a call with a `ref` may have anything here.
    /// Instead of a note: subject, predicate, object
    #[schemars(with = "Vec<String>")]
    fact: Option<Value>,
}

impl ToolCall for Remember {
    const NAME: &str = "remember";
    const DESCRIPTION: &str =
        "Keep a note for later sessions, or change one. Not for what the code or git already says.";
    const NEEDS: Needs = Needs { writes: true, ..Needs::READ };

    fn run(self, store: &dyn Requests, _: PageSize) -> Result<String> {
        let fields = NoteFields {
            text: self.text,
            kind: self.kind,
            tags: self.tags,
            importance: self.importance,
            global: self.global,
            expires: self.expires,
            sources: self.sources,
            links: self.links,
            supersedes: self.supersedes,
            status: self.status,
            recipient: self.recipient,
            state: self.state,
            ..NoteFields::default()
        };
        Ok(match (self.reference.0, self.fact) {
            (Some(reference), _) if reference.starts_with(FACT_PREFIX) => plain(&store.end_fact(&reference)?),
            (Some(reference), _) => {
                let note = SeenNote { reference, revision: self.revision.0 };
                plain(&store.edit_note(&NoteEdit { note, fields }, Actor::Agent)?)
            }
            (None, Some(fact)) => plain(&store.add_fact(&fact_request(fact, &fields)?, Actor::Agent)?),
            (None, None) => plain(&store.remember(&fields, Actor::Agent)?),
        })
    }
}

/// Of a note's fields, a fact takes the first source and whether it is global.
fn fact_request(fact: Value, fields: &NoteFields) -> Result<FactRequest> {
    let [subject, predicate, object] =
        serde_json::from_value(fact).context(Refusal::Invalid("`fact` is three strings".to_owned()))?;
    Ok(FactRequest {
        subject,
        predicate,
        object,
        source: fields.sources.first().cloned(),
        global: fields.global == Some(true),
        ..FactRequest::default()
    })
}
