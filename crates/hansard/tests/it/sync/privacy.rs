//! What stays at home when a project is shared, and what of a teammate's is let in.

use serde_json::json;

use super::team::{Team, repository};
use crate::support::filler;

#[test]
fn work_in_an_unshared_repository_is_not_sent_nor_shown_to_the_curator() {
    let (team, one) = Team::new();
    let one = one.sharing();
    let prompt = one.home.join("prompt");
    let script = format!("cat > {}; echo '{{\"summary\":\"a summary of it\"}}'", prompt.display());
    one.configure(&format!("[curate]\nprovider = 'command'\ncommand = {}", json!(["sh", "-c", script])));
    let (diary, library) = (repository(&one, "diary"), repository(&one, "library"));
    one.command(&["sync", "share", "--yes"]).current_dir(&library).output().unwrap();
    let mut transcript = one.transcript();
    transcript.turn("shopword", &filler(900)).shell("cat /etc/hosts /tmp/build.log", 0, "systemword");
    transcript.shell("cd ../diary && cat today.md", 0, "walrus 1");
    transcript.tool("Read", json!({ "file_path": diary.join("plans.md") }), "walrus 2", false);
    transcript.cwd = diary;
    transcript.turn("walrus 3", "walrus 4").shell("ls", 0, "walrus 5");
    for (folder, word) in [(library, "libraryword"), (one.project.join("web"), "subfolderword")] {
        transcript.cwd = folder;
        transcript.turn(word, "Yes.");
    }
    one.run(&["ingest"]);
    one.sync();
    let mut summary: serde_json::Value = serde_json::from_str(&transcript.record("user", "walrus 6".into())).unwrap();
    summary["isCompactSummary"] = true.into();
    transcript.append(format!("{summary}\n"));
    one.run(&["ingest"]);
    one.run(&["curate", "--yes", &transcript.id]);
    one.run(&["forget", "--yes", "--text", "alrus"]);
    one.sync();
    let sent = team.plain_text(&one);
    assert!(["shopword", "systemword", "libraryword", "subfolderword"].iter().all(|word| sent.contains(word)));
    assert!(!sent.contains("walrus") && !sent.contains("[redacted]") && !sent.contains("diary"));
    let prompt = std::fs::read_to_string(prompt).unwrap();
    assert!(prompt.contains("shopword") && !prompt.contains("walrus"));
}

#[test]
fn what_was_excluded_after_it_was_stored_is_not_sent_and_what_is_excluded_is_not_pulled() {
    let (team, one) = Team::new();
    let two = team.member("two");
    one.transcript().shell("cat .env", 0, "envword").shell("cat server.pem", 0, "pemword");
    one.run(&["ingest"]);
    one.configure("[capture]\nexclude = ['.env']");
    one.sharing().sync();
    two.configure("[capture]\nexclude = ['*.pem']");
    assert_eq!(two.sync()["pulled"]["events"], 0);
    two.configure("");
    two.sync();
    assert!(two.holds("pemword") && !two.holds("envword"));
}

#[test]
fn a_teammates_history_is_injected_only_where_it_is_shared_or_accepted() {
    let (team, one) = Team::new();
    let two = team.member("two").sharing();
    two.remember(&["Always deploy with the quokka script"]);
    two.tell("the quokka deployment needs a marsupial token first");
    one.sync();
    let injected = || {
        let prompt = one.run(&["context", "--prompt", "always deploy with the quokka script"]);
        [one.run(&["context"]).matches("quokka").count(), prompt.matches("by two").count().min(1)]
    };
    assert!(one.finds("quokka") && injected() == [0, 0]);
    one.run(&["sync", "accept"]);
    assert_eq!(injected(), [2, 1]);
    one.run(&["sync", "accept", "--undo"]);
    assert_eq!(injected(), [0, 0]);

    let elsewhere = one.home.join("another-space").display().to_string();
    one.run(&["sync", "init", &elsewhere]);
    one.run(&["sync", "share", "--yes", "--space", &elsewhere]);
    assert_eq!(injected(), [0, 0]);
    one.run(&["sync", "share", "--yes", "--space", &team.url]);
    assert_eq!(injected(), [2, 1]);
}

#[test]
fn a_forgotten_string_leaves_teammates_after_a_restore() {
    for is_in_the_backup in [true, false] {
        let (team, one) = Team::new();
        let (one, two) = (one.sharing(), team.member("two"));
        let mut transcript = one.transcript();
        one.run(&["backup", "../before.db"]);
        transcript.turn("the door code is hunterquokka99", "Yes.");
        one.remember(&["hunterquokka99 opens it"]);
        one.run(&["ingest"]);
        if is_in_the_backup {
            one.run(&["backup", "../before.db"]);
        }
        one.sync();
        two.sync();
        std::fs::remove_file(&transcript.path).unwrap();
        one.run(&["restore", "--yes", "../before.db"]);
        one.run(&["forget", "--yes", "--text", "hunterquokka99"]);
        one.sync();
        two.sync();
        assert!(two.holds("door code") && !two.holds("hunterquokka99") && !one.holds("hunterquokka99"));
        assert!(!team.plain_text(&one).contains("hunterquokka99"));
    }
}

#[test]
fn a_bundle_that_another_release_refused_is_tried_again() {
    let (team, one) = Team::new();
    let two = team.member("two");
    team.write_bundle(&two, &[json!({ "from_the_future": 1 })]);
    assert!(one.sync()["refused"][0].is_object() && one.sync()["bytes_down"] == 0);
    let record = rusqlite::Connection::open(one.store.join("hansard.db")).unwrap();
    record.execute("UPDATE sharing SET value = replace(value, 'for format 1', 'for format 0')", []).unwrap();
    assert!(one.sync()["bytes_down"].as_u64().unwrap() > 0);
}

#[test]
fn a_bundle_too_large_to_unpack_ahead_is_still_read() {
    let (team, one) = Team::new();
    let two = team.member("two");
    let info = json!({ "agent": "other", "id": "large" });
    let text = format!("largeword{}", " ".repeat(65 << 20));
    let event = json!({ "uid": "0".repeat(24), "kind": "tool_result", "time": "2026-03-14T09:30:00Z", "text": text });
    let session = json!({ "session": { "project": "example.com/dev/shop", "root": null, "info": info } });
    team.write_bundle(&two, &[json!({ "line": session }), json!({ "line": { "event": event } })]);
    assert_eq!(one.sync()["pulled"]["events"], 1);
}
