//! Forgetting. The decision is stored first, as a rule or a tombstone, and then carried out; a kill in between leaves
//! work that the next capture finishes. The same rules and tombstones keep the text from coming back.

mod erase;
mod purge;
mod retention;
mod scrub;

use std::path::Path;

use anyhow::{Result, ensure};
use hansard_model::{Ref, RefKind, Time, Uid};
use hansard_store::{Erasure, Project, Record, Tx};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::erase::{erase_item, erase_rows, untitle};
use self::purge::{copies, mark_expired, unpurged};
pub(crate) use self::purge::{mark_unpurged, purge, spare_copies, sparing_copies};
pub(crate) use self::retention::apply as apply_retention;
use crate::capture::Writer;
use crate::home::Lock;
use crate::project::slashed;
use crate::redact::{self, Redactor};
use crate::when::{self, Edge};
use crate::{Hansard, Progress, Refusal};

/// The setting with the number of the last rule that has been carried out.
const ENFORCED: &str = "forget.enforced";
/// The setting with the version of the redaction rules that all stored text has passed.
const REDACTED: &str = "redaction.version";
/// A shorter string would be cut out of innocent words everywhere.
const SHORTEST_LITERAL: usize = 5;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
#[group(required = true)]
pub struct ForgetRequest {
    /// A ref from a search, or a session's id
    #[arg(value_name = "REF", conflicts_with_all = ["project", "since", "until", "text"])]
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// A project: a folder, a name or a remote
    #[arg(long, value_name = "DIR")]
    pub project: Option<String>,
    /// Everything from this time on
    #[arg(long, value_name = "TIME")]
    pub since: Option<String>,
    /// Everything up to this time; a date includes that day
    #[arg(long, value_name = "TIME")]
    pub until: Option<String>,
    /// An exact string, cut out wherever it occurs, now and in future; - reads it from stdin
    #[arg(long, allow_hyphen_values = true, conflicts_with_all = ["project", "since", "until"])]
    pub text: Option<String>,
}

/// What goes, or for a string what it is cut out of.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Forgotten {
    pub events: u64,
    /// The sessions that those events are in.
    pub sessions: u64,
    pub notes: u64,
    pub facts: u64,
    /// Events that stay because a fork holds them too.
    pub kept_by_forks: u64,
    /// Another program is reading the store, so the text is in a log until it stops.
    pub lingers: bool,
    /// In a preview, the key of the project that was named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// In a preview, how many copies of the record go too, which a restore or an upgrade left in the store's folder.
    pub copies: usize,
}

impl Forgotten {
    pub fn is_empty(&self) -> bool {
        self.events + self.sessions + self.notes + self.facts == 0
    }
}

enum Target {
    Item(Uid),
    Rule(Erasure),
}

impl Hansard {
    fn target(&self, request: &ForgetRequest) -> Result<Target> {
        // An unset shell variable must not stand for the current project, or for now.
        if [&request.project, &request.since, &request.until].into_iter().flatten().any(|word| word.trim().is_empty()) {
            return Err(Refusal::invalid("a project or a time is empty, so nothing was forgotten"));
        }
        let (since, until) = (
            when::parse_optional(request.since.as_deref(), Edge::Start)?,
            when::parse_optional(request.until.as_deref(), Edge::End)?,
        );
        let is_span = request.project.is_some() || since.is_some() || until.is_some();
        let now = Time(Time::now().0 + 1);
        Ok(match (&request.reference, &request.text, is_span) {
            (Some(name), None, false) => match name.parse::<Ref>().map(|reference| reference.kind) {
                Ok(RefKind::Session) | Err(_) => {
                    let session = self.session_called(name)?;
                    Target::Rule(Erasure::Span {
                        session: Some(session.uid),
                        project: None,
                        since: Time::MIN,
                        until: now.max(Time(session.ended.0 + 1)),
                    })
                }
                Ok(kind) => Target::Item(self.resolve(name, kind)?),
            },
            (None, Some(text), false) if text.len() >= SHORTEST_LITERAL && redact::REDACTED.contains(text) => {
                return Err(Refusal::invalid("that is part of the mark that stands where a string was cut out"));
            }
            (None, Some(text), false) if text.len() >= SHORTEST_LITERAL => Target::Rule(Redactor::rule_for(text)),
            (None, Some(_), false) => {
                return Err(Refusal::invalid(format!("a string to forget needs at least {SHORTEST_LITERAL} bytes")));
            }
            (None, None, true) => {
                let project = request.project.as_deref().map(|name| self.project_to_forget(name)).transpose()?;
                let filter = hansard_store::SessionFilter {
                    projects: project.iter().map(|project| project.id).collect(),
                    ..Default::default()
                };
                let latest = self
                    .record
                    .sessions(&filter, None, 1)?
                    .first()
                    .map_or(now, |session| now.max(Time(session.ended.0 + 1)));
                Target::Rule(Erasure::Span {
                    session: None,
                    project: project.map(|project| project.key),
                    since: since.unwrap_or(Time::MIN),
                    until: until.unwrap_or(latest).min(latest),
                })
            }
            _ => return Err(Refusal::invalid("name one thing to forget: a ref, a string, or a project and times")),
        })
    }

    /// A mistyped folder must not stand for the repository above it.
    fn project_to_forget(&self, name: &str) -> Result<Project> {
        let folder = slashed(&std::path::absolute(self.home.cwd.join(name))?.to_string_lossy());
        let is_real = Path::new(&folder).exists()
            || self.record.folder(&folder)?.is_some()
            || !self.record.projects_named(name.trim_end_matches('/'))?.is_empty();
        let project = self.one_project(name)?.filter(|_| is_real);
        project.ok_or_else(|| Refusal::not_found("that folder has no history, so nothing was forgotten"))
    }

    /// What [`Hansard::forget`] would remove. No match is an error.
    pub fn forget_preview(&self, request: &ForgetRequest) -> Result<Forgotten> {
        let found = match self.target(request)? {
            Target::Item(id) => erase::preview_item(&self.record, id)?,
            Target::Rule(rule @ Erasure::Literal { .. }) => scrub::scrub(&self.record, &Redactor::only(rule), None)?,
            Target::Rule(ref span @ Erasure::Span { ref project, .. }) => {
                Forgotten { project: project.clone(), ..erase::preview_span(&self.record, span)? }
            }
        };
        ensure!(!found.is_empty(), Refusal::NotFound("nothing matches, so nothing was forgotten".to_owned()));
        Ok(Forgotten { copies: copies(&self.home)?.len(), ..found })
    }

    /// Removes the text from the record and from all that was derived from it. The agent's own transcript is untouched.
    pub fn forget(&self, request: &ForgetRequest, progress: Progress) -> Result<Forgotten> {
        let target = self.target(request)?;
        let (_rebuild, writer) = (self.home.lock(Lock::Rebuild)?, Writer::acquire(&self.home, &self.config, progress)?);
        enforce(&writer)?;
        let mut forgotten = Forgotten::default();
        match target {
            Target::Item(id) => writer.record.write(|tx| erase_item(tx, id, &mut forgotten))?,
            Target::Rule(rule) => {
                let mut standing = rule.clone();
                // Forgetting is no way to stop recording. What is dated in the future stays out by its tombstones.
                if let Erasure::Span { session: None, until, .. } = &mut standing {
                    *until = Time(Time::now().0 + 1).min(*until);
                }
                writer.record.write(|tx| tx.renew_erasure(&standing))?;
                forgotten = carry_out(&writer, rule)?;
                writer.record.write(count_as_enforced)?;
            }
        }
        forgotten.lingers = !purge(&writer)?;
        self.home.nudge();
        Ok(forgotten)
    }
}

/// Whether a rule, or a newer version of the redaction rules, has yet to be applied to what is stored.
fn pending(record: &Record) -> Result<(Vec<(i64, Erasure)>, bool)> {
    let enforced = record.setting(ENFORCED)?.and_then(|seq| seq.parse().ok()).unwrap_or(0);
    let rules = record.own_erasures()?.into_iter().filter(|(seq, _)| *seq > enforced).collect();
    Ok((
        rules,
        record
            .setting(REDACTED)?
            .and_then(|version| version.parse().ok())
            .is_none_or(|version: u32| version < redact::VERSION),
    ))
}

/// Whether [`enforce`] or [`purge`] has work to do.
pub(crate) fn is_unfinished(record: &Record) -> Result<bool> {
    let (rules, is_outdated) = pending(record)?;
    Ok(!rules.is_empty() || is_outdated || unpurged(record)?.is_some())
}

/// Carries out the rules that have not been yet.
pub(crate) fn enforce(writer: &Writer) -> Result<()> {
    let (rules, is_outdated) = pending(&writer.record)?;
    if is_outdated {
        scrub::scrub(&writer.record, &Redactor::default(), Some(writer))?;
        writer.record.write(|tx| tx.set(REDACTED, &redact::VERSION.to_string()))?;
    }
    for (seq, rule) in rules {
        carry_out(writer, rule)?;
        writer.record.write(|tx| tx.set(ENFORCED, &seq.to_string()))?;
    }
    Ok(())
}

fn carry_out(writer: &Writer, rule: Erasure) -> Result<Forgotten> {
    match rule {
        Erasure::Literal { .. } => scrub::scrub(&writer.record, &Redactor::only(rule), Some(writer)),
        Erasure::Span { .. } => erase::erase_span(writer, &rule),
    }
}

pub(crate) fn count_as_enforced(tx: &Tx) -> Result<()> {
    Ok(tx.set(ENFORCED, &tx.running_totals().seq.to_string())?)
}

/// Gives a record the rules and tombstones of the one that it is to replace. The rules wait for [`enforce`].
pub(crate) fn carry_over(from: &Record, tx: &Tx) -> Result<()> {
    for (seq, rule) in from.erasures()? {
        let before = tx.running_totals().seq;
        tx.add_erasure(&rule)?;
        from.was_imported(seq)?.then(|| tx.mark_imported(before)).transpose()?;
    }
    for stone in from.tombstones(0) {
        let stone = stone?;
        if !stone.local && !from.was_imported(stone.seq)? {
            erase_item(tx, stone.uid, &mut Forgotten::default())?;
        }
    }
    Ok(())
}
