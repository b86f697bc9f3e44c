//! The queue and the ledger, as the user sees and changes them.

use anyhow::Result;
use hansard_home::Lock;
use hansard_model::Time;
use hansard_request::{Page, Paging, Refusal};
use hansard_store::{Job, JobSubject, ModelCall};
use schemars::JsonSchema;
use serde::Serialize;

use crate::budget::{self, DAY};
use crate::curator::Curator;
use crate::pause::Pause;
use crate::provider::Quirks;
use crate::schedule::ALL_JOBS;
use crate::tasks;

const JOBS_PER_PAGE: usize = 30;
const CALLS_PER_PAGE: usize = 20;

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

impl Curator<'_> {
    pub fn jobs(&self, paging: &Paging) -> Result<Jobs> {
        let now = Time::now();
        let record = &self.store.record;
        let pause = Pause::of(record)?;
        let waiting = paging.by_rank(JOBS_PER_PAGE, 0, |count, _| Ok(record.jobs(count.min(ALL_JOBS))?), paging_key)?;
        let next_tokens = self.tokens_of_next_call()?;
        let running = self.running_call()?;
        let spent_until = budget::spent_until(self.store, next_tokens, now)?;

        let held = if self.store.config.curate.provider.is_none() {
            Some("no provider is named in config.toml".to_owned())
        } else if running.is_some() {
            Some("a call is in flight".to_owned())
        } else if let Some(until) = spent_until {
            Some(format!("the daily budget is spent until {}", until.minute()))
        } else if pause.until > now {
            Some(format!("the provider is paused until {}: {}", pause.until.minute(), pause.reason))
        } else {
            None
        };
        let jobs = waiting.try_map(|job| self.job_view(job, running.as_ref(), now))?;
        Ok(Jobs { held, jobs, failed: None })
    }

    /// Makes one job, or with None all, due now. Returns how many.
    pub fn retry_jobs(&self, id: Option<&str>) -> Result<usize> {
        self.reset_jobs(id, Some(Time::now()))
    }

    /// Takes one job, or with None all, off the queue. Returns how many.
    pub fn cancel_jobs(&self, id: Option<&str>) -> Result<usize> {
        self.reset_jobs(id, None)
    }

    fn reset_jobs(&self, id: Option<&str>, due: Option<Time>) -> Result<usize> {
        let now = due.unwrap_or_else(Time::now);
        let changed = self.store.writable()?.write(|tx| {
            let mut jobs = tx.jobs(ALL_JOBS)?;
            jobs.retain(|job| id.is_none_or(|id| id == id_of_job(job)));
            let count = jobs.len();
            for job in jobs {
                tx.put_job(&Job {
                    due,
                    not_before: now,
                    attempts: 0,
                    strikes: 0,
                    parked: false,
                    failure: None,
                    ..job
                })?;
            }
            if due.is_some() {
                Pause::lift(tx)?;
                // The user may have given the model a larger window.
                Quirks::forget(tx)?;
            }
            anyhow::Ok(count)
        })?;
        if changed == 0
            && let Some(id) = id
        {
            return Err(Refusal::not_found(format!("no job `{id}` is waiting; `hansard jobs` lists them")));
        }
        self.store.home.request_scan();
        Ok(changed)
    }

    pub fn usage(&self, paging: &Paging) -> Result<Usage> {
        let spent = self.store.record.spent_since(Time::now() - DAY)?;
        let config = &self.store.config.curate;
        let fetch = |before: Option<[i64; 1]>, count| Ok(self.store.record.calls(before.map(|[id]| id), count)?);
        let calls = paging.by_key(CALLS_PER_PAGE, fetch, |last| [last.id])?;
        Ok(Usage {
            provider: config.provider.map(|provider| provider.to_string()),
            calls: spent.calls,
            tokens: spent.tokens,
            daily_calls: config.daily_calls,
            daily_tokens: config.daily_tokens,
            ledger: calls.try_map(|call| Ok(call_view(call)))?,
        })
    }

    /// How much of the budget the first job in the queue needs.
    fn tokens_of_next_call(&self) -> Result<u64> {
        let next = self.store.record.jobs(1)?.pop();
        // An error is ignored here, since a job that cannot be prepared is listed with that failure.
        let task = next.and_then(|job| tasks::prepare(self.store, &job).ok().flatten());
        let input = task.map_or(0, |task| budget::estimated_tokens(&task.prompt));
        Ok(input + self.store.config.curate.output_tokens)
    }

    /// The call that is in flight. One whose process was killed never ends either, but then no one holds the lock.
    fn running_call(&self) -> Result<Option<ModelCall>> {
        let latest = self.store.record.calls(None, 1)?.pop();
        Ok(latest.filter(|call| call.ended.is_none() && self.store.home.is_locked(Lock::Curator)))
    }

    fn job_view(&self, job: Job, running: Option<&ModelCall>, now: Time) -> Result<JobView> {
        let record = &self.store.record;
        let about = match job.subject {
            JobSubject::Session(session) => record.session(session)?.map(|session| session.reference().to_string()),
            JobSubject::Consolidate(address) | JobSubject::Skill(address) => {
                record.project_at(address)?.map(|project| project.name)
            }
        };
        let id = id_of_job(&job);
        let is_running = running.is_some_and(|call| job_id(&call.kind, call.subject) == id);
        Ok(JobView {
            id,
            about: about.unwrap_or_default(),
            why: if is_running { "running" } else { why_waiting(&job, now) }.to_owned(),
            due: if job.parked { None } else { job.due.map(|due| due.max(job.not_before)) },
            attempts: job.attempts,
            // A call is entered as a failure before it starts, which is not worth showing while it runs.
            failure: if is_running { None } else { job.failure },
        })
    }
}

fn why_waiting(job: &Job, now: Time) -> &'static str {
    if job.parked {
        "parked after failing; `hansard jobs retry` tries once more"
    } else if job.not_before > now && job.attempts > 0 {
        "backing off after a failure"
    } else if job.not_before > now {
        "cooling down after its last run"
    } else if job.due.is_some_and(|due| due > now) {
        "waiting for things to go quiet"
    } else {
        "due"
    }
}

fn call_view(call: ModelCall) -> CallView {
    CallView {
        job: job_id(&call.kind, call.subject),
        started: call.started,
        ended: call.ended,
        input_tokens: call.input,
        output_tokens: call.output,
        failure: call.failure,
    }
}

/// The name by which the user knows a job.
fn job_id(kind: &str, number: u32) -> String {
    format!("{kind}-{number}")
}

fn id_of_job(job: &Job) -> String {
    job_id(job.subject.kind().name(), job.subject.number())
}

/// A number that no two jobs share.
fn paging_key(job: &Job) -> i64 {
    i64::from(job.subject.number()) << 8 | job.subject.kind() as i64
}
