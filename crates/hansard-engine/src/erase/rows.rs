//! Deletes events, notes and facts within one transaction, with whatever the curator made of them.

use std::collections::HashSet;

use anyhow::Result;
use hansard_model::{AddressId, Origin, SessionId, Uid};
use hansard_store::{EventRow, Record, StoredNote, Tx};

use super::forgotten::Forgotten;
use super::purge::{mark_expired, request_purge};
use super::retellings::drop_retellings;

/// Why events are deleted, which decides who hears of it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cause {
    /// They were forgotten, and their tombstones tell every space.
    Forgetting,
    /// Another of the owner's devices forgot their session, and sends the tombstones. This one must add none, since a
    /// fork that has yet to arrive may keep the events.
    PulledRule,
    /// They have expired. No space is told, and what was made of them stays.
    Retention,
}

/// The ids of some notes and facts.
#[derive(Default)]
pub(crate) struct NotesAndFacts {
    pub(crate) notes: HashSet<Uid>,
    pub(crate) facts: HashSet<Uid>,
}

impl NotesAndFacts {
    pub(super) fn erase(self, tx: &Tx, forgotten: &mut Forgotten) -> Result<()> {
        for id in self.notes.into_iter().chain(self.facts) {
            erase_item(tx, id, forgotten)?;
        }
        Ok(())
    }
}

/// Deletes the event, note or fact with this id, and leaves a tombstone even if there is none.
pub fn erase_item(tx: &Tx, id: Uid, forgotten: &mut Forgotten) -> Result<()> {
    if let Some(row) = tx.event_row_by_uid(id)? {
        return erase_rows(tx, &[row], forgotten);
    }
    let project_of_note = tx.note(id)?.and_then(|stored| stored.note.project);
    let project_of_fact = tx.fact(id)?.and_then(|fact| fact.project);
    let address = match project_of_note.or(project_of_fact) {
        Some(key) => Some(tx.ensure_address(&key)?.id),
        None => None,
    };
    let was_note = tx.delete_note(id)?;
    let was_fact = tx.delete_fact(id)?;
    forgotten.notes += u64::from(was_note);
    forgotten.facts += u64::from(was_fact);
    tx.add_tombstone(id, address, false)?;
    if was_note || was_fact {
        request_purge(tx)?;
    }
    Ok(())
}

/// Deletes events of one session from it and from its forks.
pub fn erase_rows(tx: &Tx, rows: &[EventRow], forgotten: &mut Forgotten) -> Result<()> {
    let Some(first) = rows.first() else { return Ok(()) };
    let mut holders = HashSet::from([first.session]);
    for row in rows {
        holders.extend(tx.forks_holding(row.seq)?.into_iter().map(|(_, session)| session));
    }
    // A fork may have been shared under another project, and a tombstone without an address goes to every space.
    let address = common_address(tx, &holders)?;
    erase_events(tx, rows, address, Cause::Forgetting, forgotten)?;
    forgotten.sessions += 1;
    for session in holders {
        drop_retellings(tx, session)?;
    }
    Ok(())
}

/// The address of these sessions, if they all have the same.
fn common_address(tx: &Tx, sessions: &HashSet<SessionId>) -> Result<Option<AddressId>> {
    let mut addresses = HashSet::new();
    for id in sessions {
        addresses.insert(tx.session(*id)?.map(|session| session.address.id));
    }
    if addresses.len() != 1 {
        return Ok(None);
    }
    Ok(addresses.into_iter().next().flatten())
}

/// Deletes events, with the tombstones and the further deletions that the cause calls for.
pub(super) fn erase_events(
    tx: &Tx,
    rows: &[EventRow],
    address: Option<AddressId>,
    cause: Cause,
    forgotten: &mut Forgotten,
) -> Result<()> {
    let is_local = cause == Cause::Retention;
    if !is_local {
        resting_on(tx, rows)?.erase(tx, forgotten)?;
    }
    if cause != Cause::PulledRule {
        for row in rows {
            tx.add_tombstone(row.uid, address, is_local)?;
        }
    }
    tx.delete_events(rows)?;
    forgotten.events += rows.len() as u64;
    if is_local { mark_expired(tx) } else { request_purge(tx) }
}

/// The curator's notes that rest on these events alone, and its facts that came from them.
pub(super) fn resting_on(record: &Record, rows: &[EventRow]) -> Result<NotesAndFacts> {
    let mut resting = NotesAndFacts::default();
    let cited: HashSet<Uid> = record.cited_among(rows.iter().map(|row| row.seq))?.into_iter().collect();
    for event in &cited {
        for note in record.citing(*event)? {
            let revisions = record.revisions(note)?;
            if !has_source_besides(record, &revisions, &cited)? && is_by_curator_alone(&revisions) {
                resting.notes.insert(note);
            }
        }
        for fact in record.facts_from(*event)? {
            if fact.origin == Origin::Curator {
                resting.facts.insert(fact.id);
            }
        }
    }
    Ok(resting)
}

/// Whether a note cites an event that is in the record and is not one of `going`.
fn has_source_besides(record: &Record, revisions: &[StoredNote], going: &HashSet<Uid>) -> Result<bool> {
    let mut has_source = false;
    for source in revisions.iter().flat_map(|stored| &stored.note.sources) {
        if !going.contains(source) {
            has_source |= record.event_row_by_uid(*source)?.is_some();
        }
    }
    Ok(has_source)
}

/// Whether nobody but the curator has written or edited the note.
pub(super) fn is_by_curator_alone(revisions: &[StoredNote]) -> bool {
    revisions.iter().all(|stored| stored.note.origin == Origin::Curator)
}
