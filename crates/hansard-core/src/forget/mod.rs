//! Forgetting. The decision is stored first, as a rule or a tombstone, and then carried out; a kill in between leaves
//! work that the next capture finishes. The same rules and tombstones keep the text from coming back.

mod erase;
mod ledger;
mod off;
mod purge;
mod retention;
mod scrub;
mod span;
mod taken_back;
mod target;

use anyhow::{Result, ensure};
use hansard_model::Time;
use hansard_store::{Erasure, Record, Tx};
use schemars::JsonSchema;
use serde::Serialize;

use self::erase::Cause;
pub(crate) use self::erase::{erase_item, erase_rows, is_stale_summary, untitle};
pub(crate) use self::ledger::{carry_over, carry_over_ledger};
use self::purge::{copies, unpurged};
pub(crate) use self::purge::{mark_expired, mark_unpurged, purge, spare_copies, sparing_copies};
pub(crate) use self::retention::apply as apply_retention;
use self::span::Span;
pub(crate) use self::taken_back::{
    count_cuts, note_cuts, note_retraction, take_back_again, take_back_edits, take_back_span,
};
pub use self::target::ForgetRequest;
use self::target::Target;
use crate::access::Actor;
use crate::capture::{Targets, Writer};
use crate::home::{Home, Lock};
use crate::redact::{self, Redactor};
use crate::{Hansard, Progress, Refusal};

/// The setting with the number of the last rule that has been carried out.
const ENFORCED: &str = "forget.enforced";
/// The setting with the version of the redaction rules that all stored text has passed.
const REDACTED: &str = "redaction.version";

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
    /// In a preview, all of that project's addresses.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub addresses: Vec<String>,
    /// In a preview, how many copies of the record go too, which a restore or an upgrade left in the store's folder.
    pub copies: usize,
}

impl Forgotten {
    pub fn is_empty(&self) -> bool {
        self.events + self.sessions + self.notes + self.facts == 0
    }
}

impl Hansard {
    /// The store with the turns that wait in transcripts, if the request can reach them. Only a captured event gets a
    /// tombstone, without which a fork would bring it back.
    fn caught_up_for(&self, request: &ForgetRequest, progress: Progress) -> Result<Self> {
        if request.can_reach_new_turns() {
            Writer::acquire(&self.home, &self.config, progress)?.capture(Targets::named(&[])?, &mut Vec::new())?;
        }
        Self::open(self.home.clone())
    }

    /// What [`Hansard::forget`] would remove. No match is an error, except for a string, which may be yet to come.
    pub fn forget_preview(&self, request: &ForgetRequest, actor: Actor, progress: Progress) -> Result<Forgotten> {
        let store = self.caught_up_for(request, progress)?;
        let target = store.target(request)?;
        store.check_rules_are_safe(&target, actor)?;
        let found = match target {
            Target::Item(id) => erase::preview_item(&store.record, id)?,
            Target::Text(rules) => scrub::scrub(&store.record, &Redactor::only(rules), None)?,
            Target::Span(span) => {
                let addresses = span.addresses();
                Forgotten { project: addresses.first().cloned(), addresses, ..span::preview(&store.record, &span)? }
            }
        };
        ensure!(
            !found.is_empty() || request.text.is_some(),
            Refusal::NotFound("nothing matches, so nothing was forgotten".to_owned())
        );
        Ok(Forgotten { copies: copies(&self.home)?.len(), ..found })
    }

    /// Removes the text from the record and from all that was derived from it. The agent's own transcript is untouched.
    pub fn forget(&self, request: &ForgetRequest, actor: Actor, progress: Progress) -> Result<Forgotten> {
        let store = self.caught_up_for(request, progress)?;
        let target = store.target(request)?;
        store.check_rules_are_safe(&target, actor)?;
        let _rebuild = self.home.lock(Lock::Rebuild)?;
        let writer = Writer::acquire(&self.home, &self.config, progress)?;
        enforce(&writer)?;
        let mut forgotten = Forgotten::default();
        match target {
            Target::Item(id) => writer.record.write(|tx| erase_item(tx, id, &mut forgotten))?,
            Target::Text(rules) => {
                writer.record.write(|tx| rules.iter().try_for_each(|rule| tx.renew_erasure(rule)))?;
                forgotten = scrub::scrub(&writer.record, &Redactor::only(rules), Some(&writer))?;
                // The log and the copies of the record can hold the string even if the record does not.
                writer.record.write(|tx| mark_unpurged(tx).and_then(|()| count_as_enforced(tx)))?;
            }
            Target::Span(span) => {
                writer.record.write(|tx| span.0.iter().try_for_each(|rule| tx.renew_erasure(&ending_now(rule))))?;
                forgotten = span::erase(&writer, &span, Cause::Forgetting)?;
                writer.record.write(count_as_enforced)?;
            }
        }
        ledger::update(&self.home, &writer.record)?;
        forgotten.lingers = !purge(&writer)?;
        self.home.nudge();
        Ok(forgotten)
    }
}

/// Forgetting is no way to stop recording. What is dated in the future stays out by its tombstones.
fn ending_now(span: &Erasure) -> Erasure {
    let mut standing = span.clone();
    if let Erasure::Span { until, .. } = &mut standing {
        *until = Time(Time::now().0 + 1).min(*until);
    }
    standing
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
pub(crate) fn is_unfinished(home: &Home, record: &Record) -> Result<bool> {
    let (rules, is_outdated) = pending(record)?;
    Ok(!rules.is_empty() || is_outdated || unpurged(record)?.is_some() || !home.off_marks()?.is_empty())
}

/// Carries out the rules that have not been yet.
pub(crate) fn enforce(writer: &Writer) -> Result<()> {
    let record = &writer.record;
    off::settle_marks(writer)?;
    let (rules, is_outdated) = pending(record)?;
    if is_outdated {
        let own = record.own_erasures()?.into_iter().map(|(_, rule)| rule);
        scrub::scrub(record, &Redactor::with(own.collect()), Some(writer))?;
        record.write(|tx| tx.set(REDACTED, &redact::VERSION.to_string()))?;
    }
    for (seq, rule) in rules {
        match rule {
            Erasure::Literal { .. } => scrub::scrub(record, &Redactor::only(vec![rule]), Some(writer))?,
            Erasure::Span { session: Some(_), .. } if record.came_from_a_space(seq)? => {
                span::erase(writer, &Span(vec![rule]), Cause::PulledRule)?
            }
            Erasure::Span { .. } => span::erase(writer, &Span(vec![rule]), Cause::Forgetting)?,
        };
        record.write(|tx| tx.set(ENFORCED, &seq.to_string()))?;
    }
    ledger::update(writer.home, record)
}

pub(crate) fn count_as_enforced(tx: &Tx) -> Result<()> {
    Ok(tx.set(ENFORCED, &tx.running_totals().seq.to_string())?)
}
