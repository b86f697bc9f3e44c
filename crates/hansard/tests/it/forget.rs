//! Forgetting and retention: the text goes from every file, and stays gone.

use std::fs;
use std::time::Duration;

use hansard_model::{Ref, RefKind, Time, Uid};
use serde_json::{Value, json};

use crate::support::{Sandbox, Transcript, fed, files, filler, string, succeeded};

fn counts(forgotten: &Value) -> [u64; 4] {
    ["events", "sessions", "notes", "facts"].map(|key| forgotten[key].as_u64().unwrap())
}

fn forget(sandbox: &Sandbox, what: &[&str]) -> [u64; 4] {
    counts(&sandbox.json(&[&["forget", "--yes"], what].concat()))
}

#[track_caller]
fn assert_gone(sandbox: &Sandbox, word: &str) {
    assert!(!sandbox.holds(word) && !sandbox.finds(word), "{word} is still there");
    sandbox.run(&["doctor"]);
}

/// Has every transcript read again from its start.
fn rescan(sandbox: &Sandbox) {
    for file in files(&sandbox.home.join(".claude/projects/p")) {
        let copy = format!(".claude/projects/q{}/{}", fastrand::u32(..), file.file_name().unwrap().display());
        sandbox.write(&copy, fs::read(file).unwrap());
    }
    assert!(sandbox.json(&["ingest"])["files"].as_u64().unwrap() > 0);
}

fn days_ago(sandbox: &Sandbox, folder: &str, days: u64) -> Transcript {
    fs::create_dir_all(sandbox.home.join(folder).join(".git")).unwrap();
    Transcript {
        clock: Time::now() - Duration::from_secs(days * 86_400),
        ..sandbox.transcript_in(sandbox.home.join(folder))
    }
}

fn disk(sandbox: &Sandbox) -> u64 {
    files(&sandbox.store).iter().map(|file| file.metadata().unwrap().len()).sum()
}

#[test]
fn what_search_found_does_not_return_by_any_road() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let mut transcript = sandbox.transcript();
    transcript.turn("the quokkaz is the password hint", "noted").turn("and the wombat stays", "yes");
    transcript.append(
        json!({ "type": "summary", "summary": "quokkaz hints", "sessionId": transcript.id }).to_string() + "\n",
    );
    transcript.append(
        json!({ "type": "custom-title", "customTitle": "About quokkaz", "sessionId": transcript.id }).to_string()
            + "\n",
    );
    sandbox.run(&["ingest"]);
    sandbox.run(&["export", "../before.jsonl"]);
    sandbox.run(&["backup", "../before.db"]);
    let (events, found) =
        (sandbox.count("events"), string(&sandbox.search("quokkaz", &["--kind", "prompt"])[0]["ref"]));

    assert!(sandbox.fails(&["forget", &found]).contains("This removes 1 event in 1 session"));
    assert!(sandbox.holds("quokkaz"));
    assert!(sandbox.run(&["forget", "--yes", &found]).contains("transcript is untouched"));
    assert_gone(&sandbox, "quokkaz");
    assert!(sandbox.fails(&["forget", "--yes", &found]).contains("not in the record"));

    rescan(&sandbox);
    assert_gone(&sandbox, "quokkaz");
    for command in [&["reindex"][..], &["import", "../before.jsonl"], &["restore", "--yes", "../before.db"]] {
        sandbox.run(command);
        assert_gone(&sandbox, "quokkaz");
    }
    assert!(sandbox.finds("wombat") && sandbox.count("events") == events - 1);
}

#[test]
fn a_session_goes_with_its_files_and_commands_and_a_later_fork_brings_nothing_back() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let mut secret = sandbox.transcript();
    secret.turn("plan the quokkaz", "fine").edit("src/numbatz.rs").shell("deploy bilbyz", 1, "error: dingoz refused");
    sandbox.transcript().turn("the wombat stays", "yes");
    sandbox.run(&["ingest"]);
    sandbox.run(&["backup", "../before.db"]);
    assert_eq!(forget(&sandbox, &[&secret.id]), [6, 1, 0, 0]);
    secret.fork(&sandbox).turn("a new platypus", "ok");
    rescan(&sandbox);
    assert!(sandbox.finds("platypus") && sandbox.count("events") == 4);
    for _ in 0..2 {
        ["quokkaz", "numbatz", "bilbyz", "dingoz"].iter().for_each(|word| assert_gone(&sandbox, word));
        sandbox.run(&["restore", "--yes", "../before.db"]);
    }
    assert!(sandbox.finds("wombat"));
}

#[test]
fn a_fork_keeps_the_events_of_its_forgotten_parent() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let mut parent = sandbox.transcript();
    parent.turn("the shared quokkaz", "ok");
    sandbox.run(&["ingest"]);
    let mut fork = parent.fork(&sandbox);
    fork.turn("only in the fork", "ok");
    parent.turn("the parent's own numbatz", "ok");
    sandbox.run(&["ingest"]);

    let forgotten = sandbox.json(&["forget", "--yes", &parent.id]);
    assert_eq!((counts(&forgotten), &forgotten["kept_by_forks"]), ([2, 1, 0, 0], &json!(2)));
    rescan(&sandbox);
    assert_gone(&sandbox, "numbatz");
    assert_eq!(sandbox.search("quokkaz", &[])[0]["session"], fork.id);
    assert_eq!(forget(&sandbox, &[&fork.id]), [4, 1, 0, 0]);
    assert_gone(&sandbox, "quokkaz");
}

#[test]
fn an_event_that_a_subagent_shares_with_its_session_goes_too() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let mut main = sandbox.transcript();
    main.turn("the inherited quokkaz", "ok");
    sandbox.run(&["ingest"]);
    let copy =
        fs::read_to_string(&main.path).unwrap().replace("\"uuid\"", "\"isSidechain\":true,\"agentId\":\"a1\",\"uuid\"");
    sandbox.write(&format!(".claude/projects/p/{}/subagents/agent-a1.jsonl", main.id), copy);
    sandbox.run(&["ingest"]);
    assert_eq!(forget(&sandbox, &[&main.id]), [2, 1, 0, 0]);
    assert_gone(&sandbox, "quokkaz");
}

#[test]
fn a_project_or_a_span_of_days_goes_with_its_notes_and_facts() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let mut shop = sandbox.transcript();
    shop.turn("the quokkaz plan", "ok");
    let mut blog = days_ago(&sandbox, "blog", 0);
    for (day, word) in [("01", "wombat"), ("02", "numbatz"), ("03", "bilbyz"), ("04", "platypus")] {
        blog.clock = format!("2025-03-{day}T23:30:00Z").parse().unwrap();
        blog.turn(word, "ok");
    }
    sandbox.run(&["ingest"]);
    sandbox.remember(&["the dingoz rule"]);
    sandbox.remember(&["--global", "the echidna rule"]);
    sandbox.run(&["facts", "add", "shop", "uses", "kowariz"]);

    assert_eq!(forget(&sandbox, &["--since", "2025-03-02", "--until", "2025-03-03"]), [4, 1, 0, 0]);
    assert_eq!(forget(&sandbox, &["--project", "shop"]), [2, 1, 1, 1]);
    shop.clock = Time::now();
    shop.turn("a later koala", "ok");
    rescan(&sandbox);
    ["quokkaz", "numbatz", "bilbyz", "dingoz", "kowariz"].iter().for_each(|word| assert_gone(&sandbox, word));
    assert!(["wombat", "platypus", "echidna", "koala"].iter().all(|word| sandbox.finds(word)));
}

#[test]
fn a_string_is_cut_out_of_everything_now_and_in_future() {
    const SECRET: &str = "zq7xk2pw9v";
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let mut transcript = sandbox.transcript();
    transcript.turn(&format!("the wombat door opens to {SECRET}"), "ok").shell(&format!("unlock {SECRET}"), 0, "open");
    sandbox.run(&["ingest"]);
    let note = sandbox.remember(&[&format!("door: {SECRET}")]);
    sandbox.run(&["notes", "edit", &note, "door: ask the porter"]);
    sandbox.run(&["facts", "add", "door", "opens_to", SECRET]);
    sandbox.run(&["export", "../before.jsonl"]);
    sandbox.run(&["backup", "../before.db"]);
    sandbox.run(&["restore", "--yes", "../before.db"]);

    let piped = fed(sandbox.command(&["forget", "--yes", "--json", "--text", "-"]), format!("{SECRET}\r\n").as_bytes());
    assert_eq!(counts(&serde_json::from_str(&succeeded(piped)).unwrap()), [2, 1, 1, 1]);
    assert_gone(&sandbox, SECRET);
    transcript.turn(&format!("again {SECRET}"), "ok");
    for command in
        [&["ingest"][..], &["remember", SECRET], &["import", "../before.jsonl"], &["restore", "--yes", "../before.db"]]
    {
        sandbox.run(command);
        assert_gone(&sandbox, SECRET);
    }
    assert!(sandbox.finds("wombat door opens to [redacted]"));
}

#[test]
fn a_rule_that_came_with_an_import_does_not_stand_in_for_forgetting() {
    let (laptop, desktop) = (Sandbox::new(), Sandbox::new());
    let _idle = (laptop.without_worker(), desktop.without_worker());
    laptop.remember(&["the quokkaz door"]);
    forget(&laptop, &["--text", "quokkaz"]);
    desktop.remember(&["the quokkaz window"]);
    let export = desktop.write("laptop.jsonl", laptop.run(&["export", "-"]));
    desktop.run(&["import", export.to_str().unwrap()]);
    assert_eq!(forget(&desktop, &["--text", "quokkaz"]), [0, 0, 1, 0]);
    assert_gone(&desktop, "quokkaz");
}

#[test]
fn what_a_model_made_of_an_event_goes_with_it() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let [secret, other, note, supported, fact] = ["e1", "e2", "n1", "n2", "f"].map(|name| Uid::of(&[name]));
    let summary = Uid::of(&["summary", &Uid::session("pi", "s").to_string()]);
    let event = |uid: Uid, kind: &str, text: &str| json!({ "event": { "uid": uid, "kind": kind, "time": Time(5), "text": text } });
    let curated = |id: Uid, title: &str, sources: &[Uid]| json!({ "note": { "id": id, "revision": id, "title": title, "origin": "curator", "sources": sources } });
    let lines = [
        json!({ "hansard": { "format": 1 } }),
        json!({ "session": { "project": "shop", "info": { "agent": "pi", "id": "s" } } }),
        event(secret, "prompt", "the quokkaz"),
        event(other, "prompt", "the wombat"),
        event(summary, "summary", "they spoke of quokkaz"),
        curated(note, "mind the quokkaz", &[secret]),
        curated(supported, "mind the koala", &[secret, other]),
        json!({ "fact": { "id": fact, "subject": "shop", "predicate": "has", "object": "quokkaz", "origin": "curator", "source": secret } }),
        json!({ "end": {} }),
    ];
    sandbox.write("curated.jsonl", lines.map(|line| format!("{line}\n")).concat());
    sandbox.run(&["import", "../curated.jsonl"]);
    assert_eq!(forget(&sandbox, &[&Ref::new(RefKind::Event, secret).to_string()]), [1, 1, 1, 1]);
    sandbox.run(&["import", "../curated.jsonl"]);
    assert_gone(&sandbox, "quokkaz");
    assert!(sandbox.finds("koala"));
}

#[test]
fn a_reader_that_keeps_the_text_in_the_log_is_reported_and_the_next_capture_finishes() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let note = sandbox.remember(&["the quokkaz door"]);
    let reader = rusqlite::Connection::open(sandbox.store.join("hansard.db")).unwrap();
    reader.execute_batch("BEGIN; SELECT count(*) FROM revisions").unwrap();
    assert_eq!(sandbox.json(&["forget", "--yes", &note])["lingers"], true);
    reader.execute_batch("COMMIT").unwrap();
    sandbox.run(&["ingest"]);
    assert_gone(&sandbox, "quokkaz");
}

#[test]
fn no_match_is_said_plainly_and_changes_nothing() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    sandbox.transcript().turn("the wombat", "ok");
    sandbox.run(&["ingest"]);
    let before = sandbox.run(&["export", "-"]);
    for (what, message) in [
        (&["--until", "2001-01-01"][..], "nothing matches"),
        (&["--text", "ok"], "at least 5 bytes"),
        (&["--text", "redacted"], "part of the mark"),
        (&["--project", "elsewhere"], "no project is called"),
        (&["e-00000000000000"], "not in the record"),
        (&["no-such-session"], "not a ref"),
        (&[""], "not a ref"),
        (&["--since", ""], "time"),
        (&["--project", ""], "project"),
        (&[], "required"),
    ] {
        assert!(sandbox.fails(&[&["forget", "--yes"], what].concat()).contains(message), "{what:?}");
    }
    assert_eq!(sandbox.run(&["export", "-"]), before);
}

#[test]
fn retention_by_age_is_per_project_and_can_keep_the_prose() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    days_ago(&sandbox, "shop", 100).turn("old quokkaz", "ok");
    days_ago(&sandbox, "shop", 20).turn("recent wombat", "ok").shell("make", 0, "built numbatz");
    days_ago(&sandbox, "shop", 1).shell("make", 0, "built koala");
    days_ago(&sandbox, "blog", 100).turn("old platypus", "ok");
    sandbox.run(&["ingest"]);
    sandbox.remember(&["the echidna note"]);
    sandbox.run(&["backup", "../before.db"]);
    sandbox.run(&["restore", "--yes", "../before.db"]);

    let general = "[[retention]]\ndays = 30\ntool_output_days = 7\n";
    sandbox.configure(&format!("{general}[[retention]]\nproject = \"blgo\"\ndays = 365\n"));
    assert!(sandbox.fails(&["ingest"]).contains("[[retention]]"));
    assert!(sandbox.finds("quokkaz") && sandbox.finds("platypus"));

    sandbox.configure(&format!("{general}[[retention]]\nproject = \"~/blog\"\ndays = 365\n"));
    sandbox.run(&["ingest"]);
    let copy = files(&sandbox.store).into_iter().find(|file| file.extension().is_some_and(|end| end == "backup"));
    fs::remove_file(copy.expect("retention leaves the record that a restore replaced")).unwrap();
    sandbox.configure("");
    rescan(&sandbox);
    ["quokkaz", "numbatz"].iter().for_each(|word| assert_gone(&sandbox, word));
    assert!(["wombat", "koala", "platypus", "echidna"].iter().all(|word| sandbox.finds(word)));
}

#[test]
fn retention_by_size_drops_the_oldest_sessions_and_returns_their_disk() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    for (days, word) in [(4, "quokkaz"), (3, "numbatz"), (2, "bilbyz"), (1, "wombat")] {
        let mut transcript = days_ago(&sandbox, "shop", days);
        transcript.turn(word, "ok");
        for _ in 0..30 {
            transcript.shell("cat", 0, &filler(20_000));
        }
    }
    sandbox.run(&["ingest"]);
    let before = disk(&sandbox);
    sandbox.configure("[[retention]]\nmegabytes = 1\n");
    sandbox.run(&["ingest"]);
    assert!(sandbox.finds("wombat") && sandbox.count("sessions") == 1);
    assert_gone(&sandbox, "bilbyz");
    assert!(disk(&sandbox) < before * 6 / 10, "{} of {before}", disk(&sandbox));
}

#[test]
fn stored_text_is_cleaned_when_the_redaction_rules_are_newer() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    sandbox.transcript().turn("the wombat", "ok");
    sandbox.run(&["ingest"]);
    // What a release whose rules missed this secret would have stored.
    let record = hansard_store::Record::open_to_write(&sandbox.store.join("hansard.db")).unwrap();
    let mut event = record.events_between(0, i64::MAX, hansard_store::Direction::Forward, &[]).unwrap().remove(0).event;
    event.text = "the wombat: export SOME_TOKEN=zq7xk2pw9v".to_owned();
    record.write(|tx| tx.revise(vec![event])).unwrap();
    sandbox.run(&["ingest"]);
    assert!(sandbox.finds("zq7xk2pw9v"));

    record.write(|tx| tx.set("redaction.version", &(hansard_core::home::redact::VERSION - 1).to_string())).unwrap();
    sandbox.run(&["ingest"]);
    assert_gone(&sandbox, "zq7xk2pw9v");
    assert!(sandbox.finds("SOME_TOKEN=[redacted]"));
}

#[test]
fn repeating_maintenance_leaves_the_size_flat() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let mut transcript = sandbox.transcript();
    for _ in 0..20 {
        transcript.turn(&filler(2000), &filler(8000));
    }
    sandbox.run(&["ingest"]);
    sandbox.run(&["export", "../all.jsonl"]);
    let round = || {
        for command in [&["reindex"][..], &["graph", "rebuild"], &["import", "../all.jsonl"], &["doctor"], &["ingest"]]
        {
            sandbox.run(command);
        }
        disk(&sandbox)
    };
    let sizes = [round(), round(), round(), round()];
    assert!(sizes[3] <= sizes[0] + sizes[0] / 20, "{sizes:?}");
}

#[test]
fn a_session_with_a_wrong_clock_does_not_make_forget_stop_the_recording() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    Transcript { clock: Time::now() + Duration::from_secs(999 * 86_400), ..sandbox.transcript() }
        .turn("quokkaz", "yes");
    sandbox.run(&["ingest"]);
    assert_eq!(forget(&sandbox, &["--since", "1d"]), [2, 1, 0, 0]);
    Transcript { clock: Time::now() + Duration::from_secs(60), ..sandbox.transcript() }.turn("a later wombat", "yes");
    rescan(&sandbox);
    assert_gone(&sandbox, "quokkaz");
    assert!(sandbox.finds("wombat"));
}

#[test]
fn a_mistyped_folder_does_not_stand_for_its_repository() {
    let sandbox = Sandbox::new();
    sandbox.remember(&["the wombat stays"]);
    assert!(sandbox.fails(&["forget", "--yes", "--project", "./nosuch"]).contains("nothing was done"));
    assert!(sandbox.fails(&["forget", "--project", "."]).contains("shop") && sandbox.finds("wombat"));
}

#[test]
fn pinning_an_old_note_does_not_put_it_in_todays_span() {
    let sandbox = Sandbox::new();
    let (id, revision) = (Uid::of(&["note"]), Uid::of(&["revision"]));
    let note = json!({ "note": { "id": id, "revision": revision, "time": "2020-01-01T00:00:00Z", "title": "wombat" } });
    sandbox.write("old.jsonl", format!("{{\"hansard\":{{\"format\":1}}}}\n{note}\n{{\"end\":{{}}}}\n"));
    sandbox.run(&["import", "../old.jsonl"]);
    sandbox.run(&["notes", "pin", &Ref::new(RefKind::Note, id).to_string()]);
    sandbox.remember(&["quokkaz"]);
    assert_eq!(forget(&sandbox, &["--since", "1d"]), [0, 0, 1, 0]);
    assert!(sandbox.finds("wombat"));
}

#[test]
fn a_title_that_ends_in_half_of_a_forgotten_string_is_cut_again() {
    let sandbox = Sandbox::new();
    let (_idle, phrase) = (sandbox.without_worker(), "quokkaz".repeat(9));
    sandbox.remember(&[&format!("{} {phrase} and more", filler(90))]);
    forget(&sandbox, &["--text", &phrase]);
    assert_gone(&sandbox, "quokkaz");
}

#[test]
fn a_forgotten_fact_can_be_asserted_again() {
    let sandbox = Sandbox::new();
    let add = || string(&sandbox.json(&["facts", "add", "shop", "uses", "postgres", "--from", "2020-01-01"])["ref"]);
    forget(&sandbox, &[&add()]);
    assert!(sandbox.run(&["show", &add()]).contains("postgres") && sandbox.count("facts") == 1);
}

#[test]
fn a_string_from_a_file_with_a_byte_order_mark_is_found() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    sandbox.remember(&["the quokkaz"]);
    succeeded(fed(sandbox.command(&["forget", "--yes", "--text", "-"]), "\u{feff}quokkaz\r\n".as_bytes()));
    assert_gone(&sandbox, "quokkaz");
}

fn log_line(sandbox: &Sandbox, session: &str, time: &str, text: &str) -> String {
    json!({ "session": session, "time": time, "kind": "prompt", "text": text, "cwd": sandbox.project }).to_string()
        + "\n"
}

#[test]
fn events_of_any_date_are_forgotten() {
    for what in [&["abc42"][..], &["--project", "."], &["--until", "2027-01-01"], &["--since", "2020-01-01"]] {
        let sandbox = Sandbox::new();
        let _idle = sandbox.without_worker();
        let dated = [
            ("2026-03-14T09:30:00Z", "ordinary"),
            ("0001-01-01T00:00:00Z", "ancient"),
            ("9999-12-01T00:00:00Z", "distant"),
        ];
        let log =
            sandbox.write("log.jsonl", dated.map(|(time, text)| log_line(&sandbox, "abc42", time, text)).concat());
        sandbox.run(&["ingest", log.to_str().unwrap()]);
        sandbox.run(&[&["forget", "--yes"], what].concat());
        let left = ["ordinary", "ancient", "distant"].map(|word| sandbox.holds(word));
        assert_eq!(left, [false, what[0] == "--since", what[0] == "--until"], "{what:?}");
    }
}

#[test]
fn a_turn_is_forgotten_before_it_is_captured() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    sandbox.transcript().turn("the door code is hunterquokka99", "yes");
    assert!(sandbox.run(&["forget", "--yes", "--text", "hunterquokka99"]).contains("recorded later"));
    let mut uncaptured = sandbox.transcript();
    uncaptured.turn("regretword", "yes");
    sandbox.run(&["forget", "--yes", &uncaptured.id]);
    uncaptured.fork(&sandbox);
    sandbox.run(&["ingest"]);
    assert!(sandbox.holds("door code") && !sandbox.holds("hunterquokka99") && !sandbox.holds("regretword"));
}

#[test]
fn a_word_in_a_folders_name_goes_everywhere_and_the_project_stays_one() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let folder = sandbox.write("zebracorp/.git/HEAD", "").ancestors().nth(2).unwrap().to_owned();
    let mut transcript = sandbox.transcript_in(&folder);
    transcript.path = sandbox.write(".claude/projects/-home-zebracorp/one.jsonl", "");
    transcript.turn(&filler(9000), "middleword").turn(&filler(9000), "yes");
    sandbox.run(&["ingest"]);
    sandbox.remember(&["--tag", "ZebraCorp", "A tagged note"]);
    sandbox.run(&["forget", "--yes", "--text", "ZebraCorp"]);
    transcript.turn("one more", "yes");
    sandbox.run(&["ingest"]);
    // Only a read from the start would notice this.
    let edited = fs::read_to_string(&transcript.path).unwrap().replace("middleword", "editedword");
    fs::write(&transcript.path, edited).unwrap();
    transcript.turn("and another", "yes");
    sandbox.transcript_in(&folder).turn("a second session", "yes");
    assert_eq!(sandbox.json(&["ingest"])["events"], 4);
    assert!(!sandbox.holds("zebracorp"));
    assert_eq!(sandbox.items(&["sessions", "--project", folder.to_str().unwrap()]).len(), 2);
    assert_eq!(sandbox.json(&["status"])["agents"][0]["behind"], 0);
}

#[test]
fn a_ref_that_fits_two_things_is_refused_and_their_whole_refs_are_offered() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let event = |uid: &str, text: &str| json!({ "event": { "uid": uid, "kind": "prompt", "time": "2026-03-14T09:30:00Z", "text": text } });
    let session =
        |id: &str| json!({ "session": { "project": "p", "root": null, "info": { "agent": "other", "id": id } } });
    let lines = [
        json!({ "hansard": { "format": 1 } }),
        session("one"),
        event("aaaaaaaaaaaaaa0000000001", "firstword"),
        event("aaaaaaaaaaaaaa0000000002", "secondword"),
        event("bbbbbbbbbbbbbb0000000001", "thirdword"),
        session("e-bbbbbbbbbbbbbb"),
        event("cccccccccccccc0000000001", "fourthword"),
        json!({ "end": {} }),
    ];
    sandbox.write("all.jsonl", lines.map(|line| format!("{line}\n")).concat());
    sandbox.run(&["import", "../all.jsonl"]);
    assert!(sandbox.fails(&["forget", "--yes", "e-aaaaaaaaaaaaaa"]).contains("e-aaaaaaaaaaaaaa0000000002"));
    assert!(sandbox.fails(&["forget", "--yes", "e-bbbbbbbbbbbbbb"]).contains("fits several"));
    sandbox.run(&["forget", "--yes", "e-aaaaaaaaaaaaaa0000000002"]);
    assert!(sandbox.count("events") == 3 && !sandbox.holds("secondword"));
}

#[test]
fn a_name_that_is_also_another_projects_folder_is_refused() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    sandbox.write("shop/api/.git/config", "[remote \"origin\"]\nurl = git@example.com:dev/gateway.git\n");
    sandbox.write("api/.git/HEAD", "");
    for folder in ["shop/api", "api"] {
        sandbox.transcript_in(sandbox.home.join(folder)).turn("hello", "yes");
    }
    assert!(sandbox.fails(&["forget", "--yes", "--project", "api"]).contains("example.com/dev/gateway"));
    assert_eq!(sandbox.count("sessions"), 2);
}

#[test]
fn what_was_forgotten_stays_gone_when_a_lost_record_is_restored() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    sandbox.transcript().turn("regretword", "the code is hunterquokka99");
    sandbox.run(&["ingest"]);
    sandbox.run(&["backup", "../before.db"]);
    sandbox.run(&["forget", "--yes", &sandbox.top("regretword")]);
    sandbox.run(&["forget", "--yes", "--text", "hunterquokka99"]);
    fs::write(sandbox.store.join("hansard.db"), "not a database any more").unwrap();
    sandbox.run(&["restore", "--yes", "../before.db"]);
    assert!(sandbox.holds("the code is") && !sandbox.holds("regretword") && !sandbox.holds("hunterquokka99"));
}
