//! A project is a repository.

mod changes;
mod identity;

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::json;

use crate::support::{Sandbox, string, succeeded};

fn git(sandbox: &Sandbox, folder: &Path, arguments: &str) {
    std::fs::create_dir_all(folder).unwrap();
    succeeded(
        sandbox
            .program("git")
            .current_dir(folder)
            .args(["-c", "user.name=t", "-c", "user.email=t@example.com"])
            .args(arguments.split(' '))
            .output()
            .unwrap(),
    );
}

fn keys(sandbox: &Sandbox) -> BTreeSet<String> {
    sandbox.items(&["projects"]).iter().map(|project| string(&project["key"])).collect()
}

/// The addresses of each project.
fn groups(sandbox: &Sandbox) -> Vec<Vec<String>> {
    let addresses = |project: &serde_json::Value| project["addresses"].as_array().unwrap().iter().map(string).collect();
    sandbox.items(&["projects"]).iter().map(addresses).collect()
}

#[test]
fn worktrees_subfolders_and_clones_are_one_project() {
    let mut sandbox = Sandbox::new();
    let [main, worktree, clone] = ["a", "b", "c"].map(|name| sandbox.home.join(name));
    ["init -q", "commit -q --allow-empty -m first", "worktree add -q ../b"]
        .iter()
        .for_each(|step| git(&sandbox, &main, step));
    sandbox.project = main.clone();
    sandbox.remember(&["prices are in cents"]);
    sandbox.transcript_in(&worktree).turn("worktreeword", "yes").edit("cart.py");
    assert!(sandbox.hook("SessionStart", &sandbox.transcript_in(&worktree), json!({})).contains("prices are in cents"));
    sandbox.run(&["ingest"]);

    git(&sandbox, &main, "worktree remove ../b");
    git(&sandbox, &main, "remote add origin git@example.com:dev/shop.git");
    ["init -q", "remote add origin https://example.com/dev/shop"].iter().for_each(|step| git(&sandbox, &clone, step));
    sandbox.transcript_in(&clone).turn("cloneword", "yes").edit("cart.py");
    sandbox.transcript_in(main.join("web")).turn("subfolderword", "yes").edit("../cart.py");
    sandbox.run(&["ingest"]);
    assert_eq!(keys(&sandbox), ["example.com/dev/shop".to_owned()].into());
    assert_eq!(sandbox.items(&["blame", "cart.py"]).len(), 3);
    assert_eq!(sandbox.items(&["notes"]).len(), 1);
}

#[test]
fn folders_of_one_name_are_two_projects_in_any_order_even_when_gone() {
    for order in [["/a/api", "/b/api", "/a/api/web", "/home/dev"], ["/a/api/web", "/home/dev", "/b/api", "/a/api"]] {
        let sandbox = Sandbox::new();
        for folder in order.into_iter().chain(["/home/dev/site", "/b/api/.worktrees/fix"]) {
            sandbox.transcript_in(folder).turn(&format!("work in {folder}"), "yes");
            sandbox.run(&["ingest"]);
        }
        assert_eq!(keys(&sandbox), ["/a/api", "/b/api", "/home/dev", "/home/dev/site"].map(String::from).into());
        let context = sandbox.hook("SessionStart", &sandbox.transcript_in("/a/api"), json!({}));
        assert!(context.contains("/a/api/web") && !context.contains("/b/api"), "{context}");
    }
}

#[test]
fn a_removed_worktrees_session_keeps_its_branch_and_folder() {
    let mut sandbox = Sandbox::new();
    let [main, worktree] = ["a", "b"].map(|name| sandbox.home.join(name));
    for step in ["init -q", "commit -q --allow-empty -m first", "worktree add -q ../b"] {
        git(&sandbox, &main, step);
    }
    let mut transcript = sandbox.transcript_in(&worktree);
    let record = transcript.record("user", "worktreeword".into());
    transcript.append(record.replacen('{', r#"{"gitBranch":"b","#, 1) + "\n");
    sandbox.run(&["ingest"]);
    git(&sandbox, &main, "worktree remove ../b");
    sandbox.project = main;
    let session = &sandbox.items(&["sessions"])[0];
    assert_eq!((&session["branch"], &session["cwd"]), (&json!("b"), &json!(worktree)));
}

#[test]
fn notes_do_not_cross_between_folders_of_one_name() {
    let mut sandbox = Sandbox::new();
    for (folder, note) in [("a/api/web", "webrule"), ("b/api", "otherrule"), ("a/api", "toprule")] {
        sandbox.project = sandbox.home.join(folder);
        std::fs::create_dir_all(&sandbox.project).unwrap();
        // The sandbox is below this repository's own `.git`, so each project needs one.
        for top in ["a/api/.git", "b/api/.git"] {
            std::fs::create_dir_all(sandbox.home.join(top)).unwrap();
        }
        sandbox.remember(&[note]);
    }
    for (folder, expected) in [("a/api", [true, false, true]), ("b/api", [false, true, false])] {
        let context = sandbox.hook("SessionStart", &sandbox.transcript_in(sandbox.home.join(folder)), json!({}));
        assert_eq!(["webrule", "otherrule", "toprule"].map(|note| context.contains(note)), expected);
    }
}

#[test]
fn a_folder_longer_than_any_real_one_is_cut() {
    let sandbox = Sandbox::new();
    sandbox.transcript_in("/a".repeat(5000)).turn("deepword", "yes");
    sandbox.run(&["ingest"]);
    assert!(sandbox.finds("deepword") && keys(&sandbox).iter().all(|key| key.len() <= 4096));
}
