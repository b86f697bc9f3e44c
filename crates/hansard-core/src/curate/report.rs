//! What the user sees of curation and can do about it: estimates, the queue, and the ledger.

use anyhow::Result;
use hansard_model::Time;
use hansard_store::{Job, JobKind, Session};
use schemars::JsonSchema;
use serde::Serialize;

use super::schedule::{DAY, Pause, over_budget};
use super::session::{self, Material};
use super::{OUTPUT_TOKENS, estimated_tokens};
use crate::home::Lock;
use crate::recall::{Paging, Scope};
use crate::worker::Due;
use crate::{Hansard, Page, Refusal, cursor_numbers, page_size};

/// What the summary so far and the nearest notes typically add to a prompt.
const CONTEXT_TOKENS: u64 = 1200;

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

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct JobView {
    /// As in `session-12`.
    pub id: String,
    /// The session's ref, or the project's name.
    pub about: String,
    /// What it waits for.
    pub why: String,
    /// None if it is parked.
    pub due: Option<Time>,
    pub attempts: u32,
    pub failure: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Jobs {
    /// Why no job can run now.
    pub held: Option<String>,
    pub jobs: Page<JobView>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CallView {
    pub job: String,
    pub started: Time,
    pub ended: Option<Time>,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub failure: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Usage {
    pub provider: Option<String>,
    /// In the last 24 hours.
    pub calls: u64,
    pub tokens: u64,
    pub daily_calls: u64,
    pub daily_tokens: u64,
    pub ledger: Page<CallView>,
}

impl Hansard {
    /// Visits one session, or those in the scope, each with its job and the stretches that have not been curated.
    fn each_uncurated(
        &self,
        session: Option<&str>,
        scope: &Scope,
        mut visit: impl FnMut(Job, Vec<u64>) -> Result<()>,
    ) -> Result<()> {
        let mut one = |session: Session| {
            let job = self.record.job(JobKind::Session, session.id)?;
            let (mut after, mut calls) = (Some(job.done_through), Vec::new());
            while let Some(material) =
                after.map(|after| Material::after(&self.record, &session, after)).transpose()?.flatten()
            {
                calls
                    .push(estimated_tokens(&session::prompt(&self.config.curate, &material, "", &[])) + CONTEXT_TOKENS);
                after = material.has_more.then_some(material.through);
            }
            visit(job, calls)
        };
        match (session, self.session_filter(scope)?) {
            (Some(name), _) => one(self.session_called(name)?),
            (None, filter) => filter.map_or(Ok(()), |filter| self.record.each_session(&filter, one)),
        }
    }

    /// What curating would take. It needs no provider, and calls none.
    pub fn curation_estimate(&self, session: Option<&str>, scope: &Scope) -> Result<Estimate> {
        let mut estimate = Estimate::default();
        self.each_uncurated(session, scope, |_, calls| {
            *(if calls.is_empty() { &mut estimate.skipped } else { &mut estimate.sessions }) += 1;
            estimate.calls += calls.len() as u64;
            estimate.input_tokens += calls.iter().sum::<u64>();
            Ok(())
        })?;
        let (curate, tokens) = (&self.config.curate, estimate.input_tokens + estimate.calls * OUTPUT_TOKENS / 3);
        Ok(Estimate {
            days: estimate.calls.div_ceil(curate.daily_calls.max(1)).max(tokens.div_ceil(curate.daily_tokens.max(1))),
            ..estimate
        })
    }

    /// Queues the sessions, and works through the queue until it is empty or has to wait. The worker does the rest.
    pub fn curate(&self, session: Option<&str>, scope: &Scope) -> Result<Jobs> {
        if self.config.curate.provider.is_none() {
            return Err(Refusal::invalid(format!(
                "no model is called until you name one: set provider under [curate] in {}",
                self.home.config.display()
            )));
        }
        let (record, now) = (self.writable()?, Time::now());
        self.each_uncurated(session, scope, |job, calls| match calls.is_empty() {
            true => Ok(()),
            false => record.write(|tx| {
                Ok(tx.put_job(&Job {
                    due: Some(now),
                    not_before: now,
                    urgent: true,
                    parked: false,
                    strikes: 0,
                    ..tx.job(job.kind, job.subject)?
                })?)
            }),
        })?;
        let _lock = self.home.lock(Lock::Curator)?;
        while super::step(&self.home)? == Due::Now {}
        // The user is waiting, so a project's notes and skills are looked over now and not in an hour.
        for job in
            record.jobs(crate::MAX_LIMIT)?.into_iter().filter(|job| job.kind != JobKind::Session && job.attempts == 0)
        {
            record.write(|tx| tx.put_job(&Job { due: Some(now), not_before: now, ..job }))?;
        }
        crate::capture::Writer::acquire(&self.home, &self.config, &|_| {})?.catch_up()?;
        while super::step(&self.home)? == Due::Now {}
        self.home.nudge();
        self.jobs(&Paging::default())
    }

    pub fn jobs(&self, paging: &Paging) -> Result<Jobs> {
        let (now, pause) = (Time::now(), Pause::of(&self.record)?);
        let (skip, limit) = (
            cursor_numbers(paging.cursor.as_deref())?.map_or(0, |[skip]| skip.clamp(0, 100_000) as usize),
            page_size(paging.limit, 30),
        );
        let running =
            self.record.calls(None, 1)?.pop().filter(|call| call.ended.is_none() && self.home.is_locked(Lock::Curator));
        let held = match over_budget(self, 2 * OUTPUT_TOKENS, now)? {
            _ if self.config.curate.provider.is_none() => Some("no provider is named in config.toml".to_owned()),
            _ if running.is_some() => Some("a call is in flight".to_owned()),
            Some(room) => Some(format!("the daily budget is spent until {}", room.minute())),
            None => (pause.until > now)
                .then(|| format!("the provider is paused until {}: {}", pause.until.minute(), pause.reason)),
        };
        let view = |(_, job): (usize, Job)| {
            let about = match job.kind {
                JobKind::Session => self.record.session(job.subject)?.map(|session| session.reference().to_string()),
                _ => self.record.project(job.subject)?.map(|project| project.name),
            };
            let is_running =
                running.as_ref().is_some_and(|call| call.kind == job.kind.name() && call.subject == job.subject);
            let why = match job.due.unwrap_or(now) {
                _ if is_running => "running",
                _ if job.parked => "parked after failing again and again; `hansard jobs retry` tries once more",
                _ if job.not_before > now && job.attempts > 0 => "backing off after a failure",
                _ if job.not_before > now => "cooling down after its last run",
                due if due > now => "waiting for things to go quiet",
                _ => "due",
            };
            let (id, due) = (
                format!("{}-{}", job.kind.name(), job.subject),
                job.due.filter(|_| !job.parked).map(|due| due.max(job.not_before)),
            );
            Ok(JobView {
                id,
                about: about.unwrap_or_default(),
                why: why.to_owned(),
                due,
                attempts: job.attempts,
                failure: job.failure.filter(|_| !is_running),
            })
        };
        let waiting = self.record.jobs(skip + limit + 1)?.into_iter().enumerate().skip(skip).collect();
        Ok(Jobs { held, jobs: Page::of(waiting, limit, |(at, _)| (at + 1).to_string(), view)? })
    }

    /// Makes one job, or with None all, due now; or with `cancel` takes them off the queue. Returns how many.
    pub fn change_jobs(&self, id: Option<&str>, cancel: bool) -> Result<usize> {
        let now = Time::now();
        let changed = self.writable()?.write(|tx| {
            let mut jobs = tx.jobs(u32::MAX as usize)?;
            jobs.retain(|job| id.is_none_or(|id| id == format!("{}-{}", job.kind.name(), job.subject)));
            for job in &jobs {
                tx.put_job(&Job {
                    due: (!cancel).then_some(now),
                    not_before: now,
                    attempts: 0,
                    strikes: 0,
                    parked: false,
                    failure: None,
                    ..job.clone()
                })?;
            }
            if !cancel {
                Pause::default().save(tx)?;
            }
            anyhow::Ok(jobs.len())
        })?;
        if let Some(id) = id.filter(|_| changed == 0) {
            return Err(Refusal::not_found(format!("no job `{id}` is waiting; `hansard jobs` lists them")));
        }
        self.home.nudge();
        Ok(changed)
    }

    pub fn usage(&self, paging: &Paging) -> Result<Usage> {
        let (spent, curate, limit) =
            (self.record.spent_since(Time::now() - DAY)?, &self.config.curate, page_size(paging.limit, 20));
        let calls = self.record.calls(cursor_numbers(paging.cursor.as_deref())?.map(|[id]| id), limit + 1)?;
        let view = |call: hansard_store::Call| {
            let (job, started, ended) = (format!("{}-{}", call.kind, call.subject), call.started, call.ended);
            Ok(CallView {
                job,
                started,
                ended,
                input_tokens: call.input,
                output_tokens: call.output,
                failure: call.failure,
            })
        };
        Ok(Usage {
            provider: curate.provider.map(|provider| provider.to_string()),
            calls: spent.calls,
            tokens: spent.tokens,
            daily_calls: curate.daily_calls,
            daily_tokens: curate.daily_tokens,
            ledger: Page::of(calls, limit, |last| last.id.to_string(), view)?,
        })
    }
}
