//! Queues a session for the curator as it grows and when it ends. The queue is in the record, so a job commits with the
//! events that it is for; what is done about it is the curator's business.

use std::time::Duration;

use anyhow::Result;
use hansard_agents::DOCUMENTS;
use hansard_home::config::Config;
use hansard_model::{Time, Uid};
use hansard_store::{Appended, Job, JobSubject, Record, Session, Tx};

/// A session that has been quiet this long is due.
pub const IDLE: Duration = Duration::from_secs(20 * 60);
/// A session with this much prose that has not been curated is due at once.
const ENOUGH_BYTES: u64 = 60_000;
/// Events older than this when they are captured are old history, which is curated only on request.
const FRESH: Duration = Duration::from_secs(3600);

/// Queues a session that has gained events, or moves the time at which it is due.
pub fn session_grew(tx: &Tx, config: &Config, session: &Session, gained: &Appended, now: Time) -> Result<()> {
    let is_wanted = config.curate.provider.is_some() && (config.curate.summaries || config.curate.notes);
    if !is_wanted || session.agent == DOCUMENTS.name || gained.new == 0 {
        return Ok(());
    }
    let mut job = tx.job(JobSubject::Session(session.id))?;
    let is_fresh = || gained.latest().is_some_and(|latest| latest > now - FRESH);
    if job.due.is_none() && !is_fresh() {
        return Ok(());
    }
    job.new_bytes += gained.prose_bytes;
    let is_due_now = job.urgent || job.new_bytes >= ENOUGH_BYTES;
    let due = if is_due_now { job.due.unwrap_or(now).min(now) } else { now + IDLE };
    job.due = Some(due);
    Ok(tx.put_job(&job)?)
}

/// Makes a session's job urgent, so that it no longer waits for the session to be quiet.
pub fn session_ended(record: &Record, config: &Config, session: Uid, now: Time) -> Result<()> {
    let Some(session) = record.session_by_uid(session)? else { return Ok(()) };
    if config.curate.provider.is_none() {
        return Ok(());
    }
    record.write(|tx| {
        let job = tx.job(JobSubject::Session(session.id))?;
        Ok(tx.put_job(&Job { urgent: true, due: job.due.map(|due| due.min(now)), ..job })?)
    })
}
