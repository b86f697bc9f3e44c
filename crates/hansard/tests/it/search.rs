//! Search by word, and reading what it finds.

use serde_json::json;

use crate::support::{Sandbox, filler, string};

fn with(prompts: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for prompt in prompts {
        sandbox.transcript().turn(prompt, "Understood.");
    }
    sandbox
}

fn snippets(sandbox: &Sandbox, query: &str, flags: &[&str]) -> Vec<String> {
    sandbox.search(query, flags).iter().map(|hit| string(&hit["snippet"])).collect()
}

#[test]
fn unspaced_scripts_are_found_from_one_character_up() {
    let sandbox = with(&["修改redis配置文件", "データベースを移行する", "데이터베이스 마이그레이션을 실행"]);
    for (query, expected) in [
        ("redis", "修改"),
        ("配置", "修改"),
        ("redis 配置", "修改"),
        ("改", "修改"),
        ("移行", "データ"),
        ("마이그레이션", "데이터"),
    ] {
        assert!(snippets(&sandbox, query, &[])[0].starts_with(expected), "{query}");
    }
}

#[test]
fn any_string_is_a_query_and_finds_the_text_that_has_it() {
    let texts = [
        "don't",
        "src/main.rs",
        "a:b",
        "-x",
        "say \" alone",
        "retry OR",
        "a ->> b",
        "🚀",
        "(unclosed [bracket",
        "--no-verify",
    ];
    let sandbox = with(&texts);
    for (query, expected) in
        texts.into_iter().map(|text| (text, text)).chain([("\"", "say \" alone"), ("->>", "a ->> b")])
    {
        assert!(snippets(&sandbox, query, &[]).contains(&expected.to_owned()), "{query}");
    }
    assert_eq!(sandbox.json(&["search", "--no-verify", "--limit", "1"])["hits"][0]["snippet"], "--no-verify");
    assert!(sandbox.search("", &[]).is_empty() && sandbox.search("qqzzxx wwvvkk", &[]).is_empty());
}

#[test]
fn words_stem_fold_and_split() {
    let sandbox = with(&["call parseHttpHeader", "set PARSE_HTTP_HEADER", "the Café was running"]);
    assert_eq!(snippets(&sandbox, "parse http header", &[]).len(), 2);
    assert_eq!(snippets(&sandbox, "CAFE runs", &[]), ["the Café was running"]);
    assert_eq!(snippets(&sandbox, "runnnig cafe", &[]), ["the Café was running"]);
}

#[test]
fn quotes_mean_a_phrase() {
    let sandbox = with(&["the cache of the index", "the index of the cache", "index cache"]);
    assert_eq!(snippets(&sandbox, "\"index of the cache\"", &[]), ["the index of the cache"]);
    assert!(snippets(&sandbox, "\"cache index\"", &[]).is_empty());
}

#[test]
fn a_pasted_error_is_found_without_its_line_numbers() {
    let sandbox = with(&["line 88 of the cart is fine, total is 7"]);
    sandbox.transcript().shell("go build", 1, "shop/cart.go:12:5: undefined: total");
    assert_eq!(sandbox.search("shop/cart.go:88:7: undefined: total", &[])[0]["kind"], "tool_result");
}

#[test]
fn days_are_the_users_own() {
    let mut sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript();
    transcript.clock = "2026-03-10T02:00:00Z".parse().unwrap();
    transcript.turn("nightword", "yes");
    for (zone, day, other) in [("PST8", "2026-03-09", "2026-03-10"), ("JST-9", "2026-03-10", "2026-03-09")] {
        sandbox.variables = vec![("TZ".into(), zone.into())];
        let found = |day| sandbox.search("nightword", &["--since", day, "--until", day]).len();
        assert_eq!((found(day), found(other)), (1, 0), "{zone}");
        assert!(sandbox.run(&["search", "nightword"]).contains(day));
    }
    assert!(sandbox.fails(&["search", "--since", "03/04/2026", "x"]).contains("day or the month"));
}

#[test]
fn a_date_in_the_query_is_a_hint() {
    let sandbox = Sandbox::new();
    for time in ["2026-03-10T12:00:00Z", "2026-06-10T12:00:00Z"] {
        let mut transcript = sandbox.transcript();
        transcript.clock = time.parse().unwrap();
        transcript.turn("we changed the invoice layout", "yes");
    }
    let month = |query| string(&sandbox.search(query, &[])[0]["time"])[5..7].to_owned();
    assert_eq!([month("invoice layout"), month("invoice layout change in March")], ["06", "03"]);
}

#[test]
fn filters_narrow() {
    let sandbox = Sandbox::new();
    let mut here = sandbox.transcript();
    here.turn("widget one", "widget two").edit("src/a.rs");
    sandbox.transcript_in("/elsewhere/blog").shell("make widget", 0, "ok");
    let count = |flags: &[&str]| sandbox.search("widget", flags).len();
    assert_eq!(
        [count(&[]), count(&["--project", "."]), count(&["--project", "blog"]), count(&["--project", "/no/history"])],
        [2, 1, 1, 0]
    );
    assert_eq!(
        [
            count(&["--agent", "codex"]),
            count(&["--kind", "tool_call"]),
            count(&["--file", "a.rs"]),
            count(&["--session", &here.id])
        ],
        [0, 1, 1, 2]
    );
    assert_eq!([count(&["--since", "1h"]), count(&["--until", "1h"])], [2, 0]);
    assert!(sandbox.fails(&["search", "--project", "nowhere", "widget"]).contains("hansard projects"));
}

#[test]
fn machine_sessions_rank_below_the_person_they_quote() {
    let sandbox = with(&["the flux capacitor overheats on Tuesdays"]);
    for _ in 0..5 {
        sandbox.transcript().turn(
            &format!("Summarise this:\n\nthe flux capacitor overheats on Tuesdays\n\n{}", filler(30_000)),
            "Done.",
        );
    }
    assert_eq!(snippets(&sandbox, "flux capacitor overheats", &[])[0], "the flux capacitor overheats on Tuesdays");
    assert_eq!(sandbox.items(&["sessions"]).iter().filter(|session| session["automated"] == true).count(), 5);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let sandbox = with(&["alert \x1b]0;owned\x07 \x1b[2J here"]);
    let reference = sandbox.top("alert");
    for output in [sandbox.run(&["search", "alert"]), sandbox.run(&["show", &reference]), sandbox.run(&["sessions"])] {
        assert!(output.contains("␛[2J") && !output.contains(['\x1b', '\x07']), "{output}");
    }
    assert!(
        crate::support::succeeded(sandbox.command(&["search", "alert"]).env("CLICOLOR_FORCE", "1").output().unwrap())
            .contains("\x1b[33malert")
    );
}

#[test]
fn a_session_and_a_long_event_are_paged_without_loss() {
    let sandbox = Sandbox::new();
    let (mut transcript, long) = (sandbox.transcript(), format!("longword {}", "é😀 ".repeat(900)));
    (0..30)
        .fold(&mut transcript, |transcript, turn| transcript.turn(&format!("question {turn}"), "yes"))
        .say("user", json!(long));
    let pages = |reference: &str| {
        let page =
            |cursor: &str| sandbox.json(&["show", reference, "--budget", "1001", "--around", "0", "--cursor", cursor]);
        std::iter::successors(Some(page("")), |last| last["next"].as_str().map(page)).collect::<Vec<_>>()
    };
    assert_eq!(
        pages(&sandbox.top("longword")).iter().map(|page| string(&page["event"]["text"])).collect::<String>(),
        long
    );
    let session = pages(&transcript.id);
    assert!(
        session.len() > 3 && session.iter().map(|page| page["events"].as_array().unwrap().len()).sum::<usize>() == 61
    );
}

#[test]
fn a_summariser_of_a_short_session_ranks_below_it_too() {
    let sandbox = Sandbox::new();
    let said = [
        ("why does the flux capacitor overheat", "Let me look at the cron job"),
        ("it is only on Tuesdays", "The cron job runs on Tuesdays and the flux capacitor overheats"),
    ];
    let mut person = sandbox.transcript();
    said.iter().fold(&mut person, |person, (prompt, answer)| person.turn(prompt, answer)).shell("ls", 0, &filler(8000));
    let pasted: String = said.iter().map(|(prompt, answer)| format!("User: {prompt}\nAssistant: {answer}\n")).collect();
    for _ in 0..12 {
        sandbox.transcript().turn(
            &format!("Summarise this:\n{pasted}{}", filler(8000)),
            "The user found that the flux capacitor overheats on Tuesdays because of the cron job.",
        );
    }
    sandbox.run(&["ingest"]);
    assert_eq!(sandbox.search("flux capacitor overheats", &[])[0]["session"], person.id);
}

#[test]
fn today_and_yesterday_are_the_users_own() {
    let mut sandbox = Sandbox::new();
    let (mut transcript, now) = (sandbox.transcript(), hansard_model::Time::now());
    transcript.clock = now - std::time::Duration::from_secs(12 * 3600);
    transcript.turn("recentword", "yes");
    sandbox.run(&["ingest"]);
    for (local_hour, expected) in [(6, [1, 0]), (18, [0, 1])] {
        let hours_west = (now.0 / 3_600_000 - local_hour + 12).rem_euclid(24) - 12;
        sandbox.variables = vec![("TZ".into(), format!("ZZZ{hours_west}"))];
        let found = |day| sandbox.search("recentword", &["--since", day, "--until", day]).len();
        assert_eq!(["yesterday", "today"].map(found), expected);
    }
}

#[test]
fn an_index_of_many_segments_ranks_as_one_that_was_built_at_once() {
    let sandbox = Sandbox::new();
    let (_no_worker, mut long) = (sandbox.without_worker(), sandbox.transcript());
    for round in 1..=9 {
        long.turn("the zorblax again", &filler(100));
        sandbox.transcript().turn(&format!("a zorblax {}", "quuxifier ".repeat(round)), &filler(100));
        sandbox.run(&["ingest"]);
    }
    let ranking = || {
        let hits = sandbox.search("zorblax quuxifier", &[]).into_iter();
        hits.map(|hit| format!("{} {:.4}", hit["ref"], hit["score"].as_f64().unwrap())).collect::<Vec<_>>()
    };
    let piecemeal = ranking();
    sandbox.run(&["reindex"]);
    assert!(piecemeal.len() == 10 && ranking() == piecemeal, "{piecemeal:?}");
}
