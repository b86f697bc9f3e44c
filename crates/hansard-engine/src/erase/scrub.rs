//! Passes all stored text through a redactor: for a string to forget, or after the redaction rules have improved.

use std::collections::HashSet;

use anyhow::Result;
use hansard_agents::DOCUMENTS;
use hansard_home::Writer;
use hansard_home::redact::Redactor;
use hansard_model::{Event, SessionId};
use hansard_projects::regroup;
use hansard_store::{Direction, Record, SessionFilter, StoredEvent, Tx};

use super::forgotten::Forgotten;
use super::purge::{mark_expired, request_purge};

/// Counts what [`scrub`] would change.
pub(crate) fn preview_scrub(record: &Record, redactor: &Redactor) -> Result<Forgotten> {
    Scrubber { record, redactor, writer: None }.scrub_texts()
}

/// Cuts what the redactor finds out of all that is stored, a page per transaction, and counts what changed.
pub(crate) fn scrub(writer: &Writer, redactor: &Redactor) -> Result<Forgotten> {
    let changed = Scrubber { record: &writer.record, redactor, writer: Some(writer) }.scrub_texts()?;
    writer.record.write(|tx| scrub_names_and_cursors(tx, redactor))?;
    Ok(changed)
}

fn scrub_names_and_cursors(tx: &Tx, redactor: &Redactor) -> Result<()> {
    let has_renamed = tx.reword_names(DOCUMENTS.name, |name| redactor.masked(name))?;
    // A cursor that an earlier release wrote has its parser's state in the clear.
    let has_dropped_cursors = tx.drop_cursors(|cursor| cursor.contains(r#""state":"{"#))?;
    if has_renamed {
        regroup(tx)?;
        request_purge(tx)?;
    } else if has_dropped_cursors {
        mark_expired(tx)?;
    }
    Ok(())
}

struct Scrubber<'a> {
    record: &'a Record,
    redactor: &'a Redactor,
    /// None in a preview, which only counts.
    writer: Option<&'a Writer<'a>>,
}

impl Scrubber<'_> {
    fn scrub_texts(&self) -> Result<Forgotten> {
        let mut sessions = HashSet::new();
        let events = self.scrub_events(&mut sessions)?;
        self.scrub_sessions(&mut sessions)?;
        let notes = self.scrub_notes()?;
        let facts = self.scrub_facts()?;
        Ok(Forgotten { events, sessions: sessions.len() as u64, notes, facts, ..Forgotten::default() })
    }

    /// Returns how many events changed, and adds their sessions to `changed_sessions`.
    fn scrub_events(&self, changed_sessions: &mut HashSet<SessionId>) -> Result<u64> {
        let mut count = 0;
        let mut after = 0;
        loop {
            let page = self.record.events_between(after, i64::MAX, Direction::Forward, &[])?;
            let Some(last) = page.last() else { return Ok(count) };
            after = last.row.seq;
            let revised = self.revised_events(&page, changed_sessions);
            count += revised.len() as u64;
            if !revised.is_empty() {
                self.commit(|tx| tx.revise(revised))?;
            }
        }
    }

    /// The events of a page that the redactor changes, as it leaves them.
    fn revised_events(&self, page: &[StoredEvent], changed_sessions: &mut HashSet<SessionId>) -> Vec<Event> {
        let mut revised = Vec::new();
        for run in page.chunk_by(|one, next| one.row.thread == next.row.thread) {
            let mut events: Vec<Event> = run.iter().map(|stored| stored.event.clone()).collect();
            let changed = self.redactor.clean_events(&mut events);
            if changed.contains(&true) {
                changed_sessions.insert(run[0].row.session);
            }
            for (event, has_changed) in events.into_iter().zip(changed) {
                if has_changed {
                    revised.push(event);
                }
            }
        }
        revised
    }

    fn scrub_sessions(&self, changed_sessions: &mut HashSet<SessionId>) -> Result<()> {
        self.record.each_session(&SessionFilter::default(), |mut session| {
            if self.redactor.clean_all(session.texts_mut()) {
                changed_sessions.insert(session.id);
                self.commit(|tx| tx.reword_session(&session))?;
            }
            Ok(())
        })
    }

    /// Returns how many notes changed in any of their revisions.
    fn scrub_notes(&self) -> Result<u64> {
        let mut changed = HashSet::new();
        for stored in self.record.revisions_after(0) {
            let mut stored = stored?;
            if hansard_notes::clean(&mut stored.note, self.redactor) {
                changed.insert(stored.note.id);
                self.commit(|tx| tx.reword_revision(&stored))?;
            }
        }
        Ok(changed.len() as u64)
    }

    /// Returns how many facts changed.
    fn scrub_facts(&self) -> Result<u64> {
        let mut count = 0;
        for stored in self.record.facts_after(0) {
            let (_, mut fact) = stored?;
            if self.redactor.clean_all(fact.texts_mut()) {
                count += 1;
                self.commit(|tx| tx.reword_fact(&fact))?;
            }
        }
        Ok(count)
    }

    /// Makes one change in a transaction of its own, unless this is a preview.
    fn commit(&self, change: impl FnOnce(&Tx) -> hansard_store::Result<()>) -> Result<()> {
        let Some(writer) = self.writer else { return Ok(()) };
        writer.wait_for_log()?;
        self.record.write_bulk(|tx| {
            change(tx)?;
            request_purge(tx)
        })
    }
}
