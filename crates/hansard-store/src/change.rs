//! The log of edits, deletions and moves, which tells what is derived from the record what it has to drop.

use hansard_model::{Seq, SessionId};

use crate::error::Result;
use crate::record::Record;
use crate::transaction::Tx;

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

    /// Whether the target is an event or a note, as opposed to a whole session.
    pub fn is_of_an_item(&self) -> bool {
        self.target > 0
    }
}

impl Record {
    pub fn changes_between(&self, after: Seq, until: Seq) -> Result<Vec<Change>> {
        let sql = "SELECT target, session, seq FROM changes WHERE seq > ? AND seq <= ? ORDER BY seq";
        self.all(sql, (after, until), |row| Ok(Change { seq: row.get(2)?, target: row.get(0)?, session: row.get(1)? }))
    }
}

impl Tx<'_> {
    pub(crate) fn log_change(&self, target: Seq, session: Option<SessionId>) -> Result<()> {
        self.run("INSERT INTO changes VALUES (?, ?, ?)", (self.next_seq(), target, session))
    }
}
