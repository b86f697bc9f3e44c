//! Counts what forgetting an item or a span would remove, and changes nothing.

use anyhow::Result;
use hansard_model::{Origin, SessionId, Uid};
use hansard_store::{EventRow, Record, Session};

use super::forgotten::Forgotten;
use super::rows::{NotesAndFacts, is_by_curator_alone, resting_on};
use super::span::Span;

pub(crate) fn preview_item(record: &Record, id: Uid) -> Result<Forgotten> {
    let row = record.event_row_by_uid(id)?;
    let dependants = resting_on(record, row.as_slice())?;
    let events = u64::from(row.is_some());
    let notes = dependants.notes.len() as u64 + u64::from(record.note(id)?.is_some());
    let facts = dependants.facts.len() as u64 + u64::from(record.fact(id)?.is_some());
    Ok(Forgotten { events, sessions: events, notes, facts, ..Forgotten::default() })
}

pub(crate) fn preview_span(record: &Record, span: &Span) -> Result<Forgotten> {
    let NotesAndFacts { mut notes, mut facts } = span.notes_and_facts(record)?;
    // What the curator made of the span's events goes with them, whenever it was written.
    for stored in record.notes_after(0) {
        let note = stored?.note;
        if note.origin != Origin::Curator {
            continue;
        }
        let revisions = record.revisions(note.id)?;
        let sources = revisions.iter().flat_map(|stored| stored.note.sources.iter().copied());
        if is_by_curator_alone(&revisions) && takes_all_of(record, span, sources)? {
            notes.insert(note.id);
        }
    }
    for stored in record.facts_after(0) {
        let (_, fact) = stored?;
        if fact.origin == Origin::Curator && takes_all_of(record, span, fact.source)? {
            facts.insert(fact.id);
        }
    }
    Ok(Forgotten { notes: notes.len() as u64, facts: facts.len() as u64, ..count_events(record, span)? })
}

/// Counts the events that go, their sessions, and the events that a fork keeps.
pub(super) fn count_events(record: &Record, span: &Span) -> Result<Forgotten> {
    let mut found = Forgotten::default();
    // Outside a transaction, each of the many small reads would take and release the file's locks.
    record.snapshot(|| span.each_session(record, |session| count_in_session(record, span, &session, &mut found)))?;
    Ok(found)
}

fn count_in_session(record: &Record, span: &Span, session: &Session, found: &mut Forgotten) -> Result<()> {
    let unshared = record.count_unshared(session.id, &span.times())?;
    let shared = record.shared_rows(session.id, &span.times())?;
    found.events += unshared;
    found.sessions += u64::from(unshared > 0 || !shared.is_empty());
    for row in shared {
        let holders = holders(record, span, &row)?;
        // An event that several sessions hold is counted once, in the first in which the span covers it.
        let first_covered = holders.iter().find(|holder| holder.is_covered);
        if first_covered.is_none_or(|holder| holder.session != session.id) {
            continue;
        }
        if holders.iter().all(|holder| holder.is_covered) {
            found.events += 1;
        } else {
            found.kept_by_forks += 1;
        }
    }
    Ok(())
}

/// Whether the span takes at least one of these events, and leaves none of them.
fn takes_all_of(record: &Record, span: &Span, events: impl IntoIterator<Item = Uid>) -> Result<bool> {
    let mut takes_any = false;
    for event in events {
        let Some(row) = record.event_row_by_uid(event)? else { continue };
        if holders(record, span, &row)?.iter().any(|holder| !holder.is_covered) {
            return Ok(false);
        }
        takes_any = true;
    }
    Ok(takes_any)
}

/// A session that holds an event.
struct Holder {
    session: SessionId,
    /// Whether the span covers the event in this session.
    is_covered: bool,
}

/// The session that held an event first, and then the forks that hold it too.
fn holders(record: &Record, span: &Span, row: &EventRow) -> Result<Vec<Holder>> {
    let forks = record.forks_holding(row.seq)?.into_iter().map(|(_, fork)| fork);
    let mut holders = Vec::new();
    for id in std::iter::once(row.session).chain(forks) {
        let is_covered = record.session(id)?.is_some_and(|session| span.covers(&session, row.time));
        holders.push(Holder { session: id, is_covered });
    }
    Ok(holders)
}
