//! Turns the marks of sessions that run off the record into rules, and takes back what a scan had already read of them.

use anyhow::Result;
use hansard_home::Writer;
use hansard_home::off_record::{self, Mark, Start};
use hansard_model::{Kind, Time};
use hansard_store::{Erasure, EventRow, Session, Tx};

use super::Forgotten;
use super::rows::erase_rows;

pub fn settle_marks(writer: &Writer) -> Result<()> {
    off_record::settle_old_events(&writer.record, Time::now())?;
    for mark in writer.home.off_marks()? {
        let is_settled = |rule: &Erasure| rule.session_off_the_record() == Some(mark.session);
        if !writer.record.erasures()?.iter().any(|(_, rule)| is_settled(rule)) {
            writer.record.write(|tx| settle(tx, &mark))?;
        }
        std::fs::remove_file(&mark.file)?;
    }
    writer.home.keep_spare_marks();
    Ok(())
}

fn settle(tx: &Tx, mark: &Mark) -> Result<()> {
    if let Some(session) = tx.session_by_uid(mark.session)?.filter(|_| mark.start == Start::Unknown) {
        erase_rows(tx, &unvouched_rows(tx, &session)?, &mut Forgotten::default())?;
    }
    // The rule deletes by date, so it starts after all that stays. Capture keeps out the rest, whatever its date.
    let ended = tx.session_by_uid(mark.session)?.map(|session| Time(session.ended.0 + 1));
    let since = match (ended, mark.start) {
        (None, Start::Unknown) => Time::MIN,
        _ => ended.unwrap_or_default().max(Time::now()).min(Time::MAX),
    };
    tx.add_erasure(&Erasure::Span { session: Some(mark.session), project: None, since, until: Time::MAX })?;
    off_record::set_recorded_bytes(tx, mark.session, mark.start.recorded_bytes())
}

/// The session's own events from the first turn on for which no ordinary hook has run.
fn unvouched_rows(tx: &Tx, session: &Session) -> Result<Vec<EventRow>> {
    let mut rows = Vec::new();
    for thread in tx.threads(session.id)? {
        rows.extend(tx.rows_that(thread.id, |row| row.thread == thread.id)?);
    }
    let vouched = off_record::vouched(tx, session.uid)?;
    if rows.iter().any(|row| row.seq <= vouched) {
        // An answer can be written after its turn's last hook.
        let prompts = rows.iter().filter(|row| row.kind == Kind::Prompt && row.seq > vouched);
        let first = prompts.map(|row| row.seq).min();
        rows.retain(|row| first.is_some_and(|first| row.seq >= first));
    }
    Ok(rows)
}
