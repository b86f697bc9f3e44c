//! What calls have shown of a provider, kept so that the next call gets it right at once.

use std::time::Duration;

use anyhow::Result;
use hansard_home::config::Curate;
use hansard_model::{Time, Uid};
use hansard_store::{Record, Tx};
use serde::{Deserialize, Serialize};

const SETTING: &str = "curate.quirks";
/// After this, prompts of full length are tried again, since the user may have given the model a larger window.
const SHORTENED_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
/// The instructions and a summary need about this much of a prompt.
const LEAST_PROMPT_BYTES: usize = 4000;
/// Text takes over three bytes a token, and the rest is left for the answer, which shares the window.
const PROMPT_BYTES_PER_TOKEN: f64 = 2.5;

/// How the form of the answer is asked for, from the best way to the last resort.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    #[default]
    Schema,
    AnyObject,
    InThePromptOnly,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Quirks {
    /// A hash of the provider, address and model that these quirks belong to.
    of: Uid,
    pub form: Form,
    /// The cap is called `max_completion_tokens`, and not `max_tokens`.
    pub has_newer_cap: bool,
    /// The longest prompt that fits the model's window. None until a prompt has been too long.
    prompt_bytes: Option<usize>,
    /// When `prompt_bytes` was last lowered.
    shortened: Time,
}

impl Quirks {
    /// The quirks of the provider that `config` names. Those that were stored for another are ignored.
    pub fn of(record: &Record, config: &Curate) -> Result<Self> {
        let of = Uid::of(&[&format!("{:?}", (config.provider, &config.url, &config.model))]);
        let known: Option<Self> = record.setting(SETTING)?.map(|json| serde_json::from_str(&json)).transpose()?;
        let has_newer_cap = config.url.as_ref().is_some_and(|url| url.starts_with("https://api.openai.com/"));
        Ok(known.filter(|known| known.of == of).unwrap_or(Self { of, has_newer_cap, ..Self::default() }))
    }

    pub fn save(&self, tx: &Tx) -> Result<()> {
        Ok(tx.set(SETTING, &serde_json::to_string(self)?)?)
    }

    pub fn forget(tx: &Tx) -> Result<()> {
        Ok(tx.unset(SETTING)?)
    }

    /// The longest prompt to send.
    pub fn prompt_bytes(&self) -> usize {
        match self.prompt_bytes {
            Some(bytes) if Time::now() < self.shortened + SHORTENED_FOR => bytes,
            _ => usize::MAX,
        }
    }

    /// Lowers the limit on prompts after one did not fit, of which the model took in `taken` tokens.
    ///
    /// Returns false if that prompt was already as short as a prompt can be.
    pub fn shorten_prompts(&mut self, sent_bytes: usize, taken: Option<u64>) -> bool {
        let by_window = match taken {
            Some(taken) => (window(taken) as f64 * PROMPT_BYTES_PER_TOKEN) as usize,
            None => sent_bytes / 2,
        };
        let before = self.prompt_bytes().min(sent_bytes);
        self.prompt_bytes = Some(by_window.min(before * 3 / 4).max(LEAST_PROMPT_BYTES));
        self.shortened = Time::now();
        before > LEAST_PROMPT_BYTES
    }
}

/// The window of a model that took in this many tokens of a prompt that was too long.
///
/// Ollama before 0.30 cuts a prompt to the window. Later versions cut it to half, and report two tokens more than that.
fn window(taken: u64) -> u64 {
    let half = taken.saturating_sub(2);
    if half.is_power_of_two() { 2 * half } else { taken }
}
