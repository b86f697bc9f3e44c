//! Opening the record, upgrading it, copying it and closing it.

use std::cell::{Cell, OnceCell, RefCell};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hansard_model::fault;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use crate::checksums::Tally;
use crate::sql::damaged;
use crate::transaction::turnstile;
use crate::{Error, Result, Totals};

/// Each takes the format from its index to the next. A released one is never edited.
const MIGRATIONS: &[&str] = &[
    include_str!("migrations/1.sql"),
    concat!(include_str!("migrations/2.sql"), include_str!("migrations/2-rows.sql")),
];
/// The tables that a record of format 1 lacks.
const TABLES_SINCE_FORMAT_1: &str = include_str!("migrations/2.sql");
pub const FORMAT: u32 = MIGRATIONS.len() as u32;

const BUSY_WAIT: Duration = Duration::from_secs(30);
pub(crate) const BUSY_POLL: Duration = Duration::from_millis(1);
/// How long a writer that is closing waits for readers to let go of the log. An ordinary read takes a few milliseconds.
const CLOSING_PATIENCE: Duration = Duration::from_millis(100);

pub struct Record {
    pub(crate) connection: Connection,
    pub(crate) path: PathBuf,
    /// The last block that was read. A block's id is never reused, so this cannot go stale.
    pub(crate) block: RefCell<(i64, Vec<u8>)>,
    /// It is there from the first write on.
    pub(crate) tally: OnceCell<Tally>,
    has_stand_ins: Cell<bool>,
}

impl Record {
    /// Opens for reading only. This works where the folder cannot be written, and never waits for a writer.
    pub fn open_to_read(path: &Path) -> Result<Self> {
        Self::connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?.refreshed()
    }

    /// As good as opened anew, whatever was restored or upgraded since.
    pub fn refreshed(self) -> Result<Self> {
        self.block.take();
        match self.format()? {
            0 => Err(damaged("the file is empty")),
            FORMAT if self.awaits_upgrade() => Self::open_to_read(&self.path),
            FORMAT => Ok(self),
            older if older < FORMAT => self.add_stand_ins().map(|()| self),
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

    /// Whether the record had an older format when this connection opened it.
    pub fn awaits_upgrade(&self) -> bool {
        self.has_stand_ins.get()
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
        const ROLLBACK_JOURNAL: u8 = 1;
        let mut header = [0; 19];
        let is_whole = std::io::Read::read_exact(&mut File::open(path)?, &mut header).is_ok();
        if !is_whole || !header.starts_with(b"SQLite format 3") || header[18] != ROLLBACK_JOURNAL {
            return Ok(false);
        }
        let sql = "SELECT count(*) = 5 FROM sqlite_schema WHERE name IN ('totals', 'commits', 'blocks', 'members', 'erasures')";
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
        // The indexes always sync, so the record must too, or they could outrun it.
        record.connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA cache_size = -16000;
             PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 8000000; PRAGMA wal_autocheckpoint = 2000;",
        )?;
        match record.format()? {
            newer if newer as usize > migrations.len() => return Err(Error::Newer(newer)),
            older if (older as usize) < migrations.len() => record.upgrade(migrations)?,
            _ => {}
        }
        Ok(record)
    }

    /// Takes a backup and migrates, unless another process is first.
    fn upgrade(&self, migrations: &[&str]) -> Result<()> {
        let turnstile = turnstile(&self.path)?;
        turnstile.lock()?;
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
        let turnstile = turnstile(path)?;
        turnstile.lock()?;
        if !path.exists() {
            let draft = path.with_extension("new");
            File::create(&draft)?;
            let record = Self::connect(&draft, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
            record.connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = MEMORY")?;
            record.migrate(migrations)?;
            record.seal()?;
            for stale in ["db-wal", "db-shm"] {
                let _ = std::fs::remove_file(path.with_extension(stale));
            }
            std::fs::rename(draft, path)?;
        }
        Ok(())
    }

    /// Closes a draft, leaving one file that will open in WAL mode.
    fn seal(self) -> Result<()> {
        self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        Ok(self.connection.execute_batch("PRAGMA journal_mode = WAL")?)
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self> {
        let mut connection = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.busy_handler(Some(keep_waiting))?;
        connection.set_prepared_statement_cache_capacity(64);
        // This keeps `-wal` and `-shm` in place, without which a sandboxed agent could not open the record at all.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        Ok(Self {
            connection,
            path: path.to_owned(),
            block: RefCell::default(),
            tally: OnceCell::new(),
            has_stand_ins: Cell::new(false),
        })
    }

    fn format(&self) -> Result<u32> {
        Ok(self.value("PRAGMA user_version", [])?.unwrap_or_default())
    }

    fn migrate(&self, migrations: &[&str]) -> Result<()> {
        let transaction =
            rusqlite::Transaction::new_unchecked(&self.connection, rusqlite::TransactionBehavior::Immediate)?;
        for (done, migration) in migrations.iter().enumerate().skip(self.format()? as usize) {
            transaction.execute_batch(&format!("{migration}; PRAGMA user_version = {}", done + 1))?;
            fault::point()?;
        }
        self.reset_checksums()?;
        fault::point()?;
        Ok(transaction.commit()?)
    }

    /// Writes a consistent copy, whatever else is running. It takes its name only once it is whole and has passed `check`.
    pub fn copy_to<E: From<Error>>(&self, path: &Path, check: impl FnOnce(&Self) -> Result<(), E>) -> Result<(), E> {
        let draft = path.with_added_extension("partial");
        let write = || -> Result<Self> {
            File::create(&draft)?;
            self.connection.execute("VACUUM INTO ?", [draft.to_string_lossy()])?;
            File::options().write(true).open(&draft)?.sync_all()?;
            Self::connect(&draft, OpenFlags::SQLITE_OPEN_READ_ONLY)
        };
        let checked = write().map_err(E::from).and_then(|copy| check(&copy));
        let named = checked
            .and_then(|()| Ok(fault::point().and_then(|()| std::fs::rename(&draft, path)).map_err(Error::from)?));
        named.inspect_err(|_| drop(std::fs::remove_file(&draft)))
    }

    /// Replaces everything with the contents of `other`, in one transaction.
    pub fn replace_with(&mut self, other: &Self) -> Result<()> {
        fault::point()?;
        self.block.take();
        let outcome = rusqlite::backup::Backup::new(&other.connection, &mut self.connection)?.step(-1)?;
        match outcome {
            rusqlite::backup::StepResult::Done => self.checkpoint(),
            _ => Err(std::io::Error::from(std::io::ErrorKind::ResourceBusy).into()),
        }
    }

    pub fn totals(&self) -> Result<Totals> {
        let read = |row: &rusqlite::Row| {
            Ok(Totals { seq: row.get(0)?, events: row.get(1)?, sessions: row.get(2)?, bytes: row.get(3)? })
        };
        self.first("SELECT seq, events, sessions, bytes FROM totals", [], read)?
            .ok_or_else(|| damaged("the totals are missing"))
    }

    pub fn setting(&self, key: &str) -> Result<Option<String>> {
        self.value("SELECT value FROM settings WHERE key = ?", [key])
    }

    /// The settings whose keys start with `prefix`, with those keys.
    pub fn settings_below(&self, prefix: &str) -> Result<Vec<(String, String)>> {
        let sql = "SELECT key, value FROM settings WHERE key >= ?1 AND key < ?1 || '~'";
        self.all(sql, [prefix], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// Runs several reads against one state of the record. Keep it short: it pins the log.
    pub fn snapshot<T, E: From<Error>>(&self, read: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let _open = self
            .connection
            .is_autocommit()
            .then(|| self.connection.unchecked_transaction())
            .transpose()
            .map_err(Error::from)?;
        read()
    }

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

    /// Copies what has been committed from the log into the record's own file. It never waits for another writer.
    fn checkpoint(&self) -> Result<()> {
        let copy = || -> Result<(i64, i64)> {
            let frames = self.first("PRAGMA wal_checkpoint(PASSIVE)", [], |row| Ok((row.get(1)?, row.get(2)?)))?;
            Ok(frames.unwrap_or_default())
        };
        let since = Instant::now();
        let mut committed = i64::MAX;
        while since.elapsed() < CLOSING_PATIENCE {
            // Both are negative while another process is copying.
            let (logged, copied) = copy()?;
            if logged >= 0 {
                committed = committed.min(logged);
            }
            if copied >= committed {
                break;
            }
            std::thread::sleep(BUSY_POLL);
        }
        Ok(())
    }

    /// Returns free pages to the file system, a few megabytes at a time.
    pub fn shrink(&self) -> Result<()> {
        let free = || self.value::<u64>("PRAGMA freelist_count", []);
        for _ in 0..free()?.unwrap_or(0).div_ceil(2000) {
            self.write_bulk(|tx| tx.all("PRAGMA incremental_vacuum(2000)", [], |_| Ok(())))?;
        }
        Ok(())
    }
}

/// Someone who copies `hansard.db` alone, once no process is left, must get every write.
impl Drop for Record {
    fn drop(&mut self) {
        if self.tally.get().is_some() {
            // If this fails, the writes are still safe in the log.
            let _ = self.checkpoint();
        }
    }
}

fn keep_waiting(tries: i32) -> bool {
    std::thread::sleep(BUSY_POLL);
    BUSY_POLL * tries.unsigned_abs() < BUSY_WAIT
}

#[cfg(test)]
mod tests {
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
    fn pitfall_24_a_migration_takes_a_backup_and_the_older_binary_then_refuses_the_store() {
        let (_folder, path) = store_with_a_setting();
        Record::open_with(&path, &[MIGRATIONS, &["DELETE FROM settings"]].concat()).unwrap();
        assert!(matches!(Record::open_to_read(&path), Err(Error::Newer(_))));
        assert!(matches!(Record::open_to_write(&path), Err(Error::Newer(_))));
        let backup = Record::open_to_read(&path.with_extension(format!("format-{FORMAT}.backup"))).unwrap();
        assert_eq!(backup.setting("kept").unwrap().as_deref(), Some("yes"));
    }
}
