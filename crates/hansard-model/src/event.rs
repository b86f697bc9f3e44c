//! An event: one prompt, answer, thought, tool call, tool result or summary in a session.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::id::Uid;
use crate::serialise::is_default;
use crate::time::Time;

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
