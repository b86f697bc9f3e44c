//! One call to the model, from its entry in the ledger to what its end means for the job and the provider.

use std::time::Duration;

use anyhow::Result;
use hansard_home::redact::Redactor;
use hansard_model::Time;
use hansard_model::text::one_line;
use hansard_store::{Job, Record, Tx};

use crate::budget::{self, DAY};
use crate::pause::{Pause, back_off};
use crate::provider::{Answer, Failure, Fault, Quirks, REASON_BYTES, TokenUse};
use crate::task::{AnswerHandler, Outcome};

/// The wait between the end of a job's run and its next.
const COOLDOWN: Duration = Duration::from_secs(120);
/// A job that fails this often while the provider works is parked.
const MOST_STRIKES: u32 = 6;

/// Whether a job that has failed is tried again without the user's asking.
#[derive(Clone, Copy, PartialEq)]
enum Retry {
    Later,
    /// The job is parked at once, since every further try would be billed and end the same way.
    Never,
}

/// A call that is in the ledger, with its job and the provider's pause as they were before it.
pub struct Attempt {
    call: i64,
    job: Job,
    pause: Pause,
    /// The most that the call was expected to take.
    ceiling: TokenUse,
}

impl Attempt {
    /// Enters the attempt as a failure, which is what it stays if this process dies.
    pub fn begin(record: &Record, job: Job, pause: Pause, ceiling: TokenUse, now: Time) -> Result<Self> {
        const UNFINISHED: &str = "the call did not finish";
        record.write(|tx| {
            let subject = job.subject;
            let call = tx.begin_call(subject.kind().name(), subject.number(), now, ceiling.input, ceiling.output)?;
            let attempt = Self { call, job, pause, ceiling };
            attempt.pause_provider(tx, UNFINISHED, Duration::ZERO, now)?;
            attempt.back_off_job(tx, UNFINISHED, Retry::Later, now)?;
            Ok(attempt)
        })
    }

    /// What an answer took, which is estimated if the provider does not say.
    pub fn usage_of(&self, answer: &Answer) -> TokenUse {
        let output = budget::tokens_in(answer.text.len()).min(self.ceiling.output);
        answer.usage.unwrap_or(TokenUse { output, ..self.ceiling })
    }

    /// Ends a call that was answered. The provider works, but the job still fails if the answer is unusable.
    pub fn apply(
        &self,
        tx: &Tx,
        answer: &str,
        usage: TokenUse,
        handler: Box<dyn AnswerHandler>,
        now: Time,
    ) -> Result<()> {
        const UNUSABLE: &str = "the answer was not the JSON that was asked for";
        let current = tx.job(self.job.subject)?;
        let mut done = Job {
            attempts: 0,
            strikes: 0,
            parked: false,
            failure: None,
            new_bytes: current.new_bytes.saturating_sub(self.job.new_bytes),
            not_before: now + COOLDOWN,
            ..current
        };
        Pause::lift(tx)?;
        if handler.apply(tx, answer, &mut done, now)? == Outcome::Unusable {
            tx.end_call(self.call, now, usage.input, usage.output, Some(UNUSABLE))?;
            return self.back_off_job(tx, UNUSABLE, Retry::Later, now);
        }
        tx.end_call(self.call, now, usage.input, usage.output, None)?;
        Ok(tx.put_job(&done)?)
    }

    /// Ends a call that was not answered.
    pub fn fail(&self, tx: &Tx, failure: Failure, prompt_bytes: usize, quirks: &mut Quirks, now: Time) -> Result<()> {
        let reason = one_line(&Redactor::default().cleaned(&failure.reason), REASON_BYTES);
        let usage = failure.usage.unwrap_or(self.ceiling.input_only());
        tx.end_call(self.call, now, usage.input, usage.output, Some(&reason))?;
        match failure.fault {
            Fault::PromptTooLong(taken) => {
                if quirks.shorten_prompts(prompt_bytes, taken) {
                    return self.retry_at_once(tx, now);
                }
                let reason = format!(
                    "the model's context window is too small; give it 4,096 tokens or more, \
                     or lower curate.output_tokens, which shares it ({reason})"
                );
                self.pause_provider(tx, &reason, Duration::ZERO, now)?;
                self.back_off_job(tx, &reason, Retry::Never, now)
            }
            Fault::OutOfTokens => {
                self.pause_provider(tx, &reason, Duration::ZERO, now)?;
                self.back_off_job(tx, &reason, Retry::Never, now)
            }
            Fault::Declined => {
                Pause::lift(tx)?;
                self.back_off_job(tx, &reason, Retry::Never, now)
            }
            Fault::Unavailable => {
                let asked_wait = failure.retry_after.unwrap_or_default().min(DAY);
                self.pause_provider(tx, &reason, asked_wait, now)?;
                self.back_off_job(tx, &reason, Retry::Later, now)
            }
        }
    }

    /// Takes back the failure that [`Attempt::begin`] entered against the job and the provider.
    fn retry_at_once(&self, tx: &Tx, now: Time) -> Result<()> {
        let Job { attempts, strikes, .. } = self.job;
        let current = tx.job(self.job.subject)?;
        tx.put_job(&Job { attempts, strikes, not_before: now, parked: false, failure: None, ..current })?;
        Pause::lift(tx)
    }

    fn pause_provider(&self, tx: &Tx, reason: &str, at_least: Duration, now: Time) -> Result<()> {
        let failures = self.pause.failures + 1;
        Pause { until: now + back_off(failures).max(at_least), failures, reason: reason.to_owned() }.save(tx)
    }

    fn back_off_job(&self, tx: &Tx, reason: &str, retry: Retry, now: Time) -> Result<()> {
        let attempts = self.job.attempts + 1;
        let provider_was_working = self.pause.failures == 0;
        let strikes = self.job.strikes + u32::from(provider_was_working);
        Ok(tx.put_job(&Job {
            attempts,
            strikes,
            not_before: now + back_off(attempts),
            parked: retry == Retry::Never || strikes >= MOST_STRIKES,
            failure: Some(reason.to_owned()),
            ..tx.job(self.job.subject)?
        })?)
    }
}
