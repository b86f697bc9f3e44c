//! Removes deleted text from the places where it lingers: indexes, logs, free pages and copies of the record.
//!
//! The transaction that deletes text also notes that a purge is due, so that a kill cannot leave the text there.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use hansard_derive::{graph, vectors, words};
use hansard_home::{Home, Writer, cores};
use hansard_store::{Record, Tx};

use crate::indexing;

/// The setting that holds the [`PurgeState`].
const UNPURGED: &str = "forget.unpurged";
/// How long a purge waits for readers to let go of the record's log.
const LOG_PATIENCE: Duration = Duration::from_secs(5);

/// Whether deleted text may still be in an index or a log.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PurgeState {
    Done,
    /// Something was forgotten, so the copies of the record and Hansard's log files go too.
    Due,
    /// Text went without the user's forgetting it, as by expiring, so the copies of the record stay.
    DueSparingCopies,
}

impl PurgeState {
    fn read(record: &Record) -> Result<Self> {
        Ok(match record.setting(UNPURGED)?.as_deref() {
            None | Some("no") => Self::Done,
            Some("yes") => Self::Due,
            Some(_) => Self::DueSparingCopies,
        })
    }

    fn write(self, tx: &Tx) -> Result<()> {
        let word = match self {
            Self::Done => "no",
            Self::Due => "yes",
            Self::DueSparingCopies => "expired",
        };
        Ok(tx.set(UNPURGED, word)?)
    }
}

pub(super) fn is_purge_due(record: &Record) -> Result<bool> {
    Ok(PurgeState::read(record)? != PurgeState::Done)
}

/// Asks for a purge that also removes the copies of the record.
pub fn request_purge(tx: &Tx) -> Result<()> {
    PurgeState::Due.write(tx)
}

/// Asks for a purge that spares the copies of the record, unless a purge is due already.
pub(crate) fn mark_expired(tx: &Tx) -> Result<()> {
    if !is_purge_due(tx)? {
        request_purge_but_keep_copies(tx)?;
    }
    Ok(())
}

/// Asks for a purge that spares the copies of the record, whatever was due before. A restored record needs this, so
/// that the copy of the one that it replaces stays.
pub fn request_purge_but_keep_copies(tx: &Tx) -> Result<()> {
    PurgeState::DueSparingCopies.write(tx)
}

/// Runs `delete` so that a purge which it asks for spares the copies of the record. What a teammate takes back must
/// not cost the user those.
pub fn without_losing_copies<T>(tx: &Tx, delete: impl FnOnce() -> Result<T>) -> Result<T> {
    let before = PurgeState::read(tx)?;
    let deleted = delete()?;
    if PurgeState::read(tx)? != before {
        request_purge_but_keep_copies(tx)?;
    }
    Ok(deleted)
}

/// Removes deleted text from the indexes, the logs and free pages, and gives the space back. Returns false if a reader
/// still pins a log. Call it with the rebuild lock.
pub fn purge(writer: &Writer) -> Result<bool> {
    let Writer { home, record, .. } = writer;
    let state = PurgeState::read(record)?;
    if state == PurgeState::Done {
        return Ok(true);
    }
    indexing::catch_up(writer)?;
    let index = words::open(home, record)?;
    let is_graph_clean = std::thread::scope(|scope| {
        let merging = scope.spawn(|| index.map(|index| index.purge(cores())).transpose());
        words::sweep(writer)?;
        vectors::purge(home, record)?;
        let is_graph_clean = graph::purge(writer)?;
        record.shrink()?;
        merging.join().map_err(|_| anyhow!("the word index is damaged; run `hansard reindex`"))??;
        anyhow::Ok(is_graph_clean)
    })?;
    if state == PurgeState::Due {
        remove_copies_and_logs(home)?;
    }
    let is_clean = record.empty_log(LOG_PATIENCE)? && is_graph_clean;
    if is_clean {
        record.write(|tx| PurgeState::Done.write(tx))?;
    }
    Ok(is_clean)
}

/// The copies of the record that an upgrade or a restore left in the store.
pub(crate) fn copies_of_record(home: &Home) -> Result<Vec<PathBuf>> {
    let is_copy = |name: &str| name.starts_with("hansard.") && name.contains(".backup");
    let mut copies = Vec::new();
    for entry in home.folder.read_dir()? {
        let entry = entry?;
        if is_copy(&entry.file_name().to_string_lossy()) {
            copies.push(entry.path());
        }
    }
    Ok(copies)
}

/// The copies hold the forgotten text too, and Hansard's log files may quote it.
fn remove_copies_and_logs(home: &Home) -> Result<()> {
    home.sweep("restore", &[])?;
    let copies = copies_of_record(home)?;
    let logs = home.log_files().into_iter().filter(|log| log.exists());
    for path in copies.into_iter().chain(logs) {
        fs::remove_file(&path).with_context(|| format!("cannot delete {}", path.display()))?;
    }
    Ok(())
}
