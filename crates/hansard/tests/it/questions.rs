//! Digests, blame, fix, how, handoff and resume.

use serde_json::json;

use crate::support::{Sandbox, Transcript, string};

pub const ERROR: &str = "sqlite3.OperationalError: database is locked by another pytest worker";

/// A session that meets an error and gets past it.
pub fn debugging(sandbox: &Sandbox) -> Transcript {
    let mut transcript = sandbox.transcript();
    transcript.say("user", "Run the order tests in parallel".into()).shell(
        "pytest -n 4 tests/orders",
        1,
        &format!("collected 58 items\n{ERROR}"),
    );
    transcript.say("assistant", "Each worker needs its own file.".into()).edit("tests/conftest.py").shell(
        "pytest -n 4 tests/orders",
        0,
        "58 passed",
    );
    transcript.shell("git commit -am wip", 0, "[main 4f2a91c] Give each worker a database").shell(
        "npm run lint --fix-all",
        2,
        "error: unknown option --fix-all",
    );
    transcript.tool("TodoWrite", json!({ "todos": [{ "content": "Speed up tests", "status": "completed" }, { "content": "Update the docs", "status": "pending" }] }), "ok", false);
    transcript.say("assistant", "They take four seconds now.".into());
    sandbox.run(&["ingest"]);
    transcript
}

#[test]
fn a_digest_follows_its_session() {
    let sandbox = Sandbox::new();
    let mut transcript = debugging(&sandbox);
    let digest = sandbox.json(&["digest"]);
    assert_eq!(
        (&digest["asked"], &digest["outcome"]),
        (&json!("Run the order tests in parallel"), &json!("They take four seconds now."))
    );
    assert_eq!(
        (&digest["files_changed"], &digest["commits"]),
        (&json!(["tests/conftest.py"]), &json!(["4f2a91c Give each worker a database"]))
    );
    assert_eq!(digest["open"], json!(["Update the docs", "still failing: npm run lint --fix-all"]));
    assert_eq!(
        digest["commands"].as_array().unwrap().iter().map(|run| run["passed"] == true).collect::<Vec<_>>(),
        [false, true]
    );
    transcript.shell("npm run lint", 0, "clean").say("user", "Now the docs".into());
    sandbox.run(&["ingest"]);
    assert_eq!(
        sandbox.json(&["digest", &transcript.id[..8]])["open"],
        json!(["Update the docs", "unanswered: Now the docs"])
    );
}

#[test]
fn blame_names_the_sessions_and_what_was_said() {
    let sandbox = Sandbox::new();
    let mut reader = sandbox.transcript();
    reader.turn("look", "yes").shell("sed -n 1,20p tests/conftest.py", 0, "...").edit("other/conftest.py");
    let writer = debugging(&sandbox);
    for path in ["tests/conftest.py".to_owned(), sandbox.project.join("tests/conftest.py").display().to_string()] {
        let blame = sandbox.items(&["blame", &path]);
        assert_eq!(
            blame
                .iter()
                .map(|entry| (string(&entry["session"]["session"]), entry["changed"] == true))
                .collect::<Vec<_>>(),
            [(writer.id.clone(), true), (reader.id.clone(), false)]
        );
        assert_eq!(blame[0]["said"], "Each worker needs its own file.");
    }
}

#[test]
fn fix_says_what_was_done_before_the_error_went_away() {
    let sandbox = Sandbox::new();
    debugging(&sandbox);
    let fixes = sandbox.items(&["fix", ERROR]);
    assert!(
        fixes.len() == 1 && fixes[0]["done"] == json!(["edited tests/conftest.py"]) && fixes[0]["passed"].is_string()
    );
    assert!(sandbox.items(&["fix", "error: the database is on fire"]).is_empty());
}

#[test]
fn how_gives_only_commands_that_worked() {
    let sandbox = Sandbox::new();
    debugging(&sandbox);
    assert_eq!(sandbox.items(&["how", "pytest", "orders"])[0]["command"], "pytest -n 4 tests/orders");
    sandbox.transcript().shell("wrap lint 2>&1 | tail", 0, "error: unrecognized subcommand");
    sandbox.run(&["ingest"]);
    assert!(sandbox.items(&["how", "lint"]).is_empty());
}

#[test]
fn handoff_has_the_working_state_and_resume_is_quoted_for_the_shell() {
    let sandbox = Sandbox::new();
    debugging(&sandbox);
    sandbox.remember(&["--pin", "Never push to main"]);
    let handoff = sandbox.run(&["handoff"]);
    assert!(
        ["Update the docs", "Never push to main", "four seconds", "claude --resume"]
            .iter()
            .all(|part| handoff.contains(part)),
        "{handoff}"
    );
    let mut odd = sandbox.transcript_in("/work/a b; $(reboot)");
    odd.turn("hello", "yes");
    sandbox.run(&["ingest"]);
    assert_eq!(sandbox.run(&["resume", &odd.id]), format!("cd '/work/a b; $(reboot)' && claude --resume {}\n", odd.id));
}
