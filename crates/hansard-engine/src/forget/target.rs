//! From what a user asks to forget to the item or the rules that they mean. What could mean two things is refused.

use anyhow::Result;
use hansard_home::redact::Redactor;
use hansard_model::{Ref, RefKind, Time, Uid};
use hansard_projects::Projects;
use hansard_redact::REDACTED;
use hansard_request::when::{self, Bound};
use hansard_request::{Actor, Refusal};
use hansard_store::Erasure;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Forgetter;
use crate::erase::{Span, written_within};

/// A shorter string would be cut out of innocent words everywhere.
const SHORTEST_LITERAL: usize = 5;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[cfg_attr(feature = "clap", group(required = true))]
pub struct ForgetRequest {
    /// A ref from a search, or a session's id
    #[cfg_attr(feature = "clap", arg(value_name = "REF", conflicts_with_all = ["project", "since", "until", "text"]))]
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// A project: a folder, a name or a remote
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIR"))]
    pub project: Option<String>,
    /// Everything from this time on
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME"))]
    pub since: Option<String>,
    /// Everything up to this time; a date includes that day
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME"))]
    pub until: Option<String>,
    /// An exact string, cut out wherever it occurs, now and in future; - reads it from stdin
    #[cfg_attr(feature = "clap", arg(long, allow_hyphen_values = true, conflicts_with_all = ["project", "since", "until"]))]
    pub text: Option<String>,
}

pub enum Target {
    Item(Uid),
    /// The rules for a string.
    Text(Vec<Erasure>),
    /// Its end is open unless the user gave one, since a wrong clock can have dated events in the future.
    Span(Span),
}

impl ForgetRequest {
    /// Whether what it names can include turns that have not been captured yet.
    pub(super) fn can_reach_new_turns(&self) -> bool {
        let kind = self.reference.as_deref().and_then(|name| name.parse::<Ref>().ok()).map(|reference| reference.kind);
        self.text.is_none() && kind.is_none_or(|kind| kind == RefKind::Session)
    }
}

impl Forgetter<'_> {
    pub fn target(&self, request: &ForgetRequest) -> Result<Target> {
        // An unset shell variable must not stand for the current project, or for now.
        if [&request.project, &request.since, &request.until].into_iter().flatten().any(|word| word.trim().is_empty()) {
            return Err(Refusal::invalid("a project or a time is empty, so nothing was forgotten"));
        }
        let since = when::parse_optional(request.since.as_deref(), Bound::Start)?;
        let until = when::parse_optional(request.until.as_deref(), Bound::End)?;
        let is_span = request.project.is_some() || since.is_some() || until.is_some();
        match (&request.reference, &request.text, is_span) {
            (Some(name), None, false) => self.named_target(name),
            (None, Some(text), false) => self.text_target(text),
            (None, None, true) => {
                let rule = |address: Option<String>| Erasure::Span {
                    session: None,
                    project: address,
                    since: since.unwrap_or(Time::MIN),
                    until: until.unwrap_or(Time::MAX),
                };
                let Some(name) = &request.project else { return Ok(Target::Span(Span(vec![rule(None)]))) };
                let addresses = self.store.record.addresses_of(&Projects::of(self.store).existing_project(name)?)?;
                Ok(Target::Span(Span(addresses.into_iter().map(|address| rule(Some(address.key))).collect())))
            }
            _ => Err(Refusal::invalid("name one thing to forget: a ref, a string, or a project and times")),
        }
    }

    fn named_target(&self, name: &str) -> Result<Target> {
        self.store.check_unambiguous(name)?;
        match name.parse::<Ref>().map(|reference| reference.kind) {
            Ok(RefKind::Session) | Err(_) => {
                let session = Some(self.store.session_called(name)?.uid);
                Ok(Target::Span(Span(vec![Erasure::Span {
                    session,
                    project: None,
                    since: Time::MIN,
                    until: Time::MAX,
                }])))
            }
            Ok(kind) => Ok(Target::Item(self.store.resolve(name, kind)?)),
        }
    }

    fn text_target(&self, text: &str) -> Result<Target> {
        if text.len() < SHORTEST_LITERAL {
            return Err(Refusal::invalid(format!("a string to forget needs at least {SHORTEST_LITERAL} bytes")));
        } else if [REDACTED, "[redacted-"].iter().any(|mark| mark.contains(text)) {
            return Err(Refusal::invalid("that is part of the mark that stands where a string was cut out"));
        }
        let mut rules = vec![Redactor::rule_for(text)];
        let lowered = text.to_lowercase();
        if lowered != text && self.has_in_lower_case(&lowered)? {
            rules.push(Redactor::rule_for(&lowered));
        }
        Ok(Target::Text(rules))
    }

    /// Whether the text is in one of the places that are stored in lower case: a tag, a predicate or a remote.
    fn has_in_lower_case(&self, text: &str) -> Result<bool> {
        for stored in self.store.record.revisions_after(0) {
            if stored?.note.tags.iter().any(|tag| tag.contains(text)) {
                return Ok(true);
            }
        }
        for stored in self.store.record.facts_after(0) {
            if stored?.1.predicate.contains(text) {
                return Ok(true);
            }
        }
        for address in self.store.record.addresses() {
            let key = address?.0.key;
            if !key.starts_with('/') && key.contains(text) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Refuses a target that would change a standing rule, unless the actor may do that.
    pub(super) fn check_rules_are_safe(&self, target: &Target, actor: Actor) -> Result<()> {
        // A project's rules end with the project, which a script may clear away whole.
        let is_whole_project = matches!(target, Target::Span(span) if span.is_whole_project());
        if actor == Actor::Person || (actor == Actor::Script && is_whole_project) {
            return Ok(());
        }
        let in_span = if let Target::Span(span) = target {
            written_within(&self.store.record, span)?.0
        } else {
            Default::default()
        };
        for stored in self.store.record.notes_after(0) {
            let mut note = stored?.note;
            let is_touched = note.pinned
                && match target {
                    Target::Item(id) => *id == note.id,
                    Target::Text(rules) => Redactor::only(rules.clone()).clean_all(note.texts_mut()),
                    Target::Span(_) => in_span.contains(&note.id),
                };
            if is_touched {
                return actor.check_may_change_rules();
            }
        }
        Ok(())
    }
}
