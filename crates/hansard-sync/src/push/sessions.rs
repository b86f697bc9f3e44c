//! Sends the sessions of one outlet: their new events, and the new text of those that were edited.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;
use hansard_engine::Line;
use hansard_model::{AddressId, Kind, Seq, SessionId, SessionInfo, ThreadId, Uid, Withheld};
use hansard_projects::Share;
use hansard_redact::REDACTED;
use hansard_store::{Changed, EventRow, Session, StoredEvent, Thread};

use super::outbox::{Heading, Outbox};
use super::screen::Screen;
use crate::bundle::BundleEntry;
use crate::projects::Outlet;
use crate::space::{is_shareable, is_untitled};
use crate::state::{PartialPush, PushCursor};

/// What happened to a session besides gaining events.
#[derive(Default)]
struct Edits {
    /// It came from another address.
    moved: bool,
    /// The events that were edited or deleted.
    events: BTreeSet<Seq>,
}

pub fn send(
    outbox: &mut Outbox,
    screen: &mut Screen,
    outlet: &Outlet,
    address: AddressId,
    cursor: &PushCursor,
) -> Result<()> {
    for (id, edits) in changed_sessions(outbox, address, cursor)? {
        let Some(session) = outbox.record.session(id)? else { continue };
        if session.address.id != address || !is_shareable(&session) {
            continue;
        }
        let sent = if edits.moved { 0 } else { cursor.sent_of(id) };
        send_session(outbox, screen, outlet, session, sent, &edits)?;
        // A push that breaks off later can go on from this session. All of the sessions up to it must have been sent as
        // far as the one number says, so that of an earlier push that broke off is kept.
        if id > cursor.partial.session {
            let seq = if cursor.partial.seq > 0 { cursor.partial.seq } else { outbox.head };
            let partial = PartialPush { session: id, seq };
            outbox.move_cursor(outlet.cursor_name.clone(), PushCursor { partial, ..cursor.clone() });
        }
    }
    Ok(())
}

/// The sessions that may have something to send. Those that were edited or moved can be of any address.
fn changed_sessions(outbox: &Outbox, address: AddressId, cursor: &PushCursor) -> Result<BTreeMap<SessionId, Edits>> {
    // After a string was forgotten, any session's description may have changed.
    let grown_after = if outbox.was_string_forgotten_after(cursor.seq) { 0 } else { cursor.seq };
    let grown = outbox.record.own_sessions_after(address, grown_after, cursor.session)?;
    let mut changed: BTreeMap<SessionId, Edits> = grown.into_iter().map(|id| (id, Edits::default())).collect();
    let since = cursor.edits_since();
    for change in outbox.changes_since(since)? {
        let Some(session) = change.session else { continue };
        match change.what {
            Changed::Address => changed.entry(session).or_default().moved = true,
            Changed::Item(event) if outbox.is_edit_news(change.seq, since)? => {
                changed.entry(session).or_default().events.insert(event);
            }
            Changed::Item(_) | Changed::Grouping => {}
        }
    }
    Ok(changed)
}

/// Sends a session whose events up to the number `sent` are in the space already.
fn send_session(
    outbox: &mut Outbox,
    screen: &mut Screen,
    outlet: &Outlet,
    mut session: Session,
    sent: Seq,
    edits: &Edits,
) -> Result<()> {
    let record = outbox.record;
    let held = screen.review(&session, sent, &outbox.visit.record)?;
    if held.part == Withheld::Everything {
        return Ok(());
    }
    // A title may retell a prompt that is held back.
    if held.part >= Withheld::Prompt && !is_untitled(&session) {
        session.title = None;
    }
    let summary = record.event_row_by_uid(Uid::summary_of(session.uid))?;
    let mut revised = Vec::new();
    for seq in &edits.events {
        revised.extend(record.event_row(*seq)?);
    }
    let has_lost_events = revised.len() < edits.events.len();
    if has_lost_events && is_untitled(&session) {
        // Readers drop the summary with the title, so one that has been made since goes again.
        outbox.add(&BundleEntry::Untitled(session.uid))?;
        revised.extend(summary);
    }
    let summary = summary.map(|row| row.seq);
    let outgoing = OutgoingSession { outlet, session, sent, held_back: held.events, summary, revised };
    outgoing.send(outbox, screen)
}

/// A session that has been screened, with what is to go of it.
struct OutgoingSession<'a> {
    outlet: &'a Outlet,
    session: Session,
    /// Its events up to this number are in the space already.
    sent: Seq,
    /// The new events that must stay here.
    held_back: HashSet<Seq>,
    /// The curator's summary of it.
    summary: Option<Seq>,
    /// The events whose text goes again.
    revised: Vec<EventRow>,
}

impl OutgoingSession<'_> {
    fn send(&self, outbox: &mut Outbox, screen: &mut Screen) -> Result<()> {
        let is_reworded = self.is_description_cut(outbox);
        for thread in outbox.record.threads(self.session.id)? {
            let mut heading = Heading::new(self.heading_of(&thread));
            if is_reworded {
                outbox.add(&heading.entry)?;
            }
            self.send_new_events(outbox, &mut heading, thread.id)?;
            self.send_revised_events(outbox, screen, &mut heading, thread.id)?;
        }
        Ok(())
    }

    /// Whether a string may have been cut out of the session's description since that was sent.
    fn is_description_cut(&self, outbox: &Outbox) -> bool {
        let Session { cwd, root, branch, model, title, .. } = &self.session;
        self.outlet.share == Share::Sessions
            && self.sent > 0
            && outbox.was_string_forgotten_after(self.sent)
            && [cwd, root, branch, model, title].into_iter().flatten().any(|text| text.contains(REDACTED))
    }

    /// Where only notes are shared, a summary goes without its session's title, folders and branch.
    fn heading_of(&self, thread: &Thread) -> BundleEntry {
        let project = self.outlet.name.clone();
        let info = self.session.info(thread);
        BundleEntry::Line(match self.outlet.share {
            Share::Sessions => Line::Session { project, root: self.session.root.clone(), info },
            Share::Notes => {
                let SessionInfo { agent, id, thread, automated, .. } = info;
                let bare = SessionInfo { agent, id, thread, automated, ..SessionInfo::default() };
                Line::Session { project, root: None, info: bare }
            }
        })
    }

    fn is_summary(&self, seq: Seq) -> bool {
        self.summary == Some(seq)
    }

    fn is_shared(&self, seq: Seq) -> bool {
        self.outlet.share == Share::Sessions || self.is_summary(seq)
    }

    fn send_new_events(&self, outbox: &mut Outbox, heading: &mut Heading, thread: ThreadId) -> Result<()> {
        // A new fork may begin with events that were pulled, and the space knows those only as its parent's.
        let sends_pulled = self.sent == 0 && has_news(outbox, thread)?;
        for row in outbox.record.rows_of(thread, self.sent) {
            let seq = row?.seq;
            if !self.is_shared(seq) || self.held_back.contains(&seq) {
                continue;
            }
            let is_due = outbox.is_news(seq)? || (sends_pulled && seq <= outbox.head);
            if is_due && let Some(StoredEvent { event, .. }) = outbox.record.event(seq)? {
                // A summary can be made again under the same id.
                let entry = if self.is_summary(seq) {
                    BundleEntry::Revised(event)
                } else {
                    BundleEntry::Line(Line::Event(event))
                };
                outbox.add_under(heading, &entry)?;
            }
        }
        Ok(())
    }

    fn send_revised_events(
        &self,
        outbox: &mut Outbox,
        screen: &mut Screen,
        heading: &mut Heading,
        thread: ThreadId,
    ) -> Result<()> {
        for row in self.revised.iter().filter(|row| row.thread == thread && self.is_shared(row.seq)) {
            if let Some(stored) = outbox.record.event(row.seq)?
                && !screen.holds_back(&self.session, &stored)?
            {
                outbox.add_under(heading, &BundleEntry::Revised(stored.event))?;
            }
        }
        Ok(())
    }
}

/// Whether anything was said in the thread here. A summary does not count: it can be made of another device's session.
fn has_news(outbox: &Outbox, thread: ThreadId) -> Result<bool> {
    for row in outbox.record.rows_of(thread, 0) {
        let row = row?;
        if row.kind != Kind::Summary && outbox.is_news(row.seq)? {
            return Ok(true);
        }
    }
    Ok(false)
}
