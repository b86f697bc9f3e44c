//! Models behind a program: an agent's own client, or any command.

use std::time::Duration;

use anyhow::{Result, anyhow};
use hansard_home::config::{Curate, Provider};
use hansard_home::redact::Redactor;
use hansard_home::{Home, off_record};
use hansard_model::text::tail;
use serde_json::{Value, json};

use super::{Answer, answer};
use crate::child::{self, Order, Report};
use crate::task::SYSTEM;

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
/// The variables in which Claude Code keeps a login: where the first of each row is set, the rest go with it. An API key
/// is not among them, since it would be billed in the place of the subscription that the user chose.
const CLAUDE_LOGINS: &[(&str, &[&str])] = &[
    ("CLAUDE_CODE_OAUTH_TOKEN", &["CLAUDE_CODE_OAUTH_*"]),
    (
        "CLAUDE_CODE_USE_BEDROCK",
        &["AWS_*", "ANTHROPIC_BEDROCK_*", "CLAUDE_CODE_SKIP_BEDROCK_AUTH", "ANTHROPIC_DEFAULT_*"],
    ),
    (
        "CLAUDE_CODE_USE_VERTEX",
        &[
            "ANTHROPIC_VERTEX_*",
            "CLOUD_ML_REGION",
            "VERTEX_REGION_*",
            "GOOGLE_APPLICATION_CREDENTIALS",
            "GOOGLE_CLOUD_PROJECT",
            "GCLOUD_PROJECT",
            "CLAUDE_CODE_SKIP_VERTEX_AUTH",
            "ANTHROPIC_DEFAULT_*",
        ],
    ),
    ("CLAUDE_CODE_USE_FOUNDRY", &["ANTHROPIC_FOUNDRY_*", "CLAUDE_CODE_SKIP_FOUNDRY_AUTH", "ANTHROPIC_DEFAULT_*"]),
];

/// The variables that a program gets from this process's environment. A name that ends in `*` is the start of several.
fn inherited(home: &Home, config: &Curate, provider: Provider) -> Vec<(String, String)> {
    let mut wanted: Vec<&str> = PASSED_ON.to_vec();
    wanted.extend(config.pass_variables.iter().map(String::as_str));
    // An address or a key in the settings says whose account to use, and a login must not go to that address.
    if provider == Provider::Claude && config.url.is_none() && config.key_variable.is_none() {
        for (switch, others) in CLAUDE_LOGINS.iter().filter(|(switch, _)| home.is_set(switch)) {
            wanted.push(switch);
            wanted.extend(*others);
        }
    }
    let is_wanted = |name: &&str| {
        wanted.iter().any(|own| own.strip_suffix('*').map_or(own == name, |start| name.starts_with(start)))
    };
    let names = home.environment.variables.keys().filter_map(|name| name.to_str()).filter(is_wanted);
    names.filter_map(|name| Some((name.to_owned(), home.variable(name)?))).collect()
}

pub fn run(home: &Home, config: &Curate, provider: Provider, key: Option<String>, prompt: &str) -> Result<Answer> {
    // Inside the store, where capture knows not to record, should the program write a transcript all the same.
    home.sweep("model", &[])?;
    let scratch = tempfile::Builder::new().prefix("model-").tempdir_in(&home.folder)?;
    let (folder, instructions) = (scratch.path().join("empty"), scratch.path().join("instructions.md"));
    std::fs::create_dir(&folder)?;
    let mut words = if config.command.is_empty() { vec![provider.to_string()] } else { config.command.clone() };
    let mut variables = inherited(home, config, provider);
    let mut set =
        |name: &str, value: Option<&str>| variables.extend(value.map(|value| (name.to_owned(), value.to_owned())));
    let mut add = |more: &[&str]| words.extend(more.iter().map(|word| (*word).to_owned()));
    let unproxied = home
        .variable("no_proxy")
        .or(home.variable("NO_PROXY"))
        .map_or(LOOPBACK.to_owned(), |own| format!("{own},{LOOPBACK}"));
    set("NO_PROXY", Some(&unproxied));
    set("no_proxy", Some(&unproxied));
    set(off_record::OFF_SWITCH, Some("1"));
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
