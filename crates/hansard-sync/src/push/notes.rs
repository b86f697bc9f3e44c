//! Sends the notes and facts of one outlet.

use anyhow::Result;
use hansard_engine::Line;
use hansard_model::{Fact, Note, Seq};
use hansard_redact::REDACTED;
use hansard_store::StoredNote;

use super::outbox::Outbox;
use crate::bundle::BundleEntry;
use crate::projects::Outlet;

pub fn send_notes(outbox: &mut Outbox, outlet: &Outlet, since: Seq) -> Result<()> {
    let record = outbox.record;
    // A note that has moved here from another project keeps its old number.
    for change in outbox.changes_since(since)? {
        if change.session.is_none()
            && let Some(note) = change.item()
            && note <= since
            && let Some(moved) = record.note_at(note)?
        {
            send_revision(outbox, outlet, moved, since, Age::NewHere)?;
        }
    }
    // So does a revision that a string was cut out of, so then all of them are looked at.
    let after = if outbox.was_string_forgotten_after(since) { 0 } else { since };
    for stored in record.revisions_after(after) {
        let stored = stored?;
        let age = if stored.seq > since { Age::NewHere } else { Age::AlreadySent };
        send_revision(outbox, outlet, stored, since, age)?;
    }
    Ok(())
}

/// Whether a revision was at the outlet when that was last pushed.
#[derive(PartialEq, Eq)]
enum Age {
    NewHere,
    AlreadySent,
}

fn send_revision(outbox: &mut Outbox, outlet: &Outlet, stored: StoredNote, since: Seq, age: Age) -> Result<()> {
    let StoredNote { seq, mut note, .. } = stored;
    if !outlet.has_own_note(&note) {
        return Ok(());
    }
    let may_be_cut = outbox.was_string_forgotten_after(since) && note.texts_mut().any(|text| text.contains(REDACTED));
    if may_be_cut || (age == Age::NewHere && outbox.is_news(seq)?) {
        outbox.add(&BundleEntry::Line(Line::Note(Note { project: outlet.project_name(), ..note })))?;
    }
    Ok(())
}

/// Sends the owner's facts. Of a teammate's, only that it was ended goes.
pub fn send_facts(outbox: &mut Outbox, outlet: &Outlet, since: Seq) -> Result<()> {
    for stored in outbox.record.facts_after(since) {
        let (seq, fact) = stored?;
        if fact.project.as_deref() != outlet.key() || !outbox.is_edit_news(seq, since)? {
            continue;
        }
        if fact.author.is_none() {
            outbox.add(&BundleEntry::Line(Line::Fact(Fact { project: outlet.project_name(), ..fact })))?;
        } else if let Some(at) = fact.valid_until {
            outbox.add(&BundleEntry::FactEnded { id: fact.id, at })?;
        }
    }
    Ok(())
}
