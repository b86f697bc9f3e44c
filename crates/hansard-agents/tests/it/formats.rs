//! What each format yields. `expected/` holds a listing for each; run with `BLESS=1` to rewrite them, and read the diff.

use std::fs;
use std::io::Write;
use std::path::Path;

use hansard_agents::{SOURCES, Source, recognise, scan};
use hansard_model::Cursor;
use hansard_model::Environment;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::{Record, database, fixture, found, write};

/// The fixtures carry these wherever a hook injected text or a memory tool answered.
const INJECTED: [&str; 4] = ["START-NOTE", "PROMPT-NOTE", "SUBAGENT-NOTE", "MCP-RESULT"];

fn expect(name: &str, record: &Record) {
    assert_eq!(record.unread, [], "{name}");
    for text in record.texts() {
        assert!(!INJECTED.iter().any(|marker| text.contains(marker)), "{name} keeps {text}");
    }
    let path = fixture("../expected").join(name).with_extension("txt");
    if std::env::var_os("BLESS").is_some() {
        write(path.clone(), record.listing());
    }
    assert_eq!(record.listing(), fs::read_to_string(path).unwrap().replace("\r\n", "\n"), "{name}");
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

#[test]
fn each_file_format_yields_its_conversation_and_nothing_injected() {
    let formats = [
        ("claude", "claude-code"),
        ("codex", "codex"),
        ("gemini", "gemini"),
        ("pi", "pi"),
        ("copilot", "copilot"),
        ("cursor", "cursor"),
        ("exports", "chat-export"),
        ("generic.jsonl", "other"),
    ];
    for (name, source) in formats {
        let (mut record, mut unread) = (Record::default(), Vec::new());
        for file in found(name) {
            assert_eq!(file.source.name, source, "{:?}", file.path);
            record.cursor = Cursor::default();
            record.follow(file.source, &file.path).unwrap();
            unread.append(&mut record.unread);
        }
        expect(name, &Record { unread, ..record });
    }
}

#[test]
fn each_database_yields_its_conversation_and_is_left_as_it_was() {
    for name in ["opencode.sql", "hermes.sql"] {
        let folder = tempdir().unwrap();
        let path = folder.path().join("store.db");
        drop(database(&path, &fs::read_to_string(fixture(name)).unwrap()));
        let before = fs::read(&path).unwrap();
        expect(name, &Record::of(&path));
        assert!(fs::read(&path).unwrap() == before);
    }
}

#[test]
fn a_compressed_rollout_and_a_zipped_export_equal_the_plain_files() {
    let folder = tempdir().unwrap();
    for plain in found("codex") {
        let packed = zstd::encode_all(fs::File::open(&plain.path).unwrap(), 1).unwrap();
        let packed = write(folder.path().join("rollout.jsonl.zst"), packed);
        assert_eq!(Record::of(&packed).contents(), Record::of(&plain.path).contents());
    }
    for plain in found("exports") {
        let path = folder.path().join("export.zip");
        let mut zip = zip::ZipWriter::new(fs::File::create(&path).unwrap());
        for (name, bytes) in
            [("user.json", b"{}".to_vec()), ("data/conversations.json", fs::read(&plain.path).unwrap())]
        {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(&bytes).unwrap();
        }
        zip.finish().unwrap();
        assert_eq!(Record::of(&path).contents(), Record::of(&plain.path).contents());
    }
}

#[test]
fn a_byte_order_mark_crlf_and_blank_lines_change_nothing() {
    let folder = tempdir().unwrap();
    for plain in ["codex", "copilot", "pi", "exports", "generic.jsonl"].into_iter().flat_map(found) {
        let text = format!("\u{feff}{}", fs::read_to_string(&plain.path).unwrap().replace('\n', "\r\n\r\n"));
        let saved = Record::of(&write(folder.path().join(plain.path.file_name().unwrap()), text));
        assert_eq!((saved.listing(), saved.unread), (Record::of(&plain.path).listing(), vec![]));
    }
}

#[test]
fn each_agents_variable_moves_its_folder() {
    let moves = [
        ("claude-code", "CLAUDE_CONFIG_DIR", "projects/p/s.jsonl"),
        ("codex", "CODEX_HOME", "archived_sessions/rollout-1.jsonl.zst"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/tmp/p/chats/s.jsonl"),
        ("pi", "PI_CODING_AGENT_DIR", "sessions/p/s.jsonl"),
        ("pi", "PI_CODING_AGENT_SESSION_DIR", "s.jsonl"),
        ("copilot", "COPILOT_HOME", "session-state/s/events.jsonl"),
        ("opencode", "XDG_DATA_HOME", "opencode/opencode.db"),
        ("hermes", "HERMES_HOME", "state.db"),
    ];
    for (agent, variable, below) in moves {
        let home = tempdir().unwrap();
        let path = write(home.path().join("moved").join(below), "");
        let environment =
            Environment { home: home.path().into(), variables: [(variable.into(), "~/moved".into())].into() };
        let seen = SOURCES.iter().flat_map(|source| scan(source, &environment)).map(Result::unwrap);
        assert_eq!(seen.map(|file| (file.source.name, file.path)).collect::<Vec<_>>(), [(agent, path)]);
    }
}

#[test]
fn a_claude_fork_adds_only_its_own_turns() {
    let (folder, parent) =
        (tempdir().unwrap(), fixture("claude/projects/shop/7dc387a4-1ba1-471e-b00a-2a955007f309.jsonl"));
    let own = json!({ "type": "user", "uuid": "u", "sessionId": "fork", "message": { "content": "Round instead." } });
    let copied = fs::read_to_string(&parent).unwrap().replace("7dc387a4-1ba1-471e-b00a-2a955007f309", "fork");
    let fork = write(folder.path().join("fork.jsonl"), copied + &lines(&[own]));
    let mut record = Record::of(&parent);
    let known = record.events.len();
    record.follow(Source::named("claude-code").unwrap(), &fork).unwrap();
    assert_eq!(record.texts()[known..], ["Round instead."]);
}

fn rollout(folder: &Path, records: &[(&str, Value)]) -> Record {
    let header = [("session_meta", json!({ "id": "t" }))];
    let records = header.iter().chain(records).enumerate().map(|(second, (kind, payload))| {
        json!({ "timestamp": format!("2026-01-01T00:00:{second:02}Z"), "type": kind, "payload": payload })
    });
    Record::of(&write(folder.join("rollout.jsonl"), lines(&records.collect::<Vec<_>>())))
}

#[test]
fn a_codex_message_appears_once_whichever_streams_hold_it() {
    let said = [("user", "yes"), ("assistant", "Again?"), ("user", "yes")];
    let model =
        |(role, text)| ("response_item", json!({ "type": "message", "role": role, "content": [{ "text": text }] }));
    let legacy = |(role, text)| {
        ("event_msg", json!({ "type": if role == "user" { "user_message" } else { "agent_message" }, "message": text }))
    };
    let item = |(role, text)| {
        let item = json!({ "type": if role == "user" { "UserMessage" } else { "AgentMessage" }, "content": [{ "text": text }] });
        ("event_msg", json!({ "type": "item_completed", "item": item }))
    };
    let layouts = [
        said.map(model).to_vec(),
        said.map(legacy).to_vec(),
        said.map(item).to_vec(),
        said.map(|one| [model(one), legacy(one)]).concat(),
        said.map(|one| [item(one), model(one)]).concat(),
    ];
    for records in layouts {
        assert_eq!(rollout(tempdir().unwrap().path(), &records).texts(), ["yes", "Again?", "yes"], "{records:?}");
    }
}

#[test]
fn an_unknown_record_is_reported_by_its_line_and_the_rest_is_read() {
    let known = ("event_msg", json!({ "type": "user_message", "message": "Still read." }));
    let record = rollout(tempdir().unwrap().path(), &[("utterance", json!({ "text": "Lost." })), known]);
    assert_eq!(record.texts(), ["Still read."]);
    let reports: Vec<_> = record.unread.iter().map(|unread| (unread.line, unread.reason.as_str())).collect();
    assert_eq!(reports, [(2, "unknown record type `utterance`")]);
}

#[test]
fn context_that_was_added_to_a_failed_command_is_not_part_of_its_output() {
    let folder = tempdir().unwrap();
    let recalled = format!("<{0}>\nSTART-NOTE: it passed again after a rebuild\n</{0}>", hansard_model::RECALL_TAG);
    let content = json!([{ "text": "boom\n\nCommand exited with code 3" }, { "text": recalled }]);
    let pi = [
        json!({ "type": "session", "id": "s", "cwd": "/" }),
        json!({ "type": "message", "message": { "role": "toolResult", "isError": true, "content": content } }),
    ];
    let record = Record::of(&write(folder.path().join("pi.jsonl"), lines(&pi)));
    assert_eq!(record.events[0].1.details.exit, Some(3));
    assert!(!record.texts()[0].contains("START-NOTE"));

    let output = format!("boom\n\n<hook_context>{}</hook_context>", recalled.replace('<', "&lt;").replace('>', "&gt;"));
    let call = json!({ "id": "c", "name": "run_shell_command", "status": "success", "result": [{ "functionResponse": { "response": { "output": output } } }] });
    let gemini =
        [json!({ "sessionId": "s", "projectHash": "h" }), json!({ "id": "m", "type": "gemini", "toolCalls": [call] })];
    assert_eq!(Record::of(&write(folder.path().join("gemini.jsonl"), lines(&gemini))).texts()[1].trim(), "boom");
}

#[test]
fn prose_is_cut_at_headings_and_code_at_definitions() {
    let folder = tempdir().unwrap();
    let prose =
        write(folder.path().join("a.md"), "\u{feff}# One\r\n```\r\n# not a heading\r\n```\r\n## Two\r\ntext\r\n");
    assert_eq!(Record::of(&prose).texts(), ["# One\n```\n# not a heading\n```", "## Two\ntext"]);
    let [first, second] = ["a", "b"].map(|name| format!("def {name}():\n{}\n    return", "    step()\n".repeat(40)));
    assert_eq!(
        Record::of(&write(folder.path().join("a.py"), format!("{first}\n\n{second}\n"))).texts(),
        [first, second]
    );
    assert!(recognise(&write(folder.path().join("a.txt"), b"\0\x01binary")).unwrap().is_none());
}

#[test]
fn a_value_that_cannot_be_understood_is_reported_and_never_guessed() {
    let folder = tempdir().unwrap();
    let saved = |name: &str, from: &str, to: &str| {
        let text = fs::read_to_string(fixture(name)).unwrap();
        assert!(text.contains(from));
        Record::of(&write(folder.path().join("saved.json"), text.replacen(from, to, 1)))
    };
    assert_eq!(saved("generic.jsonl", ":2}", ":2.0}").contents(), Record::of(&fixture("generic.jsonl")).contents());
    let faults = [
        ("generic.jsonl", ":2}", ":\"n/a\"}", "`exit`"),
        ("generic.jsonl", "09:30:05Z", "09:30:05", "`time`"),
        ("exports/chatgpt.json", "\"assistant\"", "\"critic\"", "role critic"),
        ("exports/claude-ai.json", "\"human\"", "\"user\"", "sender user"),
    ];
    for (name, from, to, reason) in faults {
        let unread = saved(name, from, to).unread;
        assert!(unread.len() == 1 && unread[0].reason.contains(reason), "{unread:?}");
    }
}

#[test]
fn a_record_of_millions_of_values_is_reported_and_the_next_is_read() {
    let folder = tempdir().unwrap();
    let line = |text: &str, extra: usize| json!({ "session": "s", "kind": "prompt", "time": "2026-03-14T09:30:00Z", "text": text, "z": vec![0; extra] });
    let record =
        Record::of(&write(folder.path().join("a.jsonl"), lines(&[line("a", 0), line("b", 2_100_000), line("c", 0)])));
    assert!(record.texts() == ["a", "c"] && record.unread[0].reason.contains("2 million"));
}

#[test]
fn sessions_in_one_file_may_number_their_calls_alike() {
    let folder = tempdir().unwrap();
    let steps =
        [("a", "tool_call", "make"), ("b", "tool_call", "ls"), ("a", "tool_result", "x"), ("b", "tool_result", "y")];
    let steps = steps.map(|(session, kind, text)| json!({ "session": session, "kind": kind, "time": "2026-03-14T09:30:00Z", "text": text, "call": 1 }));
    let record = Record::of(&write(folder.path().join("a.jsonl"), lines(&steps)));
    let event = |at: usize| &record.events[at].1;
    assert_eq!([event(2).details.call, event(3).details.call], [Some(event(0).uid), Some(event(1).uid)]);
}
