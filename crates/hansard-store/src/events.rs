//! Reads events: their rows alone, or a page at a time with their text.

use std::ops::Range;

use hansard_model::{Event, Kind, Ref, RefKind, Seq, SessionId, ThreadId, Time, Uid};
use rusqlite::{Params, Row};

use crate::block::{check_bytes, decode_entry, decompress};
use crate::error::{Result, damaged};
use crate::record::{CachedBlock, Record};
use crate::sql::{list, paged, time, uid};

const SELECT: &str = "SELECT e.seq, e.uid, t.session, e.thread, e.kind, e.time, e.block, e.start, e.len";
const EVENTS: &str = "events e CROSS JOIN threads t ON t.id = e.thread";

/// A page of events ends after this much text, though it always has one event.
pub(crate) const PAGE_BYTES: usize = 1 << 20;
pub(crate) const PAGE_EVENTS: usize = 2000;
/// A walk through a thread often stops early, so it unpacks few events at a time.
const THREAD_PAGE_EVENTS: usize = 64;

/// An event without its text.
#[derive(Clone, Copy, Debug)]
pub struct EventRow {
    pub seq: Seq,
    pub uid: Uid,
    /// The session that held it first. Forks may hold it too.
    pub session: SessionId,
    pub thread: ThreadId,
    pub kind: Kind,
    pub time: Time,
    pub(crate) block: i64,
    /// Where its entry starts in the decompressed block.
    pub(crate) start: usize,
    /// Bytes of text and details.
    pub len: usize,
}

#[derive(Clone, Debug)]
pub struct StoredEvent {
    pub row: EventRow,
    pub event: Event,
}

impl EventRow {
    pub fn reference(&self) -> Ref {
        Ref::new(RefKind::Event, self.uid)
    }

    fn read(row: &Row) -> Result<Self> {
        Ok(Self {
            seq: row.get(0)?,
            uid: uid(row, 1)?,
            session: row.get(2)?,
            thread: row.get(3)?,
            kind: Kind::from_repr(row.get(4)?).ok_or_else(|| damaged("an event has an unknown kind"))?,
            time: time(row, 5)?,
            block: row.get(6)?,
            start: row.get(7)?,
            len: row.get(8)?,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

impl Direction {
    /// The SQL operator for being further on in this direction.
    fn beyond(self) -> &'static str {
        match self {
            Self::Forward => ">",
            Self::Backward => "<",
        }
    }

    fn order(self) -> &'static str {
        match self {
            Self::Forward => "ASC",
            Self::Backward => "DESC",
        }
    }
}

/// One bit per kind. An empty list stands for all kinds.
fn mask(kinds: &[Kind]) -> u8 {
    kinds.iter().map(|kind| 1 << *kind as u8).reduce(|mask, bit| mask | bit).unwrap_or(u8::MAX)
}

impl Record {
    pub(crate) fn rows_where(&self, condition: &str, parameters: impl Params) -> Result<Vec<EventRow>> {
        self.all(&format!("{SELECT} FROM {EVENTS} WHERE {condition}"), parameters, EventRow::read)
    }

    /// Reads a row's text and details from its block.
    ///
    /// Call this while the statement that gave `row` is still open, so that both come from one state of the record.
    pub(crate) fn unpack(&self, row: &EventRow) -> Result<Event> {
        let mut cached = self.block.borrow_mut();
        if cached.id != row.block {
            *cached = self.read_block(row.block)?;
        }
        let entry = cached.plain.get(row.start..row.start.saturating_add(row.len));
        let decoded = entry.and_then(|entry| decode_entry(entry, check_bytes(row.uid, row.kind, row.time)));
        let (details, text) = decoded.ok_or_else(|| damaged(format!("event {} does not match its block", row.seq)))?;
        Ok(Event { uid: row.uid, kind: row.kind, time: row.time, text, details })
    }

    fn read_block(&self, id: i64) -> Result<CachedBlock> {
        let read = |row: &Row| Ok(row.get_ref(0)?.as_blob().ok().and_then(decompress));
        let plain = self.first("SELECT data FROM blocks WHERE id = ?", [id], read)?.flatten();
        let plain = plain.ok_or_else(|| damaged(format!("block {id} is missing or fails its checksum")))?;
        Ok(CachedBlock { id, plain })
    }

    /// The query's events with their text, up to a page.
    fn page(&self, from: &str, parameters: impl Params) -> Result<Vec<StoredEvent>> {
        let mut statement = self.connection.prepare_cached(&format!("{SELECT} FROM {from}"))?;
        let mut page = Vec::new();
        let mut bytes = 0;
        for row in statement.query_and_then(parameters, EventRow::read)? {
            let row = row?;
            page.push(StoredEvent { event: self.unpack(&row)?, row });
            bytes += row.len;
            if bytes >= PAGE_BYTES || page.len() == PAGE_EVENTS {
                break;
            }
        }
        Ok(page)
    }

    pub fn event(&self, seq: Seq) -> Result<Option<StoredEvent>> {
        Ok(self.page(&format!("{EVENTS} WHERE e.seq = ?"), [seq])?.pop())
    }

    pub fn event_by_uid(&self, uid: Uid) -> Result<Option<StoredEvent>> {
        Ok(self.page(&format!("{EVENTS} WHERE e.uid = ?"), [uid.0])?.pop())
    }

    pub fn event_row(&self, seq: Seq) -> Result<Option<EventRow>> {
        Ok(self.rows_where("e.seq = ?", [seq])?.pop())
    }

    /// The rows of these events, in order. Those that no longer exist are left out.
    pub fn event_rows(&self, seqs: impl IntoIterator<Item = Seq>) -> Result<Vec<EventRow>> {
        self.rows_where("e.seq IN (SELECT value FROM json_each(?)) ORDER BY e.seq", [list(seqs)])
    }

    /// How many of the events in a span of time this session holds, and no other.
    pub fn count_unshared(&self, session: SessionId, times: &Range<Time>) -> Result<u64> {
        let sql = "SELECT count(*) FROM threads t CROSS JOIN members m ON m.thread = t.id
                   CROSS JOIN events e ON e.seq = m.seq WHERE t.session = ? AND e.time >= ? AND e.time < ?
                     AND NOT EXISTS (SELECT 1 FROM members f WHERE f.seq = m.seq AND f.shared)";
        Ok(self.value(sql, (session, times.start.0, times.end.0))?.unwrap_or(0))
    }

    /// The rows in a span of time that a session holds together with another, or in two of its own threads.
    pub fn shared_rows(&self, session: SessionId, times: &Range<Time>) -> Result<Vec<EventRow>> {
        let held = "e.seq IN (SELECT m.seq FROM threads h CROSS JOIN members m ON m.thread = h.id WHERE h.session = ?
                              AND EXISTS (SELECT 1 FROM members f WHERE f.seq = m.seq AND f.shared))
                    AND e.time >= ? AND e.time < ?";
        self.rows_where(held, (session, times.start.0, times.end.0))
    }

    pub fn event_row_by_uid(&self, uid: Uid) -> Result<Option<EventRow>> {
        Ok(self.rows_where("e.uid = ?", [uid.0])?.pop())
    }

    /// A page of the events numbered above `after` and up to `until`, from either end.
    pub fn events_between(
        &self,
        after: Seq,
        until: Seq,
        direction: Direction,
        kinds: &[Kind],
    ) -> Result<Vec<StoredEvent>> {
        let order = direction.order();
        self.page(
            &format!("{EVENTS} WHERE e.seq > ? AND e.seq <= ? AND 1 << e.kind & ? ORDER BY e.seq {order}"),
            (after, until, mask(kinds)),
        )
    }

    /// Up to `limit` of a thread's events beyond `from`, nearest first, including those that it inherited.
    pub fn thread_events(
        &self,
        thread: ThreadId,
        from: Seq,
        direction: Direction,
        kinds: &[Kind],
        limit: usize,
    ) -> Result<Vec<StoredEvent>> {
        let beyond = direction.beyond();
        let order = direction.order();
        let from_members = format!(
            "members m CROSS JOIN events e ON e.seq = m.seq CROSS JOIN threads t ON t.id = e.thread
             WHERE m.thread = ? AND m.seq {beyond} ? AND 1 << e.kind & ? ORDER BY m.seq {order} LIMIT ?"
        );
        self.page(&from_members, (thread, from, mask(kinds), limit.min(PAGE_EVENTS)))
    }

    /// Every event, in order.
    pub fn events(&self) -> impl Iterator<Item = Result<StoredEvent>> {
        paged(
            0,
            |last: &StoredEvent| last.row.seq,
            |after| self.events_between(after, Seq::MAX, Direction::Forward, &[]),
        )
    }

    /// A thread's events of these kinds above `after`, in order.
    pub fn events_of(&self, thread: ThreadId, after: Seq, kinds: &[Kind]) -> impl Iterator<Item = Result<StoredEvent>> {
        let fetch = move |after| self.thread_events(thread, after, Direction::Forward, kinds, THREAD_PAGE_EVENTS);
        paged(after, |last: &StoredEvent| last.row.seq, fetch)
    }

    /// A thread's rows above `after`, in order and without text.
    pub fn rows_of(&self, thread: ThreadId, after: Seq) -> impl Iterator<Item = Result<EventRow>> {
        let page =
            "e.seq IN (SELECT seq FROM members WHERE thread = ? AND seq > ? ORDER BY seq LIMIT ?) ORDER BY e.seq";
        paged(after, |last: &EventRow| last.seq, move |after| self.rows_where(page, (thread, after, PAGE_EVENTS)))
    }

    /// Those of a thread's rows that are `wanted`.
    pub fn rows_matching(&self, thread: ThreadId, wanted: impl Fn(&EventRow) -> bool) -> Result<Vec<EventRow>> {
        let mut rows = Vec::new();
        for row in self.rows_of(thread, 0) {
            let row = row?;
            if wanted(&row) {
                rows.push(row);
            }
        }
        Ok(rows)
    }

    /// The events that a session holds as a fork of another.
    pub fn inherited(&self, session: SessionId) -> Result<Vec<Seq>> {
        self.column(
            "SELECT m.seq FROM threads t JOIN members m ON m.thread = t.id WHERE t.session = ? AND m.shared",
            [session],
        )
    }
}
