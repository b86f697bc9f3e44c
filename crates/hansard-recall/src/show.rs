//! Answers `show`: an event among its neighbours, a session page by page, a note with its history, or a fact.

use anyhow::{Context, Result};
use hansard_model::{Fact, Kind, Ref, RefKind, Seq};
use hansard_notes::NoteHistory;
use hansard_request::read_cursor;
use hansard_store::{Direction, Session, StoredEvent};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::event_view::EventView;
use crate::injections;
use crate::recaller::Recaller;
use crate::sessions::SessionView;

const DEFAULT_BUDGET: usize = 24_000;
const LEAST_BUDGET: usize = 400;
const MOST_BUDGET: usize = 8 << 20;
/// What an event's heading takes of a budget.
const HEADING_BYTES: usize = 70;
/// What a digest takes of a budget, though never more than half.
const DIGEST_BYTES: usize = 2000;
const DEFAULT_AROUND: usize = 3;
const MOST_AROUND: usize = 50;
/// Fewer neighbours are shown if there is not this much room for the text of each.
const LEAST_NEIGHBOUR_BYTES: usize = 100;
/// How much is shown of an event that is not the one asked for: of a tool's text or a thought, and of other prose.
const TOOL_PREVIEW_BYTES: usize = 400;
const PROSE_PREVIEW_BYTES: usize = 3000;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct ShowRequest {
    /// A ref from a search, or a session's id
    #[cfg_attr(feature = "clap", arg(value_name = "REF"))]
    #[serde(rename = "ref")]
    pub reference: String,
    /// How many events to show on each side of an event [default: 3]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub around: Option<usize>,
    /// Do not shorten the other events
    #[cfg_attr(feature = "clap", arg(long))]
    pub full: bool,
    /// About how much text a page has [default: 24000]
    #[cfg_attr(feature = "clap", arg(long, value_name = "BYTES"))]
    pub budget: Option<usize>,
    /// Where an earlier page ended
    #[cfg_attr(feature = "clap", arg(long))]
    pub cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "there is one per request")]
pub enum Shown {
    Event {
        session: SessionView,
        before: Vec<EventView>,
        event: EventView,
        after: Vec<EventView>,
        next: Option<String>,
    },
    /// Only the first page has the digest.
    Session {
        session: SessionView,
        digest: Option<Box<Digest>>,
        events: Vec<EventView>,
        next: Option<String>,
    },
    Note(NoteHistory),
    Fact(Fact),
}

impl ShowRequest {
    fn budget_bytes(&self) -> usize {
        self.budget.unwrap_or(DEFAULT_BUDGET).clamp(LEAST_BUDGET, MOST_BUDGET)
    }

    /// How many events are shown on each side, within half of the budget. By default only a first page has any.
    fn neighbours_per_side(&self, is_first_page: bool) -> usize {
        let asked = self.around.unwrap_or(if is_first_page { DEFAULT_AROUND } else { 0 });
        let pairs_that_fit = self.budget_bytes() / 2 / (2 * (HEADING_BYTES + LEAST_NEIGHBOUR_BYTES));
        asked.min(MOST_AROUND).min(pairs_that_fit)
    }

    /// The start of an event that is not the one asked for, in at most `room` bytes.
    fn preview(&self, stored: StoredEvent, thread: &str, room: usize) -> EventView {
        let most = match stored.row.kind {
            _ if self.full => usize::MAX,
            Kind::ToolCall | Kind::ToolResult | Kind::Thought => TOOL_PREVIEW_BYTES,
            _ => PROSE_PREVIEW_BYTES,
        };
        EventView::new(stored, thread, 0, most.min(room))
    }
}

/// Where a page of a session ended.
#[derive(Clone, Copy)]
struct SessionCursor {
    thread: i64,
    /// The last event that was shown of that thread.
    after: Seq,
}

impl Recaller<'_> {
    pub fn show(&self, request: &ShowRequest) -> Result<Shown> {
        let name = request.reference.as_str();
        let shown = match name.parse::<Ref>().map(|reference| reference.kind) {
            Ok(RefKind::Event) => self.show_event(request)?,
            Ok(RefKind::Note) => Shown::Note(self.notebook().note_history(name)?),
            Ok(RefKind::Fact) => {
                let uid = self.store.resolve(name, RefKind::Fact)?;
                Shown::Fact(self.store.record.fact(uid)?.context("the fact has just been forgotten")?)
            }
            Ok(RefKind::Session) | Err(_) => self.show_session(&self.store.session_called(name)?, request)?,
        };
        injections::note_opened(&self.store.home, name);
        Ok(shown)
    }

    /// The cursor is an offset in the event's text.
    fn show_event(&self, request: &ShowRequest) -> Result<Shown> {
        let uid = self.store.resolve(&request.reference, RefKind::Event)?;
        let focus = self.store.record.event_by_uid(uid)?.context("the event has just been forgotten")?;
        let row = focus.row;
        let session = self.store.session_called(&request.reference)?;
        let thread = self.thread_name(session.id, row.thread)?;
        let cursor: Option<[i64; 1]> = read_cursor(request.cursor.as_deref())?;
        let offset = cursor.map_or(0, |[offset]| offset.max(0) as usize);

        let budget = request.budget_bytes();
        let around = request.neighbours_per_side(cursor.is_none());
        let event = EventView::new(focus, &thread, offset, if around == 0 { budget } else { budget / 2 });
        let room_for_each = ((budget - event.text.len()) / (2 * around).max(1)).saturating_sub(HEADING_BYTES);
        let neighbours = |direction| -> Result<Vec<EventView>> {
            let events = self.store.record.thread_events(row.thread, row.seq, direction, &[], around)?;
            Ok(events.into_iter().map(|other| request.preview(other, &thread, room_for_each)).collect())
        };
        let mut before = neighbours(Direction::Backward)?;
        before.reverse();
        let after = neighbours(Direction::Forward)?;
        let next = event.rest().map(|rest| rest.to_string());
        Ok(Shown::Event { session: self.session_view(&session)?, before, event, after, next })
    }

    fn show_session(&self, session: &Session, request: &ShowRequest) -> Result<Shown> {
        let cursor: Option<[i64; 2]> = read_cursor(request.cursor.as_deref())?;
        let cursor = cursor.map(|[thread, after]| SessionCursor { thread, after });
        let digest = if cursor.is_none() { Some(Box::new(self.digest_of(session)?)) } else { None };
        let spent = if digest.is_some() { DIGEST_BYTES.min(request.budget_bytes() / 2) } else { 0 };
        let (events, next) = self.page_of_session(session, request, cursor, spent)?;
        let next = next.map(|next| format!("{}_{}", next.thread, next.after));
        Ok(Shown::Session { session: self.session_view(session)?, digest, events, next })
    }

    /// The events, thread by thread, that fit in what is not `spent` of the budget, and where they end if more follow.
    fn page_of_session(
        &self,
        session: &Session,
        request: &ShowRequest,
        cursor: Option<SessionCursor>,
        mut spent: usize,
    ) -> Result<(Vec<EventView>, Option<SessionCursor>)> {
        let budget = request.budget_bytes();
        let threads = self.store.record.threads(session.id)?.into_iter();
        let mut events = Vec::new();
        for thread in threads.skip_while(|thread| cursor.is_some_and(|cursor| cursor.thread != i64::from(thread.id))) {
            let mut reached = match cursor {
                Some(cursor) if cursor.thread == i64::from(thread.id) => cursor,
                _ => SessionCursor { thread: thread.id.into(), after: 0 },
            };
            for stored in self.store.record.events_of(thread.id, reached.after, &[]) {
                let stored = stored?;
                let seq = stored.row.seq;
                let view = request.preview(stored, &thread.name, budget - spent.min(budget / 2));
                spent += view.text.len() + HEADING_BYTES;
                if spent > budget && !events.is_empty() {
                    return Ok((events, Some(reached)));
                }
                events.push(view);
                reached.after = seq;
            }
        }
        Ok((events, None))
    }
}
