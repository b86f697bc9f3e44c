//! Curation that the user asks for, and what it would take.

use std::collections::HashSet;

use anyhow::{Result, anyhow, ensure};
use hansard_home::config::Curate;
use hansard_home::redact::Redactor;
use hansard_home::{Due, Lock, Writer};
use hansard_model::Time;
use hansard_recall::{Recaller, Scope};
use hansard_request::{Paging, Refusal};
use hansard_store::{Job, JobKind, Session};
use schemars::JsonSchema;
use serde::Serialize;

use crate::curator::Curator;
use crate::provider::{self, Question, Quirks};
use crate::report::Jobs;
use crate::session::{self, Material};
use crate::task::{self, USUAL_OUTPUT_TOKENS, estimated_tokens};
use crate::{schedule, schema};

/// What the summary so far and the nearest notes typically add to a prompt.
const CONTEXT_TOKENS: u64 = 1200;
const ALL: usize = u32::MAX as usize;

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
    /// Visits one session, or those in the scope, each with its job and the stretches that have not been curated.
    fn each_uncurated(
        &self,
        session: Option<&str>,
        scope: &Scope,
        mut visit: impl FnMut(Job, Vec<u64>) -> Result<()>,
    ) -> Result<()> {
        let room =
            session::room_for_material(Quirks::of(&self.store.record, &self.store.config.curate)?.prompt_bytes(), 0);
        let mut one = |session: Session| {
            let job = self.store.record.job(JobKind::Session, session.id.0)?;
            let (mut after, mut calls) = (Some(job.done_through), Vec::new());
            while let Some(material) =
                after.map(|after| Material::after(self.store, &session, after, room)).transpose()?.flatten()
            {
                calls.push(
                    estimated_tokens(&session::prompt(&self.store.config.curate, &material, "", &[])) + CONTEXT_TOKENS,
                );
                after = material.has_more.then_some(material.through);
            }
            visit(job, calls)
        };
        match (session, Recaller::of(self.store).session_filter(scope)?) {
            (Some(name), _) => one(self.store.session_called(name)?),
            (None, filter) => filter.map_or(Ok(()), |filter| self.store.record.each_session(&filter, one)),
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
        let (curate, tokens) =
            (&self.store.config.curate, estimate.input_tokens + estimate.calls * USUAL_OUTPUT_TOKENS);
        Ok(Estimate {
            days: estimate.calls.div_ceil(curate.daily_calls.max(1)).max(tokens.div_ceil(curate.daily_tokens.max(1))),
            ..estimate
        })
    }

    /// Queues the sessions, and works through the queue until it is empty or has to wait. The worker does the rest.
    pub fn curate(&self, session: Option<&str>, scope: &Scope) -> Result<Jobs> {
        if self.store.config.curate.provider.is_none() {
            return Err(Refusal::invalid(format!(
                "no model is called until you name one: set provider under [curate] in {}",
                self.store.home.config.display()
            )));
        }
        let (record, now) = (self.store.writable()?, Time::now());
        let mut asked_for = HashSet::new();
        self.each_uncurated(session, scope, |job, calls| match calls.is_empty() {
            true => Ok(()),
            false => record.write(|tx| {
                asked_for.insert((job.kind.name(), job.subject));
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
        let _lock = self.store.home.lock(Lock::Curator)?;
        while task::step(&self.store.home)? == Due::Now {}
        // The user is waiting, so a project's notes and skills are looked over now and not in an hour.
        for job in record.jobs(ALL)?.into_iter().filter(|job| job.kind != JobKind::Session && job.attempts == 0) {
            asked_for.insert((job.kind.name(), job.subject));
            record.write(|tx| tx.put_job(&Job { due: Some(now), not_before: now, ..job }))?;
        }
        hansard_engine::catch_up(&Writer::acquire(&self.store.home, &self.store.config, &|_| {})?)?;
        while task::step(&self.store.home)? == Due::Now {}
        self.store.home.nudge();
        let mut unfinished =
            record.jobs(ALL)?.into_iter().filter(|job| asked_for.contains(&(job.kind.name(), job.subject)));
        Ok(Jobs { failed: unfinished.find_map(|job| job.failure), ..self.jobs(&Paging::default())? })
    }

    /// Makes one small call with settings that are about to be switched on, and fails if it is not answered.
    pub fn try_provider(&self, curate: &Curate) -> Result<()> {
        const PROMPT: &str = r#"This is a test of the connection. Reply with {"state": "ready"}."#;
        let _lock = self.store.home.lock(Lock::Curator)?;
        let most = (estimated_tokens(PROMPT), curate.output_tokens);
        ensure!(
            schedule::over_budget(self.store, most.0 + most.1, Time::now())?.is_none(),
            "the daily budget is spent"
        );
        let record = self.store.writable()?;
        let call = record.write(|tx| tx.begin_call("trial", 0, Time::now(), most.0, most.1))?;
        let question = Question { prompt: PROMPT, schema: &schema::object([("state", schema::text())]) };
        let (usage, failure) =
            match provider::ask(&self.store.home, curate, &question, &mut Quirks::of(&record, curate)?) {
                Ok(answer) => (answer.usage, answer.text.trim().is_empty().then(|| "the answer was empty".to_owned())),
                Err(failure) => (failure.usage, Some(Redactor::default().cleaned(&failure.reason))),
            };
        let (input, output) = usage.unwrap_or((most.0, 0));
        record.write(|tx| tx.end_call(call, Time::now(), input, output, failure.as_deref()))?;
        failure.map_or(Ok(()), |reason| Err(anyhow!(reason)))
    }
}
