//! Curation that the user asks for, and what it would take.

use anyhow::Result;
use hansard_model::Time;
use hansard_store::{Job, JobKind, Session};
use schemars::JsonSchema;
use serde::Serialize;

use super::session::{self, Material};
use super::{Jobs, OUTPUT_TOKENS, estimated_tokens};
use crate::home::Lock;
use crate::recall::{Paging, Scope};
use crate::worker::Due;
use crate::{Hansard, Refusal};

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
            while let Some(material) = after.map(|after| Material::after(self, &session, after)).transpose()?.flatten()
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
}
