//! Answers `fix`: where an error was seen before, and what was done until it went away.

use anyhow::Result;
use hansard_derive::commands;
use hansard_derive::graph::{Graph, Node, NodeKind};
use hansard_model::text::one_line;
use hansard_model::{Kind, Ref, SessionId};
use hansard_request::{MAX_LIMIT, Page};
use hansard_store::{Direction, StoredEvent};
use schemars::JsonSchema;
use serde::Serialize;

use crate::question::Question;
use crate::recaller::Recaller;
use crate::scope::Scope;
use crate::search::{Hit, SearchRequest, without_quotes};
use crate::thresholds::SAME_ERROR;

/// How many of the best hits are compared.
const SIGHTINGS: usize = 40;
const LISTED_REMEDIES: usize = 8;
const COMMAND_BYTES: usize = 200;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Fix {
    pub seen: Hit,
    pub command: Option<String>,
    /// The result in which the same kind of command passed again. None if it never did in that session.
    pub passed: Option<Ref>,
    /// The files that were changed and the commands that were run until then.
    pub done: Vec<String>,
    /// What the agent said next.
    pub said: Option<String>,
}

impl Fix {
    /// Sorts first those where the error went away, and then those whose command did more than show it.
    fn order(&self) -> (bool, bool) {
        let was_caused_here = self.command.as_deref().is_some_and(commands::changes_things);
        (self.passed.is_none(), !was_caused_here)
    }
}

fn describe_remedy(remedy: &Node) -> String {
    let verb = if remedy.kind == NodeKind::File { "edited" } else { "ran" };
    format!("{verb} {}", remedy.name)
}

impl Recaller<'_> {
    /// Where an error was seen before, first where it then went away, and then where a command gave it.
    pub fn fix(&self, question: &Question) -> Result<Page<Fix>> {
        let fixes = self.fixes(&question.about, question.scope(), None, SIGHTINGS)?;
        let is_cut = fixes.len() == SIGHTINGS;
        self.page_of_answers(question, fixes, is_cut, |fix| fix.seen.reference)
    }

    /// Up to `limit` sightings of an error, starting with those after which it went away.
    pub(crate) fn fixes(
        &self,
        error: &str,
        scope: Scope,
        not_session: Option<SessionId>,
        limit: usize,
    ) -> Result<Vec<Fix>> {
        let closest = self.sightings(error, scope.clone(), not_session, limit)?;
        if closest.len() < limit || closest.iter().any(|fix| fix.passed.is_some()) {
            return Ok(closest);
        }
        // An error that keeps coming back must not crowd out the one time that it was fixed.
        let mut all = self.sightings(error, scope, not_session, MAX_LIMIT)?;
        all.truncate(limit);
        Ok(all)
    }

    /// Of the `limit` best hits, those that are this error.
    fn sightings(&self, error: &str, scope: Scope, not_session: Option<SessionId>, limit: usize) -> Result<Vec<Fix>> {
        let query = without_quotes(commands::error_line(error).unwrap_or(error));
        let request = SearchRequest {
            kinds: vec![Kind::ToolResult, Kind::Prompt],
            ..SearchRequest::brief(query, scope, not_session, limit)
        };
        let graph = self.live_graph().graph()?;
        let mut fixes = Vec::new();
        for hit in self.find_hits(&request)?.hits {
            let Some(sighting) = self.store.record.event(hit.seq)? else { continue };
            if hit.explain.is_some_and(|evidence| SAME_ERROR.admits(&evidence)) {
                fixes.push(self.fix_after(&graph, hit, &sighting)?);
            }
        }
        fixes.sort_by_key(Fix::order);
        Ok(fixes)
    }

    /// What followed a sighting in its session.
    fn fix_after(&self, graph: &Graph, hit: Hit, sighting: &StoredEvent) -> Result<Fix> {
        let call = match sighting.event.details.call {
            Some(call) => self.store.record.event_by_uid(call)?,
            None => None,
        };
        let command = call.and_then(|call| call.event.details.command);
        let remedies = graph.remedies(sighting.row.session, sighting.row.seq)?;
        let passed = match remedies.first() {
            Some((edge, _)) => self.store.record.event_row(edge.last)?,
            None => None,
        };
        Ok(Fix {
            seen: Hit { explain: None, ..hit },
            command: command.map(|command| one_line(&command, COMMAND_BYTES)),
            passed: passed.map(|row| row.reference()),
            done: remedies.iter().take(LISTED_REMEDIES).map(|(_, remedy)| describe_remedy(remedy)).collect(),
            said: self.nearest_text(&sighting.row, Direction::Forward, Kind::Answer)?,
        })
    }
}
