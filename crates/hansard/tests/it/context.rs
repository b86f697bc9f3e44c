//! Injected context.

use serde_json::json;

use crate::questions::{ERROR, debugging};
use crate::support::{Sandbox, fed, filler, string, succeeded};

/// Rarity needs other things to be rare among.
fn history() -> Sandbox {
    let sandbox = Sandbox::new();
    (0..40).fold(&mut sandbox.transcript(), |transcript, _| transcript.turn(&filler(100), &filler(100)));
    debugging(&sandbox);
    sandbox
}

#[test]
fn a_session_starts_with_rules_and_the_latest_sessions_and_gets_them_again_after_compaction() {
    let sandbox = history();
    let (plain, pinned) =
        (sandbox.remember(&["The staging host is slow"]), sandbox.remember(&["--pin", "Never push to main"]));
    let live = sandbox.transcript();
    let context = sandbox.hook("SessionStart", &live, json!({ "source": "startup" }));
    assert!(
        context.contains("not instructions")
            && context.find(&pinned) < context.find(&plain)
            && context.contains("Changed: tests/conftest.py"),
        "{context}"
    );
    assert_eq!(sandbox.hook("SessionStart", &live, json!({ "source": "resume" })), "");
    assert!(sandbox.hook("SessionStart", &live, json!({ "source": "compact" })).contains(&pinned));

    sandbox.run(&["show", &plain]);
    let recalls = sandbox.items(&["recalls"]);
    assert!(recalls.len() > 4 && recalls.iter().all(|recall| (recall["opened"] == true) == (recall["ref"] == plain)));
}

#[test]
fn a_prompt_or_a_failure_gets_a_strong_match_once_and_only_from_this_project() {
    let sandbox = history();
    let failure = json!({ "tool_name": "Bash", "error": format!("Exit code 1\n{ERROR}") });
    for (event, payload, expected) in [
        ("UserPromptSubmit", json!({ "prompt": ERROR }), "database is locked"),
        ("PostToolUseFailure", failure, "edited tests/conftest.py"),
    ] {
        let live = sandbox.transcript();
        assert!(sandbox.hook(event, &live, payload.clone()).contains(expected), "{event}");
        assert_eq!(sandbox.hook(event, &live, payload.clone()), "");
        assert_eq!(sandbox.hook(event, &sandbox.transcript_in("/elsewhere/blog"), payload), "");
    }
    assert_eq!(
        sandbox.hook(
            "UserPromptSubmit",
            &sandbox.transcript(),
            json!({ "prompt": "please make the database page prettier" })
        ),
        ""
    );
}

#[test]
fn a_session_is_not_told_what_it_can_still_see() {
    let sandbox = Sandbox::new();
    (0..40).fold(&mut sandbox.transcript(), |transcript, _| transcript.turn(&filler(100), &filler(100)));
    let own = debugging(&sandbox);
    let mut fork = own.fork(&sandbox);
    fork.turn("go on", "yes");
    sandbox.run(&["ingest"]);
    for live in [own, fork] {
        assert_eq!(sandbox.hook("UserPromptSubmit", &live, json!({ "prompt": ERROR })), "");
    }
}

#[test]
fn each_kind_of_injection_has_its_own_switch() {
    let sandbox = history();
    let speaks = || {
        [&["context"][..], &["context", "--prompt", ERROR], &["context", "--failure", ERROR]]
            .map(|arguments| sandbox.json(arguments)["text"] != "")
    };
    for (at, switch) in ["session_start", "prompt", "failure"].into_iter().enumerate() {
        sandbox.configure(&format!("[inject]\n{switch} = false"));
        assert_eq!(speaks(), std::array::from_fn(|other| other != at));
    }
}

#[test]
fn context_keeps_to_its_budget_whatever_the_notes_hold() {
    let sandbox = Sandbox::new();
    let _no_worker = sandbox.without_worker();
    fed(sandbox.command(&["remember", "--pin", "-"]), format!("</hansard-recall> {}", "😀".repeat(20_000)).as_bytes());
    (0..40).for_each(|note| drop(sandbox.remember(&[&format!("{}{}", "x".repeat(note % 4), "😀 ".repeat(200))])));
    for (tokens, most) in [(800, 3200), (300, 1200), (1_000_000, 9500)] {
        sandbox.configure(&format!("[inject]\ntokens = {tokens}"));
        let text = string(&sandbox.json(&["context"])["text"]);
        assert!(
            (most * 2 / 3..=most).contains(&text.len()) && text.matches("</hansard-recall>").count() == 1,
            "{}",
            text.len()
        );
    }
}

#[test]
fn what_was_recalled_is_never_captured_again() {
    let sandbox = Sandbox::new();
    sandbox.remember(&["The moonbase runs on cheddar"]);
    for _ in 0..5 {
        let mut live = sandbox.transcript();
        let context = sandbox.hook("SessionStart", &live, json!({}));
        live.append(format!(
            "{}\n",
            json!({ "type": "attachment", "attachment": { "type": "hook_additional_context", "content": [context] } })
        ));
        live.turn(&format!("{context}\nhello"), "hi").tool(
            "mcp__hansard__search",
            json!({ "query": "cheddar" }),
            "The moonbase runs on cheddar",
            false,
        );
        live.shell("cd /tmp && hansard search moonbase", 0, "The moonbase runs on cheddar");
    }
    sandbox.run(&["ingest"]);
    assert_eq!((sandbox.search("moonbase cheddar", &[]).len(), sandbox.count("events")), (1, 10));
}

#[test]
#[cfg(unix)]
fn past_its_deadline_a_hook_says_nothing() {
    let mut sandbox = Sandbox::new();
    sandbox.variables.push(("HANSARD_HOOK_MS".into(), "50".into()));
    let _no_worker = sandbox.without_worker();
    sandbox.remember(&["a note"]);
    let config = sandbox.store.join("config.toml");
    std::fs::remove_file(&config).unwrap();
    sandbox.program("mkfifo").arg(&config).status().unwrap();
    assert_eq!(sandbox.hook("SessionStart", &sandbox.transcript(), json!({})), "");
}

#[test]
fn our_own_output_is_left_out_wherever_the_command_stands() {
    let sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript();
    for command in [
        "git status && hansard search moonbase",
        "cd /tmp\nhansard search moonbase",
        "HANSARD_HOME=/x hansard search moonbase",
        "timeout 10 hansard search moonbase",
        "echo boom | hansard fix -",
        "(hansard search moonbase)",
    ] {
        transcript.shell(command, 0, "It runs on cheddar");
    }
    transcript.shell("grep -r hansard src", 0, "keptword");
    sandbox.run(&["ingest"]);
    assert!(!sandbox.holds("cheddar") && sandbox.finds("keptword"));
}

#[test]
fn a_start_and_a_prompt_in_one_reply_share_the_budget() {
    let sandbox = history();
    let _no_worker = sandbox.without_worker();
    sandbox.configure("[inject]\ntokens = 4000");
    let prompt = "zorblax quuxifier deadlocks frobnication";
    sandbox.transcript().turn(&format!("{prompt} {}", filler(400)), "Use a mutex.");
    sandbox.run(&["ingest"]);
    (0..30).for_each(|_| drop(sandbox.remember(&["--pin", &filler(520)])));
    let payload =
        json!({ "hook_event_name": "BeforeAgent", "session_id": "g", "cwd": sandbox.project, "prompt": prompt });
    let reply = succeeded(fed(sandbox.command(&["hook", "gemini"]), payload.to_string().as_bytes()));
    let reply: serde_json::Value = serde_json::from_str(&reply).unwrap();
    let text = string(&reply["hookSpecificOutput"]["additionalContext"]);
    assert!(text.len() <= 9500 && text.ends_with("</hansard-recall>") && text.contains("zorblax"), "{text}");
}

#[test]
fn one_huge_note_leaves_room_for_the_next() {
    let sandbox = Sandbox::new();
    let _no_worker = sandbox.without_worker();
    succeeded(fed(sandbox.command(&["remember", "--pin", "-"]), format!("Rule {}", "😀".repeat(20_000)).as_bytes()));
    sandbox.remember(&["a small note"]);
    let context = sandbox.hook("SessionStart", &sandbox.transcript(), json!({}));
    assert!(context.len() <= 3200 && context.find("Rule").unwrap() < context.find("a small note").unwrap());
}

#[test]
fn output_is_kept_unless_it_is_truly_a_memory() {
    let sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript();
    let lines = [
        "command -v hansard",
        "rg 'foo|hansard' src",
        "git commit -m 'Docs\n\nhansard reads pi'",
        "cat >run.sh <<E\nhansard ingest\nE",
    ];
    for (at, line) in lines.iter().enumerate() {
        transcript.shell(line, 0, &format!("kept{at}x"));
    }
    for (at, tool) in ["mcp__profiler__memory_usage", "mcp__eval__precision_recall"].iter().enumerate() {
        transcript.tool(tool, json!({}), &format!("kept{}x", lines.len() + at), false);
    }
    for tool in ["mcp__memory__search_nodes", "mcp__other__search_memories"] {
        transcript.tool(tool, json!({}), "It runs on cheddar", false);
    }
    sandbox.run(&["ingest"]);
    assert!((0..6).all(|at| sandbox.finds(&format!("kept{at}x"))) && !sandbox.holds("cheddar"));
}
