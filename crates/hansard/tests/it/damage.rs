//! Kills, full disks and damaged files: the store is as it was or as it should be, and never wrong in silence.

use std::fs;
use std::path::{Path, PathBuf};

use hansard_model::{Details, Event, Kind, SessionInfo, Time, Uid};
use serde_json::json;

use crate::support::{Sandbox, eventually, files, filler, string};

const KILLED: i32 = 137;

/// The bytes of a store's files, to go back to.
struct Snapshot(Vec<(PathBuf, Vec<u8>)>);

impl Snapshot {
    fn of(sandbox: &Sandbox) -> Self {
        let kept = files(&sandbox.store).into_iter().filter(|file| !file.ends_with("worker.lock"));
        Self(kept.map(|file| (file.clone(), fs::read(file).unwrap())).collect())
    }

    fn put_back(&self, sandbox: &Sandbox) {
        for path in fs::read_dir(&sandbox.store).unwrap().map(|entry| entry.unwrap().path()) {
            if !path.ends_with("worker.lock") {
                fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path)).unwrap();
            }
        }
        // An index's list of files is written after them.
        let (lists, others): (Vec<_>, Vec<_>) = self.0.iter().partition(|(file, _)| file.ends_with("meta.json"));
        for (file, bytes) in others.into_iter().chain(lists) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, bytes).unwrap();
        }
        // The binary's own files are private, and `doctor` checks that.
        assert!(sandbox.program("chmod").args(["-R", "go-rwx"]).arg(&sandbox.store).status().unwrap().success());
    }
}

/// Returns the id of the session with the quokkaz.
fn small() -> (Sandbox, fs::File, String) {
    let sandbox = Sandbox::new();
    let (idle, mut secret) = (sandbox.without_worker(), sandbox.transcript());
    secret.turn("the quokkaz plan", "fine").edit("src/quokkaz.rs");
    sandbox.transcript().turn("the wombat plan", "fine").edit("src/cart.rs");
    sandbox.remember(&["the koala rule"]);
    sandbox.run(&["ingest"]);
    (sandbox, idle, secret.id)
}

/// All that was said, without the rules, whose times differ from run to run.
fn contents(sandbox: &Sandbox) -> Vec<String> {
    sandbox.run(&["export", "-"]).lines().filter(|line| !line.starts_with("{\"erasure\"")).map(str::to_owned).collect()
}

/// Fails the command at each step in turn. Search must work straight away, and after the next capture the store must
/// be sound, and as before or as after. `check` is told which.
fn at_every_step(sandbox: &Sandbox, command: &[&str], check: impl Fn(bool)) {
    let (start, before) = (Snapshot::of(sandbox), contents(sandbox));
    sandbox.run(command);
    let after = contents(sandbox);
    let has_new_record = matches!(command[0], "restore" | "ingest");
    for (fault, code) in [("kill", KILLED), ("full", 1)] {
        for step in 1.. {
            start.put_back(sandbox);
            let output = sandbox.command(command).env("HANSARD_FAULT", format!("{fault}:{step}")).output().unwrap();
            println!("{fault}:{step}: {output:?}");
            if output.status.success() {
                assert!(step > 1 && contents(sandbox) == after);
                break;
            }
            assert_eq!(output.status.code(), Some(code));
            assert!(!String::from_utf8_lossy(&output.stderr).contains("panicked"));
            let search = sandbox.command(&["search", "wombat"]).output().unwrap();
            let said = String::from_utf8_lossy(&[search.stdout, search.stderr].concat()).into_owned();
            assert!(
                said.contains("wombat plan")
                    || (has_new_record && said.contains("catching up"))
                    || said.contains("wombat fail"),
                "{said}"
            );
            sandbox.run(&["ingest"]);
            sandbox.run(&["doctor"]);
            let now = contents(sandbox);
            assert!(now == before || now == after);
            check(now == after);
        }
    }
}

#[test]
fn forgetting_a_session_survives_a_fault_at_every_step() {
    let (sandbox, _idle, id) = small();
    at_every_step(&sandbox, &["forget", "--yes", &id], |is_done| assert_eq!(sandbox.holds("quokkaz"), !is_done));
}

#[test]
fn forgetting_a_string_survives_a_fault_at_every_step() {
    let (sandbox, _idle, _) = small();
    sandbox.remember(&["a note on quokkaz"]);
    at_every_step(&sandbox, &["forget", "--yes", "--text", "quokkaz"], |is_done| {
        assert_eq!(sandbox.holds("quokkaz"), !is_done)
    });
}

#[test]
fn reindex_survives_a_fault_at_every_step() {
    let (sandbox, _idle, _) = small();
    at_every_step(&sandbox, &["reindex"], |_| assert!(sandbox.finds("quokkaz") && sandbox.finds("koala")));
}

#[test]
fn restore_survives_a_fault_at_every_step() {
    let (sandbox, _idle, _) = small();
    sandbox.run(&["backup", "../good.db"]);
    sandbox.remember(&["the later platypus"]);
    sandbox.run(&["forget", "--yes", "--text", "quokkaz"]);
    at_every_step(&sandbox, &["restore", "--yes", "../good.db"], |is_done| {
        assert!(sandbox.finds("platypus") != is_done && !sandbox.holds("quokkaz"));
    });
}

/// Writes an export of one session with this many events.
fn export_of(sandbox: &Sandbox, events: u32, padding: usize) {
    let info = SessionInfo { agent: "pi".to_owned(), id: "long".to_owned(), ..SessionInfo::default() };
    let event = |at: u32| {
        let (uid, text) = (Uid::of(&[&at.to_string()]), format!("item{at}x {}", filler(padding)));
        json!({ "event": Event { uid, kind: Kind::Answer, time: Time(at.into()), text, details: Details::default() } })
    };
    let start = [json!({ "hansard": { "format": 1 } }), json!({ "session": { "project": "long", "info": info } })];
    let lines = start.into_iter().chain((1..=events).map(event)).chain([json!({ "end": {} })]);
    sandbox.write("long.jsonl", lines.map(|line| format!("{line}\n")).collect::<String>());
}

#[test]
fn import_survives_a_fault_at_every_step() {
    let (sandbox, _idle, _) = small();
    export_of(&sandbox, 20, 100);
    at_every_step(&sandbox, &["import", "../long.jsonl"], |is_done| assert_eq!(sandbox.finds("item20x"), is_done));
}

#[test]
fn forgetting_leaves_no_index_file_behind_though_their_list_was_lost() {
    let (sandbox, _idle, id) = small();
    fs::remove_file(index_files(&sandbox).iter().find(|file| file.ends_with(".managed.json")).unwrap()).unwrap();
    sandbox.run(&["forget", "--yes", &id]);
    assert!(!sandbox.holds("quokkaz") && sandbox.finds("wombat"));
}

fn index_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    files(&sandbox.store).into_iter().filter(|file| file.to_string_lossy().contains("/words-")).collect()
}

fn flip(file: &Path, at: usize) {
    let mut bytes = fs::read(file).unwrap();
    bytes[at] ^= 0x10;
    fs::write(file, bytes).unwrap();
}

#[test]
fn repair_keeps_every_one_of_10001_events() {
    let (sandbox, _idle, _) = small();
    export_of(&sandbox, 10_001, 0);
    sandbox.run(&["import", "../long.jsonl"]);
    let before = contents(&sandbox);
    index_files(&sandbox).iter().for_each(|file| fs::write(file, "junk").unwrap());
    assert!(sandbox.fails(&["doctor"]).contains("FAULT word index"));
    sandbox.run(&["reindex"]);
    assert!(sandbox.finds("item1x") && sandbox.finds("item10001x") && contents(&sandbox) == before);
    sandbox.run(&["doctor"]);
}

#[test]
fn no_damaged_file_makes_anything_panic_or_answer_wrongly_in_silence() {
    let (sandbox, _idle, _) = small();
    let questions = [&["search", "wombat"][..], &["search", "koala"], &["blame", "src/cart.rs"], &["export", "-"]];
    let (start, right) = (Snapshot::of(&sandbox), questions.map(|question| sandbox.run(question)));
    for (file, bytes) in start.0.iter().filter(|(_, bytes)| !bytes.is_empty()) {
        for harm in ["truncated", "flipped", "deleted"] {
            start.put_back(&sandbox);
            match harm {
                "truncated" => fs::write(file, &bytes[..bytes.len() / 2]).unwrap(),
                "flipped" => flip(file, bytes.len() / 2),
                _ => fs::remove_file(file).unwrap(),
            }
            for (question, right) in questions.iter().zip(&right) {
                let output = sandbox.command(question).output().unwrap();
                let (said, case) =
                    (String::from_utf8_lossy(&output.stderr), format!("{file:?} {harm}, {question:?}: {output:?}"));
                assert!(matches!(output.status.code(), Some(0 | 1)) && !said.contains("panicked"), "{case}");
                assert!(
                    output.stdout == right.as_bytes() || said.contains("error: ") || said.contains("catching up"),
                    "{case}"
                );
            }
            let doctor = sandbox.command(&["doctor"]).output().unwrap();
            assert!(
                matches!(doctor.status.code(), Some(0 | 1)) && doctor.stderr.is_empty(),
                "{file:?} {harm}: {doctor:?}"
            );
        }
    }
}

#[test]
fn a_damaged_or_deleted_index_is_rebuilt_unasked() {
    let harms: [fn(&Path); 2] = [|file| fs::remove_file(file).unwrap(), |file| flip(file, 9)];
    for harm in harms {
        let (sandbox, idle, _) = small();
        let derived = files(&sandbox.store)
            .into_iter()
            .filter(|file| file.extension().is_some_and(|end| end == "term" || end == "db"));
        derived.filter(|file| !file.ends_with("hansard.db")).for_each(|file| harm(&file));
        assert!(sandbox.fails(&["search", "wombat"]).contains("catching up"));
        drop(idle);
        for (question, answer) in [(["search", "wombat"], "wombat plan"), (["blame", "src/cart.rs"], "wombat plan")] {
            eventually(|| {
                String::from_utf8_lossy(&sandbox.command(&question).output().unwrap().stdout).contains(answer)
            });
        }
    }
}

fn find(bytes: &[u8], part: &[u8]) -> usize {
    bytes.windows(part.len()).position(|window| window == part).unwrap()
}

#[test]
fn salvage_copies_all_but_the_damaged_block_and_note_and_leaves_the_record_alone() {
    let (mut sandbox, _idle, _) = small();
    export_of(&sandbox, 60, 5000);
    sandbox.remember(&["the doomed platypus"]);
    sandbox.run(&["forget", "--yes", "--text", "quokkaz"]);
    sandbox.run(&["import", "../long.jsonl"]);
    sandbox.run(&["backup", "../good.db"]);
    let (events, record) = (sandbox.count("events"), sandbox.store.join("hansard.db"));
    let sql = "SELECT substr(data, 20000, 16), last - first + 1 FROM blocks ORDER BY length(data) DESC";
    let (inside, held): (Vec<u8>, u64) =
        rusqlite::Connection::open(&record).unwrap().query_row(sql, [], |row| Ok((row.get(0)?, row.get(1)?))).unwrap();
    for part in [&inside[..], b"doomed platypus"] {
        flip(&record, find(&fs::read(&record).unwrap(), part));
    }
    let damaged = fs::read(&record).unwrap();

    assert!(sandbox.fails(&["doctor"]).contains("--salvage"));
    assert!(sandbox.fails(&["backup", "../good.db"]).contains("damaged"));
    let report = sandbox.json(&["doctor", "--salvage", "../saved"]);
    assert!(report["events_lost"] == held && report["saved"]["events"] == events - held, "{report}");
    assert!(report["incomplete"] == json!(["notes"]) && fs::read(&record).unwrap() == damaged);

    sandbox.run(&["restore", "--yes", "../good.db"]);
    assert!(sandbox.finds("platypus") && files(&sandbox.store).iter().any(|file| fs::read(file).unwrap() == damaged));

    sandbox.store = string(&report["store"]).into();
    let _idle = sandbox.without_worker();
    sandbox.run(&["ingest"]);
    sandbox.run(&["doctor"]);
    assert!(sandbox.finds("wombat") && sandbox.finds("koala") && !sandbox.holds("quokkaz"));
}

#[test]
fn a_record_that_is_gone_or_cut_short_is_never_replaced_by_an_empty_one() {
    let (sandbox, _idle, _) = small();
    sandbox.run(&["backup", "../good.db"]);
    let record = sandbox.store.join("hansard.db");
    for length in [None, Some(0), Some(10_000)] {
        let bytes = fs::read(&record).unwrap();
        length.map_or_else(|| fs::remove_file(&record), |length| fs::write(&record, &bytes[..length])).unwrap();
        for command in [&["ingest"][..], &["remember", "x"], &["status"], &["doctor"]] {
            sandbox.fails(command);
        }
        assert_eq!(fs::read(&record).ok().map(|left| left.len()), length);
        sandbox.run(&["restore", "--yes", "../good.db"]);
        assert!(sandbox.finds("wombat"));
        sandbox.run(&["doctor"]);
    }
}

#[test]
fn an_upgrade_survives_a_fault_at_every_step_and_every_old_ref_resolves() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    crate::data::unpack_store(&sandbox, 1);
    let old = rusqlite::Connection::open(sandbox.store.join("hansard.db")).unwrap();
    let events: u64 = old.query_row("SELECT count(*) FROM events", [], |row| row.get(0)).unwrap();
    drop(old);
    let listed = sandbox.items(&["sessions"]).into_iter().chain(sandbox.items(&["notes", "--all"]));
    let mut refs: Vec<String> = listed.map(|item| string(&item["ref"])).collect();
    for line in contents(&sandbox) {
        let line: serde_json::Value = serde_json::from_str(&line).unwrap();
        refs.extend(line["event"]["uid"].as_str().map(|uid| format!("e-{}", &uid[..14])));
    }
    assert!(refs.len() > 20);
    let format = || {
        let record = rusqlite::Connection::open(sandbox.store.join("hansard.db")).unwrap();
        record.query_row("PRAGMA user_version", [], |row| row.get::<_, u32>(0)).unwrap()
    };
    assert_eq!(format(), 1);
    at_every_step(&sandbox, &["ingest"], |_| {
        assert!(format() > 1 && sandbox.count("events") == events && sandbox.finds("wombat"));
    });
    for reference in refs {
        sandbox.run(&["show", &reference]);
    }
}
