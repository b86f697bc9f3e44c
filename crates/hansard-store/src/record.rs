//! A connection to the record: making it, running statements on it, and closing it.

use std::cell::{Cell, OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::types::FromSql;
use rusqlite::{Connection, OpenFlags, Params, Row};

use crate::error::{Error, Result};
use crate::tally::Tally;
use crate::turnstile::BUSY_POLL;

/// How long a statement waits for another connection's lock.
const BUSY_WAIT: Duration = Duration::from_secs(30);
/// How long a writer that is closing waits for readers to let go of the log. An ordinary read takes a few milliseconds.
const CLOSING_PATIENCE: Duration = Duration::from_millis(100);
const CACHED_STATEMENTS: usize = 64;

/// An open record. Reads are its methods, and [`Record::write`] starts a transaction.
pub struct Record {
    pub(crate) connection: Connection,
    pub(crate) path: PathBuf,
    /// The last block that was read. A committed block's id is never reused, so this cannot go stale.
    pub(crate) block: RefCell<CachedBlock>,
    /// It is there from the first write on.
    pub(crate) tally: OnceCell<Tally>,
    /// Whether empty temporary tables stand in for those that the record's older format lacks.
    pub(crate) has_stand_ins: Cell<bool>,
}

/// A block of events, decompressed. The default one has an id that no block has.
#[derive(Default)]
pub(crate) struct CachedBlock {
    pub id: i64,
    pub plain: Vec<u8>,
}

impl Record {
    pub(crate) fn connect(path: &Path, flags: OpenFlags) -> Result<Self> {
        let mut connection = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.busy_handler(Some(keep_waiting))?;
        connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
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

    /// Whether the record had an older format when this connection opened it.
    pub fn awaits_upgrade(&self) -> bool {
        self.has_stand_ins.get()
    }

    pub(crate) fn run(&self, sql: &str, parameters: impl Params) -> Result<()> {
        self.run_counting(sql, parameters)?;
        Ok(())
    }

    /// Runs a statement, and returns how many rows it changed.
    pub(crate) fn run_counting(&self, sql: &str, parameters: impl Params) -> Result<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(parameters)?)
    }

    /// Every row of a query.
    pub(crate) fn all<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.connection.prepare_cached(sql)?.query_and_then(parameters, read)?.collect()
    }

    /// The first row of a query.
    pub(crate) fn first<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.connection.prepare_cached(sql)?.query_and_then(parameters, read)?.next().transpose()
    }

    /// The first column of the first row, if there is one and it is not null.
    pub(crate) fn value<T: FromSql>(&self, sql: &str, parameters: impl Params) -> Result<Option<T>> {
        Ok(self.first(sql, parameters, |row| Ok(row.get(0)?))?.flatten())
    }

    /// The first column of every row.
    pub(crate) fn column<T: FromSql>(&self, sql: &str, parameters: impl Params) -> Result<Vec<T>> {
        self.all(sql, parameters, |row| Ok(row.get(0)?))
    }

    /// Whether a query of the form `SELECT 1 FROM …` finds a row.
    pub(crate) fn exists(&self, sql: &str, parameters: impl Params) -> Result<bool> {
        Ok(self.value::<bool>(sql, parameters)?.is_some())
    }

    /// Runs several reads against one state of the record. Keep it short, since the log cannot be emptied meanwhile.
    pub fn snapshot<T, E: From<Error>>(&self, read: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let is_in_a_transaction = !self.connection.is_autocommit();
        if is_in_a_transaction {
            return read();
        }
        let _transaction = self.connection.unchecked_transaction().map_err(Error::from)?;
        read()
    }

    /// Copies what has been committed from the log into the record's own file. It never waits for another writer.
    pub(crate) fn checkpoint(&self) -> Result<()> {
        let since = Instant::now();
        // Frames that others commit after the first look are theirs to copy.
        let mut committed = i64::MAX;
        while since.elapsed() < CLOSING_PATIENCE {
            let frames = self.first("PRAGMA wal_checkpoint(PASSIVE)", [], |row| Ok((row.get(1)?, row.get(2)?)))?;
            // Both are negative while another process is copying.
            let (logged, copied): (i64, i64) = frames.unwrap_or_default();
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
}

/// Someone who copies `hansard.db` alone, once no process is left, must get every write.
impl Drop for Record {
    fn drop(&mut self) {
        let has_written = self.tally.get().is_some();
        if has_written {
            // If this fails, the writes are still safe in the log.
            let _ = self.checkpoint();
        }
    }
}

/// SQLite calls this while another connection holds a lock that it needs.
fn keep_waiting(tries: i32) -> bool {
    std::thread::sleep(BUSY_POLL);
    BUSY_POLL * tries.unsigned_abs() < BUSY_WAIT
}
