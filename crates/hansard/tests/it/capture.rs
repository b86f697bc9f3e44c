//! From transcripts to the record: damaged input, kills, full disks, secrets and exclusions.

use std::fs;

use serde_json::json;

use crate::support::{Sandbox, fed, files, filler, string, succeeded};

#[test]
fn a_torn_line_waits_and_a_whole_last_record_does_not() {
    let sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript();
    let record = transcript.record("user", "halfway there".into());
    transcript.append(&record[..60]);
    sandbox.run(&["ingest"]);
    assert_eq!((sandbox.count("events"), sandbox.count("unread_records")), (0, 0));
    transcript.append(&record[60..]);
    sandbox.run(&["ingest"]);
    assert!(sandbox.finds("halfway"));
    transcript.append("\n");
    transcript.turn("more", "yes");
    sandbox.run(&["ingest"]);
    assert_eq!((sandbox.count("events"), sandbox.count("unread_records")), (3, 0));
}

#[test]
fn damage_to_one_line_loses_nothing_else() {
    let sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript();
    let [first, second, third, surrogate, stray, after_torn] =
        ["alpha", "bravo", "charlie", "delta LONE", "echo STRAY", "foxtrot"]
            .map(|text| transcript.record("user", text.into()));
    transcript.append(format!("\u{feff}{first}\r\n\r\n{second}{third}\n{}\n", surrogate.replace("LONE", r"\ud83d")));
    transcript
        .append(stray.bytes().map(|byte| if byte == b'Y' { 0xff } else { byte }).chain([b'\n']).collect::<Vec<_>>());
    transcript.append(format!("not json\n{}{after_torn}\n{{\"type\":\"brand-new\"}}\n", &first[..50]));
    sandbox.run(&["ingest"]);
    for text in ["alpha", "bravo", "charlie", "delta \u{fffd}", "echo STRA\u{fffd}", "foxtrot"] {
        assert!(sandbox.finds(text), "{text}");
    }
    let status = sandbox.json(&["status"]);
    let lines: Vec<_> =
        status["unread"].as_array().unwrap().iter().map(|unread| unread["line"].as_u64().unwrap()).collect();
    assert_eq!((lines, status["events"].as_u64()), (vec![6, 7, 8], Some(6)));
    assert!(
        sandbox.run(&["status"]).contains(&format!("{}:8: unknown record type `brand-new`", transcript.path.display()))
    );
}

#[test]
fn a_file_in_which_nothing_is_recognised_is_shown_and_read_again_by_a_newer_parser() {
    let sandbox = Sandbox::new();
    sandbox.write(".codex/sessions/rollout-x.jsonl", "{\"type\":\"hologram\",\"payload\":{}}\n");
    sandbox.run(&["ingest"]);
    assert!(sandbox.run(&["status"]).contains("rollout-x.jsonl: nothing in this file was recognised"));
    assert_eq!(sandbox.json(&["ingest"])["files"], 0);
    rusqlite::Connection::open(sandbox.store.join("hansard.db"))
        .unwrap()
        .execute("UPDATE files SET version = 0", [])
        .unwrap();
    assert_eq!((sandbox.json(&["ingest"])["files"].as_u64(), sandbox.count("unread_records")), (Some(1), 2));
}

#[test]
fn a_huge_line_is_kept_whole_and_its_end_is_searchable() {
    let sandbox = Sandbox::new();
    let output = format!("openingword {} closingword", "lorem ipsum dolor\n".repeat(700_000));
    sandbox.transcript().shell("cat big.log", 0, &output).turn("and then", "afterword");
    sandbox.run(&["ingest"]);
    assert!(["openingword", "closingword", "afterword"].iter().all(|word| sandbox.finds(word)));
    assert_eq!(sandbox.json(&["show", &sandbox.top("closingword")])["event"]["bytes"], output.len());
}

#[test]
fn history_outlives_a_rewritten_or_deleted_transcript() {
    let sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript();
    transcript.turn("firstword", "yes").turn("secondword", "yes");
    sandbox.run(&["ingest"]);
    let shorter: String = fs::read_to_string(&transcript.path).unwrap().split_inclusive('\n').skip(2).collect();
    fs::write(&transcript.path, shorter).unwrap();
    transcript.turn("thirdword", "yes");
    sandbox.run(&["ingest"]);
    fs::remove_file(&transcript.path).unwrap();
    sandbox.run(&["ingest"]);
    assert!(["firstword", "secondword", "thirdword"].iter().all(|word| sandbox.finds(word)));
    assert_eq!(sandbox.count("events"), 6);
}

#[test]
fn a_new_turn_is_read_without_what_came_before_it() {
    let sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript();
    transcript.turn(&filler(8000), "middleword").turn(&filler(8000), "yes");
    sandbox.run(&["ingest"]);
    // Reading the middle again would show this change.
    fs::write(&transcript.path, fs::read_to_string(&transcript.path).unwrap().replace("middleword", "changeword"))
        .unwrap();
    transcript.turn("newword", "yes");
    assert_eq!(sandbox.json(&["ingest"])["events"], 2);
}

#[test]
fn a_fork_shares_its_parents_events() {
    let sandbox = Sandbox::new();
    let mut parent = sandbox.transcript();
    let mut fork = parent.turn("sharedword", "yes").fork(&sandbox);
    fork.turn("forkword", "yes");
    sandbox.run(&["ingest"]);
    assert_eq!((sandbox.count("sessions"), sandbox.count("events")), (2, 4));
    assert_eq!(sandbox.search("sharedword", &["--session", &fork.id]).len(), 1);
    assert_eq!(sandbox.json(&["show", &fork.id])["events"].as_array().unwrap().len(), 4);
}

#[test]
fn a_kill_or_a_full_disk_at_any_step_loses_nothing_and_the_next_run_finishes() {
    for (fault, is_fresh) in [("kill", true), ("kill", false), ("full", true), ("full", false)] {
        let failed = (1..).take_while(|step| {
            let sandbox = Sandbox::new();
            let _no_worker = sandbox.without_worker();
            let mut transcript = sandbox.transcript();
            transcript.turn("earlyword", "yes");
            if !is_fresh {
                sandbox.run(&["ingest"]);
            }
            transcript.edit("cart.py").turn("lateword", "yes");
            let survived = sandbox
                .command(&["ingest"])
                .env("HANSARD_FAULT", format!("{fault}:{step}"))
                .output()
                .unwrap()
                .status
                .success();
            assert!(is_fresh || sandbox.finds("earlyword"), "{fault} at {step}");
            sandbox.run(&["ingest"]);
            assert!(sandbox.finds("lateword") && sandbox.count("events") == 6, "{fault} at {step}");
            assert_eq!(sandbox.items(&["blame", "cart.py"])[0]["times"], 1);
            sandbox.run(&["doctor"]);
            !survived
        });
        assert!(failed.count() >= 3);
    }
}

#[test]
#[cfg(unix)]
fn a_disk_that_really_fills_gives_an_error_and_size_then_stays_flat() {
    let sandbox = Sandbox::new();
    let (_no_worker, mut transcript) = (sandbox.without_worker(), sandbox.transcript());
    transcript.turn("earlyword", "yes");
    sandbox.run(&["ingest"]);
    transcript.shell("cat data", 0, &filler(2_000_000)).turn("lateword", "yes");
    let limited = sandbox
        .program("sh")
        .args(["-c", "trap '' XFSZ; ulimit -f 600; exec \"$0\" ingest"])
        .arg(&sandbox.binary)
        .output()
        .unwrap();
    assert_eq!(limited.status.code(), Some(1), "{limited:?}");
    assert!(sandbox.finds("earlyword") && sandbox.json(&["status"])["trouble"].is_string());
    let sizes = [(); 3].map(|()| {
        sandbox.write(
            transcript.path.strip_prefix(&sandbox.home).unwrap().to_str().unwrap(),
            fs::read(&transcript.path).unwrap(),
        );
        sandbox.run(&["ingest"]);
        sandbox.run(&["reindex"]);
        files(&sandbox.store).iter().map(|file| file.metadata().unwrap().len()).sum::<u64>()
    });
    assert!(
        sandbox.finds("lateword") && sandbox.count("events") == 6 && sizes[2] <= sizes[0] + sizes[0] / 20,
        "{sizes:?}"
    );
}

#[test]
fn a_pinned_log_pauses_bulk_writes_but_admits_notes() {
    let sandbox = Sandbox::new();
    let (_no_worker, mut transcript) = (sandbox.without_worker(), sandbox.transcript());
    transcript.turn("earlyword", "yes");
    sandbox.run(&["ingest"]);
    let [reader, writer] = [(); 2].map(|()| rusqlite::Connection::open(sandbox.store.join("hansard.db")).unwrap());
    reader.execute_batch("BEGIN; SELECT count(*) FROM events").unwrap();
    writer
        .execute_batch("PRAGMA synchronous = OFF; INSERT INTO settings VALUES ('ballast', hex(zeroblob(30000000)))")
        .unwrap();
    transcript.turn("lateword", "yes");
    let ingest = sandbox
        .command(&["ingest"])
        .stdout(std::process::Stdio::null())
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    crate::support::eventually(|| {
        sandbox.json(&["status"])["activity"].as_str().is_some_and(|activity| activity.starts_with("paused"))
    });
    sandbox.remember(&["a note still gets in"]);
    assert!(sandbox.finds("earlyword") && sandbox.finds("still gets in") && sandbox.count("events") == 2);
    drop(reader);
    succeeded(ingest.wait_with_output().unwrap());
    assert!(sandbox.finds("lateword") && sandbox.json(&["status"])["disk"]["log"].as_u64() < Some(10_000_000));
}

#[test]
fn a_secret_reaches_none_of_our_files() {
    let sandbox = Sandbox::new();
    let (line, mut transcript) = ("export SOME_TOKEN=qz7madeupvalue", sandbox.transcript());
    transcript.turn(&format!("run {line} <private>qz7diary</private>"), "yes").shell(
        line,
        1,
        &format!("error: {line}"),
    );
    sandbox.hook("UserPromptSubmit", &transcript, json!({ "prompt": line }));
    sandbox.remember(&[line]);
    sandbox.run(&["facts", "add", "deploy", "needs", line]);
    sandbox.run(&["ingest"]);
    assert!(sandbox.holds("SOME_TOKEN=[redacted]") && !sandbox.holds("qz7"));
}

#[test]
#[cfg(unix)]
fn only_the_owner_can_read_the_store() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    sandbox.transcript().turn("hello", "yes");
    sandbox.run(&["ingest"]);
    for path in
        files(&sandbox.store).into_iter().filter(|path| !path.ends_with("config.toml")).chain([sandbox.store.clone()])
    {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
    }
}

#[test]
fn excluded_projects_and_files_stay_out_until_the_exclusion_goes() {
    let sandbox = Sandbox::new();
    sandbox.configure("[capture]\nexclude = ['~/clients', '.env']");
    sandbox.transcript_in(sandbox.home.join("clients/acme")).turn("clientword", "yes");
    let mut transcript = sandbox.transcript();
    transcript
        .turn("openword", "yes")
        .tool("Read", json!({ "file_path": sandbox.project.join(".env") }), "envword", false)
        .shell("cat .env", 0, "envword");
    sandbox.run(&["ingest"]);
    assert!(sandbox.holds("openword") && !sandbox.holds("clientword") && !sandbox.holds("envword"));
    sandbox.configure("");
    sandbox.run(&["ingest"]);
    assert!(sandbox.finds("clientword") && sandbox.count("events") == 8);
}

#[test]
fn one_run_can_be_kept_off_the_record_even_from_a_scan() {
    let mut sandbox = Sandbox::new();
    sandbox.remember(&["a standing note"]);
    let mut transcript = sandbox.transcript();
    sandbox.variables.push(("HANSARD_OFF".into(), "1".into()));
    assert_eq!(sandbox.hook("SessionStart", &transcript, json!({})), "");
    sandbox.variables.clear();
    transcript.turn("privateword", "yes");
    sandbox.run(&["ingest"]);
    assert!(!sandbox.holds("privateword"));
}

#[test]
fn capture_can_be_switched_off_and_a_misspelt_setting_is_refused_by_name() {
    let sandbox = Sandbox::new();
    sandbox.configure("[capture]\nenabled = false");
    let mut transcript = sandbox.transcript();
    sandbox.hook("Stop", transcript.turn("hello", "yes"), json!({}));
    assert!(
        !sandbox.store.join("spool").exists() && string(&sandbox.json(&["ingest"])["notice"]).contains("switched off")
    );
    assert_eq!(sandbox.count("events"), 0);
    sandbox.configure("[capture]\nenabeld = false");
    assert!(sandbox.fails(&["ingest"]).contains("enabeld"));
}

#[test]
fn the_demo_shows_hits_and_touches_nothing() {
    let sandbox = Sandbox::new();
    let demo = sandbox.run(&["demo"]);
    assert!(
        demo.contains("hang waiting for input")
            && demo.contains("edited tests/conftest.py")
            && !demo.contains("Nothing matches"),
        "{demo}"
    );
    assert_eq!(files(&sandbox.store).len(), 1);
}

#[test]
fn a_secret_in_a_tag_is_redacted_before_its_case_is_folded() {
    let sandbox = Sandbox::new();
    let key = ["AKIA", "Q7ZMADEUP2VALUE3"].concat();
    sandbox.remember(&["--tag", &key, "--tag", "export SOME_TOKEN=qz7madeupvalue", "tagged"]);
    assert!(!sandbox.holds("qz7madeup") && !sandbox.holds("Q7ZMADEUP"));
}

#[test]
fn a_long_name_is_not_repeated_for_every_item_of_a_list() {
    let sandbox = Sandbox::new();
    let name = "k".repeat(3000);
    sandbox.transcript().tool("Plot", json!({ name: vec![0; 3000], "label": "plotword" }), "Done.", false);
    sandbox.run(&["ingest"]);
    assert!(sandbox.json(&["show", &sandbox.top("plotword")])["event"]["bytes"].as_u64().unwrap() < 1_000_000);
}

#[test]
fn a_line_past_the_limit_is_reported_and_the_rest_is_read() {
    let sandbox = Sandbox::new();
    let (_no_worker, mut transcript) = (sandbox.without_worker(), sandbox.transcript());
    transcript.turn("earlyword", "yes");
    // A hole, so that the line takes no disk.
    fs::File::options().write(true).open(&transcript.path).unwrap().set_len(257 << 20).unwrap();
    transcript.append("\n");
    transcript.turn("lateword", "yes");
    assert!(sandbox.run(&["ingest"]).contains("1 record could not be read"));
    assert!(sandbox.run(&["status"]).contains(":3: longer than the limit of 256 MB"));
    assert!(sandbox.finds("earlyword") && sandbox.finds("lateword"));
}

#[test]
fn all_of_a_huge_message_is_indexed() {
    let sandbox = Sandbox::new();
    let half = "lorem ipsum dolor\n".repeat(40_000);
    sandbox.transcript().turn(&format!("openingword {half} middleword {half} closingword"), "Done.");
    sandbox.run(&["ingest"]);
    assert_eq!(["openingword", "middleword", "closingword"].map(|word| sandbox.finds(word)), [true; 3]);
}

#[test]
fn a_rewrite_of_the_same_length_is_noticed() {
    let sandbox = Sandbox::new();
    let (_no_worker, mut transcript) = (sandbox.without_worker(), sandbox.transcript());
    transcript.turn(&filler(8000), "middleword").turn(&filler(8000), "yes");
    sandbox.run(&["ingest"]);
    let changed = fs::read_to_string(&transcript.path).unwrap().replace("middleword", "changeword");
    fs::write(&transcript.path, changed).unwrap();
    assert_eq!(sandbox.json(&["ingest"])["events"], 1);
    assert!(sandbox.finds("changeword") && sandbox.count("events") == 5);
}

#[test]
fn deep_nesting_costs_only_its_own_line() {
    let sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript();
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    let record = transcript.record("user", "DEEP".into()).replace("\"DEEP\"", &deep);
    transcript.append(record + "\n");
    transcript.turn("lateword", "yes");
    sandbox.run(&["ingest"]);
    assert!(sandbox.finds("lateword") && sandbox.count("unread_records") == 1);
}

#[test]
fn a_document_or_a_note_past_its_limit_is_refused_with_the_limit() {
    let sandbox = Sandbox::new();
    sandbox.write("big.md", "x".repeat((8 << 20) + 1));
    assert!(sandbox.fails(&["ingest", "../big.md"]).contains("limit of 8 MB"));
    let refused = fed(sandbox.command(&["remember", "-"]), &vec![b'x'; (1 << 20) + 1]);
    assert!(String::from_utf8_lossy(&refused.stderr).contains("at most 1 MB") && sandbox.count("notes") == 0);
}
