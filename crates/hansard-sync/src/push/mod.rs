//! Sends what the record has gained since the last push. Only the owner's own history goes.
//!
//! Retractions go first. Then come, for each outlet, its sessions, its notes and facts, and its vectors. All of them
//! pass through the `outbox`, which cuts them into bundles, and `screen` decides what of a session must stay here.

mod notes;
mod outbox;
mod retractions;
mod screen;
mod sessions;
mod vectors;

use anyhow::Result;
use hansard_model::{Seq, SessionId};
use hansard_search::Vectors;
use hansard_store::Record;

use self::outbox::Outbox;
use self::screen::Screen;
use self::vectors::VectorSource;
use crate::bundle::BundleEntry;
use crate::projects::Outlet;
use crate::state::{PartialPush, PushCursor};
use crate::visit::SpaceVisit;

impl SpaceVisit<'_> {
    /// Returns the number up to which everything has been sent.
    pub fn push(&mut self) -> Result<Seq> {
        let record = Record::open_to_read(&self.home.record_path())?;
        // The vectors are opened before the head is read, so that no vector is ahead of its text.
        let mut made = vectors::open(self.home, self.config, &record);
        if self.space.projects.shares.is_empty() {
            made = None;
        }
        let (head, last_session) = record.snapshot(|| anyhow::Ok((record.totals()?.seq, record.last_session_id()?)))?;
        self.state.projects.extend(self.space.projects.shares.keys().cloned());
        let mut screen = Screen::new(self, &record)?;
        let rules = record.own_erasures()?;
        let mut outbox = Outbox::new(self, &record, head, &rules);
        retractions::send(&mut outbox, rules)?;
        for outlet in outbox.visit.space.outlets(&record)? {
            send_outlet(&mut outbox, &mut screen, outlet, made.as_ref(), last_session)?;
        }
        outbox.flush()?;
        self.state.retracted = head;
        Ok(head)
    }
}

fn send_outlet(
    outbox: &mut Outbox,
    screen: &mut Screen,
    outlet: Outlet,
    made: Option<&Vectors>,
    last_session: SessionId,
) -> Result<()> {
    let mut cursor = outbox.visit.state.cursor(&outlet.cursor_name, outlet.share);
    if let Some(address) = &outlet.address {
        sessions::send(outbox, screen, &outlet, address.id, &cursor)?;
    }
    notes::send_notes(outbox, &outlet, cursor.seq)?;
    notes::send_facts(outbox, &outlet, cursor.seq)?;
    if let Some(made) = made {
        let mut source = VectorSource::new(outbox.visit, outbox.record, &outlet)?;
        cursor.vectors = source.each_new(made, &cursor.vectors, |vector| outbox.add(&BundleEntry::Vector(vector)))?;
    }
    let finished = PushCursor { seq: outbox.head, session: last_session, partial: PartialPush::default(), ..cursor };
    outbox.move_cursor(outlet.cursor_name, finished);
    Ok(())
}
