//! Small reads of a session that several requests share: its ends, its summary, its plan, and an event's neighbours.

use anyhow::Result;
use hansard_derive::graph::Graph;
use hansard_model::text::one_line;
use hansard_model::{Kind, Seq, SessionId, ThreadId, Uid};
use hansard_store::{Direction, EventRow, Session, StoredEvent};

use crate::recaller::Recaller;

const QUOTED_BYTES: usize = 300;

impl Recaller<'_> {
    /// The first few events of these kinds in a session's main conversation, or going backward the last few.
    pub(crate) fn events_at_end(
        &self,
        session: &Session,
        direction: Direction,
        kinds: &[Kind],
        count: usize,
    ) -> Result<Vec<StoredEvent>> {
        let Some(main) = self.store.record.threads(session.id)?.into_iter().next() else { return Ok(Vec::new()) };
        let from = if direction == Direction::Forward { 0 } else { Seq::MAX };
        Ok(self.store.record.thread_events(main.id, from, direction, kinds, count)?)
    }

    /// The text of the first such event, or going backward of the last.
    pub(crate) fn text_at_end(
        &self,
        session: &Session,
        direction: Direction,
        kinds: &[Kind],
    ) -> Result<Option<String>> {
        Ok(self.events_at_end(session, direction, kinds, 1)?.pop().map(|stored| stored.event.text))
    }

    /// The start of the nearest event of a kind, before or after another in its thread.
    pub(crate) fn nearest_text(&self, from: &EventRow, direction: Direction, kind: Kind) -> Result<Option<String>> {
        let nearest = self.store.record.thread_events(from.thread, from.seq, direction, &[kind], 1)?.pop();
        Ok(nearest.map(|stored| one_line(&stored.event.text, QUOTED_BYTES)))
    }

    /// A subagent's id. It is empty for the main conversation, and for a thread that the session does not have.
    pub(crate) fn thread_name(&self, session: SessionId, thread: ThreadId) -> Result<String> {
        let thread = self.store.record.threads(session)?.into_iter().find(|own| own.id == thread);
        Ok(thread.map(|thread| thread.name).unwrap_or_default())
    }

    /// The curator's summary, if there is one.
    pub(crate) fn summary_of(&self, session: &Session) -> Result<Option<String>> {
        Ok(self.store.record.event_by_uid(Uid::summary_of(session.uid))?.map(|summary| summary.event.text))
    }

    /// The unfinished items of a session's last plan.
    pub(crate) fn unfinished_plan(&self, graph: &Graph, session: &Session) -> Result<Vec<String>> {
        let Some(seq) = graph.latest_plan(session.id)? else { return Ok(Vec::new()) };
        let call = self.store.record.event(seq)?;
        Ok(call.and_then(|call| call.event.details.todo).unwrap_or_default())
    }
}
