//! A session's title and summary may retell what was forgotten of it, so they go when it loses an event.
//!
//! The title is emptied and not removed. No later read of the transcript replaces an empty title, and it is how such a
//! session is known afterwards.

use anyhow::Result;
use hansard_model::{Event, Kind, SessionId, SessionInfo, Uid};
use hansard_store::{Job, JobSubject, Record, Session, Tx};

use super::purge::request_purge;

/// Drops a session's title and summary, and resets the curator's progress on it.
pub(super) fn drop_retellings(tx: &Tx, session: SessionId) -> Result<()> {
    let job = tx.job(JobSubject::Session(session))?;
    if job.done_through > 0 || job.due.is_some() {
        tx.put_job(&Job { done_through: 0, due: None, ..job })?;
    }
    let Some(session) = tx.session(session)? else { return Ok(()) };
    tx.reword_session(&Session { title: Some(String::new()), ..session.clone() })?;
    let summary = tx.event_row_by_uid(Uid::summary_of(session.uid))?;
    Ok(tx.delete_events(summary.as_slice())?)
}

/// Drops the title and the summary of a session that lost an event on another machine.
pub fn drop_title_and_summary(tx: &Tx, session: SessionId) -> Result<()> {
    drop_retellings(tx, session)?;
    request_purge(tx)
}

/// Whether a session with this title has had its retellings dropped.
pub(crate) fn is_emptied_title(title: Option<&str>) -> bool {
    title == Some("")
}

/// Whether an event from elsewhere is a summary that was written before a part of its session was forgotten here.
pub fn is_stale_summary(record: &Record, sent: &SessionInfo, event: &Event) -> Result<bool> {
    let is_summary = event.kind == Kind::Summary && event.uid == Uid::summary_of(sent.uid());
    if !is_summary || is_emptied_title(sent.title.as_deref()) {
        return Ok(false);
    }
    Ok(record.session_by_uid(sent.uid())?.is_some_and(|own| is_emptied_title(own.title.as_deref())))
}
