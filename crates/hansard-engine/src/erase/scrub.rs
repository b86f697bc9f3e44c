//! Passes all stored text through a redactor: for a string to forget, or after the rules have improved.

use std::collections::HashSet;

use anyhow::Result;
use hansard_agents::DOCUMENTS;
use hansard_home::Writer;
use hansard_home::redact::Redactor;
use hansard_model::Event;
use hansard_store::{Direction, Record, SessionFilter, Tx};

use super::Forgotten;
use super::purge::{mark_expired, mark_unpurged};

/// Counts what changes, and with a writer also changes it, a page per transaction.
pub fn scrub(record: &Record, redactor: &Redactor, writer: Option<&Writer>) -> Result<Forgotten> {
    let change = |work: &dyn Fn(&Tx) -> hansard_store::Result<()>| -> Result<()> {
        let Some(writer) = writer else { return Ok(()) };
        writer.wait_for_log()?;
        record.write_bulk(|tx| work(tx).map_err(anyhow::Error::from).and_then(|()| mark_unpurged(tx)))
    };
    let (mut found, mut sessions, mut changed_notes) = (Forgotten::default(), HashSet::new(), HashSet::new());
    let mut after = 0;
    loop {
        let page = record.events_between(after, i64::MAX, Direction::Forward, &[])?;
        let Some(last) = page.last() else { break };
        after = last.row.seq;
        let mut revised = Vec::new();
        for run in page.chunk_by(|one, next| one.row.thread == next.row.thread) {
            let mut events: Vec<Event> = run.iter().map(|stored| stored.event.clone()).collect();
            let changed = redactor.clean_events(&mut events);
            if changed.contains(&true) {
                sessions.insert(run[0].row.session);
            }
            revised.extend(events.into_iter().zip(changed).filter(|(_, changed)| *changed).map(|(event, _)| event));
        }
        found.events += revised.len() as u64;
        if !revised.is_empty() {
            change(&|tx| tx.revise(revised.clone()))?;
        }
    }
    record.each_session(&SessionFilter::default(), |mut session| {
        if redactor.clean_all(session.texts_mut()) {
            sessions.insert(session.id);
            change(&|tx| tx.reword_session(&session))?;
        }
        anyhow::Ok(())
    })?;
    for stored in record.revisions_after(0) {
        let mut stored = stored?;
        if hansard_notes::clean(&mut stored.note, redactor) {
            changed_notes.insert(stored.note.id);
            change(&|tx| tx.reword_revision(&stored))?;
        }
    }
    for stored in record.facts_after(0) {
        let (_, mut fact) = stored?;
        if redactor.clean_all(fact.texts_mut()) {
            found.facts += 1;
            change(&|tx| tx.reword_fact(&fact))?;
        }
    }
    if writer.is_some() {
        record.write(|tx| {
            let is_renamed = tx.reword_names(DOCUMENTS.name, |name| redactor.masked(name))?;
            // A cursor that an earlier release wrote has its parser's state in the clear.
            let is_dropped = tx.drop_cursors(|cursor| cursor.contains(r#""state":"{"#))?;
            if is_renamed {
                hansard_projects::regroup(tx)?;
                mark_unpurged(tx)
            } else if is_dropped {
                mark_expired(tx)
            } else {
                Ok(())
            }
        })?;
    }
    Ok(Forgotten { sessions: sessions.len() as u64, notes: changed_notes.len() as u64, ..found })
}
