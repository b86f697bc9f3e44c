//! Opening the record, upgrading it, and transactions.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hansard_model::{Seq, fault};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use crate::sql::damaged;
use crate::{Error, Result};

/// Each takes the format from its index to the next. A released one is never edited.
const MIGRATIONS: &[&str] = &[include_str!("migrations/1.sql")];
pub const FORMAT: u32 = MIGRATIONS.len() as u32;

const BUSY_WAIT: Duration = Duration::from_secs(30);
const BUSY_POLL: Duration = Duration::from_millis(1);
/// The longest that bulk work gives way to a small write, which may belong to a suspended process.
const GIVE_WAY: Duration = Duration::from_secs(1);

pub struct Record {
    pub(crate) connection: Connection,
    path: PathBuf,
    /// The last block that was read. A block's id is never reused, so this cannot go stale.
    pub(crate) block: RefCell<(i64, Vec<u8>)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub seq: Seq,
    pub events: i64,
    /// Sessions and documents.
    pub sessions: i64,
    /// Of event text, before compression.
    pub bytes: i64,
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
            FORMAT => Ok(self),
            0 => Err(damaged("the file is empty")),
            older if older < FORMAT => Err(Error::Older(older)),
            newer => Err(Error::Newer(newer)),
        }
    }

    /// Opens for reading whatever can still be read, even of a file that was cut short.
    pub fn open_damaged(path: &Path) -> Result<Self> {
        let record = Self::connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        record.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
        record.value::<i64>("SELECT count(*) FROM sqlite_schema", [])?;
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
            older if (older as usize) < migrations.len() => {
                record.copy_to(&path.with_extension(format!("format-{older}.backup")), |_| Ok::<_, Error>(()))?;
                record.migrate(migrations)?;
            }
            _ => {}
        }
        Ok(record)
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
        Ok(Self { connection, path: path.to_owned(), block: RefCell::default() })
    }

    fn format(&self) -> Result<u32> {
        Ok(self.value("PRAGMA user_version", [])?.unwrap_or_default())
    }

    fn migrate(&self, migrations: &[&str]) -> Result<()> {
        let transaction =
            rusqlite::Transaction::new_unchecked(&self.connection, rusqlite::TransactionBehavior::Immediate)?;
        for (done, migration) in migrations.iter().enumerate().skip(self.format()? as usize) {
            transaction.execute_batch(&format!("{migration}; PRAGMA user_version = {}", done + 1))?;
        }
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
        match rusqlite::backup::Backup::new(&other.connection, &mut self.connection)?.step(-1)? {
            rusqlite::backup::StepResult::Done => Ok(()),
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

    /// A short transaction that someone is waiting for. Bulk work gives way to it.
    pub fn write<T, E: From<Error>>(&self, work: impl FnOnce(&Tx) -> Result<T, E>) -> Result<T, E> {
        let waiting = turnstile(&self.path).map_err(Error::from)?;
        let _ = waiting.try_lock_shared();
        self.transact(work)
    }

    /// One of a series of transactions. SQLite's own lock is not fair, and would starve small writes.
    pub fn write_bulk<T, E: From<Error>>(&self, work: impl FnOnce(&Tx) -> Result<T, E>) -> Result<T, E> {
        let (waiting, since) = (turnstile(&self.path).map_err(Error::from)?, Instant::now());
        while waiting.try_lock().is_err() && since.elapsed() < GIVE_WAY {
            std::thread::sleep(BUSY_POLL);
        }
        drop(waiting);
        self.transact(work)
    }

    fn transact<T, E: From<Error>>(&self, work: impl FnOnce(&Tx) -> Result<T, E>) -> Result<T, E> {
        let transaction =
            rusqlite::Transaction::new_unchecked(&self.connection, rusqlite::TransactionBehavior::Immediate)
                .map_err(Error::from)?;
        let before = self.totals()?;
        let tx = Tx { record: self, totals: Cell::new(before), erasures: Default::default() };
        // A block id from a transaction that rolled back will be given out again.
        let result = work(&tx).and_then(|result| Ok(tx.commit(before, transaction).map(|()| result)?));
        result.inspect_err(|_| drop(self.block.take()))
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

    /// Returns free pages to the file system, a few megabytes at a time.
    pub fn shrink(&self) -> Result<()> {
        let free = || self.value::<u64>("PRAGMA freelist_count", []);
        for _ in 0..free()?.unwrap_or(0).div_ceil(2000) {
            self.write_bulk(|tx| tx.all("PRAGMA incremental_vacuum(2000)", [], |_| Ok(())))?;
        }
        Ok(())
    }
}

fn keep_waiting(tries: i32) -> bool {
    std::thread::sleep(BUSY_POLL);
    BUSY_POLL * tries.unsigned_abs() < BUSY_WAIT
}

/// The file on which small writers hold a shared lock while they wait.
fn turnstile(record: &Path) -> std::io::Result<File> {
    File::options().create(true).append(true).read(true).open(record.with_file_name("writers.lock"))
}

/// An open write transaction. Reads through it see its own changes.
pub struct Tx<'a> {
    record: &'a Record,
    totals: Cell<Totals>,
    pub(crate) erasures: RefCell<Option<std::rc::Rc<[crate::Erasure]>>>,
}

impl Deref for Tx<'_> {
    type Target = Record;

    fn deref(&self) -> &Record {
        self.record
    }
}

impl Tx<'_> {
    pub(crate) fn adjust(&self, change: impl FnOnce(&mut Totals)) -> Totals {
        let mut totals = self.totals.get();
        change(&mut totals);
        self.totals.set(totals);
        totals
    }

    /// The totals with this transaction's changes so far.
    pub fn running_totals(&self) -> Totals {
        self.totals.get()
    }

    pub(crate) fn next_seq(&self) -> Seq {
        self.adjust(|totals| totals.seq += 1).seq
    }

    pub fn set(&self, key: &str, value: &str) -> Result<()> {
        self.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key, value)).map(drop)
    }

    fn commit(&self, before: Totals, transaction: rusqlite::Transaction) -> Result<()> {
        let Totals { seq, events, sessions, bytes } = self.totals.get();
        if self.totals.get() != before {
            self.run("UPDATE totals SET seq = ?, events = ?, sessions = ?, bytes = ?", (seq, events, sessions, bytes))?;
            self.run("INSERT OR IGNORE INTO commits VALUES (?, ?)", (seq, fastrand::i64(1..)))?;
        }
        fault::point()?;
        Ok(transaction.commit()?)
    }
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
