//! Forgetting. The decision is stored first, as a rule or a tombstone, and then carried out; a kill in between leaves
//! work that the next capture finishes. The same rules and tombstones keep the text from coming back.

mod ledger;
mod off;
mod purge;
mod retention;
mod rows;
mod scrub;
mod span;
mod taken_back;

use anyhow::Result;
use hansard_home::config::Config;
use hansard_home::redact::{self, Redactor};
use hansard_home::{Home, Lock, Writer};
use hansard_model::Time;
use hansard_request::Progress;
use hansard_store::{Erasure, Record, Tx};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::ledger::update;
pub use self::purge::copies;
use self::purge::unpurged;
pub use self::rows::Cause;
pub use self::rows::preview_item;
pub use self::scrub::scrub;
pub use self::span::Span;
pub use self::span::erase;
pub use self::span::preview;
pub use self::span::written_within;

pub use self::ledger::carry_over;
pub use self::ledger::carry_over_ledger;
pub use self::purge::mark_expired;
pub use self::purge::mark_unpurged;
pub use self::purge::purge;
pub use self::purge::spare_copies;
pub use self::purge::sparing_copies;
pub use self::retention::apply as apply_retention;
pub use self::rows::erase_item;
pub use self::rows::erase_rows;
pub use self::rows::is_stale_summary;
pub use self::rows::untitle;
pub use self::taken_back::count_cuts;
pub use self::taken_back::note_cuts;
pub use self::taken_back::note_retraction;
pub use self::taken_back::take_back_again;
pub use self::taken_back::take_back_edits;
pub use self::taken_back::take_back_span;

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
pub fn is_unfinished(home: &Home, record: &Record) -> Result<bool> {
    let (rules, is_outdated) = pending(record)?;
    Ok(!rules.is_empty() || is_outdated || unpurged(record)?.is_some() || !home.off_marks()?.is_empty())
}

/// Carries out the rules that have not been yet.
pub fn enforce(writer: &Writer) -> Result<()> {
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

/// Finishes whatever was being forgotten, and with `retain` applies the retention rules.
pub fn tidy(home: &Home, config: &Config, retain: bool, progress: Progress) -> Result<()> {
    let retain = retain && !config.retention.is_empty();
    if (retain || is_unfinished(home, &Record::open_to_read(&home.record())?)?)
        && let Some(_rebuild) = home.try_lock(Lock::Rebuild)?
    {
        let writer = Writer::acquire(home, config, progress)?;
        enforce(&writer)?;
        let retained = retain.then(|| apply_retention(&writer, Time::now())).transpose();
        purge(&writer)?;
        retained?;
    }
    Ok(())
}
