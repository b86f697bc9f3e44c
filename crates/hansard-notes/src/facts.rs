//! Requests about facts. A fact has a subject, a predicate, an object, and the span of time in which it held.

use std::path::Path;

use anyhow::{Context, Result};
use hansard_home::Store;
use hansard_model::{Fact, Ref, RefKind, Time};
use hansard_projects::{Projects, write_and_regroup};
use hansard_request::when::{self, Bound};
use hansard_request::{Actor, Page, Paging};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::assertion::{assert, names_of};
use crate::permission::check_may_record;

const DEFAULT_LIMIT: usize = 30;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct FactRequest {
    /// What it is about, such as "billing service"
    pub subject: String,
    /// The relation, such as uses; alias_of makes the subject another name for the object
    pub predicate: String,
    /// The value, such as Postgres
    pub object: String,
    /// When it began to hold [default: now]
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME"))]
    pub from: Option<String>,
    /// When it stopped
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME"))]
    pub until: Option<String>,
    /// The event that it came from
    #[cfg_attr(feature = "clap", arg(long, value_name = "REF"))]
    pub source: Option<String>,
    /// End the facts with the same subject and predicate
    #[cfg_attr(feature = "clap", arg(long))]
    pub supersede: bool,
    /// For every project, not just this one
    #[cfg_attr(feature = "clap", arg(long))]
    pub global: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct FactView {
    #[serde(rename = "ref")]
    pub reference: Ref,
    #[serde(flatten)]
    pub fact: Fact,
}

impl From<Fact> for FactView {
    fn from(fact: Fact) -> Self {
        Self { reference: fact.reference(), fact }
    }
}

/// Asserts, ends and lists the facts of a store.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub(crate) store: &'a Store,
}

impl<'a> Facts<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self { store }
    }

    pub fn add_fact(&self, request: &FactRequest, actor: Actor) -> Result<FactView> {
        check_may_record(self.store, actor)?;
        self.store.home.reach.check_global(request.global)?;
        let FactRequest { subject, predicate, object, .. } = request.clone();
        let valid_from = when::parse_optional(request.from.as_deref(), Bound::Start)?.unwrap_or_else(Time::now);
        let valid_until = when::parse_optional(request.until.as_deref(), Bound::End)?;
        let source = request.source.as_deref().map(|source| self.store.resolve(source, RefKind::Event)).transpose()?;
        write_and_regroup(self.store, |tx| {
            let project = if request.global {
                None
            } else {
                let (address, _) = Projects::of(self.store).location(Path::new("")).settle(tx)?;
                Some(address.key)
            };
            let fact = Fact {
                subject,
                predicate,
                object,
                valid_from,
                valid_until,
                origin: actor.origin(),
                project,
                source,
                ..Fact::default()
            };
            Ok(assert(tx, fact, request.supersede)?.into())
        })
    }

    /// Ends a fact, now or at the time given. It stays in the timeline.
    pub fn invalidate_fact(&self, reference: &str, at: Option<&str>) -> Result<FactView> {
        let id = self.store.resolve(reference, RefKind::Fact)?;
        let end = when::parse_optional(at, Bound::Start)?.unwrap_or_else(Time::now);
        write_and_regroup(self.store, |tx| {
            let fact = tx.fact(id)?.context("the fact has just been forgotten")?;
            tx.put_fact(&Fact { valid_until: Some(end.max(fact.valid_from)), ..fact })?;
            Ok(tx.fact(id)?.context("the fact is missing")?.into())
        })
    }

    /// The facts about an entity under any of its names, oldest first: those that held at `as_of`, or with None its
    /// whole timeline. `project` narrows them to that project's and the global ones.
    pub fn facts(
        &self,
        entity: &str,
        as_of: Option<&str>,
        project: Option<&str>,
        paging: &Paging,
    ) -> Result<Page<FactView>> {
        // A day's end is the first instant of the next, so the day's own last instant is one before it.
        let as_of = when::parse_optional(as_of, Bound::End)?.map(|time| Time(time.0 - 1));
        let addresses = match project {
            Some(name) => self.addresses_of_projects_called(name)?,
            None => Vec::new(),
        };
        let is_wanted = |fact: &Fact| {
            (project.is_none() || fact.project.as_ref().is_none_or(|key| addresses.contains(key)))
                && as_of.is_none_or(|time| fact.holds_at(time))
        };
        let names = names_of(&self.store.record, entity)?;
        let fetch = |after: Option<[i64; 2]>, count| {
            let all = self.store.record.facts_about(&names, after.map(|[time, seq]| (Time(time), seq)));
            let wanted = all.filter(|found| found.as_ref().map_or(true, |(_, fact)| is_wanted(fact)));
            Ok(wanted.take(count).collect::<Result<_, _>>()?)
        };
        let page = paging.by_key(DEFAULT_LIMIT, fetch, |(seq, last)| [last.valid_from.0, *seq])?;
        page.try_map(|(_, fact)| Ok(fact.into()))
    }

    /// The keys of all the addresses of the projects that a name stands for.
    fn addresses_of_projects_called(&self, name: &str) -> Result<Vec<String>> {
        let mut keys = Vec::new();
        for project in Projects::of(self.store).projects_called(name)? {
            let addresses = self.store.record.addresses_of(&project)?;
            keys.extend(addresses.into_iter().map(|address| address.key));
        }
        Ok(keys)
    }
}
