//! Stores the clues that sessions show, and gathers those that take longer to find: the ones in the history of the
//! repositories on this disk.

mod upgrade;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use hansard_store::{Checkout, Clue, Folder, Record, Session, Tx};

use crate::checkouts::{SURVEY_DUE, ask_for_survey};
use crate::git;
use crate::grouping::regroup;
use crate::location::Location;
use crate::paths::is_path;

/// What git has said of one checkout.
struct Finding {
    folder: Folder,
    checkout: Checkout,
    clues: Vec<Clue>,
}

/// Stores the clues that a session has shown. A teammate's are ignored, or they could regroup the user's projects.
pub fn note_clues(tx: &Tx, session: &Session, clues: &[Clue]) -> Result<()> {
    if session.author.is_some() {
        return Ok(());
    }
    let mut has_new_clues = false;
    for clue in clues {
        has_new_clues |= tx.add_clue(session.address.id, *clue)?;
    }
    if has_new_clues && is_path(&session.project.key) {
        ask_for_survey(tx)?;
    }
    Ok(())
}

/// Brings the clues, and then the projects, up to date. Call it with the capture lock.
pub fn survey(record: &Record, user: &Path) -> Result<()> {
    upgrade::read_old_sessions(record)?;
    if record.setting(SURVEY_DUE)?.is_some() {
        survey_checkouts(record, user)?;
    }
    if record.has_stale_ties()? {
        record.write(regroup)?;
    }
    Ok(())
}

/// Asks git about each checkout that is still there, and then stores all the answers in one transaction.
fn survey_checkouts(record: &Record, user: &Path) -> Result<()> {
    let last_clue = record.last_clue()?;
    let mut findings = Vec::new();
    for folder in record.folders() {
        let folder = folder?;
        let Some(checkout) = record.checkout(&folder.path)? else { continue };
        let location = Location::of(&folder.path, None, false, user);
        // Another repository may have taken the folder since.
        if location.certain && location.main == folder.path && location.key(record)? == folder.address.key {
            let clues = ask_git(record, &folder, checkout)?;
            findings.push(Finding { folder, checkout, clues });
        }
    }
    record.write(|tx| {
        for Finding { folder, checkout, clues } in findings {
            for clue in clues {
                tx.add_clue(folder.address.id, clue)?;
            }
            tx.put_checkout(&folder.path, Checkout { surveyed: last_clue, ..checkout })?;
        }
        tx.unset(SURVEY_DUE)
    })?;
    Ok(())
}

/// A repository's first commit, and the commits that it shares with the folders that are gone.
fn ask_git(record: &Record, folder: &Folder, checkout: Checkout) -> Result<Vec<Clue>> {
    let mut clues = Vec::new();
    if !record.has_first_commit(folder.address.id)?
        && let Some(digits) = git::first_commit(&folder.path)
        && let Ok(hash) = u64::from_str_radix(&digits, 16)
    {
        clues.push(Clue::FirstCommit(hash.cast_signed()));
    }
    let mut sought = BTreeSet::new();
    for (address, clue) in record.commits_without_remote(checkout.surveyed)? {
        if let Clue::Commit(commit) = clue
            && address != folder.address.id
        {
            sought.insert(commit);
        }
    }
    if !sought.is_empty()
        && let Some(found) = git::commits_among(&folder.path, &Vec::from_iter(sought))
    {
        clues.extend(found.into_iter().map(Clue::Commit));
    }
    Ok(clues)
}
