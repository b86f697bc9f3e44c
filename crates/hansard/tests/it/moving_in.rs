//! Importing other tools' stores, each written here with the tables and fields that the tool uses.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Sandbox, files, string};

/// A store with one transcript that has not been read yet, and that session's id.
fn with_transcript() -> (Sandbox, fs::File, String) {
    let sandbox = Sandbox::new();
    let (idle, mut transcript) = (sandbox.without_worker(), sandbox.transcript());
    transcript.turn("why is the wombat slow", "an index is missing");
    (sandbox, idle, transcript.id)
}

fn database(sandbox: &Sandbox, name: &str, sql: &str) -> PathBuf {
    let path = sandbox.home.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    rusqlite::Connection::open(&path).unwrap().execute_batch(&format!("PRAGMA journal_mode = WAL; {sql}")).unwrap();
    path
}

/// Returns the sessions, events, notes and facts that were added, and the items left out. The user's files must stay
/// as they were, and a second import must add nothing.
fn import(sandbox: &Sandbox, path: &Path) -> [u64; 5] {
    let on_disk = || files(&sandbox.home).into_iter().map(|file| (fs::read(&file).unwrap(), file)).collect::<Vec<_>>();
    let run = || {
        let imported = sandbox.json(&["import", path.to_str().unwrap()]);
        ["sessions", "events", "notes", "facts", "left_out"].map(|key| imported[key].as_u64().unwrap())
    };
    let (before, first) = (on_disk(), run());
    assert!(run()[..4] == [0; 4] && on_disk() == before);
    assert_eq!(sandbox.search("wombat", &[]).len(), 1, "the transcript is there once");
    first
}

fn note(sandbox: &Sandbox, word: &str) -> Value {
    let notes = sandbox.items(&["notes", "--all", "--past"]);
    notes.into_iter().find(|note| note.to_string().contains(word)).unwrap_or_else(|| panic!("no note has {word}"))
}

#[track_caller]
fn assert_has(item: &Value, expected: Value) {
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&item[key], value, "{key} of {item}"));
}

fn drawers(session: &str) -> String {
    let mined = |file: &str| json!({ "wing": "shop", "source_file": file, "ingest_mode": "convos", "authored_at": "2025-02-01T10:00:00Z" });
    let chunk = |at: u32| json!({ "wing": "shop", "room": "decisions", "parent_drawer_id": "long", "chunk_index": at, "filed_at": "2025-03-01T09:00:00.123456" });
    let diary = json!({ "wing": "wing_claude", "type": "diary_entry", "agent": "claude", "topic": "Debugging", "filed_at": "2025-03-02T09:00:00" });
    let drawers = [
        ("known", "> why is the wombat slow", mined(&format!("/old/{session}.jsonl"))),
        ("lost", "> the koala chat, with API_TOKEN=zq7xk2pw9v", mined("/old/deleted.jsonl")),
        ("long_1", "gres for the ledger", chunk(1)),
        ("long_0", "We chose Post", chunk(0)),
        ("diary", "Fixed the narwhal flake", diary),
        ("registry", "the registry", json!({ "room": "_registry" })),
    ];
    drawers.map(|(id, text, metadata)| format!("('{id}', '{text}', '{metadata}')")).join(", ")
}

#[test]
fn mempalace_brings_drawers_diaries_facts_and_the_identity() {
    let (mut sandbox, _idle, session) = with_transcript();
    sandbox.variables.push(("TZ".to_owned(), "JST-9".to_owned()));
    let chroma = format!(
        "CREATE TABLE collections (id TEXT, name TEXT);
         CREATE TABLE segments (id TEXT, scope TEXT, collection TEXT);
         CREATE TABLE embeddings (id INTEGER PRIMARY KEY, segment_id TEXT, embedding_id TEXT);
         CREATE TABLE embedding_metadata (id INTEGER, key TEXT, string_value TEXT, int_value INTEGER, float_value REAL);
         INSERT INTO collections VALUES ('c1', 'mempalace_drawers'), ('c2', 'mempalace_closets');
         INSERT INTO segments VALUES ('s1', 'METADATA', 'c1'), ('s2', 'METADATA', 'c2');
         CREATE TEMP TABLE given (name, text, metadata);
         INSERT INTO given VALUES {}, ('closet', 'a closet', '{{}}');
         INSERT INTO embeddings SELECT rowid, iif(name = 'closet', 's2', 's1'), name FROM given;
         INSERT INTO embedding_metadata SELECT rowid, 'chroma:document', text, NULL, NULL FROM given;
         INSERT INTO embedding_metadata SELECT given.rowid, key, iif(type = 'text', value, NULL),
           iif(type = 'integer', value, NULL), NULL FROM given, json_each(metadata);",
        drawers(&session)
    );
    database(&sandbox, ".config/mempalace/palace/chroma.sqlite3", &chroma);
    let graph = "CREATE TABLE entities (id TEXT, name TEXT);
         CREATE TABLE triples (id TEXT, subject TEXT, predicate TEXT, object TEXT, valid_from TEXT, valid_to TEXT, extracted_at TEXT);
         INSERT INTO entities VALUES ('billing', 'Billing'), ('mysql', 'MySQL'), ('postgres', 'Postgres');
         INSERT INTO triples VALUES ('t1', 'billing', 'uses', 'mysql', '2025-01-01', '2025-06-01', '2025-07-01 08:00:00'),
           ('t2', 'billing', 'uses', 'postgres', NULL, NULL, '2025-07-01 08:00:00');";
    database(&sandbox, ".mempalace/knowledge_graph.sqlite3", graph);
    sandbox.write(".config/mempalace/identity.txt", "\u{feff}I maintain the echidna.\r\nBe brief.\r\n");

    assert_eq!(import(&sandbox, &sandbox.home.join(".config/mempalace")), [1, 1, 3, 2, 1]);
    let lost = json!({ "agent": "mempalace", "project": "shop", "time": "2025-02-01T10:00:00.000Z" });
    assert_has(&sandbox.search("koala", &["--project", "."])[0], lost);
    assert_has(
        &note(&sandbox, "chose Postgres for"),
        json!({ "kind": "decision", "time": "2025-03-01T00:00:00.123Z" }),
    );
    assert_has(
        &note(&sandbox, "narwhal"),
        json!({ "kind": "diary", "project": null, "tags": ["debugging", "claude", "mempalace"] }),
    );
    assert_has(&note(&sandbox, "echidna"), json!({ "title": "I maintain the echidna.", "origin": "person" }));
    let export = sandbox.run(&["export", "-"]);
    assert!(
        export.contains(r#""MySQL","valid_from":"2024-12-31T15:00:00.000Z","valid_until":"2025-06-01T15:00:00.000Z""#)
    );
    assert!(export.contains(r#""Postgres","valid_from":"2025-07-01T08:00:00.000Z","valid_until":null"#));
    assert!(!sandbox.holds("zq7xk2pw9v"));
}

#[test]
fn mempalaces_own_backend_is_known_under_any_name() {
    let (sandbox, _idle, session) = with_transcript();
    let sql = format!(
        "CREATE TABLE collections (id INTEGER, name TEXT); INSERT INTO collections VALUES (1, 'mempalace_drawers');
         CREATE TABLE documents (collection_id INTEGER DEFAULT 1, id TEXT, document TEXT, metadata_json TEXT);
         INSERT INTO documents (id, document, metadata_json) VALUES {};",
        drawers(&session)
    );
    assert_eq!(import(&sandbox, &database(&sandbox, "old #1?/100% copy.bin", &sql)), [1, 1, 2, 0, 1]);
}

fn claude_mem(sandbox: &Sandbox, session: &str) -> PathBuf {
    let sql = format!(
        r#"CREATE TABLE sdk_sessions (content_session_id TEXT, memory_session_id TEXT, project TEXT);
         CREATE TABLE user_prompts (content_session_id TEXT, prompt_number INTEGER, prompt_text TEXT, created_at_epoch INTEGER);
         CREATE TABLE observations (id INTEGER PRIMARY KEY, memory_session_id TEXT, project TEXT, type TEXT, title TEXT,
           facts TEXT, narrative TEXT, concepts TEXT, created_at_epoch INTEGER);
         CREATE TABLE session_summaries (id INTEGER PRIMARY KEY, memory_session_id TEXT, project TEXT, request TEXT,
           learned TEXT, created_at_epoch INTEGER);
         INSERT INTO sdk_sessions VALUES ('{session}', 'm1', 'shop-worktree'), ('deleted', 'm2', 'blog');
         INSERT INTO user_prompts VALUES ('{session}', 1, 'why is the wombat slow', 1740000000000), ('deleted', 1, 'the koala', 1740000000000);
         INSERT INTO observations VALUES (1, 'm1', 'shop-worktree', 'bugfix', 'Narwhal race', '["one","two"]', 'No lock.', '["gotcha"]', 1740000000000);
         INSERT INTO session_summaries VALUES (1, 'm2', 'blog', 'Tidy the echidna', 'It was easy', 1740000000000);"#
    );
    database(sandbox, ".claude-mem/claude-mem.db", &sql)
}

#[test]
fn claude_mem_brings_lost_prompts_and_observations_that_rank_below_a_persons_notes() {
    let (sandbox, _idle, session) = with_transcript();
    let own = sandbox.remember(&["Narwhal race\nTake the lock first, always, as the team agreed."]);
    assert_eq!(import(&sandbox, claude_mem(&sandbox, &session).parent().unwrap()), [1, 1, 2, 0, 1]);
    assert_has(&sandbox.search("koala", &[])[0], json!({ "session": "deleted", "kind": "prompt", "project": "blog" }));
    let observed = json!({ "kind": "fix", "importance": 1, "origin": "agent", "body": "No lock.\n\n- one\n- two",
        "project": sandbox.project, "time": "2025-02-19T21:20:00.000Z" });
    assert_has(&note(&sandbox, "gotcha"), observed);
    assert_has(&note(&sandbox, "echidna"), json!({ "kind": "diary", "body": "Learned: It was easy" }));
    assert_eq!(sandbox.top("narwhal race"), own);
    let context = sandbox.run(&["context"]);
    assert!(
        context.find(&own).unwrap() < context.find(&string(&note(&sandbox, "gotcha")["ref"])).unwrap_or(usize::MAX)
    );
}

#[test]
fn what_was_forgotten_or_is_excluded_does_not_move_in() {
    let (sandbox, _idle, session) = with_transcript();
    sandbox.run(&["ingest"]);
    sandbox.run(&["forget", "--yes", &session]);
    sandbox.configure("[capture]\nexclude = [\"blog\"]\n");
    let imported = sandbox.json(&["import", claude_mem(&sandbox, &session).to_str().unwrap()]);
    assert_has(&imported, json!({ "events": 0, "notes": 0, "left_out": 4 }));
}

#[test]
fn rows_that_a_running_tool_has_only_in_its_log_are_read_and_edits_become_revisions() {
    let (sandbox, _idle, session) = with_transcript();
    let path = claude_mem(&sandbox, &session);
    import(&sandbox, &path);
    let running = rusqlite::Connection::open(&path).unwrap();
    running.execute("UPDATE observations SET narrative = 'A platypus held the lock.'", []).unwrap();
    assert_eq!(sandbox.json(&["import", path.to_str().unwrap()])["notes"], 1);
    assert!(note(&sandbox, "platypus")["conflict"] == false && sandbox.count("notes") == 2);
}

#[test]
fn rememora_brings_contexts_with_their_links_and_says_what_to_do_when_encrypted() {
    let (sandbox, _idle, _) = with_transcript();
    let sql = format!(
        r#"CREATE TABLE contexts (id TEXT, uri TEXT, context_type TEXT, category TEXT, name TEXT, abstract TEXT, content TEXT,
           tags TEXT, importance REAL, created_at TEXT DEFAULT '2025-03-01T09:00:00.123456789+00:00', superseded_by TEXT);
         CREATE TABLE sessions (id TEXT, project TEXT, cwd TEXT, started_at TEXT, intent TEXT, summary TEXT);
         CREATE TABLE relations (source_uri TEXT, target_uri TEXT);
         INSERT INTO contexts (id, uri, context_type, category, name, abstract, content, tags, importance, superseded_by) VALUES
           ('a', 'rememora://projects/store/memories/decision/a', 'memory', 'decision', 'Use MySQL', '', 'Use MySQL', '[]', 0.5, 'b'),
           ('b', 'rememora://projects/store/memories/decision/b', 'memory', 'decision', 'Database', 'Use Post', 'Use Postgres', '["db"]', 1, NULL),
           ('c', 'rememora://global/memories/preference/c', 'memory', 'preference', 'Tabs', '', 'Never tabs', '[]', 0.1, NULL),
           ('p', 'rememora://projects/store/_meta', 'project', NULL, 'store', 'The web shop', '{}', '[]', 1, NULL);
         INSERT INTO sessions VALUES ('s', 'store', NULL, '2025-03-01T09:00:00+00:00', 'Port the echidna', 'Half done');
         INSERT INTO relations VALUES ('rememora://projects/store/memories/decision/b', 'rememora://global/memories/preference/c');"#,
        json!({ "path": sandbox.project })
    );
    let path = database(&sandbox, ".rememora/rememora.db", &sql);
    assert_eq!(import(&sandbox, &path), [0, 0, 5, 0, 0]);
    let (new, tabs) = (note(&sandbox, "Use Postgres"), note(&sandbox, "Never tabs"));
    assert_has(
        &new,
        json!({ "body": "Use Postgres", "project": sandbox.project, "importance": 3, "links": [tabs["id"]] }),
    );
    assert_has(&note(&sandbox, "MySQL"), json!({ "state": "superseded", "superseded_by": new["id"] }));
    assert_has(
        &tabs,
        json!({ "kind": "preference", "project": null, "importance": 1, "time": "2025-03-01T09:00:00.123Z" }),
    );

    let exported = |id: &str| json!({ "id": id, "uri": "rememora://global/memories/preference/c", "context_type": "memory", "name": "Tabs", "content": "Never tabs" });
    let export = sandbox.write("contexts.json", format!("\u{feff}{:#}", json!([exported("c"), exported("d")])));
    assert_eq!(import(&sandbox, &export), [0, 0, 1, 0, 0]);

    fs::write(&path, [0xa7; 4096]).unwrap();
    assert!(sandbox.fails(&["import", "../.rememora"]).contains("rememora decrypt"));
}

#[test]
fn agentmemory_brings_memories_tasks_its_graph_and_the_sessions_that_no_transcript_gave() {
    let (sandbox, _idle, session) = with_transcript();
    let at = "2025-03-01T09:00:00.000Z";
    let seen = |id: &str, title: &str, text: &str, facts: &[&str]| json!({ "id": id, "timestamp": at, "title": title, "narrative": text, "facts": facts });
    let export = json!({
        "version": "0.9.29", "exportedAt": at,
        "sessions": [{ "id": session, "project": "shop", "cwd": sandbox.project }, { "id": "deleted", "project": "zoo", "cwd": "/srv/zoo" }],
        "observations": {
            &session: [seen("o1", "prompt_submit", "why is the wombat slow", &[]), seen("o2", "Narwhal race", "No lock.", &["one"])],
            "deleted": [seen("o3", "prompt_submit", "feed the koala", &[]), seen("o4", "Bash", "make | built", &[])],
        },
        "memories": [
            { "id": "m1", "createdAt": at, "type": "workflow", "content": "Deploy on Monday", "isLatest": false, "project": "zoo" },
            { "id": "m2", "createdAt": at, "type": "workflow", "content": "Deploy on Tuesday", "supersedes": ["m1"], "project": "zoo",
              "forgetAfter": "2025-04-01T00:00:00.000Z" },
        ],
        "summaries": [{ "sessionId": "deleted", "createdAt": at, "title": "Feeding", "narrative": "Fed the echidna." }],
        "actions": [{ "id": "a1", "createdAt": at, "title": "Profile the ibex", "status": "active" }],
        "graphNodes": [{ "id": "n1", "name": "zoo" }, { "id": "n2", "name": "Redis" }],
        "graphEdges": [{ "id": "e1", "type": "uses", "sourceNodeId": "n1", "targetNodeId": "n2", "createdAt": at }],
    })
    .to_string();
    assert_eq!(import(&sandbox, &sandbox.write("export.json", &export)), [1, 2, 5, 1, 1]);
    assert_has(
        &sandbox.search("koala", &[])[0],
        json!({ "agent": "agentmemory", "kind": "prompt", "project": "zoo", "time": at }),
    );
    assert_has(&note(&sandbox, "Monday"), json!({ "kind": "pattern", "state": "superseded", "project": "/srv/zoo" }));
    assert_has(&note(&sandbox, "2025-04-01"), json!({ "title": "Deploy on Tuesday", "importance": 3 }));
    assert_has(&note(&sandbox, "ibex"), json!({ "kind": "task", "status": "doing" }));
    assert_has(&note(&sandbox, "Narwhal"), json!({ "importance": 1, "origin": "agent" }));

    sandbox.write("export.json", &export[..export.len() / 2]);
    assert!(sandbox.fails(&["import", "../export.json"]).contains("cut short"));
}

#[test]
fn what_is_no_tools_store_is_refused() {
    let sandbox = Sandbox::new();
    database(&sandbox, "other.db", "CREATE TABLE sessions (id)");
    for path in ["../other.db", "."] {
        assert!(sandbox.fails(&["import", path]).contains("nor a store of MemPalace"));
    }
}
