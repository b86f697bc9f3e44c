//! Gathers the clues that take more than a glance: those in the history of the repositories on this disk, and those in
//! what was recorded before clues were kept.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use hansard_model::{AddressId, Kind, Seq, Time};
use hansard_store::{Checkout, Clue, Direction, Folder, Record, Session, Tx};

use crate::address::is_path;
use crate::git;
use crate::grouping::regroup;
use crate::location::{Location, is_same_checkout, note_git_folder};
use crate::sightings::clues_in;

/// The setting that is there while a repository on this disk may have something to add.
const SURVEY_DUE: &str = "projects.survey";
/// The setting with the last event that an upgrade left to be searched for clues.
const UNREAD_THROUGH: &str = "projects.unread_through";

pub(crate) fn ask_for_survey(tx: &Tx) -> hansard_store::Result<()> {
    tx.set(SURVEY_DUE, "yes")
}

/// Stores what a session has shown. A teammate's session says nothing, or they could regroup the user's projects.
pub fn note_clues(tx: &Tx, session: &Session, clues: &[Clue]) -> Result<()> {
    let mut has_news = false;
    for clue in clues.iter().filter(|_| session.author.is_none()) {
        has_news |= tx.add_clue(session.address.id, *clue)?;
    }
    if has_news && is_path(&session.project.key) {
        ask_for_survey(tx)?;
    }
    Ok(())
}

/// Brings the clues, and then the projects, up to date. Call it with the capture lock.
pub fn survey(record: &Record, user: &std::path::Path) -> Result<()> {
    if let Some(through) = record.setting(UNREAD_THROUGH)? {
        read_old_sessions(record, through.parse()?)?;
    }
    if record.setting(SURVEY_DUE)?.is_some() {
        let last_clue = record.last_clue()?;
        let mut findings = Vec::new();
        for folder in record.folders() {
            let folder = folder?;
            let Some(checkout) = record.checkout(&folder.path)? else { continue };
            let place = Location::of(&folder.path, None, false, user);
            // Another repository may have taken the folder since.
            if place.certain && place.main == folder.path && place.key(record)? == folder.address.key {
                findings.push((ask_git(record, &folder, checkout)?, folder, checkout));
            }
        }
        record.write(|tx| {
            for (clues, folder, checkout) in findings {
                for clue in clues {
                    tx.add_clue(folder.address.id, clue)?;
                }
                tx.put_checkout(&folder.path, Checkout { surveyed: last_clue, ..checkout })?;
            }
            tx.unset(SURVEY_DUE)
        })?;
    }
    if record.has_stale_ties()? {
        record.write(regroup)?;
    }
    Ok(())
}

/// A repository's first commit, and the commits that it shares with the folders that are gone.
fn ask_git(record: &Record, folder: &Folder, checkout: Checkout) -> Result<Vec<Clue>> {
    let mut clues = Vec::new();
    if !record.has_first_commit(folder.address.id)? {
        let hash = git::first_commit(&folder.path).and_then(|hash| u64::from_str_radix(&hash, 16).ok());
        clues.extend(hash.map(|hash| Clue::FirstCommit(hash.cast_signed())));
    }
    let mut sought = BTreeSet::new();
    for (address, clue) in record.commits_without_remote(checkout.surveyed)? {
        if let Clue::Commit(commit) = clue
            && address != folder.address.id
        {
            sought.insert(commit);
        }
    }
    if !sought.is_empty() {
        let found = git::commits_among(&folder.path, &Vec::from_iter(sought));
        clues.extend(found.into_iter().flatten().map(Clue::Commit));
    }
    Ok(clues)
}

fn read_old_sessions(record: &Record, through: Seq) -> Result<()> {
    let mut clues: HashSet<(AddressId, Clue)> = HashSet::new();
    let mut after = 0;
    loop {
        let page = record.events_between(after, through, Direction::Forward, &[Kind::ToolCall, Kind::ToolResult])?;
        let Some(last) = page.last() else { break };
        after = last.row.seq;
        for run in page.chunk_by(|one, next| one.row.thread == next.row.thread) {
            let Some(session) = record.session(run[0].row.session)? else { continue };
            let Some(cwd) = session.cwd.as_deref().filter(|_| session.author.is_none()) else { continue };
            let found = clues_in(run.iter().map(|stored| &stored.event), cwd);
            clues.extend(found.into_iter().map(|clue| (session.address.id, clue)));
        }
    }
    record.write_bulk(|tx| {
        for (address, clue) in clues {
            tx.add_clue(address, clue)?;
        }
        note_old_checkouts(tx)?;
        ask_for_survey(tx)?;
        Ok(tx.unset(UNREAD_THROUGH)?)
    })
}

/// Finds the folders whose sessions went from one address to another. The time of the last session at an address
/// stands for when its checkout was seen.
fn note_old_checkouts(tx: &Tx) -> Result<()> {
    let uses = tx.addresses_by_root()?;
    for pair in uses.windows(2) {
        let [(root, earlier, seen), (next_root, later, _)] = pair else { continue };
        if root == next_root {
            let is_same = is_same_checkout(root, None, &earlier.key, &later.key)
                || is_same_checkout(root, Some(*seen), &earlier.key, &later.key);
            tx.add_clue(earlier.id, if is_same { Clue::Became(later.id) } else { Clue::FollowedBy(later.id) })?;
        }
    }
    for folder in tx.folders() {
        let folder = folder?;
        if folder.certain && tx.checkout(&folder.path)?.is_none() {
            tx.put_checkout(&folder.path, Checkout { seen: Time::now(), surveyed: 0 })?;
            note_git_folder(tx, &folder)?;
        }
    }
    Ok(())
}
