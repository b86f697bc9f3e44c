//! Gathers what one push sends into bundles, and says what counts as news for it.

use std::collections::BTreeMap;

use anyhow::Result;
use hansard_model::Seq;
use hansard_store::{Change, Erasure, Record};

use crate::bundle::{BundleDraft, BundleEntry};
use crate::state::PushCursor;
use crate::visit::SpaceVisit;

pub struct Outbox<'a, 'v> {
    pub visit: &'a mut SpaceVisit<'v>,
    /// The connection that the push reads from.
    pub record: &'a Record,
    /// Where the record stood when the push began. What is numbered above it waits for the next.
    pub head: Seq,
    /// The number of the latest rule about a forgotten string, or 0.
    last_cut: Seq,
    draft: BundleDraft,
    /// The cursors that will hold once the draft is written.
    cursors: BTreeMap<String, PushCursor>,
}

impl<'a, 'v> Outbox<'a, 'v> {
    pub fn new(visit: &'a mut SpaceVisit<'v>, record: &'a Record, head: Seq, rules: &[(Seq, Erasure)]) -> Self {
        let literals = rules.iter().filter(|(_, rule)| matches!(rule, Erasure::Literal { .. }));
        let last_cut = literals.map(|(seq, _)| *seq).max().unwrap_or(0);
        Self { visit, record, head, last_cut, draft: BundleDraft::default(), cursors: BTreeMap::new() }
    }

    pub fn add(&mut self, entry: &BundleEntry) -> Result<()> {
        if self.draft.is_full() {
            self.flush()?;
        }
        self.draft.add(entry)
    }

    /// Adds an event after its thread's heading. Each bundle stands alone, so the heading is repeated in the next.
    pub fn add_under(&mut self, heading: &mut Heading, event: &BundleEntry) -> Result<()> {
        if self.draft.is_full() {
            self.flush()?;
            heading.is_in_draft = false;
        }
        if !heading.is_in_draft {
            heading.is_in_draft = true;
            self.draft.add(&heading.entry)?;
        }
        self.draft.add(event)
    }

    /// Moves an outlet's cursor, as soon as all that has been added so far is in the space.
    pub fn move_cursor(&mut self, name: String, cursor: PushCursor) {
        self.cursors.insert(name, cursor);
    }

    /// Writes the draft as a bundle, if there is anything in it.
    pub fn flush(&mut self) -> Result<()> {
        if !self.draft.is_empty() {
            self.visit.append(std::mem::take(&mut self.draft))?;
        }
        self.visit.state.marks.append(&mut self.cursors);
        Ok(())
    }

    /// Whether what has this number is this push's to send: it is not too new, and did not come from the space.
    pub fn is_news(&self, seq: Seq) -> Result<bool> {
        Ok(seq <= self.head && !self.record.was_pulled(&self.visit.space_id, seq)?)
    }

    /// After a string was forgotten even pulled edits go back out, since only this device may have applied all the
    /// rules.
    pub fn is_edit_news(&self, edit: Seq, since: Seq) -> Result<bool> {
        Ok(self.was_string_forgotten_after(since) || self.is_news(edit)?)
    }

    pub fn was_string_forgotten_after(&self, seq: Seq) -> bool {
        self.last_cut > seq
    }

    /// The edits and moves since an earlier push. A first push needs none, since it sends everything as it now is.
    pub fn changes_since(&self, since: Seq) -> Result<Vec<Change>> {
        if since > 0 { Ok(self.record.changes_between(since, self.head)?) } else { Ok(Vec::new()) }
    }
}

/// The line that names the session and thread of the events after it.
pub struct Heading {
    pub entry: BundleEntry,
    is_in_draft: bool,
}

impl Heading {
    pub fn new(entry: BundleEntry) -> Self {
        Self { entry, is_in_draft: false }
    }
}
