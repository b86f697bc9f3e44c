//! The log of edits, deletions and moves, which tells what is derived from the record what it has to drop.

use hansard_model::{Seq, SessionId};

use crate::error::Result;
use crate::record::Record;
use crate::transaction::Tx;

#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub seq: Seq,
    pub what: Changed,
    /// The session that it is of, or that held the event. None for a note.
    pub session: Option<SessionId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Changed {
    /// The event or note with this number was edited or deleted.
    Item(Seq),
    /// The session moved to another address.
    Address,
    /// The session stayed where it was, but its project has another id or name, or its checkout another top.
    Grouping,
}

impl Changed {
    /// An item's number is never below 1, which leaves the others to stand for the rest in the column `target`.
    fn stored(self) -> Seq {
        match self {
            Self::Item(seq) => seq,
            Self::Address => 0,
            Self::Grouping => -1,
        }
    }

    fn from_stored(target: Seq) -> Self {
        match target {
            1.. => Self::Item(target),
            0 => Self::Address,
            _ => Self::Grouping,
        }
    }
}

impl Change {
    /// The number of the event or note. None if the change is to a whole session.
    pub fn item(&self) -> Option<Seq> {
        match self.what {
            Changed::Item(seq) => Some(seq),
            Changed::Address | Changed::Grouping => None,
        }
    }
}

impl Record {
    pub fn changes_between(&self, after: Seq, until: Seq) -> Result<Vec<Change>> {
        let sql = "SELECT target, session, seq FROM changes WHERE seq > ? AND seq <= ? ORDER BY seq";
        self.all(sql, (after, until), |row| {
            Ok(Change { seq: row.get(2)?, what: Changed::from_stored(row.get(0)?), session: row.get(1)? })
        })
    }
}

impl Tx<'_> {
    pub(crate) fn log_change(&self, what: Changed, session: Option<SessionId>) -> Result<()> {
        self.run("INSERT INTO changes VALUES (?, ?, ?)", (self.next_seq(), what.stored(), session))
    }
}
