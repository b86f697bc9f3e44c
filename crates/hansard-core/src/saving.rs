//! Saving a note, and telling its author what else they should know, which takes a search and a trial of the context.

use anyhow::Result;
use hansard_home::redact::Redactor;
use hansard_model::Note;
use hansard_model::text::count;
use hansard_notes::{NEAR_DUPLICATE, NoteFields, NoteView, Saved, similarity};
use hansard_recall::Moment;
use hansard_request::Actor;

use crate::facade::Hansard;

/// This many of the closest notes are compared with a new one.
const COMPARED: usize = 4;

impl Hansard {
    /// Saves a new note, and points out those that say nearly the same.
    pub fn remember(&self, fields: &NoteFields, actor: Actor) -> Result<Saved> {
        let note = self.notes().remember(fields, actor)?;
        self.with_similar_notes(note, fields)
    }

    /// Replaces a note with a new one, which is like it in all but its text.
    pub fn supersede_note(&self, reference: &str, revision: Option<&str>, text: String, actor: Actor) -> Result<Saved> {
        let note = self.notes().supersede_note(reference, revision, text.clone(), actor)?;
        self.with_similar_notes(note, &NoteFields { text: Some(text), ..NoteFields::default() })
    }

    /// Replaces a note with one that is there already.
    pub fn replace_note(
        &self,
        reference: &str,
        revision: Option<&str>,
        successor: &str,
        actor: Actor,
    ) -> Result<NoteView> {
        let note = self.notes().replace_note(reference, revision, successor, actor)?;
        self.saved_view(note, &NoteFields::default())
    }

    /// `revision` is the one that the editor saw. A field that has been changed since, and differently, is refused.
    pub fn edit_note(
        &self,
        reference: &str,
        revision: Option<&str>,
        fields: &NoteFields,
        actor: Actor,
    ) -> Result<NoteView> {
        let note = self.notes().edit_note(reference, revision, fields, actor)?;
        self.saved_view(note, fields)
    }

    fn with_similar_notes(&self, note: Note, fields: &NoteFields) -> Result<Saved> {
        // The first note creates the store, which this connection would not see.
        let reopened = Self::open(self.home().clone())?;
        let text = note.text();
        // The note is saved, so an index that is being rebuilt must not make this look like a failure.
        let closest = reopened.recall().similar_notes(&text, note.project.as_deref(), COMPARED).unwrap_or_default();
        let mut similar = Vec::new();
        for other in closest {
            if other.id != note.id && similarity(&other.text(), &text) >= NEAR_DUPLICATE {
                similar.push(reopened.notes().note_view(other)?);
            }
        }
        Ok(Saved { similar, note: reopened.saved_view(note, fields)? })
    }

    /// With what the author should know: that a part was cut out, or that the rules no longer fit a session's start.
    fn saved_view(&self, note: Note, fields: &NoteFields) -> Result<NoteView> {
        let mut notice = None;
        if note.pinned {
            let left_out = self.recall().context(Moment::Start, "", None)?.rules_left_out;
            if left_out > 0 {
                notice = Some(format!(
                    "{} will not fit the budget at a session's start; shorten some, or raise inject.tokens in config.toml",
                    count(left_out, "pinned rule")
                ));
            }
        }
        let redacted = fields.has_secrets(&Redactor::of(&self.store.record)?);
        Ok(NoteView { redacted, notice, ..self.notes().note_view(note)? })
    }
}
