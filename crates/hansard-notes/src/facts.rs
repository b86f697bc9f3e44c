//! Asserted facts: subject, predicate, object, and the window in which it held.

use std::collections::HashSet;

use anyhow::{Context, Result};
use hansard_home::Store;
use hansard_home::redact::Redactor;
use hansard_model::{Fact, Origin, Ref, RefKind, Time, Uid};
use hansard_projects::Projects;
use hansard_request::when::{self, Bound};
use hansard_request::{Actor, Page, Paging, Refusal};
use hansard_store::{Record, Tx};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::note::Notes;

const MAX_PART_BYTES: usize = 500;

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

/// A name and its aliases, in lower case.
fn names(record: &Record, name: &str) -> Result<Vec<String>> {
    let mut names = vec![name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()];
    let mut known: HashSet<String> = names.iter().cloned().collect();
    let mut followed = 0;
    while followed < names.len() {
        let unfollowed = names[followed..].to_vec();
        followed = names.len();
        for found in record.facts_with(&unfollowed, Fact::ALIAS) {
            let (_, fact) = found?;
            for name in [fact.subject.to_lowercase(), fact.object.to_lowercase()] {
                if fact.valid_until.is_none() && known.insert(name.clone()) {
                    names.push(name);
                }
            }
        }
    }
    Ok(names)
}

/// Stores a fact, unless the same already holds. The curator supersedes only its own.
pub fn assert(tx: &Tx, mut fact: Fact, supersede: bool) -> Result<Fact> {
    Redactor::of(tx)?.clean_all(fact.texts_mut());
    fact.texts_mut().for_each(|part| *part = part.split_whitespace().collect::<Vec<_>>().join(" "));
    fact.predicate = fact.predicate.to_lowercase().replace(' ', "_");
    if fact.texts_mut().any(|part| part.is_empty() || part.len() > MAX_PART_BYTES) {
        return Err(Refusal::invalid(format!(
            "a fact needs a subject, a predicate and an object, each of at most {MAX_PART_BYTES} bytes"
        )));
    } else if fact.valid_until.is_some_and(|end| end <= fact.valid_from) {
        return Err(Refusal::invalid("a fact must begin before it ends; give its start with --from"));
    }
    let (subjects, object) = (names(tx, &fact.subject)?, fact.object.to_lowercase());
    let project_of = |fact: &Fact| fact.project.as_deref().map(|key| tx.project_by_key(key)).transpose();
    let project = project_of(&fact)?;
    let mut rivals = Vec::new();
    for found in tx.facts_with(&subjects, &fact.predicate) {
        let (_, other) = found?;
        if subjects.contains(&other.subject.to_lowercase())
            && other.holds_at(fact.valid_from)
            && project_of(&other)? == project
        {
            rivals.push(other);
        }
    }
    let mut same = None;
    for other in rivals {
        if other.object.to_lowercase() == object && other.valid_until == fact.valid_until {
            same = Some(other);
        } else if supersede && (fact.origin != Origin::Curator || other.origin == Origin::Curator) {
            tx.put_fact(&Fact { valid_until: Some(fact.valid_from), ..other })?;
        }
    }
    if let Some(same) = same {
        return Ok(same);
    }
    fact.id = Uid::of(&[
        fact.project.as_deref().unwrap_or_default(),
        &subjects[0],
        &fact.predicate,
        &object,
        &fact.valid_from.to_string(),
    ]);
    // Whoever asserts a forgotten fact again means it, except for the curator.
    while tx.is_forgotten(fact.id)? && fact.origin != Origin::Curator {
        fact.id = Uid::of(&[&fact.id.to_string()]);
    }
    tx.put_fact(&fact)?;
    Ok(fact)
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
}

impl Facts<'_> {
    pub fn add_fact(&self, request: &FactRequest, actor: Actor) -> Result<FactView> {
        Notes::of(self.store).check_may_record(actor)?;
        self.store.home.reach.check_global(request.global)?;
        let FactRequest { subject, predicate, object, .. } = request.clone();
        let valid_from = when::parse_optional(request.from.as_deref(), Bound::Start)?.unwrap_or_else(Time::now);
        let valid_until = when::parse_optional(request.until.as_deref(), Bound::End)?;
        let source = request.source.as_deref().map(|source| self.store.resolve(source, RefKind::Event)).transpose()?;
        hansard_projects::keep(self.store, |tx| {
            let project = (!request.global)
                .then(|| Projects::of(self.store).place("".as_ref()).settle(tx))
                .transpose()?
                .map(|(address, _)| address.key);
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
        let (id, end) = (
            self.store.resolve(reference, RefKind::Fact)?,
            when::parse_optional(at, Bound::Start)?.unwrap_or_else(Time::now),
        );
        hansard_projects::keep(self.store, |tx| {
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
        // A day's end is the first instant of the next.
        let as_of = when::parse_optional(as_of, Bound::End)?.map(|time| Time(time.0 - 1));
        let mut addresses = Vec::new();
        for project in project.map(|name| Projects::of(self.store).projects_called(name)).transpose()?.iter().flatten()
        {
            addresses.extend(self.store.record.addresses_of(project)?.into_iter().map(|address| address.key));
        }
        let is_wanted = |fact: &Fact| {
            (project.is_none() || fact.project.as_ref().is_none_or(|key| addresses.contains(key)))
                && as_of.is_none_or(|time| fact.holds_at(time))
        };
        let names = names(&self.store.record, entity)?;
        let fetch = |after: Option<[i64; 2]>, count| {
            let all = self.store.record.facts_about(&names, after.map(|[time, seq]| (Time(time), seq)));
            let wanted = all.filter(|found| found.as_ref().map_or(true, |(_, fact)| is_wanted(fact)));
            Ok(wanted.take(count).collect::<Result<_, _>>()?)
        };
        paging.by_key(30, fetch, |(seq, last)| [last.valid_from.0, *seq])?.try_map(|(_, fact)| Ok(fact.into()))
    }
}
