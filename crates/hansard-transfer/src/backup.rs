//! Takes a backup, which is a copy of the record's file.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use hansard_store::Record;

use crate::copied::Copied;
use crate::destination::place_for_copy;
use crate::transfer::Transfer;

impl Transfer<'_> {
    /// Takes a consistent copy while everything runs, and verifies it before it replaces an earlier one.
    pub fn backup(&self, path: &Path) -> Result<Copied> {
        let path = place_for_copy(&self.store.home, path, |path| Ok(Record::is_copy(path)?))?;
        self.store.record.copy_to(&path, verify).with_context(|| format!("cannot back up to {}", path.display()))?;
        Copied::of(&Record::open_to_read(&path)?, &path)
    }
}

/// Fails if a backup is damaged.
pub(crate) fn verify(backup: &Record) -> Result<()> {
    let faults = backup.faults()?;
    ensure!(faults.is_empty(), "it is damaged: {}", faults.join("; "));
    Ok(())
}
