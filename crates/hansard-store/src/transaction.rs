//! Write transactions: taking turns, numbering what they change, and committing.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::ops::Deref;
use std::path::Path;
use std::time::{Duration, Instant};

use hansard_model::{Seq, fault};

use crate::checksums::Tally;
use crate::record::BUSY_POLL;
use crate::{Error, Record, Result};

/// The longest that bulk work gives way to a small write, which may belong to a suspended process.
const GIVE_WAY: Duration = Duration::from_secs(1);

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
        // What is left in the tally is from a transaction that rolled back.
        self.tally()?.take();
        let transaction =
            rusqlite::Transaction::new_unchecked(&self.connection, rusqlite::TransactionBehavior::Immediate)
                .map_err(Error::from)?;
        let before = self.totals()?;
        let tx = Tx { record: self, totals: Cell::new(before), erasures: Default::default() };
        // A block id from a transaction that rolled back will be given out again.
        let result = work(&tx).and_then(|result| Ok(tx.commit(before, transaction).map(|()| result)?));
        result.inspect_err(|_| drop(self.block.take()))
    }

    /// The triggers cost a millisecond, which a connection that never writes is spared.
    fn tally(&self) -> Result<&Tally> {
        if let Some(tally) = self.tally.get() {
            return Ok(tally);
        }
        let started = self.start_tally()?;
        Ok(self.tally.get_or_init(|| started))
    }
}

/// The file on which small writers hold a shared lock while they wait.
pub(crate) fn turnstile(record: &Path) -> std::io::Result<File> {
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

    pub fn unset(&self, key: &str) -> Result<()> {
        self.run("DELETE FROM settings WHERE key = ?", [key]).map(drop)
    }

    fn commit(&self, before: Totals, transaction: rusqlite::Transaction) -> Result<()> {
        let Totals { seq, events, sessions, bytes } = self.totals.get();
        if self.totals.get() != before {
            self.run("UPDATE totals SET seq = ?, events = ?, sessions = ?, bytes = ?", (seq, events, sessions, bytes))?;
            self.run("INSERT OR IGNORE INTO commits VALUES (?, ?)", (seq, fastrand::i64(1..)))?;
        }
        self.save_tally(self.record.tally()?)?;
        fault::point()?;
        Ok(transaction.commit()?)
    }
}
