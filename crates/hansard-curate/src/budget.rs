//! The daily budget of calls and tokens, and what a call is expected to take of it.

use std::time::Duration;

use anyhow::Result;
use hansard_home::Store;
use hansard_home::config::Curate;
use hansard_model::Time;

use crate::provider::{SYSTEM, TokenUse};

pub const DAY: Duration = Duration::from_secs(24 * 3600);
/// English and code take more bytes to a token than this, so estimates err on the high side, as suits a budget.
const BYTES_PER_TOKEN: u64 = 3;

pub fn tokens_in(bytes: usize) -> u64 {
    bytes as u64 / BYTES_PER_TOKEN
}

/// The input tokens of a call with this prompt.
pub fn estimated_tokens(prompt: &str) -> u64 {
    tokens_in(SYSTEM.len() + prompt.len())
}

/// The most that a call with this prompt is expected to take.
pub fn ceiling(config: &Curate, prompt: &str) -> TokenUse {
    TokenUse { input: estimated_tokens(prompt), output: config.output_tokens }
}

/// When the budget next has room for a call of this size. None if it has room now.
pub fn spent_until(store: &Store, tokens: u64, now: Time) -> Result<Option<Time>> {
    let spent = store.record.spent_since(now - DAY)?;
    let config = &store.config.curate;
    let is_over = spent.calls >= config.daily_calls || spent.tokens + tokens > config.daily_tokens;
    Ok(is_over.then(|| spent.earliest.unwrap_or(now) + DAY))
}
