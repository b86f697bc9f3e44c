//! A write that was acknowledged is kept.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use crate::serve::Server;
use crate::support::{Sandbox, filler, string};

fn titles(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    sandbox.items(&[&["notes"], flags].concat()).iter().map(|note| string(&note["title"])).collect()
}

#[test]
fn edits_of_different_fields_at_one_time_are_all_kept() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    for _ in 0..8 {
        let note = sandbox.remember(&["Before"]);
        let edits: [&[&str]; 3] = [&["After"], &["--importance", "5"], &["--tag", "db"]];
        let start =
            |edit: &[&str]| sandbox.command(&[&["notes", "edit", &note], edit].concat()).stdout(Stdio::null()).spawn();
        for mut child in edits.map(|edit| start(edit).unwrap()) {
            assert!(child.wait().unwrap().success());
        }
        let now = sandbox.json(&["show", &note]);
        assert_eq!(json!([now["title"], now["importance"], now["tags"]]), json!(["After", 5, ["db"]]));
    }
}

#[test]
fn an_edit_of_an_old_revision_overwrites_nothing_in_any_interface() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    let note = sandbox.remember(&["First"]);
    let seen = string(&sandbox.json(&["show", &note])["revision"]);
    let shown = sandbox.run(&["show", &note]);
    let short = &shown.split_once("revision ").unwrap().1[..hansard_core::notes::SHORT_REVISION];
    sandbox.run(&["notes", "edit", &note, "Second", "--revision", short]);

    let changes: [&[&str]; 5] = [
        &["edit", &note, "Third"],
        &["supersede", &note, "Third"],
        &["undo", &note],
        &["pin", &note],
        &["reject", &note],
    ];
    for change in changes {
        assert!(sandbox.fails(&[&["notes"], change, &["--revision", short]].concat()).contains("changed since"));
    }
    let path = format!("PATCH /api/notes/{note}");
    assert_eq!(server.with(&server.token, &path, json!({ "text": "Third", "revision": seen })).status, 409);
    let reply = server.tool(&server.token, "remember", json!({ "ref": note, "text": "Third", "revision": short }));
    assert!(reply.contains("changed since"), "{reply}");
    server.with(&server.token, &path, json!({ "importance": 5, "revision": seen })).json();
    let now = sandbox.json(&["show", &note]);
    assert_eq!(json!([now["title"], now["importance"]]), json!(["Second", 5]));
}

#[test]
fn undo_walks_back_one_step_at_a_time() {
    let sandbox = Sandbox::new();
    let note = sandbox.remember(&["One"]);
    for text in ["Two", "Three"] {
        sandbox.run(&["notes", "edit", &note, text]);
    }
    assert_eq!(sandbox.json(&["notes", "undo", &note])["title"], "Two");
    sandbox.run(&["notes", "edit", &note, "Four"]);
    for title in ["Two", "One"] {
        assert_eq!(sandbox.json(&["notes", "undo", &note])["title"], title);
    }
    assert!(sandbox.fails(&["notes", "undo", &note]).contains("no earlier revision"));
}

#[test]
fn undoing_a_supersession_from_either_end_leaves_one_rule() {
    for end in 0..2 {
        let sandbox = Sandbox::new();
        let old = sandbox.remember(&["--pin", "Use tabs"]);
        let new = string(&sandbox.json(&["notes", "supersede", &old, "Never use tabs"])["ref"]);
        sandbox.run(&["notes", "undo", [&old, &new][end]]);
        assert_eq!([titles(&sandbox, &[]), titles(&sandbox, &["--pinned"])], [["Use tabs"]; 2]);
        assert!(!sandbox.run(&["context"]).contains("Never"));
    }
}

#[test]
fn a_note_is_superseded_once_and_by_one_that_holds_wherever_it_did() {
    let sandbox = Sandbox::new();
    let old = sandbox.remember(&["--pin", "--global", "Deploy on Monday"]);
    let new = sandbox.remember(&["--supersedes", &old, "Deploy on Tuesday"]);
    assert!(sandbox.json(&["show", &new])["project"].is_null());
    assert!(sandbox.fails(&["notes", "supersede", &old, "Deploy on Wednesday"]).contains(&new));
    assert_eq!(titles(&sandbox, &["--pinned"]), ["Deploy on Tuesday"]);
}

#[test]
fn a_note_that_is_saved_while_a_restore_runs_is_kept() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    sandbox.transcript().turn("work", &filler(2_000_000));
    sandbox.run(&["ingest"]);
    sandbox.run(&["backup", "../good.db"]);
    let mut restore = sandbox.command(&["restore", "--yes", "../good.db"]).stdout(Stdio::null()).spawn().unwrap();
    // The draft that it works on is the first sign that it has begun.
    let is_draft = |entry: fs::DirEntry| entry.file_name().to_string_lossy().starts_with("restore-");
    while !fs::read_dir(&sandbox.store).unwrap().flatten().any(is_draft) && restore.try_wait().unwrap().is_none() {}
    sandbox.remember(&["Saved meanwhile"]);
    assert!(restore.wait().unwrap().success());
    assert_eq!(titles(&sandbox, &[]), ["Saved meanwhile"]);
}

#[test]
fn with_no_process_left_the_record_alone_holds_everything() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    sandbox.transcript().turn("the quokka plan", "yes");
    let writes: [&[&str]; 4] = [
        &["ingest"],
        &["remember", "A note"],
        &["facts", "add", "billing", "uses", "postgres"],
        &["projects", "rename", ".", "Store"],
    ];
    for write in writes {
        sandbox.run(write);
        let copy = Sandbox::new();
        fs::copy(sandbox.store.join("hansard.db"), copy.store.join("hansard.db")).unwrap();
        assert_eq!(copy.run(&["export", "-"]), sandbox.run(&["export", "-"]), "{write:?}");
    }
}

#[test]
fn doctor_notices_any_flipped_bit_that_changes_what_the_record_holds() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let mut transcript = sandbox.transcript();
    transcript.turn("the quokka plan", "yes").edit("cart.py");
    transcript.append(format!("{}\n", json!({ "type": "ai-title", "sessionId": transcript.id, "aiTitle": "A title" })));
    sandbox.run(&["facts", "add", "billing", "uses", "postgres"]);
    sandbox.remember(&["--tag", "db", "A note"]);
    sandbox.run(&["ingest"]);
    sandbox.run(&["projects", "rename", ".", "Store"]);
    let record = sandbox.store.join("hansard.db");
    let (whole, right) = (fs::read(&record).unwrap(), sandbox.run(&["export", "-"]));

    // The schema's own text is most of so small a record, so the flips are aimed at the rows, which end each page.
    let page_bytes = usize::from(u16::from_be_bytes([whole[16], whole[17]]));
    let is_schema = |page: &[u8]| page.windows(7).any(|word| word == b"CREATE ");
    let pages = whole.chunks(page_bytes).enumerate().filter(|(_, page)| !is_schema(page));
    let mut used: Vec<usize> = pages.flat_map(|(at, _)| at * page_bytes..(at + 1) * page_bytes).collect();
    used.retain(|at| whole[*at] != 0);
    let mut random = fastrand::Rng::with_seed(16);
    let mut changes = 0;
    for at in random.choose_multiple(used, 150) {
        let mut damaged = whole.clone();
        damaged[at] ^= 1 << random.u8(0..8);
        fs::write(&record, damaged).unwrap();
        if sandbox.command(&["export", "-"]).output().unwrap().stdout != right.as_bytes() {
            changes += 1;
            assert!(sandbox.fails(&["doctor"]).contains("FAULT"), "byte {at}");
        }
    }
    assert!(changes > 20);
}

#[test]
#[cfg(unix)]
fn doctor_reports_a_store_that_is_read_only() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    sandbox.remember(&["A note"]);
    sandbox.run(&["ingest"]);
    assert!(sandbox.program("chmod").arg("400").arg(sandbox.store.join("hansard.db")).status().unwrap().success());
    assert!(sandbox.fails(&["doctor"]).contains("read-only"));
}
