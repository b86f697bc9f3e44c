//! Saving and editing notes. An edit starts from the revision that its author saw, and never undoes another's.

use std::path::Path;

use anyhow::{Context, Result};
use hansard_model::{Note, NoteState, Time};
use hansard_projects::{Projects, write_and_regroup};
use hansard_request::{Actor, Refusal};
use hansard_store::Tx;

use crate::fields::NoteFields;
use crate::handle::Notes;
use crate::permission::check_may_record;
use crate::rebase::{changed_since, rebased};
use crate::revisions::{save, supersede};

const DEFAULT_IMPORTANCE: u8 = 3;

impl Notes<'_> {
    /// Saves a new note.
    pub fn remember(&self, fields: &NoteFields, actor: Actor) -> Result<Note> {
        let replaced = self.notes_to_replace(fields)?;
        let mut note = Note { importance: DEFAULT_IMPORTANCE, ..Note::default() };
        let mut fields = fields.clone();
        // A successor holds where the widest of the notes that it replaces did, or they would vanish from there.
        match replaced.iter().min_by_key(|old| old.project.is_some()) {
            Some(widest) => note.project.clone_from(&widest.project),
            None => fields.global = fields.global.or(Some(false)),
        }
        self.add_note(note, &fields, &replaced, actor)
    }

    /// Replaces a note with a new one, which is like it in all but its text.
    pub fn supersede_note(&self, reference: &str, revision: Option<&str>, text: String, actor: Actor) -> Result<Note> {
        let old = self.seen_revision(reference, revision)?;
        let Note { kind, tags, importance, pinned, expires, recipient, project, author, .. } = old.clone();
        let expires = expires.filter(|end| *end > Time::now());
        let like = Note { kind, tags, importance, pinned, expires, recipient, project, author, ..Note::default() };
        self.add_note(like, &NoteFields { text: Some(text), ..NoteFields::default() }, &[old], actor)
    }

    /// Replaces a note with one that is there already.
    pub fn replace_note(&self, reference: &str, revision: Option<&str>, successor: &str, actor: Actor) -> Result<Note> {
        let old = self.seen_revision(reference, revision)?;
        let fields = NoteFields::default();
        self.write_note(self.note_called(successor)?, &fields, &[old], actor)
    }

    /// Changes a note. `revision` is the one that the editor saw. The edit is refused if one of its fields has been
    /// changed since, and differently.
    pub fn edit_note(
        &self,
        reference: &str,
        revision: Option<&str>,
        fields: &NoteFields,
        actor: Actor,
    ) -> Result<Note> {
        let has_new_words =
            fields.text.is_some() || fields.title.is_some() || fields.tags.is_some() || fields.recipient.is_some();
        if has_new_words {
            check_may_record(self.store, actor)?;
        }
        let seen = self.seen_revision(reference, revision)?;
        self.write_note(seen, fields, &self.notes_to_replace(fields)?, actor)
    }

    fn notes_to_replace(&self, fields: &NoteFields) -> Result<Vec<Note>> {
        fields.supersedes.iter().map(|old| self.note_called(old)).collect()
    }

    fn add_note(&self, note: Note, fields: &NoteFields, replaced: &[Note], actor: Actor) -> Result<Note> {
        check_may_record(self.store, actor)?;
        self.write_note(note, fields, replaced, actor)
    }

    /// `seen` has no id if the note is new. `replaced` are the notes that it supersedes, as its author saw them.
    fn write_note(&self, seen: Note, fields: &NoteFields, replaced: &[Note], actor: Actor) -> Result<Note> {
        self.store.home.reach.check_global(fields.global == Some(true))?;
        let mut edited = seen.clone();
        self.apply(&mut edited, fields)?;
        let saved = write_and_regroup(self.store, |tx| {
            let note = checked_edit(tx, seen, edited, fields, replaced, actor)?;
            let note = self.with_project(tx, note, fields.global)?;
            let saved = save(tx, note, actor.origin(), Time::now())?;
            for old in replaced {
                supersede(tx, old.id, saved.id, actor.origin(), saved.time)?;
            }
            Ok(saved)
        })?;
        self.store.home.request_scan();
        Ok(saved)
    }

    /// Makes the note one for all projects or for the current one. If neither was asked for, it stays where it is.
    fn with_project(&self, tx: &Tx, mut note: Note, global: Option<bool>) -> Result<Note> {
        match global {
            Some(true) => note.project = None,
            Some(false) => {
                let (address, _) = Projects::of(self.store).location(Path::new("")).settle(tx)?;
                note.project = Some(address.key);
            }
            None => {}
        }
        Ok(note)
    }
}

/// The note as the edit leaves its current revision. Refuses an edit that conflicts with another, or that changes a
/// standing rule without the right to.
fn checked_edit(
    tx: &Tx,
    seen: Note,
    edited: Note,
    fields: &NoteFields,
    replaced: &[Note],
    actor: Actor,
) -> Result<Note> {
    let current = tx.note(seen.id)?.map_or_else(|| seen.clone(), |stored| stored.note);
    let mut touches_a_rule = current.pinned;
    let is_being_pinned = fields.pinned == Some(true);
    // Whoever pins a note or changes its state must have read the text that it has now.
    if (is_being_pinned || fields.state.is_some()) && ![seen.text(), edited.text()].contains(&current.text()) {
        return Err(changed_since("text"));
    }
    let mut note = rebased(seen, edited, current)?;
    // A teammate's pinned note becomes the user's rule only if the user pins it.
    if note.author.is_some() && !is_being_pinned {
        note.pinned = false;
    }
    for old in replaced {
        let old_now = tx.note(old.id)?.context("the note has just been forgotten")?.note;
        check_may_replace(tx, &note, old, &old_now)?;
        touches_a_rule |= old_now.pinned;
        // The successor of one of the user's rules is a rule too, unless the edit says otherwise.
        if fields.pinned.is_none() && old_now.pinned && old_now.author.is_none() {
            note.pinned = true;
        }
    }
    if touches_a_rule || note.pinned {
        actor.check_may_change_rules()?;
    }
    Ok(note)
}

/// `old` is the note to be replaced as the author of `note` saw it, and `old_now` is its current revision.
fn check_may_replace(tx: &Tx, note: &Note, old: &Note, old_now: &Note) -> Result<()> {
    if note.state != NoteState::Active || old.id == note.id {
        return Err(Refusal::invalid("a note can be replaced only by another that still holds"));
    }
    if old_now.superseded_by != old.superseded_by || old_now.text() != old.text() {
        return Err(Refusal::conflict(format!(
            "nothing was saved, because {} has been changed since that revision; read it again",
            old.reference()
        )));
    }
    if let Some(successor) = tx.note(old_now.superseded_by.unwrap_or_default())?
        && successor.note.id != note.id
        && successor.note.state != NoteState::Rejected
    {
        return Err(Refusal::conflict(format!(
            "nothing was saved, because {} has been replaced already; supersede {} instead",
            old.reference(),
            successor.note.reference()
        )));
    }
    Ok(())
}
