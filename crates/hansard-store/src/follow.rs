//! What changed since a watermark: the one feed from which everything derived catches up.

use hansard_model::{Seq, Watermark};

use crate::change::Change;
use crate::error::Result;
use crate::events::{Direction, PAGE_BYTES, PAGE_EVENTS, StoredEvent};
use crate::notes::StoredNote;
use crate::record::Record;
use crate::sql::list;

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
    /// The watermark of something that has followed this history up to `seq`.
    pub fn watermark(&self, seq: Seq) -> Result<Watermark> {
        let commit = self.value("SELECT token FROM commits WHERE seq >= ?1 AND ?1 > 0 ORDER BY seq LIMIT 1", [seq])?;
        Ok(Watermark { seq, commit: commit.unwrap_or_default() })
    }

    /// Whether the watermark was taken from this history, and not from one that a restore replaced.
    pub fn follows(&self, mark: Watermark) -> Result<bool> {
        Ok(self.watermark(mark.seq)? == mark)
    }

    /// Keeps the numbers that still belong to an event or to a note's current revision.
    pub fn existing_seqs(&self, seqs: impl IntoIterator<Item = Seq>) -> Result<Vec<Seq>> {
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
            let was_cut_short = events.iter().map(|stored| stored.row.len).sum::<usize>() >= PAGE_BYTES;
            if was_cut_short {
                until = events.last().map_or(until, |last| last.row.seq);
            }
            let changes = self.changes_between(after, until)?;
            let notes = self.notes_between(after, until, PAGE_EVENTS)?;
            Ok(Some(Delta { changes, events, notes, reached: self.watermark(until)? }))
        })
    }
}
