//! The table of agents: where each keeps its settings, and what its entries for Hansard look like.

use std::path::PathBuf;

use hansard_core::{AgentFolders, Environment};
use serde_json::{Value, json};

use super::launcher::{Launcher, Shell};

pub struct Agent {
    /// As `hansard hook` takes it.
    pub name: &'static str,
    /// The agent counts as installed if this program is on the PATH, or its folder exists.
    pub program: &'static str,
    pub folder: fn(&Environment) -> PathBuf,
    /// Below the folder.
    pub hooks_file: &'static str,
    pub hooks: Hooks,
    pub server: Server,
    /// What only the user can do, after the hooks have changed.
    pub consent: Option<&'static str>,
}

pub enum Hooks {
    /// Lists under the key `hooks`, one for each event.
    Table(Table),
    /// The source of a file that is ours alone.
    Plugin(&'static str),
}

pub struct Table {
    pub shape: Shape,
    pub shell: Shell,
    /// Each with the tool that it is limited to, if any.
    pub events: &'static [(&'static str, Option<&'static str>)],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// `{"matcher": …, "hooks": [{"type": "command", "command": …}]}`
    Grouped,
    /// `{"command": …}`
    Flat,
    /// As `Flat`, in a file that must say `"version": 1`.
    Versioned,
}

/// The MCP server's entry, which is named `hansard` in the map `key`.
pub struct Server {
    pub file: fn(&Environment) -> PathBuf,
    pub key: &'static str,
    pub entry: fn(&Launcher) -> Value,
}

/// The entry that most agents take, and what this one needs besides.
fn stdio(launcher: &Launcher, extra: Value) -> Value {
    let mut entry = json!({ "command": launcher.program, "args": ["mcp"], "env": launcher.variables });
    extra.as_object().into_iter().flatten().for_each(|(key, value)| entry[key] = value.clone());
    entry
}

fn opencode(environment: &Environment) -> PathBuf {
    environment.folder("XDG_CONFIG_HOME", ".config").join("opencode")
}

/// Codex ties the user's trust to each hook's text and position, so a change here makes every user approve it again.
pub static AGENTS: &[Agent] = &[
    Agent {
        name: "claude-code",
        program: "claude",
        folder: Environment::claude,
        hooks_file: "settings.json",
        hooks: Hooks::Table(Table {
            shape: Shape::Grouped,
            shell: Shell::Posix,
            events: &[
                ("SessionStart", None),
                ("UserPromptSubmit", None),
                ("PostToolUseFailure", Some("Bash")),
                ("Stop", None),
                ("SubagentStop", None),
                ("SessionEnd", None),
            ],
        }),
        server: Server {
            file: |environment| environment.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json"),
            key: "mcpServers",
            entry: |launcher| stdio(launcher, json!({ "type": "stdio", "alwaysLoad": true })),
        },
        consent: None,
    },
    Agent {
        name: "codex",
        program: "codex",
        folder: Environment::codex,
        hooks_file: "hooks.json",
        hooks: Hooks::Table(Table {
            shape: Shape::Grouped,
            shell: Shell::Native,
            events: &[
                ("SessionStart", None),
                ("UserPromptSubmit", None),
                ("PostToolUse", Some("Bash")),
                ("Stop", None),
                ("SubagentStop", None),
                ("SessionEnd", None),
            ],
        }),
        server: Server {
            file: |environment| environment.codex().join("config.toml"),
            key: "mcp_servers",
            entry: |launcher| stdio(launcher, json!({ "omit_tools_from": ["deferred"] })),
        },
        consent: Some("Start `codex` and trust Hansard's hooks when it asks. Until then it skips them silently."),
    },
    Agent {
        name: "gemini",
        program: "gemini",
        folder: Environment::gemini,
        hooks_file: "settings.json",
        hooks: Hooks::Table(Table {
            shape: Shape::Grouped,
            shell: Shell::Native,
            events: &[
                ("SessionStart", None),
                ("BeforeAgent", None),
                ("AfterTool", Some("run_shell_command")),
                ("AfterAgent", None),
                ("SessionEnd", None),
            ],
        }),
        server: Server {
            file: |environment| environment.gemini().join("settings.json"),
            key: "mcpServers",
            entry: |launcher| stdio(launcher, json!({})),
        },
        consent: None,
    },
    Agent {
        name: "cursor",
        program: "cursor-agent",
        folder: |environment| environment.home.join(".cursor"),
        hooks_file: "hooks.json",
        hooks: Hooks::Table(Table {
            shape: Shape::Versioned,
            shell: Shell::Native,
            events: &[("sessionStart", None), ("beforeSubmitPrompt", None), ("stop", None), ("sessionEnd", None)],
        }),
        server: Server {
            file: |environment| environment.home.join(".cursor/mcp.json"),
            key: "mcpServers",
            entry: |launcher| stdio(launcher, json!({})),
        },
        consent: None,
    },
    Agent {
        name: "pi",
        program: "pi",
        folder: Environment::pi,
        hooks_file: "extensions/hansard.ts",
        hooks: Hooks::Plugin(include_str!("plugins/pi.ts")),
        server: Server {
            file: |environment| environment.pi().join("mcp.json"),
            key: "mcpServers",
            entry: |launcher| stdio(launcher, json!({ "exposure": "direct" })),
        },
        consent: None,
    },
    Agent {
        name: "opencode",
        program: "opencode",
        folder: opencode,
        hooks_file: "plugins/hansard.ts",
        hooks: Hooks::Plugin(include_str!("plugins/opencode.ts")),
        server: Server {
            file: |environment| {
                let [plain, commented] =
                    ["opencode.json", "opencode.jsonc"].map(|name| opencode(environment).join(name));
                if commented.exists() && !plain.exists() { commented } else { plain }
            },
            key: "mcp",
            entry: |launcher| json!({ "type": "local", "command": [launcher.program, "mcp"], "environment": launcher.variables }),
        },
        consent: None,
    },
    Agent {
        name: "hermes",
        program: "hermes",
        folder: Environment::hermes,
        hooks_file: "config.yaml",
        hooks: Hooks::Table(Table {
            shape: Shape::Flat,
            shell: Shell::Absent,
            events: &[
                ("pre_llm_call", None),
                ("post_llm_call", None),
                ("subagent_stop", None),
                ("on_session_finalize", None),
            ],
        }),
        server: Server {
            file: |environment| environment.hermes().join("config.yaml"),
            key: "mcp_servers",
            entry: |launcher| stdio(launcher, json!({})),
        },
        consent: Some(
            "Start `hermes` and accept Hansard's hooks when it asks. Its MCP client needs the `hermes-agent[mcp]` extra.",
        ),
    },
];
