//! What a session was about, with no model. Its parts are the two ends of the conversation and the session's edges in
//! the graph, which grow as events arrive, so a digest costs the same however long the session is.

use anyhow::Result;
use hansard_derive::commands;
use hansard_derive::graph::{Edge, Graph, Node, Relation};
use hansard_model::text::{clip, count, one_line};
use hansard_model::{Kind, Ref, RefKind, Time};
use hansard_notes::NoteView;
use hansard_store::{Direction, Session, StoredEvent};
use schemars::JsonSchema;
use serde::Serialize;

use crate::event_view::EventView;
use crate::injections;
use crate::recaller::Recaller;
use crate::sessions::{SessionView, resume_command};

/// The most commands, open items or notes.
const LISTED: usize = 12;
/// The most files, commits or pull requests.
const LISTED_NAMES: usize = 4 * LISTED;
/// Lists are read whole, so that the notice can say how many items were left out.
const NO_LIMIT: usize = u32::MAX as usize;
const MESSAGES: &[Kind] = &[Kind::Prompt, Kind::Answer];
/// The outcome is the last answer among this many of the last messages.
const LAST_MESSAGES: usize = 3;
const MESSAGE_BYTES: usize = 600;
const OPEN_ITEM_BYTES: usize = 200;
const HANDOFF_MESSAGES: usize = 4;
const HANDOFF_MESSAGE_BYTES: usize = 900;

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

/// Cuts a list to `most` items, and says in `notices` how many it has left out.
fn shortened<T>(mut list: Vec<T>, most: usize, noun: &str, notices: &mut Vec<String>) -> Vec<T> {
    if list.len() > most {
        notices.push(format!("{} not listed", count(list.len() - most, &format!("more {noun}"))));
        list.truncate(most);
    }
    list
}

fn excerpt(message: &StoredEvent) -> String {
    clip(message.event.text.trim(), MESSAGE_BYTES).into_owned()
}

/// The commands that failed at some point, then the builds and tests that passed, each latest first.
fn notable_commands(graph: &Graph, session: &Session) -> Result<Vec<(Edge, Node)>> {
    let mut ran = graph.latest_of_session(session.id, Relation::Ran, NO_LIMIT)?;
    ran.retain(|(edge, command)| edge.failures > 0 || (edge.has_passed() && commands::is_check(&command.name)));
    ran.sort_by_key(|(edge, _)| edge.failures == 0);
    Ok(ran)
}

impl Recaller<'_> {
    /// The digest of the session named, or else of the project's latest.
    pub fn digest(&self, session: Option<&str>) -> Result<Digest> {
        self.digest_of(&self.session_or_latest(session)?)
    }

    pub(crate) fn digest_of(&self, session: &Session) -> Result<Digest> {
        let last_messages = self.events_at_end(session, Direction::Backward, MESSAGES, LAST_MESSAGES)?;
        let graph = self.live_graph().graph()?;
        let ran = notable_commands(&graph, session)?;
        let open = self.open_items(&graph, session, last_messages.first())?;
        let mut notices = Vec::from_iter(self.live_graph().graph_notice()?);

        let names = |relation| graph.latest_successes(session.id, relation, NO_LIMIT);
        let files_changed = shortened(names(Relation::Edited)?, LISTED_NAMES, "file", &mut notices);
        let ran = shortened(ran, LISTED, "command", &mut notices);
        let commits = shortened(names(Relation::Committed)?, LISTED_NAMES, "commit", &mut notices);
        let pull_requests = shortened(names(Relation::Opened)?, LISTED_NAMES, "pull request", &mut notices);
        let open = shortened(open, LISTED, "open item", &mut notices);
        Ok(Digest {
            session: self.session_view(session)?,
            asked: self.events_at_end(session, Direction::Forward, &[Kind::Prompt], 1)?.first().map(excerpt),
            outcome: last_messages.iter().find(|message| message.row.kind == Kind::Answer).map(excerpt),
            summary: self.summary_of(session)?,
            files_changed,
            commands: ran.into_iter().map(|(edge, command)| self.command_run(&edge, command)).collect::<Result<_>>()?,
            commits,
            pull_requests,
            open: open.iter().map(|item| one_line(item, OPEN_ITEM_BYTES)).collect(),
            notice: Some(notices.join("; ")).filter(|notice| !notice.is_empty()),
        })
    }

    fn open_items(&self, graph: &Graph, session: &Session, last_message: Option<&StoredEvent>) -> Result<Vec<String>> {
        let mut open = self.unfinished_plan(graph, session)?;
        for command in graph.still_failing(session.id)? {
            open.push(format!("still failing: {command}"));
        }
        if let Some(message) = last_message
            && message.row.kind == Kind::Prompt
        {
            open.push(format!("unanswered: {}", message.event.text));
        }
        Ok(open)
    }

    fn command_run(&self, edge: &Edge, command: Node) -> Result<CommandRun> {
        let latest_result = self.store.record.event_row(edge.passed.max(edge.failed))?;
        Ok(CommandRun {
            command: command.name,
            reference: latest_result.map(|row| row.reference()),
            failures: edge.failures,
            passed: edge.passed > edge.failed,
        })
    }

    /// A session's working state, for another agent to take over.
    pub fn handoff(&self, session: Option<&str>) -> Result<Handoff> {
        let session = self.session_or_latest(session)?;
        let last_messages = self.events_at_end(&session, Direction::Backward, MESSAGES, HANDOFF_MESSAGES)?;
        let trust = self.trust_in(Some(&session.project))?;
        let mut notes = self.standing_notes(&[(session.project.id, trust)], Time::now())?;
        notes.retain(|note| note.pinned || note.status.is_some());
        let has_more_notes = notes.len() > LISTED;
        notes.truncate(LISTED);
        injections::note_opened(&self.store.home, &Ref::new(RefKind::Session, session.uid).to_string());
        let view = |message| EventView::new(message, "", 0, HANDOFF_MESSAGE_BYTES);
        Ok(Handoff {
            digest: self.digest_of(&session)?,
            latest: last_messages.into_iter().rev().map(view).collect(),
            notes: notes.into_iter().map(|note| self.notebook().note_view(note)).collect::<Result<_>>()?,
            has_more_notes,
            resume: resume_command(&session),
        })
    }
}
