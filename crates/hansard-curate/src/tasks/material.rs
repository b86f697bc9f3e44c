//! Condenses a stretch of a session into the numbered lines that a model is shown.

use std::collections::HashSet;
use std::fmt::Write;

use anyhow::Result;
use hansard_derive::commands;
use hansard_gate::Outbound;
use hansard_home::Store;
use hansard_model::text::{clip, one_line};
use hansard_model::{Kind, Seq, Uid};
use hansard_projects::relative;
use hansard_recall::is_automated;
use hansard_store::{Direction, Session, StoredEvent};

const SHOWN_KINDS: &[Kind] = &[Kind::Prompt, Kind::Answer, Kind::ToolCall];
const PAGE_EVENTS: usize = 500;
/// A session with less conversation than this is trivial.
const LEAST_SAID_BYTES: usize = 600;

const PROMPT_BYTES: usize = 2000;
/// The answer that ends a turn gets more room than the remarks on the way to it.
const FINAL_ANSWER_BYTES: usize = 1500;
const REMARK_BYTES: usize = 300;
const COMMAND_BYTES: usize = 100;
const LINE_BYTES: usize = 2100;
/// How much of each prompt is used to look for related notes.
const QUERY_BYTES: usize = 300;

/// As much of a session's conversation as one call takes.
///
/// Tool output is left out, and tool calls appear only if they changed a file or ran a command that changes things.
/// Work in another project is left out too, since what the model writes becomes part of this one.
#[derive(Default)]
pub struct Material {
    /// One line for each event, labelled `E1`, `E2` and so on.
    pub text: String,
    /// The events, in the order of their labels.
    pub events: Vec<Uid>,
    /// The start of each prompt, as a query for related notes.
    pub prompts: String,
    /// The last event that this covers, whether or not it is shown.
    pub through: Seq,
    /// Whether the session goes on beyond what there was room for.
    pub has_more: bool,
    /// The full length of the prompts and answers that are shown.
    said_bytes: usize,
}

impl Material {
    /// The conversation after an event, within `room` bytes. None if there is nothing worth a call.
    pub fn after(store: &Store, session: &Session, after: Seq, room: usize) -> Result<Option<Self>> {
        let mut outbound = Outbound::new(&store.home, &store.config, &store.record, HashSet::new())?;
        let is_worth_curating = session.author.is_none()
            && !outbound.bars_session(session)
            && session.prompts > 0
            && session.answers > 0
            && !is_automated(session);
        let Some(main) = store.record.threads(session.id)?.into_iter().next() else { return Ok(None) };
        if !is_worth_curating {
            return Ok(None);
        }

        let mut material = Self { through: after, ..Self::default() };
        while !material.has_more {
            let page =
                store.record.thread_events(main.id, material.through, Direction::Forward, SHOWN_KINDS, PAGE_EVENTS)?;
            if page.is_empty() {
                break;
            }
            material.add_page(&page, session, &mut outbound, room)?;
        }
        let least_said_bytes = if after == 0 { LEAST_SAID_BYTES } else { 1 };
        Ok((material.has_more || material.said_bytes >= least_said_bytes).then_some(material))
    }

    /// Adds events until the room is used up.
    fn add_page(
        &mut self,
        page: &[StoredEvent],
        session: &Session,
        outbound: &mut Outbound,
        room: usize,
    ) -> Result<()> {
        for (at, stored) in page.iter().enumerate() {
            // What a fork inherited is summarised with its parent.
            let is_left_out = stored.row.session != session.id || outbound.bars(session, stored)?;
            let ends_turn = page.get(at + 1).is_none_or(|next| next.row.kind == Kind::Prompt);
            let line = if is_left_out { None } else { describe(stored, session, ends_turn) };
            if self.text.len() + line.as_ref().map_or(0, String::len) > room && !self.events.is_empty() {
                self.has_more = true;
                break;
            }
            self.through = stored.row.seq;
            // A line that only repeats the one before it, as edits of one file do, is not shown again.
            if let Some(line) = line
                && !self.text.trim_end().ends_with(&line)
            {
                self.add_line(stored, &clip(&line, room.min(LINE_BYTES)))?;
            }
        }
        Ok(())
    }

    fn add_line(&mut self, StoredEvent { row, event }: &StoredEvent, line: &str) -> Result<()> {
        self.events.push(row.uid);
        writeln!(self.text, "E{} {line}", self.events.len())?;
        if row.kind != Kind::ToolCall {
            self.said_bytes += event.text.len();
        }
        if row.kind == Kind::Prompt {
            writeln!(self.prompts, "{}", one_line(&event.text, QUERY_BYTES))?;
        }
        Ok(())
    }

    /// The event with this label.
    pub fn cited(&self, label: &str) -> Option<Uid> {
        labelled(&self.events, label, 'E').copied()
    }
}

/// An event as one line. None for a tool call that changed nothing.
fn describe(StoredEvent { row, event }: &StoredEvent, session: &Session, ends_turn: bool) -> Option<String> {
    match (row.kind, &event.details.command) {
        (Kind::Prompt, _) => Some(format!("developer: {}", one_line(&event.text, PROMPT_BYTES))),
        (Kind::Answer, _) => {
            let bytes = if ends_turn { FINAL_ANSWER_BYTES } else { REMARK_BYTES };
            Some(format!("agent: {}", one_line(&event.text, bytes)))
        }
        (_, Some(command)) if commands::changes_things(command) => {
            Some(format!("ran: {}", one_line(command, COMMAND_BYTES)))
        }
        _ => {
            let file = event.details.writes.first()?;
            Some(format!("edited: {}", relative(file, session.cwd.as_deref(), session.root.as_deref())))
        }
    }
}

/// The item that a label such as `N2` stands for, counting from 1.
pub fn labelled<'a, T>(items: &'a [T], label: &str, letter: char) -> Option<&'a T> {
    let number: usize = label.trim().strip_prefix(letter)?.parse().ok()?;
    items.get(number.checked_sub(1)?)
}
