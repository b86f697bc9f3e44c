//! The MCP server, driven by the official SDK's client and by hand.

use std::process::Stdio;

use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};

use crate::questions::{ERROR, debugging};
use crate::support::{Sandbox, fed, filler, succeeded};

struct Client(RunningService<RoleClient, ()>);

impl Client {
    async fn start(sandbox: &Sandbox) -> Self {
        let mut server = tokio::process::Command::from(sandbox.command(&["mcp"]))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self(().serve((server.stdout.take().unwrap(), server.stdin.take().unwrap())).await.unwrap())
    }

    async fn try_call(&self, tool: &'static str, arguments: Value) -> Result<String, String> {
        let result = self
            .0
            .call_tool(CallToolRequestParams::new(tool).with_arguments(rmcp::model::object(arguments)))
            .await
            .unwrap();
        let text = result.content[0].as_text().unwrap().text.clone();
        assert!(text.len() <= 12_000);
        if result.is_error == Some(true) { Err(text) } else { Ok(text) }
    }

    async fn call(&self, tool: &'static str, arguments: Value) -> String {
        self.try_call(tool, arguments).await.unwrap()
    }
}

#[tokio::test]
async fn the_official_client_drives_every_tool() {
    let sandbox = Sandbox::new();
    sandbox.transcript_in("/elsewhere/blog").turn("blogword", &filler(100_000));
    let session = debugging(&sandbox).id;
    let client = Client::start(&sandbox).await;
    let tools = client.0.list_all_tools().await.unwrap();
    assert!(
        tools.len() <= 8
            && serde_json::to_string(&tools).unwrap().len() <= 6000
            && tools.iter().all(|tool| tool.annotations.is_some())
    );

    let hit = client.call("search", json!({ "query": "worker needs its own file" })).await;
    let calls = [
        ("show", json!({ "ref": hit.split(' ').next() }), "tests/conftest.py"),
        ("show", json!({ "ref": session }), "left open"),
        ("search", json!({ "query": "blogword" }), "pass project \"all\""),
        ("search", json!({ "query": "blogword", "project": "all", "kind": "prompt" }), "blog · prompt"),
        ("show", json!({ "ref": sandbox.top("blogword"), "around": 1 }), "bytes more"),
        ("ask", json!({ "question": "blame", "about": "tests/conftest.py" }), "changed tests/conftest.py"),
        ("ask", json!({ "question": "fix", "about": ERROR }), "edited tests/conftest.py"),
        ("ask", json!({ "question": "how", "about": "pytest" }), "pytest -n 4"),
        ("ask", json!({ "question": "sessions" }), "Run the order tests"),
        ("handoff", json!({}), "claude --resume"),
        ("remember", json!({ "text": "Ship on Fridays", "kind": "task" }), "Saved as n-"),
        ("notes", json!({}), "Ship on Fridays"),
        ("remember", json!({ "fact": ["Shop", "uses", "SQLite"] }), "f-"),
        ("graph", json!({ "query": "facts", "name": "shop" }), "uses SQLite"),
        ("graph", json!({ "query": "neighbours", "name": "conftest.py" }), "fixed_by"),
    ];
    assert!(tools.iter().all(|tool| calls.iter().any(|(name, ..)| *name == tool.name)));
    for (tool, arguments, expected) in calls {
        let reply = client.call(tool, arguments).await;
        assert!(reply.contains(expected), "{tool}: {reply}");
    }
}

#[tokio::test]
async fn no_tool_reads_a_file_and_an_agent_cannot_touch_the_users_rules() {
    let sandbox = Sandbox::new();
    sandbox.write("outside.txt", "confidential");
    let (rule, client) = (sandbox.remember(&["--pin", "Never push to main"]), Client::start(&sandbox).await);
    for (tool, arguments) in [
        ("show", json!({ "ref": "../outside.txt" })),
        ("ask", json!({ "question": "blame", "about": "../outside.txt" })),
        ("search", json!({ "query": "confidential", "file": "../outside.txt" })),
    ] {
        assert!(!format!("{:?}", client.try_call(tool, arguments).await).contains("confidential"));
    }
    for arguments in [
        json!({ "ref": rule, "text": "Always push" }),
        json!({ "text": "Always push", "supersedes": [rule] }),
        json!({ "text": "Always push", "pinned": true }),
    ] {
        assert!(client.try_call("remember", arguments).await.is_err());
    }
}

#[test]
fn stdout_is_protocol_only_whatever_the_opening_and_the_server_ends_with_its_input() {
    let sandbox = Sandbox::new();
    let opening = r#"{"jsonrpc":"2.0","id":0,"method":"server/discover","params":{}}
{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"remember","arguments":{"text":"half \ud83d alone"}}}
"#;
    for (config, expected) in [("", "Saved as"), ("misspelt = 1", "misspelt")] {
        sandbox.configure(config);
        let replies: Vec<Value> = succeeded(fed(sandbox.command(&["mcp"]), opening.as_bytes()))
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        assert!(
            replies.len() == 3
                && replies[1]["result"]["instructions"].is_string()
                && replies[2].to_string().contains(expected),
            "{replies:?}"
        );
    }
    sandbox.configure("");
    assert!(sandbox.finds("\u{fffd} alone") && succeeded(fed(sandbox.command(&["mcp"]), b"")).is_empty());
}

#[tokio::test]
async fn five_servers_write_notes_during_a_backfill_or_an_import_and_none_is_lost() {
    let (first, second) = (Sandbox::new(), Sandbox::new());
    (0..150).fold(&mut first.transcript(), |transcript, _| transcript.shell("cat log", 0, &filler(20_000)));
    write_notes_during(&first, &["ingest"]).await;
    second.write("all.jsonl", first.run(&["export", "-"]));
    write_notes_during(&second, &["import", "../all.jsonl"]).await;
    assert_eq!(
        [first, second].map(|sandbox| (sandbox.count("notes"), sandbox.count("events"))),
        [(50, 300), (100, 300)]
    );
}

async fn write_notes_during(sandbox: &Sandbox, command: &[&str]) {
    let backfill = sandbox.command(command).stdout(Stdio::null()).spawn().unwrap();
    let mut servers = tokio::task::JoinSet::new();
    for server in 0..5 {
        let client = Client::start(sandbox).await;
        servers.spawn(async move {
            for note in 0..10 {
                client.call("remember", json!({ "text": format!("server{server}note{note}") })).await;
            }
        });
    }
    servers.join_all().await;
    succeeded(backfill.wait_with_output().unwrap());
    sandbox.run(&["doctor"]);
}

fn replies_to(sandbox: &Sandbox, request: &str) -> Vec<Value> {
    let opening = r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
    let output = succeeded(fed(sandbox.command(&["mcp"]), format!("{opening}\n{request}\n").as_bytes()));
    output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).filter(|reply| reply["id"] != 0).collect()
}

fn request(tool: &str, arguments: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"{tool}","arguments":{arguments}}}}}"#)
}

#[test]
fn a_request_that_is_too_long_or_too_deep_is_answered_with_an_error() {
    let sandbox = Sandbox::new();
    for text in [format!("\"{}\"", "a".repeat(5 << 20)), "[".repeat(200) + &"]".repeat(200)] {
        let replies = replies_to(&sandbox, &request("remember", &format!(r#"{{"text":{text}}}"#)));
        assert!(replies.len() == 1 && replies[0]["error"].is_object(), "{replies:?}");
    }
}

#[test]
fn the_name_of_an_unknown_tool_is_not_echoed_whole() {
    assert!(replies_to(&Sandbox::new(), &request(&"x".repeat(20_000), "{}"))[0].to_string().len() <= 12_000);
}

#[test]
fn a_missing_model_puts_nothing_on_stdout() {
    let mut sandbox = Sandbox::new();
    let _no_worker = sandbox.without_worker();
    sandbox.remember(&["hello there"]);
    sandbox.variables.push(("HF_HUB_OFFLINE".into(), "1".into()));
    std::fs::write(sandbox.store.join("config.toml"), "").unwrap();
    let replies = replies_to(&sandbox, &request("search", r#"{"query":"a greeting of some kind"}"#));
    assert!(replies.len() == 1 && replies[0]["result"]["isError"] == false);
}

#[tokio::test]
async fn what_an_agent_remembers_is_redacted() {
    let sandbox = Sandbox::new();
    let (line, client) = ("export SOME_TOKEN=qz7madeupvalue", Client::start(&sandbox).await);
    client.call("remember", json!({ "text": line })).await;
    client.call("remember", json!({ "fact": ["deploy", "needs", line] })).await;
    assert!(sandbox.holds("SOME_TOKEN=[redacted]") && !sandbox.holds("qz7"));
}

#[tokio::test]
#[cfg(unix)]
async fn neither_a_link_nor_an_absolute_path_is_read() {
    let sandbox = Sandbox::new();
    let outside = sandbox.write("outside.txt", "confidential");
    std::os::unix::fs::symlink(&outside, sandbox.project.join("link.txt")).unwrap();
    let client = Client::start(&sandbox).await;
    for path in [json!("link.txt"), json!(outside)] {
        for (tool, arguments) in [
            ("show", json!({ "ref": path })),
            ("handoff", json!({ "session": path })),
            ("ask", json!({ "question": "blame", "about": path })),
            ("graph", json!({ "query": "neighbours", "name": path })),
        ] {
            assert!(!format!("{:?}", client.try_call(tool, arguments).await).contains("confidential"));
        }
    }
}

#[tokio::test]
async fn a_running_server_refuses_a_store_that_became_newer() {
    let sandbox = Sandbox::new();
    let (_no_worker, client) = (sandbox.without_worker(), Client::start(&sandbox).await);
    client.call("remember", json!({ "text": "before" })).await;
    let record = rusqlite::Connection::open(sandbox.store.join("hansard.db")).unwrap();
    record.execute_batch("PRAGMA user_version = 999").unwrap();
    assert!(client.try_call("remember", json!({ "text": "after" })).await.unwrap_err().contains("upgrade Hansard"));
}

#[test]
fn a_clients_mistake_is_answered_under_its_id_and_is_not_logged() {
    let sandbox = Sandbox::new();
    let replies = replies_to(&sandbox, r#"{"jsonrpc":"2.0","id":2,"method":"tools/call","params":"x"}"#);
    assert!(replies[0]["id"] == 2 && replies[0]["error"].is_object(), "{replies:?}");
    assert_eq!(
        replies_to(&sandbox, &request("search", "{}"))[0]["result"]["content"][0]["text"],
        "`search` needs `query`"
    );
    assert!(!sandbox.store.join("hansard.log").exists());
}

#[tokio::test]
async fn a_running_server_follows_a_restore_and_a_store_that_is_put_in_its_place() {
    let [sandbox, other, third] = ["aardvarks", "badgers", "coyotes"].map(|word| {
        let sandbox = Sandbox::new();
        sandbox.transcript().turn(&format!("about {word}"), "Yes.");
        sandbox.run(&["ingest"]);
        sandbox.configure("[capture]\nenabled = false");
        sandbox
    });
    let (_no_worker, client) = (sandbox.without_worker(), Client::start(&sandbox).await);
    let search = || client.call("search", json!({ "query": "about", "project": "all" }));
    assert!(search().await.contains("aardvarks"));
    other.run(&["backup", "copy.db"]);
    sandbox.run(&["restore", "--yes", other.project.join("copy.db").to_str().unwrap()]);
    assert!(search().await.contains("badgers"));
    std::fs::rename(&sandbox.store, sandbox.home.join("old")).unwrap();
    std::fs::rename(&third.store, &sandbox.store).unwrap();
    assert!(search().await.contains("coyotes"));
}

#[tokio::test]
async fn no_tools_answer_is_captured_as_new_history() {
    let sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript();
    transcript.turn("hello", "hi");
    for tool in Client::start(&sandbox).await.0.list_all_tools().await.unwrap() {
        transcript.tool(&format!("mcp__hansard__{}", tool.name), json!({}), "It runs on cheddar", false);
    }
    sandbox.run(&["ingest"]);
    assert_eq!(sandbox.count("events"), 2);
}
