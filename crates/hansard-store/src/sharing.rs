//! The tables in which the record keeps the state of sharing. The protocol is in `hansard-sync`.

use std::ops::Range;

use hansard_model::{AddressId, Seq, SessionId, Time, Uid};
use rusqlite::Row;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;
use crate::record::Record;
use crate::sql::{json, paged, time, uid};
use crate::transaction::Tx;

impl Record {
    /// A value that is kept for a space.
    pub fn sharing<T: DeserializeOwned>(&self, space: &str, key: &str) -> Result<Option<T>> {
        self.first("SELECT value FROM sharing WHERE space = ? AND key = ?", (space, key), |row| json(row, 0))
    }

    /// The values whose keys start with `prefix`.
    pub fn sharing_below<T: DeserializeOwned>(&self, space: &str, prefix: &str) -> Result<Vec<T>> {
        let sql = "SELECT value FROM sharing WHERE space = ?1 AND key >= ?2 AND key < ?2 || '~' ORDER BY key";
        self.all(sql, (space, prefix), |row| json(row, 0))
    }

    /// Whether the change with this number came from the space.
    pub fn was_pulled(&self, space: &str, seq: Seq) -> Result<bool> {
        let sql = "SELECT after < ?2 FROM pulled WHERE space = ?1 AND until >= ?2 ORDER BY until LIMIT 1";
        Ok(self.value(sql, (space, seq))?.unwrap_or(false))
    }

    /// The teammates' sessions at an address, each with the number of its last event.
    pub fn others_sessions(&self, address: AddressId) -> Result<Vec<(SessionId, Seq)>> {
        let sql = "SELECT id, last_seq FROM sessions WHERE project = ? AND author NOT NULL";
        self.all(sql, [address], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// The owner's sessions at an address that have an event above `seq` or an id above `session`, oldest first.
    pub fn own_sessions_after(&self, address: AddressId, seq: Seq, session: SessionId) -> Result<Vec<SessionId>> {
        let sql =
            "SELECT id FROM sessions WHERE project = ? AND author IS NULL AND (last_seq > ? OR id > ?) ORDER BY id";
        self.column(sql, (address, seq, session))
    }

    pub fn last_session_id(&self) -> Result<SessionId> {
        Ok(self.value("SELECT max(id) FROM sessions", [])?.unwrap_or_default())
    }

    pub fn has_retracted_any(&self, author: &str) -> Result<bool> {
        self.exists("SELECT 1 FROM retractions WHERE author = ?", [author])
    }

    /// The times for which an author has taken back an item or a session.
    pub fn retracted(&self, author: &str, uid: Uid) -> Result<Vec<Range<Time>>> {
        let sql = "SELECT since, until FROM retractions WHERE author = ? AND uid = ?";
        self.all(sql, (author, uid.0), |row| Ok(time(row, 0)?..time(row, 1)?))
    }

    /// All that teammates have taken back: each author, item or session, and times.
    pub fn retractions(&self) -> impl Iterator<Item = Result<(String, Uid, Range<Time>)>> {
        let page =
            "SELECT * FROM retractions WHERE (author, uid, since, until) > (?, ?, ?, ?) ORDER BY 1, 2, 3, 4 LIMIT 2000";
        let read = |row: &Row| Ok((row.get(0)?, uid(row, 1)?, time(row, 2)?..time(row, 3)?));
        let key =
            |(author, uid, times): &(String, Uid, Range<Time>)| (author.clone(), uid.0, times.start.0, times.end.0);
        paged(Default::default(), key, move |after| self.all(page, after, read))
    }

    /// The items and sessions that teammates have cut strings out of, each with its number of cuts at that time.
    pub fn cuts(&self) -> impl Iterator<Item = Result<(Uid, usize)>> {
        let page = "SELECT uid, count FROM cuts WHERE uid > ? ORDER BY uid LIMIT 2000";
        let read = |row: &Row| Ok((uid(row, 0)?, row.get(1)?));
        paged(Uid::default(), |(last, _): &(Uid, usize)| *last, move |after| self.all(page, [after.0], read))
    }

    /// The earliest end that [`Tx::add_fact_end`] has noted for a fact.
    pub fn fact_end(&self, uid: Uid) -> Result<Option<Time>> {
        self.first("SELECT time FROM fact_ends WHERE uid = ?", [uid.0], |row| time(row, 0))
    }
}

impl Tx<'_> {
    pub fn put_sharing(&self, space: &str, key: &str, value: &impl Serialize) -> Result<()> {
        self.run("INSERT OR REPLACE INTO sharing VALUES (?, ?, ?)", (space, key, serde_json::to_string(value)?))
    }

    pub fn drop_sharing_key(&self, space: &str, key: &str) -> Result<()> {
        self.run("DELETE FROM sharing WHERE space = ? AND key = ?", (space, key))
    }

    pub fn drop_sharing(&self, space: &str) -> Result<()> {
        self.run("DELETE FROM sharing WHERE space = ?", [space])
    }

    /// Notes that everything that this transaction has numbered above `after` came from the space.
    pub fn mark_pulled(&self, space: &str, after: Seq) -> Result<()> {
        let until = self.running_totals().seq;
        if until <= after {
            return Ok(());
        }
        let values = (space, until, after);
        let extended = self.run_counting("UPDATE pulled SET until = ?2 WHERE space = ?1 AND until = ?3", values)?;
        if extended == 0 {
            self.run("INSERT INTO pulled VALUES (?, ?, ?)", values)?;
        }
        Ok(())
    }

    pub fn add_retraction(&self, author: &str, uid: Uid, times: &Range<Time>) -> Result<()> {
        let values = (author, uid.0, times.start.0, times.end.0);
        self.run("INSERT OR IGNORE INTO retractions VALUES (?, ?, ?, ?)", values)
    }

    pub fn add_cut(&self, uid: Uid, count: usize) -> Result<()> {
        self.run("INSERT INTO cuts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET count = max(count, ?2)", (uid.0, count))
    }

    /// The earliest end wins.
    pub fn add_fact_end(&self, uid: Uid, time: Time) -> Result<()> {
        let sql = "INSERT INTO fact_ends VALUES (?1, ?2) ON CONFLICT DO UPDATE SET time = min(time, ?2)";
        self.run(sql, (uid.0, time.0))
    }
}
