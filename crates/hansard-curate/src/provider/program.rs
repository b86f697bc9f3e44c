//! Models behind a program: an agent's own client, or any command.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use hansard_home::Home;
use hansard_home::config::{Curate, Provider};
use hansard_home::redact::Redactor;
use hansard_model::text::tail;
use serde_json::{Value, json};

use super::call::{Answer, SYSTEM};
use super::environment;
use crate::supervisor::{self, Order, Report};

const CLAUDE_FLAGS: &str =
    "-p --safe-mode --strict-mcp-config --no-session-persistence --disable-slash-commands --output-format json";
const CODEX_FLAGS: &str = "exec --ephemeral --ignore-user-config --ignore-rules --skip-git-repo-check \
    -s read-only --json --disable hooks --disable plugins --disable apps --disable shell_tool \
    --disable view_image --disable image_generation --disable goals --disable sleep_tool --disable multi_agent \
    -c approval_policy=never -c web_search=disabled -c agents.enabled=false -c project_doc_max_bytes=0 \
    -c skills.include_instructions=false";
/// A program that fails without saying why is quoted with this much of the end of its stderr.
const STDERR_BYTES: usize = 200;

pub fn ask(home: &Home, config: &Curate, provider: Provider, key: Option<&str>, prompt: &str) -> Result<Answer> {
    // The program runs in a folder inside the store. If it writes a transcript all the same, capture leaves that out.
    home.sweep("model", &[])?;
    let scratch = tempfile::Builder::new().prefix("model-").tempdir_in(&home.folder)?;
    let folder = scratch.path().join("empty");
    std::fs::create_dir(&folder)?;
    let mut order = Order {
        words: if config.command.is_empty() { vec![provider.to_string()] } else { config.command.clone() },
        variables: environment::for_program(home, config, provider),
        folder,
        input: prompt.to_owned(),
        deadline: Duration::from_secs(config.timeout_seconds),
    };
    match provider {
        Provider::Claude => set_up_claude(&mut order, config, key),
        Provider::Codex => set_up_codex(&mut order, config, key, scratch.path())?,
        _ => set_up_command(&mut order, config, key),
    }

    let Report { failure, stdout, stderr } = supervisor::run(home, &order)?;
    let output = match provider {
        Provider::Claude => read_claude(&stdout),
        Provider::Codex => read_codex(&stdout),
        _ => Output { answer: Answer { text: stdout, usage: None }, complaint: None },
    };
    let Some(failure) = failure else { return Ok(output.answer) };
    // Redact before cutting, since no rule would recognise half of a secret.
    let stderr = Redactor::default().cleaned(stderr.trim());
    bail!("{failure}. {}", output.complaint.as_deref().unwrap_or(tail(&stderr, STDERR_BYTES)))
}

fn set_up_claude(order: &mut Order, config: &Curate, key: Option<&str>) {
    let model = config.model.as_deref().unwrap_or("haiku");
    order.add_words(CLAUDE_FLAGS.split(' '));
    order.add_words(["--tools", "", "--system-prompt", SYSTEM, "--model", model]);
    order.set_variable("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
    order.set_variable("CLAUDE_CODE_MAX_RETRIES", "0");
    if let Some(key) = key {
        order.set_variable("ANTHROPIC_API_KEY", key);
    }
    if let Some(url) = &config.url {
        order.set_variable("ANTHROPIC_BASE_URL", url);
    }
}

/// Codex reads its system prompt from a file, which is written to `scratch`.
fn set_up_codex(order: &mut Order, config: &Curate, key: Option<&str>, scratch: &Path) -> Result<()> {
    let instructions = scratch.join("instructions.md");
    std::fs::write(&instructions, SYSTEM)?;
    order.add_words(CODEX_FLAGS.split(' '));
    order.add_words(["-c", &format!("model_instructions_file={}", json!(instructions))]);
    if let Some(url) = &config.url {
        let key = if key.is_some() { ",env_key=\"CODEX_API_KEY\"" } else { "" };
        let own = format!("model_providers.own={{name=\"own\",base_url={},wire_api=\"responses\"{key}}}", json!(url));
        order.add_words(["-c", "model_provider=own", "-c", &own]);
    }
    if let Some(model) = &config.model {
        order.add_words(["--model", model]);
    }
    order.add_words(["-"]);
    if let Some(key) = key {
        order.set_variable("CODEX_API_KEY", key);
    }
    Ok(())
}

/// Any other command gets the system prompt in front of its input, and the key under the name that it has here.
fn set_up_command(order: &mut Order, config: &Curate, key: Option<&str>) {
    if let Some(key) = key {
        order.set_variable(config.key_variable.as_deref().unwrap_or_default(), key);
    }
    order.input = format!("{SYSTEM}\n\n{}", order.input);
}

/// What a program printed.
struct Output {
    answer: Answer,
    /// What it gave as the reason, in case it has failed.
    complaint: Option<String>,
}

fn read_claude(stdout: &str) -> Output {
    let result = last_json_line(stdout, |line| line["type"] == "result");
    Output {
        answer: Answer::from_json(&result["result"], &result["usage"]),
        complaint: result["result"].as_str().map(str::to_owned),
    }
}

fn read_codex(stdout: &str) -> Output {
    let message = last_json_line(stdout, |line| line["item"]["type"] == "agent_message");
    let end = last_json_line(stdout, |line| line["type"] == "turn.completed" || line["type"] == "turn.failed");
    Output {
        answer: Answer::from_json(&message["item"]["text"], &end["usage"]),
        complaint: end["error"]["message"].as_str().map(str::to_owned),
    }
}

/// Null if no line is wanted.
fn last_json_line(stdout: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
    stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).rfind(is_wanted).unwrap_or_default()
}
