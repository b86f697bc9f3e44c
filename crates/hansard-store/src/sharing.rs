//! What the record keeps for sharing. The protocol is in `hansard-core`; this only keeps.

use std::ops::Range;

use hansard_model::{AddressId, Event, Seq, SessionId, Time, Uid};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::sql::{json, paged, time, uid};
use crate::{Packed, Record, Result, Tx};

impl Record {
    pub fn sharing<T: DeserializeOwned>(&self, space: &str, key: &str) -> Result<Option<T>> {
        self.first("SELECT value FROM sharing WHERE space = ? AND key = ?", (space, key), |row| json(row, 0))
    }

    /// The values whose keys start with `prefix`.
    pub fn sharing_below<T: DeserializeOwned>(&self, space: &str, prefix: &str) -> Result<Vec<T>> {
        let sql = "SELECT value FROM sharing WHERE space = ?1 AND key >= ?2 AND key < ?2 || '~' ORDER BY key";
        self.all(sql, (space, prefix), |row| json(row, 0))
    }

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

    /// Whether the item was forgotten, as opposed to dropped by this machine's retention.
    pub fn is_forgotten(&self, uid: Uid) -> Result<bool> {
        Ok(self.value::<bool>("SELECT 1 FROM tombstones WHERE uid = ? AND NOT local", [uid.0])?.is_some())
    }

    pub fn has_retracted_any(&self, author: &str) -> Result<bool> {
        Ok(self.value::<bool>("SELECT 1 FROM retractions WHERE author = ?", [author])?.is_some())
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
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, uid(row, 1)?, time(row, 2)?..time(row, 3)?));
        let key =
            |(author, uid, times): &(String, Uid, Range<Time>)| (author.clone(), uid.0, times.start.0, times.end.0);
        paged(Default::default(), key, move |after| self.all(page, after, read))
    }

    /// What teammates have cut strings out of, each with how many cuts it then had.
    pub fn cuts(&self) -> impl Iterator<Item = Result<(Uid, usize)>> {
        let page = "SELECT uid, count FROM cuts WHERE uid > ? ORDER BY uid LIMIT 2000";
        let read = |row: &rusqlite::Row| Ok((uid(row, 0)?, row.get(1)?));
        paged(Uid::default(), |(last, _): &(Uid, usize)| *last, move |after| self.all(page, [after.0], read))
    }

    pub fn fact_end(&self, uid: Uid) -> Result<Option<Time>> {
        self.first("SELECT time FROM fact_ends WHERE uid = ?", [uid.0], |row| time(row, 0))
    }
}

impl Tx<'_> {
    pub fn put_sharing(&self, space: &str, key: &str, value: &impl Serialize) -> Result<()> {
        self.run("INSERT OR REPLACE INTO sharing VALUES (?, ?, ?)", (space, key, serde_json::to_string(value)?))
            .map(drop)
    }

    pub fn drop_sharing_key(&self, space: &str, key: &str) -> Result<()> {
        self.run("DELETE FROM sharing WHERE space = ? AND key = ?", (space, key)).map(drop)
    }

    pub fn drop_sharing(&self, space: &str) -> Result<()> {
        self.run("DELETE FROM sharing WHERE space = ?", [space]).map(drop)
    }

    /// Notes that all which this transaction has numbered above `after` came from the space.
    pub fn mark_pulled(&self, space: &str, after: Seq) -> Result<()> {
        let values = (space, self.running_totals().seq, after);
        if values.1 > after && self.run("UPDATE pulled SET until = ?2 WHERE space = ?1 AND until = ?3", values)? == 0 {
            self.run("INSERT INTO pulled VALUES (?, ?, ?)", values)?;
        }
        Ok(())
    }

    pub fn add_retraction(&self, author: &str, uid: Uid, times: &Range<Time>) -> Result<()> {
        let values = (author, uid.0, times.start.0, times.end.0);
        self.run("INSERT OR IGNORE INTO retractions VALUES (?, ?, ?, ?)", values).map(drop)
    }

    pub fn add_cut(&self, uid: Uid, count: usize) -> Result<()> {
        self.run("INSERT INTO cuts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET count = max(count, ?2)", (uid.0, count))
            .map(drop)
    }

    /// The earliest end wins.
    pub fn add_fact_end(&self, uid: Uid, time: Time) -> Result<()> {
        let sql = "INSERT INTO fact_ends VALUES (?1, ?2) ON CONFLICT DO UPDATE SET time = min(time, ?2)";
        self.run(sql, (uid.0, time.0)).map(drop)
    }
}

impl Packed {
    /// Leaves out the events that `keep` rejects. It compresses again only if there are any.
    pub fn retain<E: From<crate::Error>>(&mut self, mut keep: impl FnMut(&Event) -> Result<bool, E>) -> Result<(), E> {
        let kept = self.events.iter().map(&mut keep).collect::<Result<Vec<_>, E>>()?;
        if kept.contains(&false) {
            let events = std::mem::take(&mut self.events).into_iter().zip(kept);
            *self = Self::one(events.filter_map(|(event, is_kept)| is_kept.then_some(event)).collect())?;
        }
        Ok(())
    }
}
