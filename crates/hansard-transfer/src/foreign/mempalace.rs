//! MemPalace: drawers in Chroma's SQLite file or in its own, and a graph beside them. No vector index is read, so a
//! palace whose index is corrupt comes over whole.
//!
//! In its words, a *drawer* is one stored text, a *wing* is a project, and a *room* is a topic.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use hansard_agents::Loose;
use hansard_model::text::tail;
use hansard_model::{Kind, Note, NoteKind, Origin, SessionInfo, Time};
use serde_json::Value;

use super::fields::{SAVED, agent_note, time};
use super::importer::{ForeignEvent, ForeignFact, Importer, NO_PROJECT};
use super::store::ForeignStore;
use super::tool::Tool;

pub(super) const TOOL: Tool = Tool {
    name: "mempalace",
    files,
    tables: &[
        &["embeddings", "embedding_metadata", "segments"],
        &["collections", "documents"],
        &["entities", "triples"],
    ],
    json: None,
    read,
};

/// The name of the collection that holds the drawers.
const DRAWERS: &str = "mempalace_drawers";
/// The key of a drawer's text among its metadata.
const TEXT: &str = "chroma:document";
const GRAPH_FILE: &str = "knowledge_graph.sqlite3";
const FILES: [&str; 3] = ["chroma.sqlite3", "sqlite_exact.sqlite3", GRAPH_FILE];
/// It can keep its palace in one of these and its graph in the other, so naming either stands for both.
const ROOTS: [&str; 2] = [".mempalace", ".config/mempalace"];
const UUID_BYTES: usize = 36;
const DAY: Duration = Duration::from_secs(86_400);

/// The drawers into which one long text was cut, by their position in it.
type Chunks = BTreeMap<u32, Value>;

fn files(folder: &Path) -> Vec<PathBuf> {
    let root = if folder.ends_with("palace") { folder.parent().unwrap_or(folder) } else { folder };
    let roots = match home_above(root) {
        Some(home) => ROOTS.iter().map(|name| home.join(name)).collect(),
        None => vec![root.to_owned()],
    };
    let folders = roots.into_iter().flat_map(|root| [root.join("palace"), root]);
    folders.flat_map(|folder| FILES.map(|name| folder.join(name))).collect()
}

/// The home folder that `root` lies in, if it is one of the usual [`ROOTS`].
fn home_above(root: &Path) -> Option<&Path> {
    let name = ROOTS.iter().find(|name| root.ends_with(name))?;
    root.ancestors().nth(name.split('/').count())
}

fn read(store: &ForeignStore, importer: &mut Importer) -> Result<()> {
    let mut filed: BTreeMap<String, Chunks> = BTreeMap::new();
    each_drawer(store, |id, drawer| {
        if drawer["room"] == "_registry" {
            return Ok(());
        }
        if is_mined(&drawer) {
            return add_passage(id, &drawer, importer);
        }
        let whole = drawer["parent_drawer_id"].as_str().or(drawer["parent_entry_id"].as_str()).unwrap_or(id);
        let chunks = filed.entry(whole.to_owned()).or_default();
        chunks.insert(drawer["chunk_index"].count(), drawer);
        Ok(())
    })?;
    for (id, chunks) in &filed {
        add_note(id, chunks, importer)?;
    }
    store.each_row("triples", |triple| add_fact(store, triple, importer))?;
    add_identity(store, importer)
}

/// Visits each drawer's id, and its metadata with its text, in whichever of the two layouts the file has.
fn each_drawer(store: &ForeignStore, mut visit: impl FnMut(&str, Value) -> Result<()>) -> Result<()> {
    let mut collection = Value::Null;
    store.each_row("collections", |row| {
        if row["name"] == DRAWERS {
            collection = row["id"].clone();
        }
        Ok(())
    })?;
    each_chroma_drawer(store, &collection, &mut visit)?;
    store.each_row("documents", |row| {
        if row["collection_id"] != collection {
            return Ok(());
        }
        let mut drawer = row["metadata_json"].unquoted().as_object().cloned().unwrap_or_default();
        drawer.insert(TEXT.to_owned(), row["document"].clone());
        visit(row["id"].str(), drawer.into())
    })
}

/// Chroma keeps a collection in segments, and has a row for each key of a drawer's metadata.
fn each_chroma_drawer(
    store: &ForeignStore,
    collection: &Value,
    mut visit: impl FnMut(&str, Value) -> Result<()>,
) -> Result<()> {
    const METADATA: &str =
        "SELECT key, coalesce(string_value, int_value, float_value) AS value FROM embedding_metadata WHERE id = ?";
    let mut segments = Vec::new();
    store.each_row("segments", |row| {
        ensure!(!collection.is_null(), "it is a Chroma database, but has no collection {DRAWERS}");
        if row["collection"] == *collection {
            segments.push(row["id"].clone());
        }
        Ok(())
    })?;
    store.each_row("embeddings", |row| {
        if !segments.contains(&row["segment_id"]) {
            return Ok(());
        }
        let pairs = store.rows(METADATA, [row["id"].as_i64()])?;
        let drawer = pairs.into_iter().map(|mut pair| (pair["key"].str().to_owned(), pair["value"].take())).collect();
        visit(row["embedding_id"].str(), drawer)
    })
}

/// Whether `mempalace mine` cut the drawer from a file. One that an agent filed may name a file too.
fn is_mined(drawer: &Value) -> bool {
    !drawer["source_file"].str().is_empty()
        && drawer["type"] != "diary_entry"
        && ["ingest_mode", "source_mtime", "normalize_version"].iter().any(|key| !drawer[key].is_null())
}

fn written_at(drawer: &Value) -> &Value {
    if time(&drawer["authored_at"]).is_some() { &drawer["authored_at"] } else { &drawer["filed_at"] }
}

/// Each mined file becomes a session of passages, unless the record has the file itself.
fn add_passage(id: &str, drawer: &Value, importer: &mut Importer) -> Result<()> {
    let file = drawer["source_file"].str();
    // Agents end a transcript's name with its session's id, by which a copy in another folder is known.
    let stem = Path::new(file).file_stem().unwrap_or_default().to_string_lossy();
    let is_known_transcript = file.ends_with(".jsonl") && importer.has_session(tail(&stem, UUID_BYTES), NO_PROJECT)?;
    if is_known_transcript || importer.has_file(file)? {
        importer.left_out += 1;
        return Ok(());
    }
    let title = Path::new(file).file_name().map(|name| name.to_string_lossy().into_owned());
    let session = SessionInfo { id: file.to_owned(), title, ..SessionInfo::default() };
    let time = time(written_at(drawer)).unwrap_or_default();
    let passage = ForeignEvent { id, kind: Kind::Passage, time, text: drawer[TEXT].str() };
    importer.add_event(&session, drawer["wing"].str(), passage)
}

fn add_note(id: &str, chunks: &Chunks, importer: &mut Importer) -> Result<()> {
    let Some(first) = chunks.values().next() else { return Ok(()) };
    let is_diary = first["type"] == "diary_entry";
    let kind = match first["room"].str() {
        _ if is_diary => NoteKind::Diary,
        "decision" | "decisions" => NoteKind::Decision,
        "preference" | "preferences" => NoteKind::Preference,
        _ => NoteKind::Fact,
    };
    let tags = ["room", "topic", "agent"].iter().filter_map(|key| first[key].string()).collect();
    let text = chunks.values().map(|chunk| chunk[TEXT].str()).collect();
    let note = Note { kind, tags, ..agent_note(SAVED, written_at(first), "", text) };
    // A diary is filed under its agent unless it was given a project.
    let wing = first["wing"].str();
    let is_global = is_diary && wing == format!("wing_{}", first["agent"].str().replace(' ', "_"));
    importer.add_note(id, if is_global { NO_PROJECT } else { wing }, note)
}

fn add_fact(store: &ForeignStore, triple: &Value, importer: &mut Importer) -> Result<()> {
    let until = valid_until(triple);
    importer.add_fact(ForeignFact {
        id: triple["id"].str(),
        subject: &entity_name(store, triple["subject"].str())?,
        predicate: triple["predicate"].str(),
        object: &entity_name(store, triple["object"].str())?,
        from: valid_from(triple, until),
        until,
    })
}

fn entity_name(store: &ForeignStore, id: &str) -> Result<String> {
    let entity = store.rows("SELECT name FROM entities WHERE id = ?", [id])?.pop().unwrap_or_default();
    Ok(entity["name"].as_str().unwrap_or(id).to_owned())
}

fn valid_until(triple: &Value) -> Option<Time> {
    let end = time(&triple["valid_to"])?;
    // A fact that ends on a date holds through the whole of that day.
    let is_date = !triple["valid_to"].str().contains(':');
    Some(if is_date { end + DAY } else { end })
}

/// A fact without a start holds from when it was recorded, unless it had ended by then.
fn valid_from(triple: &Value, until: Option<Time>) -> Time {
    let recorded: Option<Time> = format!("{}Z", triple["extracted_at"].str()).parse().ok();
    let recorded = recorded.filter(|recorded| until.is_none_or(|end| *recorded < end));
    time(&triple["valid_from"]).or(recorded).unwrap_or(Time::MIN)
}

/// Adds what the user wrote for every session to start with. It lies beside the palace's folder.
fn add_identity(store: &ForeignStore, importer: &mut Importer) -> Result<()> {
    let Some(folder) = store.path.parent() else { return Ok(()) };
    if !folder.ends_with("palace") || store.path.ends_with(GRAPH_FILE) {
        return Ok(());
    }
    let file = folder.with_file_name("identity.txt");
    if !file.is_file() {
        return Ok(());
    }
    let note = Note {
        time: file.metadata()?.modified()?.into(),
        body: String::from_utf8_lossy(&fs::read(&file)?).into_owned(),
        kind: NoteKind::Preference,
        importance: SAVED,
        origin: Origin::Person,
        ..Note::default()
    };
    importer.add_note("identity", NO_PROJECT, note)
}
