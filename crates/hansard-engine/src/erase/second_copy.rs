//! A second copy of what must stay out, so that a backup cannot bring it back even when the record itself is lost.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use hansard_home::Home;
use hansard_home::off_record::RECORDED_BYTES;
use hansard_model::Seq;
use hansard_store::{Erasure, Record, Tx};

use super::forgotten::Forgotten;
use super::rows::erase_item;
use super::taken_back::UNCOPIED;

/// The setting with the number up to which the second copy has the record's rules and tombstones.
const COPIED: &str = "forget.copied";

/// The second copy has the record's format, and holds only ids, times, hashes and teammates' names.
fn path_of_copy(home: &Home) -> PathBuf {
    home.folder.join("forgotten.db")
}

/// Gives a record the rules and tombstones of the one that it is to replace. The rules take effect at the next
/// [`enforce`](super::enforce()).
pub fn carry_over(from: &Record, tx: &Tx) -> Result<()> {
    copy_forgotten(from, tx, 0, |_| true)?;
    copy_taken_back(from, tx)
}

/// As [`carry_over`], from the second copy if there is one.
pub fn carry_over_second_copy(home: &Home, into: &Record) -> Result<()> {
    let path = path_of_copy(home);
    if !path.exists() {
        return Ok(());
    }
    let copy = Record::open_to_write(&path)?;
    into.write(|tx| carry_over(&copy, tx))
}

/// Adds to the second copy what the record has gained.
pub(crate) fn update_second_copy(home: &Home, record: &Record) -> Result<()> {
    let copied = copied_through(home, record)?;
    let has_uncopied_take_backs = record.setting(UNCOPIED)?.is_some();
    if record.last_forgotten()? <= copied && !has_uncopied_take_backs {
        return Ok(());
    }
    let reached = record.totals()?.seq;
    let copy = Record::open_to_write(&path_of_copy(home))?;
    copy.write(|tx| {
        // A project's rule would put its name in the second copy, and all that it covered has tombstones anyway.
        copy_forgotten(record, tx, copied, |rule| !matches!(rule, Erasure::Span { project: Some(_), .. }))?;
        if has_uncopied_take_backs || copied == 0 {
            copy_taken_back(record, tx)?;
        }
        anyhow::Ok(())
    })?;
    copy.empty_log(Duration::ZERO)?;
    record.write(|tx| {
        tx.unset(UNCOPIED)?;
        Ok(tx.set(COPIED, &reached.to_string())?)
    })
}

/// The number up to which the second copy is complete. One that has been deleted is filled again from the start.
fn copied_through(home: &Home, record: &Record) -> Result<Seq> {
    match record.setting(COPIED)? {
        Some(seq) if path_of_copy(home).exists() => Ok(seq.parse().unwrap_or(0)),
        _ => Ok(0),
    }
}

fn copy_taken_back(from: &Record, tx: &Tx) -> Result<()> {
    for retraction in from.retractions() {
        let (author, id, times) = retraction?;
        tx.add_retraction(&author, id, &times)?;
    }
    for cut in from.cuts() {
        let (id, count) = cut?;
        tx.add_cut(id, count)?;
    }
    Ok(())
}

/// Copies the rules and tombstones that are numbered above `after`, and where each session went off the record.
fn copy_forgotten(from: &Record, tx: &Tx, after: Seq, is_wanted: impl Fn(&Erasure) -> bool) -> Result<()> {
    for (seq, rule) in from.erasures()? {
        if seq <= after || !is_wanted(&rule) {
            continue;
        }
        let before = tx.running_totals().seq;
        tx.add_erasure(&rule)?;
        if from.was_imported(seq)? {
            tx.mark_imported(before)?;
        }
    }
    for (key, bytes) in from.settings_below(RECORDED_BYTES)? {
        tx.set(&key, &bytes)?;
    }
    copy_tombstones(from, tx, after)
}

fn copy_tombstones(from: &Record, tx: &Tx, after: Seq) -> Result<()> {
    // When copying into the second copy, which has no items, this saves a look-up for each tombstone.
    let has_items = tx.running_totals().events != 0 || tx.note_count()? + tx.fact_count()? != 0;
    for tombstone in from.tombstones(after) {
        let tombstone = tombstone?;
        if tombstone.local {
            continue;
        }
        if tombstone.imported {
            tx.keep_out(tombstone.uid)?;
        } else if has_items && tx.holds(tombstone.uid)? {
            erase_item(tx, tombstone.uid, &mut Forgotten::default())?;
        } else {
            tx.add_tombstone(tombstone.uid, None, false)?;
        }
    }
    Ok(())
}
