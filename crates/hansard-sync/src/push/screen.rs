//! Holds back from a space the parts of a shared session that are not the shared project's, and what retells them.

use std::collections::HashSet;

use anyhow::Result;
use hansard_gate::Outbound;
use hansard_model::{Kind, Seq, Withheld};
use hansard_projects::Share;
use hansard_store::{Record, Session, StoredEvent};

use crate::visit::SpaceVisit;

pub struct Screen<'a> {
    outbound: Outbound<'a>,
    record: &'a Record,
    space_id: String,
}

/// What is held back of a session.
pub struct Held {
    /// Those that must stay here, among the events that are still to be sent.
    pub events: HashSet<Seq>,
    /// How much is held back of the whole session, earlier pushes included.
    pub part: Withheld,
}

impl<'a> Screen<'a> {
    pub fn new<'v: 'a>(visit: &SpaceVisit<'v>, record: &'a Record) -> Result<Self> {
        // Work in another project may go if that one's sessions go to the same space.
        let mut allowed = HashSet::new();
        for name in visit.space.shared_as(Share::Sessions) {
            allowed.insert(visit.space.projects.local_key(record, name)?);
        }
        for outlet in visit.space.outlets(record)? {
            if outlet.share == Share::Sessions
                && let Some(key) = outlet.key()
            {
                allowed.insert(key.to_owned());
            }
        }
        let outbound = Outbound::new(visit.home, visit.config, record, allowed)?;
        Ok(Self { outbound, record, space_id: visit.space_id.clone() })
    }

    /// Looks at the session's events above `sent`, and notes the outcome through `writable` for later pushes.
    pub fn review(&mut self, session: &Session, sent: Seq, writable: &Record) -> Result<Held> {
        let before = self.held_so_far(session)?;
        let mut held = Held { events: HashSet::new(), part: before };
        if before == Withheld::Everything {
            return Ok(held);
        }
        let mut summaries = Vec::new();
        for thread in self.record.threads(session.id)? {
            for stored in self.record.events_of(thread.id, sent, &[]) {
                let stored = stored?;
                if self.outbound.bars(session, &stored)? {
                    let part = if stored.row.kind == Kind::Prompt { Withheld::Prompt } else { Withheld::Work };
                    held.part = held.part.max(part);
                    held.events.insert(stored.row.seq);
                } else if stored.row.kind == Kind::Summary {
                    summaries.push(stored.row.seq);
                }
            }
        }
        // A summary may retell whatever is held back.
        if held.part != Withheld::Nothing {
            held.events.extend(summaries);
        }
        if held.part != before {
            writable.write(|tx| tx.put_sharing(&self.space_id, &record_key(session), &held.part))?;
        }
        Ok(held)
    }

    /// Whether one event of a session that has been reviewed is held back.
    pub fn holds_back(&mut self, session: &Session, stored: &StoredEvent) -> Result<bool> {
        Ok(match self.held_so_far(session)? {
            Withheld::Everything => true,
            Withheld::Work | Withheld::Prompt if stored.row.kind == Kind::Summary => true,
            _ => self.outbound.bars(session, stored)?,
        })
    }

    fn held_so_far(&self, session: &Session) -> Result<Withheld> {
        if self.outbound.bars_session(session) {
            return Ok(Withheld::Everything);
        }
        Ok(self.record.sharing(&self.space_id, &record_key(session))?.unwrap_or_default())
    }
}

/// Where the record keeps how much of a session has been held back.
fn record_key(session: &Session) -> String {
    format!("withheld/{}", session.uid)
}
