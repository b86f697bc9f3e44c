//! A session read from any event, in both directions. A page costs the same wherever it is, however long the session.

use anyhow::Result;
use hansard_model::text::one_line;
use hansard_model::{Kind, Ref, RefKind, Seq, SessionId, ThreadId, Time};
use hansard_request::{Refusal, page_size, read_cursor};
use hansard_store::{Direction, EventRow, StoredEvent, Thread};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event_view::EventView;
use crate::recaller::Recaller;
use crate::sessions::SessionView;

const DEFAULT_LIMIT: usize = 60;
/// The most text that [`Recaller::event`] gives at once.
const PART_BYTES: usize = 256 << 10;
/// The most that a page has of a tool's result, and of any other event.
const RESULT_BYTES: usize = 4_000;
const EVENT_BYTES: usize = 24_000;
const TASK_BYTES: usize = 160;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ConversationRequest {
    /// A session, to read it from the start, or an event, to read around it.
    #[serde(rename = "ref")]
    pub reference: String,
    /// A subagent's id. By default the event's own thread, or the main one.
    pub thread: Option<String>,
    /// The `first` of a page, for the page before it.
    pub before: Option<String>,
    /// The `last` of a page, for the page after it. At the end, this gives what has arrived since.
    pub after: Option<String>,
    /// The last page.
    pub end: bool,
    /// How many events [default: 60]
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Conversation {
    pub session: SessionView,
    /// Empty for the main conversation.
    pub thread: String,
    /// In order. Long texts are cut.
    pub events: Vec<EventView>,
    /// The cursors at the page's ends. None if it is empty.
    pub first: Option<String>,
    pub last: Option<String>,
    pub has_earlier: bool,
    pub has_later: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Subagent {
    pub thread: String,
    pub started: Time,
    /// The start of its first event.
    pub task: String,
}

/// Where in its thread a page lies.
enum Anchor {
    Before(Seq),
    After(Seq),
    Around(Seq),
}

impl ConversationRequest {
    /// `focus` is the event that the request names, if it names one.
    fn anchor(&self, focus: Option<EventRow>) -> Result<Anchor> {
        let before: Option<[Seq; 1]> = read_cursor(self.before.as_deref())?;
        let after: Option<[Seq; 1]> = read_cursor(self.after.as_deref())?;
        let before = before.or(self.end.then_some([Seq::MAX]));
        match (before, after) {
            (Some(_), Some(_)) => Err(Refusal::invalid("give one of `before`, `after` and `end`")),
            (Some([before]), None) => Ok(Anchor::Before(before)),
            (None, Some([after])) => Ok(Anchor::After(after)),
            (None, None) => Ok(focus.map_or(Anchor::After(0), |focus| Anchor::Around(focus.seq))),
        }
    }
}

fn view_in_page(stored: StoredEvent, thread: &str) -> EventView {
    let most = if stored.row.kind == Kind::ToolResult { RESULT_BYTES } else { EVENT_BYTES };
    EventView::new(stored, thread, 0, most)
}

impl Recaller<'_> {
    /// A session's subagents, in the order in which they started.
    pub fn subagents(&self, session: &str) -> Result<Vec<Subagent>> {
        let session = self.store.session_called(session)?;
        let mut subagents = Vec::new();
        // The first thread is the main conversation.
        for thread in self.store.record.threads(session.id)?.into_iter().skip(1) {
            if let Some(first) = self.store.record.thread_events(thread.id, 0, Direction::Forward, &[], 1)?.pop() {
                let task = one_line(&first.event.text, TASK_BYTES);
                subagents.push(Subagent { thread: thread.name, started: first.row.time, task });
            }
        }
        subagents.sort_by_key(|subagent| subagent.started);
        Ok(subagents)
    }

    /// An event with its text from `offset` on.
    pub fn event(&self, reference: &str, offset: usize) -> Result<EventView> {
        let uid = self.store.resolve(reference, RefKind::Event)?;
        let Some(stored) = self.store.record.event_by_uid(uid)? else {
            return Err(Refusal::not_found("the event has just been forgotten"));
        };
        let thread = self.thread_name(stored.row.session, stored.row.thread)?;
        Ok(EventView::new(stored, &thread, offset, PART_BYTES))
    }

    pub fn conversation(&self, request: &ConversationRequest) -> Result<Conversation> {
        let session = self.store.session_called(&request.reference)?;
        let focus = self.event_named(&request.reference)?;
        let thread = self.thread_to_read(session.id, request.thread.as_deref(), focus)?;
        let events = self.page_at(thread.id, request.anchor(focus)?, page_size(request.limit, DEFAULT_LIMIT))?;
        let first = events.first().map(|stored| stored.row.seq);
        let last = events.last().map(|stored| stored.row.seq);
        Ok(Conversation {
            session: self.session_view(&session)?,
            events: events.into_iter().map(|stored| view_in_page(stored, &thread.name)).collect(),
            first: first.map(|seq| seq.to_string()),
            last: last.map(|seq| seq.to_string()),
            has_earlier: self.goes_on(thread.id, first, Direction::Backward)?,
            has_later: self.goes_on(thread.id, last, Direction::Forward)?,
            thread: thread.name,
        })
    }

    /// None if the name is not an event's ref.
    fn event_named(&self, name: &str) -> Result<Option<EventRow>> {
        if !name.parse::<Ref>().is_ok_and(|reference| reference.kind == RefKind::Event) {
            return Ok(None);
        }
        Ok(self.store.record.event_row_by_uid(self.store.resolve(name, RefKind::Event)?)?)
    }

    /// The thread of this name, or else that of the event, or else the main one.
    fn thread_to_read(&self, session: SessionId, name: Option<&str>, focus: Option<EventRow>) -> Result<Thread> {
        let is_wanted = |thread: &Thread| match name {
            Some(name) => thread.name == name,
            None => focus.is_none_or(|focus| focus.thread == thread.id),
        };
        let thread = self.store.record.threads(session)?.into_iter().find(is_wanted);
        thread.ok_or_else(|| Refusal::not_found("the session has no such subagent"))
    }

    fn page_at(&self, thread: ThreadId, anchor: Anchor, limit: usize) -> Result<Vec<StoredEvent>> {
        match anchor {
            Anchor::Before(seq) => self.events_in_order(thread, seq, Direction::Backward, limit),
            Anchor::After(seq) => self.events_in_order(thread, seq, Direction::Forward, limit),
            Anchor::Around(seq) => {
                let earlier = limit / 3;
                let mut events = self.events_in_order(thread, seq, Direction::Backward, earlier)?;
                events.extend(self.events_in_order(thread, seq - 1, Direction::Forward, limit - earlier)?);
                Ok(events)
            }
        }
    }

    /// The events next to `from` in a direction, earliest first.
    fn events_in_order(
        &self,
        thread: ThreadId,
        from: Seq,
        direction: Direction,
        limit: usize,
    ) -> Result<Vec<StoredEvent>> {
        let mut events = self.store.record.thread_events(thread, from, direction, &[], limit)?;
        events.sort_by_key(|stored| stored.row.seq);
        Ok(events)
    }

    /// Whether a thread has an event beyond an end of a page. An empty page has no ends.
    fn goes_on(&self, thread: ThreadId, end: Option<Seq>, direction: Direction) -> Result<bool> {
        let Some(end) = end else { return Ok(false) };
        Ok(!self.events_in_order(thread, end, direction, 1)?.is_empty())
    }
}
