//! Deleting events, notes and facts, with whatever a model made of them.

use std::collections::HashSet;

use anyhow::Result;
use hansard_model::{Note, Origin, Uid};
use hansard_store::{Erasure, EventRow, Job, JobKind, Record, Session, SessionFilter, StoredNote, Tx};

use super::{Forgotten, mark_expired, mark_unpurged};
use crate::capture::Writer;
use crate::curate;

/// The curator's notes that rest on these events alone, and its facts that came from them.
fn resting_on(record: &Record, events: &HashSet<Uid>) -> Result<(HashSet<Uid>, HashSet<Uid>)> {
    let (mut notes, mut facts) = (HashSet::new(), HashSet::new());
    for event in events {
        for id in record.citing(*event)? {
            let revisions = record.revisions(id)?;
            let mut is_supported = false;
            for source in
                revisions.iter().flat_map(|stored| &stored.note.sources).filter(|source| !events.contains(source))
            {
                is_supported |= record.event_row_by_uid(*source)?.is_some();
            }
            notes.extend(
                (!is_supported && revisions.iter().all(|stored| stored.note.origin == Origin::Curator)).then_some(id),
            );
        }
        facts.extend(
            record.facts_from(*event)?.into_iter().filter(|fact| fact.origin == Origin::Curator).map(|fact| fact.id),
        );
    }
    Ok((notes, facts))
}

pub fn preview_item(record: &Record, id: Uid) -> Result<Forgotten> {
    let (notes, facts) = resting_on(record, &HashSet::from([id]))?;
    let events = u64::from(record.event_row_by_uid(id)?.is_some());
    let (notes, facts) = (
        notes.len() as u64 + u64::from(record.note(id)?.is_some()),
        facts.len() as u64 + u64::from(record.fact(id)?.is_some()),
    );
    Ok(Forgotten { events, sessions: events, notes, facts, ..Forgotten::default() })
}

/// Deletes the event, note or fact with this id, and leaves a tombstone even if there is none.
pub fn erase_item(tx: &Tx, id: Uid, forgotten: &mut Forgotten) -> Result<()> {
    if let Some(row) = tx.event_row_by_uid(id)? {
        return erase_rows(tx, &[row], forgotten);
    }
    let (note, fact) =
        (tx.note(id)?.and_then(|stored| stored.note.project), tx.fact(id)?.and_then(|fact| fact.project));
    let project = note.or(fact).map(|key| tx.ensure_project(&key)).transpose()?.map(|project| project.id);
    let (notes, facts) = (u64::from(tx.delete_note(id)?), u64::from(tx.delete_fact(id)?));
    (forgotten.notes, forgotten.facts) = (forgotten.notes + notes, forgotten.facts + facts);
    tx.bury(id, project, false)?;
    if notes + facts > 0 { mark_unpurged(tx) } else { Ok(()) }
}

/// Deletes events of one session from it and from its forks.
pub fn erase_rows(tx: &Tx, rows: &[EventRow], forgotten: &mut Forgotten) -> Result<()> {
    let Some(first) = rows.first() else { return Ok(()) };
    let mut holders = HashSet::from([first.session]);
    for row in rows {
        holders.extend(tx.forks_holding(row.seq)?.into_iter().map(|(_, session)| session));
    }
    let projects = holders.iter().map(|holder| Ok(tx.session(*holder)?.map(|session| session.project.id)));
    let projects: HashSet<Option<u32>> = projects.collect::<Result<_>>()?;
    // A fork may have been shared under another project, and a tombstone without one goes to every space.
    let project = projects.iter().next().copied().flatten().filter(|_| projects.len() == 1);
    erase_events(tx, rows, project, false, forgotten)?;
    forgotten.sessions += 1;
    holders.into_iter().try_for_each(|session| drop_retellings(tx, session))
}

/// Drops the title and the summary of a session that lost an event on another machine.
pub fn untitle(tx: &Tx, session: u32) -> Result<()> {
    drop_retellings(tx, session).and_then(|()| mark_unpurged(tx))
}

/// With `local`, as for retention, what was made of the events stays.
fn erase_events(
    tx: &Tx,
    rows: &[EventRow],
    project: Option<u32>,
    local: bool,
    forgotten: &mut Forgotten,
) -> Result<()> {
    if !local {
        let (notes, facts) = resting_on(tx, &rows.iter().map(|row| row.uid).collect())?;
        notes.into_iter().chain(facts).try_for_each(|id| erase_item(tx, id, forgotten))?;
    }
    rows.iter().try_for_each(|row| tx.bury(row.uid, project, local))?;
    tx.delete_events(rows)?;
    forgotten.events += rows.len() as u64;
    if local { mark_expired(tx) } else { mark_unpurged(tx) }
}

/// A session's title and summary may retell what was forgotten of it.
fn drop_retellings(tx: &Tx, session: u32) -> Result<()> {
    tx.put_job(&Job { done_through: 0, due: None, ..tx.job(JobKind::Session, session)? })?;
    let Some(session) = tx.session(session)? else { return Ok(()) };
    // The empty title is one that no later read of the transcript replaces.
    tx.reword_session(&Session { title: Some(String::new()), ..session.clone() })?;
    Ok(tx.delete_events(tx.event_row_by_uid(curate::summary_id(session.uid))?.as_slice())?)
}

/// Each of a session's threads with its rows that are `wanted`.
fn rows(record: &Record, session: &Session, wanted: &dyn Fn(&EventRow) -> bool) -> Result<Vec<(u32, Vec<EventRow>)>> {
    let mut found = Vec::new();
    for thread in record.threads(session.id)? {
        let rows = record.rows_that(thread.id, wanted)?;
        found.extend((!rows.is_empty()).then_some((thread.id, rows)));
    }
    Ok(found)
}

/// Takes the `wanted` events out of a session in one transaction. Those that a fork holds stay in the fork.
pub fn erase_from(
    writer: &Writer,
    session: &Session,
    wanted: &dyn Fn(&EventRow) -> bool,
    local: bool,
    forgotten: &mut Forgotten,
) -> Result<()> {
    let threads = rows(&writer.record, session, wanted)?;
    if threads.is_empty() {
        return Ok(());
    }
    writer.wait_for_log()?;
    writer.record.write_bulk(|tx| {
        let mut sole = Vec::new();
        for (thread, rows) in threads {
            // An earlier thread of this session may just have handed an event on to this one.
            let rows = rows.iter().filter_map(|row| tx.event_row(row.seq).transpose()).collect::<Result<_, _>>()?;
            sole.extend(tx.release(session.id, thread, rows)?);
        }
        erase_events(tx, &sole, Some(session.project.id), local, forgotten)?;
        forgotten.sessions += 1;
        if local { Ok(()) } else { drop_retellings(tx, session.id) }
    })
}

/// Visits the sessions that a span can reach.
fn each_session(record: &Record, span: &Erasure, visit: impl FnMut(Session) -> Result<()>) -> Result<()> {
    let Erasure::Span { session, project, since, until } = span else { return Ok(()) };
    let mut filter = SessionFilter { since: Some(*since), until: Some(*until), ..SessionFilter::default() };
    match (session, project.as_deref().map(|key| record.project_by_key(key)).transpose()?) {
        (Some(uid), _) => return record.session_by_uid(*uid)?.into_iter().try_for_each(visit),
        (None, Some(None)) => return Ok(()),
        (None, project) => filter.projects.extend(project.flatten().map(|project| project.id)),
    }
    record.each_session(&filter, visit)
}

/// The notes and facts that were written within a span, which for a single session are none.
fn written_within(record: &Record, span: &Erasure) -> Result<(HashSet<Uid>, HashSet<Uid>)> {
    let (mut notes, mut facts) = (HashSet::new(), HashSet::new());
    if !matches!(span, Erasure::Span { session: None, .. }) {
        return Ok((notes, facts));
    }
    let covers = |note: &Note| span.covers_item(None, note.project.as_deref(), note.time);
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
        facts.extend(span.covers_item(None, fact.project.as_deref(), fact.valid_from).then_some(fact.id));
    }
    Ok((notes, facts))
}

pub fn preview_span(record: &Record, span: &Erasure) -> Result<Forgotten> {
    let (mut found, mut events, mut kept) = (Forgotten::default(), HashSet::new(), HashSet::new());
    each_session(record, span, |session| {
        let threads = rows(record, &session, &|row| span.covers(&session, row.time))?;
        found.sessions += u64::from(!threads.is_empty());
        for row in threads.into_iter().flat_map(|(_, rows)| rows) {
            let mut is_kept = false;
            for holder in record
                .forks_holding(row.seq)?
                .into_iter()
                .map(|(_, fork)| fork)
                .chain([row.session])
                .filter(|holder| *holder != session.id)
            {
                is_kept |= record.session(holder)?.is_some_and(|holder| !span.covers(&holder, row.time));
            }
            if is_kept { &mut kept } else { &mut events }.insert(row.uid);
        }
        Ok(())
    })?;
    let ((notes, facts), (more_notes, more_facts)) = (written_within(record, span)?, resting_on(record, &events)?);
    Ok(Forgotten {
        events: events.len() as u64,
        kept_by_forks: kept.len() as u64,
        notes: notes.union(&more_notes).count() as u64,
        facts: facts.union(&more_facts).count() as u64,
        ..found
    })
}

pub fn erase_span(writer: &Writer, span: &Erasure) -> Result<Forgotten> {
    let mut forgotten =
        Forgotten { kept_by_forks: preview_span(&writer.record, span)?.kept_by_forks, ..Forgotten::default() };
    each_session(&writer.record, span, |session| {
        erase_from(writer, &session, &|row| span.covers(&session, row.time), false, &mut forgotten)
    })?;
    let (notes, facts) = written_within(&writer.record, span)?;
    writer.record.write(|tx| notes.into_iter().chain(facts).try_for_each(|id| erase_item(tx, id, &mut forgotten)))?;
    Ok(forgotten)
}
