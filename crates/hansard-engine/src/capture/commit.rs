//! The serial half of capture: events and the cursor that covers them go into the record in one transaction.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result};
use hansard_agents::DOCUMENTS;
use hansard_home::redact::Redactor;
use hansard_model::{Run, SessionInfo, Time, Uid};
use hansard_projects::Location;
use hansard_store::{Appended, Clue, Packed, Session, Tx};

use super::read::Prepared;
use super::{Capture, Ingested};
use crate::{erase, jobs};

/// A run without its secrets, compressed. This is the only form in which events reach the record.
pub struct ReadyRun {
    pub info: SessionInfo,
    pub place: Location,
    pub blocks: Vec<Packed>,
    pub revises: bool,
    /// For a run that replaces its session, the events that stay.
    only: Option<HashSet<Uid>>,
    /// Events that were off the record, which must not come in with a copy of their transcript either.
    pub off_the_record: Vec<Uid>,
    /// Events that the user hid from the model.
    hidden: Vec<Uid>,
    clues: Vec<Clue>,
}

impl ReadyRun {
    /// Takes a run that has been through the gate.
    pub fn new(run: Run, mut place: Location, redactor: &Redactor) -> Result<Self> {
        let Run { session: mut info, mut events, revises, replaces, hidden, .. } = run;
        redactor.clean_all(info.texts_mut().chain([&mut place.checkout]));
        redactor.clean_events(&mut events);
        let only = replaces.then(|| events.iter().map(|event| event.uid).collect());
        let clues = info.cwd.as_deref().map(|cwd| hansard_projects::clues_in(&events, cwd)).unwrap_or_default();
        Ok(Self { info, place, blocks: Packed::all(events)?, revises, only, off_the_record: Vec::new(), hidden, clues })
    }

    pub fn bytes(&self) -> usize {
        self.blocks.iter().map(Packed::bytes).sum()
    }
}

/// Returns the session as it was before, and what it gained. None if the run had nothing to store.
pub fn store_run(tx: &Tx, run: ReadyRun) -> Result<Option<(Session, Appended)>> {
    let ReadyRun { info, place, mut blocks, revises, only, off_the_record, hidden, clues } = run;
    for event in off_the_record {
        tx.keep_out(event)?;
    }
    for event in hidden {
        erase::erase_rows(tx, tx.event_row_by_uid(event)?.as_slice(), &mut Default::default())?;
    }
    let session = match tx.session_by_uid(info.uid())? {
        Some(session) => session,
        None if blocks.is_empty() => return Ok(None),
        None => {
            let (address, checkout) = place.settle(tx)?;
            let id = tx.add_session(&info, address.id, Some(checkout.as_str()).filter(|top| !top.is_empty()))?;
            tx.session(id)?.context("a new session is missing")?
        }
    };
    // A subagent can start in another folder than its session did.
    if let Some(cwd) = info.cwd.as_ref().filter(|_| info.cwd != session.cwd) {
        for block in &mut blocks {
            block.edit(|event| {
                event.details.folder.get_or_insert_with(|| cwd.clone());
            })?;
        }
    }
    let gained = tx.append(&session, &info, blocks, revises)?;
    if gained.new > 0 && info.cwd == session.cwd {
        hansard_projects::note_clues(tx, &session, &clues)?;
    }
    // A restore or a fork can bring a session here without its having lost the event here.
    if gained.met_forgotten && session.title.as_deref() != Some("") {
        erase::sparing_copies(tx, || erase::untitle(tx, session.id))?;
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

fn keep_only(tx: &Tx, session: &Session, only: &HashSet<Uid>) -> Result<()> {
    for thread in tx.threads(session.id)? {
        tx.delete_events(&tx.rows_that(thread.id, |row| !only.contains(&row.uid))?)?;
    }
    Ok(())
}

impl Capture<'_> {
    pub fn commit(&self, ready: Vec<Prepared>, summary: &mut Ingested) -> Result<()> {
        if ready.is_empty() {
            return Ok(());
        }
        self.writer.wait_for_log()?;
        self.writer.record.write_bulk(|tx| {
            for Prepared { path, state, batch, runs, left_out, failure, .. } in ready {
                for run in runs {
                    if let Some((session, gained)) = store_run(tx, run)? {
                        summary.events += gained.new;
                        jobs::session_grew(tx, self.writer.config, &session, &gained, Time::now())?;
                    }
                }
                tx.put_file(&path, &state, &batch.cursor, &batch.unread, batch.restarted)?;
                summary.files += u64::from(batch.last);
                summary.left_out += left_out;
                summary.unread += batch.unread.len() as u64;
                summary.failures.extend(failure);
            }
            hansard_projects::regroup(tx)
        })
    }

    pub(super) fn remove_document(&self, path: &Path) -> Result<()> {
        let path = path.to_string_lossy();
        self.writer.record.write_bulk(|tx| {
            if let Some(session) = tx.session_by_uid(Uid::session(DOCUMENTS.name, &path))? {
                keep_only(tx, &session, &HashSet::new())?;
            }
            Ok(tx.drop_file(&path)?)
        })
    }
}
