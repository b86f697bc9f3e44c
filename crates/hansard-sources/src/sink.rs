//! Where a format puts what it reads. The sink gives events their identity, pairs results with calls, leaves out what
//! Hansard itself said, and cuts the stream into batches.

use std::collections::VecDeque;
use std::path::Path;

use hansard_model::text::without_spans;
use hansard_model::{Batch, Cursor, Details, Event, Kind, RECALL_TAG, Run, SessionInfo, Time, Uid, Unread};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::lines::Skip;
use crate::tools::{self, Keep};
use crate::{Deliver, Error, Result, Stamp};

const BATCH_BYTES: usize = 1 << 20;
/// Roughly what an event or a report takes besides its text.
const ITEM_BYTES: usize = 256;
/// Calls that wait for a result. An interrupted call never gets one, so the oldest are dropped.
const OPEN_CALLS: usize = 128;

/// A tool call that a later record answers.
#[derive(Clone, Serialize, Deserialize)]
pub struct Call {
    pub id: String,
    uid: Uid,
    tool: String,
    keep: Keep,
}

/// How a tool call ended.
#[derive(Clone, Copy, Default)]
pub struct Outcome {
    pub exit: Option<i32>,
    pub failed: bool,
}

impl Outcome {
    pub fn new(exit: Option<i64>, failed: bool) -> Self {
        Self { exit: exit.map(|code| code as i32), failed: failed || exit.is_some_and(|code| code != 0) }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Saved<F> {
    session: SessionInfo,
    calls: VecDeque<Call>,
    time: Option<Time>,
    format: F,
}

pub struct Sink<'a> {
    pub path: &'a Path,
    pub cursor: Cursor,
    /// The session that events go to. Change its id or thread only through [`Sink::enter`].
    pub session: SessionInfo,
    /// Events are rows that the agent edits in place, so their text is no part of their identity.
    pub revises: bool,
    pub calls: VecDeque<Call>,
    key: String,
    cluster: String,
    time: Time,
    events: Vec<Event>,
    batch: Batch,
    bytes: usize,
    deliver: Deliver<'a>,
}

impl<'a> Sink<'a> {
    /// Picks up at `cursor`, or at the start if its state is not this parser's.
    pub fn resume<F: Default + DeserializeOwned>(
        agent: &str,
        path: &'a Path,
        cursor: Cursor,
        deliver: Deliver<'a>,
    ) -> Result<(Self, F)> {
        let (saved, cursor): (Saved<F>, _) =
            serde_json::from_str(&cursor.state).map(|saved| (saved, cursor)).unwrap_or_default();
        let mut sink = Self {
            path,
            batch: Batch { restarted: cursor.offset == 0, ..Batch::default() },
            cursor,
            session: saved.session,
            revises: false,
            calls: saved.calls,
            key: String::new(),
            cluster: String::new(),
            time: saved.time.map_or_else(|| Stamp::of(path).map(Stamp::time), Ok)?,
            events: Vec::new(),
            bytes: 0,
            deliver,
        };
        if sink.session.agent.is_empty() {
            sink.session.agent = agent.to_owned();
        }
        Ok((sink, saved.format))
    }

    /// Directs what follows to this session and thread.
    pub fn enter(&mut self, id: &str, thread: &str) {
        if self.session.id != id || self.session.thread != thread {
            self.end_run();
            let agent = std::mem::take(&mut self.session.agent);
            self.session =
                SessionInfo { agent, id: id.to_owned(), thread: thread.to_owned(), ..SessionInfo::default() };
        }
    }

    /// Starts a record whose key and time both survive a fork. Without a time it takes that of the record before.
    pub fn begin(&mut self, key: &str, time: Option<Time>) {
        const DAY: i64 = 24 * 60 * 60 * 1000;
        self.begin_in(&time.map(|time| (time.0 / DAY).to_string()).unwrap_or_default(), key, time);
    }

    /// Starts a record whose key is unique only within `lineage`, and whose time is no part of its identity.
    pub fn begin_in(&mut self, lineage: &str, key: &str, time: Option<Time>) {
        lineage.clone_into(&mut self.cluster);
        key.clone_into(&mut self.key);
        self.at(time);
    }

    /// Sets the time of the events that follow.
    pub fn at(&mut self, time: Option<Time>) {
        self.time = time.unwrap_or(self.time);
    }

    /// Sets the repository's address, without any password in it.
    pub fn remote(&mut self, url: &str) {
        let bare =
            url.split_once("://").and_then(|(scheme, rest)| Some(format!("{scheme}://{}", rest.rsplit_once('@')?.1)));
        self.session.remote = Some(bare.unwrap_or_else(|| url.to_owned())).filter(|url| !url.is_empty());
    }

    /// Adds a prompt, answer, thought or summary, unless it is blank.
    pub fn say(&mut self, kind: Kind, text: impl Into<String>) {
        let text = without_spans(text.into(), RECALL_TAG);
        if !text.trim().is_empty() {
            let details = Details {
                branch: self.session.branch.clone().filter(|_| kind == Kind::Prompt),
                model: self.session.model.clone().filter(|_| kind == Kind::Answer),
                ..Details::default()
            };
            self.push(self.identity(kind, "", &text), kind, text, details);
        }
    }

    pub fn call(&mut self, id: &str, tool: &str, input: &Value) {
        let (text, details) = tools::describe(tool, input);
        let keep = tools::keep(tool, &text, &details);
        let uid = self.identity(Kind::ToolCall, id, &text);
        if keep != Keep::Neither {
            self.push(uid, Kind::ToolCall, text, details);
        }
        if self.calls.len() == OPEN_CALLS {
            self.calls.pop_front();
        }
        self.calls.push_back(Call { id: id.to_owned(), uid, tool: tool.to_owned(), keep });
    }

    pub fn take_call(&mut self, id: &str) -> Option<Call> {
        self.calls.remove(self.calls.iter().rposition(|call| call.id == id)?)
    }

    pub fn result(&mut self, id: &str, text: impl Into<String>, outcome: Outcome) {
        let call = self.take_call(id);
        self.result_of(id, call.as_ref(), text.into(), None, outcome);
    }

    /// Adds a result. `whole` is the full output where the transcript holds only a preview, and is no part of the
    /// event's identity, since the side file may be gone at the next read.
    pub fn result_of(&mut self, id: &str, call: Option<&Call>, text: String, whole: Option<String>, outcome: Outcome) {
        if call.is_none_or(|call| call.keep == Keep::Both) {
            let details = Details {
                tool: call.map(|call| call.tool.clone()),
                call: call.map(|call| call.uid),
                exit: outcome.exit,
                failed: outcome.failed,
                ..Details::default()
            };
            let uid = self.identity(Kind::ToolResult, id, &text);
            self.push(uid, Kind::ToolResult, without_spans(whole.unwrap_or(text), RECALL_TAG), details);
        }
    }

    fn identity(&self, kind: Kind, id: &str, text: &str) -> Uid {
        let (kind, text) = ((kind as u8).to_string(), if self.revises { "" } else { text });
        Uid::of(&[&self.session.agent, &self.cluster, &self.key, &kind, id, text]).clustered(&self.cluster)
    }

    fn push(&mut self, uid: Uid, kind: Kind, text: String, details: Details) {
        self.bytes += text.len() + ITEM_BYTES;
        self.events.push(Event { uid, kind, time: self.time, text, details });
    }

    /// Notes how the current record went.
    pub fn account(&mut self, outcome: Result<(), Skip>) {
        match outcome {
            Ok(()) => self.cursor.recognised = true,
            Err(skip) => self.unread(skip.reason()),
        }
    }

    pub fn unread(&mut self, reason: String) {
        self.bytes += ITEM_BYTES;
        self.batch.unread.push(Unread { line: self.cursor.line + 1, reason });
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= BATCH_BYTES
    }

    fn end_run(&mut self) {
        if !self.session.id.is_empty() {
            let events = std::mem::take(&mut self.events);
            self.batch.runs.push(Run { session: self.session.clone(), events, revises: self.revises, replaces: false });
        }
    }

    /// Delivers what has gathered, with the cursor and the parser's state as they now stand.
    pub fn flush(&mut self, format: &impl Serialize, last: bool) -> Result<()> {
        self.end_run();
        self.session.title = None;
        if last && self.cursor.offset > 0 && !self.cursor.recognised {
            self.batch.unread.push(Unread { line: 0, reason: "nothing in this file was recognised".to_owned() });
        }
        let saved = Saved { session: self.session.clone(), calls: self.calls.clone(), time: Some(self.time), format };
        self.cursor.state = serde_json::to_string(&saved).map_err(|error| Error::Malformed(error.to_string()))?;
        self.bytes = 0;
        (self.deliver)(Batch { cursor: self.cursor.clone(), last, ..std::mem::take(&mut self.batch) })
    }
}
