//! What teammates take back without leaving a tombstone: spans of sessions, edits to notes, and strings.
//!
//! Each is noted as well as carried out, so that it can be carried out again on a backup from before it.

use std::ops::Range;

use anyhow::Result;
use hansard_model::{Details, Event, Time, Uid};
use hansard_redact::REDACTED;
use hansard_store::{Session, Tx};

use super::purge::request_purge;
use super::retellings::drop_title_and_summary;

/// The setting that is there while the second copy lacks some of the retractions and cuts.
pub(super) const UNCOPIED: &str = "forget.uncopied";
/// The placeholder for a text from which a teammate has cut a string, until a sync brings the cut version.
const AWAITED: &str = "…";

/// How many strings have been cut out of the texts.
pub fn count_cuts<'a>(texts: impl IntoIterator<Item = &'a mut String>) -> usize {
    texts.into_iter().map(|text| text.matches(REDACTED).count()).sum()
}

/// Notes that a teammate has cut `count` strings out of an item.
pub fn note_cuts(tx: &Tx, id: Uid, count: usize) -> Result<()> {
    tx.add_cut(id, count)?;
    Ok(tx.set(UNCOPIED, "yes")?)
}

/// Notes that a teammate has taken back an item, or these times of a session.
pub fn note_retraction(tx: &Tx, author: &str, id: Uid, times: &Range<Time>) -> Result<()> {
    tx.add_retraction(author, id, times)?;
    Ok(tx.set(UNCOPIED, "yes")?)
}

/// Takes these times out of a session, if it is the author's.
pub fn take_back_span(tx: &Tx, author: &str, session: Uid, times: &Range<Time>) -> Result<()> {
    let Some(session) = tx.session_by_uid(session)? else { return Ok(()) };
    if session.author.as_deref() != Some(author) {
        return Ok(());
    }
    for thread in tx.threads(session.id)? {
        let covered = tx.rows_matching(thread.id, |row| times.contains(&row.time))?;
        let unshared = tx.release(session.id, thread.id, covered)?;
        // They get no tombstones, since a fork that has yet to arrive may keep them.
        tx.delete_events(&unshared)?;
    }
    drop_title_and_summary(tx, session.id)
}

/// Takes an author's revisions out of a note, and leaves those of others.
pub fn take_back_edits(tx: &Tx, author: Option<&str>, note: Uid) -> Result<()> {
    let revisions = tx.revisions(note)?;
    let others: Vec<_> = revisions.iter().filter(|stored| stored.note.author.as_deref() != author).collect();
    if others.len() == revisions.len() {
        return Ok(());
    }
    tx.delete_note(note)?;
    for stored in others {
        tx.add_revision(&stored.note)?;
    }
    request_purge(tx)
}

/// Carries out every noted retraction and cut once more. A restored record needs this, after it has been given those
/// of the record that it replaces.
pub fn take_back_again(tx: &Tx) -> Result<()> {
    for retraction in tx.retractions() {
        let (author, id, times) = retraction?;
        take_back_span(tx, &author, id, &times)?;
        take_back_edits(tx, Some(&author), id)?;
    }
    for cut in tx.cuts() {
        let (id, count) = cut?;
        blank_if_uncut(tx, id, count)?;
    }
    Ok(())
}

/// The string that was cut is not known here, so a copy from before the cut loses all of its text.
fn blank_if_uncut(tx: &Tx, id: Uid, count: usize) -> Result<()> {
    if let Some(mut stored) = tx.event_by_uid(id)?
        && count_cuts(stored.event.texts_mut()) < count
    {
        tx.revise(vec![Event { text: AWAITED.to_owned(), details: Details::default(), ..stored.event }])?;
    }
    if let Some(mut stored) = tx.revision(id)?
        && count_cuts(stored.note.texts_mut()) < count
    {
        blank(stored.note.texts_mut());
        tx.reword_revision(&stored)?;
    }
    if let Some(mut fact) = tx.fact(id)?
        && count_cuts(fact.texts_mut()) < count
    {
        blank(fact.texts_mut());
        tx.reword_fact(&fact)?;
    }
    if let Some(mut session) = tx.session_by_uid(id)?
        && count_cuts(session.texts_mut()) < count
    {
        // An emptied title stays, since it says that the session has lost an event.
        let title = session.title.clone().filter(String::is_empty);
        tx.reword_session(&Session { cwd: None, root: None, branch: None, model: None, title, ..session })?;
    }
    Ok(())
}

fn blank<'a>(texts: impl Iterator<Item = &'a mut String>) {
    for text in texts {
        AWAITED.clone_into(text);
    }
}
