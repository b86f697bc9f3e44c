//! Saving and editing notes. An edit starts from the revision that its author saw, and never undoes another's.

use anyhow::{Context, Result};
use hansard_model::{Note, NoteState, Time};
use hansard_projects::Projects;
use hansard_request::{Actor, Refusal};

use crate::fields::NoteFields;
use crate::note::{Notes, save, supersede};

/// The value of one field after two edits of the same revision.
fn merged<T: PartialEq>(what: &str, seen: T, edited: T, current: T) -> Result<T> {
    if edited == seen {
        Ok(current)
    } else if current == seen || current == edited {
        Ok(edited)
    } else {
        Err(changed_since(what))
    }
}

fn changed_since(what: &str) -> anyhow::Error {
    Refusal::conflict(format!(
        "nothing was saved, because the note's {what} has been changed since that revision; read it again"
    ))
}

/// Applies what an edit changed in the revision that it saw to the current one.
fn rebased(seen: Note, edited: Note, mut current: Note) -> Result<Note> {
    for (own, added) in [(&mut current.sources, edited.sources), (&mut current.links, edited.links)] {
        let new: Vec<_> = added.into_iter().filter(|id| !own.contains(id)).collect();
        own.extend(new);
    }
    let (title, body) =
        merged("text", (seen.title, seen.body), (edited.title, edited.body), (current.title, current.body))?;
    let (state, superseded_by) = merged(
        "state",
        (seen.state, seen.superseded_by),
        (edited.state, edited.superseded_by),
        (current.state, current.superseded_by),
    )?;
    Ok(Note {
        title,
        body,
        state,
        superseded_by,
        kind: merged("kind", seen.kind, edited.kind, current.kind)?,
        tags: merged("list of tags", seen.tags, edited.tags, current.tags)?,
        importance: merged("importance", seen.importance, edited.importance, current.importance)?,
        pinned: merged("pin", seen.pinned, edited.pinned, current.pinned)?,
        expires: merged("expiry", seen.expires, edited.expires, current.expires)?,
        status: merged("status", seen.status, edited.status, current.status)?,
        recipient: merged("recipient", seen.recipient, edited.recipient, current.recipient)?,
        ..current
    })
}

impl Notes<'_> {
    /// Saves a new note.
    pub fn remember(&self, fields: &NoteFields, actor: Actor) -> Result<Note> {
        let replaced = self.notes_to_replace(fields)?;
        let mut note = Note { importance: 3, ..Note::default() };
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

    /// `revision` is the one that the editor saw. A field that has been changed since, and differently, is refused.
    pub fn edit_note(
        &self,
        reference: &str,
        revision: Option<&str>,
        fields: &NoteFields,
        actor: Actor,
    ) -> Result<Note> {
        if fields.text.is_some() || fields.title.is_some() {
            self.check_may_record(actor)?;
        }
        let seen = self.seen_revision(reference, revision)?;
        self.write_note(seen, fields, &self.notes_to_replace(fields)?, actor)
    }

    fn notes_to_replace(&self, fields: &NoteFields) -> Result<Vec<Note>> {
        fields.supersedes.iter().map(|old| self.note_called(old)).collect()
    }

    fn add_note(&self, note: Note, fields: &NoteFields, replaced: &[Note], actor: Actor) -> Result<Note> {
        self.check_may_record(actor)?;
        self.write_note(note, fields, replaced, actor)
    }

    /// `seen` has no id if the note is new. `replaced` are the notes that it supersedes, as its author saw them.
    fn write_note(&self, seen: Note, fields: &NoteFields, replaced: &[Note], actor: Actor) -> Result<Note> {
        self.store.home.reach.check_global(fields.global == Some(true))?;
        let mut edited = seen.clone();
        self.apply(&mut edited, fields)?;
        let saved = hansard_projects::keep(self.store, |tx| {
            let current = tx.note(seen.id)?.map_or_else(|| seen.clone(), |stored| stored.note);
            let mut touches_a_rule = current.pinned;
            let passes_judgement = fields.pinned == Some(true) || fields.state.is_some();
            if passes_judgement && ![seen.text(), edited.text()].contains(&current.text()) {
                return Err(changed_since("text"));
            }
            let mut note = rebased(seen, edited, current)?;
            // A teammate's pinned note becomes the user's rule only if the user pins it.
            note.pinned &= note.author.is_none() || fields.pinned == Some(true);
            for old in replaced {
                let now = tx.note(old.id)?.context("the note has just been forgotten")?.note;
                if note.state != NoteState::Active || old.id == note.id {
                    return Err(Refusal::invalid("a note can be replaced only by another that still holds"));
                } else if now.superseded_by != old.superseded_by || now.text() != old.text() {
                    return Err(Refusal::conflict(format!(
                        "nothing was saved, because {} has been changed since that revision; read it again",
                        old.reference()
                    )));
                }
                if let Some(successor) = tx.note(now.superseded_by.unwrap_or_default())?
                    && successor.note.id != note.id
                    && successor.note.state != NoteState::Rejected
                {
                    return Err(Refusal::conflict(format!(
                        "nothing was saved, because {} has been replaced already; supersede {} instead",
                        old.reference(),
                        successor.note.reference()
                    )));
                }
                touches_a_rule |= now.pinned;
                note.pinned |= fields.pinned.is_none() && now.pinned && now.author.is_none();
            }
            if touches_a_rule || note.pinned {
                actor.check_may_change_rules()?;
            }
            match fields.global {
                Some(true) => note.project = None,
                Some(false) => note.project = Some(Projects::of(self.store).place("".as_ref()).settle(tx)?.0.key),
                None => {}
            }
            let saved = save(tx, note, actor.origin(), Time::now())?;
            for old in replaced {
                supersede(tx, old.id, saved.id, actor.origin(), saved.time)?;
            }
            Ok(saved)
        })?;
        self.store.home.nudge();
        Ok(saved)
    }
}
