//! When a model may be called. Every decision is stored before it is acted on, so a restart changes nothing.

use std::time::Duration;

use anyhow::Result;
use hansard_model::text::one_line;
use hansard_model::{Time, Uid};
use hansard_store::{Appended, Job, JobKind, Record, Session, Tx};
use serde::{Deserialize, Serialize};

use super::provider::{Answer, Failure};
use super::{OUTPUT_TOKENS, estimated_tokens, prepare};
use crate::Hansard;
use crate::config::Config;
use crate::redact::Redactor;
use crate::worker::Due;

const MINUTE: Duration = Duration::from_secs(60);
pub const DAY: Duration = Duration::from_secs(24 * 3600);
/// A session that has been quiet this long is due.
const IDLE: Duration = Duration::from_secs(20 * 60);
/// So is one with this much prose that has not been curated.
const ENOUGH_BYTES: u64 = 60_000;
/// Between the end of a session's run and its next.
const COOLDOWN: Duration = Duration::from_secs(120);
/// Events older than this when they are captured are old history, which is curated only on request.
const FRESH: Duration = Duration::from_secs(3600);
/// A job that fails this often while the provider works is parked.
const STRIKES: u32 = 6;
/// Stands for `@` in a prompt, where `@path` would make some agents attach that file.
const INERT_AT: &str = "＠";
const PAUSE: &str = "curate.pause";

/// The provider's own back-off, which holds every job.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pause {
    pub until: Time,
    pub failures: u32,
    pub reason: String,
}

impl Pause {
    pub fn of(record: &Record) -> Result<Self> {
        Ok(record.setting(PAUSE)?.map(|json| serde_json::from_str(&json)).transpose()?.unwrap_or_default())
    }

    pub fn save(&self, tx: &Tx) -> Result<()> {
        Ok(tx.set(PAUSE, &serde_json::to_string(self)?)?)
    }
}

/// 1, 2, 4, 8, 16, then 30 minutes.
fn back_off(failures: u32) -> Duration {
    MINUTE * (1 << failures.saturating_sub(1).min(5)).min(30)
}

pub fn session_grew(tx: &Tx, config: &Config, session: &Session, gained: &Appended, now: Time) -> Result<()> {
    let is_wanted = config.curate.provider.is_some() && (config.curate.summaries || config.curate.notes);
    if !is_wanted || session.agent == hansard_sources::DOCUMENTS.name || gained.new == 0 {
        return Ok(());
    }
    let mut job = tx.job(JobKind::Session, session.id)?;
    if job.due.is_some() || gained.latest().is_some_and(|latest| latest > now - FRESH) {
        job.new_bytes += gained.prose_bytes;
        job.due = Some(if job.urgent || job.new_bytes >= ENOUGH_BYTES {
            job.due.unwrap_or(now).min(now)
        } else {
            now + IDLE
        });
        tx.put_job(&job)?;
    }
    Ok(())
}

pub fn session_ended(record: &Record, config: &Config, session: Uid, now: Time) -> Result<()> {
    let Some(session) = record.session_by_uid(session)?.filter(|_| config.curate.provider.is_some()) else {
        return Ok(());
    };
    record.write(|tx| {
        let job = tx.job(JobKind::Session, session.id)?;
        Ok(tx.put_job(&Job { urgent: true, due: job.due.map(|due| due.min(now)), ..job })?)
    })
}

/// When the budget next has room for a call of this size. None if it has now.
pub fn over_budget(store: &Hansard, tokens: u64, now: Time) -> Result<Option<Time>> {
    let (spent, curate) = (store.record.spent_since(now - DAY)?, &store.config.curate);
    let is_over = spent.calls >= curate.daily_calls || spent.tokens + tokens > curate.daily_tokens;
    Ok(is_over.then(|| spent.earliest.unwrap_or(now) + DAY))
}

/// Takes the job that has been due longest one call further.
pub fn step(
    store: &Hansard,
    clock: &dyn Fn() -> Time,
    ask: &mut dyn FnMut(&str) -> Result<Answer, Failure>,
) -> Result<Due> {
    let Some(job) = store.record.jobs(1)?.pop().filter(|job| !job.parked) else { return Ok(Due::Never) };
    let (now, pause) = (clock(), Pause::of(&store.record)?);
    let start = job.due.unwrap_or(now).max(job.not_before).max(pause.until);
    if start > now {
        return Ok(Due::At(start));
    }
    let record = store.writable()?;
    let task = match prepare(store, &job) {
        Ok(Some(task)) => task,
        other => {
            let failure = other.err().map(|error| store.home.log(&format!("cannot prepare a job: {error:#}")));
            return record.write(|tx| {
                // Capture may have touched the job meanwhile, so each change starts from the stored one.
                let current = tx.job(job.kind, job.subject)?;
                tx.put_job(&match failure {
                    Some(_) => Job { failure, not_before: now + back_off(u32::MAX), ..current },
                    None => Job { due: current.due.filter(|_| current.new_bytes != job.new_bytes), ..current },
                })?;
                Ok(Due::Now)
            });
        }
    };
    let prompt = Redactor::of(&record)?.cleaned(&task.prompt).replace('@', INERT_AT);
    let input = estimated_tokens(&prompt);
    if let Some(room) = over_budget(store, input + OUTPUT_TOKENS, now)? {
        return Ok(Due::At(room));
    }

    // The attempt is entered as a failure, which is what it stays if this process dies.
    let fail = |tx: &Tx, reason: &str, at: Time, blames_provider: bool, wait: Duration| -> Result<()> {
        let failures = if blames_provider { pause.failures + 1 } else { 0 };
        Pause {
            until: if blames_provider { at + back_off(failures).max(wait) } else { at },
            failures,
            reason: reason.to_owned(),
        }
        .save(tx)?;
        let (attempts, strikes) = (job.attempts + 1, job.strikes + u32::from(pause.failures == 0));
        let (not_before, parked, failure) = (at + back_off(attempts), strikes >= STRIKES, Some(reason.to_owned()));
        Ok(tx.put_job(&Job { attempts, strikes, not_before, parked, failure, ..tx.job(job.kind, job.subject)? })?)
    };
    let call = record.write(|tx| {
        fail(tx, "the call did not finish", now, true, Duration::ZERO)?;
        anyhow::Ok(tx.begin_call(&job, now, input, OUTPUT_TOKENS)?)
    })?;
    let answer = ask(&prompt);
    let now = clock();
    record.write(|tx| match answer {
        Err(Failure { reason, retry_after }) => {
            let reason = one_line(&Redactor::default().cleaned(&reason), 300);
            tx.end_call(call, now, input, 0, Some(&reason))?;
            fail(tx, &reason, now, true, retry_after.unwrap_or_default().min(DAY))
        }
        Ok(Answer { text, usage }) => {
            let (input, output) = usage.unwrap_or((input, (text.len() as u64 / 3).min(OUTPUT_TOKENS)));
            let mut current = tx.job(job.kind, job.subject)?;
            let arrived = current.new_bytes.saturating_sub(job.new_bytes);
            current = Job {
                attempts: 0,
                strikes: 0,
                parked: false,
                failure: None,
                new_bytes: arrived,
                not_before: now + COOLDOWN,
                ..current
            };
            if (task.apply)(tx, &text.replace(INERT_AT, "@"), &mut current, now)?.is_none() {
                const UNUSABLE: &str = "the answer was not the JSON that was asked for";
                tx.end_call(call, now, input, output, Some(UNUSABLE))?;
                return fail(tx, UNUSABLE, now, false, Duration::ZERO);
            }
            tx.end_call(call, now, input, output, None)?;
            tx.put_job(&current)?;
            Pause::default().save(tx)
        }
    })?;
    Ok(Due::Now)
}
