//! Opens a store's record, and notices if it has gone missing.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use hansard_store::Record;

use crate::home::Home;

impl Home {
    pub fn record_path(&self) -> PathBuf {
        self.folder.join("hansard.db")
    }

    /// Whether there is a record. One that is gone from a store that has had one is an error, since it must not pass
    /// for an empty store.
    fn has_record(&self) -> Result<bool> {
        if self.record_path().try_exists()? {
            return Ok(true);
        }
        let has_index = self.generations("words").is_ok_and(|names| !names.is_empty());
        // Another process may have just created the store. It makes the record before the index, so look again.
        ensure!(
            !has_index || self.record_path().exists(),
            "{} is missing; run `hansard restore BACKUP`, or move the folder away to start again",
            self.record_path().display()
        );
        Ok(false)
    }

    /// Opens the record for reading. A store that has not been created yet reads as an empty one.
    pub fn open_record(&self) -> Result<Record> {
        Ok(if self.has_record()? { Record::open_to_read(&self.record_path())? } else { Record::empty()? })
    }

    /// Opens the record for writing, and creates the store if need be.
    pub fn write_record(&self) -> Result<Record> {
        self.create()?;
        self.has_record()?;
        Ok(Record::open_to_write(&self.record_path())?)
    }
}
