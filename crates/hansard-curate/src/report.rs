//! The queue and the ledger, as the user sees and changes them.

use anyhow::Result;
use hansard_home::Lock;
use hansard_model::Time;
use hansard_request::{Page, Paging, Refusal};
use hansard_store::{Job, JobKind};
use schemars::JsonSchema;
use serde::Serialize;

use crate::curator::Curator;
use crate::provider::Quirks;
use crate::schedule::{DAY, Pause, over_budget};
use crate::task::{estimated_tokens, prepare};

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
    /// After `curate`, why some of what it was asked for has not been done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed: Option<String>,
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

fn job_id(kind: &str, subject: u32) -> String {
    format!("{kind}-{subject}")
}

impl Curator<'_> {
    pub fn jobs(&self, paging: &Paging) -> Result<Jobs> {
        let (now, pause) = (Time::now(), Pause::of(&self.store.record)?);
        let id = |job: &Job| i64::from(job.subject) << 8 | job.kind as i64;
        let waiting =
            paging.by_rank(30, 0, |count, _| Ok(self.store.record.jobs(count.min(u32::MAX as usize))?), id)?;
        // A job that cannot be prepared says so itself.
        let next = self
            .store
            .record
            .jobs(1)?
            .first()
            .and_then(|job| prepare(self.store, job).ok()?)
            .map(|task| estimated_tokens(&task.prompt));
        let running = self
            .store
            .record
            .calls(None, 1)?
            .pop()
            .filter(|call| call.ended.is_none() && self.store.home.is_locked(Lock::Curator));
        let held = match over_budget(self.store, next.unwrap_or(0) + self.store.config.curate.output_tokens, now)? {
            _ if self.store.config.curate.provider.is_none() => Some("no provider is named in config.toml".to_owned()),
            _ if running.is_some() => Some("a call is in flight".to_owned()),
            Some(room) => Some(format!("the daily budget is spent until {}", room.minute())),
            None => (pause.until > now)
                .then(|| format!("the provider is paused until {}: {}", pause.until.minute(), pause.reason)),
        };
        let view = |job: Job| {
            let about = match job.kind {
                JobKind::Session => self
                    .store
                    .record
                    .session(hansard_model::SessionId(job.subject))?
                    .map(|session| session.reference().to_string()),
                _ => self.store.record.project_at(hansard_model::AddressId(job.subject))?.map(|project| project.name),
            };
            let is_running =
                running.as_ref().is_some_and(|call| call.kind == job.kind.name() && call.subject == job.subject);
            let why = match job.due.unwrap_or(now) {
                _ if is_running => "running",
                _ if job.parked => "parked after failing; `hansard jobs retry` tries once more",
                _ if job.not_before > now && job.attempts > 0 => "backing off after a failure",
                _ if job.not_before > now => "cooling down after its last run",
                due if due > now => "waiting for things to go quiet",
                _ => "due",
            };
            let (id, due) = (
                job_id(job.kind.name(), job.subject),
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
        Ok(Jobs { held, jobs: waiting.try_map(view)?, failed: None })
    }

    /// Makes one job, or with None all, due now; or with `cancel` takes them off the queue. Returns how many.
    pub fn change_jobs(&self, id: Option<&str>, cancel: bool) -> Result<usize> {
        let now = Time::now();
        let changed = self.store.writable()?.write(|tx| {
            let mut jobs = tx.jobs(u32::MAX as usize)?;
            jobs.retain(|job| id.is_none_or(|id| id == job_id(job.kind.name(), job.subject)));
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
                // The user may have given the model a larger window.
                Quirks::forget(tx)?;
            }
            anyhow::Ok(jobs.len())
        })?;
        if let Some(id) = id.filter(|_| changed == 0) {
            return Err(Refusal::not_found(format!("no job `{id}` is waiting; `hansard jobs` lists them")));
        }
        self.store.home.nudge();
        Ok(changed)
    }

    pub fn usage(&self, paging: &Paging) -> Result<Usage> {
        let spent = self.store.record.spent_since(Time::now() - DAY)?;
        let curate = &self.store.config.curate;
        let fetch = |before: Option<[i64; 1]>, count| Ok(self.store.record.calls(before.map(|[id]| id), count)?);
        let view = |call: hansard_store::ModelCall| {
            let (job, started, ended) = (job_id(&call.kind, call.subject), call.started, call.ended);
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
            ledger: paging.by_key(20, fetch, |last| [last.id])?.try_map(view)?,
        })
    }
}
