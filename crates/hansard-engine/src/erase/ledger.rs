//! A second copy of what must stay out, so that a backup cannot bring it back even when the record itself is lost.

use std::path::PathBuf;

use anyhow::Result;
use hansard_home::Home;
use hansard_home::off_record::RECORDED_BYTES;
use hansard_model::Seq;
use hansard_store::{Erasure, Record, Tx};

use super::Forgotten;
use super::rows::erase_item;
use super::taken_back::UNCOPIED;

/// The setting with the number up to which the ledger has the record's rules and tombstones.
const COPIED: &str = "forget.copied";

/// It has the record's format, and holds only ids, times, hashes and teammates' names.
fn path(home: &Home) -> PathBuf {
    home.folder.join("forgotten.db")
}

/// Gives a record the rules and tombstones of the one that it is to replace. The rules wait for `enforce`.
pub fn carry_over(from: &Record, tx: &Tx) -> Result<()> {
    copy(from, tx, 0, |_| true)?;
    copy_taken_back(from, tx)
}

/// The same from the ledger, if there is one.
pub fn carry_over_ledger(home: &Home, into: &Record) -> Result<()> {
    if !path(home).exists() {
        return Ok(());
    }
    let ledger = Record::open_to_write(&path(home))?;
    into.write(|tx| carry_over(&ledger, tx))
}

/// Adds to the ledger what the record has gained.
pub fn update(home: &Home, record: &Record) -> Result<()> {
    let copied = record.setting(COPIED)?.filter(|_| path(home).exists()).and_then(|seq| seq.parse().ok()).unwrap_or(0);
    let has_taken_back = record.setting(UNCOPIED)?.is_some();
    if record.last_forgotten()? <= copied && !has_taken_back {
        return Ok(());
    }
    let reached = record.totals()?.seq;
    // A project's rule would put its name there, and all that it covered has tombstones.
    let is_nameless = |rule: &Erasure| !matches!(rule, Erasure::Span { project: Some(_), .. });
    let ledger = Record::open_to_write(&path(home))?;
    ledger.write(|tx| {
        copy(record, tx, copied, is_nameless)?;
        if has_taken_back || copied == 0 { copy_taken_back(record, tx) } else { Ok(()) }
    })?;
    ledger.empty_log(std::time::Duration::ZERO)?;
    record.write(|tx| {
        tx.unset(UNCOPIED)?;
        Ok(tx.set(COPIED, &reached.to_string())?)
    })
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

fn copy(from: &Record, tx: &Tx, after: Seq, is_wanted: impl Fn(&Erasure) -> bool) -> Result<()> {
    for (seq, rule) in from.erasures()?.into_iter().filter(|(seq, rule)| *seq > after && is_wanted(rule)) {
        let before = tx.running_totals().seq;
        tx.add_erasure(&rule)?;
        if from.was_imported(seq)? {
            tx.mark_imported(before)?;
        }
    }
    for (key, bytes) in from.settings_below(RECORDED_BYTES)? {
        tx.set(&key, &bytes)?;
    }
    // The ledger has no items, so there is none to look for.
    let is_empty = tx.running_totals().events == 0 && tx.note_count()? + tx.fact_count()? == 0;
    for stone in from.tombstones(after) {
        let stone = stone?;
        if stone.local {
            continue;
        } else if stone.imported {
            tx.keep_out(stone.uid)?;
        } else if !is_empty && tx.holds(stone.uid)? {
            erase_item(tx, stone.uid, &mut Forgotten::default())?;
        } else {
            tx.bury(stone.uid, None, false)?;
        }
    }
    Ok(())
}
