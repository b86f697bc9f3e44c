//! A session as its transcript describes it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::id::Uid;
use crate::serialise::is_default;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tokens {
    /// Input that was not read from the provider's cache.
    pub input: u32,
    pub cached: u64,
    pub output: u32,
}

impl Tokens {
    /// The sum stops at what the record can store, since a transcript may give any number.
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
