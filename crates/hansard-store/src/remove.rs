//! Editing and deleting events, and the tombstones that keep what was forgotten from coming back.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use hansard_model::{AddressId, Event, Seq, SessionId, ThreadId, Time, Uid};
use serde::{Deserialize, Serialize};

use crate::sql::{json, list, paged, uid};
use crate::{EventRow, Packed, Record, Result, Session, Tx};

/// The name under which imported rules and tombstones are marked as having come from elsewhere.
const IMPORTED: &str = "import";

/// A standing rule about what may not be stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Erasure {
    /// Events from `since` up to `until`, in one session, at one address of a project, or everywhere.
    Span { session: Option<Uid>, project: Option<String>, since: Time, until: Time },
    /// A string, known only by its length and two hashes: a weak one to find it and a strong one to confirm it.
    Literal { len: usize, rolling: u16, hash: Uid },
}

impl Erasure {
    /// The times that a span covers. Sources can give dates beyond those that can be written, such as Go's and .NET's
    /// zero time, so a span that starts at the first or ends at the last is open at that end.
    pub fn times(&self) -> Range<Time> {
        let Self::Span { since, until, .. } = *self else { return Time::MIN..Time::MIN };
        let start = if since <= Time::MIN { Time(i64::MIN) } else { since };
        start..if until >= Time::MAX { Time(i64::MAX) } else { until }
    }

    /// The session that this keeps off the record for good.
    pub fn session_off_the_record(&self) -> Option<Uid> {
        match self {
            Self::Span { session, until, .. } if *until >= Time::MAX => *session,
            _ => None,
        }
    }

    pub fn covers(&self, of: &Session, time: Time) -> bool {
        self.covers_item(Some(of.uid), Some(&of.address.key), time)
    }

    /// A note or a fact has no session, and a global one no project.
    pub fn covers_item(&self, in_session: Option<Uid>, in_project: Option<&str>, time: Time) -> bool {
        let Self::Span { session, project, .. } = self else { return false };
        self.times().contains(&time)
            && (session.is_none() || *session == in_session)
            && (project.is_none() || project.as_deref() == in_project)
    }
}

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
        let read = |row: &rusqlite::Row| {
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

    /// Whether the rule or tombstone with this number came with an import, or from [`Tx::keep_out`]. It keeps things out
    /// of this store, but takes nothing out of it, its backups or its spaces.
    pub fn was_imported(&self, seq: Seq) -> Result<bool> {
        self.was_pulled(IMPORTED, seq)
    }

    /// Whether the rule or tombstone with this number was pulled from any space.
    pub fn came_from_a_space(&self, seq: Seq) -> Result<bool> {
        let sql = "SELECT 1 FROM pulled WHERE space != ?1 AND after < ?2 AND until >= ?2 LIMIT 1";
        Ok(self.value::<bool>(sql, (IMPORTED, seq))?.is_some())
    }

    /// The rules that did not come with an import.
    pub fn own_erasures(&self) -> Result<Vec<(Seq, Erasure)>> {
        let own = |rule: (Seq, Erasure)| self.was_imported(rule.0).map(|is_foreign| (!is_foreign).then_some(rule));
        self.erasures()?.into_iter().filter_map(|rule| own(rule).transpose()).collect()
    }

    /// The threads besides its first that hold an event.
    pub fn forks_holding(&self, seq: Seq) -> Result<Vec<(ThreadId, SessionId)>> {
        let sql = "SELECT thread, session FROM members JOIN threads t ON t.id = thread WHERE seq = ? AND shared";
        self.all(sql, [seq], |row| Ok((row.get(0)?, row.get(1)?)))
    }
}

impl Tx<'_> {
    pub(crate) fn cached_erasures(&self) -> Result<Rc<[Erasure]>> {
        let cached = self
            .erasures
            .take()
            .map_or_else(|| self.erasures().map(|rules| rules.into_iter().map(|(_, rule)| rule).collect()), Ok)?;
        self.erasures.replace(Some(Rc::clone(&cached)));
        Ok(cached)
    }

    /// A rule that is there already stays as it is.
    pub fn add_erasure(&self, rule: &Erasure) -> Result<()> {
        self.erasures.take();
        self.run("INSERT OR IGNORE INTO erasures VALUES (?, ?)", (self.next_seq(), serde_json::to_string(rule)?))
            .map(drop)
    }

    /// As [`Tx::add_erasure`], but a rule that is there already becomes a new one, and the store's own.
    pub fn renew_erasure(&self, rule: &Erasure) -> Result<()> {
        self.run("DELETE FROM erasures WHERE rule = ?", [serde_json::to_string(rule)?])?;
        self.add_erasure(rule)
    }

    /// Notes that all which this transaction has numbered above `after` came with an import.
    pub fn mark_imported(&self, after: Seq) -> Result<()> {
        self.mark_pulled(IMPORTED, after)
    }

    /// Bars an item that the record does not have, without telling any space of it.
    pub fn keep_out(&self, uid: Uid) -> Result<()> {
        if self.holds(uid)? {
            return Ok(());
        }
        let before = self.running_totals().seq;
        self.bury(uid, None, false)?;
        self.mark_imported(before)
    }

    /// What retention dropped can still be forgotten, and then it goes from other machines too.
    pub fn bury(&self, uid: Uid, address: Option<AddressId>, local: bool) -> Result<()> {
        let sql = "INSERT INTO tombstones VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT (uid) DO UPDATE SET seq = ?1, project = ?3, local = ?4 WHERE local AND NOT ?4";
        if self.run(sql, (self.running_totals().seq + 1, uid.0, address, local))? > 0 {
            self.next_seq();
        }
        Ok(())
    }

    pub(crate) fn log_change(&self, target: Seq, session: Option<SessionId>) -> Result<()> {
        self.run("INSERT INTO changes VALUES (?, ?, ?)", (self.next_seq(), target, session)).map(drop)
    }

    /// Deletes events from every session that holds them.
    pub fn delete_events(&self, rows: &[EventRow]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let seqs = list(rows.iter().map(|row| row.seq));
        let mut sessions: BTreeSet<SessionId> = rows.iter().map(|row| row.session).collect();
        let in_forks = "DELETE FROM members WHERE shared AND seq IN (SELECT value FROM json_each(?))
                        RETURNING (SELECT session FROM threads WHERE id = thread)";
        sessions.extend(self.column::<SessionId>(in_forks, [&seqs])?);
        let listed = "SELECT e.thread, e.seq FROM json_each(?) CROSS JOIN events e ON e.seq = value";
        self.run(&format!("DELETE FROM members WHERE (thread, seq) IN ({listed})"), [&seqs])?;
        let logged = "INSERT INTO changes SELECT ? + key + 1, e.seq, t.session
                      FROM json_each(?) j CROSS JOIN events e ON e.seq = j.value CROSS JOIN threads t ON t.id = e.thread";
        self.run(logged, (self.running_totals().seq, &seqs))?;
        let sizes = "DELETE FROM events WHERE seq IN (SELECT value FROM json_each(?)) RETURNING len";
        let sizes = self.column::<i64>(sizes, [&seqs])?;
        self.adjust(|totals| {
            totals.seq += rows.len() as i64;
            totals.events -= sizes.len() as i64;
            totals.bytes -= sizes.iter().sum::<i64>();
        });
        for block in rows.iter().map(|row| row.block).collect::<BTreeSet<_>>() {
            self.repack(block, BTreeMap::new())?;
        }
        sessions.into_iter().try_for_each(|session| self.recount(session))
    }

    /// Takes events out of one thread. Returns those that no fork holds, for the caller to delete.
    pub fn release(&self, session: SessionId, thread: ThreadId, rows: Vec<EventRow>) -> Result<Vec<EventRow>> {
        let held_by_forks = "SELECT seq FROM members WHERE shared AND seq IN (SELECT value FROM json_each(?))";
        let shared = BTreeSet::from_iter(self.column::<Seq>(held_by_forks, [list(rows.iter().map(|row| row.seq))])?);
        let (others, mut sole): (Vec<_>, Vec<_>) =
            rows.into_iter().partition(|row| row.thread != thread || shared.contains(&row.seq));
        if others.is_empty() {
            return Ok(sole);
        }
        for row in others {
            if row.thread == thread {
                let Some((heir, _)) = self.forks_holding(row.seq)?.into_iter().next() else {
                    sole.push(row);
                    continue;
                };
                self.run("UPDATE events SET thread = ? WHERE seq = ?", (heir, row.seq))?;
                self.run("UPDATE members SET shared = 0 WHERE thread = ? AND seq = ?", (heir, row.seq))?;
                self.log_change(row.seq, Some(session))?;
            }
            self.run("DELETE FROM members WHERE thread = ? AND seq = ?", (thread, row.seq))?;
        }
        self.recount(session)?;
        Ok(sole)
    }

    /// Replaces the text and details of stored events.
    pub fn revise(&self, events: Vec<Event>) -> Result<()> {
        let (mut blocks, mut sessions) = (BTreeMap::<i64, BTreeMap<Seq, Event>>::new(), BTreeSet::new());
        for event in events {
            if let Some(row) = self.event_row_by_uid(event.uid)? {
                self.log_change(row.seq, Some(row.session))?;
                sessions.insert(row.session);
                blocks.entry(row.block).or_default().insert(row.seq, Event { kind: row.kind, time: row.time, ..event });
            }
        }
        blocks.into_iter().try_for_each(|(block, revised)| self.repack(block, revised))?;
        sessions.into_iter().try_for_each(|session| self.recount(session))
    }

    /// Writes a block again with only what its rows still need, so that removed text is in the file no longer.
    fn repack(&self, block: i64, mut revised: BTreeMap<Seq, Event>) -> Result<()> {
        let within = "e.seq BETWEEN (SELECT first FROM blocks WHERE id = ?1) AND (SELECT last FROM blocks WHERE id = ?1) AND e.block = ?1 ORDER BY e.seq";
        let rows = self.rows_where(within, [block])?;
        if let (Some(first), Some(last)) = (rows.first(), rows.last()) {
            let events = rows.iter().map(|row| revised.remove(&row.seq).map_or_else(|| self.unpack(row), Ok));
            let packed = Packed::one(events.collect::<Result<_>>()?)?;
            let new = self.add_block(first.seq, last.seq, &packed)?;
            for (row, span) in rows.iter().zip(&packed.spans) {
                self.run(
                    "UPDATE events SET block = ?, start = ?, len = ? WHERE seq = ?",
                    (new, span.start, span.len(), row.seq),
                )?;
                self.adjust(|totals| totals.bytes += span.len() as i64 - row.len as i64);
            }
        }
        self.run("DELETE FROM blocks WHERE id = ?", [block]).map(drop)
    }
}
