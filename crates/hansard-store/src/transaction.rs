//! Write transactions: taking turns, numbering what they change, and committing.

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::rc::Rc;

use hansard_model::{Seq, fault};
use rusqlite::{Row, Transaction, TransactionBehavior};

use crate::erasure::Erasure;
use crate::error::{Error, Result, damaged};
use crate::record::Record;
use crate::tally::Tally;
use crate::turnstile;

/// The counts that every transaction keeps up to date.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// The last number that was given out.
    pub seq: Seq,
    pub events: i64,
    /// Sessions and documents.
    pub sessions: i64,
    /// Of event text, before compression.
    pub bytes: i64,
}

impl Record {
    pub fn totals(&self) -> Result<Totals> {
        let read =
            |row: &Row| Ok(Totals { seq: row.get(0)?, events: row.get(1)?, sessions: row.get(2)?, bytes: row.get(3)? });
        let totals = self.first("SELECT seq, events, sessions, bytes FROM totals", [], read)?;
        totals.ok_or_else(|| damaged("the totals are missing"))
    }

    /// A short transaction that someone is waiting for. Bulk work gives way to it.
    pub fn write<T, E: From<Error>>(&self, work: impl FnOnce(&Tx) -> Result<T, E>) -> Result<T, E> {
        let _turn = turnstile::ask_for_turn(&self.path).map_err(Error::from)?;
        self.transact(work)
    }

    /// One of a series of transactions. It first gives way to any short one that is waiting.
    pub fn write_bulk<T, E: From<Error>>(&self, work: impl FnOnce(&Tx) -> Result<T, E>) -> Result<T, E> {
        turnstile::give_way(&self.path).map_err(Error::from)?;
        self.transact(work)
    }

    fn transact<T, E: From<Error>>(&self, work: impl FnOnce(&Tx) -> Result<T, E>) -> Result<T, E> {
        // What is left in the tally is from a transaction that rolled back.
        self.tally()?.take();
        let transaction =
            Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate).map_err(Error::from)?;
        let before = self.totals()?;
        let tx = Tx { record: self, totals: Cell::new(before), erasures: RefCell::new(None) };
        let outcome = work(&tx).and_then(|value| {
            tx.commit(before, transaction)?;
            Ok(value)
        });
        if outcome.is_err() {
            // The cached block may be one of this transaction's, whose id will now be given out again.
            self.block.take();
        }
        outcome
    }

    /// Starts the tally at the first write, since its triggers cost a millisecond that a reader need not pay.
    fn tally(&self) -> Result<&Tally> {
        if let Some(tally) = self.tally.get() {
            return Ok(tally);
        }
        let started = self.start_tally()?;
        Ok(self.tally.get_or_init(|| started))
    }
}

/// An open write transaction. Reads through it see its own changes.
pub struct Tx<'a> {
    record: &'a Record,
    totals: Cell<Totals>,
    /// The stored erasures, once they have been read. Whatever changes them must empty this.
    pub(crate) erasures: RefCell<Option<Rc<[Erasure]>>>,
}

impl Deref for Tx<'_> {
    type Target = Record;

    fn deref(&self) -> &Record {
        self.record
    }
}

impl Tx<'_> {
    /// Changes the running totals, and returns them.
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

    fn commit(&self, before: Totals, transaction: Transaction) -> Result<()> {
        let Totals { seq, events, sessions, bytes } = self.totals.get();
        if self.totals.get() != before {
            self.run("UPDATE totals SET seq = ?, events = ?, sessions = ?, bytes = ?", (seq, events, sessions, bytes))?;
            // The random token lets a watermark tell this history from that of a restored backup.
            self.run("INSERT OR IGNORE INTO commits VALUES (?, ?)", (seq, fastrand::i64(1..)))?;
        }
        self.save_tally(self.record.tally()?)?;
        fault::point()?;
        Ok(transaction.commit()?)
    }
}
