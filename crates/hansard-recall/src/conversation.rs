//! A session read from any event, in both directions. A page costs the same wherever it is, however long the session.

use anyhow::Result;
use hansard_model::text::one_line;
use hansard_model::{Kind, Ref, RefKind, Seq, Time};
use hansard_request::{Refusal, page_size, read_cursor};
use hansard_store::{Direction, StoredEvent, Thread};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::recaller::Recaller;
use crate::sessions::SessionView;
use crate::show::EventView;

/// The most text that [`Self::event`] gives at once.
const PART_BYTES: usize = 256 << 10;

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

fn shown_bytes(kind: Kind) -> usize {
    if kind == Kind::ToolResult { 4_000 } else { 24_000 }
}

impl Recaller<'_> {
    pub fn session(&self, name: &str) -> Result<SessionView> {
        self.session_view(&self.store.session_called(name)?)
    }

    /// A session's subagents, in the order in which they started.
    pub fn subagents(&self, session: &str) -> Result<Vec<Subagent>> {
        let mut subagents = Vec::new();
        for Thread { id, name, .. } in
            self.store.record.threads(self.store.session_called(session)?.id)?.into_iter().skip(1)
        {
            let first = self.store.record.thread_events(id, 0, Direction::Forward, &[], 1)?.pop();
            subagents.extend(first.map(|first| Subagent {
                thread: name,
                started: first.row.time,
                task: one_line(&first.event.text, 160),
            }));
        }
        subagents.sort_by_key(|subagent| subagent.started);
        Ok(subagents)
    }

    /// An event with its text from `offset` on.
    pub fn event(&self, reference: &str, offset: usize) -> Result<EventView> {
        let stored = self.store.record.event_by_uid(self.store.resolve(reference, RefKind::Event)?)?;
        let stored = stored.ok_or_else(|| Refusal::not_found("the event has just been forgotten"))?;
        let thread = self.store.record.threads(stored.row.session)?.into_iter().find(|own| own.id == stored.row.thread);
        Ok(EventView::new(stored, &thread.map(|thread| thread.name).unwrap_or_default(), offset, PART_BYTES))
    }

    pub fn conversation(&self, request: &ConversationRequest) -> Result<Conversation> {
        let (session, limit) = (self.store.session_called(&request.reference)?, page_size(request.limit, 60));
        let focus = match request.reference.parse::<Ref>().map(|reference| reference.kind) {
            Ok(RefKind::Event) => {
                self.store.record.event_row_by_uid(self.store.resolve(&request.reference, RefKind::Event)?)?
            }
            _ => None,
        };
        let is_wanted = |thread: &Thread| match (&request.thread, focus) {
            (Some(name), _) => thread.name == *name,
            (None, focus) => focus.is_none_or(|focus| focus.thread == thread.id),
        };
        let thread = self.store.record.threads(session.id)?.into_iter().find(is_wanted);
        let thread = thread.ok_or_else(|| Refusal::not_found("the session has no such subagent"))?;
        let read = |from: Seq, direction, limit| -> Result<Vec<StoredEvent>> {
            let mut events = self.store.record.thread_events(thread.id, from, direction, &[], limit)?;
            events.sort_by_key(|stored| stored.row.seq);
            Ok(events)
        };
        let before: Option<[Seq; 1]> = read_cursor(request.before.as_deref())?;
        let after: Option<[Seq; 1]> = read_cursor(request.after.as_deref())?;
        let events = match (before.or(request.end.then_some([Seq::MAX])), after, focus) {
            (Some(_), Some(_), _) => return Err(Refusal::invalid("give one of `before`, `after` and `end`")),
            (Some([before]), ..) => read(before, Direction::Backward, limit)?,
            (_, Some([after]), _) => read(after, Direction::Forward, limit)?,
            (.., Some(focus)) => [
                read(focus.seq, Direction::Backward, limit / 3)?,
                read(focus.seq - 1, Direction::Forward, limit - limit / 3)?,
            ]
            .concat(),
            _ => read(0, Direction::Forward, limit)?,
        };
        let [first, last] = [events.first(), events.last()].map(|end| end.map(|stored| stored.row.seq));
        let goes_on =
            |end: Option<Seq>, direction| end.map_or(Ok(false), |seq| anyhow::Ok(!read(seq, direction, 1)?.is_empty()));
        let view = |stored: StoredEvent| {
            let most = shown_bytes(stored.row.kind);
            EventView::new(stored, &thread.name, 0, most)
        };
        Ok(Conversation {
            session: self.session_view(&session)?,
            events: events.into_iter().map(view).collect(),
            first: first.map(|seq| seq.to_string()),
            last: last.map(|seq| seq.to_string()),
            has_earlier: goes_on(first, Direction::Backward)?,
            has_later: goes_on(last, Direction::Forward)?,
            thread: thread.name,
        })
    }
}
