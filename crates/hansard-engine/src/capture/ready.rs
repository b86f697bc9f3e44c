//! The last two steps of every event on its way into the record, from a transcript or from elsewhere: its run is
//! redacted and compressed outside any transaction, and then stored.

use std::collections::HashSet;

use anyhow::{Context, Result};
use hansard_home::redact::Redactor;
use hansard_model::{Run, SessionInfo, Uid};
use hansard_projects::{Location, clues_in, note_clues};
use hansard_store::{Appended, Clue, Packed, Session, Tx};

use crate::erase::{self, Forgotten};

/// A run without its secrets, compressed. This is the only form in which events reach the record.
pub struct ReadyRun {
    pub info: SessionInfo,
    pub location: Location,
    pub blocks: Vec<Packed>,
    pub revises: bool,
    /// For a run that replaces its session, the events that stay.
    only: Option<HashSet<Uid>>,
    /// Events that were off the record, which must not come in with a copy of their transcript either.
    pub(super) off_the_record: Vec<Uid>,
    /// Events that the user hid from the model.
    hidden: Vec<Uid>,
    clues: Vec<Clue>,
}

impl ReadyRun {
    /// Takes a run that has been through the gate.
    pub fn new(run: Run, mut location: Location, redactor: &Redactor) -> Result<Self> {
        let Run { session: mut info, mut events, revises, replaces, hidden, .. } = run;
        redactor.clean_all(info.texts_mut().chain([&mut location.checkout]));
        redactor.clean_events(&mut events);
        let only = replaces.then(|| events.iter().map(|event| event.uid).collect());
        let clues = info.cwd.as_deref().map(|cwd| clues_in(&events, cwd)).unwrap_or_default();
        let blocks = Packed::all(events)?;
        Ok(Self { info, location, blocks, revises, only, off_the_record: Vec::new(), hidden, clues })
    }

    pub fn bytes(&self) -> usize {
        self.blocks.iter().map(Packed::bytes).sum()
    }
}

/// Stores a run, and returns its session as it was before, with what it gained. None if the run had nothing to store.
pub fn store_run(tx: &Tx, run: ReadyRun) -> Result<Option<(Session, Appended)>> {
    let ReadyRun { info, location, mut blocks, revises, only, off_the_record, hidden, clues } = run;
    for event in off_the_record {
        tx.keep_out(event)?;
    }
    for event in hidden {
        if let Some(row) = tx.event_row_by_uid(event)? {
            erase::erase_rows(tx, &[row], &mut Forgotten::default())?;
        }
    }
    let session = match tx.session_by_uid(info.uid())? {
        Some(session) => session,
        None if blocks.is_empty() => return Ok(None),
        None => add_session(tx, &info, location)?,
    };
    // A subagent can start in another folder than its session did.
    let is_in_session_folder = info.cwd == session.cwd;
    if !is_in_session_folder && let Some(cwd) = &info.cwd {
        set_missing_folders(&mut blocks, cwd)?;
    }
    let gained = tx.append(&session, &info, blocks, revises)?;
    if gained.new > 0 && is_in_session_folder {
        note_clues(tx, &session, &clues)?;
    }
    // The run had an event that was forgotten, which the session's title and summary may retell. They are still there
    // if the session came by a restore or a fork, and so never lost the event in this record.
    if gained.met_forgotten && !erase::is_emptied_title(session.title.as_deref()) {
        erase::without_losing_copies(tx, || erase::drop_title_and_summary(tx, session.id))?;
    }
    if let Some(only) = only {
        keep_only(tx, &session, &only)?;
        // An unchanged passage is revised only when a part of the document has become private.
        if gained.revised > 0 {
            erase::mark_expired(tx)?;
        }
    }
    Ok(Some((session, gained)))
}

fn add_session(tx: &Tx, info: &SessionInfo, location: Location) -> Result<Session> {
    let (address, checkout) = location.settle(tx)?;
    let root = if checkout.is_empty() { None } else { Some(checkout.as_str()) };
    let id = tx.add_session(info, address.id, root)?;
    tx.session(id)?.context("a new session is missing")
}

/// Gives `folder` to each event that names no folder of its own.
fn set_missing_folders(blocks: &mut [Packed], folder: &str) -> Result<()> {
    for block in blocks {
        block.edit(|event| {
            event.details.folder.get_or_insert_with(|| folder.to_owned());
        })?;
    }
    Ok(())
}

/// Deletes a session's other events. They get no tombstones, since they were replaced and not forgotten.
pub(super) fn keep_only(tx: &Tx, session: &Session, only: &HashSet<Uid>) -> Result<()> {
    for thread in tx.threads(session.id)? {
        let replaced = tx.rows_matching(thread.id, |row| !only.contains(&row.uid))?;
        tx.delete_events(&replaced)?;
    }
    Ok(())
}
