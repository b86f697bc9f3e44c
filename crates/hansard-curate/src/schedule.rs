//! When a model may be called. Every decision is stored before it is acted on, so a restart changes nothing.

use std::time::Duration;

use anyhow::Result;
use hansard_engine::jobs::IDLE;
use hansard_home::redact::Redactor;
use hansard_home::{Due, Store};
use hansard_model::Time;
use hansard_model::text::one_line;
use hansard_store::{Job, Record, Tx};
use serde::{Deserialize, Serialize};

use crate::provider::{Answer, Failure, Fault, Question, Quirks, Usage};
use crate::task::{Task, estimated_tokens, prepare};

const MINUTE: Duration = Duration::from_secs(60);
pub const DAY: Duration = Duration::from_secs(24 * 3600);
/// Between the end of a session's run and its next.
const COOLDOWN: Duration = Duration::from_secs(120);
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

/// When the budget next has room for a call of this size. None if it has now.
pub fn over_budget(store: &Store, tokens: u64, now: Time) -> Result<Option<Time>> {
    let (spent, curate) = (store.record.spent_since(now - DAY)?, &store.config.curate);
    let is_over = spent.calls >= curate.daily_calls || spent.tokens + tokens > curate.daily_tokens;
    Ok(is_over.then(|| spent.earliest.unwrap_or(now) + DAY))
}

/// Ends the waits that are longer than any that is ever set, as they are after the clock was set back.
fn follow_clock(store: &Store, now: Time) -> Result<()> {
    let is_beyond_reach = |time: Time| time > now + DAY + IDLE;
    let is_stuck = |job: &Job| !job.parked && is_beyond_reach(job.due.unwrap_or(now).max(job.not_before));
    let has_future_call = store.record.calls(None, 1)?.first().is_some_and(|call| call.started > now + MINUTE);
    let is_paused_for_ages = is_beyond_reach(Pause::of(&store.record)?.until);
    if !has_future_call && !is_paused_for_ages && !store.record.jobs(1)?.iter().any(is_stuck) {
        return Ok(());
    }
    store.writable()?.write(|tx| {
        tx.rewind_calls(now)?;
        for job in tx.jobs(u32::MAX as usize)?.into_iter().filter(is_stuck) {
            tx.put_job(&Job { due: Some(now), not_before: now, ..job })?;
        }
        if is_paused_for_ages { Pause::default().save(tx) } else { Ok(()) }
    })
}

pub type Ask<'a> = &'a mut dyn FnMut(&Question, &mut Quirks) -> Result<Answer, Failure>;

/// Takes the job that has been due longest one call further.
pub fn step(store: &Store, clock: &dyn Fn() -> Time, ask: Ask) -> Result<Due> {
    let now = clock();
    follow_clock(store, now)?;
    let Some(job) = store.record.jobs(1)?.pop().filter(|job| !job.parked) else { return Ok(Due::Never) };
    let pause = Pause::of(&store.record)?;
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
    let most = (estimated_tokens(&prompt), store.config.curate.output_tokens);
    if let Some(room) = over_budget(store, most.0 + most.1, now)? {
        return Ok(Due::At(room));
    }
    let attempt = Attempt::begin(&record, job, pause, most, now)?;
    let mut quirks = Quirks::of(&record, &store.config.curate)?;
    let outcome = ask(&Question { prompt: &prompt, schema: &task.schema }, &mut quirks);
    let now = clock();
    record.write(|tx| {
        match outcome {
            Ok(answer) => attempt.apply(tx, answer, task, now)?,
            Err(failure) => attempt.fail(tx, failure, prompt.len(), &mut quirks, now)?,
        }
        quirks.save(tx)
    })?;
    Ok(Due::Now)
}

/// A call that is in the ledger, with its job and the provider's pause as they were before it.
struct Attempt {
    call: i64,
    job: Job,
    pause: Pause,
    /// The most that it was reckoned to take.
    most: Usage,
}

impl Attempt {
    /// The attempt is entered as a failure, which is what it stays if this process dies.
    fn begin(record: &Record, job: Job, pause: Pause, most: Usage, now: Time) -> Result<Self> {
        const UNFINISHED: &str = "the call did not finish";
        record.write(|tx| {
            let call = tx.begin_call(job.kind.name(), job.subject, now, most.0, most.1)?;
            let attempt = Self { call, job, pause, most };
            attempt.pause_provider(tx, UNFINISHED, Duration::ZERO, now)?;
            attempt.back_off_job(tx, UNFINISHED, false, now)?;
            Ok(attempt)
        })
    }

    fn pause_provider(&self, tx: &Tx, reason: &str, at_least: Duration, now: Time) -> Result<()> {
        let failures = self.pause.failures + 1;
        Pause { until: now + back_off(failures).max(at_least), failures, reason: reason.to_owned() }.save(tx)
    }

    /// A job that `is_hopeless` is parked at once, since every further try would be billed and end the same way.
    fn back_off_job(&self, tx: &Tx, reason: &str, is_hopeless: bool, now: Time) -> Result<()> {
        let attempts = self.job.attempts + 1;
        let strikes = self.job.strikes + u32::from(self.pause.failures == 0);
        Ok(tx.put_job(&Job {
            attempts,
            strikes,
            not_before: now + back_off(attempts),
            parked: is_hopeless || strikes >= STRIKES,
            failure: Some(reason.to_owned()),
            ..tx.job(self.job.kind, self.job.subject)?
        })?)
    }

    fn fail(&self, tx: &Tx, failure: Failure, prompt_bytes: usize, quirks: &mut Quirks, now: Time) -> Result<()> {
        let reason = one_line(&Redactor::default().cleaned(&failure.reason), 300);
        let (input, output) = failure.usage.unwrap_or((self.most.0, 0));
        tx.end_call(self.call, now, input, output, Some(&reason))?;
        match failure.fault {
            Fault::PromptTooLong(taken) if quirks.shorten_prompts(prompt_bytes, taken) => {
                let Job { attempts, strikes, .. } = self.job;
                let current = tx.job(self.job.kind, self.job.subject)?;
                tx.put_job(&Job { attempts, strikes, not_before: now, parked: false, failure: None, ..current })?;
                Pause::default().save(tx)
            }
            Fault::PromptTooLong(_) => {
                let reason = format!(
                    "the model's context window is too small; give it 4,096 tokens or more, or lower curate.output_tokens, which shares it ({reason})"
                );
                self.pause_provider(tx, &reason, Duration::ZERO, now)?;
                self.back_off_job(tx, &reason, true, now)
            }
            Fault::OutOfTokens => {
                self.pause_provider(tx, &reason, Duration::ZERO, now)?;
                self.back_off_job(tx, &reason, true, now)
            }
            Fault::Declined => {
                Pause::default().save(tx)?;
                self.back_off_job(tx, &reason, true, now)
            }
            Fault::Unavailable => {
                self.pause_provider(tx, &reason, failure.retry_after.unwrap_or_default().min(DAY), now)?;
                self.back_off_job(tx, &reason, false, now)
            }
        }
    }

    fn apply(&self, tx: &Tx, Answer { text, usage }: Answer, task: Task, now: Time) -> Result<()> {
        const UNUSABLE: &str = "the answer was not the JSON that was asked for";
        let (input, output) = usage.unwrap_or((self.most.0, (text.len() as u64 / 3).min(self.most.1)));
        let current = tx.job(self.job.kind, self.job.subject)?;
        let mut done = Job {
            attempts: 0,
            strikes: 0,
            parked: false,
            failure: None,
            new_bytes: current.new_bytes.saturating_sub(self.job.new_bytes),
            not_before: now + COOLDOWN,
            ..current
        };
        Pause::default().save(tx)?;
        if (task.apply)(tx, &text.replace(INERT_AT, "@"), &mut done, now)?.is_none() {
            tx.end_call(self.call, now, input, output, Some(UNUSABLE))?;
            return self.back_off_job(tx, UNUSABLE, false, now);
        }
        tx.end_call(self.call, now, input, output, None)?;
        Ok(tx.put_job(&done)?)
    }
}
