//! Export and import, backup and restore, Markdown, and upgrades.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::json;

use crate::support::{Sandbox, eventually, files, filler, string};

/// A store with some of everything that the record holds.
fn filled() -> (Sandbox, fs::File) {
    let sandbox = Sandbox::new();
    let idle = sandbox.without_worker();
    let mut parent = sandbox.transcript_in("/srv/shop");
    parent.turn("why does the wombat fail? 漢字 😀", "a race").edit("src/cart.rs").shell(
        "cargo test",
        1,
        "error: flaky",
    );
    sandbox.transcript_in("/srv/blog").turn("drop the quokkaz", "and cut out numbatz");
    sandbox.run(&["ingest"]);
    // Forks that take over only the end of their parent, as after a compaction.
    for _ in 0..6 {
        let mut fork = parent.fork(&sandbox);
        let copied = fs::read_to_string(&fork.path).unwrap();
        fs::write(&fork.path, copied.split_inclusive('\n').skip(2).collect::<String>()).unwrap();
        fork.turn("carry on", "done");
    }
    sandbox.run(&["ingest"]);
    let note =
        sandbox.remember(&["--global", "--tag", "ci", "--source", &sandbox.top("wombat"), "Retry the koala once"]);
    sandbox.run(&["notes", "edit", &note, "Retry the koala twice"]);
    sandbox.run(&["facts", "add", "--global", "cart", "uses", "Postgres"]);
    sandbox.run(&["forget", "--yes", &sandbox.top("quokkaz")]);
    sandbox.run(&["forget", "--yes", "--text", "numbatz"]);
    (sandbox, idle)
}

fn import(sandbox: &Sandbox, export: &str) -> serde_json::Value {
    sandbox.write("in.jsonl", export);
    sandbox.json(&["import", "../in.jsonl"])
}

#[test]
fn export_import_and_export_gives_the_same_bytes_and_the_same_sessions() {
    let ((first, _idle), second) = (filled(), Sandbox::new());
    let _idle = second.without_worker();
    first.run(&["export", "../all.jsonl"]);
    let export = fs::read_to_string(first.home.join("all.jsonl")).unwrap();
    assert_eq!(import(&second, &export)["events"], first.count("events"));
    assert_eq!(second.run(&["export", "-"]), export);
    for session in first.items(&["sessions"]) {
        let reference = string(&session["ref"]);
        assert_eq!(second.run(&["show", &reference]), first.run(&["show", &reference]));
    }
    assert!(second.finds("wombat") && second.finds("twice"));

    let as_saved_on_windows = format!("\u{feff}{}\r\n", export.replace('\n', "\r\n"));
    let again = import(&second, &as_saved_on_windows);
    assert!(["sessions", "events", "notes", "facts"].iter().all(|key| again[key] == 0), "{again}");
    assert_eq!(second.run(&["export", "-"]), export);
    second.run(&["doctor"]);
}

#[test]
fn another_stores_rule_costs_this_one_nothing_in_its_next_move() {
    let (other, (own, _idle), next) = (Sandbox::new(), filled(), Sandbox::new());
    let _idle = (other.without_worker(), next.without_worker());
    other.remember(&["something"]);
    other.run(&["forget", "--yes", "--since", "2001-01-01"]);
    let events = own.count("events");
    import(&own, &other.run(&["export", "-"]));
    import(&next, &own.run(&["export", "-"]));
    assert_eq!([own.count("events"), next.count("events")], [events; 2]);
}

#[test]
fn a_faulty_export_is_refused_before_anything_is_stored() {
    let (export, sandbox) = (filled().0.run(&["export", "-"]), Sandbox::new());
    let _idle = sandbox.without_worker();
    let without =
        |start: &str| export.split_inclusive('\n').filter(|line| !line.starts_with(start)).collect::<String>();
    for (text, message) in [
        (without("{\"end\""), "cut short"),
        (without("{\"session\""), "not an event of a session"),
        (export.replace("{\"fact\":{", "{\"fact\":["), "is not valid"),
        (export.replace("\"format\":1", "\"format\":2"), "newer Hansard"),
        ("{\"type\":\"user\"}\n".to_owned(), "hansard ingest"),
        (String::new(), "not an export"),
    ] {
        sandbox.write("in.jsonl", text);
        assert!(sandbox.fails(&["import", "../in.jsonl"]).contains(message), "{message}");
    }
    assert_eq!(sandbox.count("events"), 0);
}

#[test]
fn a_backup_taken_during_an_ingest_restores_to_a_sound_store_that_catches_up() {
    let (sandbox, _idle) = filled();
    for _ in 0..20 {
        let mut transcript = sandbox.transcript();
        for _ in 0..10 {
            transcript.turn("go on", &filler(5000));
        }
    }
    let (before, mut taken) = (sandbox.count("events"), Vec::new());
    let mut ingest = sandbox.command(&["ingest"]).stdout(Stdio::null()).spawn().unwrap();
    while taken.is_empty() || (taken.len() < 4 && ingest.try_wait().unwrap().is_none()) {
        taken.push(sandbox.json(&["backup", &format!("../{}.db", taken.len())]));
    }
    assert!(ingest.wait().unwrap().success());
    for backup in taken {
        sandbox.run(&["restore", "--yes", &string(&backup["path"])]);
        assert!(backup["events"] == sandbox.count("events") && sandbox.finds("wombat"));
        sandbox.run(&["doctor"]);
        sandbox.run(&["ingest"]);
        assert_eq!(sandbox.count("events"), before + 400);
    }
}

#[test]
fn restore_asks_checks_the_backup_and_keeps_what_it_replaces() {
    let (sandbox, _idle) = filled();
    let backup = PathBuf::from(string(&sandbox.json(&["backup", "../good.db"])["path"]));
    sandbox.remember(&["the later platypus"]);
    let bytes = fs::read(&backup).unwrap();
    sandbox.write("short.db", &bytes[..bytes.len() / 2]);
    sandbox.write("text.db", filler(9000));
    assert!(sandbox.fails(&["restore", "../good.db"]).contains("--yes"));
    assert!(sandbox.fails(&["backup", sandbox.store.join("hansard.db").to_str().unwrap()]).contains("outside"));
    for bad in ["../short.db", "../text.db", "../missing.db"] {
        assert!(sandbox.fails(&["restore", "--yes", bad]).contains("cannot restore") && sandbox.finds("platypus"));
    }
    sandbox.run(&["restore", "--yes", "../good.db"]);
    sandbox.run(&["ingest"]);
    assert!(!sandbox.finds("platypus") && sandbox.finds("wombat"));
    let kept = files(&sandbox.store).into_iter().find(|file| file.extension().is_some_and(|end| end == "backup"));
    sandbox.run(&["restore", "--yes", kept.unwrap().to_str().unwrap()]);
    assert!(sandbox.finds("platypus"));
}

fn pages(vault: &Path) -> Vec<(String, String)> {
    let page = |file: PathBuf| (file.file_stem().unwrap().display().to_string(), fs::read_to_string(&file).unwrap());
    files(vault).into_iter().map(page).collect()
}

#[test]
fn markdown_links_notes_and_sessions_both_ways() {
    let (sandbox, _idle) = filled();
    let written = sandbox.json(&["export", "--markdown", "../vault/memory"]);
    let pages = pages(&sandbox.home.join("vault"));
    assert_eq!(pages.len() as u64, written["sessions"].as_u64().unwrap() + 1);
    let page = |part: &str| pages.iter().find(|(name, _)| name.contains(part)).unwrap();
    let ((session, of_session), (note, of_note)) =
        (page("why does the wombat fail 漢字"), page("Retry the koala twice"));
    let source = sandbox.top("wombat");
    assert!(
        of_note.contains(&format!("[[{session}#^{source}]]")) && of_note.contains("\ntags: [\"ci\"]\n"),
        "{of_note}"
    );
    assert!(
        of_session.contains(&format!("[[{note}]]")) && of_session.contains(&format!("\n^{source}\n")),
        "{of_session}"
    );
    assert!(of_session.starts_with("---\nref: s-") && of_session.contains("> [!quote]- Failure\n> ```text\n"));
    assert!(sandbox.fails(&["export", "--markdown", "../vault/memory"]).contains("new or empty"));
}

#[test]
fn what_was_said_never_becomes_markup_or_a_path() {
    use pulldown_cmark::{Event, Options, Parser, Tag};
    const HOSTILE: &str = "../../CON: a\"b\n---\n![x](http://example.com/a.png) <img src=\"http://example.com/b.png\">\r\n\
        ![[other]] *em* `code` $x$ &amp; ~~no~~\n\n    indented\n1. one\n- two\n> quote\n# head\n===\n|a|b|\n|-|-|\n```\n\
        ````dataviewjs\r<script>alert(1)</script> back\\";
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    sandbox
        .transcript_in("/srv/a:b*c")
        .turn(HOSTILE, HOSTILE)
        .tool(HOSTILE, json!({}), HOSTILE, false)
        .shell(HOSTILE, 0, "");
    sandbox.run(&["ingest"]);
    sandbox.run(&["remember", "--tag", "a: [b]", "--", &format!("{HOSTILE}\n{HOSTILE}")]);
    sandbox.run(&["export", "--markdown", "../vault"]);
    let vault = sandbox.home.join("vault");
    assert_eq!(files(&vault).len(), 2);
    for file in files(&vault) {
        let path = file.strip_prefix(&vault).unwrap().with_extension("").display().to_string();
        assert!(path.chars().all(|c| c.is_alphanumeric() || " -/".contains(c)), "{path}");
        let (text, mut shown, mut headings) = (fs::read_to_string(file).unwrap(), String::new(), 0);
        for event in Parser::new_ext(&text, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
            match event {
                Event::Text(text) => shown.push_str(&text),
                Event::Start(Tag::Heading { .. }) => headings += 1,
                Event::Start(Tag::CodeBlock(kind)) => {
                    assert_eq!(kind, pulldown_cmark::CodeBlockKind::Fenced("text".into()))
                }
                Event::Start(Tag::Paragraph | Tag::Strong | Tag::BlockQuote(_) | Tag::MetadataBlock(_)) => {}
                Event::End(_) | Event::SoftBreak => {}
                markup => panic!("{markup:?} in {text}"),
            }
        }
        assert!(headings == 1 && shown.contains("![[other]] *em* `code` $x$ &amp; ~~no~~"), "{shown}");
    }
}

#[test]
fn the_worker_hands_over_once_when_its_binary_is_replaced() {
    let sandbox = Sandbox::new();
    let _lingering = sandbox.with_lingering_worker();
    let mut transcript = sandbox.transcript();
    let mut old = sandbox.command(&["worker"]).spawn().unwrap();
    let mut say = |word: &str| {
        transcript.turn(word, "ok");
        eventually(|| {
            sandbox.hook("Stop", &transcript, json!({}));
            sandbox.run(&["export", "-"]).contains(word)
        });
    };
    eventually(|| sandbox.store.join("hansard.db").exists());
    say("wombat");
    let new = sandbox.binary.with_extension("new");
    // Another process copies it: a file that this one has open for writing could not be run.
    assert!(sandbox.program("cp").args([&sandbox.binary, &new]).status().unwrap().success());
    fs::rename(new, &sandbox.binary).unwrap();
    assert!(old.wait().unwrap().success());
    ["koala", "platypus", "echidna"].into_iter().for_each(say);
    assert_eq!(fs::read_to_string(sandbox.store.join("hansard.log")).unwrap().matches("replaced").count(), 1);
}

#[test]
fn a_newer_store_is_refused_and_left_as_it_is() {
    let (sandbox, _idle) = filled();
    sandbox.run(&["backup", "../good.db"]);
    let record = sandbox.store.join("hansard.db");
    rusqlite::Connection::open(&record).unwrap().execute_batch("PRAGMA user_version = 999").unwrap();
    let before = fs::read(&record).unwrap();
    for command in
        [&["ingest"][..], &["search", "wombat"], &["remember", "x"], &["doctor"], &["restore", "--yes", "../good.db"]]
    {
        assert!(sandbox.fails(command).contains("upgrade Hansard"), "{command:?}");
    }
    assert!(fs::read(&record).unwrap() == before);
}

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stores")
}

pub fn unpack_store(sandbox: &Sandbox, format: u32) {
    let packed = fs::File::open(fixtures().join(format!("format-{format}.db.zst"))).unwrap();
    fs::write(sandbox.store.join("hansard.db"), zstd::decode_all(packed).unwrap()).unwrap();
    assert!(sandbox.program("chmod").arg("600").arg(sandbox.store.join("hansard.db")).status().unwrap().success());
}

#[test]
fn the_store_of_every_format_so_far_opens_with_all_that_it_held() {
    for format in 1..=hansard_store::FORMAT {
        let sandbox = Sandbox::new();
        let _idle = sandbox.without_worker();
        unpack_store(&sandbox, format);
        sandbox.run(&["ingest"]);
        assert_eq!(["sessions", "events", "notes"].map(|what| sandbox.count(what)), [8, 19, 1]);
        assert!(sandbox.finds("wombat fail? 漢字") && sandbox.finds("koala twice"));
        assert!(sandbox.run(&["graph", "stats", "--json"]).contains("\"facts\":1"));
        assert!(sandbox.json(&["remember", "numbatz"])["title"] == "[redacted]", "its rules still hold");
        sandbox.run(&["doctor"]);

        let fresh = Sandbox::new();
        fresh.run(&["ingest"]);
        assert_eq!(schema(&sandbox), schema(&fresh), "a released migration was edited; add another instead");
    }
}

fn schema(sandbox: &Sandbox) -> String {
    let record = rusqlite::Connection::open(sandbox.store.join("hansard.db")).unwrap();
    record
        .query_row("SELECT group_concat(sql, char(10) ORDER BY name) FROM sqlite_schema", [], |row| row.get(0))
        .unwrap()
}

#[test]
#[ignore = "writes the current format's fixture; run it once for each new format"]
fn write_the_fixture_of_this_format() {
    let (sandbox, _idle) = filled();
    // The sandbox's own paths stay out of it.
    let fresh = Sandbox::new();
    import(&fresh, &sandbox.run(&["export", "-"]));
    let backup = fs::read(string(&fresh.json(&["backup", "../fixture.db"])["path"])).unwrap();
    let path = env!("CARGO_TARGET_TMPDIR").as_bytes();
    assert!(!backup.windows(path.len()).any(|window| window == path));
    fs::create_dir_all(fixtures()).unwrap();
    let name = format!("format-{}.db.zst", hansard_store::FORMAT);
    fs::write(fixtures().join(name), zstd::encode_all(&backup[..], 19).unwrap()).unwrap();
}

#[test]
fn an_imported_note_or_fact_without_an_id_is_refused() {
    let sandbox = Sandbox::new();
    for line in [r#"{"note":{}}"#, r#"{"fact":{}}"#] {
        sandbox.write("bad.jsonl", format!("{{\"hansard\":{{\"format\":1}}}}\n{line}\n{{\"end\":{{}}}}\n"));
        assert!(sandbox.fails(&["import", "../bad.jsonl"]).contains("line 2"));
    }
}

#[test]
fn an_export_or_a_backup_replaces_only_one_of_its_own_kind() {
    let sandbox = Sandbox::new();
    sandbox.remember(&["hello"]);
    sandbox.write("shop/export", "");
    for (own, other) in [("export", "backup"), ("backup", "export")] {
        (0..2).for_each(|_| drop(sandbox.run(&[own, own])));
        let before = fs::read(sandbox.project.join(own)).unwrap();
        assert!(sandbox.fails(&[other, own]).contains("holds something else"));
        assert_eq!(fs::read(sandbox.project.join(own)).unwrap(), before);
    }
}

#[test]
fn an_export_takes_only_what_was_asked_for() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let mut wanted = sandbox.transcript();
    wanted.clock = "2026-03-14T09:30:00Z".parse().unwrap();
    wanted.turn("marchword", "yes");
    wanted.clock = "2026-05-14T09:30:00Z".parse().unwrap();
    wanted.turn("mayword", "yes");
    sandbox.transcript().turn("siblingword", "yes");
    sandbox.transcript_in(sandbox.home.join("diaryfolder")).turn("diaryword", "yes");
    sandbox.run(&["ingest"]);
    sandbox.remember(&["noteword"]);
    sandbox.remember(&["--global", "globalword"]);
    let words = ["marchword", "mayword", "siblingword", "noteword", "globalword", "diaryword", "diaryfolder"];
    for (number, (flags, expected)) in [
        (&["--session", &wanted.id][..], &words[..2]),
        (&["--project", "shop"], &words[..4]),
        (&["--since", "2026-05-01", "--until", "2026-05-14"], &words[1..2]),
    ]
    .into_iter()
    .enumerate()
    {
        let export = sandbox.run(&[&["export", "-"], flags].concat());
        let vault = sandbox.home.join(format!("vault{number}"));
        sandbox.run(&[&["export", "--markdown", vault.to_str().unwrap()], flags].concat());
        let pages: String = files(&vault).iter().map(|page| fs::read_to_string(page).unwrap()).collect();
        let found_in = |text: &str| words.into_iter().filter(|word| text.contains(word)).collect::<Vec<_>>();
        assert_eq!([found_in(&export), found_in(&pages)], [expected, expected], "{flags:?}");
        let other = Sandbox::new();
        other.run(&["import", other.write("part.jsonl", export).to_str().unwrap()]);
        assert!(other.finds("mayword"));
    }
    let reference = string(&sandbox.items(&["sessions"])[0]["ref"]);
    for (name, advice) in [(&*reference, "--session"), (&wanted.id[..8], "--session"), ("shop", "--project")] {
        assert!(sandbox.fails(&["export", name]).contains(advice) && !sandbox.project.join(name).exists());
    }
}

#[test]
fn a_backup_replaces_only_an_earlier_backup() {
    let (sandbox, other) = (Sandbox::new(), Sandbox::new());
    sandbox.remember(&["mine"]);
    other.remember(&["theirs"]);
    let database = sandbox.project.join("app.db");
    rusqlite::Connection::open(&database).unwrap().execute_batch("CREATE TABLE events (name)").unwrap();
    for path in [database, other.store.join("hansard.db")] {
        assert!(sandbox.fails(&["backup", path.to_str().unwrap()]).contains("holds something else"));
    }
    sandbox.run(&["backup", "mine.db"]);
    sandbox.run(&["backup", "mine.db"]);
}
