//! Gathers the clues in what a store recorded before it was upgraded to a format that keeps them.

use std::collections::HashSet;

use anyhow::Result;
use hansard_model::{AddressId, Kind, Seq};
use hansard_store::{Clue, Direction, Record, Tx};

use crate::checkouts::{ask_for_survey, is_same_checkout, note_checkout, note_git_folder, succession_clue};
use crate::sightings::clues_in;

/// The setting with the last event that an upgrade left to be searched for clues.
const UNREAD_THROUGH: &str = "projects.unread_through";

/// Stores the clues in the events that an upgrade has left to be searched, if there are any.
pub fn read_old_sessions(record: &Record) -> Result<()> {
    let Some(through) = record.setting(UNREAD_THROUGH)? else { return Ok(()) };
    let clues = clues_through(record, through.parse()?)?;
    record.write_bulk(|tx| {
        for (address, clue) in clues {
            tx.add_clue(address, clue)?;
        }
        note_changes_of_address(tx)?;
        note_old_checkouts(tx)?;
        ask_for_survey(tx)?;
        Ok(tx.unset(UNREAD_THROUGH)?)
    })
}

/// The clues in the user's own sessions, up to and including the event with this number.
fn clues_through(record: &Record, through: Seq) -> Result<HashSet<(AddressId, Clue)>> {
    let mut clues = HashSet::new();
    let mut after = 0;
    loop {
        let page = record.events_between(after, through, Direction::Forward, &[Kind::ToolCall, Kind::ToolResult])?;
        let Some(last) = page.last() else { return Ok(clues) };
        after = last.row.seq;
        for run in page.chunk_by(|one, next| one.row.thread == next.row.thread) {
            if let Some(session) = record.session(run[0].row.session)?
                && session.author.is_none()
                && let Some(cwd) = &session.cwd
            {
                let found = clues_in(run.iter().map(|stored| &stored.event), cwd);
                clues.extend(found.into_iter().map(|clue| (session.address.id, clue)));
            }
        }
    }
}

/// Finds the folders whose sessions went from one address to another. The time of the last session at an address
/// stands for when its checkout was seen.
fn note_changes_of_address(tx: &Tx) -> Result<()> {
    let uses = tx.addresses_by_root()?;
    for pair in uses.windows(2) {
        let [(root, earlier, seen), (next_root, later, _)] = pair else { continue };
        if root == next_root {
            let is_same = is_same_checkout(root, None, &earlier.key, &later.key)
                || is_same_checkout(root, Some(*seen), &earlier.key, &later.key);
            tx.add_clue(earlier.id, succession_clue(later.id, is_same))?;
        }
    }
    Ok(())
}

/// Enters the repositories that the record knows only as folders.
fn note_old_checkouts(tx: &Tx) -> Result<()> {
    for folder in tx.folders() {
        let folder = folder?;
        if folder.certain && tx.checkout(&folder.path)?.is_none() {
            note_checkout(tx, &folder.path)?;
            note_git_folder(tx, &folder)?;
        }
    }
    Ok(())
}
