//! The counts that a capture reports.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Ingested {
    /// Files that had changed.
    pub files: u64,
    /// Events that are new to the record.
    pub events: u64,
    /// Events that are excluded, or off the record.
    pub left_out: u64,
    /// Records that could not be read. `status` lists them.
    pub unread: u64,
    /// Files and folders that could not be read at all.
    pub failures: Vec<String>,
    /// What happens next, or why nothing was read.
    pub notice: Option<String>,
}
