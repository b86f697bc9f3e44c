//! Questions that developers really ask: who touched this file, how did this error go away, how is that done here.

use std::collections::HashSet;

use anyhow::Result;
use hansard_model::text::{clip, one_line};
use hansard_model::{Kind, Ref, Seq, Time};
use hansard_store::{Direction, EventRow, SessionId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Hit, Paging, Scope, SearchRequest, SessionView};
use crate::graph::{self, Edge, NodeKind, Relation};
use crate::project::{relative, slashed};
use crate::{Hansard, Page};

/// A sighting must have this share of the error's words, by weight.
const SAME_ERROR: f32 = 0.7;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Question {
    /// A path, an error or some words.
    #[arg(skip)]
    pub about: String,
    /// This project instead of the current one: a folder, a name or a remote
    #[arg(long, value_name = "DIR")]
    pub project: Option<String>,
    /// Look in every project
    #[arg(long, conflicts_with = "project")]
    pub all: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Blame {
    pub session: SessionView,
    pub file: String,
    pub changed: bool,
    pub times: u32,
    /// The last call that touched it.
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub time: Time,
    /// The prompt before that call.
    pub asked: Option<String>,
    /// The answer before it.
    pub said: Option<String>,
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

    /// Pages through a short list that was computed whole.
    fn page<S, T>(&self, all: Vec<S>, view: impl FnMut(S) -> Result<T>) -> Result<Page<T>> {
        self.paging.window(8)?.page(all, view)
    }
}

impl Hansard {
    /// The latest edge from each session to the files that `path` names, an edit counting before a read.
    fn touches(&self, path: &str, projects: Option<&[u32]>) -> Result<Vec<(SessionId, String, Edge)>> {
        let (graph, given) = (self.graph()?, self.home.cwd.join(path));
        let place =
            self.place(given.parent().filter(|_| std::path::Path::new(path).is_absolute()).unwrap_or(&self.home.cwd));
        let (exact, ending) = (
            relative(&given.to_string_lossy(), None, Some(&place.checkout)),
            format!("/{}", slashed(path).trim_start_matches("./")),
        );
        let mut files = graph.files_named(path)?;
        files.retain(|file| projects.is_none_or(|projects| projects.contains(&file.project)));
        let is_exact = files.iter().any(|file| file.name == exact);
        files.retain(|file| {
            if is_exact {
                file.name == exact
            } else {
                format!("/{}", file.name).ends_with(&ending)
                    || (!file.name.starts_with('/')
                        && exact.starts_with('/')
                        && exact.ends_with(&format!("/{}", file.name)))
            }
        });
        let mut touches = Vec::new();
        for file in files {
            for edge in graph
                .edges_into(file.id, &[Relation::Edited, Relation::Read])?
                .into_iter()
                .filter(|edge| edge.count > edge.failures)
            {
                touches.extend(self.record.event_row(edge.last)?.map(|row| (row.session, file.name.clone(), edge)));
            }
        }
        let mut seen = HashSet::new();
        touches.sort_by_key(|(_, _, edge)| (edge.relation != Relation::Edited, std::cmp::Reverse(edge.time)));
        touches.retain(|(session, file, _)| seen.insert((*session, file.clone())));
        Ok(touches)
    }

    pub(crate) fn sessions_touching(&self, path: &str) -> Result<Vec<SessionId>> {
        Ok(self.touches(path, None)?.into_iter().map(|(session, ..)| session).collect())
    }

    fn said(&self, from: &EventRow, direction: Direction, kind: Kind) -> Result<Option<String>> {
        Ok(self
            .record
            .thread_events(from.thread, from.seq, direction, &[kind], 1)?
            .pop()
            .map(|stored| one_line(&stored.event.text, 300)))
    }

    /// The sessions that changed a file, latest first, and then those that only read it.
    pub fn blame(&self, question: &Question) -> Result<Page<Blame>> {
        let mut scope = question.scope();
        if std::path::Path::new(&question.about).is_absolute() && question.project.is_none() {
            scope.project = scope
                .project
                .and(std::path::Path::new(&question.about).parent().map(|folder| folder.display().to_string()));
        }
        let projects = self.session_filter(&scope)?.map(|filter| filter.projects).unwrap_or_default();
        question.page(self.touches(&question.about, (!question.all).then_some(&projects))?, |(session, file, edge)| {
            let gone = || anyhow::anyhow!("the session has just been forgotten");
            let (row, session) =
                (self.record.event_row(edge.last)?.ok_or_else(gone)?, self.record.session(session)?.ok_or_else(gone)?);
            Ok(Blame {
                session: self.session_view(&session)?,
                file,
                changed: edge.relation == Relation::Edited,
                times: edge.count - edge.failures,
                reference: row.reference(),
                time: row.time,
                asked: self.said(&row, Direction::Backward, Kind::Prompt)?,
                said: self.said(&row, Direction::Backward, Kind::Answer)?,
            })
        })
    }

    /// Where an error was seen before, first where it then went away, and then where a command gave it.
    pub fn fix(&self, question: &Question) -> Result<Page<Fix>> {
        question.page(self.fixes(&question.about, question.scope(), None, 20)?, Ok)
    }

    pub(crate) fn fixes(
        &self,
        error: &str,
        scope: Scope,
        not_session: Option<SessionId>,
        limit: usize,
    ) -> Result<Vec<Fix>> {
        let query = graph::error_line(error).unwrap_or(error).replace('"', " ");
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
        let graph = self.graph()?;
        let mut fixes = Vec::new();
        for hit in self.search_quietly(&request)?.hits {
            let is_same =
                hit.explain.is_some_and(|evidence| evidence.coverage >= SAME_ERROR && evidence.adjacent >= 0.45);
            let Some(seen) = self.record.event(hit.seq)?.filter(|_| is_same) else { continue };
            let call = seen.event.details.call.map(|call| self.record.event_by_uid(call)).transpose()?.flatten();
            let command = call.and_then(|call| call.event.details.command);
            let remedies = graph.remedies(seen.row.session, seen.row.seq)?;
            let passed: Option<Seq> = remedies.first().map(|(edge, _)| edge.last);
            fixes.push(Fix {
                seen: Hit { explain: None, ..hit },
                command: command.map(|command| one_line(&command, 200)),
                passed: passed.map(|seq| self.record.event_row(seq)).transpose()?.flatten().map(|row| row.reference()),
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
        fixes.sort_by_key(|fix| (fix.passed.is_none(), !fix.command.as_deref().is_some_and(graph::changes_things)));
        Ok(fixes)
    }

    /// Commands that have succeeded, with their real flags. Short ones that worked often come first.
    pub fn how(&self, question: &Question) -> Result<Page<How>> {
        let (query, kinds) = (question.about.clone(), vec![Kind::ToolCall]);
        let request = SearchRequest {
            query,
            scope: question.scope(),
            kinds,
            limit: Some(80),
            lexical: true,
            per_event: true,
            explain: true,
            ..SearchRequest::default()
        };
        let (graph, mut seen, mut found) = (self.graph()?, HashSet::new(), Vec::new());
        for hit in self.search_quietly(&request)?.hits {
            let Some(call) = self.record.event(hit.seq)? else { continue };
            let Some(command) =
                call.event.details.command.filter(|command| seen.insert(without_paging(command).to_owned()))
            else {
                continue;
            };
            let Some(session) = self.record.session(call.row.session)? else { continue };
            let runs = graph.runs(session.project.id, &command)?;
            let successes: u32 = runs
                .iter()
                .filter(|edge| edge.passed > 0)
                .map(|edge| edge.count.saturating_sub(edge.failures).max(1))
                .sum();
            let evidence = hit.explain.unwrap_or_default();
            if successes > 0 && evidence.coverage >= 0.5 {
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
        question.page(found, |(_, how)| Ok(how))
    }
}
