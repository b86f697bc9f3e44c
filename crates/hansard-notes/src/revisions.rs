//! Stores notes. Every change is a new revision, so any can be undone.

use std::time::SystemTime;

use anyhow::Result;
use hansard_home::redact::Redactor;
use hansard_model::{Note, NoteState, Origin, Time, Uid};
use hansard_request::Refusal;
use hansard_store::Tx;

/// Stores `note` as the revision after all of its heads. A note without an id is new.
pub fn save(tx: &Tx, note: Note, origin: Origin, now: Time) -> Result<Note> {
    save_revision(tx, Note { restores: None, ..note }, origin, now)
}

/// As [`save`], but keeps the mark by which an undo says which revision it went back to.
pub(crate) fn save_revision(tx: &Tx, mut note: Note, origin: Origin, now: Time) -> Result<Note> {
    Redactor::of(tx)?.clean_all(note.texts_mut());
    let heads = tx.heads(note.id)?;
    if note.id == Uid::default() {
        note.id = random_id();
    }
    // A clock that is behind must not put a revision before its parent.
    note.time = heads.iter().map(|head| Time(head.note.time.0 + 1)).fold(now, Time::max);
    note.revision = random_id();
    note.parents = heads.iter().map(|head| head.note.revision).collect();
    note.origin = origin;
    note.author = None;
    if !tx.add_revision(&note)? {
        return Err(Refusal::not_found("the note has just been forgotten"));
    }
    Ok(note)
}

/// Marks the `old` note as replaced. Does nothing if it is gone, or would replace itself.
pub fn supersede(tx: &Tx, old: Uid, by: Uid, origin: Origin, now: Time) -> Result<()> {
    if let Some(old) = tx.note(old)?
        && old.note.id != by
    {
        save(tx, Note { state: NoteState::Superseded, superseded_by: Some(by), ..old.note }, origin, now)?;
    }
    Ok(())
}

fn random_id() -> Uid {
    let random = fastrand::u128(..).to_string();
    let time_and_process = format!("{:?} {}", SystemTime::now(), std::process::id());
    Uid::of(&[&random, &time_and_process])
}
