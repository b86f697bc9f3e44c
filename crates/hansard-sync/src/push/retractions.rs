//! Sends what was forgotten: tombstones and rules. They hold ids and times, never text.
//!
//! They go first in a push, so that they apply to all that follows.

use std::collections::BTreeSet;

use anyhow::Result;
use hansard_engine::Line;
use hansard_model::Seq;
use hansard_store::{Erasure, Tombstone};

use super::outbox::Outbox;
use crate::bundle::BundleEntry;
use crate::seal;

pub fn send(outbox: &mut Outbox, rules: Vec<(Seq, Erasure)>) -> Result<()> {
    let since = outbox.visit.state.retracted;
    let keys = outbox.visit.space.keys_ever_sent(outbox.record, &outbox.visit.state.projects)?;
    if keys.is_empty() {
        return Ok(());
    }
    send_tombstones(outbox, since, &keys)?;
    for (seq, rule) in rules {
        if seq > since && outbox.is_news(seq)? {
            send_rule(outbox, rule)?;
        }
    }
    Ok(())
}

/// Sends those of items that were at one of these addresses, or at none.
fn send_tombstones(outbox: &mut Outbox, since: Seq, keys: &BTreeSet<String>) -> Result<()> {
    for tombstone in outbox.record.tombstones(since) {
        let Tombstone { seq, uid, project, local, imported } = tombstone?;
        let may_be_in_space = project.is_none_or(|key| keys.contains(&key));
        if may_be_in_space && !local && !imported && outbox.is_news(seq)? {
            outbox.add(&BundleEntry::Line(Line::Tombstone { id: uid, project: None, local: false }))?;
        }
    }
    Ok(())
}

fn send_rule(outbox: &mut Outbox, rule: Erasure) -> Result<()> {
    match rule {
        Erasure::Literal { .. } => {
            let own_devices = [outbox.visit.space.member.recipient()?];
            let encrypted = seal::encrypt(&own_devices, &serde_json::to_vec(&rule)?)?;
            outbox.add(&BundleEntry::Private(hex::encode(encrypted)))
        }
        // A span without an end keeps a session off the record, and that is nobody else's business.
        Erasure::Span { session: Some(_), .. } if rule.session_off_the_record().is_some() => Ok(()),
        Erasure::Span { session: Some(_), .. } => outbox.add(&BundleEntry::Line(Line::Erasure(rule))),
        // A span that is wider than one session has left a tombstone for each item.
        Erasure::Span { session: None, .. } => Ok(()),
    }
}
