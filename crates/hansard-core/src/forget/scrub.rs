//! Passes all stored text through a redactor: for a string to forget, or after the rules have improved.

use std::collections::HashSet;

use anyhow::Result;
use hansard_store::{Direction, Record, SessionFilter, Tx};

use super::{Forgotten, mark_unpurged};
use crate::capture::Writer;
use crate::notes;
use crate::redact::Redactor;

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
        let mut page = record.events_between(after, i64::MAX, Direction::Forward, &[])?;
        let Some(last) = page.last() else { break };
        after = last.row.seq;
        page.retain_mut(|stored| redactor.clean_all(stored.event.texts_mut()));
        found.events += page.len() as u64;
        sessions.extend(page.iter().map(|stored| stored.row.session));
        if !page.is_empty() {
            change(&|tx| tx.revise(page.iter().map(|stored| stored.event.clone()).collect()))?;
        }
    }
    record.each_session(&SessionFilter::default(), |mut session| {
        let texts = [&mut session.cwd, &mut session.root, &mut session.branch, &mut session.model, &mut session.title];
        if redactor.clean_all(texts.into_iter().flatten()) {
            sessions.insert(session.id);
            change(&|tx| tx.reword_session(&session))?;
        }
        anyhow::Ok(())
    })?;
    for stored in record.revisions_after(0) {
        let mut stored = stored?;
        if notes::clean(&mut stored.note, redactor) {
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
    if !sessions.is_empty() {
        change(&|tx| tx.drop_cursors(|state| redactor.clean(&mut state.to_owned())))?;
    }
    Ok(Forgotten { sessions: sessions.len() as u64, notes: changed_notes.len() as u64, ..found })
}
