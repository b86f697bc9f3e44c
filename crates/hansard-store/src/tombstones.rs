//! Stores the tombstones and erasures that keep what was forgotten from coming back.

use std::rc::Rc;

use hansard_model::{AddressId, Seq, Time, Uid};
use rusqlite::Row;

use crate::erasure::Erasure;
use crate::error::Result;
use crate::record::Record;
use crate::sessions::Session;
use crate::sql::{json, paged, uid};
use crate::transaction::Tx;

/// Imported rules and tombstones are marked as if they had been pulled from a space of this name.
const IMPORTED: &str = "import";

impl Erasure {
    /// Whether this keeps out a session's event of this time.
    pub fn covers(&self, of: &Session, time: Time) -> bool {
        self.covers_item(Some(of.uid), Some(&of.address.key), time)
    }
}

/// The id of an item that must not be stored again.
#[derive(Clone, Debug)]
pub struct Tombstone {
    pub seq: Seq,
    pub uid: Uid,
    /// The key of the address that the item was at.
    pub project: Option<String>,
    /// Made by retention, which concerns this machine alone.
    pub local: bool,
    /// See [`Record::was_imported`].
    pub imported: bool,
}

impl Record {
    pub fn erasures(&self) -> Result<Vec<(Seq, Erasure)>> {
        self.all("SELECT seq, rule FROM erasures ORDER BY seq", [], |row| Ok((row.get(0)?, json(row, 1)?)))
    }

    /// Whether there is an event, a note or a fact with this id.
    pub fn holds(&self, uid: Uid) -> Result<bool> {
        let sql =
            "SELECT EXISTS (SELECT 1 FROM events WHERE uid = ?1) OR EXISTS (SELECT 1 FROM revisions WHERE note = ?1)
                   OR EXISTS (SELECT 1 FROM facts WHERE uid = ?1)";
        Ok(self.value(sql, [uid.0])?.unwrap_or(false))
    }

    /// The number of the latest rule or tombstone.
    pub fn last_forgotten(&self) -> Result<Seq> {
        let sql =
            "SELECT max(coalesce((SELECT max(seq) FROM erasures), 0), coalesce((SELECT max(seq) FROM tombstones), 0))";
        Ok(self.value(sql, [])?.unwrap_or(0))
    }

    /// The tombstones numbered above `after`.
    pub fn tombstones(&self, after: Seq) -> impl Iterator<Item = Result<Tombstone>> {
        let page = "SELECT seq, uid, p.key, local,
                      (SELECT after < seq FROM pulled WHERE space = ? AND until >= seq ORDER BY until LIMIT 1) IS TRUE
                    FROM tombstones LEFT JOIN projects p ON p.id = project WHERE seq > ? ORDER BY seq LIMIT 2000";
        let read = |row: &Row| {
            Ok(Tombstone {
                seq: row.get(0)?,
                uid: uid(row, 1)?,
                project: row.get(2)?,
                local: row.get(3)?,
                imported: row.get(4)?,
            })
        };
        paged(after, |last: &Tombstone| last.seq, move |after| self.all(page, (IMPORTED, after), read))
    }

    /// Whether the rule or tombstone with this number came with an import, or from [`Tx::keep_out`]. It keeps things
    /// out of this store, but takes nothing out of it, its backups or its spaces.
    pub fn was_imported(&self, seq: Seq) -> Result<bool> {
        self.was_pulled(IMPORTED, seq)
    }

    /// Whether the rule or tombstone with this number was pulled from any space.
    pub fn came_from_a_space(&self, seq: Seq) -> Result<bool> {
        let sql = "SELECT 1 FROM pulled WHERE space != ?1 AND after < ?2 AND until >= ?2 LIMIT 1";
        self.exists(sql, (IMPORTED, seq))
    }

    /// The rules that did not come with an import.
    pub fn own_erasures(&self) -> Result<Vec<(Seq, Erasure)>> {
        let mut own = Vec::new();
        for (seq, rule) in self.erasures()? {
            if !self.was_imported(seq)? {
                own.push((seq, rule));
            }
        }
        Ok(own)
    }

    /// Whether the item was forgotten, as opposed to dropped by this machine's retention.
    pub fn is_forgotten(&self, uid: Uid) -> Result<bool> {
        self.exists("SELECT 1 FROM tombstones WHERE uid = ? AND NOT local", [uid.0])
    }

    pub(crate) fn has_tombstone(&self, uid: Uid) -> Result<bool> {
        self.exists("SELECT 1 FROM tombstones WHERE uid = ?", [uid.0])
    }
}

impl Tx<'_> {
    pub(crate) fn cached_erasures(&self) -> Result<Rc<[Erasure]>> {
        let cached = match self.erasures.take() {
            Some(cached) => cached,
            None => self.erasures()?.into_iter().map(|(_, rule)| rule).collect(),
        };
        self.erasures.replace(Some(Rc::clone(&cached)));
        Ok(cached)
    }

    /// A rule that is there already stays as it is.
    pub fn add_erasure(&self, rule: &Erasure) -> Result<()> {
        self.erasures.take();
        self.run("INSERT OR IGNORE INTO erasures VALUES (?, ?)", (self.next_seq(), serde_json::to_string(rule)?))
    }

    /// As [`Tx::add_erasure`], but a rule that is there already becomes a new one, and the store's own.
    pub fn renew_erasure(&self, rule: &Erasure) -> Result<()> {
        self.run("DELETE FROM erasures WHERE rule = ?", [serde_json::to_string(rule)?])?;
        self.add_erasure(rule)
    }

    /// Notes that everything that this transaction has numbered above `after` came with an import.
    pub fn mark_imported(&self, after: Seq) -> Result<()> {
        self.mark_pulled(IMPORTED, after)
    }

    /// Bars an item that the record does not have, without telling any space of it.
    pub fn keep_out(&self, uid: Uid) -> Result<()> {
        if self.holds(uid)? {
            return Ok(());
        }
        let before = self.running_totals().seq;
        self.add_tombstone(uid, None, false)?;
        self.mark_imported(before)
    }

    /// Gives an item a tombstone, which is `local` if retention dropped the item.
    ///
    /// A local tombstone is replaced when the item is then forgotten, so that it goes from other machines too.
    pub fn add_tombstone(&self, uid: Uid, address: Option<AddressId>, local: bool) -> Result<()> {
        let sql = "INSERT INTO tombstones VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT (uid) DO UPDATE SET seq = ?1, project = ?3, local = ?4 WHERE local AND NOT ?4";
        // The next number is used up only if a tombstone was written.
        if self.run_counting(sql, (self.running_totals().seq + 1, uid.0, address, local))? > 0 {
            self.next_seq();
        }
        Ok(())
    }
}
