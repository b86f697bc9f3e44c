//! What a span of time covers in a session, a project or the whole record: first to count it, and then to delete it.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use anyhow::Result;
use hansard_home::Writer;
use hansard_model::{Note, Origin, SessionId, Time, Uid};
use hansard_store::{Erasure, EventRow, Record, Session, SessionFilter, StoredNote};

use super::Forgotten;
use super::rows::{Cause, Eraser, erase_item};

/// Rules for one stretch of time. A project has one for each of its addresses, so that no later merge extends them.
pub struct Span(pub Vec<Erasure>);

impl Span {
    fn times(&self) -> Range<Time> {
        self.0.first().map_or(Time::MIN..Time::MIN, Erasure::times)
    }

    fn covers(&self, session: &Session, time: Time) -> bool {
        self.0.iter().any(|rule| rule.covers(session, time))
    }

    /// For a note or a fact.
    fn covers_item(&self, address: Option<&str>, time: Time) -> bool {
        self.0.iter().any(|rule| rule.covers_item(None, address, time))
    }

    /// The keys of the addresses that it is limited to.
    pub fn addresses(&self) -> Vec<String> {
        let address = |rule: &Erasure| if let Erasure::Span { project, .. } = rule { project.clone() } else { None };
        self.0.iter().filter_map(address).collect()
    }

    pub fn is_whole_project(&self) -> bool {
        matches!(self.0.first(), Some(Erasure::Span { project: Some(_), since: Time::MIN, until: Time::MAX, .. }))
    }
}

/// Visits the sessions that a span can reach, in the order in which they were recorded, so that each transaction changes
/// few pages.
fn each_session(record: &Record, span: &Span, mut visit: impl FnMut(Session) -> Result<()>) -> Result<()> {
    if let [Erasure::Span { session: Some(uid), .. }] = &span.0[..] {
        return record.session_by_uid(*uid)?.into_iter().try_for_each(visit);
    }
    let times = span.times();
    let addresses = span.addresses();
    let mut filter = SessionFilter { since: Some(times.start), until: Some(times.end), ..SessionFilter::default() };
    for key in &addresses {
        filter.projects.extend(record.project_by_key(key)?.map(|project| project.id));
    }
    if filter.projects.is_empty() && !addresses.is_empty() {
        return Ok(());
    }
    let ids: BTreeSet<SessionId> = record.session_ids(&filter)?.into_iter().collect();
    for id in ids {
        let is_reached = |session: &Session| addresses.is_empty() || addresses.contains(&session.address.key);
        record.session(id)?.filter(is_reached).map_or(Ok(()), &mut visit)?;
    }
    Ok(())
}

/// The notes and facts that were written within a span, which for a single session are none.
pub fn written_within(record: &Record, span: &Span) -> Result<(HashSet<Uid>, HashSet<Uid>)> {
    let mut notes = HashSet::new();
    let mut facts = HashSet::new();
    if !matches!(span.0.first(), Some(Erasure::Span { session: None, .. })) {
        return Ok((notes, facts));
    }
    let covers = |note: &Note| span.covers_item(note.project.as_deref(), note.time);
    for stored in record.revisions_after(0) {
        let note = stored?.note;
        // Pinning an old note or finishing its task writes nothing.
        let is_older = |other: &StoredNote| {
            other.note.time < note.time && other.note.project == note.project && other.note.text() == note.text()
        };
        if covers(&note) && !record.revisions(note.id)?.iter().any(is_older) {
            notes.insert(note.id);
        }
    }
    for found in record.facts_after(0) {
        let (_, fact) = found?;
        if span.covers_item(fact.project.as_deref(), fact.valid_from) {
            facts.insert(fact.id);
        }
    }
    Ok((notes, facts))
}

/// The sessions that hold an event, the first one first, each with whether the span covers the event there.
fn holders(record: &Record, span: &Span, row: &EventRow) -> Result<Vec<(SessionId, bool)>> {
    let forks = record.forks_holding(row.seq)?.into_iter().map(|(_, fork)| fork);
    let mut holders = Vec::new();
    for id in [row.session].into_iter().chain(forks) {
        holders.push((id, record.session(id)?.is_some_and(|holder| span.covers(&holder, row.time))));
    }
    Ok(holders)
}

/// Counts a session's events that go, and those that a fork keeps. One that several hold is counted in the first.
fn count_events(record: &Record, span: &Span, session: &Session, found: &mut Forgotten) -> Result<()> {
    let unshared = record.count_unshared(session.id, &span.times())?;
    let shared = record.shared_rows(session.id, &span.times())?;
    found.events += unshared;
    found.sessions += u64::from(unshared > 0 || !shared.is_empty());
    for row in shared {
        let holders = holders(record, span, &row)?;
        if holders.iter().find(|(_, is_covered)| *is_covered).is_none_or(|(id, _)| *id != session.id) {
            continue;
        } else if holders.iter().all(|(_, is_covered)| *is_covered) {
            found.events += 1;
        } else {
            found.kept_by_forks += 1;
        }
    }
    Ok(())
}

fn count_all_events(record: &Record, span: &Span) -> Result<Forgotten> {
    let mut found = Forgotten::default();
    // Outside a transaction, each of the many small reads would take and release the file's locks.
    record.snapshot(|| each_session(record, span, |session| count_events(record, span, &session, &mut found)))?;
    Ok(found)
}

/// Whether the span takes one of these events, and leaves none of them.
fn takes_all_of(record: &Record, span: &Span, events: impl Iterator<Item = Uid>) -> Result<bool> {
    let mut takes_any = false;
    for event in events {
        let Some(row) = record.event_row_by_uid(event)? else { continue };
        if holders(record, span, &row)?.iter().any(|(_, is_covered)| !is_covered) {
            return Ok(false);
        }
        takes_any = true;
    }
    Ok(takes_any)
}

pub fn preview(record: &Record, span: &Span) -> Result<Forgotten> {
    let (mut notes, mut facts) = written_within(record, span)?;
    for stored in record.notes_after(0) {
        let note = stored?.note;
        if note.origin == Origin::Curator {
            let revisions = record.revisions(note.id)?;
            let sources = revisions.iter().flat_map(|stored| stored.note.sources.iter().copied());
            let is_curators = revisions.iter().all(|stored| stored.note.origin == Origin::Curator);
            if is_curators && takes_all_of(record, span, sources)? {
                notes.insert(note.id);
            }
        }
    }
    for stored in record.facts_after(0) {
        let (_, fact) = stored?;
        if fact.origin == Origin::Curator && takes_all_of(record, span, fact.source.into_iter())? {
            facts.insert(fact.id);
        }
    }
    Ok(Forgotten { notes: notes.len() as u64, facts: facts.len() as u64, ..count_all_events(record, span)? })
}

pub fn erase(writer: &Writer, span: &Span, cause: Cause) -> Result<Forgotten> {
    let record = &writer.record;
    let kept_by_forks = count_all_events(record, span)?.kept_by_forks;
    let mut eraser = Eraser::new(writer, cause);
    each_session(record, span, |session| eraser.take(&session, &|row| span.covers(&session, row.time)))?;
    let mut forgotten = Forgotten { kept_by_forks, ..eraser.finish()? };
    let (notes, facts) = written_within(record, span)?;
    record.write(|tx| notes.into_iter().chain(facts).try_for_each(|id| erase_item(tx, id, &mut forgotten)))?;
    Ok(forgotten)
}
