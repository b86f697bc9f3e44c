//! Opens the record, and creates or upgrades it when it is opened for writing.
//!
//! Readers never migrate, so a new format also needs stand-ins that make every older one readable.

use std::cmp::Ordering;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use hansard_model::fault;
use rusqlite::config::DbConfig;
use rusqlite::{OpenFlags, Transaction, TransactionBehavior};

use crate::error::{Error, Result, damaged};
use crate::record::Record;
use crate::turnstile;

/// The migration at index N takes a record from format N to the next. One that has been released is never edited.
const MIGRATIONS: &[&str] = &[
    include_str!("migrations/1.sql"),
    concat!(include_str!("migrations/2.sql"), include_str!("migrations/2-rows.sql")),
];
/// The tables that a record of format 1 lacks.
const TABLES_SINCE_FORMAT_1: &str = include_str!("migrations/2.sql");
/// The format that this version writes.
pub const FORMAT: u32 = MIGRATIONS.len() as u32;

/// The indexes always sync, so the record must too, or after a power cut they could be ahead of it.
const WRITER_SETTINGS: &str = "
    PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;
    PRAGMA cache_size = -16000; PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 8000000;
    PRAGMA wal_autocheckpoint = 2000;";

impl Record {
    /// Opens for reading only. This works where the folder cannot be written, and never waits for a writer.
    pub fn open_to_read(path: &Path) -> Result<Self> {
        Self::connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?.refreshed()
    }

    /// Makes a reader as good as a newly opened one, even if the record has been restored or upgraded meanwhile.
    pub fn refreshed(self) -> Result<Self> {
        self.block.take();
        match self.format()? {
            0 => Err(damaged("the file is empty")),
            FORMAT if self.awaits_upgrade() => Self::open_to_read(&self.path),
            FORMAT => Ok(self),
            older if older < FORMAT => {
                self.add_stand_ins()?;
                Ok(self)
            }
            newer => Err(Error::Newer(newer)),
        }
    }

    /// Readers never migrate, so until a writer has, they see the newer tables as empty.
    fn add_stand_ins(&self) -> Result<()> {
        if !self.has_stand_ins.replace(true) {
            let tables = TABLES_SINCE_FORMAT_1.replace("CREATE TABLE", "CREATE TEMP TABLE");
            self.connection.execute_batch(&format!("PRAGMA temp_store = MEMORY; {tables}"))?;
        }
        Ok(())
    }

    /// Opens for reading whatever can still be read, even of a file that was cut short.
    pub fn open_damaged(path: &Path) -> Result<Self> {
        let record = Self::connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        record.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
        record.value::<i64>("SELECT count(*) FROM sqlite_schema", [])?;
        if record.format()? < FORMAT {
            record.add_stand_ins()?;
        }
        Ok(record)
    }

    /// Whether the file is a copy that [`Record::copy_to`] made, and neither a live record nor another database.
    pub fn is_copy(path: &Path) -> Result<bool> {
        // This byte of SQLite's header tells a live record, which is in WAL mode, from a copy, which is not.
        const JOURNAL_MODE_AT: usize = 18;
        const ROLLBACK_JOURNAL: u8 = 1;
        let mut header = [0; JOURNAL_MODE_AT + 1];
        let is_whole = File::open(path)?.read_exact(&mut header).is_ok();
        if !is_whole || !header.starts_with(b"SQLite format 3") || header[JOURNAL_MODE_AT] != ROLLBACK_JOURNAL {
            return Ok(false);
        }
        let sql = "SELECT count(*) = 5 FROM sqlite_schema
                   WHERE name IN ('totals', 'commits', 'blocks', 'members', 'erasures')";
        let has_our_tables = Self::open_damaged(path).and_then(|record| record.value(sql, []));
        Ok(matches!(has_our_tables, Ok(Some(true))))
    }

    pub fn is_writable(path: &Path) -> Result<bool> {
        Ok(!Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?.connection.is_readonly(rusqlite::MAIN_DB)?)
    }

    /// A record with nothing in it, which stands in for a store that does not exist yet.
    pub fn empty() -> Result<Self> {
        let record = Self::connect(Path::new(":memory:"), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        record.migrate(MIGRATIONS)?;
        Ok(record)
    }

    /// Opens for writing, and creates or upgrades the record if need be.
    pub fn open_to_write(path: &Path) -> Result<Self> {
        Self::open_with(path, MIGRATIONS)
    }

    fn open_with(path: &Path, migrations: &[&str]) -> Result<Self> {
        if !path.exists() {
            Self::create(path, migrations)?;
        }
        let record = Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        if record.format()? == 0 {
            return Err(damaged("the file is empty"));
        }
        record.connection.execute_batch(WRITER_SETTINGS)?;
        let format = record.format()?;
        match (format as usize).cmp(&migrations.len()) {
            Ordering::Greater => return Err(Error::Newer(format)),
            Ordering::Less => record.upgrade(migrations)?,
            Ordering::Equal => {}
        }
        Ok(record)
    }

    /// Takes a backup and migrates, unless another process has done so meanwhile.
    fn upgrade(&self, migrations: &[&str]) -> Result<()> {
        let _lock = turnstile::lock(&self.path)?;
        let format = self.format()?;
        if (format as usize) < migrations.len() {
            self.copy_to(&self.path.with_extension(format!("format-{format}.backup")), |_| Ok::<_, Error>(()))?;
            self.migrate(migrations)?;
            self.checkpoint()?;
        }
        Ok(())
    }

    /// Builds the record under another name, so that a file at `path` is always whole.
    fn create(path: &Path, migrations: &[&str]) -> Result<()> {
        let _lock = turnstile::lock(path)?;
        if path.exists() {
            return Ok(());
        }
        let draft = path.with_extension("new");
        File::create(&draft)?;
        let record = Self::connect(&draft, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        record.connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = MEMORY")?;
        record.migrate(migrations)?;
        record.close_draft()?;
        // The log of a record that was deleted must not be applied to this one.
        for stale in ["db-wal", "db-shm"] {
            let _ = std::fs::remove_file(path.with_extension(stale));
        }
        Ok(std::fs::rename(draft, path)?)
    }

    /// Closes a draft, leaving one file that will open in WAL mode.
    fn close_draft(self) -> Result<()> {
        self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        Ok(self.connection.execute_batch("PRAGMA journal_mode = WAL")?)
    }

    fn format(&self) -> Result<u32> {
        Ok(self.value("PRAGMA user_version", [])?.unwrap_or_default())
    }

    fn migrate(&self, migrations: &[&str]) -> Result<()> {
        let transaction = Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)?;
        for (done, migration) in migrations.iter().enumerate().skip(self.format()? as usize) {
            transaction.execute_batch(&format!("{migration}; PRAGMA user_version = {}", done + 1))?;
            fault::point()?;
        }
        self.reset_checksums()?;
        fault::point()?;
        Ok(transaction.commit()?)
    }
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use super::*;

    fn store_with_a_setting() -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("hansard.db");
        Record::open_to_write(&path).unwrap().write(|tx| tx.set("kept", "yes")).unwrap();
        (folder, path)
    }

    #[test]
    fn a_failed_migration_changes_nothing() {
        let (_folder, path) = store_with_a_setting();
        let broken = [MIGRATIONS, &["DELETE FROM settings", "DROP TABLE events; SELECT nothing FROM nowhere"]].concat();
        assert!(Record::open_with(&path, &broken).is_err());
        let record = Record::open_to_read(&path).unwrap();
        assert_eq!(record.setting("kept").unwrap().as_deref(), Some("yes"));
        assert!(record.faults().unwrap().is_empty());
    }

    #[test]
    fn a_migration_takes_a_backup_and_the_older_binary_then_refuses_the_store() {
        let (_folder, path) = store_with_a_setting();
        Record::open_with(&path, &[MIGRATIONS, &["DELETE FROM settings"]].concat()).unwrap();
        assert!(matches!(Record::open_to_read(&path), Err(Error::Newer(_))));
        assert!(matches!(Record::open_to_write(&path), Err(Error::Newer(_))));
        let backup = Record::open_to_read(&path.with_extension(format!("format-{FORMAT}.backup"))).unwrap();
        assert_eq!(backup.setting("kept").unwrap().as_deref(), Some("yes"));
    }
}
