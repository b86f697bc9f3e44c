//! Other tools' stores. To add one, write a file that defines a [`Tool`], and list it in [`TOOLS`].

mod agentmemory;
mod claude_mem;
mod mempalace;
mod mover;
mod rememora;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hansard_agents::{Database, Loose};
use hansard_engine::capture::{self, Targets};
use hansard_engine::{Imported, Loader};
use hansard_home::Writer;
use hansard_request::{Progress, Refusal};
use serde_json::Value;

use self::mover::Mover;

const TOOLS: &[&Tool] = &[&mempalace::TOOL, &claude_mem::TOOL, &rememora::TOOL, &agentmemory::TOOL];
/// An export in JSON is one value, which is held in memory.
const MAX_JSON_BYTES: u64 = 256 << 20;
const SNIFFED_BYTES: u64 = 8 << 10;

struct Tool {
    /// Also the agent of the sessions, and a tag of the notes, that come from it.
    name: &'static str,
    /// Where its stores may be, given the folder that the user named.
    files: fn(&Path) -> Vec<PathBuf>,
    /// A database is this tool's if it has all the tables of one of these sets.
    tables: &'static [&'static [&'static str]],
    /// JSON is this tool's if it starts with the bracket, and soon has all of these keys.
    keys: Option<(char, &'static [&'static str])>,
    read: fn(&ForeignStore, &mut Mover) -> Result<()>,
}

enum Contents {
    Sqlite(Database),
    Json(Value),
}

pub struct ForeignStore {
    tool: &'static Tool,
    path: PathBuf,
    contents: Contents,
}

fn has_table(database: &Database, table: &str) -> Result<bool> {
    Ok(database.row("SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?", [table])?.is_object())
}

impl ForeignStore {
    /// None if the file is no known tool's.
    fn open(path: &Path) -> Result<Option<Self>> {
        let mut start = Vec::new();
        File::open(path)?.take(SNIFFED_BYTES).read_to_end(&mut start)?;
        let start = String::from_utf8_lossy(&start);
        let start = start.trim_start_matches('\u{feff}').trim_start();
        let found = |tool, contents| Ok(Some(Self { tool, path: path.to_owned(), contents }));
        if start.starts_with("SQLite format 3") {
            let database = Database::open_untouched(path)?;
            for (tool, tables) in TOOLS.iter().flat_map(|tool| tool.tables.iter().map(|tables| (*tool, *tables))) {
                if tables.iter().try_fold(true, |all, table| has_table(&database, table).map(|has| all && has))? {
                    return found(tool, Contents::Sqlite(database));
                }
            }
            return Ok(None);
        } else if path.ends_with(rememora::DATABASE) {
            return Err(Refusal::invalid(rememora::ENCRYPTED));
        }
        let fits = |(bracket, keys): (char, &[&str])| {
            start.starts_with(bracket) && keys.iter().all(|key| start.contains(&format!("\"{key}\"")))
        };
        let is_ours = start.starts_with("{\"hansard\"");
        let Some(tool) = TOOLS.iter().find(|tool| !is_ours && tool.keys.is_some_and(fits)) else { return Ok(None) };
        if path.metadata()?.len() > MAX_JSON_BYTES {
            let most = MAX_JSON_BYTES >> 20;
            return Err(Refusal::invalid(format!("an export of {} may have {most} MB; export it in parts", tool.name)));
        }
        let json = serde_json::from_str(&hansard_agents::mended_json(&fs::read(path)?));
        found(tool, Contents::Json(json.context("it is not valid JSON, and may have been cut short")?))
    }

    /// Visits a table's rows in the order in which they were added, a page at a time. Older versions lack some tables.
    fn each_row(&self, table: &str, mut visit: impl FnMut(&Value) -> Result<()>) -> Result<()> {
        let Contents::Sqlite(database) = &self.contents else { return Ok(()) };
        let sql = format!("SELECT rowid AS row_id, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT 200");
        let mut after = has_table(database, table)?.then_some(i64::MIN);
        while let Some(row_id) = after {
            let page = database.rows(&sql, [row_id])?;
            page.iter().try_for_each(&mut visit)?;
            after = page.last().and_then(|last| last["row_id"].as_i64());
        }
        Ok(())
    }

    fn rows(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<Vec<Value>> {
        let Contents::Sqlite(database) = &self.contents else { return Ok(Vec::new()) };
        Ok(database.rows(sql, parameters)?)
    }
}

/// The store that a file is, or those in a tool's folder.
pub fn stores_at(path: &Path) -> Result<Vec<ForeignStore>> {
    if !path.is_dir() {
        return Ok(ForeignStore::open(path)?.into_iter().collect());
    }
    let folder = dunce::canonicalize(path)?;
    let files = TOOLS.iter().flat_map(|tool| (tool.files)(&folder)).filter(|file| file.is_file());
    files.filter_map(|file| ForeignStore::open(&file).with_context(|| file.display().to_string()).transpose()).collect()
}

pub fn import(store: &hansard_home::Store, stores: &[ForeignStore], progress: Progress) -> Result<Imported> {
    let writer = Writer::acquire(&store.home, &store.config, progress)?;
    // The transcripts are the better copy, so they go first, and what repeats them is left out.
    capture::capture(&writer, Targets { scan: true, ..Targets::default() }, &mut Vec::new())?;
    let mut left_out = 0;
    let imported = Loader::run(&writer, |loader| {
        stores.iter().try_for_each(|store| {
            let mut mover = Mover::new(store.tool.name, loader)?;
            (store.tool.read)(store, &mut mover).with_context(|| format!("cannot read {}", store.path.display()))?;
            left_out += mover.left_out;
            Ok(())
        })
    })?;
    Ok(Imported {
        tool: stores.first().map(|store| store.tool.name),
        left_out: left_out + imported.left_out,
        ..imported
    })
}

/// The strings of a list, which SQLite stores keep as JSON text. Any other text stands for itself.
fn strings(list: &Value) -> Vec<String> {
    match list.as_str().map(serde_json::from_str::<Vec<String>>) {
        Some(Ok(items)) => items.into_iter().filter(|item| !item.is_empty()).collect(),
        Some(Err(_)) => list.string().into_iter().collect(),
        None => list.list().iter().filter_map(Loose::string).collect(),
    }
}

/// The fields that are not empty, as paragraphs. Each is a key, and a label unless it needs none.
fn paragraphs(item: &Value, fields: &[(&str, &str)]) -> String {
    let mut written: Vec<String> = Vec::new();
    for (key, label) in fields {
        let paragraph = match (&strings(&item[key])[..], *label) {
            ([], _) => continue,
            ([only], "") => only.clone(),
            ([only], label) => format!("{label}: {only}"),
            (several, "") => format!("- {}", several.join("\n- ")),
            (several, label) => format!("{label}:\n- {}", several.join("\n- ")),
        };
        // Tools repeat one text, or its start, at several levels of detail.
        written.retain(|earlier| !paragraph.starts_with(earlier.as_str()));
        written.extend((!written.iter().any(|earlier| earlier.starts_with(&paragraph))).then_some(paragraph));
    }
    written.join("\n\n")
}
