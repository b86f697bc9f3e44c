//! Deleting events, notes and facts, with whatever a model made of them.

use std::collections::HashSet;

use anyhow::Result;
use hansard_home::Writer;
use hansard_model::{AddressId, Event, Kind, Origin, Seq, SessionId, SessionInfo, ThreadId, Uid};
use hansard_store::{EventRow, Job, JobKind, Record, Session, Tx};

use super::Forgotten;
use super::purge::{mark_expired, mark_unpurged};

const EVENTS_PER_TRANSACTION: usize = 20_000;

/// Why events are deleted, which decides who hears of it.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// They were forgotten, and their tombstones tell every space.
    Forgetting,
    /// Another of the owner's devices forgot their session, and sends the tombstones. This one must add none, since a
    /// fork that has yet to arrive may keep the events.
    PulledRule,
    /// No space is told, and what was made of them stays.
    Retention,
}

/// The curator's notes that rest on these events alone, and its facts that came from them.
fn resting_on(record: &Record, rows: &[EventRow]) -> Result<(HashSet<Uid>, HashSet<Uid>)> {
    let (mut notes, mut facts) = (HashSet::new(), HashSet::new());
    let events: HashSet<Uid> = record.cited_among(rows.iter().map(|row| row.seq))?.into_iter().collect();
    for event in &events {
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
    let row = record.event_row_by_uid(id)?;
    let (notes, facts) = resting_on(record, row.as_slice())?;
    let events = u64::from(row.is_some());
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
    let project = note.or(fact).map(|key| tx.ensure_address(&key)).transpose()?.map(|address| address.id);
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
    let projects = holders.iter().map(|holder| Ok(tx.session(*holder)?.map(|session| session.address.id)));
    let projects: HashSet<Option<AddressId>> = projects.collect::<Result<_>>()?;
    // A fork may have been shared under another project, and a tombstone without one goes to every space.
    let project = projects.iter().next().copied().flatten().filter(|_| projects.len() == 1);
    erase_events(tx, rows, project, Cause::Forgetting, forgotten)?;
    forgotten.sessions += 1;
    holders.into_iter().try_for_each(|session| drop_retellings(tx, session))
}

/// Drops the title and the summary of a session that lost an event on another machine.
pub fn untitle(tx: &Tx, session: SessionId) -> Result<()> {
    drop_retellings(tx, session).and_then(|()| mark_unpurged(tx))
}

/// Whether a copy from elsewhere is a summary from before a part of its session was forgotten, which it may retell.
/// Forgetting empties the title.
pub fn is_stale_summary(record: &Record, sent: &SessionInfo, event: &Event) -> Result<bool> {
    Ok(event.kind == Kind::Summary
        && event.uid == Uid::summary_of(sent.uid())
        && sent.title.as_deref() != Some("")
        && record.session_by_uid(sent.uid())?.is_some_and(|own| own.title.as_deref() == Some("")))
}

fn erase_events(
    tx: &Tx,
    rows: &[EventRow],
    project: Option<AddressId>,
    cause: Cause,
    forgotten: &mut Forgotten,
) -> Result<()> {
    let local = cause == Cause::Retention;
    if !local {
        let (notes, facts) = resting_on(tx, rows)?;
        notes.into_iter().chain(facts).try_for_each(|id| erase_item(tx, id, forgotten))?;
    }
    if cause != Cause::PulledRule {
        rows.iter().try_for_each(|row| tx.bury(row.uid, project, local))?;
    }
    tx.delete_events(rows)?;
    forgotten.events += rows.len() as u64;
    if local { mark_expired(tx) } else { mark_unpurged(tx) }
}

/// A session's title and summary may retell what was forgotten of it.
fn drop_retellings(tx: &Tx, session: SessionId) -> Result<()> {
    let job = tx.job(JobKind::Session, session.0)?;
    if job.done_through > 0 || job.due.is_some() {
        tx.put_job(&Job { done_through: 0, due: None, ..job })?;
    }
    let Some(session) = tx.session(session)? else { return Ok(()) };
    // The empty title is one that no later read of the transcript replaces.
    tx.reword_session(&Session { title: Some(String::new()), ..session.clone() })?;
    Ok(tx.delete_events(tx.event_row_by_uid(Uid::summary_of(session.uid))?.as_slice())?)
}

/// Takes events out of sessions, many to a transaction and never all at once. Those that a fork holds stay in the fork.
pub struct Eraser<'a> {
    writer: &'a Writer<'a>,
    cause: Cause,
    waiting: Vec<(Session, ThreadId, Vec<Seq>)>,
    waiting_events: usize,
    forgotten: Forgotten,
}

impl<'a> Eraser<'a> {
    pub fn new(writer: &'a Writer<'a>, cause: Cause) -> Self {
        Self { writer, cause, waiting: Vec::new(), waiting_events: 0, forgotten: Forgotten::default() }
    }

    pub fn take(&mut self, session: &Session, wanted: &dyn Fn(&EventRow) -> bool) -> Result<()> {
        let record = &self.writer.record;
        let mut is_touched = false;
        for thread in record.threads(session.id)? {
            let mut seqs = Vec::new();
            for row in record.rows_of(thread.id, 0) {
                let row = row?;
                if wanted(&row) {
                    is_touched = true;
                    seqs.push(row.seq);
                }
                if seqs.len() == EVENTS_PER_TRANSACTION {
                    self.add(session, thread.id, std::mem::take(&mut seqs))?;
                }
            }
            self.add(session, thread.id, seqs)?;
        }
        self.forgotten.sessions += u64::from(is_touched);
        Ok(())
    }

    fn add(&mut self, session: &Session, thread: ThreadId, seqs: Vec<Seq>) -> Result<()> {
        if !seqs.is_empty() {
            self.waiting_events += seqs.len();
            self.waiting.push((session.clone(), thread, seqs));
        }
        if self.waiting_events >= EVENTS_PER_TRANSACTION { self.commit() } else { Ok(()) }
    }

    fn commit(&mut self) -> Result<()> {
        if self.waiting.is_empty() {
            return Ok(());
        }
        self.waiting_events = 0;
        self.writer.wait_for_log()?;
        self.writer.record.write_bulk(|tx| {
            for (session, thread, seqs) in self.waiting.drain(..) {
                // Another thread may just have handed an event on to this one, so the rows are read only now.
                let sole = tx.release(session.id, thread, tx.event_rows(seqs)?)?;
                erase_events(tx, &sole, Some(session.address.id), self.cause, &mut self.forgotten)?;
                if self.cause != Cause::Retention {
                    drop_retellings(tx, session.id)?;
                }
            }
            Ok(())
        })
    }

    pub fn finish(mut self) -> Result<Forgotten> {
        self.commit()?;
        Ok(self.forgotten)
    }
}
