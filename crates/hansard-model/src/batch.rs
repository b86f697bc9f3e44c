//! What reading a transcript yields: events, grouped by session, with the cursor that covers them.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use crate::event::Event;
use crate::id::Uid;
use crate::serialise::is_default;
use crate::session::SessionInfo;

/// Consecutive events of one thread of one session.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    pub session: SessionInfo,
    pub events: Vec<Event>,
    /// The source edits its rows in place: an event with a known id and other text supersedes the stored one.
    pub revises: bool,
    /// These are all the session's events, as for a document, so the stored ones are deleted.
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

/// How much of a session has been kept out of the record. A summary or a title that could retell that part must
/// stay out too.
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
    /// The byte at which reading goes on.
    pub offset: u64,
    pub line: u64,
    /// The parser's own state. It names folders and branches, so it is encrypted, with a key made from the file itself.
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
