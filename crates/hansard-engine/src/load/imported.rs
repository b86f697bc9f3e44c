//! The counts that loading reports.

use schemars::JsonSchema;
use serde::Serialize;

/// What was new to the record.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Imported {
    pub sessions: u64,
    pub events: u64,
    /// Revisions of notes.
    pub notes: u64,
    pub facts: u64,
    /// The other tool whose store was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<&'static str>,
    /// Items that are excluded here. Of another tool's store, also those that repeat a transcript or were forgotten.
    pub left_out: u64,
}

impl Imported {
    pub fn add(&mut self, more: &Self) {
        self.sessions += more.sessions;
        self.events += more.events;
        self.notes += more.notes;
        self.facts += more.facts;
        self.left_out += more.left_out;
    }
}
