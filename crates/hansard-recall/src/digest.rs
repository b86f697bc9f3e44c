//! What a session was about, with no model. Its parts are the two ends of the conversation and the session's edges in
//! the graph, which grow as events arrive, so a digest costs the same however long the session is.

use anyhow::Result;
use hansard_derive::commands;
use hansard_derive::graph::{Edge, LiveGraph, Node, Relation};
use hansard_model::text::{clip, count, one_line};
use hansard_model::{Kind, ProjectId, Ref, RefKind, Time, Uid};
use hansard_notes::{NoteView, Notes};
use hansard_projects::{Projects, Trust};
use hansard_request::Refusal;
use hansard_store::{Direction, Session, SessionFilter, StoredEvent};
use schemars::JsonSchema;
use serde::Serialize;

use crate::corpus;
use crate::recaller::Recaller;
use crate::sessions::{SessionView, resume_command};
use crate::show::EventView;

const LISTED: usize = 12;
/// Behind this many automated sessions, those of people are too old to be called the latest.
const LONGEST_RUN_OF_AUTOMATED: usize = 500;

/// Cuts a list to `most` items, and notes in `cuts` what it has left out.
fn shortened<T>(mut list: Vec<T>, most: usize, noun: &str, cuts: &mut Vec<String>) -> Vec<T> {
    if list.len() > most {
        cuts.push(format!("{} not listed", count(list.len() - most, &format!("more {noun}"))));
        list.truncate(most);
    }
    list
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CommandRun {
    pub command: String,
    /// Its latest result.
    #[serde(rename = "ref")]
    pub reference: Option<Ref>,
    pub failures: u32,
    /// Whether it passed the last time.
    pub passed: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Digest {
    pub session: SessionView,
    /// The first prompt.
    pub asked: Option<String>,
    /// The last answer.
    pub outcome: Option<String>,
    /// The curator's, if there is one.
    pub summary: Option<String>,
    /// The latest first.
    pub files_changed: Vec<String>,
    /// Those that failed at some point, then the latest builds and tests that passed.
    pub commands: Vec<CommandRun>,
    pub commits: Vec<String>,
    pub pull_requests: Vec<String>,
    /// Unfinished items of the last plan, commands that still fail, and a last prompt that got no answer.
    pub open: Vec<String>,
    /// Why the lists may be incomplete.
    pub notice: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Handoff {
    pub digest: Digest,
    /// The last prompts and answers, in order.
    pub latest: Vec<EventView>,
    /// The project's pinned notes and open tasks.
    pub notes: Vec<NoteView>,
    /// There are more of those than are listed.
    pub has_more_notes: bool,
    pub resume: Option<String>,
}

impl Recaller<'_> {
    pub fn digest(&self, session: Option<&str>) -> Result<Digest> {
        self.digest_of(&self.session_or_latest(session)?)
    }

    /// The session named, or else the project's latest that a person drove and that has got somewhere.
    fn session_or_latest(&self, session: Option<&str>) -> Result<Session> {
        if let Some(name) = session {
            return self.store.session_called(name);
        }
        let own = hansard_agents::session_variables().find_map(|name| self.store.home.variable(name));
        let project = Projects::of(self.store).current_project()?;
        let trust = Trust::of(&self.store.home, &self.store.record, project.as_ref())?;
        let latest = project.map(|project| self.latest_sessions(project.id, &trust, own.as_deref(), 1));
        latest
            .transpose()?
            .and_then(|mut latest| latest.pop())
            .ok_or_else(|| Refusal::not_found("this project has no earlier session; name one from `hansard sessions`"))
    }

    /// Automated sessions come after those of people.
    pub(crate) fn latest_sessions(
        &self,
        project: ProjectId,
        trust: &Trust,
        except: Option<&str>,
        count: usize,
    ) -> Result<Vec<Session>> {
        let filter = SessionFilter {
            projects: vec![project],
            not_agent: Some(hansard_agents::DOCUMENTS.name.to_owned()),
            author: trust.has_no_teammates().then(String::new),
            is_answered: true,
            ..SessionFilter::default()
        };
        let mut sessions = Vec::new();
        let mut of_people = 0;
        for session in self.store.record.latest_sessions(&filter) {
            let session = session?;
            if Some(session.native.as_str()) != except && trust.covers_session(&self.store.record, &session)? {
                of_people += usize::from(!corpus::is_automated(&session));
                sessions.push(session);
            }
            if of_people == count || sessions.len() == LONGEST_RUN_OF_AUTOMATED {
                break;
            }
        }
        let latest = sessions.first().map(|session| session.id);
        sessions.sort_by_key(|session| corpus::is_automated(session) && Some(session.id) != latest);
        sessions.truncate(count);
        Ok(sessions)
    }

    pub(crate) fn digest_of(&self, session: &Session) -> Result<Digest> {
        let text = |stored: &StoredEvent| clip(stored.event.text.trim(), 600).into_owned();
        let last = self.end_of(session, Direction::Backward, &[Kind::Prompt, Kind::Answer], 3)?;
        let graph = LiveGraph::of(self.store).graph()?;
        let latest = |relation| graph.latest_of_session(session.id, relation, u32::MAX as usize);
        let names = |relation| -> Result<Vec<String>> {
            let succeeded = latest(relation)?.into_iter().filter(|(edge, _)| edge.count > edge.failures);
            Ok(succeeded.map(|(_, node)| node.name).collect())
        };
        let mut ran = latest(Relation::Ran)?;
        ran.retain(|(edge, node)| edge.failures > 0 || (edge.passed > 0 && commands::is_check(&node.name)));
        ran.sort_by_key(|(edge, _)| edge.failures == 0);
        let run = |(edge, node): (Edge, Node)| -> Result<CommandRun> {
            let reference = self.store.record.event_row(edge.passed.max(edge.failed))?.map(|row| row.reference());
            Ok(CommandRun { command: node.name, reference, failures: edge.failures, passed: edge.passed > edge.failed })
        };
        let mut open = match graph.latest_plan(session.id)? {
            Some(seq) => self.store.record.event(seq)?.and_then(|call| call.event.details.todo).unwrap_or_default(),
            None => Vec::new(),
        };
        open.extend(graph.still_failing(session.id)?.into_iter().map(|command| format!("still failing: {command}")));
        open.extend(
            last.first()
                .filter(|last| last.row.kind == Kind::Prompt)
                .map(|prompt| format!("unanswered: {}", prompt.event.text)),
        );
        let mut notices = Vec::from_iter(LiveGraph::of(self.store).graph_notice()?);
        Ok(Digest {
            session: self.session_view(session)?,
            asked: self.end_of(session, Direction::Forward, &[Kind::Prompt], 1)?.first().map(text),
            outcome: last.iter().find(|stored| stored.row.kind == Kind::Answer).map(text),
            summary: self.store.record.event_by_uid(Uid::summary_of(session.uid))?.map(|summary| summary.event.text),
            files_changed: shortened(names(Relation::Edited)?, 4 * LISTED, "file", &mut notices),
            commands: shortened(ran, LISTED, "command", &mut notices).into_iter().map(run).collect::<Result<_>>()?,
            commits: shortened(names(Relation::Committed)?, 4 * LISTED, "commit", &mut notices),
            pull_requests: shortened(names(Relation::Opened)?, 4 * LISTED, "pull request", &mut notices),
            open: shortened(open, LISTED, "open item", &mut notices).iter().map(|item| one_line(item, 200)).collect(),
            notice: Some(notices.join("; ")).filter(|notice| !notice.is_empty()),
        })
    }

    /// A session's working state, for another agent to take over.
    pub fn handoff(&self, session: Option<&str>) -> Result<Handoff> {
        let session = self.session_or_latest(session)?;
        let latest = self.end_of(&session, Direction::Backward, &[Kind::Prompt, Kind::Answer], 4)?;
        let trust = Trust::of(&self.store.home, &self.store.record, Some(&session.project))?;
        let mut standing = self.standing_notes(&[(session.project.id, trust)], Time::now())?;
        standing.retain(|note| note.pinned || note.status.is_some());
        let has_more_notes = standing.len() > LISTED;
        let notes = standing.into_iter().take(LISTED).map(|note| Notes::of(self.store).note_view(note));
        self.note_opened(&Ref::new(RefKind::Session, session.uid).to_string());
        Ok(Handoff {
            digest: self.digest_of(&session)?,
            latest: latest.into_iter().rev().map(|stored| EventView::new(stored, "", 0, 900)).collect(),
            notes: notes.collect::<Result<_>>()?,
            has_more_notes,
            resume: resume_command(&session),
        })
    }
}
