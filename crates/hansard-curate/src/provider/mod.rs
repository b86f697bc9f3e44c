//! The ways to reach a model. None gives it tools, hooks, MCP servers or a saved session.

mod http;
mod program;
mod quirks;

use std::time::Duration;

use anyhow::{Context, anyhow};
use hansard_home::Home;
use hansard_home::config::{Curate, Provider};
use serde_json::Value;

pub use self::quirks::Quirks;

/// Input and output tokens.
pub type Usage = (u64, u64);

pub struct Question<'a> {
    pub prompt: &'a str,
    /// The JSON Schema of the answer.
    pub schema: &'a Value,
}

pub struct Answer {
    pub text: String,
    /// None if the provider does not say.
    pub usage: Option<Usage>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Fault {
    /// The provider is out of reach, or turns calls away.
    #[default]
    Unavailable,
    /// The model was not shown all of the prompt. It took in this many tokens, if it says.
    PromptTooLong(Option<u64>),
    /// The model reached the cap before it had answered, as it would again.
    OutOfTokens,
    /// The model or a filter in front of it would not answer, as it would not again.
    Declined,
}

#[derive(Default)]
pub struct Failure {
    pub reason: String,
    pub fault: Fault,
    pub retry_after: Option<Duration>,
    /// What was billed all the same.
    pub usage: Option<Usage>,
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self { reason: format!("{error:#}"), ..Self::default() }
    }
}

/// Reads `usage` in Anthropic's spelling or OpenAI's.
fn answer(text: &Value, usage: &Value) -> Answer {
    let sum = |keys: &[&str]| {
        keys.iter()
            .filter_map(|key| usage[key].as_u64())
            .map(|count| count.min(u32::MAX.into()))
            .reduce(|sum, count| sum + count)
    };
    let input = sum(&["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "prompt_tokens"]);
    Answer {
        text: text.as_str().unwrap_or_default().to_owned(),
        usage: input.zip(sum(&["output_tokens", "completion_tokens"])),
    }
}

/// What the call shows of the provider is noted in `quirks`.
pub fn ask(home: &Home, config: &Curate, question: &Question, quirks: &mut Quirks) -> Result<Answer, Failure> {
    let key = config
        .key_variable
        .as_ref()
        .map(|name| home.variable(name).with_context(|| format!("{name} is not set where Hansard runs")))
        .transpose()?;
    match config.provider {
        Some(Provider::Anthropic | Provider::OpenAi) => http::ask(config, key.as_deref(), question, quirks),
        Some(provider) => Ok(program::run(home, config, provider, key, question.prompt)?),
        None => Err(anyhow!("no provider is named in config.toml").into()),
    }
}
