//! The tools for notes and facts: `notes` and `remember`.

use anyhow::{Context, Result};
use hansard_core::notes::{FactRequest, NoteFields};
use hansard_core::recall::NoteFilter;
use hansard_core::request::{Actor, Refusal};
use hansard_core::requests::{NoteEdit, NotesRequest, Requests, SeenNote};
use hansard_model::{NoteKind, NoteState, TaskStatus};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::arguments::{Lenient, PROJECT, chosen_project, variants_except};
use super::offer::{Offer, offer};
use super::tool::{PageSize, ToolCall, plain};
use crate::needs::Needs;

/// How the ref of a fact begins.
const FACT_PREFIX: &str = "f-";

const KIND: Offer = offer("kind", "").one_of(|| variants_except(&[NoteKind::Skill]));

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Notes {
    #[serde(flatten)]
    filter: NoteFilter,
    cursor: Lenient<String>,
}

impl ToolCall for Notes {
    const NAME: &str = "notes";
    const DESCRIPTION: &str = "List the notes and tasks that stand.";
    const OFFERED: Option<&[Offer]> = Some(&[KIND, offer("tag", ""), offer("project", PROJECT), offer("cursor", "")]);

    fn run(self, store: &dyn Requests, page: PageSize) -> Result<String> {
        let project = chosen_project(self.filter.project);
        let filter = NoteFilter { all: project.is_none(), project, ..self.filter };
        let paging = page.of_long_items(self.cursor.0);
        Ok(plain(&store.list_notes(&NotesRequest { filter, paging })?))
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Remember {
    #[serde(flatten)]
    fields: NoteFields,
    #[serde(rename = "ref")]
    reference: Lenient<String>,
    revision: Lenient<String>,
    /// It is decoded only if it is used, so that a call with a `ref` may have anything here.
    #[schemars(with = "Vec<String>")]
    fact: Option<Value>,
}

impl ToolCall for Remember {
    const NAME: &str = "remember";
    const DESCRIPTION: &str =
        "Keep a note for later sessions, or change one. Not for what the code or git already says.";
    const NEEDS: Needs = Needs { writes: true, ..Needs::READ };
    const OFFERED: Option<&[Offer]> = Some(&[
        offer("text", "A one-line title, then the body"),
        KIND,
        offer("tags", ""),
        offer("importance", "1-5"),
        offer("global", "For all projects"),
        offer("expires", "A date, or 30d"),
        offer("sources", "Event refs"),
        offer("links", "Related notes"),
        offer("supersedes", "Notes that this replaces"),
        offer("ref", "A note to change, or a fact to end"),
        offer("revision", "Of the note, as you read it"),
        offer("status", "Of a task").one_of(|| variants_except::<TaskStatus>(&[])),
        offer("recipient", "Of a task"),
        offer("state", "").one_of(|| variants_except(&[NoteState::Superseded])),
        offer("fact", "Instead of a note: subject, predicate, object"),
    ]);

    fn run(self, store: &dyn Requests, _: PageSize) -> Result<String> {
        let fields = self.fields;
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
