//! What changed since a watermark: the one feed from which everything derived catches up.

use hansard_model::{Seq, SessionId, Watermark};

use crate::events::{PAGE_BYTES, PAGE_EVENTS};
use crate::sql::list;
use crate::{Direction, Record, Result, StoredEvent, StoredNote};

#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub seq: Seq,
    /// The event or note that was edited or deleted, or else [`Change::MOVED`] or [`Change::REGROUPED`].
    pub target: Seq,
    /// The session that held it. None for a note.
    pub session: Option<SessionId>,
}

impl Change {
    /// The session moved to another address.
    pub const MOVED: Seq = 0;
    /// The session stayed where it was, but its project has another id or name, or its checkout another top.
    pub const REGROUPED: Seq = -1;

    pub fn is_of_an_item(&self) -> bool {
        self.target > 0
    }
}

/// A bounded step forward. Drop what was derived from `changes`, then add the events and notes.
#[derive(Debug, Default)]
pub struct Delta {
    pub changes: Vec<Change>,
    /// New events, in order. Edited ones are not among them: read those again by their number.
    pub events: Vec<StoredEvent>,
    pub notes: Vec<StoredNote>,
    pub reached: Watermark,
}

impl Record {
    pub fn watermark(&self, seq: Seq) -> Result<Watermark> {
        let commit = self.value("SELECT token FROM commits WHERE seq >= ?1 AND ?1 > 0 ORDER BY seq LIMIT 1", [seq])?;
        Ok(Watermark { seq, commit: commit.unwrap_or_default() })
    }

    /// Whether the watermark was taken from this history, and not from one that a restore replaced.
    pub fn follows(&self, mark: Watermark) -> Result<bool> {
        Ok(self.watermark(mark.seq)? == mark)
    }

    pub fn changes_between(&self, after: Seq, until: Seq) -> Result<Vec<Change>> {
        let sql = "SELECT target, session, seq FROM changes WHERE seq > ? AND seq <= ? ORDER BY seq";
        self.all(sql, (after, until), |row| Ok(Change { seq: row.get(2)?, target: row.get(0)?, session: row.get(1)? }))
    }

    /// Those of these numbers that are an event's, or a note's current revision's.
    pub fn still_there(&self, seqs: impl IntoIterator<Item = Seq>) -> Result<Vec<Seq>> {
        let sql = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM events WHERE seq = value)
                   OR EXISTS (SELECT 1 FROM revisions WHERE seq = value AND current)";
        self.column(sql, [list(seqs)])
    }

    /// The next step after `after`. None when there is nothing newer.
    pub fn delta(&self, after: Seq) -> Result<Option<Delta>> {
        self.snapshot(|| {
            let mut until = self.totals()?.seq.min(after + PAGE_EVENTS as Seq);
            if until <= after {
                return Ok(None);
            }
            let events = self.events_between(after, until, Direction::Forward, &[])?;
            if events.iter().map(|stored| stored.row.len).sum::<usize>() >= PAGE_BYTES {
                until = events.last().map_or(until, |last| last.row.seq);
            }
            let (changes, notes) =
                (self.changes_between(after, until)?, self.notes_between(after, until, PAGE_EVENTS)?);
            Ok(Some(Delta { changes, events, notes, reached: self.watermark(until)? }))
        })
    }
}
