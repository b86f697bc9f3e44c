//! The ways to reach a model. None gives it tools, hooks, MCP servers or a saved session.

mod call;
mod environment;
mod http;
mod program;
mod quirks;

use anyhow::{Context, anyhow};
use hansard_home::Home;
use hansard_home::config::{Curate, Provider};

pub use self::call::{Answer, Failure, Fault, Question, REASON_BYTES, SYSTEM, TokenUse};
pub use self::quirks::Quirks;

/// Puts a question to the provider that `config` names. What the call shows of the provider is noted in `quirks`.
pub fn ask(home: &Home, config: &Curate, question: &Question, quirks: &mut Quirks) -> Result<Answer, Failure> {
    let key = match &config.key_variable {
        Some(name) => Some(home.variable(name).with_context(|| format!("{name} is not set where Hansard runs"))?),
        None => None,
    };
    let key = key.as_deref();
    match config.provider {
        Some(Provider::Anthropic | Provider::OpenAi) => http::ask(config, key, question, quirks),
        Some(provider) => Ok(program::ask(home, config, provider, key, question.prompt)?),
        None => Err(anyhow!("no provider is named in config.toml").into()),
    }
}
