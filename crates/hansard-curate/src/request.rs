//! Curation that the user asks for, and what it would take.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use hansard_engine::catch_up;
use hansard_home::config::Curate;
use hansard_home::redact::Redactor;
use hansard_home::{Due, Lock, Writer};
use hansard_model::Time;
use hansard_recall::{Recaller, Scope};
use hansard_request::{Paging, Refusal};
use hansard_store::{Job, JobKind, JobSubject, Record, Session};
use schemars::JsonSchema;
use serde::Serialize;

use crate::curator::Curator;
use crate::provider::{self, Question, Quirks};
use crate::report::Jobs;
use crate::schedule::ALL_JOBS;
use crate::{budget, chore, schema, tasks};

/// What an answer usually takes.
const USUAL_OUTPUT_TOKENS: u64 = 500;

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Estimate {
    pub sessions: u64,
    /// Trivial, automated, or curated already.
    pub skipped: u64,
    pub calls: u64,
    pub input_tokens: u64,
    /// At the daily budget.
    pub days: u64,
}

impl Curator<'_> {
    /// What curating would take. It needs no provider, and calls none.
    pub fn curation_estimate(&self, session: Option<&str>, scope: &Scope) -> Result<Estimate> {
        let mut estimate = Estimate::default();
        self.each_session_with_calls(session, scope, |_, calls| {
            if calls.is_empty() {
                estimate.skipped += 1;
            } else {
                estimate.sessions += 1;
            }
            estimate.calls += calls.len() as u64;
            estimate.input_tokens += calls.iter().sum::<u64>();
            Ok(())
        })?;
        let config = &self.store.config.curate;
        let tokens = estimate.input_tokens + estimate.calls * USUAL_OUTPUT_TOKENS;
        let days_by_calls = estimate.calls.div_ceil(config.daily_calls.max(1));
        let days_by_tokens = tokens.div_ceil(config.daily_tokens.max(1));
        estimate.days = days_by_calls.max(days_by_tokens);
        Ok(estimate)
    }

    /// Queues the sessions, and works through the queue until it is empty or has to wait. The worker does the rest.
    pub fn curate(&self, session: Option<&str>, scope: &Scope) -> Result<Jobs> {
        let home = &self.store.home;
        if self.store.config.curate.provider.is_none() {
            return Err(Refusal::invalid(format!(
                "no model is called until you name one: set provider under [curate] in {}",
                home.config.display()
            )));
        }
        let record = self.store.writable()?;
        let now = Time::now();
        let mut asked_for = HashSet::new();
        self.each_session_with_calls(session, scope, |subject, calls| {
            if !calls.is_empty() {
                asked_for.insert(subject);
                queue_urgently(&record, subject, now)?;
            }
            Ok(())
        })?;
        let _lock = home.lock(Lock::Curator)?;
        self.work_through_queue()?;

        // The user is waiting, so a project's notes and skills are looked over now and not in an hour.
        for job in record.jobs(ALL_JOBS)? {
            if job.subject.kind() != JobKind::Session && job.attempts == 0 {
                asked_for.insert(job.subject);
                record.write(|tx| tx.put_job(&Job { due: Some(now), not_before: now, ..job }))?;
            }
        }
        catch_up(&Writer::acquire(home, &self.store.config, &|_| {})?)?;
        self.work_through_queue()?;
        home.request_scan();

        let mut unfinished = record.jobs(ALL_JOBS)?.into_iter().filter(|job| asked_for.contains(&job.subject));
        Ok(Jobs { failed: unfinished.find_map(|job| job.failure), ..self.jobs(&Paging::default())? })
    }

    /// Makes one small call with settings that are about to be switched on, and fails if it is not answered.
    pub fn try_provider(&self, curate: &Curate) -> Result<()> {
        const PROMPT: &str = r#"This is a test of the connection. Reply with {"state": "ready"}."#;
        let _lock = self.store.home.lock(Lock::Curator)?;
        let ceiling = budget::ceiling(curate, PROMPT);
        ensure!(budget::spent_until(self.store, ceiling.total(), Time::now())?.is_none(), "the daily budget is spent");

        let record = self.store.writable()?;
        let call = record.write(|tx| tx.begin_call("trial", 0, Time::now(), ceiling.input, ceiling.output))?;
        let question = Question { prompt: PROMPT, schema: &schema::object([("state", schema::text())]) };
        let mut quirks = Quirks::of(&record, curate)?;
        let (usage, failure) = match provider::ask(&self.store.home, curate, &question, &mut quirks) {
            Ok(answer) if answer.text.trim().is_empty() => (answer.usage, Some("the answer was empty".to_owned())),
            Ok(answer) => (answer.usage, None),
            Err(failure) => (failure.usage, Some(Redactor::default().cleaned(&failure.reason))),
        };
        let usage = usage.unwrap_or(ceiling.input_only());
        record.write(|tx| tx.end_call(call, Time::now(), usage.input, usage.output, failure.as_deref()))?;
        if let Some(reason) = failure {
            bail!(reason);
        }
        Ok(())
    }

    /// Visits the named session, or else those in the scope, with the input tokens of each call that it still needs.
    fn each_session_with_calls(
        &self,
        name: Option<&str>,
        scope: &Scope,
        mut visit: impl FnMut(JobSubject, Vec<u64>) -> Result<()>,
    ) -> Result<()> {
        let room = Quirks::of(&self.store.record, &self.store.config.curate)?.prompt_bytes();
        let mut visit_session = |session: Session| {
            let job = self.store.record.job(JobSubject::Session(session.id))?;
            visit(job.subject, tasks::estimate_calls(self.store, &session, job.done_through, room)?)
        };
        let filter = Recaller::of(self.store).session_filter(scope)?;
        if let Some(name) = name {
            return visit_session(self.store.session_called(name)?);
        }
        let Some(filter) = filter else { return Ok(()) };
        self.store.record.each_session(&filter, visit_session)
    }

    /// Goes on until the queue is empty or has to wait. The caller must hold the curator's lock.
    fn work_through_queue(&self) -> Result<()> {
        while chore::step(&self.store.home)? == Due::Now {}
        Ok(())
    }
}

/// Makes a job due now, even if it is parked.
fn queue_urgently(record: &Record, subject: JobSubject, now: Time) -> Result<()> {
    record.write(|tx| {
        let job = Job { due: Some(now), not_before: now, urgent: true, parked: false, strikes: 0, ..tx.job(subject)? };
        Ok(tx.put_job(&job)?)
    })
}
