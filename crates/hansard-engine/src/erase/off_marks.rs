//! Turns the marks of sessions that run off the record into rules, and erases what a scan had already read of them.

use anyhow::Result;
use hansard_home::Writer;
use hansard_home::off_record::{self, Mark, Start};
use hansard_model::{Kind, Time};
use hansard_store::{Erasure, EventRow, Session, Tx};

use super::forgotten::Forgotten;
use super::rows::erase_rows;

/// A mark's file is removed only after its rule has been committed, so that one of the two is always there.
pub(super) fn settle_marks(writer: &Writer) -> Result<()> {
    off_record::settle_old_events(&writer.record, Time::now())?;
    for mark in writer.home.off_marks()? {
        let rules = writer.record.erasures()?;
        let is_settled = rules.iter().any(|(_, rule)| rule.session_off_the_record() == Some(mark.session));
        if !is_settled {
            writer.record.write(|tx| settle(tx, &mark))?;
        }
        std::fs::remove_file(&mark.file)?;
    }
    writer.home.keep_spare_marks();
    Ok(())
}

fn settle(tx: &Tx, mark: &Mark) -> Result<()> {
    if let Some(session) = tx.session_by_uid(mark.session)?
        && mark.start == Start::Unknown
    {
        erase_rows(tx, &unvouched_rows(tx, &session)?, &mut Forgotten::default())?;
    }
    // The rule deletes by date, so it starts after all that stays. Capture keeps out the rest, whatever its date.
    let after_end = tx.session_by_uid(mark.session)?.map(|session| Time(session.ended.0 + 1));
    let since = match (after_end, mark.start) {
        (None, Start::Unknown) => Time::MIN,
        _ => after_end.unwrap_or_default().max(Time::now()).min(Time::MAX),
    };
    tx.add_erasure(&Erasure::Span { session: Some(mark.session), project: None, since, until: Time::MAX })?;
    off_record::set_recorded_bytes(tx, mark.session, mark.start.recorded_bytes())
}

/// The session's own events from the first turn on for which no ordinary hook has run.
fn unvouched_rows(tx: &Tx, session: &Session) -> Result<Vec<EventRow>> {
    let mut rows = Vec::new();
    for thread in tx.threads(session.id)? {
        rows.extend(tx.rows_matching(thread.id, |row| row.thread == thread.id)?);
    }
    let vouched = off_record::vouched(tx, session.uid)?;
    if rows.iter().all(|row| row.seq > vouched) {
        return Ok(rows);
    }
    // An answer can be written after its turn's last hook, so what is unvouched starts only with the next prompt.
    let prompts = rows.iter().filter(|row| row.kind == Kind::Prompt && row.seq > vouched);
    let Some(first_prompt) = prompts.map(|row| row.seq).min() else { return Ok(Vec::new()) };
    rows.retain(|row| row.seq >= first_prompt);
    Ok(rows)
}
