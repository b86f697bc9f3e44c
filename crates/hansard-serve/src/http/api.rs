//! The routes of the JSON API, each a call of the library.

use anyhow::Result;
use axum::http::Method;
use hansard_core::Hansard;
use hansard_core::derive::graph::{Limits, NodeKind};
use hansard_core::engine::ForgetRequest;
use hansard_core::notes::{FactRequest, NoteFields};
use hansard_core::recall::{ConversationRequest, NoteFilter, Question, Scope, SearchRequest, ShowRequest};
use hansard_core::request::{Actor, Paging};
use hansard_setup::is_wired;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::endpoint::Endpoint;
use super::markup::Formatted;

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

/// The fields of two inputs, side by side.
#[derive(Deserialize, JsonSchema)]
struct Both<A, B> {
    #[serde(flatten)]
    first: A,
    #[serde(flatten)]
    second: B,
}

#[derive(Deserialize, JsonSchema)]
struct Target {
    /// A ref. For a session, its agent's id will do.
    #[serde(rename = "ref")]
    reference: String,
}

#[derive(Deserialize, JsonSchema)]
struct SeenNote {
    #[serde(rename = "ref")]
    reference: String,
    /// The revision that the change starts from. What has been changed since is not overwritten: that gives 409.
    revision: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Part {
    /// The byte of the text to start at.
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct Destination {
    /// By default that of the server's folder, or the first of the token's.
    project: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Period {
    /// Up to 366 [default: 90]
    days: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct Node {
    /// A node's name, or `#` and its id.
    name: String,
}

#[derive(Deserialize, JsonSchema)]
struct Nodes {
    /// The start of a name. Without it, the most connected nodes.
    name: Option<String>,
    kind: Option<NodeKind>,
}

#[derive(Deserialize, JsonSchema)]
struct Ends {
    from: String,
    to: String,
}

#[derive(Deserialize, JsonSchema)]
struct Entity {
    entity: String,
    /// Only the facts that held at this time, such as `now`.
    as_of: Option<String>,
    project: Option<String>,
}

fn get<In: DeserializeOwned + JsonSchema + 'static, Out: Serialize + JsonSchema + 'static>(
    path: &'static str,
    summary: &'static str,
    handle: fn(&Hansard, In) -> Result<Out>,
) -> Endpoint {
    Endpoint::new(Method::GET, path, summary, move |store, _, input| handle(store, input))
}

fn post<In: DeserializeOwned + JsonSchema + 'static, Out: Serialize + JsonSchema + 'static>(
    path: &'static str,
    summary: &'static str,
    handle: fn(&Hansard, Actor, In) -> Result<Out>,
) -> Endpoint {
    Endpoint::new(Method::POST, path, summary, move |store, caller, input| handle(store, caller.actor, input))
}

fn at<T>(store: &Hansard, place: &Destination, write: impl FnOnce(&Hansard) -> Result<T>) -> Result<T> {
    write(place.project.as_deref().map(|name| store.in_project(name)).transpose()?.as_ref().unwrap_or(store))
}

pub fn endpoints() -> Vec<Endpoint> {
    let of_record = reading().into_iter().chain(notes()).map(Endpoint::narrowable);
    of_record.chain(graph()).chain(upkeep()).collect()
}

fn reading() -> Vec<Endpoint> {
    vec![
        Endpoint::new(Method::GET, "/api/token", "What the token allows", |_, caller, Nothing {}| Ok(caller.clone())),
        get("/api/search", "Search by word and by meaning", |store, request: SearchRequest| {
            store.recall().search(&request)
        }),
        get("/api/show/{ref}", "Anything with a ref, within a budget", |store, request: ShowRequest| {
            store.recall().show(&request)
        }),
        get("/api/projects", "Projects", |store, paging: Paging| store.projects().projects(&paging)),
        get("/api/agents", "The agents that have sessions", |store, Nothing {}| store.recall().agent_names()),
        get("/api/sessions", "Sessions, latest first", |store, input: Both<Scope, Paging>| {
            store.recall().sessions(&input.first, &input.second)
        }),
        get("/api/sessions/{ref}", "A session", |store, Target { reference }| store.recall().session(&reference)),
        get("/api/sessions/{ref}/events", "A page of a conversation", |store, request: ConversationRequest| {
            store.recall().conversation(&request).map(Formatted::conversation)
        }),
        get("/api/sessions/{ref}/subagents", "A session's subagents", |store, Target { reference }| {
            store.recall().subagents(&reference)
        }),
        get(
            "/api/sessions/{ref}/digest",
            "What a session asked, changed and left open",
            |store, Target { reference }| store.recall().digest(Some(&reference)).map(Formatted::digest),
        ),
        get("/api/sessions/{ref}/resume", "The command that resumes a session", |store, Target { reference }| {
            store.recall().resume(&reference)
        }),
        get("/api/sessions/{ref}/handoff", "A session's working state", |store, Target { reference }| {
            store.recall().handoff(Some(&reference))
        }),
        get("/api/events/{ref}", "An event's text, from an offset", |store, input: Both<Target, Part>| {
            store.recall().event(&input.first.reference, input.second.offset.unwrap_or(0))
        }),
        get("/api/blame", "Sessions that changed or read a file", |store, question: Question| {
            store.recall().blame(&question)
        }),
        get("/api/fix", "Where an error was seen, and what ended it", |store, question: Question| {
            store.recall().fix(&question)
        }),
        get("/api/how", "Commands that have worked", |store, question: Question| store.recall().how(&question)),
        get("/api/overview", "Activity by day, agent and project", |store, Period { days }| {
            store.recall().overview(days.unwrap_or(90))
        }),
    ]
}

fn notes() -> Vec<Endpoint> {
    vec![
        get("/api/notes", "Notes, latest first", |store, input: Both<NoteFilter, Paging>| {
            store.recall().notes(&input.first, &input.second)
        }),
        post("/api/notes", "Keep a note", |store, actor, input: Both<Destination, NoteFields>| {
            at(store, &input.first, |store| store.remember(&input.second, actor))
        }),
        get("/api/notes/{ref}", "A note with its history", |store, Target { reference }| {
            store.notes().note_history(&reference).map(Formatted::note)
        }),
        Endpoint::new(
            Method::PATCH,
            "/api/notes/{ref}",
            "Change a note",
            |store, caller, input: Both<SeenNote, NoteFields>| {
                store.edit_note(&input.first.reference, input.first.revision.as_deref(), &input.second, caller.actor)
            },
        ),
        post(
            "/api/notes/{ref}/undo",
            "Take back a note's last change",
            |store, actor, SeenNote { reference, revision }| {
                store.notes().undo_note(&reference, revision.as_deref(), actor)
            },
        ),
        get("/api/facts", "Facts about an entity", |store, Both { first, second }: Both<Entity, Paging>| {
            store.facts().facts(&first.entity, first.as_of.as_deref(), first.project.as_deref(), &second)
        }),
        post("/api/facts", "Assert a fact", |store, actor, input: Both<Destination, FactRequest>| {
            at(store, &input.first, |store| store.facts().add_fact(&input.second, actor))
        }),
        post("/api/facts/{ref}/end", "End a fact", |store, _, Target { reference }| {
            store.facts().invalidate_fact(&reference, None)
        }),
    ]
}

fn graph() -> Vec<Endpoint> {
    vec![
        get("/api/graph", "The size of the graph", |store, Nothing {}| store.graph().graph_stats()),
        get("/api/graph/nodes", "Find nodes", |store, Both { first, second }: Both<Nodes, Paging>| match first.name {
            Some(name) => store.graph().find_nodes(&name, first.kind, None, &second),
            None => store.graph().top_nodes(first.kind, None, &second),
        }),
        get("/api/graph/neighbours", "A node's edges", |store, input: Both<Node, Paging>| {
            store.graph().neighbours(&input.first.name, &input.second)
        }),
        get("/api/graph/together", "Files that change with one", |store, input: Both<Node, Paging>| {
            store.graph().changed_together(&input.first.name, &input.second)
        }),
        get("/api/graph/walk", "All within a few steps of a node", |store, input: Both<Node, Limits>| {
            store.graph().walk(&input.first.name, input.second)
        }),
        get("/api/graph/path", "A shortest path", |store, input: Both<Ends, Limits>| {
            store.graph().path(&input.first.from, &input.first.to, input.second)
        }),
    ]
}

fn upkeep() -> Vec<Endpoint> {
    vec![
        get("/api/status", "What the store holds, and whether capture keeps up", |store, Nothing {}| {
            store.status(&|agent| is_wired(store.home(), agent))
        }),
        get("/api/doctor", "Check the store", |store, Nothing {}| {
            Ok(hansard_core::doctor::doctor(store.home(), &|agent| is_wired(store.home(), agent)))
        }),
        post("/api/forget/preview", "What forgetting would remove", |store, actor, request: ForgetRequest| {
            store.forgetter().forget_preview(&request, actor, &|_| {})
        }),
        post("/api/forget", "Forget for good", |store, actor, request: ForgetRequest| {
            store.forgetter().forget(&request, actor, &|_| {})
        }),
        get("/api/jobs", "The curator's queue", |store, paging: Paging| store.curator().jobs(&paging)),
        get("/api/usage", "Model spending against its budget", |store, paging: Paging| store.curator().usage(&paging)),
        get("/api/recalls", "What was injected", |store, paging: Paging| store.recall().recalls(&paging)),
    ]
}
