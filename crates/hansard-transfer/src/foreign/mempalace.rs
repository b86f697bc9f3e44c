//! MemPalace: drawers in Chroma's SQLite file or in its own, and a graph beside them. No vector index is read, so a
//! palace whose index is corrupt comes over whole.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use hansard_agents::Loose;
use hansard_model::{Kind, Note, NoteKind, Origin, SessionInfo, Time};
use serde_json::Value;

use super::mover::{Mover, SAVED, by_agent, time};
use super::{ForeignStore, Tool};

pub const TOOL: Tool = Tool {
    name: "mempalace",
    files,
    tables: &[
        &["embeddings", "embedding_metadata", "segments"],
        &["collections", "documents"],
        &["entities", "triples"],
    ],
    keys: None,
    read,
};

const DRAWERS: &str = "mempalace_drawers";
const TEXT: &str = "chroma:document";

/// It can keep its palace in one of these and its graph in the other, so naming either stands for both.
const ROOTS: [&str; 2] = [".mempalace", ".config/mempalace"];

fn files(folder: &Path) -> Vec<PathBuf> {
    let root = folder.parent().filter(|_| folder.ends_with("palace")).unwrap_or(folder);
    let home =
        ROOTS.iter().find(|name| root.ends_with(name)).and_then(|name| root.ancestors().nth(name.split('/').count()));
    let roots = home.map_or_else(|| vec![root.to_owned()], |home| ROOTS.map(|name| home.join(name)).into());
    let folders = roots.into_iter().flat_map(|root| [root.join("palace"), root]);
    let names = ["chroma.sqlite3", "sqlite_exact.sqlite3", "knowledge_graph.sqlite3"];
    folders.flat_map(|folder| names.map(|name| folder.join(name))).collect()
}

fn read(store: &ForeignStore, mover: &mut Mover) -> Result<()> {
    let mut filed = BTreeMap::<String, BTreeMap<u32, Value>>::new();
    each_drawer(store, |id, drawer| {
        if drawer["room"] == "_registry" {
            return Ok(());
        } else if is_mined(&drawer) {
            return passage(id, &drawer, mover);
        }
        let whole = drawer["parent_drawer_id"].as_str().or(drawer["parent_entry_id"].as_str()).unwrap_or(id);
        filed.entry(whole.to_owned()).or_default().insert(drawer["chunk_index"].count(), drawer);
        Ok(())
    })?;
    filed.iter().try_for_each(|(id, chunks)| note(id, chunks, mover))?;
    store.each_row("triples", |triple| fact(store, triple, mover))?;
    identity(store, mover)
}

/// Visits each drawer's id, and its metadata with its text.
fn each_drawer(store: &ForeignStore, mut visit: impl FnMut(&str, Value) -> Result<()>) -> Result<()> {
    let mut collection = Value::Null;
    store.each_row("collections", |row| {
        if row["name"] == DRAWERS {
            collection = row["id"].clone();
        }
        Ok(())
    })?;
    let mut segments = Vec::new();
    store.each_row("segments", |row| {
        anyhow::ensure!(!collection.is_null(), "it is a Chroma database, but has no collection {DRAWERS}");
        segments.extend((row["collection"] == collection).then(|| row["id"].clone()));
        Ok(())
    })?;
    store.each_row("embeddings", |row| {
        if !segments.contains(&row["segment_id"]) {
            return Ok(());
        }
        let sql =
            "SELECT key, coalesce(string_value, int_value, float_value) AS value FROM embedding_metadata WHERE id = ?";
        let pairs = store.rows(sql, [row["id"].as_i64()])?.into_iter();
        visit(
            row["embedding_id"].str(),
            pairs.map(|mut pair| (pair["key"].str().to_owned(), pair["value"].take())).collect(),
        )
    })?;
    store.each_row("documents", |row| {
        if row["collection_id"] != collection {
            return Ok(());
        }
        let mut drawer = row["metadata_json"].unquoted().as_object().cloned().unwrap_or_default();
        drawer.insert(TEXT.to_owned(), row["document"].clone());
        visit(row["id"].str(), drawer.into())
    })
}

/// Cut from a file by `mempalace mine`, as opposed to filed by an agent, which may name a file too.
fn is_mined(drawer: &Value) -> bool {
    !drawer["source_file"].str().is_empty()
        && drawer["type"] != "diary_entry"
        && ["ingest_mode", "source_mtime", "normalize_version"].iter().any(|key| !drawer[key].is_null())
}

fn written(drawer: &Value) -> &Value {
    if time(&drawer["authored_at"]).is_some() { &drawer["authored_at"] } else { &drawer["filed_at"] }
}

/// Each mined file becomes a session of passages.
fn passage(id: &str, drawer: &Value, mover: &mut Mover) -> Result<()> {
    const UUID_BYTES: usize = 36;
    let (file, wing) = (drawer["source_file"].str(), drawer["wing"].str());
    let stem = Path::new(file).file_stem().unwrap_or_default().to_string_lossy();
    // Agents end a transcript's name with its session's id, by which a copy in another folder is known.
    let session = hansard_model::text::tail(&stem, UUID_BYTES);
    if (file.ends_with(".jsonl") && mover.has_session(session, "")?) || mover.has_file(file)? {
        mover.left_out += 1;
        return Ok(());
    }
    let title = Path::new(file).file_name().map(|name| name.to_string_lossy().into_owned());
    let session = SessionInfo { id: file.to_owned(), title, ..SessionInfo::default() };
    mover.event(&session, wing, id, (Kind::Passage, time(written(drawer)).unwrap_or_default(), drawer[TEXT].str()))
}

fn note(id: &str, chunks: &BTreeMap<u32, Value>, mover: &mut Mover) -> Result<()> {
    let Some(first) = chunks.values().next() else { return Ok(()) };
    let (is_diary, wing) = (first["type"] == "diary_entry", first["wing"].str());
    let kind = match first["room"].str() {
        _ if is_diary => NoteKind::Diary,
        "decision" | "decisions" => NoteKind::Decision,
        "preference" | "preferences" => NoteKind::Preference,
        _ => NoteKind::Fact,
    };
    let tags = ["room", "topic", "agent"].iter().filter_map(|key| first[key].string()).collect();
    let note = by_agent(SAVED, written(first), "", chunks.values().map(|chunk| chunk[TEXT].str()).collect());
    // A diary is filed under its agent unless it was given a project.
    let is_global = is_diary && wing == format!("wing_{}", first["agent"].str().replace(' ', "_"));
    mover.note(id, if is_global { "" } else { wing }, Note { kind, tags, ..note })
}

fn fact(store: &ForeignStore, triple: &Value, mover: &mut Mover) -> Result<()> {
    let name = |id: &Value| -> Result<String> {
        let entity = store.rows("SELECT name FROM entities WHERE id = ?", [id.str()])?.pop().unwrap_or_default();
        Ok(entity["name"].as_str().unwrap_or(id.str()).to_owned())
    };
    let (subject, object) = (name(&triple["subject"])?, name(&triple["object"])?);
    // A fact holds through the whole of its last day.
    let is_date = !triple["valid_to"].str().contains(':');
    let until = time(&triple["valid_to"]).map(|end| end + Duration::from_secs(if is_date { 86_400 } else { 0 }));
    let recorded = format!("{}Z", triple["extracted_at"].str()).parse().ok();
    let recorded = recorded.filter(|recorded| until.is_none_or(|end| *recorded < end));
    let from = time(&triple["valid_from"]).or(recorded).unwrap_or(Time::MIN);
    mover.fact(triple["id"].str(), [&subject, triple["predicate"].str(), &object], from, until)
}

/// What the user wrote for every session to start with. It lies beside the palace's folder.
fn identity(store: &ForeignStore, mover: &mut Mover) -> Result<()> {
    let is_graph = store.path.ends_with("knowledge_graph.sqlite3");
    let palace = store.path.parent().filter(|folder| folder.ends_with("palace") && !is_graph);
    let Some(file) = palace.map(|folder| folder.with_file_name("identity.txt")).filter(|file| file.is_file()) else {
        return Ok(());
    };
    let (time, body) =
        (file.metadata()?.modified()?.into(), String::from_utf8_lossy(&std::fs::read(&file)?).into_owned());
    let note =
        Note { time, body, kind: NoteKind::Preference, importance: SAVED, origin: Origin::Person, ..Note::default() };
    mover.note("identity", "", note)
}
