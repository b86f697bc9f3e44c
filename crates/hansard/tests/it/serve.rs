//! `hansard serve`, each test against a server of its own on loopback.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Sandbox, files, string};

pub struct Server {
    child: Child,
    /// As in `http://127.0.0.1:4000`.
    origin: String,
    pub token: String,
}

pub struct Reply {
    pub status: u16,
    headers: ureq::http::HeaderMap,
    text: String,
}

impl Reply {
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        serde_json::from_str(&self.text).unwrap()
    }

    fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

impl Server {
    pub fn start(sandbox: &Sandbox, flags: &[&str]) -> Self {
        Self::of(sandbox.command(&[&["serve", "--port", "0"], flags].concat()))
    }

    fn of(mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (origin, token) = url.split_once("/?token=").unwrap_or((url.trim_end_matches('/'), ""));
        Self { origin: origin.to_owned(), token: token.to_owned(), child }
    }

    /// `line` is a method and a path.
    fn send(&self, line: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        let (method, path) = line.split_once(' ').unwrap();
        let request = ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.origin));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
        let response =
            if method == "GET" { agent.run(request.body(()).unwrap()) } else { agent.run(request.body(body).unwrap()) };
        let (parts, mut body) = response.unwrap().into_parts();
        Reply { status: parts.status.as_u16(), headers: parts.headers, text: body.read_to_string().unwrap() }
    }

    pub fn with(&self, token: &str, line: &str, body: Value) -> Reply {
        let bearer = format!("Bearer {token}");
        let accept = ("accept", "application/json, text/event-stream");
        self.send(line, &[("authorization", &bearer), ("content-type", "application/json"), accept], &body.to_string())
    }

    pub fn get(&self, path: &str) -> Reply {
        self.with(&self.token, &format!("GET {path}"), Value::Null)
    }

    pub fn mcp(&self, token: &str, method: &str, params: Value) -> Value {
        self.with(token, "POST /mcp", json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })).json()
    }

    pub fn tool(&self, token: &str, name: &str, arguments: Value) -> String {
        self.mcp(token, "tools/call", json!({ "name": name, "arguments": arguments })).to_string()
    }

    /// Each operation of the OpenAPI document, as a method and a path.
    fn operations(&self) -> Vec<(String, Value)> {
        let document = self.get("/openapi.json").json();
        let paths = document["paths"].as_object().unwrap().iter();
        let each = paths.flat_map(|(path, item)| item.as_object().unwrap().iter().map(move |found| (path, found)));
        each.map(|(path, (method, operation))| (format!("{} {path}", method.to_uppercase()), operation.clone()))
            .collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn served() -> (Server, Sandbox) {
    let sandbox = Sandbox::new();
    sandbox.transcript().turn("Why is the cart slow?", "The walrus index is missing.").edit("cart.py");
    sandbox.run(&["ingest"]);
    (Server::start(&sandbox, &[]), sandbox)
}

pub fn token(sandbox: &Sandbox, arguments: &[&str]) -> String {
    string(&sandbox.json(&[&["tokens", "add"], arguments].concat())["token"])
}

#[test]
fn every_route_needs_the_token_and_refuses_other_origins() {
    let (server, _sandbox) = served();
    assert!(server.origin.starts_with("http://127.0.0.1:") && server.token.len() >= 32);
    let others = ["GET /", "GET /assets/app.js", "GET /openapi.json", "GET /metrics", "POST /mcp", "GET /nowhere"];
    let routes = server.operations().into_iter().map(|(line, _)| line.replace("{ref}", "x"));
    let bearer = format!("Bearer {}", server.token);
    for line in routes.chain(others.map(String::from)) {
        assert_eq!(server.send(&line, &[], "").status, 401, "{line}");
        assert_eq!(server.with("wrong", &line, json!({})).status, 401, "{line}");
        for foreign in [("origin", "https://shop.example"), ("origin", "null"), ("host", "shop.example")] {
            let reply = server.send(&line, &[("authorization", &bearer), foreign], "");
            assert_eq!((reply.status, reply.header("access-control-allow-origin")), (403, ""), "{line} {foreign:?}");
        }
    }
    let own =
        server.send("GET /api/search?query=walrus", &[("authorization", &bearer), ("origin", &server.origin)], "");
    assert!(own.json()["hits"][0]["snippet"].as_str().unwrap().contains("walrus"));
}

#[test]
fn the_printed_address_gives_a_cookie_that_other_sites_cannot_use() {
    let (server, _sandbox) = served();
    let page = server.send(&format!("GET /?token={}", server.token), &[], "");
    assert!(page.header("content-security-policy").starts_with("default-src 'none'"));
    let (cookie, flags) = page.header("set-cookie").split_once(';').unwrap();
    assert!(flags.contains("HttpOnly") && flags.contains("SameSite=Strict"));
    let from = |site| server.send("GET /api/sessions", &[("cookie", cookie), ("sec-fetch-site", site)], "").status;
    assert_eq!(["same-origin", "same-site", "cross-site"].map(from), [200, 403, 403]);
    assert_eq!(server.send(&format!("GET /api/sessions?token={}", server.token), &[], "").status, 401);
}

#[test]
fn no_reply_or_file_holds_a_key_or_a_token() {
    let mut sandbox = Sandbox::new();
    sandbox
        .configure("[curate]\nprovider = \"anthropic\"\nmodel = \"m\"\nkey_variable = \"SHOP_KEY\"\ndaily_calls = 0\n");
    sandbox.variables.push(("SHOP_KEY".to_owned(), "made-up-key-value".to_owned()));
    let _lock = sandbox.without_worker();
    let (named, server) = (token(&sandbox, &["laptop"]), Server::start(&sandbox, &[]));
    let reads =
        server.operations().into_iter().filter_map(|(line, _)| Some(line.strip_prefix("GET ")?.replace("{ref}", "x")));
    let replies: String = reads.chain(["/metrics".to_owned()]).map(|path| server.get(&path).text).collect();
    let stored: Vec<u8> = files(&sandbox.store).iter().flat_map(|file| std::fs::read(file).unwrap()).collect();
    for secret in ["made-up-key-value", &named, &server.token] {
        assert!(!replies.contains(secret) && !String::from_utf8_lossy(&stored).contains(secret));
    }
}

/// On macOS the opener is started by its full path, so no script could stand in for it.
#[cfg(all(unix, not(target_os = "macos")))]
#[test]
fn view_gives_the_browser_a_token_that_works_once() {
    use std::os::unix::fs::PermissionsExt;
    let mut sandbox = Sandbox::new();
    let script = sandbox.write("bin/xdg-open", "#!/bin/sh\necho \"$1\" >\"$HOME/opened\"\n");
    std::fs::set_permissions(script, PermissionsExt::from_mode(0o700)).unwrap();
    sandbox.variables.push(("PATH".to_owned(), sandbox.home.join("bin").display().to_string()));
    let server = Server::of(sandbox.command(&["view"]));
    let opened = || std::fs::read_to_string(sandbox.home.join("opened")).unwrap_or_default();
    crate::support::eventually(|| opened().ends_with('\n'));
    let line = opened().trim().replace(&server.origin, "GET ");
    assert!(!line.contains(&server.token));
    assert!(server.send(&line, &[], "").header("set-cookie").contains(&server.token));
    assert_eq!(server.send(&line, &[], "").status, 401);
}

#[test]
fn exposing_needs_named_tokens_and_accepts_only_them() {
    let (sandbox, flags) = (Sandbox::new(), ["--expose", "127.0.0.1", "--host", "memory.example"]);
    assert!(sandbox.fails(&[&["serve"], &flags[..]].concat()).contains("hansard tokens add"));
    let bearer = format!("Bearer {}", token(&sandbox, &["laptop"]));
    let server = Server::start(&sandbox, &flags);
    assert_eq!((server.token.as_str(), server.get("/api/token").status), ("", 401));
    let named = |host| server.send("GET /api/token", &[("authorization", &bearer), ("host", host)], "").status;
    assert_eq!(["memory.example", "other.example"].map(named), [200, 403]);
}

#[test]
fn a_read_only_token_changes_nothing_and_a_revoked_one_stops_at_once() {
    let (server, sandbox) = served();
    let reader = token(&sandbox, &["reader"]);
    for (line, _) in server.operations().into_iter().filter(|(line, _)| !line.starts_with("GET")) {
        assert_eq!(server.with(&reader, &line.replace("{ref}", "x"), json!({})).status, 403, "{line}");
    }
    assert!(server.tool(&reader, "remember", json!({ "text": "No" })).contains("read-only"));
    assert!(!server.mcp(&reader, "tools/list", json!({})).to_string().contains("\"remember\""));
    assert!(server.tool(&reader, "search", json!({ "query": "walrus" })).contains("index is missing"));
    assert_eq!(sandbox.count("notes"), 0);
    sandbox.run(&["tokens", "revoke", "reader"]);
    assert_eq!(server.with(&reader, "GET /api/token", Value::Null).status, 401);
}

/// A second project and a global note, in which everything says "private". Returns their refs.
fn add_private_history(sandbox: &Sandbox) -> Vec<String> {
    let folder = sandbox.write("privateproject/.git/HEAD", "").ancestors().nth(2).unwrap().to_owned();
    let mut other = sandbox.transcript_in(&folder);
    other.turn("The private walrus plan", "A private answer").shell("make walrus-private", 1, "error: walrus private");
    other.edit("cart.py").edit("private.py").shell("make walrus-private", 0, "private");
    sandbox.run(&["ingest"]);
    let there = |arguments: &[&str]| {
        let output = sandbox.command(&[arguments, &["--json"]].concat()).current_dir(&folder).output().unwrap();
        string(&serde_json::from_slice::<Value>(&output.stdout).unwrap()["ref"])
    };
    let moved = sandbox.remember(&["Walrus rule"]);
    sandbox.run(&["notes", "edit", &moved, "--global", "Walrus rule, now private"]);
    vec![
        sandbox.top("private walrus plan"),
        string(&sandbox.json(&["digest", &other.id])["session"]["ref"]),
        other.id,
        there(&["remember", "The walrus note is private"]),
        there(&["facts", "add", "walrus", "is", "private"]),
        sandbox.remember(&["--global", "The global walrus note is private"]),
        moved,
    ]
}

#[test]
fn a_token_for_one_project_learns_nothing_of_another_through_any_route_or_tool() {
    let (server, sandbox) = served();
    let mut refs = add_private_history(&sandbox);
    let limited = token(&sandbox, &["shop", "--write", "--project", "shop"]);
    refs.push(string(&sandbox.search("cart slow", &[])[0]["session"]));
    let mut narrowed = 0;
    for (line, operation) in server.operations().into_iter().filter(|(line, _)| line.starts_with("GET")) {
        let mut owner_saw = false;
        for (reference, word) in
            refs.iter().flat_map(|reference| ["walrus", "cart.py", "privatte"].map(|word| (reference, word)))
        {
            let given = operation["parameters"].as_array().unwrap().iter().filter_map(|parameter| {
                match parameter["name"].as_str().unwrap() {
                    name @ ("query" | "about" | "entity" | "name" | "from" | "to") => Some(format!("{name}={word}")),
                    name @ ("all" | "past") => Some(format!("{name}=true")),
                    _ => None,
                }
            });
            let line = format!("{}?{}", line.replace("{ref}", reference), given.collect::<Vec<_>>().join("&"));
            let reply = server.with(&limited, &line, Value::Null);
            assert!(!reply.text.contains("private") && reply.status < 500, "{line}: {}", reply.text);
            assert_eq!(reply.status == 403, operation["x-whole-store"] == true, "{line}");
            owner_saw = owner_saw
                || (reply.status != 403 && server.with(&server.token, &line, Value::Null).text.contains("private"));
        }
        narrowed += usize::from(owner_saw);
    }
    assert!(narrowed >= 15, "the same requests show the owner private text on only {narrowed} routes");
    let calls = refs.iter().flat_map(|reference| {
        [
            ("show", json!({ "ref": reference })),
            ("handoff", json!({ "session": reference })),
            ("search", json!({ "query": "walrus", "session": reference })),
        ]
    });
    let questions = [("blame", "cart.py"), ("fix", "walrus"), ("how", "walrus"), ("sessions", "x")]
        .map(|(question, about)| ("ask", json!({ "question": question, "about": about, "project": "all" })));
    for (tool, arguments) in calls.chain(questions).chain([
        ("search", json!({ "query": "walrus", "project": "all" })),
        ("notes", json!({ "project": "all" })),
        ("graph", json!({ "query": "neighbours", "name": "cart.py" })),
        ("graph", json!({ "query": "top" })),
    ]) {
        assert!(!server.tool(&limited, tool, arguments.clone()).contains("private"), "{tool} {arguments}");
    }
    assert_eq!(server.with(&limited, "GET /metrics", Value::Null).status, 403);
    assert_eq!(server.with(&limited, "GET /api/search?query=walrus", Value::Null).json()["hits"][0]["project"], "shop");
    assert!(server.tool(&limited, "search", json!({ "query": "walrus" })).contains("index is missing"));
}

#[test]
fn a_token_for_one_project_writes_only_there() {
    let (server, sandbox) = served();
    let refs = add_private_history(&sandbox);
    // The server runs in the other project's folder.
    let limited = token(&sandbox, &["theirs", "--write", "--project", "privateproject"]);
    let (ours, before) = (sandbox.remember(&["The walrus stays in the shop"]), sandbox.count("notes"));
    for (line, body, status) in [
        ("POST /api/notes".to_owned(), json!({ "text": "x", "global": true }), 400),
        ("POST /api/notes".to_owned(), json!({ "text": "x", "project": "shop" }), 404),
        ("POST /api/notes".to_owned(), json!({ "text": "x", "project": sandbox.project }), 404),
        ("POST /api/notes".to_owned(), json!({ "text": "x", "supersedes": [ours] }), 404),
        ("POST /api/facts".to_owned(), json!({ "subject": "a", "predicate": "b", "object": "c", "global": true }), 400),
        (format!("PATCH /api/notes/{ours}"), json!({ "text": "x" }), 404),
        (format!("PATCH /api/notes/{}", refs[3]), json!({ "global": true }), 400),
        ("POST /api/forget".to_owned(), json!({ "ref": ours }), 403),
    ] {
        assert_eq!(server.with(&limited, &line, body.clone()).status, status, "{line} {body}");
    }
    assert_eq!(sandbox.count("notes"), before);
    let saved = server.with(&limited, "POST /api/notes", json!({ "text": "The global walrus note is private" })).json();
    assert!(string(&saved["project"]).ends_with("privateproject") && !saved["similar"].to_string().contains(&refs[5]));
    assert!(server.tool(&limited, "remember", json!({ "text": "x", "global": true })).contains("limited to projects"));
}

#[test]
fn a_session_pages_both_ways_from_any_event_and_follows_new_ones() {
    let sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript();
    (0..20).for_each(|turn| _ = transcript.turn(&format!("ask{turn}"), &format!("answer{turn}")));
    sandbox.run(&["ingest"]);
    let (server, hit) = (Server::start(&sandbox, &[]), sandbox.top("ask11"));
    let page = |query: String| server.get(&format!("/api/sessions/{hit}/events?limit=6&{query}")).json();
    let texts = |page: &Value| -> Vec<String> {
        page["events"].as_array().unwrap().iter().map(|event| string(&event["text"])).collect()
    };
    let (mut head, mut tail) = (page(String::new()), page(String::new()));
    let mut all = texts(&head);
    assert_eq!(all[2], "ask11");
    while head["has_earlier"] == true {
        head = page(format!("before={}", string(&head["first"])));
        all.splice(..0, texts(&head));
    }
    while tail["has_later"] == true {
        tail = page(format!("after={}", string(&tail["last"])));
        all.extend(texts(&tail));
    }
    assert_eq!(all, (0..20).flat_map(|turn| [format!("ask{turn}"), format!("answer{turn}")]).collect::<Vec<_>>());
    transcript.turn("one more", "done");
    sandbox.run(&["ingest"]);
    assert_eq!(texts(&page(format!("after={}", string(&tail["last"])))), ["one more", "done"]);
}

#[test]
fn the_overview_counts_days_in_the_local_zone() {
    let mut sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript();
    transcript.clock = "2026-03-14T02:00:00Z".parse().unwrap();
    transcript.turn("Late", "Indeed");
    sandbox.run(&["ingest"]);
    for (zone, day) in [("PST8", "2026-03-13"), ("JST-9", "2026-03-14")] {
        sandbox.variables = vec![("TZ".to_owned(), zone.to_owned())];
        let overview = Server::start(&sandbox, &[]).get("/api/overview?days=2").json();
        assert_eq!(overview["days"][1], json!({ "day": day, "events": { "claude-code": 2 } }));
        assert_eq!((&overview["projects"][0]["name"], &overview["agents"][0]["sessions"]), (&json!("shop"), &json!(1)));
    }
}

#[test]
fn bad_requests_are_told_what_is_wrong_and_counted() {
    let (server, _sandbox) = served();
    for (path, status, hint) in [
        ("/api/search?query=a&limit=many", 400, "whole number"),
        ("/api/search?q=a", 400, "query"),
        ("/api/search?query=a&since=whenever", 400, "whenever"),
        ("/api/sessions/e-00000000000000", 404, "forgotten"),
    ] {
        let reply = server.get(path);
        assert!(reply.status == status && reply.text.contains(hint), "{path}: {}", reply.text);
    }
    let bearer = format!("Bearer {}", server.token);
    let post = |headers: &[(&str, &str)], body: &str| {
        server.send("POST /api/notes", &[&[("authorization", &*bearer)], headers].concat(), body)
    };
    assert_eq!(post(&[("content-type", "text/plain")], "{}").status, 415);
    assert_eq!(post(&[("expect", "100-continue")], &" ".repeat(3 << 20)).status, 413);
    assert_eq!(post(&[("content-type", "application/json")], r#"{"text": "a \ud83d"}"#).json()["title"], "a \u{fffd}");
    let metrics = server.get("/metrics").text;
    assert!(metrics.contains("hansard_http_request_duration_seconds_count{route=\"/api/search\",status=\"400\"} 3\n"));
    assert!(metrics.contains("\nhansard_events 4\n"), "{metrics}");
}

#[test]
fn mcp_over_http_shakes_hands_and_remembers() {
    let (server, sandbox) = served();
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
    assert_eq!(server.mcp(&server.token, "initialize", hello)["result"]["serverInfo"]["name"], "hansard");
    server.tool(&server.token, "remember", json!({ "text": "Herons nest in spring" }));
    assert!(sandbox.finds("Herons"));
}

#[test]
fn without_a_terminal_plain_hansard_prints_help() {
    assert!(Sandbox::new().run(&[]).contains("Usage:"));
}

#[test]
fn a_rule_is_pinned_from_the_viewer_or_by_a_script_that_acts_for_the_user() {
    let (server, _sandbox) = served();
    let rule = json!({ "text": "Never push to wombat", "pinned": true });
    assert!(server.with(&server.token, "POST /api/notes", rule.clone()).text.contains("standing rules"));
    let page = server.send(&format!("GET /?token={}", server.token), &[], "");
    let cookie = page.header("set-cookie").split(';').next().unwrap();
    let bearer = format!("Bearer {}", server.token);
    for signs in [&[("cookie", cookie)][..], &[("authorization", &bearer), ("hansard-as-user", "1")]] {
        let headers = [signs, &[("content-type", "application/json")]].concat();
        let saved = server.send("POST /api/notes", &headers, &rule.to_string()).json();
        assert_eq!(saved["pinned"], true);
        let forgetting = server.with(&server.token, "POST /api/forget", json!({ "ref": saved["ref"] }));
        assert!(forgetting.text.contains("standing rules"));
    }
}
