//! An event as it is handed out, with as much of its text as there is room for.

use hansard_model::text::{clip, head};
use hansard_model::{Details, Kind, Ref, Time};
use hansard_store::StoredEvent;
use schemars::JsonSchema;
use serde::Serialize;

const COMMAND_BYTES: usize = 400;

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
    /// The view with at most `most` bytes of the text, from `offset` on.
    pub(crate) fn new(StoredEvent { row, event }: StoredEvent, thread: &str, offset: usize, most: usize) -> Self {
        let offset = event.text.floor_char_boundary(offset);
        let mut details = event.details;
        details.command = details.command.map(|command| clip(&command, COMMAND_BYTES).into_owned());
        Self {
            reference: row.reference(),
            kind: row.kind,
            time: row.time,
            thread: thread.to_owned(),
            text: head(&event.text[offset..], most).to_owned(),
            offset,
            bytes: event.text.len(),
            details,
        }
    }

    /// Where the text that is not shown begins.
    pub fn rest(&self) -> Option<usize> {
        let end = self.offset + self.text.len();
        (end < self.bytes).then_some(end)
    }
}
