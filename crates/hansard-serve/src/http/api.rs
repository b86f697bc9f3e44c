//! The routes of the JSON API. Each one is a call of [`Requests`].
//!
//! A comment on an input's field is also that field's description in the OpenAPI document.

use std::sync::Arc;

use anyhow::Result;
use axum::http::Method;
use hansard_core::notes::{FactRequest, NoteFields};
use hansard_core::request::Actor;
use hansard_core::requests::{IsWired, Requests};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::endpoint::Endpoint;
use super::markup::Formatted;

const DEFAULT_OVERVIEW_DAYS: u32 = 90;

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

#[derive(Deserialize, JsonSchema)]
struct Target {
    /// A ref. For a session, its agent's id will do.
    #[serde(rename = "ref")]
    reference: String,
}

#[derive(Deserialize, JsonSchema)]
struct Period {
    /// Up to 366 [default: 90]
    days: Option<u32>,
}

/// Something new, with the project that it goes to.
#[derive(Deserialize, JsonSchema)]
struct InProject<T> {
    /// By default that of the server's folder, or the first of the token's.
    project: Option<String>,
    #[serde(flatten)]
    request: T,
}

impl<T> InProject<T> {
    fn write<Out>(&self, store: &dyn Requests, write: impl FnOnce(&dyn Requests, &T) -> Result<Out>) -> Result<Out> {
        match &self.project {
            Some(project) => write(store.in_project(project)?.as_ref(), &self.request),
            None => write(store, &self.request),
        }
    }
}

fn get<In: DeserializeOwned + JsonSchema + 'static, Out: Serialize + JsonSchema + 'static>(
    path: &'static str,
    summary: &'static str,
    handle: impl Fn(&dyn Requests, In) -> Result<Out> + Send + Sync + 'static,
) -> Endpoint {
    Endpoint::new(Method::GET, path, summary, move |store, _, input| handle(store, input))
}

fn post<In: DeserializeOwned + JsonSchema + 'static, Out: Serialize + JsonSchema + 'static>(
    path: &'static str,
    summary: &'static str,
    handle: fn(&dyn Requests, Actor, In) -> Result<Out>,
) -> Endpoint {
    Endpoint::new(Method::POST, path, summary, move |store, caller, input| handle(store, caller.actor, input))
}

pub fn endpoints(is_wired: Arc<IsWired>) -> Vec<Endpoint> {
    let from_record = [searching(), sessions(), questions(), notes(), facts()];
    let mut endpoints: Vec<Endpoint> = from_record.into_iter().flatten().map(Endpoint::allow_limited_tokens).collect();
    endpoints.extend(graph());
    endpoints.extend(upkeep(is_wired));
    endpoints
}

fn searching() -> Vec<Endpoint> {
    vec![
        Endpoint::new(Method::GET, "/api/token", "What the token allows", |_, caller, Nothing {}| Ok(caller.clone())),
        get("/api/search", "Search by word and by meaning", |store, request| store.search(&request)),
        get("/api/show/{ref}", "Anything with a ref, within a budget", |store, request| store.show(&request)),
        get("/api/projects", "Projects", |store, paging| store.list_projects(&paging)),
        get("/api/agents", "The agents that have sessions", |store, Nothing {}| store.agent_names()),
    ]
}

fn sessions() -> Vec<Endpoint> {
    vec![
        get("/api/sessions", "Sessions, latest first", |store, request| store.list_sessions(&request)),
        get("/api/sessions/{ref}", "A session", |store, Target { reference }| store.session(&reference)),
        get("/api/sessions/{ref}/events", "A page of a conversation", |store, request| {
            store.conversation(&request).map(Formatted::conversation)
        }),
        get("/api/sessions/{ref}/subagents", "A session's subagents", |store, Target { reference }| {
            store.subagents(&reference)
        }),
        get("/api/sessions/{ref}/digest", "What a session asked, changed and left open", |store, target: Target| {
            store.digest(Some(&target.reference)).map(Formatted::digest)
        }),
        get("/api/sessions/{ref}/resume", "The command that resumes a session", |store, Target { reference }| {
            store.resume(&reference)
        }),
        get("/api/sessions/{ref}/handoff", "A session's working state", |store, Target { reference }| {
            store.handoff(Some(&reference))
        }),
        get("/api/events/{ref}", "An event's text, from an offset", |store, request| store.event(&request)),
    ]
}

fn questions() -> Vec<Endpoint> {
    vec![
        get("/api/blame", "Sessions that changed or read a file", |store, question| store.blame(&question)),
        get("/api/fix", "Where an error was seen, and what ended it", |store, question| store.fix(&question)),
        get("/api/how", "Commands that have worked", |store, question| store.how(&question)),
        get("/api/overview", "Activity by day, agent and project", |store, Period { days }| {
            store.overview(days.unwrap_or(DEFAULT_OVERVIEW_DAYS))
        }),
    ]
}

fn notes() -> Vec<Endpoint> {
    vec![
        get("/api/notes", "Notes, latest first", |store, request| store.list_notes(&request)),
        post("/api/notes", "Keep a note", |store, actor, note: InProject<NoteFields>| {
            note.write(store, |store, fields| store.remember(fields, actor))
        }),
        get("/api/notes/{ref}", "A note with its history", |store, Target { reference }| {
            store.note_history(&reference).map(Formatted::note)
        }),
        Endpoint::new(Method::PATCH, "/api/notes/{ref}", "Change a note", |store, caller, edit| {
            store.edit_note(&edit, caller.actor)
        }),
        post("/api/notes/{ref}/undo", "Take back a note's last change", |store, actor, note| {
            store.undo_note(&note, actor)
        }),
    ]
}

fn facts() -> Vec<Endpoint> {
    vec![
        get("/api/facts", "Facts about an entity", |store, request| store.list_facts(&request)),
        post("/api/facts", "Assert a fact", |store, actor, fact: InProject<FactRequest>| {
            fact.write(store, |store, request| store.add_fact(request, actor))
        }),
        post("/api/facts/{ref}/end", "End a fact", |store, _, Target { reference }| store.end_fact(&reference)),
    ]
}

fn graph() -> Vec<Endpoint> {
    vec![
        get("/api/graph", "The size of the graph", |store, Nothing {}| store.graph_stats()),
        get("/api/graph/nodes", "Find nodes", |store, request| store.nodes(&request)),
        get("/api/graph/neighbours", "A node's edges", |store, request| store.neighbours(&request)),
        get("/api/graph/together", "Files that change with one", |store, request| store.changed_together(&request)),
        get("/api/graph/walk", "All within a few steps of a node", |store, request| store.walk(&request)),
        get("/api/graph/path", "A shortest path", |store, request| store.path(&request)),
    ]
}

fn upkeep(is_wired: Arc<IsWired>) -> Vec<Endpoint> {
    let is_wired_for_doctor = Arc::clone(&is_wired);
    vec![
        get("/api/status", "What the store holds, and whether capture keeps up", move |store, Nothing {}| {
            store.status(is_wired.as_ref())
        }),
        get("/api/doctor", "Check the store", move |store, Nothing {}| store.doctor(is_wired_for_doctor.as_ref())),
        post("/api/forget/preview", "What forgetting would remove", |store, actor, request| {
            store.forget_preview(&request, actor)
        }),
        post("/api/forget", "Forget for good", |store, actor, request| store.forget(&request, actor)),
        get("/api/jobs", "The curator's queue", |store, paging| store.jobs(&paging)),
        get("/api/usage", "Model spending against its budget", |store, paging| store.usage(&paging)),
        get("/api/recalls", "What was injected", |store, paging| store.recalls(&paging)),
    ]
}
