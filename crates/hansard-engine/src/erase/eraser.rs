//! Deletes more events than one transaction should hold: those of a span, or those that have expired.

use anyhow::Result;
use hansard_home::Writer;
use hansard_model::{Seq, ThreadId, Uid};
use hansard_store::{EventRow, Session};

use super::forgotten::Forgotten;
use super::preview::count_events;
use super::retellings::drop_retellings;
use super::rows::{Cause, erase_events};
use super::span::Span;

const EVENTS_PER_TRANSACTION: usize = 20_000;

/// Deletes the events that a span covers, and then the notes and facts that were written within it.
pub(crate) fn erase_span(writer: &Writer, span: &Span, cause: Cause) -> Result<Forgotten> {
    let record = &writer.record;
    let kept_by_forks = count_events(record, span)?.kept_by_forks;
    let mut eraser = Eraser::new(writer, cause);
    span.each_session(record, |session| eraser.take(&session, &|row| span.covers(&session, row.time)))?;
    let mut forgotten = Forgotten { kept_by_forks, ..eraser.finish()? };
    let written = span.notes_and_facts(record)?;
    record.write(|tx| written.erase(tx, &mut forgotten))?;
    Ok(forgotten)
}

/// Takes events out of sessions, many to a transaction and never all at once. Those that a fork holds stay in the fork.
pub(super) struct Eraser<'a> {
    writer: &'a Writer<'a>,
    cause: Cause,
    waiting: Vec<Waiting>,
    waiting_events: usize,
    forgotten: Forgotten,
}

/// Events of one thread that the next transaction deletes.
struct Waiting {
    session: Session,
    thread: ThreadId,
    seqs: Vec<Seq>,
}

impl<'a> Eraser<'a> {
    pub(super) fn new(writer: &'a Writer<'a>, cause: Cause) -> Self {
        Self { writer, cause, waiting: Vec::new(), waiting_events: 0, forgotten: Forgotten::default() }
    }

    /// Takes the events for which `must_go` holds out of a session. Some may wait until [`Self::finish`].
    pub(super) fn take(&mut self, session: &Session, must_go: &dyn Fn(&EventRow) -> bool) -> Result<()> {
        let record = &self.writer.record;
        let mut is_touched = false;
        for thread in record.threads(session.id)? {
            let mut seqs = Vec::new();
            for row in record.rows_of(thread.id, 0) {
                let row = row?;
                if must_go(&row) {
                    is_touched = true;
                    seqs.push(row.seq);
                }
                if seqs.len() == EVENTS_PER_TRANSACTION {
                    self.queue(session, thread.id, std::mem::take(&mut seqs))?;
                }
            }
            self.queue(session, thread.id, seqs)?;
        }
        self.forgotten.sessions += u64::from(is_touched);
        Ok(())
    }

    /// Commits what is still waiting, and returns the count of all that went.
    pub(super) fn finish(mut self) -> Result<Forgotten> {
        self.commit()?;
        Ok(self.forgotten)
    }

    fn queue(&mut self, session: &Session, thread: ThreadId, seqs: Vec<Seq>) -> Result<()> {
        if !seqs.is_empty() {
            self.waiting_events += seqs.len();
            self.waiting.push(Waiting { session: session.clone(), thread, seqs });
        }
        if self.waiting_events >= EVENTS_PER_TRANSACTION {
            self.commit()?;
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        if self.waiting.is_empty() {
            return Ok(());
        }
        self.waiting_events = 0;
        self.writer.wait_for_log()?;
        self.writer.record.write_bulk(|tx| {
            for Waiting { session, thread, seqs } in self.waiting.drain(..) {
                // Another thread may just have handed an event on to this one, so the rows are read only now.
                let unshared = tx.release(session.id, thread, tx.event_rows(seqs)?)?;
                erase_events(tx, &unshared, Some(session.address.id), self.cause, &mut self.forgotten)?;
                if self.cause != Cause::Retention {
                    drop_retellings(tx, session.id)?;
                }
                // A teammate may go on with the session, and send a summary that retells what was forgotten here.
                if self.cause == Cause::Forgetting && session.author.is_some() {
                    tx.keep_out(Uid::summary_of(session.uid))?;
                }
            }
            Ok(())
        })
    }
}
