//! The hook and the one worker.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use crate::support::{Sandbox, eventually, fed, files, succeeded};

#[test]
fn the_hook_exits_0_whatever_it_is_given_and_whatever_is_broken() {
    let sandbox = Sandbox::new();
    let transcript = sandbox.transcript();
    let payloads =
        [&b""[..], b"\xff\xfe", b"[]", b"{\"hook_event_name\":7,\"transcript_path\":\"/dev/zero\"}", &[b'['; 100_000]];
    for (arguments, payload) in [&["hook"][..], &["hook", "nobody"], &["hook", "--wrong"], &["hook", "codex", "extra"]]
        .into_iter()
        .flat_map(|arguments| payloads.map(|payload| (arguments, payload)))
    {
        assert_eq!(succeeded(fed(sandbox.command(arguments), payload)), "");
    }
    let mut never_fed = sandbox.command(&["hook", "claude-code"]);
    let mut never_fed = never_fed.env("HANSARD_HOOK_MS", "50").stdin(Stdio::piped()).spawn().unwrap();
    let _open = never_fed.stdin.take();
    assert!(never_fed.wait().unwrap().success());

    fs::write(sandbox.store.join("hansard.db"), "not a database").unwrap();
    sandbox.hook("SessionStart", &transcript, json!({}));
    let mut nowhere = sandbox.command(&["hook", "claude-code"]);
    nowhere.env("HANSARD_HOME", transcript.path.join("below-a-file"));
    assert_eq!(succeeded(fed(nowhere, br#"{"hook_event_name":"UserPromptSubmit","prompt":"two words"}"#)), "");
}

#[test]
fn hints_coalesce_while_the_worker_hangs_and_capture_catches_up_later() {
    let sandbox = Sandbox::new();
    let (hung, mut transcript) = (sandbox.without_worker(), sandbox.transcript());
    for turn in 0..20 {
        sandbox.hook("Stop", transcript.turn(&format!("turn{turn}x"), "yes"), json!({}));
    }
    let spooled = files(&sandbox.store.join("spool"));
    assert_eq!(spooled.len(), 1);
    fs::File::open(&spooled[0])
        .unwrap()
        .set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(3600))
        .unwrap();
    assert!(
        succeeded(fed(sandbox.command(&["hook", "claude-code"]), br#"{"hook_event_name":"SessionStart"}"#))
            .contains("Hansard is not recording")
    );
    assert!(sandbox.run(&["status"]).contains("stalled"));
    drop(hung);
    sandbox.hook("Stop", &transcript, json!({}));
    eventually(|| sandbox.count("events") == 40);
}

#[test]
fn an_answer_written_after_its_hook_is_captured() {
    let sandbox = Sandbox::new();
    let _lingering = sandbox.with_lingering_worker();
    let mut transcript = sandbox.transcript();
    sandbox.hook("Stop", transcript.say("user", "question".into()), json!({}));
    eventually(|| sandbox.count("events") == 1);
    transcript.say("assistant", "late answer".into());
    eventually(|| sandbox.count("events") == 2);
}

/// The processes that run this sandbox's binary as the worker.
#[cfg(target_os = "linux")]
pub fn workers(sandbox: &Sandbox) -> Vec<String> {
    let wanted = format!("{}\0worker\0", sandbox.binary.display());
    let entries = fs::read_dir("/proc").unwrap().flatten();
    entries
        .filter(|entry| fs::read(entry.path().join("cmdline")).is_ok_and(|line| line == wanted.as_bytes()))
        .map(|entry| entry.file_name().into_string().unwrap())
        .collect()
}

#[cfg(target_os = "linux")]
pub fn kill_worker(sandbox: &Sandbox) {
    for id in workers(sandbox) {
        sandbox.program("sh").args(["-c", "kill -9 $0", &id]).output().unwrap();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn many_agents_share_one_worker_and_none_is_left() {
    let sandbox = Sandbox::new();
    let lingering = sandbox.with_lingering_worker();
    std::thread::scope(|scope| {
        for agent in 0..6 {
            let sandbox = &sandbox;
            scope.spawn(move || {
                let mut transcript = sandbox.transcript();
                for turn in 0..8 {
                    if (agent, turn) == (0, 4) {
                        kill_worker(sandbox);
                    }
                    sandbox.hook("Stop", transcript.turn("question", "yes"), json!({}));
                }
            });
        }
    });
    eventually(|| sandbox.count("events") == 96 && workers(&sandbox).len() == 1);
    let stat = fs::read_to_string(format!("/proc/{}/stat", workers(&sandbox)[0])).unwrap();
    assert!(stat.split(' ').nth(18).unwrap().parse::<i32>().unwrap() >= 10, "it runs at low priority");
    drop(lingering);
    eventually(|| workers(&sandbox).is_empty());
    sandbox.run(&["doctor"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_worker_that_keeps_failing_is_started_less_and_less() {
    let sandbox = Sandbox::new();
    sandbox.configure("misspelt = true");
    let transcript = sandbox.transcript();
    for _ in 0..15 {
        sandbox.hook("Stop", &transcript, json!({}));
        eventually(|| workers(&sandbox).is_empty());
    }
    assert!((1..8).contains(&fs::read_to_string(sandbox.store.join("hansard.log")).unwrap().lines().count()));
}

#[test]
fn the_log_stays_small() {
    let sandbox = Sandbox::new();
    sandbox.configure("misspelt = true");
    fs::write(sandbox.store.join("hansard.log"), "x".repeat(300_000)).unwrap();
    sandbox.fails(&["worker"]);
    assert!(fs::read_to_string(sandbox.store.join("hansard.log")).unwrap().len() < 2000);
}

#[test]
fn every_hook_returns_quietly_while_the_record_is_locked() {
    let mut sandbox = Sandbox::new();
    sandbox.variables.push(("HANSARD_HOOK_MS".into(), "50".into()));
    let (_no_worker, transcript) = (sandbox.without_worker(), sandbox.transcript());
    sandbox.remember(&["hello there"]);
    let record = rusqlite::Connection::open(sandbox.store.join("hansard.db")).unwrap();
    record.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN; INSERT INTO settings VALUES ('a', 'b')").unwrap();
    for event in ["SessionStart", "UserPromptSubmit", "PostToolUseFailure", "Stop", "SubagentStop", "SessionEnd"] {
        let extra = json!({ "prompt": "hello there", "tool_name": "Bash", "error": "error: something broke" });
        assert_eq!(sandbox.hook(event, &transcript, extra), "");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_worker_opens_no_socket() {
    let sandbox = Sandbox::new();
    let _lingering = sandbox.with_lingering_worker();
    sandbox.hook("Stop", sandbox.transcript().turn("question", "yes"), json!({}));
    eventually(|| sandbox.count("events") == 2);
    let open = fs::read_dir(format!("/proc/{}/fd", workers(&sandbox)[0])).unwrap().flatten();
    let mut targets = open.filter_map(|entry| fs::read_link(entry.path()).ok());
    assert!(!targets.any(|target| target.to_string_lossy().starts_with("socket:")));
}

#[test]
#[cfg(target_os = "linux")]
fn mending_the_config_ends_the_back_off_at_once() {
    let sandbox = Sandbox::new();
    sandbox.configure("misspelt = true");
    let mut transcript = sandbox.transcript();
    transcript.turn("quokka", "yes");
    for _ in 0..10 {
        sandbox.hook("Stop", &transcript, json!({}));
        eventually(|| workers(&sandbox).is_empty());
    }
    sandbox.configure("");
    sandbox.hook("Stop", &transcript, json!({}));
    eventually(|| sandbox.store.join("hansard.db").exists() && sandbox.count("events") == 2);
}

#[test]
#[cfg(unix)]
fn a_pipe_in_a_transcripts_place_holds_nothing_up() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let pipe = sandbox.transcript();
    fs::remove_file(&pipe.path).unwrap();
    succeeded(sandbox.program("mkfifo").arg(&pipe.path).output().unwrap());
    sandbox.hook("Stop", &pipe, json!({}));
    sandbox.transcript().turn("quokka", "yes");
    let mut ingest = sandbox.command(&["ingest"]).stdout(Stdio::null()).spawn().unwrap();
    eventually(|| ingest.try_wait().unwrap().is_some());
    assert!(sandbox.finds("quokka"));
}

#[test]
fn capture_goes_on_when_the_clock_is_set_back() {
    let sandbox = Sandbox::new();
    let idle = sandbox.without_worker();
    let day = std::time::Duration::from_secs(24 * 3600);
    let mut ahead = sandbox.transcript();
    ahead.clock = ahead.clock + day;
    ahead.turn("regretword", "yes");
    sandbox.run(&["ingest"]);
    sandbox.run(&["forget", "--yes", &ahead.id]);
    for flag in files(&sandbox.store).iter().filter(|file| file.extension().is_some_and(|end| end == "flag")) {
        fs::File::options().write(true).open(flag).unwrap().set_modified(std::time::SystemTime::now() + day).unwrap();
    }
    drop(idle);
    ahead.clock = hansard_model::Time::now();
    ahead.turn("quokka", "yes");
    eventually(|| sandbox.finds("quokka"));
    assert!(!sandbox.holds("regretword"));
}
