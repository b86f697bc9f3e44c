//! Questions that developers really ask: how did this error go away, and how is that done here.

use std::collections::HashSet;

use anyhow::Result;
use hansard_derive::commands;
use hansard_derive::graph::{LiveGraph, NodeKind};
use hansard_model::text::{clip, one_line};
use hansard_model::{Kind, Ref, Seq, SessionId, Time, Uid};
use hansard_request::{Page, Paging};
use hansard_store::{Direction, EventRow};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::recaller::Recaller;
use crate::request::{Hit, SearchRequest};
use crate::scope::Scope;

/// A sighting must have this share of the error's words, by weight.
const SAME_ERROR: f32 = 0.7;
/// A command must have this share of the words.
const SAME_COMMAND: f32 = 0.5;
/// How many of the best hits are compared for `fix`, and for `how`.
const SIGHTINGS: usize = 40;
const CALLS: usize = 80;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct Question {
    /// A path, an error or some words.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub about: String,
    /// This project instead of the current one: a folder, a name or a remote
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIR"))]
    pub project: Option<String>,
    /// Look in every project
    #[cfg_attr(feature = "clap", arg(long, conflicts_with = "project"))]
    pub all: bool,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub paging: Paging,
}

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

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct How {
    pub command: String,
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub time: Time,
    pub project: Option<String>,
    pub successes: u32,
    pub failures: u32,
}

/// A command without the `2>&1 | tail` that agents put after it, which is not what makes it work.
fn without_paging(command: &str) -> &str {
    [" 2>&1", " | tail", " | head"]
        .iter()
        .fold(command, |command, paging| command.rsplit_once(paging).map_or(command, |(before, _)| before))
}

impl Question {
    fn scope(&self) -> Scope {
        Scope {
            project: (!self.all).then(|| self.project.clone().unwrap_or_else(|| ".".to_owned())),
            ..Scope::default()
        }
    }
}

impl Recaller<'_> {
    pub fn said(&self, from: &EventRow, direction: Direction, kind: Kind) -> Result<Option<String>> {
        Ok(self
            .store
            .record
            .thread_events(from.thread, from.seq, direction, &[kind], 1)?
            .pop()
            .map(|stored| one_line(&stored.event.text, 300)))
    }

    /// A page of answers that were picked from the best hits of a search. With `is_cut`, further hits would have given more.
    fn answers<T>(&self, question: &Question, all: Vec<T>, is_cut: bool, reference: fn(&T) -> Ref) -> Result<Page<T>> {
        let page =
            question.paging.by_rank(8, 0, |_, _| Ok(all), |item| Uid::of(&[&reference(item).to_string()]).number())?;
        let notice = (is_cut && page.next.is_none())
            .then(|| "these are from the closest matches only; a search lists them all".to_owned());
        Ok(page.with_notice(LiveGraph::of(self.store).graph_notice()?).with_notice(notice))
    }

    /// Where an error was seen before, first where it then went away, and then where a command gave it.
    pub fn fix(&self, question: &Question) -> Result<Page<Fix>> {
        let fixes = self.fixes(&question.about, question.scope(), None, SIGHTINGS)?;
        let is_cut = fixes.len() == SIGHTINGS;
        self.answers(question, fixes, is_cut, |fix| fix.seen.reference)
    }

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
        // An error that keeps coming back must not crowd out the one time that it was cured.
        let mut all = self.sightings(error, scope, not_session, hansard_request::MAX_LIMIT)?;
        all.truncate(limit);
        Ok(all)
    }

    /// Of the `limit` best hits, those that are this error, starting with those after which it went away.
    fn sightings(&self, error: &str, scope: Scope, not_session: Option<SessionId>, limit: usize) -> Result<Vec<Fix>> {
        let query = commands::error_line(error).unwrap_or(error).replace('"', " ");
        let kinds = vec![Kind::ToolResult, Kind::Prompt];
        let request = SearchRequest {
            query,
            scope,
            kinds,
            not_session,
            limit: Some(limit),
            lexical: true,
            explain: true,
            strict: true,
            brief: true,
            ..SearchRequest::default()
        };
        let graph = LiveGraph::of(self.store).graph()?;
        let mut fixes = Vec::new();
        for hit in self.search_quietly(&request)?.hits {
            let is_same =
                hit.explain.is_some_and(|evidence| evidence.coverage >= SAME_ERROR && evidence.adjacent >= 0.45);
            let Some(seen) = self.store.record.event(hit.seq)?.filter(|_| is_same) else { continue };
            let call = seen.event.details.call.map(|call| self.store.record.event_by_uid(call)).transpose()?.flatten();
            let command = call.and_then(|call| call.event.details.command);
            let remedies = graph.remedies(seen.row.session, seen.row.seq)?;
            let passed: Option<Seq> = remedies.first().map(|(edge, _)| edge.last);
            fixes.push(Fix {
                seen: Hit { explain: None, ..hit },
                command: command.map(|command| one_line(&command, 200)),
                passed: passed
                    .map(|seq| self.store.record.event_row(seq))
                    .transpose()?
                    .flatten()
                    .map(|row| row.reference()),
                done: remedies
                    .into_iter()
                    .take(8)
                    .map(|(_, node)| {
                        format!("{} {}", if node.kind == NodeKind::File { "edited" } else { "ran" }, node.name)
                    })
                    .collect(),
                said: self.said(&seen.row, Direction::Forward, Kind::Answer)?,
            });
        }
        fixes.sort_by_key(|fix| (fix.passed.is_none(), !fix.command.as_deref().is_some_and(commands::changes_things)));
        Ok(fixes)
    }

    /// Commands that have succeeded, with their real flags. Short ones that worked often come first.
    pub fn how(&self, question: &Question) -> Result<Page<How>> {
        let (query, kinds) = (question.about.clone(), vec![Kind::ToolCall]);
        let request = SearchRequest {
            query,
            scope: question.scope(),
            kinds,
            limit: Some(CALLS),
            lexical: true,
            per_event: true,
            explain: true,
            ..SearchRequest::default()
        };
        let (graph, mut seen, mut found) = (LiveGraph::of(self.store).graph()?, HashSet::new(), Vec::new());
        let results = self.search_quietly(&request)?;
        let is_cut = results.next.is_some() && results.hits.last().is_some_and(|last| last.coverage >= SAME_COMMAND);
        for hit in results.hits {
            let Some(call) = self.store.record.event(hit.seq)? else { continue };
            let Some(command) =
                call.event.details.command.filter(|command| seen.insert(without_paging(command).to_owned()))
            else {
                continue;
            };
            let Some(session) = self.store.record.session(call.row.session)? else { continue };
            let runs = graph.runs(session.project.id, &command)?;
            let successes: u32 = runs
                .iter()
                .filter(|edge| edge.passed > 0)
                .map(|edge| edge.count.saturating_sub(edge.failures).max(1))
                .sum();
            let evidence = hit.explain.unwrap_or_default();
            if successes > 0 && evidence.coverage >= SAME_COMMAND {
                let worth = evidence.coverage + 0.3 * evidence.adjacent + 0.1 * (successes as f32).ln()
                    - 0.08 * (command.len().max(40) as f32).ln();
                let (command, failures) =
                    (clip(&command, 600).into_owned(), runs.iter().map(|edge| edge.failures).sum());
                found.push((
                    worth,
                    How {
                        command,
                        reference: hit.reference,
                        time: hit.time,
                        project: hit.project,
                        successes,
                        failures,
                    },
                ));
            }
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.answers(question, found.into_iter().map(|(_, how)| how).collect(), is_cut, |how| how.reference)
    }
}
