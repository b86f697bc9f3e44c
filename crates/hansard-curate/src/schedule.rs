//! Decides when a model may be called. Every decision is stored before it is acted on, so a restart changes nothing.

use anyhow::Result;
use hansard_engine::jobs::IDLE;
use hansard_home::redact::Redactor;
use hansard_home::{Due, Store};
use hansard_model::Time;
use hansard_store::{Job, Record};

use crate::attempt::Attempt;
use crate::budget::{self, DAY};
use crate::pause::{LONGEST_BACK_OFF, MINUTE, Pause};
use crate::provider::{Answer, Failure, Question, Quirks};
use crate::tasks;

/// The limit with which the record gives the whole queue.
pub const ALL_JOBS: usize = u32::MAX as usize;
/// Stands for `@` in a prompt, where `@path` would make some agents attach that file.
const INERT_AT: &str = "＠";

/// Puts a question to the model.
pub type Ask<'a> = &'a mut dyn FnMut(&Question, &mut Quirks) -> Result<Answer, Failure>;

/// Takes the job that has been due longest one call further.
pub fn step(store: &Store, clock: &dyn Fn() -> Time, ask: Ask) -> Result<Due> {
    let now = clock();
    follow_clock(store, now)?;
    let Some(job) = store.record.jobs(1)?.pop().filter(|job| !job.parked) else { return Ok(Due::Never) };
    let pause = Pause::of(&store.record)?;
    let start = earliest_start(&job, now).max(pause.until);
    if start > now {
        return Ok(Due::At(start));
    }

    let record = store.writable()?;
    let task = match tasks::prepare(store, &job) {
        Ok(Some(task)) => task,
        Ok(None) => return finish_without_call(&record, &job),
        Err(error) => {
            let reason = store.home.log(&format!("cannot prepare a job: {error:#}"));
            return postpone(&record, &job, reason, now);
        }
    };
    let prompt = Redactor::of(&record)?.cleaned(&task.prompt).replace('@', INERT_AT);
    let ceiling = budget::ceiling(&store.config.curate, &prompt);
    if let Some(until) = budget::spent_until(store, ceiling.total(), now)? {
        return Ok(Due::At(until));
    }

    let attempt = Attempt::begin(&record, job, pause, ceiling, now)?;
    let mut quirks = Quirks::of(&record, &store.config.curate)?;
    let outcome = ask(&Question { prompt: &prompt, schema: &task.schema }, &mut quirks);
    let now = clock();
    record.write(|tx| {
        match outcome {
            Ok(answer) => {
                let usage = attempt.usage_of(&answer);
                attempt.apply(tx, &answer.text.replace(INERT_AT, "@"), usage, task.handler, now)?;
            }
            Err(failure) => attempt.fail(tx, failure, prompt.len(), &mut quirks, now)?,
        }
        quirks.save(tx)
    })?;
    Ok(Due::Now)
}

fn earliest_start(job: &Job, now: Time) -> Time {
    job.due.unwrap_or(now).max(job.not_before)
}

/// Takes a job that has nothing to ask off the queue, unless capture has added to it since it was read.
fn finish_without_call(record: &Record, job: &Job) -> Result<Due> {
    record.write(|tx| {
        let mut current = tx.job(job.subject)?;
        if current.new_bytes == job.new_bytes {
            current.due = None;
        }
        tx.put_job(&current)
    })?;
    Ok(Due::Now)
}

/// Puts off a job that could not be prepared.
fn postpone(record: &Record, job: &Job, reason: String, now: Time) -> Result<Due> {
    record.write(|tx| {
        // Capture may have changed the job since it was read, so the change starts from the stored one.
        let current = tx.job(job.subject)?;
        tx.put_job(&Job { failure: Some(reason), not_before: now + LONGEST_BACK_OFF, ..current })
    })?;
    Ok(Due::Now)
}

/// Ends the waits that are longer than any that is ever set. They arise when the clock is set back.
fn follow_clock(store: &Store, now: Time) -> Result<()> {
    let is_too_far_off = |time: Time| time > now + DAY + IDLE;
    let is_stuck = |job: &Job| !job.parked && is_too_far_off(earliest_start(job, now));
    let has_future_call = store.record.calls(None, 1)?.first().is_some_and(|call| call.started > now + MINUTE);
    let is_pause_stuck = is_too_far_off(Pause::of(&store.record)?.until);
    if !has_future_call && !is_pause_stuck && !store.record.jobs(1)?.iter().any(is_stuck) {
        return Ok(());
    }
    store.writable()?.write(|tx| {
        tx.rewind_calls(now)?;
        for job in tx.jobs(ALL_JOBS)?.into_iter().filter(is_stuck) {
            tx.put_job(&Job { due: Some(now), not_before: now, ..job })?;
        }
        if is_pause_stuck {
            Pause::lift(tx)?;
        }
        Ok(())
    })
}
