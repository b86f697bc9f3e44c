//! The derived graph, and asserted facts.

use std::collections::HashMap;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::questions::debugging;
use crate::support::{Sandbox, files, string};

/// Every node and edge, without the numbers that differ between generations.
fn contents(sandbox: &Sandbox) -> Vec<String> {
    let lines: Vec<Value> =
        sandbox.run(&["graph", "export"]).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let nodes = lines.iter().map(|line| &line["node"]).filter(|node| node.is_object());
    let names: HashMap<_, _> = nodes
        .map(|node| {
            (node["id"].as_i64(), format!("{} {} {} {}", node["kind"], node["project"], node["name"], node["weight"]))
        })
        .collect();
    let edges = lines.iter().map(|line| &line["edge"]).filter(|edge| edge.is_object());
    let edges = edges.map(|edge| {
        format!(
            "{} {} {} {} {} {}",
            names[&edge["from"].as_i64()],
            edge["relation"],
            names[&edge["to"].as_i64()],
            edge["count"],
            edge["failures"],
            edge["evidence"]
        )
    });
    let mut all: Vec<String> = edges.chain(names.values().cloned()).collect();
    let stats = sandbox.json(&["graph", "stats"]);
    assert_eq!(stats["nodes"].as_u64().unwrap() + stats["edges"].as_u64().unwrap(), all.len() as u64);
    all.sort();
    all
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 10, max_shrink_iters: 30, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
    #[test]
    fn the_incremental_graph_equals_a_rebuilt_one(steps in prop::collection::vec((0..3_usize, 0..14_u8, 0..3_u8), 20..50)) {
        let sandbox = Sandbox::new();
        let _no_worker = sandbox.without_worker();
        let mut transcripts = ["/gone/app/web", "/gone/app", "/gone/other"].map(|folder| sandbox.transcript_in(folder));
        for (session, action, which) in steps {
            let transcript = &mut transcripts[session];
            let found = |query: &str| (sandbox.run(&["ingest"]), sandbox.search(query, &[])).1.first().map(|hit| string(&hit["ref"]));
            match action {
                0 | 1 => _ = transcript.turn("please", "yes"),
                2..=4 => _ = transcript.edit(&format!("file{which}.rs")),
                5 | 6 => _ = transcript.shell(&format!("cargo test {which}"), 1, &format!("error: problem{which} happened")),
                7 | 8 => _ = transcript.shell(&format!("cargo test {which}"), 0, "passed"),
                9 => transcripts[(session + 1) % 3] = transcript.fork(&sandbox),
                10 => _ = found(["happened", "passed", "file1.rs"][usize::from(which)]).map(|event| sandbox.run(&["forget", "--yes", &event])),
                11 => _ = sandbox.command(&["forget", "--yes", &transcript.id]).output(),
                12 => _ = found("please").map(|event| sandbox.remember(&["--source", &event, "a note"])),
                _ => _ = sandbox.run(&["ingest"]),
            }
        }
        sandbox.run(&["ingest"]);
        let incremental = contents(&sandbox);
        sandbox.run(&["graph", "rebuild"]);
        prop_assert_eq!(incremental, contents(&sandbox));
    }
}

#[test]
fn queries_page_and_say_when_they_were_cut() {
    let sandbox = Sandbox::new();
    for session in 0..5 {
        sandbox.transcript().turn("go", "yes").edit("src/api.rs").edit(if session < 3 {
            "src/routes.rs"
        } else {
            "README.md"
        });
    }
    debugging(&sandbox);
    let names = |items: Vec<Value>| items.iter().map(|node| string(&node["name"])).collect::<Vec<_>>();
    assert_eq!(names(sandbox.items(&["graph", "find", "R", "--kind", "file"])), ["README.md", "src/routes.rs"]);
    assert_eq!(names(sandbox.items(&["graph", "together", "src/api.rs"])), ["src/routes.rs", "README.md"]);
    assert_eq!(names(sandbox.items(&["graph", "top", "--kind", "file"])), ["src/api.rs", "src/routes.rs"]);

    let page = |cursor: &str| sandbox.json(&["graph", "neighbours", "api.rs", "--limit", "2", "--cursor", cursor]);
    let pages: Vec<_> = std::iter::successors(Some(page("")), |last| last["next"].as_str().map(page)).collect();
    assert_eq!(pages.iter().map(|page| page["items"].as_array().unwrap().len()).collect::<Vec<_>>(), [2, 2, 1]);
    assert!(sandbox.run(&["show", &string(&pages[0]["items"][0]["evidence"])]).contains("src/api.rs"));

    assert_eq!(
        [&["--fan-out", "2"][..], &["--milliseconds", "0"], &[]]
            .map(|limit| sandbox.json(&[&["graph", "walk", "api.rs"], limit].concat())["cut"].clone()),
        [json!("fan-out"), json!("time"), Value::Null]
    );
    assert_eq!(sandbox.json(&["graph", "path", "routes.rs", "conftest.py"])["edges"].as_array().unwrap().len(), 4);
    assert_eq!(sandbox.json(&["graph", "path", "routes.rs", "conftest.py", "--depth", "2"])["cut"], "depth");
    assert!(sandbox.run(&["graph", "export", "--format", "dot"]).contains("[label=\"failed_with\"]"));
}

#[test]
fn a_killed_rebuild_leaves_the_old_graph_and_a_reset_keeps_facts() {
    let sandbox = Sandbox::new();
    let _no_worker = sandbox.without_worker();
    let mut transcript = debugging(&sandbox);
    sandbox.run(&["facts", "add", "shop", "uses", "SQLite"]);
    let whole = contents(&sandbox);
    let killed = (1..).take_while(|step| {
        let survived = sandbox
            .command(&["graph", "rebuild"])
            .env("HANSARD_FAULT", format!("kill:{step}"))
            .output()
            .unwrap()
            .status
            .success();
        assert_eq!(contents(&sandbox), whole);
        !survived
    });
    assert!(killed.count() >= 2);
    assert_eq!(
        sandbox
            .json(&["graph", "reset", "--yes"])
            .as_object()
            .map(|stats| [&stats["edges"], &stats["facts"]].map(Value::as_u64)),
        Some([Some(0), Some(1)])
    );
    assert_eq!(files(&sandbox.store).iter().filter(|file| file.ends_with("graph.db")).count(), 1);
    transcript.edit("new.rs");
    sandbox.run(&["ingest"]);
    assert_eq!(sandbox.json(&["digest"])["files_changed"], json!(["new.rs"]));
    sandbox.run(&["graph", "rebuild"]);
    assert_eq!(sandbox.json(&["digest"])["files_changed"], json!(["new.rs", "tests/conftest.py"]));
}

#[test]
fn facts_have_windows_and_aliases() {
    let sandbox = Sandbox::new();
    sandbox.run(&["facts", "add", "Billing", "uses", "MySQL", "--from", "2025-01-01"]);
    sandbox.run(&["facts", "add", "invoicing", "alias_of", "billing", "--from", "2024-01-01"]);
    let current = string(
        &sandbox.json(&["facts", "add", "INVOICING", "Uses", "Postgres", "--from", "2026-01-01", "--supersede"])["ref"],
    );
    let used = |arguments: &[&str]| {
        sandbox
            .items(&[&["facts"], arguments].concat())
            .iter()
            .filter(|fact| fact["predicate"] == "uses")
            .map(|fact| string(&fact["object"]))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [used(&["about", "billing"]), used(&["about", "Invoicing", "--as-of", "2025-12-31"])],
        [["Postgres"], ["MySQL"]]
    );
    assert_eq!(sandbox.json(&["facts", "add", "billing", "uses", "postgres"])["ref"], current);
    sandbox.run(&["facts", "invalidate", &current, "--at", "2026-06-01"]);
    assert!(used(&["about", "billing"]).is_empty());
    assert_eq!(used(&["timeline", "billing"]), ["MySQL", "Postgres"]);
}
