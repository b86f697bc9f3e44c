//! Where a format puts what it reads. The sink gives events their identity, pairs results with calls, leaves out what
//! Hansard itself said, and cuts the stream into batches.

use std::collections::VecDeque;
use std::mem;
use std::path::Path;

use hansard_model::text::without_spans;
use hansard_model::{Batch, Cursor, Details, Event, Kind, RECALL_TAG, Run, SessionInfo, Time, Uid, Unread};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Error, Result, Skip};
use crate::file::Stamp;
use crate::seal::Seal;
use crate::source::Deliver;
use crate::tools::{self, Keep};
use crate::whereabouts::Whereabouts;

const BATCH_BYTES: usize = 1 << 20;
/// Roughly what an event or a report takes besides its text.
const ITEM_BYTES: usize = 256;
/// Calls that wait for a result. An interrupted call never gets one, so the oldest are dropped.
const OPEN_CALLS: usize = 128;

/// A tool call that a later record answers.
#[derive(Clone, Serialize, Deserialize)]
pub struct OpenCall {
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

/// What a cursor holds for the next read to go on from.
#[derive(Default, Serialize, Deserialize)]
struct Saved<F> {
    session: SessionInfo,
    whereabouts: Whereabouts,
    calls: VecDeque<OpenCall>,
    time: Option<Time>,
    format: F,
}

/// Gathers the events of one file. For each record, a parser calls [`Sink::begin`] and then adds what the record holds.
pub struct Sink<'a> {
    pub path: &'a Path,
    pub cursor: Cursor,
    /// The session that events go to. Change its id or thread only through [`Sink::enter`].
    pub session: SessionInfo,
    /// Events are rows that the agent edits in place, so their text is no part of their identity.
    pub revises: bool,
    /// The agent's shell lives on between calls, and the transcript does not say where it is.
    pub follows_cd: bool,
    pub whereabouts: Whereabouts,
    pub calls: VecDeque<OpenCall>,
    /// What the state is saved under. Without it, the next read starts with none.
    pub seal: Option<Seal>,
    /// The byte at which the current record starts, in a file of lines.
    pub offset: Option<u64>,
    /// What tells the current record from the others in its cluster.
    key: String,
    /// The day or the lineage of the current record. Ids that share it are stored near each other.
    cluster: String,
    time: Time,
    /// The events of the current run, which are those of one thread, with the offsets of their records.
    events: Vec<Event>,
    offsets: Vec<u64>,
    hidden: Vec<Uid>,
    /// The finished runs and the reports that wait to be delivered.
    batch: Batch,
    /// Roughly how much has gathered since the last delivery.
    bytes: usize,
    deliver: Deliver<'a>,
}

impl<'a> Sink<'a> {
    /// For a format that keeps no state between reads.
    pub fn new(agent: &str, path: &'a Path, cursor: Cursor, deliver: Deliver<'a>) -> Result<Self> {
        Ok(Self {
            path,
            batch: Batch { restarted: cursor.offset == 0, ..Batch::default() },
            cursor,
            session: SessionInfo { agent: agent.to_owned(), ..SessionInfo::default() },
            revises: false,
            follows_cd: false,
            whereabouts: Whereabouts::default(),
            calls: VecDeque::new(),
            seal: None,
            offset: None,
            key: String::new(),
            cluster: String::new(),
            time: Stamp::of(path)?.time(),
            events: Vec::new(),
            offsets: Vec::new(),
            hidden: Vec::new(),
            bytes: 0,
            deliver,
        })
    }

    /// Picks up at `cursor`, or at the start if its state does not open with `seal` or is not this parser's.
    pub fn resume<F: Default + DeserializeOwned>(
        agent: &str,
        path: &'a Path,
        cursor: Cursor,
        seal: Option<Seal>,
        deliver: Deliver<'a>,
    ) -> Result<(Self, F)> {
        let state = seal.and_then(|seal| seal.open(&cursor.state));
        let Some(saved) = state.and_then(|state| serde_json::from_slice::<Saved<F>>(&state).ok()) else {
            return Ok((Self::new(agent, path, Cursor::default(), deliver)?, F::default()));
        };
        let mut sink = Self::new(agent, path, cursor, deliver)?;
        sink.session = saved.session;
        sink.whereabouts = saved.whereabouts;
        sink.calls = saved.calls;
        sink.at(saved.time);
        Ok((sink, saved.format))
    }

    /// Directs what follows to this session and thread.
    pub fn enter(&mut self, id: &str, thread: &str) {
        if self.session.id == id && self.session.thread == thread {
            return;
        }
        self.end_run();
        let agent = mem::take(&mut self.session.agent);
        self.session = SessionInfo { agent, id: id.to_owned(), thread: thread.to_owned(), ..SessionInfo::default() };
        self.whereabouts.folder = None;
        self.whereabouts.clue = None;
    }

    /// Leaves the current session, and gives those that follow to another agent.
    pub fn switch_agent(&mut self, agent: String) {
        self.enter("", "");
        self.session.agent = agent;
    }

    /// Notes the model that answers from here on. None keeps the one before.
    pub fn use_model(&mut self, model: Option<String>) {
        if model.is_some() {
            self.session.model = model;
        }
    }

    /// Notes the folder that the transcript gives for what follows. The first one is the session's own.
    pub fn work_in(&mut self, folder: Option<String>) {
        let Some(folder) = folder else { return };
        self.session.cwd.get_or_insert_with(|| folder.clone());
        self.whereabouts.folder = Some(folder);
    }

    /// Marks the events that `add` adds as hidden by the user, and drops their text.
    pub fn hide(&mut self, add: impl FnOnce(&mut Self)) {
        let before = self.events.len();
        add(self);
        self.hidden.extend(self.events.drain(before..).map(|event| event.uid));
        self.offsets.truncate(before);
    }

    /// Starts a record whose key and time both survive a fork. Without a time it takes that of the record before.
    pub fn begin(&mut self, key: &str, time: Option<Time>) {
        const DAY_MS: i64 = 24 * 60 * 60 * 1000;
        let day = time.map(|time| (time.0 / DAY_MS).to_string()).unwrap_or_default();
        self.begin_in(&day, key, time);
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
        let url = without_login(url);
        self.session.remote = if url.is_empty() { None } else { Some(url) };
    }

    /// Adds a prompt, answer, thought or summary, unless it is blank.
    pub fn say(&mut self, kind: Kind, text: impl Into<String>) {
        let text = without_spans(text.into(), RECALL_TAG);
        if text.trim().is_empty() {
            return;
        }
        let mut details = Details::default();
        match kind {
            Kind::Prompt => details.branch = self.session.branch.clone(),
            Kind::Answer => details.model = self.session.model.clone(),
            _ => {}
        }
        self.push(self.identity(kind, "", &text), kind, text, details);
    }

    /// Adds a tool call, and remembers it until a result with the same `id` comes.
    pub fn call(&mut self, id: &str, tool: &str, input: &Value) {
        let (text, mut details) = tools::describe(tool, input);
        if self.follows_cd
            && let Some(command) = &details.command
        {
            details.folder = self.whereabouts.follow_shell(&self.session, command);
        }
        let keep = tools::keep(tool, &text, &details);
        let uid = self.identity(Kind::ToolCall, id, &text);
        if keep != Keep::Neither {
            self.push(uid, Kind::ToolCall, text, details);
        }
        if self.calls.len() == OPEN_CALLS {
            self.calls.pop_front();
        }
        self.calls.push_back(OpenCall { id: id.to_owned(), uid, tool: tool.to_owned(), keep });
    }

    /// Adds a passage that stands for the contents of a file.
    pub fn attach(&mut self, file: Option<String>, text: &str) {
        let before = self.events.len();
        self.say(Kind::Passage, text);
        if let Some(passage) = self.events.get_mut(before) {
            passage.details.reads.extend(file);
        }
    }

    /// Removes the latest call with this id from those that wait for a result.
    pub fn take_call(&mut self, id: &str) -> Option<OpenCall> {
        let at = self.calls.iter().rposition(|call| call.id == id)?;
        self.calls.remove(at)
    }

    /// Adds the result of the call with this id.
    pub fn result(&mut self, id: &str, text: impl Into<String>, outcome: Outcome) {
        let call = self.take_call(id);
        self.result_of(id, call.as_ref(), text.into(), None, outcome);
    }

    /// Adds a result. `whole` is the full output where the transcript holds only a preview, and is no part of the
    /// event's identity, since the side file may be gone at the next read.
    pub fn result_of(
        &mut self,
        id: &str,
        call: Option<&OpenCall>,
        text: String,
        whole: Option<String>,
        outcome: Outcome,
    ) {
        if call.is_some_and(|call| call.keep != Keep::Both) {
            return;
        }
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

    fn identity(&self, kind: Kind, id: &str, text: &str) -> Uid {
        let kind = (kind as u8).to_string();
        let text = if self.revises { "" } else { text };
        Uid::of(&[&self.session.agent, &self.cluster, &self.key, &kind, id, text]).clustered(&self.cluster)
    }

    fn push(&mut self, uid: Uid, kind: Kind, text: String, mut details: Details) {
        if details.folder.is_none() {
            details.folder = self.whereabouts.moved_to(&self.session).cloned();
        }
        self.bytes += text.len() + ITEM_BYTES;
        if let Some(offset) = self.offset {
            self.offsets.push(offset);
        }
        self.events.push(Event { uid, kind, time: self.time, text, details });
    }

    /// Notes how the current record went.
    pub fn note_outcome(&mut self, outcome: Result<(), Skip>) {
        match outcome {
            Ok(()) => self.cursor.recognised = true,
            Err(skip) => self.unread(skip.reason()),
        }
    }

    /// Reports that the current record, or a part of it, could not be read.
    pub fn unread(&mut self, reason: String) {
        self.bytes += ITEM_BYTES;
        self.batch.unread.push(Unread { line: self.cursor.line + 1, reason });
    }

    /// Whether it is time to call [`Sink::flush`].
    pub fn is_full(&self) -> bool {
        self.bytes >= BATCH_BYTES
    }

    fn end_run(&mut self) {
        if !self.session.id.is_empty() {
            self.batch.runs.push(Run {
                session: self.session.clone(),
                events: mem::take(&mut self.events),
                revises: self.revises,
                replaces: false,
                offsets: mem::take(&mut self.offsets),
                hidden: mem::take(&mut self.hidden),
                clue: self.whereabouts.clue.clone(),
            });
        }
    }

    /// Delivers what has gathered, with the cursor and the parser's state as they now stand.
    pub fn flush(&mut self, format: &impl Serialize) -> Result<()> {
        let batch = self.take_batch(format)?;
        (self.deliver)(batch)
    }

    /// Delivers the last batch of the read.
    pub fn finish(&mut self, format: &impl Serialize) -> Result<()> {
        if self.cursor.offset > 0 && !self.cursor.recognised {
            self.batch.unread.push(Unread { line: 0, reason: "nothing in this file was recognised".to_owned() });
        }
        let batch = self.take_batch(format)?;
        (self.deliver)(Batch { last: true, ..batch })
    }

    fn take_batch(&mut self, format: &impl Serialize) -> Result<Batch> {
        self.end_run();
        self.session.title = None;
        let saved = Saved {
            session: self.session.clone(),
            whereabouts: self.whereabouts.clone(),
            calls: self.calls.clone(),
            time: Some(self.time),
            format,
        };
        let state = serde_json::to_vec(&saved).map_err(|error| Error::Malformed(error.to_string()))?;
        self.cursor.state = self.seal.as_ref().and_then(|seal| seal.close(&state)).unwrap_or_default();
        self.bytes = 0;
        Ok(Batch { cursor: self.cursor.clone(), ..mem::take(&mut self.batch) })
    }
}

fn without_login(url: &str) -> String {
    if let Some((scheme, rest)) = url.split_once("://")
        && let Some((_login, address)) = rest.rsplit_once('@')
    {
        return format!("{scheme}://{address}");
    }
    url.to_owned()
}
