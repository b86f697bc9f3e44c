//! The `graph` tool, which also reads facts.

use anyhow::Result;
use hansard_core::derive::graph::Limits;
use hansard_core::requests::{FactsRequest, NeighboursRequest, NodesRequest, PathRequest, Requests, WalkRequest};
use schemars::JsonSchema;
use serde::Deserialize;

use super::arguments::{CURRENT_PROJECT, Lenient, PROJECT, chosen_project};
use super::tool::{PageSize, ToolCall, plain};
use crate::needs::Needs;

/// A walk has no pages, so it follows only this many edges from each node in order to fit a reply.
const WALK_FAN_OUT: usize = 6;

#[derive(Deserialize, JsonSchema)]
pub struct Graph {
    query: Lenient<GraphQuery>,
    /// A name or #id
    #[serde(default)]
    name: Lenient<String>,
    /// For path
    #[serde(default)]
    to: Lenient<String>,
    /// For facts
    #[serde(default)]
    as_of: Lenient<String>,
    #[serde(default)]
    #[schemars(description = PROJECT)]
    project: Lenient<String>,
    #[serde(default)]
    cursor: Lenient<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum GraphQuery {
    Find,
    Neighbours,
    Walk,
    Path,
    Together,
    Top,
    Facts,
    Timeline,
}

impl ToolCall for Graph {
    const NAME: &str = "graph";
    const DESCRIPTION: &str = "How sessions, files, commands, errors and commits connect. \
        together: files that change with one. \
        facts: what holds of an entity; timeline: what ever did.";
    const NEEDS: Needs = Needs { whole_store: true, ..Needs::READ };

    fn run(self, store: &dyn Requests, page: PageSize) -> Result<String> {
        let project = chosen_project(self.project.0.clone());
        match project.as_deref() {
            None | Some(CURRENT_PROJECT) => self.answer(store, project, page),
            // Of several nodes with one name, the current project's is meant, so the chosen project is made current.
            Some(other) => self.answer(store.in_project(other)?.as_ref(), project, page),
        }
    }
}

impl Graph {
    fn answer(self, store: &dyn Requests, project: Option<String>, page: PageSize) -> Result<String> {
        let query =
            self.query.or_refuse("`query` is find, neighbours, walk, path, together, top, facts or timeline")?;
        let name = || self.name.or_refuse("this query needs `name`");
        let paging = page.of_short_items(self.cursor.0);
        Ok(match query {
            GraphQuery::Find => {
                plain(&store.nodes(&NodesRequest { name: Some(name()?), kind: None, project, paging })?)
            }
            GraphQuery::Top => plain(&store.nodes(&NodesRequest { name: None, kind: None, project, paging })?),
            GraphQuery::Neighbours => plain(&store.neighbours(&NeighboursRequest { name: name()?, paging })?),
            GraphQuery::Together => plain(&store.changed_together(&NeighboursRequest { name: name()?, paging })?),
            GraphQuery::Walk => {
                let limits = Limits { fan_out: Some(WALK_FAN_OUT), ..Limits::default() };
                plain(&store.walk(&WalkRequest { name: name()?, limits })?)
            }
            GraphQuery::Path => {
                let from = name()?;
                let to = self.to.or_refuse("a path needs `to`")?;
                plain(&store.path(&PathRequest { from, to, limits: Limits::default() })?)
            }
            GraphQuery::Facts => {
                let as_of = self.as_of.0.unwrap_or_else(|| "now".to_owned());
                plain(&store.list_facts(&FactsRequest { entity: name()?, as_of: Some(as_of), project, paging })?)
            }
            GraphQuery::Timeline => {
                plain(&store.list_facts(&FactsRequest { entity: name()?, as_of: None, project, paging })?)
            }
        })
    }
}
