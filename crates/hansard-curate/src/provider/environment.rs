//! The environment variables that a model's program gets. It inherits none but those that are named here or by the
//! user.

use hansard_home::config::{Curate, Provider};
use hansard_home::{Home, off_record};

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
/// The variables in which Claude Code keeps a login. If the first of a row is set, the rest of the row goes with it.
///
/// An API key is not among them, since it would be billed in the place of the subscription that the user chose.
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

/// The variables that every provider's program gets, with their values.
pub fn for_program(home: &Home, config: &Curate, provider: Provider) -> Vec<(String, String)> {
    let mut variables = inherited(home, config, provider);
    let unproxied = match home.variable("no_proxy").or(home.variable("NO_PROXY")) {
        Some(own) => format!("{own},{LOOPBACK}"),
        None => LOOPBACK.to_owned(),
    };
    variables.push(("NO_PROXY".to_owned(), unproxied.clone()));
    variables.push(("no_proxy".to_owned(), unproxied));
    variables.push((off_record::OFF_SWITCH.to_owned(), "1".to_owned()));
    if home.variable("HANSARD_HOME").is_some()
        && let Some(folder) = home.folder.to_str()
    {
        variables.push(("HANSARD_HOME".to_owned(), folder.to_owned()));
    }
    variables
}

/// The variables that a program gets from this process's environment.
fn inherited(home: &Home, config: &Curate, provider: Provider) -> Vec<(String, String)> {
    let mut patterns: Vec<&str> = PASSED_ON.to_vec();
    patterns.extend(config.pass_variables.iter().map(String::as_str));
    // An address or a key in the settings says whose account to use, and a login must not go to that address.
    if provider == Provider::Claude && config.url.is_none() && config.key_variable.is_none() {
        for (switch, others) in CLAUDE_LOGINS.iter().filter(|(switch, _)| home.is_set(switch)) {
            patterns.push(switch);
            patterns.extend(*others);
        }
    }
    let names = home.environment.variables.keys().filter_map(|name| name.to_str());
    let wanted = names.filter(|name| patterns.iter().any(|pattern| fits(pattern, name)));
    wanted.filter_map(|name| Some((name.to_owned(), home.variable(name)?))).collect()
}

/// A pattern that ends in `*` stands for every name that starts with the rest of it.
fn fits(pattern: &str, name: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == pattern,
    }
}
