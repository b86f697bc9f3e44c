//! Asserted facts: subject, predicate, object, and the window in which it held.

use anyhow::{Context, Result};
use hansard_model::{Fact, Origin, Ref, RefKind, Time, Uid};
use hansard_store::{Record, Tx};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Actor;
use crate::recall::Paging;
use crate::redact::Redactor;
use crate::when::{self, Edge};
use crate::{Hansard, MAX_LIMIT, Page, Refusal, cursor_numbers, page_size};

const MAX_PART_BYTES: usize = 500;
const MAX_NAMES: usize = 32;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct FactRequest {
    /// What it is about, such as "billing service"
    pub subject: String,
    /// The relation, such as uses; alias_of makes the subject another name for the object
    pub predicate: String,
    /// The value, such as Postgres
    pub object: String,
    /// When it began to hold [default: now]
    #[arg(long, value_name = "TIME")]
    pub from: Option<String>,
    /// When it stopped
    #[arg(long, value_name = "TIME")]
    pub until: Option<String>,
    /// The event that it came from
    #[arg(long, value_name = "REF")]
    pub source: Option<String>,
    /// End the facts with the same subject and predicate
    #[arg(long)]
    pub supersede: bool,
    /// For every project, not just this one
    #[arg(long)]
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
    let (mut names, mut known) = (vec![name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()], 0);
    while known < names.len() && names.len() < MAX_NAMES {
        known = names.len();
        for (_, fact) in
            record.facts_with(&names, Fact::ALIAS)?.into_iter().filter(|(_, fact)| fact.valid_until.is_none())
        {
            names.extend(
                [fact.subject, fact.object]
                    .map(|name| name.to_lowercase())
                    .into_iter()
                    .filter(|name| !names.contains(name))
                    .collect::<Vec<_>>(),
            );
        }
    }
    Ok(names)
}

/// Stores a fact, unless the same already holds. The curator supersedes only its own.
pub(crate) fn assert(tx: &Tx, mut fact: Fact, supersede: bool) -> Result<Fact> {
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
    let rivals = tx.facts_with(&subjects, &fact.predicate)?.into_iter().map(|(_, other)| other);
    let mut same = None;
    for other in rivals.filter(|other| {
        subjects.contains(&other.subject.to_lowercase())
            && other.project == fact.project
            && other.holds_at(fact.valid_from)
    }) {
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

impl Hansard {
    pub fn add_fact(&self, request: &FactRequest, actor: Actor) -> Result<FactView> {
        self.check_may_record(actor)?;
        self.home.reach.check_global(request.global)?;
        let FactRequest { subject, predicate, object, .. } = request.clone();
        let valid_from = when::parse_optional(request.from.as_deref(), Edge::Start)?.unwrap_or_else(Time::now);
        let valid_until = when::parse_optional(request.until.as_deref(), Edge::End)?;
        let source = request.source.as_deref().map(|source| self.resolve(source, RefKind::Event)).transpose()?;
        self.writable()?.write(|tx| {
            let project = (!request.global)
                .then(|| self.place("".as_ref()).settle(tx))
                .transpose()?
                .map(|(project, _)| project.key);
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
        let (id, end) =
            (self.resolve(reference, RefKind::Fact)?, when::parse_optional(at, Edge::Start)?.unwrap_or_else(Time::now));
        self.writable()?.write(|tx| {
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
        let as_of = when::parse_optional(as_of, Edge::End)?.map(|time| Time(time.0 - 1));
        let projects = project.map(|name| self.projects_called(name)).transpose()?;
        let (names, limit, mut found) = (names(&self.record, entity)?, page_size(paging.limit, 30), Vec::new());
        let mut after = cursor_numbers(paging.cursor.as_deref())?.map(|[time, seq]| (Time(time), seq));
        while found.len() <= limit {
            let page = self.record.facts_about(&names, after, MAX_LIMIT)?;
            let Some((seq, last)) = page.last() else { break };
            after = Some((last.valid_from, *seq));
            let is_here = |fact: &Fact| {
                fact.project
                    .as_ref()
                    .zip(projects.as_ref())
                    .is_none_or(|(key, wanted)| wanted.iter().any(|project| project.key == *key))
            };
            found.extend(
                page.into_iter().filter(|(_, fact)| is_here(fact) && as_of.is_none_or(|time| fact.holds_at(time))),
            );
        }
        Page::of(found, limit, |(seq, last)| format!("{}_{seq}", last.valid_from.0), |(_, fact)| Ok(fact.into()))
    }
}
