//! Walking a note back through its revisions, one step at a time. Each step is itself a new revision.

use anyhow::{Context, Result};
use hansard_model::{Note, NoteState, Time, Uid};
use hansard_projects::write_and_regroup;
use hansard_request::{Actor, Refusal};
use hansard_store::{Record, Tx};

use crate::handle::Notes;
use crate::revisions::save_revision;
use crate::view::NoteView;

/// The revisions that one supersession wrote are no further apart than this, in milliseconds.
const ONE_SUPERSESSION_MS: i64 = 1000;

/// The revision itself or, if an undo made it, the one that it went back to.
fn original(record: &Record, note: &Note) -> Result<Note> {
    if let Some(revision) = note.restores
        && let Some(restored) = record.revision(revision)?
    {
        return Ok(restored.note);
    }
    Ok(note.clone())
}

/// The revision that an undo goes back to. None if the note is as it was first saved.
fn step_back(record: &Record, note: &Note) -> Result<Option<Note>> {
    let parents = original(record, note)?.parents;
    let parent = record.revisions(note.id)?.into_iter().rfind(|stored| parents.contains(&stored.note.revision));
    let Some(parent) = parent else { return Ok(None) };
    Ok(Some(Note { restores: parent.note.restores.or(Some(parent.note.revision)), ..parent.note }))
}

/// The revision of `successor` that was written together with the one that marked `old` as superseded.
fn revision_that_replaced(record: &Record, successor: Uid, old: &Note) -> Result<Option<Note>> {
    let time = original(record, old)?.time.0;
    let revisions = record.revisions(successor)?.into_iter().map(|stored| stored.note);
    Ok(revisions.rev().find(|revision| (0..=ONE_SUPERSESSION_MS).contains(&(time - revision.time.0))))
}

/// Brings back all the notes that the `replacing` revision of `successor` replaced, and takes back what that did to the
/// successor.
fn undo_supersession(record: &Record, successor: Note, replacing: &Note) -> Result<Vec<Note>> {
    let mut changes = Vec::new();
    for stored in record.superseded_by(successor.id)? {
        if let Some(revision) = revision_that_replaced(record, successor.id, &stored.note)?
            && revision.revision == replacing.revision
            && let Some(before) = step_back(record, &stored.note)?
        {
            changes.push(before);
        }
    }
    let is_unedited = original(record, &successor)?.revision == replacing.revision;
    changes.push(match step_back(record, replacing)? {
        // It was written only to replace the others.
        None => Note { state: NoteState::Rejected, restores: Some(replacing.revision), ..successor },
        Some(before) if is_unedited => before,
        Some(before) => Note { pinned: successor.pinned && before.pinned, restores: None, ..successor },
    });
    Ok(changes)
}

/// The revisions that undo the last step of a note. A supersession is one step, from whichever end it is undone.
fn plan(record: &Record, note: Note) -> Result<Vec<Note>> {
    let before = step_back(record, &note)?;
    // If the last step was that the note was replaced, that is undone from its successor's end.
    if let Some(id) = note.superseded_by
        && before.as_ref().is_some_and(|before| before.superseded_by != Some(id))
        && let Some(stored) = record.note(id)?
    {
        let successor = stored.note;
        if successor.state == NoteState::Superseded {
            return Err(Refusal::invalid(format!(
                "its successor has been replaced in turn; run `hansard notes undo {}` first",
                successor.reference()
            )));
        }
        if let Some(replacing) = revision_that_replaced(record, successor.id, &note)? {
            return undo_supersession(record, successor, &replacing);
        }
    }
    let changes = undo_supersession(record, note.clone(), &original(record, &note)?)?;
    if before.is_none() && changes.len() == 1 {
        return Err(Refusal::invalid(format!(
            "{} has no earlier revision; `hansard notes reject` withdraws it",
            note.reference()
        )));
    }
    Ok(changes)
}

impl Notes<'_> {
    /// Takes back the last change to a note that has not been taken back yet. `revision` is the one that the user saw.
    pub fn undo_note(&self, reference: &str, revision: Option<&str>, actor: Actor) -> Result<NoteView> {
        let seen = self.seen_revision(reference, revision)?;
        let saved = write_and_regroup(self.store, |tx| self.save_undo(tx, &seen, actor))?;
        self.store.home.request_scan();
        let (own, others): (Vec<Note>, Vec<Note>) = saved.into_iter().partition(|note| note.id == seen.id);
        let own = own.into_iter().next().context("the note was not changed")?;
        Ok(NoteView { notice: notice_about(&others), ..self.note_view(own)? })
    }

    /// Stores the revisions that undo `seen`, and returns them.
    fn save_undo(&self, tx: &Tx, seen: &Note, actor: Actor) -> Result<Vec<Note>> {
        if tx.note(seen.id)?.is_none_or(|current| current.note.revision != seen.revision) {
            return Err(Refusal::conflict(
                "nothing was undone, because the note has been changed since; read it again",
            ));
        }
        let mut saved = Vec::new();
        for mut change in plan(tx, seen.clone())? {
            // This reads through the caller's own view, which may be confined to other projects.
            let current = self.store.record.note(change.id)?;
            let current = current.ok_or_else(|| Refusal::invalid("that would change a note of another project"))?;
            // A teammate's pin does not become the user's rule by an undo.
            if change.author.is_some() {
                change.pinned = false;
            }
            if change.pinned || current.note.pinned {
                actor.check_may_change_rules()?;
            }
            saved.push(save_revision(tx, change, actor.origin(), Time::now())?);
        }
        Ok(saved)
    }
}

/// Says what an undo has done to the other notes that it changed, if there are any.
fn notice_about(others: &[Note]) -> Option<String> {
    if others.is_empty() {
        return None;
    }
    let outcomes = others.iter().map(|note| match note.state {
        NoteState::Rejected => format!("{} is withdrawn", note.reference()),
        _ => format!("{} is as it was before", note.reference()),
    });
    Some(outcomes.collect::<Vec<_>>().join(", "))
}
