//! Finds other tools' stores at a path, and tells from their contents whose they are.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use hansard_agents::{Database, mended_json};
use hansard_request::Refusal;

use super::store::{Contents, ForeignStore, has_table};
use super::tool::Tool;
use super::{agentmemory, claude_mem, mempalace, rememora};
use crate::format::{BYTE_ORDER_MARK, start_of};

const TOOLS: &[&Tool] = &[&mempalace::TOOL, &claude_mem::TOOL, &rememora::TOOL, &agentmemory::TOOL];
/// An export in JSON is one value, which is held in memory.
const MAX_JSON_BYTES: u64 = 256 << 20;
const SNIFFED_BYTES: u64 = 8 << 10;

/// A store, with the tool that wrote it.
pub(crate) struct Recognised {
    pub(super) tool: &'static Tool,
    pub(super) store: ForeignStore,
}

impl Recognised {
    fn new(tool: &'static Tool, path: &Path, contents: Contents) -> Self {
        Self { tool, store: ForeignStore { path: path.to_owned(), contents } }
    }
}

/// The store that a file is, or those in a tool's folder.
pub(crate) fn stores_at(path: &Path) -> Result<Vec<Recognised>> {
    if !path.is_dir() {
        return Ok(recognise(path)?.into_iter().collect());
    }
    let folder = dunce::canonicalize(path)?;
    let mut stores = Vec::new();
    for file in TOOLS.iter().flat_map(|tool| (tool.files)(&folder)) {
        if file.is_file()
            && let Some(store) = recognise(&file).with_context(|| file.display().to_string())?
        {
            stores.push(store);
        }
    }
    Ok(stores)
}

/// None if the file is no known tool's.
fn recognise(path: &Path) -> Result<Option<Recognised>> {
    let start = start_of(path, SNIFFED_BYTES)?;
    let start = start.trim_start_matches(BYTE_ORDER_MARK).trim_start();
    if start.starts_with("SQLite format 3") {
        return recognise_database(path);
    }
    if path.ends_with(rememora::DATABASE) {
        return Err(Refusal::invalid(rememora::ENCRYPTED));
    }
    // One of our own exports may well mention another tool's keys.
    if start.starts_with("{\"hansard\"") {
        return Ok(None);
    }
    recognise_json(path, start)
}

fn recognise_database(path: &Path) -> Result<Option<Recognised>> {
    let database = Database::open_untouched(path)?;
    for tool in TOOLS {
        for tables in tool.tables {
            if has_all_tables(&database, tables)? {
                return Ok(Some(Recognised::new(tool, path, Contents::Sqlite(database))));
            }
        }
    }
    Ok(None)
}

fn has_all_tables(database: &Database, tables: &[&str]) -> Result<bool> {
    let mut has_all = true;
    for table in tables {
        has_all &= has_table(database, table)?;
    }
    Ok(has_all)
}

fn recognise_json(path: &Path, start: &str) -> Result<Option<Recognised>> {
    let tool = TOOLS.iter().find(|tool| tool.json.as_ref().is_some_and(|json| json.fits(start)));
    let Some(tool) = tool else { return Ok(None) };
    if path.metadata()?.len() > MAX_JSON_BYTES {
        let most = MAX_JSON_BYTES >> 20;
        return Err(Refusal::invalid(format!("an export of {} may have {most} MB; export it in parts", tool.name)));
    }
    let json = serde_json::from_str(&mended_json(&fs::read(path)?))
        .context("it is not valid JSON, and may have been cut short")?;
    Ok(Some(Recognised::new(tool, path, Contents::Json(json))))
}
