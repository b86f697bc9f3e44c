//! What a source yields: events, grouped by session, with the cursor that covers them.

use std::collections::{BTreeMap, VecDeque};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Time, Uid, is_default};

/// The numbers are stored in the record and its indexes.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::VariantArray,
    strum::FromRepr,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub enum Kind {
    Prompt = 0,
    Answer = 1,
    Thought = 2,
    ToolCall = 3,
    ToolResult = 4,
    /// A compaction's summary, or the curator's.
    Summary = 5,
    /// A part of a document.
    Passage = 6,
    /// Not an event, but searched with them.
    Note = 7,
}

read_as_word!(Kind);

impl Kind {
    pub fn is_tool(self) -> bool {
        matches!(self, Self::ToolCall | Self::ToolResult)
    }

    /// Whether text of this kind gets a vector.
    pub fn is_embedded(self) -> bool {
        !self.is_tool() && self != Self::Thought
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub uid: Uid,
    pub kind: Kind,
    pub time: Time,
    pub text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub details: Details,
}

/// What is known of an event besides its text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Details {
    #[serde(skip_serializing_if = "is_default")]
    pub tool: Option<String>,
    /// For a result, the call that it answers.
    #[serde(skip_serializing_if = "is_default")]
    pub call: Option<Uid>,
    /// The shell command that a call runs.
    #[serde(skip_serializing_if = "is_default")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub reads: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub writes: Vec<String>,
    /// The unfinished items of a plan that a call sets. Empty when all are done.
    #[serde(skip_serializing_if = "is_default")]
    pub todo: Option<Vec<String>>,
    #[serde(skip_serializing_if = "is_default")]
    pub exit: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub failed: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub model: Option<String>,
    /// The folder that it happened in, if the session had moved from its own.
    #[serde(skip_serializing_if = "is_default")]
    pub folder: Option<String>,
}

impl Details {
    /// Every string in them that came from a transcript.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let Self { tool, command, reads, writes, todo, branch, model, folder, .. } = self;
        let lists = reads.iter_mut().chain(writes).chain(todo.iter_mut().flatten());
        [tool, command, branch, model, folder].into_iter().flatten().chain(lists)
    }
}

impl Event {
    /// Every string in the event that came from a transcript.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        std::iter::once(&mut self.text).chain(self.details.texts_mut())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tokens {
    /// Input that was not read from the provider's cache.
    pub input: u32,
    pub cached: u64,
    pub output: u32,
}

impl Tokens {
    pub fn plus(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            cached: self.cached.saturating_add(other.cached).min(i64::MAX as u64),
            output: self.output.saturating_add(other.output),
        }
    }
}

/// What a source knows of a session so far. A later value replaces an earlier one, except for the folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionInfo {
    pub agent: String,
    /// The agent's own id. A subagent's events go under its parent's.
    pub id: String,
    /// The subagent that these events belong to. Empty for the main conversation.
    #[serde(skip_serializing_if = "is_default")]
    pub thread: String,
    #[serde(skip_serializing_if = "is_default")]
    pub cwd: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub remote: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub forked_from: Option<String>,
    /// Started by a program, not by a person.
    #[serde(skip_serializing_if = "is_default")]
    pub automated: bool,
    /// The thread's running total, so that reading it again counts nothing twice.
    #[serde(skip_serializing_if = "is_default")]
    pub tokens: Tokens,
    /// The teammate whose session this is. None for the store's owner.
    #[serde(skip_serializing_if = "is_default")]
    pub author: Option<String>,
}

impl SessionInfo {
    pub fn uid(&self) -> Uid {
        Uid::session(&self.agent, &self.id)
    }

    /// Every descriptive string that came from a transcript.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        [&mut self.cwd, &mut self.remote, &mut self.branch, &mut self.model, &mut self.title].into_iter().flatten()
    }
}

/// Consecutive events of one thread of one session.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    pub session: SessionInfo,
    pub events: Vec<Event>,
    /// The source edits its rows in place: an event with a known id and other text supersedes the stored one.
    pub revises: bool,
    /// These are all the session's events, as for a document: the stored ones go.
    pub replaces: bool,
    /// For each event, the byte at which its record starts. Empty unless the source is a file of lines.
    pub offsets: Vec<u64>,
    /// The events that the user hid from the model. They are not among `events`.
    pub hidden: Vec<Uid>,
    /// What the agent recorded of the session's folder, where `session.cwd` is missing or may be wrong.
    pub clue: Option<FolderClue>,
}

/// A folder's path in a form from which it cannot simply be read back.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FolderClue {
    /// With a dash in the place of every character other than a letter or a digit.
    Slug(String),
    /// Its SHA-256, in hex.
    Hash(String),
}

/// How much of a session has been kept out of the record. What retells that part must stay out too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Withheld {
    #[default]
    Nothing,
    /// Some of the agent's work, which a summary may retell.
    Work,
    /// Something that the user said, which a title may retell as well.
    Prompt,
    Everything,
}

/// What was kept out of a file so far, by id alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Omissions {
    pub sessions: BTreeMap<Uid, Withheld>,
    /// Hashes of the ids of commands that were left out and run on in the background, oldest first.
    pub jobs: VecDeque<Uid>,
}

/// A record that could not be read. It holds no transcript text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unread {
    /// Counted from 1. Zero stands for the whole file.
    pub line: u64,
    pub reason: String,
}

/// How far a file has been read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cursor {
    pub offset: u64,
    pub line: u64,
    /// The parser's own state, encrypted with a key that only the same file gives, since it names folders and branches.
    pub state: String,
    /// Whether any record so far was of a known type.
    pub recognised: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub omissions: Omissions,
}

/// What is committed in one transaction.
#[derive(Debug, Default)]
pub struct Batch {
    pub runs: Vec<Run>,
    pub unread: Vec<Unread>,
    pub cursor: Cursor,
    /// The file is being read from its start, so earlier reports about it no longer hold.
    pub restarted: bool,
    /// The file's end was reached.
    pub last: bool,
}
