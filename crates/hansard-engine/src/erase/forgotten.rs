//! The counts that a forgetting, or its preview, reports.

use schemars::JsonSchema;
use serde::Serialize;

/// What goes, or for a string what it is cut out of.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Forgotten {
    pub events: u64,
    /// The sessions that those events are in.
    pub sessions: u64,
    pub notes: u64,
    pub facts: u64,
    /// Events that stay because a fork holds them too.
    pub kept_by_forks: u64,
    /// Another program is reading the store, so the text is in a log until it stops.
    pub lingers: bool,
    /// In a preview, the key of the project that was named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// In a preview, all of that project's addresses.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub addresses: Vec<String>,
    /// In a preview, how many copies of the record go too, which a restore or an upgrade left in the store's folder.
    pub copies: usize,
}

impl Forgotten {
    pub fn is_empty(&self) -> bool {
        self.events + self.sessions + self.notes + self.facts == 0
    }
}
