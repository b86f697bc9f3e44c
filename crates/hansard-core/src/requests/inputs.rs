//! The requests that are put together from smaller parts, such as a filter and paging.
//!
//! A comment on a field is also that field's description in the OpenAPI document.

use hansard_derive::graph::{Limits, NodeKind};
use hansard_notes::NoteFields;
use hansard_recall::{NoteFilter, Scope};
use hansard_request::Paging;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct SessionsRequest {
    #[serde(flatten)]
    pub scope: Scope,
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct EventRequest {
    /// A ref. For a session, its agent's id will do.
    #[serde(rename = "ref")]
    pub reference: String,
    /// The byte of the text to start at.
    pub offset: Option<usize>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct NotesRequest {
    #[serde(flatten)]
    pub filter: NoteFilter,
    #[serde(flatten)]
    pub paging: Paging,
}

/// A note, as the one who changes it last saw it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct SeenNote {
    #[serde(rename = "ref")]
    pub reference: String,
    /// The revision that the change starts from. What has been changed since is not overwritten: that gives 409.
    pub revision: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct NoteEdit {
    #[serde(flatten)]
    pub note: SeenNote,
    #[serde(flatten)]
    pub fields: NoteFields,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct FactsRequest {
    pub entity: String,
    /// Only the facts that held at this time, such as `now`.
    pub as_of: Option<String>,
    pub project: Option<String>,
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct NodesRequest {
    /// The start of a name. Without it, the most connected nodes.
    pub name: Option<String>,
    pub kind: Option<NodeKind>,
    /// Only this project's nodes. The HTTP API does not offer it.
    #[serde(skip)]
    pub project: Option<String>,
    #[serde(flatten)]
    pub paging: Paging,
}

/// Asks for a page of what is next to a node.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct NeighboursRequest {
    /// A node's name, or `#` and its id.
    pub name: String,
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct WalkRequest {
    /// A node's name, or `#` and its id.
    pub name: String,
    #[serde(flatten)]
    pub limits: Limits,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct PathRequest {
    pub from: String,
    pub to: String,
    #[serde(flatten)]
    pub limits: Limits,
}
