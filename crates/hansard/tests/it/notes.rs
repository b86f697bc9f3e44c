//! Notes.

use crate::support::{Sandbox, string};

#[test]
fn a_note_is_found_at_once_and_ranks_above_talk() {
    let sandbox = Sandbox::new();
    let _no_worker = sandbox.without_worker();
    sandbox.transcript().turn("which queue library do we use", "we use the queue library called rq");
    sandbox.run(&["ingest"]);
    let note = sandbox.remember(&["The queue library is rq, since it needs no broker of its own"]);
    let hits = sandbox.search("queue library", &[]);
    assert!(hits.len() == 2 && hits[0]["ref"] == note && hits[0]["session"].is_null());
    assert_eq!(
        sandbox.json(&["remember", "The queue library is rq, as it needs no broker"])["similar"][0]["ref"],
        note
    );
    assert!(sandbox.search("queue library", &["--project", "/elsewhere/blog"]).is_empty());
}

#[test]
fn an_edit_is_a_revision_that_can_be_undone() {
    let sandbox = Sandbox::new();
    let note = sandbox.remember(&["--kind", "decision", "--tag", "Db,ops", "Use sqlite\r\nIt is enough."]);
    sandbox.run(&["ingest"]);
    sandbox.run(&["notes", "edit", &note, "Use postgres", "--importance", "5"]);
    assert!(sandbox.finds("postgres") && !sandbox.finds("sqlite"));
    assert_eq!(sandbox.json(&["show", &note])["earlier"][0]["body"], "It is enough.");
    sandbox.run(&["notes", "undo", &note]);
    assert!(sandbox.finds("sqlite") && sandbox.count("notes") == 1);
    assert_eq!(sandbox.items(&["notes", "--tag", "db", "--kind", "decision"])[0]["importance"], 3);
}

#[test]
fn a_superseded_note_leaves_context_and_its_source_says_what_replaced_it() {
    let sandbox = Sandbox::new();
    sandbox.transcript().turn("deploys go through jenkins", "noted").turn("bye", "bye");
    let old = sandbox.remember(&["--source", &sandbox.top("jenkins"), "Old pipeline rules"]);
    let new = string(&sandbox.json(&["notes", "supersede", &old, "New pipeline rules"])["ref"]);
    let context = sandbox.run(&["context"]);
    assert!(context.contains(&new) && !context.contains(&old));
    assert!(
        string(&sandbox.search("jenkins", &[])[0]["remark"])
            .contains(&format!("superseded by {new}: New pipeline rules"))
    );
    assert_eq!(sandbox.top("pipeline rules"), new);
    sandbox.run(&["notes", "reject", &new]);
    assert!(!sandbox.run(&["context"]).contains(&new) && sandbox.items(&["notes", "--past"]).len() == 2);
}

#[test]
fn finished_tasks_expired_notes_and_other_projects_notes_are_not_injected() {
    let mut sandbox = Sandbox::new();
    let [task, done] = ["Rotate the keys", "Fix the footer"].map(|text| sandbox.remember(&["--kind", "task", text]));
    sandbox.run(&["notes", "done", &done]);
    let (expired, global) = (
        sandbox.remember(&["--expires", "2020-01-01", "Freeze"]),
        sandbox.remember(&["--global", "--expires", "30d", "Be brief"]),
    );
    sandbox.run(&["notes", "link", &task, &global]);
    assert_eq!(sandbox.json(&["show", &task])["link_refs"][0], global);
    let context = sandbox.run(&["context"]);
    assert_eq!([&task, &done, &expired, &global].map(|note| context.contains(note)), [true, false, false, true]);
    sandbox.project = sandbox.write("blog/.git/HEAD", "").ancestors().nth(2).unwrap().to_owned();
    assert_eq!(sandbox.json(&["context"])["refs"], serde_json::json!([global]));
}

#[test]
fn bad_notes_are_refused() {
    let sandbox = Sandbox::new();
    assert!(sandbox.fails(&["remember", " "]).contains("needs some text"));
    assert!(sandbox.fails(&["remember", "--importance", "9", "x"]).contains("1 to 5"));
    let huge = crate::support::fed(sandbox.command(&["remember", "-"]), &vec![b'x'; 2 << 20]);
    assert!(String::from_utf8_lossy(&huge.stderr).contains("at most 1 MB") && sandbox.count("notes") == 0);
}

#[test]
fn a_note_that_supersedes_another_stays_in_its_project() {
    let mut sandbox = Sandbox::new();
    let old = sandbox.remember(&["Old pipeline rules"]);
    let project = sandbox.json(&["show", &old])["project"].clone();
    sandbox.project = sandbox.write("blog/.git/HEAD", "").ancestors().nth(2).unwrap().to_owned();
    assert_eq!(sandbox.json(&["notes", "supersede", &old, "New pipeline rules"])["project"], project);
}

#[test]
fn superseding_never_leaves_a_standing_rule_without_a_successor() {
    let sandbox = Sandbox::new();
    let old = sandbox.remember(&["--pin", "Use MySQL"]);
    assert!(sandbox.fails(&["notes", "supersede", &old, "n-123"]).contains("n-123"));
    let new = sandbox.remember(&["--supersedes", &old, "Use Postgres"]);
    for other in [&old, &new] {
        assert!(sandbox.fails(&["notes", "supersede", &new, other]).contains("still holds"));
    }
    assert_eq!(
        sandbox.items(&["notes", "--pinned"]).iter().map(|note| string(&note["ref"])).collect::<Vec<_>>(),
        [new]
    );
}
