//! Activity by day, agent and project.

use std::collections::BTreeMap;

use anyhow::Result;
use hansard_agents::DOCUMENTS;
use hansard_model::Time;
use hansard_store::{Grouping, Sums};
use jiff::ToSpan;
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
    fn from(Sums { name, key, sessions, events, tokens: [input_tokens, cached_tokens, output_tokens] }: Sums) -> Self {
        Self { name, key, sessions, events, input_tokens, cached_tokens, output_tokens }
    }
}

impl Recaller<'_> {
    pub fn agent_names(&self) -> Result<Vec<String>> {
        Ok(self.store.record.agents()?.into_iter().map(|(agent, ..)| agent).collect())
    }

    /// The days that end with the latest session, so that a history that has rested still shows.
    pub fn overview(&self, days: u32) -> Result<Overview> {
        let agents = self.store.record.agents()?.into_iter().filter(|(agent, ..)| agent != DOCUMENTS.name);
        let latest = agents.map(|(.., ended)| ended).max().map_or_else(Time::now, |ended| ended.min(Time::now()));
        let (zone, days) = (TimeZone::system(), days.clamp(1, MOST_DAYS));
        let first = zone.to_datetime(latest.timestamp()).date().checked_sub(i64::from(days - 1).days())?;
        let since = Time::from(zone.to_timestamp(first.into())?);
        let mut by_day: BTreeMap<_, BTreeMap<String, u64>> =
            first.series(1.day()).take(days as usize).map(|day| (day, BTreeMap::new())).collect();
        for (time, agent, count) in self.store.record.activity(since, DOCUMENTS.name)? {
            if let Some(day) = by_day.get_mut(&zone.to_datetime(time.timestamp()).date()) {
                *day.entry(agent).or_default() += count;
            }
        }
        let shares = |by| -> Result<Vec<Share>> {
            Ok(self.store.record.sums(by, since, DOCUMENTS.name)?.into_iter().map(Share::from).collect())
        };
        let mut projects = shares(Grouping::Project)?;
        let other_projects = projects.len().saturating_sub(LISTED_PROJECTS);
        projects.truncate(LISTED_PROJECTS);
        Ok(Overview {
            days: by_day.into_iter().map(|(day, events)| Day { day: day.to_string(), events }).collect(),
            agents: shares(Grouping::Agent)?,
            projects,
            other_projects,
        })
    }
}
