//! Reading: an event among its neighbours, a session page by page, a note with its history.

use anyhow::{Context, Result};
use hansard_model::text::{clip, head};
use hansard_model::{Details, Fact, Kind, Ref, RefKind, Time};
use hansard_notes::{NoteHistory, Notes};
use hansard_request::read_cursor;
use hansard_store::{Direction, Session, StoredEvent, Thread};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::recaller::Recaller;
use crate::sessions::SessionView;

/// What an event's heading takes of a budget.
const HEADING_BYTES: usize = 70;
const MAX_BUDGET: usize = 8 << 20;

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
pub struct EventView {
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub kind: Kind,
    pub time: Time,
    /// The subagent's id. Empty in the main conversation.
    pub thread: String,
    /// The part of the text that starts at `offset`.
    pub text: String,
    pub offset: usize,
    /// The size of the whole text.
    pub bytes: usize,
    pub details: Details,
}

impl EventView {
    pub fn new(StoredEvent { row, event }: StoredEvent, thread: &str, offset: usize, most: usize) -> Self {
        let (offset, mut details) = (event.text.floor_char_boundary(offset), event.details);
        details.command = details.command.map(|command| clip(&command, 400).into_owned());
        let (text, bytes) = (head(&event.text[offset..], most).to_owned(), event.text.len());
        Self {
            reference: row.reference(),
            kind: row.kind,
            time: row.time,
            thread: thread.to_owned(),
            text,
            offset,
            bytes,
            details,
        }
    }

    /// Where the text that is not shown begins.
    pub fn rest(&self) -> Option<usize> {
        Some(self.offset + self.text.len()).filter(|end| *end < self.bytes)
    }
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

impl Recaller<'_> {
    pub fn show(&self, request: &ShowRequest) -> Result<Shown> {
        let (name, budget) = (request.reference.as_str(), request.budget.unwrap_or(24_000).clamp(400, MAX_BUDGET));
        let shown = match name.parse::<Ref>().map(|reference| reference.kind) {
            Ok(RefKind::Event) => self.show_event(request, budget)?,
            Ok(RefKind::Note) => Shown::Note(Notes::of(self.store).note_history(name)?),
            Ok(RefKind::Fact) => Shown::Fact(
                self.store
                    .record
                    .fact(self.store.resolve(name, RefKind::Fact)?)?
                    .context("the fact has just been forgotten")?,
            ),
            Ok(RefKind::Session) | Err(_) => self.show_session(&self.store.session_called(name)?, request, budget)?,
        };
        self.note_opened(name);
        Ok(shown)
    }

    fn show_event(&self, request: &ShowRequest, budget: usize) -> Result<Shown> {
        let focus = self
            .store
            .record
            .event_by_uid(self.store.resolve(&request.reference, RefKind::Event)?)?
            .context("the event has just been forgotten")?;
        let (row, session) = (focus.row, self.store.session_called(&request.reference)?);
        let thread = self
            .store
            .record
            .threads(session.id)?
            .into_iter()
            .find(|thread| thread.id == row.thread)
            .map(|thread| thread.name)
            .unwrap_or_default();
        let offset = read_cursor(request.cursor.as_deref())?.map(|[offset]: [i64; 1]| offset.max(0) as usize);
        let around = request
            .around
            .unwrap_or(if offset.is_some() { 0 } else { 3 })
            .min(50)
            .min(budget / 2 / (2 * HEADING_BYTES + 200));
        let event = EventView::new(focus, &thread, offset.unwrap_or(0), if around == 0 { budget } else { budget / 2 });
        let share = ((budget - event.text.len()) / (2 * around).max(1)).saturating_sub(HEADING_BYTES);
        let side = |direction| -> Result<Vec<EventView>> {
            let events = self.store.record.thread_events(row.thread, row.seq, direction, &[], around)?;
            Ok(events
                .into_iter()
                .map(|other| (glimpse(other.row.kind, request.full).min(share), other))
                .map(|(most, other)| EventView::new(other, &thread, 0, most))
                .collect())
        };
        let (mut before, after, next) =
            (side(Direction::Backward)?, side(Direction::Forward)?, event.rest().map(|rest| rest.to_string()));
        before.reverse();
        Ok(Shown::Event { session: self.session_view(&session)?, before, event, after, next })
    }

    /// The cursor is a thread and the last event shown of it.
    fn show_session(&self, session: &Session, request: &ShowRequest, budget: usize) -> Result<Shown> {
        let cursor: Option<[i64; 2]> = read_cursor(request.cursor.as_deref())?;
        let digest = cursor.is_none().then(|| self.digest_of(session).map(Box::new)).transpose()?;
        let is_earlier = |thread: &Thread| cursor.is_some_and(|[id, _]| i64::from(thread.id) != id);
        let (mut events, mut spent, mut next) =
            (Vec::new(), if digest.is_some() { budget.min(4000) / 2 } else { 0 }, None);
        'pages: for thread in self.store.record.threads(session.id)?.into_iter().skip_while(is_earlier) {
            let mut after = cursor.filter(|[id, _]| *id == i64::from(thread.id)).map_or(0, |[_, after]| after);
            for stored in self.store.record.events_of(thread.id, after, &[]) {
                let stored = stored?;
                let (seq, most) =
                    (stored.row.seq, glimpse(stored.row.kind, request.full).min(budget - spent.min(budget / 2)));
                let view = EventView::new(stored, &thread.name, 0, most);
                spent += view.text.len() + HEADING_BYTES;
                if spent > budget && !events.is_empty() {
                    next = Some(format!("{}_{after}", thread.id));
                    break 'pages;
                }
                events.push(view);
                after = seq;
            }
        }
        Ok(Shown::Session { session: self.session_view(session)?, digest, events, next })
    }
}

/// How much of an event is shown when it is not the one asked for.
fn glimpse(kind: Kind, full: bool) -> usize {
    match kind {
        _ if full => usize::MAX,
        Kind::ToolCall | Kind::ToolResult | Kind::Thought => 400,
        _ => 3000,
    }
}
