//! Finds the vectors that have been made of an outlet's text since its last push.

use std::collections::HashSet;

use anyhow::Result;
use hansard_derive::vectors;
use hansard_home::Home;
use hansard_home::config::Config;
use hansard_model::{Kind, Seq, Uid};
use hansard_projects::Share;
use hansard_search::Vectors;
use hansard_store::Record;

use super::screen::Screen;
use crate::bundle::Vector;
use crate::projects::Outlet;
use crate::space::is_shareable;
use crate::state::VectorCursor;
use crate::vectors::check_of;
use crate::visit::SpaceVisit;

/// How many keys a cursor keeps.
const CURSOR_KEYS: usize = 16;

/// The store's vectors. None if there are none, or they are being rebuilt.
pub fn open(home: &Home, config: &Config, record: &Record) -> Option<Vectors> {
    if !config.semantic.enabled {
        return None;
    }
    vectors::open(home, record, &config.semantic.model).ok()
}

/// An outlet whose vectors are to go.
pub struct VectorSource<'a> {
    config: &'a Config,
    record: &'a Record,
    space_id: String,
    outlet: &'a Outlet,
    screen: Screen<'a>,
}

/// An event or note that goes to the space.
struct SharedItem {
    id: Uid,
    text: String,
}

impl<'a> VectorSource<'a> {
    pub fn new<'v: 'a>(visit: &SpaceVisit<'v>, record: &'a Record, outlet: &'a Outlet) -> Result<Self> {
        let screen = Screen::new(visit, record)?;
        Ok(Self { config: visit.config, record, space_id: visit.space_id.clone(), outlet, screen })
    }

    /// Sends the vectors that were made since `cursor`, and returns the next cursor.
    pub fn each_new(
        &mut self,
        made: &Vectors,
        cursor: &VectorCursor,
        mut send: impl FnMut(Vector) -> Result<()>,
    ) -> Result<VectorCursor> {
        let start = first_unsent(made, cursor);
        // These vectors are of a text that has changed since, and are about to be made again.
        let changes = self.record.changes_between(made.coverage().mark.seq, Seq::MAX)?;
        let stale: HashSet<Seq> = changes.into_iter().filter_map(|change| change.item()).collect();
        for (position, code) in made.rows(start) {
            let seq = position.key.seq();
            if !stale.contains(&seq)
                && let Ok(part) = u8::try_from(position.key.part())
                && let Some(SharedItem { id, text }) = self.shared_item(seq, position.kind)?
            {
                let check = check_of(self.config, &text);
                send(Vector { id, part, check, scale: code.scale, nibbles: hex::encode(code.nibbles) })?;
            }
        }
        Ok(cursor_at_end(made))
    }

    /// A vector goes only if its text does.
    fn shared_item(&mut self, seq: Seq, kind: Kind) -> Result<Option<SharedItem>> {
        if self.record.was_pulled(&self.space_id, seq)? {
            return Ok(None);
        }
        if kind == Kind::Note { self.shared_note(seq) } else { self.shared_event(seq) }
    }

    fn shared_note(&self, seq: Seq) -> Result<Option<SharedItem>> {
        let own = self.record.note_at(seq)?.filter(|stored| self.outlet.has_own_note(&stored.note));
        Ok(own.map(|stored| SharedItem { id: stored.note.id, text: stored.note.text() }))
    }

    fn shared_event(&mut self, seq: Seq) -> Result<Option<SharedItem>> {
        let Some(row) = self.record.event_row(seq)? else { return Ok(None) };
        let Some(session) = self.record.session(row.session)? else { return Ok(None) };
        let is_shared = Some(&session.address) == self.outlet.address.as_ref()
            && is_shareable(&session)
            && (self.outlet.share == Share::Sessions || row.uid == Uid::summary_of(session.uid));
        if !is_shared {
            return Ok(None);
        }
        let Some(stored) = self.record.event(row.seq)? else { return Ok(None) };
        if self.screen.holds_back(&session, &stored)? {
            return Ok(None);
        }
        Ok(Some(SharedItem { id: row.uid, text: stored.event.text }))
    }
}

/// Removals move rows towards the start, so this looks back from the cursor for the last row that it knows.
fn first_unsent(made: &Vectors, cursor: &VectorCursor) -> usize {
    let is_known = |row: &usize| key_at(made, *row).is_some_and(|key| cursor.last_keys.contains(&key));
    let last_sent = (0..cursor.count.min(made.count())).rev().find(is_known);
    last_sent.map_or(0, |row| row + 1)
}

fn cursor_at_end(made: &Vectors) -> VectorCursor {
    let count = made.count();
    let last_rows = count.saturating_sub(CURSOR_KEYS)..count;
    VectorCursor { count, last_keys: last_rows.filter_map(|row| key_at(made, row)).collect() }
}

fn key_at(made: &Vectors, row: usize) -> Option<u64> {
    made.rows(row).next().map(|(position, _)| position.key.0)
}
