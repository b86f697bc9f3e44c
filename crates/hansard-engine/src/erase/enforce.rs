//! Applies to the stored history the rules that it has not yet passed: new erasures, and better redaction.

use anyhow::Result;
use hansard_home::Writer;
use hansard_home::redact::{self, Redactor};
use hansard_model::Seq;
use hansard_store::{Erasure, Record, Tx};

use super::eraser::erase_span;
use super::off_marks::settle_marks;
use super::rows::Cause;
use super::scrub::scrub;
use super::second_copy::update_second_copy;
use super::span::Span;

/// The setting with the number of the last rule that has been carried out.
const ENFORCED: &str = "forget.enforced";
/// The setting with the version of the redaction rules that all stored text has passed.
const REDACTION_VERSION: &str = "redaction.version";

/// What has yet to be applied to the stored history.
pub(super) struct Pending {
    rules: Vec<(Seq, Erasure)>,
    is_redaction_outdated: bool,
}

impl Pending {
    pub(super) fn of(record: &Record) -> Result<Self> {
        let enforced = record.setting(ENFORCED)?.and_then(|seq| seq.parse().ok()).unwrap_or(0);
        let rules = record.own_erasures()?.into_iter().filter(|(seq, _)| *seq > enforced).collect();
        let version: Option<u32> = record.setting(REDACTION_VERSION)?.and_then(|version| version.parse().ok());
        Ok(Self { rules, is_redaction_outdated: version.is_none_or(|version| version < redact::VERSION) })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rules.is_empty() && !self.is_redaction_outdated
    }
}

/// Carries out the rules that have not been carried out yet.
pub fn enforce(writer: &Writer) -> Result<()> {
    let record = &writer.record;
    settle_marks(writer)?;
    let pending = Pending::of(record)?;
    if pending.is_redaction_outdated {
        let own_rules = record.own_erasures()?.into_iter().map(|(_, rule)| rule).collect();
        scrub(writer, &Redactor::with(own_rules))?;
        record.write(|tx| tx.set(REDACTION_VERSION, &redact::VERSION.to_string()))?;
    }
    for (seq, rule) in pending.rules {
        carry_out(writer, seq, rule)?;
        record.write(|tx| tx.set(ENFORCED, &seq.to_string()))?;
    }
    update_second_copy(writer.home, record)
}

fn carry_out(writer: &Writer, seq: Seq, rule: Erasure) -> Result<()> {
    match rule {
        Erasure::Literal { .. } => {
            scrub(writer, &Redactor::only(vec![rule]))?;
        }
        Erasure::Span { session, .. } => {
            let is_pulled = session.is_some() && writer.record.came_from_a_space(seq)?;
            let cause = if is_pulled { Cause::PulledRule } else { Cause::Forgetting };
            erase_span(writer, &Span { rules: vec![rule] }, cause)?;
        }
    }
    Ok(())
}

/// Notes that every rule so far has been carried out, so that [`enforce`] passes over them.
pub(crate) fn mark_enforced(tx: &Tx) -> Result<()> {
    Ok(tx.set(ENFORCED, &tx.running_totals().seq.to_string())?)
}
