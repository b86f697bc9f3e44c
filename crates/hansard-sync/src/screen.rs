//! Holds back from a space the parts of a shared session that are not the shared project's, and what retells them.

use std::collections::HashSet;

use anyhow::Result;
use hansard_gate::Outbound;
use hansard_model::{Kind, Seq, Withheld};
use hansard_projects::Share;
use hansard_store::{Record, Session, StoredEvent};

use crate::link::Link;

pub struct Screen<'a> {
    outbound: Outbound<'a>,
    record: &'a Record,
    space: String,
}

/// What is held back of a session.
pub struct Held {
    /// Of the events that are still to be sent.
    pub events: HashSet<Seq>,
    /// Of the whole session.
    pub part: Withheld,
}

fn key(session: &Session) -> String {
    format!("withheld/{}", session.uid)
}

impl<'a> Screen<'a> {
    /// Work in another project may go if that one's sessions go to the same space.
    pub fn new<'b: 'a>(link: &Link<'b>, record: &'a Record) -> Result<Self> {
        let mut keys = HashSet::new();
        for (name, _) in link.space.projects.shares.iter().filter(|(_, share)| **share == Share::Sessions) {
            keys.insert(link.space.projects.local_key(record, name)?);
        }
        for outlet in link.space.outlets(record)?.iter().filter(|outlet| outlet.share == Share::Sessions) {
            keys.extend(outlet.key().map(str::to_owned));
        }
        Ok(Self { outbound: Outbound::new(link.home, link.config, record, keys)?, record, space: link.id.clone() })
    }

    fn held_so_far(&self, session: &Session) -> Result<Withheld> {
        if self.outbound.bars_session(session) {
            return Ok(Withheld::Everything);
        }
        Ok(self.record.sharing(&self.space, &key(session))?.unwrap_or_default())
    }

    /// Looks at the session's events above `sent`, and notes the outcome through `writable` for later pushes.
    pub fn review(&mut self, session: &Session, sent: Seq, writable: &Record) -> Result<Held> {
        let before = self.held_so_far(session)?;
        let mut held = Held { events: HashSet::new(), part: before };
        let mut summaries = Vec::new();
        for thread in self.record.threads(session.id)?.into_iter().filter(|_| before != Withheld::Everything) {
            for stored in self.record.events_of(thread.id, sent, &[]) {
                let stored = stored?;
                if self.outbound.bars(session, &stored)? {
                    held.events.insert(stored.row.seq);
                    held.part =
                        held.part.max(if stored.row.kind == Kind::Prompt { Withheld::Prompt } else { Withheld::Work });
                } else if stored.row.kind == Kind::Summary {
                    summaries.push(stored.row.seq);
                }
            }
        }
        if held.part != Withheld::Nothing {
            held.events.extend(summaries);
        }
        if held.part != before {
            writable.write(|tx| tx.put_sharing(&self.space, &key(session), &held.part))?;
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
}
