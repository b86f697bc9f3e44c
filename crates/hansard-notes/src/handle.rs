//! The handle through which a request reaches notes, and how it finds the note and the revision that are meant.

use anyhow::{Context, Result};
use hansard_home::Store;
use hansard_model::{Note, RefKind};
use hansard_request::Refusal;

/// This many digits of a revision's id name it.
pub const SHORT_REVISION: usize = 8;

/// Reads, saves and edits the notes of a store.
#[derive(Clone, Copy)]
pub struct Notes<'a> {
    pub(crate) store: &'a Store,
}

impl<'a> Notes<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self { store }
    }

    /// The current revision of the note with this ref.
    pub fn note_called(&self, reference: &str) -> Result<Note> {
        let id = self.store.resolve(reference, RefKind::Note)?;
        let stored = self.store.record.note(id)?.context("the note has just been forgotten")?;
        Ok(stored.note)
    }

    /// The revision that someone saw and is about to change, given by the start of its id. Without one, the current.
    pub(crate) fn seen_revision(&self, reference: &str, revision: Option<&str>) -> Result<Note> {
        let current = self.note_called(reference)?;
        let Some(revision) = revision else { return Ok(current) };
        let start = revision.trim().to_lowercase();
        let fits = |note: &Note| start.len() >= SHORT_REVISION && note.revision.to_string().starts_with(&start);
        let revisions = self.store.record.revisions(current.id)?;
        revisions.into_iter().map(|stored| stored.note).rfind(fits).ok_or_else(|| {
            Refusal::invalid(format!(
                "`{start}` is no revision of {reference}; `hansard show {reference}` gives the current one"
            ))
        })
    }
}
