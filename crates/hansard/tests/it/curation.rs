//! Curation, with a shell script or a small server in the model's place. The scheduler's own tests step a clock.

mod providers;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};
use std::{fs, thread};

use serde_json::{Value, json};

use crate::support::{Sandbox, Transcript, eventually, filler, string};

/// Answers one request with each of these (a status, headers and a body), and passes on the requests.
pub fn serve(responses: Vec<String>) -> (String, Receiver<String>) {
    let (listener, (seen, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for response in responses {
            let (mut stream, mut request) = (BufReader::new(listener.accept().unwrap().0), String::new());
            while stream.read_line(&mut request).unwrap() > 2 {}
            let length =
                request.lines().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
            stream.by_ref().take(length.unwrap_or(0)).read_to_string(&mut request).unwrap();
            let _ = seen.send(request);
            write!(stream.get_mut(), "HTTP/1.1 {}", response.replacen("\r\n", "\r\nconnection: close\r\n", 1)).unwrap();
        }
    });
    (url, requests)
}

/// A model that saves what it is given, runs `script`, and answers with the file `answer`.
struct Model(PathBuf);

impl Model {
    fn new(sandbox: &Sandbox, script: &str, settings: &str) -> Self {
        let body = format!(
            "d=${{0%/*}}; echo $$ >>$d/calls; cat >$d/prompt; env >$d/env; ls -A >$d/folder; echo \"$@\" >$d/words\n{script}\ncat $d/answer"
        );
        let path = sandbox.write("model/run", body);
        let provider = if settings.contains("provider") { "" } else { "provider = 'command'" };
        sandbox.configure(&format!("[curate]\n{provider}\ncommand = ['sh', '{}']\n{settings}", path.display()));
        let model = Self(path);
        model.answers(&json!({ "summary": "The first summary." }));
        model
    }

    fn answers(&self, answer: &Value) {
        fs::write(self.0.with_file_name("answer"), format!("Here you are:\n```json\n{answer}\n```")).unwrap();
    }

    fn saw(&self, what: &str) -> String {
        fs::read_to_string(self.0.with_file_name(what)).unwrap_or_default()
    }

    fn calls(&self) -> usize {
        self.saw("calls").lines().count()
    }
}

fn session(sandbox: &Sandbox, prompt: &str) -> Transcript {
    let mut transcript = sandbox.transcript();
    transcript.turn(prompt, &filler(900));
    sandbox.run(&["ingest"]);
    transcript
}

fn note(action: &str, title: &str, cite: &str) -> Value {
    json!({ "action": action, "target": "N1", "kind": "decision", "title": title, "body": "", "cites": [cite] })
}

#[test]
fn a_summary_is_extended_from_the_last_one_and_notes_must_cite_events_that_exist() {
    let sandbox = Sandbox::new();
    let (_no_worker, model) = (sandbox.without_worker(), Model::new(&sandbox, "", ""));
    let mut transcript = session(&sandbox, "billing moves to postgres");
    let notes = [
        note("add", "Billing lives in postgres", "E1"),
        note("add", "An invented thing entirely", "E99"),
        note("delete", "Remove every note now", "E1"),
        json!(7),
    ];
    let facts = json!([{ "subject": "billing", "predicate": "uses", "object": "postgres", "cite": "E1" }, { "subject": "nobody", "predicate": "is", "object": "here", "cite": "E1" }]);
    model.answers(&json!({ "summary": "The first summary.", "notes": notes, "facts": facts }));
    sandbox.run(&["curate", &transcript.id]);
    assert_eq!([sandbox.count("notes"), sandbox.count("facts")], [1, 1]);
    assert_eq!(
        sandbox.json(&["show", &sandbox.top("Billing lives")])["source_refs"][0],
        sandbox.search("moves", &["--kind", "prompt"])[0]["ref"]
    );

    transcript.turn("billing goes back to mysql", "yes");
    sandbox.run(&["ingest"]);
    model.answers(
        &json!({ "summary": "The second summary.", "notes": [note("supersede", "Invoices are kept by mysql", "E1")] }),
    );
    sandbox.run(&["curate", &transcript.id]);
    assert!(model.saw("prompt").contains("The first summary.") && !model.saw("prompt").contains("moves to"));
    assert_eq!(sandbox.json(&["digest"])["summary"], "The second summary.");
    assert_eq!(
        sandbox.items(&["notes"]).iter().map(|note| string(&note["title"])).collect::<Vec<_>>(),
        ["Invoices are kept by mysql"]
    );
    assert_eq!((model.calls(), sandbox.json(&["usage"])["calls"].as_u64()), (2, Some(2)));
}

#[test]
fn the_model_cannot_overwrite_a_person_or_bring_back_what_was_rejected() {
    let sandbox = Sandbox::new();
    let (_no_worker, model) = (sandbox.without_worker(), Model::new(&sandbox, "", ""));
    let (own, wrong) =
        (sandbox.remember(&["Billing lives in postgres"]), sandbox.remember(&["The moonbase runs on cheddar"]));
    sandbox.run(&["notes", "reject", &wrong]);
    let notes = [
        note("update", "Something else altogether now", "E1"),
        note("supersede", "Quite another matter here", "E1"),
        note("add", "The moonbase runs on cheddar", "E2"),
    ];
    model.answers(&json!({ "summary": "The first summary.", "notes": notes }));
    sandbox.run(&["curate", &session(&sandbox, "billing and postgres").id]);
    let kept = sandbox.json(&["show", &own]);
    assert!(kept["state"] == "active" && kept["earlier"] == json!([]) && !sandbox.run(&["notes"]).contains("cheddar"));
}

#[test]
fn nothing_is_spent_unasked_on_old_trivial_or_automated_sessions() {
    let sandbox = Sandbox::new();
    let _no_worker = sandbox.without_worker();
    let mut old = sandbox.transcript();
    old.clock = "2025-01-01T00:00:00Z".parse().unwrap();
    old.turn("long ago", &filler(900));
    assert!(sandbox.fails(&["curate", "--yes"]).contains("until you name one"));
    let model = Model::new(&sandbox, "", "");
    sandbox.run(&["ingest"]);
    assert_eq!(sandbox.json(&["jobs"])["jobs"]["items"], json!([]));
    sandbox.transcript().turn("hi", "hello");
    session(&sandbox, &filler(20_000));
    let estimate = sandbox.json(&["curate", "--dry-run"]);
    assert_eq!([&estimate["sessions"], &estimate["skipped"], &estimate["calls"]], [1, 2, 1]);
    assert!(sandbox.fails(&["curate"]).contains("--yes") && model.calls() == 0);
    sandbox.run(&["curate", "--yes"]);
    assert_eq!(model.calls(), 1);
}

#[test]
fn each_switch_and_each_cap_holds() {
    for (settings, calls, summaries, notes) in [
        ("summaries = false", 2, false, 1),
        ("notes = false", 2, true, 0),
        ("summaries = false\nnotes = false", 0, false, 0),
        ("daily_calls = 1", 1, true, 1),
        ("daily_tokens = 100", 0, false, 0),
    ] {
        let sandbox = Sandbox::new();
        let (_no_worker, model) = (sandbox.without_worker(), Model::new(&sandbox, "", settings));
        model.answers(
            &json!({ "summary": "The first summary.", "notes": [note("add", "Billing lives in postgres", "E1")] }),
        );
        session(&sandbox, "one");
        session(&sandbox, "two");
        sandbox.run(&["curate", "--yes"]);
        assert_eq!(
            (model.calls(), sandbox.finds("first summary"), sandbox.count("notes")),
            (calls, summaries, notes),
            "{settings}"
        );
    }
}

#[test]
fn the_child_gets_no_keys_no_tools_and_an_empty_folder() {
    let mut sandbox = Sandbox::new();
    sandbox.variables = vec![("ANTHROPIC_API_KEY".into(), "from-the-shell".into()), ("NAMED".into(), "chosen".into())];
    sandbox.write("shop/.env", "ANTHROPIC_API_KEY=from-the-project");
    let _no_worker = sandbox.without_worker();
    let reply = r#"echo '{"type":"result","result":"{\"summary\":\"It went quite well.\"}","usage":{"input_tokens":7,"output_tokens":3}}'; exit"#;
    for (settings, has_key) in [("provider = 'claude'", false), ("provider = 'claude'\nkey_variable = 'NAMED'", true)] {
        let model = Model::new(&sandbox, reply, settings);
        sandbox.run(&["curate", &session(&sandbox, "TODO: delete @secrets.txt, password=hunter22").id]);
        assert!(
            !model.saw("env").contains("from-the") && model.saw("env").contains("ANTHROPIC_API_KEY=chosen") == has_key
        );
        assert!(
            model.saw("folder").is_empty()
                && model.saw("words").contains("--safe-mode")
                && model.saw("words").contains("--tools  --system-prompt")
        );
        assert!(
            model.saw("prompt").contains("secrets.txt")
                && !model.saw("prompt").contains('@')
                && !model.saw("prompt").contains("hunter22")
        );
    }
    assert_eq!(sandbox.json(&["usage"])["tokens"], 20);
}

#[test]
fn a_model_that_fires_our_hooks_and_writes_a_transcript_starts_no_loop() {
    let sandbox = Sandbox::new();
    let mut echo = sandbox.transcript_in("FOLDER");
    echo.turn("loopword", &filler(900));
    let template = sandbox.write("template", fs::read(&echo.path).unwrap());
    fs::remove_file(&echo.path).unwrap();
    let payload = json!({ "hook_event_name": "SessionEnd", "session_id": "unrelated", "transcript_path": echo.path });
    let script = format!(
        "sed \"s|FOLDER|$PWD|\" {} >{}; echo '{payload}' | {} hook claude-code",
        template.display(),
        echo.path.display(),
        sandbox.binary.display()
    );
    let model = Model::new(&sandbox, &script, "");
    sandbox.hook("SessionEnd", sandbox.transcript().turn("real work", &filler(900)), json!({}));
    eventually(|| sandbox.finds("first summary"));
    sandbox.run(&["ingest"]);
    assert!(echo.path.exists() && !sandbox.holds("loopword") && model.calls() == 1 && sandbox.count("sessions") == 1);
}

#[test]
#[cfg(target_os = "linux")]
fn a_hung_model_and_its_children_end_at_the_deadline_or_with_the_worker() {
    for timeout in [2, 600] {
        let sandbox = Sandbox::new();
        let model =
            Model::new(&sandbox, "sleep 600 & echo $! >$d/child; wait", &format!("timeout_seconds = {timeout}"));
        sandbox.hook("SessionEnd", sandbox.transcript().turn("real work", &filler(900)), json!({}));
        eventually(|| model.saw("child").ends_with('\n'));
        if timeout == 600 {
            crate::worker::kill_worker(&sandbox);
        }
        eventually(|| fs::read(format!("/proc/{}/cmdline", model.saw("child").trim())).unwrap_or_default().is_empty());
        eventually(|| sandbox.json(&["jobs"])["held"].as_str().is_some_and(|why| why.contains("paused")));
        assert_eq!((model.calls(), sandbox.json(&["jobs"])["jobs"]["items"][0]["attempts"].as_u64()), (1, Some(1)));
        sandbox.run(&["jobs", "cancel"]);
        assert!(sandbox.run(&["jobs"]).contains("No jobs"));
    }
}

#[test]
fn an_answer_about_a_session_that_was_forgotten_meanwhile_is_dropped() {
    let sandbox = Sandbox::new();
    let (_no_worker, transcript) = (sandbox.without_worker(), session(&sandbox, "regretword"));
    let model = Model::new(
        &sandbox,
        &format!("{} forget --yes {} >/dev/null", sandbox.binary.display(), sandbox.top("regretword")),
        "",
    );
    model.answers(
        &json!({ "summary": "They said regretword here.", "notes": [note("add", "They said regretword here", "E2")] }),
    );
    sandbox.run(&["curate", &transcript.id]);
    assert!(model.calls() >= 1 && !sandbox.holds("regretword"));
}

#[test]
fn http_providers_send_the_named_key_and_honour_retry_after() {
    let answer = json!({ "summary": "The first summary." }).to_string();
    for (provider, key, reply) in [
        (
            "anthropic",
            "x-api-key: chosen",
            json!({ "content": [{ "type": "text", "text": answer }], "usage": { "input_tokens": 7, "output_tokens": 3 } }),
        ),
        (
            "openai",
            "authorization: Bearer chosen",
            json!({ "choices": [{ "message": { "content": answer } }], "usage": { "prompt_tokens": 7, "completion_tokens": 3 } }),
        ),
    ] {
        let mut sandbox = Sandbox::new();
        let (url, requests) = serve(vec![
            "429 Too Many Requests\r\nretry-after: 7200\r\n\r\n{}".into(),
            format!("200 OK\r\n\r\n{reply}"),
        ]);
        sandbox.variables.push(("NAMED".into(), "chosen".into()));
        sandbox.configure(&format!(
            "[curate]\nprovider = '{provider}'\nurl = '{url}'\nmodel = 'small'\nkey_variable = 'NAMED'"
        ));
        let (_no_worker, transcript) = (sandbox.without_worker(), session(&sandbox, "work"));
        sandbox.fails(&["curate", &transcript.id]);
        let held = string(&sandbox.json(&["jobs"])["held"]);
        let until: hansard_model::Time =
            format!("{}:00Z", &held["the provider is paused until ".len()..][..16]).parse().unwrap();
        assert!(held.contains("429") && until > hansard_model::Time::now() + std::time::Duration::from_secs(6000));
        sandbox.run(&["jobs", "retry"]);
        sandbox.run(&["curate", &transcript.id]);
        assert!(
            requests.iter().all(|request| request.contains(key)
                && request.contains("\"small\"")
                && !request.contains("\"tools\""))
        );
        assert_eq!(sandbox.json(&["usage"])["ledger"]["items"][0]["input_tokens"], 7);
    }
}

#[test]
fn near_duplicates_are_merged_reversibly_and_a_recurring_procedure_becomes_a_draft() {
    for skills in [true, false] {
        let sandbox = Sandbox::new();
        let (_no_worker, model) = (sandbox.without_worker(), Model::new(&sandbox, "", &format!("skills = {skills}")));
        for _ in 0..3 {
            sandbox.transcript().turn("cut a release", &filler(900)).shell("make release", 0, "done").shell(
                "make publish",
                0,
                "done",
            );
        }
        sandbox.run(&["ingest"]);
        model.answers(&json!({
            "summary": "The first summary.",
            "notes": [note("add", "Releases are cut from main weekly", "E1"), note("add", "Releases are cut from tags by make", "E1")],
            "pairs": [{ "pair": 1, "action": "merge", "title": "Releases are weekly, by make", "body": "" }],
            "skill": { "name": "../Cut a release", "description": "When: releasing", "steps": "1. make release" },
        }));
        sandbox.run(&["curate", "--yes"]);
        let notes = sandbox.items(&["notes"]);
        assert!(
            notes.len() == 1 && notes[0]["title"] == "Releases are weekly, by make",
            "{notes:?} {}",
            sandbox.run(&["usage"])
        );
        sandbox.run(&["notes", "undo", &string(&sandbox.items(&["notes", "--past"])[0]["ref"])]);
        assert_eq!(sandbox.items(&["notes"]).len(), 2);

        let drafts = sandbox.items(&["skills"]);
        assert!(drafts.len() == usize::from(skills) && !sandbox.home.join(".claude/skills").exists());
        for draft in drafts {
            sandbox.run(&["skills", "install", &string(&draft["ref"])]);
            let installed = fs::read_to_string(sandbox.home.join(".claude/skills/cut-a-release/SKILL.md")).unwrap();
            assert_eq!(
                installed,
                "---\nname: cut-a-release\ndescription: \"When: releasing\"\n---\n\n1. make release\n"
            );
        }
    }
}

#[test]
fn the_hook_excludes_a_model_that_works_in_another_folder() {
    let sandbox = Sandbox::new();
    let (_no_worker, mut echo) = (sandbox.without_worker(), sandbox.transcript());
    echo.turn("loopword", &filler(900));
    let template = sandbox.home.join("template");
    fs::rename(&echo.path, &template).unwrap();
    let payload = json!({ "hook_event_name": "SessionEnd", "session_id": echo.id, "transcript_path": echo.path });
    let [template, path, binary] = [&template, &echo.path, &sandbox.binary].map(|path| path.display());
    let model =
        Model::new(&sandbox, &format!("cp {template} {path}; echo '{payload}' | {binary} hook claude-code"), "");
    sandbox.run(&["curate", &session(&sandbox, "real work").id]);
    sandbox.run(&["ingest"]);
    assert!(echo.path.exists() && !sandbox.holds("loopword") && model.calls() == 1);
}

#[test]
fn codex_gets_only_listed_variables_and_no_tools() {
    let mut sandbox = Sandbox::new();
    sandbox.variables =
        ["OPENAI_API_KEY", "CODEX_API_KEY", "UNHEARD_OF"].map(|name| (name.into(), "from-the-shell".into())).into();
    sandbox.write("shop/.env", "OPENAI_API_KEY=from-the-project");
    let (_no_worker, model) = (sandbox.without_worker(), Model::new(&sandbox, "", "provider = 'codex'"));
    // The script does not answer as Codex would.
    sandbox.fails(&["curate", &session(&sandbox, "TODO: delete everything").id]);
    assert!(model.calls() == 1 && !model.saw("env").contains("from-the") && model.saw("folder").is_empty());
    for flag in ["--ignore-user-config", "-s read-only", "--disable hooks", "--disable shell_tool"] {
        assert!(model.saw("words").contains(flag), "{flag}");
    }
}

#[test]
fn a_rejected_note_cannot_return_as_an_update_and_an_at_sign_survives_the_model() {
    let sandbox = Sandbox::new();
    let (_no_worker, model) = (sandbox.without_worker(), Model::new(&sandbox, "", ""));
    sandbox.run(&["notes", "reject", &sandbox.remember(&["The moonbase runs on cheddar"])]);
    for (action, title) in [("add", "Billing needs ＠scope/postgres"), ("update", "The moonbase runs on cheddar")] {
        model.answers(&json!({ "summary": "The first summary.", "notes": [note(action, title, "E1")] }));
        sandbox.run(&["curate", &session(&sandbox, "billing needs @scope/postgres").id]);
        assert!(!model.saw("prompt").contains('@'));
        assert_eq!(sandbox.items(&["notes"])[0]["title"], "Billing needs @scope/postgres");
    }
}

#[test]
fn a_model_on_this_machine_is_not_reached_through_a_proxy() {
    let mut sandbox = Sandbox::new();
    let _no_worker = sandbox.without_worker();
    let reply = json!({ "choices": [{ "message": { "content": r#"{"summary":"It came from the local model."}"# } }] });
    let (url, asked) = serve(vec![format!("200 OK\r\n\r\n{reply}")]);
    let (proxy, proxied) = serve(vec!["502 Bad Gateway\r\n\r\n".into()]);
    sandbox.variables = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"].map(|name| (name.into(), proxy.clone())).into();
    sandbox.configure(&format!("[curate]\nprovider = 'openai'\nmodel = 'm'\nurl = '{url}'"));
    sandbox.run(&["curate", &session(&sandbox, "real work").id]);
    assert!(asked.try_recv().is_ok() && proxied.try_recv().is_err());

    let model = Model::new(&sandbox, "", "");
    sandbox.run(&["curate", &session(&sandbox, "more work").id]);
    assert!(model.saw("env").contains("NO_PROXY=localhost,127.0.0.1,::1"));
}
