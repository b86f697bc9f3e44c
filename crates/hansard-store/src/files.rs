//! How far each transcript has been read, and what in it could not be.

use hansard_model::{Cursor, Unread};

use crate::sql::{json, paged};
use crate::{Record, Result, Tx};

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
    /// Saves the cursor, in the transaction that stores the events it covers.
    pub fn put_file(
        &self,
        path: &str,
        state: &FileState,
        cursor: &Cursor,
        unread: &[Unread],
        restarted: bool,
    ) -> Result<()> {
        // What was said of the whole file is said again by every read that still finds it so.
        let withdrawn = self.run("DELETE FROM unread WHERE path = ? AND (line = 0 OR ?)", (path, restarted))? as u64;
        let before = self.value::<u64>("SELECT unread FROM files WHERE path = ?", [path])?.filter(|_| !restarted);
        let before = before.unwrap_or(0).saturating_sub(withdrawn);
        for (place, Unread { line, reason }) in (before..).zip(unread) {
            if place < LISTED_PER_FILE || *line == 0 {
                self.run("INSERT OR REPLACE INTO unread VALUES (?, ?, ?)", (path, line, reason))?;
            }
        }
        let FileState { source, version, size, modified } = state;
        self.run(
            "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)",
            (path, source, version, size, modified, before + unread.len() as u64),
        )?;
        self.run("INSERT OR REPLACE INTO cursors VALUES (?, ?)", (path, serde_json::to_string(cursor)?)).map(drop)
    }

    pub fn drop_file(&self, path: &str) -> Result<()> {
        ["files", "cursors", "unread"]
            .iter()
            .try_for_each(|table| self.run(&format!("DELETE FROM {table} WHERE path = ?"), [path]).map(drop))
    }

    /// Drops the cursors that are unwanted, and says if there were any. Their files are read from the start when they
    /// next change.
    pub fn drop_cursors(&self, is_unwanted: impl Fn(&str) -> bool) -> Result<bool> {
        let each = self.all("SELECT rowid, cursor FROM cursors", [], |row| {
            Ok(is_unwanted(&row.get::<_, String>(1)?).then_some(row.get::<_, i64>(0)?))
        })?;
        for row in each.iter().flatten() {
            self.run("DELETE FROM cursors WHERE rowid = ?", [row])?;
        }
        Ok(each.iter().any(Option::is_some))
    }
}
