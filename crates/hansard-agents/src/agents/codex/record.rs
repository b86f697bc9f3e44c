//! The lines of a Codex rollout, as they are decoded.

use serde::Deserialize;
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Record {
    pub timestamp: Value,
    pub ordinal: Option<u64>,
    pub r#type: String,
    pub payload: Option<Payload>,
}

/// The fields that any payload we read has. Naming them lets the decoder skip the bulky rest.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    pub r#type: Value,
    pub role: Value,
    pub content: Value,
    pub message: Value,
    pub text: Value,
    pub summary: Value,
    pub item: Value,
    pub call_id: Value,
    pub name: Value,
    pub namespace: Value,
    #[serde(alias = "input")]
    pub arguments: Value,
    pub action: Value,
    pub output: Value,
    pub info: Value,
    pub model: Value,
    pub cwd: Value,
    pub turn_id: Value,
    pub thread_name: Value,
}
