//! Copies the whole record to a file, and replaces it from one.

use std::fs::File;
use std::io;
use std::path::Path;

use hansard_model::fault;
use rusqlite::OpenFlags;
use rusqlite::backup::{Backup, StepResult};

use crate::error::{Error, Result};
use crate::record::Record;

impl Record {
    /// Writes a consistent copy, whatever else is running. It gets its name only once it is whole and has passed
    /// `check`.
    pub fn copy_to<E: From<Error>>(&self, path: &Path, check: impl FnOnce(&Self) -> Result<(), E>) -> Result<(), E> {
        let draft = path.with_added_extension("partial");
        let outcome = self.copy_through(&draft, path, check);
        if outcome.is_err() {
            let _ = std::fs::remove_file(&draft);
        }
        outcome
    }

    fn copy_through<E: From<Error>>(
        &self,
        draft: &Path,
        path: &Path,
        check: impl FnOnce(&Self) -> Result<(), E>,
    ) -> Result<(), E> {
        check(&self.write_draft(draft)?)?;
        fault::point().map_err(Error::from)?;
        std::fs::rename(draft, path).map_err(Error::from)?;
        Ok(())
    }

    /// Writes the copy, syncs it, and opens it for reading.
    fn write_draft(&self, draft: &Path) -> Result<Self> {
        File::create(draft)?;
        self.connection.execute("VACUUM INTO ?", [draft.to_string_lossy()])?;
        File::options().write(true).open(draft)?.sync_all()?;
        Self::connect(draft, OpenFlags::SQLITE_OPEN_READ_ONLY)
    }

    /// Replaces everything with the contents of `other`, in one transaction.
    pub fn replace_with(&mut self, other: &Self) -> Result<()> {
        const ALL_PAGES: i32 = -1;
        fault::point()?;
        self.block.take();
        let outcome = Backup::new(&other.connection, &mut self.connection)?.step(ALL_PAGES)?;
        match outcome {
            StepResult::Done => self.checkpoint(),
            _ => Err(io::Error::from(io::ErrorKind::ResourceBusy).into()),
        }
    }
}
