//! `HANSARD_OFF` holds whatever else happens, and costs nothing that was said on the record.

use std::fs;
use std::time::Duration;

use hansard_model::Time;
use serde_json::{Value, json};

use crate::support::{Sandbox, Transcript};

const DAY: Duration = Duration::from_secs(86_400);

fn idle() -> (Sandbox, fs::File) {
    let sandbox = Sandbox::new();
    let no_worker = sandbox.without_worker();
    (sandbox, no_worker)
}

fn hook_with(sandbox: &mut Sandbox, variables: &[(&str, &str)], event: &str, transcript: &Transcript, extra: Value) {
    sandbox.variables = variables.iter().map(|(name, value)| ((*name).into(), (*value).into())).collect();
    sandbox.hook(event, transcript, extra);
    sandbox.variables.clear();
}

fn off(sandbox: &mut Sandbox, event: &str, transcript: &Transcript, source: &str) {
    hook_with(sandbox, &[("HANSARD_OFF", "1")], event, transcript, json!({ "source": source }));
}

#[test]
fn a_fork_brings_back_nothing_whichever_file_is_older() {
    let (mut sandbox, _idle) = idle();
    let mut parent = sandbox.transcript();
    off(&mut sandbox, "SessionStart", &parent, "startup");
    parent.turn("hiddenword", "yes");
    parent.append(json!({ "type": "ai-title", "sessionId": parent.id, "aiTitle": "hiddenword" }).to_string() + "\n");
    parent.fork(&sandbox).turn("forkword", "yes");
    parent.turn("hiddenword again", "yes");
    sandbox.run(&["ingest"]);
    assert!(sandbox.holds("forkword") && !sandbox.holds("hiddenword"));

    sandbox.run(&["backup", "../before.db"]);
    parent.turn("hiddenword once more", "yes");
    sandbox.run(&["ingest"]);
    parent.fork(&sandbox);
    fs::remove_file(&parent.path).unwrap();
    sandbox.run(&["restore", "--yes", "../before.db"]);
    sandbox.run(&["ingest"]);
    assert!(!sandbox.holds("hiddenword"));
}

#[test]
fn what_a_scan_read_before_the_first_hook_is_taken_back() {
    let (mut sandbox, _idle) = idle();
    let (mut new, mut resumed) = (sandbox.transcript(), sandbox.transcript());
    sandbox.hook("Stop", resumed.turn("earlierword", "yes"), json!({}));
    sandbox.run(&["ingest"]);
    new.turn("hiddenword", "yes").turn("hiddenword again", "yes").fork(&sandbox);
    resumed.turn("hiddenword", "yes");
    sandbox.run(&["ingest"]);
    off(&mut sandbox, "Stop", &new, "");
    off(&mut sandbox, "Stop", &resumed, "");
    sandbox.run(&["ingest"]);
    assert!(sandbox.holds("earlierword") && !sandbox.holds("hiddenword"));
}

#[test]
fn a_resumed_session_keeps_its_past_whatever_the_clock_says() {
    let (mut sandbox, _idle) = idle();
    let mut transcript = sandbox.transcript();
    transcript.clock = Time::now() + DAY;
    transcript.turn("capturedword", "yes");
    sandbox.run(&["ingest"]);
    transcript.clock = Time::now() - DAY;
    transcript.turn("uncapturedword", "yes");
    off(&mut sandbox, "SessionStart", &transcript, "resume");
    transcript.clock = Time::now() - 2 * DAY;
    transcript.turn("hiddenword", "yes");
    off(&mut sandbox, "Stop", &transcript, "");
    sandbox.run(&["ingest"]);
    assert!(sandbox.holds("capturedword") && sandbox.holds("uncapturedword") && !sandbox.holds("hiddenword"));
}

#[test]
fn a_fork_off_the_record_takes_nothing_from_its_parent() {
    let (mut sandbox, _idle) = idle();
    let mut fork = sandbox.transcript().turn("parentword", "yes").fork(&sandbox);
    off(&mut sandbox, "SessionStart", &fork, "fork");
    fork.turn("hiddenword", "yes");
    sandbox.run(&["ingest"]);
    assert!(sandbox.holds("parentword") && !sandbox.holds("hiddenword"));
}

#[test]
fn the_switch_holds_on_a_full_disk() {
    let (mut sandbox, _idle) = idle();
    sandbox.run(&["ingest"]);
    let mut transcript = sandbox.transcript();
    hook_with(
        &mut sandbox,
        &[("HANSARD_OFF", "1"), ("HANSARD_FAULT", "full:1")],
        "SessionStart",
        &transcript,
        json!({}),
    );
    transcript.turn("hiddenword", "yes");
    sandbox.run(&["ingest"]);
    assert!(!sandbox.holds("hiddenword"));
}

#[test]
fn a_hook_that_cannot_note_the_switch_says_so() {
    let (sandbox, _idle) = idle();
    let mut hook = sandbox.command(&["hook", "claude-code"]);
    hook.env("HANSARD_OFF", "1").env("HANSARD_FAULT", "full:1");
    let reply = crate::support::fed(hook, br#"{"hook_event_name":"SessionStart","session_id":"s"}"#);
    assert!(crate::support::succeeded(reply).contains("may be recorded"));
}

#[test]
fn what_pis_user_hid_from_the_model_is_not_recorded() {
    let (sandbox, _idle) = idle();
    let header = json!({ "type": "session", "id": "p1", "timestamp": "2026-03-14T09:30:00Z", "cwd": sandbox.project });
    let run = |second: u8, word: &str, is_hidden: bool| {
        let message = json!({ "role": "bashExecution", "command": format!("echo {word}"), "output": word, "excludeFromContext": is_hidden });
        json!({ "type": "message", "timestamp": format!("2026-03-14T09:30:0{second}Z"), "message": message })
    };
    // The first read stands for that of a release which did not know the flag.
    for is_hidden in [false, true] {
        let entries = format!("{header}\n{}\n{}\n", run(1, "hiddenword", is_hidden), run(2, "shownword", false));
        sandbox.write(".pi/agent/sessions/shop/t_p1.jsonl", entries);
        sandbox.run(&["ingest"]);
        assert!(sandbox.holds("shownword") && sandbox.holds("hiddenword") != is_hidden);
    }
}

#[test]
fn a_forks_hook_does_not_overtake_a_parent_whose_last_hook_was_lost() {
    let (mut sandbox, _idle) = idle();
    let mut parent = sandbox.transcript();
    off(&mut sandbox, "SessionStart", &parent, "startup");
    sandbox.run(&["ingest"]);
    let mut fork = parent.turn("hiddenword", "yes").fork(&sandbox);
    sandbox.hook("Stop", fork.turn("forkword", "yes"), json!({}));
    sandbox.run(&["ingest"]);
    assert!(sandbox.holds("forkword") && !sandbox.holds("hiddenword"));
}

#[test]
fn a_session_that_is_resumed_and_closed_without_a_turn_loses_nothing() {
    let (sandbox, _idle) = idle();
    let chat = json!({ "role": "user", "message": { "content": [{ "type": "text", "text": "<user_query>earlierword</user_query>" }] } });
    sandbox.write(".cursor/projects/shop/agent-transcripts/c1/c1.jsonl", format!("{chat}\n"));
    sandbox.run(&["ingest"]);
    let mut hook = sandbox.command(&["hook", "cursor"]);
    hook.env("HANSARD_OFF", "1");
    crate::support::fed(hook, br#"{"hook_event_name":"sessionEnd","conversation_id":"c1"}"#);
    sandbox.run(&["ingest"]);
    assert!(sandbox.holds("earlierword"));
}

#[test]
fn an_agent_that_is_off_the_record_puts_no_words_into_any_field_of_a_note() {
    let (mut sandbox, _idle) = idle();
    let note = sandbox.remember(&["An earlier note"]);
    sandbox.variables = ["HANSARD_OFF", "CLAUDECODE"].map(|name| (name.into(), "1".into())).into();
    for field in ["--title", "--tag", "--for"] {
        assert!(sandbox.fails(&["notes", "edit", &note, field, "hiddenword"]).contains("off the record"));
    }
    assert!(!sandbox.holds("hiddenword"));
}
