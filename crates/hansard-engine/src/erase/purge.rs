//! Removing what was deleted from the places where it lingers.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use hansard_derive::{graph, vectors, words};
use hansard_home::{Home, Writer};
use hansard_store::{Record, Tx};

use crate::indexing;

/// The setting that says deleted text may still be in an index or a log: `yes`, `no`, or `expired` if the
/// copies of the record are to be spared.
const UNPURGED: &str = "forget.unpurged";

pub fn mark_unpurged(tx: &Tx) -> Result<()> {
    Ok(tx.set(UNPURGED, "yes")?)
}

pub fn mark_expired(tx: &Tx) -> Result<()> {
    if unpurged(tx)?.is_none() { spare_copies(tx) } else { Ok(()) }
}

pub(super) fn unpurged(record: &Record) -> Result<Option<String>> {
    Ok(record.setting(UNPURGED)?.filter(|state| state != "no"))
}

/// For a record that takes another's place: it is purged, but the copy of the one that it replaces stays.
pub fn spare_copies(tx: &Tx) -> Result<()> {
    Ok(tx.set(UNPURGED, "expired")?)
}

/// For what a teammate takes back, which must not cost the user the copies of their record.
pub fn sparing_copies<T>(tx: &Tx, delete: impl FnOnce() -> Result<T>) -> Result<T> {
    let before = unpurged(tx)?;
    let deleted = delete()?;
    if unpurged(tx)? != before { spare_copies(tx).map(|()| deleted) } else { Ok(deleted) }
}

/// Removes deleted text from the indexes, the logs and free pages, and returns the space. False if a reader still pins a
/// log. Call it with the rebuild lock.
pub fn purge(writer: &Writer) -> Result<bool> {
    let Writer { home, record, .. } = writer;
    let Some(state) = unpurged(record)? else { return Ok(true) };
    indexing::catch_up(writer)?;
    let index = words::open(home, record)?;
    let is_graph_clean = std::thread::scope(|scope| {
        let merging = scope.spawn(|| index.map(|index| index.purge(hansard_home::cores())).transpose());
        words::sweep(writer)?;
        vectors::purge(home, record)?;
        let is_graph_clean = graph::purge(writer)?;
        record.shrink()?;
        merging.join().map_err(|_| anyhow::anyhow!("the word index is damaged; run `hansard reindex`"))??;
        anyhow::Ok(is_graph_clean)
    })?;
    if state == "yes" {
        remove_copies(home)?;
    }
    let is_clean = record.empty_log(Duration::from_secs(5))? && is_graph_clean;
    if is_clean {
        record.write(|tx| tx.set(UNPURGED, "no"))?;
    }
    Ok(is_clean)
}

/// The copies of the record that an upgrade or a restore left.
pub fn copies(home: &Home) -> Result<Vec<PathBuf>> {
    let is_copy = |name: &str| name.starts_with("hansard.") && name.contains(".backup");
    let entries = home.folder.read_dir()?.collect::<Result<Vec<_>, _>>()?.into_iter();
    Ok(entries.filter(|entry| is_copy(&entry.file_name().to_string_lossy())).map(|entry| entry.path()).collect())
}

/// They hold the text too, and the log may quote it.
fn remove_copies(home: &Home) -> Result<()> {
    home.sweep("restore", &[])?;
    let mut paths = copies(home)?.into_iter().chain(home.log_files().into_iter().filter(|log| log.exists()));
    paths.try_for_each(|path| std::fs::remove_file(&path).with_context(|| format!("cannot delete {}", path.display())))
}
