//! Drafts a skill from a procedure that recurs across sessions. The draft is stored as a note.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;

use anyhow::Result;
use hansard_derive::commands;
use hansard_derive::graph::LiveGraph;
use hansard_gate::Outbound;
use hansard_home::Store;
use hansard_home::redact::Redactor;
use hansard_model::text::{clip, one_line};
use hansard_model::{AddressId, Kind, Note, NoteKind, Origin, Seq, Time, Uid};
use hansard_projects::Trust;
use hansard_store::{Address, Direction, EventRow, Job, Project, Record, Session, StoredEvent, Tx};
use serde::Deserialize;
use serde_json::Value;

use super::proposals::IMPORTANCE;
use crate::budget::DAY;
use crate::schema;
use crate::task::{AnswerHandler, Outcome, Task, all_remain, decode};

/// A command must have worked in this many sessions, and the model is shown as many.
const SESSIONS: usize = 3;
/// How many of a project's most used commands are considered.
const CANDIDATES: usize = 100;
/// How many tool calls before and after the command's result are read.
const CALLS_BEFORE: usize = 12;
const CALLS_AFTER: usize = 6;
const COMMAND_BYTES: usize = 300;
const PROMPT_BYTES: usize = 600;

const NAME_BYTES: usize = 64;
const DESCRIPTION_BYTES: usize = 400;
const STEPS_BYTES: usize = 4000;

const INSTRUCTIONS: &str = concat!(
    r#"A JSON object with the field "skill". If these sessions follow one procedure of several steps that is worth "#,
    r#"writing down, it is {"name": a few lower-case words joined by hyphens, "description": one sentence on when "#,
    r#"to use it, "steps": the procedure as a Markdown list, with the real commands}. Otherwise it is null."#,
);

/// The call about the next recurring command at an address, with a prompt of at most about `room` bytes.
pub fn task(store: &Store, job: &Job, address: AddressId, room: usize) -> Result<Option<Task>> {
    let Some(address) = store.record.address_by_id(address)? else { return Ok(None) };
    if !store.config.curate.skills {
        return Ok(None);
    }
    let Some(project) = store.record.project_at(address.id)? else { return Ok(None) };
    let is_new = |command: &str| commands::changes_things(command) && !job.asked.contains(&key_of(command));
    let recurring = LiveGraph::of(store).graph()?.recurring_commands(project.id, CANDIDATES)?;
    let chosen = recurring.into_iter().find(|(command, passes)| passes.len() >= SESSIONS && is_new(&command.name));
    let Some((command, passes)) = chosen else { return Ok(None) };

    let mut examples =
        Examples { address, text: String::new(), sources: Vec::new(), commands: vec![key_of(&command.name)] };
    examples.add_sessions(store, &project, &passes, room.saturating_sub(INSTRUCTIONS.len()) / SESSIONS)?;
    if examples.text.is_empty() {
        return Ok(None);
    }
    let prompt = format!("{}\n# Your reply\n{INSTRUCTIONS}\n", examples.text);
    Ok(Some(Task { prompt, schema: reply_schema(), handler: Box::new(examples) }))
}

/// The key under which a job remembers that it has asked about a command.
fn key_of(command: &str) -> Uid {
    Uid::of(&[&commands::task(command)])
}

/// Extracts of the sessions in which a command worked.
struct Examples {
    address: Address,
    text: String,
    /// The events that `text` shows.
    sources: Vec<Uid>,
    /// The keys of the commands that it shows, which need no call of their own.
    commands: Vec<Uid>,
}

impl Examples {
    /// `passes` are the results that show the command working, one for each session.
    fn add_sessions(&mut self, store: &Store, project: &Project, passes: &[Seq], room_for_each: usize) -> Result<()> {
        let trust = Trust::of(&store.home, &store.record, Some(project))?;
        let mut outbound = Outbound::new(&store.home, &store.config, &store.record, HashSet::new())?;
        let mut count = 0;
        for pass in passes {
            if count == SESSIONS {
                break;
            }
            let Some(row) = store.record.event_row(*pass)? else { continue };
            let Some(session) = store.record.session(row.session)? else { continue };
            // The skill is shared with this address, and another of the project's may be private.
            if session.address != self.address
                || !trust.covers_session(&store.record, &session)?
                || outbound.bars_session(&session)
            {
                continue;
            }
            count += 1;
            self.add_session(count, &session, events_around(&store.record, &row)?, &mut outbound, room_for_each)?;
        }
        Ok(())
    }

    fn add_session(
        &mut self,
        number: usize,
        session: &Session,
        events: Vec<StoredEvent>,
        outbound: &mut Outbound,
        room: usize,
    ) -> Result<()> {
        let start = self.text.len();
        writeln!(self.text, "# Session {number}")?;
        for stored in events {
            if outbound.bars(session, &stored)? || self.text.len() - start + COMMAND_BYTES > room {
                continue;
            }
            match &stored.event.details.command {
                Some(command) if commands::changes_things(command) => {
                    self.commands.push(key_of(command));
                    writeln!(self.text, "ran: {}", one_line(command, COMMAND_BYTES))?;
                }
                _ if stored.row.kind == Kind::Prompt => {
                    writeln!(self.text, "developer: {}", one_line(&stored.event.text, PROMPT_BYTES))?;
                }
                _ => continue,
            }
            self.sources.push(stored.row.uid);
        }
        Ok(())
    }
}

/// The last prompt before an event, and then the tool calls on both sides of the event, in order.
fn events_around(record: &Record, row: &EventRow) -> Result<Vec<StoredEvent>> {
    let nearest = |direction, kind, count| record.thread_events(row.thread, row.seq, direction, &[kind], count);
    let before = nearest(Direction::Backward, Kind::ToolCall, CALLS_BEFORE)?;
    let after = nearest(Direction::Forward, Kind::ToolCall, CALLS_AFTER)?;
    let prompt = nearest(Direction::Backward, Kind::Prompt, 1)?;
    Ok(prompt.into_iter().chain(before.into_iter().rev()).chain(after).collect())
}

fn reply_schema() -> Value {
    let draft = schema::object(["name", "description", "steps"].map(|name| (name, schema::text())));
    schema::object([("skill", schema::or_null(draft))])
}

#[derive(Deserialize)]
struct SkillReply {
    /// The field may be null, but a reply that lacks it is unusable.
    #[serde(deserialize_with = "Option::deserialize")]
    skill: Option<Draft>,
}

#[derive(Deserialize)]
struct Draft {
    name: String,
    description: String,
    steps: String,
}

impl Draft {
    fn is_complete(&self) -> bool {
        !self.name.trim().is_empty() && !self.steps.trim().is_empty()
    }

    /// The note's title is the name, and its body is the description on one line and then the steps.
    fn to_note(&self, redactor: &Redactor) -> Note {
        let title = one_line(&redactor.cleaned(&self.name), NAME_BYTES);
        let description = one_line(&redactor.cleaned(&self.description), DESCRIPTION_BYTES);
        let body = format!("{description}\n{}", clip(&redactor.cleaned(&self.steps), STEPS_BYTES));
        Note { kind: NoteKind::Skill, title, body, importance: IMPORTANCE, ..Note::default() }
    }
}

impl AnswerHandler for Examples {
    fn apply(self: Box<Self>, tx: &Tx, answer: &str, job: &mut Job, now: Time) -> Result<Outcome> {
        let Some(reply) = decode::<SkillReply>(answer) else { return Ok(Outcome::Unusable) };
        let Self { address, sources, commands, .. } = *self;
        if all_remain(tx, &sources)?
            && let Some(draft) = reply.skill
            && draft.is_complete()
        {
            let note = Note { project: Some(address.key), sources, ..draft.to_note(&Redactor::of(tx)?) };
            hansard_notes::save(tx, note, Origin::Curator, now)?;
        }
        let newly_asked: BTreeSet<Uid> = commands.into_iter().filter(|key| !job.asked.contains(key)).collect();
        job.asked.extend(newly_asked);
        job.due = None;
        job.not_before = now + DAY;
        Ok(Outcome::Accepted)
    }
}
