//! Edits and deletes stored events, so that their old text is in the file no longer.

use std::collections::{BTreeMap, BTreeSet};

use hansard_model::{Event, Seq, SessionId, ThreadId};

use crate::block::Packed;
use crate::change::Changed;
use crate::error::Result;
use crate::events::EventRow;
use crate::record::Record;
use crate::sql::list;
use crate::transaction::Tx;

impl Record {
    /// The threads besides its first that hold an event.
    pub fn forks_holding(&self, seq: Seq) -> Result<Vec<(ThreadId, SessionId)>> {
        let sql = "SELECT thread, session FROM members JOIN threads t ON t.id = thread WHERE seq = ? AND shared";
        self.all(sql, [seq], |row| Ok((row.get(0)?, row.get(1)?)))
    }
}

impl Tx<'_> {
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
        // Each event's place in the list, which is `key`, gives its change the next number of the sequence.
        let logged = "INSERT INTO changes SELECT ? + key + 1, e.seq, t.session FROM json_each(?) j
                      CROSS JOIN events e ON e.seq = j.value CROSS JOIN threads t ON t.id = e.thread";
        self.run(logged, (self.running_totals().seq, &seqs))?;
        let deleted = "DELETE FROM events WHERE seq IN (SELECT value FROM json_each(?)) RETURNING len";
        let sizes = self.column::<i64>(deleted, [&seqs])?;
        self.adjust(|totals| {
            totals.seq += rows.len() as i64;
            totals.events -= sizes.len() as i64;
            totals.bytes -= sizes.iter().sum::<i64>();
        });
        for block in rows.iter().map(|row| row.block).collect::<BTreeSet<_>>() {
            self.repack(block, BTreeMap::new())?;
        }
        self.recount_all(sessions)
    }

    /// Takes events out of one thread. Returns those that no fork holds, for the caller to delete.
    pub fn release(&self, session: SessionId, thread: ThreadId, rows: Vec<EventRow>) -> Result<Vec<EventRow>> {
        let held_by_forks = "SELECT seq FROM members WHERE shared AND seq IN (SELECT value FROM json_each(?))";
        let shared = BTreeSet::from_iter(self.column::<Seq>(held_by_forks, [list(rows.iter().map(|row| row.seq))])?);
        let (held_elsewhere, mut to_delete): (Vec<_>, Vec<_>) =
            rows.into_iter().partition(|row| row.thread != thread || shared.contains(&row.seq));
        if held_elsewhere.is_empty() {
            return Ok(to_delete);
        }
        for row in held_elsewhere {
            if row.thread == thread {
                // This thread held the event first, so a fork takes its place.
                let Some((heir, _)) = self.forks_holding(row.seq)?.into_iter().next() else {
                    to_delete.push(row);
                    continue;
                };
                self.run("UPDATE events SET thread = ? WHERE seq = ?", (heir, row.seq))?;
                self.run("UPDATE members SET shared = 0 WHERE thread = ? AND seq = ?", (heir, row.seq))?;
                self.log_change(Changed::Item(row.seq), Some(session))?;
            }
            self.run("DELETE FROM members WHERE thread = ? AND seq = ?", (thread, row.seq))?;
        }
        self.recount(session)?;
        Ok(to_delete)
    }

    /// Replaces the text and details of stored events.
    pub fn revise(&self, events: Vec<Event>) -> Result<()> {
        let mut by_block: BTreeMap<i64, BTreeMap<Seq, Event>> = BTreeMap::new();
        let mut sessions = BTreeSet::new();
        for event in events {
            if let Some(row) = self.event_row_by_uid(event.uid)? {
                self.log_change(Changed::Item(row.seq), Some(row.session))?;
                sessions.insert(row.session);
                let revised = Event { kind: row.kind, time: row.time, ..event };
                by_block.entry(row.block).or_default().insert(row.seq, revised);
            }
        }
        for (block, revised) in by_block {
            self.repack(block, revised)?;
        }
        self.recount_all(sessions)
    }

    fn recount_all(&self, sessions: BTreeSet<SessionId>) -> Result<()> {
        for session in sessions {
            self.recount(session)?;
        }
        Ok(())
    }

    /// Writes a block again with only what its rows still need, so that removed text is in the file no longer.
    fn repack(&self, block: i64, mut revised: BTreeMap<Seq, Event>) -> Result<()> {
        let within =
            "e.seq BETWEEN (SELECT first FROM blocks WHERE id = ?1) AND (SELECT last FROM blocks WHERE id = ?1)
                      AND e.block = ?1 ORDER BY e.seq";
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
        self.run("DELETE FROM blocks WHERE id = ?", [block])
    }
}
