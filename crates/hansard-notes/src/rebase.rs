//! Carries an edit over to a note's current revision, field by field, and refuses it where another edit conflicts.

use anyhow::Result;
use hansard_model::{Note, Uid};
use hansard_request::Refusal;

/// Applies what an edit changed in the revision that it saw to the current one.
pub fn rebased(seen: Note, edited: Note, mut current: Note) -> Result<Note> {
    add_missing(&mut current.sources, edited.sources);
    add_missing(&mut current.links, edited.links);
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

fn add_missing(own: &mut Vec<Uid>, added: Vec<Uid>) {
    let missing: Vec<Uid> = added.into_iter().filter(|id| !own.contains(id)).collect();
    own.extend(missing);
}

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

pub fn changed_since(what: &str) -> anyhow::Error {
    Refusal::conflict(format!(
        "nothing was saved, because the note's {what} has been changed since that revision; read it again"
    ))
}
