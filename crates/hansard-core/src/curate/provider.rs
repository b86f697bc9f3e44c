//! The ways to reach a model. None gives it tools, hooks, MCP servers or a saved session.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use hansard_model::Time;
use hansard_model::text::tail;
use serde_json::{Value, json};

use super::child::{self, Order, Report};
use super::{OUTPUT_TOKENS, SYSTEM};
use crate::Home;
use crate::config::{Curate, Provider};
use crate::redact::Redactor;

/// What a program needs to run and to find its own login. No key is among them.
const PASSED_ON: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "LANG",
    "TMPDIR",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "HTTPS_PROXY",
    "https_proxy",
    "Path",
    "PATHEXT",
    "SystemRoot",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
    "TEMP",
];
/// A program must reach a model on this machine directly, whatever proxy it has for the rest.
const LOOPBACK: &str = "localhost,127.0.0.1,::1";
const CLAUDE_FLAGS: &str =
    "-p --safe-mode --strict-mcp-config --no-session-persistence --disable-slash-commands --output-format json";
const CODEX_FLAGS: &str = "exec --ephemeral --ignore-user-config --ignore-rules --skip-git-repo-check -s read-only --json \
    --disable hooks --disable plugins --disable apps --disable shell_tool --disable view_image --disable image_generation \
    --disable goals --disable sleep_tool --disable multi_agent -c approval_policy=never -c web_search=disabled \
    -c agents.enabled=false -c project_doc_max_bytes=0 -c skills.include_instructions=false";
const MAX_RESPONSE_BYTES: u64 = 4 << 20;

pub struct Answer {
    pub text: String,
    /// Input and output tokens, if the provider says.
    pub usage: Option<(u64, u64)>,
}

pub struct Failure {
    pub reason: String,
    pub retry_after: Option<Duration>,
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self { reason: format!("{error:#}"), retry_after: None }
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

pub fn ask(home: &Home, config: &Curate, prompt: &str) -> Result<Answer, Failure> {
    let key = config
        .key_variable
        .as_ref()
        .map(|name| home.variable(name).with_context(|| format!("{name} is not set where Hansard runs")))
        .transpose()?;
    match config.provider {
        Some(Provider::Anthropic) => {
            let url = format!(
                "{}/v1/messages",
                config.url.as_deref().unwrap_or("https://api.anthropic.com").trim_end_matches('/')
            );
            let body = json!({ "model": config.model, "max_tokens": OUTPUT_TOKENS, "system": SYSTEM, "messages": [{ "role": "user", "content": prompt }] });
            let reply =
                post(config, &url, &[("x-api-key", key), ("anthropic-version", Some("2023-06-01".to_owned()))], &body)?;
            let text = reply["content"].as_array().into_iter().flatten().find(|block| block["type"] == "text");
            Ok(answer(text.map_or(&Value::Null, |block| &block["text"]), &reply["usage"]))
        }
        Some(Provider::OpenAi) => {
            let url = format!("{}/chat/completions", config.url.as_deref().unwrap_or_default().trim_end_matches('/'));
            // OpenAI's own newer models refuse the name that every compatible server knows.
            let limit = if url.starts_with("https://api.openai.com/") { "max_completion_tokens" } else { "max_tokens" };
            let messages = json!([{ "role": "system", "content": SYSTEM }, { "role": "user", "content": prompt }]);
            // llama.cpp ignores the plainer `json_object`.
            let format =
                json!({ "type": "json_schema", "json_schema": { "name": "reply", "schema": { "type": "object" } } });
            let body =
                json!({ "model": config.model, limit: OUTPUT_TOKENS, "messages": messages, "response_format": format });
            let reply = post(config, &url, &[("authorization", key.map(|key| format!("Bearer {key}")))], &body)?;
            Ok(answer(&reply["choices"][0]["message"]["content"], &reply["usage"]))
        }
        Some(provider) => Ok(run(home, config, provider, key, prompt)?),
        None => Err(anyhow!("no provider is named in config.toml").into()),
    }
}

fn post(config: &Curate, url: &str, headers: &[(&str, Option<String>)], body: &Value) -> Result<Value, Failure> {
    // A redirect would carry the key to another host.
    let request = hansard_embed::web_client(url, Duration::from_secs(config.timeout_seconds))
        .post(url)
        .config()
        .max_redirects(0)
        .build();
    let request = headers
        .iter()
        .filter_map(|(name, value)| Some((*name, value.as_deref()?)))
        .fold(request, |request, (name, value)| request.header(name, value));
    let mut response = request.send_json(body).context("cannot reach the provider")?;
    let reply: Result<Value> = response
        .body_mut()
        .with_config()
        .limit(MAX_RESPONSE_BYTES)
        .read_json()
        .context("the provider's reply is not JSON");
    if response.status().is_success() {
        return Ok(reply?);
    }
    let retry_after = response.headers().get("retry-after").and_then(|value| value.to_str().ok()).and_then(|value| {
        let date = || {
            jiff::fmt::rfc2822::DateTimeParser::new()
                .parse_timestamp(value)
                .ok()
                .map(|then| (Time::from(then).0 - Time::now().0).max(0) as u64 / 1000)
        };
        value.trim().parse().ok().or_else(date).map(Duration::from_secs)
    });
    let message =
        reply.ok().and_then(|reply| reply["error"]["message"].as_str().map(str::to_owned)).unwrap_or_default();
    Err(Failure { reason: format!("the provider answered {}: {message}", response.status()), retry_after })
}

fn run(home: &Home, config: &Curate, provider: Provider, key: Option<String>, prompt: &str) -> Result<Answer> {
    // Inside the store, where capture knows not to record, should the program write a transcript all the same.
    home.sweep("model", &[])?;
    let scratch = tempfile::Builder::new().prefix("model-").tempdir_in(&home.folder)?;
    let (folder, instructions) = (scratch.path().join("empty"), scratch.path().join("instructions.md"));
    std::fs::create_dir(&folder)?;
    let mut words = if config.command.is_empty() { vec![provider.to_string()] } else { config.command.clone() };
    let mut variables: Vec<(String, String)> =
        PASSED_ON.iter().filter_map(|name| Some(((*name).to_owned(), home.variable(name)?))).collect();
    let mut set =
        |name: &str, value: Option<&str>| variables.extend(value.map(|value| (name.to_owned(), value.to_owned())));
    let mut add = |more: &[&str]| words.extend(more.iter().map(|word| (*word).to_owned()));
    let unproxied = home
        .variable("no_proxy")
        .or(home.variable("NO_PROXY"))
        .map_or(LOOPBACK.to_owned(), |own| format!("{own},{LOOPBACK}"));
    set("NO_PROXY", Some(&unproxied));
    set("no_proxy", Some(&unproxied));
    set(crate::hook::OFF_SWITCH, Some("1"));
    set("HANSARD_HOME", home.variable("HANSARD_HOME").and(home.folder.to_str()));
    let mut input = prompt.to_owned();
    match provider {
        Provider::Claude => {
            add(&CLAUDE_FLAGS.split(' ').collect::<Vec<_>>());
            add(&["--tools", "", "--system-prompt", SYSTEM, "--model", config.model.as_deref().unwrap_or("haiku")]);
            set("CLAUDE_CODE_DISABLE_ATTACHMENTS", Some("1"));
            set("CLAUDE_CODE_MAX_RETRIES", Some("0"));
            set("ANTHROPIC_API_KEY", key.as_deref());
            set("ANTHROPIC_BASE_URL", config.url.as_deref());
        }
        Provider::Codex => {
            std::fs::write(&instructions, SYSTEM)?;
            add(&CODEX_FLAGS.split(' ').collect::<Vec<_>>());
            add(&["-c", &format!("model_instructions_file={}", json!(instructions))]);
            if let Some(url) = &config.url {
                let key = if key.is_some() { ",env_key=\"CODEX_API_KEY\"" } else { "" };
                add(&[
                    "-c",
                    "model_provider=own",
                    "-c",
                    &format!(
                        "model_providers.own={{name=\"own\",base_url={},wire_api=\"responses\"{key}}}",
                        json!(url)
                    ),
                ]);
            }
            config.model.iter().for_each(|model| add(&["--model", model]));
            add(&["-"]);
            set("CODEX_API_KEY", key.as_deref());
        }
        _ => {
            set(config.key_variable.as_deref().unwrap_or_default(), key.as_deref());
            input = format!("{SYSTEM}\n\n{prompt}");
        }
    }
    let order = Order { words, variables, folder, input, deadline: Duration::from_secs(config.timeout_seconds) };
    let Report { failure, stdout, stderr } = child::run(home, &order)?;
    let lines: Vec<Value> = stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let last = |wanted: &dyn Fn(&Value) -> bool| lines.iter().rfind(|line| wanted(line)).unwrap_or(&Value::Null);
    let (outcome, complaint) = match provider {
        Provider::Claude => {
            let result = last(&|line| line["type"] == "result");
            (answer(&result["result"], &result["usage"]), result["result"].as_str())
        }
        Provider::Codex => {
            let (message, end) = (
                last(&|line| line["item"]["type"] == "agent_message"),
                last(&|line| line["type"] == "turn.completed" || line["type"] == "turn.failed"),
            );
            (answer(&message["item"]["text"], &end["usage"]), end["error"]["message"].as_str())
        }
        _ => (Answer { text: stdout.clone(), usage: None }, None),
    };
    let Some(failure) = failure else { return Ok(outcome) };
    // It is redacted before it is cut, since half of a secret is known to no rule.
    let stderr = Redactor::default().cleaned(stderr.trim());
    Err(anyhow!("{failure}. {}", complaint.unwrap_or(tail(&stderr, 200))))
}
