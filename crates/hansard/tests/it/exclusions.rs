//! What `capture.exclude` names stays out of the record, by whatever route it comes.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Sandbox, string};

const EXCLUDED: &str =
    "[capture]\nexclude = ['~/clients', '.env', '**/secrets/*.json', '*.pem', 'github.com/acme/payroll']";

fn excluding() -> (Sandbox, fs::File) {
    let sandbox = Sandbox::new();
    sandbox.configure(EXCLUDED);
    let no_worker = sandbox.without_worker();
    (sandbox, no_worker)
}

fn with_remote(sandbox: &Sandbox, name: &str, url: &str) -> std::path::PathBuf {
    sandbox.write(&format!("{name}/.git/config"), format!("[remote \"origin\"]\n\turl = {url}\n"));
    sandbox.home.join(name)
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// Makes each call with an output of its own, and returns those whose output was stored.
fn stored_of(sandbox: &Sandbox, calls: &[(&str, Value)]) -> Vec<String> {
    let mut transcript = sandbox.transcript();
    for (number, (tool, input)) in calls.iter().enumerate() {
        transcript.tool(tool, input.clone(), &format!("output{number}x"), false);
    }
    sandbox.run(&["ingest"]);
    let export = sandbox.run(&["export", "-"]);
    let stored = calls.iter().enumerate().filter(|(number, _)| export.contains(&format!("output{number}x")));
    stored.map(|(_, (_, input))| input.to_string()).collect()
}

fn shell(lines: &[&str]) -> Vec<(&'static str, Value)> {
    lines.iter().map(|line| ("Bash", json!({ "command": line }))).collect()
}

#[test]
fn an_excluded_file_stays_out_however_a_call_names_it() {
    let (sandbox, _idle) = excluding();
    with_remote(&sandbox, "pay", "git@github.com:acme/payroll.git");
    sandbox.write("shop/keys/server.pem", "");
    sandbox.write("clients/acme/contract.txt", "");
    #[cfg(unix)]
    std::os::unix::fs::symlink(sandbox.home.join("clients/acme"), sandbox.project.join("customer")).unwrap();
    let mut calls = shell(&[
        "cat .env|sort",
        "sort <.env",
        "echo $(cat .env)",
        "cat .env*",
        "cat ~/clients/a/contract.txt",
        "cat $HOME/clients/a/c.txt",
        "cat ../clients/a/c.txt",
        "cd ~/clients && ls",
        "docker run --env-file=.env img env",
        "cd secrets && cat prod.json",
        "cat secrets/*",
        "cat keys/*",
        "grep -rh key ~",
        "grep -rh KEY .",
        "find . -type f -exec cat {} +",
        "ls -A | xargs cat",
        "grep -rl KEY . | xargs cat",
        "git ls-files -o | xargs -n 1 cat",
        "bash -i",
        "cd .. && python3",
        "cat > show.py <<EOF\nprint(open('.env').read())\nEOF\npython3 show.py",
        "bash -lc 'source .env && env'",
        "python3 -c \"print(open('.env').read())\"",
        "git -C ../pay log -p",
        "git clone https://github.com/acme/payroll.git",
        "gh pr diff 3 --repo acme/payroll",
        #[cfg(unix)]
        "cat customer/contract.txt",
    ]);
    let env = sandbox.project.join(".env");
    calls.extend([
        ("Grep", json!({ "pattern": ".", "path": env })),
        ("Grep", json!({ "pattern": ".", "path": "secrets" })),
        ("Grep", json!({ "pattern": ".", "glob": "*.{pem,crt}" })),
        ("Write", json!({ "file_path": env, "content": "A=1" })),
        ("Read", json!({ "file_path": sandbox.home.join("pay/salaries.csv") })),
        ("WebFetch", json!({ "url": "https://raw.githubusercontent.com/acme/payroll/main/a.csv" })),
        ("mcp__files__read_multiple_files", json!({ "paths": ["README.md", "~/clients/a.txt"] })),
        ("mcp__files__read", json!({ "uri": format!("file://{}", env.display()) })),
        ("mcp__desktop__start_process", json!({ "command": "set -e\nhead .env" })),
        ("mcp__docker__run", json!({ "args": ["--rm", "--env-file=.env"] })),
        ("exec_command", json!({ "cmd": "cat prod.json", "workdir": sandbox.project.join("secrets") })),
        ("exec", json!("await tools.exec_command({cmd: \"ls\"}); await tools.exec_command({cmd: \"cat .env\"})")),
    ]);
    assert_eq!(stored_of(&sandbox, &calls), [""; 0]);
}

#[test]
fn ordinary_work_beside_excluded_files_is_kept() {
    let (sandbox, _idle) = excluding();
    sandbox.write("shop/.env", "");
    sandbox.write("shop/src/main.rs", "");
    let mut calls = shell(&[
        "cat .env.example README.md",
        "ls -la *",
        "cat src/*.json",
        "cat ~/clients-guide/a.txt",
        "git commit -m 'Stop reading .env at start'",
        "sed 's/.*//' notes.txt",
        "rg secrets src",
        "ls src | xargs cat",
        "ls; cat README.md",
        "python3 --version",
        "echo make | bash",
        "grep -rh import src",
        "python3 -c \"import re; re.search('a {.*?}', '.*')\"",
        "make; echo \"code=$?\" \"$HOST:$PORT\" $A/$B",
        "node -e 'console.log(process.env.HOME)'",
        "(cd docs && make); cat prod.json",
        "git clone https://github.com/acme/shop.git",
    ]);
    calls.extend([
        ("Grep", json!({ "pattern": ".*", "path": "src" })),
        ("Glob", json!({ "pattern": "**/*.ts" })),
        ("Write", json!({ "file_path": "compose.yaml", "content": "web:\nenv_file: .env\n" })),
    ]);
    let all: Vec<String> = calls.iter().map(|(_, input)| input.to_string()).collect();
    assert_eq!(stored_of(&sandbox, &calls), all);
}

#[test]
fn what_shows_or_retells_an_excluded_file_stays_out() {
    let (sandbox, _idle) = excluding();
    let mut transcript = sandbox.transcript();
    transcript.turn("keptword", "yes");
    transcript.shell("grep -rn KEY .", 0, "./a.py:1:KEY\n./.env:1:KEY=searchedword");
    transcript.shell("git diff", 0, "diff --git a/secrets/a.json b/secrets/a.json\n+diffedword");
    transcript.shell("diff -ru old new", 0, "--- old/.env\t2026-03-14\n+++ new/.env\t2026-03-15\n+diffedword");
    transcript.shell("grep --color=always -r KEY", 0, "\x1b[35m\x1b[K.env\x1b[m\x1b[K\x1b[36m:\x1b[msearchedword");
    transcript.turn(&format!("see @{}", "a/".repeat(20_000)), "yes");
    transcript.shell("tail -f .env", 0, "Command running in background with ID: b4f2a9c. Output follows.");
    transcript.turn("what is in @.env? attachedword", "keptanswer");
    sandbox.run(&["ingest"]);
    transcript.tool("TaskOutput", json!({ "task_id": "b4f2a9c" }), "polledword", false);
    let mut summary: Value = serde_json::from_str(&transcript.record("user", "retoldword".into())).unwrap();
    summary["isCompactSummary"] = true.into();
    transcript
        .append(lines(&[summary, json!({ "type": "ai-title", "sessionId": transcript.id, "aiTitle": "titleword" })]));
    assert!(sandbox.run(&["ingest"]).contains("Left out 3 events"));
    assert!(sandbox.holds("keptword") && sandbox.holds("keptanswer") && sandbox.holds("git diff"));
    for word in ["searchedword", "diffedword", "attachedword", "polledword", "retoldword", "titleword"] {
        assert!(!sandbox.holds(word), "{word}");
    }
}

#[test]
fn a_session_is_left_out_while_it_is_in_an_excluded_folder() {
    let (sandbox, _idle) = excluding();
    let mut transcript = sandbox.transcript();
    transcript.turn("beforeword", "yes");
    transcript.cwd = sandbox.home.join("clients/folderword");
    transcript.turn("movedword", "yes").shell("cat contract.txt", 0, "contractword");
    sandbox.run(&["ingest"]);
    assert!(!sandbox.holds("folderword"));
    transcript.cwd = sandbox.project.clone();
    transcript.turn("afterword", "yes");
    sandbox.run(&["ingest"]);
    assert!(sandbox.holds("beforeword") && sandbox.holds("afterword"));
    assert!(!sandbox.holds("movedword") && !sandbox.holds("contractword"));
}

#[test]
fn a_shell_that_lives_on_is_followed_from_call_to_call() {
    let (sandbox, _idle) = excluding();
    let mut events = vec![("session.start", json!({ "sessionId": "c1", "context": { "cwd": sandbox.project } }))];
    for (id, command, output) in [
        ("a", "cd ~/clients", ""),
        ("b", "cat a.txt", "insideword"),
        ("c", "cd ~/shop", ""),
        ("d", "cat a.txt", "outsideword"),
    ] {
        events.push((
            "tool.execution_start",
            json!({ "toolCallId": id, "toolName": "bash", "arguments": { "command": command } }),
        ));
        events.push(("tool.execution_complete", json!({ "toolCallId": id, "result": { "content": output } })));
    }
    let record = |(number, (kind, data))| json!({ "type": kind, "id": format!("e{number}"), "timestamp": "2026-09-14T10:00:00Z", "data": data });
    sandbox.write(
        ".copilot/session-state/c1/events.jsonl",
        lines(&events.into_iter().enumerate().map(record).collect::<Vec<_>>()),
    );
    sandbox.run(&["ingest"]);
    assert!(sandbox.holds("outsideword") && !sandbox.holds("insideword"));
}

#[test]
fn an_excluded_repository_stays_out_however_its_address_is_spelt() {
    let (sandbox, _idle) = excluding();
    sandbox.write(".gitconfig", "[include]\n\tpath = ~/.more\n");
    sandbox.write(".more", "[url \"git@github.com:acme/\"]\n\tinsteadOf = work:\n");
    sandbox.write(".ssh/config", "Host code.work\n  HostName github.com\nHost lab\n  HostName gitlab.com\n");
    let excluded = ["work:payroll", "git@code.work:acme/payroll.git", "ssh://git@ssh.github.com:443/acme/payroll.git"];
    for (number, url) in excluded.into_iter().enumerate() {
        sandbox.transcript_in(with_remote(&sandbox, &format!("r{number}"), url).join("src")).turn("payword", url);
    }
    sandbox.write(
        "fork/.git/config",
        "[remote \"origin\"]\nurl = a@b.c:me/x\n[Remote \"up\"]\nURL = \"work:payroll\" # c\n",
    );
    sandbox.transcript_in(sandbox.home.join("fork")).turn("payword", "a second remote");
    sandbox.transcript_in(sandbox.home.join("workspaces/payroll/deleted")).turn("payword", "a checkout that is gone");
    sandbox.transcript_in(with_remote(&sandbox, "other", "git@lab:acme/payroll.git")).turn("otherword", "yes");
    sandbox.run(&["ingest"]);
    assert!(sandbox.holds("otherword") && !sandbox.holds("payword"));
}

#[test]
fn a_folder_that_is_recorded_as_a_slug_or_a_hash_is_recognised() {
    let (sandbox, _idle) = excluding();
    let slug =
        |folder: &str| sandbox.home.join(folder).to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    for (folder, exists, word) in [
        ("clients/a_b", true, "hiddenword"),
        ("clients/gone", false, "hiddenword"),
        ("clients-guide", true, "openword"),
    ] {
        if exists {
            fs::create_dir_all(sandbox.home.join(folder)).unwrap();
        }
        let name = folder.replace('/', "");
        let text = format!("<user_query>cursor {word}</user_query>");
        let chat = json!({ "role": "user", "message": { "content": [{ "type": "text", "text": text }] } });
        sandbox.write(
            &format!(".cursor/projects/{}/agent-transcripts/{name}/{name}.jsonl", &slug(folder)[1..]),
            lines(&[chat]),
        );
        sandbox.write(&format!(".claude/projects/{}/memory/MEMORY.md", slug(folder)), format!("memory {word}"));
        let hash =
            hex::encode(<sha2::Sha256 as sha2::Digest>::digest(sandbox.home.join(folder).to_string_lossy().as_bytes()));
        let message = json!({ "id": "m", "timestamp": "2026-09-14T10:00:00Z", "type": "user", "content": format!("gemini {word}") });
        let chat = json!({ "sessionId": name, "projectHash": hash, "messages": [message] });
        sandbox.write(&format!(".gemini/tmp/{hash}/chats/session-1.json"), chat.to_string());
    }
    sandbox.run(&["ingest"]);
    assert!(["cursor", "memory", "gemini"].iter().all(|source| sandbox.holds(&format!("{source} openword"))));
    assert!(!sandbox.holds("hiddenword"));
}

#[test]
fn sessions_that_share_a_file_are_judged_by_the_folder_of_their_first_line() {
    let (sandbox, _idle) = excluding();
    let line = |session: &str, text: &str, cwd: Option<&str>| {
        let cwd = cwd.map(|cwd| sandbox.home.join(cwd));
        json!({ "session": session, "time": "2026-03-14T09:30:00Z", "kind": "prompt", "text": text, "cwd": cwd })
    };
    let log = [
        line("a", "hiddenword 1", Some("clients")),
        line("b", "openword", Some("shop")),
        line("a", "hiddenword 2", None),
    ];
    sandbox.run(&["ingest", sandbox.write("log.jsonl", lines(&log)).to_str().unwrap()]);
    assert!(sandbox.holds("openword") && !sandbox.holds("hiddenword"));
}

#[test]
fn an_import_and_an_agents_note_pass_the_same_gate() {
    let ((sandbox, _idle), elsewhere) = (excluding(), Sandbox::new());
    let payroll = with_remote(&elsewhere, "pay", "git@github.com:acme/payroll.git");
    elsewhere.transcript_in(&payroll).turn("payword", "yes");
    elsewhere.command(&["remember", "payword"]).current_dir(&payroll).output().unwrap();
    elsewhere.transcript().turn("openword", "yes").shell("cat .env", 0, "envword");
    elsewhere.run(&["ingest"]);
    let export = sandbox.write("all.jsonl", elsewhere.run(&["export", "-"]));
    assert_eq!(sandbox.json(&["import", export.to_str().unwrap()])["left_out"], 5);
    assert!(sandbox.holds("openword") && !sandbox.holds("payword") && !sandbox.holds("envword"));

    let mut remember = sandbox.command(&["remember", "payword"]);
    let refused = remember.env("CLAUDECODE", "1").current_dir(with_remote(&sandbox, "pay", "gh:acme/payroll")).output();
    assert!(String::from_utf8_lossy(&refused.unwrap().stderr).contains("capture.exclude") && !sandbox.holds("payword"));
}

#[test]
fn a_private_span_holds_across_headings_and_to_the_end_of_a_prompt() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let text = "# Plans\nopenword\n# Health\ndiagnosisword\n# Rest\nlastword\n";
    let document = sandbox.write("notes/plans.md", text);
    sandbox.run(&["ingest", document.to_str().unwrap()]);
    fs::write(&document, text.replace("openword", "openword <private>").replace("# Rest", "# Rest\n</private>"))
        .unwrap();
    sandbox.transcript().turn("Plan my week. <private>promptword", "yes").shell(
        "log show",
        0,
        "user <private> logword",
    );
    sandbox.run(&["ingest"]);
    assert!(["openword", "lastword", "Plan my week", "logword"].iter().all(|word| sandbox.holds(word)));
    assert!(!sandbox.holds("diagnosisword") && !sandbox.holds("promptword"));

    let saved = sandbox.json(&["remember", "Ask about it <private>noteword"]);
    assert!(saved["redacted"] == true && !sandbox.holds("noteword"));
    assert!(
        sandbox.run(&["notes", "edit", &string(&saved["ref"]), "API_TOKEN=q8xK2mVp9Lw4Rt7"]).contains("was cut out")
    );
    assert!(!sandbox.run(&["remember", "Nothing to hide"]).contains("was cut out"));
}
