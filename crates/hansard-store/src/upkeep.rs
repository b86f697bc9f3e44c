//! Keeps the record's files small: its write-ahead log, and the pages that deleting has freed.

use std::time::Duration;

use rusqlite::OpenFlags;

use crate::error::Result;
use crate::record::Record;

/// How many free pages one transaction gives back, which is a few megabytes.
const PAGES_PER_STEP: u64 = 2000;

impl Record {
    /// The size of the write-ahead log.
    pub fn log_bytes(&self) -> u64 {
        self.path.with_extension("db-wal").metadata().map_or(0, |metadata| metadata.len())
    }

    /// Moves the log into the record and empties it. False if a reader still needs it after `patience`.
    pub fn empty_log(&self, patience: Duration) -> Result<bool> {
        let impatient = Self::connect(&self.path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        impatient.connection.busy_timeout(patience)?;
        impatient.connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA checkpoint_fullfsync = ON")?;
        Ok(impatient.value::<bool>("PRAGMA wal_checkpoint(TRUNCATE)", [])? == Some(false))
    }

    /// Returns free pages to the file system, in steps so that other writers get their turns.
    pub fn shrink(&self) -> Result<()> {
        let free_pages: u64 = self.value("PRAGMA freelist_count", [])?.unwrap_or(0);
        let step = format!("PRAGMA incremental_vacuum({PAGES_PER_STEP})");
        for _ in 0..free_pages.div_ceil(PAGES_PER_STEP) {
            // The statement frees a page for each row that is read from it.
            self.write_bulk(|tx| tx.all(&step, [], |_| Ok(())))?;
        }
        Ok(())
    }
}
