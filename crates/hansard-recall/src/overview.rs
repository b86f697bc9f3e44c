//! Sums up the record's activity by day, agent and project. Documents are left out.

use std::collections::BTreeMap;

use anyhow::Result;
use hansard_agents::DOCUMENTS;
use hansard_model::Time;
use hansard_store::{Grouping, Sums};
use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Serialize;

use crate::recaller::Recaller;

const MOST_DAYS: u32 = 366;
const LISTED_PROJECTS: usize = 10;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Overview {
    /// Every day of the period, in order, in the store's time zone.
    pub days: Vec<Day>,
    /// The busiest first, over the sessions that reach into the period.
    pub agents: Vec<Share>,
    pub projects: Vec<Share>,
    /// How many less busy ones are not listed.
    pub other_projects: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Day {
    pub day: String,
    /// By agent.
    pub events: BTreeMap<String, u64>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Share {
    pub name: String,
    pub key: String,
    pub sessions: u64,
    pub events: u64,
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
}

impl From<Sums> for Share {
    fn from(sums: Sums) -> Self {
        let Sums { name, key, sessions, events, tokens: [input_tokens, cached_tokens, output_tokens] } = sums;
        Self { name, key, sessions, events, input_tokens, cached_tokens, output_tokens }
    }
}

impl Recaller<'_> {
    /// The days that end with the latest session, so that a history still shows after a long pause.
    pub fn overview(&self, days: u32) -> Result<Overview> {
        let latest = self.latest_activity()?;
        let zone = TimeZone::system();
        let days = days.clamp(1, MOST_DAYS);
        let date_of = |time: Time| zone.to_datetime(time.timestamp()).date();
        let first = date_of(latest).checked_sub(i64::from(days - 1).days())?;
        let since = Time::from(zone.to_timestamp(first.into())?);

        let mut by_day: BTreeMap<Date, BTreeMap<String, u64>> =
            first.series(1.day()).take(days as usize).map(|day| (day, BTreeMap::new())).collect();
        for (time, agent, count) in self.store.record.activity(since, DOCUMENTS.name)? {
            if let Some(by_agent) = by_day.get_mut(&date_of(time)) {
                *by_agent.entry(agent).or_default() += count;
            }
        }
        let mut projects = self.shares(Grouping::Project, since)?;
        let other_projects = projects.len().saturating_sub(LISTED_PROJECTS);
        projects.truncate(LISTED_PROJECTS);
        Ok(Overview {
            days: by_day.into_iter().map(|(day, events)| Day { day: day.to_string(), events }).collect(),
            agents: self.shares(Grouping::Agent, since)?,
            projects,
            other_projects,
        })
    }

    /// When the latest session ended. It is now if there is none, or if that time lies in the future.
    fn latest_activity(&self) -> Result<Time> {
        let agents = self.store.record.agents()?.into_iter().filter(|(agent, ..)| agent != DOCUMENTS.name);
        let latest = agents.map(|(.., ended)| ended).max();
        let now = Time::now();
        Ok(latest.map_or(now, |ended| ended.min(now)))
    }

    fn shares(&self, by: Grouping, since: Time) -> Result<Vec<Share>> {
        Ok(self.store.record.sums(by, since, DOCUMENTS.name)?.into_iter().map(Share::from).collect())
    }
}
