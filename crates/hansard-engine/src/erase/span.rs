//! What a span of time covers in a session, a project or the whole record.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::Result;
use hansard_model::{Note, SessionId, Time};
use hansard_store::{Erasure, Record, Session, SessionFilter, StoredNote};

use super::rows::NotesAndFacts;

/// The rules for one stretch of time.
pub(crate) struct Span {
    /// A project has one for each of its addresses, so that no later merge extends them.
    pub(crate) rules: Vec<Erasure>,
}

impl Span {
    pub(super) fn times(&self) -> Range<Time> {
        self.rules.first().map_or(Time::MIN..Time::MIN, Erasure::times)
    }

    /// Whether it covers what happened in this session at this time.
    pub(super) fn covers(&self, session: &Session, time: Time) -> bool {
        self.rules.iter().any(|rule| rule.covers(session, time))
    }

    /// Whether it covers a note or a fact of this address and time.
    fn covers_item(&self, address: Option<&str>, time: Time) -> bool {
        self.rules.iter().any(|rule| rule.covers_item(None, address, time))
    }

    /// The keys of the addresses that it is limited to.
    pub(crate) fn addresses(&self) -> Vec<String> {
        let address = |rule: &Erasure| match rule {
            Erasure::Span { project, .. } => project.clone(),
            Erasure::Literal { .. } => None,
        };
        self.rules.iter().filter_map(address).collect()
    }

    pub(crate) fn is_whole_project(&self) -> bool {
        matches!(self.rules.first(), Some(Erasure::Span { project: Some(_), since: Time::MIN, until: Time::MAX, .. }))
    }

    /// Visits the sessions that it can reach, in the order in which they were recorded, so that each transaction
    /// changes few pages.
    pub(super) fn each_session(&self, record: &Record, mut visit: impl FnMut(Session) -> Result<()>) -> Result<()> {
        if let [Erasure::Span { session: Some(uid), .. }] = &self.rules[..] {
            let Some(session) = record.session_by_uid(*uid)? else { return Ok(()) };
            return visit(session);
        }
        let times = self.times();
        let addresses = self.addresses();
        let mut filter = SessionFilter { since: Some(times.start), until: Some(times.end), ..SessionFilter::default() };
        for key in &addresses {
            if let Some(project) = record.project_by_key(key)? {
                filter.projects.push(project.id);
            }
        }
        // A filter without projects would let every session through.
        if filter.projects.is_empty() && !addresses.is_empty() {
            return Ok(());
        }
        let ids: BTreeSet<SessionId> = record.session_ids(&filter)?.into_iter().collect();
        for id in ids {
            let Some(session) = record.session(id)? else { continue };
            if addresses.is_empty() || addresses.contains(&session.address.key) {
                visit(session)?;
            }
        }
        Ok(())
    }

    /// The notes and facts that were written within it. The span of a single session has none.
    pub(crate) fn notes_and_facts(&self, record: &Record) -> Result<NotesAndFacts> {
        let mut written = NotesAndFacts::default();
        if !matches!(self.rules.first(), Some(Erasure::Span { session: None, .. })) {
            return Ok(written);
        }
        for stored in record.revisions_after(0) {
            let revision = stored?.note;
            if self.covers_item(revision.project.as_deref(), revision.time) && !repeats_older_text(record, &revision)? {
                written.notes.insert(revision.id);
            }
        }
        for stored in record.facts_after(0) {
            let (_, fact) = stored?;
            if self.covers_item(fact.project.as_deref(), fact.valid_from) {
                written.facts.insert(fact.id);
            }
        }
        Ok(written)
    }
}

/// Pinning an old note or finishing its task makes a revision, but does not count as writing the note.
fn repeats_older_text(record: &Record, revision: &Note) -> Result<bool> {
    let is_repeated = |StoredNote { note: other, .. }: &StoredNote| {
        other.time < revision.time && other.project == revision.project && other.text() == revision.text()
    };
    Ok(record.revisions(revision.id)?.iter().any(is_repeated))
}
