//! The user's say in what a project is, which never widens who can read it.

use super::groups;
use crate::serve::{Server, token};
use crate::support::Sandbox;
use crate::sync::team::{Team, repository};

fn names(sandbox: &Sandbox) -> Vec<String> {
    sandbox.items(&["projects"]).iter().map(|project| crate::support::string(&project["name"])).collect()
}

#[test]
fn twins_are_pointed_out_and_each_merge_rename_and_split_is_undone_in_turn() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    for folder in ["/a/api", "/b/api"] {
        sandbox.transcript_in(folder).turn(&format!("walrus in {folder}"), "yes").edit("cart.py");
    }
    sandbox.run(&["ingest"]);
    assert_eq!(sandbox.items(&["projects"])[0]["twins"][0], "/b/api");
    assert!(sandbox.fails(&["projects", "merge", "/b/api", "/a/api"]).contains("--yes"));

    let mut states = vec![sandbox.items(&["projects"])];
    sandbox.run(&["projects", "merge", "--yes", "/b/api", "/a/api"]);
    assert_eq!(groups(&sandbox), [["/a/api", "/b/api"]]);
    states.push(sandbox.items(&["projects"]));
    sandbox.run(&["projects", "rename", "api", "Backend"]);
    assert_eq!(names(&sandbox), ["Backend"]);
    assert_eq!(sandbox.search("walrus", &["--project", "backend"]).len(), 2);
    assert_eq!(sandbox.items(&["blame", "cart.py", "--project", "backend"]).len(), 2);
    states.push(sandbox.items(&["projects"]));
    sandbox.run(&["projects", "split", "/b/api"]);
    assert_eq!(names(&sandbox), ["Backend", "api"]);
    assert_eq!(sandbox.search("walrus", &["--project", "backend"]).len(), 1);

    for before in states.into_iter().rev() {
        sandbox.run(&["projects", "undo"]);
        assert_eq!(sandbox.items(&["projects"]), before);
    }
    assert!(sandbox.fails(&["projects", "undo"]).contains("nothing to undo"));
    sandbox.run(&["doctor"]);
}

#[test]
fn an_agent_cannot_regroup_projects() {
    let mut sandbox = Sandbox::new();
    for folder in ["/a/api", "/b/web"] {
        sandbox.transcript_in(folder).turn("work", "yes");
    }
    sandbox.run(&["ingest"]);
    sandbox.variables.push(("CLAUDECODE".into(), "1".into()));
    assert!(sandbox.fails(&["projects", "merge", "--yes", "api", "web"]).contains("only the user"));
}

#[test]
fn a_merge_sends_nothing_more_until_the_user_shares_again() {
    let (team, one) = Team::new();
    let (one, two) = (one.sharing(), team.member("two"));
    let diary = repository(&one, "diary");
    one.transcript_in(&diary).turn("private walrus plans", "Noted.");
    one.tell("the checkout uses pelicans");
    for (from, into) in [("diary", "shop"), ("shop", "diary")] {
        one.run(&["projects", "merge", "--yes", from, into]);
        one.transcript_in(&diary).turn("more walrus plans", "Noted.");
        let synced = one.tell(&format!("flamingo{from}"));
        let plain = team.plain_text(&one);
        assert!(
            plain.contains(&format!("flamingo{from}")) && !plain.contains("walrus") && !plain.contains("dev/diary")
        );
        assert_eq!(synced["unshared_addresses"][0], "example.com/dev/diary");
        one.run(&["projects", "undo"]);
    }

    one.run(&["projects", "merge", "--yes", "diary", "shop"]);
    assert!(one.fails(&["sync", "share"]).contains("example.com/dev/diary"));
    one.run(&["sync", "share", "--yes"]);
    one.sync();
    two.sync();
    assert_eq!(two.search("walrus", &["--project", "."]).len(), 3);
}

#[test]
fn a_merge_shows_a_token_nothing_more() {
    let sandbox = Sandbox::new();
    sandbox.transcript().turn("the public walrus", "yes");
    sandbox.transcript_in("/home/dev/diary").turn("the private walrus", "yes");
    sandbox.run(&["ingest"]);
    let narrow = token(&sandbox, &["ci", "--project", "shop"]);
    let server = Server::start(&sandbox, &[]);
    for (from, into) in [("diary", "shop"), ("shop", "diary")] {
        sandbox.run(&["projects", "merge", "--yes", from, into]);
        for path in ["search?query=walrus", "sessions", "projects", "overview"] {
            let seen = server.with(&narrow, &format!("GET /api/{path}"), serde_json::Value::Null).json().to_string();
            assert!(seen.contains("shop") && !seen.contains("private") && !seen.contains("diary"), "{path}: {seen}");
        }
        sandbox.run(&["projects", "undo"]);
    }
}
