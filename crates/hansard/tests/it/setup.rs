//! `setup` and `uninstall`: what they write, what they leave alone, and that the written commands work.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Sandbox, eventually, fed, files, string, succeeded};

const AGENTS: [&str; 7] = ["claude-code", "codex", "gemini", "cursor", "pi", "opencode", "hermes"];
const CLAUDE: &str = ".claude/settings.json";

/// Settings as users have them, each with something of another tool's.
const THEIRS: [(&str, &str); 6] = [
    (
        CLAUDE,
        "{\n    \"zoom\": 1.50,\n    \"hooks\": {\n        \"SessionStart\": [\n            // Mine.\n            { \"hooks\": [{ \"type\": \"command\", \"command\": \"other hook claude-code\" }] }\n        ]\n    },\n    \"alpha\": true\n}\n",
    ),
    (
        ".claude.json",
        "{\n  \"cut\": \"\\ud83d\",\n  \"mcpServers\": {\n    \"other\": { \"command\": \"other\" }\n  }\n}\n",
    ),
    (".codex/config.toml", "# Mine.\nmodel = 'm'\n\n[mcp_servers.other]\ncommand = \"other\" # Too.\n\n[tui]\nx = 1\n"),
    (".gemini/settings.json", "\u{feff}{\r\n  \"ui\": { \"theme\": \"dark\" }\r\n}\r\n"),
    (".config/opencode/opencode.jsonc", "{\n  /* Mine. */\n  \"model\": \"m\",\n}\n"),
    (
        ".hermes/config.yaml",
        "# Mine.\nhooks:\n  pre_llm_call:\n  - command: other hook\n    timeout: 5\nmcp_servers:\n  other:\n    command: other # Too.\nmodel: m\n",
    ),
];

fn read(sandbox: &Sandbox, name: &str) -> String {
    fs::read_to_string(sandbox.home.join(name)).unwrap()
}

fn settings(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&read(sandbox, name)).unwrap()
}

fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    files(folder).into_iter().map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

fn set_up(sandbox: &Sandbox, agents: &[&str]) -> String {
    let flags = agents.iter().flat_map(|agent| ["--agent", agent]);
    sandbox.run(&["setup", "--yes"].into_iter().chain(flags).collect::<Vec<_>>())
}

fn command(sandbox: &Sandbox, file: &str, event: &str) -> String {
    string(&settings(sandbox, file)["hooks"][event].as_array().unwrap().last().unwrap()["hooks"][0]["command"])
}

/// Runs a written command as an agent does that has filtered its environment.
fn through_shell(sandbox: &Sandbox, command: &str, payload: &Value) -> String {
    let mut shell = sandbox.program("sh");
    shell.args(["-c", command]).env_remove("HANSARD_HOME");
    succeeded(fed(shell, payload.to_string().as_bytes()))
}

fn wired(sandbox: &Sandbox, agent: &str) -> Value {
    let status = sandbox.json(&["status"]);
    status["agents"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["agent"] == agent)
        .map_or(Value::Null, |row| row["wired"].clone())
}

#[test]
fn the_written_command_works_from_an_awkward_path_and_without_the_binary() {
    let mut sandbox = Sandbox::new();
    let folder = sandbox.home.join("First O'Last $HOME \"&;");
    fs::create_dir(&folder).unwrap();
    for path in [&mut sandbox.binary, &mut sandbox.store] {
        let moved = folder.join(path.file_name().unwrap());
        fs::rename(std::mem::replace(path, moved.clone()), moved).unwrap();
    }
    sandbox.remember(&["--pin", "Deploys go through the canary"]);
    set_up(&sandbox, &["claude-code", "gemini", "hermes"]);
    let hermes = read(&sandbox, ".hermes/config.yaml");
    let hermes: Value =
        serde_json::from_str(hermes.lines().find_map(|line| line.strip_prefix("  pre_llm_call: ")).unwrap()).unwrap();
    let hooks = [
        ("SessionStart", command(&sandbox, CLAUDE, "SessionStart")),
        ("BeforeAgent", command(&sandbox, ".gemini/settings.json", "BeforeAgent")),
        ("pre_llm_call", format!("exec {}", string(&hermes[0]["command"]))),
    ];
    let replies = || {
        hooks.each_ref().map(|(event, command)| {
            through_shell(
                &sandbox,
                command,
                &json!({ "hook_event_name": event, "session_id": "s", "cwd": sandbox.project }),
            )
        })
    };
    assert!(replies().iter().all(|reply| reply.contains("canary")));
    assert_eq!(sandbox.json(&["setup", "--yes"])["changed"], 0);
    fs::remove_file(&sandbox.binary).unwrap();
    assert_eq!(replies(), ["", "", ""]);
}

#[test]
fn other_tools_entries_survive_and_uninstall_restores_every_byte() {
    let sandbox = Sandbox::new();
    THEIRS.iter().for_each(|(name, text)| drop(sandbox.write(name, text)));
    let before = snapshot(&sandbox.home);
    set_up(&sandbox, &AGENTS);
    for (name, text) in THEIRS {
        let (after, backup) = (read(&sandbox, name), read(&sandbox, &format!("{name}.hansard-backup")));
        let mut rest = after.chars();
        assert!(after.contains("hansard") && text.chars().all(|old| rest.any(|new| new == old)), "{after}");
        assert_eq!(backup, text);
    }
    assert!(AGENTS.iter().all(|agent| wired(&sandbox, agent) == true));

    let once = snapshot(&sandbox.home);
    assert!(!set_up(&sandbox, &AGENTS).contains("Changed"));
    assert!(snapshot(&sandbox.home) == once);

    sandbox.run(&["uninstall", "--yes"]);
    THEIRS.iter().for_each(|(name, text)| assert_eq!(read(&sandbox, name), *text));
    let mut left = snapshot(&sandbox.home);
    left.retain(|path, _| !before.contains_key(path) && !path.to_string_lossy().contains(".hansard-backup"));
    THEIRS.iter().for_each(|(name, text)| assert_eq!(read(&sandbox, &format!("{name}.hansard-backup")), *text));
    assert_eq!(left.into_keys().collect::<Vec<_>>(), [sandbox.home.join(".cursor/hooks.json")]);
    assert_eq!(settings(&sandbox, ".cursor/hooks.json"), json!({ "version": 1 }));
    assert!(AGENTS.iter().all(|agent| wired(&sandbox, agent) == false));
}

#[test]
fn a_file_that_cannot_be_merged_is_named_and_left_alone_while_the_others_are_wired() {
    let broken = [
        ("claude-code", CLAUDE, "{\"hooks\": {"),
        ("claude-code", CLAUDE, "[]"),
        ("claude-code", CLAUDE, "{\"hooks\": {\"Stop\": \"mine\"}}"),
        ("claude-code", CLAUDE, "{\"hooks\": {}, \"hooks\": {}}"),
        ("codex", ".codex/config.toml", "model = \n"),
        ("hermes", ".hermes/config.yaml", "hooks: [unclosed\n"),
        ("hermes", ".hermes/config.yaml", "base: &base {}\nhooks: *base\n"),
        ("pi", ".pi/agent/extensions/hansard.ts", "// The user's own.\n"),
    ];
    for (agent, name, text) in broken {
        let sandbox = Sandbox::new();
        let path = sandbox.write(name, text);
        let message = sandbox.fails(&["setup", "--yes", "--agent", agent, "--agent", "gemini"]);
        assert!(message.contains(&format!("{} was left alone", path.display())), "{message}");
        assert_eq!((read(&sandbox, name).as_str(), wired(&sandbox, "gemini")), (text, json!(true)));
    }
}

#[test]
fn hermes_settings_are_merged_in_each_way_that_yaml_spells_an_empty_map() {
    let cases =
        [("# Mine.\n", "# Mine.\n"), ("hooks: {}\nmodel: m\n", "model: m\n"), ("hooks:\nmodel: m", "model: m\n")];
    for (before, after) in cases {
        let sandbox = Sandbox::new();
        sandbox.write(".hermes/config.yaml", before);
        set_up(&sandbox, &[]);
        assert_eq!(wired(&sandbox, "hermes"), true);
        sandbox.run(&["uninstall", "--yes"]);
        assert_eq!(read(&sandbox, ".hermes/config.yaml"), after);
    }
}

#[test]
fn a_linked_dotfile_stays_a_link_with_its_mode() {
    let sandbox = Sandbox::new();
    let (real, link) = (sandbox.write("dotfiles/claude.json", "{}\n"), sandbox.home.join(CLAUDE));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o644)).unwrap();
    fs::create_dir(link.parent().unwrap()).unwrap();
    symlink(&real, &link).unwrap();
    set_up(&sandbox, &[]);
    assert!(link.is_symlink() && read(&sandbox, "dotfiles/claude.json").contains("hook claude-code"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o644);
    sandbox.run(&["uninstall", "--yes"]);
    assert!(link.is_symlink() && files(real.parent().unwrap()) == [real]);
}

#[test]
fn a_fresh_home_gets_the_shape_that_each_host_accepts() {
    let sandbox = Sandbox::new();
    let said = set_up(&sandbox, &AGENTS);
    assert!(said.contains("trust Hansard's hooks") && said.contains("accept Hansard's hooks"), "{said}");
    let (program, env) = (&sandbox.binary, json!({ "HANSARD_HOME": sandbox.store }));
    let line = |agent: &str| {
        let [store, program] = [&sandbox.store, program].map(|path| shlex::try_quote(path.to_str().unwrap()).unwrap());
        format!("HANSARD_HOME={store} {program} hook {agent} 2>/dev/null || true")
    };
    let tables = [
        ("claude-code", CLAUDE, "SessionStart UserPromptSubmit PostToolUseFailure:Bash Stop SubagentStop SessionEnd"),
        ("codex", ".codex/hooks.json", "SessionStart UserPromptSubmit PostToolUse:Bash Stop SubagentStop SessionEnd"),
        (
            "gemini",
            ".gemini/settings.json",
            "SessionStart BeforeAgent AfterTool:run_shell_command AfterAgent SessionEnd",
        ),
    ];
    for (agent, file, events) in tables {
        let hooks = json!([{ "type": "command", "command": line(agent) }]);
        let expected = events.split(' ').map(|event| match event.split_once(':') {
            Some((event, tool)) => (event, json!([{ "matcher": tool, "hooks": hooks }])),
            None => (event, json!([{ "hooks": hooks }])),
        });
        assert_eq!(settings(&sandbox, file)["hooks"], expected.collect::<Value>());
    }
    let cursor = settings(&sandbox, ".cursor/hooks.json");
    assert_eq!((&cursor["version"], &cursor["hooks"]["stop"]), (&json!(1), &json!([{ "command": line("cursor") }])));
    assert_eq!(
        settings(&sandbox, ".claude.json")["mcpServers"]["hansard"],
        json!({ "type": "stdio", "command": program, "args": ["mcp"], "env": env, "alwaysLoad": true })
    );
    assert_eq!(
        toml::from_str::<Value>(&read(&sandbox, ".codex/config.toml")).unwrap()["mcp_servers"]["hansard"],
        json!({ "command": program, "args": ["mcp"], "env": env, "omit_tools_from": ["deferred"] })
    );
    assert_eq!(settings(&sandbox, ".pi/agent/mcp.json")["mcpServers"]["hansard"]["exposure"], "direct");
    for plugin in
        [".pi/agent/extensions/hansard.ts", ".config/opencode/plugins/hansard.ts"].map(|name| read(&sandbox, name))
    {
        assert!(
            plugin.contains(&json!({ "program": program, "env": env }).to_string()) && !plugin.contains("./bridge")
        );
    }
}

#[test]
fn old_entries_of_ours_are_brought_up_to_date_where_they_stand() {
    let sandbox = Sandbox::new();
    let hook = |command: &str| json!({ "type": "command", "command": command });
    let (old, theirs) =
        (hook("'/old place/hansard' hook codex"), json!({ "hooks": [hook("hansard hook codex && notify")] }));
    let timed = json!({ "type": "command", "command": "hansard hook codex", "timeout": 9 });
    let hooks = json!({ "Stop": [{ "hooks": [timed] }, theirs, { "hooks": [old] }], "SessionEnd": [old], "PreCompact": [{ "hooks": [old] }] });
    sandbox.write(".codex/hooks.json", json!({ "hooks": hooks }).to_string());
    assert_eq!(wired(&sandbox, "codex"), false);
    set_up(&sandbox, &[]);
    let (hooks, new) =
        (&settings(&sandbox, ".codex/hooks.json")["hooks"], command(&sandbox, ".codex/hooks.json", "SessionStart"));
    assert_eq!(hooks["Stop"], json!([{ "hooks": [{ "type": "command", "command": new, "timeout": 9 }] }, theirs]));
    assert_eq!((&hooks["SessionEnd"], &hooks["PreCompact"]), (&json!([{ "hooks": [hook(&new)] }]), &Value::Null));
}

#[test]
fn neither_setup_nor_capture_writes_into_a_project() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/.git/refs/heads/main", "0000\n");
    let before = snapshot(&sandbox.project);
    set_up(&sandbox, &AGENTS);
    let mut transcript = sandbox.transcript();
    transcript.edit(".git/refs/heads/main").turn("Move the branch", "It now points at the wombat commit.");
    for event in ["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"] {
        let payload = json!({ "hook_event_name": event, "session_id": transcript.id, "transcript_path": transcript.path, "cwd": sandbox.project });
        through_shell(&sandbox, &command(&sandbox, CLAUDE, event), &payload);
    }
    eventually(|| sandbox.count("events") == 4);
    assert!(snapshot(&sandbox.project) == before);
}

#[test]
fn nothing_is_written_by_a_dry_run_or_without_consent() {
    let sandbox = Sandbox::new();
    sandbox.write(CLAUDE, "{}\n");
    let everything = || (snapshot(&sandbox.home), snapshot(&sandbox.store));
    let before = everything();
    let diff = sandbox.run(&["setup", "--dry-run", "--curate", "codex"]);
    assert!(diff.lines().any(|line| line.starts_with('+') && line.contains("hook claude-code")), "{diff}");
    assert!(diff.contains("+provider = \"codex\""), "{diff}");
    assert!(sandbox.fails(&["setup"]).contains("--yes"));
    assert!(everything() == before);
}

#[test]
fn setup_wires_only_the_agents_that_it_finds_and_reads_their_history() {
    let mut sandbox = Sandbox::new();
    sandbox.transcript().turn("Why is it slow?", "The numbat index is missing.");
    fs::create_dir(sandbox.home.join("moved")).unwrap();
    sandbox.variables.push(("CODEX_HOME".into(), "~/moved".into()));
    let report = sandbox.json(&["setup", "--yes"]);
    let paths: Vec<_> =
        report["files"].as_array().unwrap().iter().map(|file| PathBuf::from(string(&file["path"]))).collect();
    assert_eq!(
        paths,
        [CLAUDE, ".claude.json", "moved/hooks.json", "moved/config.toml"].map(|name| sandbox.home.join(name))
    );
    assert_eq!((&report["ingested"]["events"], wired(&sandbox, "gemini")), (&json!(2), Value::Null));
}

#[test]
fn the_command_names_the_link_on_the_path_so_that_an_upgrade_changes_nothing() {
    let mut sandbox = Sandbox::new();
    let (link, next) = (sandbox.home.join("bin/hansard"), sandbox.home.join("bin/hansard-2"));
    fs::create_dir(link.parent().unwrap()).unwrap();
    symlink(&sandbox.binary, &link).unwrap();
    sandbox.variables.push(("PATH".into(), link.parent().unwrap().display().to_string()));
    set_up(&sandbox, &["codex"]);
    fs::rename(std::mem::replace(&mut sandbox.binary, next.clone()), &next).unwrap();
    fs::remove_file(&link).and_then(|()| symlink(next, &link)).unwrap();
    assert_eq!(sandbox.json(&["setup", "--yes"])["changed"], 0);
}

#[test]
fn curation_is_offered_with_its_cost_and_switched_on_only_by_name_after_a_trial_call() {
    let mut sandbox = Sandbox::new();
    sandbox.variables.push(("PATH".into(), sandbox.home.join("bin").display().to_string()));
    let install = |name: &str, script: &str| {
        let path = sandbox.write(&format!("bin/{name}"), format!("#!/bin/sh\n{script}"));
        fs::set_permissions(path, fs::Permissions::from_mode(0o700)).unwrap();
    };
    let config = || fs::read_to_string(sandbox.store.join("config.toml")).unwrap();
    let (before, offer) = (config(), set_up(&sandbox, &[]));
    assert!(offer.contains("Curation is off") && offer.contains("50 calls and 500,000 tokens a day"), "{offer}");
    install("claude", r#"echo '{"type":"result","result":"Not logged in"}'; exit 1"#);
    assert!(sandbox.fails(&["setup", "--yes", "--curate", "claude"]).contains("Not logged in"));
    assert_eq!(config(), before);

    install("claude", r#"echo '{"type":"result","result":"ready"}'"#);
    install("codex", r#"echo '{"item":{"type":"agent_message","text":"ready"}}'"#);
    assert!(sandbox.run(&["setup", "--yes", "--curate", "claude"]).contains("Curation is on"));
    assert_eq!(config(), format!("{before}\n[curate]\nprovider = \"claude\"\n"));

    sandbox.configure("[curate]\nprovider = \"command\"\ncommand = [\"mine\"]\ndaily_calls = 7\n");
    assert!(sandbox.run(&["setup", "--yes", "--curate", "codex"]).contains("at most 7 calls"));
    assert_eq!(config(), format!("{before}[curate]\nprovider = \"codex\"\ndaily_calls = 7\n"));
}

#[test]
fn cursor_is_answered_once_whether_or_not_it_has_hooks_of_its_own() {
    let sandbox = Sandbox::new();
    sandbox.remember(&["--pin", "Deploys go through the canary"]);
    let start = |hook: &str, session: &str| {
        let payload = json!({ "hook_event_name": "sessionStart", "conversation_id": session, "cursor_version": "3.20", "workspace_roots": [sandbox.project] });
        succeeded(fed(sandbox.command(&["hook", hook]), payload.to_string().as_bytes()))
    };
    set_up(&sandbox, &["claude-code"]);
    assert!(start("claude-code", "a").starts_with("{\"additional_context\""));
    set_up(&sandbox, &["cursor"]);
    assert_eq!(start("claude-code", "b"), "");
    assert!(start("cursor", "b").contains("canary"));
}

#[test]
fn the_claude_code_plugin_has_the_same_hooks_and_takes_the_place_of_ours() {
    let sandbox = Sandbox::new();
    set_up(&sandbox, &["claude-code"]);
    let manifest =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../integrations/claude-code/.claude-plugin/plugin.json");
    let manifest: Value = serde_json::from_slice(&fs::read(manifest).unwrap()).unwrap();
    let mut own = settings(&sandbox, CLAUDE);
    for groups in own["hooks"].as_object_mut().unwrap().values_mut() {
        groups[0]["hooks"][0]["command"] = "hansard hook claude-code 2>/dev/null || true".into();
    }
    assert_eq!(manifest["hooks"], own["hooks"]);

    own["enabledPlugins"] = json!({ "hansard@hansard": true });
    sandbox.write(CLAUDE, own.to_string());
    set_up(&sandbox, &[]);
    assert_eq!((&settings(&sandbox, CLAUDE)["hooks"], wired(&sandbox, "claude-code")), (&Value::Null, json!(true)));
}

#[test]
fn a_folder_of_documents_follows_its_files_and_its_ignore_rules() {
    let sandbox = Sandbox::new();
    let guide = sandbox.write("shop/docs/guide.md", "# Cache\nKeys last an aardvark.\n# Queue\nJobs retry a dingo.\n");
    let code = sandbox.write("shop/src/lib.rs", "fn echidna() {}\n");
    sandbox.write("shop/.gitignore", "built/\n");
    sandbox.write("shop/built/out.md", "gecko");
    sandbox.write("shop/.private/keys.txt", "heron");
    let found = || {
        sandbox.run(&["ingest", "."]);
        ["aardvark", "bilby", "dingo", "echidna", "gecko", "heron"]
            .into_iter()
            .filter(|word| sandbox.finds(word))
            .collect::<Vec<_>>()
    };
    assert_eq!(found(), ["aardvark", "dingo", "echidna"]);
    fs::write(guide, "# Cache\nKeys last a bilby.\n# Queue\nJobs retry a dingo.\n").unwrap();
    fs::remove_file(code).unwrap();
    assert_eq!(found(), ["bilby", "dingo"]);
    assert_eq!(sandbox.json(&["ingest", "."])["events"], 0);
    let unknown = sandbox.write("table.csv", "a,b\n");
    assert!(sandbox.fails(&["ingest", unknown.to_str().unwrap()]).contains("ChatGPT and Claude.ai exports"));
}

#[test]
fn what_an_agent_writes_while_setup_runs_is_kept() {
    let sandbox = Sandbox::new();
    let state = |login: u32| json!({ "history": crate::support::filler(4_000_000), "login": login }).to_string();
    let (before, meanwhile) = (state(1), state(2));
    let backup = sandbox.home.join(".claude.json.hansard-backup");
    let signal = |name: &str, id: u32| {
        succeeded(sandbox.program("sh").args(["-c", &format!("kill -{name} {id}")]).output().unwrap())
    };
    // Setup is stopped once it has made its backup. A try in which it has got past the rename by then is made again.
    let is_in_time = || {
        let _ = fs::remove_file(&backup);
        sandbox.write(".claude.json", &before);
        let mut setup = sandbox.command(&["setup", "--yes", "--agent", "claude-code"]);
        let mut setup = setup.stdout(std::process::Stdio::null()).spawn().unwrap();
        while !backup.exists() {
            assert!(setup.try_wait().unwrap().is_none());
        }
        signal("STOP", setup.id());
        let is_in_time = !read(&sandbox, ".claude.json").contains("mcpServers");
        if is_in_time {
            sandbox.write(".claude.json", &meanwhile);
        }
        signal("CONT", setup.id());
        assert!(setup.wait().unwrap().success());
        is_in_time
    };
    eventually(is_in_time);
    let after = settings(&sandbox, ".claude.json");
    assert!(after["login"] == 2 && after["mcpServers"]["hansard"].is_object());
}
