//! Lists are whole, or say that they are not.

use std::collections::BTreeSet;
use std::time::Duration;

use hansard_model::Time;
use serde_json::{Value, json};

use crate::serve::Server;
use crate::support::{Sandbox, filler, string};

const SESSIONS: usize = 45;

/// A history in which many things tie: sessions share their times, their words and their files.
fn crowded(random: &mut fastrand::Rng) -> Sandbox {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let start = Time::now() - Duration::from_secs(3600);
    for at in 0..SESSIONS {
        let mut transcript = sandbox.transcript();
        transcript.clock = Time(start.0 + 1000 * random.i64(0..5));
        for _ in 0..random.usize(1..4) {
            let walruses = "walrus ".repeat(random.usize(1..4));
            transcript.turn(&format!("{walruses} {}", filler(random.usize(0..300))), "yes");
        }
        transcript.edit("cart.py").edit(&format!("part{}.py", at / 3));
        transcript.shell("make test", 1, "error: cannot find the symbol pelican").edit("cart.py");
        transcript.shell("make test", 0, "ok").shell(&format!("make target{at}"), 0, "ok");
        sandbox.transcript_in(format!("/elsewhere/site{at}")).turn("other work", "yes");
    }
    sandbox.run(&["ingest"]);
    for at in 0..20 {
        sandbox.remember(&[&format!("Note number {at}")]);
        sandbox.run(&["facts", "add", "billing", "uses", &format!("service{at}")]);
    }
    sandbox
}

/// The items of all pages. `page` is given a limit and a cursor, which is empty at first.
fn followed(mut limit: impl FnMut() -> usize, page: impl Fn(&str, &str) -> Value) -> Vec<String> {
    // A score's last digit changes with the age of its hit.
    let score = regex::Regex::new(r#""score":[0-9.]+"#).unwrap();
    let mut items = Vec::new();
    let mut cursor = String::new();
    loop {
        let found = page(&limit().to_string(), &cursor);
        let list = found.get("hits").unwrap_or(&found["items"]);
        let without_score = |item: &Value| score.replace(&item.to_string(), "").into_owned();
        items.extend(list.as_array().unwrap().iter().map(without_score));
        assert!(items.len() < 1000, "it does not end");
        match found["next"].as_str() {
            Some(next) => cursor = next.to_owned(),
            None => return items,
        }
    }
}

#[test]
fn pages_of_any_sizes_give_each_item_once_in_every_interface() {
    let mut random = fastrand::Rng::with_seed(16);
    let sandbox = crowded(&mut random);
    let server = Server::start(&sandbox, &[]);
    let error = "error: cannot find the symbol pelican";
    let lists: [(&[&str], &str, usize); 11] = [
        (&["search", "walrus"], "search?query=walrus", SESSIONS),
        (&["sessions"], "sessions?", 2 * SESSIONS),
        (&["projects"], "projects?", SESSIONS + 1),
        (&["notes"], "notes?", 20),
        (&["facts", "timeline", "billing"], "facts?entity=billing", 20),
        (&["blame", "cart.py"], "blame?about=cart.py", SESSIONS),
        (&["fix", error], "fix?about=error:+cannot+find+the+symbol+pelican", 40),
        (&["how", "make"], "how?about=make", 20),
        (&["graph", "find", "part"], "graph/nodes?name=part", SESSIONS / 3),
        (&["graph", "neighbours", "cart.py"], "graph/neighbours?name=cart.py", SESSIONS),
        (&["graph", "together", "cart.py"], "graph/together?name=cart.py", SESSIONS / 3),
    ];
    for (command, path, least) in lists {
        let by_command = |limit: &str, cursor: &str| {
            sandbox.json(&[command, &["--limit", limit, &format!("--cursor={cursor}")]].concat())
        };
        let by_request = |limit: &str, cursor: &str| {
            let cursor: String = form_urlencoded::byte_serialize(cursor.as_bytes()).collect();
            server.get(&format!("/api/{path}&limit={limit}&cursor={cursor}")).json()
        };
        for page in [&by_command as &dyn Fn(&str, &str) -> Value, &by_request] {
            let whole = followed(|| 500, page);
            assert!(whole.len() >= least, "{path} has {}", whole.len());
            assert_eq!(BTreeSet::from_iter(&whole).len(), whole.len(), "{path}");
            assert_eq!(followed(|| random.usize(1..14), page), whole, "{path}");
        }
    }

    for question in [["fix", error], ["how", "make"]] {
        assert!(sandbox.run(&[&question[..], &["--limit", "500"]].concat()).contains("closest matches only"));
    }

    let calls = [
        ("search", json!({ "query": "walrus" }), SESSIONS),
        ("notes", json!({}), 20),
        ("ask", json!({ "question": "sessions" }), SESSIONS),
        ("ask", json!({ "question": "blame", "about": "cart.py" }), SESSIONS),
        ("graph", json!({ "query": "timeline", "name": "billing" }), 20),
    ];
    let heading = regex::Regex::new(r"(?m)^[a-z]-\w+").unwrap();
    let cursor = regex::Regex::new(r"There is more: --cursor (\S+)").unwrap();
    for (tool, mut arguments, expected) in calls {
        arguments["project"] = "shop".into();
        let mut refs = Vec::new();
        loop {
            let reply = server.mcp(&server.token, "tools/call", json!({ "name": tool, "arguments": arguments }));
            let text = string(&reply["result"]["content"][0]["text"]);
            refs.extend(heading.find_iter(&text).map(|found| found.as_str().to_owned()));
            let Some(next) = cursor.captures(&text).filter(|_| refs.len() <= expected) else { break };
            arguments["cursor"] = next[1].into();
        }
        assert_eq!([refs.len(), BTreeSet::from_iter(&refs).len()], [expected; 2], "{tool} {arguments}");
    }
}

#[test]
fn what_is_captured_between_two_pages_of_a_search_disturbs_neither() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    for _ in 0..6 {
        sandbox.transcript().turn(&format!("walrus {}", filler(200)), "yes");
    }
    sandbox.run(&["ingest"]);
    let whole: Vec<Value> = sandbox.search("walrus", &[]).iter().map(|hit| hit["ref"].clone()).collect();
    let next = string(&sandbox.json(&["search", "walrus", "--limit", "3"])["next"]);
    sandbox.transcript().turn("walrus walrus", "yes");
    sandbox.run(&["ingest"]);
    let rest = sandbox.search("walrus", &["--cursor", &next]);
    assert_eq!(rest.iter().map(|hit| hit["ref"].clone()).collect::<Vec<_>>(), whole[3..]);
}

#[test]
fn pinned_rules_that_do_not_fit_are_counted_for_the_user_and_the_agent() {
    let sandbox = Sandbox::new();
    let said: Vec<String> =
        (0..15).map(|at| sandbox.run(&["remember", "--pin", &format!("rule{at}x {}", filler(290))])).collect();
    assert!(!said[0].contains("will not fit") && said[14].contains("will not fit"));
    let context = sandbox.run(&["context"]);
    let missing = (0..15).filter(|at| !context.contains(&format!("rule{at}x"))).count();
    assert!(missing > 1 && context.contains(&format!("{missing} more standing rules did not fit")), "{context}");
}

#[test]
fn what_is_filtered_out_takes_no_place_from_what_is_not() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let mut work = sandbox.transcript();
    work.clock = Time::now() - Duration::from_secs(3600);
    work.turn("the quokka work", "yes");
    for _ in 0..30 {
        sandbox.transcript().say("user", "hello?".into());
    }
    sandbox.run(&["ingest"]);
    sandbox.remember(&["--importance", "1", "The living note"]);
    let fact = |at: usize| json!({ "fact": { "id": format!("{at:024x}"), "subject": "billing", "predicate": "uses", "object": format!("o{at}") } });
    let note = |at: usize| {
        let id = format!("{:024x}", 5000 + at);
        json!({ "note": { "id": id, "revision": id, "title": "Over", "importance": 5, "time": Time::now(), "expires": Time(1) } })
    };
    let lines =
        [json!({ "hansard": { "format": 1 } })].into_iter().chain((1..1200).map(fact)).chain((1..600).map(note));
    sandbox
        .write("many.jsonl", lines.chain([json!({ "end": {} })]).map(|line| format!("{line}\n")).collect::<String>());
    sandbox.run(&["import", "../many.jsonl"]);

    let context = sandbox.run(&["context"]);
    assert!(context.contains("quokka") && context.contains("The living note"), "{context}");
    assert!(sandbox.run(&["handoff"]).contains("quokka"));
    sandbox.run(&["facts", "add", "--global", "--supersede", "billing", "uses", "postgres"]);
    assert_eq!(sandbox.items(&["facts", "about", "billing"]).len(), 1);
}

#[test]
fn an_error_that_keeps_coming_back_does_not_hide_its_one_cure() {
    let sandbox = Sandbox::new();
    let error = "error: cannot find the symbol pelican";
    let mut cured = sandbox.transcript();
    cured.clock = Time::now() - Duration::from_secs(90 * 24 * 3600);
    cured.turn(&filler(5000), "yes").shell("make test", 1, error).edit("cure.go").shell("make test", 0, "ok");
    for _ in 0..SESSIONS {
        sandbox.transcript().turn("try again", "yes").shell("make test", 1, error);
    }
    sandbox.run(&["ingest"]);
    assert_eq!(sandbox.items(&["fix", error])[0]["done"][0], "edited cure.go");
    assert!(sandbox.run(&["context", "--failure", error]).contains("cure.go"));
}

#[test]
fn a_rare_word_is_found_in_the_middle_of_a_long_event_and_among_unknown_words() {
    let sandbox = Sandbox::new();
    let log = format!("{} FATAL middlequokka {}", filler(700_000), filler(700_000));
    sandbox.transcript().turn("the redis cache evicts by lru", "yes").shell("cat build.log", 0, &log);
    for _ in 0..20 {
        sandbox.transcript().turn(&filler(100), "yes");
    }
    sandbox.run(&["ingest"]);
    assert!(sandbox.finds("middlequokka"));
    let found = sandbox.json(&["search", "redis kubernetes terraform ansible prometheus"]);
    assert!(string(&found["hits"][0]["snippet"]).contains("redis") && found["notices"].to_string().contains("nowhere"));
}

#[test]
fn an_empty_list_gives_its_true_cause() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    sandbox.transcript().turn("here", "yes").edit("cmd/serve/main.go");
    sandbox.transcript_in("/elsewhere/tool").turn("there", "yes").edit("main.go").edit("only.go");
    sandbox.run(&["ingest"]);
    assert_eq!(sandbox.items(&["blame", "main.go"])[0]["file"], "cmd/serve/main.go");
    assert_eq!(sandbox.items(&["blame", "--all", "main.go"]).len(), 2);
    assert!(sandbox.run(&["blame", "only.go"]).contains("other projects"));
    let none = sandbox.run(&["sessions", "--since", "2001", "--until", "2001-06"]);
    assert!(none.contains("Nothing found") && !none.contains("ingest"), "{none}");
    sandbox.run(&["graph", "reset", "--yes"]);
    assert!(sandbox.run(&["blame", "main.go"]).contains("graph rebuild"));
}

#[test]
fn a_slip_is_answered_with_what_would_work() {
    let sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript();
    transcript.clock = "2026-06-14T09:30:00Z".parse().unwrap();
    transcript.turn("the spool is full", "yes");
    sandbox.run(&["ingest"]);
    let refusal = sandbox.fails(&["search", "spool", "--kind", "user"]);
    assert!(refusal.contains("prompt") && refusal.contains("answer"), "{refusal}");
    for (month, hits) in [("2026-06", 1), ("June 2026", 1), ("2026-07", 0)] {
        assert_eq!(sandbox.search("spool", &["--since", month, "--until", month]).len(), hits, "{month}");
    }
    for list in ["notes", "projects", "jobs", "skills", "tokens"] {
        assert_eq!(sandbox.run(&[list, "list"]), sandbox.run(&[list]));
    }
    let slip = sandbox.command(&["search", "spool", "--projct", "."]).output().unwrap();
    assert!(String::from_utf8_lossy(&[slip.stdout, slip.stderr].concat()).contains("--project"));
}
