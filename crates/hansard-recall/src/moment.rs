//! The moments in a session at which context is injected.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Moment {
    #[default]
    Start,
    Compaction,
    Prompt,
    /// A command has failed.
    Failure,
}

impl Moment {
    /// Whether the agent's context has just begun, or begun again.
    pub(crate) fn is_opening(self) -> bool {
        matches!(self, Self::Start | Self::Compaction)
    }
}
