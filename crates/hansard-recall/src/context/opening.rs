//! What a session is given when it starts or is compacted: standing rules, open tasks, notes and the latest sessions.

use anyhow::Result;
use hansard_agents::Source;
use hansard_derive::graph::Relation;
use hansard_model::text::one_line;
use hansard_model::{Kind, Note, Origin, ProjectId, Time};
use hansard_projects::Trust;
use hansard_store::{Direction, Session};

use super::draft::Draft;
use super::lines::{note_line, session_label};
use crate::recaller::Recaller;

const LISTED_SESSIONS: usize = 3;
/// How many of its changed files a session's line names.
const LISTED_FILES: usize = 5;
const TASK_BYTES: usize = 240;
const NOTE_BYTES: usize = 280;
/// The most of each part of a session's line: for the compacted session itself, the latest other, and the rest.
const OWN_PART_BYTES: usize = 160;
const LATEST_PART_BYTES: usize = 260;
const OLDER_PART_BYTES: usize = 130;

/// The session that receives the context. The record may not have it yet.
#[derive(Clone, Copy)]
pub struct LiveSession<'a> {
    pub agent: &'a str,
    /// The agent's own id.
    pub id: &'a str,
}

/// Only what the user pinned themselves is presented as theirs.
fn is_users_rule(note: &Note) -> bool {
    note.pinned && note.author.is_none() && note.origin == Origin::Person
}

fn is_for_another_agent(note: &Note, live: Option<LiveSession>) -> bool {
    let Some(recipient) = note.recipient.as_deref() else { return false };
    Source::named(recipient).is_some() && live.is_some_and(|live| live.agent != recipient)
}

/// Adds the rules, the tasks and then the other notes. Only the rules may take the `reserve`.
fn add_standing_notes(draft: &mut Draft, notes: Vec<Note>, reserve: usize) {
    let (rules, others): (Vec<Note>, Vec<Note>) = notes.into_iter().partition(is_users_rule);
    let (tasks, others): (Vec<Note>, Vec<Note>) = others.into_iter().partition(|note| note.status.is_some());
    draft.add_rules(&rules);
    let tasks_left_out = draft.add_notes("Open tasks:", &tasks, TASK_BYTES, reserve);
    if tasks_left_out > 0 {
        draft.add_remark("More open tasks did not fit; `hansard notes --kind task` lists them.");
    }
    for note in &others {
        draft.add("Notes:", note.reference(), &note_line(note, NOTE_BYTES), reserve);
    }
}

impl Recaller<'_> {
    /// `compacted` is the receiving session, if it has just lost its own past.
    pub(super) fn add_opening(
        &self,
        draft: &mut Draft,
        live: Option<LiveSession>,
        compacted: Option<&Session>,
    ) -> Result<()> {
        let projects = self.projects_in_force()?;
        let mut notes = self.standing_notes(&projects, Time::now())?;
        notes.retain(|note| !is_for_another_agent(note, live));
        let sessions = match projects.first() {
            Some((project, trust)) => {
                self.latest_sessions(*project, trust, live.map(|live| live.id), LISTED_SESSIONS)?
            }
            None => Vec::new(),
        };
        let room_for_sessions = if sessions.is_empty() { 0 } else { draft.budget() * 2 / 5 };
        add_standing_notes(draft, notes, room_for_sessions);
        if let Some(own) = compacted {
            draft.add("This session so far:", own.reference(), &self.session_line(own, OWN_PART_BYTES)?, 0);
        }
        for (at, session) in sessions.iter().enumerate() {
            let part_bytes = if at == 0 { LATEST_PART_BYTES } else { OLDER_PART_BYTES };
            draft.add("Latest sessions:", session.reference(), &self.session_line(session, part_bytes)?, 0);
        }
        Ok(())
    }

    /// The projects whose notes hold here, each with the teammates that it trusts.
    fn projects_in_force(&self) -> Result<Vec<(ProjectId, Trust)>> {
        let projects = self.enclosing_projects()?;
        projects.iter().map(|project| Ok((project.id, self.trust_in(Some(project))?))).collect()
    }

    /// The short form of a digest.
    fn session_line(&self, session: &Session, part_bytes: usize) -> Result<String> {
        let mut line = session_label(session);
        let mut add_part = |label: &str, text: Option<String>| {
            if let Some(text) = text.filter(|text| !text.is_empty()) {
                line.push_str(&format!(" {label}: {}", one_line(&text, part_bytes)));
            }
        };
        add_part("Asked", self.text_at_end(session, Direction::Forward, &[Kind::Prompt])?);
        match self.summary_of(session)? {
            Some(summary) => add_part("Summary", Some(summary)),
            None => add_part("Outcome", self.text_at_end(session, Direction::Backward, &[Kind::Answer])?),
        }
        // The line is still of use while the graph is being rebuilt.
        if let Ok(graph) = self.live_graph().graph() {
            let files = graph.latest_successes(session.id, Relation::Edited, LISTED_FILES)?;
            add_part("Changed", Some(files.join(", ")));
            add_part("Left open", Some(self.unfinished_plan(&graph, session)?.join("; ")));
        }
        Ok(line)
    }
}
