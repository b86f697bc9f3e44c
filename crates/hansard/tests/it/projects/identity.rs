//! What joins the remotes and folders of one repository, and what must not.

use std::fs;

use serde_json::json;

use super::{git, groups};
use crate::support::{Sandbox, string};

const SHOP: &str = "example.com/dev/shop";

fn pushes_to(sandbox: &Sandbox, folder: &str, remote: &str) {
    let output = format!("To example.com:{remote}.git\n * [new branch] fix -> fix");
    sandbox.transcript_in(folder).turn("push it", "yes").shell("git push -u origin fix", 0, &output);
}

fn logs(sandbox: &Sandbox, folder: &str, output: &str) {
    sandbox.transcript_in(folder).turn("what is new?", "this").shell("git log --oneline", 0, output);
}

#[test]
fn a_renamed_remote_keeps_its_rules_and_is_forgotten_whole() {
    let mut sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    sandbox.project = sandbox.home.join("a");
    for step in ["init -q", "commit -q --allow-empty -m first", "remote add origin git@example.com:dev/shop.git"] {
        git(&sandbox, &sandbox.project, step);
    }
    sandbox.remember(&["--pin", "Prices are in cents"]);
    sandbox.transcript().turn("beforeword", "yes");
    sandbox.run(&["ingest"]);

    git(&sandbox, &sandbox.project, "remote set-url origin git@example.com:team/store.git");
    assert!(sandbox.run(&["context"]).contains("Prices are in cents"));
    sandbox.transcript().turn("afterword", "yes");
    sandbox.run(&["ingest"]);
    assert_eq!(groups(&sandbox), [["example.com/team/store", SHOP]]);
    for name in [".", "store", "shop", SHOP] {
        assert_eq!(sandbox.items(&["sessions", "--project", name]).len(), 2, "{name}");
    }

    let other = Sandbox::new();
    other.write("all.jsonl", sandbox.run(&["export", "-"]));
    other.run(&["import", "../all.jsonl"]);
    assert_eq!(groups(&other), groups(&sandbox));

    sandbox.run(&["forget", "--yes", "--project", "."]);
    sandbox.run(&["ingest"]);
    assert!(["beforeword", "afterword", "in cents"].iter().all(|text| !sandbox.holds(text)));
}

#[test]
fn another_repository_that_takes_a_folder_gets_none_of_its_history() {
    let mut sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    sandbox.project = sandbox.home.join("api");
    for owner in ["dev", "client"] {
        let _ = fs::remove_dir_all(&sandbox.project);
        git(&sandbox, &sandbox.project, "init -q");
        git(&sandbox, &sandbox.project, &format!("commit -q --allow-empty -m {owner}"));
        git(&sandbox, &sandbox.project, &format!("remote add origin git@example.com:{owner}/api.git"));
        assert!(!sandbox.run(&["context"]).contains("rule of"));
        sandbox.remember(&["--pin", &format!("A rule of {owner}")]);
        sandbox.transcript().turn("work", "yes");
        sandbox.run(&["ingest"]);
    }
    assert_eq!(groups(&sandbox), [["example.com/client/api"], ["example.com/dev/api"]]);
}

#[test]
fn folders_that_are_gone_are_joined_by_what_their_transcripts_show_in_any_order() {
    let sessions: [fn(&Sandbox); 7] = [
        |sandbox| pushes_to(sandbox, "/one/shop", "dev/shop"),
        |sandbox| {
            let opened = "https://example.com/dev/shop/pull/7";
            sandbox.transcript_in("/two/oslo").turn("open it", "yes").shell("gh pr create --fill", 0, opened);
        },
        |sandbox| logs(sandbox, "/two/oslo", "abc1234 one\ndef5678 two"),
        |sandbox| logs(sandbox, "/three/work", "0a1b2c3 three\nabc1234 one\ndef5678 two"),
        |sandbox| pushes_to(sandbox, "/four/shop", "stranger/blog"),
        |sandbox| logs(sandbox, "/five/shop", "fedcba9 other"),
        |sandbox| {
            let output = "To example.com:dev/shop.git";
            sandbox.transcript_in("/six/notes").turn("there", "yes").shell("cd /one/shop && git push", 0, output);
        },
    ];
    for seed in 0..3 {
        let sandbox = Sandbox::new();
        let _idle = sandbox.without_worker();
        let mut sessions = sessions;
        fastrand::Rng::with_seed(seed).shuffle(&mut sessions);
        for session in sessions {
            session(&sandbox);
            sandbox.run(&["ingest"]);
        }
        let mut found = groups(&sandbox);
        found.iter_mut().for_each(|group| group.sort());
        found.sort();
        let expected: [&[&str]; 4] =
            [&["/five/shop"], &["/four/shop"], &["/one/shop", "/three/work", "/two/oslo"], &["/six/notes"]];
        assert_eq!(found, expected);
    }
}

#[test]
fn deleted_worktrees_join_the_repository_that_they_were_of() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/.git/config", "[remote \"origin\"]\nurl = git@example.com:dev/shop.git\n");
    sandbox.transcript().turn("in the main checkout", "yes");
    for folder in ["conductor/workspaces/shop/oslo", "conductor/workspaces/shop/lima", "shop.worktrees/fix"] {
        sandbox.transcript_in(sandbox.home.join(folder)).turn("in a worktree", "yes");
    }
    for city in ["oslo", "quito"] {
        sandbox.transcript_in(format!("/home/dev/conductor/workspaces/blog/{city}")).turn("elsewhere", "yes");
    }
    sandbox.run(&["ingest"]);
    let sessions_of = |name| sandbox.items(&["sessions", "--project", name]).len();
    assert_eq!([sessions_of("."), sessions_of("blog"), groups(&sandbox).len()], [4, 2, 2]);
}

#[test]
fn a_submodule_gets_its_superprojects_rules_and_blame_sees_both() {
    let mut sandbox = Sandbox::new();
    let [outer, library] = ["app", "library"].map(|name| sandbox.home.join(name));
    for folder in [&outer, &library] {
        git(&sandbox, folder, "init -q");
        git(&sandbox, folder, &format!("commit -q --allow-empty -m {}", folder.display()));
    }
    git(&sandbox, &outer, "-c protocol.file.allow=always submodule -q add ../library vendor");
    sandbox.project = outer.clone();
    sandbox.remember(&["--pin", "Prices are in cents"]);
    sandbox.transcript().turn("from above", "yes").edit("vendor/money.py");
    sandbox.project = outer.join("vendor");
    sandbox.transcript().turn("from within", "yes").edit("money.py");
    sandbox.run(&["ingest"]);
    assert!(sandbox.run(&["context"]).contains("Prices are in cents"));
    assert_eq!(sandbox.items(&["blame", "money.py"]).len(), 2);
    let superprojects: Vec<_> = sandbox.items(&["projects"]).iter().map(|one| one["superprojects"].clone()).collect();
    assert!(superprojects.len() == 2 && superprojects.contains(&json!([outer])), "{superprojects:?}");
}

#[test]
fn a_search_that_finds_little_here_names_the_project_that_has_it() {
    let sandbox = Sandbox::new();
    sandbox.transcript().turn("the cache is cold", "yes");
    sandbox.transcript_in("/elsewhere/blog").turn("the walrus cache eviction is broken", "yes");
    sandbox.run(&["ingest"]);
    let notices = |query| sandbox.json(&["search", "--project", ".", query])["notices"].to_string();
    assert!(notices("walrus cache eviction").contains("`blog` has a strong match"));
    assert!(!notices("cache").contains("strong match"));
    assert_eq!(string(&sandbox.search("walrus cache eviction", &["--project", "blog"])[0]["project"]), "blog");
}

#[test]
fn copies_of_a_template_stay_apart_once_each_has_its_own_remote() {
    let mut sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let template = sandbox.home.join("template");
    for step in ["init -q", "commit -q --allow-empty -m first"] {
        git(&sandbox, &template, step);
    }
    for client in ["bakery", "florist"] {
        sandbox.project = sandbox.home.join(client);
        git(&sandbox, &sandbox.project, "clone -q ../template .");
        for remote in ["public/starter".to_owned(), format!("dev/{client}")] {
            git(&sandbox, &sandbox.project, &format!("remote set-url origin git@example.com:{remote}.git"));
            sandbox.transcript().turn("work", "yes");
            sandbox.run(&["ingest"]);
        }
        sandbox.remember(&["--pin", &format!("A rule of the {client}")]);
    }
    let context = sandbox.run(&["context"]);
    assert!(groups(&sandbox).len() == 3 && context.contains("florist") && !context.contains("bakery"), "{context}");
}

#[test]
fn a_remote_that_was_set_by_a_slip_joins_nothing() {
    let mut sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    for (folder, remotes) in [("store", &["store"][..]), ("blog", &["blog", "store", "blog"])] {
        sandbox.project = sandbox.home.join(folder);
        git(&sandbox, &sandbox.project, "init -q");
        git(&sandbox, &sandbox.project, &format!("commit -q --allow-empty -m {folder}"));
        for remote in remotes {
            git(&sandbox, &sandbox.project, &format!("config remote.origin.url git@example.com:dev/{remote}.git"));
            sandbox.transcript().turn("work", "yes");
            sandbox.run(&["ingest"]);
        }
    }
    assert_eq!(groups(&sandbox), [["example.com/dev/blog"], ["example.com/dev/store"]]);
}

#[test]
#[cfg(unix)]
fn a_checkout_without_a_remote_keeps_its_rules_when_it_is_moved() {
    let mut sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    sandbox.remember(&["--pin", "Prices are in cents"]);
    let moved = sandbox.home.join("store");
    fs::rename(std::mem::replace(&mut sandbox.project, moved.clone()), moved).unwrap();
    assert!(sandbox.run(&["context"]).contains("Prices are in cents"));
    sandbox.transcript().turn("work", "yes");
    sandbox.run(&["ingest"]);
    assert!(groups(&sandbox).len() == 1 && sandbox.run(&["context"]).contains("Prices are in cents"));
}

#[test]
fn a_hosts_addresses_for_the_web_and_for_ssh_are_one_project() {
    let sandbox = Sandbox::new();
    let urls = [
        "https://me@dev.azure.com/org/team/_git/api",
        "git@ssh.dev.azure.com:v3/org/team/api",
        "https://git.example.com/scm/team/web.git",
        "ssh://git@git.example.com:7999/team/web.git",
        "ssh://git@ssh.github.com:443/dev/shop.git",
        "git@github.com:dev/shop.git",
    ];
    for (at, url) in urls.iter().enumerate() {
        sandbox.write(&format!("clone{at}/.git/config"), format!("[remote \"origin\"]\nurl = {url}\n"));
        sandbox.transcript_in(sandbox.home.join(format!("clone{at}"))).turn("work", "yes");
    }
    sandbox.run(&["ingest"]);
    assert_eq!(groups(&sandbox).iter().map(Vec::len).collect::<Vec<_>>(), [2, 2, 2]);
}
