//! How far each transcript has been read, and what in it could not be.

use hansard_model::{Cursor, Unread};

use crate::error::Result;
use crate::record::Record;
use crate::sql::{json, paged};
use crate::transaction::Tx;

/// The tables that have rows for a file, under its path.
pub(crate) const TABLES_BY_PATH: &[&str] = &["files", "cursors", "unread"];
/// Only this many of a file's unread records are listed. All are counted.
const LISTED_PER_FILE: u64 = 20;

/// A file as it was when it was last read to its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileState {
    pub source: String,
    pub version: u32,
    pub size: u64,
    pub modified: i64,
}

#[derive(Clone, Debug)]
pub struct UnreadRecord {
    pub path: String,
    pub unread: Unread,
}

impl Record {
    pub fn file(&self, path: &str) -> Result<Option<FileState>> {
        self.first("SELECT source, version, size, modified FROM files WHERE path = ?", [path], |row| {
            Ok(FileState { source: row.get(0)?, version: row.get(1)?, size: row.get(2)?, modified: row.get(3)? })
        })
    }

    pub fn cursor(&self, path: &str) -> Result<Cursor> {
        Ok(self.first("SELECT cursor FROM cursors WHERE path = ?", [path], |row| json(row, 0))?.unwrap_or_default())
    }

    /// The paths that one source has read.
    pub fn files_of(&self, source: &str) -> impl Iterator<Item = Result<String>> {
        let page = "SELECT path FROM files WHERE path > ? AND source = ? ORDER BY path LIMIT 1000";
        paged(String::new(), String::clone, move |after| self.column(page, (after, source)))
    }

    /// How many records could not be read, and the first few.
    pub fn unread(&self, limit: usize) -> Result<(u64, Vec<UnreadRecord>)> {
        let count = self.value("SELECT sum(unread) FROM files WHERE path IN (SELECT path FROM unread)", [])?;
        let listed = self.all("SELECT path, line, reason FROM unread LIMIT ?", [limit], |row| {
            Ok(UnreadRecord { path: row.get(0)?, unread: Unread { line: row.get(1)?, reason: row.get(2)? } })
        })?;
        Ok((count.unwrap_or(0), listed))
    }
}

impl Tx<'_> {
    /// Saves how far a file has been read. Call it in the transaction that stores the events which the cursor covers.
    ///
    /// `restarted` says that the file was read from its start, so that earlier reports about it no longer hold.
    pub fn put_file(
        &self,
        path: &str,
        state: &FileState,
        cursor: &Cursor,
        unread: &[Unread],
        restarted: bool,
    ) -> Result<()> {
        let unread_count = self.add_unread(path, unread, restarted)?;
        let FileState { source, version, size, modified } = state;
        let values = (path, source, version, size, modified, unread_count);
        self.run("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", values)?;
        self.run("INSERT OR REPLACE INTO cursors VALUES (?, ?)", (path, serde_json::to_string(cursor)?))
    }

    /// Lists the records of a file that could not be read, and returns how many the file now has in all.
    fn add_unread(&self, path: &str, unread: &[Unread], restarted: bool) -> Result<u64> {
        // A report about the whole file, which has line 0, is made again by every read for which it still holds.
        let withdrawn =
            self.run_counting("DELETE FROM unread WHERE path = ? AND (line = 0 OR ?)", (path, restarted))?;
        let stored: u64 = self.value("SELECT unread FROM files WHERE path = ?", [path])?.unwrap_or(0);
        let before = if restarted { 0 } else { stored.saturating_sub(withdrawn as u64) };
        for (place, Unread { line, reason }) in (before..).zip(unread) {
            if place < LISTED_PER_FILE || *line == 0 {
                self.run("INSERT OR REPLACE INTO unread VALUES (?, ?, ?)", (path, line, reason))?;
            }
        }
        Ok(before + unread.len() as u64)
    }

    pub fn drop_file(&self, path: &str) -> Result<()> {
        for table in TABLES_BY_PATH {
            self.run(&format!("DELETE FROM {table} WHERE path = ?"), [path])?;
        }
        Ok(())
    }

    /// Drops the cursors that are unwanted, and says if there were any. Their files are read from the start when they
    /// next change.
    pub fn drop_cursors(&self, is_unwanted: impl Fn(&str) -> bool) -> Result<bool> {
        let mut unwanted: Vec<i64> = Vec::new();
        self.all("SELECT rowid, cursor FROM cursors", [], |row| {
            if is_unwanted(&row.get::<_, String>(1)?) {
                unwanted.push(row.get(0)?);
            }
            Ok(())
        })?;
        for row in &unwanted {
            self.run("DELETE FROM cursors WHERE rowid = ?", [row])?;
        }
        Ok(!unwanted.is_empty())
    }
}
