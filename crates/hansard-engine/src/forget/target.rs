//! From what a user asks to forget to the item or the rules that they mean. What could mean two things is refused.

use std::collections::HashSet;

use anyhow::Result;
use hansard_home::Store;
use hansard_home::redact::Redactor;
use hansard_model::{Ref, RefKind, Time, Uid};
use hansard_projects::Projects;
use hansard_redact::REDACTED;
use hansard_request::when::{self, Bound};
use hansard_request::{Actor, Refusal};
use hansard_store::{Erasure, Record};

use super::request::ForgetRequest;
use crate::erase::Span;

/// A shorter string would be cut out of innocent words everywhere.
const SHORTEST_LITERAL: usize = 5;
/// How the mark starts that stands for a string in a name.
const MASK_START: &str = "[redacted-";

pub(super) enum Target {
    /// An event, a note or a fact.
    Item(Uid),
    /// The rules for a string.
    Text(Vec<Erasure>),
    /// Its end is open unless the user gave one, since a wrong clock can have dated events in the future.
    Span(Span),
}

impl Target {
    pub(super) fn of(store: &Store, request: &ForgetRequest) -> Result<Self> {
        let ForgetRequest { reference, project, since, until, text } = request;
        // An unset shell variable must not stand for the current project, or for now.
        if [project, since, until].into_iter().flatten().any(|word| word.trim().is_empty()) {
            return Err(Refusal::invalid("a project or a time is empty, so nothing was forgotten"));
        }
        let since = when::parse_optional(since.as_deref(), Bound::Start)?;
        let until = when::parse_optional(until.as_deref(), Bound::End)?;
        let is_span = project.is_some() || since.is_some() || until.is_some();
        match (reference, text) {
            (Some(name), None) if !is_span => Self::of_name(store, name),
            (None, Some(text)) if !is_span => Self::of_text(&store.record, text),
            (None, None) if is_span => {
                Self::of_times(store, project.as_deref(), since.unwrap_or(Time::MIN), until.unwrap_or(Time::MAX))
            }
            _ => Err(Refusal::invalid("name one thing to forget: a ref, a string, or a project and times")),
        }
    }

    /// A name that is no ref is taken for an agent's id of a session.
    fn of_name(store: &Store, name: &str) -> Result<Self> {
        store.check_unambiguous(name)?;
        match name.parse::<Ref>().map(|reference| reference.kind) {
            Ok(RefKind::Session) | Err(_) => {
                let session = Some(store.session_called(name)?.uid);
                let rule = Erasure::Span { session, project: None, since: Time::MIN, until: Time::MAX };
                Ok(Self::Span(Span { rules: vec![rule] }))
            }
            Ok(kind) => Ok(Self::Item(store.resolve(name, kind)?)),
        }
    }

    fn of_text(record: &Record, text: &str) -> Result<Self> {
        if text.len() < SHORTEST_LITERAL {
            return Err(Refusal::invalid(format!("a string to forget needs at least {SHORTEST_LITERAL} bytes")));
        }
        if REDACTED.contains(text) || MASK_START.contains(text) {
            return Err(Refusal::invalid("that is part of the mark that stands where a string was cut out"));
        }
        let mut rules = vec![Redactor::rule_for(text)];
        let lowered = text.to_lowercase();
        if lowered != text && has_in_lower_case(record, &lowered)? {
            rules.push(Redactor::rule_for(&lowered));
        }
        Ok(Self::Text(rules))
    }

    fn of_times(store: &Store, project: Option<&str>, since: Time, until: Time) -> Result<Self> {
        let rule_at = |address: Option<String>| Erasure::Span { session: None, project: address, since, until };
        let Some(name) = project else { return Ok(Self::Span(Span { rules: vec![rule_at(None)] })) };
        let project = Projects::of(store).existing_project(name)?;
        let addresses = store.record.addresses_of(&project)?;
        let rules = addresses.into_iter().map(|address| rule_at(Some(address.key))).collect();
        Ok(Self::Span(Span { rules }))
    }

    /// Refuses a target that would change a standing rule, unless the actor may do that.
    pub(super) fn check_standing_rules(&self, record: &Record, actor: Actor) -> Result<()> {
        // A project's standing rules end with the project, which a script may clear away whole.
        let is_whole_project = matches!(self, Self::Span(span) if span.is_whole_project());
        if actor == Actor::Person || (actor == Actor::Script && is_whole_project) {
            return Ok(());
        }
        if self.touches_standing_rule(record)? {
            actor.check_may_change_rules()?;
        }
        Ok(())
    }

    fn touches_standing_rule(&self, record: &Record) -> Result<bool> {
        let notes_in_span = match self {
            Self::Span(span) => span.notes_and_facts(record)?.notes,
            Self::Item(_) | Self::Text(_) => HashSet::new(),
        };
        for stored in record.notes_after(0) {
            let mut note = stored?.note;
            if !note.pinned {
                continue;
            }
            let is_touched = match self {
                Self::Item(id) => *id == note.id,
                Self::Text(rules) => Redactor::only(rules.clone()).clean_all(note.texts_mut()),
                Self::Span(_) => notes_in_span.contains(&note.id),
            };
            if is_touched {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether the text is in one of the places that are stored in lower case: a tag, a predicate or a remote.
fn has_in_lower_case(record: &Record, text: &str) -> Result<bool> {
    for stored in record.revisions_after(0) {
        if stored?.note.tags.iter().any(|tag| tag.contains(text)) {
            return Ok(true);
        }
    }
    for stored in record.facts_after(0) {
        let (_, fact) = stored?;
        if fact.predicate.contains(text) {
            return Ok(true);
        }
    }
    for stored in record.addresses() {
        let (address, _) = stored?;
        let is_remote = !address.key.starts_with('/');
        if is_remote && address.key.contains(text) {
            return Ok(true);
        }
    }
    Ok(false)
}
